//go:build cgo

package duck

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

// A dictionary holds the values of an Arrow dictionary in a vector, with a null after them.
// The vectors of chunks select from it, so each value is checked and copied once.
//
// It may have values of rows that the scan has left out. DuckDB computes on all the values
// of a dictionary only if that has an identifier, which the C API never gives it.
type dictionary struct {
	of arrow.ArrayData
	// list has the values as its elements, which is the C API's one way to give a vector a length.
	// It is nil if a value is one that DuckDB cannot hold.
	list duckdb.Vector
	// rowsPerChunk bounds the bytes of a chunk once it is flattened.
	rowsPerChunk int
}

func (d *dictionary) free() {
	if d.list.Ptr != nil {
		duckdb.DestroyVector(&d.list) // chunks share its buffers, and keep them
	}
	*d = dictionary{}
}

func (d *dictionary) load(column *array.Dictionary, t arrow.DataType) {
	data := column.Data().Dictionary()
	if data == d.of {
		return
	}
	d.free()
	d.of, d.rowsPerChunk = data, vectorSize
	if texts, ok := column.Dictionary().(interface{ ValueLen(int) int }); ok {
		longest := 1
		for i := range data.Len() {
			longest = max(longest, texts.ValueLen(i))
		}
		d.rowsPerChunk = max(1, exec.BatchBytes/longest)
	}
	if _, nested := t.(arrow.NestedType); nested {
		return
	}
	listType := logicalType(arrow.ListOf(t))
	defer duckdb.DestroyLogicalType(&listType)
	if d.list = duckdb.CreateVector(listType, 1); d.list.Ptr != nil && !d.fill(data) {
		duckdb.DestroyVector(&d.list)
	}
}

func (d *dictionary) fill(data arrow.ArrayData) bool {
	size := data.Len()
	if !resizeList(d.list, size+1) {
		return false
	}
	entries := duckdb.ListVectorGetChild(d.list)
	if writeVector(entries, data, 0, size, nil) != nil {
		return false
	}
	duckdb.VectorEnsureValidityWritable(entries)
	bitutil.ClearBit(validity(entries, size+1), size)
	return true
}

// write makes a vector of n rows of the column that was last loaded.
func (d *dictionary) write(vector duckdb.Vector, column *array.Dictionary, from, n int) error {
	if d.list.Ptr == nil { // it is an error only if a row has that value
		codes := make([]int32, n)
		readCodes(codes, column, from, -1)
		return writeVector(vector, arrays.Take(column.Dictionary(), codes).Data(), 0, n, nil)
	}
	selected := duckdb.CreateSelectionVector(duckdb.IdxT(n))
	defer duckdb.DestroySelectionVector(&selected)
	codes := unsafe.Slice((*int32)(unsafe.Pointer(duckdb.SelectionVectorGetDataPtr(selected))), n)
	readCodes(codes, column, from, int32(d.of.Len()))
	duckdb.VectorReferenceVector(vector, duckdb.ListVectorGetChild(d.list))
	duckdb.SliceVector(vector, selected, duckdb.IdxT(n))
	return nil
}

// readCodes copies indices, with a code of its own for null. It panics on one that is
// outside the dictionary, which DuckDB would follow.
func readCodes(out []int32, column *array.Dictionary, from int, null int32) {
	if indices, ok := column.Indices().(*array.Int32); ok {
		copy(out, indices.Int32Values()[from:])
	} else {
		for i := range out {
			out[i] = int32(column.GetValueIndex(from + i))
		}
	}
	size, offset := uint32(column.Data().Dictionary().Len()), column.Data().Offset()+from
	var mask []byte
	if column.NullN() > 0 {
		mask = column.NullBitmapBytes()
	}
	for i, code := range out {
		if !isValid(mask, offset+i) {
			out[i] = null
		} else if uint32(code) >= size {
			panic("an index is outside its dictionary")
		}
	}
}
