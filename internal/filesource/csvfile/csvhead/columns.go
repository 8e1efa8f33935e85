package csvhead

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/levee/levee/internal/format/csv/csvread"
)

// Key returns what two spellings of one column's name have in common.
func Key(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// A table is the columns that a file must fit. A nil table takes any.
type table struct {
	columns []string
	index   map[string]int // by Key
}

func newTable(columns []string) *table {
	if columns == nil {
		return nil
	}
	t := &table{columns: columns, index: make(map[string]int, len(columns))}
	for i, name := range columns {
		t.index[Key(name)] = i
	}
	return t
}

// isHeader reports whether fields name some of the table's columns, and nothing else.
func (t *table) isHeader(fields []string) bool {
	named := 0
	for _, field := range fields {
		if _, ok := t.index[Key(field)]; ok {
			named++
		} else if !isBlank(field) {
			return false
		}
	}
	return named > 0
}

func (t *table) knowsAny(fields []string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { _, ok := t.index[Key(field)]; return ok })
}

func isBlank(field string) bool { return strings.TrimSpace(field) == "" }

func hasValue(field string) bool { return !isBlank(field) }

// positionalName is Spark's name for a column that has none.
func positionalName(i int) string { return "_c" + strconv.Itoa(i) }

func (h *Head) matchByName(header csvread.Record, t *table, opts Options) error {
	if err := h.checkTitle(header, t); err != nil {
		return err
	}
	named := header.Fields
	for n := len(named); n > 1 && isBlank(named[n-1]) && !h.usesField(n-1, t); n-- {
		named = named[:n-1] // a trailing separator
	}
	keepUnknown := opts.KeepUnknown && t != nil && t.knowsAny(named)
	seen := make(map[string]int, len(named))
	for i, field := range named {
		name := strings.TrimSpace(field)
		if name == "" {
			name = positionalName(i)
		}
		if first, ok := seen[Key(name)]; ok {
			return errorAt(header.Line, "columns %d and %d are both named %.80q; if this line is a row, set header to false; "+
				"if it is the header, rename one, or read by position: set header to false and skipRows to %d",
				first+1, i+1, name, header.Line)
		}
		seen[Key(name)] = i
		target, ok := i, true
		if t != nil {
			target, ok = t.index[Key(name)]
			ok = ok && (!opts.ExactCase || t.columns[target] == name)
		}
		if !ok && keepUnknown {
			target = -1
		} else if !ok {
			return t.unknownColumn(header, name)
		}
		h.Names, h.Targets = append(h.Names, name), append(h.Targets, target)
	}
	return h.checkSpelling(header.Line, t, opts.Needed)
}

// usesField reports whether the unnamed field i is a column: the table has it, or a row fills it.
func (h *Head) usesField(i int, t *table) bool {
	if t != nil {
		_, ok := t.index[positionalName(i)]
		return ok
	}
	return slices.ContainsFunc(h.Rows, func(r csvread.Record) bool { return i < len(r.Fields) && hasValue(r.Fields[i]) })
}

func (t *table) unknownColumn(header csvread.Record, name string) error {
	const shown = 12
	list := fmt.Sprintf("%.40q", t.columns[:min(len(t.columns), shown)])
	if len(t.columns) > shown {
		list += fmt.Sprintf(" and %d more", len(t.columns)-shown)
	}
	if i, ok := t.index[Key(name)]; ok {
		return errorAt(header.Line, "the column %.80q differs in case from the table's %.80q, and readerCaseSensitive is set", name, t.columns[i])
	}
	if !t.knowsAny(header.Fields) {
		return errorAt(header.Line, "the header, which starts with %.80q, names none of the table's columns %s; "+
			"set header to false if the file has none, or check the options sep and skipRows", name, list)
	}
	return errorAt(header.Line, "the column %.80q is not among the table's columns %s; set mergeSchema to add it, "+
		"or give a column list or a SELECT list that leaves it out", name, list)
}

// checkTitle refuses a first record that is a title or an export note: a later
// one is the table's header or, with no table, the later ones are wider.
func (h *Head) checkTitle(first csvread.Record, t *table) error {
	if t == nil {
		if i := h.afterNarrow(first); i >= 0 {
			below := h.Rows[i]
			return errorAt(first.Line, "this line names fewer columns than line %d fills; if it is a title, set skipRows to %d; "+
				"if it is the header, add the missing names; if it is a row, set header to false",
				below.Line, below.Line-1)
		}
		return nil
	}
	if t.isHeader(first.Fields) {
		return nil
	}
	if i := slices.IndexFunc(h.Rows, func(r csvread.Record) bool { return t.isHeader(r.Fields) }); i >= 0 {
		line := h.Rows[i].Line
		return errorAt(first.Line, "this looks like a title, since the header is on line %d; set skipRows to %d", line, line-1)
	}
	return nil
}

// afterNarrow returns the first row that fills more columns than first and is
// followed by rows as wide, or -1. Spreadsheets pad a title with separators.
func (h *Head) afterNarrow(first csvread.Record) int {
	i := slices.IndexFunc(h.Rows, func(r csvread.Record) bool { return width(r) > width(first) })
	if i < 0 {
		return -1
	}
	for i+1 < len(h.Rows) && len(h.Rows[i+1].Fields) > len(h.Rows[i].Fields) && width(h.Rows[i+1]) > width(h.Rows[i]) {
		i++
	}
	rest := h.Rows[i:]
	if len(rest) < 2 || slices.ContainsFunc(rest, func(r csvread.Record) bool { return len(r.Fields) != len(rest[0].Fields) }) {
		return -1
	}
	return i
}

// width counts the fields up to the last that has a value.
func width(r csvread.Record) int {
	n := len(r.Fields)
	for n > 0 && isBlank(r.Fields[n-1]) {
		n--
	}
	return n
}

func (h *Head) matchByPosition(header Header, t *table) error {
	first := h.Rows[0]
	n := len(first.Fields)
	if t != nil {
		// An empty field is a null in a row, and is not found in a header but at its end.
		if named := first.Fields[:width(first)]; header == Unstated && t.isHeader(named) && !slices.ContainsFunc(named, isBlank) && 2*len(named) > len(t.columns) {
			return errorAt(first.Line, "the first row spells the names of the table's columns; set the option header to true, or to false to load it as a row")
		}
		n = len(t.columns)
	}
	h.takeInOrder(n)
	return nil
}

// countSpareFields finds the trailing separators of the file: those of its header, or
// those that all its first rows have. On one row alone, they may come of a value that was split.
func (h *Head) countSpareFields() {
	fields := len(h.Targets)
	h.MaxSpare = max(len(h.Header.Fields)-fields, 0)
	var spare []int
	for _, row := range h.Rows {
		if n := len(row.Fields) - fields; n >= 0 && width(row) > 0 && !slices.Equal(row.Fields, h.Header.Fields) {
			spare = append(spare, n)
		}
	}
	if len(spare) == 0 || len(spare) == 1 && h.Dialect.Separator == "," {
		return
	}
	if n := slices.Min(spare); n > h.MaxSpare && slices.ContainsFunc(h.Rows, func(r csvread.Record) bool { return len(r.Fields) == fields+n && width(r) <= fields }) {
		h.MinSpare, h.MaxSpare = n, n
	}
}

func (h *Head) takeInOrder(fields int) {
	for i := range fields {
		h.Names, h.Targets = append(h.Names, positionalName(i)), append(h.Targets, i)
	}
}
