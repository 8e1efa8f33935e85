package parallel

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/filesource/driver"
)

// A job reads the runs of a plan at once, one worker to a run.
//
// No worker can know that the middle of a file is not inside a quoted field, so
// a run that starts there starts on a guess. The guess is proven when the run
// before it, itself proven, ends exactly there. Until then the run's rows, and
// whatever the decoder or the sink says of them, mean nothing. A run that
// guessed wrong is aborted and done again from the true start, up to the same
// limit, so the runs after it may still be right.
//
// A sink cannot give back part of its rows. So a run that finds a file corrupt
// after using some of it is spoiled: it looks through its other files, and is
// done again without all that it found.
type job struct {
	format  driver.Format
	schema  *arrow.Schema
	newSink func() Sink
	meter   *meter
	gate    driver.BadRecordLimit // for the bad records of proven runs

	spareCores bool // each run has enough to decompress, decode and encode at once

	fail context.CancelCauseFunc // stops every worker
}

// A Run is one worker's attempt at some pieces. Its results belong to the
// worker until done is closed.
type Run struct {
	Pieces []driver.Piece
	Sink   Sink
	cancel context.CancelFunc
	done   chan struct{}

	Decoder driver.Decoder
	Tallies []driver.Tally // of the pieces that were finished
	counted int64          // bytes added to the meter
	bad     spool
	spoiled bool
	err     error
}

// do returns the finished runs, all proven, or aborts them all.
func (j *job) do(ctx context.Context, plan [][]driver.Piece) ([]*Run, error) {
	ctx, j.fail = context.WithCancelCause(ctx)
	defer j.fail(nil)
	runs := make([]*Run, len(plan))
	for i, pieces := range plan {
		runs[i] = j.start(ctx, pieces)
	}
	if err := j.prove(ctx, runs); err != nil {
		j.fail(err)
		for _, r := range runs {
			r.Abort(ctx)
		}
		return nil, err
	}
	return runs, nil
}

// prove waits for the runs in order, and replaces each that started wrongly.
// The order makes the error that it returns the first one in the files.
func (j *job) prove(ctx context.Context, runs []*Run) error {
	var offset, lines int64 // how far the proven runs reach into the file they share with the next
	for i := range runs {
		if runs[i].Pieces[0].Start != offset {
			runs[i] = j.restart(ctx, runs[i], offset)
		}
		for <-runs[i].done; runs[i].spoiled && ctx.Err() == nil; <-runs[i].done {
			runs[i] = j.restart(ctx, runs[i], offset)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		r := runs[i]
		if err := r.bad.replay(r.Pieces, lines, j.gate.Pass); err != nil {
			return err
		}
		r.bad.discard()
		for k, t := range r.Tallies {
			offset, lines = t.End, lines+t.Lines
			if r.Pieces[k].Limit == driver.ToEnd {
				offset, lines = 0, 0
			}
		}
		if r.err != nil {
			if row, ok := badrow.InFile(r.err); ok {
				row.Line += lines
			}
			return r.err
		}
	}
	j.meter.finish()
	return nil
}

func (j *job) restart(ctx context.Context, r *Run, offset int64) *Run {
	r.Abort(ctx)
	j.meter.add(-r.counted)
	r.Pieces[0].Start = offset
	return j.start(ctx, r.Pieces)
}

func (j *job) start(ctx context.Context, pieces []driver.Piece) *Run {
	r := &Run{Pieces: slices.Clone(pieces), Sink: j.newSink(), done: make(chan struct{})}
	ctx, r.cancel = context.WithCancel(ctx)
	go func() {
		defer close(r.done)
		var bySink bool
		bySink, r.err = j.work(ctx, r)
		// Other errors wait their turn in prove: an earlier row may be bad too,
		// or the sink may have refused a row that is not one.
		guessed := pieces[0].Start != 0
		if r.err != nil && ctx.Err() == nil && !driver.InContent(r.err) && (!bySink || !guessed) {
			j.fail(r.err)
		}
	}()
	return r
}

// Abort stops the worker and discards its rows, even if ctx is canceled.
func (r *Run) Abort(ctx context.Context) {
	r.cancel()
	<-r.done
	r.bad.discard()
	r.Sink.Abort(context.WithoutCancel(ctx))
}

// A meter adds up the workers' progress and reports each new high.
type meter struct {
	report func(done, total int64)
	total  int64

	mu             sync.Mutex
	done, reported int64
}

func newMeter(files []driver.File, report func(done, total int64)) *meter {
	m := &meter{report: report}
	for _, f := range files {
		m.total += f.Size
	}
	return m
}

func (m *meter) add(n int64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done = min(m.done+n, m.total)
	if m.done > m.reported {
		m.reported = m.done
		m.report(m.done, m.total)
	}
}

func (m *meter) finish() { m.add(m.total) }
