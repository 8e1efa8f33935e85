package metastore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/private"
	"github.com/levee/levee/storage"
)

// grantLife bounds how long a running job outlasts a revocation. It never commits after one.
const grantLife = time.Minute

// A permit is a decision to allow a request.
type permit struct {
	credential *credentials.StorageCredential
	bounds     storage.Location
	holes      []storage.Location
	// managed marks bounds that are a managed table's folder.
	managed bool
	// lent is set if they are that of a shallow clone's source.
	lent *lentStore
}

// A judge decides on a request.
type judge func(*txn, credentials.Request) (permit, error)

// scope returns the caller's Scope under one judge, whatever its requests say.
func (c *Client) scope(loc storage.Location, do judge) *credentials.Scope {
	return credentials.NewScope(credentials.AuthorizerFunc(func(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
		return c.decide(ctx, req, do)
	}), c.principal, loc)
}

// decide audits a decision on a request, and then opens the store.
func (c *Client) decide(ctx context.Context, req credentials.Request, do judge) (credentials.Grant, error) {
	var target Securable
	if req.Table != "" {
		target = Table(req.Table)
	}
	var p permit
	err := c.check(ctx, cmp.Or(req.Operation, strings.ToUpper(req.Action.String())), target, func(tx *txn) (err error) {
		if tx.event.Detail = req.Location.String(); req.Action != credentials.Read && req.Action != credentials.Write {
			return tx.refuse("%s is not an action", req.Action)
		} else if req.Location.IsZero() {
			return tx.refuse("the request names no location")
		} else if len(c.views) > 0 && req.Action != credentials.Read {
			return tx.refuse("nothing is written through a view")
		}
		if p, err = do(tx, req); err == nil && p.managed {
			err = closeToOthers(p.bounds.Parent().Parent(), req.Action)
		}
		return err
	})
	if err != nil {
		return credentials.Grant{}, err
	}
	req.Location = p.bounds
	grant, err := p.credential.Grant(ctx, req, c.m.opts.Providers...)
	grant.Holes, grant.Expiry = p.holes, time.Now().Add(grantLife)
	if err == nil && p.lent != nil {
		grant = p.lent.narrow(grant)
	}
	return grant, err
}

// Authorize implements credentials.Authorizer. It grants the files of a table with
// a row filter or a mask only to a principal from whom those hide nothing.
func (m *Metastore) Authorize(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
	return m.As(req.Principal).decide(ctx, req, func(tx *txn, req credentials.Request) (permit, error) {
		if req.Table == "" {
			return tx.permitPath(req, "")
		}
		table, err := tx.findTable(req.Table, req.Action)
		if err != nil {
			return permit{}, err
		}
		return tx.permitRaw(table, req)
	})
}

// PathOptions adjust access by path.
type PathOptions struct {
	// Credential names a storage credential to use where no external location
	// covers the path. The privileges are needed on it in any case.
	Credential string
}

// Path returns the caller's Scope on a path or URL.
//
// A path inside an external table answers to the table's grants, and any other
// to READ FILES and WRITE FILES on its external location. Managed storage is
// never reached by path, nor is a table through a folder above it. Where no
// location covers the path, only the metastore's owner has access, which is the
// process's own, and only in an embedded Client.
func (c *Client) Path(path string, opts *PathOptions) (*credentials.Scope, error) {
	loc, err := c.locate(path)
	if err != nil {
		return nil, err
	}
	var credential string
	if opts != nil {
		credential = opts.Credential
	}
	// Not the Metastore itself: ForTable on the Scope must reach no other table.
	return c.scope(loc, func(tx *txn, req credentials.Request) (permit, error) {
		tx.event.Object = Securable{}
		return tx.permitPath(req, credential)
	}), nil
}

func tablePrivilege(action credentials.Action) Privilege {
	if action == credentials.Write {
		return Modify
	}
	return Select
}

func (tx *txn) findTable(name string, action credentials.Action) (*node, error) {
	n, err := tx.find(Table(name), tablePrivilege(action))
	if err == nil && n.kind != KindTable {
		return nil, Invalidf("%s is not a table", n.securable())
	}
	return n, err
}

// permitRaw is permitTable for a caller who would see the files as they are.
func (tx *txn) permitRaw(table *node, req credentials.Request) (permit, error) {
	tx.nameNoFile(table)
	if exempt, err := tx.isExempt(table); err != nil {
		return permit{}, err
	} else if !exempt {
		return permit{}, tx.refuse("%s has a row filter or a column mask that binds this principal, who can reach it only by its name; "+
			"a handle that was opened before must be opened again", table.securable())
	}
	return tx.permitRows(table, req)
}

// nameNoFile keeps out of the audit log a path in a protected table, which may hold partition values.
func (tx *txn) nameNoFile(table *node) {
	if loc, err := tx.m.locationOf(table); err == nil && table.isProtected() {
		tx.event.Detail = loc.String()
	}
}

// permitTable takes a table on which the caller has the privileges.
func (tx *txn) permitTable(table *node, req credentials.Request) (permit, error) {
	loc, err := tx.m.locationOf(table)
	if err != nil {
		return permit{}, err
	}
	if !loc.Contains(req.Location) {
		return permit{}, tx.refuse("%s is outside the folder of %s", req.Location, table.securable())
	}
	tx.nameNoFile(table)
	if table.Table.SingleFile && req.Action == credentials.Write {
		return permit{}, tx.refuse("%s is a single file, and is read-only", table.securable())
	}
	credential, err := tx.tableCredential(table, loc, req.Action)
	return permit{credential: credential, bounds: loc, managed: table.Table.Managed}, err
}

// closeToOthers keeps other operating-system users out of the folder that holds all
// of a metastore's tables under one root. A write makes it if it is missing.
func closeToOthers(folder storage.Location, action credentials.Action) error {
	switch {
	case folder.Scheme() != "file":
		return nil
	case action == credentials.Write:
		return private.Folder(folder.String())
	}
	return private.Restrict(folder.String())
}

func (tx *txn) permitPath(req credentials.Request, namedCredential string) (permit, error) {
	privilege := ReadFiles
	if req.Action == credentials.Write {
		privilege = WriteFiles
	}
	table, taken, err := tx.occupant(req.Location)
	if err != nil {
		return permit{}, err
	} else if table != nil {
		return tx.permitTablePath(table, req)
	}
	// Only a caller who would be let in otherwise learns that something is in the way.
	authority, err := tx.authority(req.Location, privilege, namedCredential)
	if err != nil {
		return permit{}, err
	}
	if taken {
		return permit{}, tx.refuse("%s is managed storage or belongs to a table, and %s does not reach it", req.Location, privilege)
	}
	p := permit{credential: ownIdentity(req.Location), bounds: req.Location}
	if authority != nil {
		tx.event.Object, tx.event.ObjectID = authority.securable(), authority.id
		if p.credential, err = tx.credentialOf(authority, req.Action); err != nil {
			return permit{}, err
		}
	}
	p.holes, err = tx.holesIn(req.Location)
	return p, err
}

// occupant reports whether loc lies in a table or in managed storage. It gives the table
// if that is an external one that the caller may see.
func (tx *txn) occupant(loc storage.Location) (table *node, taken bool, err error) {
	if slices.ContainsFunc(tx.m.reserved(), func(own storage.Location) bool { return own.Contains(loc) }) {
		return nil, true, nil
	}
	over, err := tx.claimsOver(loc)
	over = slices.DeleteFunc(over, func(n *node) bool { return n.kind == KindLocation })
	// Only whoever could manage a dropped table can have put another in its place.
	present := slices.DeleteFunc(slices.Clone(over), (*node).isDroppedExternal)
	if err == nil && len(present) == 1 && present[0].state == live && present[0].Table != nil && !present[0].Table.Managed {
		if err = tx.attach(present[0]); err == nil && tx.sees(present[0]) {
			table = present[0]
		}
	}
	return table, len(tx.blockingClaims(over)) > 0, err
}

// permitTablePath takes a table that the caller may see.
func (tx *txn) permitTablePath(table *node, req credentials.Request) (permit, error) {
	tx.event.Object, tx.event.ObjectID = table.securable(), table.id
	tx.nameNoFile(table)
	if err := tx.require(table, tablePrivilege(req.Action)); err != nil {
		return permit{}, err
	}
	if req.Action == credentials.Write && table.Table.Format != formatDelta {
		return permit{}, tx.refuse("%s takes new rows by its name only, and its files are never changed", table.securable())
	}
	return tx.permitRaw(table, req)
}

// authority requires a privilege on what governs a path, and returns that: a
// location, else the named credential, or nil for the process's own access.
func (tx *txn) authority(loc storage.Location, p Privilege, named string) (authority *node, err error) {
	if named != "" { // first, so that its refusal does not tell where locations are
		if authority, err = tx.find(Credential(named), p); err != nil {
			return nil, err
		}
	}
	location, err := tx.covering(loc)
	switch {
	case err != nil:
	case location != nil:
		authority, err = location, tx.requireOnPath(location, loc, p)
	case authority != nil:
		err = tx.checkExtends(authority, loc)
	case !tx.isAdmin() || !tx.lendsOwnAccess():
		err = tx.refuseUncovered(loc, p)
	}
	return orNil(authority, err)
}

// holesIn lists what access to a folder does not reach. That includes external
// locations, which can lie only below a folder that none covers.
func (tx *txn) holesIn(folder storage.Location) ([]storage.Location, error) {
	below, err := tx.claimsBelow(folder)
	holes := slices.DeleteFunc(tx.m.reserved(), func(own storage.Location) bool { return !folder.Contains(own) })
	for _, n := range tx.blockingClaims(below) {
		hole, parseErr := storage.Parse(n.path)
		holes, err = append(holes, hole), errors.Join(err, parseErr)
	}
	return holes, err
}
