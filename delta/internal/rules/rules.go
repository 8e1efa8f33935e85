// Package rules holds rows to what a table demands of them: NOT NULL, lengths,
// invariants and CHECK constraints. It also fills in defaults, generated columns
// and identities.
package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
)

// Rules serve one transaction. They are safe for concurrent use.
type Rules struct {
	ctx context.Context // of their evaluation
	def *tabledef.Definition
	// plan is made for the first row, so that a rule which is not understood
	// stops no operation that writes none.
	plan     func() (*plan, error)
	counters *counters
}

// New returns the rules of a table. It is cheap.
func New(ctx context.Context, def *tabledef.Definition) *Rules {
	return (&Rules{ctx: ctx, counters: &counters{}}).For(def)
}

// For returns the rules of a new definition in the same transaction. Identity
// values that were given out stay so.
func (r *Rules) For(def *tabledef.Definition) *Rules {
	return &Rules{r.ctx, def, sync.OnceValues(func() (*plan, error) { return newPlan(r.ctx, def) }), r.counters}
}

// Insert checks new rows, whose columns match the table's by name, and returns
// them in its logical schema.
func (r *Rules) Insert(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	p, columns, err := r.conform(batch)
	if err != nil {
		return nil, err
	}
	given := func(column int) bool {
		name := r.def.Fields[column].Name
		return slices.ContainsFunc(batch.Schema().Fields(), func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) })
	}
	rows := int(batch.NumRows())
	for _, d := range p.defaults {
		if !given(d.column) {
			if columns[d.column], err = d.eval(columns, rows); err != nil {
				return nil, err
			}
		}
	}
	for _, id := range p.identities {
		if given(id.column) {
			err = r.counters.accept(id, columns[id.column].(*array.Int64))
		} else {
			columns[id.column], err = r.counters.take(id, rows)
		}
		if err != nil {
			return nil, err
		}
	}
	return p.finish(columns, rows, given)
}

// Update checks rows in the logical schema, of which the assigned columns have
// new values, and returns them as they are to be stored.
func (r *Rules) Update(batch arrow.RecordBatch, assigned []int) (arrow.RecordBatch, error) {
	p, columns, err := r.conform(batch)
	if err != nil {
		return nil, err
	}
	for _, id := range p.identities {
		if slices.Contains(assigned, id.column) {
			return nil, fmt.Errorf("identity column %q cannot be updated", id.name)
		}
	}
	return p.finish(columns, int(batch.NumRows()), func(column int) bool { return slices.Contains(assigned, column) })
}

func (r *Rules) conform(batch arrow.RecordBatch) (*plan, []arrow.Array, error) {
	p, err := r.plan()
	if err != nil {
		return nil, nil, err
	}
	given := batch
	if len(p.secret) > 0 {
		columns := slices.Clone(batch.Columns())
		for _, column := range p.secret {
			columns[column] = arrays.Nulls(columns[column].DataType(), int(batch.NumRows()))
		}
		batch = array.NewRecordBatch(p.nullable, columns, batch.NumRows())
	}
	if batch, err = arrays.Conform(batch, p.nullable); err != nil {
		return nil, nil, err
	}
	columns := slices.Clone(batch.Columns())
	for _, column := range p.secret {
		columns[column] = given.Column(column)
	}
	return p, columns, nil
}

// finish computes the generated columns, and checks the whole rows.
func (p *plan) finish(columns []arrow.Array, rows int, given func(column int) bool) (_ arrow.RecordBatch, err error) {
	for _, s := range p.fieldRules {
		if !s.IsGenerated() || given(s.index) {
			if columns[s.index], err = s.fit(columns[s.index]); err != nil {
				return nil, err
			}
		}
	}
	for _, g := range p.generated {
		computed, err := g.eval(columns, rows)
		if err == nil && g.fieldRule != nil {
			computed, err = g.fieldRule.fit(computed)
		}
		if err == nil && given(g.column) {
			err = g.verify(columns, computed)
		}
		if err != nil {
			return nil, err
		}
		columns[g.column] = arrays.Relabel(computed, p.def.Logical.Field(g.column).Type)
	}
	for _, c := range p.checks {
		if err := c.Verify(columns, rows); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(p.def.Logical, columns, int64(rows)), nil
}
