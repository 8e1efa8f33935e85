// Package errkind reduces an error to what says nothing of any row.
package errkind

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"syscall"

	"github.com/levee/levee/internal/exec"
)

var commonKinds = []error{context.Canceled, context.DeadlineExceeded, fs.ErrPermission, fs.ErrNotExist, errors.ErrUnsupported, exec.ErrOutOfMemory}

// Of gives what may be shown in place of an error that could quote a row or name a
// file: the first of some sentinels that it matches, a common one, the system's error
// number, or nil.
func Of(err error, sentinels ...error) error {
	for _, kind := range slices.Concat(sentinels, commonKinds) {
		if errors.Is(err, kind) {
			return kind
		}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return nil
}
