package plan

import (
	"strconv"
	"strings"
)

// maxNesting keeps the SQL's SELECTs within the depth that DuckDB takes.
const maxNesting = 240

// maxJoined bounds the joins and subqueries that DuckDB plans together. That takes cubic time, and
// goes on after a timeout. Several smaller groups may take as long in all.
const maxJoined = 256

// An output is the SQL being written.
type output struct {
	strings.Builder
	*planner
	at    int // for errors
	depth int
	// joined counts the joins in the group being written, and joinWork sums the squares of all such counts.
	joined, joinWork int
}

func (out *output) countJoins(joins int) {
	for range joins {
		out.joinWork += out.joined * (out.joined + 1)
		if out.joined++; 3*out.joinWork > maxJoined*maxJoined*maxJoined {
			out.fail(out.at, "the query has too many subqueries, and joins without ON or USING: about %d can be planned together", maxJoined)
		}
	}
}

// apart writes what DuckDB plans by itself, and gives its joins.
func (out *output) apart(write func()) (joins int) {
	around := out.joined
	out.joined = 0
	write()
	joins, out.joined = out.joined, around
	return joins
}

func (out *output) print(texts ...string) {
	for _, text := range texts {
		out.WriteString(text)
	}
	if out.Len() > maxSQL {
		out.fail(out.at, "the query is too large: its translation exceeds %d MiB", maxSQL>>20)
	}
}

// separator is what comes before the i-th entry of a list.
func separator(i int, first string) string {
	if i == 0 {
		return first
	}
	return ", "
}

func nameList(columns []*column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name()
	}
	return strings.Join(names, ", ")
}

// spareName names a column that nothing reads, since SQL has no rows without columns.
func (out *output) spareName() string { return out.newColumn(nil).name() }

func (out *output) tableName() string { return "t" + strconv.Itoa(out.nextID()) }

func (out *output) parenthesized(write func()) {
	if out.depth++; out.depth > maxNesting {
		out.fail(out.at, "the query is nested too deeply")
	}
	out.print("(")
	write()
	out.print(")")
	out.depth--
}

// subselect writes a query as an item of FROM.
func (out *output) subselect(write func()) {
	out.parenthesized(write)
	out.print(" AS ", out.tableName())
}

func (out *output) from(op operator) {
	out.print(" FROM ")
	op.write(out)
}

// expression writes an expression's SQL, with its subqueries for their markers.
func (out *output) expression(sql string) {
	for {
		before, rest, found := strings.Cut(sql, out.marker)
		if out.print(before); !found {
			return
		}
		number, after, _ := strings.Cut(rest, "_")
		sub := out.subqueries[must(strconv.Atoi(number))]
		out.countJoins(1)
		out.parenthesized(func() { out.query(sub.op, sub.columns) })
		sql = after
	}
}

func (out *output) definitions(columns []*column) {
	for i, c := range columns {
		out.print(separator(i, ""))
		out.expression(c.fenced())
		out.print(" AS ", c.name())
	}
}

// query writes a whole query that gives some of an operator's columns.
func (out *output) query(op operator, columns []*column) {
	if w, ok := op.(*with); ok {
		w.writeClause(out)
		op = w.body
	}
	out.selectFrom(op, columns)
}

// selectFrom is query where WITH cannot stand. An ORDER BY stays outermost.
func (out *output) selectFrom(op operator, columns []*column) {
	if out.print("SELECT ", nameList(columns)); len(columns) == 0 {
		out.print("1")
	}
	if o, ok := op.(*sort); ok {
		o.writeClauses(out)
	} else {
		out.from(op)
	}
}

// renaming writes the alias that names a relation's columns by position.
func (out *output) renaming(columns []*column) {
	if out.print(" AS ", out.tableName(), "(", nameList(columns)); len(columns) == 0 {
		out.print(out.spareName())
	}
	out.print(")")
}
