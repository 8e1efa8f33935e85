package s3store

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/levee/levee/storage"
)

func TestCanonical(t *testing.T) {
	p := NewProvider(nil)
	alias, _ := storage.Parse("s3a://lake/t/")
	if got, err := p.Canonical(alias); err != nil || got != at("t") {
		t.Errorf("got %s, %v", got, err)
	}
	other, _ := storage.Parse("az://lake/t")
	_, err := p.Canonical(other)
	wantError(t, "another cloud", err, errors.ErrUnsupported)
	wild, _ := storage.Parse("s3://la*/t")
	_, err = p.Canonical(wild)
	wantText(t, err, "not the name of a bucket")
}

func TestCheckRefusesAndQuotesNoValue(t *testing.T) {
	p := NewProvider(nil)
	must(t, p.Check(map[string]string{"role_arn": withRole["role_arn"], "duration": "15m", "external_id": "x1", "profile": "dev", "region": "auto"}))
	for want, options := range map[string]map[string]string{
		`no option "secret_access_key"`: {"secret_access_key": "hunter2"},
		"secret_access_key_env must be": {"secret_access_key_env": "hunter2"},
		"access_key_id_env must be":     {"access_key_id_env": "AKIA" + strings.Repeat("A", 16)},
		"endpoint must be":              {"endpoint": "http://me:hunter2@127.0.0.1"},
		"role_arn must be":              {"role_arn": "hunter2"},
		"duration must be":              {"duration": "5s"},
		"need a role_arn":               {"external_id": "hunter2"},
		"need both":                     {"access_key_id_env": "KEY"},
		"not from both":                 {"profile": "dev", "access_key_id_env": "KEY", "secret_access_key_env": "SECRET"},
	} {
		err := p.Check(options)
		if wantText(t, err, want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%v quotes a value", err)
		}
	}
}

func TestWhereSettingsComeFrom(t *testing.T) {
	f := newFake(t)
	signature := make(chan string, 1)
	f.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		signature <- r.Header.Get("Authorization")
		return false
	})
	config := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(config, []byte("[profile dev]\nregion=eu-north-1\naws_access_key_id=dev-key\naws_secret_access_key=s\n"), 0o600))
	for _, c := range []struct {
		endpointVariable string
		identity         map[string]string
		key, region      string
	}{
		{"AWS_ENDPOINT_URL", nil, "ambient-key", "us-east-1"},
		{"AWS_ENDPOINT_URL_S3", map[string]string{"profile": "dev"}, "dev-key", "eu-north-1"},
		{"", map[string]string{"endpoint": f.url, "region": "auto", "access_key_id_env": "LAKE_KEY", "secret_access_key_env": "LAKE_SECRET"}, "named-key", "auto"},
	} {
		t.Run(c.key, func(t *testing.T) {
			p := NewProvider(nil) // before the variables are set
			for name, value := range map[string]string{
				"AWS_CONFIG_FILE": config, "AWS_ACCESS_KEY_ID": "ambient-key", "AWS_SECRET_ACCESS_KEY": "s", "LAKE_KEY": "named-key", "LAKE_SECRET": "s",
			} {
				t.Setenv(name, value)
			}
			if c.endpointVariable != "" {
				t.Setenv(c.endpointVariable, f.url)
			}
			s, err := p.Open(t.Context(), storage.Access{Location: at("t"), Identity: c.identity})
			must(t, err)
			if got := s.(*store).client.Options().BaseEndpoint; got == nil || *got != f.url {
				t.Fatal("the endpoint was not taken")
			}
			wantNames(t, s, at("t"), storage.ListOptions{})
			if got := <-signature; !strings.Contains(got, "="+c.key+"/") || !strings.Contains(got, "/"+c.region+"/") {
				t.Errorf("signed as %s", got)
			}
		})
	}
}

func TestUnusableKeysAreNamedAndNotShown(t *testing.T) {
	f := newFake(t)
	_, err := f.open(t, map[string]string{"access_key_id_env": "LEVEE_UNSET", "secret_access_key_env": "LEVEE_UNSET"}).Stat(t.Context(), at("t/f"))
	wantText(t, err, "access_key_id_env names is not set")
	if runtime.GOOS == "windows" {
		return
	}
	config := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(config, []byte("[profile dev]\ncredential_process=echo hunter2\n"), 0o600))
	t.Setenv("AWS_CONFIG_FILE", config)
	_, err = f.open(t, map[string]string{"profile": "dev"}).Stat(t.Context(), at("t/f"))
	if wantText(t, err, "credential_process"); strings.Contains(fmt.Sprint(err), "hunter2") {
		t.Errorf("%v shows the output", err)
	}
	f.wantSeen(t, "")
}

func TestBucketInAnotherRegion(t *testing.T) {
	f := newFakeInMemory(t)
	f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if kind(r) == "STS" || r.URL.Host == "lake.s3.eu-west-2.amazonaws.com" {
			return false
		}
		w.Header().Set(regionHeader, "eu-west-2")
		w.WriteHeader(http.StatusMovedPermanently)
		return true
	})
	s := f.open(t, nil)
	must(t, s.Put(t.Context(), at("t/f"), []byte("x")))
	wantContent(t, s, at("t/f"), []byte("x"))
	f.wantSeen(t, "PUT PUT GET")

	vended, err := f.provider().Vend(t.Context(), storage.Access{Location: at("t"), Identity: withRole})
	must(t, err)
	if got := vended.Reveal(); got["AWS_REGION"] != "eu-west-2" || got["AWS_ENDPOINT_URL"] != "" {
		t.Errorf("vended %v", got)
	}
}

func TestCacheIsBounded(t *testing.T) {
	var c cache[int, int]
	for i := range 2 * maxCached {
		_, _ = c.get(i, func() (int, error) { return i, nil })
	}
	if len(c.values) != maxCached {
		t.Errorf("%d values are cached", len(c.values))
	}
}
