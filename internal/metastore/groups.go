package metastore

import (
	"context"
	"fmt"
	"slices"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

// An identity is a principal with the groups that it is in, at any depth.
type identity struct {
	*principal
	all   []string          // its own id, then its groups', nearest first
	via   map[string]string // for each of them, the member through which it was reached
	names map[string]credentials.Principal
}

func (i *identity) is(id string) bool {
	_, ok := i.via[id]
	return ok
}

// route names the groups from the principal up to one of them.
func (i *identity) route(id string) (groups []credentials.Principal) {
	for ; id != i.id; id = i.via[id] {
		groups = append(groups, i.names[id])
	}
	slices.Reverse(groups)
	return groups
}

type membership struct {
	memberID, groupID string
	group             credentials.Principal
}

// walkUp finds the principal whose name's key is $1, and each membership that leads on from it.
const walkUp = `up (member_id, id) AS (
	SELECT CAST('' AS TEXT), id FROM levee_principals WHERE name_key = $1
	UNION SELECT m.member_id, m.group_id FROM up CROSS JOIN levee_members m WHERE m.member_id = up.id)`

// reached is a principal that walkUp finds.
type reached struct {
	principal
	memberID string // empty for the one that it starts from
}

func identityKey(name credentials.Principal) string { return "identity " + nameKey(name) }

// identify returns nil for a principal that does not exist.
func (tx *txn) identify(name credentials.Principal) (*identity, error) {
	if !isPlainText(string(name)) {
		return nil, nil
	}
	return remember(tx, identityKey(name), func() (*identity, error) {
		all, err := db.All(tx.Tx, func(r *reached) []any { return append(r.fields(), &r.memberID) }, `WITH RECURSIVE `+walkUp+`
			SELECT p.id, name, kind, created_at, member_id FROM up CROSS JOIN levee_principals p WHERE p.id = up.id`, nameKey(name))
		return orNil(identityOf(all, tx.m.everyoneID), err)
	})
}

func identityOf(all []reached, everyoneID string) *identity {
	var p *principal
	var edges []membership
	for _, r := range all {
		if r.memberID == "" {
			p = &r.principal
		} else {
			edges = append(edges, membership{r.memberID, r.id, r.name})
		}
	}
	if p == nil {
		return nil
	} else if p.kind != Group {
		edges = append(edges, membership{p.id, everyoneID, AccountUsers})
	}
	return newIdentity(p, edges)
}

func newIdentity(p *principal, edges []membership) *identity {
	i := &identity{p, []string{p.id}, map[string]string{p.id: ""}, map[string]credentials.Principal{p.id: p.name}}
	groupsOf := map[string][]membership{}
	for _, edge := range edges {
		groupsOf[edge.memberID] = append(groupsOf[edge.memberID], edge)
	}
	for next := 0; next < len(i.all); next++ {
		for _, edge := range groupsOf[i.all[next]] {
			if !i.is(edge.groupID) {
				i.all, i.via[edge.groupID], i.names[edge.groupID] = append(i.all, edge.groupID), edge.memberID, edge.group
			}
		}
	}
	return i
}

func (i *identity) groups() []credentials.Principal {
	groups := make([]credentials.Principal, 0, len(i.all)-1)
	for _, id := range i.all[1:] {
		groups = append(groups, i.names[id])
	}
	slices.Sort(groups)
	return groups
}

// Groups names the groups that a principal is in, at any depth. Anyone may ask
// about itself, and the metastore's owner about anyone.
func (c *Client) Groups(ctx context.Context, name credentials.Principal) (groups []credentials.Principal, err error) {
	err = c.read(ctx, "LIST GROUPS", TheMetastore(), func(tx *txn) error {
		if tx.event.Detail = string(name); nameKey(name) != nameKey(tx.me.name) {
			if err := tx.requireAdmin("see another principal's groups"); err != nil {
				return err
			}
		}
		who, err := tx.findIdentity(name)
		if err == nil {
			groups = who.groups()
		}
		return err
	})
	return groups, err
}

func (tx *txn) findIdentity(name credentials.Principal) (*identity, error) {
	if _, err := tx.findPrincipal(name); err != nil {
		return nil, err
	}
	return tx.identify(name)
}

// Members lists a group's own members by name, for the metastore's owner.
func (c *Client) Members(ctx context.Context, group credentials.Principal) (members []Principal, err error) {
	err = c.read(ctx, "LIST MEMBERS", TheMetastore(), func(tx *txn) error {
		tx.event.Detail = string(group)
		if err := tx.requireAdmin("see a group's members"); err != nil {
			return err
		}
		g, err := tx.findGroup(group)
		if err != nil {
			return err
		}
		all, err := db.All(tx.Tx, (*principal).fields, selectPrincipals+`id IN (SELECT member_id FROM levee_members WHERE group_id = $1) ORDER BY name_key`, g.id)
		for _, p := range all {
			members = append(members, p.public())
		}
		return err
	})
	return members, err
}

func (tx *txn) findGroup(name credentials.Principal) (*identity, error) {
	g, err := tx.findIdentity(name)
	switch {
	case err != nil:
		return nil, err
	case g.kind != Group:
		return nil, Invalidf("%q is not a group", g.name)
	case g.name == AccountUsers:
		return nil, Invalidf("%q is everyone, and has no list of members", g.name)
	}
	return g, nil
}

// AddMember puts a principal, which may be a group, in a group. It refuses to
// make a group a member of itself, by any route.
func (c *Client) AddMember(ctx context.Context, group, member credentials.Principal) error {
	return c.changeMember(ctx, "ADD MEMBER", group, member, func(tx *txn, g *identity, m *principal) error {
		if g.is(m.id) {
			return Invalidf("%q is in %q already, so that would make a cycle", g.name, m.name)
		}
		if m.name == AccountUsers {
			return Invalidf("%q cannot be put in a group; grant to it instead", m.name)
		}
		return tx.insertMember(g.principal, m)
	})
}

// RemoveMember takes a principal out of a group, if it is in it.
func (c *Client) RemoveMember(ctx context.Context, group, member credentials.Principal) error {
	return c.changeMember(ctx, "REMOVE MEMBER", group, member, func(tx *txn, g *identity, m *principal) error {
		if err := tx.Exec(`DELETE FROM levee_members WHERE member_id = $1 AND group_id = $2`, m.id, g.id); err != nil {
			return err
		}
		return tx.checkSomeoneIsAdmin()
	})
}

func (c *Client) changeMember(ctx context.Context, action string, group, member credentials.Principal, do func(*txn, *identity, *principal) error) error {
	return c.changePrincipals(ctx, action, fmt.Sprintf("%q in %q", member, group), func(tx *txn) error {
		g, err := tx.findGroup(group)
		if err != nil {
			return err
		}
		m, err := tx.findPrincipal(member)
		if err != nil {
			return err
		}
		return do(tx, g, m)
	})
}

func (tx *txn) insertMember(group, member *principal) error {
	return tx.Exec(`INSERT INTO levee_members (member_id, group_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, member.id, group.id)
}

// checkSomeoneIsAdmin refuses a change that nobody could undo.
func (tx *txn) checkSomeoneIsAdmin() error {
	found, err := tx.One(`
		WITH RECURSIVE down (id) AS (
			SELECT owner_id FROM levee_objects WHERE id = $1 UNION SELECT m.member_id FROM down JOIN levee_members m ON m.group_id = down.id)
		SELECT p.id FROM down JOIN levee_principals p ON p.id = down.id WHERE p.kind <> 'GROUP' LIMIT 1`, []any{tx.m.id}, new(string))
	if err == nil && !found {
		return Invalidf("that would leave the metastore with no user to manage it")
	}
	return err
}
