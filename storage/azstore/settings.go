package azstore

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	defaultDuration = time.Hour
	minDuration     = 5 * time.Minute // outlasts the retries of one request
	maxDuration     = 24 * time.Hour
)

// settings say where an account is and as whom to reach it. No error about them
// quotes a value, which may be a secret in the wrong place.
type settings struct {
	account, endpoint string
	login
	duration time.Duration
}

// A login without a key, SAS or client secret is a managed identity.
type login struct {
	key, sas                         string
	tenantID, clientID, clientSecret string
}

func (o Options) settings() (settings, error) {
	if o.Transport = nil; o == (Options{}) {
		o = optionsFromEnvironment()
	}
	s := settings{o.Account, o.Endpoint, login{o.Key, o.SAS, o.TenantID, o.ClientID, o.ClientSecret}, defaultDuration}
	if o.ConnectionString != "" {
		if err := s.connect(o.ConnectionString); err != nil {
			return settings{}, err
		}
	}
	return s.normalized()
}

func optionsFromEnvironment() Options {
	return Options{
		Account:          cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT_NAME"), os.Getenv("AZURE_STORAGE_ACCOUNT")),
		Key:              cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT_KEY"), os.Getenv("AZURE_STORAGE_KEY")),
		SAS:              os.Getenv("AZURE_STORAGE_SAS_TOKEN"),
		Endpoint:         os.Getenv("AZURE_STORAGE_ENDPOINT"),
		ConnectionString: os.Getenv("AZURE_STORAGE_CONNECTION_STRING"),
		TenantID:         os.Getenv("AZURE_TENANT_ID"),
		ClientID:         os.Getenv("AZURE_CLIENT_ID"),
		ClientSecret:     os.Getenv("AZURE_CLIENT_SECRET"),
	}
}

// connect fills in from a connection string what is not set yet.
func (s *settings) connect(text string) error {
	fields := map[string]string{}
	for field := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[strings.ToLower(name)] = value
	}
	account, endpoint := fields["accountname"], fields["blobendpoint"]
	if u, err := url.Parse(endpoint); account == "" && err == nil && strings.Contains(u.Host, ".blob.") {
		account, _, _ = strings.Cut(u.Host, ".")
	}
	if account != "" && s.account != "" && account != s.account {
		return errors.New("the connection string and the account name are for different accounts")
	}
	if suffix := fields["endpointsuffix"]; endpoint == "" && suffix != "" && suffix != publicCloud {
		endpoint = "https://" + account + ".blob." + suffix
	}
	key, sas := fields["accountkey"], fields["sharedaccesssignature"]
	if key == "" && sas == "" {
		return errors.New("the connection string has neither AccountKey nor SharedAccessSignature")
	}
	s.account, s.endpoint = cmp.Or(s.account, account), cmp.Or(s.endpoint, endpoint)
	s.key, s.sas = cmp.Or(s.key, key), cmp.Or(s.sas, sas)
	return nil
}

func (s settings) normalized() (settings, error) {
	s.endpoint, s.key = strings.TrimRight(s.endpoint, "/"), strings.TrimSpace(s.key)
	s.sas = strings.TrimPrefix(strings.TrimSpace(s.sas), "?")
	query, err := url.ParseQuery(s.sas)
	switch {
	case s.sas != "" && (err != nil || !query.Has("sig") || !query.Has("sv")):
		return settings{}, errors.New("the SAS is not a query string with sv and sig")
	case s.endpoint != "" && !isEndpoint(s.endpoint):
		return settings{}, errors.New("the endpoint is not " + wantEndpoint)
	case s.account == "" && s.key+s.sas+s.endpoint != "":
		return settings{}, errors.New("a key, SAS or endpoint needs the name of its account: set AZURE_STORAGE_ACCOUNT_NAME or the option account")
	case s.account != "" && !accountPattern.MatchString(s.account):
		return settings{}, errors.New("the account name is not " + wantAccount)
	case s.clientSecret != "" && (s.tenantID == "" || s.clientID == ""):
		return settings{}, errors.New("a client secret needs a tenant ID and a client ID")
	}
	s.sas = query.Encode()
	return s, nil
}

func isEndpoint(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && !strings.ContainsAny(text, "@?#")
}

// cloud is the domain that locations must have. An account of the same name in
// another cloud is somebody else's.
func (s settings) cloud() string {
	for _, cloud := range clouds {
		if strings.HasSuffix(s.endpoint, "."+cloud) {
			return cloud
		}
	}
	return publicCloud
}

// at narrows the settings to what may be used for one account.
func (s settings) at(addr address) (settings, error) {
	if addr.cloud != s.cloud() {
		return settings{}, fmt.Errorf("the credentials are for %s; an account in %s needs its endpoint set", s.cloud(), addr.cloud)
	}
	if addr.accountName != s.account {
		if s.endpoint != "" || s.key+s.sas != "" && s.clientSecret == "" {
			return settings{}, fmt.Errorf("the configured key, SAS or endpoint is for the account %s, not %s", s.account, addr.accountName)
		}
		s.account, s.key, s.sas = addr.accountName, "", ""
	}
	return s, nil
}

const (
	wantAccount  = "3 to 24 lower-case letters and digits"
	wantEndpoint = "an http or https URL without a user or query"
	wantVariable = "the name of an environment variable"
)

var (
	isVariable = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`).MatchString
	isID       = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]*$`).MatchString
)

var identityOptions = map[string]struct {
	valid func(string) bool
	want  string
}{
	"account":           {accountPattern.MatchString, wantAccount},
	"endpoint":          {isEndpoint, wantEndpoint},
	"key_env":           {isVariable, wantVariable},
	"sas_env":           {isVariable, wantVariable},
	"client_secret_env": {isVariable, wantVariable},
	"tenant_id":         {isID, "an ID or a domain"},
	"client_id":         {isID, "an ID"},
	"managed_identity":  {func(v string) bool { return strings.EqualFold(v, "true") }, "true"},
	"duration": {func(v string) bool {
		d, err := time.ParseDuration(v)
		return err == nil && minDuration <= d && d <= maxDuration
	}, "a time from 5m to 24h"},
}

// logins counts the ways of signing in that an identity names.
func logins(identity map[string]string) (n int) {
	for _, name := range []string{"key_env", "sas_env", "client_secret_env", "managed_identity"} {
		if identity[name] != "" {
			n++
		}
	}
	return n
}

func checkIdentity(identity map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(identity)) {
		option, known := identityOptions[name]
		if !known {
			return fmt.Errorf("unknown option %q; the options are %s", name, strings.Join(slices.Sorted(maps.Keys(identityOptions)), ", "))
		}
		if !option.valid(identity[name]) {
			return fmt.Errorf("the option %s must be %s", name, option.want)
		}
	}
	has := func(name string) bool { return identity[name] != "" }
	const ways = "key_env, sas_env, client_secret_env and managed_identity"
	switch {
	case logins(identity) > 1:
		return errors.New("give only one of " + ways)
	case logins(identity) == 0 && (has("account") || has("endpoint")):
		// Else the process's own secret would go wherever the identity says.
		return errors.New("account and endpoint need one of " + ways)
	case has("client_secret_env") != has("tenant_id"), has("tenant_id") && !has("client_id"):
		return errors.New("a service principal needs tenant_id, client_id and client_secret_env")
	case has("client_id") && !has("tenant_id") && !has("managed_identity"):
		return errors.New("client_id needs managed_identity, or tenant_id and client_secret_env")
	}
	return nil
}

// settings lays an identity over the process's own. Variables are read anew
// each time, so a rotated secret takes effect.
func (p *Provider) settings(identity map[string]string) (s settings, err error) {
	if err := checkIdentity(identity); err != nil {
		return s, err
	}
	if s.account = identity["account"]; s.account == "" {
		if s, err = p.own(); err != nil {
			return s, err
		}
	}
	s.endpoint = cmp.Or(identity["endpoint"], s.endpoint)
	duration, _ := time.ParseDuration(identity["duration"])
	s.duration = cmp.Or(duration, defaultDuration)
	if logins(identity) == 0 {
		return s, nil
	}
	s.login = login{tenantID: identity["tenant_id"], clientID: identity["client_id"]}
	for option, secret := range map[string]*string{"key_env": &s.key, "sas_env": &s.sas, "client_secret_env": &s.clientSecret} {
		if variable := identity[option]; variable != "" {
			if *secret = os.Getenv(variable); *secret == "" {
				return settings{}, fmt.Errorf("the environment variable that %s names is not set", option)
			}
		}
	}
	return s.normalized()
}
