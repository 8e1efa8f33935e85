package tables

import (
	"context"
	"slices"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// parsePartition takes PARTITION (column = value, …), if it comes next. With
// dynamic, a column may come without a value.
func parsePartition(p *syntax.Parser, dynamic bool) []assignment {
	if !p.Accept("partition") {
		return nil
	}
	return bracketed(p, func(p *syntax.Parser) assignment {
		a := assignment{column: parseName(p)}
		if !dynamic || p.At("=") {
			p.Expect("=")
			a.value = parseExpression(p)
		}
		return a
	})
}

// staticPartition checks a PARTITION clause. It gives the columns that have a
// value, under their own names, with the value cast to their type.
func (t *target) staticPartition(partition []assignment) ([]assignment, error) {
	var static []assignment
	seen := map[string]bool{}
	for _, a := range partition {
		column, err := t.column(a.column)
		switch {
		case err != nil:
			return nil, err
		case !slices.Contains(t.PartitionBy, column.Name):
			return nil, stmt.At(a.column.at, stmt.Invalidf("%s is not partitioned by %s", t.Name, column.Name))
		case seen[column.Name]:
			return nil, stmt.At(a.column.at, stmt.Invalidf("PARTITION names %s twice", column.Name))
		}
		if seen[column.Name] = true; a.value.Node != nil {
			a.column.parts, a.value.Node = []string{column.Name}, cast(a.value.Node, column.Type, a.value.Start)
			static = append(static, a)
		}
	}
	return static, nil
}

// partitionPredicate is true for the rows of the partitions that a clause names,
// or "" if it gives no value.
func (t *target) partitionPredicate(ctx context.Context, r *rewriter, partition []assignment) (string, error) {
	static, err := t.staticPartition(partition)
	if err != nil || len(static) == 0 {
		return "", err
	}
	var tests []*syntax.Node
	for _, a := range static {
		// Alone first, so that a name is refused and not taken for a column.
		if _, err := newRewriter(r.state).constant(ctx, a.value.Node, a.value.Type); err != nil {
			return "", err
		}
		column := &syntax.Node{Kind: syntax.Column, Offset: a.column.at, Path: a.column.parts}
		tests = append(tests, operator("<=>", a.column.at, column, a.value.Node))
	}
	all := tests[0]
	if len(tests) > 1 {
		all = operator("and", all.Offset, tests...)
	}
	text, _, err := r.text(ctx, all)
	return text, err
}
