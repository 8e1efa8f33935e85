package credentials_test

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// An s3Recorder is a Provider that notes what it is asked for.
type s3Recorder struct{ asked []storage.Access }

func (*s3Recorder) Canonical(loc storage.Location) (storage.Location, error) {
	if loc.Scheme() != "s3" {
		return loc, errors.ErrUnsupported
	}
	return loc, nil
}

func (*s3Recorder) Check(identity map[string]string) error {
	if identity["role"] == "" {
		return errors.New("no role")
	}
	return nil
}

func (p *s3Recorder) Open(_ context.Context, access storage.Access) (storage.Store, error) {
	p.asked = append(p.asked, access)
	return storage.NewMemory(), nil
}

func (p *s3Recorder) Vend(_ context.Context, access storage.Access) (*storage.TemporaryCredential, error) {
	p.asked = append(p.asked, access)
	return &storage.TemporaryCredential{}, nil
}

func TestStorageCredentialCheck(t *testing.T) {
	role := map[string]string{"role": "lake"}
	for _, c := range []struct {
		kind    credentials.CredentialType
		options map[string]string
		valid   bool
	}{{"LOCAL", nil, true}, {"LOCAL", role, false}, {"AWS", role, true}, {"AWS", nil, false}, {"AZURE", role, false}, {"", nil, false}} {
		if err := (credentials.StorageCredential{Type: c.kind, Options: c.options}).Check(&s3Recorder{}); (err == nil) != c.valid {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestARootBoundsACredential(t *testing.T) {
	rooted := func(kind credentials.CredentialType, root string) credentials.StorageCredential {
		return credentials.StorageCredential{Type: kind, Options: map[string]string{credentials.RootOption: root}}
	}
	provider := &s3Recorder{}
	for _, bad := range []string{"", "relative/folder", "s3://bucket"} {
		if err := rooted(credentials.TypeLocal, bad).Check(provider); err == nil {
			t.Errorf("a LOCAL credential took the root %q", bad)
		}
	}
	for path, want := range map[string]error{"s3://bucket/a": nil, "s3://bucket/a/b": nil, "s3://bucket/ab": fs.ErrPermission, "s3://bucket": fs.ErrPermission, "s3://other/a": fs.ErrPermission} {
		loc, _ := storage.Parse(path)
		c, req := rooted(credentials.TypeAWS, "s3a://bucket/a/"), credentials.Request{Action: credentials.Read, Location: loc}
		_, grantErr := c.Grant(t.Context(), req, provider)
		if _, vendErr := c.Vend(t.Context(), req, provider); !errors.Is(grantErr, want) || !errors.Is(vendErr, want) {
			t.Errorf("%s: got %v and %v, want %v", path, grantErr, vendErr, want)
		}
	}
	if len(provider.asked) != 4 || len(provider.asked[0].Identity) > 0 {
		t.Errorf("the provider was asked for %+v", provider.asked)
	}
}

func TestStorageCredentialAsksForNoMoreThanTheRequest(t *testing.T) {
	ctx, provider := t.Context(), &s3Recorder{}
	aws := credentials.StorageCredential{Type: credentials.TypeAWS, Options: map[string]string{"role": "lake"}}
	local := credentials.StorageCredential{Type: credentials.TypeLocal}
	prefix, _ := storage.Parse("s3://bucket/a")
	inCloud := credentials.Request{Action: credentials.Read, Location: prefix}
	onDisk := credentials.Request{Action: credentials.Write, Location: credentials.Local(t.TempDir() + "/a").Location()}

	grant, err1 := aws.Grant(ctx, inCloud, provider)
	_, err2 := aws.Vend(ctx, credentials.Request{Action: credentials.Write, Location: prefix}, provider)
	want := []storage.Access{{Location: prefix, Identity: aws.Options}, {Location: prefix, Write: true, Identity: aws.Options}}
	if err := errors.Join(err1, err2); err != nil || grant.Bounds != prefix || !reflect.DeepEqual(provider.asked, want) {
		t.Errorf("the provider was asked for %+v: %v", provider.asked, err)
	}

	grant, err := local.Grant(ctx, onDisk)
	if err != nil {
		t.Fatal(err)
	}
	beside, _ := onDisk.Location.Parent().Join("b")
	if err := grant.Store.Put(ctx, beside, nil); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("writing beside the request: %v", err)
	}
	if _, err := local.Vend(ctx, onDisk); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("vending for local files: %v", err)
	}
	_, err1 = local.Grant(ctx, inCloud, provider)
	if _, err2 = aws.Grant(ctx, onDisk, provider); err1 == nil || err2 == nil {
		t.Errorf("for another kind of storage: %v, %v", err1, err2)
	}
}
