// Package s3store keeps tables and sources on Amazon S3 and on servers that
// speak its protocol, such as MinIO. Commits are conditional puts, so many
// writers need no lock service.
//
// Pass a [Provider] to credentials.Ambient or to a catalog. [New] wraps a client
// that the program has set up itself.
package s3store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/levee/levee/storage"
)

// Options say how a Provider reaches S3. What is left out comes from the AWS_*
// variables and the shared configuration files, as in other AWS tools.
type Options struct {
	// Config is used in place of those variables and files.
	Config *aws.Config
	// Endpoint is the URL of a server other than Amazon's. Buckets are named in
	// the path, and roles are assumed at the same URL.
	Endpoint string
	// Region is where a bucket is looked for first; us-east-1 if nothing says.
	Region      string
	Credentials aws.CredentialsProvider
	// HTTPClient carries every request, those for credentials included. Its own
	// TLS settings count: AWS_CA_BUNDLE adds only to a client that the SDK built.
	HTTPClient aws.HTTPClient
}

// A Provider is the storage.Provider for s3:// locations. An Access.Identity may
// have these options, none of which is a secret:
//
//	role_arn               a role to assume, confined to the location and to reading or writing
//	external_id            what the role's trust policy asks for
//	duration               how long each session of the role lasts: 15m to 12h, 1h by default
//	profile                a profile in the shared configuration
//	access_key_id_env      the names of the variables that hold the keys
//	secret_access_key_env
//	session_token_env
//	endpoint, region       as in Options, which they override
//	sts_endpoint           where to assume the role, if not at the endpoint
type Provider struct {
	opts     Options
	accounts cache[identity, *account]
	stores   cache[storeKey, *store]
}

type storeKey struct {
	identity identity
	location storage.Location
	write    bool
}

// NewProvider reads no configuration and sends no request; first use does.
func NewProvider(opts *Options) *Provider {
	if opts == nil {
		return &Provider{}
	}
	return &Provider{opts: *opts}
}

// Wider than Amazon's rule, as old buckets and other servers are, but with
// nothing that has a meaning in a URL or a policy.
var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

// Canonical implements storage.Provider.
func (*Provider) Canonical(loc storage.Location) (storage.Location, error) {
	if err := checkLocation(loc); err != nil {
		return storage.Location{}, fmt.Errorf("s3store: %s: %w", loc, err)
	}
	return loc, nil
}

func checkLocation(loc storage.Location) error {
	if loc.Scheme() != "s3" {
		return fmt.Errorf("not an s3:// location: %w", errors.ErrUnsupported)
	}
	if !bucketName.MatchString(loc.Host()) {
		return fmt.Errorf("%q is not the name of a bucket", loc.Host())
	}
	return nil
}

// Check implements storage.Provider.
func (*Provider) Check(options map[string]string) error {
	if _, err := parseIdentity(options); err != nil {
		return fmt.Errorf("s3store: %w", err)
	}
	return nil
}

// Open implements storage.Provider. A role is assumed at the store's first request.
func (p *Provider) Open(ctx context.Context, access storage.Access) (storage.Store, error) {
	s, err := p.open(ctx, access)
	if err != nil {
		return nil, fmt.Errorf("s3store: %s: %w", access.Location, err)
	}
	return s, nil
}

func (p *Provider) open(ctx context.Context, access storage.Access) (*store, error) {
	if err := checkLocation(access.Location); err != nil {
		return nil, err
	}
	id, err := parseIdentity(access.Identity)
	if err != nil {
		return nil, err
	}
	acct, err := p.accounts.get(id, func() (*account, error) { return newAccount(ctx, p.opts, id) })
	if err != nil {
		return nil, err
	}
	if id.roleARN == "" {
		return &store{endpoint: acct.endpoint, root: access.Location}, nil
	}
	return p.stores.get(storeKey{id, access.Location, access.Write}, func() (*store, error) {
		role, err := newSession(acct, access)
		return &store{endpoint: acct.endpoint, root: access.Location, session: role}, err
	})
}

// Vend implements storage.Provider. The secrets are AWS_ACCESS_KEY_ID,
// AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, with AWS_REGION and, for a server
// other than Amazon's, AWS_ENDPOINT_URL. At least half of the credential's
// duration is left.
func (p *Provider) Vend(ctx context.Context, access storage.Access) (*storage.TemporaryCredential, error) {
	credential, err := p.vend(ctx, access)
	if err != nil {
		return nil, fmt.Errorf("s3store: temporary credential for %s: %w", access.Location, err)
	}
	return credential, nil
}

func (p *Provider) vend(ctx context.Context, access storage.Access) (*storage.TemporaryCredential, error) {
	s, err := p.open(ctx, access)
	if err != nil {
		return nil, err
	}
	if s.session == nil {
		return nil, fmt.Errorf("the storage credential has no role_arn: %w", errors.ErrUnsupported)
	}
	keys, err := s.session.keysToVend(ctx)
	if err != nil {
		return nil, err
	}
	secrets := map[string]string{
		"AWS_ACCESS_KEY_ID":     keys.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY": keys.SecretAccessKey,
		"AWS_SESSION_TOKEN":     keys.SessionToken,
		"AWS_REGION":            s.findRegion(ctx, access.Location),
	}
	if url := s.client.Options().BaseEndpoint; !isAmazon(url) {
		secrets["AWS_ENDPOINT_URL"] = *url
	}
	return storage.NewTemporaryCredential(keys.Expires, secrets), nil
}

const maxCached = 1024

// A cache holds up to maxCached values, and drops any one to make room. Whoever
// holds a dropped value can go on using it. Failures are not kept.
type cache[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (c *cache[K, V]) get(key K, build func() (V, error)) (V, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.values[key]; ok {
		return value, nil
	}
	value, err := build()
	if err != nil {
		return value, err
	}
	if c.values == nil {
		c.values = map[K]V{}
	}
	for old := range c.values {
		if len(c.values) < maxCached {
			break
		}
		delete(c.values, old)
	}
	c.values[key] = value
	return value, nil
}
