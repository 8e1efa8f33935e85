//go:build cgo

package duck

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

var errTooLarge = fmt.Errorf("%w: a row is larger than the memory that is left, or than 2 GB", exec.ErrOutOfMemory)

// A selection is the rows of a vector to read: count of them from first on, or
// else those listed. The rest of a vector may be uninitialized memory.
type selection struct {
	first, count int
	// listed has -1 for a row to be taken as null.
	listed []int
	// end is beyond every listed row.
	end int
}

func (s selection) row(i int) int {
	if s.listed != nil {
		return s.listed[i]
	}
	return s.first + i
}

// masked takes as null the rows that are not valid in a mask of the selected ones.
func (s selection) masked(mask []byte) selection {
	if mask == nil {
		return s
	}
	listed := make([]int, s.count)
	for i := range listed {
		listed[i] = -1
		if isValid(mask, i) {
			listed[i] = s.row(i)
		}
	}
	return selection{count: s.count, listed: listed, end: s.extent()}
}

// extent is a length that the vector is known to have.
func (s selection) extent() int {
	if s.listed != nil {
		return s.end
	}
	return s.first + s.count
}

// A room is the bytes that reading may still take for strings and elements. A vector can
// hold one large value for all its rows, and an array cannot.
type room int

// elementBytes is about what an element of a list takes to read.
const elementBytes = 16

func (r *room) take(bytes int) error {
	if *r -= room(bytes); *r < 0 {
		return errTooLarge
	}
	return nil
}

// A chunkReader copies the rows of a chunk to the Go heap, in batches of bounded size.
type chunkReader struct {
	chunk  duckdb.DataChunk
	types  []arrow.DataType
	budget *exec.Budget
	rows   selection // to try next
	end    int
}

func readChunk(chunk duckdb.DataChunk, types []arrow.DataType, budget *exec.Budget) chunkReader {
	size := int(duckdb.DataChunkGetSize(chunk))
	return chunkReader{chunk: chunk, types: types, budget: budget, rows: selection{count: size}, end: size}
}

func (r *chunkReader) more() bool { return r.rows.count > 0 }

// next gives as many rows as fit in a batch, or one that fits in the budget.
func (r *chunkReader) next() (columns []arrow.Array, rows int, err error) {
	for {
		limit := room(exec.BatchBytes)
		if r.rows.count == 1 {
			limit = room(min(r.budget.Free(), math.MaxInt32))
		}
		columns, err = r.read(limit)
		if !errors.Is(err, errTooLarge) || r.rows.count == 1 {
			break
		}
		r.rows.count /= 2
	}
	rows = r.rows.count
	r.rows = selection{first: r.rows.first + rows, count: min(rows, r.end-r.rows.first-rows)}
	return columns, rows, err
}

func (r *chunkReader) read(room room) ([]arrow.Array, error) {
	columns := make([]arrow.Array, len(r.types))
	for i, t := range r.types {
		data, err := readVector(duckdb.DataChunkGetVector(r.chunk, duckdb.IdxT(i)), t, r.rows, &room)
		if err != nil {
			return nil, err
		}
		columns[i] = array.MakeFromData(data)
	}
	return columns, nil
}

func readVector(vector duckdb.Vector, t arrow.DataType, rows selection, room *room) (_ arrow.ArrayData, err error) {
	if t.ID() == arrow.NULL {
		return arrays.Nulls(t, rows.count).Data(), nil
	}
	mask, nulls := readValidity(vector, rows)
	if nulls == rows.count { // which covers a vector of bare NULLs, whatever t is
		return arrays.Nulls(t, rows.count).Data(), nil
	}
	var main, bytes []byte
	var children []arrow.ArrayData
	switch t := t.(type) {
	case *arrow.BooleanType:
		main = make([]byte, bitutil.BytesForBits(int64(rows.count)))
		for i, b := range view[byte](vector, rows, mask) {
			main[i>>3] |= min(b, 1) << (i & 7)
		}
	case *arrow.Decimal128Type:
		main = recast[byte](readDecimals(vector, t, rows, mask))
	case *arrow.StringType, *arrow.BinaryType:
		main, bytes, err = readTexts(vector, rows, mask, room)
	case *arrow.MonthIntervalType, *arrow.DurationType:
		main, err = convertIntervals(view[interval](vector, rows, mask), t)
	case arrow.ListLikeType:
		children = make([]arrow.ArrayData, 1)
		main, children[0], err = readLists(vector, t.Elem(), rows, mask, room)
	case *arrow.StructType:
		children, err = readFields(vector, t, rows, mask, room)
	case arrow.FixedWidthDataType:
		main = readFixed(vector, t.Bytes(), rows, mask)
	}
	if err != nil {
		return nil, err
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(main), memory.NewBufferBytes(bytes)}
	if mask != nil {
		buffers[0] = memory.NewBufferBytes(mask)
	}
	return array.NewData(t, rows.count, buffers[:len(t.Layout().Buffers)], children, nulls, 0), nil
}

// readValidity gives a bit for each selected row, or nil if none is null.
func readValidity(vector duckdb.Vector, rows selection) (mask []byte, nulls int) {
	in := validity(vector, rows.extent())
	if in == nil && rows.listed == nil {
		return nil, 0
	}
	mask = make([]byte, bitutil.BytesForBits(int64(rows.count)))
	if rows.listed == nil {
		bitutil.CopyBitmap(in, rows.first, rows.count, mask, 0)
	}
	for i, row := range rows.listed {
		bitutil.SetBitTo(mask, i, row >= 0 && isValid(in, row))
	}
	if nulls = rows.count - bitutil.CountSetBits(mask, 0, rows.count); nulls == 0 {
		return nil, 0
	}
	return mask, nulls
}

// gather copies values. Those of null rows are zero, so that no stale memory
// reaches a result.
func gather[T any](vector duckdb.Vector, rows selection, mask []byte) []T {
	in := values[T](vector, rows.extent())
	if mask == nil && rows.listed == nil {
		return slices.Clone(in[rows.first:])
	}
	out := make([]T, rows.count)
	for i := range out {
		if isValid(mask, i) {
			out[i] = in[rows.row(i)]
		}
	}
	return out
}

// view is gather for values that are not kept.
func view[T any](vector duckdb.Vector, rows selection, mask []byte) []T {
	if mask == nil && rows.listed == nil {
		return values[T](vector, rows.extent())[rows.first:]
	}
	return gather[T](vector, rows, mask)
}

func readFixed(vector duckdb.Vector, size int, rows selection, mask []byte) []byte {
	switch size {
	case 1:
		return gather[byte](vector, rows, mask)
	case 2:
		return recast[byte](gather[int16](vector, rows, mask))
	case 4:
		return recast[byte](gather[int32](vector, rows, mask))
	}
	return recast[byte](gather[int64](vector, rows, mask))
}

func readDecimals(vector duckdb.Vector, t *arrow.Decimal128Type, rows selection, mask []byte) []int128 {
	size := decimalBytes(t.Precision)
	if size == 16 {
		return gather[int128](vector, rows, mask)
	}
	out := make([]int128, rows.count)
	switch size {
	case 2:
		widen(out, view[int16](vector, rows, mask))
	case 4:
		widen(out, view[int32](vector, rows, mask))
	default:
		widen(out, view[int64](vector, rows, mask))
	}
	return out
}

func readTexts(vector duckdb.Vector, rows selection, mask []byte, room *room) (offsets, bytes []byte, err error) {
	in, ends, size := view[text](vector, rows, mask), make([]int32, rows.count+1), 0
	for i := range in {
		size += int(in[i].length)
		ends[i+1] = int32(size)
	}
	if err := room.take(size); err != nil {
		return nil, nil, err
	}
	bytes = make([]byte, size+inlineBytes)
	for i := range in {
		if t, out := &in[i], bytes[ends[i]:]; t.length <= inlineBytes {
			// Writing too much, which the next row overwrites, is faster than a short copy.
			binary.LittleEndian.PutUint32(out, t.prefix)
			binary.LittleEndian.PutUint64(out[4:], t.data)
		} else {
			copy(out, t.bytes())
		}
	}
	return recast[byte](ends), bytes[:size], nil
}

func convertIntervals(in []interval, t arrow.DataType) ([]byte, error) {
	duration, ok := t.(*arrow.DurationType)
	if !ok {
		months := make([]int32, len(in))
		for i, v := range in {
			if v.days != 0 || v.micros != 0 {
				return nil, errInterval
			}
			months[i] = v.months
		}
		return recast[byte](months), nil
	}
	counts := make([]int64, len(in))
	for i, v := range in {
		days := int64(v.days) * microsPerDay
		micros := days + v.micros
		overflows := days/microsPerDay != int64(v.days) || (micros < days) != (v.micros < 0)
		if v.months != 0 || overflows || micros%microsPer(duration) != 0 {
			return nil, errInterval
		}
		counts[i] = micros / microsPer(duration)
	}
	return recast[byte](counts), nil
}

// readLists lines up the elements, which DuckDB may hold in any order, with
// gaps, or once for many lists.
func readLists(vector duckdb.Vector, element arrow.DataType, rows selection, mask []byte, room *room) ([]byte, arrow.ArrayData, error) {
	spans, ends := view[span](vector, rows, mask), make([]int32, rows.count+1)
	var elements selection
	adjacent := true
	for i, s := range spans {
		if s.length > 0 {
			if elements.count == 0 {
				elements.first = int(s.offset)
			}
			adjacent = adjacent && int(s.offset) == elements.first+elements.count
			elements.count += int(s.length)
			elements.end = max(elements.end, int(s.offset+s.length))
		}
		ends[i+1] = int32(elements.count)
	}
	if err := room.take(elements.count * elementBytes); err != nil {
		return nil, nil, err
	}
	if !adjacent {
		elements.listed = make([]int, 0, elements.count)
		for _, s := range spans {
			for i := range s.length {
				elements.listed = append(elements.listed, int(s.offset+i))
			}
		}
	}
	child, err := readVector(duckdb.ListVectorGetChild(vector), element, elements, room)
	return recast[byte](ends), child, err
}

func readFields(vector duckdb.Vector, t *arrow.StructType, rows selection, mask []byte, room *room) ([]arrow.ArrayData, error) {
	rows = rows.masked(mask)
	fields := make([]arrow.ArrayData, t.NumFields())
	for i, f := range t.Fields() {
		var err error
		if fields[i], err = readVector(duckdb.StructVectorGetChild(vector, duckdb.IdxT(i)), f.Type, rows, room); err != nil {
			return nil, err
		}
	}
	return fields, nil
}
