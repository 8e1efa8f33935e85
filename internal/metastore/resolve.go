package metastore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"reflect"
	"sync/atomic"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore/policy"
)

// Resolved is a table's files, and the rules under which one principal may see them.
type Resolved struct {
	*Object
	// Scope reaches the files as they are, for as long as the principal has the
	// privileges and the Rules stay the same. So with Rules it must not be handed on.
	Scope *credentials.Scope
	// Rules are the row filter and the masks, or nil if they hide nothing from the principal.
	Rules *policy.Rules
	// Protected says that there are some, for this principal or for others.
	Protected bool
	// Follow is set if any bind the principal, if only to hide nothing. It gives them as they apply to
	// the rows of the versions from first to last, under the columns of last, or for nil to files in
	// another format. Only those may be enforced.
	Follow func(ctx context.Context, table *delta.Table, first, last *delta.Snapshot) (*policy.Rules, error)
	// Tagged gives the table as it was when the Scope last asked for its files, or nil if it had no column tags then.
	Tagged func() *Tagged
	// Borrowed is set if the reader reaches it only by the rights of a view's owner.
	Borrowed bool
	// Track is set if the table has column tags and no Follow. It brings them up to the newest
	// version that a handle has seen, before the log that shows a change of columns is cleaned.
	Track func(context.Context, *delta.Table)
}

// ResolveTable finds a table on which the caller may act. Package session applies the Rules;
// a Client has no way to the files of such a table.
func ResolveTable(ctx context.Context, caller *Client, name string, action credentials.Action) (*Resolved, error) {
	return caller.resolve(ctx, name, action, func(tx *txn) (*node, error) { return tx.findTable(name, action) })
}

// ResolveToWrite is ResolveTable for an operation, under whose name a refusal is logged.
func ResolveToWrite(ctx context.Context, caller *Client, name, operation string) (*Resolved, error) {
	return caller.resolve(ctx, name, credentials.Write, func(tx *txn) (*node, error) {
		n, err := tx.findTable(name, credentials.Write)
		if errors.Is(err, fs.ErrPermission) {
			tx.event.Action = cmp.Or(operation, tx.event.Action)
		}
		return n, err
	})
}

// resolve gives a view no Scope.
func (c *Client) resolve(ctx context.Context, name string, action credentials.Action, find func(*txn) (*node, error)) (*Resolved, error) {
	var table *node
	var inputs *ruleInputs
	var origin string
	var exempt bool
	as := *c // with the name as the metastore spells it
	o, err := c.readObject(ctx, "RESOLVE", Table(name), func(tx *txn) (*node, error) {
		tx.event.Detail, as.principal = action.String(), tx.reader.name
		n, err := find(tx)
		if err != nil || n.kind == KindView {
			return n, err
		}
		if _, err := tx.m.locationOf(n); err != nil {
			return nil, err
		} else if err := tx.checkLenders(n); err != nil {
			return nil, err
		}
		table, origin = n, tx.originOf(n)
		if inputs, err = tx.ruleInputsOf(n); err == nil {
			exempt, err = tx.isExempt(n)
		}
		return n, err
	})
	if err != nil {
		return nil, err
	} else if o.Kind == KindView {
		return &Resolved{Object: o}, nil
	}
	id, name, agreed := o.ID, o.Name, inputs
	if exempt {
		agreed = nil
	}
	var latest atomic.Pointer[node]
	latest.Store(table)
	scope := as.scope(o.Location, func(tx *txn, req credentials.Request) (permit, error) {
		n, err := tx.byID(id)
		if tx.event.ObjectID = id; err != nil {
			return permit{}, err
		}
		p, err := tx.permitResolved(n, name, agreed, req)
		if err == nil {
			latest.Store(n)
		}
		return p, err
	})
	found := &Resolved{Object: o, Scope: scope.ForTable(name), Protected: table.isProtected()}
	found.Tagged = func() *Tagged { return c.m.tagged(latest.Load()) }
	if agreed != nil {
		found.Rules = inputs.rules(table.Table, nil)
	}
	if inputs != nil {
		found.Follow = func(ctx context.Context, log *delta.Table, first, last *delta.Snapshot) (rules *policy.Rules, err error) {
			present, err := c.m.detailAt(ctx, table, log, last)
			switch {
			case err != nil:
			case last != nil:
				rules, err = inputs.rulesFor(ctx, present, log, span{first, last})
			default:
				if rules = inputs.rules(present, o.Table.Schema); len(rules.Masks) > 0 {
					rules.Shape, err = shapeOfFiles(ctx, found.Scope, table.Table)
				}
			}
			if err != nil {
				return nil, err
			}
			if rules.Origin = origin; origin != "" {
				rules.Origin += present.inheritanceHint()
			}
			return rules, nil
		}
	} else if table.Table.followsColumns() {
		found.Track = func(ctx context.Context, log *delta.Table) { // if it fails, the next read does it
			_, _ = c.m.detailAt(ctx, table, log, delta.Internal(log).Newest())
		}
	}
	return found, nil
}

// detailAt names a table's columns as the newest version does that a handle has seen, with one of its
// snapshots, unless that is nil. It stores no loss of a column, which the other engine may yet undo.
func (m *Metastore) detailAt(ctx context.Context, n *node, table *delta.Table, log *delta.Snapshot) (*tableDetail, error) {
	if log == nil || !n.Table.followsColumns() {
		return n.Table, nil
	}
	now := bindingOf(newestOf(table, log))
	moved, err := m.follow(ctx, n, table, now)
	followed, intact := n.Table.rebound(now, moved)
	if err == nil && intact {
		err = m.saveFollowed(ctx, n, followed)
	}
	return followed, err
}

// permitResolved takes a table that was found by its id, so that a rename does not stop a job, or nil.
func (tx *txn) permitResolved(n *node, name string, agreed *ruleInputs, req credentials.Request) (permit, error) {
	if n == nil || n.state != live || n.fullName() != name && !tx.sees(n) { // its new name is not to be told
		return permit{}, tx.refuse("%s has been dropped or renamed", Table(name))
	}
	tx.nameNoFile(n)
	if err := tx.require(n, tablePrivilege(req.Action)); err != nil {
		return permit{}, err
	}
	if agreed == nil {
		return tx.permitRaw(n, req)
	}
	if now, err := tx.ruleInputsOf(n); err != nil {
		return permit{}, err
	} else if now != nil && !reflect.DeepEqual(now, agreed) {
		return permit{}, tx.refuse("the policies of %s, or the groups that they go by, changed during the operation", n.securable())
	}
	return tx.permitRows(n, req)
}
