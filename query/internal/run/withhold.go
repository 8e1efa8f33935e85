package run

import (
	"errors"
	"fmt"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/query/internal/stmt"
)

var errTempViewsTooDeep = stmt.Invalidf("temporary views are nested more than %d deep", maxTempViewDepth)

func isLimit(err error) bool {
	return errors.Is(err, errTooManyViews) || errors.Is(err, errTempViewsTooDeep)
}

func kindOf(err error) error { return session.KindOf(err, errTooManyViews) }

// A viewError says that a stored view failed. All of it may be shown to the reader.
type viewError struct {
	view  string // empty if the reader may not know it
	cause error
}

func (e *viewError) Error() string {
	// The catalog's refusals say which view they are about.
	view, cause := catalog.View(e.view).String(), e.cause.Error()
	if e.view == "" || strings.Contains(cause, view+" ") {
		return cause
	}
	return "in " + view + ": " + cause
}

func (e *viewError) Unwrap() error { return e.cause }

func (v *view) errorOf(cause error) error {
	if v.stored.Borrowed {
		return &viewError{cause: cause}
	}
	return &viewError{v.stored.Name, cause}
}

// broken explains why a stored view cannot be planned. No row has been read, but
// the error may name columns and tables that the reader is not to know of.
func (v *view) broken(err error) error {
	if errors.Is(err, errTooManyViews) {
		return errTooManyViews
	}
	if inner, ok := errors.AsType[*viewError](err); ok && inner.view == "" {
		return v.errorOf(inner)
	}
	// The error of a name that cannot be opened has been made fit for the reader.
	if _, ofName := errors.AsType[*stmt.PlacedError](err); !v.stored.Borrowed && (ofName || !v.borrowed) {
		return v.errorOf(stmt.Unplaced(err))
	}
	if kind := kindOf(err); kind != nil {
		return v.errorOf(fmt.Errorf("something that it reads: %w", kind))
	}
	return v.errorOf(stmt.Invalidf("its query no longer fits what it reads; its owner must replace it"))
}

// failed replaces an error from evaluating a stored view, which may quote a row
// that the view filters out or a value that it masks. Only its kind stays.
func (v *view) failed(err error) error {
	if kind := kindOf(err); kind != nil {
		return v.errorOf(kind)
	}
	return v.errorOf(errors.New("its query failed; the details are withheld, and its owner can run that query to see them"))
}
