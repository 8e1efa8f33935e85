package credentials

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/levee/levee/storage"
)

// A CredentialType names the kind of storage that a StorageCredential reaches.
type CredentialType string

// The credential types.
const (
	TypeAWS   CredentialType = "AWS"
	TypeAzure CredentialType = "AZURE"
	TypeLocal CredentialType = "LOCAL"
)

// sample is a location of the type's kind, by which its provider is found.
var sample = map[CredentialType]string{
	TypeAWS:   "s3://bucket",
	TypeAzure: "abfss://container@account.dfs.core.windows.net",
}

// RootOption is an option of every type of StorageCredential: the URL or absolute
// path outside which the credential reaches nothing.
const RootOption = "root"

// A StorageCredential says as whom to reach storage. It holds a role, an
// identity, or the name of a profile or variable, and never a secret, so it is
// safe to store and to show. Each provider documents its options, to which
// [RootOption] is added.
type StorageCredential struct {
	Type    CredentialType    `json:"type"`
	Options map[string]string `json:"options,omitempty"`
}

// Check refuses a credential that its provider would not take.
func (c StorageCredential) Check(providers ...storage.Provider) error {
	if _, err := c.root(providers); err != nil {
		return err
	}
	if c.Type == TypeLocal {
		if len(c.identity()) > 0 {
			return errors.New("credentials: a LOCAL credential takes no option but " + RootOption)
		}
		return nil
	}
	loc, err := storage.Parse(sample[c.Type])
	if err != nil {
		return fmt.Errorf("credentials: the type %q is not AWS, AZURE or LOCAL", c.Type)
	}
	provider, _, err := providerOf(loc, providers)
	if err != nil {
		return err
	}
	return provider.Check(c.identity())
}

// Reaches refuses a location in another kind of storage, or outside the credential's root.
func (c StorageCredential) Reaches(loc storage.Location, providers ...storage.Provider) error {
	if !c.Type.reaches(loc) {
		return fmt.Errorf("credentials: a credential of type %q cannot reach %s", c.Type, loc)
	}
	root, err := c.root(providers)
	if err == nil && !root.IsZero() && !root.Contains(loc) {
		return fmt.Errorf("credentials: %s is outside the root of the credential: %w", loc, fs.ErrPermission)
	}
	return err
}

func (t CredentialType) reaches(loc storage.Location) bool {
	if t == TypeLocal {
		return loc.Scheme() == "file" || loc.Scheme() == "memory"
	}
	return strings.HasPrefix(sample[t], loc.Scheme()+"://")
}

// root is zero if there is none.
func (c StorageCredential) root(providers []storage.Provider) (storage.Location, error) {
	text, has := c.Options[RootOption]
	if !has {
		return storage.Location{}, nil
	}
	root, err := storage.ParseLiteral(text)
	if err == nil && root.Scheme() == "file" {
		root, err = root.Resolve()
	} else if err == nil {
		_, root, err = providerOf(root, providers)
	}
	if err != nil || !c.Type.reaches(root) { // the text may be a secret given by mistake
		return root, fmt.Errorf("credentials: the option %s must be a URL or an absolute path that a credential of type %q can reach", RootOption, c.Type)
	}
	return root, nil
}

// identity is the options that are the provider's.
func (c StorageCredential) identity() map[string]string {
	options := maps.Clone(c.Options)
	delete(options, RootOption)
	return options
}

// Grant is for an Authorizer that has decided to allow a request. Where the
// cloud can, it confines the store to the request's location and action, which
// then holds even if a check in this process is wrong.
func (c StorageCredential) Grant(ctx context.Context, req Request, providers ...storage.Provider) (Grant, error) {
	provider, err := c.providerOf(req.Location, providers)
	if err != nil {
		return Grant{}, err
	}
	if provider == nil {
		return Grant{Store: storage.NewLocal(req.Location), Bounds: req.Location}, nil
	}
	store, err := provider.Open(ctx, c.access(req))
	return Grant{Store: store, Bounds: req.Location}, err
}

// Vend returns a temporary credential for another program, confined to the
// request's location and action. It fails with errors.ErrUnsupported if the
// storage has no such thing. It checks no permission: the caller must have.
func (c StorageCredential) Vend(ctx context.Context, req Request, providers ...storage.Provider) (*storage.TemporaryCredential, error) {
	provider, err := c.providerOf(req.Location, providers)
	if err != nil {
		return nil, err
	}
	if provider == nil {
		return nil, fmt.Errorf("credentials: local files have no temporary credentials: %w", errors.ErrUnsupported)
	}
	return provider.Vend(ctx, c.access(req))
}

func (c StorageCredential) access(req Request) storage.Access {
	return storage.Access{Location: req.Location, Write: req.Action == Write, Identity: c.identity()}
}

// providerOf returns nil for a local location.
func (c StorageCredential) providerOf(loc storage.Location, providers []storage.Provider) (storage.Provider, error) {
	if err := c.Reaches(loc, providers...); err != nil {
		return nil, err
	} else if c.Type == TypeLocal {
		if err := c.Check(providers...); err != nil || loc.Scheme() == "file" {
			return nil, err
		}
	}
	provider, _, err := providerOf(loc, providers)
	return provider, err
}

func providerOf(loc storage.Location, providers []storage.Provider) (storage.Provider, storage.Location, error) {
	for _, provider := range providers {
		if canonical, err := provider.Canonical(loc); !errors.Is(err, errors.ErrUnsupported) {
			return provider, canonical, err
		}
	}
	return nil, loc, fmt.Errorf("credentials: there is no store for %s:// locations", loc.Scheme())
}
