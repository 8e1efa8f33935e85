package arrays

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Conform returns the rows of a batch of any Arrow types in a canonical schema.
//
// Columns and struct fields match by name, ignoring case; one that the batch
// lacks is null, and one that the schema lacks is an error. Values convert only
// where they stay the same, except that timestamps are cut to microseconds.
// Nulls in a top-level column that forbids them are an error.
func Conform(batch arrow.RecordBatch, to *arrow.Schema) (arrow.RecordBatch, error) {
	fields, rows := to.Fields(), int(batch.NumRows())
	views := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		views[i] = Borrow(column)
	}
	columns, err := conformFields(batch.Schema().Fields(), views, fields, rows)
	if err != nil {
		return nil, err
	}
	for i, f := range fields {
		if !f.Nullable && columns[i].NullN() > 0 {
			return nil, OfColumn(f.Name, fmt.Errorf("column %q is NOT NULL, but a row has no value for it", f.Name))
		}
	}
	return array.NewRecordBatch(to, columns, int64(rows)), nil
}

func conformFields(from []arrow.Field, values []arrow.Array, to []arrow.Field, rows int) ([]arrow.Array, error) {
	columns := make([]arrow.Array, len(to))
	var places map[string]int // made only if the order differs
	for i, f := range from {
		place := i
		if i >= len(to) || to[i].Name != f.Name {
			if places == nil {
				places = placesByName(to)
			}
			var known bool
			if place, known = places[strings.ToLower(f.Name)]; !known {
				return nil, fmt.Errorf("column %q is not in the table", f.Name)
			}
		}
		if columns[place] != nil {
			return nil, fmt.Errorf("column %q is given twice", f.Name)
		}
		var err error
		if columns[place], err = ConformArray(values[i], to[place].Type); err != nil {
			return nil, OfColumn(to[place].Name, fmt.Errorf("column %q: %w", f.Name, err))
		}
	}
	for i, column := range columns {
		if column == nil {
			columns[i] = Nulls(to[i].Type, rows)
		}
	}
	return columns, nil
}

func placesByName(fields []arrow.Field) map[string]int {
	places := make(map[string]int, len(fields))
	for i, f := range fields {
		places[strings.ToLower(f.Name)] = i
	}
	return places
}

// ConformArray is Conform for one column.
func ConformArray(arr arrow.Array, to arrow.DataType) (arrow.Array, error) {
	switch a := arr.(type) {
	case *array.Null:
		return Nulls(to, a.Len()), nil
	case array.ExtensionArray:
		return ConformArray(a.Storage(), to)
	case *array.Dictionary:
		return conformDictionary(a, to)
	case *array.Struct:
		if t, ok := to.(*arrow.StructType); ok {
			return conformStruct(a, t)
		}
	case array.ListLike:
		if t, ok := to.(arrow.ListLikeType); ok && (to.ID() == arrow.MAP) == (a.DataType().ID() == arrow.MAP) {
			return conformList(a, t)
		}
	default:
		return conformValues(arr, to)
	}
	return nil, mismatch(arr.DataType(), to)
}

func conformDictionary(dict *array.Dictionary, to arrow.DataType) (arrow.Array, error) {
	entries, rows := dict.Dictionary(), make([]int32, dict.Len())
	for i := range rows {
		if rows[i] = -1; dict.IsValid(i) {
			index := dict.GetValueIndex(i)
			if index < 0 || index >= entries.Len() {
				return nil, errors.New("an index lies outside its dictionary")
			}
			rows[i] = int32(index)
		}
	}
	values, err := ConformArray(entries, to)
	if err != nil { // perhaps for an entry that no row has
		if entries, err = onlyUsed(entries, rows); err == nil {
			values, err = ConformArray(entries, to)
		}
	}
	if err != nil {
		return nil, err
	}
	return Take(values, rows), nil
}

// onlyUsed gives the entries of a dictionary that rows name, and renumbers rows to match.
func onlyUsed(entries arrow.Array, rows []int32) (arrow.Array, error) {
	parts, places := []arrow.Array{array.NewSlice(entries, 0, 0)}, map[int32]int32{-1: -1}
	for i, index := range rows {
		if _, known := places[index]; !known {
			places[index], parts = int32(len(parts)-1), append(parts, array.NewSlice(entries, int64(index), int64(index)+1))
		}
		rows[i] = places[index]
	}
	return array.Concatenate(parts, memory.DefaultAllocator)
}

func conformStruct(s *array.Struct, to *arrow.StructType) (arrow.Array, error) {
	values := make([]arrow.Array, s.NumField())
	for i := range values {
		values[i] = s.Field(i)
	}
	fields, err := conformFields(s.DataType().(*arrow.StructType).Fields(), values, to.Fields(), s.Len())
	if err != nil {
		return nil, err
	}
	children := make([]arrow.ArrayData, len(fields))
	for i, field := range fields {
		children[i] = field.Data()
	}
	return assemble(to, s.Len(), takeValidity(s, Sequence(s.Len())), nil, children...), nil
}

func conformList(list array.ListLike, to arrow.ListLikeType) (arrow.Array, error) {
	rows := Sequence(list.Len())
	offsets, used := listRows(list, rows)
	// Only the span in use is converted: a slice may be a small part of its array.
	first, end := int32(list.ListValues().Len()), int32(0)
	for _, row := range used {
		first, end = min(first, row), max(end, row+1)
	}
	first = min(first, end)
	for i := range used {
		used[i] -= first
	}
	elements, err := conformElements(array.NewSlice(list.ListValues(), int64(first), int64(end)), to)
	if err != nil {
		return nil, err
	}
	valid := takeValidity(list, rows)
	return assemble(to, len(rows), valid, buffers(arrow.GetBytes(offsets)), Take(elements, used).Data()), nil
}

// conformElements matches a map's keys and values by position, whatever their names.
func conformElements(elements arrow.Array, to arrow.ListLikeType) (arrow.Array, error) {
	mapType, ok := to.(*arrow.MapType)
	if !ok {
		conformed, err := ConformArray(elements, to.Elem())
		return conformed, OfColumn("element", err)
	}
	entries := elements.(*array.Struct)
	keys, keyErr := ConformArray(entries.Field(0), mapType.KeyType())
	values, valueErr := ConformArray(entries.Field(1), mapType.ItemType())
	if err := errors.Join(OfColumn("key", keyErr), OfColumn("value", valueErr)); err != nil {
		return nil, err
	}
	if keys.NullN() > 0 {
		return nil, errors.New("a map has a null key")
	}
	return assemble(to.Elem(), entries.Len(), validity{}, nil, keys.Data(), values.Data()), nil
}

// Borrow gives a view that is valid as long as arr is, and need not be released.
func Borrow(arr arrow.Array) arrow.Array { return array.MakeFromData(borrow(arr.Data())) }

// BorrowBatch is Borrow on every column.
func BorrowBatch(batch arrow.RecordBatch) arrow.RecordBatch {
	views := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		views[i] = Borrow(column)
	}
	return array.NewRecordBatch(batch.Schema(), views, batch.NumRows())
}

// borrow gives a view whose references do not count towards the buffers, since
// this package releases nothing.
func borrow(data arrow.ArrayData) *array.Data {
	buffers := make([]*memory.Buffer, len(data.Buffers()))
	for i, buffer := range data.Buffers() {
		if buffer != nil {
			buffers[i] = memory.NewBufferBytes(buffer.Bytes())
		}
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = borrow(child)
	}
	view := array.NewData(data.DataType(), data.Len(), buffers, children, data.NullN(), data.Offset())
	if dictionary, _ := data.Dictionary().(*array.Data); dictionary != nil {
		view.SetDictionary(borrow(dictionary))
	}
	return view
}
