// Package render writes Arrow rows as a table for people, or as CSV, JSON
// lines, an Arrow stream or Parquet for programs. It takes the Arrow types that
// stand for Delta's, nested to any depth, and holds a bounded amount of output
// however many rows pass through.
package render

import (
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/levee/levee/internal/exec"
)

// Format names a way to write rows.
type Format string

const (
	Table   Format = "table"   // aligned columns, with control characters escaped
	CSV     Format = "csv"     // RFC 4180 with a header; null is an empty field and the empty string is ""
	JSONL   Format = "jsonl"   // one JSON object for each row
	Arrow   Format = "arrow"   // an Arrow IPC stream
	Parquet Format = "parquet" // one file, which has its footer only if all went well
)

// Formats lists every format.
var Formats = []Format{Table, CSV, JSONL, Arrow, Parquet}

// Options adjusts a Writer.
type Options struct {
	// Terminal says that the output is shown on a terminal, so that CSV
	// escapes control characters too.
	Terminal bool
	// Exact leaves out the apostrophe that CSV otherwise has before each name
	// and value that a spreadsheet would run as a formula.
	Exact bool
	// Escaped, if it is not nil, counts the cells that got one.
	Escaped *int64
	// Renamed, if it is not nil, is told of each column or field that Parquet cannot hold under its own name.
	Renamed func(from, to string)
	// Prompt has CSV and JSONL write each batch at once.
	Prompt bool
}

// A Writer writes batches of one schema. After an error it is unusable.
type Writer interface {
	// Write keeps no reference to the batch.
	Write(arrow.RecordBatch) error
	// Close writes what is held back. It leaves the destination open.
	Close() error
}

// NewWriter returns a Writer of the given format. It writes nothing until
// the first Write or Close.
func NewWriter(w io.Writer, format Format, schema *arrow.Schema, opts Options) (Writer, error) {
	switch format {
	case Arrow:
		return ipc.NewWriter(w, ipc.WithSchema(schema)), nil
	case Parquet:
		return newParquetWriter(w, schema, opts)
	}
	if err := CheckText(schema); err != nil {
		return nil, err
	}
	switch format {
	case Table:
		return newTableWriter(w, schema), nil
	case CSV:
		return newCSVWriter(w, schema, opts), nil
	case JSONL:
		return newJSONLWriter(w, schema, opts), nil
	}
	return nil, fmt.Errorf("unknown output format %q", format)
}

// WriteAll writes the rest of a reader's rows, and closes the Writer. Lines are made on all cores.
func WriteAll(ctx context.Context, w Writer, rows array.RecordReader) error {
	if lines, ok := w.(*lineWriter); ok {
		return lines.writeAll(ctx, exec.SourceOf(rows))
	}
	for rows.Next() {
		if err := w.Write(rows.RecordBatch()); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.Close()
}

// CheckText refuses a schema whose values cannot be written as text.
func CheckText(schema *arrow.Schema) error {
	for _, f := range schema.Fields() {
		if err := checkType(f.Type); err != nil {
			return fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	return nil
}

func checkType(t arrow.DataType) error {
	switch t.ID() {
	case arrow.NULL, arrow.BOOL, arrow.INT8, arrow.INT16, arrow.INT32, arrow.INT64, arrow.FLOAT32, arrow.FLOAT64,
		arrow.DECIMAL128, arrow.STRING, arrow.BINARY, arrow.DATE32, arrow.TIMESTAMP:
		return nil
	case arrow.LIST, arrow.MAP, arrow.STRUCT:
		for _, f := range t.(arrow.NestedType).Fields() {
			if err := checkType(f.Type); err != nil {
				return err
			}
		}
		return nil
	}
	return fmt.Errorf("cannot write values of type %s as text", t)
}
