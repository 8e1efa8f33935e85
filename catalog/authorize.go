package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// grantLife bounds how long a running job outlasts a revocation. It never commits after one.
const grantLife = time.Minute

// A permit is a decision to allow a request.
type permit struct {
	credential *credentials.StorageCredential
	bounds     storage.Location
	holes      []storage.Location
}

// decide audits a decision on a request, and then opens the store.
func (m *Metastore) decide(ctx context.Context, req credentials.Request, do func(*view) (permit, error)) (credentials.Grant, error) {
	var target Securable
	if req.Table != "" {
		target = Table(req.Table)
	}
	var p permit
	err := m.As(req.Principal).read(ctx, strings.ToUpper(req.Action.String()), target, func(v *view) (err error) {
		if v.event.Detail = req.Location.String(); req.Action != credentials.Read && req.Action != credentials.Write {
			return v.refuse("%s is not an action", req.Action)
		}
		p, err = do(v)
		return err
	})
	if err != nil {
		return credentials.Grant{}, err
	}
	req.Location = p.bounds
	grant, err := p.credential.Grant(ctx, req, m.opts.Providers...)
	grant.Holes, grant.Expiry = p.holes, time.Now().Add(grantLife)
	return grant, err
}

// Authorize implements credentials.Authorizer. It never grants the files of a
// table with a row filter or a mask.
func (m *Metastore) Authorize(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
	return m.decide(ctx, req, func(v *view) (permit, error) {
		if req.Table == "" {
			return v.permitPath(req, "")
		}
		table, err := v.findTable(req.Table, req.Action)
		if err != nil {
			return permit{}, err
		}
		return v.permitRaw(table, req)
	})
}

// PathOptions adjust access by path.
type PathOptions struct {
	// Credential names a storage credential to use where no external location
	// covers the path. The privileges are then needed on that.
	Credential string
}

// Path returns the caller's Scope on a path or URL.
//
// A path inside an external table answers to the table's grants, and any other
// to READ FILES and WRITE FILES on its external location. Managed storage is
// never reached by path, nor is a table through a folder above it. Where no
// location covers the path, only the metastore's owner has access, which is the
// process's own.
func (c *Client) Path(path string, opts *PathOptions) (*credentials.Scope, error) {
	loc, err := c.m.Locate(path)
	if err != nil {
		return nil, err
	}
	var credential string
	if opts != nil {
		credential = opts.Credential
	}
	// Not the Metastore itself: ForTable on the Scope must open no other door.
	return credentials.NewScope(credentials.AuthorizerFunc(func(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
		req.Table = ""
		return c.m.decide(ctx, req, func(v *view) (permit, error) { return v.permitPath(req, credential) })
	}), c.principal, loc), nil
}

func tablePrivilege(action credentials.Action) Privilege {
	if action == credentials.Write {
		return Modify
	}
	return Select
}

func (v *view) findTable(name string, action credentials.Action) (*node, error) {
	n, err := v.find(Table(name), tablePrivilege(action))
	if err == nil && n.kind != KindTable {
		return nil, invalidf("%s is not a table", n.securable())
	}
	return n, err
}

// permitRaw is permitTable for a caller who would see the files as they are.
func (v *view) permitRaw(table *node, req credentials.Request) (permit, error) {
	if table.Table.hasPolicy() {
		return permit{}, v.refuse("%s has a row filter or a column mask, so it can be read only by a scan of its name", table.securable())
	}
	return v.permitTable(table, req)
}

// permitTable takes a table on which the caller has the privileges.
func (v *view) permitTable(table *node, req credentials.Request) (permit, error) {
	loc := v.locationOf(table)
	if !loc.Contains(req.Location) {
		return permit{}, v.refuse("%s is outside the folder of %s", req.Location, table.securable())
	}
	if table.Table.SingleFile && req.Action == credentials.Write {
		return permit{}, v.refuse("%s is a single file, and is read-only", table.securable())
	}
	credential, err := v.tableCredential(table, req.Action)
	return permit{credential: credential, bounds: loc}, err
}

func (v *view) permitPath(req credentials.Request, namedCredential string) (permit, error) {
	privilege := ReadFiles
	if req.Action == credentials.Write {
		privilege = WriteFiles
	}
	over, err := v.claimsOver(req.Location)
	if err != nil {
		return permit{}, err
	}
	over = slices.DeleteFunc(over, func(n *node) bool { return n.kind == KindLocation })
	inReserved := slices.ContainsFunc(v.m.reserved(), func(own storage.Location) bool { return own.Contains(req.Location) })
	if len(over) == 1 && over[0].state == live && over[0].Table != nil && !over[0].Table.Managed && !inReserved {
		return v.permitTablePath(over[0], req, privilege)
	}
	p := permit{bounds: req.Location}
	if p.credential, _, err = v.pathCredential(req.Location, privilege, req.Action, namedCredential); err != nil {
		return permit{}, err
	}
	if inReserved || len(over) > 0 {
		return permit{}, v.refuse("%s is managed storage, or a table that is being created, and no path reaches it", req.Location)
	}
	p.holes, err = v.holesIn(req.Location)
	return p, err
}

func (v *view) permitTablePath(table *node, req credentials.Request, privilege Privilege) (permit, error) {
	if err := v.attach(table); err != nil {
		return permit{}, err
	}
	if err := v.require(table, tablePrivilege(req.Action)); err != nil && !v.sees(table) {
		if _, _, err := v.pathCredential(req.Location, privilege, credentials.Read, ""); err != nil {
			return permit{}, err // what it would be told if there were no table
		}
		return permit{}, v.refuse("%s belongs to a table, on which it lacks %s", req.Location, tablePrivilege(req.Action))
	} else if v.event.Object, v.event.ObjectID = table.securable(), table.id; err != nil {
		return permit{}, err
	}
	if req.Action == credentials.Write && table.Table.Format != formatDelta {
		return permit{}, v.refuse("%s takes new rows by its name only, and its files are never changed", table.securable())
	}
	return v.permitRaw(table, req)
}

// pathCredential requires a privilege on what governs a path, and returns that
// too: a location, a named credential, or nil for the process's own access.
func (v *view) pathCredential(loc storage.Location, p Privilege, action credentials.Action, named string) (*credentials.StorageCredential, *node, error) {
	governor, err := v.covering(loc)
	switch {
	case err != nil:
	case governor != nil:
		err = v.requireOnPath(governor, loc, p)
	case named != "":
		if governor, err = v.find(Credential(named), p); err == nil {
			err = checkReaches(*governor.Credential, loc)
		}
	case v.isAdmin():
		return ownIdentity(loc), nil, nil
	default:
		err = v.refuseUncovered(loc, p)
	}
	if err != nil {
		return nil, nil, err
	}
	if v.event.Object.Kind == "" {
		v.event.Object, v.event.ObjectID = governor.securable(), governor.id
	}
	credential, err := v.credentialOf(governor, action)
	return credential, governor, err
}

// holesIn lists what access to a folder does not reach. That includes external
// locations, which can lie only below a folder that none covers.
func (v *view) holesIn(folder storage.Location) ([]storage.Location, error) {
	below, err := v.claimsBelow(folder)
	holes := slices.DeleteFunc(v.m.reserved(), func(own storage.Location) bool { return !folder.Contains(own) })
	for _, n := range below {
		hole, parseErr := storage.Parse(n.path)
		holes, err = append(holes, hole), errors.Join(err, parseErr)
	}
	return holes, err
}
