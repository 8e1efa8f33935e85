package infoschema

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
)

// A walk is one pass over the objects that a table describes.
type walk struct {
	ctx        context.Context
	table      *Table
	session    *session.Session
	conditions []*expr.Expr // that every wanted row meets
	emit       func(row ...any) error
}

// An object is one that a walk met, with the parts of its name.
type object struct {
	*catalog.Object
	parts  []string
	grants []catalog.Grant // if they were asked for
}

// each makes the rows of a table from the objects of one kind.
func each(kind catalog.Kind, rows func(*walk, object) error) func(*walk) error {
	return func(w *walk) error {
		return w.visit(kind, false, func(o object) error { return rows(w, o) })
	}
}

// eachWithGrants is each for rows that are about grants.
func eachWithGrants(kind catalog.Kind, rows func(*walk, object) error) func(*walk) error {
	return func(w *walk) error {
		return w.visit(kind, true, func(o object) error { return rows(w, o) })
	}
}

func (w *walk) list(kind catalog.Kind, parent string, withGrants bool) iter.Seq2[catalog.ObjectGrants, error] {
	if withGrants {
		return metastore.All(w.ctx, func(ctx context.Context, opts *catalog.PageOptions) (*catalog.Page[catalog.ObjectGrants], error) {
			return w.session.ListGrants(ctx, kind, parent, opts)
		})
	}
	return func(yield func(catalog.ObjectGrants, error) bool) {
		w.session.Objects(w.ctx, kind, parent)(func(o *catalog.Object, err error) bool { return yield(catalog.ObjectGrants{Object: o}, err) })
	}
}

// visit meets the objects that the reader sees, except those whose names rule
// them out. It does not look into a catalog or schema that is ruled out.
func (w *walk) visit(kind catalog.Kind, withGrants bool, meet func(object) error) error {
	inside := func(parent string) error {
		for found, err := range w.list(kind, parent, withGrants) {
			if parent != "" && metastore.IsOutOfSight(err) {
				return nil
			} else if err != nil {
				return err
			}
			if o := (object{found.Object, strings.Split(found.Name, "."), found.Grants}); w.wants(o) {
				if err := meet(o); err != nil {
					return err
				}
			}
		}
		return nil
	}
	switch container := metastore.ContainerOf(kind); {
	case container != catalog.KindMetastore:
		return w.visit(container, false, func(parent object) error { return inside(parent.Name) })
	case kind == catalog.KindMetastore:
		top, err := w.session.Get(w.ctx, catalog.TheMetastore())
		o := object{Object: top}
		if err == nil && withGrants {
			o.grants, err = w.session.Grants(w.ctx, top.Securable)
		}
		if err != nil {
			return err
		}
		return meet(o)
	}
	return inside("")
}

// wants is false if no row about the object, or anything in it, can be wanted.
func (w *walk) wants(o object) bool {
	if own := w.table.Name[0]; o.Kind == catalog.KindCatalog && own != System && own != o.Name {
		return false
	}
	names := w.table.definition.names
	names = names[:min(len(names), len(o.parts))]
	row := make([]arrow.Array, w.table.Schema.NumFields())
	for i, column := range names {
		row[column] = arrays.Repeat(arrow.BinaryTypes.String, o.parts[i], 1)
	}
	for _, condition := range w.conditions {
		if slices.ContainsFunc(condition.Columns(), func(column int) bool { return row[column] == nil }) {
			continue
		}
		// A failure is left to the whole predicate, which may never reach this part.
		if matched, err := condition.Select(row, 1); err == nil && len(matched) == 0 {
			return false
		}
	}
	return true
}
