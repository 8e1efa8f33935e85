package azstore

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// An account is one storage account as one identity reaches it. Exactly one of
// key, sas and delegation is set.
type account struct {
	url    string // of the blob service
	custom bool   // whether url was configured
	client azcore.ClientOptions

	key        *container.SharedKeyCredential
	rawKey     string
	sas        string
	delegation *delegation

	hierarchical atomic.Pointer[bool] // nil until Azure has been asked
}

// account shares tokens and delegation keys among the stores of an identity.
func (p *Provider) account(addr address, identity map[string]string) (*account, error) {
	s, err := p.settings(identity)
	if err == nil {
		s, err = s.at(addr)
	}
	if err != nil {
		return nil, err
	}
	if known, ok := p.accounts.Load(s); ok {
		return known.(*account), nil
	}
	a := &account{url: cmp.Or(s.endpoint, "https://"+s.account+".blob."+publicCloud), custom: s.endpoint != "", client: p.client}
	switch {
	case s.key != "":
		a.rawKey = s.key
		if a.key, err = container.NewSharedKeyCredential(s.account, s.key); err != nil {
			return nil, errors.New("the account key is not in base64")
		}
	case s.sas != "":
		a.sas = s.sas
	default:
		if a.delegation, err = p.newDelegation(s, a.url); err != nil {
			return nil, err
		}
	}
	known, _ := p.accounts.LoadOrStore(s, a)
	return known.(*account), nil
}

// A pass is what the client for one request is made with.
type pass struct {
	sas    string // empty if the key signs
	client azcore.ClientOptions
}

// pass heeds the scope only if the identity can make a SAS.
func (a *account) pass(ctx context.Context, to scope) (pass, error) {
	p := pass{a.sas, a.client}
	if a.delegation == nil {
		return p, nil
	}
	signed, err := a.delegation.sign(ctx, to)
	p.sas = signed.Encode()
	p.client.PerCallPolicies = append(slices.Clip(p.client.PerCallPolicies), &renewal{a.delegation, to, signed.ExpiryTime()})
	return p, err
}

func (a *account) container(name string, p pass) (*container.Client, error) {
	opts := &container.ClientOptions{ClientOptions: p.client}
	if a.key != nil {
		return container.NewClientWithSharedKeyCredential(a.url+"/"+name, a.key, opts)
	}
	return container.NewClientWithNoCredential(a.url+"/"+name+"?"+p.sas, opts)
}

// isHierarchical asks once whether the account has real directories. Any SAS
// for a container may ask, while a token would need a role of its own.
func (a *account) isHierarchical(ctx context.Context, containerName string) (bool, error) {
	if known := a.hierarchical.Load(); known != nil {
		return *known, nil
	}
	if isDirectorySAS(a.sas) {
		return true, nil
	}
	p, err := a.pass(ctx, scope{container: containerName})
	if err != nil {
		return false, err
	}
	c, err := a.container(containerName, p)
	if err != nil {
		return false, err
	}
	info, err := c.GetAccountInfo(ctx, nil)
	if err != nil {
		return false, err
	}
	enabled := value(info.IsHierarchicalNamespaceEnabled)
	a.hierarchical.Store(&enabled)
	return enabled, nil
}

func clientOptions(transport http.RoundTripper) azcore.ClientOptions {
	if transport == nil {
		transport = &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout:   10 * time.Second,
			ResponseHeaderTimeout: time.Minute,
			IdleConnTimeout:       90 * time.Second,
			MaxIdleConnsPerHost:   64,
		}
	}
	return azcore.ClientOptions{
		// A redirect would take a SAS or a secret to a host that nobody checked.
		Transport:        &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		PerCallPolicies:  []policy.Policy{storedBytes{}},
		PerRetryPolicies: []policy.Policy{tryCounter{}},
		Retry:            policy.RetryOptions{MaxRetries: 6, RetryDelay: 100 * time.Millisecond, MaxRetryDelay: 30 * time.Second},
	}
}

// storedBytes keeps net/http from unzipping a blob whose Content-Encoding is gzip.
type storedBytes struct{}

func (storedBytes) Do(req *policy.Request) (*http.Response, error) {
	req.Raw().Header.Set("Accept-Encoding", "identity")
	return req.Next()
}

// value reads one of the SDK's optional fields.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
