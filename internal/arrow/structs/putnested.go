package structs

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A sink gathers the values of a column, but for which are NULL. After an error
// it only serves to find the value at fault, until it is truncated.
type sink interface {
	put(src slots, count int) error
	// skip leaves room for a NULL.
	skip()
	truncate(length int)
	// finish gives an array's buffers after the first, and its children, and starts anew,
	// perhaps in the same memory.
	finish(reuse bool) ([]*memory.Buffer, []arrow.ArrayData)
}

// A column gathers the Go values of one shape into arrays.
type column struct {
	// field lacks the struct fields that the Go type lacks.
	field  arrow.Field
	shape  *shape
	at     path
	values sink
	// wrappers are the pointers and sql.Nulls around a value, and then the slice or map that it may be.
	wrappers []wrapper
	length   int
	nulls    []int32
}

type wrapper struct {
	kind        kind
	validOffset uintptr
}

func (t *byteCounter) planColumn(s *shape, field arrow.Field, parent path) (c *column, err error) {
	c = &column{field: field, shape: s, at: parent.child(field.Name)}
	for ; s.kind == pointerKind || s.kind == nullKind; s = s.elem {
		w := wrapper{kind: s.kind}
		if s.kind == nullKind {
			w.validOffset = s.validOffset()
		}
		c.wrappers = append(c.wrappers, w)
	}
	if s.nullable() {
		c.wrappers = append(c.wrappers, wrapper{kind: s.kind})
	}
	c.field.Type, c.values, err = t.planValue(s, field.Type, c.at)
	return c, err
}

func (c *column) put(src slots, count int) error {
	if len(c.wrappers) == 0 {
		c.length += count
		return c.values.put(src, count)
	}
	for i := range count {
		if value := c.unwrap(src.at(i)); value != nil {
			c.length++
			if err := c.values.put(slots{base: value}, 1); err != nil {
				return err
			}
		} else if c.putNull(); !c.field.Nullable {
			return c.at.errorf("it is NOT NULL, but the %s stands for NULL", c.shape.goType)
		}
	}
	return nil
}

// unwrap gives the value inside any pointers and sql.Nulls, or nil for NULL.
func (c *column) unwrap(value unsafe.Pointer) unsafe.Pointer {
	for _, w := range c.wrappers {
		if w.kind == nullKind {
			if !*(*bool)(unsafe.Add(value, w.validOffset)) {
				return nil
			}
			continue
		}
		target := *(*unsafe.Pointer)(value) // a slice or a map begins with one too
		if target == nil {
			return nil
		}
		if w.kind == pointerKind {
			value = target
		}
	}
	return value
}

func (c *column) putNull() {
	c.nulls = append(c.nulls, int32(c.length))
	c.length++
	c.values.skip()
}

// data gives the values so far, and starts anew.
func (c *column) data(reuse bool) arrow.ArrayData {
	var valid *memory.Buffer
	if len(c.nulls) > 0 {
		valid = memory.NewBufferBytes(bytes.Repeat([]byte{0xff}, (c.length+7)/8))
		for _, row := range c.nulls {
			bitutil.ClearBit(valid.Bytes(), int(row))
		}
	}
	buffers, children := c.values.finish(reuse)
	data := array.NewData(c.field.Type, c.length, append([]*memory.Buffer{valid}, buffers...), children, len(c.nulls), 0)
	c.length, c.nulls = 0, c.nulls[:0]
	return data
}

func (t *byteCounter) planValue(s *shape, to arrow.DataType, at path) (arrow.DataType, sink, error) {
	switch {
	case s.kind == structKind && to.ID() == arrow.STRUCT:
		members, err := t.planFields(s, to.(*arrow.StructType).Fields(), at)
		return arrow.StructOf(members.fields()...), members, err
	case s.kind == listKind && to.ID() == arrow.LIST:
		elements, err := t.planColumn(s.elem, to.(*arrow.ListType).ElemField(), at)
		if err != nil {
			return nil, nil, err
		}
		return arrow.ListOfField(elements.field), &lists{extents{counter: t, at: at}, elements, s.elem.goType.Size()}, nil
	case s.kind == mapKind && to.ID() == arrow.MAP:
		return t.planMap(s, to.(*arrow.MapType), at)
	case goesWith(s.kind, to):
		return to, t.scalarSink(s, to, at), nil
	}
	return nil, nil, at.mismatch(s, to)
}

// A record is the sink for structs, or for some of their fields.
type record []member

type member struct {
	*column
	offset uintptr
}

func (t *byteCounter) planFields(s *shape, all []arrow.Field, parent path) (record, error) {
	places, err := s.match(all, parent)
	if err != nil {
		return nil, err
	}
	members := make(record, len(places))
	for i, f := range s.fields {
		members[i].offset = f.offset
		if members[i].column, err = t.planColumn(f.shape, all[places[i]], parent); err != nil {
			return nil, err
		}
	}
	return members, nil
}

func (r record) fields() (fields []arrow.Field) {
	for _, m := range r {
		fields = append(fields, m.field)
	}
	return fields
}

func (r record) put(src slots, count int) error {
	for _, m := range r {
		if err := m.put(src.field(m.offset), count); err != nil {
			return err
		}
	}
	return nil
}

func (r record) skip() {
	for _, m := range r {
		m.putNull()
	}
}

func (r record) finish(reuse bool) (_ []*memory.Buffer, children []arrow.ArrayData) {
	for _, m := range r {
		children = append(children, m.data(reuse))
	}
	return nil, children
}

type lists struct {
	extents
	elements *column
	stride   uintptr
}

func (l *lists) put(src slots, count int) error {
	for i := range count {
		list := slot[sliceHeader](src, i)
		err := l.add(list.length)
		if err == nil && list.length > 0 {
			err = l.elements.put(slots{list.data, l.stride}, list.length)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lists) finish(reuse bool) ([]*memory.Buffer, []arrow.ArrayData) {
	return []*memory.Buffer{l.take(reuse)}, []arrow.ArrayData{l.elements.data(reuse)}
}

type mappings struct {
	extents
	goType       reflect.Type
	entryType    arrow.DataType
	keys, values *column
	key, value   reflect.Value // pointers to room for one entry
}

func (t *byteCounter) planMap(s *shape, to *arrow.MapType, at path) (arrow.DataType, sink, error) {
	switch s.key.kind {
	case boolKind, intKind, uintKind, stringKind, byteArrayKind:
	default: // two NaNs, or one instant in two zones
		return nil, nil, at.errorf("keys of type %s cannot be written, since two of them could be stored as one", s.key.goType)
	}
	keys, keyErr := t.planColumn(s.key, to.KeyField(), at)
	values, valueErr := t.planColumn(s.elem, to.ItemField(), at)
	if err := errors.Join(keyErr, valueErr); err != nil {
		return nil, nil, err
	}
	to = arrow.MapOfFields(keys.field, values.field)
	return to, &mappings{extents{counter: t, at: at}, s.goType, to.Elem(), keys, values, reflect.New(s.key.goType), reflect.New(s.elem.goType)}, nil
}

func (m *mappings) put(src slots, count int) error {
	for i := range count {
		entries := reflect.NewAt(m.goType, src.at(i)).Elem()
		err := m.add(entries.Len())
		for entry := entries.MapRange(); err == nil && entry.Next(); {
			m.key.Elem().SetIterKey(entry)
			m.value.Elem().SetIterValue(entry)
			err = cmp.Or(m.keys.put(slots{base: m.key.UnsafePointer()}, 1), m.values.put(slots{base: m.value.UnsafePointer()}, 1))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mappings) finish(reuse bool) ([]*memory.Buffer, []arrow.ArrayData) {
	keys, values := m.keys.data(reuse), m.values.data(reuse)
	entries := array.NewData(m.entryType, keys.Len(), []*memory.Buffer{nil}, []arrow.ArrayData{keys, values}, 0, 0)
	return []*memory.Buffer{m.take(reuse)}, []arrow.ArrayData{entries}
}
