package textconv

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A Style is a way to print values. Every style keeps all the digits of a number.
type Style uint8

const (
	// Cast is Spark's CAST to string: 1.0E7, 2024-01-31 09:00:00.5, [1, null], bytes as they are.
	Cast Style = iota
	// SparkJSON is Spark's to_json: 1.0E7, 2024-01-31T09:00:00.500Z, Base64, and no null fields.
	SparkJSON
	// Output is for results: 10000000.0, 2024-01-31T09:00:00.5Z, Base64, and JSON that is safe on a terminal.
	Output
	// Partition is Delta's for partition values: 1e+07, 2024-01-31T09:00:00.500000Z, bytes as they are.
	Partition
)

// Append appends a row of a, with no quotes or escapes. A nested value is JSON, except in Cast.
func (s Style) Append(dst []byte, a arrow.Array, row int) []byte {
	if arrays.IsNull(a, row) {
		return append(dst, "null"...)
	}
	switch t := a.DataType(); a := a.(type) {
	case *array.String:
		return append(dst, a.Value(row)...)
	case *array.Binary:
		return s.AppendValue(dst, t, a.ValueString(row))
	case *array.Boolean:
		return s.AppendValue(dst, t, a.Value(row))
	case *array.Int8:
		return s.AppendValue(dst, t, int64(a.Value(row)))
	case *array.Int16:
		return s.AppendValue(dst, t, int64(a.Value(row)))
	case *array.Int32:
		return s.AppendValue(dst, t, int64(a.Value(row)))
	case *array.Int64:
		return s.AppendValue(dst, t, a.Value(row))
	case *array.Date32:
		return s.AppendValue(dst, t, int64(a.Value(row)))
	case *array.Timestamp:
		return s.AppendValue(dst, t, int64(a.Value(row)))
	case *array.Float32:
		return s.appendFloat(dst, float64(a.Value(row)), 32)
	case *array.Float64:
		return s.appendFloat(dst, a.Value(row), 64)
	case *array.Decimal128:
		return s.AppendValue(dst, t, a.Value(row))
	case *array.Struct, *array.Map, *array.List:
		return s.appendNested(dst, a, row)
	}
	return append(dst, a.ValueStr(row)...)
}

// Text is [Style.AppendValue] for a string.
func (s Style) Text(t arrow.DataType, value any) string {
	return string(s.AppendValue(make([]byte, 0, 48), t, value))
}

// AppendValue appends a single value of package arrays, or nothing for nil.
func (s Style) AppendValue(dst []byte, t arrow.DataType, value any) []byte {
	switch v := value.(type) {
	case bool:
		return strconv.AppendBool(dst, v)
	case float64:
		return s.appendFloat(dst, v, t.(arrow.FixedWidthDataType).BitWidth())
	case decimal128.Num:
		return appendDecimal(dst, v, int(t.(*arrow.Decimal128Type).Scale), s == SparkJSON)
	case string:
		if t.ID() == arrow.BINARY && (s == SparkJSON || s == Output) {
			return base64.StdEncoding.AppendEncode(dst, []byte(v))
		}
		return append(dst, v...)
	case int64:
		switch t := t.(type) {
		case *arrow.Date32Type:
			return s.appendDate(dst, v)
		case *arrow.TimestampType:
			return s.appendTimestamp(dst, v, t)
		}
		return appendInt(dst, v)
	}
	return dst
}

// CheckYear refuses a date or timestamp whose text no reader takes. Any other value passes.
func CheckYear(t arrow.DataType, value any) error {
	second, _ := value.(int64)
	switch t.ID() {
	case arrow.DATE32:
		second *= secondsPerDay
	case arrow.TIMESTAMP:
		second = time.UnixMicro(second).Unix()
	default:
		return nil
	}
	if !inRange(second) {
		return fmt.Errorf("the year %d is not between 1 and 9999", time.Unix(second, 0).UTC().Year())
	}
	return nil
}

func (s Style) followsJava() bool { return s == Cast || s == SparkJSON }

// appendFloat writes the fewest digits that read back as f. Outside a partition
// value there is always a point or an exponent, so that no reader infers integers.
func (s Style) appendFloat(dst []byte, f float64, bits int) []byte {
	if size := math.Abs(f); bits == 64 && s != Partition && (size >= 1e-3 || size == 0) && (size < 1e7 || s == Output) {
		signed := dst
		if math.Signbit(f) {
			signed = append(dst, '-')
		}
		if text, ok := appendPlainDouble(signed, size); ok {
			return text
		}
	}
	return s.appendAnyFloat(dst, f, bits)
}

func (s Style) appendAnyFloat(dst []byte, f float64, bits int) []byte {
	start, size := len(dst), math.Abs(f)
	withPoint := func(dst []byte) []byte {
		if bytes.IndexByte(dst[start:], '.') < 0 {
			return append(dst, ".0"...)
		}
		return dst
	}
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case s == Partition:
		return strconv.AppendFloat(dst, f, 'g', -1, bits)
	case f == 0, size >= 1e-3 && size < 1e7, s == Output && size >= 1e-6 && size < 1e16:
		return withPoint(strconv.AppendFloat(dst, f, 'f', -1, bits))
	}
	if dst = strconv.AppendFloat(dst, f, 'e', -1, bits); s == Output {
		return dst
	}
	e := bytes.LastIndexByte(dst, 'e')
	exponent, _ := scanExponent(view(dst[e:]))
	return strconv.AppendInt(append(withPoint(dst[:e]), 'E'), exponent, 10)
}

// DecimalText gives an unscaled decimal exactly, with no exponent. Arrow's own
// formatting goes through a binary float.
func DecimalText(n decimal128.Num, scale int32) string {
	return string(appendDecimal(make([]byte, 0, 48), n, int(scale), false))
}

// appendDecimal with bigDecimal set gives a tiny number an exponent, as that class of Java does.
func appendDecimal(dst []byte, n decimal128.Num, scale int, bigDecimal bool) []byte {
	if n.Sign() < 0 {
		dst, n = append(dst, '-'), n.Negate()
	}
	if n.HighBits() == 0 && 0 < scale && scale <= 6 { // none of these is tiny
		if n.LowBits() < eightPlaces {
			return appendPointed(dst, n.LowBits(), scale)
		}
		unit := decimal128.GetScaleMultiplier(scale).LowBits()
		return appendPadded(append(appendUint(dst, n.LowBits()/unit), '.'), n.LowBits()%unit, scale)
	}
	digits := appendWide(make([]byte, 0, 48), uint64(n.HighBits()), n.LowBits())
	switch whole := len(digits) - scale; {
	case scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	case bigDecimal && whole < -5:
		if dst = append(dst, digits[0]); len(digits) > 1 {
			dst = append(append(dst, '.'), digits[1:]...)
		}
		return strconv.AppendInt(append(dst, 'E'), int64(whole-1), 10)
	}
	dst = append(dst, "0."...)
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
