// Package badrow has the error that names a bad row, wherever the row came from.
package badrow

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// A RowError says which row is bad, and why. A row of a batch or a struct has Row
// and Err. A row of a source file has the fields from File on.
type RowError struct {
	Row int64 // from 1
	// Column is a path such as "address.zip". It is empty if no one column is at fault.
	Column string
	Err    error

	File storage.Location
	Line int64 // from 1; a format's reader counts from where it started
	// Value and Type are set if a value does not fit its type.
	Value  string
	Type   arrow.DataType
	Reason string // may be empty if Value is simply not of the Type
	// Misfit says that the Type alone is at fault, so that a wider one could take the Value.
	Misfit bool
	// Record is the row's text, if it is known. Dropped says that a
	// tolerated row is left out, rather than read with nulls.
	Record  string
	Dropped bool
}

// InFile finds the error for a row of a source file.
func InFile(err error) (*RowError, bool) {
	e, ok := errors.AsType[*RowError](err)
	return e, ok && e.Err == nil
}

// Unnumbered gives the cause of the error for a row of a batch, whose number would
// mean nothing to the user. It returns any other error as it is.
func Unnumbered(err error) error {
	if e, ok := errors.AsType[*RowError](err); ok && e.Err != nil {
		return e.Err
	}
	return err
}

func (e *RowError) Unwrap() error { return e.Err }

func (e *RowError) Error() string {
	if e.Err != nil {
		return fmt.Sprintf("row %d: %v", e.Row, e.Err)
	}
	place := fmt.Sprintf("line %d", e.Line)
	if !e.File.IsZero() {
		place = e.File.String() + ", " + place
	}
	if e.Column != "" {
		return place + ", " + e.Fault()
	}
	return strings.TrimSuffix(place+": "+e.Fault(), ": ")
}

// Fault says what is wrong with a row of a file, without the file and the line.
func (e *RowError) Fault() string {
	var parts []string
	if e.Column != "" {
		parts = append(parts, fmt.Sprintf("column %q", e.Column))
	}
	if e.Type != nil {
		parts = append(parts, fmt.Sprintf("cannot read %.80q as %s", e.Value, types.TypeName(e.Type)))
	}
	if e.Reason != "" {
		parts = append(parts, e.Reason)
	}
	return strings.Join(parts, ": ")
}
