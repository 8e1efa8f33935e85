package arrays

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/badrow"
)

// InRow takes the column from what OfColumn has noted.
func InRow(row int64, err error) *badrow.RowError {
	return &badrow.RowError{Row: row, Column: columnOf(err), Err: err}
}

type columnError struct {
	error
	path string
}

func (e *columnError) Unwrap() error { return e.error }

// OfColumn notes that an error is about a column, or about the part of it that
// is noted already. The message stays as it is.
func OfColumn(name string, err error) error {
	if err == nil {
		return nil
	}
	if part := columnOf(err); part != "" {
		name += "." + part
	}
	return &columnError{err, name}
}

func columnOf(err error) string {
	if noted, ok := errors.AsType[*columnError](err); ok {
		return noted.path
	}
	return ""
}

// FirstBadRow finds the row for which work on so many rows has failed, so that the
// work need not keep track. try repeats it on a range, to no lasting effect. The
// error is that row's, or nil if no row fails alone, or the work fails without rows.
func FirstBadRow(rows int64, try func(start, end int64) error) (int64, error) {
	if rows == 0 || try(0, 0) != nil {
		return 0, nil
	}
	start, end := int64(0), rows
	for end-start > 1 {
		if middle := (start + end) / 2; try(start, middle) != nil {
			end = middle
		} else {
			start = middle
		}
	}
	return start, try(start, end)
}

// Blame turns the error of work on a batch into a *RowError, if a row is at fault.
// before counts the rows of earlier batches. try is as in FirstBadRow.
func Blame(err error, batch arrow.RecordBatch, before int64, try func(arrow.RecordBatch) error) error {
	row, cause := FirstBadRow(batch.NumRows(), onSlices(batch, try))
	if cause == nil {
		return err
	}
	return InRow(before+row+1, cause)
}

// BadRows finds, in order, every row that fails alone. try is as in FirstBadRow. The error is that of
// work which fails without rows.
func BadRows(rows int64, try func(start, end int64) error) (bad []*badrow.RowError, _ error) {
	if err := try(0, 0); err != nil {
		return nil, err
	}
	var search func(start, end int64)
	search = func(start, end int64) {
		if err := try(start, end); err != nil && end-start == 1 {
			bad = append(bad, InRow(end, err))
		} else if err != nil && end > start {
			search(start, (start+end)/2)
			search((start+end)/2, end)
		}
	}
	search(0, rows)
	return bad, nil
}

// BadRowsOf is BadRows for work on a batch.
func BadRowsOf(batch arrow.RecordBatch, try func(arrow.RecordBatch) error) ([]*badrow.RowError, error) {
	return BadRows(batch.NumRows(), onSlices(batch, try))
}

func onSlices(batch arrow.RecordBatch, try func(arrow.RecordBatch) error) func(start, end int64) error {
	return func(start, end int64) error {
		part := batch.NewSlice(start, end)
		defer part.Release()
		return try(part)
	}
}

// RowsBut gives the indexes of the rows that BadRows did not find.
func RowsBut(rows int64, bad []*badrow.RowError) []int32 {
	good := make([]int32, 0, int(rows)-len(bad))
	for row := range rows {
		if len(bad) > 0 && bad[0].Row == row+1 {
			bad = bad[1:]
		} else {
			good = append(good, int32(row))
		}
	}
	return good
}
