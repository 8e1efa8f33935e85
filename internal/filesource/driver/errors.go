package driver

import (
	"errors"
	"fmt"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/storage"
)

// ErrNoFiles reports a source that does not exist or has no file to read.
// Object stores cannot tell a missing folder from an empty one.
var ErrNoFiles = errors.New("no source files")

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
	_, row := badrow.InFile(err)
	var content *ContentError
	return row || errors.As(err, &content) || isCorrupt(err)
}

// FileAtFault gives the file that an error of [InContent] lies in, and the zero Location for any other.
func FileAtFault(err error) storage.Location {
	if row, ok := badrow.InFile(err); ok {
		return row.File
	} else if content, ok := errors.AsType[*ContentError](err); ok {
		return content.File
	} else if corrupt, ok := errors.AsType[*corruptError](err); ok {
		return corrupt.file
	}
	return storage.Location{}
}

// Invalid reports that f is wrong as a whole.
func (f File) Invalid(reason string) error { return &ContentError{File: f.Location, Reason: reason} }

// Failed names f in an error of its reader that is not about its content.
func (f File) Failed(err error) error { return fmt.Errorf("read %s: %w", f.Location, err) }
