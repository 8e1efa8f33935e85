package plan

import (
	"slices"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/query/internal/dialect"
	"github.com/levee/levee/query/internal/pipeline"
)

// maxInlined bounds the tests of a pipeline, in bytes of SQL, once they hold the
// expressions of the columns that they name.
const maxInlined = 1 << 20

// A pipeliner turns operators that only scan, filter, compute and limit into a pipeline.
//
// As in Spark and DuckDB, conditions sink below the columns that are computed, so a row that
// is left out raises no error there. Columns are computed last, each once.
type pipeliner struct {
	*planner
	result pipeline.Plan
	// byName has the columns so far. That of a CTE's reader is the one in the CTE's body.
	byName map[string]*column
	slots  map[*column]int
	// safe and fallible are the tests of the open stage. The first guard the second.
	safe, fallible []pipeline.Step
	inlined        map[*column]inlinedExpr
	spent          int
}

// An inlinedExpr is an expression over the columns of the source alone.
type inlinedExpr struct {
	term     *expr.Term
	fallible bool
	size     int
}

// pipelineOf gives nil for a query that needs DuckDB. Its columns have been required.
func (s *planner) pipelineOf(t *table) *pipeline.Plan {
	p := &pipeliner{planner: s, byName: map[string]*column{}, slots: map[*column]int{}, inlined: map[*column]inlinedExpr{}}
	if !p.add(t.op) {
		return nil
	}
	for _, c := range t.columns() {
		slot, ok := p.compute(p.byName[c.name()])
		if !ok {
			return nil
		}
		p.result.Output = append(p.result.Output, slot)
	}
	p.result.Tests = slices.Concat(p.safe, p.fallible)
	return &p.result
}

func (p *pipeliner) add(op operator) bool {
	switch op := op.(type) {
	case *scan:
		p.result.Input = op.index
		p.startWith(neededOf(op.columns)...)
		return true
	case *numbers:
		p.result.Range = &pipeline.Range{Start: op.start, End: op.end, Step: op.step}
		p.startWith(op.column)
		return true
	case oneRow:
		p.result.Range = &pipeline.Range{End: 1, Step: 1}
		p.startWith(p.newColumn(nil))
		return true
	case *compute:
		for _, c := range neededOf(op.columns) {
			if p.byName[c.name()] = c; c.window != nil {
				return false
			}
		}
		return p.add(op.input)
	case *filter:
		return p.add(op.input) && (op.condition.SQL == "" || p.addTests(op.condition))
	case *sort:
		if len(op.keys) > 0 || !p.add(op.input) {
			return false
		}
		p.result.Cuts = append(p.result.Cuts, pipeline.Cut{Tests: slices.Concat(p.safe, p.fallible), Offset: op.offset, Limit: op.limit})
		p.safe, p.fallible = nil, nil
		return true
	case *with:
		return p.add(op.body)
	case *cteReference:
		if op.cte.isShared() || !p.add(op.cte.body.op) {
			return false
		}
		for i, c := range op.cte.body.columns() {
			p.byName[op.columns[i].name()] = p.byName[c.name()]
		}
		return true
	}
	return false
}

func (p *pipeliner) startWith(columns ...*column) {
	for i, c := range columns {
		p.byName[c.name()], p.slots[c], p.inlined[c] = c, i, inlinedExpr{term: expr.Leaf(c.typ, nil, c)}
	}
	p.result.Width = len(columns)
}

func (p *pipeliner) addTests(c condition) bool {
	for _, conjunct := range c.Conjuncts() {
		test := p.inline(conjunct)
		if p.spent += test.size; test.term == nil || p.spent > maxInlined {
			return false
		}
		if step, _ := p.step(test.term); test.fallible {
			p.fallible = append(p.fallible, step)
		} else {
			p.safe = append(p.safe, step)
		}
	}
	return true
}

func (p *pipeliner) inline(e dialect.Expr) inlinedExpr {
	result := inlinedExpr{fallible: e.Fallible(), size: len(e.SQL)}
	term := e.Bound(func(name string) *expr.Term {
		c := p.byName[name]
		if c == nil {
			return nil
		}
		read, known := p.inlined[c]
		if !known {
			read = p.inline(c.expr)
			p.inlined[c] = read
		}
		result.fallible, result.size = result.fallible || read.fallible, min(result.size+read.size, maxInlined+1)
		return read.term
	})
	result.term = term
	return result
}

// compute gives a column its slot, after those that it reads.
func (p *pipeliner) compute(c *column) (slot int, ok bool) {
	if slot, ok = p.slots[c]; ok || c == nil {
		return slot, ok
	}
	term := c.expr.Bound(func(name string) *expr.Term {
		if read := p.byName[name]; read != nil {
			return expr.Leaf(read.typ, nil, read)
		}
		return nil
	})
	if term == nil {
		return 0, false
	}
	step, ok := p.step(term)
	p.slots[c] = p.result.Width + len(p.result.Computed)
	p.result.Computed = append(p.result.Computed, step)
	return p.slots[c], ok
}

func (p *pipeliner) step(term *expr.Term) (pipeline.Step, bool) {
	step := pipeline.Step{Part: p.w.Whole(term)}
	for _, leaf := range step.Part.Inputs {
		slot, ok := p.compute(leaf.Handle().(*column))
		if !ok {
			return step, false
		}
		step.Slots = append(step.Slots, slot)
	}
	return step, true
}
