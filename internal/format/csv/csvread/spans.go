package csvread

import (
	"slices"
	"unsafe"

	"github.com/levee/levee/internal/format/csv/csvscan"
	"github.com/levee/levee/internal/types/textconv"
)

// fieldSpans returns where in the block's buffer the value of one field of each
// row lies. Values that differ from their text are written after the block's
// text, where they stay until the next call.
func (r *Reader) fieldSpans(field int, isText bool) []textconv.Span {
	b, d := &r.block, &r.cfg.Dialect
	r.spans = slices.Grow(r.spans[:0], len(r.rows))[:len(r.rows)]
	b.rawSpans(r.spans, r.rows, field, isText)

	// The byte after the text may be a CR that is held for the next block.
	free := uint32(len(b.text) + 1)
	empty := textconv.Span{Start: free, End: free + uint32(copy(b.buf[free:], r.cfg.EmptyValue))}
	free = empty.End
	if r.cfg.EmptyValue == r.cfg.NullValue && !r.cfg.KeepEmpty {
		empty = textconv.Null
	}
	switch {
	case d.Backslash:
		r.decodeEscaped(field, free)
	case b.index.Quoting == csvscan.Irregular || d.TrimLeading || d.TrimTrailing:
		b.decodeAny(r.spans, empty, free)
	case b.index.Quoting == csvscan.Regular:
		b.decodeRegular(r.spans, empty, free)
	}
	if r.cfg.NULIsEmpty {
		for i, s := range r.spans {
			if s.End == s.Start+1 && b.buf[s.Start] == 0 {
				r.spans[i].End = s.Start
			}
		}
	}
	if r.cfg.NullValue != "" {
		markNulls(r.spans, b.buf, r.cfg.NullValue, isText)
	}
	return r.spans
}

// rawSpans finds a field of each row as it is written. Empty text is null, as any other type takes it to be.
func (b *block) rawSpans(spans []textconv.Span, rows []row, field int, isText bool) {
	spans = spans[:len(rows)]
	if field == 0 || len(rows) == 0 {
		ends := b.index.FieldEnds
		for i, r := range rows {
			spans[i] = spanOrNull(r.start, ends[r.field])
		}
		return
	}
	// Two ends in a row are a span, but for the separator at its start.
	ends, gap := b.index.FieldEnds[field-1:len(b.index.FieldEnds)-1], uint32(len(b.dialect.Separator))
	if !isText {
		for i, r := range rows {
			s := *(*textconv.Span)(unsafe.Pointer(&ends[r.field]))
			spans[i] = textconv.Span{Start: s.Start + gap, End: s.End}
		}
		return
	}
	for i, r := range rows {
		s := *(*textconv.Span)(unsafe.Pointer(&ends[r.field]))
		spans[i] = spanOrNull(s.Start+gap, s.End)
	}
}

// spanOrNull has no branch, as nulls come at random.
func spanOrNull(start, end uint32) textconv.Span {
	if start >= end {
		start = end + 1
	}
	return textconv.Span{Start: start, End: end}
}

// decodeRegular takes the quotes off the fields of a csvscan.Regular block.
func (b *block) decodeRegular(spans []textconv.Span, empty textconv.Span, free uint32) {
	buf, quote := b.buf, b.dialect.Quote
	for i, s := range spans {
		if s.Start > s.End || buf[s.Start] != quote {
			continue
		}
		inner := textconv.Span{Start: s.Start + 1, End: s.End - 1}
		if inner.Start == inner.End {
			inner = empty
		} else if b.index.Doubled(s.End) {
			n := uint32(csvscan.Undouble(buf[free:], buf[inner.Start:inner.End], quote))
			inner = textconv.Span{Start: free, End: free + n}
			free += n
		}
		spans[i] = inner
	}
}

// decodeAny trims and unquotes the fields of any block. A field with text after
// its closing quote, already noted as a fault, becomes null.
func (b *block) decodeAny(spans []textconv.Span, empty textconv.Span, free uint32) {
	d := &b.dialect
	for i, s := range spans {
		if s.Start > s.End {
			continue
		}
		start, end := d.trim(b.text, s.Start, s.End)
		field := b.text[start:end]
		if !d.isQuoted(field) {
			spans[i] = spanOrNull(start, end)
			continue
		}
		switch value, ok := d.unquote(b.buf[free:free], field); {
		case !ok:
			spans[i] = textconv.Null
		case len(value) == 0:
			spans[i] = empty
		default:
			spans[i] = textconv.Span{Start: free, End: free + uint32(len(value))}
			free = spans[i].End
		}
	}
}

// markNulls makes null the values that spell null. Spaces around them count in text only.
func markNulls(spans []textconv.Span, data []byte, null string, isText bool) {
	for i, s := range spans {
		if s.Start > s.End {
			continue
		}
		value := data[s.Start:s.End]
		if string(value) == null || !isText && string(trimSpaces(value)) == null {
			spans[i] = textconv.Null
		}
	}
}
