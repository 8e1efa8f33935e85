package metastore

import (
	"context"
	"fmt"
	"slices"

	"github.com/levee/levee/credentials"
)

// Grant gives a principal privileges on an object. It takes an owner of the
// object or of one above it, or a holder of MANAGE.
func (c *Client) Grant(ctx context.Context, on Securable, to credentials.Principal, privileges ...Privilege) error {
	return c.changeGrants(ctx, on, grantStep{actionGrant, to, privileges})
}

// Revoke takes back what was granted on that object; a grant on one above it
// stays in force. ALL PRIVILEGES takes the single privileges that it implies along.
func (c *Client) Revoke(ctx context.Context, on Securable, from credentials.Principal, privileges ...Privilege) error {
	return c.changeGrants(ctx, on, grantStep{actionRevoke, from, privileges})
}

// A GrantChange revokes some of a principal's privileges, and then grants some.
type GrantChange struct {
	Principal     credentials.Principal
	Revoke, Grant []Privilege
}

// ChangeGrants is [Client.Revoke] and [Client.Grant] for several principals, in order,
// and all or nothing. If no privilege is named, it only checks that the caller has MANAGE.
func (c *Client) ChangeGrants(ctx context.Context, on Securable, changes ...GrantChange) error {
	var steps []grantStep
	for _, change := range changes {
		steps = append(steps, grantStep{actionRevoke, change.Principal, change.Revoke}, grantStep{actionGrant, change.Principal, change.Grant})
	}
	if steps = slices.DeleteFunc(steps, func(s grantStep) bool { return len(s.privileges) == 0 }); len(steps) == 0 {
		return c.read(ctx, "CHECK", on, func(tx *txn) error {
			tx.event.Detail = string(Manage)
			_, err := tx.find(on, Manage)
			return err
		})
	}
	return c.changeGrants(ctx, on, steps...)
}

const actionGrant, actionRevoke = "GRANT", "REVOKE"

// A grantStep is one event in the audit log.
type grantStep struct {
	action     string
	principal  credentials.Principal
	privileges []Privilege
}

func (s grantStep) detail() string { return fmt.Sprintf("%q: %q", s.principal, s.privileges) }

// changeGrants judges the caller once, as one of the steps may revoke its MANAGE.
func (c *Client) changeGrants(ctx context.Context, on Securable, steps ...grantStep) error {
	return c.change(ctx, steps[0].action, on, func(tx *txn) error {
		tx.event.Detail = steps[0].detail()
		n, err := tx.find(on, Manage)
		for i := 0; err == nil && i < len(steps); i++ {
			if i > 0 {
				tx.earlier = append(tx.earlier, tx.event)
				tx.event.Action, tx.event.Detail = steps[i].action, steps[i].detail()
			}
			err = tx.applyStep(n, steps[i])
		}
		return err
	})
}

func (tx *txn) applyStep(n *node, step grantStep) error {
	who, err := tx.findPrincipal(step.principal)
	if err != nil {
		return err
	}
	if len(step.privileges) == 0 {
		return Invalidf("no privilege is named")
	}
	for _, p := range step.privileges {
		switch p, err = p.on(n.kind); {
		case err != nil:
		case step.action == actionGrant:
			err = tx.grant(n, who, p)
		default:
			err = tx.revoke(n, who, p, slices.ContainsFunc(step.privileges, isAll))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *txn) grant(n *node, who *principal, p Privilege) error {
	if p == ExternalUseSchema {
		if err := tx.requireCatalogOwner(n); err != nil {
			return err
		}
	}
	return tx.Exec(`INSERT INTO levee_grants (object_id, principal_id, privilege, grantor) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		n.id, who.id, string(p), string(tx.me.name))
}

func (tx *txn) requireCatalogOwner(n *node) error {
	for n.kind != KindCatalog {
		n = n.parent
	}
	if tx.me.is(n.ownerID) {
		return nil
	}
	return tx.refuse("only the owner of %s may grant %s", n.securable(), ExternalUseSchema)
}

func (tx *txn) revoke(n *node, who *principal, p Privilege, withAll bool) error {
	for _, g := range tx.grantsTo(newIdentity(who, nil), n) {
		if g.privilege == AllPrivileges && g.privilege.implies(p) && !withAll {
			return Invalidf("%q holds %s through ALL PRIVILEGES on %s; revoke that, and grant what should stay", who.name, p, n.securable())
		}
		if !p.implies(g.privilege) {
			continue
		}
		err := tx.Exec(`DELETE FROM levee_grants WHERE object_id = $1 AND principal_id = $2 AND privilege = $3`, n.id, who.id, string(g.privilege))
		if err != nil {
			return err
		}
	}
	return nil
}

func isAll(p Privilege) bool {
	spelled, _ := p.on(KindTable)
	return spelled == AllPrivileges
}
