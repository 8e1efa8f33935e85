package csvread

import (
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types/textconv"
)

// maxRetainedBytes bounds the text buffers that columns keep between batches.
// Without it, long values that visit each column in turn would add up.
const maxRetainedBytes = 32 << 20

// column makes the arrays of one column of the schema.
type column struct {
	dataType arrow.DataType
	nullable bool
	field    int // where it is in a record, or -1

	converter *textconv.Column // for a column that has a field
	largest   int              // the most text that converter has held
	nulls     arrow.Array      // for a column that has none
}

// bindColumns matches r.columns to the configuration.
func (r *Reader) bindColumns() error {
	schema := r.cfg.Schema
	for i := range r.columns {
		c, f := &r.columns[i], schema.Field(i)
		c.dataType, c.nullable, c.field = f.Type, f.Nullable, -1
	}
	for field, i := range r.cfg.Targets {
		switch {
		case i == -1:
		case i < 0 || i >= len(r.columns) || r.columns[i].field >= 0:
			return fmt.Errorf("csvread: field %d targets column %d, which is missing or taken", field, i)
		default:
			r.columns[i].field = field
		}
	}
	for i := range r.columns {
		var err error
		switch c := &r.columns[i]; {
		case c.field < 0 && !c.nullable:
			return fmt.Errorf("column %q does not allow nulls, and the file does not have it", schema.Field(i).Name)
		case c.field >= 0 && c.converter == nil:
			if c.converter, err = textconv.NewColumn(c.dataType, r.cfg.Format.For(schema.Field(i))); err != nil {
				return fmt.Errorf("column %q: %w", schema.Field(i).Name, err)
			}
		}
	}
	return nil
}

// convertRows makes a batch of r.rows and deals with the bad ones. It returns
// nil if no row is left.
func (r *Reader) convertRows() (arrow.RecordBatch, error) {
	if r.retained > maxRetainedBytes {
		clear(r.columns)
		r.retained = 0
		if err := r.bindColumns(); err != nil {
			return nil, err
		}
	}
	if len(r.rows) == 0 {
		return nil, nil
	}
	r.convertColumns(true)
	if r.cfg.Rescue != nil {
		r.setMisfitsAside()
	}
	converted := len(r.rows)
	if err := r.settleFaults(); err != nil || len(r.rows) == 0 {
		return nil, err
	}
	if len(r.rows) < converted {
		r.convertColumns(false)
	}
	if r.cfg.Rescue != nil {
		r.arrays[r.cfg.Rescue.Column] = r.rescueColumn()
	}
	return array.NewRecordBatch(r.cfg.Schema, r.arrays, int64(len(r.rows))), nil
}

// convertColumns fills r.arrays from r.rows and, if check is set, adds to r.faults.
func (r *Reader) convertColumns(check bool) {
	for i := range r.columns {
		c := &r.columns[i]
		if c.field < 0 {
			r.arrays[i] = c.allNull(len(r.rows))
			continue
		}
		isText := arrow.IsBinaryLike(c.dataType.ID())
		spans := r.fieldSpans(c.field, isText)
		if r.cfg.MaxChars > 0 {
			r.refuseLong(spans, c.field, check)
		}
		values, bad := c.converter.Convert(r.block.buf, spans)
		r.arrays[i] = values
		if text, ok := values.(array.BinaryLike); ok && len(text.ValueBytes()) > c.largest {
			r.retained += len(text.ValueBytes()) - c.largest
			c.largest = len(text.ValueBytes())
		}
		if check {
			r.noteFaults(c, values, bad)
		}
	}
}

// refuseLong makes null the values that are over the limit and, if check is set, adds to r.faults.
func (r *Reader) refuseLong(spans []textconv.Span, field int, check bool) {
	limit := r.cfg.MaxChars
	for row, s := range spans {
		if int(s.End)-int(s.Start) <= limit || utf8.RuneCount(r.block.buf[s.Start:s.End]) <= limit {
			continue
		}
		spans[row] = textconv.Null
		if check {
			reason := fmt.Sprintf("it is longer than %d characters, the limit set by maxCharsPerColumn", limit)
			r.faults = append(r.faults, fault{row: row, field: field, reason: reason, inValue: true})
		}
	}
}

func (c *column) allNull(rows int) arrow.Array {
	if c.nulls == nil || c.nulls.Len() < rows {
		c.nulls = arrays.Nulls(c.dataType, rows)
	}
	return array.NewSlice(c.nulls, 0, int64(rows))
}
