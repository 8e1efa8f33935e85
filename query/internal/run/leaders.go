package run

import (
	"context"
	"errors"
	"hash/maphash"
	"math"
	"math/big"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/query/internal/duck/wire"
	"github.com/levee/levee/query/internal/plan"
)

const (
	// minThinnedRows are worth a second pass.
	minThinnedRows = 100_000
	// rowsPerKey is the fewest at which that pass pays.
	rowsPerKey = 4
	// maxProbes bounds the search for a key's slot.
	maxProbes = 8
	// slotBytes counts a slot and its check.
	slotBytes    = 24
	slotsPerPage = 256
	// rankedBlock rows are looked up together, so that their cache misses overlap.
	rankedBlock = 256
)

// thinned spares the engine from sorting rows that cannot be the first of their key. A first
// pass over the keys and their order finds the best value for each, and the scan then leaves
// out the rows with a worse one. Both passes must give the same rows.
func thinned(ctx context.Context, in plan.Input, whole wire.Input) (wire.Input, error) {
	ranks := in
	ranks.Columns = slices.Compact(slices.Sorted(slices.Values(append([]int{in.Leaders.Order}, in.Leaders.Keys...))))
	firstPass, err := bindNarrowed(ctx, ranks)
	result := whole
	result.Open = func(ctx context.Context) (array.RecordReader, error) {
		budget := exec.BudgetOf(ctx)
		slots := min(whole.Rows/rowsPerKey*2, budget.Free()/4/slotBytes)
		if slots < 2*maxProbes || budget.Reserve(slots*slotBytes) != nil {
			return whole.Open(ctx)
		}
		best := newBestValues(in.Leaders, int(slots))
		if best.fill(ctx, firstPass, ranks.Columns) != nil { // if it matters, the scan meets the error too
			budget.Release(slots * slotBytes)
			return whole.Open(ctx)
		}
		context.AfterFunc(ctx, func() { budget.Release(slots * slotBytes) })
		rows, err := whole.Open(ctx)
		if err != nil {
			return nil, err
		}
		return exec.Reshaped(rows, rows.Schema(), func(batch arrow.RecordBatch) arrow.RecordBatch {
			return arrays.TakeBatch(batch, best.unbeaten(batch, in.Columns))
		}), nil
	}
	return result, err
}

// bestValues is a hash table that threads fill without locks. It may miss a key, or a key's
// best value, which only lets more rows through. A key of one integer is held exactly, and any
// other as 128 bits of randomly seeded hashes.
type bestValues struct {
	*plan.Leaders
	seeds  [2]maphash.Seed
	slots  []slot
	checks []atomic.Uint64 // the second half of each slot's key
	used   atomic.Int64
	// homes is a prime. The remainders of keys that are close stay close, so few pages are used.
	homes uint64
	// mapped marks the pages of slots that were written. Reading a fresh one first costs a second fault.
	mapped []atomic.Bool
}

type slot struct{ key, score atomic.Uint64 }

// A rankedRow has no key if that is zero. A higher score comes first.
type rankedRow struct {
	key, check, score uint64
	home              int
}

var errTooManyKeys = errors.New("too few rows share a key")

func newBestValues(leaders *plan.Leaders, slots int) *bestValues {
	homes := int64(slots - maxProbes)
	for !big.NewInt(homes).ProbablyPrime(0) {
		homes--
	}
	return &bestValues{
		homes: uint64(homes), mapped: make([]atomic.Bool, slots/slotsPerPage+1),
		Leaders: leaders, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		slots: make([]slot, slots), checks: make([]atomic.Uint64, slots),
	}
}

func (b *bestValues) fill(ctx context.Context, input wire.Input, columns []int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := input.Open(ctx)
	if err != nil {
		return err
	}
	defer rows.Release()
	source := exec.SourceOf(rows)
	return exec.Each(ctx, source.Tasks(ctx), source.Workers(ctx, 8*exec.BatchBytes), func(ctx context.Context, _, _ int, task exec.Task) error {
		return task.Run(ctx, exec.Form{Transient: true}, func(batch arrow.RecordBatch) error { return b.note(batch, columns) })
	})
}

func (b *bestValues) note(batch arrow.RecordBatch, columns []int) error {
	var added int64
	b.eachBlock(batch, columns, func(_ int, rows []rankedRow) {
		for _, row := range rows {
			i, found := b.find(row)
			if !found {
				if i < 0 || !b.slots[i].key.CompareAndSwap(0, row.key) {
					continue
				}
				if added++; row.check != 0 {
					b.checks[i].Store(row.check)
				}
			}
			score := &b.slots[i].score
			for old := score.Load(); old < row.score && !score.CompareAndSwap(old, row.score); {
				old = score.Load()
			}
		}
	})
	if b.used.Add(added) > int64(len(b.slots)/2) {
		return errTooManyKeys
	}
	return nil
}

// unbeaten lists the rows of a batch for which no better one is known.
func (b *bestValues) unbeaten(batch arrow.RecordBatch, columns []int) []int32 {
	kept := make([]int32, 0, batch.NumRows()/rowsPerKey)
	b.eachBlock(batch, columns, func(first int, rows []rankedRow) {
		for n, row := range rows {
			if i, found := b.find(row); !found || row.score >= b.slots[i].score.Load() {
				kept = append(kept, int32(first+n))
			}
		}
	})
	return kept
}

// find gives the slot of a row's key, or else a free one for it, or else -1.
func (b *bestValues) find(row rankedRow) (_ int, found bool) {
	for i := row.home; i < row.home+maxProbes && row.key != 0; i++ {
		switch key := b.slots[i].key.Load(); {
		case key == row.key && (row.check == 0 || b.checks[i].Load() == row.check):
			return i, true
		case key == 0:
			return i, false
		}
	}
	return -1, false
}

// eachBlock ranks the rows of a batch, which has the given columns of the relation.
func (b *bestValues) eachBlock(batch arrow.RecordBatch, columns []int, use func(first int, rows []rankedRow)) {
	column := func(index int) arrow.Array { return batch.Column(slices.Index(columns, index)) }
	block, words := make([]rankedRow, rankedBlock), make([]uint64, rankedBlock)
	for first := 0; first < int(batch.NumRows()); first += rankedBlock {
		rows := block[:min(rankedBlock, int(batch.NumRows())-first)]
		b.score(rows, column(b.Order), first, words[:len(rows)])
		for _, key := range b.Keys {
			b.addKey(rows, column(key), first, words[:len(rows)])
		}
		for _, key := range b.Keys {
			eachNull(column(key), first, len(rows), func(i int) { rows[i].key = 0 })
		}
		for i := range rows {
			home := int(rows[i].key % b.homes)
			if rows[i].home = home; !b.mapped[home/slotsPerPage].Load() {
				b.slots[home].key.Add(0)
				b.mapped[home/slotsPerPage].Store(true)
			}
		}
		for i := range rows {
			b.slots[rows[i].home].key.Load() // a prefetch
		}
		use(first, rows)
	}
}

func (b *bestValues) score(rows []rankedRow, order arrow.Array, first int, words []uint64) {
	flip, null := uint64(math.MaxInt64), uint64(0)
	if b.Descending {
		flip = ^flip
	}
	if b.NullsFirst {
		null = math.MaxUint64
	}
	for i, word := range readWords(words, order, first) {
		rows[i] = rankedRow{score: word ^ flip}
	}
	eachNull(order, first, len(rows), func(i int) { rows[i].score = null })
}

func (b *bestValues) addKey(rows []rankedRow, keys arrow.Array, first int, words []uint64) {
	add := func(row *rankedRow, one, other uint64) {
		row.key = maphash.Comparable(b.seeds[0], [2]uint64{row.key, one})
		row.check = maphash.Comparable(b.seeds[1], [2]uint64{row.check, other}) | 1
	}
	if texts, ok := keys.(*array.String); ok {
		for i := range rows {
			text := texts.Value(first + i)
			add(&rows[i], maphash.String(b.seeds[0], text), maphash.String(b.seeds[1], text))
		}
		return
	}
	for i, word := range readWords(words, keys, first) {
		if len(b.Keys) == 1 {
			rows[i].key = word ^ 1<<63 // only the least bigint has no key
		} else {
			add(&rows[i], word, word)
		}
	}
}

func eachNull(column arrow.Array, first, count int, do func(i int)) {
	if column.NullN() == 0 {
		return
	}
	for i := range count {
		if column.IsNull(first + i) {
			do(i)
		}
	}
}

// readWords fills words with integers, dates or timestamps, extended by their sign.
func readWords(words []uint64, column arrow.Array, first int) []uint64 {
	switch data := column.Data(); column.DataType().(arrow.FixedWidthDataType).Bytes() {
	case 1:
		extend(words, arrow.GetValues[int8](data, 1)[first:])
	case 2:
		extend(words, arrow.GetValues[int16](data, 1)[first:])
	case 4:
		extend(words, arrow.GetValues[int32](data, 1)[first:])
	default:
		extend(words, arrow.GetValues[int64](data, 1)[first:])
	}
	return words
}

func extend[T int8 | int16 | int32 | int64](words []uint64, values []T) {
	for i, value := range values[:len(words)] {
		words[i] = uint64(value)
	}
}
