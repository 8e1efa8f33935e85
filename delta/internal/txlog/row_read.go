package txlog

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
)

const (
	addsPerAllocation = 128
	maxSharedMaps     = 1 << 14
)

// rowReader takes the fields of one row of a struct column in turn. A null
// reads as the zero value. Text points into the column's buffers.
type rowReader struct {
	column    *array.Struct
	row, next int

	spareAdds []action.Add
	shared    map[string]map[string]string // the files of a partition share one map
	scratch   []byte
}

// start moves to a row, and reports whether it holds an action. Some writers
// store a struct of nulls where there is none.
func (r *rowReader) start(column *array.Struct, row int) bool {
	r.column, r.row, r.next = column, row, 0
	if column.IsNull(row) {
		return false
	}
	for i := range column.NumField() {
		if column.Field(i).IsValid(row) {
			return true
		}
	}
	return false
}

// check looks for what is missing from the action that was just read.
func (r *rowReader) check(k *kind, a *action.Action) error {
	fields := k.field.Type.(*arrow.StructType)
	for _, name := range k.required {
		if i, _ := fields.FieldIdx(name); r.column.Field(i).IsNull(r.row) {
			return fmt.Errorf("%s has no %s", k.field.Name, name)
		}
	}
	return a.Check()
}

// take returns the next field, and whether it has a value in this row.
func take[A arrow.Array](r *rowReader) (A, bool) {
	values := r.column.Field(r.next)
	r.next++
	return values.(A), values.IsValid(r.row)
}

func takeValue[T any, A interface {
	arrow.Array
	Value(int) T
}](r *rowReader) (value T, ok bool) {
	values, ok := take[A](r)
	if ok {
		value = values.Value(r.row)
	}
	return value, ok
}

func (r *rowReader) text() string {
	v, _ := takeValue[string, *array.String](r)
	return v
}

func (r *rowReader) bool() bool {
	v, _ := takeValue[bool, *array.Boolean](r)
	return v
}

func (r *rowReader) int32() int32 {
	v, _ := takeValue[int32, *array.Int32](r)
	return v
}

func (r *rowReader) int64() int64 {
	v, _ := takeValue[int64, *array.Int64](r)
	return v
}

func (r *rowReader) optionalInt32() *int32 {
	if v, ok := takeValue[int32, *array.Int32](r); ok {
		return new(v)
	}
	return nil
}

func (r *rowReader) optionalInt64() *int64 {
	if v, ok := takeValue[int64, *array.Int64](r); ok {
		return new(v)
	}
	return nil
}

func (r *rowReader) textList() []string {
	lists, ok := take[*array.List](r)
	if !ok {
		return nil
	}
	start, end := lists.ValueOffsets(r.row)
	list := make([]string, 0, end-start)
	for i := start; i < end; i++ {
		list = append(list, textAt(lists.ListValues(), i))
	}
	return list
}

func (r *rowReader) textMap() map[string]string {
	column, ok := take[*array.Map](r)
	if !ok {
		return nil
	}
	start, end := column.ValueOffsets(r.row)
	keys, values := column.Keys(), column.Items()
	r.scratch = r.scratch[:0]
	for i := start; i < end; i++ {
		r.scratch = appendSized(appendSized(r.scratch, textAt(keys, i)), textAt(values, i))
	}
	if m, ok := r.shared[string(r.scratch)]; ok {
		return m
	}
	m := make(map[string]string, end-start)
	for i := start; i < end; i++ {
		m[strings.Clone(textAt(keys, i))] = strings.Clone(textAt(values, i))
	}
	if r.shared == nil || len(r.shared) == maxSharedMaps {
		r.shared = map[string]map[string]string{}
	}
	r.shared[string(r.scratch)] = m
	return m
}

func appendSized(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func textAt(texts arrow.Array, i int64) string {
	if texts.IsNull(int(i)) {
		return ""
	}
	return texts.(*array.String).Value(int(i))
}

func (r *rowReader) vector() *action.DeletionVector {
	column, _ := take[*array.Struct](r)
	var in rowReader
	if !in.start(column, r.row) {
		return nil
	}
	return &action.DeletionVector{StorageType: in.text(), PathOrInlineDV: in.text(),
		Offset: in.optionalInt32(), SizeInBytes: in.int32(), Cardinality: in.int64()}
}

func (r *rowReader) format() action.Format {
	column, _ := take[*array.Struct](r)
	var in rowReader
	if !in.start(column, r.row) {
		return action.Format{}
	}
	return action.Format{Provider: in.text(), Options: in.textMap()}
}

func (r *rowReader) newAdd() *action.Add {
	if len(r.spareAdds) == 0 {
		r.spareAdds = make([]action.Add, addsPerAllocation)
	}
	add := &r.spareAdds[0]
	r.spareAdds = r.spareAdds[1:]
	return add
}
