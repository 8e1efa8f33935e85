package driver

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// ErrNoFiles reports a source that does not exist or has no file to read.
// Object stores cannot tell a missing folder from an empty one.
var ErrNoFiles = errors.New("no source files")

// A RowError reports the first row, in the order of the files, that cannot be read.
type RowError struct {
	File storage.Location
	Line int64 // counted from 1, from the top of the file

	// Column, Value and Type describe the value that does not fit. They are
	// zero if the fault lies in the row as a whole.
	Column string
	Value  string
	Type   arrow.DataType

	Reason string // may be empty if Value is simply not of the Type
}

func (e *RowError) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, line %d", e.File, e.Line)
	if e.Column != "" {
		b.WriteByte(',')
	} else if e.Type != nil || e.Reason != "" {
		b.WriteByte(':')
	}
	return strings.TrimSuffix(b.String()+" "+e.Fault(), " ")
}

// Fault says what is wrong, without the file and the line.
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

// A ContentError reports a file that is wrong as a whole, such as one whose
// header does not fit the table. No mode tolerates it and no wider type mends it.
type ContentError struct {
	File   storage.Location
	Line   int64 // 0 if no line is to blame
	Reason string
}

func (e *ContentError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.File, e.Reason)
	}
	return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Reason)
}

// InContent reports whether err blames what a file holds, rather than storage or a sink.
func InContent(err error) bool {
	var row *RowError
	var content *ContentError
	return errors.As(err, &row) || errors.As(err, &content) || isCorrupt(err)
}

// Invalid reports that f is wrong as a whole.
func (f File) Invalid(reason string) error { return &ContentError{File: f.Location, Reason: reason} }

// Failed names f in an error of its reader that is not about its content.
func (f File) Failed(err error) error { return fmt.Errorf("read %s: %w", f.Location, err) }
