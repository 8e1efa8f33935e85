package metastore

import (
	"cmp"
	"context"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// A Lease lets another engine reach files directly. No REVOKE recalls it.
type Lease struct {
	// Location is all that the Credential reaches.
	Location storage.Location
	// Credential is nil for local files, which the engine opens with its own access.
	Credential *storage.TemporaryCredential
}

// VendTable gives a Lease on one table's files, by its full name or its ID. It takes
// EXTERNAL USE SCHEMA and the privileges for the action, and is refused for a view and
// for a table whose row filter or masks may hide anything from the caller. It fails with errors.ErrUnsupported if the
// table's storage credential cannot make a confined, temporary one.
func (c *Client) VendTable(ctx context.Context, table string, action credentials.Action) (*Lease, error) {
	var target Securable
	if strings.Contains(table, ".") {
		target = Table(table)
	}
	return c.vend(ctx, target, action, func(tx *txn) (permit, error) {
		name := table
		if target.Name == "" {
			n, err := tx.findByID(table)
			if err != nil {
				return permit{}, err
			} else if n.kind.namespace() != KindTable {
				return permit{}, Invalidf("%s is not a table", n.securable())
			}
			name = n.fullName()
		}
		n, err := tx.find(Table(name), Select)
		if err != nil {
			return permit{}, err
		}
		return tx.permitLease(n, action)
	})
}

func (tx *txn) permitLease(table *node, action credentials.Action) (permit, error) {
	if table.kind == KindView {
		return permit{}, tx.refuse("%s has no files of its own, and is read with SQL", table.securable())
	}
	if err := tx.require(table, tablePrivilege(action)); err != nil {
		return permit{}, err
	}
	if err := tx.require(table.parent, ExternalUseSchema); err != nil {
		return permit{}, err
	}
	loc, err := tx.m.locationOf(table)
	if err != nil {
		return permit{}, err
	}
	return tx.permitRaw(table, credentials.Request{Action: action, Location: loc})
}

// VendPath gives a Lease on a path in an external location. It takes EXTERNAL USE
// LOCATION, and privilege, which says what for: ReadFiles to read, WriteFiles to write
// too, or CreateExternalTable to write a table that is then registered.
//
// A Lease has no holes, so it is refused for a path with a table or managed storage
// below it. A path inside an external table stands for that table, as in [Client.VendTable].
func (c *Client) VendPath(ctx context.Context, path string, privilege Privilege) (*Lease, error) {
	action := credentials.Write
	if privilege, _ = privilege.on(KindLocation); privilege == ReadFiles {
		action = credentials.Read
	}
	return c.vend(ctx, Securable{}, action, func(tx *txn) (permit, error) {
		if privilege != ReadFiles && privilege != WriteFiles && privilege != CreateExternalTable {
			return permit{}, Invalidf("a path is vended for %s, %s or %s", ReadFiles, WriteFiles, CreateExternalTable)
		}
		loc, err := tx.locate(path)
		if err != nil {
			return permit{}, err
		}
		table, taken, err := tx.occupant(loc)
		if err != nil {
			return permit{}, err
		} else if table == nil {
			return tx.permitPathLease(loc, privilege, action, taken)
		}
		tx.event.Object, tx.event.ObjectID = table.securable(), table.id
		return tx.permitLease(table, action)
	})
}

func (tx *txn) permitPathLease(loc storage.Location, p Privilege, action credentials.Action, taken bool) (permit, error) {
	location, err := tx.covering(loc)
	if err != nil {
		return permit{}, err
	} else if location == nil {
		return permit{}, tx.refuseUncovered(loc, p)
	}
	if err := cmp.Or(tx.requireOnPath(location, loc, p), tx.require(location, ExternalUseLocation)); err != nil {
		return permit{}, err
	}
	tx.event.Object, tx.event.ObjectID = location.securable(), location.id
	holes, err := tx.holesIn(loc)
	if err != nil {
		return permit{}, err
	} else if taken || len(holes) > 0 {
		return permit{}, tx.refuse("%s overlaps a table or managed storage, which a temporary credential for it would reach", loc)
	}
	credential, err := tx.credentialOf(location, action)
	return permit{credential: credential, bounds: loc}, err
}

// vend audits a decision, and then asks the cloud. A failure there is a second event.
func (c *Client) vend(ctx context.Context, target Securable, action credentials.Action, decide func(*txn) (permit, error)) (*Lease, error) {
	var p permit
	var event AuditEvent
	err := c.read(ctx, "VEND "+strings.ToUpper(action.String()), target, func(tx *txn) (err error) {
		if action != credentials.Read && action != credentials.Write {
			return Invalidf("%s is not an action", action)
		}
		if p, err = decide(tx); err != nil {
			return err
		}
		tx.event.Detail = p.bounds.String()
		event = tx.event
		return tx.m.checkReaches(*p.credential, p.bounds)
	})
	if err != nil {
		return nil, err
	}
	lease := &Lease{Location: p.bounds}
	if p.credential.Type == credentials.TypeLocal {
		return lease, nil
	}
	request := credentials.Request{Principal: c.principal, Action: action, Location: p.bounds}
	if lease.Credential, err = p.credential.Vend(ctx, request, c.m.opts.Providers...); err != nil {
		return nil, c.m.record(ctx, event, err)
	}
	return lease, nil
}
