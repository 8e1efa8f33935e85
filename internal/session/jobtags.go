package session

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A job reads its sources at some time between its start and a commit. So its rows have the
// tags of both moments, and count as masked only if they were at both.

// PlanView plans a stored view in a statement, by which its Relation learns what its columns are
// made of. Package query sets it. Without that, each may be made of all that the view reads.
var PlanView func(ctx context.Context, st *Statement, view *Relation) error

// A declaredSource is a table, a view or a path in a job's flow.
type declaredSource struct {
	session *Session
	name    string
	atStart *Relation
}

// declaredHeritage adds the tags of the job's flow into a table. A column for which
// that declares nothing is taken to come from the sources' columns of its name.
func (r *run) declaredHeritage(h heritage, find *tagFinder, table *lineage.Dataset) {
	flow := r.flowInto(table)
	if flow == nil {
		return
	}
	for _, dataset := range flow.Sources {
		source := r.sources[dataset]
		now, err := source.now(find.ctx)
		if find.err == nil {
			find.err = err
		}
		add := func(to, from string) {
			h.add(to, find.inColumns([]Column{{source.atStart, from}}))
			if now != nil {
				h.add(to, find.inColumns([]Column{{now, from}}))
			}
		}
		for _, c := range flow.Columns {
			if c.Source == dataset {
				add(c.To, c.From)
			}
		}
		for _, column := range table.Columns {
			isDeclared := func(c lineage.Derivation) bool { return strings.EqualFold(c.To, column.Name) }
			if !slices.ContainsFunc(flow.Columns, isDeclared) {
				add(column.Name, column.Name)
			}
		}
	}
}

// now gives nil if the source has no tags, or can no longer be read. It opens no untagged table.
func (d declaredSource) now(ctx context.Context) (*Relation, error) {
	if metastore.IsPath(d.name) { // whose table is looked up at each commit
		return nil, nil
	}
	r := &Relation{session: d.session, personal: new(atomic.Bool)}
	t, err := r.find(ctx, Ref{Table: d.name})
	if err == nil && t != nil && t.tagged() == nil {
		return nil, nil
	}
	st := d.session.Begin("")
	if err == nil {
		r, err = st.Open(ctx, Ref{Table: d.name}, nil)
	}
	if err == nil {
		err = st.traceView(ctx, r)
	}
	if err != nil {
		return nil, unlessUnreadable(err)
	}
	return r, nil
}

// unlessUnreadable drops an error which shows that the principal can get no rows of a source.
func unlessUnreadable(err error) error {
	for _, kind := range []error{fs.ErrPermission, metastore.ErrNotFound, metastore.ErrInvalid, delta.ErrNoTable} {
		if errors.Is(err, kind) {
			return nil
		}
	}
	return err
}

// traceView has a relation that is a view know what its columns are made of.
func (st *Statement) traceView(ctx context.Context, view *Relation) error {
	if view.View == nil || view.upstream != nil {
		return nil
	} else if PlanView != nil && PlanView(ctx, st, view) == nil {
		return nil
	}
	var all []Column
	for _, parts := range syntax.NamesIn(view.View.SQL).Tables {
		read, err := st.Open(ctx, view.View.refTo(parts), view)
		if err == nil {
			err = st.traceView(ctx, read)
		}
		if unlessUnreadable(err) != nil {
			return err
		} else if err == nil {
			for _, name := range types.ColumnNames(read.Schema) {
				all = append(all, Column{read, name})
			}
		}
	}
	view.Derive(func(column string) []Column {
		if view.Schema.NumFields() > 0 && types.ColumnIndex(view.Schema, column) < 0 {
			return nil
		}
		return all
	})
	return nil
}

// refTo completes a name in the view's SQL.
func (v *View) refTo(parts []string) Ref {
	if last := parts[len(parts)-1]; len(parts) == 2 && metastore.IsPath(last) {
		return Ref{Table: last, Format: parts[0]}
	}
	full := slices.Concat([]string{v.Catalog, v.Schema}[:max(3-len(parts), 0)], parts)
	return Ref{Table: strings.ToLower(strings.Join(full, "."))}
}
