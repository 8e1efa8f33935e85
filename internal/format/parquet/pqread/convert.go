package pqread

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/types/textconv"
)

const decimalBytes = 16

// A converter turns plain fixed-width values into as many of an Arrow type. It
// fails on a value that the type cannot hold exactly.
type converter func(dst, src []byte) error

// conversion says how a leaf's values become those of the wanted type.
type conversion struct {
	convert   converter // nil for strings and binary, which are copied
	from, to  int       // bytes per value on either side of convert
	checkUTF8 bool
}

func (f *File) conversionOf(leaf *node, want arrow.DataType) (conversion, error) {
	t := leaf.stored
	c := conversion{from: t.width}
	switch want := want.(type) {
	case *arrow.StringType, *arrow.BinaryType:
		if t.kind == stringKind || t.kind == binaryKind {
			return conversion{checkUTF8: t.kind == binaryKind && want.ID() == arrow.STRING}, nil
		}
	case *arrow.BooleanType:
		if t.kind == boolKind {
			c.convert, c.from = copyValues, 1
		}
	case *arrow.Int8Type:
		c.convert = toInteger[int8](t)
	case *arrow.Int16Type:
		c.convert = toInteger[int16](t)
	case *arrow.Int32Type:
		c.convert = toInteger[int32](t)
	case *arrow.Int64Type:
		c.convert = toInteger[int64](t)
	case *arrow.Float32Type:
		c.convert = toFloat32(t)
	case *arrow.Float64Type:
		c.convert = toFloat64(t)
	case *arrow.Decimal128Type:
		c.convert = toDecimal(t, want)
		if t.physical == format.ByteArray {
			c.from = decimalBytes // see fixDecimals
		}
	case *arrow.Date32Type:
		c.convert = toDate(t, f.calendarOf(t))
	case *arrow.TimestampType:
		c.convert = toTimestamp(t, want, f.calendarOf(t))
	}
	if c.convert == nil {
		return c, failf(ErrMismatch, "column %q is %s, which cannot be read as %s", leaf.path(), t, want)
	}
	c.to = (want.(arrow.FixedWidthDataType).BitWidth() + 7) / 8
	return c, nil
}

type (
	signed  interface{ int8 | int16 | int32 | int64 }
	integer interface{ signed | uint32 | uint64 }
	number  interface{ integer | float32 | float64 }
)

// view reads b as values of type T, without copying.
func view[T any](b []byte) []T { return unsafecast.Slice[T](b) }

// then returns a converter that runs c and then adjusts its output in place.
func (c converter) then(adjust func(values []byte) error) converter {
	return func(dst, src []byte) error {
		if err := c(dst, src); err != nil {
			return err
		}
		return adjust(dst)
	}
}

func copyValues(dst, src []byte) error {
	copy(dst, src)
	return nil
}

func widen[From, To number](dst, src []byte) error {
	out := view[To](dst)
	for i, v := range view[From](src) {
		out[i] = To(v)
	}
	return nil
}

func castInteger[From integer, To signed](dst, src []byte) error {
	out := view[To](dst)
	for i, v := range view[From](src) {
		w := To(v)
		if From(w) != v || (w < 0) != (v < 0) {
			return failf(ErrMismatch, "%d is out of range for %T", v, w)
		}
		out[i] = w
	}
	return nil
}

func toInteger[To signed](t storedType) converter {
	switch {
	case t.kind == intKind && t.width == binary.Size(To(0)):
		return copyValues
	case t.kind == intKind && t.width == 4:
		return castInteger[int32, To]
	case t.kind == intKind:
		return castInteger[int64, To]
	case t.kind == uintKind && t.width == 4:
		return castInteger[uint32, To]
	case t.kind == uintKind:
		return castInteger[uint64, To]
	}
	return nil
}

func toFloat32(t storedType) converter {
	switch {
	case t.kind == floatKind && t.width == 2:
		return fromFloat16[float32]
	case t.kind == floatKind && t.width == 4:
		return copyValues
	}
	return nil
}

func toFloat64(t storedType) converter {
	switch {
	case t.kind == floatKind && t.width == 2:
		return fromFloat16[float64]
	case t.kind == floatKind && t.width == 4:
		return widen[float32, float64]
	case t.kind == floatKind:
		return copyValues
	case t.kind == intKind && t.width == 4:
		return widen[int32, float64]
	case t.kind == uintKind && t.width == 4:
		return widen[uint32, float64]
	}
	return nil
}

// fromFloat16 does without Arrow's float16.Num, which gets subnormal numbers wrong.
func fromFloat16[To float32 | float64](dst, src []byte) error {
	out := view[To](dst)
	for i, v := range view[uint16](src) {
		// Shifted into place, the bits are a float32 that is 2^112 times too small.
		bits, scale := uint32(v&0x8000)<<16|uint32(v&0x7fff)<<13, float32(0x1p112)
		if v&0x7c00 == 0x7c00 { // infinity or NaN
			bits, scale = bits|0x7f80_0000, 1
		}
		out[i] = To(math.Float32frombits(bits) * scale)
	}
	return nil
}

func toDecimal(t storedType, want *arrow.Decimal128Type) converter {
	var unscaled converter
	switch {
	case t.kind != decimalKind && t.kind != intKind && t.kind != uintKind,
		want.Scale < t.scale, want.Scale > want.Precision, want.Precision > decimal128.MaxPrecision:
		return nil
	case t.physical == format.ByteArray:
		unscaled = fromBigEndian(decimalBytes)
	case t.physical == format.FixedLenByteArray:
		unscaled = fromBigEndian(t.width)
	case t.kind == uintKind && t.width == 4:
		unscaled = integerToDecimal[uint32]
	case t.kind == uintKind:
		unscaled = integerToDecimal[uint64]
	case t.width == 4:
		unscaled = integerToDecimal[int32]
	default:
		unscaled = integerToDecimal[int64]
	}
	if t.kind == decimalKind && t.scale == want.Scale && t.precision <= want.Precision {
		return unscaled
	}
	factor := decimal128.GetScaleMultiplier(int(want.Scale - t.scale))
	above := decimal128.GetScaleMultiplier(int(want.Precision - want.Scale + t.scale))
	below := above.Negate()
	return unscaled.then(func(values []byte) error {
		out := view[decimal128.Num](values)
		for i, v := range out {
			if !v.Less(above) || !v.Greater(below) {
				return failf(ErrMismatch, "%s is out of range for %s", textconv.DecimalText(v, t.scale), want)
			}
			out[i] = v.Mul(factor)
		}
		return nil
	})
}

// keepNarrow gives a decimal that needs no scaling in 32 or 64 bits, if its type fits.
func (c *column) keepNarrow() {
	t := c.leaf.stored
	want, ok := c.valueType.(*arrow.Decimal128Type)
	if !ok || t.kind != decimalKind || t.scale != want.Scale || t.precision > want.Precision || want.Precision > int32(decimal.MaxPrecision[decimal.Decimal64]()) {
		return
	}
	switch {
	case t.physical == format.Int32 && want.Precision <= int32(decimal.MaxPrecision[decimal.Decimal32]()):
		c.convert, c.to, c.valueType = copyValues, 4, &arrow.Decimal32Type{Precision: want.Precision, Scale: want.Scale}
		return
	case t.physical == format.Int32:
		c.convert = widen[int32, int64]
	case t.physical == format.Int64:
		c.convert = copyValues
	case t.physical == format.FixedLenByteArray && t.width <= 8:
		c.convert = fromShortBigEndian(t.width)
	default:
		return
	}
	c.to, c.valueType = 8, &arrow.Decimal64Type{Precision: want.Precision, Scale: want.Scale}
}

// fromShortBigEndian reads two's complement numbers of up to 8 bytes as int64.
func fromShortBigEndian(width int) converter {
	return func(dst, src []byte) error {
		out, src := view[int64](dst), padded(src)
		for i := range out {
			out[i] = int64(binary.BigEndian.Uint64(src[i*width:])) >> (uint(64-8*width) & 63)
		}
		return nil
	}
}

func integerToDecimal[From int32 | int64 | uint32 | uint64](dst, src []byte) error {
	out := view[decimal128.Num](dst)
	for i, v := range view[From](src) {
		var high int64
		if v < 0 {
			high = -1
		}
		out[i] = decimal128.New(high, uint64(v))
	}
	return nil
}

func fromBigEndian(width int) converter {
	return func(dst, src []byte) (err error) {
		out := view[decimal128.Num](dst)
		for i := range out {
			if out[i], err = bigEndianDecimal(src[i*width:][:width]); err != nil {
				return err
			}
		}
		return nil
	}
}

// bigEndianDecimal reads a two's complement number of any length.
func bigEndianDecimal(b []byte) (decimal128.Num, error) {
	if len(b) == 0 {
		return decimal128.Num{}, corruptf("a decimal of no bytes")
	}
	sign := int64(int8(b[0])) >> 7
	for ; len(b) > decimalBytes; b = b[1:] {
		if b[0] != byte(sign) || int64(int8(b[1]))>>7 != sign {
			return decimal128.Num{}, failf(ErrMismatch, "a decimal of more than %d digits", decimal128.MaxPrecision)
		}
	}
	high := sign
	split := max(len(b)-8, 0)
	for _, digit := range b[:split] {
		high = high<<8 | int64(digit)
	}
	if len(b) >= 8 {
		return decimal128.New(high, binary.BigEndian.Uint64(b[split:])), nil
	}
	low := uint64(sign)
	for _, digit := range b {
		low = low<<8 | uint64(digit)
	}
	return decimal128.New(high, low), nil
}

func appendBigEndian(b []byte, n decimal128.Num) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, uint64(n.HighBits())), n.LowBits())
}
