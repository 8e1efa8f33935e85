package filesource

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// A worker decodes the pieces of a run into its sink.
type worker struct {
	*run
	decoder decoder
	meter   *meter
	gate    gate // stops a run that passes the limit by itself

	used   bool // rows or bad records have come of the current piece
	bySink bool // the run's error is not the source's
}

// work decodes r's pieces into its sink and closes the sink.
func (j *job) work(ctx context.Context, r *run) (bySink bool, err error) {
	w := &worker{run: r, decoder: j.format.newDecoder(j.schema), meter: j.meter, gate: gate{tolerance: j.gate.tolerance}}
	for p, err := range readAhead(ctx, slices.Clone(r.pieces)) {
		if j.gate.needed() {
			p.rejects = w.reject
		}
		w.used = false
		before := r.counted
		var t tally
		if err == nil && p.skipped == nil {
			t, err = w.decode(ctx, p)
		}
		if err != nil && (w.bySink || !w.skip(ctx, p, err)) {
			return w.bySink, err
		} else if err != nil {
			t = tally{}
		}
		r.tallies = append(r.tallies, t)
		w.count(before + p.size())
	}
	if r.spoiled {
		return false, nil
	}
	return true, r.sink.Close(ctx)
}

func (w *worker) decode(ctx context.Context, p piece) (tally, error) {
	if sink, ok := w.sink.(FileSink); ok {
		sink.BeginFile(p.Object, p.start, p.size())
	}
	before := w.counted
	return w.decoder.decode(ctx, p, func(batch arrow.RecordBatch, bytesRead int64) error {
		if err := ctx.Err(); err != nil || w.spoiled {
			return err
		}
		w.used = true
		if err := w.sink.Write(ctx, batch); err != nil {
			w.bySink = true
			return err
		}
		w.count(before + min(bytesRead, p.size()))
		return nil
	})
}

// skip leaves out the current piece, if the options excuse its error.
func (w *worker) skip(ctx context.Context, p piece, err error) bool {
	why := p.excuse(ctx, err)
	w.pieces[len(w.tallies)].skipped = why
	w.spoiled = w.spoiled || why != nil && w.used
	return why != nil
}

func (w *worker) reject(bad BadRecord) error {
	w.used = true
	if err := w.bad.add(len(w.tallies), bad); err != nil {
		w.bySink = true
		return err
	}
	if w.spoiled { // the count includes records of a file that is left out
		return nil
	}
	return w.gate.pass(bad)
}

func (w *worker) count(total int64) {
	w.meter.add(total - w.counted)
	w.counted = total
}
