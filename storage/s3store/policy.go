package s3store

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/levee/levee/storage"
)

const maxPolicyLength = 2048 // set by STS

type policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Effect    string
	Action    []string
	Resource  []string
	Condition map[string]map[string]string `json:",omitempty"`
}

func stringLike(key, pattern string) map[string]map[string]string {
	return map[string]map[string]string{"StringLike": {key: pattern}}
}

// sessionPolicy allows an access and nothing else. The location may be a file
// or a folder.
func sessionPolicy(access storage.Access, roleARN string, amazon bool) (string, error) {
	key, err := literal(keyOf(access.Location), amazon)
	if err != nil {
		return "", err
	}
	partition := "aws"
	if role, err := arn.Parse(roleARN); err == nil && amazon {
		partition = role.Partition
	}
	bucket := "arn:" + partition + ":s3:::" + access.Location.Host()
	objects := statement{"Allow", []string{"s3:GetObject"}, []string{bucket + "/*"}, nil}
	listing := statement{"Allow", []string{"s3:ListBucket"}, []string{bucket}, nil}
	// A bucket that is encrypted with KMS needs its key, which only S3 may use.
	decrypt := statement{"Allow", []string{"kms:Decrypt"}, []string{"*"}, stringLike("kms:ViaService", "s3.*")}
	if key != "" {
		objects.Resource = []string{bucket + "/" + key, bucket + "/" + key + "/*"}
		// Never the prefix without its slash: a listing of "a" shows "ab/".
		listing.Condition = stringLike("s3:prefix", key+"/*")
	}
	if access.Write {
		objects.Action = append(objects.Action, "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload")
		decrypt.Action = append(decrypt.Action, "kms:GenerateDataKey")
	}
	statements := []statement{objects, listing}
	if amazon {
		statements = append(statements, decrypt)
	}
	text, err := json.Marshal(policy{"2012-10-17", statements})
	if err != nil {
		return "", err
	}
	escaped := escapeNonASCII(string(text))
	if len(escaped) > maxPolicyLength {
		return "", fmt.Errorf("the path is too long for a role's policy, which STS limits to %d characters", maxPolicyLength)
	}
	return escaped, nil
}

var amazonEscapes = strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}")

// literal gives the pattern that matches key alone. Only Amazon has escapes:
// to MinIO, "${*}" is a wildcard between "${" and "}", and a "$" is itself
// unless it starts a variable.
func literal(key string, amazon bool) (string, error) {
	switch {
	case !utf8.ValidString(key):
		return "", errors.New("the path is not UTF-8")
	case amazon:
		return amazonEscapes.Replace(key), nil
	case strings.ContainsAny(key, "*?") || strings.Contains(key, "${"):
		return "", fmt.Errorf(`only Amazon's policies can confine a role to a path with "*", "?" or "${" in it: %w`, errors.ErrUnsupported)
	}
	return key, nil
}

// escapeNonASCII rewrites JSON for STS, which takes no character above U+00FF.
func escapeNonASCII(text string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			b.WriteRune(rune(unit))
		} else {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
