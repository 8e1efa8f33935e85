package credentials_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

func TestDeleteAllStaysInItsFolder(t *testing.T) {
	disk := credentials.Local(t.TempDir()).Location()
	bucket, _ := storage.Parse("memory://bucket/top")
	for _, c := range []struct {
		root  storage.Location
		store storage.Store
		files int
	}{{disk, storage.NewLocal(disk), 3}, {bucket, storage.NewMemory(), 2100}} {
		ctx, whole := t.Context(), credentials.Allow(c.store, c.root)
		kept := []string{"a2/file", "b/hole/file"}
		err := errors.Join(whole.Put(ctx, kept[0], nil), whole.Put(ctx, kept[1], nil))
		for i := range c.files {
			err = errors.Join(err, whole.Put(ctx, fmt.Sprintf("a/%d/%d", i%2, i), nil))
		}
		hole, _ := c.root.Join("b/hole")
		scope := credentials.NewScope(credentials.AuthorizerFunc(func(context.Context, credentials.Request) (credentials.Grant, error) {
			return credentials.Grant{Store: c.store, Holes: []storage.Location{hole}}, nil
		}), "ann", c.root)
		if err := errors.Join(err, scope.DeleteAll(ctx, "a"), scope.DeleteAll(ctx, "missing")); err != nil {
			t.Fatal(err)
		}
		for _, folder := range []string{"", "b", "b/hole", "b/hole/file", "..", "a/../a2"} {
			if err := scope.DeleteAll(ctx, folder); !errors.Is(err, fs.ErrPermission) {
				t.Errorf("%q in %s: %v", folder, c.root, err)
			}
		}
		var left []string
		for file, err := range whole.List(ctx, "", &storage.ListOptions{Recursive: true}) {
			if err != nil {
				t.Fatal(err)
			}
			name, _ := c.root.Rel(file.Location)
			left = append(left, name)
		}
		if !slices.Equal(left, kept) {
			t.Errorf("%s holds %q", c.root, left)
		}
	}
}
