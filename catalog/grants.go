package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/levee/levee/catalog/internal/db"
	"github.com/levee/levee/credentials"
)

// Grant gives a principal privileges on an object. It takes an owner of the
// object or of one above it, or a holder of MANAGE.
func (c *Client) Grant(ctx context.Context, on Securable, to credentials.Principal, privileges ...Privilege) error {
	return c.changeGrants(ctx, "GRANT", on, to, privileges, func(v *view, n *node, who *principal, p Privilege) error {
		if p == ExternalUseSchema {
			if err := v.requireCatalogOwner(n); err != nil {
				return err
			}
		}
		return v.tx.Exec(`INSERT INTO levee_grants (object_id, principal_id, privilege, grantor) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			n.id, who.id, string(p), string(v.me.name))
	})
}

func (v *view) requireCatalogOwner(n *node) error {
	for n.kind != KindCatalog {
		n = n.parent
	}
	if v.me.is(n.ownerID) {
		return nil
	}
	return v.refuse("only the owner of %s may grant %s", n.securable(), ExternalUseSchema)
}

// Revoke takes back what was granted on that object; a grant on one above it
// stays in force. ALL PRIVILEGES takes the single privileges that it implies along.
func (c *Client) Revoke(ctx context.Context, on Securable, from credentials.Principal, privileges ...Privilege) error {
	return c.changeGrants(ctx, "REVOKE", on, from, privileges, func(v *view, n *node, who *principal, p Privilege) error {
		for _, g := range v.grantsTo(newIdentity(who, nil), n) {
			if g.privilege == AllPrivileges && p != AllPrivileges && g.privilege.implies(p) && !slices.ContainsFunc(privileges, isAll) {
				return invalidf("%q holds %s through ALL PRIVILEGES on %s; revoke that, and grant what should stay", who.name, p, n.securable())
			}
			if !p.implies(g.privilege) {
				continue
			}
			err := v.tx.Exec(`DELETE FROM levee_grants WHERE object_id = $1 AND principal_id = $2 AND privilege = $3`, n.id, who.id, string(g.privilege))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func isAll(p Privilege) bool {
	spelled, _ := p.on(KindTable)
	return spelled == AllPrivileges
}

func (c *Client) changeGrants(ctx context.Context, action string, on Securable, name credentials.Principal, privileges []Privilege,
	apply func(*view, *node, *principal, Privilege) error,
) error {
	return c.change(ctx, action, on, func(v *view) error {
		v.event.Detail = fmt.Sprintf("%q: %q", name, privileges)
		n, err := v.find(on, Manage)
		if err != nil {
			return err
		}
		who, err := v.findPrincipal(name)
		if err != nil {
			return err
		}
		if len(privileges) == 0 {
			return invalidf("no privilege is named")
		}
		for _, p := range privileges {
			if p, err = p.on(n.kind); err == nil {
				err = apply(v, n, who, p)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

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
	err = c.read(ctx, "SHOW GRANTS", on, func(v *view) error {
		n, err := v.find(on)
		if err != nil {
			return err
		}
		all := v.may(Manage, n)
		for at := n; at == n || at != nil && at.kind != KindMetastore; at = at.parent {
			start := len(grants)
			rows, err := db.All(v.tx, (*grantRow).fields, selectGrants, at.id)
			if err != nil {
				return err
			}
			for _, g := range rows {
				if (all || v.me.is(g.principalID)) && slices.Contains(grantable[n.kind], g.privilege) {
					grants = append(grants, Grant{v.nameOf(g.principalID), g.privilege, at.securable(), g.grantor})
				}
			}
			slices.SortFunc(grants[start:], func(a, b Grant) int {
				return cmp.Or(cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Privilege, b.Privilege))
			})
		}
		return nil
	})
	return grants, err
}

// Check returns nil if the caller may use a privilege on an object, with all
// that this takes, such as USE CATALOG and USE SCHEMA.
func (c *Client) Check(ctx context.Context, privilege Privilege, on Securable) error {
	return c.read(ctx, "CHECK", on, func(v *view) error {
		v.event.Detail = string(privilege)
		p, err := privilege.on(on.Kind)
		if err != nil {
			return err
		}
		n, err := v.find(on, p)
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
	err := c.read(ctx, "EXPLAIN ACCESS", on, func(v *view) error {
		v.event.Detail = fmt.Sprintf("%q: %q", name, privilege)
		var rights []Privilege
		if nameKey(name) != nameKey(v.me.name) {
			rights = []Privilege{Manage}
		}
		n, err := v.find(on, rights...)
		if err != nil {
			return err
		}
		who, err := v.findIdentity(name)
		if err != nil {
			return err
		}
		if privilege, err = privilege.on(n.kind); err != nil {
			return err
		}
		for _, need := range needsOf(who, privilege, n) {
			r := Requirement{Privilege: need.privilege, On: need.on.securable()}
			if b := v.basisFor(who, need.privilege, need.on); b != nil {
				r.Met, r.Holder, r.Groups = true, who.names[b.holderID], who.route(b.holderID)
				r.Source, r.Owner, r.Granted = b.on.securable(), b.granted == "", b.granted
			}
			e.Allowed, e.Requirements = e.Allowed && r.Met, append(e.Requirements, r)
		}
		return nil
	})
	return orNil(e, err)
}
