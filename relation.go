package levee

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/governed"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/metastore/policy"
)

// A relation is the Source of a governed.Relation.
type relation struct {
	session *Session
	version *version // nil for a view
	dataset *lineage.Dataset
	// through are the views that lead here, outermost first. A view is the last of its own.
	through  []*catalog.Object
	borrowed bool
	// personal is set once the outermost view is known to depend on who reads it. All
	// that lies in that view shares it.
	personal *atomic.Bool
}

func viewsTo(in *governed.Relation) []*catalog.Object {
	if in == nil {
		return nil
	}
	return in.Source.(*relation).through
}

func (st *statement) Open(ctx context.Context, ref governed.Ref, in *governed.Relation) (*governed.Relation, error) {
	if strings.EqualFold(ref.Format, "delta") {
		ref.Format = ""
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	key, plain := openKey{ref.Table, in}, ref.Format == "" && ref.Version == nil && ref.AsOf == nil
	if known := st.opened[key]; plain && known != nil {
		return known, nil
	}
	r := &relation{session: st.session, through: viewsTo(in), borrowed: in != nil && in.Borrowed, personal: new(atomic.Bool)}
	if in != nil {
		r.personal = in.Source.(*relation).personal
	}
	found, t, err := r.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	if t != nil {
		t.inView = in != nil
		if r.version, err = st.pin(ctx, t, ref); err != nil {
			return nil, r.conceal(ctx, err)
		}
		found.Location, found.Schema, r.dataset = t.scope.Location().URL(), r.version.shownColumns(), r.version.dataset()
	}
	if found.Source, found.Borrowed = r, r.borrowed; plain {
		st.opened[key] = found
	}
	if in != nil {
		view := in.Source.(*relation).dataset
		view.Reads = append(view.Reads, r.dataset)
	}
	return found, nil
}

// find gives no target for a view.
func (r *relation) find(ctx context.Context, ref governed.Ref) (*governed.Relation, *target, error) {
	s := r.session
	if isPath(ref.Table) {
		scope, borrowed, err := s.lake.door.Path(ctx, s.client, r.through, ref.Table)
		r.borrowed = r.borrowed || borrowed
		t := &target{lake: s.lake, name: ref.Table, scope: scope}
		if ref.Format != "" {
			t.files = &catalog.TableInfo{Format: strings.ToLower(ref.Format), Options: ref.Options}
		}
		return &governed.Relation{Name: ref.Table}, t, err
	}
	resolved, found, err := s.lake.door.Relation(ctx, s.client, r.through, ref.Table)
	if err != nil {
		return nil, nil, err
	}
	if r.borrowed = r.borrowed || found.Borrowed; found.View == nil {
		return found, s.targetOf(resolved), nil
	}
	if ref.Version != nil || ref.AsOf != nil {
		return nil, nil, r.conceal(ctx, fmt.Errorf("levee: %s is a view, and has no versions: %w", found.Name, errors.ErrUnsupported))
	}
	if policy.AsksWhoReads(found.View.SQL, found.View.Seen) {
		r.personal.Store(true)
	}
	r.through, r.dataset = append(slices.Clip(r.through), resolved.Object), viewDataset(resolved.Object)
	return found, nil, nil
}

// pin opens a table at the version that the statement saw first.
func (st *statement) pin(ctx context.Context, t *target, ref governed.Ref) (*version, error) {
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
		for i := range v.rules.Covered(v.columns, slices.Collect(maps.Keys(v.rules.Masks))) {
			fields[i].Nullable = true
		}
	}
	return arrow.NewSchema(fields, nil)
}

func (r *relation) Scan(ctx context.Context, opts governed.ScanOptions) (array.RecordReader, error) {
	if r.version == nil {
		return nil, errors.New("levee: a view has no rows of its own")
	}
	if r.personal.Load() {
		r.session.partial.note(r.version.target, nil)
	}
	rows, err := r.version.scan(ctx, &ScanOptions{Columns: opts.Columns, Where: opts.Where, Args: opts.Args, Limit: opts.Limit})
	if err != nil || !r.borrowed {
		return rows, r.conceal(ctx, err)
	}
	return concealingReader{rows, func(err error) error { return r.conceal(ctx, err) }}, nil
}

func (r *relation) EstimateRows(ctx context.Context) (total int64, known bool) {
	v := r.version
	if v == nil || v.snapshot == nil || v.rules != nil && v.rules.Filter != nil {
		return 0, false
	}
	for file, err := range v.snapshot.Files(ctx) {
		if err != nil {
			return 0, false
		}
		rows, known := file.Rows()
		if !known {
			return 0, false
		}
		total += rows
	}
	return total, true
}

// conceal replaces an error of a borrowed relation, which may name it or quote a row
// that the view leaves out. Its kind goes to the host's logger.
func (r *relation) conceal(ctx context.Context, err error) error {
	if err == nil || !r.borrowed {
		return err
	}
	view := r.through[0].Name
	r.session.lake.discreet.WarnContext(ctx, "a table behind a view failed", "view", view, "principal", r.session.client.Principal(), "error", err)
	return fmt.Errorf("levee: view %s: %w (it reads with the rights of its owner, so the details are withheld)", view, kindOf(err, "a table behind it cannot be read"))
}

type concealingReader struct {
	array.RecordReader
	conceal func(error) error
}

func (r concealingReader) Err() error { return r.conceal(r.RecordReader.Err()) }
