package plan

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/query/internal/dialect"
)

// A column is one that an operator makes. Its name in the SQL is unique in the
// whole query, so nothing is qualified or shadowed, and operators above pass it
// on unchanged: an alias is only another field for the same column.
type column struct {
	id  int
	typ arrow.DataType
	// chars is the n of a column that compares as a char(n), or 0.
	chars int
	// sql computes it, if an expression does.
	sql  string
	expr dialect.Expr
	uses
	// origin and scan are set if a scan gives it.
	origin *Source
	scan   *scan
	// copies is a column that has all of its values but NULL, or nil.
	copies *column
	// window is set for the result of a window function.
	window *window
	needed bool
	// isProjected says that a plain SELECT computes it, row by row.
	isProjected bool
	// size and isFence are set by substituted.
	size    int
	isFence bool
	// hidesFallible says that it is computed, row by row, by an expression that can fail.
	hidesFallible bool
	// foldMayFail says that it is an aggregate or a window function that can.
	foldMayFail bool
}

// A window lists the plain columns among a window function's partition keys.
type window struct {
	partition []*column
	ranking   *ranking // or nil
}

// uses are what an expression or a column is computed from.
type uses struct {
	reads      []*column
	subqueries []*subquery
	calls      []*expr.Function
}

// A value is a translated expression.
type value struct {
	dialect.Expr
	uses
	// local and outer say whose columns it names: its own query's, or one around it.
	local, outer bool
}

func (v *value) include(part value) {
	v.reads = append(v.reads, part.reads...)
	v.subqueries = append(v.subqueries, part.subqueries...)
	v.calls = append(v.calls, part.calls...)
	v.local, v.outer = v.local || part.local, v.outer || part.outer
}

// plain gives the column of its own query that the value merely names, or nil.
func (v value) plain() *column {
	if v.outer {
		return nil
	}
	return v.named()
}

// named is plain for a column of any query.
func (v value) named() *column {
	if len(v.reads) == 1 && v.SQL == v.reads[0].name() && arrow.TypeEqual(v.Type, v.reads[0].typ) && v.Chars == v.reads[0].chars {
		return v.reads[0]
	}
	return nil
}

func (s *planner) newColumn(t arrow.DataType, reads ...*column) *column {
	return &column{id: s.nextID(), typ: t, uses: uses{reads: reads}, hidesFallible: slices.ContainsFunc(reads, hidesFallible)}
}

func hidesFallible(c *column) bool { return c.hidesFallible }

// passOn makes a column that has the values of another.
func (s *planner) passOn(source *column) *column {
	c := s.newColumn(source.typ, source)
	c.chars, c.copies = source.chars, source
	return c
}

// stored gives the column of a scan that has all of this one's values but NULL, or nil.
func (c *column) stored() *column {
	for c != nil && c.scan == nil {
		c = c.copies
	}
	return c
}

func mayFail(c *column) bool { return c.needed && c.expr.Fallible() }

// define makes a column that holds a value. An operator must then compute it.
func (s *planner) define(v value) *column {
	return &column{id: s.nextID(), typ: v.Type, chars: v.Chars, sql: v.SQL, expr: v.Expr, uses: v.uses}
}

// derive is define for an expression over some columns.
func (s *planner) derive(e dialect.Expr, reads ...*column) *column {
	return s.define(value{Expr: e, uses: uses{reads: reads}})
}

func (c *column) name() string { return "v" + strconv.Itoa(c.id) }

func (c *column) value() value {
	return value{Expr: dialect.Expr{SQL: c.name(), Type: c.typ, Chars: c.chars, HidesFallible: c.hidesFallible}, uses: uses{reads: []*column{c}}, local: true}
}

// require marks a column as one that the SQL must compute, with all that it uses.
func (c *column) require() {
	if !c.needed {
		c.needed = true
		c.uses.require()
	}
}

func (u uses) require() {
	requireAll(u.reads)
	for _, sub := range u.subqueries {
		sub.require()
	}
}

func requireAll(columns []*column) {
	for _, c := range columns {
		c.require()
	}
}

func neededOf(columns []*column) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return !c.needed })
}

// lineage lists the relations' columns that a column's expression comes from.
// Conditions and keys belong to operators, not to columns, so it never meets them.
func (s *planner) lineage(of *column, at int) (sources []Source) {
	seen, listed := map[*column]bool{}, map[Source]bool{}
	var visit func(columns []*column)
	visit = func(columns []*column) {
		for _, c := range columns {
			if seen[c] {
				continue
			}
			seen[c] = true
			if c.origin != nil && !listed[*c.origin] {
				listed[*c.origin] = true
				sources = append(sources, *c.origin)
			}
			for _, f := range c.calls {
				if called := (Source{Function: f}); !listed[called] {
					listed[called], sources = true, append(sources, called)
				}
			}
			visit(c.reads)
			for _, sub := range c.subqueries {
				visit(sub.columns)
			}
		}
	}
	visit([]*column{of})
	s.spend(len(seen)/8, at)
	return sources
}
