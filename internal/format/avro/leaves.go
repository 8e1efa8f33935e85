package avro

import (
	"math"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// bindLeaf takes schemas for which readsAs holds.
func (b binder) bindLeaf(stored, wanted *Schema, out array.Builder) step {
	switch out := out.(type) {
	case *array.BooleanBuilder:
		return func(in *input) { out.Append(in.boolean()) }
	case *array.Int32Builder:
		return func(in *input) { out.Append(int32(in.int())) }
	case *array.Int64Builder:
		return func(in *input) { out.Append(in.long()) }
	case *array.Float32Builder:
		number := b.numberOf(stored, wanted)
		return func(in *input) { out.Append(float32(number(in))) }
	case *array.Float64Builder:
		number := b.numberOf(stored, wanted)
		return func(in *input) { out.Append(number(in)) }
	case *array.StringBuilder:
		if stored.kind == "enum" {
			return b.enumStep(stored, wanted, out)
		}
		return textStep(out)
	case *array.BinaryBuilder:
		read := bytesOf(stored)
		return func(in *input) {
			if data := read(in); in.spend(len(data)) {
				out.Append(data)
			}
		}
	case *array.Decimal128Builder:
		return b.decimalStep(bytesOf(stored), wanted, out)
	case *array.Date32Builder:
		return b.dateStep(out)
	case *array.TimestampBuilder:
		return b.timestampStep(timestampUnits[wanted.logical], out)
	}
	return func(*input) { out.AppendNull() }
}

// numberOf is stricter than the specification, which lets a promotion round an integer.
func (b binder) numberOf(stored, wanted *Schema) func(*input) float64 {
	switch stored.kind {
	case "float":
		return (*input).float
	case "double":
		return (*input).double
	}
	narrow := wanted.kind == "float"
	return func(in *input) float64 {
		n := in.long()
		f := float64(n)
		if narrow {
			f = float64(float32(n))
		}
		if f >= 0x1p63 || int64(f) != n {
			in.fail(failf(ErrMismatch, "column %q has %d, which a %s would alter", b.path, n, wanted))
		}
		return f
	}
}

func bytesOf(stored *Schema) func(*input) []byte {
	if stored.kind == "fixed" {
		return func(in *input) []byte { return in.take(stored.size) }
	}
	return (*input).bytes
}

func textStep(out *array.StringBuilder) step {
	return func(in *input) {
		text := in.bytes()
		if !utf8.Valid(text) {
			in.fail(failf(ErrCorrupt, "the string %.80q is not UTF-8", text))
		}
		if in.spend(len(text)) {
			out.BinaryBuilder.Append(text)
		}
	}
}

func (b binder) enumStep(stored, wanted *Schema, out *array.StringBuilder) step {
	known := make(map[string]bool, len(wanted.symbols))
	for _, symbol := range wanted.symbols {
		known[symbol] = true
	}
	return func(in *input) {
		i, ok := in.index(len(stored.symbols))
		if !ok {
			return
		}
		symbol := stored.symbols[i]
		if !known[symbol] && wanted.absent != nil {
			symbol, _ = wanted.absent.json.(string)
		}
		if !known[symbol] {
			in.fail(failf(ErrMismatch, "column %q has the symbol %.80q", b.path, stored.symbols[i]))
		}
		if in.spend(len(symbol)) {
			out.Append(symbol)
		}
	}
}

func (b binder) decimalStep(read func(*input) []byte, wanted *Schema, out *array.Decimal128Builder) step {
	most, one := decimal128.GetMaxValue(wanted.precision).BigInt(), big.NewInt(1)
	var n, wrap big.Int
	return func(in *input) {
		digits := read(in)
		if n.SetBytes(digits); len(digits) > 0 && digits[0] >= 0x80 {
			n.Sub(&n, wrap.Lsh(one, uint(8*len(digits))))
		}
		if len(digits) == 0 || n.CmpAbs(most) > 0 {
			in.fail(failf(ErrMismatch, "column %q has a value that is not a %s", b.path, wanted))
		} else if n.IsInt64() {
			out.Append(decimal128.FromI64(n.Int64()))
		} else {
			out.Append(decimal128.FromBigInt(&n))
		}
	}
}

// Spark's legacy calendar agrees with Delta's from these on: 1582-10-15, and 1900 in any time zone.
const firstSureDay, firstSureMicro = -141_427, -25_567 * 86_400_000_000

func (b binder) legacyError(what string) error {
	return failf(ErrUnsupported, "column %q has %s in Spark's legacy calendar; rewrite the file with Spark's rebase mode set to CORRECTED", b.path, what)
}

func (b binder) dateStep(out *array.Date32Builder) step {
	return func(in *input) {
		day := in.int()
		if b.legacyCalendar && day < firstSureDay {
			in.fail(b.legacyError("a date before 1582-10-15"))
		}
		out.Append(arrow.Date32(day))
	}
}

func (b binder) timestampStep(unit time.Duration, out *array.TimestampBuilder) step {
	legacy := b.legacyCalendar && out.Type().(*arrow.TimestampType).TimeZone != ""
	return func(in *input) {
		v := in.long()
		switch {
		case unit == time.Millisecond && (v > math.MaxInt64/1000 || v < math.MinInt64/1000):
			in.fail(failf(ErrMismatch, "column %q has %d, which is out of range for a timestamp", b.path, v))
		case unit == time.Millisecond:
			v *= 1000
		case unit == time.Nanosecond && v%1000 < 0: // cut towards the past before 1970 too
			v = v/1000 - 1
		case unit == time.Nanosecond:
			v /= 1000
		}
		if legacy && v < firstSureMicro {
			in.fail(b.legacyError("a timestamp before 1900"))
		}
		out.Append(arrow.Timestamp(v))
	}
}
