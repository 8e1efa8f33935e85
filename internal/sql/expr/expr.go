// Package expr binds Spark SQL expressions to Arrow columns, evaluates them a
// column at a time, and decides from statistics whether they can hold.
//
// The semantics are those of Spark 4 with ANSI mode on and the zone UTC. Types
// are the canonical ones of package types, single values those of package
// arrays. Errors in a text wrap a [*syntax.Error].
package expr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// Options give an expression what is not in its text.
type Options struct {
	// Context, if set, is that of the one operation that binds and evaluates the expression.
	// Its end stops both, and the results of functions count against its [exec.Budget].
	Context context.Context
	// Args are the values of ? in order, and a sql.NamedArg for each :name.
	Args []any
	// Now is the value of current_timestamp(). Zero means the time of parsing.
	Now time.Time
	// Timeless keeps the current time from counting as a constant, so that what
	// [Expr.Reduced] leaves holds at any time.
	Timeless bool
	// Caller, if set, provides current_user(), is_member() and their like. It is
	// called only to bind one of those.
	Caller func() (Caller, error)
	// Namespace, if set, is what current_catalog() and current_schema() give.
	Namespace []string
	// Functions has the user's function that each of some calls means.
	Functions map[*syntax.Node]*Function
	// Place, if set, makes the error for a byte offset, in place of a [*syntax.Error].
	Place func(offset int, err error) error
}

// An Expr is a compiled expression. It is immutable and safe for concurrent use.
type Expr struct {
	root    *node
	source  *source
	columns []*node // one for each column in use, ascending
	shared  map[*node]bool
	ctx     context.Context
}

// WithContext gives the expression, evaluated under another [Options.Context]. Nil stays nil.
func (e *Expr) WithContext(ctx context.Context) *Expr {
	if e == nil {
		return nil
	}
	moved := *e
	moved.ctx = ctx
	return &moved
}

// A source is the text that an Expr is, or is a part of.
type source struct {
	*Binder
	arguments map[*syntax.Node]*node
}

// Compile binds a text to the columns of the inputs, which are numbered across
// them in order. An argument that is missing or unused is an error.
func Compile(text string, inputs []Input, opts *Options) (*Expr, error) {
	trees, err := Parse([]string{text}, opts)
	if err != nil {
		return nil, err
	}
	return trees[0].Bind(inputs...)
}

// CompilePredicate is Compile for a text that must be boolean.
func CompilePredicate(text string, inputs []Input, opts *Options) (*Expr, error) {
	e, err := Compile(text, inputs, opts)
	if err != nil {
		return nil, err
	}
	return e.AsPredicate()
}

func (s *source) expr(root *node) *Expr {
	e := &Expr{root: root, source: s, ctx: s.context()}
	e.shared = root.walk(func(n *node) {
		if n.op == opColumn {
			e.columns = append(e.columns, n)
		}
	})
	slices.SortFunc(e.columns, func(a, b *node) int { return a.column.Index - b.column.Index })
	e.columns = slices.CompactFunc(e.columns, func(a, b *node) bool { return a.column.Index == b.column.Index })
	return e
}

// A fault is an error at a byte offset of a source.
type fault struct {
	offset int
	error
}

func (x *Binder) place(err error) error {
	f, ok := errors.AsType[fault](err)
	switch {
	case !ok:
		return err
	case x.opts.Place != nil:
		return x.opts.Place(f.offset, f.error)
	}
	return syntax.ErrorAt(x.text, f.offset, f.Error())
}

// Type is the type of the result.
func (e *Expr) Type() arrow.DataType { return e.root.typ }

// Columns lists the top-level columns in use, ascending.
func (e *Expr) Columns() []int {
	indexes := make([]int, len(e.columns))
	for i, n := range e.columns {
		indexes[i] = n.column.Index
	}
	return indexes
}

// Deterministic reports whether the text always gives a row the same result:
// it depends on neither the current time nor the session.
func (e *Expr) Deterministic() bool { return !e.root.volatile }

// String gives the SQL text, with arguments as literals and without implicit casts.
func (e *Expr) String() string {
	return e.root.syntax.Format(func(n *syntax.Node) string {
		if value, ok := e.source.arguments[n]; ok {
			return literalText(value)
		}
		return ""
	})
}

// Eval gives a value for each row. Columns are indexed like the inputs, and only
// those in use need be set. The result may share their memory. If it outgrows the
// budget, or one row's intermediate values do, the error is [exec.ErrOutOfMemory].
func (e *Expr) Eval(columns []arrow.Array, rows int) (arrow.Array, error) {
	m := &meter{ctx: e.ctx}
	defer m.release()
	result, err := e.eval(m, columns, rows)
	if err == nil {
		result, err = m.broadcast(result, rows)
	}
	if err != nil {
		return nil, err
	}
	result.Retain() // it may be a column or a constant, and the caller may release it
	return result, nil
}

// Select lists the rows for which a predicate is TRUE.
func (e *Expr) Select(columns []arrow.Array, rows int) ([]int32, error) {
	if !isBoolean(e.Type()) && !isNull(e.Type()) {
		return nil, fmt.Errorf("%s is %s, not boolean", e, typeName(e.Type()))
	}
	m := &meter{ctx: e.ctx}
	defer m.release()
	result, err := e.eval(m, columns, rows)
	if err != nil {
		return nil, err
	}
	yes, _ := truth(result, rows)
	return yes.rows(), nil
}

func (e *Expr) eval(m *meter, columns []arrow.Array, rows int) (arrow.Array, error) {
	if rows == 0 {
		return arrays.Nulls(e.Type(), 0), nil
	}
	for _, n := range e.columns {
		i := n.column.Index
		if i >= len(columns) || columns[i] == nil || columns[i].Len() != rows || !types.SameValues(columns[i].DataType(), n.typ) {
			return nil, fmt.Errorf("column %d must be %d values of %s", i, rows, typeName(n.typ))
		}
	}
	result, err := e.inPieces(m, columns, rows)
	return result, e.source.place(err)
}

// AsPredicate checks that the expression is boolean, and types a bare NULL.
func (e *Expr) AsPredicate() (*Expr, error) {
	return e.derive(func(b *binder) *node { return b.condition(e.root) })
}

// AssignTo adds the cast that stores the result in a column of type t: between
// numbers, between dates and timestamps, to text, and from constant text.
func (e *Expr) AssignTo(t arrow.DataType) (*Expr, error) {
	return e.derive(func(b *binder) *node { return b.assign(e.root, t) })
}

// StoreAs is AssignTo for a value that is written to a table. As in Delta on
// Spark, any text goes into a plain type, and fails where it does not convert.
func (e *Expr) StoreAs(t arrow.DataType) (*Expr, error) {
	return e.derive(func(b *binder) *node { return b.store(e.root, t) })
}

func (b *binder) store(n *node, t arrow.DataType) *node {
	if isString(n.typ) && !isNested(t) {
		return b.cast(n, t, castStrict)
	}
	return b.assign(n, t)
}

func (b *binder) assign(n *node, t arrow.DataType) *node {
	if n.op == opConstant && isString(n.typ) {
		return b.cast(n, t, castStrict)
	}
	return b.cast(n, t, castAssign)
}

func (e *Expr) derive(wrap func(*binder) *node) (*Expr, error) {
	b := e.rebinder()
	derived, err := b.finish(wrap(b))
	return derived.WithContext(e.ctx), err
}

// below gives a node of the expression as one of its own.
func (e *Expr) below(n *node) *Expr { return e.source.expr(n).WithContext(e.ctx) }

// Conjuncts splits a predicate at its outermost ANDs. A later one may fail on
// rows that an earlier one excludes.
func (e *Expr) Conjuncts() []*Expr {
	if e.root.op != opAnd {
		return []*Expr{e}
	}
	var all []*Expr
	seen := map[*node]bool{}
	var split func(*node)
	split = func(n *node) {
		for _, arg := range n.args {
			if seen[arg] {
				continue
			}
			if seen[arg] = true; arg.op == opAnd {
				split(arg)
			} else {
				all = append(all, e.below(arg))
			}
		}
	}
	split(e.root)
	return all
}

// Equality gives the sides of = or <=>, cast to one type. Equal floats may
// differ in their bits: -0.0 equals 0.0, and every NaN equals every other.
func (e *Expr) Equality() (left, right *Expr, nullSafe, ok bool) {
	n := e.root
	if n.op != opSame && (n.op != opCompare || n.accept != equal) || isInterval(n.args[0].typ) {
		return nil, nil, false, false
	}
	return e.below(n.args[0]), e.below(n.args[1]), n.op == opSame, true
}

// Cast converts an array as CAST does or, with try, as TRY_CAST does.
func Cast(arr arrow.Array, to arrow.DataType, try bool) (arrow.Array, error) {
	mode := castStrict
	if try {
		mode = castTry
	}
	convert, err := caster(arr.DataType(), to, mode)
	if err != nil {
		return nil, err
	}
	return convert.apply(&meter{ctx: context.Background()}, arr, to, try)
}
