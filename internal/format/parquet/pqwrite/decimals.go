package pqwrite

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/types/textconv"
)

// decimalWidth returns the fewest bytes that hold so many digits and a sign.
func decimalWidth(precision int32) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

func decimalOverflow(v decimal128.Num, t *arrow.Decimal128Type) error {
	return fmt.Errorf("%s does not fit decimal(%d,%d)", textconv.DecimalText(v, t.Scale), t.Precision, t.Scale)
}

// loadDecimals narrows decimals of at most 18 digits to integers.
func loadDecimals[T int32 | int64](sel selection, s *scratch) ([]T, error) {
	t := sel.data.DataType().(*arrow.Decimal128Type)
	largest := decimal128.GetMaxValue(t.Precision).LowBits()
	values := gather(&s.dense, valuesOf[decimal128.Num](sel.data)[sel.from:], sel)
	narrow := cast[T](resize(&s.converted, len(values)*sizeOf[T]()))[:len(values)]
	for i, v := range values {
		low := v.LowBits()
		if v.HighBits() != int64(low)>>63 || low+largest > 2*largest {
			return nil, decimalOverflow(v, t)
		}
		narrow[i] = T(low)
	}
	return narrow, nil
}

// wideDecimalEncoder writes decimals as big-endian byte strings of a fixed width.
type wideDecimalEncoder struct {
	dict           stringDictionary
	lowest, utmost decimal128.Num
	seen           bool
}

func (e *wideDecimalEncoder) weigh(_ arrow.ArrayData, from, to int) int {
	return (to - from) * e.dict.width
}

func (e *wideDecimalEncoder) dictionary() dictionary { return &e.dict }

func (e *wideDecimalEncoder) add(p *page, sel selection, s *scratch) error {
	values := gather(&s.dense, valuesOf[decimal128.Num](sel.data)[sel.from:], sel)
	if err := e.observe(values, sel.data.DataType().(*arrow.Decimal128Type)); err != nil {
		return err
	}
	if !p.indexed {
		p.plain = e.appendPlain(p.plain, values...)
		return nil
	}
	s.converted = e.appendPlain(s.converted[:0], values...)
	offsets := cast[int32](resize(&s.starts, 4*(len(values)+1)))
	for i := range offsets {
		offsets[i] = int32(i * e.dict.width)
	}
	e.dict.index(extend(&p.indices, len(values)), spans{s.converted, offsets[:len(values)], offsets[1:]})
	return nil
}

// observeEntries has nothing to add, as add observes every value.
func (e *wideDecimalEncoder) observeEntries(_, _ int) {}

func (e *wideDecimalEncoder) observe(values []decimal128.Num, t *arrow.Decimal128Type) error {
	if !e.seen {
		e.lowest, e.utmost, e.seen = values[0], values[0], true
	}
	for _, v := range values {
		if v.Less(e.lowest) {
			e.lowest = v
		} else if e.utmost.Less(v) {
			e.utmost = v
		}
	}
	switch largest := decimal128.GetMaxValue(t.Precision); {
	case largest.Less(e.utmost):
		return decimalOverflow(e.utmost, t)
	case e.lowest.Less(largest.Negate()):
		return decimalOverflow(e.lowest, t)
	}
	return nil
}

func (e *wideDecimalEncoder) appendPlain(dst []byte, values ...decimal128.Num) []byte {
	width := e.dict.width // 9 to 16
	out := extend(&dst, len(values)*width)
	for i, v := range values {
		b := out[i*width:][:width]
		binary.BigEndian.PutUint64(b, uint64(v.HighBits())<<(8*(16-width)))
		binary.BigEndian.PutUint64(b[width-8:], v.LowBits())
	}
	return dst
}

func (e *wideDecimalEncoder) takeBounds() bounds {
	if !e.seen {
		return bounds{}
	}
	e.seen = false
	return bounds{min: e.lowest, max: e.utmost, plainMin: e.appendPlain(nil, e.lowest), plainMax: e.appendPlain(nil, e.utmost)}
}
