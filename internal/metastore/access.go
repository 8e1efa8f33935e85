package metastore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

// This file is the whole of the grant rules.

type grantRow struct {
	principalID string
	privilege   Privilege
	grantor     credentials.Principal
}

const selectGrants = `SELECT principal_id, privilege, grantor FROM levee_grants WHERE object_id = $1`

func (g *grantRow) fields() []any { return []any{&g.principalID, &g.privilege, &g.grantor} }

// grantsTo gives the grants on an object to who and its groups, the nearest
// holder's first. Its cost does not grow with the grants to others.
func (tx *txn) grantsTo(who *identity, n *node) []grantRow {
	if !n.exists() {
		return nil
	}
	grants, err := remember(tx, grantsKey(who, n.id), func() ([]grantRow, error) {
		among, ids := tx.Among("$2", who.all)
		grants, err := db.All(tx.Tx, (*grantRow).fields, selectGrants+` AND principal_id `+among, n.id, ids)
		return who.nearestFirst(grants), err
	})
	tx.err = cmp.Or(tx.err, err)
	return grants
}

func grantsKey(who *identity, objectID string) string { return "grants " + objectID + who.id }

func (i *identity) nearestFirst(grants []grantRow) []grantRow {
	slices.SortFunc(grants, func(a, b grantRow) int {
		return cmp.Or(cmp.Compare(slices.Index(i.all, a.principalID), slices.Index(i.all, b.principalID)), cmp.Compare(a.privilege, b.privilege))
	})
	return grants
}

// A basis is why a principal holds a privilege.
type basis struct {
	on       *node
	holderID string
	granted  Privilege // empty for ownership
}

// basisFor finds the nearest reason why who holds p on n, USE privileges aside.
//
// An owner has every privilege on the object itself, and MANAGE alone on what
// lies below it. A grant holds below too, unless it is on the metastore.
func (tx *txn) basisFor(who *identity, p Privilege, n *node) *basis {
	for at := n; at != nil; at = at.parent {
		if who.is(at.ownerID) && (p == Manage || at == n && !p.isExternalUse()) {
			return &basis{on: at, holderID: at.ownerID}
		}
		if at != n && at.kind == KindMetastore {
			break
		}
		for _, g := range tx.grantsTo(who, at) {
			if g.privilege.implies(p) {
				return &basis{at, g.principalID, g.privilege}
			}
		}
	}
	return nil
}

// A need is a privilege on an object.
type need struct {
	privilege Privilege
	on        *node
}

// usePath lists the USE privileges that lead to n, from the top.
func usePath(n *node) []need {
	if n.parent == nil || n.parent.kind == KindMetastore {
		return nil
	}
	return append(usePath(n.parent), need{usePrivilege[n.parent.kind], n.parent})
}

// needsOf lists all that who must hold to use p on n.
func needsOf(who *identity, p Privilege, n *node) []need {
	if p == Manage {
		return needsToManage(who, n)
	}
	needs := usePath(n)
	if use, ok := usePrivilege[n.kind]; ok && p != use && p != Browse {
		needs = append(needs, need{use, n})
	}
	switch p {
	case Modify:
		needs = append(needs, need{Select, n})
	case WriteFiles:
		needs = append(needs, need{ReadFiles, n})
	}
	return append(needs, need{p, n})
}

// needsToManage asks an owner for USE only on the parents of the highest object that
// it owns. A holder of MANAGE needs USE on all the object's parents, and on the object
// itself if it is a schema.
func needsToManage(who *identity, n *node) []need {
	var highest *node
	for at := n; at != nil; at = at.parent {
		if who.is(at.ownerID) {
			highest = at
		}
	}
	if highest != nil {
		return append(usePath(highest), need{Manage, highest})
	}
	needs := usePath(n)
	if n.kind == KindSchema {
		needs = append(needs, need{UseSchema, n})
	}
	return append(needs, need{Manage, n})
}

func (tx *txn) firstUnmet(needs []need) *need { return tx.firstUnmetBy(tx.me, needs) }

func (tx *txn) firstUnmetBy(who *identity, needs []need) *need {
	if i := slices.IndexFunc(needs, func(n need) bool { return tx.basisFor(who, n.privilege, n.on) == nil }); i >= 0 {
		return &needs[i]
	}
	return nil
}

func (tx *txn) may(p Privilege, n *node) bool { return tx.firstUnmet(needsOf(tx.me, p, n)) == nil }

// isAdmin reports whether the caller owns the metastore.
func (tx *txn) isAdmin() bool {
	top, err := tx.top()
	tx.err = cmp.Or(tx.err, err)
	return err == nil && tx.me.is(top.ownerID)
}

// sees reports whether the caller may see an object's name and definition.
func (tx *txn) sees(n *node) bool {
	if n.kind == KindMetastore || tx.may(Manage, n) {
		return true
	}
	top := n
	for top.parent != nil && top.parent.kind != KindMetastore {
		top = top.parent
	}
	if slices.Contains(grantable[top.kind], Browse) && tx.may(Browse, top) {
		return true
	}
	return tx.firstUnmet(usePath(n)) == nil &&
		slices.ContainsFunc(grantable[n.kind], func(p Privilege) bool { return p != AllPrivileges && tx.basisFor(tx.me, p, n) != nil })
}

// mayKnowOf reports whether the caller may learn if anything has n's name. It
// judges by what n would inherit, so the answer does not tell; whoever may create
// such an object could find out by trying.
func (tx *txn) mayKnowOf(n *node) bool {
	if n.parent == nil {
		return n.kind == KindMetastore
	}
	return tx.sees(&node{kind: n.kind.namespace(), parent: n.parent}) || tx.may(createPrivilege[n.kind], n.parent)
}

// require fails unless n exists and the caller may use each privilege on it.
func (tx *txn) require(n *node, privileges ...Privilege) error {
	if err := tx.checkExists(n); err != nil {
		return err
	}
	for _, p := range privileges {
		if unmet := tx.firstUnmet(needsOf(tx.me, p, n)); unmet != nil {
			return tx.deny(*unmet)
		}
	}
	if !n.exists() { // what it would inherit would be enough
		return notFound(firstMissing(n).securable())
	}
	return nil
}

func firstMissing(n *node) *node {
	for n.parent != nil && !n.parent.exists() {
		n = n.parent
	}
	return n
}

// checkExists reports a missing object to a caller who may know. Others get the
// refusal that they would get if it existed.
func (tx *txn) checkExists(n *node) error {
	if missing := firstMissing(n); !n.exists() && tx.mayKnowOf(missing) {
		return notFound(missing.securable())
	}
	return nil
}

func (tx *txn) deny(unmet need) error {
	denied := &DeniedError{Principal: tx.me.name, Privilege: unmet.privilege, Object: unmet.on.securable()}
	if !tx.sees(unmet.on) {
		denied.Object.Kind, denied.Hidden = denied.Object.Kind.namespace(), !tx.mayKnowOf(unmet.on)
	}
	return denied
}

func (tx *txn) refuse(format string, args ...any) error {
	return &DeniedError{Principal: tx.me.name, Reason: fmt.Sprintf(format, args...)}
}

func (tx *txn) requireAdmin(what string) error {
	if tx.isAdmin() {
		return nil
	}
	return tx.refuse("only the metastore's owner may %s", what)
}

// find looks an object up and requires privileges on it, or with none that the
// caller sees it.
func (tx *txn) find(s Securable, privileges ...Privilege) (*node, error) {
	n, err := tx.lookUp(s)
	if err != nil {
		return nil, err
	}
	if s == tx.event.Object {
		tx.event.ObjectID = n.id
	}
	if len(privileges) == 0 && (!n.exists() || !tx.sees(n)) {
		privileges = []Privilege{leastToSee[n.kind]}
	}
	if err := tx.require(n, privileges...); err != nil {
		return nil, err
	}
	if s.Kind == KindView && n.kind != KindView {
		return nil, Invalidf("%s is not a view", n.securable())
	}
	return n, nil
}

// leastToSee is the privilege that a refusal to show an object names.
var leastToSee = map[Kind]Privilege{
	KindCatalog: UseCatalog, KindSchema: UseSchema, KindTable: Select, KindView: Select,
	KindFunction: Execute, KindCredential: ReadFiles, KindLocation: Browse,
}
