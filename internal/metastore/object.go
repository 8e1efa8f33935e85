package metastore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// An Object describes a thing in the metastore. It is the caller's own copy.
type Object struct {
	// Securable has the full name, in lower case.
	Securable
	// ID stays the same through renames.
	ID                   string
	Owner                credentials.Principal
	Comment              string
	CreatedAt, UpdatedAt time.Time
	CreatedBy, UpdatedBy credentials.Principal
	// Tags are its own, by key.
	Tags []Tag

	// Location is a table's files, an external location's URL, or the managed
	// storage of the metastore, a catalog or a schema. Otherwise it is zero.
	Location storage.Location
	// ReadOnly is of an external location or a storage credential.
	ReadOnly bool
	// CredentialName is that of an external location, for a caller who may see
	// the credential or manage the location.
	CredentialName string
	// AuditRetention is the metastore's, and zero if it keeps its audit log for ever.
	AuditRetention time.Duration

	// The one for the object's kind is set, if there is one.
	Table      *TableInfo
	View       *ViewDefinition
	Function   *FunctionDefinition
	Credential *credentials.StorageCredential
}

// TableInfo is what the metastore knows of a table.
type TableInfo struct {
	Managed bool
	// Format is in lower case, such as "delta" or "csv". Options are its reader's.
	Format  string
	Options map[string]string
	// Schema is nil for a Delta table, whose log has it.
	Schema *arrow.Schema
	// SingleFile marks a table over one file, which cannot be written.
	SingleFile bool
	RowFilter  *Policy
	// Masks are by column name, in lower case.
	Masks map[string]Policy
	// TagPolicies are the filters and masks that its tags call for: all for a caller who
	// manages it, and for another those that bind the caller. RowFilter and Masks are its own.
	TagPolicies []AppliedPolicy
	// ColumnTags are by column name, in lower case. They outlast a column that a replacement leaves out.
	ColumnTags map[string][]Tag
}

// A Column is a view's column or a function's parameter.
type Column struct {
	Name string `json:"name"`
	// Type is in SQL, such as "decimal(9,2)".
	Type    string `json:"type"`
	Comment string `json:"comment,omitempty"`
}

// A ViewDefinition is a stored query.
type ViewDefinition struct {
	SQL     string   `json:"sql"`
	Columns []Column `json:"columns,omitempty"`
	// Catalog and Schema complete the names in SQL. They default to the view's own
	// at its creation.
	Catalog string `json:"catalog,omitempty"`
	Schema  string `json:"schema,omitempty"`
	// Reads names the tables and views in it, in full. Its creator needs SELECT on
	// them. The list gives no access: each read checks what SQL really names.
	Reads []string `json:"reads,omitempty"`
	// Calls names the functions in it, in full. Its creator needs EXECUTE on them.
	Calls []string `json:"calls,omitempty"`
	// Seen has the columns that each table, view and path in SQL had, so that *
	// keeps its meaning. It is never given back: the view may hide those columns.
	Seen map[string][]Column `json:"seen,omitempty"`
}

// FieldsOf keeps the lengths in the types, as in varchar(10).
func FieldsOf(columns []Column) (types.Fields, error) {
	fields := make(types.Fields, len(columns))
	for i, column := range columns {
		t, err := syntax.ParseSizedType(column.Type)
		if err != nil {
			return nil, Invalidf("column %q: %v", column.Name, err)
		}
		if fields[i] = (types.Field{Name: column.Name, Type: t, Nullable: true}); column.Comment != "" {
			fields[i].Metadata = fields[i].Metadata.With(types.CommentKey, column.Comment)
		}
	}
	return fields, nil
}

func schemaOf(columns []Column) (*arrow.Schema, error) {
	fields, err := FieldsOf(columns)
	return fields.Unsized().Arrow(), err
}

// Get describes an object that the caller may see.
func (c *Client) Get(ctx context.Context, s Securable) (*Object, error) {
	return c.readObject(ctx, "DESCRIBE", s, func(tx *txn) (*node, error) { return tx.find(s) })
}

// GetByID is Get by an object's ID. One that the caller may not see is not found.
func (c *Client) GetByID(ctx context.Context, id string) (*Object, error) {
	return c.readObject(ctx, "DESCRIBE", Securable{}, func(tx *txn) (*node, error) { return tx.findByID(id) })
}

func (tx *txn) findByID(id string) (n *node, err error) {
	if tx.event.Detail = id; uuid.Validate(id) == nil {
		if n, err = tx.byID(id); err != nil {
			return nil, err
		}
	}
	if n == nil || n.state != live || !tx.sees(n) {
		return nil, notFound(fmt.Sprintf("an object with the id %.100q", id))
	}
	tx.event.Object, tx.event.ObjectID, tx.event.Detail = n.securable(), n.id, ""
	return n, nil
}

// readObject may run do twice.
func (c *Client) readObject(ctx context.Context, action string, s Securable, do func(*txn) (*node, error)) (o *Object, err error) {
	err = c.check(ctx, action, s, describing(&o, do))
	return orNil(o, err)
}

func (c *Client) changeObject(ctx context.Context, action string, s Securable, do func(*txn) (*node, error)) (o *Object, err error) {
	err = c.change(ctx, action, s, describing(&o, do))
	return orNil(o, err)
}

func describing(into **Object, do func(*txn) (*node, error)) func(*txn) error {
	return func(tx *txn) error {
		n, err := do(tx)
		if err == nil && n != nil {
			tx.event.ObjectID, *into = n.id, tx.describe(n)
		}
		return err
	}
}

func (tx *txn) describe(n *node) *Object {
	o := &Object{
		Securable: n.securable(), ID: n.id, Owner: tx.nameOf(n.ownerID), Comment: n.Comment,
		CreatedAt: time.UnixMilli(n.CreatedAt).UTC(), CreatedBy: n.CreatedBy,
		UpdatedAt: time.UnixMilli(n.UpdatedAt).UTC(), UpdatedBy: n.UpdatedBy,
		ReadOnly: n.ReadOnly, CredentialName: tx.nameByID(n.CredentialID, n), Function: n.Function, Tags: n.Tags,
		AuditRetention: time.Duration(n.AuditMillis) * time.Millisecond,
	}
	o.Location, _ = tx.m.locationOf(n) // one broken path must not fail a list; using it says why

	if n.View != nil {
		o.View = new(*n.View)
		o.View.Seen = nil
	}
	if n.Credential != nil && (n.kind == KindCredential || tx.isAdmin()) { // else it is the root's
		o.Credential = n.Credential
	}
	if t := n.Table; t != nil {
		o.Table = &TableInfo{Managed: t.Managed, Format: t.Format, Options: t.Options, SingleFile: t.SingleFile, ColumnTags: t.tagsByColumn()}
		o.Table.RowFilter, o.Table.Masks = tx.describePolicies(n)
		o.Table.TagPolicies = tx.describeTagPolicies(n)
		if t.Schema != "" {
			fields, err := types.ParseJSON(t.Schema)
			o.Table.Schema, tx.err = fields.Arrow(), cmp.Or(tx.err, err)
		}
	}
	return o
}

// nameByID names an object that user refers to. It gives "" if that has been
// dropped, or if the caller may neither see it nor manage user.
func (tx *txn) nameByID(id string, user *node) string {
	if id == "" {
		return ""
	}
	n, err := tx.byID(id)
	if tx.err = cmp.Or(tx.err, err); n == nil || n.state != live || !tx.sees(n) && !tx.may(Manage, user) {
		return ""
	}
	return n.fullName()
}
