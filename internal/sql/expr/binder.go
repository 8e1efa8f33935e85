package expr

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A Binder types the expressions of one text: whole, as a [Tree], or a node at a time for
// a caller who walks them and resolves their names.
type Binder struct {
	*environment
	text string
}

// NewBinder starts on a text. A ? takes the argument that its node counts to.
func NewBinder(text string, opts *Options) (*Binder, error) {
	env, err := newEnvironment(opts)
	return &Binder{env, text}, err
}

// Errorf makes an error at a byte offset of the text.
func (x *Binder) Errorf(offset int, format string, args ...any) error {
	return x.place(fault{offset, fmt.Errorf(format, args...)})
}

func (x *Binder) run(what string, at *syntax.Node, args []*Term, bind func(*binder, []*node) *node) (*Term, error) {
	nodes := make([]*node, len(args))
	for i, arg := range args {
		nodes[i] = (*node)(arg)
	}
	b := x.start(at, nil)
	b.recipe = newRecipe(what, at, nodes)
	n := bind(b, nodes)
	if b.err != nil {
		return nil, x.place(b.err)
	}
	return (*Term)(n), nil
}

// Combine binds a literal, a parameter, or a node whose arguments are bound.
// A call must be of a function that the Binder knows.
func (x *Binder) Combine(tree *syntax.Node, args ...*Term) (*Term, error) {
	return x.run("combine", tree, args, func(b *binder, args []*node) *node { return b.labeled(tree, args) })
}

// Call binds a call of a user's function, whose arguments are bound.
func (x *Binder) Call(f *Function, call *syntax.Node, args ...*Term) (*Term, error) {
	return x.run(fmt.Sprintf("call%q", f.Name), call, args, func(b *binder, args []*node) *node { return b.callFunction(f, args) })
}

// Relabel gives a term that stands at another place.
func Relabel(t *Term, at *syntax.Node) *Term {
	moved := *t
	moved.syntax, moved.chars = at, 0
	return &moved
}

// Coerce casts an argument of the call at to the type that the function takes.
func (x *Binder) Coerce(t *Term, to arrow.DataType, at *syntax.Node) (*Term, error) {
	return x.run("coerce", at, []*Term{t}, func(b *binder, args []*node) *node { return b.coerce(args[0], to) })
}

// Store casts as [Expr.StoreAs] does.
func (x *Binder) Store(t *Term, to arrow.DataType) (*Term, error) {
	return x.run("store", t.syntax, []*Term{t}, func(b *binder, args []*node) *node { return b.store(args[0], to) })
}

// Condition checks that a term is boolean, and types a bare NULL.
func (x *Binder) Condition(t *Term) (*Term, error) {
	return x.run("condition", t.syntax, []*Term{t}, func(b *binder, args []*node) *node { return b.condition(args[0]) })
}

// Mean divides a decimal sum by a bigint count, rounding once, to a scale no less than the sum's.
func (x *Binder) Mean(sum, count *Term, to *arrow.Decimal128Type, at *syntax.Node) (*Term, error) {
	return x.run("mean", at, []*Term{sum, count}, func(b *binder, args []*node) *node {
		mean := &decimalOperation{"/", types.AsDecimal(sum.typ).Scale, 0, to}
		return b.apply(to, overflows(map2(func(sum decimal, count int64) (decimal, error) {
			return mean.apply(sum, decimal128.FromI64(count))
		})), args...)
	})
}

// CertainFailure gives the error of a constant that every row of a term would evaluate.
func (x *Binder) CertainFailure(t *Term) error { return x.place(t.certain) }
