package credentials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/levee/levee/storage"
)

// A Scope is one principal's way to one location and what lies below it. Each
// call asks the authorizer first, so a refusal touches no storage and a
// revocation binds at once. A Scope is safe for concurrent use.
//
// Names are literal, slash-separated and relative; "" is the location itself.
// Neither ".." nor a symbolic link leads out of a Scope.
type Scope struct {
	authorizer Authorizer
	principal  Principal
	location   storage.Location
	table      string
	operation  string
	reading    string
	lease      *lease // nil unless the Scope comes from Begin
}

// NewScope returns a Scope. It asks nothing until it is used.
func NewScope(authorizer Authorizer, principal Principal, loc storage.Location) *Scope {
	return &Scope{authorizer: authorizer, principal: principal, location: loc}
}

// Location is the place that names are relative to.
func (s *Scope) Location() storage.Location { return s.location }

// String names the Scope in messages: by its table's name, or else its location.
func (s *Scope) String() string { return cmp.Or(s.table, s.location.String()) }

// Principal is who the Scope acts for.
func (s *Scope) Principal() Principal { return s.principal }

// Sub returns the Scope for a name below this one.
func (s *Scope) Sub(name string) (*Scope, error) {
	loc, err := s.location.Join(name)
	if err != nil {
		return nil, &DeniedError{s.request(Read), err.Error()}
	}
	return s.At(loc), nil
}

// At returns the same principal's Scope for any other location. It widens
// nothing: the authorizer judges that location as it would any other.
func (s *Scope) At(loc storage.Location) *Scope {
	other := *s
	other.location = loc
	return &other
}

// ForTable returns a Scope whose requests say that it was reached by a table's name.
func (s *Scope) ForTable(name string) *Scope {
	named := *s
	named.table, named.lease = name, nil
	return &named
}

// ForOperation returns a Scope whose requests to write name an operation. A step of
// another operation keeps the name of that one.
func (s *Scope) ForOperation(name string) *Scope {
	named := *s
	named.operation = cmp.Or(s.operation, name)
	return &named
}

// ForRead is ForOperation for requests to read.
func (s *Scope) ForRead(name string) *Scope {
	named := *s
	named.reading = cmp.Or(s.reading, name)
	return &named
}

func (s *Scope) request(action Action) Request {
	req := Request{Principal: s.principal, Action: action, Location: s.location, Table: s.table, Operation: s.reading}
	if action == Write {
		req.Operation = s.operation
	}
	return req
}

// Begin asks the authorizer now, and returns a Scope for one operation of many
// calls. That Scope keeps the grant, and asks again only before it expires or
// for what it does not cover.
func (s *Scope) Begin(ctx context.Context, action Action) (*Scope, error) {
	begun := *s
	begun.lease = &lease{request: s.request(action)}
	if _, err := begun.lease.current(ctx, s.authorizer); err != nil {
		return nil, err
	}
	return &begun, nil
}

// A lease is a grant that is renewed when three quarters of its life are over.
type lease struct {
	request Request

	mu      sync.Mutex
	grant   *Grant
	renewAt time.Time
	// others are for reading folders that the grant does not cover, such as a shallow clone's source.
	others []*lease
}

// beyond answers a read outside the lease. It keeps a grant that reaches further than the request.
func (l *lease) beyond(ctx context.Context, authorizer Authorizer, req Request) (*Grant, error) {
	l.mu.Lock()
	others := l.others
	l.mu.Unlock()
	for _, other := range others {
		if grant, err := other.current(ctx, authorizer); err == nil && grant.covers(req.Location) {
			return grant, nil
		}
	}
	other := &lease{request: req}
	grant, err := other.current(ctx, authorizer)
	if err == nil && grant.Bounds != req.Location && len(others) < maxOtherLeases {
		l.mu.Lock()
		defer l.mu.Unlock()
		if len(l.others) == len(others) { // or a racer's may be the same
			l.others = append(l.others, other)
		}
	}
	return grant, err
}

const maxOtherLeases = 16

func (l *lease) current(ctx context.Context, authorizer Authorizer) (*Grant, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.grant != nil && (l.grant.Expiry.IsZero() || time.Now().Before(l.renewAt)) {
		return l.grant, nil
	}
	grant, err := authorize(ctx, authorizer, l.request)
	if l.grant = grant; err == nil {
		l.renewAt = grant.Expiry.Add(-time.Until(grant.Expiry) / 4)
	}
	return grant, err
}

// authorize returns only a grant that is usable for the request.
func authorize(ctx context.Context, authorizer Authorizer, req Request) (*Grant, error) {
	if authorizer == nil {
		return nil, &DeniedError{req, "there is no authorizer"}
	}
	grant, err := authorizer.Authorize(ctx, req)
	if err != nil {
		return nil, err
	}
	if grant.Bounds.IsZero() {
		grant.Bounds = req.Location
	}
	switch {
	case grant.Store == nil:
		return nil, &DeniedError{req, "the authorizer granted no store"}
	case !grant.Expiry.IsZero() && !time.Now().Before(grant.Expiry):
		return nil, &DeniedError{req, "the authorizer's grant has expired"}
	case !grant.covers(req.Location):
		return nil, &DeniedError{req, "the grant does not reach it"}
	}
	return &grant, nil
}

// access is a grant at work in one call.
type access struct {
	*Grant
	request Request
}

func (s *Scope) access(ctx context.Context, action Action) (access, error) {
	req := s.request(action)
	if s.lease != nil && (s.lease.request.Action == Write || action == Read) {
		grant, err := s.lease.current(ctx, s.authorizer)
		if err != nil || grant.covers(s.location) {
			return access{grant, req}, err
		}
	}
	if s.lease != nil && action == Read {
		grant, err := s.lease.beyond(ctx, s.authorizer, req)
		return access{grant, req}, err
	}
	grant, err := authorize(ctx, s.authorizer, req)
	return access{grant, req}, err
}

func (a access) deny(loc storage.Location, reason string) error {
	req := a.request
	req.Location = loc
	return &DeniedError{req, reason}
}

func (a access) reaches(loc storage.Location) bool {
	return a.request.Location.Contains(loc) && a.covers(loc)
}

// named is locate for a name within the scope.
func (a access) named(name string) (storage.Location, error) {
	loc, err := a.request.Location.Join(name)
	if err != nil {
		return loc, a.deny(a.request.Location, err.Error())
	}
	return a.locate(loc)
}

// locate checks a location as it is spelled and as it resolves, and returns the
// latter. A write acts on a link itself, so there only its folder is resolved.
func (a access) locate(loc storage.Location) (storage.Location, error) {
	if !a.reaches(loc) {
		return loc, a.deny(loc, "the grant does not reach it")
	}
	linked, last := loc, ""
	if a.request.Action == Write {
		linked, last = loc.Parent(), loc.Base()
	}
	resolved, err := linked.Resolve()
	if err == nil {
		resolved, err = resolved.Join(last)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path may be a link's target, which was not granted
	}
	if err != nil {
		return loc, fmt.Errorf("resolve %s: %w", loc, err)
	}
	if !a.reaches(resolved) {
		return loc, a.denyLink(loc)
	}
	return resolved, nil
}

func (a access) denyLink(loc storage.Location) error {
	return a.deny(loc, "a symbolic link leads out of what was granted at "+a.request.Location.String())
}
