package azstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azdatalake/sas"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azdatalake/service"
	"golang.org/x/sync/semaphore"

	"github.com/levee/levee/storage"
)

const (
	clockSkew = 15 * time.Minute // what Azure says to allow for
	// signInTimeout ends the wait for a managed identity on a machine without one.
	signInTimeout = 30 * time.Second
)

// A delegation turns a token identity into user-delegation SAS. The token is
// used for nothing but the key that signs them.
//
// Signing is local and cheap, so every request gets a SAS with its whole life
// ahead of it, and it is the key that is cached and renewed.
type delegation struct {
	service  *service.Client
	who      string
	duration time.Duration
	now      func() time.Time

	lock      *semaphore.Weighted // a mutex that heeds a context
	key       *service.UserDelegationCredential
	keyExpiry time.Time
}

func (p *Provider) newDelegation(s settings, serviceURL string) (*delegation, error) {
	// The SDK signs for the account that the host's first label names.
	if !strings.HasPrefix(serviceURL, "https://"+s.account+".") {
		return nil, fmt.Errorf("without a key or SAS, the endpoint must start with https://%s.", s.account) //nolint:staticcheck // The dot is part of the URL.
	}
	d := &delegation{duration: s.duration, now: p.now, lock: semaphore.NewWeighted(1)}
	var token azcore.TokenCredential
	var err error
	if s.clientSecret != "" {
		d.who = "the service principal"
		token, err = azidentity.NewClientSecretCredential(s.tenantID, s.clientID, s.clientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: p.client})
	} else {
		d.who = "the managed identity, as no key, SAS or client secret is set"
		opts := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: p.client}
		if s.clientID != "" {
			opts.ID = azidentity.ClientID(s.clientID)
		}
		token, err = azidentity.NewManagedIdentityCredential(opts)
	}
	if err != nil {
		return nil, err
	}
	d.service, err = service.NewClient(serviceURL, token, &service.ClientOptions{ClientOptions: p.client})
	return d, err
}

// keyUntil returns a key that lasts until expiry at least.
func (d *delegation) keyUntil(ctx context.Context, expiry time.Time) (*service.UserDelegationCredential, error) {
	if err := d.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer d.lock.Release(1)
	if !d.keyExpiry.Before(expiry) {
		return d.key, nil
	}
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	keyExpiry := expiry.Add(d.duration)
	key, err := d.service.GetUserDelegationCredential(ctx, service.KeyInfo{
		Start:  new(d.now().UTC().Add(-clockSkew).Format(sas.TimeFormat)),
		Expiry: new(keyExpiry.Format(sas.TimeFormat)),
	}, nil)
	if err != nil {
		return nil, &signInError{d.who, translate(err)}
	}
	d.key, d.keyExpiry = key, keyExpiry
	return key, nil
}

// A scope is what a SAS reaches: a file, a directory, or else the container.
type scope struct {
	container, file, directory string
	write                      bool
}

func (d *delegation) sign(ctx context.Context, to scope) (sas.QueryParameters, error) {
	expiry := d.now().UTC().Add(d.duration).Truncate(time.Second)
	key, err := d.keyUntil(ctx, expiry)
	if err != nil {
		return sas.QueryParameters{}, err
	}
	permissions := sas.DirectoryPermissions{Read: true, List: to.file == "", Create: to.write, Write: to.write, Delete: to.write}
	return sas.DatalakeSignatureValues{
		Protocol:       sas.ProtocolHTTPS,
		ExpiryTime:     expiry,
		Permissions:    permissions.String(),
		FileSystemName: to.container,
		FilePath:       to.file,
		DirectoryPath:  to.directory,
	}.SignWithUserDelegation(key)
}

// A renewal is the policy that repeats a request whose SAS ran out on the way,
// as when the machine slept.
type renewal struct {
	delegation *delegation
	to         scope
	expiry     time.Time
}

func (r *renewal) Do(req *policy.Request) (*http.Response, error) {
	resp, err := req.Next()
	if err != nil || resp.StatusCode != http.StatusForbidden || r.delegation.now().Before(r.expiry) {
		return resp, err
	}
	runtime.Drain(resp)
	signed, err := r.delegation.sign(req.Raw().Context(), r.to)
	if err != nil {
		return nil, err
	}
	query := req.Raw().URL.Query()
	fresh, _ := url.ParseQuery(signed.Encode())
	maps.Copy(query, fresh)
	req.Raw().URL.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return req.Next()
}

func isDirectorySAS(token string) bool {
	query, _ := url.ParseQuery(token)
	return query.Get("sr") == "d"
}

// scope is the narrowest that Azure has for the store's root, as a file or a folder.
func (s *store) scope(ctx context.Context, asFile bool) (scope, error) {
	to := scope{container: s.container, write: s.write}
	if asFile {
		to.file = blobName(s.root)
		return to, nil
	}
	hierarchical, err := s.account.isHierarchical(ctx, s.container)
	if hierarchical {
		to.directory = blobName(s.root)
	}
	return to, err
}

func (s *store) pass(ctx context.Context, rootAsFile bool) (_ pass, err error) {
	var to scope
	if s.account.delegation != nil {
		if to, err = s.scope(ctx, rootAsFile); err != nil {
			return pass{}, err
		}
	}
	return s.account.pass(ctx, to)
}

func (s *store) vend(ctx context.Context) (*storage.TemporaryCredential, error) {
	if s.account.delegation == nil {
		return nil, fmt.Errorf("that takes a service principal or a managed identity: %w", errors.ErrUnsupported)
	}
	_, err := s.stat(ctx, s.root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	to, err := s.scope(ctx, err == nil)
	if err != nil {
		return nil, err
	}
	if to.file+to.directory != blobName(s.root) {
		return nil, fmt.Errorf("without a hierarchical namespace, a SAS would reach the whole container: %w", errors.ErrUnsupported)
	}
	signed, err := s.account.delegation.sign(ctx, to)
	if err != nil {
		return nil, err
	}
	secrets := map[string]string{"AZURE_STORAGE_ACCOUNT_NAME": s.accountName, "AZURE_STORAGE_SAS_TOKEN": signed.Encode()}
	if s.account.custom {
		secrets["AZURE_STORAGE_ENDPOINT"] = s.account.url
	}
	return storage.NewTemporaryCredential(signed.ExpiryTime(), secrets), nil
}
