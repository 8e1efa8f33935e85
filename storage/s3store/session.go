package s3store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/levee/levee/storage"
)

const tokenHeader = "X-Amz-Security-Token"

// A session is a role that is confined to one access, and assumed again for as
// long as it is used.
type session struct {
	account  *account
	policy   string
	current  atomic.Pointer[lease]
	renewing chan struct{} // a lock that a waiter can give up on
}

// A lease is one answer of STS.
type lease struct {
	// keys is nil if the endpoint has no STS. Unlike a field, a func cannot be printed.
	keys func() aws.Credentials
	// Until vendBy the keys are given out, until renewAt they are used, and until
	// expiry they are used if STS fails.
	vendBy, renewAt, expiry time.Time
}

func newSession(acct *account, access storage.Access) (*session, error) {
	amazon := isAmazon(acct.endpoint.client.Options().BaseEndpoint)
	text, err := sessionPolicy(access, acct.identity.roleARN, amazon)
	return &session{account: acct, policy: text, renewing: make(chan struct{}, 1)}, err
}

// Retrieve implements aws.CredentialsProvider.
func (s *session) Retrieve(ctx context.Context) (aws.Credentials, error) {
	l, err := s.lease(ctx, func(l *lease) time.Time { return l.renewAt })
	if err != nil {
		if l == nil || l.keys == nil || time.Now().After(l.expiry) {
			return aws.Credentials{}, err
		}
		postponed := *l // so that not every request waits for a failing STS
		postponed.renewAt = time.Now().Add(time.Until(l.expiry) / 4)
		s.current.CompareAndSwap(l, &postponed)
	}
	if l.keys != nil {
		return l.keys(), nil
	}
	return s.account.endpoint.client.Options().Credentials.Retrieve(ctx)
}

func (s *session) keysToVend(ctx context.Context) (aws.Credentials, error) {
	l, err := s.lease(ctx, func(l *lease) time.Time { return l.vendBy })
	if err != nil {
		return aws.Credentials{}, err
	}
	if l.keys == nil {
		return aws.Credentials{}, fmt.Errorf("the endpoint has no STS: %w", errors.ErrUnsupported)
	}
	return l.keys(), nil
}

// lease returns one whose deadline has not come. With an error, it returns the
// one that could not be replaced, if any.
func (s *session) lease(ctx context.Context, deadline func(*lease) time.Time) (*lease, error) {
	usable := func(l *lease) bool { return l != nil && time.Now().Before(deadline(l)) }
	if l := s.current.Load(); usable(l) {
		return l, nil
	}
	select {
	case s.renewing <- struct{}{}:
		defer func() { <-s.renewing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	old := s.current.Load()
	if usable(old) {
		return old, nil
	}
	l, err := s.assume(ctx)
	if err != nil {
		return old, assumeError(s.account.identity.roleARN, err)
	}
	s.current.Store(l)
	return l, nil
}

// assumeError keeps a 404 from STS from passing for a missing file.
func assumeError(role string, err error) error {
	e := translate(err)
	if errors.Is(e, fs.ErrNotExist) {
		e.kind = nil
	}
	e.text = "assume " + role + ": " + e.text
	return e
}

func (s *session) assume(ctx context.Context) (*lease, error) {
	id, now := s.account.identity, time.Now()
	life := id.sessionDuration()
	in := &sts.AssumeRoleInput{RoleArn: &id.roleARN, RoleSessionName: new("levee"), Policy: &s.policy, DurationSeconds: new(int32(life.Seconds()))}
	if id.externalID != "" {
		in.ExternalId = &id.externalID
	}
	out, err := s.account.sts.AssumeRole(ctx, in)
	if s.account.lacksSTS(err) {
		again := now.Add(time.Minute)
		return &lease{vendBy: again, renewAt: again}, nil
	} else if err != nil {
		return nil, err
	}
	c := out.Credentials
	if c == nil || c.AccessKeyId == nil || c.SecretAccessKey == nil || c.SessionToken == nil || c.Expiration == nil {
		return nil, errors.New("the reply holds no credential")
	}
	s.account.hasSTS.Store(true)
	keys := aws.Credentials{AccessKeyID: *c.AccessKeyId, SecretAccessKey: *c.SecretAccessKey, SessionToken: *c.SessionToken, CanExpire: true, Expires: *c.Expiration}
	// New keys that seem to have expired only show that this machine's clock is wrong.
	if left := keys.Expires.Sub(now); left > 0 {
		life = min(life, left)
	}
	return &lease{func() aws.Credentials { return keys }, now.Add(life / 2), now.Add(life * 4 / 5), now.Add(life)}, nil
}

// lacksSTS reports whether the S3 server does not know the call, as opposed to
// refusing or failing it.
func (a *account) lacksSTS(err error) bool {
	server := a.endpoint.client.Options()
	return slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, statusOf(err)) &&
		!a.hasSTS.Load() && server.Credentials != nil &&
		!isAmazon(server.BaseEndpoint) && *server.BaseEndpoint == aws.ToString(a.sts.Options().BaseEndpoint)
}

// renewOnRejection has the SDK repeat, with new keys, a request that S3 refused
// because its keys ran out sooner than this machine's clock said.
func (s *session) renewOnRejection(stack *middleware.Stack) error {
	return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("RenewOnRejection",
		func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleFinalize(ctx, in)
			if req, ok := in.Request.(*smithyhttp.Request); ok && isExpired(err, req.Request) {
				s.drop(req.Header.Get(tokenHeader))
				err = retryable{err}
			}
			return out, metadata, err
		}), middleware.After)
}

// drop forgets the keys with this token, unless another request has replaced them.
func (s *session) drop(token string) {
	if l := s.current.Load(); l != nil && l.keys != nil && l.keys().SessionToken == token {
		s.current.CompareAndSwap(l, nil)
	}
}

type retryable struct{ error }

func (retryable) RetryableError() bool { return true }
func (r retryable) Unwrap() error      { return r.error }
