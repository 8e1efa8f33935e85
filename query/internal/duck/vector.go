//go:build cgo

package duck

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// The types below are values as duckdb.h lays them out in a vector. DuckDB is
// built for 64-bit little-endian machines only, where its masks of valid rows
// and its 128-bit integers are also Arrow's.

// A text is a string or blob. Up to inlineBytes it lies in place of prefix and
// data, padded with zeros. Otherwise data points at all of it, in C memory.
type text struct {
	length uint32
	prefix uint32
	data   uint64
}

const inlineBytes = 12

// bytes is valid as long as the vector is.
func (t *text) bytes() []byte {
	if t.length <= inlineBytes {
		return unsafe.Slice((*byte)(unsafe.Pointer(&t.prefix)), t.length)
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&t.data)), t.length)
}

// A span is the place of a list or map in the vector's child.
type span struct{ offset, length uint64 }

type interval struct {
	months, days int32
	micros       int64
}

type int128 struct{ low, high int64 }

// decimalBytes is the size of the integers that hold a decimal.
func decimalBytes(precision int32) int {
	switch {
	case precision <= 4:
		return 2
	case precision <= 9:
		return 4
	case precision <= 18:
		return 8
	}
	return 16
}

func widen[T int16 | int32 | int64](out []int128, in []T) {
	out = out[:len(in)]
	for i, v := range in {
		out[i] = int128{int64(v), int64(v) >> 63}
	}
}

// microsPer is the length of a duration's unit.
func microsPer(t *arrow.DurationType) int64 { return t.Unit.Multiplier().Microseconds() }

// values views the first n values of a vector.
func values[T any](vector duckdb.Vector, n int) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(duckdb.VectorGetData(vector)), n)
}

// validity views the bits of the first n rows, or is nil if none is null.
func validity(vector duckdb.Vector, n int) []byte {
	mask := duckdb.VectorGetValidity(vector)
	if mask == nil {
		return nil
	}
	return unsafe.Slice((*byte)(mask), bitutil.BytesForBits(int64(n)))
}

func isValid(mask []byte, row int) bool { return mask == nil || bitutil.BitIsSet(mask, row) }

// recast views a slice's memory as values of another type.
func recast[To, From any](from []From) []To {
	var f From
	var t To
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), uintptr(len(from))*unsafe.Sizeof(f)/unsafe.Sizeof(t))
}
