package s3store

import (
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/levee/levee/storage"
)

func TestTheHostsClientCarriesEveryRequestBesideACABundle(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey>
			<SessionToken>c</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`)
	}))
	defer server.Close()
	bundle, profiles := filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(profiles, []byte("[profile keys]\naws_access_key_id=x\naws_secret_access_key=y\n"+
		"[profile role]\nsource_profile=keys\nrole_arn=arn:aws:iam::123456789012:role/lake\n"), 0o600))
	for name, value := range map[string]string{
		"AWS_CA_BUNDLE": bundle, "AWS_CONFIG_FILE": profiles, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_ENDPOINT_URL_STS": server.URL,
	} {
		t.Setenv(name, value)
	}
	var methods []string
	client := smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
		methods = append(methods, r.Method)
		return server.Client().Do(r)
	})
	store, err := NewProvider(&Options{HTTPClient: client}).Open(t.Context(), storage.Access{Location: at("t"), Identity: map[string]string{"profile": "role"}})
	must(t, err)
	if _, err := store.Stat(t.Context(), at("t/f")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want the server's 404", err)
	}
	if !slices.Contains(methods, http.MethodPost) || !slices.Contains(methods, http.MethodHead) {
		t.Errorf("the client carried %v, want the calls to STS and to S3", methods)
	}
}
