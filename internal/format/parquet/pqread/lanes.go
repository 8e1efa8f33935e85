package pqread

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// laneBatches is the length, in batches, from which the columns of a row group
// are decoded in parallel. Shorter groups are better read side by side, but a
// long one would have to wait in memory for those before it.
const laneBatches = 16

// planLanes says how many goroutines decode the current row group, and puts the
// largest columns first, so that the goroutines end together.
func (r *reader) planLanes() {
	lanes := 1
	if r.left/laneBatches >= int64(r.batchRows) {
		lanes = max(1, min(runtime.GOMAXPROCS(0), len(r.columns)))
		slices.SortStableFunc(r.columns, func(a, b *column) int {
			return cmp.Compare(r.file.chunk(r.group, b.leaf).Meta.Size, r.file.chunk(r.group, a.leaf).Meta.Size)
		})
	}
	for len(r.lanes) < lanes {
		r.lanes = append(r.lanes, lane{work: make([]int32, blockEntries)})
	}
	r.lanes = r.lanes[:lanes]
}

// A lane fills one column after another.
type lane struct {
	work []int32
	rows int // that all of its columns can afford
	err  error
}

// fillColumns returns how many of the rows every column holds.
func (r *reader) fillColumns(ctx context.Context, rows int) (_ int, err error) {
	var claimed atomic.Int64
	run := func(l *lane) {
		defer catchPanic(&l.err)
		for l.rows, l.err = rows, nil; l.err == nil; {
			i := int(claimed.Add(1)) - 1
			if i >= len(r.columns) {
				return
			}
			c := r.columns[i]
			c.work = l.work
			if l.rows, l.err = c.fill(ctx, l.rows); l.err != nil {
				l.err = r.locate(c, l.err)
			}
		}
	}
	var others sync.WaitGroup
	for i := 1; i < len(r.lanes); i++ {
		others.Go(func() { run(&r.lanes[i]) })
	}
	run(&r.lanes[0])
	others.Wait()
	for _, l := range r.lanes {
		rows, err = min(rows, l.rows), cmp.Or(err, l.err)
	}
	return rows, err
}
