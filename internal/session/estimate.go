package session

import (
	"context"
	"slices"

	"github.com/levee/levee/delta"
)

// sampledFiles bounds the files whose statistics stand for all.
const sampledFiles = 64

// An estimate is what the log says of a table's size. It steers the order of joins, which
// shows in the order of rows, so it tells nothing of hidden rows or masked values.
type estimate struct {
	rows   int64
	sample []delta.File // evenly spaced, and the last
}

// estimated gives nil for a table whose size is not known, or is hidden.
func (r *Relation) estimated(ctx context.Context) *estimate {
	if r.isFiltered() {
		return nil
	}
	return r.measured(ctx)
}

func (r *Relation) isFiltered() bool {
	return r.version != nil && r.version.rules != nil && r.version.rules.Filter != nil
}

func (r *Relation) measured(ctx context.Context) *estimate {
	r.estimating.Do(func() {
		if v := r.version; v != nil && v.snapshot != nil {
			r.estimate = estimateOf(ctx, v.snapshot)
		}
	})
	return r.estimate
}

// HiddenSize counts the stored rows of a Delta table under a row filter, and is otherwise
// zero. It may steer only how long a query takes, which hints at that anyway.
func (r *Relation) HiddenSize(ctx context.Context) int64 {
	if !r.isFiltered() || r.measured(ctx) == nil {
		return 0
	}
	return r.estimate.rows
}

func estimateOf(ctx context.Context, snapshot *delta.Snapshot) *estimate {
	var last []delta.File
	e, files, stride := &estimate{}, 0, 1
	for file, err := range snapshot.Files(ctx) {
		if err != nil {
			return nil
		}
		rows, known := file.Rows()
		if !known {
			return nil
		}
		if e.rows, last = e.rows+rows, append(last[:0], file); files%stride == 0 {
			e.sample, last = append(e.sample, file), last[:0]
		}
		if files++; len(e.sample) == sampledFiles {
			for i := range sampledFiles / 2 {
				e.sample[i] = e.sample[2*i]
			}
			e.sample, stride = e.sample[:sampledFiles/2], 2*stride
		}
	}
	e.sample = append(e.sample, last...)
	return e
}

// EstimateRows counts by the log. It has no answer under a row filter, or for
// another format than Delta.
func (r *Relation) EstimateRows(ctx context.Context) (total int64, known bool) {
	if e := r.estimated(ctx); e != nil {
		return e.rows, true
	}
	return 0, false
}

// EstimateRange guesses at the least and the greatest value of a column of integers, dates
// or timestamps. It has no answer where EstimateRows has none, or for a masked column.
func (r *Relation) EstimateRange(ctx context.Context, column int) (low, high int64, known bool) {
	e, v := r.estimated(ctx), r.version
	if e == nil || v.rules != nil && v.rules.Masked(v.columns)[column] {
		return 0, 0, false
	}
	var ends []int64
	for _, file := range e.sample {
		bounds := delta.Internal(nil).Bounds(file, column)
		least, hasLeast := bounds.Min.(int64)
		if most, hasMost := bounds.Max.(int64); hasLeast && hasMost {
			ends = append(ends, least, most)
		}
	}
	if ends == nil {
		return 0, 0, false
	}
	return slices.Min(ends), slices.Max(ends), true
}

// IsFixed reports whether all scans of the relation give the same rows: it is one version
// of a Delta table, and has no policy, which might read the clock.
func (r *Relation) IsFixed() bool {
	return r.version != nil && r.version.snapshot != nil && r.version.rules == nil
}
