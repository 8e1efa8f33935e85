package s3store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// An identity is the options of a storage credential, checked.
type identity struct {
	roleARN, externalID, duration string
	profile                       string
	keyIDVar, secretVar, tokenVar string
	endpoint, stsEndpoint, region string
}

type identityOption struct {
	field func(*identity) *string
	valid func(string) bool
	want  string
}

const (
	wantVariable = "the name of an environment variable in upper case, and not the key that it holds"
	wantURL      = "an http:// or https:// URL with no user, password or query"
)

var identityOptions = map[string]identityOption{
	"role_arn":              {func(id *identity) *string { return &id.roleARN }, arn.IsARN, "an ARN such as arn:aws:iam::123456789012:role/lake"},
	"external_id":           {func(id *identity) *string { return &id.externalID }, externalID.MatchString, "two or more letters, digits or any of _+=,.@:/-"},
	"duration":              {func(id *identity) *string { return &id.duration }, isDuration, "a duration from 15m to 12h"},
	"profile":               {func(id *identity) *string { return &id.profile }, func(s string) bool { return s != "" }, "the name of a profile"},
	"access_key_id_env":     {func(id *identity) *string { return &id.keyIDVar }, isVariable, wantVariable},
	"secret_access_key_env": {func(id *identity) *string { return &id.secretVar }, isVariable, wantVariable},
	"session_token_env":     {func(id *identity) *string { return &id.tokenVar }, isVariable, wantVariable},
	"endpoint":              {func(id *identity) *string { return &id.endpoint }, isEndpoint, wantURL},
	"sts_endpoint":          {func(id *identity) *string { return &id.stsEndpoint }, isEndpoint, wantURL},
	"region":                {func(id *identity) *string { return &id.region }, regionName.MatchString, "a region such as eu-west-1"},
}

var (
	externalID   = regexp.MustCompile(`^[\w+=,.@:/-]{2,}$`)
	regionName   = regexp.MustCompile(`^[A-Za-z0-9-]{1,63}$`)
	variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	amazonKeyID  = regexp.MustCompile(`^A[KS]IA[A-Z0-9]{16}$`)
)

func isVariable(s string) bool { return variableName.MatchString(s) && !amazonKeyID.MatchString(s) }

func isDuration(s string) bool {
	d, err := time.ParseDuration(s)
	return err == nil && d >= 15*time.Minute && d <= 12*time.Hour
}

func isEndpoint(s string) bool {
	u, err := url.Parse(s)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil && u.RawQuery == "" && u.Fragment == ""
}

// parseIdentity never quotes a value: it may be a secret given by mistake.
func parseIdentity(options map[string]string) (identity, error) {
	var id identity
	for _, name := range slices.Sorted(maps.Keys(options)) {
		option, ok := identityOptions[name]
		if !ok {
			known := strings.Join(slices.Sorted(maps.Keys(identityOptions)), ", ")
			return id, fmt.Errorf("an AWS credential has no option %q, and holds no secret; it takes %s", name, known)
		}
		if !option.valid(options[name]) {
			return id, fmt.Errorf("the option %s must be %s", name, option.want)
		}
		*option.field(&id) = options[name]
	}
	switch {
	case id.roleARN == "" && id.externalID+id.duration+id.stsEndpoint != "":
		return id, errors.New("the options external_id, duration and sts_endpoint need a role_arn")
	case id.keyIDVar+id.secretVar+id.tokenVar != "" && (id.keyIDVar == "" || id.secretVar == ""):
		return id, errors.New("keys in variables need both access_key_id_env and secret_access_key_env")
	case id.profile != "" && id.keyIDVar != "":
		return id, errors.New("the keys come from a profile or from variables, not from both")
	}
	return id, nil
}

func (id identity) sessionDuration() time.Duration {
	if d, err := time.ParseDuration(id.duration); err == nil {
		return d
	}
	return time.Hour
}

// keysFromVariables reads them at each request, so that they can be rotated.
func (id identity) keysFromVariables(context.Context) (aws.Credentials, error) {
	keys := aws.Credentials{AccessKeyID: os.Getenv(id.keyIDVar), SecretAccessKey: os.Getenv(id.secretVar), SessionToken: os.Getenv(id.tokenVar)}
	var option string
	switch {
	case keys.AccessKeyID == "":
		option = "access_key_id_env"
	case keys.SecretAccessKey == "":
		option = "secret_access_key_env"
	case keys.SessionToken == "" && id.tokenVar != "":
		option = "session_token_env"
	default:
		return keys, nil
	}
	return aws.Credentials{}, &requestError{text: "the variable that the option " + option + " names is not set"}
}
