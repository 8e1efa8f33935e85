package csvscan

import (
	"math/bits"
	"slices"
)

const (
	wordBytes  = 64  // bytes described by one mask
	stripWords = 128 // masks worked on together; they stay in the first-level cache
	stripBytes = stripWords * wordBytes
)

// masks marks the meaningful bytes of a word, the first byte in the lowest bit.
// The assembly depends on its layout.
type masks struct{ separator, quote, cr, lf uint64 }

// strip holds the masks of consecutive words.
type strip struct {
	raw                   [stripWords]masks
	fieldEnds, recordEnds [stripWords]uint64
}

// carry is what a word needs to know of the byte before it. Each is 0 or 1.
type carry struct {
	cr        uint64 // it was a CR
	delimiter uint64 // it was a separator, CR or LF, or there was none
	closer    uint64 // it was a closing quote
	inQuotes  uint64 // it was inside quotes
	doubled   uint64 // its field has had a doubled quote
}

func (x *Index) scanWords(data []byte, separator, quote byte) {
	if x.strip == nil {
		x.strip = new(strip)
	}
	words := (len(data) + wordBytes - 1) / wordBytes
	x.doubled = slices.Grow(x.doubled, words)[:words]
	c := carry{delimiter: 1}
	for base := 0; base < len(data); base += stripBytes {
		text := data[base:min(base+stripBytes, len(data))]
		raw, ascii, quotes := x.strip.classify(text, separator, quote)
		x.ASCII = x.ASCII && ascii
		if quote != 0 && (quotes || c.inQuotes|c.closer|c.doubled != 0) {
			x.Quoting = Regular
			c = x.resolveQuoted(raw, base, c)
		} else {
			c = x.resolveBare(raw, base, c)
		}
		x.FieldEnds = appendOffsets(x.FieldEnds, x.strip.fieldEnds[:len(raw)], base)
		x.RecordEnds = appendOffsets(x.RecordEnds, x.strip.recordEnds[:len(raw)], base)
	}
	x.InQuotes = c.inQuotes != 0
	if n := len(x.AfterQuote); n > 0 && int(x.AfterQuote[n-1]) == len(data) {
		x.AfterQuote = x.AfterQuote[:n-1] // what follows the block is unknown
	}
	if len(x.AfterQuote) > 0 {
		x.Quoting = Irregular
	}
}

// classify makes the masks of text, which may end in a partial word.
func (s *strip) classify(text []byte, separator, quote byte) (raw []masks, ascii, quotes bool) {
	whole, rest := len(text)/wordBytes, len(text)%wordBytes
	ascii, quotes = classify(s.raw[:whole], text, separator, quote)
	if rest == 0 {
		return s.raw[:whole], ascii, quotes
	}
	var last [wordBytes]byte
	copy(last[:], text[whole*wordBytes:])
	lastASCII, lastQuotes := classify(s.raw[whole:whole+1], last[:], separator, quote)
	s.raw[whole].separator &= 1<<rest - 1 // the separator may be NUL, as the filling is
	return s.raw[:whole+1], ascii && lastASCII, quotes || lastQuotes
}

// resolveBare finds the ends in a strip that no quote touches.
func (x *Index) resolveBare(raw []masks, base int, c carry) carry {
	s, cr, lines := x.strip, c.cr, 0
	for i := range raw[:min(len(raw), stripWords)] {
		m := &raw[i]
		lineEnds := m.cr | m.lf&^(m.cr<<1|cr)
		cr = m.cr >> 63
		s.fieldEnds[i], s.recordEnds[i] = m.separator|lineEnds, lineEnds
		lines += bits.OnesCount64(lineEnds)
	}
	x.Lines += lines
	clear(x.doubled[base/wordBytes:][:len(raw)])
	last := raw[len(raw)-1]
	return carry{cr: cr, delimiter: (last.separator | last.cr | last.lf) >> 63}
}

// resolveQuoted finds the ends in a strip, leaving out those inside quotes.
//
// The parity of the quotes so far says which bytes are inside. A doubled quote
// counts as closing and reopening. That is right up to the first quote that
// would open anywhere but after a delimiter or a closing quote: that one is
// data, so it is struck from the mask and the parity is taken again.
func (x *Index) resolveQuoted(raw []masks, base int, c carry) carry {
	s, doubled, lines := x.strip, x.doubled[base/wordBytes:][:len(raw)], 0
	cr, delimiter, closer, inQuotes, pending := c.cr, c.delimiter, c.closer, c.inQuotes, c.doubled
	for i := range raw {
		m := &raw[i]
		delimiters, quotes := m.separator|m.cr|m.lf, m.quote
		var inside, afterCloser uint64
		for {
			inside = prefixParity(quotes) ^ -inQuotes
			afterCloser = (quotes&^inside)<<1 | closer
			stray := quotes & inside &^ (delimiters<<1 | delimiter | afterCloser)
			if stray == 0 {
				break
			}
			quotes ^= stray & -stray
		}
		delimiter, closer, inQuotes = delimiters>>63, (quotes&^inside)>>63, inside>>63
		for text := afterCloser &^ (delimiters | quotes); text != 0; text &= text - 1 {
			x.AfterQuote = append(x.AfterQuote, uint32(base+i*wordBytes+bits.TrailingZeros64(text)))
		}

		lineEnds := m.cr | m.lf&^(m.cr<<1|cr)
		cr = m.cr >> 63
		lines += bits.OnesCount64(lineEnds)
		fieldEnds := (m.separator | lineEnds) &^ inside
		s.fieldEnds[i], s.recordEnds[i] = fieldEnds, lineEnds&^inside

		// Adding a bit to a field's run of ones carries it to the field's end.
		var sum uint64
		sum, pending = bits.Add64(^fieldEnds, afterCloser&quotes, pending)
		doubled[i] = sum & fieldEnds
	}
	x.Lines += lines
	return carry{cr: cr, delimiter: delimiter, closer: closer, inQuotes: inQuotes, doubled: pending}
}

// prefixParity sets each bit that has an odd number of set bits at or below it.
func prefixParity(m uint64) uint64 {
	m ^= m << 1
	m ^= m << 2
	m ^= m << 4
	m ^= m << 8
	m ^= m << 16
	return m ^ m<<32
}

// appendOffsets appends the offset of every set bit of words, which describe
// the bytes from base on. dst holds the offsets before base.
func appendOffsets(dst []uint32, words []uint64, base int) []uint32 {
	n := len(dst)
	dst = slices.Grow(dst, len(words)*wordBytes)
	usual := min(n*(wordBytes+wordBytes/8)/max(base, 1)+1, wordBytes)
	return dst[:n+flatten(dst[n:cap(dst)], words, uint32(base), usual)]
}
