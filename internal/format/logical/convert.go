package logical

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

const day = 24 * time.Hour

// convert takes the stored values of t to text, to the type that they mean, or to their own kind of type.
func (t Type) convert(values arrow.Array, to arrow.DataType) (arrow.Array, error) {
	from := values.DataType()
	spelled := func(row int) (string, bool) { return t.spell(arrays.Value(values, row)) }
	switch {
	case t.Kind == Boolean && to.ID() == arrow.BOOL:
		return arrays.Convert(values, to, func(row int) (any, bool) { return arrays.Value(values, row) != int64(0), true })
	case t.Kind == Date && !arrow.IsInteger(to.ID()):
		days, err := toDays(values, t.Unit)
		if err != nil {
			return nil, err
		}
		return convertPlain(days, to)
	case from.ID() == to.ID(), arrow.IsInteger(from.ID()) && arrow.IsInteger(to.ID()):
		return arrays.ConformArray(values, to)
	case to.ID() == arrow.STRING:
		if text, err := arrays.Convert(values, to, func(row int) (any, bool) { return spelled(row) }); !errors.Is(err, arrays.ErrMisfit) {
			return text, err
		}
		return nil, fmt.Errorf("its %s cannot be read as text; a column of type %s takes the values as they are stored", t, types.TypeName(from))
	case (t.Kind == Decimal || t.Kind == BigDecimal) && types.IsNumber(to):
		text, err := t.convert(values, arrow.BinaryTypes.String)
		if err != nil {
			return nil, err
		}
		return toNumbers(text, to, text.(*array.String).Value)
	}
	return nil, fmt.Errorf("its values are of the type %s, and the table's are %s", t, types.TypeName(to))
}

func (t Type) String() string { return strings.TrimSpace(string(t.Kind) + " " + t.Name) }

// convertPlain adds to [arrays.ConformArray] the conversions that suit a file,
// whose writer often had no better type: pandas keeps integers with gaps as
// doubles, and dates as timestamps.
func convertPlain(values arrow.Array, to arrow.DataType) (arrow.Array, error) {
	switch from := values.DataType(); {
	case arrow.IsFloating(from.ID()) && arrow.IsInteger(to.ID()):
		return arrays.Convert(values, to, func(row int) (any, bool) {
			f := arrays.Value(values, row).(float64)
			return int64(f), f == math.Trunc(f) && f >= -0x1p63 && f < 0x1p63 && arrays.IntegerFits(to, int64(f))
		})
	case arrow.IsFloating(from.ID()) && to.ID() == arrow.DECIMAL128:
		return toNumbers(values, to, func(row int) string {
			return strconv.FormatFloat(arrays.Value(values, row).(float64), 'f', -1, bitsOf(from))
		})
	case from.ID() == arrow.DECIMAL128 && types.IsNumber(to) && to.ID() != arrow.DECIMAL128:
		return toNumbers(values, to, func(row int) string {
			n := values.(*array.Decimal128).Value(row).BigInt()
			return fmt.Sprintf("%de%d", n, -from.(*arrow.Decimal128Type).Scale)
		})
	case from.ID() == arrow.TIMESTAMP && to.ID() == arrow.DATE32:
		return toDays(values, time.Microsecond)
	case from.ID() == arrow.DATE32 && to.ID() == arrow.TIMESTAMP:
		return arrays.Convert(values, to, func(row int) (any, bool) {
			days := arrays.Value(values, row).(int64)
			return days * day.Microseconds(), max(days, -days) <= math.MaxInt64/day.Microseconds()
		})
	case arrow.IsBinaryLike(from.ID()) && arrow.IsBinaryLike(to.ID()):
		values = arrays.Retype(values, to) // ConformArray checks for UTF-8
	}
	return arrays.ConformArray(values, to)
}

func bitsOf(t arrow.DataType) int { return t.(arrow.FixedWidthDataType).BitWidth() }

func toDays(values arrow.Array, unit time.Duration) (arrow.Array, error) {
	date, perDay := arrow.FixedWidthTypes.Date32, int64(day/unit)
	return arrays.Convert(values, date, func(row int) (any, bool) {
		n := arrays.Value(values, row).(int64)
		return n / perDay, n%perDay == 0 && arrays.IntegerFits(date, n/perDay)
	})
}

// toNumbers converts by decimal digits. A float holds a number if it prints as that number.
func toNumbers(values arrow.Array, to arrow.DataType, digits func(row int) string) (arrow.Array, error) {
	return arrays.Convert(values, to, func(row int) (any, bool) {
		text := digits(row)
		n, ok := new(big.Rat).SetString(text)
		if !ok {
			return nil, false
		}
		switch to := to.(type) {
		case *arrow.Decimal128Type:
			n.Mul(n, new(big.Rat).SetInt(powerOfTen(int64(to.Scale))))
			if !n.IsInt() || n.Num().CmpAbs(powerOfTen(int64(to.Precision))) >= 0 {
				return nil, false
			}
			return decimal128.FromBigInt(n.Num()), true
		case *arrow.Float32Type, *arrow.Float64Type:
			f, _ := strconv.ParseFloat(text, bitsOf(to)) // out of range it is an infinity, which is no Rat
			printed, ok := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, bitsOf(to)))
			return f, ok && printed.Cmp(n) == 0
		}
		return n.Num().Int64(), n.IsInt() && n.Num().IsInt64() && arrays.IntegerFits(to, n.Num().Int64())
	})
}
