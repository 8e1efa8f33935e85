package azstore_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/azstore"
)

const (
	lake         = "abfss://data@acct.dfs.core.windows.net/"
	clientSecret = "s3cr3t~value"
	bearer       = "the-bearer-token"
)

// A fakeAzure stands in for Entra ID, a managed identity endpoint and one
// container, after Azure's REST reference. It takes only user-delegation SAS.
type fakeAzure struct {
	*testing.T
	transport http.RoundTripper // dials this server, whatever the URL
	url       string
	elapsed   atomic.Int64

	mu        sync.Mutex
	flat      bool
	blobs     map[string]fakeBlob
	blocks    map[string][]byte
	writes    int
	requests  []string
	intercept func(w http.ResponseWriter, r *http.Request) (handled bool)
}

func newFakeAzure(t *testing.T) *fakeAzure {
	f := &fakeAzure{T: t, blobs: map[string]fakeBlob{}, blocks: map[string][]byte{}}
	server := httptest.NewUnstartedServer(f)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	transport := server.Client().Transport.(*http.Transport)
	transport.TLSClientConfig.ServerName = "example.com"
	transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}
	f.transport, f.url = transport, server.URL
	t.Setenv("IDENTITY_ENDPOINT", server.URL+"/msi")
	t.Setenv("IDENTITY_HEADER", "header")
	t.Setenv("AZURE_AUTHORITY_HOST", "")
	return f
}

func (f *fakeAzure) now() time.Time { return time.Now().Add(time.Duration(f.elapsed.Load())) }

func (f *fakeAzure) provider(opts azstore.Options) *azstore.Provider {
	opts.Transport = f.transport
	p := azstore.NewProvider(&opts)
	p.SetClock(f.now)
	return p
}

func (f *fakeAzure) principal() *azstore.Provider {
	return f.provider(azstore.Options{TenantID: "tenant", ClientID: "app", ClientSecret: clientSecret})
}

func (f *fakeAzure) open(p *azstore.Provider, name string, write bool) storage.Store {
	f.Helper()
	store, err := p.Open(f.Context(), storage.Access{Location: at(f.T, name), Write: write})
	check(f.T, err)
	return store
}

// count gives the number of requests so far that hold the text.
func (f *fakeAzure) count(text string) (n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, request := range f.requests {
		if strings.Contains(request, text) {
			n++
		}
	}
	return n
}

func (f *fakeAzure) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests = append(f.requests, r.Method+" "+r.Host+r.URL.Path+"?"+r.URL.RawQuery)
	if f.intercept == nil || !f.intercept(w, r) {
		f.route(w, r)
	}
}

func (f *fakeAzure) route(w http.ResponseWriter, r *http.Request) {
	const issuer = "https://login.microsoftonline.com/tenant"
	switch path := r.URL.Path; {
	case strings.HasPrefix(r.Host, "acct.") && r.URL.Query().Get("comp") == "userdelegationkey":
		f.delegationKey(w, r)
	case strings.HasPrefix(r.Host, "acct."):
		f.serveStorage(w, r)
	case strings.HasSuffix(path, "/discovery/instance"):
		reply(w, `{"tenant_discovery_endpoint": "%s/v2.0/.well-known/openid-configuration"}`, issuer)
	case strings.HasSuffix(path, "/openid-configuration"):
		reply(w, `{"issuer": "%s/v2.0", "token_endpoint": "%[1]s/token", "authorization_endpoint": "%[1]s/authorize"}`, issuer)
	case path == "/tenant/token" && r.FormValue("client_secret") == clientSecret,
		path == "/msi" && r.Header.Get("X-IDENTITY-HEADER") == "header":
		reply(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, bearer)
	default:
		w.WriteHeader(http.StatusUnauthorized)
		reply(w, `{"error": "invalid_client", "error_description": "AADSTS7000215: not %s"}`, r.FormValue("client_secret"))
	}
}

func reply(w http.ResponseWriter, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// refuse quotes the request, as Azure's messages do.
func refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	w.Header().Set("x-ms-error-code", code)
	w.WriteHeader(status)
	reply(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, r.URL.Query().Get("sig"))
}

func keyFor(expiry string) []byte { return []byte("the key until " + expiry) }

func (f *fakeAzure) delegationKey(w http.ResponseWriter, r *http.Request) {
	var info struct{ Start, Expiry string }
	if err := xml.NewDecoder(r.Body).Decode(&info); err != nil || r.Header.Get("Authorization") != "Bearer "+bearer {
		refuse(w, r, http.StatusForbidden, "AuthenticationFailed")
		return
	}
	reply(w, `<UserDelegationKey><SignedOid>oid</SignedOid><SignedTid>tenant</SignedTid><SignedStart>%s</SignedStart>
		<SignedExpiry>%s</SignedExpiry><SignedService>b</SignedService><SignedVersion>2026-02-06</SignedVersion>
		<Value>%s</Value></UserDelegationKey>`, info.Start, info.Expiry, base64.StdEncoding.EncodeToString(keyFor(info.Expiry)))
}

// allows checks a SAS as "Create a user delegation SAS" lays down for versions
// from 2025-07-05. The signed resource is worked out from the name asked for.
func (f *fakeAzure) allows(q url.Values, name, permission string) bool {
	resource := "/blob/acct/data"
	switch q.Get("sr") {
	case "b":
		resource += "/" + name
	case "d":
		depth, err := strconv.Atoi(q.Get("sdd"))
		segments := strings.Split(name, "/")
		if f.flat || err != nil || depth > len(segments) {
			return false
		}
		resource += "/" + strings.Join(segments[:depth], "/")
	}
	lines := []string{q.Get("sp"), q.Get("st"), q.Get("se"), resource}
	for field := range strings.FieldsSeq("skoid sktid skt ske sks skv saoid suoid scid skdutid sduoid sip spr sv sr snapshot ses rscc rscd rsce rscl rsct") {
		lines = append(lines, q.Get(field))
	}
	mac := hmac.New(sha256.New, keyFor(q.Get("ske")))
	mac.Write([]byte(strings.Join(lines, "\n")))
	now := f.now().UTC().Format(time.RFC3339)
	return q.Get("sig") == base64.StdEncoding.EncodeToString(mac.Sum(nil)) &&
		strings.Contains(q.Get("sp"), permission) && q.Get("skt") <= now && now < q.Get("se") && q.Get("se") <= q.Get("ske")
}

func at(t *testing.T, name string) storage.Location {
	t.Helper()
	root, err := storage.Parse(lake)
	check(t, err)
	loc, err := root.Join(name)
	check(t, err)
	return loc
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
