package join

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A batch that is handed on has at most batchRows rows, and about batchBytes bytes.
const (
	batchRows  = 8192
	batchBytes = 8 << 20
)

// A table is source rows in memory. It is safe for concurrent use.
type table struct {
	keyed
	*condition
	chains   *chains
	rowBytes int64
	matched  []atomic.Uint32
	// crowd are the rows of repeated keys. A target row need not meet them all, so they
	// learn whether they have a partner from the target's witnesses, which wait for that.
	crowd []int32
	// looked are those that are found by the condition's lookup, through byValue.
	looked  []int32
	byValue *chains

	mu           sync.Mutex
	waiting      []keyed
	waitingBytes int64
	failure      error // of the last settling
}

// newTable uses up the parts.
func newTable(parts []keyed, on *condition) (*table, error) {
	all, err := concatenate(parts)
	if err != nil {
		return nil, err
	}
	arrays.Share(all.Columns...)
	t := &table{keyed: all, condition: on, chains: newChains(all.hashes), rowBytes: all.size() / int64(max(all.Len, 1))}
	t.matched = make([]atomic.Uint32, t.Len/32+1)
	if slices.Contains(t.chains.lengths, maxChain+1) {
		t.keepWitnesses()
	}
	return t, nil
}

func (t *table) keepWitnesses() {
	c := t.chains
	t.crowd = c.crowded(t.hashes)
	k := t.narrow(t.keyed).keep(t.crowd)
	witnesses := t.source.witnesses(k)
	if len(witnesses) == k.Len && !t.firstIsEnough {
		t.crowd = nil
		return
	}
	if t.lookup != nil {
		others := k.Others(witnesses)
		rows, hashes, err := t.lookup.source.rehash(k.keep(others), t.lookup.hasher)
		if err != nil { // whether that counts shows on the pairs
			return
		}
		t.looked, t.byValue = Pick(t.crowd, Pick(others, rows)), newChains(hashes)
	}
	for _, hash := range k.hashes {
		c.heads[c.index(hash)] = 0
	}
	for _, row := range slices.Backward(Pick(t.crowd, witnesses)) {
		head := &c.heads[c.index(t.hashes[row])]
		c.next[row], *head = *head, row+1
	}
}

func rowsPerBatch(rowBytes int64) int { return int(min(batchRows, batchBytes/(rowBytes+1)+1)) }

func (t *table) pairsPerBatch(target keyed) int {
	return rowsPerBatch(t.rowBytes + target.size()/int64(target.Len))
}

// probe visits the pairs of target rows and the table's that the condition needs.
func (t *table) probe(ctx context.Context, target keyed, v Visitor) error {
	paired := make([]bool, target.Len)
	err := t.chains.pairs(target.hashes, t.pairsPerBatch(target), func(row int32) bool { return t.firstIsEnough && paired[row] }, func(left, right []int32) error {
		hits, err := t.decide(ctx, target.Rows, left, right, v)
		for _, row := range hits {
			paired[row] = true
		}
		return err
	})
	if err == nil && len(t.looked) > 0 {
		err = t.lookUp(ctx, target, v)
	}
	if err != nil || len(t.crowd) == 0 || v.Unmatched == nil {
		return err
	}
	crowd := t.chains.crowded(target.hashes)
	if len(crowd) == 0 {
		return nil
	}
	return t.hold(ctx, t.targetWitnesses(t.narrow(target).keep(crowd)))
}

func (t *table) lookUp(ctx context.Context, target keyed, v Visitor) error {
	among := t.byValue
	rows, hashes, err := t.lookup.target.rehash(t.narrow(target), t.lookup.hasher)
	if err != nil { // whether that counts shows on the pairs
		among, rows, hashes = newChains(Pick(t.hashes, t.looked)), arrays.Sequence(target.Len), target.hashes
	}
	return among.pairs(hashes, t.pairsPerBatch(target), func(int32) bool { return false }, func(left, right []int32) error {
		_, err := t.decide(ctx, target.Rows, Pick(rows, left), Pick(t.looked, right), v)
		return err
	})
}

func (t *table) targetWitnesses(k keyed) keyed { return k.take(t.target.witnesses(k)) }

// hold keeps witnesses of the target for later, in bounded memory.
func (t *table) hold(ctx context.Context, k keyed) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting, t.waitingBytes = append(t.waiting, k), t.waitingBytes+k.size(); t.waitingBytes < batchBytes {
		return nil
	}
	return t.settle(ctx, batchBytes/2)
}

// settle pairs the waiting rows with the crowd, unless their witnesses take less
// than so many bytes. The caller holds mu.
func (t *table) settle(ctx context.Context, room int64) error {
	if len(t.waiting) == 0 {
		return nil
	}
	all, err := concatenate(t.waiting)
	if t.waiting, t.waitingBytes = nil, 0; err != nil {
		return err
	}
	if all = t.targetWitnesses(all); all.size() < room {
		t.waiting, t.waitingBytes = []keyed{all}, all.size()
		return nil
	}
	open := slices.DeleteFunc(slices.Clone(t.crowd), t.isMatched)
	return newChains(all.hashes).pairs(Pick(t.hashes, open), t.pairsPerBatch(all), func(i int32) bool { return t.isMatched(open[i]) }, func(right, left []int32) error {
		_, err := t.decide(ctx, all.Rows, left, Pick(open, right), Visitor{})
		return err
	})
}

func (t *table) isMatched(row int32) bool { return t.matched[row/32].Load()&(1<<(row%32)) != 0 }

// decide visits those of the proposed pairs for which on is true, and lists their target rows.
func (t *table) decide(ctx context.Context, target Rows, left, right []int32, v Visitor) ([]int32, error) {
	if err := ctx.Err(); err != nil || len(left) == 0 {
		return nil, err
	}
	pairs := Rows{make([]arrow.Array, len(target.Columns)), len(left)}
	fill := func(column int) {
		switch {
		case pairs.Columns[column] != nil:
		case target.Columns[column] != nil:
			pairs.Columns[column] = arrays.Take(target.Columns[column], left)
		case t.Columns[column] != nil:
			pairs.Columns[column] = arrays.Take(t.Columns[column], right)
		}
	}
	for _, column := range t.on.Columns() {
		fill(column)
	}
	hits, err := pairs.Select(t.on)
	if err != nil || len(hits) == 0 {
		return nil, err
	}
	pairs, left, right = pairs.Keep(hits), Pick(left, hits), Pick(right, hits)
	for _, row := range right {
		if !t.isMatched(row) { // a write would contend with every other core
			t.matched[row/32].Or(1 << (row % 32))
		}
	}
	if v.Pairs == nil {
		return left, nil
	}
	for column := range pairs.Columns {
		fill(column)
	}
	return left, v.Pairs(pairs)
}

// unmatched visits those of the rows from start to end that are in no pair.
func (t *table) unmatched(ctx context.Context, start, end int, v Visitor) error {
	t.mu.Lock()
	t.failure = cmp.Or(t.failure, t.settle(ctx, 0))
	err := t.failure
	if t.mu.Unlock(); err != nil || v.Unmatched == nil {
		return err
	}
	limit := rowsPerBatch(t.rowBytes)
	var rows []int32
	for row := start; row < end; row++ {
		if !t.isMatched(int32(row)) {
			rows = append(rows, int32(row))
		}
		if len(rows) == limit || len(rows) > 0 && row == end-1 {
			if err := v.Unmatched(t.Take(rows)); err != nil {
				return err
			}
			rows = rows[:0]
		}
	}
	return nil
}

// A bloomFilter holds hashes, with one word to look at for each.
type bloomFilter []uint64

// newBloomFilter takes at most twice the given bytes.
func newBloomFilter(bytes int64) bloomFilter {
	return make(bloomFilter, 1<<bits.Len64(uint64(bytes/8)))
}

func (s bloomFilter) place(hash uint64) (word *uint64, mask uint64) {
	return &s[hash&uint64(len(s)-1)], 1<<(hash>>40&63) | 1<<(hash>>46&63) | 1<<(hash>>52&63)
}

func (s bloomFilter) add(hashes []uint64) {
	for _, hash := range hashes {
		word, mask := s.place(hash)
		*word |= mask
	}
}

func (s bloomFilter) mayHave(hash uint64) bool {
	word, mask := s.place(hash)
	return *word&mask == mask
}
