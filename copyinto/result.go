package copyinto

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/levee/levee/internal/filesource"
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
	RowsRemoved int64 // that replaced files had given before
	RowsDropped int64 // left out by mode DROPMALFORMED, or for the quarantine table
	RowsNulled  int64 // added by mode PERMISSIVE with nulls for bad values
	RowsBlank   int64 // of bare separators at the end of a file, left out

	// RowsQuarantined counts the dropped and nulled records, if there is a quarantine table.
	// LoadID is then their load_id there.
	RowsQuarantined int64
	LoadID          string
	// Widened are the paths of the columns that [Options.Widen] gave another type.
	Widened []string
	// BadRecords is the file that holds the dropped and nulled records. It is zero
	// if there are none, or no folder was given for them.
	BadRecords storage.Location
	// NewColumns are the paths of those that MergeSchema or ReplaceChanged added.
	NewColumns []string
	// Inputs has, for each column that [Options.Select] filled, the source's columns
	// in its expression. It is nil without Select.
	Inputs map[string][]string
	// Validation is set if the load was a trial. It then committed nothing, its
	// counts are zero, and no file has the status Loaded.
	Validation *Validation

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
	// Replaced says that the rows of its earlier loads went, by [ReplaceChanged]. Its status is then Loaded, or Empty.
	Replaced bool
	// The file's share of the result's counts. Rows, Dropped and Blank add up to
	// the rows that were read, unless the SELECT list explodes them.
	Rows, Dropped, Nulled, Blank int64
}

// Count returns the number of files that have a status.
func (r *Result) Count(status Status) (n int) {
	for _, f := range r.Files {
		if f.Status == status {
			n++
		}
	}
	return n
}

// count takes in what reading found. Its files are those with the status Loaded, in order.
func (r *Result) count(read *filesource.ReadResult) {
	rest := read.Files
	for i := range r.Files {
		f := &r.Files[i]
		if f.Status != Loaded {
			continue
		}
		found := rest[0]
		rest = rest[1:]
		if errors.Is(found.Skipped, fs.ErrNotExist) {
			f.Status = Missing
		} else if found.Skipped != nil {
			f.Status = Corrupt
		}
		f.Replaced = f.Replaced && found.Skipped == nil
		f.Rows, f.Dropped, f.Nulled, f.Blank = found.Rows, found.Dropped, found.Nulled, found.Blank
		r.Rows += f.Rows
		r.RowsDropped += f.Dropped
		r.RowsNulled += f.Nulled
		r.RowsBlank += f.Blank
	}
	r.Notices = append(r.Notices, read.Notices...)
}

// A Status says whether a file was loaded, or why not.
type Status int

const (
	// Loaded means that this load read the file.
	Loaded Status = iota + 1
	// AlreadyLoaded means that the file was skipped because another load read it,
	// or this one did under another name.
	AlreadyLoaded
	// Changed means that its bytes are no longer those that were loaded, and that [SkipChanged] left it out.
	Changed
	// Corrupt means that the option ignoreCorruptFiles left the file out. The next load tries it again.
	Corrupt
	// Missing means the same of ignoreMissingFiles and a file that went after it was listed.
	Missing
	// Pending means that the load was a trial, and that a real one would read the file.
	Pending
	// Empty means that the file has no bytes. It is not recorded, so it is loaded once it has some.
	Empty
)

var statusNames = map[Status]string{
	Loaded: "loaded", AlreadyLoaded: "already loaded", Changed: "changed", Corrupt: "corrupt", Missing: "missing", Pending: "pending", Empty: "empty",
}

// String returns the status in words.
func (s Status) String() string { return cmp.Or(statusNames[s], fmt.Sprintf("Status(%d)", int(s))) }

// skipNotices names the first few files of a status and counts the rest.
func (r *Result) skipNotices(status Status, why string) (notices []string) {
	const maxNamed = 10
	for _, f := range r.Files {
		if f.Status != status || f.Replaced {
			continue
		}
		if len(notices) == maxNamed {
			return append(notices, fmt.Sprintf("skipped %d %s files in all", r.Count(status), status))
		}
		notices = append(notices, fmt.Sprintf("skipped %s, which %s", f.Location, why))
	}
	return notices
}
