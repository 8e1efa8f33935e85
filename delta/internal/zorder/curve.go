// Package zorder sorts rows along a Z-order curve, in bounded memory.
//
// The curve interleaves the bits of each value's rank in a sample, not of the
// value, so that columns of any type, range and skew get an equal share.
package zorder

import (
	"math/rand/v2"
	"slices"
	"sort"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
)

const (
	// MaxColumns leaves each column eight bits of a key.
	MaxColumns = 8
	rankBits   = 16
	sampleRows = 1 << 14
	// sampleTextBytes is well past what statistics keep of a string.
	sampleTextBytes = 128
)

// A Curve gives rows their keys. Sample all rows, then Fix it; after that it is
// safe for concurrent use.
type Curve struct {
	paths   [][]int
	samples [][]any
	seen    int
	random  *rand.Rand
}

// NewCurve takes each column as a path of indexes through structs to a single value.
func NewCurve(paths [][]int) *Curve {
	return &Curve{paths: paths, samples: make([][]any, len(paths)), random: rand.New(rand.NewPCG(1, 2))}
}

func leaf(batch arrow.RecordBatch, path []int) arrow.Array {
	column := batch.Column(path[0])
	for _, i := range path[1:] {
		column = column.(*array.Struct).Field(i)
	}
	return column
}

// Sample gives each row an equal chance to shape the curve. The batch has just
// the top-level columns that are listed.
func (c *Curve) Sample(batch arrow.RecordBatch, columns []int) {
	leaves := make([]arrow.Array, len(c.paths))
	for i, path := range c.paths {
		leaves[i] = leaf(batch, append([]int{slices.Index(columns, path[0])}, path[1:]...))
	}
	for row := range int(batch.NumRows()) {
		slot := c.seen
		if c.seen++; slot >= sampleRows {
			if slot = c.random.IntN(c.seen); slot >= sampleRows {
				continue
			}
		}
		for i, column := range leaves {
			value := arrays.Value(column, row)
			if text, ok := value.(string); ok && len(text) > sampleTextBytes {
				value = strings.Clone(text[:sampleTextBytes])
			}
			if slot == len(c.samples[i]) {
				c.samples[i] = append(c.samples[i], nil)
			}
			c.samples[i][slot] = value
		}
	}
}

// Fix ends the sampling.
func (c *Curve) Fix() {
	for _, sample := range c.samples {
		slices.SortFunc(sample, arrays.Compare)
	}
}

// rank places a value in the middle of its equals, on a scale of rankBits.
func rank(sample []any, value any) uint64 {
	first, found := slices.BinarySearchFunc(sample, value, arrays.Compare)
	equal := 0
	if found {
		if equal = 1; first+1 < len(sample) && arrays.Compare(sample[first+1], value) == 0 {
			equal = sort.Search(len(sample)-first, func(i int) bool { return arrays.Compare(sample[first+i], value) > 0 })
		}
	}
	return min(uint64(2*first+equal)<<(rankBits-1)/uint64(max(len(sample), 1)), 1<<rankBits-1)
}

var keyField = arrow.Field{Name: "key", Type: arrow.PrimitiveTypes.Uint64}

// Keyed returns the batch with one more column, its rows' places on the curve.
func (c *Curve) Keyed(batch arrow.RecordBatch) arrow.RecordBatch {
	keys, n := make([]uint64, batch.NumRows()), len(c.paths)
	bits := min(rankBits, 64/n)
	for i, path := range c.paths {
		column := leaf(batch, path)
		for row := range keys {
			r := rank(c.samples[i], arrays.Value(column, row)) >> (rankBits - bits)
			for bit := range bits {
				keys[row] |= r >> bit & 1 << (bit*n + n - 1 - i)
			}
		}
	}
	data := array.NewData(keyField.Type, len(keys), []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(keys))}, nil, 0, 0)
	schema := arrow.NewSchema(append(batch.Schema().Fields(), keyField), nil)
	return array.NewRecordBatch(schema, append(slices.Clip(batch.Columns()), array.NewUint64Data(data)), batch.NumRows())
}
