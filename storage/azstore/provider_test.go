package azstore_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/azstore"
)

// firstRequest says where a Stat would go and what signs it, and sends nothing.
func firstRequest(t *testing.T, opts azstore.Options, identity map[string]string, location string) (sent string) {
	opts.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
		signer, _, _ := strings.Cut(r.Header.Get("Authorization"), ":")
		sent = strings.TrimSpace(r.URL.String() + " " + signer)
		return nil, fatal{errors.New("not sent")}
	})
	loc, err := storage.Parse(location)
	if err != nil {
		return "error: " + err.Error()
	}
	p := azstore.NewProvider(&opts)
	store, err := p.Open(t.Context(), storage.Access{Location: loc, Identity: identity})
	if err != nil {
		return "error: " + err.Error()
	}
	loc, _ = p.Canonical(loc)
	_, _ = store.Stat(t.Context(), loc)
	return sent
}

func TestWhereCredentialsGo(t *testing.T) {
	type options = azstore.Options
	const usual, china = "https://acct.blob.core.windows.net/data/x", "abfss://data@acct.dfs.core.chinacloudapi.cn/x"
	key, sas := options{Account: "acct", Key: "a2V5"}, options{Account: "acct", SAS: "?sv=1&sig=s"}
	local := options{Account: "acct", Key: "a2V5", Endpoint: "http://127.0.0.1:1/acct/"}
	inChina := options{ConnectionString: "AccountName=acct;AccountKey=a2V5;EndpointSuffix=core.chinacloudapi.cn"}
	t.Setenv("LAKE_SAS", "sv=1&sig=named")
	for _, c := range []struct {
		opts           options
		identity       map[string]string
		location, want string
	}{
		{key, nil, "az://data/x", usual + " SharedKey acct"},
		{sas, nil, "abfs://data@acct.blob.core.windows.net/x", usual + "?sig=s&sv=1"},
		{local, nil, lake + "x", "http://127.0.0.1:1/acct/data/x SharedKey acct"},
		{inChina, nil, "az://data/x", "https://acct.blob.core.chinacloudapi.cn/data/x SharedKey acct"},
		{options{ConnectionString: "BlobEndpoint=https://acct.blob.core.windows.net/;SharedAccessSignature=sv=1&sig=s;"}, nil, "az://data/x", usual + "?sig=s&sv=1"},
		{key, map[string]string{"sas_env": "LAKE_SAS"}, lake + "x", usual + "?sig=named&sv=1"},
		{local, map[string]string{"sas_env": "LAKE_SAS", "account": "acct"}, lake + "x", usual + "?sig=named&sv=1"},

		{sas, nil, "abfss://data@other.dfs.core.windows.net/x", "is for the account acct, not other"},
		{local, nil, "abfss://data@other.dfs.core.windows.net/x", "is for the account acct, not other"},
		{sas, nil, "abfss://data@acct.dfs.core.windows.net.example.com/x", "the host is not"},
		{sas, nil, "abfss://data@acct.dfs.example.com/x", "the host is not"},
		{sas, nil, "abfss://data@example.com#.dfs.core.windows.net/x", "the host is not"},
		{sas, nil, "az://data?x/x", "the host is not"},
		{sas, nil, lake + `a/..\b`, "backslash"},
		{sas, nil, lake + "table./x", "end in a dot"},
		{sas, nil, china, "needs its endpoint set"},
		{inChina, nil, lake + "x", "the credentials are for core.chinacloudapi.cn"},
		{options{SAS: "sv=1&sig=s"}, nil, lake + "x", "needs the name of its account"},
		{options{ClientID: "app"}, nil, "az://data/x", "names no account"},
		{options{Account: "acct", Key: "not base64"}, nil, lake + "x", "not in base64"},
		{options{Account: "acct", SAS: "password"}, nil, lake + "x", "not a query string"},
		{options{Account: "acct", Endpoint: "http://127.0.0.1:1/acct"}, nil, lake + "x", "must start with https://acct."},
		{key, map[string]string{"key_env": "LAKE_UNSET"}, lake + "x", "key_env names is not set"},
	} {
		got := firstRequest(t, c.opts, c.identity, c.location)
		if refused := strings.HasPrefix(got, "error: "); got != c.want && (!refused || !strings.Contains(got, c.want)) {
			t.Errorf("%s with %+v %v: got %q, want %q", c.location, c.opts, c.identity, got, c.want)
		}
	}
}

func TestTheUsualVariables(t *testing.T) {
	for _, name := range []string{"STORAGE_ACCOUNT_NAME", "STORAGE_ACCOUNT_KEY", "STORAGE_SAS_TOKEN", "STORAGE_CONNECTION_STRING", "CLIENT_SECRET"} {
		t.Setenv("AZURE_"+name, "")
	}
	t.Setenv("AZURE_STORAGE_ACCOUNT", "acct")
	t.Setenv("AZURE_STORAGE_KEY", "a2V5")
	t.Setenv("AZURE_STORAGE_ENDPOINT", "http://127.0.0.1:1/acct")
	if got := firstRequest(t, azstore.Options{}, nil, "az://data/x"); got != "http://127.0.0.1:1/acct/data/x SharedKey acct" {
		t.Errorf("got %q", got)
	}
}

func FuzzALocationCannotChooseTheHost(f *testing.F) {
	for _, seed := range []string{"az://data/x", lake + "a?b#c", "abfss://a@b@acct.dfs.core.windows.net/x", lake + "a/%252e%252e/b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, location string) {
		got := firstRequest(t, azstore.Options{Account: "acct", SAS: "sv=1&sig=s"}, nil, location)
		rest, ok := strings.CutPrefix(got, "https://acct.blob.core.windows.net/")
		if _, query, _ := strings.Cut(rest, "?"); got != "" && !strings.HasPrefix(got, "error: ") && (!ok || query != "sig=s&sv=1") {
			t.Errorf("%q sends %s", location, got)
		}
	})
}

func TestCheck(t *testing.T) {
	for want, identity := range map[string]map[string]string{
		"<nil>":                    {"account": "acct", "key_env": "KEY", "duration": "15m"},
		`unknown option "key"`:     {"key": "SECRET=="},
		"key_env must be the name": {"key_env": "SECRET=="},
		"endpoint must be":         {"endpoint": "https://acct.example.com?sig=SECRET", "sas_env": "SAS"},
		"from 5m to 24h":           {"duration": "1s"},
		"only one of":              {"key_env": "KEY", "managed_identity": "true"},
		"endpoint need one of":     {"endpoint": "https://acct.example.com"},
		"principal needs":          {"client_secret_env": "S", "tenant_id": "t"},
		"client_id needs":          {"client_id": "app"},
	} {
		if got := fmt.Sprint(azstore.NewProvider(nil).Check(identity)); !strings.Contains(got, want) || strings.Contains(got, "SECRET") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOtherCloudsAreUnsupported(t *testing.T) {
	loc, err := storage.Parse("s3://bucket/x")
	check(t, err)
	if _, err := azstore.NewProvider(nil).Canonical(loc); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestAStoreWithAKeyKeepsToItsAccess(t *testing.T) {
	f := newFakeAzure(t)
	store := f.open(f.provider(azstore.Options{Account: "acct", Key: "a2V5"}), "a", false)
	_, outside := store.Stat(t.Context(), at(t, "ab/x"))
	_, escape := store.Stat(t.Context(), at(t, `a/..\ab\x`))
	write := store.Put(t.Context(), at(t, "a/x"), nil)
	if !errors.Is(outside, fs.ErrPermission) || !errors.Is(write, fs.ErrPermission) || escape == nil || f.count("") > 0 {
		t.Errorf("got %v; %v; %v; after %q", outside, write, escape, f.requests)
	}
}
