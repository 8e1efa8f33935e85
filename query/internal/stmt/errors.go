package stmt

import (
	"errors"
	"fmt"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// A PlacedError is an error at a byte offset in the statement's text.
//
// A statement's error is reported at the place of the outermost PlacedError in
// its chain. A bare *syntax.Error is taken to count in the statement's text
// too, so wrap one that is about another text. Any other error is reported at
// the start of the statement.
type PlacedError struct {
	Offset int
	Err    error
}

func (e *PlacedError) Error() string { return e.Err.Error() }
func (e *PlacedError) Unwrap() error { return e.Err }

// At places an error, unless it is nil.
func At(offset int, err error) error {
	if err == nil {
		return nil
	}
	return &PlacedError{offset, err}
}

// Unsupportedf makes an error that matches [errors.ErrUnsupported].
func Unsupportedf(format string, args ...any) error {
	return &kindError{fmt.Sprintf(format, args...), errors.ErrUnsupported}
}

// A kindError matches a sentinel without repeating its words.
type kindError struct {
	message string
	kind    error
}

func (e *kindError) Error() string { return e.message }
func (e *kindError) Unwrap() error { return e.kind }

// Unplaced takes the line and column off an error about a text that the user
// has not seen, such as a stored constraint.
func Unplaced(err error) error {
	if tree, ok := errors.AsType[*syntax.Error](err); ok {
		return &kindError{strings.Replace(err.Error(), tree.Error(), tree.Message, 1), err}
	}
	return err
}

// Within places an error about a part of the statement, which starts at an offset.
func Within(offset int, err error) error {
	if tree, ok := errors.AsType[*syntax.Error](err); ok {
		return At(offset+tree.Offset, Invalidf("%v", Unplaced(err)))
	}
	return At(offset, err)
}
