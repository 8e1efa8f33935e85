package structs

import (
	"slices"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/arrow/arrays"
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

// getScalar reads an array of a type that the shape goes with. It may be as stored.
func getScalar(s *shape, t arrow.DataType, arr arrow.Array, at path) getter {
	if get := getStored(s, arr); get != nil {
		return get
	}
	arr = arrays.Expand(arr, t)
	if codec := numberCodecs[s.goType.Kind()]; codec != nil {
		return codec.getter(arr, func(value any) error {
			if s.kind == floatKind {
				return at.errorf("%v does not fit %s exactly", value, s.goType)
			}
			return at.errorf("%v does not fit %s", value, s.goType)
		})
	}
	switch a := arr.(type) {
	case *array.Boolean:
		return loads(a, loadBooleans)
	case *array.Decimal128:
		return loads(a, loadDecimals)
	case *array.Date32:
		return loads(a.Values(), loadDates)
	case *array.Timestamp:
		return loads(a.Values(), loadTimestamps)
	}
	if arr.Len() == 0 { // it may have no offsets
		return nil
	}
	return (&textReader{s, textOf(arr), arrow.GetOffsets[int32](arr.Data(), 1), at}).get
}

// getStored gives nil for an array that is better expanded.
func getStored(s *shape, arr arrow.Array) getter {
	switch a := arr.(type) {
	case *array.Decimal32:
		if s.kind == decimalKind {
			return loads(narrowDecimals[decimal.Decimal32]{a.Values(), scaleOf(a)}, loadNarrowDecimals)
		}
	case *array.Decimal64:
		if s.kind == decimalKind {
			return loads(narrowDecimals[decimal.Decimal64]{a.Values(), scaleOf(a)}, loadNarrowDecimals)
		}
	case *array.Dictionary:
		codes, ok := a.Indices().(*array.Int32)
		if entries := a.Dictionary(); ok && s.kind == stringKind && entries.Len() <= a.Len() && len(textOf(entries)) <= blockBytes {
			words := make([]string, entries.Len())
			text, offsets := string(textOf(entries)), arrow.GetOffsets[int32](entries.Data(), 1)
			for i := range words {
				words[i] = text[offsets[i]:offsets[i+1]]
			}
			return loads(codedWords{codes.Values(), words}, loadWords)
		}
	}
	return nil
}

// loads makes a getter of a loop that cannot fail.
func loads[A any](values A, load func(dst slots, values A, first int, rows []int32)) getter {
	return func(dst slots, first int, rows []int32) error {
		load(dst, values, first, rows)
		return nil
	}
}

func loadBooleans(dst slots, a *array.Boolean, first int, rows []int32) {
	bits, offset := a.Data().Buffers()[1].Bytes(), uint(a.Data().Offset()+first)
	for _, row := range rows {
		bit := offset + uint(row)
		*slot[byte](dst, int(row)) = bits[bit/8] >> (bit % 8) & 1
	}
}

func scaleOf(a arrow.Array) int32 { return a.DataType().(arrow.DecimalType).GetScale() }

func loadDecimals(dst slots, a *array.Decimal128, first int, rows []int32) {
	values, scale := a.Values()[first:], scaleOf(a)
	for _, row := range rows {
		*slot[Decimal](dst, int(row)) = Decimal{values[row], scale}
	}
}

type narrowDecimals[N ~int32 | ~int64] struct {
	values []N
	scale  int32
}

func loadNarrowDecimals[N ~int32 | ~int64](dst slots, d narrowDecimals[N], first int, rows []int32) {
	for _, row := range rows {
		n := int64(d.values[first+int(row)])
		*slot[Decimal](dst, int(row)) = Decimal{decimal128.New(n>>63, uint64(n)), d.scale}
	}
}

func loadDates(dst slots, days []arrow.Date32, first int, rows []int32) {
	for _, row := range rows {
		*slot[time.Time](dst, int(row)) = time.Unix(int64(days[first+int(row)])*secondsPerDay, 0).UTC()
	}
}

func loadTimestamps(dst slots, micros []arrow.Timestamp, first int, rows []int32) {
	for _, row := range rows {
		*slot[time.Time](dst, int(row)) = time.UnixMicro(int64(micros[first+int(row)])).UTC()
	}
}

type codedWords struct {
	codes []int32
	words []string
}

func loadWords(dst slots, c codedWords, first int, rows []int32) {
	for _, row := range rows {
		*slot[string](dst, int(row)) = c.words[c.codes[first+int(row)]]
	}
}

func textOf(arr arrow.Array) []byte {
	if buffer := arr.Data().Buffers()[2]; buffer != nil {
		return buffer.Bytes()
	}
	return nil
}

// A textReader copies the bytes out of an array of strings or binaries.
type textReader struct {
	*shape
	text    []byte
	offsets []int32
	at      path
}

func (r *textReader) get(dst slots, first int, rows []int32) error {
	offsets := r.offsets[first:]
	if r.kind == byteArrayKind {
		for _, row := range rows {
			value, size := r.text[offsets[row]:offsets[row+1]], int(r.goType.Size())
			if len(value) != size {
				return r.at.errorf("%d bytes do not fit %s exactly", len(value), r.goType)
			}
			copy(unsafe.Slice(slot[byte](dst, int(row)), size), value)
		}
		return nil
	}
	for rows := range blocks(offsets, rows, 1) {
		start, end := spanOf(offsets, rows)
		if r.kind == stringKind {
			block := string(r.text[start:end])
			for _, row := range rows {
				*slot[string](dst, int(row)) = block[offsets[row]-start : offsets[row+1]-start]
			}
			continue
		}
		block := append([]byte{}, r.text[start:end]...)
		for _, row := range rows {
			*slot[[]byte](dst, int(row)) = slices.Clip(block[offsets[row]-start : offsets[row+1]-start])
		}
	}
	return nil
}
