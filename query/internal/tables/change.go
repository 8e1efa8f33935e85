package tables

import (
	"cmp"
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

// A change is an UPDATE or, if it sets nothing, a DELETE.
type change struct{ *ast.Change }

// everyRow is the predicate of a change without one.
var everyRow seam.Expression = seam.Text{SQL: "true"}

func (c change) run(ctx context.Context, s *state) (*stmt.Result, error) {
	t, err := openToWrite(ctx, s, c.Table, c.Verb)
	if err != nil {
		return nil, err
	}
	a := &assigner{target: t}
	if len(c.Set) > 0 {
		if a, err = t.newAssigner(ctx, s); err != nil {
			return nil, err
		}
	}
	set, err := a.assignAll(ctx, s, c.Set, t.side(), t.side())
	var where seam.Expression
	if err == nil {
		where, err = s.predicate(ctx, c.Where.Node, t.side())
	}
	switch where = cmp.Or(where, everyRow); {
	case needsQuery(err):
		return c.runByQuery(ctx, s, a)
	case err != nil:
		return nil, err
	case len(set) == 0:
		done, err := delta.Internal(t.table).Delete(ctx, where)
		if err != nil {
			return nil, err
		}
		return counts("num_affected_rows", done.RowsDeleted), nil
	}
	s.Governed.WillWrite(a.flow)
	done, err := delta.Internal(t.table).Update(ctx, set, where)
	if err != nil {
		return nil, err
	}
	t.wrote(ctx, s, done.Outcome, a.flow)
	return counts("num_affected_rows", done.RowsUpdated), nil
}

func truncate(ctx context.Context, s *state, x *ast.Truncate) error {
	t, err := openToWrite(ctx, s, x.Table, "TRUNCATE")
	if err != nil {
		return err
	}
	where, err := t.partitionPredicate(ctx, s, x.Partition)
	if err == nil && where == nil {
		_, err = t.table.Truncate(ctx)
	} else if err == nil {
		_, err = delta.Internal(t.table).Delete(ctx, where)
	}
	return err
}

// An assigner prepares the SET lists of one statement, and gathers their lineage.
type assigner struct {
	*target
	// origins has the lineage of each column of the target, and then of the source.
	origins [2][][]session.Column
	flow    session.Flow
}

// newAssigner pins the target, which makes it known to lineage.
func (t *target) newAssigner(ctx context.Context, s *state) (*assigner, error) {
	relation, err := s.Governed.Open(ctx, session.Ref{Table: t.Name}, nil)
	a := &assigner{target: t, flow: session.Flow{Columns: map[string][]session.Column{}}}
	a.origins[0] = columnsOf(relation, t.Schema)
	return a, stmt.At(t.ref.Start, err)
}

// columnsOf gives the lineage of columns that are read from a relation as they are.
func columnsOf(r *session.Relation, columns *arrow.Schema) (origins [][]session.Column) {
	for _, name := range types.ColumnNames(columns) {
		origins = append(origins, []session.Column{{Relation: r, Name: name}})
	}
	return origins
}

// assignAll takes a list whose columns are among settable, and whose values see some sides.
func (a *assigner) assignAll(ctx context.Context, s *state, list []ast.Assignment, settable expr.Input, sees ...expr.Input) (set []seam.Assignment, err error) {
	set = make([]seam.Assignment, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		set[i], err = a.assign(ctx, s, list[i], settable, sees...)
	}
	return set, err
}

func (a *assigner) assign(ctx context.Context, s *state, x ast.Assignment, settable expr.Input, sees ...expr.Input) (set seam.Assignment, err error) {
	found := expr.Resolve(x.Column.Parts, settable)
	if len(found) == 0 {
		return set, a.noColumn(x.Column)
	}
	set.Column = quotePath(found[0].Path)
	value, err := s.rowExpr(ctx, x.Value.Node, sees...)
	if err != nil {
		return set, err
	}
	if !isDefault(x.Value.Node) || len(value.reads) > 0 { // a column of that name wins
		set.Value = value
	}
	origins := s.resultsIn(x.Value.Node)
	for _, r := range value.reads {
		origins = append(origins, a.origins[r.Input][r.Column]...)
	}
	a.note(settable.Schema.Field(found[0].Column).Name, origins)
	return set, nil
}

func (a *assigner) note(column string, origins []session.Column) {
	a.flow.Columns[column] = append(a.flow.Columns[column], origins...)
}
