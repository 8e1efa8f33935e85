package structs

import (
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

const secondsPerDay = 24 * 60 * 60

// goesWith reports whether values that are not nested can be read from and
// written to a canonical type. Each value must still fit.
func goesWith(k kind, t arrow.DataType) bool {
	switch t := t.(type) {
	case *arrow.BooleanType:
		return k == boolKind
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Int32Type, *arrow.Int64Type:
		return k == intKind || k == uintKind
	case *arrow.Decimal128Type:
		return k == decimalKind || t.Scale == 0 && (k == intKind || k == uintKind)
	case *arrow.Float32Type, *arrow.Float64Type:
		return k == floatKind
	case *arrow.StringType, *arrow.BinaryType:
		return k == stringKind || k == bytesKind || k == byteArrayKind && t.ID() == arrow.BINARY
	case *arrow.Date32Type, *arrow.TimestampType:
		return k == timeKind
	}
	return false
}

// getScalar reads an array that the shape goes with.
func getScalar(s *shape, arr arrow.Array, at path) getter {
	switch a := arr.(type) {
	case *array.Boolean:
		return func(row int, dst reflect.Value) error { dst.SetBool(a.Value(row)); return nil }
	case *array.Int8:
		return getInteger(s, a.Values(), at)
	case *array.Int16:
		return getInteger(s, a.Values(), at)
	case *array.Int32:
		return getInteger(s, a.Values(), at)
	case *array.Int64:
		return getInteger(s, a.Values(), at)
	case *array.Float32:
		return getFloat(s, a.Values(), at)
	case *array.Float64:
		return getFloat(s, a.Values(), at)
	case *array.Decimal128:
		return getDecimal(s, a, at)
	case *array.String:
		return getText(s, a.Value, at)
	case *array.Binary:
		return getText(s, a.ValueString, at)
	case *array.Date32:
		return func(row int, dst reflect.Value) error {
			*timeAt(dst) = time.Unix(int64(a.Value(row))*secondsPerDay, 0).UTC()
			return nil
		}
	}
	micros := arr.(*array.Timestamp).Values()
	return func(row int, dst reflect.Value) error {
		*timeAt(dst) = time.UnixMicro(int64(micros[row])).UTC()
		return nil
	}
}

func getInteger[N arrow.IntType](s *shape, values []N, at path) getter {
	return func(row int, dst reflect.Value) error {
		switch n := int64(values[row]); {
		case s.kind == intKind && !dst.OverflowInt(n):
			dst.SetInt(n)
		case s.kind == uintKind && n >= 0 && !dst.OverflowUint(uint64(n)):
			dst.SetUint(uint64(n))
		default:
			return at.errorf("%d does not fit %s", n, s.goType)
		}
		return nil
	}
}

func getFloat[F float32 | float64](s *shape, values []F, at path) getter {
	return func(row int, dst reflect.Value) error {
		f := float64(values[row])
		if dst.SetFloat(f); dst.Float() != f && !math.IsNaN(f) {
			return at.errorf("%v does not fit %s exactly", f, s.goType)
		}
		return nil
	}
}

func getDecimal(s *shape, arr *array.Decimal128, at path) getter {
	scale := arr.DataType().(*arrow.Decimal128Type).Scale
	return func(row int, dst reflect.Value) error {
		n := arr.Value(row)
		switch low := n.LowBits(); {
		case s.kind == decimalKind:
			*decimalAt(dst) = Decimal{n, scale}
		case s.kind == intKind && n == decimal128.FromI64(int64(low)) && !dst.OverflowInt(int64(low)):
			dst.SetInt(int64(low))
		case s.kind == uintKind && n.HighBits() == 0 && !dst.OverflowUint(low):
			dst.SetUint(low)
		default:
			return at.errorf("%s does not fit %s", Decimal{n, scale}, s.goType)
		}
		return nil
	}
}

// getText copies each value, since text gives a view of the array's buffer.
func getText(s *shape, text func(row int) string, at path) getter {
	return func(row int, dst reflect.Value) error {
		switch value := text(row); {
		case s.kind == stringKind:
			dst.SetString(strings.Clone(value))
		case s.kind == bytesKind:
			dst.SetBytes(append([]byte{}, value...))
		case dst.Len() == len(value):
			copy(dst.Bytes(), value)
		default:
			return at.errorf("%d bytes do not fit %s exactly", len(value), s.goType)
		}
		return nil
	}
}
