package csvhead

import (
	"errors"
	"slices"

	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/format/csv/csvscan"
)

// Separators are the candidates that are detected, the default first.
const Separators = ",;\t|\x01"

const censusRecords = 100

// A census counts, for each record, the candidates that stand outside quotes.
type census []recordCensus

type recordCensus struct {
	start  int
	counts [len(Separators)]int
}

// detectSeparator chooses among the candidates. The table settles the choice
// if it can; otherwise a separator must be the only one that gives every
// sampled record the same number of fields.
func detectSeparator(w *window, opts Options, table *table) (string, error) {
	c, err := w.census(opts.Dialect)
	if err != nil {
		return "", err
	}
	if len(c) == 0 {
		return ",", nil
	}
	found := c.inFirstRecord()
	if table != nil {
		fitting, err := table.fitting(w, c, found, opts)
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
	// A title has no separator, or one that the rows do not bear out.
	last := c[len(c)-1]
	if len(found) == 0 || opts.Header == Present && !slices.ContainsFunc(found, func(k int) bool { return last.counts[k] == c[0].counts[k] }) {
		if k, first, ok := c.belowTitle(); ok && table != nil && opts.Header == Present {
			return candidate(k), nil // the columns will not match, and that error says more
		} else if ok {
			return "", titleError(w, k, first)
		}
	}
	switch len(found) {
	case 0:
		return ",", nil
	case 1:
		return candidate(found[0]), nil
	}
	return "", errorAt(0, "the fields could be separated by %q or by %q; set the option sep", candidate(found[0]), candidate(found[1]))
}

func candidate(k int) string { return Separators[k : k+1] }

// fitting returns those of found under which the first record suits the table.
// A first record that has no candidate is tried with the default.
func (t *table) fitting(w *window, c census, found []int, opts Options) ([]int, error) {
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
			records, err := w.records(d)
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

// belowTitle looks for a candidate that the first record lacks, and that divides
// all records from some point on alike. It returns the first of those.
func (c census) belowTitle() (k int, first recordCensus, ok bool) {
	const convincing = 10 // records, however many lie above them
	for k, n := range c[len(c)-1].counts {
		above := len(c)
		for above > 0 && c[above-1].counts[k] == n {
			above--
		}
		alike := len(c) - above
		if n > 0 && c[0].counts[k] == 0 && alike >= max(2, min(above, convincing)) &&
			!slices.ContainsFunc(c[:above], func(r recordCensus) bool { return r.counts[k] >= n }) {
			return k, c[above], true
		}
	}
	return 0, recordCensus{}, false
}

func titleError(w *window, k int, first recordCensus) error {
	above := w.lines + int64(csvscan.CountLines(w.buf[:first.start]))
	return errorAt(0, "%q divides each line into %d fields, but only from line %d on; set skipRows to %d if what is above is a title, or else set sep",
		candidate(k), first.counts[k]+1, above+1, above)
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

// census widens the window until it holds a record, and two if they are near.
func (w *window) census(d csvread.Dialect) (census, error) {
	for {
		c := takeCensus(w.buf, w.eof, d)
		if w.eof || len(c) > 1 || len(c) > 0 && len(w.buf) >= sampleBytes || len(w.buf) >= maxHeadBytes {
			return c, nil
		}
		if err := w.widen(); err != nil {
			return nil, err
		}
	}
}

// takeCensus covers the first whole records of text, other than blank lines and
// comments. Not knowing the separator, it lets a quote open after any candidate.
func takeCensus(text []byte, whole bool, d csvread.Dialect) census {
	c := make(census, 0, censusRecords)
	var marked [256]bool
	for _, mark := range []byte(Separators + " \\\r\n") {
		marked[mark] = true
	}
	marked[d.Quote] = true
	for at := 0; at < len(text) && len(c) < censusRecords; at++ {
		record := recordCensus{start: at}
		comment := d.Comment != 0 && text[at] == d.Comment
		for fieldStart := true; at < len(text) && text[at] != '\n' && text[at] != '\r'; at++ {
			if !marked[text[at]] {
				for fieldStart = false; at+1 < len(text) && !marked[text[at+1]]; {
					at++
				}
				continue
			}
			switch k := slices.Index([]byte(Separators), text[at]); {
			case comment:
			case d.Backslash && text[at] == '\\':
				at, fieldStart = at+1, false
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
		if !comment && slices.ContainsFunc(text[record.start:min(at, len(text))], func(c byte) bool { return c != ' ' && c != '\t' }) {
			c = append(c, record)
		}
	}
	return c
}

// closingQuote returns the index of the quote that ends the field that at is in, or len(text).
func closingQuote(text []byte, at int, d csvread.Dialect) int {
	for ; at < len(text); at++ {
		escapes := d.Escape != 0 && text[at] == d.Escape && at+1 < len(text)
		if d.Backslash && text[at] == '\\' || escapes && (text[at+1] == d.Quote || text[at+1] == d.Escape) {
			at++
		} else if text[at] == d.Quote {
			return at
		}
	}
	return len(text)
}
