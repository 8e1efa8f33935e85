//go:build cgo

package duck

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/duck/wire"
)

var (
	bigint  = arrow.PrimitiveTypes.Int64
	varchar = arrow.BinaryTypes.String
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func columns(ddl string) *arrow.Schema { return must(syntax.ParseSchema(ddl)) }

func schemaOf(types ...arrow.DataType) *arrow.Schema {
	var fields []arrow.Field
	for i, t := range types {
		fields = append(fields, arrow.Field{Name: fmt.Sprint("column", i), Type: t, Nullable: true})
	}
	return arrow.NewSchema(fields, nil)
}

// inputOf is a table of one batch.
func inputOf(columns ...arrow.Array) wire.Input {
	var types []arrow.DataType
	for _, column := range columns {
		types = append(types, column.DataType())
	}
	s := schemaOf(types...)
	return wire.Input{Schema: s, Open: func(context.Context) (array.RecordReader, error) {
		return array.NewRecordReader(s, []arrow.RecordBatch{array.NewRecordBatch(s, columns, -1)})
	}}
}

// A counter is a table of the numbers from 0, which knows what is unreleased.
type counter struct {
	batches int // or endless, if negative
	// then runs after the batches, and its error ends the scan.
	then func(context.Context) error

	opened, closed atomic.Int64
}

const counterBatchRows = 5000

func (c *counter) input(t *testing.T) wire.Input {
	t.Cleanup(func() { c.checkReleased(t) })
	s := schemaOf(bigint)
	return wire.Input{Schema: s, Rows: int64(c.batches) * counterBatchRows, Open: func(ctx context.Context) (array.RecordReader, error) {
		c.opened.Add(1)
		return arrays.NewReader(s, func(yield func(arrow.RecordBatch, error) bool) {
			defer c.closed.Add(1)
			b := array.NewRecordBuilder(memory.DefaultAllocator, s)
			defer b.Release()
			for i := 0; i != c.batches; i++ {
				for row := range counterBatchRows {
					b.Field(0).(*array.Int64Builder).Append(int64(i*counterBatchRows + row))
				}
				batch := b.NewRecordBatch()
				more := yield(batch, nil)
				batch.Release()
				if !more {
					return
				}
			}
			if c.then != nil {
				yield(nil, c.then(ctx))
			}
		}), nil
	}}
}

func (c *counter) checkReleased(t *testing.T) {
	t.Helper()
	if opened, closed := c.opened.Load(), c.closed.Load(); opened != closed {
		t.Errorf("%d scans were opened, and %d released", opened, closed)
	}
}

// rowsOf runs a query to its end, and spells each row.
func rowsOf(ctx context.Context, q wire.Query) (rows []string, err error) {
	r, err := Run(ctx, q)
	if err != nil {
		return nil, err
	}
	defer r.Release()
	for r.Next() {
		batch := r.RecordBatch()
		for _, column := range batch.Columns() {
			if err := array.ValidateFull(column); err != nil {
				return nil, err
			}
		}
		for row := range int(batch.NumRows()) {
			rows = append(rows, spellRow(batch.Columns(), row))
		}
	}
	return rows, r.Err()
}

func checkRows(t *testing.T, q wire.Query, want ...string) {
	t.Helper()
	got, err := rowsOf(t.Context(), q)
	if err != nil {
		t.Fatalf("%s: %v", q.SQL, err)
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d rows, want %d", q.SQL, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("%s: row %d is\n%.2000s, want\n%.2000s", q.SQL, i, got[i], want[i])
		}
	}
}

func spellRow(columns []arrow.Array, row int) string {
	var cells []string
	for _, column := range columns {
		cells = append(cells, spell(column, row))
	}
	return strings.Join(cells, " ")
}

func spell(arr arrow.Array, row int) string {
	if arr.DataType().ID() == arrow.NULL || arr.IsNull(row) {
		return "null"
	}
	var parts []string
	switch a := arr.(type) {
	case array.ListLike:
		for i, end := a.ValueOffsets(row); i < end; i++ {
			parts = append(parts, spell(a.ListValues(), int(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case *array.Struct:
		for i := range a.NumField() {
			parts = append(parts, spell(a.Field(i), row))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case *array.String, *array.Binary:
		return fmt.Sprintf("%q", arrays.Value(arr, row))
	case *array.Decimal128:
		return a.Value(row).BigInt().String()
	case *array.Duration, *array.MonthInterval:
		return a.ValueStr(row)
	}
	return fmt.Sprint(arrays.Value(arr, row))
}
