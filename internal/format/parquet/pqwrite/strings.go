package pqwrite

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
)

// spans are byte strings that lie in one buffer.
type spans struct {
	data         []byte
	starts, ends []int32
}

func (v spans) at(i int) []byte { return v.data[v.starts[i]:v.ends[i]] }

// prefixSize is how much of a string is handled as two machine words.
const prefixSize = 16

// prefix is the start of a string, padded with zeros. Unequal prefixes are
// ordered as their strings are.
type prefix struct{ high, low uint64 }

// prefixMasks keeps the first n bytes of a prefix.
var prefixMasks = func() (masks [prefixSize + 1]prefix) {
	for n := range masks {
		masks[n] = prefix{^(^uint64(0) >> (8 * n)), ^(^uint64(0) >> (8 * max(n-8, 0)))}
	}
	return masks
}()

// loadPrefix returns the prefix of the string of n bytes that b starts with.
func loadPrefix(b *[prefixSize]byte, n int) prefix {
	mask := &prefixMasks[min(uint(n), prefixSize)]
	return prefix{binary.BigEndian.Uint64(b[:8]) & mask.high, binary.BigEndian.Uint64(b[8:]) & mask.low}
}

func prefixOf(v []byte) prefix {
	if cap(v) >= prefixSize {
		return loadPrefix((*[prefixSize]byte)(v[:prefixSize]), len(v))
	}
	var padded [prefixSize]byte
	return loadPrefix(&padded, copy(padded[:], v))
}

// below returns 1 if p sorts before q, and else 0.
func (p prefix) below(q prefix) uint64 {
	_, borrow := bits.Sub64(p.low, q.low, 0)
	_, borrow = bits.Sub64(p.high, q.high, borrow)
	return borrow
}

// stringEncoder encodes strings and binary values.
type stringEncoder struct {
	text bool
	dict stringDictionary
	// The extremes are clipped to one byte more than a bound can have, which
	// keeps their order and shows that they were longer.
	lowest, utmost []byte
	seen           bool
}

func (e *stringEncoder) weigh(data arrow.ArrayData, from, to int) int {
	offsets := valuesOf[int32](data)
	return int(offsets[to]-offsets[from]) + 4*(to-from)
}

func (e *stringEncoder) dictionary() dictionary { return &e.dict }

func (e *stringEncoder) add(p *page, sel selection, s *scratch) error {
	offsets := valuesOf[int32](sel.data)[sel.from:]
	values := spans{starts: gather(&s.starts, offsets, sel), ends: gather(&s.ends, offsets[1:], sel)}
	if data := sel.data.Buffers()[2]; data != nil {
		// Words are loaded past the end of a value, but never past the buffer's length.
		values.data = data.Bytes()[:data.Len():data.Len()]
	}
	if !p.indexed {
		e.observe(values)
		p.plain = appendStrings(p.plain, values)
		return nil
	}
	known := e.dict.len()
	e.dict.index(extend(&p.indices, sel.count), values)
	e.observeEntries(known, e.dict.len())
	return nil
}

func (e *stringEncoder) observeEntries(from, to int) {
	for i := from; i < to; i++ {
		e.include(e.dict.value(uint32(i)))
	}
}

// observe widens the extremes to cover values.
func (e *stringEncoder) observe(values spans) {
	// Starting from both ends, values in either order seldom widen anything.
	lowest, utmost := values.at(0), values.at(len(values.starts)-1)
	if bytes.Compare(lowest, utmost) > 0 {
		lowest, utmost = utmost, lowest
	}
	low, high := prefixOf(lowest), prefixOf(utmost)
	for i := 1; i < len(values.starts); i++ {
		if i = skipBetween(values, i, low, high); i == len(values.starts) {
			break
		}
		v := values.at(i)
		switch p := prefixOf(v); {
		case high.below(p) == 1 || p == high && bytes.Compare(v, utmost) > 0:
			utmost, high = v, p
		case p.below(low) == 1 || p == low && bytes.Compare(v, lowest) < 0:
			lowest, low = v, p
		}
	}
	e.include(lowest)
	e.include(utmost)
}

// skipBetween passes over values, from i on, whose prefixes lie strictly between low and high.
func skipBetween(values spans, i int, low, high prefix) int {
	data, starts, ends := values.data, values.starts, values.ends[:len(values.starts)]
	for ; i < len(starts); i++ {
		start := int(starts[i])
		if start+prefixSize > len(data) {
			break
		}
		p := loadPrefix((*[prefixSize]byte)(data[start:start+prefixSize]), int(ends[i])-start)
		if low.below(p)&p.below(high) == 0 {
			break
		}
	}
	return i
}

func (e *stringEncoder) include(v []byte) {
	v = v[:min(len(v), maxBoundBytes+1)]
	if !e.seen || bytes.Compare(v, e.lowest) < 0 {
		e.lowest = append(e.lowest[:0], v...)
	}
	if !e.seen || bytes.Compare(v, e.utmost) > 0 {
		e.utmost = append(e.utmost[:0], v...)
	}
	e.seen = true
}

func (e *stringEncoder) takeBounds() bounds {
	if !e.seen {
		return bounds{}
	}
	e.seen = false
	return bounds{min: string(e.lowest), max: string(e.utmost), plainMin: lowerBound(e.lowest, e.text), plainMax: upperBound(e.utmost, e.text)}
}

// appendStrings appends the plain encoding of values: each after its length.
func appendStrings(dst []byte, values spans) []byte {
	// Short values are copied as a fixed stretch, whose excess the next overwrites.
	const stretch = 32
	data, starts, ends := values.data, values.starts, values.ends[:len(values.starts)]
	at := len(dst)
	extend(&dst, int(ends[len(ends)-1]-starts[0])+4*len(starts)+stretch)
	for i := range starts {
		start, n := int(starts[i]), int(ends[i]-starts[i])
		out := (*[4 + stretch]byte)(dst[at : at+4+stretch])
		binary.LittleEndian.PutUint32(out[:], uint32(n))
		if n <= stretch && start+stretch <= len(data) {
			in := (*[stretch]byte)(data[start : start+stretch])
			*(*[16]byte)(out[4:]), *(*[16]byte)(out[20:]) = [16]byte(in[:]), [16]byte(in[16:])
		} else {
			copy(dst[at+4:], data[start:start+n])
		}
		at += 4 + n
	}
	return dst[:at]
}
