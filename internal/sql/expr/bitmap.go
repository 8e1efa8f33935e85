package expr

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// A bitmap is a set of rows, laid out as in Arrow. Its length is a whole
// number of words, and bits past the last row are 0.
type bitmap []byte

func noRows(rows int) bitmap { return arrow.GetBytes(make([]uint64, (rows+63)/64)) }

func (b bitmap) words() []uint64 { return arrow.GetData[uint64](b) }

func allRows(rows int) bitmap { return noRows(rows).invert(rows) }

func (b bitmap) trim(rows int) bitmap {
	if rows%8 != 0 {
		b[rows/8] &= 1<<(rows%8) - 1
	}
	clear(b[(rows+7)/8:])
	return b
}

func (b bitmap) clone() bitmap { return arrow.GetBytes(slices.Clone(b.words())) }

func (b bitmap) has(row int) bool { return b[row>>3]>>(row&7)&1 != 0 }
func (b bitmap) set(row int)      { b[row>>3] |= 1 << (row & 7) }
func (b bitmap) clear(row int)    { b[row>>3] &^= 1 << (row & 7) }

// and, andNot, or and invert change b, and return it.
func (b bitmap) and(other bitmap) bitmap {
	words := b.words()
	for i, x := range other.words() {
		words[i] &= x
	}
	return b
}

func (b bitmap) andNot(other bitmap) bitmap {
	words := b.words()
	for i, x := range other.words() {
		words[i] &^= x
	}
	return b
}

func (b bitmap) or(other bitmap) bitmap {
	words := b.words()
	for i, x := range other.words() {
		words[i] |= x
	}
	return b
}

func (b bitmap) invert(rows int) bitmap {
	words := b.words()
	for i := range words {
		words[i] = ^words[i]
	}
	return b.trim(rows)
}

func (b bitmap) count() int { return bitutil.CountSetBits(b, 0, 8*len(b)) }

func (b bitmap) isEmpty() bool {
	return !slices.ContainsFunc(b.words(), func(x uint64) bool { return x != 0 })
}

// each gives the rows in order.
func (b bitmap) each(yield func(row int) bool) {
	for i := 0; i < len(b); i += 8 {
		for x := binary.LittleEndian.Uint64(b[i:]); x != 0; x &= x - 1 {
			if !yield(8*i + bits.TrailingZeros64(x)) {
				return
			}
		}
	}
}

// runAt counts the rows that follow one another from a row on, up to so many.
func (b bitmap) runAt(row, most int) (count int) {
	for count < most {
		at := uint(row + count)
		ones := bits.TrailingZeros64(^(binary.LittleEndian.Uint64(b[at/64*8:]) >> (at % 64)))
		if count += ones; ones < int(64-at%64) {
			break
		}
	}
	return min(count, most)
}

// keepIf takes out the rows that fail a test.
func (b bitmap) keepIf(test func(row int) bool) bitmap {
	for row := range b.each {
		if !test(row) {
			b.clear(row)
		}
	}
	return b
}

func (b bitmap) rows() []int32 {
	rows, done := make([]int32, b.count()), 0
	for row := range b.each {
		rows[done] = int32(row)
		done++
	}
	return rows
}

// keep gives the argument of arrays.Take that nulls the rows outside b.
func (b bitmap) keep(rows int) []int32 {
	kept := make([]int32, rows)
	for i := range kept {
		if kept[i] = -1; b.has(i) {
			kept[i] = int32(i)
		}
	}
	return kept
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// loadBits copies one of a vector's bitmaps.
func loadBits(arr arrow.Array, buffer, rows int) bitmap {
	source, offset := arr.Data().Buffers()[buffer].Bytes(), arr.Data().Offset()
	if arr.Len() == 1 && bitutil.BitIsSet(source, offset) {
		return allRows(rows)
	}
	b := noRows(rows)
	if arr.Len() > 1 {
		bitutil.CopyBitmap(source, offset, rows, b, 0)
	}
	return b.trim(rows)
}

// validity gives the rows of a vector that are not null.
func validity(arr arrow.Array, rows int) bitmap {
	switch {
	case isNull(arr.DataType()) || arr.NullN() == arr.Len():
		return noRows(rows)
	case arr.NullN() == 0:
		return allRows(rows)
	}
	return loadBits(arr, 0, rows)
}

// truth gives the rows of a boolean vector that are TRUE, and those that are FALSE.
func truth(arr arrow.Array, rows int) (yes, no bitmap) {
	valid := validity(arr, rows)
	if arr.NullN() == arr.Len() {
		return noRows(rows), valid
	}
	yes = loadBits(arr, 1, rows).and(valid)
	return yes, valid.andNot(yes)
}
