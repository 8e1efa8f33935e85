package parallel

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/driver"
)

// A worker decodes the pieces of a run into its sink.
type worker struct {
	*Run
	meter *meter
	gate  driver.BadRecordLimit // stops a run that passes the limit by itself

	spareCore bool

	used   bool // rows or bad records have come of the current piece
	bySink bool // the run's error is not the source's
}

// work decodes r's pieces into its sink and closes the sink.
func (j *job) work(ctx context.Context, r *Run) (bySink bool, err error) {
	r.Decoder = j.format.NewDecoder(j.schema)
	w := &worker{Run: r, meter: j.meter, spareCore: j.spareCores, gate: driver.BadRecordLimit{Tolerance: j.gate.Tolerance}}
	for p, err := range driver.ReadAhead(ctx, slices.Clone(r.Pieces)) {
		if j.gate.Needed() {
			p.Rejects = w.reject
		}
		w.used = false
		before := r.counted
		var t driver.Tally
		if err == nil && p.Skipped == nil {
			t, err = w.decode(ctx, p)
		}
		if err != nil && (w.bySink || !w.skip(ctx, p, err)) {
			return w.bySink, err
		} else if err != nil {
			t = driver.Tally{}
		}
		r.Tallies = append(r.Tallies, t)
		w.count(before + p.Length())
	}
	if r.spoiled {
		return false, nil
	}
	return true, r.Sink.Close(ctx)
}

func (w *worker) decode(ctx context.Context, p driver.Piece) (driver.Tally, error) {
	if sink, ok := w.Sink.(FileSink); ok {
		sink.BeginFile(p.Object, p.Start, p.Length())
	}
	before, write := w.counted, w.Sink.Write
	var sifted *sifting
	if sieve, ok := w.Sink.(Sieve); ok && p.Rejects != nil {
		sifted = &sifting{sieve: sieve, piece: p}
		p.Locator, write = &sifted.locate, sifted.write
	}
	decode := w.Decoder.Decode
	if w.spareCore && p.Length() >= aheadBytes && p.Rejects == nil {
		decode = w.decodeAhead
	}
	t, err := decode(ctx, p, func(batch arrow.RecordBatch, bytesRead int64) error {
		if err := ctx.Err(); err != nil || w.spoiled {
			return err
		}
		w.used = true
		if err := write(ctx, batch); err != nil {
			w.bySink = true
			return err
		}
		w.count(before + min(bytesRead, p.Length()))
		return nil
	})
	if sifted != nil && err == nil {
		sifted.correct(&t)
	}
	return t, err
}

// aheadBytes is the least piece that is worth a second goroutine, and the most that waits for the sink.
const aheadBytes = 1 << 20

// decodeAhead is Decode on another goroutine, so that a file which cannot be cut has one core to decode it and one to encode.
func (w *worker) decodeAhead(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
	type decoded struct {
		batch     arrow.RecordBatch
		bytesRead int64
	}
	var t driver.Tally
	only := func(context.Context) iter.Seq2[driver.Piece, error] { return exec.Items([]driver.Piece{p}) }
	for d, err := range exec.Results(ctx, only, 1, aheadBytes, func(ctx context.Context, _ int, p driver.Piece, pass func(decoded, int64)) (err error) {
		t, err = w.Decoder.Decode(ctx, p, func(batch arrow.RecordBatch, bytesRead int64) (err error) {
			if batch, err = detach(batch); err == nil {
				pass(decoded{batch, bytesRead}, arrays.Size(batch))
			}
			return cmp.Or(err, ctx.Err())
		})
		return err
	}) {
		if err == nil {
			err = emit(d.batch, d.bytesRead)
		}
		if err != nil {
			return driver.Tally{}, err
		}
	}
	return t, nil
}

// skip leaves out the current piece, if the options allow that for its error.
func (w *worker) skip(ctx context.Context, p driver.Piece, err error) bool {
	why := p.SkipReason(ctx, err)
	w.Pieces[len(w.Tallies)].Skipped = why
	w.spoiled = w.spoiled || why != nil && w.used
	return why != nil
}

func (w *worker) reject(bad driver.BadRecord) error {
	w.used = true
	if err := w.bad.add(len(w.Tallies), bad); err != nil {
		w.bySink = true
		return err
	}
	if w.spoiled { // the count includes records of a file that is left out
		return nil
	}
	return w.gate.Pass(bad)
}

func (w *worker) count(total int64) {
	w.meter.add(total - w.counted)
	w.counted = total
}
