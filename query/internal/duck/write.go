//go:build cgo

package duck

import (
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	duckdb "github.com/duckdb/duckdb-go-bindings"
	"github.com/segmentio/asm/ascii"
)

var (
	errNotUTF8       = errors.New("a string is not valid UTF-8")
	errDecimalDigits = errors.New("a decimal has more digits than its type")
	errEngineFull    = errors.New("the engine has no memory for a vector")
	errInterval      = errors.New("an interval is out of range")
)

// writeVector copies n rows of an array, from the given one on, to the start of
// a vector that has no nulls yet. outer is the mask of the enclosing struct:
// in DuckDB the fields of a null struct must be null too.
func writeVector(vector duckdb.Vector, data arrow.ArrayData, from, n int, outer []byte) error {
	if n == 0 {
		return nil
	}
	if data.DataType().ID() == arrow.NULL {
		writeNulls(vector, n)
		return nil
	}
	from += data.Offset()
	mask := writeValidity(vector, data, from, n, outer)
	switch t := data.DataType().(type) {
	case *arrow.BooleanType:
		bits, out := data.Buffers()[1].Bytes(), values[bool](vector, n)
		for i := range out {
			out[i] = bitutil.BitIsSet(bits, from+i)
		}
	case arrow.DecimalType:
		return writeDecimals(vector, data, from, n, mask)
	case *arrow.StringType, *arrow.BinaryType:
		return writeTexts(vector, data, buffer[int32](data, from, n+1), mask)
	case *arrow.MonthIntervalType:
		out := values[interval](vector, n)
		for i, months := range buffer[int32](data, from, n) {
			out[i] = interval{months: months}
		}
	case *arrow.DurationType:
		out := values[interval](vector, n)
		for i, count := range buffer[int64](data, from, n) {
			var ok bool
			if out[i], ok = intervalOf(count, t); !ok && isValid(mask, i) {
				return errInterval
			}
		}
	case *arrow.ListType, *arrow.MapType:
		return writeLists(vector, data.Children()[0], buffer[int32](data, from, n+1), mask)
	case *arrow.StructType:
		if t.NumFields() == 0 {
			writeNulls(duckdb.StructVectorGetChild(vector, 0), n)
		}
		for i, field := range data.Children() {
			if err := writeVector(duckdb.StructVectorGetChild(vector, duckdb.IdxT(i)), field, from, n, mask); err != nil {
				return err
			}
		}
	case arrow.FixedWidthDataType:
		copy(values[byte](vector, n*t.Bytes()), buffer[byte](data, from*t.Bytes(), n*t.Bytes()))
	}
	return nil
}

// buffer views a part of an array's values or offsets.
func buffer[T any](data arrow.ArrayData, from, n int) []T {
	return recast[T](data.Buffers()[1].Bytes())[from : from+n]
}

func writeNulls(vector duckdb.Vector, n int) {
	duckdb.VectorEnsureValidityWritable(vector)
	bitutil.SetBitsTo(validity(vector, n), 0, int64(n), false)
}

// writeValidity returns the vector's mask, or nil if no row is null.
func writeValidity(vector duckdb.Vector, data arrow.ArrayData, from, n int, outer []byte) []byte {
	var own []byte
	if bits := data.Buffers()[0]; bits != nil && bits.Len() > 0 && bitutil.CountSetBits(bits.Bytes(), from, n) < n {
		own = bits.Bytes()
	}
	if own == nil && outer == nil {
		return nil
	}
	duckdb.VectorEnsureValidityWritable(vector)
	mask := validity(vector, n)
	switch {
	case own == nil:
		bitutil.CopyBitmap(outer, 0, n, mask, 0)
	case outer == nil:
		bitutil.CopyBitmap(own, from, n, mask, 0)
	default:
		bitutil.BitmapAnd(own, outer, int64(from), 0, mask, 0, int64(n))
	}
	return mask
}

func writeDecimals(vector duckdb.Vector, data arrow.ArrayData, from, n int, mask []byte) error {
	t := duckdb.VectorGetColumnType(vector)
	defer duckdb.DestroyLogicalType(&t)
	switch decimalBytes(int32(duckdb.DecimalWidth(t))) {
	case 2:
		return narrowDecimals(values[int16](vector, n), data, from, mask)
	case 4:
		return narrowDecimals(values[int32](vector, n), data, from, mask)
	case 8:
		return narrowDecimals(values[int64](vector, n), data, from, mask)
	}
	switch out := values[int128](vector, n); data.DataType().ID() {
	case arrow.DECIMAL32:
		widen(out, buffer[int32](data, from, n))
	case arrow.DECIMAL64:
		widen(out, buffer[int64](data, from, n))
	default:
		copy(out, buffer[int128](data, from, n))
	}
	return nil
}

func narrowDecimals[T int16 | int32 | int64](out []T, data arrow.ArrayData, from int, mask []byte) error {
	switch data.DataType().ID() {
	case arrow.DECIMAL32:
		return resize(out, buffer[int32](data, from, len(out)), mask)
	case arrow.DECIMAL64:
		return resize(out, buffer[int64](data, from, len(out)), mask)
	}
	for i, v := range buffer[int128](data, from, len(out)) {
		out[i] = T(v.low)
		if (int64(T(v.low)) != v.low || v.high != v.low>>63) && isValid(mask, i) {
			return errDecimalDigits
		}
	}
	return nil
}

func resize[To, From int16 | int32 | int64](out []To, in []From, mask []byte) error {
	if same, ok := any(in).([]To); ok {
		copy(out, same)
		return nil
	}
	out = out[:len(in)]
	for i, v := range in {
		if out[i] = To(v); From(To(v)) != v && isValid(mask, i) {
			return errDecimalDigits
		}
	}
	return nil
}

// writeTexts has DuckDB copy the bytes of all the rows as one string, and then
// points each long row at its part of that copy.
func writeTexts(vector duckdb.Vector, data arrow.ArrayData, offsets []int32, mask []byte) error {
	n, start := len(offsets)-1, offsets[0]
	var block []byte
	if offsets[n] > start {
		block = data.Buffers()[2].Bytes()[start:offsets[n]]
	}
	if data.DataType().ID() == arrow.STRING && !validTexts(block, offsets, mask) {
		return errNotUTF8
	}
	out := values[text](vector, n)
	var copied uint64
	for i := range out {
		from, length := int(offsets[i]-start), int(offsets[i+1]-offsets[i])
		switch {
		case !isValid(mask, i):
			out[i] = text{}
		case length > inlineBytes:
			if copied == 0 {
				if !assignText(vector, i, block) {
					return errEngineFull
				}
				copied = out[i].data
			}
			out[i] = text{uint32(length), binary.LittleEndian.Uint32(block[from:]), copied + uint64(from)}
		case from+inlineBytes <= len(block):
			// Reading too much and masking it off is faster than a short copy.
			all, keep := block[from:from+inlineBytes], &inlineMasks[length]
			out[i] = text{uint32(length), binary.LittleEndian.Uint32(all) & keep.prefix, binary.LittleEndian.Uint64(all[4:]) & keep.data}
		default:
			out[i] = text{length: uint32(length)}
			copy(out[i].bytes(), block[from:])
		}
	}
	return nil
}

// inlineMasks has, for each length, the bits that an inlined text uses.
var inlineMasks = func() (masks [inlineBytes + 1]text) {
	for length := range masks {
		masks[length].prefix = 1<<(8*min(length, 4)) - 1
		masks[length].data = 1<<(8*max(length-4, 0)) - 1
	}
	return masks
}()

// validTexts holds DuckDB's invariant that strings are UTF-8, without which its
// functions read past their ends.
func validTexts(block []byte, offsets []int32, mask []byte) bool {
	if ascii.Valid(block) {
		return true
	}
	for i := range len(offsets) - 1 {
		if isValid(mask, i) && !utf8.Valid(block[offsets[i]-offsets[0]:offsets[i+1]-offsets[0]]) {
			return false
		}
	}
	return true
}

func writeLists(vector duckdb.Vector, elements arrow.ArrayData, offsets []int32, mask []byte) error {
	n, start := len(offsets)-1, offsets[0]
	out := values[span](vector, n)
	for i := range out {
		out[i] = span{offset: uint64(offsets[i] - start)}
		if isValid(mask, i) {
			out[i].length = uint64(offsets[i+1] - offsets[i])
		}
	}
	size := int(offsets[n] - start)
	if !resizeList(vector, size) {
		return errEngineFull
	}
	child := duckdb.ListVectorGetChild(vector)
	clearNulls(child, elements.DataType(), size)
	return writeVector(child, elements, int(start), size, nil)
}

const microsPerDay = 24 * 60 * 60 * 1e6

// intervalOf splits off whole days, as DuckDB does when it subtracts timestamps.
func intervalOf(count int64, t *arrow.DurationType) (_ interval, ok bool) {
	micros := count * microsPer(t)
	return interval{days: int32(micros / microsPerDay), micros: micros % microsPerDay}, micros/microsPer(t) == count
}
