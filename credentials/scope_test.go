package credentials_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func at(t *testing.T, s string) storage.Location {
	t.Helper()
	loc, err := storage.Parse(s)
	must(t, err)
	return loc
}

func errorOf[T any](_ T, err error) error { return err }

func list(ctx context.Context, s *credentials.Scope, folder string) (names []string, err error) {
	for obj, err := range s.List(ctx, folder, &storage.ListOptions{Recursive: true}) {
		if err != nil {
			return nil, err
		}
		name, _ := s.Location().Rel(obj.Location)
		names = append(names, name)
	}
	return names, nil
}

func reads(ctx context.Context, s *credentials.Scope, name string) map[string]error {
	errs := map[string]error{
		"Stat": errorOf(s.Stat(ctx, name)), "Get": errorOf(s.Get(ctx, name)),
		"ReadFile": errorOf(s.ReadFile(ctx, name)), "List": errorOf(list(ctx, s, name)),
	}
	if loc, err := s.Location().Join(name); err == nil {
		errs["GetRange"] = errorOf(s.GetRange(ctx, storage.Object{Location: loc}, 0, 1))
		errs["ReadAt"] = errorOf(s.ReaderAt(ctx, storage.Object{Location: loc}).ReadAt(make([]byte, 1), 0))
	}
	return errs
}

func writes(ctx context.Context, s *credentials.Scope, name string) map[string]error {
	return map[string]error{
		"Put": s.Put(ctx, name, nil), "PutIfAbsent": s.PutIfAbsent(ctx, name, nil),
		"Create": errorOf(s.Create(ctx, name)), "Delete": s.Delete(ctx, "other", name),
	}
}

func wantDenied(t *testing.T, what string, errs map[string]error) {
	t.Helper()
	for call, err := range errs {
		if _, ok := errors.AsType[*credentials.DeniedError](err); !ok || !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: %s gave %v, want a DeniedError", what, call, err)
		}
	}
}

func TestDenialTouchesNothing(t *testing.T) {
	ctx, probe, data := t.Context(), storagetest.NewProbe(storage.NewMemory()), at(t, "memory://b/data")
	rules := credentials.Rules(probe,
		credentials.Rule{Principal: "writer", Location: data, Action: credentials.Write},
		credentials.Rule{Principal: "reader", Location: data, Action: credentials.Read})
	writer, reader := credentials.NewScope(rules, "writer", data), credentials.NewScope(rules, "reader", data)
	must(t, writer.Put(ctx, "file", []byte("x")))
	for call, err := range reads(ctx, reader, "file") {
		if err != nil {
			t.Errorf("an allowed %s: %v", call, err)
		}
	}
	begunWriter, err := writer.Begin(ctx, credentials.Write)
	must(t, err)
	begunReader, err := reader.Begin(ctx, credentials.Read)
	must(t, err)

	probe.Reset()
	wantDenied(t, "reader", writes(ctx, reader, "file"))
	wantDenied(t, "reader with a grant", writes(ctx, begunReader, "file"))
	for what, scope := range map[string]*credentials.Scope{
		"stranger": credentials.NewScope(rules, "stranger", data),
		"sibling":  begunWriter.At(at(t, "memory://b/data2")),
		"parent":   begunWriter.At(data.Parent()),
		"bucket":   writer.At(at(t, "memory://c/data")),
		"zero":     {},
	} {
		wantDenied(t, what, reads(ctx, scope, "file"))
		wantDenied(t, what, writes(ctx, scope, "file"))
	}
	for _, name := range []string{"../data2/x", "a/../../x", "/data/file", ".."} {
		wantDenied(t, name, reads(ctx, begunWriter, name))
		wantDenied(t, name, writes(ctx, begunWriter, name))
	}
	outside := storage.Object{Location: at(t, "memory://b/data2/x")}
	wantDenied(t, "object outside", map[string]error{"GetRange": errorOf(begunWriter.GetRange(ctx, outside, 0, -1))})
	if calls := probe.Calls(); len(calls) > 0 {
		t.Errorf("the store was called: %v", calls)
	}
}

func TestHoles(t *testing.T) {
	ctx, store, root := t.Context(), storage.NewMemory(), at(t, "memory://b/root")
	for _, name := range []string{"a", "table/secret", "table2/b"} {
		must(t, credentials.Allow(store, root).Put(ctx, name, nil))
	}
	scope, err := credentials.NewScope(credentials.AuthorizerFunc(func(context.Context, credentials.Request) (credentials.Grant, error) {
		return credentials.Grant{Store: store, Bounds: root, Holes: []storage.Location{at(t, "memory://b/root/table")}}, nil
	}), "user", root).Begin(ctx, credentials.Write)
	must(t, err)
	if names, err := list(ctx, scope, ""); err != nil || !slices.Equal(names, []string{"a", "table2/b"}) {
		t.Errorf("listed %q, %v", names, err)
	}
	inside, err := scope.Sub("table")
	must(t, err)
	wantDenied(t, "hole", reads(ctx, scope, "table/secret"))
	wantDenied(t, "hole", writes(ctx, scope, "table/secret"))
	wantDenied(t, "scope in a hole", reads(ctx, inside, "secret"))
}

func TestSymbolicLinks(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "in", "sub"), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "secret"), []byte("secret"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "in", "file"), []byte("fine"), 0o600))
	must(t, os.Symlink(filepath.Join(dir, "in", "file"), filepath.Join(dir, "in", "sub", "inward")))
	must(t, os.Symlink(dir, filepath.Join(dir, "in", "outward")))
	ambient, err := credentials.Ambient("user", filepath.Join(dir, "in"))
	must(t, err)
	for _, scope := range []*credentials.Scope{credentials.Local(filepath.Join(dir, "in")), ambient} {
		if data, err := scope.ReadFile(ctx, "sub/inward"); err != nil || string(data) != "fine" {
			t.Errorf("a link inside the scope gave %q, %v", data, err)
		}
		wantDenied(t, "link", reads(ctx, scope, "outward/secret"))
		wantDenied(t, "link", writes(ctx, scope, "outward/secret"))
		wantDenied(t, "listed link", map[string]error{"List": errorOf(list(ctx, scope, ""))})
	}
	must(t, ambient.Delete(ctx, "sub/inward"))
	must(t, errorOf(ambient.Stat(ctx, "file")))
}

func TestGrantIsRenewedAndRevocationBinds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, store, asked, revoked := t.Context(), storage.NewMemory(), 0, false
		scope := credentials.NewScope(credentials.AuthorizerFunc(func(_ context.Context, req credentials.Request) (credentials.Grant, error) {
			if asked++; revoked {
				return credentials.Grant{}, &credentials.DeniedError{Request: req, Reason: "revoked"}
			}
			return credentials.Grant{Store: store, Expiry: time.Now().Add(time.Hour)}, nil
		}), "user", at(t, "memory://b/t"))
		job, err := scope.Begin(ctx, credentials.Write)
		must(t, err)
		for range 6 {
			time.Sleep(10 * time.Minute)
			must(t, job.Put(ctx, "file", nil))
		}
		if asked != 2 {
			t.Errorf("asked %d times in an hour, want 2", asked)
		}
		revoked = true
		wantDenied(t, "the next operation", reads(ctx, scope, "file"))
		time.Sleep(time.Hour)
		wantDenied(t, "the running job", reads(ctx, job, "file"))
	})
}

func TestLocalReportsABadPath(t *testing.T) {
	if err := errorOf(credentials.Local("s3://b/t").Stat(t.Context(), "x")); err == nil || !strings.Contains(err.Error(), "not a local path") {
		t.Errorf("got %v", err)
	}
}
