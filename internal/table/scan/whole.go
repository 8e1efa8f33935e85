package scan

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// HidesRows reports whether there is a policy that may hide a row.
func (p *Plan) HidesRows() bool { return p.policy != nil && p.policy.FiltersRows() }

// Unasked is what Pushed would be if the caller had no predicate. The plan must have a policy.
func (p *Plan) Unasked() *expr.Expr {
	stored, _ := p.policy.Split(nil)
	return stored.WithContext(p.ctx)
}

// Whole gives the plan for all that the policy shows, for a step that comes between
// that and [Plan.Narrow]. The columns are the plan's own, and perhaps more after them.
func (p *Plan) Whole(columns *arrow.Schema) *Plan {
	all, _ := findColumns(columns, nil)
	whole := &Plan{Pushed: p.Unasked(), ctx: p.ctx, policy: p.policy, screen: p.screen, output: all, shown: all}
	whole.Kept = p.screen.Needs(all)
	whole.describe(columns)
	return whole
}

// Narrow makes a batch of rows that the policy has shown in full.
func (p *Plan) Narrow(columns []arrow.Array, rows int) (arrow.RecordBatch, error) {
	columns, rows, err := keep(p.predicate, columns, rows, p.output)
	if err != nil {
		return nil, seam.Harmless{Err: err}
	}
	return p.batchOf(columns, rows), nil
}
