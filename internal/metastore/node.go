package metastore

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/storage"
)

// The states of an object. Those of a table are:
//
//	staged → live → dropped → live (UNDROP)
//	staged or dropped, once expired → purging → gone
//
// Its row exists before its first file does and until its last one is gone, so
// no crash leaves files that the metastore does not know of.
//
// Any other object is live, or retained for a dropped table that needs it.
const (
	staged  = "staged"
	live    = "live"
	dropped = "dropped"
	purging = "purging"

	retained = "retained"
)

// A node is an object as it is stored, in its place in the tree.
type node struct {
	id       string // empty for one that does not exist
	kind     Kind
	parentID string
	name     string
	ownerID  string
	state    string
	expires  int64 // milliseconds
	// path is the URL of the storage that the object claims, and a slash. It is
	// empty for none, and for a managed table under the metastore's root.
	path string
	detail
	// placed is as it was last read or stored.
	placed placement

	parent *node // nil for the metastore, and for a table that outlived its schema under format 1
}

// detail is the part of a node that no query looks into. It is stored as JSON.
type detail struct {
	Comment   string                `json:"comment,omitempty"`
	CreatedAt int64                 `json:"createdAt"`
	CreatedBy credentials.Principal `json:"createdBy"`
	UpdatedAt int64                 `json:"updatedAt"`
	UpdatedBy credentials.Principal `json:"updatedBy"`

	Root           string `json:"root,omitempty"`           // of the metastore, unless it is its own folder
	RecoveryMillis *int64 `json:"recoveryMillis,omitempty"` // of the metastore, a catalog or a schema
	AuditMillis    int64  `json:"auditMillis,omitempty"`    // of the metastore
	// Home is that of the metastore's own database, and FormerRoots are as formerRoots gives them.
	Home        string   `json:"home,omitempty"`
	FormerRoots []string `json:"formerRoots,omitempty"`

	Credential   *credentials.StorageCredential `json:"credential,omitempty"`   // of a credential, or the root's
	CredentialID string                         `json:"credentialId,omitempty"` // of a location, or a table that none covers
	ReadOnly     bool                           `json:"readOnly,omitempty"`

	Remote bool `json:"remote,omitempty"` // of a view or function whose SQL came from a remote caller
	// Callees are what the Calls of a view of format 1 stood for when it was stored, by name.
	Callees map[string]callee `json:"callees,omitempty"`

	Tags     []Tag             `json:"tags,omitempty"`
	Policies []storedTagPolicy `json:"policies,omitempty"` // of a catalog, a schema or a table

	Table    *tableDetail        `json:"table,omitempty"`
	View     *ViewDefinition     `json:"view,omitempty"`
	Function *FunctionDefinition `json:"function,omitempty"`
	Names    *functionNames      `json:"names,omitempty"`
}

type tableDetail struct {
	Managed bool              `json:"managed,omitempty"`
	Format  string            `json:"format"`
	Options map[string]string `json:"options,omitempty"`
	// Schema is in Delta's JSON. A Delta table has none here: its log is the authority.
	Schema     string `json:"schema,omitempty"`
	SingleFile bool   `json:"singleFile,omitempty"`
	// Ambient marks a table that an admin registered where no location covers it.
	Ambient bool `json:"ambient,omitempty"`

	RowFilter *storedPolicy           `json:"rowFilter,omitempty"`
	Masks     map[string]storedPolicy `json:"masks,omitempty"` // by column, in lower case
	// ColumnTags are by column, in lower case.
	ColumnTags map[string]taggedColumn `json:"columnTags,omitempty"`
	// QuarantineOf has the ids of the tables whose bad rows it holds.
	QuarantineOf []string `json:"quarantineOf,omitempty"`
	// SortedByTagged has reads under a tag policy look for the order of the rows in the history.
	SortedByTagged bool `json:"sortedByTagged,omitempty"`
	// Bound is nil for another format than Delta, and until policies of format 1 are first used.
	Bound *binding `json:"bound,omitempty"`
	// Revision counts the changes of its policies and of the column tags that policies test, but not those of their columns' names.
	Revision int64 `json:"revision,omitempty"`

	// Home is that of the copy of a metastore that made it, and empty if the original did.
	Home string `json:"home,omitempty"`
	// Loans are those of a table that is or was a shallow clone.
	Loans []loan `json:"loans,omitempty"`

	// Creation is set while an external table is staged to get its first rows.
	Creation *Creation `json:"creation,omitempty"`

	DroppedAs string `json:"droppedAs,omitempty"` // its full name then
	DroppedAt int64  `json:"droppedAt,omitempty"`
}

func (n *node) exists() bool { return n.id != "" }

func (n *node) fullName() string {
	if n.parent == nil || n.parent.kind == KindMetastore {
		return n.name
	}
	return n.parent.fullName() + "." + n.name
}

func (n *node) securable() Securable { return Securable{n.kind, n.fullName()} }

// pathKey spells a location so that those below it start with it.
func pathKey(loc storage.Location) string {
	if loc.Parent() == loc {
		return loc.URL()
	}
	return loc.URL() + "/"
}

// A row is a node as a query gives it.
type row struct {
	node
	json string
}

const (
	nodeColumns = `id, kind, parent_id, name, owner_id, state, expires_at, path, detail`
	selectNodes = `SELECT ` + nodeColumns + ` FROM levee_objects WHERE `
)

func (r *row) fields() []any {
	return []any{&r.id, &r.kind, &r.parentID, &r.name, &r.ownerID, &r.state, &r.expires, &r.path, &r.json}
}

// nodes returns objects without their parents. Each call decodes them afresh,
// so the caller may change them.
func (tx *txn) nodes(where string, args ...any) ([]*node, error) {
	rows, err := remember(tx, nodesKey(where, args...), func() ([]row, error) {
		return db.All(tx.Tx, (*row).fields, selectNodes+where, args...)
	})
	if err != nil {
		return nil, err
	}
	return decode(rows)
}

func nodesKey(where string, args ...any) string { return fmt.Sprintf("%s %q", where, args) }

func decode(rows []row) ([]*node, error) {
	nodes := make([]*node, len(rows))
	for i, r := range rows {
		if err := json.Unmarshal([]byte(r.json), &r.detail); err != nil {
			return nil, fmt.Errorf("object %s: %w", r.id, err)
		}
		r.placed, nodes[i] = r.placement(), &r.node
	}
	return nodes, nil
}

func (tx *txn) first(where string, args ...any) (*node, error) {
	nodes, err := tx.nodes(where, args...)
	if err != nil || len(nodes) == 0 {
		return nil, err
	}
	return nodes[0], nil
}

const (
	byName = `parent_id = $1 AND namespace = $2 AND name = $3 AND state = 'live'`
	withID = `id = $1`
)

func (tx *txn) top() (*node, error) { return tx.first(byName, "", string(KindMetastore), "") }

// child returns an object of a parent, or a stand-in for one that does not exist.
func (tx *txn) child(parent *node, kind Kind, name string) (n *node, err error) {
	if parent.exists() {
		if n, err = tx.first(byName, parent.id, string(kind.namespace()), name); err != nil {
			return nil, err
		}
	}
	if n == nil {
		n = &node{kind: kind, name: name}
	}
	n.parent = parent
	return n, nil
}

// lookUp follows a name down the tree. It checks no privilege.
func (tx *txn) lookUp(s Securable) (*node, error) {
	parts, err := s.parts()
	if err != nil {
		return nil, err
	}
	n, err := tx.top()
	for i := 0; err == nil && i < len(parts); i++ {
		n, err = tx.child(n, levels[s.Kind][i], parts[i])
	}
	return n, err
}

// byID returns an object in any state, with its parents, or nil.
func (tx *txn) byID(id string) (*node, error) {
	n, err := tx.first(withID, id)
	if err != nil || n == nil {
		return nil, err
	}
	return n, tx.attach(n)
}

func (tx *txn) attach(n *node) (err error) {
	if n.parentID != "" {
		n.parent, err = tx.byID(n.parentID)
	}
	return err
}

func (tx *txn) newNode(kind Kind, parent *node, name string) *node {
	n := &node{id: uuid.NewString(), kind: kind, name: name, ownerID: tx.me.id, state: live, parent: parent}
	if n.CreatedAt, n.CreatedBy = time.Now().UnixMilli(), tx.me.name; parent != nil {
		n.parentID = parent.id
	}
	return n
}

func (tx *txn) insert(n *node) error {
	return tx.store(n, `INSERT INTO levee_objects (id, name, owner_id, state, expires_at, path, detail, parent_id, kind, namespace)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, string(n.kind), string(n.kind.namespace()))
}

func (tx *txn) update(n *node) error {
	return tx.store(n, `UPDATE levee_objects SET name = $2, owner_id = $3, state = $4, expires_at = $5, path = $6, detail = $7, parent_id = $8 WHERE id = $1`)
}

func (tx *txn) store(n *node, statement string, more ...any) error {
	n.UpdatedAt, n.UpdatedBy = time.Now().UnixMilli(), tx.me.name
	text, err := json.Marshal(n.detail)
	if err != nil {
		return err
	}
	if err := tx.Exec(statement, append([]any{n.id, n.name, n.ownerID, n.state, n.expires, n.path, string(text), n.parentID}, more...)...); err != nil {
		return err
	}
	return tx.repin(n)
}

// saveDetail is update for the metastore's own bookkeeping, which is nobody's change.
func (tx *txn) saveDetail(n *node) error {
	text, err := json.Marshal(n.detail)
	if err != nil {
		return err
	}
	return tx.Exec(`UPDATE levee_objects SET detail = $2 WHERE id = $1`, n.id, string(text))
}

// erase takes the object's grants along.
func (tx *txn) erase(n *node) error {
	return tx.Exec(`DELETE FROM levee_objects WHERE id = $1`, n.id)
}
