package filesource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/format/json/jsonread"
	"github.com/levee/levee/internal/types"
)

// A jsonDecoder keeps its reader's buffers from one piece to the next.
type jsonDecoder struct {
	*jsonFormat
	reader  *jsonread.Reader
	refusal error // why no file can be read under the schema
	filled  []int // the columns that the table fills where a record lacks their keys
}

func (j *jsonFormat) newDecoder(columns *arrow.Schema) decoder {
	d := &jsonDecoder{jsonFormat: j}
	d.reader, d.refusal = jsonread.NewReader(columns, j.config)
	if i := indexFold(columnNames(columns), j.rescuedColumn); j.rescuedColumn != "" && (i < 0 || columns.Field(i).Type.ID() != arrow.STRING) {
		d.refusal = fmt.Errorf("rescuedDataColumn needs a string column %q, which the table does not have", j.rescuedColumn)
	}
	for i, f := range columns.Fields() {
		if types.FillsItself(f) {
			d.filled = append(d.filled, i)
		}
	}
	return d
}

func (d *jsonDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	if d.refusal != nil {
		return tally{}, &contentError{file: p.Location, reason: d.refusal.Error()}
	}
	limit := p.limit
	if limit != toEnd {
		if limit -= p.start; limit <= 0 { // a record that began earlier covers the whole piece
			return tally{end: p.start}, nil
		}
		p.file = p.upTo(p.limit + overrunBytes)
	}
	s, text, err := d.open(ctx, p.file, p.start)
	if err != nil {
		return tally{}, err
	}
	defer s.close()
	d.reader.Reset(text, limit, p.Location.String(), jsonRejecter(p))
	for {
		batch, err := d.reader.Next()
		if errors.Is(err, io.EOF) {
			return d.tally(p), nil
		}
		if err != nil {
			return tally{}, jsonError(p.file, err)
		}
		if err := d.emitByKeys(batch, s.stored.read, emit); err != nil {
			return tally{}, err
		}
	}
}

func jsonRejecter(p piece) func(*jsonread.RowError) error {
	if p.rejects == nil {
		return nil
	}
	return func(bad *jsonread.RowError) error {
		return p.reject(BadRecord{Line: bad.Line, Record: bad.Record, Reason: jsonRowError(p.file, bad).fault(), Dropped: bad.Dropped})
	}
}

func (d *jsonDecoder) tally(p piece) tally {
	read := d.reader.Progress()
	t := tally{end: p.start + read.Bytes, lines: read.Lines, rows: read.Rows, dropped: read.Dropped, nulled: read.Nulled}
	if p.start == 0 && p.limit == toEnd && read.Rows+read.Dropped == 0 {
		t.notices = []string{"the file is empty"}
	}
	return t
}

// emitByKeys emits each stretch of rows without the columns that they leave to the table.
func (d *jsonDecoder) emitByKeys(batch arrow.RecordBatch, bytesRead int64, emit emitFunc) error {
	if len(d.filled) == 0 {
		return emit(batch, bytesRead)
	}
	for from, to, rows := 0, 0, int(batch.NumRows()); from < rows; from = to {
		differs := func(column int) bool { return d.reader.Has(column, to) != d.reader.Has(column, from) }
		for to < rows && !slices.ContainsFunc(d.filled, differs) {
			to++
		}
		var columns []arrow.Array
		given, _ := without(batch.Schema(), func(i int, _ arrow.Field) bool {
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
