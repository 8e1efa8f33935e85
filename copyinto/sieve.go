package copyinto

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/errkind"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// An admission holds rows to a table's rules, and gives what its sink is to get of them.
type admission func(arrow.RecordBatch) (arrow.RecordBatch, error)

// admissionTo refuses even an empty batch that lacks a required column, since no one row is to blame for that.
func admissionTo(tx *delta.Tx) admission {
	required := slices.DeleteFunc(tx.Schema().Fields(), func(f arrow.Field) bool { return f.Nullable || types.FillsItself(f) })
	return func(rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		for _, f := range required {
			if !rows.Schema().HasField(f.Name) && types.ColumnIndex(rows.Schema(), f.Name) < 0 {
				return nil, fmt.Errorf("column %q is NOT NULL, and the load gives it no value", f.Name)
			}
		}
		return delta.Internal(nil).Loading(tx).Admit(rows)
	}
}

// admittedWriter is the sink for rows that the transaction's rules have admitted.
type admittedWriter struct{ *delta.Writer }

func (w admittedWriter) Write(ctx context.Context, batch arrow.RecordBatch) error {
	return delta.Internal(nil).Loading(nil).PutAdmitted(ctx, w.Writer, batch)
}

// A sieve is a fileSink that leaves out the records which fail the SELECT list or the table's rules.
// A record that gives several rows loads all or none. A clean batch is evaluated once, as in any load.
type sieve struct {
	*fileSink
	admit admission
}

// maxHeldBytes bounds the results of a batch that wait until all are known to be good.
const maxHeldBytes = 16 << 20

func (s sieve) Sift(ctx context.Context, batch arrow.RecordBatch, reject filesource.Reject) error {
	fault, err := s.pass(ctx, batch)
	if fault == nil {
		return err
	}
	bad, err := arrays.BadRowsOf(batch, func(part arrow.RecordBatch) error {
		if part.NumRows() == 0 {
			return s.checkNoRows(part)
		}
		return s.results(part, func(arrow.RecordBatch) error { return nil })
	})
	if err != nil {
		return s.inFile(err)
	}
	for _, row := range bad {
		if errkind.Of(row.Err) != nil { // such as a lack of memory, which is no fault of the row
			return s.inFile(row.Err)
		}
		if err := reject(row.Row-1, s.describe(batch.NewSlice(row.Row-1, row.Row), row)); err != nil {
			return err
		}
	}
	if int64(len(bad)) == batch.NumRows() {
		return nil
	}
	if fault, err = s.pass(ctx, arrays.TakeBatch(batch, arrays.RowsBut(batch.NumRows(), bad))); fault != nil {
		return s.inFile(fault)
	}
	return err
}

// pass writes the results of all the rows, or gives a fault and writes none.
func (s sieve) pass(ctx context.Context, batch arrow.RecordBatch) (fault, err error) {
	var held []arrow.RecordBatch
	var rows, bytes int64
	if fault := s.results(batch, func(admitted arrow.RecordBatch) error {
		if held, rows = append(held, admitted), rows+admitted.NumRows(); len(held) > 1 {
			if bytes += arrays.Size(admitted); bytes > maxHeldBytes {
				held = held[:1]
			}
		}
		return nil
	}); fault != nil {
		return fault, nil
	}
	s.gained[s.from.Location] += rows - batch.NumRows()
	write := func(admitted arrow.RecordBatch) error { return s.Sink.Write(ctx, admitted) }
	if bytes > maxHeldBytes {
		return nil, s.results(batch, write)
	}
	for i := 0; i < len(held) && err == nil; i++ {
		err = write(held[i])
	}
	return nil, err
}

// checkNoRows finds what fails whatever the rows are, such as a column that the table lacks.
func (s sieve) checkNoRows(none arrow.RecordBatch) error {
	if s.list != nil {
		none = array.NewRecordBuilder(memory.DefaultAllocator, s.list.schema()).NewRecordBatch()
	}
	_, err := s.admit(s.stamped(none))
	return err
}

func (s sieve) results(batch arrow.RecordBatch, emit func(arrow.RecordBatch) error) error {
	admit := func(rows arrow.RecordBatch) error {
		admitted, err := s.admit(s.stamped(rows))
		if err != nil {
			rows.Retain() // for describe
			return refusal{err, rows}
		}
		return emit(admitted)
	}
	if s.list == nil {
		return admit(batch)
	}
	return s.list.apply(batch, s.from, admit)
}

// A refusal is the table's, of one of some rows.
type refusal struct {
	error
	rows arrow.RecordBatch
}

func (r refusal) Unwrap() error { return r.error }

// describe finds the column and the value at fault in a batch of one record.
func (s sieve) describe(record arrow.RecordBatch, fault *badrow.RowError) filesource.BadRecord {
	bad := filesource.BadRecord{Column: fault.Column, Reason: fault.Err.Error(), Misfit: errors.As(fault, new(misfit))}
	if refused, ok := errors.AsType[refusal](fault); ok {
		var row int64
		if n := refused.rows.NumRows(); n > 1 {
			row, _ = arrays.FirstBadRow(n, func(start, end int64) error {
				_, err := s.admit(s.stamped(refused.rows.NewSlice(start, end)))
				return err
			})
		}
		bad.Value = textAt(refused.rows, bad.Column, int(row))
	} else if inputs, isResult := s.list.inputs()[bad.Column]; !isResult {
		bad.Value = textAt(record, bad.Column, 0)
	} else if len(inputs) == 1 {
		bad.Value = textAt(record, inputs[0], 0)
	}
	return bad
}

// textAt is empty for a null. For a path it gives the value of the whole column.
func textAt(batch arrow.RecordBatch, path string, row int) string {
	i := types.ColumnIndex(batch.Schema(), path)
	if top, _, nested := strings.Cut(path, "."); i < 0 && nested {
		i = types.ColumnIndex(batch.Schema(), top)
	}
	if i < 0 || arrays.IsNull(batch.Column(i), row) {
		return ""
	}
	return string(textconv.Output.Append(nil, batch.Column(i), row))
}

// A misfit is a result of the SELECT list that its column's type does not take.
type misfit struct{ error }

func (m misfit) Unwrap() error { return m.error }

// misfitOf gives the column, as a bad record would name it, if a load failed on its type alone.
func misfitOf(err error) (column string, ok bool) {
	if bad, inFile := badrow.InFile(err); inFile {
		return bad.Column, bad.Misfit
	}
	return arrays.InRow(0, err).Column, errors.As(err, new(misfit))
}
