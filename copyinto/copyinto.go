// Package copyinto loads files into a Delta table, each file exactly once.
//
// [Load] opens or creates the table; [Run] takes one that is open. A load is
// one atomic commit that also records which files it read, so it is safe to
// repeat, to interrupt, and to run from several processes at once.
package copyinto

import (
	"context"
	"fmt"

	"github.com/levee/levee/copyinto/internal/ledger"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/storage"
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
	// Force loads every file, even one that was loaded before. Earlier rows stay.
	Force bool
	// Workers is how many goroutines read and write. Zero means one for each CPU.
	Workers int
	// Progress, if set, is told how much of the files to load has been read.
	// If the load has to start over, so do the counts.
	Progress func(doneBytes, totalBytes int64)
}

// Run loads the files of src that tbl has not loaded yet, in one commit.
// If it has loaded them all, Run makes no commit. A source with no files at all
// gives [external.ErrNoFiles].
//
// After an error nothing is committed and what was written is deleted, unless
// the error is [delta.ErrOutcomeUnknown]. Either way, running again is safe.
func Run(ctx context.Context, tbl *delta.Table, src *external.Source, opts *Options) (*Result, error) {
	if opts == nil {
		opts = &Options{}
	}
	j, err := newJob(ctx, tbl.Scope(), src, LoadOptions{Options: *opts})
	if err != nil {
		return nil, failure(tbl.Scope().Location(), err)
	}
	res, err := j.run(ctx, tbl)
	return res, failure(tbl.Scope().Location(), err)
}

func failure(table storage.Location, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("copy into %s: %w", table, err)
}
