package delta

import (
	"errors"
	"fmt"

	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/delta/internal/txlog"
)

// A table that needs a feature which Levee lacks gives an error that names the
// feature and matches errors.ErrUnsupported.
var (
	// ErrNoTable means that there is no Delta table at the location.
	ErrNoTable = txlog.ErrNoTable
	// ErrTableExists means that Create found a table at the location.
	ErrTableExists = errors.New("a Delta table exists there already")
	// ErrCorrupt means that the log is damaged. The message names the file.
	ErrCorrupt = txlog.ErrCorrupt
	// ErrOutcomeUnknown means that storage failed in a way that leaves open
	// whether the commit landed. Its files are kept. Any other error from a
	// commit means that it did not land.
	ErrOutcomeUnknown = txlog.ErrOutcomeUnknown
	// ErrTxDone means that the transaction was committed or rolled back.
	ErrTxDone = errors.New("the transaction is over")
)

// A VersionError reports a version that was cleaned up or erased, or does not exist yet.
type VersionError struct {
	Version int64
	// Earliest and Latest are the versions that can be read.
	Earliest, Latest int64
	// Erased says that [Table.Erase] gave the version up.
	Erased bool
}

func (e *VersionError) Error() string { return (*txlog.VersionError)(e).Error() }

// tableError says which table and operation failed, once however often it is applied.
type tableError struct {
	operation, table string
	err              error
}

func (e *tableError) Error() string {
	return fmt.Sprintf("delta: %s %s: %v", e.operation, e.table, e.err)
}

func (e *tableError) Unwrap() error { return e.err }

// fail is where errors cross into the public API.
func (t *Table) fail(operation string, err error) error {
	if err == nil {
		return nil
	}
	if named, ok := err.(*tableError); ok { //nolint:errorlint // a wrapped one may be of another table
		err = named.err
	}
	if missing, ok := errors.AsType[*txlog.VersionError](err); ok {
		err = (*VersionError)(missing)
	}
	if broken, ok := errors.AsType[*rules.Violation](err); ok {
		err = (*ConstraintError)(broken)
	}
	return &tableError{operation, t.scope.String(), err}
}
