package metastore

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/managed"
	"github.com/levee/levee/storage"
)

// Four things claim storage: an external location, a table, a catalog or schema
// with managed storage, and the metastore with its root and its own folder.

// maxPathLength bounds the URL of a claim, as PostgreSQL bounds what it indexes.
const maxPathLength = 2000

// credentialTypes says what reaches each scheme.
var credentialTypes = map[string]credentials.CredentialType{
	"s3": credentials.TypeAWS, "abfss": credentials.TypeAzure, "file": credentials.TypeLocal, "memory": credentials.TypeLocal,
}

func (m *Metastore) checkReaches(c credentials.StorageCredential, loc storage.Location) error {
	if credentialTypes[loc.Scheme()] != c.Type {
		return Invalidf("a credential of type %s cannot reach %q", c.Type, loc)
	}
	return c.Reaches(loc, m.opts.Providers...)
}

// ownIdentity is the credential that means the process's own access to loc.
func ownIdentity(loc storage.Location) *credentials.StorageCredential {
	return &credentials.StorageCredential{Type: credentialTypes[loc.Scheme()]}
}

// locationOf gives the storage that an object claims, or zero.
func (m *Metastore) locationOf(n *node) (storage.Location, error) {
	switch {
	case n.path != "":
		loc, err := storage.Parse(n.path)
		if err == nil && pathKey(loc) != n.path {
			return storage.Location{}, fmt.Errorf("a symbolic link now stands in the path %s: %w", n.path, fs.ErrPermission)
		}
		return loc, err
	case n.kind == KindMetastore:
		return m.root, nil
	case n.Table != nil:
		return managed.Folder(m.root, m.id, n.id)
	}
	return storage.Location{}, nil
}

// claims reports whether an object still holds its path. A managed table does until
// it is purged, and an external one while it is being created or can be brought back.
func (n *node) claims() bool {
	switch {
	case n.Table == nil || n.Table.Managed || n.state == live:
		return true
	case n.state == staged:
		return time.Since(time.UnixMilli(n.CreatedAt)) < stagingLife
	}
	return n.isRecoverable()
}

func (n *node) isDroppedExternal() bool { return n.state == dropped && !n.Table.Managed }

// firmClaims leaves out the claims of the dropped external tables that give way to
// the caller, who could manage them or the last table to have had their path.
func (tx *txn) firmClaims(claims []*node) []*node {
	return slices.DeleteFunc(slices.Clone(claims), func(n *node) bool {
		if !n.isDroppedExternal() {
			return false
		}
		last := n
		for _, other := range claims {
			if other.isDroppedExternal() && other.path == n.path && latestDroppedFirst(other, last) < 0 {
				last = other
			}
		}
		tx.err = cmp.Or(tx.err, tx.attach(last))
		return tx.managesDropped(last)
	})
}

// blockingClaims leaves of some claims those that keep the caller from the files. A
// dropped table with a policy gives way to nobody there.
func (tx *txn) blockingClaims(claims []*node) []*node {
	if slices.ContainsFunc(claims, (*node).isDroppedExternal) {
		firm := tx.firmClaims(claims)
		return slices.DeleteFunc(claims, func(n *node) bool {
			if slices.Contains(firm, n) {
				return false
			}
			tx.err = cmp.Or(tx.err, tx.attach(n))
			return !n.isProtected()
		})
	}
	return claims
}

// claimsOver lists the objects whose storage is loc or holds it.
func (tx *txn) claimsOver(loc storage.Location) ([]*node, error) {
	var keys []string
	for at, top := loc, false; !top; at, top = at.Parent(), at.Parent() == at {
		if len(at.Path()) <= 2*maxPathLength { // not even a managed table's is longer
			keys = append(keys, pathKey(at))
		}
	}
	among, list := tx.Among("$1", keys)
	return tx.claiming(`path `+among, list)
}

// claimsBelow lists the objects whose storage lies inside loc.
func (tx *txn) claimsBelow(loc storage.Location) ([]*node, error) {
	key := pathKey(loc)
	return tx.claiming(`path > $1 AND path < $2`, key, strings.TrimSuffix(key, "/")+"0") // "0" follows "/"
}

func (tx *txn) claiming(where string, args ...any) ([]*node, error) {
	nodes, err := tx.nodes(where, args...)
	return slices.DeleteFunc(nodes, func(n *node) bool { return !n.claims() }), err
}

// reserved lists the metastore's own storage.
func (m *Metastore) reserved() []storage.Location {
	return slices.DeleteFunc(append([]storage.Location{m.root, m.folder}, m.formerRoots...), storage.Location.IsZero)
}

// checkFree refuses a new claim of n that overlaps another. A location may hold
// anything but a location. The caller must have been allowed the place.
func (tx *txn) checkFree(n *node, loc storage.Location) error {
	if len(loc.URL()) > maxPathLength {
		return Invalidf("the URL of a location has at most %d characters", maxPathLength)
	}
	over, err := tx.claimsOver(loc)
	if err != nil {
		return err
	}
	below, err := tx.claimsBelow(loc)
	if err != nil {
		return err
	}
	for _, own := range tx.m.reserved() {
		mayHoldIt := n.kind == KindLocation && (own != tx.m.folder || !tx.isRemote())
		if own.Contains(loc) || loc.Contains(own) && !mayHoldIt {
			return inUsef("%s overlaps the metastore's own storage", loc)
		}
	}
	over, below = tx.firmClaims(over), tx.firmClaims(below)
	for i, other := range slices.Concat(over, below) {
		holdsUs := i < len(over)
		switch {
		case other.id == n.id:
		case other.kind == KindLocation && n.kind != KindLocation && holdsUs:
		case n.kind == KindLocation && other.kind != KindLocation && (!holdsUs || other.path == n.path):
		case n.Table == nil && other.Table != nil && other.Table.Managed && !holdsUs: // left by an earlier catalog
		default:
			return tx.overlap(loc, other)
		}
	}
	return nil
}

func (tx *txn) overlap(loc storage.Location, other *node) error {
	if err := tx.attach(other); err != nil {
		return err
	}
	what := other.kind.withArticle()
	switch {
	case other.state == live && tx.sees(other):
		what = other.securable().String()
	case other.state == staged:
		what += " that is being created, or whose creation was interrupted less than a day ago"
	case other.state == dropped:
		what = "a dropped table that can still be brought back"
	}
	return inUsef("%s overlaps the storage of %s", loc, what)
}

// covering returns the external location that holds loc, or nil.
func (tx *txn) covering(loc storage.Location) (*node, error) {
	over, err := tx.claimsOver(loc)
	if i := slices.IndexFunc(over, func(n *node) bool { return n.kind == KindLocation }); err == nil && i >= 0 {
		return over[i], tx.attach(over[i])
	}
	return nil, err
}

// requireOnPath is require for the location that covers a path. It names the
// location only to a caller who may see it.
func (tx *txn) requireOnPath(location *node, loc storage.Location, p Privilege) error {
	if !tx.sees(location) {
		return tx.refuseUncovered(loc, p)
	}
	if err := tx.require(location, p); err != nil {
		return err
	}
	return tx.checkNoLink(loc)
}

func (tx *txn) refuseUncovered(loc storage.Location, p Privilege) error {
	return tx.refuse("it lacks %s on an external location that covers %s", p, loc)
}

// locate logs the canonical form of a path: the one given might hold a password.
func (tx *txn) locate(path string) (storage.Location, error) {
	loc, err := tx.m.locate(path, tx.isRemote())
	if err != nil {
		return loc, Invalidf("%v", err)
	}
	tx.event.Detail = loc.String()
	return loc, nil
}

func (tx *txn) claimManagedStorage(n *node, path string) error {
	loc, err := tx.locate(path)
	if err != nil {
		return err
	}
	location, err := tx.covering(loc)
	if err != nil {
		return err
	} else if location == nil {
		return tx.refuseUncovered(loc, CreateManagedStorage)
	}
	if err := tx.requireOnPath(location, loc, CreateManagedStorage); err != nil {
		return err
	}
	if _, err := tx.credentialOf(location, credentials.Write); err != nil {
		return err
	}
	n.path = pathKey(loc)
	return tx.checkFree(n, loc)
}

// credentialOf gives what reaches the storage of a location or a credential.
func (tx *txn) credentialOf(n *node, action credentials.Action) (*credentials.StorageCredential, error) {
	if n.ReadOnly && action == credentials.Write {
		return nil, tx.refuse("the storage is read-only, by a setting of its %s", strings.ToLower(string(n.kind)))
	}
	if n.kind == KindCredential {
		return n.Credential, nil
	}
	credential, err := tx.byID(n.CredentialID)
	if err != nil {
		return nil, err
	} else if credential == nil {
		return nil, tx.refuse("the credential of the storage has been dropped")
	}
	return tx.credentialOf(credential, action)
}

// tableCredential gives what reaches a table's files, which are at loc.
func (tx *txn) tableCredential(table *node, loc storage.Location, action credentials.Action) (*credentials.StorageCredential, error) {
	if table.path == "" {
		return cmp.Or(tx.m.rootCredential, ownIdentity(tx.m.root)), nil
	}
	location, err := tx.covering(loc)
	switch {
	case err != nil:
		return nil, err
	case location != nil:
		return tx.credentialOf(location, action)
	case table.CredentialID != "":
		return tx.credentialOf(table, action)
	case table.Table.Ambient && tx.lendsOwnAccess():
		return ownIdentity(loc), nil
	case table.Table.Ambient:
		return nil, tx.refuse("a remote caller reaches the table's files only once an external location covers them")
	}
	return nil, tx.refuse("no external location covers the table's files any more")
}
