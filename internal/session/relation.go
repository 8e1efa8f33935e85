package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/types"
)

// A Ref is a reference to a table in a query.
type Ref struct {
	// Table is as a Session takes it: a full name, or a path if it has a slash.
	Table string
	// Format and Options are those of a path. The default is Delta; the columns of
	// another format are inferred.
	Format  string
	Options map[string]string
	// Version, or else AsOf, reads a Delta table as it was.
	Version *int64
	AsOf    *time.Time
}

// A Relation is a table at one version, or a view.
type Relation struct {
	// Name is the full name in lower case, or the path.
	Name string
	// Location is the URL of a table's files, as storage.Location.URL spells it.
	Location string
	// Schema has the table's columns, or those that the view was stored with. A
	// masked column is nullable.
	Schema *arrow.Schema
	// View is nil for a table.
	View *View
	// Borrowed is set if the reader reaches the relation only by an owner's rights.
	// No error may then show its name, its columns or its values. Those of Open and
	// Scan do not.
	Borrowed bool

	session *Session
	version *version // nil for a view
	travels bool
	dataset *lineage.Dataset // nil for what lineage does not record
	// upstream gives what a column is made of, where there is no version.
	upstream func(column string) []Column
	// through are the views that lead here, outermost first. A view is the last of its own.
	through []*metastore.Object
	// personal is set once the outermost view is known to depend on who reads it. All
	// that lies in that view shares it.
	personal *atomic.Bool

	estimating sync.Once
	estimate   *estimate // nil if there is none
}

// A View is a stored query.
type View struct {
	SQL string
	// Catalog and Schema complete the names in SQL.
	Catalog, Schema string
	// Seen is that of the metastore.ViewDefinition.
	Seen map[string]*arrow.Schema
}

func viewsTo(in *Relation) []*metastore.Object {
	if in == nil {
		return nil
	}
	return in.through
}

// Open finds a table, a view or a path, and pins it: however often and by
// whatever way the statement opens a Delta table, it gets one version.
//
// in is the view whose stored SQL has the reference, or nil if the statement
// itself has. Nothing else may ever be opened in a view: it goes by the rights
// of the view's owner. Open refuses cycles of views, and deep nesting.
func (st *Statement) Open(ctx context.Context, ref Ref, in *Relation) (*Relation, error) {
	if strings.EqualFold(ref.Format, "delta") {
		ref.Format = ""
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	key, plain := openKey{ref.Table, in}, ref.Format == "" && ref.Version == nil && ref.AsOf == nil
	if known := st.opened[key]; plain && known != nil {
		return known, nil
	}
	r := &Relation{session: st.session, through: viewsTo(in), Borrowed: in != nil && in.Borrowed, personal: new(atomic.Bool)}
	if in != nil {
		r.personal = in.personal
	}
	t, err := r.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	if t != nil {
		t.inView, r.travels = in != nil, ref.Version != nil || ref.AsOf != nil
		if r.version, err = st.pin(ctx, t, ref); err != nil {
			return nil, r.conceal(ctx, err)
		}
		r.Location, r.Schema, r.dataset = t.scope.Location().URL(), r.version.shownColumns(), r.version.dataset()
	}
	if plain {
		st.opened[key] = r
	}
	if in != nil {
		in.dataset.Reads = append(in.dataset.Reads, r.dataset)
	}
	return r, nil
}

// find gives no target for a view.
func (r *Relation) find(ctx context.Context, ref Ref) (*target, error) {
	s := r.session
	if metastore.IsPath(ref.Table) {
		scope, borrowed, err := metastore.ResolvePath(ctx, s.client, r.through, ref.Table)
		r.Name, r.Borrowed = ref.Table, r.Borrowed || borrowed
		t := &target{lake: s.lake, name: ref.Table, scope: scope}
		if ref.Format != "" {
			t.files = &metastore.TableInfo{Format: strings.ToLower(ref.Format), Options: ref.Options}
		}
		return t, err
	}
	found, err := metastore.ResolveRelation(ctx, s.client, r.through, ref.Table)
	if err != nil {
		return nil, err
	}
	if r.Name, r.Borrowed = found.Name, r.Borrowed || found.Borrowed; found.View == nil {
		return s.targetOf(found), nil
	}
	if ref.Version != nil || ref.AsOf != nil {
		return nil, r.conceal(ctx, fmt.Errorf("levee: %s is a view, and has no versions: %w", found.Name, errors.ErrUnsupported))
	}
	r.View = &View{SQL: found.View.SQL, Catalog: found.View.Catalog, Schema: found.View.Schema}
	if r.Schema, r.View.Seen, err = metastore.ViewSchemas(found.View); err != nil {
		return nil, r.conceal(ctx, err)
	}
	if policy.AsksWhoReads(r.View.SQL, r.View.Seen) {
		r.personal.Store(true)
	}
	r.through, r.dataset = append(slices.Clip(r.through), found.Object), viewDataset(found.Object)
	return nil, nil
}

// pin opens a table at the version that the statement saw first.
func (st *Statement) pin(ctx context.Context, t *target, ref Ref) (*version, error) {
	if t.files != nil && t.files.Schema == nil {
		if err := t.inferColumns(ctx); err != nil {
			return nil, err
		}
	}
	key, travels := t.scope.Location().URL(), ref.Version != nil || ref.AsOf != nil
	pinned, isPinned := st.versions[key]
	if !isPinned || travels || t.files != nil {
		v, err := t.openVersion(ctx, &ScanOptions{Version: ref.Version, AsOf: ref.AsOf})
		if err == nil && v.snapshot != nil && !travels {
			st.versions[key] = v.snapshot.Version()
		}
		return v, err
	}
	return t.openAt(ctx, func(table *delta.Table, ctx context.Context) (*delta.Snapshot, error) {
		return table.SnapshotAt(ctx, pinned)
	})
}

// inferColumns gives the files at a path types that fit all their rows.
func (t *target) inferColumns(ctx context.Context) error {
	source, err := t.openFiles()
	if err != nil {
		return err
	}
	files, err := source.Files(ctx)
	if err != nil {
		return err
	}
	if t.files.Schema, err = source.Schema(ctx, files); err == nil {
		t.files.Schema, err = source.Widen(ctx, files, t.files.Schema)
	}
	return err
}

// shownColumns are the table's, but that a mask may give null.
func (v *version) shownColumns() *arrow.Schema {
	fields := v.columns.Fields()
	if v.rules != nil {
		for i := range v.rules.Masked(v.columns) {
			fields[i].Nullable = true
		}
	}
	return arrow.NewSchema(fields, nil)
}

// CanFail reports whether a scan of a table's columns may fail for what some rows hold, or where
// they lie, though no file is damaged. An earlier version may have lost files to VACUUM.
func (r *Relation) CanFail(ctx context.Context, columns []string) bool {
	v := r.version
	if r.travels || v.rules == nil {
		return r.travels
	}
	shown := make([]int, len(columns))
	for i, name := range columns {
		shown[i] = types.ColumnIndex(v.columns, name)
	}
	enforcer, err := v.rules.Reading(ctx, v.functions()).Compile(v.columns)
	return err != nil || enforcer.CanFail(shown)
}

// Scan is Session.Scan at the relation's version: the row filter and the masks come
// first, and they and current_user() describe the reader. It records no lineage.
func (r *Relation) Scan(ctx context.Context, opts *ScanOptions) (array.RecordReader, error) {
	if r.version == nil {
		return nil, errors.New("levee: a view has no rows of its own")
	}
	if r.personal.Load() {
		r.session.partial.note(r.version.target, readStep{personal: true})
	}
	rows, err := r.version.scan(ctx, opts)
	if err != nil || !r.Borrowed {
		return rows, r.conceal(ctx, err)
	}
	return exec.Explained(rows, func(err error) error { return r.conceal(ctx, err) }), nil
}
