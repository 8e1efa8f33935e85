package expr

import (
	"cmp"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

func mapFunctions() map[string]function {
	return map[string]function{
		"map_entries":      {1, 1, func(b *binder, args []*node) *node { return b.entries(args[0]) }},
		"map_keys":         {1, 1, func(b *binder, args []*node) *node { return b.field(b.entries(args[0]), "key") }},
		"map_values":       {1, 1, func(b *binder, args []*node) *node { return b.field(b.entries(args[0]), "value") }},
		"map_from_entries": {1, 1, func(b *binder, args []*node) *node { return b.fromEntries(args[0]) }},
		"map_from_arrays":  {2, 2, (*binder).fromArrays},
		"str_to_map":       function{3, 3, (*binder).textToMap}.orElse(":").orElse(","),
		"map_contains_key": {2, 2, func(b *binder, args []*node) *node {
			return b.arrayContains([]*node{b.field(b.entries(args[0]), "key"), args[1]})
		}},
		"map_concat": {1, many, func(b *binder, args []*node) *node {
			for i, arg := range args {
				args[i] = b.entries(arg)
			}
			return b.fromEntries(b.concatLists(args))
		}},
	}
}

func entryType(key, value arrow.DataType) arrow.DataType {
	return arrow.StructOf(arrow.Field{Name: "key", Type: key, Nullable: true}, arrow.Field{Name: "value", Type: value, Nullable: true})
}

// entries gives a map as an array of structs.
func (b *binder) entries(n *node) *node {
	t, ok := n.typ.(*arrow.MapType)
	if !ok {
		return b.mismatch(n)
	}
	entry := entryType(t.KeyType(), t.ItemType())
	return b.apply(types.ArrayOf(entry), func(c *call) (arrow.Array, error) {
		offsets, entries := flatten(c.args[0], c.valid)
		return assemble(c.typ, c.rows, c.valid, [][]byte{offsets}, arrays.Relabel(entries, entry)), nil
	}, n)
}

var errRepeatedKey = errors.New("a map cannot have a key twice")

// fromEntries is the reverse of entries. A null entry makes the map null.
func (b *binder) fromEntries(n *node) *node {
	if !isList(n.typ) || elementOf(n.typ).ID() != arrow.STRUCT || len(parts(elementOf(n.typ))) != 2 || !Orderable(parts(elementOf(n.typ))[0].Type) {
		return b.mismatch(n)
	}
	fields := parts(elementOf(n.typ))
	t := arrow.MapOf(fields[0].Type, fields[1].Type)
	return b.apply(t, pooled(1, func(c *call, p *pool) (arrow.Array, error) {
		keys := p.elements.(*array.Struct).Field(0)
		byKey := poolOf(c.meter, keys)
		return pickLists(c, arrays.Relabel(p.elements, t.Elem()), func(row int) ([]int32, error) {
			switch places := p.places(0, row); {
			case slices.ContainsFunc(places, p.isNull):
				return nil, errNull
			case slices.ContainsFunc(places, byKey.isNull):
				return nil, errNullKey
			case len(byKey.distinct(p.places(0, row))) < len(places):
				return nil, errRepeatedKey
			default:
				return places, nil
			}
		})
	}), n)
}

func (b *binder) fromArrays(args []*node) *node {
	keys, values := b.lists(true, args[0])[0], b.lists(false, args[1])[0]
	entry := b.bounded(entryType(elementOf(keys.typ), elementOf(values.typ)))
	return b.fromEntries(b.apply(types.ArrayOf(entry), func(c *call) (arrow.Array, error) {
		if err := c.broadcastArgs(); err != nil {
			return nil, err
		}
		offsets, keys := flatten(c.args[0], c.valid)
		valueOffsets, values := flatten(c.args[1], c.valid)
		if size := 4 * (c.rows + 1); !slices.Equal(offsets[:size], valueOffsets[:size]) {
			return nil, errors.New("a map needs as many values as keys")
		}
		return assemble(c.typ, c.rows, c.valid, [][]byte{offsets}, assemble(entry, keys.Len(), allRows(keys.Len()), nil, keys, values)), nil
	}, keys, values))
}

func (b *binder) textToMap(args []*node) *node {
	outer, inner := b.pattern(args[1]), b.pattern(args[2])
	entry := entryType(stringType, stringType)
	return b.fromEntries(b.apply(types.ArrayOf(entry), func(c *call) (arrow.Array, error) {
		texts, between, within := textsOf(c.args[0]), outer.search(c.meter), inner.search(c.meter)
		var pairs []string
		emit := func(pair string) { pairs = append(pairs, pair) }
		return eachList(c, func(all []string, row int) (_ []string, err error) {
			s := texts.at(row)
			if pairs, err = growing(c, all, int64(len(s)+2)); err != nil {
				return nil, err
			}
			err = cmp.Or(between.check(s), between.split(s, -1, emit))
			for _, pair := range pairs[len(all):] {
				err = cmp.Or(err, within.check(pair))
			}
			return pairs, err
		}, func(pairs []string) (arrow.Array, error) { return splitPairs(entry, pairs, within), nil })
	}, b.coerce(args[0], stringType)))
}

// splitPairs makes entries of texts. One without a separator has no value.
func splitPairs(entry arrow.DataType, pairs []string, separator *search) arrow.Array {
	size := len(pairs)
	keys, values, hasValue := make([]string, size), make([]string, size), noRows(size)
	for i, pair := range pairs {
		if at := separator.find(pair, 0); at != nil {
			pair, values[i] = pair[:at[0]], pair[at[1]:]
			hasValue.set(i)
		}
		keys[i] = pair
	}
	return assemble(entry, size, allRows(size), nil, pack(stringType, keys, allRows(size)), pack(stringType, values, hasValue))
}
