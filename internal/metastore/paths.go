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

var schemes = map[credentials.CredentialType]string{credentials.TypeAWS: "s3", credentials.TypeAzure: "abfss", credentials.TypeLocal: "file"}

func (m *Metastore) checkReaches(c credentials.StorageCredential, loc storage.Location) error {
	if schemes[c.Type] != loc.Scheme() {
		return invalidf("a credential of type %s cannot reach %q", c.Type, loc)
	}
	return c.Reaches(loc, m.opts.Providers...)
}

// ownIdentity is the credential that means the process's own access to loc.
func ownIdentity(loc storage.Location) *credentials.StorageCredential {
	for kind, scheme := range schemes {
		if scheme == loc.Scheme() {
			return &credentials.StorageCredential{Type: kind}
		}
	}
	return &credentials.StorageCredential{}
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

// withoutYielded leaves out the claims of the dropped external tables that give way to
// the caller, who could manage them or the last table to have had their path.
func (v *view) withoutYielded(claims []*node) []*node {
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
		v.err = cmp.Or(v.err, v.attach(last))
		return v.managesDropped(last)
	})
}

// inTheWayOfFiles leaves of some claims those that keep the caller from the files. A
// dropped table with a policy gives way to nobody there.
func (v *view) inTheWayOfFiles(claims []*node) []*node {
	if slices.ContainsFunc(claims, (*node).isDroppedExternal) {
		firm := v.withoutYielded(claims)
		return slices.DeleteFunc(claims, func(n *node) bool { return !slices.Contains(firm, n) && !n.Table.hasPolicy() })
	}
	return claims
}

// claimsOver lists the objects whose storage is loc or holds it.
func (v *view) claimsOver(loc storage.Location) ([]*node, error) {
	var keys []string
	for at, top := loc, false; !top; at, top = at.Parent(), at.Parent() == at {
		if len(at.Path()) <= 2*maxPathLength { // not even a managed table's is longer
			keys = append(keys, pathKey(at))
		}
	}
	among, list := v.tx.Among("$1", keys)
	return v.claiming(`path `+among, list)
}

// claimsBelow lists the objects whose storage lies inside loc.
func (v *view) claimsBelow(loc storage.Location) ([]*node, error) {
	key := pathKey(loc)
	return v.claiming(`path > $1 AND path < $2`, key, strings.TrimSuffix(key, "/")+"0") // "0" follows "/"
}

func (v *view) claiming(where string, args ...any) ([]*node, error) {
	nodes, err := v.nodes(where, args...)
	return slices.DeleteFunc(nodes, func(n *node) bool { return !n.claims() }), err
}

// reserved lists the metastore's own storage.
func (m *Metastore) reserved() []storage.Location {
	return slices.DeleteFunc([]storage.Location{m.root, m.folder}, storage.Location.IsZero)
}

// checkFree refuses a new claim of n that overlaps another. A location may hold
// anything but a location. The caller must have been allowed the place.
func (v *view) checkFree(n *node, loc storage.Location) error {
	if len(loc.URL()) > maxPathLength {
		return invalidf("the URL of a location has at most %d characters", maxPathLength)
	}
	over, err := v.claimsOver(loc)
	if err != nil {
		return err
	}
	below, err := v.claimsBelow(loc)
	if err != nil {
		return err
	}
	for _, own := range v.m.reserved() {
		mayHoldIt := n.kind == KindLocation && (own != v.m.folder || !v.isRemote())
		if own.Contains(loc) || loc.Contains(own) && !mayHoldIt {
			return inUsef("%s overlaps the metastore's own storage", loc)
		}
	}
	over, below = v.withoutYielded(over), v.withoutYielded(below)
	for i, other := range slices.Concat(over, below) {
		holdsUs := i < len(over)
		switch {
		case other.id == n.id:
		case other.kind == KindLocation && n.kind != KindLocation && holdsUs:
		case n.kind == KindLocation && other.kind != KindLocation && (!holdsUs || other.path == n.path):
		case n.Table == nil && other.Table != nil && other.Table.Managed && !holdsUs: // left by an earlier catalog
		default:
			return v.overlap(loc, other)
		}
	}
	return nil
}

func (v *view) overlap(loc storage.Location, other *node) error {
	if err := v.attach(other); err != nil {
		return err
	}
	what := other.kind.withArticle()
	switch {
	case other.state == live && v.sees(other):
		what = other.securable().String()
	case other.state == staged:
		what += " that is being created, or whose creation was interrupted less than a day ago"
	case other.state == dropped:
		what = "a dropped table that can still be brought back"
	}
	return inUsef("%s overlaps the storage of %s", loc, what)
}

// covering returns the external location that holds loc, or nil.
func (v *view) covering(loc storage.Location) (*node, error) {
	over, err := v.claimsOver(loc)
	if i := slices.IndexFunc(over, func(n *node) bool { return n.kind == KindLocation }); err == nil && i >= 0 {
		return over[i], v.attach(over[i])
	}
	return nil, err
}

// requireOnPath is require for the location that covers a path. It names the
// location only to a caller who may see it.
func (v *view) requireOnPath(location *node, loc storage.Location, p Privilege) error {
	if !v.sees(location) {
		return v.refuseUncovered(loc, p)
	}
	if err := v.require(location, p); err != nil {
		return err
	}
	return v.checkNoLink(loc)
}

func (v *view) refuseUncovered(loc storage.Location, p Privilege) error {
	return v.refuse("it lacks %s on an external location that covers %s", p, loc)
}

// locate logs the canonical form of a path: the one given might hold a password.
func (v *view) locate(path string) (storage.Location, error) {
	loc, err := v.m.locate(path, v.isRemote())
	if err != nil {
		return loc, invalidf("%v", err)
	}
	v.event.Detail = loc.String()
	return loc, nil
}

func (v *view) claimManagedStorage(n *node, path string) error {
	loc, err := v.locate(path)
	if err != nil {
		return err
	}
	location, err := v.covering(loc)
	if err != nil {
		return err
	} else if location == nil {
		return v.refuseUncovered(loc, CreateManagedStorage)
	}
	if err := v.requireOnPath(location, loc, CreateManagedStorage); err != nil {
		return err
	}
	if _, err := v.credentialOf(location, credentials.Write); err != nil {
		return err
	}
	n.path = pathKey(loc)
	return v.checkFree(n, loc)
}

// credentialOf gives what reaches the storage of a location or a credential.
func (v *view) credentialOf(n *node, action credentials.Action) (*credentials.StorageCredential, error) {
	if n.ReadOnly && action == credentials.Write {
		return nil, v.refuse("the storage is read-only, by a setting of its %s", strings.ToLower(string(n.kind)))
	}
	if n.kind == KindCredential {
		return n.Credential, nil
	}
	credential, err := v.byID(n.CredentialID)
	if err != nil {
		return nil, err
	} else if credential == nil {
		return nil, v.refuse("the credential of the storage has been dropped")
	}
	return v.credentialOf(credential, action)
}

// tableCredential gives what reaches a table's files, which are at loc.
func (v *view) tableCredential(table *node, loc storage.Location, action credentials.Action) (*credentials.StorageCredential, error) {
	if table.path == "" {
		return cmp.Or(v.m.rootCredential, ownIdentity(v.m.root)), nil
	}
	location, err := v.covering(loc)
	switch {
	case err != nil:
		return nil, err
	case location != nil:
		return v.credentialOf(location, action)
	case table.CredentialID != "":
		return v.credentialOf(table, action)
	case table.Table.Ambient && v.lendsOwnAccess():
		return ownIdentity(loc), nil
	case table.Table.Ambient:
		return nil, v.refuse("a remote caller reaches the table's files only once an external location covers them")
	}
	return nil, v.refuse("no external location covers the table's files any more")
}
