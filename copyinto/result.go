package copyinto

import (
	"fmt"

	"github.com/levee/levee/storage"
)

// A Result says what a load did. Its counts cover only the files that it loaded.
type Result struct {
	// Version is the version that the load committed or, if it had nothing to
	// do, the one at which it found that.
	Version int64
	// Committed reports whether the load made a new version.
	Committed bool
	// Created reports whether the table was missing and this load filled it first.
	Created bool

	Rows        int64 // added to the table
	RowsDropped int64 // left out by mode DROPMALFORMED
	RowsNulled  int64 // added by mode PERMISSIVE with nulls for bad values

	BytesRead    int64 // of source files
	FilesWritten int64 // data files
	BytesWritten int64 // of data files

	// Files has every file of the source, in the order of its listing.
	Files []FileResult
	// Notices are what a person should be told, such as that a changed file was skipped.
	Notices []string
}

// A FileResult says what became of one source file.
type FileResult struct {
	Location storage.Location
	Status   Status
	// The file's share of the result's Rows, RowsDropped and RowsNulled.
	Rows, Dropped, Nulled int64
}

// A Status says whether a file was loaded, or why not.
type Status int

const (
	// Loaded means that this load read the file.
	Loaded Status = iota + 1
	// AlreadyLoaded means that the file was skipped because another load read it,
	// or this one did under another name.
	AlreadyLoaded
	// Changed means the same, but its size or ETag is no longer what it was then.
	Changed
)

// String returns the status in words.
func (s Status) String() string {
	switch s {
	case Loaded:
		return "loaded"
	case AlreadyLoaded:
		return "already loaded"
	case Changed:
		return "changed"
	}
	return fmt.Sprintf("Status(%d)", int(s))
}

// changedNotices names the first few changed files and counts the rest.
func changedNotices(files []FileResult) []string {
	const maxNamed = 10
	var notices []string
	changed := 0
	for _, f := range files {
		if f.Status != Changed {
			continue
		}
		if changed++; changed <= maxNamed {
			notices = append(notices, fmt.Sprintf(
				"skipped %s, which has changed since it was loaded; force loads it again and keeps the earlier rows", f.Location))
		}
	}
	if changed > maxNamed {
		notices = append(notices, fmt.Sprintf("skipped %d changed files in all", changed))
	}
	return notices
}
