package structs

import (
	"slices"
	"time"
	"unsafe"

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
		return func(dst slots, first int, rows []int32) error {
			for _, row := range rows {
				*slot[bool](dst, int(row)) = a.Value(first + int(row))
			}
			return nil
		}
	case *array.Decimal128:
		return getDecimals(a.Values(), a.DataType().(*arrow.Decimal128Type).Scale)
	case *array.Date32:
		return getDates(a.Values())
	case *array.Timestamp:
		return getTimestamps(a.Values())
	}
	return getText(s, arr.Data(), at)
}

func getDecimals(values []decimal128.Num, scale int32) getter {
	return func(dst slots, first int, rows []int32) error {
		for _, row := range rows {
			*slot[Decimal](dst, int(row)) = Decimal{values[first+int(row)], scale}
		}
		return nil
	}
}

func getDates(days []arrow.Date32) getter {
	return func(dst slots, first int, rows []int32) error {
		for _, row := range rows {
			*slot[time.Time](dst, int(row)) = time.Unix(int64(days[first+int(row)])*secondsPerDay, 0).UTC()
		}
		return nil
	}
}

func getTimestamps(micros []arrow.Timestamp) getter {
	return func(dst slots, first int, rows []int32) error {
		for _, row := range rows {
			*slot[time.Time](dst, int(row)) = time.UnixMicro(int64(micros[first+int(row)])).UTC()
		}
		return nil
	}
}

// getText copies the bytes out of an array of strings or binaries.
func getText(s *shape, data arrow.ArrayData, at path) getter {
	var text []byte
	if buffer := data.Buffers()[2]; buffer != nil {
		text = buffer.Bytes()
	}
	return func(dst slots, first int, rows []int32) error {
		offsets := arrow.GetOffsets[int32](data, 1)[first:]
		if s.kind == byteArrayKind {
			for _, row := range rows {
				value, size := text[offsets[row]:offsets[row+1]], int(s.goType.Size())
				if len(value) != size {
					return at.errorf("%d bytes do not fit %s exactly", len(value), s.goType)
				}
				copy(unsafe.Slice(slot[byte](dst, int(row)), size), value)
			}
			return nil
		}
		for rows := range blocks(offsets, rows, 1) {
			start, end := spanOf(offsets, rows)
			if s.kind == stringKind {
				block := string(text[start:end])
				for _, row := range rows {
					*slot[string](dst, int(row)) = block[offsets[row]-start : offsets[row+1]-start]
				}
				continue
			}
			block := append([]byte{}, text[start:end]...)
			for _, row := range rows {
				*slot[[]byte](dst, int(row)) = slices.Clip(block[offsets[row]-start : offsets[row+1]-start])
			}
		}
		return nil
	}
}
