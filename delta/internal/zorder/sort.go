package zorder

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec/spill"
)

const (
	fanOut     = 64
	outputRows = 4096
)

// Sort emits the rows of [Curve.Keyed] batches by their keys, without them. It
// holds about three times budget bytes: more rows are distributed by ranges of keys
// into scratch files, and each of those is sorted in its turn.
func Sort(ctx context.Context, c *Curve, batches iter.Seq2[arrow.RecordBatch, error], budget int64, emit func(arrow.RecordBatch) error) error {
	keyBits := len(c.paths) * min(rankBits, 64/len(c.paths))
	return sorter{budget, emit}.sort(ctx, batches, 0, math.MaxUint64>>(64-keyBits))
}

type sorter struct {
	budget int64
	emit   func(arrow.RecordBatch) error
}

type bucket struct {
	file        spill.File
	used        bool
	least, most uint64
}

// sort takes keys from least to most. Each level narrows that range, and equal
// keys need no sorting, so it ends.
func (s sorter) sort(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error], least, most uint64) error {
	var buckets [fanOut]bucket
	defer func() {
		for i := range buckets {
			buckets[i].file.Discard()
		}
	}()
	var held []arrow.RecordBatch
	var size int64
	flush, spilled := s.emitSorted, false
	for batch, err := range batches {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		batch.Retain()
		if held, size = append(held, batch), size+arrays.Size(batch); size < s.budget {
			continue
		}
		if !spilled && least < most {
			spilled, flush = true, func(rows arrow.RecordBatch) error { return distribute(rows, &buckets, least, most) }
		}
		if err := joined(held, flush); err != nil {
			return err
		}
		held, size = nil, 0
	}
	if err := joined(held, flush); err != nil {
		return err
	}
	for i := range buckets {
		if b := &buckets[i]; b.used {
			if err := s.sort(ctx, b.file.Batches(), b.least, b.most); err != nil {
				return err
			}
			b.file.Discard()
		}
	}
	return nil
}

// joined hands batches on as one, and lets go of them.
func joined(batches []arrow.RecordBatch, use func(arrow.RecordBatch) error) error {
	if len(batches) == 0 {
		return nil
	}
	all, err := arrays.Join(batches)
	if err != nil {
		return err
	}
	clear(batches)
	return use(all)
}

func keysOf(batch arrow.RecordBatch) []uint64 {
	return batch.Column(int(batch.NumCols()) - 1).(*array.Uint64).Values()
}

func distribute(batch arrow.RecordBatch, buckets *[fanOut]bucket, least, most uint64) error {
	var rows [fanOut][]int32
	width := (most-least)/fanOut + 1
	for row, key := range keysOf(batch) {
		i := (key - least) / width
		b := &buckets[i]
		if !b.used {
			b.used, b.least = true, key
		}
		b.least, b.most, rows[i] = min(b.least, key), max(b.most, key), append(rows[i], int32(row))
	}
	for i := range rows {
		for part := range slices.Chunk(rows[i], outputRows) {
			if err := buckets[i].file.Write(arrays.TakeBatch(batch, part)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s sorter) emitSorted(batch arrow.RecordBatch) error {
	type place struct {
		key uint64
		row int32
	}
	places := make([]place, batch.NumRows())
	for row, key := range keysOf(batch) {
		places[row] = place{key, int32(row)}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.key, b.key), int(a.row-b.row)) })
	last := batch.NumCols() - 1
	plain := array.NewRecordBatch(arrow.NewSchema(batch.Schema().Fields()[:last], nil), batch.Columns()[:last], batch.NumRows())
	for part := range slices.Chunk(places, outputRows) {
		rows := make([]int32, len(part))
		for i, p := range part {
			rows[i] = p.row
		}
		if err := s.emit(arrays.TakeBatch(plain, rows)); err != nil {
			return err
		}
	}
	return nil
}
