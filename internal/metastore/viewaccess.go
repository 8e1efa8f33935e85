package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// maxViewDepth bounds the nesting of views.
const maxViewDepth = 32

// The functions that take views read through them, outermost first, as ResolveRelation
// gave them. The caller vouches that each is named in the SQL of the one before, and
// the object asked for in that of the last. A function that reads a table stands there as a view does.

func (c Client) within(views []*Object) *Client {
	c.views = views
	return &c
}

// Locate gives the location that a path or URL is to the caller. It checks no privilege.
func Locate(caller *Client, path string) (storage.Location, error) { return caller.locate(path) }

// TableAt describes the external table in whose folder a location lies, if the caller may see one.
func TableAt(ctx context.Context, caller *Client, loc storage.Location) (*Object, error) {
	return caller.readObject(ctx, "DESCRIBE", Securable{}, func(tx *txn) (*node, error) {
		tx.event.Detail = loc.String()
		table, _, err := tx.occupant(loc)
		return table, err
	})
}

// ResolveRelation is ResolveTable for reading, and finds a view too, with its Seen.
func ResolveRelation(ctx context.Context, reader *Client, views []*Object, name string) (*Resolved, error) {
	var borrowed bool
	var stored *ViewDefinition
	found, err := reader.within(views).resolve(ctx, name, credentials.Read, func(tx *txn) (*node, error) {
		n, err := tx.find(Table(name), Select)
		if err == nil {
			err = cmp.Or(checkNesting(views, n), tx.checkPinned(views, n))
		}
		if err != nil {
			return nil, err
		}
		borrowed, stored = tx.borrows(n), n.View
		return n, nil
	})
	if err != nil {
		return nil, err
	}
	if found.Borrowed = borrowed; stored != nil {
		found.View.Seen = stored.Seen
	}
	return found, nil
}

// ResolvePath is Client.Path for reading. borrowed is as in a Resolved.
func ResolvePath(ctx context.Context, reader *Client, views []*Object, path string) (scope *credentials.Scope, borrowed bool, err error) {
	c := reader.within(views)
	err = c.read(ctx, "RESOLVE", Securable{}, func(tx *txn) error {
		loc, err := tx.locate(path)
		if err != nil {
			return err
		}
		if len(views) > 0 && !filepath.IsAbs(path) && !strings.Contains(path, "://") {
			return Invalidf("the path %q in a view would depend on the reader's folder; write it in full", path)
		}
		borrowed = !tx.reader.is(tx.me.id)
		if scope, err = c.Path(path, nil); err == nil {
			_, err = tx.permitPath(credentials.Request{Action: credentials.Read, Location: loc}, "")
		}
		return err
	})
	return scope, borrowed, err
}

// ViewSchemas gives a view's Columns and Seen as schemas.
func ViewSchemas(d *ViewDefinition) (own *arrow.Schema, seen map[string]*arrow.Schema, err error) {
	seen = make(map[string]*arrow.Schema, len(d.Seen))
	for name, columns := range d.Seen {
		if seen[name], err = schemaOf(columns); err != nil {
			return nil, nil, err
		}
	}
	own, err = schemaOf(d.Columns)
	return own, seen, err
}

// asViewOwner runs do with the privileges of the last view's owner. The reader must be
// able to select from the first view, and each owner from the next.
func (tx *txn) asViewOwner(views []*Object, do func(*txn) error) error {
	var current *node
	for _, opened := range views {
		n, err := tx.enter(opened)
		if err != nil {
			return tx.refusalInView(err, current, views[0])
		}
		current = n
	}
	return tx.refusalInView(do(tx), current, views[0])
}

// enter makes the owner of a view or function the one whose privileges count. It follows that
// by id, and refuses one that changed: the SQL that is running would no longer be what its
// owner stands for. The right to call a function is checked with what calls it.
func (tx *txn) enter(opened *Object) (*node, error) {
	n, err := tx.byID(opened.ID)
	if err != nil {
		return nil, err
	}
	if n == nil || !n.hasTextOf(opened) || tx.nameOf(n.ownerID) != opened.Owner || n.fullName() != opened.Name && !tx.sees(n) {
		return nil, tx.refuse("%s was changed or dropped during the query", opened.Securable)
	}
	if n.View != nil {
		if err := tx.require(n, Select); err != nil {
			return nil, err
		}
	}
	owner, err := tx.ownerOf(n)
	if err != nil {
		return nil, err
	}
	tx.me, tx.inRemoteView = owner, tx.inRemoteView || n.Remote
	return n, nil
}

func (n *node) hasTextOf(o *Object) bool {
	if n.View == nil {
		return n.Function.Body == o.Function.Body
	}
	return n.View.SQL == o.View.SQL && n.View.Catalog == o.View.Catalog && n.View.Schema == o.View.Schema
}

// ownerOf gives the identity by which a view or function reads.
func (tx *txn) ownerOf(n *node) (*identity, error) {
	owner, err := tx.findIdentity(tx.nameOf(n.ownerID))
	if err != nil {
		return nil, err
	}
	return owner.withEveryone(tx.m.everyoneID), nil
}

// withEveryone gives a group what each of its members has as one of AccountUsers.
func (i *identity) withEveryone(everyoneID string) *identity {
	if i.is(everyoneID) {
		return i
	}
	edges := []membership{{i.id, everyoneID, AccountUsers}}
	for _, id := range i.all[1:] {
		edges = append(edges, membership{i.via[id], id, i.names[id]})
	}
	return newIdentity(i.principal, edges)
}

// refusalInView words a refusal that arose in a view, or for nil outside any. What the
// owner was refused is told only to a reader who knows all that the owner does.
func (tx *txn) refusalInView(err error, in *node, outermost *Object) error {
	if in == nil || !isRefusal(err) {
		return err
	}
	if tx.me = tx.reader; tx.knowsAllOf(in) {
		return ownersRefusal(in, err)
	}
	return tx.refuseForOwner(outermost.Securable, outermost.Owner)
}

func isRefusal(err error) bool {
	return slices.ContainsFunc([]error{fs.ErrPermission, ErrNotFound, ErrInvalid, ErrInUse}, func(kind error) bool { return errors.Is(err, kind) })
}

func (tx *txn) knowsAllOf(lender *node) bool { return tx.me.is(lender.ownerID) || tx.isAdmin() }

func ownersRefusal(lender *node, err error) error {
	return fmt.Errorf("%s reads with the rights of its owner: %w", lender.securable(), err)
}

func (tx *txn) refuseForOwner(lender Securable, owner credentials.Principal) error {
	return tx.refuse("%s reads with the rights of its owner, and something that it needs is missing or out of their reach; ask %q", lender, owner)
}

// borrows reports whether the reader lacks the right to use what the current owner found.
func (tx *txn) borrows(n *node) bool {
	owner := tx.me
	defer tx.actAs(tx.reader)()
	return tx.me != owner && !tx.may(leastToSee[n.kind], n)
}

func checkNesting(views []*Object, n *node) error {
	if n.View == nil {
		return nil
	} else if slices.ContainsFunc(views, func(o *Object) bool { return o.ID == n.id }) {
		return Invalidf("%s reads itself", n.securable())
	} else if len(views) >= maxViewDepth {
		return Invalidf("views are nested more than %d deep", maxViewDepth)
	}
	return nil
}
