package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

const (
	// maxElements bounds an array that a function makes of a count.
	maxElements = 1 << 24
	// maxBatchElements bounds the arrays that a function makes for one batch of rows.
	maxBatchElements = 1 << 27
)

var (
	errLongList   = fmt.Errorf("the array would have more than %d elements", maxElements)
	errBatchLists = errors.New("the arrays for one batch of rows are too large")
)

func isList(t arrow.DataType) bool { return t.ID() == arrow.LIST }
func isMap(t arrow.DataType) bool  { return t.ID() == arrow.MAP }

func elementOf(list arrow.DataType) arrow.DataType { return parts(list)[0].Type }

// A pool holds the elements of several list vectors as one array, so that a
// function of lists need only pick places in it.
type pool struct {
	elements arrow.Array
	order    func(i, j int) int
	lists    []array.ListLike
	starts   []int32 // of each list's elements
}

func newPool(vectors []arrow.Array) (*pool, error) {
	p, size := &pool{}, int32(0)
	var values []arrow.Array
	for _, vector := range vectors {
		list := vector.(array.ListLike)
		p.lists, p.starts, values = append(p.lists, list), append(p.starts, size), append(values, list.ListValues())
		size += int32(list.ListValues().Len())
	}
	if p.elements = values[0]; len(values) > 1 {
		var err error
		if p.elements, err = array.Concatenate(values, memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	p.order = rowOrder(p.elements, p.elements)
	return p, nil
}

// places gives a new slice of the places of one list's elements in a row.
func (p *pool) places(list, row int) []int32 {
	return placesOf(p.lists[list], row&rowMask(p.lists[list].Len()), p.starts[list])
}

func placesOf(lists array.ListLike, row int, base int32) []int32 {
	start, end := lists.ValueOffsets(row)
	places := make([]int32, end-start)
	for i := range places {
		places[i] = base + int32(start) + int32(i)
	}
	return places
}

func (p *pool) all(row int) (places []int32) {
	for list := range p.lists {
		places = append(places, p.places(list, row)...)
	}
	return places
}

func (p *pool) isNull(place int32) bool { return arrays.IsNull(p.elements, int(place)) }

func (p *pool) compare(i, j int32) int { return p.order(int(i), int(j)) }

// distinct keeps the first of equal elements.
func (p *pool) distinct(places []int32) []int32 {
	slices.SortStableFunc(places, p.compare)
	places = slices.CompactFunc(places, func(i, j int32) bool { return p.compare(i, j) == 0 })
	slices.Sort(places)
	return places
}

// among gives a test of whether an element equals one of some others, which it sorts.
func (p *pool) among(others []int32) func(int32) bool {
	slices.SortFunc(others, p.compare)
	return func(place int32) bool {
		_, found := slices.BinarySearchFunc(others, place, p.compare)
		return found
	}
}

// eachList makes a list of what f gives for each valid row, and has finish make one array of it all.
func eachList[T any](c *call, f func(row int) ([]T, error), finish func([]T) arrow.Array) (arrow.Array, error) {
	var all []T
	offsets := make([]int32, c.rows+1)
	for row := range c.rows {
		if c.valid.has(row) {
			if items, err := f(row); err == nil {
				all = append(all, items...)
			} else if err := c.reject(row, err); err != nil {
				return nil, err
			}
		}
		if len(all) > maxBatchElements {
			return nil, errBatchLists
		}
		offsets[row+1] = int32(len(all))
	}
	return assemble(c.typ, c.rows, c.valid, [][]byte{arrow.GetBytes(offsets)}, finish(all)), nil
}

// pickLists is eachList for places among some elements.
func pickLists(c *call, elements arrow.Array, pick func(row int) ([]int32, error)) (arrow.Array, error) {
	return eachList(c, pick, func(places []int32) arrow.Array { return arrays.Take(elements, places) })
}

// valueLists is eachList for values that are not null.
func valueLists[T scalar](c *call, f func(row int) ([]T, error)) (arrow.Array, error) {
	return eachList(c, f, func(values []T) arrow.Array { return pack(elementOf(c.typ), values, allRows(len(values))) })
}

// pooled makes a kernel whose first arguments, so many, are lists of one type.
func pooled(lists int, k func(c *call, p *pool) (arrow.Array, error)) kernel {
	return func(c *call) (arrow.Array, error) {
		p, err := newPool(c.args[:lists])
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

// integerAt gives an integer argument's value in a row.
func (c *call) integerAt(arg, row int) int64 {
	return valueAt(c.args[arg], row&rowMask(c.args[arg].Len())).(int64)
}
