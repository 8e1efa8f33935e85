// Package sqlrows reads the result of a database/sql query as Arrow batches.
//
// It knows no driver. A column's type is the one stated for it, or else that of the table
// that the rows go to, or else what the driver or the first rows say (infer.go).
// Each value is then converted by what it is, since in SQLite that can change with the row.
package sqlrows

import (
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

const (
	batchRows = 8192
	// sampleRows decide the type of a column of which the driver says nothing.
	sampleRows = 1000
)

// A Reader is a structs.Fitter. Its batches stay valid, and need not be released.
type Reader struct {
	array.RecordReader
	rows    *sql.Rows
	columns []*column
	schema  *arrow.Schema

	sample [][]any // read ahead, and not yet in a batch
	ended  bool    // rows has no more
	count  int64   // of the rows in batches
	held   int     // bytes of the open batch
	refs   atomic.Int64
}

// A column is one of the query's, and the sql.Scanner of its values.
type column struct {
	origin
	name   string
	own    arrow.DataType // unless a table has another
	reader *Reader

	builder array.Builder
	put     putter
	err     error
}

// Scan keeps its error, which database/sql would wrap in words of its own.
func (c *column) Scan(value any) error {
	c.reader.held += textSize(value)
	c.err = c.put(value)
	return nil
}

func textSize(value any) int {
	text, _ := textOf(value)
	return len(text)
}

// NewReader takes charge of rows, also if it fails. stated, which may be nil, has types for some columns.
func NewReader(rows *sql.Rows, stated *arrow.Schema) (*Reader, error) {
	if rows == nil {
		return nil, errors.New("the rows are nil")
	}
	r := &Reader{rows: rows}
	r.refs.Store(1)
	if err := r.describe(stated); err != nil {
		return nil, errors.Join(err, rows.Close())
	}
	r.RecordReader = arrays.NewReader(nil, func(yield func(arrow.RecordBatch, error) bool) {
		for {
			if batch, err := r.read(); batch == nil && err == nil || !yield(batch, err) || err != nil {
				return
			}
		}
	})
	return r, nil
}

func (r *Reader) describe(stated *arrow.Schema) error {
	described, err := r.rows.ColumnTypes()
	if err != nil {
		return err
	} else if len(described) == 0 {
		return errors.New("the statement gives no columns")
	}
	if stated == nil {
		stated = arrow.NewSchema(nil, nil)
	}
	fields, err := types.FromArrow(stated)
	if err != nil {
		return err
	}
	stated = fields.Arrow()
	var unknown []int
	for i, d := range described {
		c := &column{name: d.Name(), reader: r}
		c.own, c.origin = declaredType(d)
		if place := types.ColumnIndex(stated, c.name); place >= 0 {
			c.own, c.stated = stated.Field(place).Type, true
		} else if c.own == nil {
			unknown = append(unknown, i)
		}
		r.columns = append(r.columns, c)
	}
	if unknown != nil {
		if err := r.readSample(); err != nil {
			return err
		}
	}
	for _, i := range unknown {
		r.columns[i].own = sampledType(r.sample, i)
	}
	if err := r.FitTo(arrow.NewSchema(nil, nil)); err != nil {
		return err
	}
	if _, err := types.FromArrow(r.schema); err != nil {
		return fmt.Errorf("%w; name the query's columns with AS", err)
	}
	return nil
}

func (r *Reader) readSample() error {
	places := make([]any, len(r.columns))
	for size := 0; len(r.sample) < sampleRows && size < exec.BatchBytes; {
		if r.ended = !r.rows.Next(); r.ended {
			return r.rows.Err()
		}
		row := make([]any, len(places))
		for i := range row {
			places[i] = &row[i]
		}
		if err := r.rows.Scan(places...); err != nil {
			return err
		}
		for _, value := range row {
			size += textSize(value) + arrow.Decimal128SizeBytes
		}
		r.sample = append(r.sample, row)
	}
	return nil
}

// FitTo has the further batches take the types of a table's columns, where none is stated.
func (r *Reader) FitTo(table *arrow.Schema) error {
	fields, find := make([]arrow.Field, len(r.columns)), types.FieldFinder(table.Fields())
	for i, c := range r.columns {
		t := c.own
		if place := find(c.name); place >= 0 && !c.stated && table.Field(place).Type.ID() != arrow.NULL {
			t = table.Field(place).Type
		}
		fields[i] = arrow.Field{Name: c.name, Type: t, Nullable: true}
		c.builder = array.NewBuilder(memory.DefaultAllocator, t)
		c.put = newPutter(c.builder, c.origin, path(c.name))
	}
	r.schema = arrow.NewSchema(fields, nil)
	return nil
}

// Schema is that of the batches to come.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// read gives the next batch, or nil after the last.
func (r *Reader) read() (arrow.RecordBatch, error) {
	// Rows that their owner has closed would just seem to end.
	if _, err := r.rows.Columns(); err != nil && !r.ended {
		return nil, err
	}
	scanners, rowBytes := make([]any, len(r.columns)), 0
	for i, c := range r.columns {
		scanners[i], rowBytes = c, rowBytes+textconv.ValueBytes(c.builder.Type())
	}
	var rows int64
	for r.held = 0; rows < batchRows && r.held < exec.BatchBytes; rows, r.held = rows+1, r.held+rowBytes {
		if more, err := r.addRow(scanners); err != nil {
			return nil, err
		} else if !more {
			break
		}
	}
	if rows == 0 {
		return nil, nil //nolint:nilnil // the end
	}
	columns := make([]arrow.Array, len(r.columns))
	for i, c := range r.columns {
		columns[i] = c.builder.NewArray()
		c.builder.Reserve(int(rows))
	}
	return array.NewRecordBatch(r.schema, columns, rows), nil
}

func (r *Reader) addRow(scanners []any) (more bool, _ error) {
	if len(r.sample) > 0 {
		for i, value := range r.sample[0] {
			_ = r.columns[i].Scan(value)
		}
		r.sample[0], r.sample = nil, r.sample[1:]
	} else if r.ended = r.ended || !r.rows.Next(); r.ended {
		return false, r.rows.Err()
	} else if err := r.rows.Scan(scanners...); err != nil {
		return false, err
	}
	r.count++
	for _, c := range r.columns {
		if c.err != nil {
			return false, arrays.InRow(r.count, c.err)
		}
	}
	return true, nil
}

func (r *Reader) Retain() { r.refs.Add(1) }

// Release closes the rows with the last reference.
func (r *Reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.RecordReader.Release()
		_ = r.rows.Close() // what has failed before the end is in Err
	}
}
