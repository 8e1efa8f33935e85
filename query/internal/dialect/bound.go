package dialect

import "github.com/levee/levee/internal/sql/expr"

// of gives a copy of a fragment that knows the term that it was written from.
func (f *fragment) of(term *expr.Term) *fragment {
	if term.Handle() != nil {
		return f
	}
	copied := *f
	copied.term = term
	return &copied
}

// Conjuncts splits what [Writer.Condition] gave at its outermost ANDs, in the order of the text.
func (e Expr) Conjuncts() []Expr {
	if parts := e.fragment().conjuncts; parts != nil {
		return parts
	}
	return []Expr{e}
}

// Fallible reports whether computing an expression from its columns may raise an error. Of an
// aggregate, it tells that about the arguments.
func (e Expr) Fallible() bool { return e.fragment().fallible }

// Bound gives an expression as package expr bound it, with the terms that column has for
// the SQL of columns. It is nil if only DuckDB can compute some part, or column gives nil.
func (e Expr) Bound(column func(sql string) *expr.Term) *expr.Term {
	expanded := map[*expr.Term]*expr.Term{}
	var expand func(f *fragment) *expr.Term
	expand = func(f *fragment) *expr.Term {
		if f.term == nil {
			return column(f.sql)
		}
		if expanded[f.term] == nil {
			expanded[f.term] = f.term.Substitute(func(leaf *expr.Term) *expr.Term { return expand(leaf.Handle().(*fragment)) })
		}
		return expanded[f.term]
	}
	return expand(e.fragment())
}

// Whole makes a term from [Expr.Bound] ready to compute, from its leaves.
func (w *Writer) Whole(term *expr.Term) *expr.Part {
	return w.binder.Cut(term, func(*expr.Term) bool { return false })
}
