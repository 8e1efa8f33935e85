package tables

import (
	"context"
	"slices"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

// staticPartition checks a PARTITION clause. It gives the columns that have a
// value, under their own names, with the value cast to their type.
func (t *target) staticPartition(partition []ast.Assignment) ([]ast.Assignment, error) {
	var static []ast.Assignment
	seen := map[string]bool{}
	for _, a := range partition {
		column, err := t.column(a.Column)
		switch {
		case err != nil:
			return nil, err
		case !slices.Contains(t.PartitionBy, column.Name):
			return nil, stmt.At(a.Column.At, stmt.Invalidf("%s is not partitioned by %s", t.Name, column.Name))
		case seen[column.Name]:
			return nil, stmt.At(a.Column.At, stmt.Invalidf("PARTITION names %s twice", column.Name))
		}
		if seen[column.Name] = true; a.Value.Node != nil {
			a.Column.Parts, a.Value.Node = []string{column.Name}, cast(a.Value.Node, column.Type, a.Value.Start)
			static = append(static, a)
		}
	}
	return static, nil
}

// partitionPredicate is true for the rows of the partitions that a clause names,
// or nil if it gives no value.
func (t *target) partitionPredicate(ctx context.Context, s *state, partition []ast.Assignment) (seam.Expression, error) {
	static, err := t.staticPartition(partition)
	if err != nil {
		return nil, err
	}
	var tests []*syntax.Node
	for _, a := range static {
		// Alone first, so that a name is refused and not taken for a column.
		if _, err := s.constant(ctx, a.Value.Node, a.Value.Type); err != nil {
			return nil, err
		}
		tests = append(tests, same(columnNode(a.Column.At, a.Column.Last()), a.Value.Node))
	}
	return s.predicate(ctx, allOf(tests))
}
