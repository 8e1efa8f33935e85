package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/types"
)

// This file says which tags the values have that a principal reads. Only a write asks.

// columnTags gives the tags of what is read from a column.
type columnTags func(column string) []metastore.Tag

func untagged(string) []metastore.Tag { return nil }

// A tagFinder serves one commit, and looks at each source once. After a failure it finds nothing.
type tagFinder struct {
	ctx      context.Context
	versions map[*version]columnTags
	derived  map[Column][]metastore.Tag
	err      error
}

func newTagFinder(ctx context.Context) *tagFinder {
	return &tagFinder{ctx: ctx, versions: map[*version]columnTags{}, derived: map[Column][]metastore.Tag{}}
}

func (f *tagFinder) inVersion(v *version) columnTags {
	if f.versions[v] == nil && f.err == nil {
		f.versions[v], f.err = v.shownTags(f.ctx)
	}
	if f.err != nil {
		return untagged
	}
	return f.versions[v]
}

// inColumns follows those of views and functions down to their tables.
func (f *tagFinder) inColumns(columns []Column) (tags []metastore.Tag) {
	for _, c := range columns {
		found, known := f.derived[c]
		switch r := c.Relation; {
		case known || f.err != nil:
		case r.version != nil:
			found = f.inVersion(r.version)(c.Name)
			f.err = r.conceal(f.ctx, f.err)
		default:
			found = f.inColumns(r.upstream(c.Name))
			f.derived[c] = found
		}
		tags = union(tags, found)
	}
	return tags
}

// inRows takes what the seam.Trace of some rows leads to, or nil.
func (f *tagFinder) inRows(source any) columnTags {
	switch source := source.(type) {
	case *version:
		return f.inVersion(source)
	case *Flow:
		return func(column string) []metastore.Tag { return f.inColumns(source.Columns[column]) }
	}
	return untagged
}

func union[T comparable](items, more []T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// Derive says what each column of a view is made of. A view must be told before a Flow has its columns.
func (r *Relation) Derive(upstream func(column string) []Column) { r.upstream = upstream }

// findTagged gives the table as it was when its files were last asked for, or as it is now for a path.
func (t *target) findTagged(ctx context.Context) (*metastore.Tagged, error) {
	if t.tagged != nil {
		return t.tagged(), nil
	}
	return metastore.TaggedAt(ctx, t.lake.metastore.As(t.scope.Principal()), t.scope.Location())
}

func (v *version) shownTags(ctx context.Context) (columnTags, error) {
	table, err := v.findTagged(ctx)
	if table == nil || err != nil {
		return untagged, err
	}
	if v.id == "" {
		if root, _, err := table.Files(); err != nil || v.snapshot == nil || root.URL() != v.scope.Location().URL() {
			inFiles, err := v.fileTags(ctx, table)
			return inFiles.of, err
		}
	}
	return v.tagsUnderMasks(ctx, table)
}

// tagsUnderMasks gives a column the tags of the stored ones whose values it may show to the reader.
func (v *version) tagsUnderMasks(ctx context.Context, table *metastore.Tagged) (columnTags, error) {
	stored, lost, err := table.Columns(ctx, v.snapshot)
	if err != nil {
		return nil, v.conceal(ctx, err)
	}
	reveals := cmp.Or(v.rules, &policy.Rules{Shape: shapeOf(v.snapshot)}).Reveals(v.columns)
	return func(column string) (tags []metastore.Tag) {
		if i := types.ColumnIndex(v.columns, column); i >= 0 {
			for _, source := range reveals(i) {
				tags = union(union(tags, lost), stored[strings.ToLower(v.columns.Field(source).Name)])
			}
		}
		return tags
	}, nil
}

// shapeOf has only the derived columns of a version, which may be nil.
func shapeOf(snapshot *delta.Snapshot) policy.Shape {
	if snapshot == nil {
		return policy.Shape{}
	}
	return policy.ShapeOf(nil, nil, snapshot.Properties())
}

// fileTags are those of a table's files, when they are read as files.
type fileTags struct {
	// known has the table's columns, by their names and by those that they are stored under.
	known map[string][]metastore.Tag
	// all are for any other column, which may hold anything: a line of text, or the statistics in the log.
	all []metastore.Tag
}

func (f fileTags) of(column string) []metastore.Tag {
	if tags, known := f.known[strings.ToLower(column)]; known {
		return tags
	}
	return f.all
}

// fileTags is for a path that lies in a table.
func (t *target) fileTags(ctx context.Context, table *metastore.Tagged) (found fileTags, err error) {
	root, columns, err := table.Files()
	if err != nil {
		return found, err
	}
	whole := &version{target: &target{lake: t.lake, name: t.name, scope: t.scope.At(root)}, columns: columns}
	if columns == nil {
		if whole, err = whole.openAt(ctx, (*delta.Table).Snapshot); errors.Is(err, delta.ErrNoTable) {
			return fileTags{all: table.All()}, nil
		} else if err != nil {
			return found, err
		}
	}
	tagsOf, err := whole.tagsUnderMasks(ctx, table)
	if err != nil {
		return found, err
	}
	found = fileTags{known: map[string][]metastore.Tag{}, all: table.All()}
	for i, stored := range types.StoredNames(whole.columns) {
		for _, name := range []string{stored, whole.columns.Field(i).Name} {
			found.known[strings.ToLower(name)] = union(found.known[strings.ToLower(name)], tagsOf(whole.columns.Field(i).Name))
		}
	}
	return found, nil
}
