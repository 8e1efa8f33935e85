package metastore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

// A Grant is a privilege that was granted.
type Grant struct {
	Principal credentials.Principal
	Privilege Privilege
	// On is the object asked about, or the one above it that it inherits from.
	On      Securable
	Grantor credentials.Principal
}

// Grants lists the grants that bear on an object, its own first. What ownership
// implies is not among them. Whoever may manage the object sees all; others who
// see it get those to themselves and their groups.
func (c *Client) Grants(ctx context.Context, on Securable) (grants []Grant, err error) {
	err = c.read(ctx, "SHOW GRANTS", on, func(tx *txn) error {
		n, err := tx.find(on)
		if err == nil {
			grants = tx.grantsOn(n)
		}
		return err
	})
	return grants, err
}

// ObjectGrants are an object, and what [Client.Grants] gives for it.
type ObjectGrants struct {
	*Object
	Grants []Grant
}

// ListGrants is [Client.List] with the grants of each object.
func (c *Client) ListGrants(ctx context.Context, kind Kind, parent string, opts *PageOptions) (*Page[ObjectGrants], error) {
	return list(ctx, c, "LIST GRANTS", kind, parent, opts, func(tx *txn, n *node) ObjectGrants {
		return ObjectGrants{tx.describe(n), tx.grantsOn(n)}
	})
}

func (tx *txn) grantsOn(n *node) (grants []Grant) {
	all := tx.may(Manage, n)
	for at := n; at == n || at != nil && at.kind != KindMetastore; at = at.parent {
		rows, err := remember(tx, "all grants "+at.id, func() ([]grantRow, error) {
			return db.All(tx.Tx, (*grantRow).fields, selectGrants, at.id)
		})
		tx.err = cmp.Or(tx.err, err)
		start := len(grants)
		for _, g := range rows {
			if (all || tx.me.is(g.principalID)) && slices.Contains(grantable[n.kind], g.privilege) {
				grants = append(grants, Grant{tx.nameOf(g.principalID), g.privilege, at.securable(), g.grantor})
			}
		}
		slices.SortFunc(grants[start:], func(a, b Grant) int {
			return cmp.Or(cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Privilege, b.Privilege))
		})
	}
	return grants
}

// Check returns nil if the caller may use a privilege on an object, with all
// that this takes, such as USE CATALOG and USE SCHEMA.
func (c *Client) Check(ctx context.Context, privilege Privilege, on Securable) error {
	return c.check(ctx, "CHECK", on, func(tx *txn) error {
		tx.event.Detail = string(privilege)
		p, err := privilege.on(on.Kind)
		if err != nil {
			return err
		}
		n, err := tx.find(on, p)
		if err == nil {
			_, err = p.on(n.kind) // the table may be a view
		}
		return err
	})
}

// An Explanation says why an access is allowed or not.
type Explanation struct {
	Allowed      bool
	Requirements []Requirement
	// Policies are the row filters and masks that bind the principal, for SELECT or MODIFY on a table.
	Policies []AppliedPolicy
}

// A Requirement is one privilege that an access takes.
type Requirement struct {
	Privilege Privilege
	On        Securable
	Met       bool

	// If it is met: Holder owns Source, or else was granted Granted on it.
	Holder  credentials.Principal
	Source  Securable
	Owner   bool
	Granted Privilege
	// Groups lead from the principal to Holder, and are none if that is itself.
	Groups []credentials.Principal
}

// Explain says through which groups and grants a principal may use a privilege on
// an object, or what it lacks. Anyone who sees the object may ask about itself,
// and whoever may manage it about anyone.
func (c *Client) Explain(ctx context.Context, name credentials.Principal, privilege Privilege, on Securable) (*Explanation, error) {
	e := &Explanation{Allowed: true}
	err := c.read(ctx, "EXPLAIN ACCESS", on, func(tx *txn) error {
		tx.event.Detail = fmt.Sprintf("%q: %q", name, privilege)
		var rights []Privilege
		if nameKey(name) != nameKey(tx.me.name) {
			rights = []Privilege{Manage}
		}
		n, err := tx.find(on, rights...)
		if err != nil {
			return err
		}
		who, err := tx.findIdentity(name)
		if err != nil {
			return err
		}
		if privilege, err = privilege.on(n.kind); err != nil {
			return err
		}
		for _, need := range needsOf(who, privilege, n) {
			r := Requirement{Privilege: need.privilege, On: need.on.securable()}
			if b := tx.basisFor(who, need.privilege, need.on); b != nil {
				r.Met, r.Holder, r.Groups = true, who.names[b.holderID], who.route(b.holderID)
				r.Source, r.Owner, r.Granted = b.on.securable(), b.granted == "", b.granted
			}
			e.Allowed, e.Requirements = e.Allowed && r.Met, append(e.Requirements, r)
		}
		if n.Table != nil && (privilege == Select || privilege == Modify) {
			e.Policies = tx.policiesBinding(who.withEveryone(tx.m.everyoneID), n)
		}
		return nil
	})
	return orNil(e, err)
}
