// Package parallel shares the bytes of files among workers, each with a sink of its own,
// so that the rows and the first error are the same for any number of them.
package parallel

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/storage"
)

// A Sink takes the rows of one worker: a contiguous run of the source, in order.
// Its methods are never called concurrently.
type Sink interface {
	// Write takes a batch that is valid only during the call.
	Write(ctx context.Context, batch arrow.RecordBatch) error
	// Close follows the last batch.
	Close(ctx context.Context) error
	// Abort discards all that the sink was given, even after Close.
	Abort(ctx context.Context)
}

// A FileSink is a [Sink] that wants to know where its rows come from.
type FileSink interface {
	Sink
	// BeginFile says that the batches that follow hold the rows that start in
	// a range of a file's stored bytes.
	BeginFile(file storage.Object, start, length int64)
}

// A Sieve is a [Sink] that can leave out rows. They count as dropped, and as bad records.
type Sieve interface {
	Sink
	// Sift takes the place of Write if somebody wants the bad records.
	Sift(ctx context.Context, batch arrow.RecordBatch, reject Reject) error
}

// Reject leaves out a row of the batch at hand, and adds to bad where it is from.
type Reject func(row int64, bad driver.BadRecord) error

// Discard is a Sink that keeps nothing.
func Discard() Sink { return discard{} }

type discard struct{}

func (discard) Write(context.Context, arrow.RecordBatch) error { return nil }
func (discard) Close(context.Context) error                    { return nil }
func (discard) Abort(context.Context)                          {}

const (
	// decoderBytes is about what a worker needs for its text, its index and a batch.
	decoderBytes = 4 * exec.BatchBytes
	// mostWorkers keeps the memory of a read from growing with the cores.
	mostWorkers = 32
)

// Options adjust [Read].
type Options struct {
	Workers   int                          // zero means one for each core, as far as memory allows
	Progress  func(done, total int64)      // in stored bytes; may be nil
	Rejected  func(driver.BadRecord) error // may be nil
	Tolerance driver.Tolerance             // for its limit on bad records
	RunBytes  int64                        // replaces minRunBytes if not zero
}

// Read decodes files into a sink for each run. It returns the runs in the order
// of the files with their sinks closed, or aborts every sink.
func Read(ctx context.Context, f driver.Format, files []driver.File, schema *arrow.Schema, newSink func() Sink, opts Options) ([]*Run, error) {
	if opts.Workers == 0 {
		opts.Workers = min(exec.Workers(ctx, decoderBytes), mostWorkers)
	}
	if opts.RunBytes == 0 {
		opts.RunBytes = minRunBytes
	}
	plan, err := planRuns(ctx, f, files, schema, opts)
	if err != nil {
		return nil, err
	}
	j := &job{format: f, schema: schema, newSink: newSink, meter: newMeter(files, opts.Progress), spareCores: 3*len(plan) <= opts.Workers}
	j.gate = driver.BadRecordLimit{Tolerance: opts.Tolerance, Next: opts.Rejected}
	return j.do(ctx, plan)
}

// FilesRead returns the files of runs that were not left out.
func FilesRead(runs []*Run) (files []driver.File) {
	for _, r := range runs {
		for _, p := range r.Pieces {
			if p.Skipped == nil && p.Limit == driver.ToEnd {
				files = append(files, p.File)
			}
		}
	}
	return files
}
