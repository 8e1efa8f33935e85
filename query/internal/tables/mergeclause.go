package tables

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

// A mergeBuilder turns clauses into those of package delta.
type mergeBuilder struct {
	*assigner
	own, source expr.Input
	evolve      bool
}

// nameSides gives each side the user's name for it, for the sake of errors, unless that
// would not tell them apart.
func (b *mergeBuilder) nameSides() error {
	if slices.EqualFunc(b.own.Name, b.source.Name, strings.EqualFold) {
		return stmt.Invalidf("the target and the source have the same name; give one an alias")
	}
	short := func(side expr.Input, otherwise string) string {
		if last := side.Name[len(side.Name)-1]; !strings.ContainsAny(last, `/\`) {
			return last
		}
		return otherwise
	}
	if b.own.Qualifier, b.source.Qualifier = short(b.own, "target"), short(b.source, "source"); strings.EqualFold(b.own.Qualifier, b.source.Qualifier) {
		b.own.Qualifier, b.source.Qualifier = "the target", "the source"
	}
	return nil
}

func (b *mergeBuilder) clause(ctx context.Context, s *state, c *ast.MergeClause) (seam.MergeClause, error) {
	clause, sees := seam.MergeClause{When: c.When, Action: c.Action, All: c.All && c.Except == nil}, c.When.Inputs(b.own, b.source)
	condition, err := s.predicate(ctx, c.Condition.Node, sees...)
	if err != nil {
		return clause, err
	} else if condition != nil {
		clause.Conditions = []seam.Expression{condition}
	}
	if clause.All {
		for _, column := range types.ColumnNames(b.settable().Schema) {
			var origins []session.Column
			if i := types.ColumnIndex(b.source.Schema, column); i >= 0 {
				origins = b.origins[1][i]
			}
			b.note(column, origins)
		}
	}
	list, err := b.spellOut(c)
	if err == nil {
		clause.Set, err = b.assignAll(ctx, s, list, b.settable(), sees...)
	}
	return clause, err
}

// settable is the target's side, with the columns that schema evolution may add.
func (b *mergeBuilder) settable() expr.Input {
	side := b.own
	if b.evolve {
		added := slices.DeleteFunc(b.source.Schema.Fields(), func(f arrow.Field) bool { return types.ColumnIndex(b.Schema, f.Name) >= 0 })
		side.Schema = plainSchema(slices.Concat(b.Schema.Fields(), added))
	}
	return side
}

// spellOut gives a clause's assignments with all their columns. A plain * has none.
func (b *mergeBuilder) spellOut(c *ast.MergeClause) ([]ast.Assignment, error) {
	if c.Except != nil {
		return b.allExcept(c)
	}
	if len(c.Set) == 0 || c.Set[0].Column.Parts != nil {
		return c.Set, nil
	}
	if len(c.Set) != b.Schema.NumFields() {
		return nil, stmt.At(c.Set[0].Value.Start, stmt.Invalidf("the number of values is %d, but that of the columns is %d", len(c.Set), b.Schema.NumFields()))
	}
	list := slices.Clone(c.Set)
	for i := range list {
		list[i].Column = ast.Name{Parts: []string{b.Schema.Field(i).Name}, At: list[i].Value.Start}
	}
	return list, nil
}

func (b *mergeBuilder) allExcept(c *ast.MergeClause) ([]ast.Assignment, error) {
	columns := b.settable().Schema
	for _, n := range c.Except {
		if types.ColumnIndex(columns, n.Last()) < 0 {
			return nil, b.noColumn(n)
		}
	}
	var list []ast.Assignment
	for _, f := range columns.Fields() {
		lacking := types.ColumnIndex(b.source.Schema, f.Name) < 0
		switch {
		case slices.ContainsFunc(c.Except, func(n ast.Name) bool { return strings.EqualFold(n.Last(), f.Name) }):
		case lacking && (b.evolve || types.IsComputed(f)):
		case lacking:
			return nil, stmt.At(c.At, stmt.Invalidf("the source has no column %s; add it to EXCEPT", f.Name))
		case types.Holds(f.Type, arrow.STRUCT) && types.TypeName(f.Type) != types.TypeName(b.source.Schema.Field(types.ColumnIndex(b.source.Schema, f.Name)).Type):
			return nil, stmt.At(c.At, stmt.Unsupportedf("the fields of %s differ in the source, which * EXCEPT does not match by name; name the columns", f.Name))
		default:
			value := columnNode(c.At, append(slices.Clone(b.source.Name), f.Name)...)
			list = append(list, ast.Assignment{Column: ast.Name{Parts: []string{f.Name}, At: c.At}, Value: ast.Expression{Node: value}})
		}
	}
	return list, nil
}
