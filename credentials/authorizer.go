// Package credentials decides who may touch which bytes.
//
// The packages that read and write data never see a store. They take a Scope,
// which asks an Authorizer before each operation. Local gives a Scope on one
// folder, Rules is an Authorizer made of a fixed list, and a host program can
// bring its own.
//
// Inside one process this stops mistakes. It cannot stop code that holds the
// storage keys itself.
package credentials

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/levee/levee/storage"
)

// A Principal is the name of a user or a service.
type Principal string

// An Action is what a principal wants to do with a location.
type Action int

const (
	// Read is reading and listing.
	Read Action = iota + 1
	// Write is creating, replacing and deleting. It includes Read, since no
	// table can be written without reading its log.
	Write
)

func (a Action) String() string {
	switch a {
	case Read:
		return "read"
	case Write:
		return "write"
	}
	return fmt.Sprintf("Action(%d)", int(a))
}

// A Request asks for access to a location and what lies below it.
type Request struct {
	Principal Principal
	Action    Action
	Location  storage.Location
	// Table is the name by which the location was reached, or "" for a path.
	Table string
	// Operation is what it is for, such as "DELETE" or "FOLLOW", if that is known.
	// It is the caller's word: log it, and decide by Action.
	Operation string
}

// A Grant allows the action of a Request.
type Grant struct {
	Store storage.Store
	// Bounds is how far the grant reaches. Zero means the requested location.
	Bounds storage.Location
	// Holes are places inside the bounds that the grant does not reach.
	// Listings leave them out.
	Holes []storage.Location
	// Expiry, unless zero, is when a running operation must have asked again.
	Expiry time.Time
}

func (g *Grant) covers(loc storage.Location) bool { return g.Bounds.Contains(loc) && !g.inHole(loc) }

func (g *Grant) inHole(loc storage.Location) bool {
	return slices.ContainsFunc(g.Holes, func(hole storage.Location) bool { return hole.Contains(loc) })
}

// An Authorizer answers requests, concurrently. Any error is a refusal; a
// deliberate one should be a *DeniedError.
type Authorizer interface {
	Authorize(ctx context.Context, req Request) (Grant, error)
}

// AuthorizerFunc makes an Authorizer of a function.
type AuthorizerFunc func(ctx context.Context, req Request) (Grant, error)

// Authorize calls f.
func (f AuthorizerFunc) Authorize(ctx context.Context, req Request) (Grant, error) {
	return f(ctx, req)
}

// A DeniedError says who was refused what. It matches fs.ErrPermission.
type DeniedError struct {
	Request
	Reason string
}

func (e *DeniedError) Error() string {
	who := "this scope"
	if e.Principal != "" {
		who = fmt.Sprintf("%q", e.Principal)
	}
	return fmt.Sprintf("permission denied: %s may not %s %s: %s", who, e.Action, e.Location, e.Reason)
}

func (e *DeniedError) Unwrap() error { return fs.ErrPermission }
