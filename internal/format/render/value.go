package render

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
)

// checkType refuses the types that appendText cannot write.
func checkType(t arrow.DataType) error {
	switch t.ID() {
	case arrow.NULL, arrow.BOOL, arrow.INT8, arrow.INT16, arrow.INT32, arrow.INT64, arrow.FLOAT32, arrow.FLOAT64,
		arrow.DECIMAL128, arrow.STRING, arrow.BINARY, arrow.DATE32, arrow.TIMESTAMP:
		return nil
	case arrow.LIST, arrow.MAP, arrow.STRUCT:
		for _, f := range t.(arrow.NestedType).Fields() {
			if err := checkType(f.Type); err != nil {
				return err
			}
		}
		return nil
	}
	return fmt.Errorf("cannot write values of type %s as text", t)
}

// isNull is a.IsNull(i), except that it is also right for an array of the
// null type, which has no validity bitmap.
func isNull(a arrow.Array, i int) bool {
	_, void := a.(*array.Null)
	return void || a.IsNull(i)
}

// appendText appends a[i], which is not null, with no quoting or escaping.
// A nested value is written as JSON.
func appendText(dst []byte, a arrow.Array, i int) []byte {
	switch a := a.(type) {
	case *array.Boolean:
		return strconv.AppendBool(dst, a.Value(i))
	case *array.Int8:
		return strconv.AppendInt(dst, int64(a.Value(i)), 10)
	case *array.Int16:
		return strconv.AppendInt(dst, int64(a.Value(i)), 10)
	case *array.Int32:
		return strconv.AppendInt(dst, int64(a.Value(i)), 10)
	case *array.Int64:
		return strconv.AppendInt(dst, a.Value(i), 10)
	case *array.Float32:
		return appendFloat(dst, float64(a.Value(i)), 32)
	case *array.Float64:
		return appendFloat(dst, a.Value(i), 64)
	case *array.Decimal128:
		return appendDecimal(dst, a.Value(i), int(a.DataType().(*arrow.Decimal128Type).Scale))
	case *array.String:
		return append(dst, a.Value(i)...)
	case *array.Binary:
		return base64.StdEncoding.AppendEncode(dst, a.Value(i))
	case *array.Date32:
		return time.Unix(int64(a.Value(i))*24*60*60, 0).UTC().AppendFormat(dst, time.DateOnly)
	case *array.Timestamp:
		return appendTimestamp(dst, a.Value(i), a.DataType().(*arrow.TimestampType))
	case *array.Map:
		return appendMap(dst, a, i)
	case *array.List:
		return appendList(dst, a, i)
	case *array.Struct:
		return appendStruct(dst, a, i)
	}
	panic("render: unchecked type " + a.DataType().String())
}

// appendFloat writes the fewest digits that read back as f, and always a
// point or an exponent, so that no reader takes the column for integers.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// appendDecimal places the point among the integer's digits. Arrow's own
// formatting goes through a binary float.
func appendDecimal(dst []byte, n decimal128.Num, scale int) []byte {
	if n.Sign() < 0 {
		dst, n = append(dst, '-'), n.Negate()
	}
	var digits []byte
	if n.HighBits() == 0 {
		digits = strconv.AppendUint(make([]byte, 0, 20), n.LowBits(), 10)
	} else {
		digits = n.BigInt().Append(nil, 10)
	}
	if scale == 0 {
		return append(dst, digits...)
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst = append(append(dst, digits[:whole]...), '.')
		return append(dst, digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// appendTimestamp writes RFC 3339 in UTC, without the Z if the type has no zone.
func appendTimestamp(dst []byte, v arrow.Timestamp, t *arrow.TimestampType) []byte {
	dst = v.ToTime(t.Unit).UTC().AppendFormat(dst, time.RFC3339Nano)
	if t.TimeZone == "" {
		return dst[:len(dst)-1]
	}
	return dst
}
