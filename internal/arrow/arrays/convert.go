package arrays

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	vectorutf8 "github.com/segmentio/asm/utf8"

	"github.com/levee/levee/internal/types"
)

func mismatch(from, to arrow.DataType) error {
	return fmt.Errorf("its values are %s, and the table's are %s", types.TypeName(from), types.TypeName(to))
}

// conformValues is ConformArray for an array that is not nested.
func conformValues(arr arrow.Array, to arrow.DataType) (_ arrow.Array, err error) {
	if !arrow.TypeEqual(arr.DataType(), to) {
		convert := converter(arr, to)
		if convert == nil {
			return nil, mismatch(arr.DataType(), to)
		}
		if arr, err = Convert(arr, to, convert); err != nil {
			return nil, err
		}
	}
	return arr, checkValues(arr)
}

// ErrMisfit reports a value that another type does not hold.
var ErrMisfit = errors.New("does not fit")

// Convert builds an array from what convert gives for the rows that are not null.
func Convert(arr arrow.Array, to arrow.DataType, convert conversion) (arrow.Array, error) {
	b := array.NewBuilder(memory.DefaultAllocator, to)
	b.Reserve(arr.Len())
	textBytes := 0
	for row := range arr.Len() {
		var value any
		if arr.IsValid(row) {
			var fits bool
			if value, fits = convert(row); !fits {
				return nil, fmt.Errorf("%.80s %w %s", arr.ValueStr(row), ErrMisfit, types.TypeName(to))
			}
		}
		if text, ok := value.(string); ok {
			if textBytes += len(text); textBytes > math.MaxInt32 {
				return nil, errors.New("one batch holds more than 2 GB of it as text; write smaller batches")
			}
		}
		Append(b, value)
	}
	return b.NewArray(), nil
}

// IntegerFits reports whether a signed integer type, or a date, holds n.
func IntegerFits(t arrow.DataType, n int64) bool {
	shift := 64 - t.(arrow.FixedWidthDataType).BitWidth()
	return n<<shift>>shift == n
}

// A conversion gives a row's value, and whether the new type holds it.
type conversion func(row int) (any, bool)

type valuesOf[T any] interface{ Value(row int) T }

// converter returns nil if the types do not go together.
func converter(arr arrow.Array, to arrow.DataType) conversion {
	if whole := wholeNumbers(arr); whole != nil {
		if arrow.IsInteger(to.ID()) {
			shift := 64 - to.(arrow.FixedWidthDataType).BitWidth()
			return func(row int) (any, bool) {
				n, ok := whole(row)
				return n, ok && n<<shift>>shift == n
			}
		}
		if arrow.IsFloating(to.ID()) {
			return func(row int) (any, bool) {
				n, ok := whole(row)
				f := narrow(float64(n), to)
				return f, ok && f < 1<<63 && int64(f) == n
			}
		}
	}
	switch t := to.(type) {
	case *arrow.Float32Type, *arrow.Float64Type:
		return floatConverter(arr, to)
	case *arrow.Decimal128Type:
		return decimalConverter(arr, t)
	case *arrow.StringType:
		if a, ok := arr.(valuesOf[string]); ok {
			return func(row int) (any, bool) { return a.Value(row), true }
		}
	case *arrow.BinaryType:
		if a, ok := arr.(valuesOf[[]byte]); ok {
			return func(row int) (any, bool) { return string(a.Value(row)), true }
		}
	case *arrow.Date32Type:
		if a, ok := arr.(*array.Date64); ok {
			return func(row int) (any, bool) {
				days := int64(a.Value(row)) / millisPerDay
				return days, int64(int32(days))*millisPerDay == int64(a.Value(row))
			}
		}
	case *arrow.TimestampType:
		return timestampConverter(arr, t)
	}
	return nil
}

const millisPerDay = 24 * 60 * 60 * 1000

func wholeNumbers(arr arrow.Array) func(row int) (int64, bool) {
	switch a := arr.(type) {
	case *array.Int8:
		return asInt64(a.Values())
	case *array.Int16:
		return asInt64(a.Values())
	case *array.Int32:
		return asInt64(a.Values())
	case *array.Int64:
		return asInt64(a.Values())
	case *array.Uint8:
		return asInt64(a.Values())
	case *array.Uint16:
		return asInt64(a.Values())
	case *array.Uint32:
		return asInt64(a.Values())
	case *array.Uint64:
		return asInt64(a.Values())
	}
	return nil
}

func asInt64[T arrow.IntType | arrow.UintType](values []T) func(row int) (int64, bool) {
	return func(row int) (int64, bool) { return int64(values[row]), (int64(values[row]) < 0) == (values[row] < 0) }
}

func narrow(f float64, to arrow.DataType) float64 {
	if to.ID() == arrow.FLOAT32 {
		return float64(float32(f))
	}
	return f
}

func floatConverter(arr arrow.Array, to arrow.DataType) conversion {
	switch a := arr.(type) {
	case *array.Float16:
		return func(row int) (any, bool) { return float64(a.Value(row).Float32()), true }
	case *array.Float32:
		return func(row int) (any, bool) { return float64(a.Value(row)), true }
	case *array.Float64:
		return func(row int) (any, bool) {
			f := a.Value(row)
			return f, narrow(f, to) == f || math.IsNaN(f)
		}
	}
	return nil
}

func decimalConverter(arr arrow.Array, to *arrow.Decimal128Type) conversion {
	unscaled, shift := unscaledNumbers(arr), int64(to.Scale)
	if unscaled == nil {
		return nil
	}
	if from, ok := arr.DataType().(arrow.DecimalType); ok {
		shift -= int64(from.GetScale())
	}
	factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(max(shift, -shift)), nil)
	limit := decimal128.GetMaxValue(to.Precision).BigInt()
	return func(row int) (any, bool) {
		n, remainder := unscaled(row), new(big.Int)
		if shift >= 0 {
			n.Mul(n, factor)
		} else {
			n.QuoRem(n, factor, remainder)
		}
		if remainder.Sign() != 0 || n.CmpAbs(limit) > 0 {
			return nil, false
		}
		return decimal128.FromBigInt(n), true
	}
}

func unscaledNumbers(arr arrow.Array) func(row int) *big.Int {
	switch a := arr.(type) {
	case *array.Uint64:
		return func(row int) *big.Int { return new(big.Int).SetUint64(a.Value(row)) }
	case *array.Decimal32:
		return func(row int) *big.Int { return big.NewInt(int64(a.Value(row))) }
	case *array.Decimal64:
		return func(row int) *big.Int { return big.NewInt(int64(a.Value(row))) }
	case *array.Decimal128:
		return func(row int) *big.Int { return a.Value(row).BigInt() }
	case *array.Decimal256:
		return func(row int) *big.Int { return a.Value(row).BigInt() }
	}
	whole := wholeNumbers(arr)
	if whole == nil {
		return nil
	}
	return func(row int) *big.Int {
		n, _ := whole(row) // only a uint64 can be too large
		return big.NewInt(n)
	}
}

// timestampConverter never turns an instant into a wall-clock time, or back.
func timestampConverter(arr arrow.Array, to *arrow.TimestampType) conversion {
	from, ok := arr.DataType().(*arrow.TimestampType)
	if !ok || (from.TimeZone == "") != (to.TimeZone == "") {
		return nil
	}
	values, factor := arr.(*array.Timestamp).Values(), int64(from.Unit.Multiplier())/1000
	return func(row int) (any, bool) {
		n := int64(values[row])
		if from.Unit != arrow.Nanosecond {
			return n * factor, n*factor/factor == n
		}
		if n%1000 < 0 { // cut towards the past before 1970 too
			return n/1000 - 1, true
		}
		return n / 1000, true
	}
}

// checkValues refuses what an Arrow array can hold and its type forbids.
// Written to a file, such a value would make other engines fail or misread.
func checkValues(arr arrow.Array) error {
	switch a := arr.(type) {
	case *array.String:
		offsets, content := byteRanges(a.Data())
		if allUTF8(offsets[:a.Len()+1], content) {
			return nil
		}
		for row := range a.Len() {
			if a.IsValid(row) && !utf8.ValidString(a.Value(row)) {
				return fmt.Errorf("%.40q is not UTF-8; a binary column takes any bytes", a.Value(row))
			}
		}
	case *array.Decimal128:
		precision := a.DataType().(*arrow.Decimal128Type).Precision
		limit := int64(decimal128.GetMaxValue(min(precision, 18)).LowBits())
		for row, n := range a.Values() {
			if low := int64(n.LowBits()); n.HighBits() == low>>63 && uint64(low+limit) <= uint64(2*limit) {
				continue
			}
			if a.IsValid(row) && !n.FitsInPrecision(precision) {
				return fmt.Errorf("%s does not fit %s", a.ValueStr(row), types.TypeName(a.DataType()))
			}
		}
	}
	return nil
}

// allUTF8 reports whether text is valid as a whole, and no offset cuts a character.
func allUTF8(offsets []int32, content []byte) bool {
	end := offsets[len(offsets)-1]
	found := vectorutf8.Validate(content[offsets[0]:end])
	if found.IsASCII() || !found.IsUTF8() {
		return found.IsASCII()
	}
	return !slices.ContainsFunc(offsets, func(at int32) bool { return at < end && !utf8.RuneStart(content[at]) })
}
