package expr

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types"
)

// An ordering is a set of ways in which two values can compare.
type ordering uint8

const (
	less ordering = 1 << iota
	equal
	greater
	anyOrder = less | equal | greater
)

var comparisons = map[string]ordering{
	"=": equal, "<>": less | greater, "<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

// has takes the result of a comparison function: -1, 0 or 1.
func (o ordering) has(order int) bool { return o>>uint(order+1)&1 != 0 }

func (o ordering) mirror() ordering { return o&equal | o&less<<2 | o&greater>>2 }

// comparable casts nodes to one type that has an order.
func (b *binder) comparable(args ...*node) []*node {
	first := args[0].typ
	args = slices.Clone(args)
	for i, arg := range args {
		if isNested(first) && types.SameValues(first, arg.typ) { // fields match by position
			args[i] = b.cast(arg, first, castStrict)
		}
	}
	args = b.unify(args...)
	if !Orderable(args[0].typ) {
		b.mismatch(args[0])
	}
	return args
}

// sides is comparable for a pair, in which an integer literal beside a decimal counts only its digits.
func (b *binder) sides(x, y *node) []*node {
	return b.comparable(b.padChars(b.literalBeside(x, y), b.literalBeside(y, x))...)
}

func (b *binder) compare(accept ordering, x, y *node) *node {
	if accept == equal || accept == less|greater {
		texts := b.besideText(x, y)
		x, y = texts[0], texts[1]
	}
	return b.add(&node{op: opCompare, typ: booleanType, accept: accept, args: b.sides(x, y), kernel: func(c *call) (arrow.Array, error) {
		return booleans(c.rows, compareVectors(accept, c.args[0], c.args[1], c.rows), c.valid), nil
	}})
}

// same binds <=>.
func (b *binder) same(x, y *node) *node {
	texts := b.besideText(x, y)
	return b.add(&node{op: opSame, typ: booleanType, args: b.sides(texts[0], texts[1]), kernel: func(c *call) (arrow.Array, error) {
		left, right := validity(c.args[0], c.rows), validity(c.args[1], c.rows)
		yes := left.clone().and(right)
		if yes.count() > 0 {
			yes.and(compareVectors(equal, c.args[0], c.args[1], c.rows))
		}
		return booleans(c.rows, yes.or(left.or(right).invert(c.rows)), c.valid), nil
	}})
}

// compareVectors gives the rows that compare in an accepted way. Nulls give anything.
func compareVectors(accept ordering, x, y arrow.Array, rows int) bitmap {
	if x.Len() < y.Len() {
		accept, x, y = accept.mirror(), y, x
	}
	if x.Len() < rows {
		if compareVectors(accept, x, y, 1).has(0) {
			return allRows(rows)
		}
		return noRows(rows)
	}
	mask := rowMask(y.Len())
	switch t := x.DataType(); {
	case isString(t) || isBinary(t):
		return compareTexts(accept, textsOf(x), textsOf(y), rows)
	case isDecimal(t):
		return compareWide(accept, raw[decimal](x), raw[decimal](y))
	case isBoolean(t):
		left, right := loadBits(x, 1, rows), loadBits(y, 1, rows)
		yes := noRows(rows)
		for i := range yes {
			a, b := left[i], right[i]
			yes[i] = ^a&b&-bit(accept.has(-1)) | ^(a^b)&-bit(accept.has(0)) | a&^b&-bit(accept.has(1))
		}
		return yes.trim(rows)
	case isNested(t):
		order := rowOrder(x, y)
		return rowsWhere(rows, func(i int) bool { return accept.has(order(i, i&mask)) })
	case t.ID() == arrow.FLOAT32:
		return compareNumbers(accept, raw[float32](x), raw[float32](y))
	case t.ID() == arrow.FLOAT64:
		return compareNumbers(accept, raw[float64](x), raw[float64](y))
	case width(t) == 1:
		return compareNumbers(accept, raw[int8](x), raw[int8](y))
	case width(t) == 2:
		return compareNumbers(accept, raw[int16](x), raw[int16](y))
	case width(t) == 4:
		return compareNumbers(accept, raw[int32](x), raw[int32](y))
	}
	return compareNumbers(accept, raw[int64](x), raw[int64](y))
}

func rowsWhere(rows int, test func(row int) bool) bitmap {
	yes := noRows(rows)
	for i := range rows {
		yes[i>>3] |= bit(test(i)) << (i & 7)
	}
	return yes
}

func compareTexts(accept ordering, x, y *texts, rows int) bitmap {
	switch {
	case accept == less|greater:
		return compareTexts(equal, x, y, rows).invert(rows)
	case accept == equal && y.mask == 0:
		return x.equalTo(y.at(0))
	case accept == equal:
		return rowsWhere(rows, func(i int) bool { return x.at(i) == y.at(i) })
	case y.mask == 0:
		return x.ordered(accept, y.at(0))
	}
	return rowsWhere(rows, func(i int) bool { return accept.has(strings.Compare(x.at(i), y.at(i))) })
}

// compareWide takes the borrow of a subtraction for less, without branching.
func compareWide(accept ordering, x, y []decimal) bitmap {
	if accept&greater != 0 {
		return compareWide(anyOrder&^accept, x, y).invert(len(x))
	}
	yes, mask := noRows(len(x)), rowMask(len(y))
	ifLess, ifEqual := bit(accept.has(-1)), bit(accept.has(0))
	for i := 0; i < len(x); i += 8 {
		var eight byte
		for j, a := range x[i:min(i+8, len(x))] {
			b := y[(i+j)&mask]
			low, borrow := bits.Sub64(a.LowBits(), b.LowBits(), 0)
			high, borrow := bits.Sub64(uint64(a.HighBits())^1<<63, uint64(b.HighBits())^1<<63, borrow)
			eight |= (byte(borrow)&ifLess | bit(low|high == 0)&ifEqual) << (j & 7)
		}
		yes[i>>3] = eight
	}
	return yes
}

func compareNumbers[T number](accept ordering, x, y []T) bitmap {
	if accept&greater != 0 { // the rest are the machine's comparisons, which are false for a NaN on the left
		return compareNumbers(anyOrder&^accept, x, y).invert(len(x))
	}
	yes, mask, done := noRows(len(x)), rowMask(len(y)), 0
	if !slices.ContainsFunc(y, isNaN) {
		done = compareEights(accept, x, y, yes)
	}
	for i := done; i < len(x); i++ {
		yes[i>>3] |= bit(accept.has(orderOf(x[i], y[i&mask]))) << (i & 7)
	}
	return yes
}

// compareEights fills the whole bytes of yes without branching, and counts their rows.
func compareEights[T number](accept ordering, x, y []T, yes bitmap) int {
	step := 8
	if len(y) == 1 {
		step, y = 0, slices.Repeat(y, 8)
	}
	for i := range len(x) / 8 {
		v, w := (*[8]T)(x[8*i:]), (*[8]T)(y[step*i:])
		switch accept {
		case equal:
			yes[i] = bit(v[0] == w[0]) | bit(v[1] == w[1])<<1 | bit(v[2] == w[2])<<2 | bit(v[3] == w[3])<<3 |
				bit(v[4] == w[4])<<4 | bit(v[5] == w[5])<<5 | bit(v[6] == w[6])<<6 | bit(v[7] == w[7])<<7
		case less:
			yes[i] = bit(v[0] < w[0]) | bit(v[1] < w[1])<<1 | bit(v[2] < w[2])<<2 | bit(v[3] < w[3])<<3 |
				bit(v[4] < w[4])<<4 | bit(v[5] < w[5])<<5 | bit(v[6] < w[6])<<6 | bit(v[7] < w[7])<<7
		default:
			yes[i] = bit(v[0] <= w[0]) | bit(v[1] <= w[1])<<1 | bit(v[2] <= w[2])<<2 | bit(v[3] <= w[3])<<3 |
				bit(v[4] <= w[4])<<4 | bit(v[5] <= w[5])<<5 | bit(v[6] <= w[6])<<6 | bit(v[7] <= w[7])<<7
		}
	}
	return len(x) &^ 7
}

func isNaN[T number](x T) bool { return x != x }

// orderOf compares numbers, with NaN equal to itself and above all others.
func orderOf[T number](x, y T) int {
	return int(bit(x > y)) - int(bit(x < y)) + int(bit(x != x)) - int(bit(y != y))
}

func compareDecimals(x, y decimal) int {
	if x.HighBits() != y.HighBits() {
		return orderOf(x.HighBits(), y.HighBits())
	}
	return int(bit(x.LowBits() > y.LowBits())) - int(bit(x.LowBits() < y.LowBits()))
}

// compareValues orders single values of one Go type.
func compareValues(x, y any) int {
	switch x := x.(type) {
	case int64:
		return cmp.Compare(x, y.(int64))
	case float64:
		return orderOf(x, y.(float64))
	case string:
		return strings.Compare(x, y.(string))
	case decimal:
		return compareDecimals(x, y.(decimal))
	}
	return cmp.Compare(bit(x.(bool)), bit(y.(bool)))
}

// rowOrder compares rows of arrays of one type, with null below all values.
func rowOrder(x, y arrow.Array) func(i, j int) int {
	var order func(i, j int) int
	switch t := x.DataType(); {
	case isNull(t) || x.Len() == 0 || y.Len() == 0 || isMap(t):
		return func(int, int) int { return 0 }
	case t.ID() == arrow.STRUCT:
		order = structOrder(x.(*array.Struct), y.(*array.Struct))
	case isList(t):
		order = listOrder(x.(*array.List), y.(*array.List))
	case isString(t) || isBinary(t):
		left, right := textsOf(x), textsOf(y)
		order = func(i, j int) int { return strings.Compare(left.at(i), right.at(j)) }
	case isBoolean(t):
		left, right := x.(*array.Boolean), y.(*array.Boolean)
		order = func(i, j int) int { return int(bit(left.Value(i))) - int(bit(right.Value(j))) }
	case isDecimal(t):
		left, right := raw[decimal](x), raw[decimal](y)
		order = func(i, j int) int { return compareDecimals(left[i], right[j]) }
	case isFloat(t):
		order = numberOrder(unpack[float64](x), unpack[float64](y))
	case width(t) == 4:
		order = numberOrder(raw[int32](x), raw[int32](y))
	default:
		order = numberOrder(unpack[int64](x), unpack[int64](y))
	}
	if x.NullN() == 0 && y.NullN() == 0 {
		return order
	}
	return func(i, j int) int {
		if x.IsNull(i) || y.IsNull(j) {
			return cmp.Compare(bit(x.IsValid(i)), bit(y.IsValid(j)))
		}
		return order(i, j)
	}
}

func numberOrder[T number](x, y []T) func(i, j int) int {
	return func(i, j int) int { return orderOf(x[i], y[j]) }
}

func structOrder(x, y *array.Struct) func(i, j int) int {
	fields := make([]func(i, j int) int, x.NumField())
	for k := range fields {
		fields[k] = rowOrder(x.Field(k), y.Field(k))
	}
	return func(i, j int) (order int) {
		for k := 0; k < len(fields) && order == 0; k++ {
			order = fields[k](i, j)
		}
		return order
	}
}

func listOrder(x, y *array.List) func(i, j int) int {
	elements := rowOrder(x.ListValues(), y.ListValues())
	return func(i, j int) int {
		left, leftEnd := x.ValueOffsets(i)
		right, rightEnd := y.ValueOffsets(j)
		for ; left < leftEnd && right < rightEnd; left, right = left+1, right+1 {
			if order := elements(int(left), int(right)); order != 0 {
				return order
			}
		}
		return cmp.Compare(leftEnd-left, rightEnd-right)
	}
}
