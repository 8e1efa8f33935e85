package csvread

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/levee/levee/internal/format/textrows"
)

// collectRows fills r.rows with a batch of the block's records, and r.faults
// with what is wrong in their shape. Every row gets an end for every expected
// field. It stops before a record that ends the read, and returns its error.
func (r *Reader) collectRows() error {
	b := &r.block
	r.rows, r.faults, b.index.FieldEnds = r.rows[:0], r.faults[:0], b.index.FieldEnds[:b.found]
	limit := min(r.limit, b.position()+maxBlockBytes) // a long record leaves a larger block
	checkEscapes := r.needsEscapeCheck()
	for {
		if r.cfg.MinSpare == 0 && !checkEscapes {
			r.takePlainRows(limit)
		}
		if !b.more() || len(r.rows) == r.maxRows || b.position() >= limit {
			return nil
		}
		if err := r.takeRecord(b.next(), checkEscapes); err != nil {
			return err
		}
		if r.cfg.Mode == textrows.FailFast && len(r.faults) > 0 {
			return nil
		}
	}
}

// takePlainRows takes records for as long as they plainly need no closer look.
func (r *Reader) takePlainRows(limit int64) {
	b, d := &r.block, &r.cfg.Dialect
	if !b.valid {
		return
	}
	stop := uint32(min(limit-b.offset, int64(len(b.text))))
	suspect := b.nextAfterQuote(b.at.start)
	text, fieldEnds := b.text, b.index.FieldEnds
	recordEnds := b.index.RecordEnds[b.at.record:]
	recordEnds = recordEnds[:min(len(recordEnds), r.maxRows-len(r.rows))]
	r.rows = slices.Grow(r.rows, len(recordEnds))
	rows := r.rows[len(r.rows):][:len(recordEnds)]

	fields, maxBytes, separator, mark := uint32(len(r.cfg.Targets)), uint32(d.MaxRecordBytes), d.Separator[0], d.Comment
	start, field, n := b.at.start, b.at.field, 0
	for ; n < len(recordEnds); n++ {
		end, last := recordEnds[n], int(field+fields-1)
		if last >= len(fieldEnds) || fieldEnds[last] != end || start >= stop || end > suspect || end-start > maxBytes {
			break
		}
		if c := text[start]; c <= ' ' || c == separator || c == mark {
			break
		}
		rows[n] = row{start, field}
		start, field = end+1, field+fields
		if text[end] == '\r' && int(start) < len(text) && text[start] == '\n' {
			start++
		}
	}
	r.rows = r.rows[:len(r.rows)+n]
	b.at = cursor{start, field, b.at.record + n}
}

// nextAfterQuote returns the first offset from start on at which something
// follows a closing quote, or the end of the block.
func (b *block) nextAfterQuote(start uint32) uint32 {
	if i, _ := slices.BinarySearch(b.index.AfterQuote, start); i < len(b.index.AfterQuote) {
		return b.index.AfterQuote[i]
	}
	return uint32(len(b.text))
}

// takeRecord adds any record to the batch, skips it, or refuses it.
func (r *Reader) takeRecord(rec record, checkEscapes bool) error {
	b := &r.block
	if bad := b.checkLimits(rec); bad != nil {
		return bad
	}
	if skip, err := r.skips(rec); skip || err != nil {
		return err
	}
	if bad := b.checkEncoding(rec); bad != nil {
		return r.nameColumn(bad)
	}
	f, bad := r.checkShape(rec)
	if checkEscapes {
		if escape, found := r.checkEscapes(rec); found && (!bad || escape.verdict == Refuse) {
			f, bad = escape, true
		}
	}
	if bad {
		f.row = len(r.rows)
		r.faults = append(r.faults, f)
	}
	r.rows = append(r.rows, b.padRow(rec, len(r.cfg.Targets)))
	return nil
}

// padRow returns rec as a row of at least the given number of fields. A short
// one gets its own list of ends, in which the missing fields are empty.
func (b *block) padRow(rec record, fields int) row {
	if rec.fields >= fields {
		return rec.row
	}
	ends := b.index.FieldEnds
	padded := row{rec.start, uint32(len(ends))}
	ends = append(ends, ends[rec.field:][:rec.fields]...)
	for range fields - rec.fields {
		ends = append(ends, rec.end)
	}
	b.index.FieldEnds = ends
	return padded
}

// skips reports whether rec is no row at all, and counts it if so.
func (r *Reader) skips(rec record) (bool, error) {
	b := &r.block
	k, oneColumn := b.dialect.kindOf(b.raw(rec)), len(r.cfg.Targets) == 1
	switch {
	case k == comment:
		return true, nil
	case k == content, r.cfg.BlankRows == BlankKept && (k == bareSeparators || oneColumn):
		return false, nil
	case k == blank && (!oneColumn || r.cfg.BlankRows == BlankSkipped):
		r.progress.BlankLines++
		return true, nil
	}
	switch more, err := r.contentFollows(); {
	case err != nil:
		return false, err
	case more && k == blank:
		bad := b.rowError(rec.row, -1, reasonBlank)
		bad.Doubtful = true
		return false, bad
	case more:
		return false, nil
	case k == blank:
		r.progress.BlankLines++
	default:
		r.progress.BareSeparatorRows++
	}
	return true, nil
}

// checkShape finds a fault in the quotes or the number of fields of rec.
func (r *Reader) checkShape(rec record) (fault, bool) {
	b, want := &r.block, len(r.cfg.Targets)
	for at := b.nextAfterQuote(rec.start); at < rec.end && r.cfg.Unescaped == RaiseError; at = b.nextAfterQuote(at + 1) {
		ends := b.index.FieldEnds[rec.field:][:rec.fields]
		if i, _ := slices.BinarySearch(ends, at); len(trimSpaces(b.text[at:ends[i]])) > 0 {
			return fault{field: i, reason: reasonAfterQuote}, true
		}
	}
	fields := rec.fields
	for fields > want && b.isEmpty(rec.row, fields-1) {
		fields--
	}
	spare := rec.fields - want
	if fields == want && (spare >= r.cfg.MinSpare && spare <= r.cfg.MaxSpare || b.dialect.kindOf(b.raw(rec)) == bareSeparators) {
		return fault{}, false
	}
	noun := "fields"
	if want == 1 {
		noun = "field"
	}
	reason := fmt.Sprintf("expected %d %s, found %d", want, noun, rec.fields)
	if fields == want {
		if spare < r.cfg.MinSpare {
			reason = "the rows at the top of the file end in more separators than this one"
		}
		reason += "; if a value holds the separator, put it in quotes or set badRecordsPath to set such rows aside; " +
			"if separators at the end of a row mean nothing, set ignoreTrailingSeparators to true"
	} else if !b.dialect.Backslash && b.mayBeEscaped(rec) {
		reason += "; if a backslash escapes the separator or the line break after it, set backslashEscapes to true"
	}
	return fault{field: -1, reason: reason}, true
}

// mayBeEscaped reports a backslash before a separator of rec, or before the line end on either side of it.
func (b *block) mayBeEscaped(rec record) bool {
	raw, above := b.raw(rec), bytes.TrimRight(b.text[:rec.start], "\r\n")
	return bytes.Contains(raw, []byte(`\`+b.dialect.Separator)) || bytes.HasSuffix(raw, []byte(`\`)) || bytes.HasSuffix(above, []byte(`\`))
}

// isEmpty reports whether field i of r is spaces, or a pair of quotes.
func (b *block) isEmpty(r row, i int) bool {
	start, end := b.bounds(r, i)
	field := trimSpaces(b.text[start:end])
	return len(field) == 0 || len(field) == 2 && b.dialect.isQuoted(field) && field[1] == field[0]
}
