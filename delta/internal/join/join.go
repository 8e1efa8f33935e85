// Package join pairs the rows of a source and a target by any condition, within
// a memory budget.
//
// The source is hashed by the condition's equalities. While it fits the budget,
// target rows meet it as they come. Beyond that, both sides go to scratch files
// by hash, the target only where a Bloom filter lets it through, and are joined
// a partition at a time. With no equality all hashes are the same, and the same
// code is a block nested loop. Of a key's many rows, only its witnesses are paired.
package join

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/exec/spill"
	"github.com/levee/levee/internal/sql/expr"
)

const (
	// maxBudget keeps a column in memory within Arrow's 32-bit offsets.
	maxBudget = 3 << 29
	// rowsPerPart is how many source rows in memory make one part of the finish.
	rowsPerPart = 1 << 17
)

// A Visitor gets the results. Either function may be nil.
type Visitor struct {
	// Pairs gets rows that have the columns of both sides.
	Pairs func(Rows) error
	// Unmatched gets the source rows that are in no pair.
	Unmatched func(Rows) error
}

// A Join is used in three steps: Add all of the source and Seal; Probe with all
// of the target; Finish every part. Each but Seal may use many goroutines.
// All Rows have the same width, and those of one side the same columns set.
type Join struct {
	*condition
	hasher hasher
	budget int64
	shared *exec.Budget // the operation's, of which budget is a part

	mu                  sync.Mutex // for Add
	keys                []expr.Summary
	empty               bool          // no source row can have a partner
	held                map[int]keyed // by their places in the source
	heldBytes, reserved int64
	loners              spilled // the rows that Add has visited

	bloomFilter bloomFilter
	table       *table      // if the source fits
	spilled     *partitions // if not
}

// New returns a Join, which must be closed. The condition's columns below
// targetWidth are the target's, and the others the source's.
//
// Each kind is predicates that some pairs meet together. Of a target row's pairs of
// each kind the Join need visit only two, and of its others only one.
//
// It holds at most budget bytes of the source, and less if that is more than a quarter
// of the context's budget or than is left of it.
func New(ctx context.Context, on *expr.Expr, kinds [][]*expr.Expr, targetWidth int, budget int64) (*Join, error) {
	c, err := newCondition(on, kinds, targetWidth)
	if err != nil {
		return nil, err
	}
	shared := exec.BudgetOf(ctx)
	return &Join{
		condition: c, hasher: newHasher(), budget: min(budget, maxBudget, shared.Limit()/4), shared: shared,
		keys: make([]expr.Summary, len(c.source.keys)), empty: true, held: map[int]keyed{},
		loners: spilled{file: spill.Buffer{Memory: batchBytes / 2}},
	}, nil
}

// Add takes over the piece of the source that has the given place. The rows
// that can have no partner it visits at once.
func (j *Join) Add(ctx context.Context, place int, source Rows, v Visitor) error {
	rows, keys, err := j.source.eligible(source)
	if err == nil && len(rows) < source.Len && v.Unmatched != nil {
		loners := source.Take(source.Others(rows))
		if err = v.Unmatched(loners); err == nil {
			j.mu.Lock()
			err = j.loners.write(keyed{loners, make([]uint64, loners.Len)})
			j.mu.Unlock()
		}
	}
	if err != nil || len(rows) == 0 {
		return err
	}
	return j.spill(ctx, j.hold(place, keyed{source.Keep(rows), j.hasher.rows(keys, len(rows))}, keys))
}

// hold returns the rows that must go to disk.
func (j *Join) hold(place int, k keyed, keys []arrow.Array) []keyed {
	size := k.size()
	j.mu.Lock()
	defer j.mu.Unlock()
	for i, key := range keys {
		j.keys[i].Add(key)
	}
	j.held[place], j.heldBytes, j.empty = k, j.heldBytes+size, false
	if j.spilled == nil && (j.heldBytes > j.budget || j.reserve(size) != nil) {
		j.spilled, j.bloomFilter = &partitions{}, newBloomFilter(j.budget/8)
	} else if j.spilled == nil || j.heldBytes < batchBytes/4 {
		return nil
	}
	return j.takeHeld()
}

func (j *Join) reserve(bytes int64) error {
	err := j.shared.Reserve(bytes)
	if err == nil {
		j.reserved += bytes
	}
	return err
}

func (j *Join) release() {
	j.shared.Release(j.reserved)
	j.reserved = 0
}

func (j *Join) takeHeld() (parts []keyed) {
	for _, place := range slices.Sorted(maps.Keys(j.held)) {
		parts = append(parts, j.held[place])
		j.bloomFilter.add(j.held[place].hashes)
	}
	clear(j.held)
	j.heldBytes = 0
	return parts
}

func (j *Join) spill(ctx context.Context, parts []keyed) error {
	for len(parts) > 0 {
		n := 0
		for bytes := int64(0); n < len(parts) && bytes < batchBytes; n++ {
			bytes += parts[n].size()
		}
		k, err := concatenate(parts[:n])
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = j.spilled.scatter(&j.spilled.source, k)
		}
		if err != nil {
			return err
		}
		parts = slices.Delete(parts, 0, n)
	}
	return nil
}

// Seal ends the source.
func (j *Join) Seal(ctx context.Context) (err error) {
	if j.spilled != nil {
		j.release()
		if err := j.reserve(j.budget / 2); err != nil { // what Finish takes
			return err
		}
		return j.spill(ctx, j.takeHeld())
	}
	var rows int64
	for _, k := range j.held {
		rows += int64(k.Len)
	}
	j.bloomFilter = newBloomFilter(max(rows, 8<<10))
	j.table, err = newTable(j.takeHeld(), j.condition)
	return err
}

// Unused is what the sealed source leaves of the budget.
func (j *Join) Unused() int64 { return max(0, j.budget-j.reserved) }

// Spilled reports whether the source went to disk.
func (j *Join) Spilled() bool { return j.spilled != nil }

// Reach gives a predicate for pruning, which every target row with a partner
// meets. It is nil if no source row can have one.
func (j *Join) Reach() (*expr.Expr, error) {
	if j.empty {
		return nil, nil //nolint:nilnil // nothing is in reach
	}
	parts := []*expr.Expr{j.on}
	for i, key := range j.target.keys {
		among, err := key.Among(&j.keys[i])
		if err != nil {
			return nil, err
		}
		parts = append(parts, among)
	}
	return expr.And(parts)
}

// Candidates lists the target rows that may have a partner. It needs only the
// condition's columns.
func (j *Join) Candidates(target Rows) ([]int32, error) {
	rows, _, err := j.candidates(target)
	return rows, err
}

func (j *Join) candidates(target Rows) ([]int32, []uint64, error) {
	rows, keys, err := j.target.eligible(target)
	if err != nil {
		return nil, nil, err
	}
	hashes, n := j.hasher.rows(keys, len(rows)), 0
	for i, hash := range hashes {
		if j.bloomFilter.mayHave(hash) && (j.table == nil || j.table.chains.has(hash)) {
			rows[n], hashes[n] = rows[i], hash
			n++
		}
	}
	return rows[:n], hashes[:n], nil
}

// Probe takes target rows. It visits their pairs, or leaves them to Finish.
// Before that, label may add columns to the candidates, given their indexes.
func (j *Join) Probe(ctx context.Context, target Rows, label func(candidates Rows, indexes []int32), v Visitor) error {
	rows, hashes, err := j.candidates(target)
	if err != nil || len(rows) == 0 {
		return err
	}
	k := keyed{target.Keep(rows), hashes}
	if label(k.Rows, rows); j.spilled != nil {
		return j.spilled.scatter(&j.spilled.target, k)
	}
	return j.table.probe(ctx, k, v)
}

// Parts counts the parts of what is left after probing.
func (j *Join) Parts() int {
	if j.spilled != nil {
		return fanout
	}
	return (j.table.Len + rowsPerPart - 1) / rowsPerPart
}

// Callers says how many of so many workers should Finish at once: few enough that each can
// hold a whole part, but two if there are.
func (j *Join) Callers(workers int) int {
	if j.spilled == nil {
		return workers
	}
	largest := int64(1)
	for i := range j.spilled.source {
		largest = max(largest, j.spilled.source[i].bytes)
	}
	return min(workers, int(max(2, j.budget/2/largest)))
}

// Finish visits one part. The budget is shared among the given number of callers.
func (j *Join) Finish(ctx context.Context, part, callers int, v Visitor) error {
	if j.spilled != nil {
		return j.spilled.join(ctx, part, j.budget/2/int64(callers), j.condition, v)
	}
	return j.table.unmatched(ctx, part*rowsPerPart, min((part+1)*rowsPerPart, j.table.Len), v)
}

// Source yields again, with room for so many columns, the rows that were added and could be visited.
// It is for another Join, which gets this one's share of the budget.
func (j *Join) Source(width int) iter.Seq2[Rows, error] {
	return func(yield func(Rows, error) bool) {
		j.release()
		give := func(k keyed) error {
			rows := Rows{make([]arrow.Array, width), k.Len}
			if copy(rows.Columns, k.Columns); !yield(rows, nil) {
				return errStopped
			}
			return nil
		}
		err := inBatches(context.Background(), &j.loners, give)
		for i := 0; j.spilled != nil && i < fanout && err == nil; i++ {
			err = inBatches(context.Background(), &j.spilled.source[i], give)
			j.spilled.source[i].file.Discard()
		}
		if j.table != nil {
			for rows := range slices.Chunk(arrays.Sequence(j.table.Len), batchRows) {
				if err == nil {
					err = give(j.table.take(rows))
				}
			}
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Rows{}, err)
		}
	}
}

var errStopped = errors.New("no more rows are wanted")

// Close frees the memory and the scratch files. It may be called again.
func (j *Join) Close() {
	if j.spilled != nil {
		j.spilled.discard()
	}
	j.loners.file.Discard()
	j.release()
	j.held, j.bloomFilter, j.table = nil, nil, nil
}
