package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// field binds n.name: a struct's field, that field of each struct in an array, or a map's value.
func (b *binder) field(n *node, name string) *node {
	owner := n.typ
	switch owner.ID() {
	case arrow.MAP:
		return b.subscript(n, b.constant(stringType, name))
	case arrow.LIST:
		owner = parts(owner)[0].Type
	}
	fields := parts(owner)
	matches := func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) }
	index := slices.IndexFunc(fields, matches)
	switch {
	case owner.ID() != arrow.STRUCT || index < 0:
		return b.fail("%.200s has no field %s", typeName(n.typ), syntax.QuoteName(name))
	case slices.ContainsFunc(fields[index+1:], matches):
		return b.fail("the field %s is ambiguous", syntax.QuoteName(name))
	case n.typ.ID() == arrow.LIST:
		return b.apply(types.ArrayOf(fields[index].Type), func(c *call) (arrow.Array, error) {
			offsets, elements := flatten(c.args[0], c.valid)
			return assemble(c.typ, c.rows, c.valid, [][]byte{offsets}, structField(elements, index)), nil
		}, n)
	}
	result := &node{op: opField, field: index, typ: fields[index].Type, args: []*node{n}, kernel: func(c *call) (arrow.Array, error) {
		return structField(c.args[0], index), nil
	}}
	if n.column != nil {
		result.column = &Column{n.column.Index, append(slices.Clip(n.column.Fields), index)}
	}
	return b.add(result)
}

// structField gives a field that is null wherever its struct is.
func structField(structs arrow.Array, index int) arrow.Array {
	field := structs.(*array.Struct).Field(index)
	if structs.NullN() == 0 || validity(field, field.Len()).andNot(validity(structs, field.Len())).isEmpty() {
		return field
	}
	return arrays.Take(field, validity(structs, structs.Len()).keep(structs.Len()))
}

// flatten gives the elements of some rows of a list or map, and offsets into them.
func flatten(lists arrow.Array, rows bitmap) (offsets []byte, elements arrow.Array) {
	starts, elements := arrow.GetOffsets[int32](lists.Data(), 1), lists.(array.ListLike).ListValues()
	whole := starts[0] == 0 && int(starts[lists.Len()]) == elements.Len()
	for row := range rows.clone().invert(lists.Len()).each {
		whole = whole && starts[row] == starts[row+1]
	}
	if whole {
		return arrow.GetBytes(slices.Clone(starts)), elements
	}
	compact := arrays.Take(lists, rows.keep(lists.Len()))
	return compact.Data().Buffers()[1].Bytes(), compact.(array.ListLike).ListValues()
}

func (b *binder) subscript(n, key *node) *node {
	name, named := key.value.(string)
	switch {
	case n.typ.ID() == arrow.LIST:
		return b.element(n, key, func(index, size int64) (int64, error) { return index, nil })
	case n.typ.ID() == arrow.MAP:
		t := n.typ.(*arrow.MapType)
		return b.apply(t.ItemType(), mapValue, n, b.comparable(b.coerce(key, t.KeyType()))[0])
	case n.typ.ID() == arrow.STRUCT && named:
		return b.field(n, name)
	}
	return b.mismatch(n, key)
}

// element binds a lookup in an array. place turns an index into one from 0.
func (b *binder) element(n, index *node, place func(index, size int64) (int64, error)) *node {
	return b.apply(parts(n.typ)[0].Type, func(c *call) (arrow.Array, error) {
		lists, indexes := spansOf(c.args[0]), operandOf[int64](c.args[1])
		return takeEach(c, c.args[0].(*array.List).ListValues(), func(row int) (int64, error) {
			start, end := lists.span(row)
			at, err := place(indexes.at(row), int64(end-start))
			switch {
			case err != nil || at >= 0 && at < int64(end-start):
				return int64(start) + at, err
			case c.try:
				return -1, nil
			}
			return 0, fmt.Errorf("the index %d is outside an array of %d elements", indexes.at(row), end-start)
		})
	}, n, b.coerce(index, intType))
}

func mapValue(c *call) (arrow.Array, error) {
	all := c.args[0].(*array.Map)
	find := finder(all, all.Keys(), c.args[1])
	return takeEach(c, all.Items(), func(row int) (int64, error) { return find(row), nil })
}

// finder gives, for a row, the place among all elements of the first in its list that is the wanted one, or -1.
func finder(lists, elements, wanted arrow.Array) func(row int) int64 {
	all, count := spansOf(lists), elements.Len()
	if wanted.Len() > 1 || isNested(wanted.DataType()) || count == 0 || count > 4*int(all.offsets[lists.Len()]-all.offsets[0]) {
		order, mask := rowOrder(elements, wanted), rowMask(wanted.Len())
		return func(row int) int64 {
			for at, end := all.span(row); at < end; at++ {
				if order(int(at), row&mask) == 0 {
					return int64(at)
				}
			}
			return -1
		}
	}
	others := validity(elements, count)
	if wanted.NullN() == 0 && !others.isEmpty() {
		others.and(compareVectors(equal, elements, wanted, count))
	}
	if wanted.NullN() == 0 {
		others.invert(count)
	}
	return func(row int) int64 {
		start, end := all.span(row)
		if at := int(start) + others.runAt(int(start), int(end-start)); at < int(end) {
			return int64(at)
		}
		return -1
	}
}

// takeEach makes a result of the value that each valid row picks; -1 picks null.
func takeEach(c *call, values arrow.Array, pick func(row int) (int64, error)) (arrow.Array, error) {
	picks := slices.Repeat([]int32{-1}, c.rows)
	err := c.eachValid(func(row int) error {
		at, err := pick(row)
		if err == nil {
			picks[row] = int32(at)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.take(values, picks)
}

func nestedCaster(from, to arrow.DataType, mode castMode) (conversion, error) {
	fromFields, toFields := parts(from), parts(to)
	sources, ok := fieldSources(fromFields, toFields, mode)
	if from.ID() != arrow.STRUCT {
		sources, ok = []int{0}, true
	}
	if !ok {
		return conversion{}, fmt.Errorf("the fields of %s do not match those of %s", typeName(from), typeName(to))
	}
	conversions := make([]conversion, len(sources))
	for i, source := range sources {
		var err error
		if conversions[i], err = caster(fromFields[source].Type, toFields[i].Type, mode); err != nil {
			return conversion{}, err
		}
	}
	return conversion{kernel: func(c *call) (_ arrow.Array, err error) {
		contents, children := takeApart(c.args[0], c.valid)
		converted := make([]arrow.Array, len(sources))
		for i, source := range sources {
			if converted[i], err = conversions[i].apply(c.meter, children[source], toFields[i].Type, c.try); err != nil {
				return nil, err
			}
		}
		if to.ID() == arrow.MAP && converted[0].(*array.Struct).Field(0).NullN() > 0 {
			return nil, errNullKey
		}
		return assemble(to, c.rows, c.valid, contents, converted...), nil
	}}, nil
}

var errNullKey = errors.New("a map's key cannot be null")

// takeApart gives the arguments of assemble for a nested array, without the values of other rows.
func takeApart(arr arrow.Array, rows bitmap) (contents [][]byte, children []arrow.Array) {
	structs, ok := arr.(*array.Struct)
	if !ok {
		offsets, elements := flatten(arr, rows)
		return [][]byte{offsets}, []arrow.Array{elements}
	}
	kept := rows.keep(arr.Len())
	for i := range structs.NumField() {
		children = append(children, arrays.Take(structs.Field(i), kept))
	}
	return nil, children
}
