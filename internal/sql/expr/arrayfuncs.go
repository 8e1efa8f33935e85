package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types"
)

func arrayFunctions() map[string]function {
	return map[string]function{
		"array_distinct":  setOperation(1, func(p *pool, row int) []int32 { return p.all(row) }),
		"array_union":     setOperation(2, func(p *pool, row int) []int32 { return p.all(row) }),
		"array_except":    setOperation(2, func(p *pool, row int) []int32 { return p.sift(p.places(0, row), p.places(1, row), false) }),
		"array_intersect": setOperation(2, intersect),
		"arrays_overlap":  {2, 2, (*binder).arraysOverlap},
		"array_min":       arrayExtreme(-1),
		"array_max":       arrayExtreme(1),
		"array_position":  {2, 2, (*binder).arrayPosition},
		"array_remove":    {2, 2, (*binder).arrayRemove},
		"array_append":    {2, 2, func(b *binder, args []*node) *node { return b.concatLists([]*node{args[0], b.newArray(args[1:])}) }},
		"array_prepend":   {2, 2, func(b *binder, args []*node) *node { return b.concatLists([]*node{b.newArray(args[1:]), args[0]}) }},
		"array_compact":   rearranges(false, func(p *pool, places []int32) []int32 { return slices.DeleteFunc(places, p.isNull) }),
		"array_sort":      rearranges(true, sortNullsLast),
		"sort_array":      {1, 2, (*binder).sortArray},
		"slice":           {3, 3, (*binder).slice},
		"flatten":         {1, 1, (*binder).flattenLists},
		"array_repeat":    {2, 2, (*binder).arrayRepeat},
		"array_join":      {2, 3, func(b *binder, args []*node) *node { return b.arrayJoin(args, nil) }},
		"sequence":        {2, 3, (*binder).sequence},
		"get":             tried(function{2, 2, func(b *binder, args []*node) *node { return b.subscript(b.lists(false, args[0])[0], args[1]) }}),
	}
}

func setOperation(lists int, pick func(p *pool, row int) []int32) function {
	return function{lists, lists, func(b *binder, args []*node) *node {
		args = b.lists(true, args...)
		return b.apply(args[0].typ, picking(lists, func(_ *call, p *pool, row int) ([]int32, error) { return p.distinct(pick(p, row)), nil }), args...)
	}}
}

func intersect(p *pool, row int) []int32 { return p.sift(p.places(0, row), p.places(1, row), true) }

// rearranges is a function of one array that gives some of its elements.
func rearranges(ordered bool, f func(p *pool, places []int32) []int32) function {
	return function{1, 1, func(b *binder, args []*node) *node {
		list := b.lists(ordered, args[0])[0]
		return b.apply(list.typ, picking(1, func(_ *call, p *pool, row int) ([]int32, error) { return f(p, p.places(0, row)), nil }), list)
	}}
}

func reversed(_ *pool, places []int32) []int32 {
	slices.Reverse(places)
	return places
}

func sortNullsLast(p *pool, places []int32) []int32 {
	slices.SortStableFunc(places, p.compare)
	nulls := max(slices.IndexFunc(places, func(place int32) bool { return !p.isNull(place) }), 0)
	if nulls == 0 {
		return places
	}
	return append(places[nulls:], places[:nulls]...)
}

func (b *binder) sortArray(args []*node) *node {
	sign := 1
	if len(args) > 1 {
		ascending, ok := args[1].value.(bool)
		if !ok {
			return b.fail("the order of sort_array must be TRUE or FALSE")
		}
		sign = 2*int(bit(ascending)) - 1
	}
	return rearranges(true, func(p *pool, places []int32) []int32 {
		slices.SortStableFunc(places, func(i, j int32) int { return sign * p.compare(i, j) })
		return places
	}).bind(b, args)
}

func (b *binder) concatLists(args []*node) *node {
	args = b.lists(false, args...)
	return b.apply(args[0].typ, picking(len(args), func(_ *call, p *pool, row int) ([]int32, error) { return p.all(row), nil }), args...)
}

func (b *binder) arraysOverlap(args []*node) *node {
	return b.apply(booleanType, pooled(2, func(c *call, p *pool) (arrow.Array, error) {
		return eachRow(c, func(row int) (bool, error) {
			switch {
			case len(slices.DeleteFunc(intersect(p, row), p.isNull)) > 0:
				return true, nil
			case len(p.places(0, row)) > 0 && len(p.places(1, row)) > 0 && slices.ContainsFunc(p.all(row), p.isNull):
				return false, errNull
			}
			return false, nil
		})
	}), b.lists(true, args...)...)
}

// arrayExtreme gives the first of the elements that no other beats, by comparing with a sign.
func arrayExtreme(sign int) function {
	return function{1, 1, func(b *binder, args []*node) *node {
		list := b.lists(true, args[0])[0]
		return b.apply(elementOf(list.typ), pooled(1, func(c *call, p *pool) (arrow.Array, error) {
			return takeEach(c, p.elements, func(row int) (int64, error) {
				best := int32(-1)
				for _, place := range p.places(0, row) {
					if !p.isNull(place) && (best < 0 || sign*p.order(int(place), int(best)) > 0) {
						best = place
					}
				}
				return int64(best), nil
			})
		}), list)
	}}
}

// listAndWanted gives an array, and a value of the type of its elements.
func (b *binder) listAndWanted(args []*node) []*node {
	list := b.lists(true, args[0], b.newArray(args[1:]))[0]
	return []*node{list, b.cast(args[1], elementOf(list.typ), castStrict)}
}

func (b *binder) arrayPosition(args []*node) *node {
	return b.apply(bigintType, func(c *call) (arrow.Array, error) {
		lists, find := spansOf(c.args[0]), finder(c.args[0], c.args[0].(*array.List).ListValues(), c.args[1])
		return eachRow(c, func(row int) (int64, error) {
			start, _ := lists.span(row)
			return max(find(row)+1-int64(start), 0), nil
		})
	}, b.listAndWanted(args)...)
}

func (b *binder) arrayRemove(args []*node) *node {
	args = b.listAndWanted(args)
	return b.apply(args[0].typ, pooled(1, func(c *call, p *pool) (arrow.Array, error) {
		order, mask := rowOrder(p.elements, c.args[1]), rowMask(c.args[1].Len())
		return pickLists(c, p.elements, func(row int) ([]int32, error) {
			return slices.DeleteFunc(p.places(0, row), func(place int32) bool { return order(int(place), row&mask) == 0 }), nil
		})
	}), args...)
}

func (b *binder) slice(args []*node) *node {
	list := b.lists(false, args[0])[0]
	return b.apply(list.typ, pooled(1, func(c *call, p *pool) (arrow.Array, error) {
		starts, counts := operandOf[int64](c.args[1]), operandOf[int64](c.args[2])
		return pickLists(c, p.elements, func(row int) ([]int32, error) {
			places, count := p.places(0, row), counts.at(row)
			size := int64(len(places))
			start, err := fromEitherEnd(starts.at(row), size)
			if count < 0 {
				err = fmt.Errorf("a slice cannot have the length %d", count)
			}
			if err != nil || start < 0 || start >= size {
				return nil, err
			}
			return places[start:min(start+count, size)], nil
		})
	}), list, b.coerce(args[1], intType), b.coerce(args[2], intType))
}

func (b *binder) flattenLists(args []*node) *node {
	if t := args[0].typ; !isList(t) || !isList(elementOf(t)) {
		return b.mismatch(args...)
	}
	return b.apply(elementOf(args[0].typ), pooled(1, func(c *call, p *pool) (arrow.Array, error) {
		inner := p.elements.(*array.List)
		var places []int32
		var within spans
		if inner.Len() > 0 {
			within = spansOf(inner)
		}
		return pickLists(c, inner.ListValues(), func(row int) ([]int32, error) {
			places = places[:0]
			for _, list := range p.places(0, row) {
				if p.isNull(list) {
					return nil, errNull
				}
				places = within.appendPlaces(places, int(list), 0)
			}
			return places, nil
		})
	}), args...)
}

func (b *binder) arrayRepeat(args []*node) *node {
	one := b.newArray(args[:1])
	return b.apply(one.typ, pooled(1, func(c *call, p *pool) (arrow.Array, error) {
		counts := operandOf[int64](c.args[1])
		return eachList(c, func(all []int32, row int) ([]int32, error) {
			element, count := p.places(0, row)[0], counts.at(row)
			if count > maxElements {
				return nil, errLongList
			}
			all, err := growing(c, all, count)
			for ; count > 0 && err == nil; count-- {
				all = append(all, element)
			}
			return all, err
		}, func(places []int32) (arrow.Array, error) { return c.take(p.elements, places) })
	}), one, b.coerce(args[1], intType))
}

// arrayJoin skips nulls, unless a third argument stands for them. ifNone is the error of a row with nothing to join.
func (b *binder) arrayJoin(args []*node, ifNone error) *node {
	if args[0] = b.lists(false, args[0])[0]; isNested(elementOf(args[0].typ)) {
		return b.mismatch(args[0])
	}
	args[0] = b.cast(args[0], types.ArrayOf(stringType), castStrict)
	for i := 1; i < len(args); i++ {
		args[i] = b.coerce(args[i], stringType)
	}
	return b.apply(stringType, pooled(1, func(c *call, p *pool) (arrow.Array, error) {
		separators, standIns := textsOf(c.args[1]), textsOf(c.args[len(c.args)-1])
		elements := p.elements.(*array.String)
		return eachText(c, func(dst []byte, row int) ([]byte, error) {
			start, separator, err := len(dst), "", ifNone
			for _, place := range p.places(0, row) {
				piece := standIns.at(row)
				if !p.isNull(place) {
					piece = elements.Value(int(place))
				} else if len(c.args) < 3 {
					continue
				}
				if dst, err = c.extend(dst, start, len(separator)+len(piece)); err != nil {
					return nil, err
				}
				dst, separator = append(append(dst, separator...), piece...), separators.at(row)
			}
			return dst, err
		})
	}), args...)
}

// sequence counts in integers, or in dates or timestamps by an interval.
func (b *binder) sequence(args []*node) *node {
	if !isDatetime(args[0].typ) {
		args = b.unify(args...)
	} else {
		copy(args, b.unify(args[:2]...))
	}
	t, unit := args[0].typ, int64(1)
	by := stride{least: 1}
	switch {
	case isTimestamp(t) && len(args) == 2:
		unit = dayMicros
	case isInteger(t) || isDate(t) && len(args) == 2:
	case isDate(t) && args[2].typ == daysType:
		args[2] = b.cast(args[2], bigintType, castStrict)
	case isDate(t) && args[2].typ == monthsType:
		by = stride{addMonths, 28}
	case isTimestamp(t) && args[2].typ == monthsType:
		by = stride{addMonthsToTimestamp, 28 * dayMicros}
	case isTimestamp(t) && isDuration(args[2].typ):
		args[2] = b.cast(args[2], microsType, castStrict)
	default:
		return b.mismatch(args...)
	}
	return b.apply(types.ArrayOf(t), func(c *call) (arrow.Array, error) {
		starts, stops, steps := operandOf[int64](c.args[0]), operandOf[int64](c.args[1]), operandOf[int64](c.args[len(c.args)-1])
		return eachList(c, func(all []int64, row int) ([]int64, error) {
			start, stop, step := starts.at(row), stops.at(row), unit
			if len(c.args) > 2 {
				step = steps.at(row)
			} else if stop < start {
				step = -unit
			}
			return by.count(c, all, start, stop, step)
		}, func(all []int64) (arrow.Array, error) { return pack(t, all, allRows(len(all))), nil })
	}, args...)
}

// A stride is how a sequence moves: by months, or else by adding.
type stride struct {
	addMonths func(from, months int64) (int64, error)
	least     uint64 // that a step of one covers
}

// count appends a sequence.
func (by stride) count(c *call, all []int64, start, stop, step int64) ([]int64, error) {
	var steps uint64 // at most
	if start != stop {
		if step == 0 || step < 0 != (stop < start) {
			return nil, errors.New("the step of a sequence must lead from its start to its stop")
		}
		steps = uint64(max(start, stop)-min(start, stop)) / by.least / uint64(max(step, -step))
	}
	if steps >= maxElements {
		return nil, errLongList
	}
	all, err := growing(c, all, int64(steps)+1)
	if err != nil {
		return nil, err
	}
	for i := range int64(steps) + 1 {
		value := start + i*step
		if by.addMonths != nil {
			if value, err = by.addMonths(start, i*step); err != nil || step > 0 && value > stop || step < 0 && value < stop {
				break
			}
		}
		all = append(all, value)
	}
	return all, nil
}
