//go:build !purego

package textconv

import (
	"encoding/binary"
	"math"
	"strings"
)

// newLanes returns nil where a converter has no use for them.
func newLanes(conv converter) laneFunc {
	if !hasVectors {
		return nil
	}
	switch c := conv.(type) {
	case integers[int32]:
		return c.numberLanes(4, 0, math.MaxInt32)
	case integers[int64]:
		return c.numberLanes(8, 0, math.MaxInt64)
	case decimals:
		return c.numberLanes(16, c.scale, powersOfTen[min(c.precision, 18)]-1)
	case floats[float64]:
		if !c.hasDigitsInSpecials() {
			return c.numberLanes(asDouble, 0, 1e15-1)
		}
	case dates:
		return timeLanes(c.datePattern, 4, false)
	case timestamps:
		if c.zone.location == nil {
			return timeLanes(c.timestampPattern, 8, c.zoned)
		}
	}
	return nil
}

// A numberTarget tells the assembly what to make of numbers of up to 16 bytes.
type numberTarget struct {
	width   uint64 // of an integer in bytes, or asDouble
	scale   uint64 // the power of ten that an integer is multiplied by
	largest uint64 // of the digits, after that
	code    uint64 // the first two bytes, less the low bits of the second, of a number that is left
	point   byte
}

const asDouble = 0

func (r *rules) numberLanes(width, scale int, largest uint64) laneFunc {
	t := &numberTarget{width: uint64(width), scale: uint64(scale), largest: largest, code: math.MaxUint64, point: r.point}
	if r.inferred {
		t.code = '0' | '0'<<8
	}
	return func(data []byte, spans []Span, values []byte, missed []uint32) int {
		return numbersAVX2(data, spans, t, values, missed)
	}
}

// A timeLayout is a [fixedWidth] for the assembly.
type timeLayout struct {
	length, width uint64
	offset        int64 // in microseconds east of UTC
	// Text fits if, after exclusive or with template, no byte is above most.
	template, most [32]byte
	// These shuffle each half of the text to yyyyMMddHHmmss, and to eight digits of microseconds.
	fields, micros [2][16]byte
}

// timeLanes reads a pattern, or without one the ISO layout that a batch starts with.
func timeLanes(p *pattern, width uint64, zoned bool) laneFunc {
	var layout *timeLayout
	if p != nil {
		if p.fixed == nil {
			return nil
		}
		layout = newTimeLayout(p.fixed, width)
	}
	return func(data []byte, spans []Span, values []byte, missed []uint32) int {
		for i := 0; layout == nil && i < len(spans); i++ {
			if s := spans[i]; s.Start < s.End {
				layout = isoLayout(data, s, width, zoned)
				break
			}
		}
		if layout == nil {
			return missAll(missed[:len(spans)])
		}
		misses := timesAVX2(data, spans, layout, values, missed)
		if p == nil && misses == len(spans) {
			layout = nil
		}
		return misses
	}
}

// isoLayout returns the layout of a value, if the first pass of its type reads such values.
func isoLayout(data []byte, s Span, width uint64, zoned bool) *timeLayout {
	text, source, suffix, offset := view(data[s.Start:s.End]), "yyyy-MM-dd", "", int64(0)
	if width == 8 {
		if len(text) < lengthToSeconds || text[10] != ' ' && text[10] != 'T' {
			return nil
		}
		source, suffix = source+"'"+text[10:11]+"'HH:mm:ss", text[lengthToSeconds:]
		if digits, rest := cutDigits(strings.TrimPrefix(suffix, ".")); strings.HasPrefix(suffix, ".") && digits != "" {
			source, suffix = source+"."+strings.Repeat("S", len(digits)), rest
		}
	}
	if suffix != "" {
		ok := suffix == "Z"
		if len(suffix) == lengthOfOffset {
			offset, ok = offsetSeconds(binary.LittleEndian.Uint64(data[int(s.End)-lengthOfOffset:]))
		}
		if source += "'" + suffix + "'"; !ok || !zoned {
			return nil
		}
	}
	p, err := compilePattern("", source)
	if err != nil || p.fixed == nil {
		return nil
	}
	layout := newTimeLayout(p.fixed, width)
	layout.offset = offset * microsPerSecond
	return layout
}

func newTimeLayout(f *fixedWidth, width uint64) *timeLayout {
	l := &timeLayout{length: uint64(f.length), width: width}
	for i := range l.template {
		l.template[i], l.most[i] = byte(f.template[i/8]>>(i%8*8)), 0xff
		if i < f.length {
			l.most[i] = 0x7f - byte(f.limits[i/8]>>(i%8*8))
		}
		l.fields[i/16][i%16], l.micros[i/16][i%16] = 0x80, 0x80 // which gives a zero
	}
	place := func(shuffles *[2][16]byte, to int, of field, digits int) {
		for i := 0; i < digits && f.fields.has(of); i++ {
			from := f.at[of] + i
			shuffles[from/16][to+i] = byte(from % 16)
		}
	}
	place(&l.fields, 0, year, 4)
	for i, of := range []field{month, dayOfMonth, hourOfDay, minute, second} {
		place(&l.fields, 4+2*i, of, 2)
	}
	place(&l.micros, 2, fraction, min(f.fractionDigits, 6))
	return l
}

//go:noescape
func numbersAVX2(data []byte, spans []Span, target *numberTarget, values []byte, missed []uint32) int

//go:noescape
func timesAVX2(data []byte, spans []Span, layout *timeLayout, values []byte, missed []uint32) int
