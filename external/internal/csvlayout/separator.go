package csvlayout

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/levee/levee/internal/csvread"
)

// candidates are the separators that are detected, the default first.
const candidates = ",;\t|"

// A census counts, for each record, the candidates that stand outside quotes.
type census []recordCensus

type recordCensus struct {
	start  int
	counts [len(candidates)]int
}

// detectSeparator chooses among the candidates. The table settles the choice
// if it can; otherwise a separator must be the only one that gives every
// sampled record the same number of fields.
func detectSeparator(h *head, opts Options, table *table) (string, error) {
	c := takeCensus(h.buf, h.eof, opts.Dialect)
	for len(c) < 2 && !h.eof && len(h.buf) < maxHeadBytes && (len(c) == 0 || len(h.buf) < sampleBytes) {
		if err := h.fill(min(4*len(h.buf), maxHeadBytes)); err != nil {
			return "", err
		}
		c = takeCensus(h.buf, h.eof, opts.Dialect)
	}
	if len(c) == 0 {
		return ",", nil
	}
	found := c.inFirstRecord()
	if table != nil {
		fitting, err := table.fitting(h, c, found, opts)
		if err != nil {
			return "", err
		}
		if len(fitting) > 0 {
			found = fitting
		}
	}
	if steady := slices.DeleteFunc(slices.Clone(found), func(k int) bool { return !c.steady(k) }); len(steady) > 0 {
		found = steady
	}
	switch len(found) {
	case 0:
		return c.afterTitle(h, table)
	case 1:
		return candidate(found[0]), nil
	}
	return "", errorAt(0, "the fields could be separated by %q or by %q; set the option sep", candidate(found[0]), candidate(found[1]))
}

func candidate(k int) string { return candidates[k : k+1] }

// fitting returns those of found under which the first record suits the table.
// A first record that has no candidate is tried with the default.
func (t *table) fitting(h *head, c census, found []int, opts Options) ([]int, error) {
	if len(found) == 1 && (found[0] == 0 || len(t.columns) > 1) {
		return found, nil
	}
	if !slices.Contains(found, 0) {
		found = append([]int{0}, found...)
	}
	var fitting []int
	for _, k := range found {
		fits := c[0].counts[k]+1 == len(t.columns)
		if opts.Header == Present {
			d := opts.Dialect
			d.Separator = candidate(k)
			records, err := h.records(d)
			if _, unreadable := errors.AsType[*Error](err); err != nil && !unreadable {
				return nil, err
			}
			fits = len(records) > 0 && t.isHeader(records[0].Fields)
		}
		if fits {
			fitting = append(fitting, k)
		}
	}
	return fitting, nil
}

// afterTitle decides a file whose first record has no candidate: either it has
// one column, or a title stands above its header.
func (c census) afterTitle(h *head, table *table) (string, error) {
	last := c[len(c)-1]
	for k, n := range last.counts {
		run := 0
		for run < len(c) && c[len(c)-1-run].counts[k] == n {
			run++
		}
		if n == 0 || run < 2 || slices.ContainsFunc(c[:len(c)-run], func(r recordCensus) bool { return r.counts[k] >= n }) {
			continue
		}
		if table != nil {
			return candidate(k), nil // the columns will not match, and that error says more
		}
		above := head{buf: h.buf, lines: h.lines}
		above.drop(c[len(c)-run].start)
		return "", errorAt(0, "the file starts with one field to a line, but from line %d on %q divides each into %d; "+
			"set skipRows to %d if what is above is a title, or set sep if the file has one column", above.lines+1, candidate(k), n+1, above.lines)
	}
	return ",", nil
}

func (c census) inFirstRecord() (found []int) {
	for k, n := range c[0].counts {
		if n > 0 {
			found = append(found, k)
		}
	}
	return found
}

func (c census) steady(k int) bool {
	return !slices.ContainsFunc(c, func(r recordCensus) bool { return r.counts[k] != c[0].counts[k] })
}

// takeCensus covers the first whole records of text, other than blank lines and
// comments. Not knowing the separator, it lets a quote open after any candidate.
func takeCensus(text []byte, whole bool, d csvread.Dialect) (c census) {
	for at := 0; at < len(text) && len(c) < sampleRecords; at++ {
		record := recordCensus{start: at}
		comment := d.Comment != 0 && text[at] == d.Comment
		for fieldStart := true; at < len(text) && text[at] != '\n' && text[at] != '\r'; at++ {
			switch k := strings.IndexByte(candidates, text[at]); {
			case comment:
			case fieldStart && d.Quote != 0 && text[at] == d.Quote:
				at, fieldStart = closingQuote(text, at+1, d), false
			case k >= 0:
				record.counts[k]++
				fieldStart = true
			case text[at] != ' ':
				fieldStart = false
			}
		}
		if at >= len(text) && !whole {
			break
		}
		if !comment && len(bytes.Trim(text[record.start:min(at, len(text))], " \t")) > 0 {
			c = append(c, record)
		}
	}
	return c
}

// closingQuote returns the index of the quote that ends the field that at is in, or len(text).
func closingQuote(text []byte, at int, d csvread.Dialect) int {
	for ; at < len(text); at++ {
		escapes := d.Escape != 0 && text[at] == d.Escape && at+1 < len(text)
		if escapes && (text[at+1] == d.Quote || text[at+1] == d.Escape) {
			at++
		} else if text[at] == d.Quote {
			return at
		}
	}
	return len(text)
}
