package txlog

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
)

// rowWriter fills the fields of one row of a struct column in turn. Its
// optional methods write null for nil or the empty string.
type rowWriter struct {
	column *array.StructBuilder
	next   int
	keys   []string
	err    error // a value that does not fit its field
}

func (w *rowWriter) start(column *array.StructBuilder) *rowWriter {
	w.column, w.next = column, 0
	column.Append(true)
	return w
}

func (w *rowWriter) field() array.Builder {
	w.next++
	return w.column.FieldBuilder(w.next - 1)
}

func (w *rowWriter) null() *rowWriter {
	w.field().AppendNull()
	return w
}

// nested returns a writer for the next field, which is a struct.
func (w *rowWriter) nested() *rowWriter {
	return new(rowWriter).start(w.field().(*array.StructBuilder))
}

func (w *rowWriter) text(v string) *rowWriter {
	w.field().(*array.StringBuilder).Append(v)
	return w
}

func (w *rowWriter) bool(v bool) *rowWriter {
	w.field().(*array.BooleanBuilder).Append(v)
	return w
}

func (w *rowWriter) int32(v int32) *rowWriter {
	w.field().(*array.Int32Builder).Append(v)
	return w
}

func (w *rowWriter) int64(v int64) *rowWriter {
	w.field().(*array.Int64Builder).Append(v)
	return w
}

func (w *rowWriter) optionalText(v string) *rowWriter {
	if v == "" {
		return w.null()
	}
	return w.text(v)
}

func (w *rowWriter) optionalInt64(v *int64) *rowWriter {
	if v == nil {
		return w.null()
	}
	return w.int64(*v)
}

func (w *rowWriter) optionalList(list []string) *rowWriter {
	if list == nil {
		return w.null()
	}
	lists := w.field().(*array.ListBuilder)
	lists.Append(true)
	lists.ValueBuilder().(*array.StringBuilder).AppendValues(list, nil)
	return w
}

func (w *rowWriter) optionalMap(m map[string]string) *rowWriter {
	if m == nil {
		return w.null()
	}
	return w.entries(m, false)
}

func (w *rowWriter) partitionValues(values action.PartitionValues, required bool) *rowWriter {
	if values == nil && !required {
		return w.null()
	}
	return w.entries(values, true)
}

// entries sorts by key, so that the same state gives the same file.
func (w *rowWriter) entries(m map[string]string, emptyIsNull bool) *rowWriter {
	w.keys = w.keys[:0]
	for key := range m {
		w.keys = append(w.keys, key)
	}
	slices.Sort(w.keys)
	column := w.field().(*array.MapBuilder)
	column.Append(true)
	keys, values := column.KeyBuilder().(*array.StringBuilder), column.ItemBuilder().(*array.StringBuilder)
	for _, key := range w.keys {
		keys.Append(key)
		if value := m[key]; value == "" && emptyIsNull {
			values.AppendNull()
		} else {
			values.Append(value)
		}
	}
	return w
}

func (w *rowWriter) vector(v *action.DeletionVector) *rowWriter {
	if v == nil {
		return w.null()
	}
	in := w.nested().text(v.StorageType).text(v.PathOrInlineDV)
	if v.Offset == nil {
		in.null()
	} else {
		in.int32(*v.Offset)
	}
	in.int32(v.SizeInBytes).int64(v.Cardinality)
	return w
}
