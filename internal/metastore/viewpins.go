package metastore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/internal/sql/syntax"
)

// A view's SQL holds names, and a name can pass to another object. So each is pinned
// to the object that the view may read by it. Whoever gives the name to another
// object moves the pin only if it could have changed what the view shows anyway.
// The tables that a function reads are pinned in the same way, with the function as the view.

// A pin is a row of levee_view_names.
type pin struct {
	viewID string
	Securable
	// objectID is empty if the view accepts nothing of this name.
	objectID string
	// ownerID is the last owner that the object had under this name.
	ownerID string
}

func (p *pin) fields() []any { return []any{&p.viewID, &p.Kind, &p.Name, &p.objectID, &p.ownerID} }

func (tx *txn) pins(where string, args ...any) ([]pin, error) {
	return remember(tx, fmt.Sprintf("pins %s %q", where, args), func() ([]pin, error) {
		return db.All(tx.Tx, (*pin).fields, `SELECT view_id, namespace, name, object_id, owner_id FROM levee_view_names WHERE `+where, args...)
	})
}

func (tx *txn) savePin(p pin) error {
	return tx.Exec(`INSERT INTO levee_view_names (view_id, namespace, name, object_id, owner_id) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (view_id, namespace, name) DO UPDATE SET object_id = $4, owner_id = $5`, p.viewID, string(p.Kind), p.Name, p.objectID, p.ownerID)
}

// pinnedNames lists the names that a view or function has pins for.
func (n *node) pinnedNames() (all []Securable) {
	if n.View != nil {
		return n.View.names()
	} else if n.Names != nil {
		for _, mapping := range n.Names.Reads {
			all = append(all, Table(mapping.Name))
		}
	}
	return all
}

// names lists the tables, views and functions that a view may use, by their full names.
func (d *ViewDefinition) names() (all []Securable) {
	written := syntax.NamesIn(d.SQL)
	if len(d.Seen) > 0 { // package query has planned it, and Calls leaves out the built-in ones
		written.Functions = nil
	}
	for kind, names := range map[Kind][][]string{KindTable: written.Tables, KindFunction: written.Functions} {
		for _, parts := range names {
			all = append(all, Securable{kind, completeName(parts, d.Catalog, d.Schema)})
		}
	}
	for kind, names := range map[Kind][]string{KindTable: d.Reads, KindFunction: d.Calls} {
		for _, name := range names {
			all = append(all, Securable{kind, strings.ToLower(name)})
		}
	}
	return slices.DeleteFunc(all, func(s Securable) bool {
		_, err := s.parts() // a path is no name
		return err != nil
	})
}

// pinNames pins each name in a view or function to what has it now, if accepts agrees.
func (tx *txn) pinNames(in *node, accepts func(*node) (bool, error)) error {
	if err := tx.Exec(`DELETE FROM levee_view_names WHERE view_id = $1`, in.id); err != nil {
		return err
	}
	done := map[Securable]bool{}
	for _, name := range in.pinnedNames() {
		if done[name] {
			continue
		}
		done[name] = true
		n, err := tx.lookUp(name)
		if err != nil {
			return err
		}
		p := pin{viewID: in.id, Securable: name}
		if n.exists() {
			if accepted, err := accepts(n); err != nil {
				return err
			} else if accepted {
				p.objectID, p.ownerID = n.id, n.ownerID
			}
		}
		if err := tx.savePin(p); err != nil {
			return err
		}
	}
	return nil
}

// checkPinned refuses what has come by its name behind the back of a view's owner.
func (tx *txn) checkPinned(views []*Object, n *node) error {
	if len(views) == 0 {
		return nil
	}
	in := views[len(views)-1]
	return tx.checkPin(in.ID, in.Kind, n)
}

func (tx *txn) checkPin(inID string, inKind Kind, n *node) error {
	pins, err := tx.pins(`view_id = $1`, inID)
	name := Securable{n.kind.namespace(), n.fullName()}
	if err != nil || slices.ContainsFunc(pins, func(p pin) bool { return p.Securable == name && p.objectID == n.id }) {
		return err
	}
	return tx.refuse("%s is not the one that the %s was made with, and someone else gave it that name; replace the %[2]s to accept it", n.securable(), strings.ToLower(string(inKind)))
}

// A placement is what gives an object its full name, and its owner.
type placement struct{ parentID, name, state, ownerID string }

func (n *node) placement() placement { return placement{n.parentID, n.name, n.state, n.ownerID} }

// repin brings the pins up to date with an object that was just stored.
func (tx *txn) repin(stored *node) error {
	was, now := stored.placed, stored.placement()
	_, container := usePrivilege[stored.kind]
	pinnable := stored.kind.namespace() == KindTable || stored.kind == KindFunction
	if stored.placed = now; was == now || now.state != live || !pinnable && (!container || was.name == "") {
		return nil
	}
	n, err := tx.byID(stored.id) // with the parents that it has now
	if err != nil {
		return err
	}
	name := n.fullName()
	if was.ownerID = now.ownerID; was == now {
		return tx.Exec(`UPDATE levee_view_names SET owner_id = $3 WHERE name = $1 AND object_id = $2`, name, n.id, n.ownerID)
	}
	where, args := `name = $1 AND namespace = $2`, []any{name, string(n.kind.namespace())}
	if container {
		where, args = `name > $1 AND name < $2`, []any{name + ".", name + "/"}
	}
	pins, err := tx.pins(where, args...)
	for i := 0; err == nil && i < len(pins); i++ {
		err = tx.movePin(pins[i])
	}
	return err
}

// movePin is for a name that the caller has just given to an object. The owner of a
// table or view decided what it held, and so may put another in its place. That of a
// function may not, as it may not replace it either.
func (tx *txn) movePin(p pin) error {
	n, err := tx.lookUp(p.Securable)
	if err != nil || !n.exists() || n.id == p.objectID && n.ownerID == p.ownerID {
		return err
	}
	in, err := tx.byID(p.viewID)
	if err != nil {
		return err
	}
	mayReplace := tx.me.is(in.ownerID) && (in.View != nil || tx.requireToReplace(in) == nil)
	if p.objectID = ""; mayReplace || tx.isAdmin() || p.Kind == KindTable && tx.me.is(p.ownerID) {
		p.objectID, p.ownerID = n.id, n.ownerID
	}
	if err := tx.savePin(p); err != nil || in.View != nil || p.objectID == "" {
		return err
	}
	return tx.checkStoredDependencies(n)
}
