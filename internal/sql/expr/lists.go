package expr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types"
)

// maxElements bounds an array that a function makes of a count.
const maxElements = 1 << 24

var errLongList = fmt.Errorf("the array would have more than %d elements", maxElements)

func isList(t arrow.DataType) bool { return t.ID() == arrow.LIST }
func isMap(t arrow.DataType) bool  { return t.ID() == arrow.MAP }

func elementOf(list arrow.DataType) arrow.DataType { return parts(list)[0].Type }

// A pool holds the elements of several list vectors as one array, so that a
// function of lists need only pick places in it.
type pool struct {
	elements arrow.Array
	order    func(i, j int) int
	lists    []spans
	starts   []int32 // of each list's elements
	present  bitmap  // the elements that are not null

	meter    *meter
	compared int
	scratch  []int32 // holds the places given for one row
	row      int
}

func poolOf(m *meter, elements arrow.Array) *pool {
	return &pool{meter: m, elements: elements, order: rowOrder(elements, elements), present: validity(elements, elements.Len())}
}

func newPool(m *meter, vectors []arrow.Array) (*pool, error) {
	lists, starts, values := make([]spans, len(vectors)), make([]int32, len(vectors)), make([]arrow.Array, len(vectors))
	size := int32(0)
	for i, vector := range vectors {
		lists[i] = spansOf(vector)
		first, last := lists[i].offsets[0], lists[i].offsets[vector.Len()]
		starts[i], values[i] = size-first, array.NewSlice(vector.(array.ListLike).ListValues(), int64(first), int64(last))
		size += last - first
	}
	elements, err := m.concatenate(values)
	if err != nil {
		return nil, err
	}
	p := poolOf(m, elements)
	p.lists, p.starts = lists, starts
	return p, nil
}

// places gives the places of one list's elements, in a slice that is the caller's until it asks for another row.
func (p *pool) places(list, row int) []int32 { return p.placesOf(list, list+1, row) }

func (p *pool) placesOf(first, end, row int) []int32 {
	if row != p.row {
		p.scratch, p.row = p.scratch[:0], row
	}
	start := len(p.scratch)
	for list := first; list < end; list++ {
		p.scratch = p.lists[list].appendPlaces(p.scratch, row, p.starts[list])
	}
	return slices.Clip(p.scratch[start:])
}

func (t *spans) appendPlaces(places []int32, row int, base int32) []int32 {
	for at, end := t.span(row); at < end; at++ {
		places = append(places, base+at)
	}
	return places
}

func (p *pool) all(row int) []int32 { return p.placesOf(0, len(p.lists), row) }

func (p *pool) isNull(place int32) bool { return !p.present.has(int(place)) }

// compare finds all elements equal once the meter has stopped, which ends a long sort.
func (p *pool) compare(i, j int32) int {
	if p.compared++; p.compared%1024 == 0 && p.meter.poll() != nil || p.meter.stopped != nil {
		return 0
	}
	return p.order(int(i), int(j))
}

// fewElements is how many are compared each with each, and not sorted first.
const fewElements = 8

func (p *pool) isAmong(place int32, others []int32) bool {
	return slices.ContainsFunc(others, func(other int32) bool { return p.order(int(place), int(other)) == 0 })
}

// distinct keeps the first of equal elements.
func (p *pool) distinct(places []int32) []int32 {
	if len(places) <= fewElements {
		kept := places[:0]
		for _, place := range places {
			if !p.isAmong(place, kept) {
				kept = append(kept, place)
			}
		}
		return kept
	}
	slices.SortFunc(places, func(i, j int32) int { return cmp.Or(p.compare(i, j), int(i-j)) })
	places = slices.CompactFunc(places, func(i, j int32) bool { return p.compare(i, j) == 0 })
	slices.Sort(places)
	return places
}

// sift keeps the elements that equal one of some others, or else those that equal none. It may sort the others.
func (p *pool) sift(places, others []int32, among bool) []int32 {
	if len(others) <= fewElements {
		return slices.DeleteFunc(places, func(place int32) bool { return p.isAmong(place, others) != among })
	}
	slices.SortFunc(others, p.compare)
	return slices.DeleteFunc(places, func(place int32) bool {
		_, found := slices.BinarySearchFunc(others, place, p.compare)
		return found != among
	})
}

// eachList makes a list of what f appends for each valid row, and has finish make one array of it all.
// f makes room with growing.
func eachList[T any](c *call, f func(all []T, row int) ([]T, error), finish func([]T) (arrow.Array, error)) (arrow.Array, error) {
	all, offsets := make([]T, 0, 2*c.rows), make([]int32, c.rows+1)
	err := c.eachValid(func(row int) error {
		longer, err := f(all, row)
		if err == nil {
			all, offsets[row+1] = longer, int32(len(longer))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for row := range c.rows {
		offsets[row+1] = max(offsets[row], offsets[row+1])
	}
	elements, err := finish(all)
	if err != nil {
		return nil, err
	}
	return assemble(c.typ, c.rows, c.valid, [][]byte{arrow.GetBytes(offsets)}, elements), nil
}

// pickLists is eachList for places among some elements.
func pickLists(c *call, elements arrow.Array, pick func(row int) ([]int32, error)) (arrow.Array, error) {
	return eachList(c, func(all []int32, row int) ([]int32, error) {
		places, err := pick(row)
		if err == nil {
			all, err = growing(c, all, int64(len(places)))
		}
		return append(all, places...), err
	}, func(places []int32) (arrow.Array, error) { return c.take(elements, places) })
}

// textLists is eachList for the texts that f emits, which are parts of its arguments.
func textLists(c *call, f func(row int, emit func(string)) error) (arrow.Array, error) {
	var ends []int32
	data := make([]byte, 0, extent(c.args[0]))
	emit := func(s string) {
		if len(ends) == cap(ends) {
			room, err := growing(c, ends, 1)
			if err != nil {
				return
			}
			ends = room
		}
		data = append(data, s...)
		ends = append(ends, int32(len(data)))
	}
	return eachList(c, func(all []int32, row int) ([]int32, error) {
		ends = all
		size := len(data)
		if err := f(row, emit); err != nil {
			data = data[:size]
			return nil, err
		}
		return ends, c.charge(int64(len(data) - size))
	}, func(ends []int32) (arrow.Array, error) {
		return assemble(stringType, len(ends), allRows(len(ends)), [][]byte{arrow.GetBytes(slices.Insert(ends, 0, 0)), data}), nil
	})
}

// pooled makes a kernel whose first arguments, so many, are lists of one type.
func pooled(lists int, k func(c *call, p *pool) (arrow.Array, error)) kernel {
	return func(c *call) (arrow.Array, error) {
		p, err := newPool(c.meter, c.args[:lists])
		if err != nil {
			return nil, err
		}
		return k(c, p)
	}
}

// picking is pooled for a result that is a list of the same type.
func picking(lists int, pick func(c *call, p *pool, row int) ([]int32, error)) kernel {
	return pooled(lists, func(c *call, p *pool) (arrow.Array, error) {
		return pickLists(c, p.elements, func(row int) ([]int32, error) { return pick(c, p, row) })
	})
}

// lists casts nodes to one type of array, whose elements must compare if ordered.
// After an error they are still of such a type.
func (b *binder) lists(ordered bool, args ...*node) []*node {
	unified := b.unify(args...)
	if t := unified[0].typ; !isList(t) || ordered && !Orderable(t) {
		b.mismatch(args...)
	}
	if b.err != nil {
		return slices.Repeat([]*node{b.constant(types.ArrayOf(intType), nil)}, len(args))
	}
	for i, arg := range unified {
		unified[i] = b.cast(arg, types.ArrayOf(elementOf(arg.typ)), castStrict)
	}
	return unified
}
