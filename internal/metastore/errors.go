package metastore

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/levee/levee/credentials"
)

var (
	// ErrNotFound means that an object or a principal does not exist.
	ErrNotFound = errors.New("does not exist")
	// ErrExists means that the name is taken.
	ErrExists = errors.New("already exists")
	// ErrInUse means that something depends on the object, or overlaps its location.
	ErrInUse = errors.New("in use")
	// ErrInvalid means that the request makes no sense, whoever makes it.
	ErrInvalid = errors.New("invalid request")
	// ErrUnauthenticated means that a token is unknown, expired or revoked, and does
	// not say which. It also matches fs.ErrPermission.
	ErrUnauthenticated error = &kindError{fs.ErrPermission, "the token is unknown, expired or revoked"}
)

// A DeniedError is a refusal. It matches fs.ErrPermission.
type DeniedError struct {
	Principal credentials.Principal
	// Privilege is what the principal lacks on Object. If it is empty, Reason says
	// why no privilege would do.
	Privilege Privilege
	Object    Securable
	Reason    string
	// Hidden is set if the principal may not know whether Object exists. The
	// error is then the same either way.
	Hidden bool
}

func (e *DeniedError) Error() string {
	if e.Privilege == "" {
		return fmt.Sprintf("permission denied to %q: %s", e.Principal, e.Reason)
	}
	text := fmt.Sprintf("permission denied: %q lacks %s on %s", e.Principal, e.Privilege, e.Object)
	if e.Hidden {
		text += ", or that does not exist"
	}
	return text
}

func (e *DeniedError) Unwrap() error { return fs.ErrPermission }

// IsOutOfSight reports whether an error says only that an object is missing or hidden,
// as one may be that was just listed.
func IsOutOfSight(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, fs.ErrPermission) && !errors.Is(err, ErrUnauthenticated)
}

// A kindError has a message of its own and matches a sentinel.
type kindError struct {
	kind error
	text string
}

func (e *kindError) Error() string { return e.text }
func (e *kindError) Unwrap() error { return e.kind }

// A causedError also matches a cause that its message has already.
type causedError struct {
	error
	cause error
}

func (e *causedError) Unwrap() []error { return []error{e.error, e.cause} }

// Invalidf makes an error that matches ErrInvalid, without repeating its words.
func Invalidf(format string, args ...any) error {
	return &kindError{ErrInvalid, fmt.Sprintf(format, args...)}
}

func inUsef(format string, args ...any) error {
	return &kindError{ErrInUse, fmt.Sprintf(format, args...)}
}

func notFound(what any) error { return fmt.Errorf("%s %w", what, ErrNotFound) }
func exists(what any) error   { return fmt.Errorf("%s %w", what, ErrExists) }
