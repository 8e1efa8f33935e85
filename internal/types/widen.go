package types

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Three rules say which type holds another's values. They differ because Spark's SQL
// and the Delta protocol each fix theirs, and a load must alter no value.

// integerDigits is how many digits a value of each type may have.
var integerDigits = map[arrow.Type]int32{arrow.INT8: 3, arrow.INT16: 5, arrow.INT32: 10, arrow.INT64: 19}

// AsDecimal gives the decimal type that Spark takes an integer or decimal type for.
func AsDecimal(t arrow.DataType) *arrow.Decimal128Type {
	if d, ok := t.(*arrow.Decimal128Type); ok {
		return d
	} else if t.ID() == arrow.INT64 {
		return &arrow.Decimal128Type{Precision: 20} // one more than it needs
	}
	return &arrow.Decimal128Type{Precision: integerDigits[t.ID()]}
}

// CommonNumber gives the type in which SQL compares or mixes two different numeric
// types. Beyond 38 digits it gives up those after the point.
func CommonNumber(a, b arrow.DataType) arrow.DataType {
	if plain := commonPlainNumber(a, b); plain != nil {
		return plain
	}
	x, y := AsDecimal(a), AsDecimal(b)
	whole := max(x.Precision-x.Scale, y.Precision-y.Scale)
	scale := min(max(x.Scale, y.Scale), decimal128.MaxPrecision-whole)
	return &arrow.Decimal128Type{Precision: whole + scale, Scale: scale}
}

// commonPlainNumber returns nil if the common type is a decimal.
func commonPlainNumber(a, b arrow.DataType) arrow.DataType {
	switch x, y := integerDigits[a.ID()], integerDigits[b.ID()]; {
	case arrow.IsFloating(a.ID()) || arrow.IsFloating(b.ID()):
		return arrow.PrimitiveTypes.Float64
	case x == 0 || y == 0:
		return nil
	case x > y:
		return a
	}
	return b
}

// UniteNumbers gives the type of a column that has two different ones in files, if both
// are numeric. It keeps every digit after the point. A value that it does not hold, as
// a double does not hold every bigint, fails the read.
func UniteNumbers(first, second Type) (_ Type, numeric bool) {
	a, b := first.Arrow(), second.Arrow()
	if !IsNumber(a) || !IsNumber(b) {
		return Type{}, false
	}
	united := commonPlainNumber(a, b)
	if united == nil {
		x, y := AsDecimal(a), AsDecimal(b)
		whole := func(t arrow.DataType, d *arrow.Decimal128Type) int32 {
			return cmp.Or(integerDigits[t.ID()], d.Precision-d.Scale)
		}
		scale := max(x.Scale, y.Scale)
		united = &arrow.Decimal128Type{Precision: min(max(whole(a, x), whole(b, y))+scale, decimal128.MaxPrecision), Scale: scale}
	}
	t, err := typeFromArrow(united, 0)
	return t, err == nil
}

var widerTypes = map[string][]string{
	"byte":    {"short", "integer", "long", "double"},
	"short":   {"integer", "long", "double"},
	"integer": {"long", "double"},
	"float":   {"double"},
	"date":    {"timestamp_ntz"},
}

// Widens reports whether the protocol lets a column's type change so, with no
// rewriting of files. It reckons every integer type to have at least 10 digits.
func Widens(from, to Type) bool {
	wide, toDecimal := to.Arrow().(*arrow.Decimal128Type)
	if !toDecimal {
		return slices.Contains(widerTypes[from.Name], to.Name)
	}
	t, whole := from.Arrow(), wide.Precision-wide.Scale
	if narrow, ok := t.(*arrow.Decimal128Type); ok {
		return wide.Scale >= narrow.Scale && whole >= narrow.Precision-narrow.Scale
	}
	return arrow.IsInteger(t.ID()) && whole >= max(AsDecimal(t).Precision, 10)
}
