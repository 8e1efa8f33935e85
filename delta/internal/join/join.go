// Package join pairs the rows of a source and a target by any condition, within
// a memory budget.
//
// The source is hashed by the condition's equalities. While it fits the budget,
// target rows meet it as they come. Beyond that, both sides go to scratch files
// by hash, the target only where a Bloom filter lets it through, and are joined
// a partition at a time. With no equality all hashes are the same, and the same
// code is a block nested loop.
package join

import (
	"context"
	"slices"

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
// of the target; Finish every part. The last two may each use many goroutines.
// All Rows have the same width, and those of one side the same columns set.
type Join struct {
	on             *expr.Expr
	target, source side
	hasher         hasher
	budget         int64
	keys           []expr.Summary
	empty          bool // no source row can have a partner

	held        []keyed
	heldBytes   int64
	bloomFilter bloomFilter
	table       *table      // if the source fits
	spilled     *partitions // if not
}

// New returns a Join, which must be closed. The condition's columns below
// targetWidth are the target's, and the others the source's.
func New(on *expr.Expr, targetWidth int, budget int64) (*Join, error) {
	target, source, err := split(on, targetWidth)
	if err != nil {
		return nil, err
	}
	return &Join{
		on: on, target: target, source: source, hasher: newHasher(), budget: min(budget, maxBudget),
		keys: make([]expr.Summary, len(source.keys)), empty: true,
	}, nil
}

// Add copies source rows. Those that can have no partner it visits at once.
func (j *Join) Add(source Rows, v Visitor) error {
	rows, keys, err := j.source.eligible(source)
	if err == nil && len(rows) < source.Len && v.Unmatched != nil {
		err = v.Unmatched(source.Take(source.Others(rows)))
	}
	if err != nil || len(rows) == 0 {
		return err
	}
	for i, key := range keys {
		j.keys[i].Add(key)
	}
	k := keyed{source.Take(rows), j.hasher.rows(keys, len(rows))}
	j.held, j.heldBytes, j.empty = append(j.held, k), j.heldBytes+k.size(), false
	if j.heldBytes > j.budget || j.spilled != nil && j.heldBytes > batchBytes/4 {
		return j.spill()
	}
	return nil
}

func (j *Join) spill() error {
	if j.spilled == nil {
		j.spilled, j.bloomFilter = &partitions{}, newBloomFilter(j.budget/8)
	}
	for len(j.held) > 0 {
		n := 0
		for bytes := int64(0); n < len(j.held) && bytes < batchBytes; n++ {
			bytes += j.held[n].size()
		}
		k, err := concatenate(j.held[:n])
		if err == nil {
			err = j.spilled.scatter(&j.spilled.source, k)
		}
		if err != nil {
			return err
		}
		j.bloomFilter.add(k.hashes)
		j.held = slices.Delete(j.held, 0, n)
	}
	j.heldBytes = 0
	return nil
}

// Seal ends the source.
func (j *Join) Seal() (err error) {
	if j.spilled != nil {
		return j.spill()
	}
	if j.table, err = newTable(j.held); err != nil {
		return err
	}
	j.held, j.bloomFilter = nil, newBloomFilter(max(int64(j.table.Len), 8<<10))
	j.bloomFilter.add(j.table.hashes)
	return nil
}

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
		if j.bloomFilter.mayHave(hash) && (j.table == nil || j.table.has(hash)) {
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
	return j.table.probe(ctx, k, j.on, v)
}

// Parts counts the parts of what is left after probing.
func (j *Join) Parts() int {
	if j.spilled != nil {
		return fanout
	}
	return (j.table.Len + rowsPerPart - 1) / rowsPerPart
}

// Finish visits one part. The budget is shared among the given number of callers.
func (j *Join) Finish(ctx context.Context, part, callers int, v Visitor) error {
	if j.spilled != nil {
		return j.spilled.join(ctx, part, j.budget/2/int64(callers), j.on, v)
	}
	return j.table.unmatched(part*rowsPerPart, min((part+1)*rowsPerPart, j.table.Len), v)
}

// Close frees the memory and the scratch files. It may be called again.
func (j *Join) Close() {
	if j.spilled != nil {
		j.spilled.discard()
	}
	j.held, j.bloomFilter, j.table = nil, nil, nil
}
