package csvread

import (
	"bytes"
	"slices"

	"github.com/levee/levee/internal/format/csv/csvscan"
)

// GuessStart returns the offset of a likely record start in a window cut from
// the middle of a file whose records have the given number of fields. It
// reports false if it sees none. Use the guess as the limit of the range
// before it: it is proven when that range ends with Progress().Bytes == limit.
//
// The window's first line end is either inside quotes or outside. The window is
// read both ways, and the first boundary on which the readings agree is
// certain. Most quoted fields make them agree; if none does, the reading with
// fewer faults wins.
func GuessStart(window []byte, d Dialect, fields int) (int, bool) {
	d, err := d.resolve()
	window = bytes.TrimSuffix(window, []byte{'\r'}) // it may be half of a CRLF
	lineEnd := bytes.IndexAny(window, "\r\n")
	if err != nil || lineEnd < 0 {
		return 0, false
	}
	first := csvscan.NextLine(window, lineEnd)
	if d.Quote == 0 {
		return first, true
	}
	outside := readAs(window[first:], first, d, fields, false)
	inside := readAs(slices.Concat([]byte{d.Quote}, window[first:]), first-1, d, fields, true)
	for _, start := range inside.starts {
		if _, agreed := slices.BinarySearch(outside.starts, start); agreed {
			return start, true
		}
	}
	switch {
	case inside.sound > 0 && inside.faults < outside.faults:
		return inside.starts[0], true
	case outside.sound > 0:
		return first, true
	}
	return 0, false
}

// reading is one way to split a window into records.
type reading struct {
	starts []int
	sound  int // records with the right number of fields
	faults int // other records, and closing quotes that do not end a field
}

// readAs splits text, which is at offset in its window. If partial, the first
// record began before text and is not judged.
func readAs(text []byte, offset int, d Dialect, fields int, partial bool) reading {
	b := block{text: text}
	b.index.Scan(text, d.syntax())
	r := reading{faults: len(b.index.AfterQuote)}
	if !partial {
		r.starts = append(r.starts, offset)
	}
	for b.more() {
		rec := b.next()
		switch {
		case len(r.starts) == 0 || d.kindOf(b.raw(rec)) != content:
		case rec.fields == fields || rec.fields == fields+1 && bytes.HasSuffix(b.raw(rec), []byte(d.Separator)):
			r.sound++
		default:
			r.faults++
		}
		r.starts = append(r.starts, offset+int(b.at.start))
	}
	return r
}
