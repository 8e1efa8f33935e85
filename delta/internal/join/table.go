package join

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
)

// A batch that is handed on has at most batchRows rows, and about batchBytes bytes.
const (
	batchRows  = 8192
	batchBytes = 8 << 20
)

// A table is source rows in memory, chained by hash. Equal hashes only propose
// a pair; the condition decides. It is safe for concurrent use.
type table struct {
	keyed
	rowBytes    int64
	heads, next []int32 // a row plus one; zero ends a chain
	matched     []atomic.Uint32
}

// newTable uses up the parts.
func newTable(parts []keyed) (*table, error) {
	all, err := concatenate(parts)
	if err != nil {
		return nil, err
	}
	t := &table{keyed: all, rowBytes: all.size() / int64(max(all.Len, 1))}
	t.heads, t.next = make([]int32, 1<<bits.Len(uint(t.Len))), make([]int32, t.Len)
	t.matched = make([]atomic.Uint32, t.Len/32+1)
	for row := t.Len - 1; row >= 0; row-- {
		head := t.head(t.hashes[row])
		t.next[row], *head = *head, int32(row+1)
	}
	return t, nil
}

func (t *table) head(hash uint64) *int32 { return &t.heads[hash&uint64(len(t.heads)-1)] }

func (t *table) has(hash uint64) bool {
	link := *t.head(hash)
	for link != 0 && t.hashes[link-1] != hash {
		link = t.next[link-1]
	}
	return link != 0
}

func rowsPerBatch(rowBytes int64) int { return int(min(batchRows, batchBytes/(rowBytes+1)+1)) }

// probe visits the pairs of target rows and the table's for which on is true.
func (t *table) probe(ctx context.Context, target keyed, on *expr.Expr, v Visitor) error {
	limit := rowsPerBatch(t.rowBytes + target.size()/int64(target.Len))
	var left, right []int32
	for row, hash := range target.hashes {
		for link := *t.head(hash); link != 0; link = t.next[link-1] {
			if t.hashes[link-1] != hash {
				continue
			}
			if left, right = append(left, int32(row)), append(right, link-1); len(left) == limit {
				if err := t.decide(ctx, target.Rows, left, right, on, v); err != nil {
					return err
				}
				left, right = left[:0], right[:0]
			}
		}
	}
	return t.decide(ctx, target.Rows, left, right, on, v)
}

func (t *table) decide(ctx context.Context, target Rows, left, right []int32, on *expr.Expr, v Visitor) error {
	if err := ctx.Err(); err != nil || len(left) == 0 {
		return err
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
	for _, column := range on.Columns() {
		fill(column)
	}
	hits, err := pairs.Select(on)
	if err != nil || len(hits) == 0 {
		return err
	}
	pairs, left, right = pairs.Keep(hits), Pick(left, hits), Pick(right, hits)
	for _, row := range right {
		t.matched[row/32].Or(1 << (row % 32))
	}
	if v.Pairs == nil {
		return nil
	}
	for column := range pairs.Columns {
		fill(column)
	}
	return v.Pairs(pairs)
}

// unmatched visits those of the rows from start to end that are in no pair.
func (t *table) unmatched(start, end int, v Visitor) error {
	if v.Unmatched == nil {
		return nil
	}
	limit := rowsPerBatch(t.rowBytes)
	var rows []int32
	for row := start; row < end; row++ {
		if t.matched[row/32].Load()&(1<<(row%32)) == 0 {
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
