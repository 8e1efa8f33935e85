package structs

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

// Scan is Rows for one loop over a reader that nobody else reads. The errors of its
// tasks come from here, and not from its Err. readAhead is as in [exec.Ordered].
func (d *Decoder[T]) Scan(ctx context.Context, reader array.RecordReader, readAhead int64) iter.Seq2[T, error] {
	switch src, ok := exec.TakeSource(reader); {
	case !ok:
		return d.Rows(reader)
	case runtime.GOMAXPROCS(0) > 2:
		return d.onWorkers(ctx, src, readAhead)
	default: // the scan keeps the other core busy, and structs that are made here stay in the cache
		return d.rowsOf(true, exec.Ordered(ctx, src, exec.Form{AsStored: true}, readAhead, exec.AsIs))
	}
}

// decoded are a batch's rows, or those before the first that fails.
type decoded[T any] struct {
	rows []T
	err  error
}

func (d *Decoder[T]) onWorkers(ctx context.Context, src exec.Source, readAhead int64) iter.Seq2[T, error] {
	spare := sync.Pool{New: func() any { return new(decoded[T]) }}
	decode := func(batch arrow.RecordBatch) (*decoded[T], int64, error) {
		get, err := d.bind(batch, true)
		if err != nil {
			return nil, 0, err
		}
		out, count := spare.Get().(*decoded[T]), int(batch.NumRows())
		out.rows = slices.Grow(out.rows[:0], count)
		for out.err == nil && len(out.rows) < count {
			out.rows, out.err = appendChunk(out.rows, get, len(out.rows), min(chunkRows, count-len(out.rows)))
		}
		return out, max(int64(count)*int64(d.shape.goType.Size()), arrays.Size(batch)), nil
	}
	return func(yield func(T, error) bool) {
		var count int64
		for out, err := range exec.Ordered(ctx, src, exec.Form{Transient: true, AsStored: true}, readAhead, decode) {
			if err == nil {
				if !yieldEach(out.rows, yield) {
					return
				}
				if count += int64(len(out.rows)); out.err != nil {
					err = d.Explain(arrays.InRow(count+1, out.err))
				}
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			spare.Put(out)
		}
	}
}
