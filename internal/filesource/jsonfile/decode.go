package jsonfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/json/jsonread"
	"github.com/levee/levee/internal/types"
)

// A decoder keeps its reader's buffers from one piece to the next.
type decoder struct {
	*format
	reader  *jsonread.Reader
	refusal error // why no file can be read under the schema
	filled  []int // the columns that the table fills where a record lacks their keys
}

func (j *format) NewDecoder(columns *arrow.Schema) driver.Decoder {
	d := &decoder{format: j}
	d.reader, d.refusal = jsonread.NewReader(columns, j.config)
	if i := driver.IndexFold(types.ColumnNames(columns), j.RescuedColumn); j.RescuedColumn != "" && (i < 0 || columns.Field(i).Type.ID() != arrow.STRING) {
		d.refusal = fmt.Errorf("rescuedDataColumn needs a string column %q, which the table does not have", j.RescuedColumn)
	}
	for i, f := range columns.Fields() {
		if types.FillsItself(f) {
			d.filled = append(d.filled, i)
		}
	}
	return d
}

func (d *decoder) Decode(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
	if d.refusal != nil {
		return driver.Tally{}, p.Invalid(d.refusal.Error())
	}
	f, limit := rangeOf(p)
	if limit == 0 { // a record that began earlier covers the whole piece
		return driver.Tally{End: p.Start}, nil
	}
	s, text, err := d.open(ctx, f, p.Start)
	if err != nil {
		return driver.Tally{}, err
	}
	defer s.Close()
	d.reader.Reset(text, limit, p.Location.String(), p.OnBad(0))
	p.Locates(0, d.reader.Record)
	for {
		batch, err := d.reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return driver.Tally{}, readError(p.File, err)
		}
		if err := d.emitByKeys(batch, s.BytesRead(), emit); err != nil {
			return driver.Tally{}, err
		}
	}
	t := driver.Tally{Progress: d.reader.Progress()}
	if t.End = p.Start + t.Bytes; p.Start == 0 && p.Limit == driver.ToEnd && t.Rows+t.Dropped == 0 {
		t.Notices = []string{"the file is empty"}
	}
	return t, nil
}

// rangeOf gives the file of a piece, and its limit counted from its start.
func rangeOf(p driver.Piece) (driver.File, int64) {
	if p.Limit == driver.ToEnd {
		return p.File, driver.ToEnd
	}
	return p.UpTo(p.Limit + driver.OverrunBytes), p.Length()
}

// emitByKeys emits each stretch of rows without the columns that they leave to the table.
func (d *decoder) emitByKeys(batch arrow.RecordBatch, bytesRead int64, emit driver.Emit) error {
	if len(d.filled) == 0 {
		return emit(batch, bytesRead)
	}
	for from, to, rows := 0, 0, int(batch.NumRows()); from < rows; from = to {
		differs := func(column int) bool { return d.reader.Has(column, to) != d.reader.Has(column, from) }
		for to < rows && !slices.ContainsFunc(d.filled, differs) {
			to++
		}
		var columns []arrow.Array
		given, _ := driver.Without(batch.Schema(), func(i int, _ arrow.Field) bool {
			if slices.Contains(d.filled, i) && !d.reader.Has(i, from) {
				return true
			}
			columns = append(columns, array.NewSlice(batch.Column(i), int64(from), int64(to)))
			return false
		})
		if err := emit(array.NewRecordBatch(given, columns, int64(to-from)), bytesRead); err != nil {
			return err
		}
	}
	return nil
}
