package expr

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

func collectionFunctions() map[string]function {
	elementAt := function{2, 2, func(b *binder, args []*node) *node {
		if args[0].typ.ID() == arrow.LIST {
			return b.element(args[0], args[1], fromEitherEnd)
		}
		return b.subscript(args[0], args[1])
	}}
	return map[string]function{
		"struct":         {1, many, (*binder).newStruct},
		"named_struct":   {2, many, (*binder).namedStruct},
		"array":          {0, many, (*binder).newArray},
		"map":            {0, many, (*binder).newMap},
		"size":           {1, 1, (*binder).size},
		"array_contains": {2, 2, (*binder).arrayContains},
		"element_at":     elementAt,
		"try_element_at": tried(elementAt),
	}
}

func (b *binder) newStruct(args []*node) *node {
	var pairs []*node
	for i, arg := range args {
		pairs = append(pairs, b.constant(stringType, arg.syntax.FieldName(i)), arg)
	}
	return b.namedStruct(pairs)
}

// unzip splits arguments that come in pairs.
func (b *binder) unzip(args []*node) (firsts, seconds []*node) {
	if len(args)%2 != 0 {
		b.fail("%s takes its arguments in pairs", b.at.Text)
	}
	for ; len(args) > 1; args = args[2:] {
		firsts, seconds = append(firsts, args[0]), append(seconds, args[1])
	}
	return firsts, seconds
}

func (b *binder) namedStruct(args []*node) *node {
	names, values := b.unzip(args)
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: b.constantText(name, "field name"), Type: values[i].typ, Nullable: true}
	}
	return b.add(&node{op: opCallOnNull, typ: b.bounded(arrow.StructOf(fields...)), args: values, kernel: func(c *call) (arrow.Array, error) {
		if err := c.broadcastArgs(); err != nil {
			return nil, err
		}
		return assemble(c.typ, c.rows, c.valid, nil, c.args...), nil
	}})
}

// bounded refuses a type of too many parts. One that holds an operand twice doubles at each level of nesting.
func (b *binder) bounded(t arrow.DataType) arrow.DataType {
	left := 1 << 16
	if types.HoldsFunc(t, func(arrow.DataType) bool { left--; return left < 0 }) {
		return b.fail("the expression is too complex").typ
	}
	return t
}

func (c *call) broadcastArgs() (err error) {
	for i := 0; i < len(c.args) && err == nil; i++ {
		c.args[i], err = c.broadcast(c.args[i], c.rows)
	}
	return err
}

// interleave gives the values of the vectors row by row, and the offsets of the rows.
func (m *meter) interleave(vectors []arrow.Array, rows int) (offsets [][]byte, elements arrow.Array, err error) {
	if err := m.charge(4 * int64(rows) * int64(len(vectors))); err != nil {
		return nil, nil, err
	}
	starts, picks, base := make([]int32, rows+1), make([]int32, rows*len(vectors)), 0
	for i := range starts {
		starts[i] = int32(i * len(vectors))
	}
	for j, vector := range vectors {
		for i := range rows {
			picks[i*len(vectors)+j] = int32(base + i&rowMask(vector.Len()))
		}
		base += vector.Len()
	}
	if elements = arrays.Nulls(nullType, 0); len(vectors) > 0 {
		elements, err = m.takeFrom(vectors, picks)
	}
	return [][]byte{arrow.GetBytes(starts)}, elements, err
}

func (b *binder) newArray(args []*node) *node {
	element := nullType
	if args = b.unify(args...); len(args) > 0 {
		element = args[0].typ
	}
	return b.add(&node{op: opCallOnNull, typ: types.ArrayOf(element), args: args, kernel: func(c *call) (arrow.Array, error) {
		offsets, elements, err := c.interleave(c.args, c.rows)
		if err != nil {
			return nil, err
		}
		return assemble(c.typ, c.rows, c.valid, offsets, elements), nil
	}})
}

func (b *binder) newMap(args []*node) *node {
	keys, values := b.unzip(args)
	return b.fromArrays([]*node{b.newArray(keys), b.newArray(values)})
}

func (b *binder) size(args []*node) *node {
	if id := args[0].typ.ID(); id != arrow.LIST && id != arrow.MAP {
		return b.mismatch(args...)
	}
	return b.apply(intType, spanSizes, args...)
}

func (b *binder) arrayContains(args []*node) *node {
	if args[0].typ.ID() != arrow.LIST {
		return b.mismatch(args...)
	}
	wanted := b.comparable(b.constant(parts(args[0].typ)[0].Type, nil), args[1])[1]
	return b.apply(booleanType, func(c *call) (arrow.Array, error) {
		lists := c.args[0].(*array.List)
		find, findNull := finder(lists, lists.ListValues(), c.args[1]), finder(lists, lists.ListValues(), single(wanted.typ, nil))
		hasNulls := lists.ListValues().NullN() > 0
		return eachRow(c, func(i int) (bool, error) {
			found := find(i) >= 0
			if !found && hasNulls && findNull(i) >= 0 {
				return false, errNull
			}
			return found, nil
		})
	}, b.cast(args[0], types.ArrayOf(wanted.typ), castStrict), wanted)
}
