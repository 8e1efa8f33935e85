package delta

import (
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/table/seam"
)

// A transaction notes what its columns are made of, so that a session can pass their tags on.

// Origins gives those of the commit that a hook is told of.
func (internalTable) Origins(e CommitEvent) seam.Origins { return e.origins }

// OriginsOf gives those of a transaction, for a writer of batches to fill in.
func (internalTable) OriginsOf(tx *Tx) *seam.Origins { return &tx.origins }

// HandleOf gives the handle that a snapshot was read with.
func (internalTable) HandleOf(s *Snapshot) *Table { return s.table }

// noteAssigned takes assignments over the table's columns and, after those, the columns of its input.
func (tx *Tx) noteAssigned(s *setter, input []string) {
	o, width := &tx.origins, len(tx.def.Fields)
	if o.OfTable == nil {
		o.OfTable, o.OfRows = map[string][]string{}, map[string][]string{}
	}
	for i, path := range s.paths {
		to := tx.def.Fields[path[0]].Name
		for _, from := range s.exprs[i].Columns() {
			if from >= width {
				o.OfRows[to] = append(o.OfRows[to], input[from-width])
			} else if from != path[0] {
				o.OfTable[to] = append(o.OfTable[to], tx.def.Fields[from].Name)
			}
		}
	}
}

func (tx *Tx) noteMerged(p *mergePlan, source array.RecordReader) {
	tx.origins.Rows = source
	input := make([]string, len(p.given))
	for i, column := range p.given {
		input[i] = p.source.Field(column).Name
	}
	for _, step := range slices.Concat(p.steps[:]...) {
		tx.noteAssigned(step.setter, input)
		for _, column := range slices.Sorted(maps.Keys(step.byName)) {
			to := tx.def.Fields[column].Name
			tx.origins.OfRows[to] = append(tx.origins.OfRows[to], input[step.byName[column]-len(tx.def.Fields)])
		}
	}
}
