package tables

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

type mergeCase int

const (
	matched mergeCase = iota
	notMatched
	notMatchedBySource
	mergeCases
)

// A mergeClause inserts if its case is notMatched. Otherwise it updates, unless it deletes.
type mergeClause struct {
	at        int
	when      mergeCase
	condition expression
	deletes   bool
	all       bool   // *
	except    []name // * EXCEPT (…)
	// set has no columns for INSERT VALUES without a list.
	set []assignment
}

func parseMergeClause(p *syntax.Parser) *mergeClause {
	c := &mergeClause{at: p.Peek().Start}
	p.Expect("when")
	switch {
	case p.Accept("matched"):
	case p.Accept("not", "matched", "by", "source"):
		c.when = notMatchedBySource
	case p.Accept("not", "matched"):
		c.when = notMatched
		p.Accept("by", "target")
	default:
		p.Want("MATCHED or NOT MATCHED")
	}
	if p.Accept("and") {
		c.condition = parseExpression(p)
	}
	p.Expect("then")
	switch {
	case c.when == notMatched:
		if p.Expect("insert"); !c.parseStar(p) {
			c.parseValues(p)
		}
	case p.Accept("delete"):
		c.deletes = true
	case p.Accept("update"):
		if p.Expect("set"); c.when == notMatchedBySource || !c.parseStar(p) {
			c.set = separated(p, parseAssignment)
		}
	default:
		p.Want("UPDATE or DELETE")
	}
	return c
}

func (c *mergeClause) parseStar(p *syntax.Parser) bool {
	if c.all = p.Accept("*"); c.all && p.Accept("except") {
		c.except = bracketed(p, parseName)
	}
	return c.all
}

func (c *mergeClause) parseValues(p *syntax.Parser) {
	var columns []name
	if p.At("(") {
		columns = bracketed(p, parsePath)
	}
	at := p.Peek().Start
	p.Expect("values")
	values := bracketed(p, parseExpression)
	if columns == nil {
		columns = make([]name, len(values))
	} else if len(columns) != len(values) {
		p.Fail(at, "the number of values is %d, but that of the columns is %d", len(values), len(columns))
		return
	}
	for i, value := range values {
		c.set = append(c.set, assignment{columns[i], value})
	}
}

// A mergeBuilder turns clauses into those of package delta, and gathers their lineage.
type mergeBuilder struct {
	*target
	*rewriter
	own, source *side
	evolve      bool
	flow        session.Flow
}

func (b *mergeBuilder) clause(ctx context.Context, c *mergeClause) (none delta.MergeClause, err error) {
	sees := [mergeCases][]*side{matched: {b.own, b.source}, notMatched: {b.source}, notMatchedBySource: {b.own}}[c.when]
	condition, _, err := b.text(ctx, c.condition.Node, sees...)
	if err != nil {
		return none, err
	}
	list, err := b.spellOut(c)
	if err != nil {
		return none, err
	}
	set, err := b.assignments(ctx, b.rewriter, list, &b.flow, b.settable(), sees...)
	if err != nil {
		return none, err
	}
	all := c.all && c.except == nil
	if all {
		for _, column := range types.ColumnNames(b.settable().columns) {
			b.flow.Columns[column] = append(b.flow.Columns[column], b.source.originOf(column)...)
		}
	}
	switch {
	case c.when == matched && c.deletes:
		return limited(delta.WhenMatched(), condition).Delete(), nil
	case c.when == matched && all:
		return limited(delta.WhenMatched(), condition).UpdateAll(), nil
	case c.when == matched:
		return limited(delta.WhenMatched(), condition).Update(set...), nil
	case c.when == notMatched && all:
		return limited(delta.WhenNotMatched(), condition).InsertAll(), nil
	case c.when == notMatched:
		return limited(delta.WhenNotMatched(), condition).Insert(set...), nil
	case c.deletes:
		return limited(delta.WhenNotMatchedBySource(), condition).Delete(), nil
	}
	return limited(delta.WhenNotMatchedBySource(), condition).Update(set...), nil
}

func limited[C interface{ And(string) C }](start C, condition string) C {
	if condition == "" {
		return start
	}
	return start.And(condition)
}

// settable is the target's side, with the columns that schema evolution may add.
func (b *mergeBuilder) settable() *side {
	if !b.evolve {
		return b.own
	}
	added := slices.DeleteFunc(b.source.columns.Fields(), func(f arrow.Field) bool { return types.ColumnIndex(b.Schema, f.Name) >= 0 })
	return &side{names: b.own.names, alias: b.own.alias, columns: plainSchema(slices.Concat(b.Schema.Fields(), added))}
}

// spellOut gives a clause's assignments with all their columns. A plain * has none.
func (b *mergeBuilder) spellOut(c *mergeClause) ([]assignment, error) {
	if c.except != nil {
		return b.allExcept(c)
	}
	if len(c.set) == 0 || c.set[0].column.parts != nil {
		return c.set, nil
	}
	if len(c.set) != b.Schema.NumFields() {
		return nil, stmt.At(c.set[0].value.Start, stmt.Invalidf("the number of values is %d, but that of the columns is %d", len(c.set), b.Schema.NumFields()))
	}
	list := slices.Clone(c.set)
	for i := range list {
		list[i].column = name{[]string{b.Schema.Field(i).Name}, list[i].value.Start}
	}
	return list, nil
}

func (b *mergeBuilder) allExcept(c *mergeClause) ([]assignment, error) {
	columns := b.settable().columns
	for _, n := range c.except {
		if _, err := b.column(n); types.ColumnIndex(columns, n.last()) < 0 {
			return nil, err
		}
	}
	var list []assignment
	for _, f := range columns.Fields() {
		lacking := types.ColumnIndex(b.source.columns, f.Name) < 0
		switch {
		case slices.ContainsFunc(c.except, func(n name) bool { return strings.EqualFold(n.last(), f.Name) }):
		case lacking && (b.evolve || types.IsComputed(f)):
		case lacking:
			return nil, stmt.At(c.at, stmt.Invalidf("the source has no column %s; add it to EXCEPT", f.Name))
		case types.Holds(f.Type, arrow.STRUCT) && types.TypeName(f.Type) != types.TypeName(b.source.columns.Field(types.ColumnIndex(b.source.columns, f.Name)).Type):
			return nil, stmt.At(c.at, stmt.Unsupportedf("the fields of %s differ in the source, which * EXCEPT does not match by name; name the columns", f.Name))
		default:
			value := &syntax.Node{Kind: syntax.Column, Offset: c.at, Path: append(slices.Clone(b.source.names), f.Name)}
			list = append(list, assignment{name{[]string{f.Name}, c.at}, expression{Node: value}})
		}
	}
	return list, nil
}
