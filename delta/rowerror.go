package delta

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/internal/arrow/arrays"
)

// A RowError says which row could not be written, or read into a struct. Find it
// with [errors.As].
type RowError struct {
	// Row counts from 1, over all that one reader, sequence or Writer was given.
	// In a merge it is the source's.
	Row int64
	// Column is a path such as "address.zip". It is empty if no one column is at fault.
	Column string
	// Err is the cause. It holds a *ConstraintError if the row breaks a rule of the table.
	Err error
}

func (e *RowError) Error() string { return (*arrays.RowError)(e).Error() }
func (e *RowError) Unwrap() error { return e.Err }

// tryRows repeats, on the way to a RowError, what checks rows as they are stored.
// check gives them in the table's columns.
func (tx *Tx) tryRows(check func(arrow.RecordBatch) (arrow.RecordBatch, error)) func(arrow.RecordBatch) error {
	return func(batch arrow.RecordBatch) error { return tx.tryChecked(check(batch)) }
}

func (tx *Tx) tryChecked(batch arrow.RecordBatch, err error) error {
	if broken, ok := errors.AsType[*rules.Violation](err); ok {
		if column := broken.Subject(); column != "" {
			return arrays.OfColumn(column, (*ConstraintError)(broken))
		}
		return (*ConstraintError)(broken)
	}
	for row := 0; err == nil && row < int(batch.NumRows()); row++ {
		_, err = tx.def.PartitionOf(batch, row)
	}
	return err
}
