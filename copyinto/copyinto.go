// Package copyinto loads files into a Delta table, each file exactly once.
//
// [Load] opens or creates the table; [Run] takes one that is open. A load is
// one atomic commit that also records which files it read, so it is safe to
// repeat, to interrupt, and to run from several processes at once.
package copyinto

import (
	"context"
	"errors"
	"fmt"

	"github.com/levee/levee/copyinto/internal/ledger"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/filesource"
)

var (
	// ErrCorruptLedger means that the table's record of loaded files is missing
	// or damaged. Nothing is loaded, since any file might be loaded twice.
	ErrCorruptLedger = ledger.ErrCorrupt
	// ErrNewerLedger means that a later release of Levee wrote that record.
	ErrNewerLedger = ledger.ErrNewerFormat
)

// Options adjust a load. A nil *Options means the defaults.
type Options struct {
	// Force loads every file, even one that was loaded before. Earlier rows stay,
	// unless OnChanged is ReplaceChanged.
	Force bool
	// OnChanged says what to do with a file whose bytes are no longer those that
	// were loaded. By default the load fails with a [*ChangedError].
	OnChanged OnChanged
	// MovedFrom is the path or URL that the source had when earlier loads read it. The files
	// that were loaded from there are not loaded again. The table remembers the move.
	MovedFrom string
	// Files limits a folder to the named files, as [external.Source.Only] does.
	// A pattern is the source's option pathGlobFilter.
	Files []string

	// Columns names the column of each field of a CSV file without a header, or
	// of each result of Select. The table's others take their default or null.
	Columns []string
	// ByPosition is Columns with all the table's, but for generated ones and identities.
	ByPosition bool
	// Select is a list of row expressions in Spark SQL, such as
	// "*, upper(name) AS loud, _metadata.file_name". They see the source's columns,
	// and their results are matched to the table's by name. An entry may also be
	// struct.*, and one may be explode, posexplode or inline.
	Select string
	// Args are the values of ? in Select, and a sql.NamedArg for each :name.
	Args []any
	// MergeSchema adds the columns and struct fields that the table lacks, in the
	// load's commit. It changes no type. The source's option of the same name says
	// whether they are those of its first new file or of all.
	MergeSchema bool

	// Widen gives an inferred column a wider type, in the load's commit, if a value needs one: a double or
	// a decimal for a bigint, a timestamp for a date, or a string. That raises the table's protocol
	// or rewrites its files. It is refused where it would alter a stored value.
	Widen bool

	// Quarantine is a table that gets a row for each bad record, exactly once, and is created if it is
	// missing. Records that fail Select or a rule of the table are then bad too, and the
	// source's mode defaults to DROPMALFORMED.
	Quarantine *credentials.Scope
	// BadRecords is the folder for the records that the source's mode tolerates.
	// If it is nil, that is the source's option badRecordsPath, if any, as the
	// table's authorizer judges it for the same principal.
	BadRecords *credentials.Scope
	// Validate, if set, makes the load a trial that writes nothing. What it found
	// is in [Result.Validation].
	Validate *ValidateOptions

	// Workers is the most goroutines that read and write. Zero means one for each CPU.
	// They share one amount of memory, which has room for 8, or 5 if the table has partitions.
	Workers int
	// Progress, if set, is told how much of the files to load has been read.
	// If the load has to start over, so do the counts.
	Progress func(doneBytes, totalBytes int64)

	internal internalOptions
}

func (o *Options) check() error {
	switch {
	case o.Workers < 0:
		return fmt.Errorf("the number of workers is %d and cannot be negative", o.Workers)
	case o.OnChanged < FailChanged || o.OnChanged > ReplaceChanged:
		return fmt.Errorf("OnChanged is %d, which has no meaning", o.OnChanged)
	case o.ByPosition && len(o.Columns) > 0:
		return errors.New("a column list cannot be combined with BY POSITION")
	case o.Select == "" && len(o.Args) > 0:
		return errors.New("there are arguments, but no SELECT list to take them")
	case o.Validate != nil && o.Validate.Rows < 0:
		return fmt.Errorf("the number of rows to validate is %d and cannot be negative", o.Validate.Rows)
	}
	return checkDistinct("the column list", o.Columns)
}

// Run loads the files of src that tbl has not loaded yet, in one commit.
// If it has loaded them all, Run makes no commit. A source with no files at all
// gives [external.ErrNoFiles], and one that has changed since its load [ErrFileChanged].
//
// After an error nothing is committed and what was written is deleted, unless
// the error is [delta.ErrOutcomeUnknown]. Either way, running again is safe.
func Run(ctx context.Context, tbl *delta.Table, src *external.Source, opts *Options) (*Result, error) {
	if opts == nil {
		opts = &Options{}
	}
	return observed(ctx, delta.Internal(tbl).Observer(), tbl.Scope(), func(ctx context.Context) (*Result, error) {
		j, err := newJob(ctx, tbl.Scope(), (*filesource.Source)(src), LoadOptions{Options: *opts}, func() {})
		if err != nil {
			return nil, err
		}
		return j.run(ctx, tbl)
	})
}

func failure(table *credentials.Scope, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("copy into %s: %w", table, err)
}
