package credentials

import (
	"context"
	"fmt"

	"github.com/levee/levee/storage"
)

// Local returns a Scope that may read and write everything inside one local
// folder, or one file, and nothing else. The path need not exist yet. If it is
// not a valid local path, each operation says so.
func Local(path string) *Scope {
	loc, err := storage.Parse(path)
	if err == nil && loc.Scheme() != "file" {
		err = fmt.Errorf("credentials: %s is not a local path", loc)
	}
	if err != nil {
		refuse := func(context.Context, Request) (Grant, error) { return Grant{}, err }
		return NewScope(AuthorizerFunc(refuse), "", loc)
	}
	return Allow(storage.NewLocal(loc), loc)
}

// Allow returns a Scope that may read and write everything inside one location
// of a store, and nothing else.
func Allow(store storage.Store, loc storage.Location) *Scope {
	return NewScope(AuthorizerFunc(func(_ context.Context, req Request) (Grant, error) {
		if !loc.Contains(req.Location) {
			return Grant{}, &DeniedError{req, "it is outside " + loc.String()}
		}
		return Grant{Store: store, Bounds: loc}, nil
	}), "", loc)
}
