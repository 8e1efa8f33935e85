// Package azstore keeps tables and sources in Azure Data Lake Storage and Azure
// Blob Storage, at abfss://container@account.dfs.core.windows.net/path or
// az://container/path. Pass a [Provider] to package credentials.
//
// Each of its stores is a [storage.FolderRemover], which takes one request where
// the account has a hierarchical namespace.
package azstore

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/levee/levee/storage"
)

// Options give the process's own identity. If none but Transport is set, they
// come from the environment variables named here.
//
// The first of Key, SAS and ClientSecret that applies to an account is used.
// With none of them, the machine's managed identity is.
type Options struct {
	// Account is the account of az:// locations, and the only one for which Key,
	// SAS and Endpoint are used (AZURE_STORAGE_ACCOUNT_NAME, AZURE_STORAGE_ACCOUNT).
	Account string
	// Key is the account key (AZURE_STORAGE_ACCOUNT_KEY, AZURE_STORAGE_KEY).
	Key string
	// SAS is a shared access signature (AZURE_STORAGE_SAS_TOKEN).
	SAS string
	// Endpoint replaces https://account.blob.core.windows.net (AZURE_STORAGE_ENDPOINT).
	Endpoint string
	// ConnectionString stands for the four above (AZURE_STORAGE_CONNECTION_STRING).
	ConnectionString string
	// TenantID, ClientID and ClientSecret are a service principal's (AZURE_TENANT_ID,
	// AZURE_CLIENT_ID, AZURE_CLIENT_SECRET). ClientID alone picks a managed identity.
	TenantID, ClientID, ClientSecret string
	// Transport carries every request, those for tokens included.
	Transport http.RoundTripper
}

// A Provider opens stores in Azure. The identity of a [storage.Access] takes
// these options, none of which is a secret:
//
//	account            the only account for which a key, SAS or endpoint is used
//	endpoint           the account's blob endpoint, if not the usual one
//	key_env            the environment variable that holds the account key
//	sas_env            the one that holds a SAS
//	client_secret_env  the one that holds a service principal's secret
//	tenant_id          the service principal's tenant
//	client_id          the service principal, or a user-assigned managed identity
//	managed_identity   "true" for the machine's managed identity
//	duration           how long a temporary credential lasts: 5m to 24h, by default 1h
type Provider struct {
	own    func() (settings, error) // fmt can look into a field, but not a func
	client azcore.ClientOptions
	now    func() time.Time

	accounts sync.Map // of settings to *account
}

var _ storage.Provider = (*Provider)(nil)

// NewProvider returns a Provider. It does no I/O, and reports a fault in the
// options only when an Azure location is used.
func NewProvider(opts *Options) *Provider {
	var o Options
	if opts != nil {
		o = *opts
	}
	return &Provider{own: sync.OnceValues(o.settings), client: clientOptions(o.Transport), now: time.Now}
}

// Canonical spells a location as abfss://container@account.dfs.core.windows.net/path.
// It refuses a host that is not Azure's.
func (p *Provider) Canonical(loc storage.Location) (storage.Location, error) {
	switch loc.Scheme() {
	case "abfss", "abfs", "az":
	default:
		return loc, fmt.Errorf("azstore: %s is not in Azure: %w", loc, errors.ErrUnsupported)
	}
	full, err := p.withAccount(loc)
	if err == nil {
		_, err = parseAddress(full)
	}
	if err != nil {
		return loc, fmt.Errorf("azstore: location %s: %w", loc, err)
	}
	return full, nil
}

// Check implements storage.Provider. It reads no variable.
func (p *Provider) Check(identity map[string]string) error {
	if err := checkIdentity(identity); err != nil {
		return fmt.Errorf("azstore: %w", err)
	}
	return nil
}

// Open implements storage.Provider. The store refuses whatever lies outside the
// access. With a service principal or a managed identity, so does Azure: each
// request carries a user-delegation SAS for the location alone, or for its
// container if the account has no hierarchical namespace.
func (p *Provider) Open(_ context.Context, access storage.Access) (storage.Store, error) {
	s, err := p.open(access)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (p *Provider) open(access storage.Access) (*store, error) {
	root, err := p.Canonical(access.Location)
	if err != nil {
		return nil, err
	}
	s := &store{root: root, write: access.Write}
	if s.address, err = parseAddress(root); err == nil {
		s.account, err = p.account(s.address, access.Identity)
	}
	if err != nil {
		return nil, fmt.Errorf("azstore: open %s: %w", root, err)
	}
	return s, nil
}

// Vend returns a user-delegation SAS for a file, a directory or a container. Its
// secrets are AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_SAS_TOKEN, and
// AZURE_STORAGE_ENDPOINT if one is configured.
//
// It fails with errors.ErrUnsupported for an identity that is a key or a SAS,
// and for a folder in an account without a hierarchical namespace.
func (p *Provider) Vend(ctx context.Context, access storage.Access) (*storage.TemporaryCredential, error) {
	s, err := p.open(access)
	if err != nil {
		return nil, err
	}
	credential, err := s.vend(ctx)
	return credential, opError("vend a credential for", s.root, err)
}
