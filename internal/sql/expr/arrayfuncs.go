package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types"
)

func arrayFunctions() map[string]function {
	return map[string]function{
		"array_distinct":  setOperation(1, func(p *pool, row int) []int32 { return p.all(row) }),
		"array_union":     setOperation(2, func(p *pool, row int) []int32 { return p.all(row) }),
		"array_except":    setOperation(2, func(p *pool, row int) []int32 { return slices.DeleteFunc(p.places(0, row), p.among(p.places(1, row))) }),
		"array_intersect": setOperation(2, intersect),
		"arrays_overlap":  {2, 2, (*binder).arraysOverlap},
		"array_min":       arrayExtreme(slices.MinFunc[[]int32]),
		"array_max":       arrayExtreme(slices.MaxFunc[[]int32]),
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
		"array_join":      {2, 3, (*binder).arrayJoin},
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

func intersect(p *pool, row int) []int32 {
	shared := p.among(p.places(1, row))
	return slices.DeleteFunc(p.places(0, row), func(place int32) bool { return !shared(place) })
}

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
	return slices.Concat(places[nulls:], places[:nulls])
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

func arrayExtreme(best func([]int32, func(i, j int32) int) int32) function {
	return function{1, 1, func(b *binder, args []*node) *node {
		list := b.lists(true, args[0])[0]
		return b.apply(elementOf(list.typ), pooled(1, func(c *call, p *pool) (arrow.Array, error) {
			return takeEach(c, p.elements, func(row int) (int64, error) {
				places := slices.DeleteFunc(p.places(0, row), p.isNull)
				if len(places) == 0 {
					return -1, nil
				}
				return int64(best(places, p.compare)), nil
			})
		}), list)
	}}
}

// listAndElement gives an array, and a value as an array of one of the same type.
func (b *binder) listAndElement(args []*node) []*node {
	return b.lists(true, args[0], b.newArray(args[1:]))
}

// wanted tests elements against the one of the second list, which must not be null.
func (p *pool) wanted(row int) (func(int32) bool, error) {
	one := p.places(1, row)
	if p.isNull(one[0]) {
		return nil, errNull
	}
	return p.among(one), nil
}

func (b *binder) arrayPosition(args []*node) *node {
	return b.apply(bigintType, pooled(2, func(c *call, p *pool) (arrow.Array, error) {
		return eachRow(c, func(row int) (int64, error) {
			matches, err := p.wanted(row)
			if err != nil {
				return 0, err
			}
			return int64(slices.IndexFunc(p.places(0, row), matches) + 1), nil
		})
	}), b.listAndElement(args)...)
}

func (b *binder) arrayRemove(args []*node) *node {
	args = b.listAndElement(args)
	return b.apply(args[0].typ, picking(2, func(_ *call, p *pool, row int) ([]int32, error) {
		matches, err := p.wanted(row)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(p.places(0, row), matches), nil
	}), args...)
}

func (b *binder) slice(args []*node) *node {
	list := b.lists(false, args[0])[0]
	return b.apply(list.typ, picking(1, func(c *call, p *pool, row int) ([]int32, error) {
		places, count := p.places(0, row), c.integerAt(2, row)
		size := int64(len(places))
		start, err := fromEitherEnd(c.integerAt(1, row), size)
		if count < 0 {
			err = fmt.Errorf("a slice cannot have the length %d", count)
		}
		if err != nil || start < 0 || start >= size {
			return nil, err
		}
		return places[start:min(start+count, size)], nil
	}), list, b.coerce(args[1], intType), b.coerce(args[2], intType))
}

func (b *binder) flattenLists(args []*node) *node {
	if t := args[0].typ; !isList(t) || !isList(elementOf(t)) {
		return b.mismatch(args...)
	}
	return b.apply(elementOf(args[0].typ), pooled(1, func(c *call, p *pool) (arrow.Array, error) {
		inner := p.elements.(*array.List)
		return pickLists(c, inner.ListValues(), func(row int) (places []int32, _ error) {
			for _, list := range p.places(0, row) {
				if p.isNull(list) {
					return nil, errNull
				}
				places = append(places, placesOf(inner, int(list), 0)...)
			}
			return places, nil
		})
	}), args...)
}

func (b *binder) arrayRepeat(args []*node) *node {
	one := b.newArray(args[:1])
	return b.apply(one.typ, pooled(1, func(c *call, p *pool) (arrow.Array, error) {
		var total int64
		return pickLists(c, p.elements, func(row int) ([]int32, error) {
			element, count := p.places(0, row), max(c.integerAt(1, row), 0)
			if count > maxElements {
				return nil, errLongList
			}
			if total += count * weight(p.elements, int(element[0])); total > maxBatchElements {
				return nil, errBatchLists
			}
			return slices.Repeat(element, int(count)), nil
		})
	}), one, b.coerce(args[1], intType))
}

// weight counts a value, the values within it, and every eight bytes of its text.
func weight(arr arrow.Array, row int) int64 {
	total := int64(1)
	switch arr := arr.(type) {
	case array.BinaryLike:
		total += int64(arr.ValueLen(row) / 8)
	case *array.Struct:
		for i := range arr.NumField() {
			total += weight(arr.Field(i), row)
		}
	case array.ListLike:
		for _, at := range placesOf(arr, row, 0) {
			total += weight(arr.ListValues(), int(at))
		}
	}
	return total
}

// arrayJoin skips nulls, unless a third argument stands for them.
func (b *binder) arrayJoin(args []*node) *node {
	if args[0] = b.lists(false, args[0])[0]; isNested(elementOf(args[0].typ)) {
		return b.mismatch(args[0])
	}
	args[0] = b.cast(args[0], types.ArrayOf(stringType), castStrict)
	for i := 1; i < len(args); i++ {
		args[i] = b.coerce(args[i], stringType)
	}
	return b.apply(stringType, pooled(1, func(c *call, p *pool) (arrow.Array, error) {
		separators, standIns := operandOf[string](c.args[1]), operandOf[string](c.args[len(c.args)-1])
		return eachRow(c, func(row int) (string, error) {
			var pieces []string
			size := 0
			for _, place := range p.places(0, row) {
				if !p.isNull(place) {
					pieces = append(pieces, p.elements.(*array.String).Value(int(place)))
				} else if len(c.args) > 2 {
					pieces, size = append(pieces, standIns.at(row)), size+len(standIns.at(row))
				}
			}
			if size+len(pieces)*len(separators.at(row)) > maxText {
				return "", errLongText
			}
			return strings.Join(pieces, separators.at(row)), nil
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
	move := add
	switch {
	case isTimestamp(t) && len(args) == 2:
		unit = dayMicros
	case isInteger(t) || isDate(t) && len(args) == 2:
	case isDate(t) && args[2].typ == daysType:
		args[2] = b.cast(args[2], bigintType, castStrict)
	case isDate(t) && args[2].typ == monthsType:
		move = addMonths
	case isTimestamp(t) && args[2].typ == monthsType:
		move = addMonthsToTimestamp
	case isTimestamp(t) && isDuration(args[2].typ):
		args[2] = b.cast(args[2], microsType, castStrict)
	default:
		return b.mismatch(args...)
	}
	return b.apply(types.ArrayOf(t), func(c *call) (arrow.Array, error) {
		return valueLists(c, func(row int) ([]int64, error) {
			start, stop, step := c.integerAt(0, row), c.integerAt(1, row), unit
			if len(c.args) > 2 {
				step = c.integerAt(2, row)
			} else if stop < start {
				step = -unit
			}
			return count(start, stop, step, move)
		})
	}, args...)
}

func count(start, stop, step int64, move func(from, by int64) (int64, error)) (values []int64, _ error) {
	if start == stop {
		return []int64{start}, nil
	}
	if step == 0 || step < 0 != (stop < start) {
		return nil, errors.New("the step of a sequence must lead from its start to its stop")
	}
	for i := range int64(maxElements) {
		distance, err := multiply(i, step)
		value, beyond := move(start, distance)
		if err != nil || beyond != nil || step > 0 && value > stop || step < 0 && value < stop {
			return values, nil
		}
		values = append(values, value)
	}
	return nil, errLongList
}
