package stmt

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
)

// A Result is what a statement gives back. Whatever the statement changes has
// been changed by then, whether or not its rows are read.
type Result struct {
	// Rows may be nil.
	Rows array.RecordReader
	// Notices are warnings for a person, a sentence each.
	Notices []string
}

// Columns makes a schema from constant text, such as "name string, size bigint".
func Columns(ddl string) *arrow.Schema {
	columns, err := syntax.ParseSchema(ddl)
	if err != nil {
		panic(fmt.Sprintf("stmt: columns %q: %v", ddl, err))
	}
	return columns
}

// Table makes a result of a few rows. The values are those of [Batch].
func Table(columns *arrow.Schema, rows ...[]any) *Result {
	batch := Batch(columns, rows)
	return &Result{Rows: arrays.NewReader(columns, func(yield func(arrow.RecordBatch, error) bool) {
		yield(batch, nil)
	})}
}

// Batch makes a batch from rows of the values that [arrays.AppendRow] takes.
func Batch(columns *arrow.Schema, rows [][]any) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, columns)
	for _, row := range rows {
		arrays.AppendRow(builder, row...)
	}
	return builder.NewRecordBatch()
}
