package storage

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"time"
)

// A Provider opens the stores of one cloud. The host program passes in those
// that it wants, such as s3store's, so that the rest of Levee links no cloud
// SDK. Its methods are safe for concurrent use.
type Provider interface {
	// Canonical gives the one spelling of a location in this cloud. It fails with
	// errors.ErrUnsupported for a location elsewhere.
	Canonical(loc Location) (Location, error)

	// Check refuses an Access.Identity with an unknown or malformed option.
	Check(identity map[string]string) error

	// Open returns a store that renews its own credentials for as long as it is
	// used. It is called for every operation, so it must be cheap when repeated.
	Open(ctx context.Context, access Access) (Store, error)

	// Vend returns a credential that the cloud itself confines to the access. It
	// fails with errors.ErrUnsupported if the identity cannot make one.
	Vend(ctx context.Context, access Access) (*TemporaryCredential, error)
}

// Access is what a Provider is asked for.
type Access struct {
	// Location and all below it is to be read, and written if Write is set.
	Location Location
	Write    bool
	// Identity holds the options of a storage credential: a role, or the name of
	// a profile or variable, and never a secret. If it can make a temporary
	// credential, the store uses one that is confined to the access. Empty means
	// the process's own identity.
	Identity map[string]string
}

// A TemporaryCredential lets another program reach one location for a while.
// However it is printed, logged or marshalled, it shows no secret.
type TemporaryCredential struct {
	Expiry  time.Time
	secrets func() map[string]string // fmt can look into a field, but not a func
}

// NewTemporaryCredential is for Providers.
func NewTemporaryCredential(expiry time.Time, secrets map[string]string) *TemporaryCredential {
	secrets = maps.Clone(secrets)
	return &TemporaryCredential{expiry, func() map[string]string { return maps.Clone(secrets) }}
}

// Reveal returns the secrets, under names that the Provider documents.
func (c TemporaryCredential) Reveal() map[string]string {
	if c.secrets == nil {
		return nil
	}
	return c.secrets()
}

func (c TemporaryCredential) String() string {
	return fmt.Sprintf("a temporary credential that expires at %s", c.Expiry.UTC().Format(time.RFC3339))
}

// LogValue implements slog.LogValuer.
func (c TemporaryCredential) LogValue() slog.Value { return slog.StringValue(c.String()) }
