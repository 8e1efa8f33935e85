package delta

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/badrow"
)

// A RowError says which row could not be written, or read into a struct. Find it
// with [errors.As].
//
// Row counts from 1, over all that one reader, sequence or Writer was given; in a
// merge it is the source's. Column is a path such as "address.zip", and is empty if
// no one column is at fault. Err is the cause, and holds a [*ConstraintError] if the
// row breaks a rule of the table. A row that could not be read from a source file
// has a File and a Line in place of Row and Err.
type RowError = badrow.RowError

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
	for row := 0; err == nil && len(tx.def.Partitions) > 0 && row < int(batch.NumRows()); row++ {
		_, err = tx.def.PartitionOf(batch, row)
	}
	return err
}
