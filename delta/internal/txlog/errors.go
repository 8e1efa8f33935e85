package txlog

import (
	"errors"
	"fmt"
)

var (
	// ErrNoTable means that the location has no log.
	ErrNoTable = errors.New("not a Delta table")
	// ErrCorrupt means that the log is damaged. The message names the file.
	ErrCorrupt = errors.New("the transaction log is damaged")
	// ErrReplaced means that the log no longer continues a State: the table was
	// deleted and created again, or put back from a copy. Latest loads the new one.
	ErrReplaced = errors.New("the table was replaced since it was opened")
	// ErrVersionTaken means that another writer committed the version first.
	ErrVersionTaken = errors.New("another writer committed this version")
	// ErrOutcomeUnknown means that a commit may have landed, or may yet. The
	// files that it names must be kept.
	ErrOutcomeUnknown = errors.New("the outcome of the commit is unknown")
)

// VersionError reports a version that was cleaned up or does not exist yet.
type VersionError struct {
	Version          int64
	Earliest, Latest int64 // the versions that can be read
	Erased           bool
}

func (e *VersionError) Error() string {
	fate := "does not exist"
	if e.Erased {
		fate = "was given up by an erasure"
	} else if e.Version >= 0 && e.Version < e.Earliest {
		fate = "was cleaned up"
	}
	return fmt.Sprintf("version %d %s: the table has versions %d to %d", e.Version, fate, e.Earliest, e.Latest)
}

// errMissing is the damage that a cleanup also seems to be while it runs.
var errMissing = errors.New("the file is missing")

// corrupt blames a file, named relative to the table.
func corrupt(name string, cause error) error {
	return fmt.Errorf("%w: %s: %w", ErrCorrupt, name, cause)
}
