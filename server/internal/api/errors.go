package api

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"runtime"
	"strings"
	"syscall"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

// An Error is a failure as the caller gets it: Unity Catalog's error body.
type Error struct {
	Status int `json:"-"`
	// Code is such as "NOT_FOUND".
	Code    string `json:"error_code"`
	Message string `json:"message"`
	// Line and Column place the fault in a statement, counting from 1.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Is makes a refusal match fs.ErrPermission, as the catalog's do.
func (e *Error) Is(target error) bool {
	return target == fs.ErrPermission && (e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden)
}

// Errorf returns an error that reaches the caller as it is.
func Errorf(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalidf returns the error for a request that makes no sense.
func Invalidf(format string, args ...any) error {
	return Errorf(http.StatusBadRequest, "INVALID_ARGUMENT", format, args...)
}

// kinds are the errors whose text is for the caller. The first match counts.
var kinds = []struct {
	is     error
	status int
	code   string
}{
	{catalog.ErrUnauthenticated, http.StatusUnauthorized, "UNAUTHENTICATED"},
	{fs.ErrPermission, http.StatusForbidden, "PERMISSION_DENIED"},
	{catalog.ErrNotFound, http.StatusNotFound, "NOT_FOUND"},
	{catalog.ErrExists, http.StatusConflict, "ALREADY_EXISTS"},
	{catalog.ErrInUse, http.StatusBadRequest, "FAILED_PRECONDITION"},
	{catalog.ErrInvalid, http.StatusBadRequest, "INVALID_ARGUMENT"},
	{errors.ErrUnsupported, http.StatusBadRequest, "INVALID_ARGUMENT"},
	{delta.ErrNoTable, http.StatusBadRequest, "FAILED_PRECONDITION"},
	{delta.ErrTableExists, http.StatusConflict, "ALREADY_EXISTS"},
	{delta.ErrConflict, http.StatusConflict, "ABORTED"},
	{levee.ErrOutOfMemory, http.StatusBadRequest, "RESOURCE_EXHAUSTED"},
}

// ErrorOf describes an error for the caller. One of no known kind has status
// 500, and its text is withheld, as it may tell of the server.
func ErrorOf(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, delta.ErrOutcomeUnknown):
		return Errorf(http.StatusInternalServerError, "UNKNOWN", "%v: look at the table's history before you try again", delta.ErrOutcomeUnknown)
	case errors.Is(err, context.DeadlineExceeded):
		return Errorf(http.StatusGatewayTimeout, "DEADLINE_EXCEEDED", "the call passed its time limit")
	case errors.Is(err, context.Canceled):
		return Errorf(StatusCancelled, "CANCELLED", "the call was cancelled")
	}
	for _, kind := range kinds {
		if errors.Is(err, kind.is) && !IsFault(err) {
			return Errorf(kind.status, kind.code, "%s", strings.TrimPrefix(strings.TrimPrefix(err.Error(), "levee: "), "catalog: "))
		}
	}
	return Errorf(http.StatusInternalServerError, "INTERNAL", "the server failed; its log has the cause")
}

// Shown passes on the text of an error of no known kind that is not the server's
// fault, such as what is wrong with a column, an option, a property or a file.
func Shown(err error) error {
	if err != nil && ErrorOf(err).Code == "INTERNAL" && !IsFault(err) {
		return Invalidf("%v", err)
	}
	return err
}

// IsFault reports whether an error comes from the server's own machinery: its
// disk, its network, the metastore's database or a bug. A missing file does not.
func IsFault(err error) bool { return Fault(err) != nil }

// Fault gives that part of an error, without the names and values around it, or nil.
func Fault(err error) error {
	type postgresError interface {
		error
		SQLState() string
	}
	type sqliteError interface {
		error
		Code() int
	}
	fault := cmp.Or(part[*net.OpError](err), part[postgresError](err), part[sqliteError](err), part[runtime.Error](err))
	if fault == nil && !errors.Is(err, fs.ErrNotExist) {
		fault = part[syscall.Errno](err)
	}
	for _, known := range []error{driver.ErrBadConn, catalog.ErrNewerSchema} {
		if fault == nil && errors.Is(err, known) {
			fault = known
		}
	}
	return fault
}

func part[E error](err error) error {
	if found, ok := errors.AsType[E](err); ok {
		return found
	}
	return nil
}

// StatusCancelled is the customary status of a call whose caller has left.
const StatusCancelled = 499
