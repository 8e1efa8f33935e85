package credentials

import (
	"context"

	"github.com/levee/levee/storage"
)

// Ambient returns a Scope on a path or URL with the access of the process
// itself: its user's files, or what the providers find in the environment.
// Unlike Local, it follows a table's log to other places of the same kind.
func Ambient(principal Principal, path string, providers ...storage.Provider) (*Scope, error) {
	home, err := storage.Parse(path)
	if err != nil {
		return nil, err
	}
	open := localStores(home)
	if home.Scheme() != "file" {
		var provider storage.Provider
		if provider, home, err = providerOf(home, providers); err != nil {
			return nil, err
		}
		open = provider.Open
	}
	return NewScope(AuthorizerFunc(func(ctx context.Context, req Request) (Grant, error) {
		if req.Location.Scheme() != home.Scheme() {
			return Grant{}, &DeniedError{req, "it is in another kind of storage than " + home.String()}
		}
		bounds := req.Location
		if home.Contains(bounds) {
			bounds = home
		}
		store, err := open(ctx, storage.Access{Location: bounds, Write: req.Action == Write})
		return Grant{Store: store, Bounds: bounds}, err
	}), principal, home), nil
}

// localStores keeps one store for home, as it remembers the folders that it made.
func localStores(home storage.Location) func(context.Context, storage.Access) (storage.Store, error) {
	store := storage.NewLocal(home)
	return func(_ context.Context, access storage.Access) (storage.Store, error) {
		if access.Location == home {
			return store, nil
		}
		return storage.NewLocal(access.Location), nil
	}
}
