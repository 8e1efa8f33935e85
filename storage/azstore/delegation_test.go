package azstore_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/azstore"
)

// holder is another program's store on the whole container, so that only the
// server stands between a vended SAS and the rest.
func (f *fakeAzure) holder(access storage.Access) storage.Store {
	f.Helper()
	vended, err := f.principal().Vend(f.Context(), access)
	check(f.T, err)
	secrets := vended.Reveal()
	return f.open(f.provider(azstore.Options{Account: secrets["AZURE_STORAGE_ACCOUNT_NAME"], SAS: secrets["AZURE_STORAGE_SAS_TOKEN"]}), "", true)
}

func TestAVendedSASIsConfined(t *testing.T) {
	for _, dir := range []string{"a", `deep/a *?$"'&sp=rw#%`} {
		f, ctx := newFakeAzure(t), t.Context()
		f.seed(dir+"/x", dir+"/x2", dir+"b/x", "top")
		reader := f.holder(storage.Access{Location: at(t, dir), Identity: map[string]string{"duration": "10m"}})
		writer := f.holder(storage.Access{Location: at(t, dir), Write: true})
		oneFile := f.holder(storage.Access{Location: at(t, dir+"/x")})
		get := func(s storage.Store, name string) error { _, err := read(ctx, s, at(t, name)); return err }
		ls := func(s storage.Store, name string) error {
			_, err := list(ctx, s, at(t, name), storage.ListOptions{})
			return err
		}
		check(t, errors.Join(get(reader, dir+"/x"), ls(reader, dir), get(oneFile, dir+"/x"),
			writer.Put(ctx, at(t, dir+"/new"), nil), writer.Delete(ctx, at(t, dir+"/new"))))
		refusals := map[string]error{
			"read a sibling":   get(writer, dir+"b/x"),
			"list a sibling":   ls(writer, dir+"b"),
			"write a sibling":  writer.Put(ctx, at(t, dir+"b/x"), nil),
			"remove a sibling": writer.(remover).RemoveAll(ctx, at(t, dir+"b")),
			"read above":       get(writer, "top"),
			"list above":       ls(writer, ""),
			"write read-only":  reader.Put(ctx, at(t, dir+"/x"), nil),
			"delete read-only": reader.Delete(ctx, at(t, dir+"/x")),
			"read a next file": get(oneFile, dir+"/x2"),
		}
		f.elapsed.Add(int64(11 * time.Minute))
		refusals["read after expiry"] = get(reader, dir+"/x")
		for what, err := range refusals {
			if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "403") {
				t.Errorf("%s: %s: got %v", dir, what, err)
			}
		}
	}
}

func TestAStoreSendsOnlyAConfinedSAS(t *testing.T) {
	f := newFakeAzure(t)
	f.seed("a/b/x")
	p := f.principal()
	for root, want := range map[string]string{"a/b": "&sp=rl&spr=https&sr=d&", "a/b/x": "&sp=r&spr=https&sr=b&"} {
		if _, err := read(t.Context(), f.open(p, root, false), at(t, "a/b/x")); err != nil || f.count(want) != 1 {
			t.Errorf("%s: %v, after %q", root, err, f.requests)
		}
	}
	if f.count("userdelegationkey") != 1 || f.count("/token") != 1 {
		t.Errorf("the stores share no key: %q", f.requests)
	}
}

func TestVendRefusesWhatItCannotConfine(t *testing.T) {
	f := newFakeAzure(t)
	f.flat = true
	for name, p := range map[string]*azstore.Provider{
		"flat account": f.principal(),
		"key":          f.provider(azstore.Options{Account: "acct", Key: "a2V5"}),
		"SAS":          f.provider(azstore.Options{Account: "acct", SAS: "sv=1&sig=x"}),
	} {
		if _, err := p.Vend(t.Context(), storage.Access{Location: at(t, "a")}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestIdentitiesSignIn(t *testing.T) {
	for name, identity := range map[string]map[string]string{
		"service principal": {"tenant_id": "tenant", "client_id": "app", "client_secret_env": "LAKE_SECRET"},
		"system-assigned":   {"managed_identity": "true"},
		"user-assigned":     {"managed_identity": "true", "client_id": "assigned"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("LAKE_SECRET", clientSecret)
			f := newFakeAzure(t)
			f.seed("a/x")
			p := f.provider(azstore.Options{Account: "other", Key: "a2V5"})
			store, err := p.Open(t.Context(), storage.Access{Location: at(t, "a"), Identity: identity})
			check(t, err)
			if got, err := read(t.Context(), store, at(t, "a/x")); got != "a/x" || f.count("/token") != len(identity)/3 {
				t.Errorf("got %q, %v, after %q", got, err, f.requests)
			}
		})
	}
}

func TestTransfersOutliveTheirSAS(t *testing.T) {
	f := newFakeAzure(t)
	store, loc := f.open(f.principal(), "t", true), at(t, "t/big")
	piece := strings.Repeat("0123456789abcde", 600_000)
	w, err := store.Create(t.Context(), loc)
	check(t, err)
	_, err = io.WriteString(w, piece[:100])
	check(t, err)
	check(t, store.Put(t.Context(), at(t, "t/small"), nil))
	f.elapsed.Add(int64(3 * time.Hour))
	_, err = io.WriteString(w, piece[100:])
	check(t, errors.Join(err, w.Close()))

	r, err := store.Get(t.Context(), storage.Object{Location: loc}, 0, -1)
	check(t, err)
	f.elapsed.Add(int64(3 * time.Hour))
	got, err := io.ReadAll(r)
	if err = errors.Join(err, r.Close()); err != nil || string(got) != piece || f.count("userdelegationkey") != 3 {
		t.Errorf("read %d bytes, %v, with %d keys", len(got), err, f.count("userdelegationkey"))
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// fatal is an error that the SDK does not retry.
type fatal struct{ error }

func (fatal) NonRetriable() {}

func TestErrorsShowNoSecret(t *testing.T) {
	const secret = "TOPSECRET"
	f, ctx := newFakeAzure(t), t.Context()
	withSAS := azstore.Options{Account: "acct", SAS: "?sv=1&sig=" + secret}
	broken := withSAS
	broken.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
		return nil, fatal{fmt.Errorf("no route to %s", r.URL)}
	})
	for want, p := range map[string]*azstore.Provider{
		"403 Forbidden AuthenticationFailed": f.provider(withSAS),
		"no route to":                        azstore.NewProvider(&broken),
		"AADSTS7000215":                      f.provider(azstore.Options{TenantID: "tenant", ClientID: "app", ClientSecret: secret}),
	} {
		store, loc := f.open(p, "t", true), at(t, "t/x")
		_, statErr := store.Stat(ctx, loc)
		_, readErr := read(ctx, store, loc)
		_, listErr := list(ctx, store, loc, storage.ListOptions{})
		w, err := store.Create(ctx, loc)
		check(t, err)
		for _, err := range []error{statErr, readErr, listErr, w.Close(), store.PutIfAbsent(ctx, loc, nil),
			store.Delete(ctx, loc, at(t, "t/y")), store.(remover).RemoveAll(ctx, loc)} {
			if text := fmt.Sprintf("%v %#v %+v %+v", err, errors.Unwrap(err), store, p); !strings.Contains(text, want) || strings.Contains(text, secret) {
				t.Errorf("want %q and no secret: %s", want, text)
			}
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	f := newFakeAzure(t)
	f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, f.url+(&url.URL{Path: "/elsewhere", RawQuery: r.URL.RawQuery}).String(), http.StatusTemporaryRedirect)
		return true
	}
	store := f.open(f.provider(azstore.Options{Account: "acct", SAS: "sv=1&sig=x"}), "t", false)
	if _, err := store.Stat(t.Context(), at(t, "t/x")); err == nil || f.count("elsewhere") > 0 {
		t.Errorf("got %v after %q", err, f.requests)
	}
}
