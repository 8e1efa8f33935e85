package csvread

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// A Verdict says what becomes of a row that can be read, but may not be data.
type Verdict int

const (
	Keep   Verdict = iota
	Omit           // leave it out, and count it in Progress.Omitted
	Doubt          // end the read, unless the Mode drops the row for a fault
	Refuse         // end the read
)

// Checks have a caller judge the few rows that may be misread. The Reader finds
// them without looking at the fields of the others. Any function may be nil. A
// reason that is not empty, from those that give no Verdict, refuses the row.
type Checks struct {
	// Row judges the records at Offsets, which ascend; the last record of the source;
	// and those whose first value is one of Names or starts with one of Words,
	// in any case. It may be asked about others.
	Row          func(rec Record, last bool) (v Verdict, reason string, err error)
	Offsets      []int64
	Names, Words []string

	// Lines judges a record whose lines would each be a row, were the quotes
	// around one field data. It gets those rows.
	Lines func(rows [][]string) (reason string, err error)

	// Grouped judges the first value such as 12.500 in each of GroupedFields.
	Grouped       func(field int, value string) (reason string, err error)
	GroupedFields []int

	// Backslash judges each field that has a backslash, as it is written.
	Backslash func(field []byte, quoted bool) (reason string)
}

// A leadFilter tells by two bytes that most records start with no name or word of the Checks.
type leadFilter struct {
	pairs   [1 << 16 / 64]uint64
	skipped [256]bool // may come before the first value
}

const byteOrderMark = "\uFEFF"

// foldedPair is the same for both cases of an ASCII letter.
func foldedPair(text []byte) uint16 { return binary.LittleEndian.Uint16(text) | 0x2020 }

func (f *leadFilter) reset(s *Checks, d *Dialect) {
	*f = leadFilter{}
	for _, c := range []byte{' ', '\t', d.Quote, d.Separator[0]} {
		f.skipped[c] = true
	}
	add := func(text ...byte) { f.pairs[foldedPair(text)/64] |= 1 << (foldedPair(text) % 64) }
	for _, lead := range slices.Concat(s.Names, s.Words, []string{byteOrderMark}) {
		if len(lead) > 1 {
			add([]byte(lead)...)
			add([]byte(strings.ToUpper(lead) + " ")...)
		} else if lead != "" {
			for _, next := range []byte{' ', '\t', '\r', '\n', d.Quote, d.Separator[0]} {
				add(lead[0], next)
			}
		}
	}
}

// runChecks adds to r.faults the verdicts on r.rows. Unless mayEnd is set,
// a record is known to lie between them and the cursor.
func (r *Reader) runChecks(mayEnd bool) error {
	s, b := r.cfg.Checks, &r.block
	if s == nil || len(r.rows) == 0 {
		return nil
	}
	if s.Lines != nil && b.index.Lines > len(b.index.RecordEnds) && len(r.cfg.Targets) > 1 {
		if err := r.checkLines(); err != nil {
			return err
		}
	}
	if s.Backslash != nil && bytes.IndexByte(b.text, '\\') >= 0 {
		r.checkBackslashes()
	}
	if err := r.checkGrouped(); err != nil || s.Row == nil {
		return err
	}
	return r.checkRows(mayEnd)
}

func (r *Reader) refuse(row int, reason string) {
	if reason != "" {
		r.faults = append(r.faults, fault{row: row, field: -1, reason: reason, verdict: Refuse})
	}
}

func (r *Reader) checkRows(mayEnd bool) error {
	s, b := r.cfg.Checks, &r.block
	more, err := r.contentFollows()
	if err != nil {
		return err
	}
	more, r.suspects = more || !mayEnd, r.suspects[:0]
	for i, row := range r.rows {
		at := row.start
		for r.leads.skipped[b.buf[at]] { // the line end stops it
			at++
		}
		if pair := foldedPair(b.buf[at:]); r.leads.pairs[pair/64]&(1<<(pair%64)) != 0 && r.startsWithLead(b.text[at:]) {
			r.suspects = append(r.suspects, i)
		}
	}
	first, _ := slices.BinarySearch(s.Offsets, b.offset+int64(r.rows[0].start))
	for _, offset := range s.Offsets[first:] {
		i, found := slices.BinarySearchFunc(r.rows, offset-b.offset, func(r row, at int64) int { return int(min(max(int64(r.start)-at, -1), 1)) })
		if found {
			r.suspects = append(r.suspects, i)
		} else if i == len(r.rows) {
			break
		}
	}
	if !more {
		r.suspects = append(r.suspects, len(r.rows)-1)
	}
	slices.Sort(r.suspects)
	for _, i := range slices.Compact(r.suspects) {
		rec, _ := b.export(b.recordOf(r.rows[i])) // a fault in its quotes is noted already
		verdict, reason, err := s.Row(rec, !more && i == len(r.rows)-1)
		if err != nil {
			return err
		}
		if verdict != Keep {
			r.faults = append(r.faults, fault{row: i, field: -1, reason: reason, verdict: verdict})
		}
	}
	return nil
}

// startsWithLead reports whether text, which has a line end, starts with a name or a word of the Checks.
func (r *Reader) startsWithLead(text []byte) bool {
	starts := func(lead string) bool {
		return len(text) > len(lead) && bytes.EqualFold(text[:len(lead)], []byte(lead))
	}
	for _, name := range r.cfg.Checks.Names {
		if starts(name) {
			if c := bytes.TrimLeft(text[len(name):], " ")[0]; r.leads.skipped[c] || c == '\r' || c == '\n' {
				return true
			}
		}
	}
	return starts(byteOrderMark) || slices.ContainsFunc(r.cfg.Checks.Words, func(word string) bool {
		return starts(word) && text[len(word)]|0x20-'a' >= 26
	})
}

func (r *Reader) checkLines() error {
	b, width := &r.block, len(r.cfg.Targets)+r.cfg.MinSpare
	separator := []byte(b.dialect.Separator)
	lineEnd := byte('\n')
	if bytes.IndexByte(b.text, lineEnd) < 0 {
		lineEnd = '\r'
	}
	ends := b.index.RecordEnds
	for i, row := range r.rows {
		for ends[0] < row.start {
			ends = ends[1:]
		}
		raw := b.text[row.start:ends[0]]
		n := bytes.IndexByte(raw, lineEnd)
		// Cheap tests first: in a file of real text, every row comes this far.
		if n < 0 || bytes.Count(raw, separator) < 2*(width-1) {
			continue
		}
		if rows := b.linesAsRows(b.recordOf(row), row.start+uint32(n), width); rows != nil {
			reason, err := r.cfg.Checks.Lines(rows)
			if err != nil || reason != "" {
				r.refuse(i, reason)
				return err
			}
		}
	}
	return nil
}

// linesAsRows splits rec as if the quotes around the field that holds text[at] were
// data. It returns nil unless the first and last lines, and most others, then have width fields.
func (b *block) linesAsRows(rec record, at uint32, width int) (rows [][]string) {
	field, _ := slices.BinarySearch(b.index.FieldEnds[rec.field:][:rec.fields], at)
	start, end := b.trimmed(rec.row, field)
	text, separator := b.text[start:end], []byte(b.dialect.Separator)
	if !b.dialect.isQuoted(text) {
		return nil
	}
	first, last := text[:bytes.IndexAny(text, "\r\n")], text[bytes.LastIndexAny(text, "\r\n"):]
	if field+bytes.Count(first, separator)+1 != width || bytes.Count(last, separator)+rec.fields-field != width {
		return nil
	}
	isProse := !b.dialect.TrimLeading && 2*bytes.Count(text, append(separator, ' ')) > bytes.Count(text, separator)
	if !isSpace(separator[0]) && (isProse || bytes.Contains(text[1:len(text)-1], []byte{b.dialect.Quote, b.dialect.Quote})) {
		return nil // an address, say, or the work of a writer that knows how to quote
	}
	lines := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\r' || c == '\n' })
	whole, _ := b.export(rec)
	for i, line := range lines {
		fields := strings.Split(line, b.dialect.Separator)
		if i == 0 {
			fields = slices.Concat(whole.Fields[:field], fields)
		} else if i == len(lines)-1 {
			fields = append(fields, whole.Fields[field+1:]...)
		}
		if len(fields) == width {
			rows = append(rows, fields)
		}
	}
	if 2*len(rows) <= len(lines) {
		return nil
	}
	return rows
}

// IsGrouped reports whether a number such as 12.500 could have a point between its thousands.
func IsGrouped(text []byte) bool {
	n := len(text) - len(".500")
	if n < 1 || text[n] != '.' {
		return false
	}
	whole := bytes.TrimLeft(text[:n], "+-")
	const digits = "0123456789"
	return len(whole) > 0 && len(whole) <= 3 && whole[0] != '0' && len(bytes.Trim(whole, digits))+len(bytes.Trim(text[n+1:], digits)) == 0
}

func (r *Reader) checkGrouped() error {
	for k := 0; k < len(r.grouped); k++ {
		field := r.grouped[k]
		for i, s := range r.fieldSpans(field, false) {
			if s.Start >= s.End || !IsGrouped(trimSpaces(r.block.buf[s.Start:s.End])) {
				continue
			}
			reason, err := r.cfg.Checks.Grouped(field, string(r.block.buf[s.Start:s.End]))
			if err != nil {
				return err
			}
			r.refuse(i, reason)
			r.grouped, k = slices.Delete(r.grouped, k, k+1), k-1
			break
		}
	}
	return nil
}

func (r *Reader) checkBackslashes() {
	b := &r.block
	for i := 0; i < len(r.rows); i++ {
		n := bytes.IndexByte(b.text[r.rows[i].start:], '\\')
		if n < 0 {
			return
		}
		for at := r.rows[i].start + uint32(n); i+1 < len(r.rows) && r.rows[i+1].start <= at; {
			i++
		}
		row := r.rows[i]
		rec := b.recordOf(row)
		for field := range rec.fields {
			start, end := b.trimmed(row, field)
			if text := b.text[start:end]; bytes.IndexByte(text, '\\') >= 0 && string(text) != r.cfg.NullValue {
				r.refuse(i, r.cfg.Checks.Backslash(text, b.dialect.isQuoted(text)))
			}
		}
	}
}
