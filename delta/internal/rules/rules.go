// Package rules holds rows to what a table demands of them.
package rules

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/layout"
	"github.com/levee/levee/internal/arrays"
)

// Rules serve one transaction. They are safe for concurrent use.
type Rules struct{ layout *layout.Layout }

// New returns the rules of a table. It is cheap.
func New(l *layout.Layout) *Rules { return &Rules{l} }

// Insert checks new rows, whose columns match the table's by name, and returns
// them in its logical schema.
func (r *Rules) Insert(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	return arrays.Conform(batch, r.layout.Logical)
}

// Update checks rows in the logical schema, of which the assigned columns have
// new values, and returns them as they are to be stored.
func (r *Rules) Update(batch arrow.RecordBatch, _ []int) (arrow.RecordBatch, error) {
	return arrays.Conform(batch, r.layout.Logical)
}
