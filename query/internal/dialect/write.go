package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/query/internal/duck/wire"
)

const (
	// maxText bounds the SQL of one expression.
	maxText = 8 << 20
	// bytesPerTerm is more than an operation adds to the text of its operands.
	bytesPerTerm = 128
	// maxRepeated is how much text an expression may gain by repeating its operands.
	maxRepeated = 1024
)

// A fragment is DuckDB text, with what is known of its evaluation.
type fragment struct {
	sql      string
	constant *expr.Term
	fallible bool  // may raise an error, so it must not run before its guards
	volatile bool  // must not be repeated
	from     []any // each Expr.From in it
	expands  int   // the sum of each Expr.Expands in it

	hidesFallible bool // of any Expr in it

	term      *expr.Term // that it was written from, if it is a whole Expr's
	conjuncts []Expr     // of a condition
}

// compose makes a fragment of a text that holds others.
func (t *translation) compose(parts []*fragment, text func(parts []string) string) *fragment {
	f, texts, size := &fragment{}, make([]string, len(parts)), 0
	for i, part := range parts {
		texts[i], size, f.expands = part.sql, size+len(part.sql), f.expands+part.expands
		f.fallible, f.volatile = f.fallible || part.fallible, f.volatile || part.volatile
		f.hidesFallible = f.hidesFallible || part.hidesFallible
		for _, from := range part.from {
			if !slices.Contains(f.from, from) {
				f.from = append(f.from, from)
			}
		}
	}
	if size > maxText {
		t.fail("the expression is too complex")
	}
	if f.sql = "NULL"; t.err == nil {
		f.sql = text(texts)
	}
	return f
}

func (t *translation) format(format string, parts ...*fragment) *fragment {
	return t.compose(parts, func(texts []string) string {
		values := make([]any, len(texts))
		for i, text := range texts {
			values[i] = text
		}
		return fmt.Sprintf(format, values...)
	})
}

func (t *translation) join(before, between, after string, parts []*fragment) *fragment {
	return t.compose(parts, func(texts []string) string { return before + strings.Join(texts, between) + after })
}

// verbs is the format for so many arguments.
func verbs(count int, between string) string {
	return strings.Join(slices.Repeat([]string{"%s"}, count), between)
}

func (t *translation) writeAll(terms []*expr.Term) []*fragment {
	parts := make([]*fragment, len(terms))
	for i, term := range terms {
		parts[i] = t.write(term)
	}
	return parts
}

func (t *translation) write(term *expr.Term) *fragment {
	if t.written[term] == nil {
		f := t.writeAnew(term)
		if t.unrepeated.bytes += bytesPerTerm; term.Constant() != nil {
			t.unrepeated.bytes += len(f.sql)
		} else if term.Handle() == nil && t.outgrows(f) && !t.isJoinKey(term) {
			f = t.kernel(term, func(*expr.Term) bool { return false })
		}
		if value := term.Settled(); value != nil && f.fallible {
			// The text stays, as an aggregate in it makes its query an aggregation.
			f = t.format("CASE WHEN false THEN %s ELSE %s END", f, t.write(value))
			f.fallible = false
		}
		t.written[term] = f
	}
	return t.written[term]
}

// outgrows reports whether a text repeats too much. Guards, BETWEEN and nullif write an operand
// twice, which nested would take exponential time. A kernel takes and computes each once.
func (t *translation) outgrows(f *fragment) bool {
	return len(f.sql) > t.unrepeated.bytes+maxRepeated || f.expands > t.unrepeated.expands+maxRepeated/8
}

func (t *translation) writeAnew(term *expr.Term) *fragment {
	switch {
	case t.err != nil:
		return &fragment{sql: "NULL"}
	case term.Handle() != nil:
		return term.Handle().(*fragment)
	case term.Constant() != nil:
		return &fragment{sql: t.constant(term), constant: term}
	case t.repeatsVolatile(term):
		return t.kernel(term, func(*expr.Term) bool { return false })
	case isLazy(term):
		if whole := t.forOneKernel(term); whole != nil {
			return t.kernel(whole, func(*expr.Term) bool { return false })
		}
		return t.writeLazy(term)
	}
	form := nativeForm(term)
	if form.format == "" {
		return t.kernel(term, isWrittenApart)
	}
	f := t.format(form.format, t.writeAll(term.Args())...)
	if form.repeats && (f.volatile || f.expands > 0) {
		return t.kernel(term, isWrittenApart)
	}
	f.fallible = f.fallible || form.fallible
	return f
}

// isWrittenApart chooses the terms at which a kernel above them ends.
func isWrittenApart(term *expr.Term) bool {
	return isLazy(term) || term.Settled() != nil || nativeForm(term).format != ""
}

// constant binds a value as a parameter. The cast keeps DuckDB from reading it
// as a position in ORDER BY or GROUP BY.
func (t *translation) constant(term *expr.Term) string {
	value, text := term.Constant(), "NULL"
	if truth, ok := term.Value().(bool); ok {
		text = strconv.FormatBool(truth)
	} else if value.NullN() == 0 {
		digest := expr.DigestOf(value)
		if t.argNames[digest] == "" {
			t.argNames[digest] = wire.ArgName(len(t.args))
			t.args = append(t.args, arrays.Retype(value, stored(term.Type())))
		}
		text = t.argNames[digest]
	}
	return castFormat(text, term.Type())
}

// volatileLeaves lists the volatile leaves of a term, one for each argument that has it.
func (t *translation) volatileLeaves(term *expr.Term) []*fragment {
	leaves, known := t.random[term]
	if known {
		return leaves
	}
	if f, ok := term.Handle().(*fragment); ok && f.volatile {
		leaves = []*fragment{f}
	}
	for _, arg := range term.Args() {
		leaves = append(leaves, distinct(t.volatileLeaves(arg))...)
	}
	t.random[term] = leaves
	return leaves
}

// repeatsVolatile reports whether a term's text would draw one random value
// twice, as in rand() BETWEEN a AND b. A kernel takes it once.
func (t *translation) repeatsVolatile(term *expr.Term) bool {
	leaves := t.volatileLeaves(term)
	return len(distinct(leaves)) < len(leaves)
}

func distinct[T comparable](values []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}
