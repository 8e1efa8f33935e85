package expr

import (
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
)

// A Binder types the trees of one text a node at a time, for a caller who walks
// them and resolves their names. Its errors are *syntax.Error values.
type Binder struct {
	scope  *scope
	source *source
}

// NewBinder starts on a text. A ? takes the argument that its node counts to.
func NewBinder(text string, opts *Options) (*Binder, error) {
	s, err := newScope(nil, opts)
	if err != nil {
		return nil, err
	}
	s.arguments.numbered = true
	return &Binder{s, &source{text, map[*syntax.Node]*node{}}}, nil
}

// In gives a Binder for another text, with the same time and functions but no arguments.
func (x *Binder) In(text string) *Binder {
	s := *x.scope
	s.arguments = &arguments{}
	return &Binder{&s, &source{text, map[*syntax.Node]*node{}}}
}

// Knows reports whether a name is a function, built in or from Options.
func (x *Binder) Knows(name string) bool { return IsFunction(name) || x.scope.functions[name] != nil }

func (x *Binder) run(what string, at *syntax.Node, args []*Term, bind func(*binder, []*node) *node) (*Term, error) {
	nodes := make([]*node, len(args))
	for i, arg := range args {
		nodes[i] = (*node)(arg)
	}
	b := &binder{scope: x.scope, source: x.source, at: at, recipe: newRecipe(what, at, nodes)}
	n := bind(b, nodes)
	if b.err != nil {
		return nil, x.source.place(b.err)
	}
	return (*Term)(n), nil
}

// Combine binds a literal, a parameter, or a node whose arguments are bound.
// A call must be of a function that the Binder knows.
func (x *Binder) Combine(tree *syntax.Node, args ...*Term) (*Term, error) {
	return x.run("combine", tree, args, func(b *binder, args []*node) *node { return b.labeled(tree, args) })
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

// Assign casts as [Expr.AssignTo] does.
func (x *Binder) Assign(t *Term, to arrow.DataType) (*Term, error) {
	return x.run("assign", t.syntax, []*Term{t}, func(b *binder, args []*node) *node { return b.assign(args[0], to) })
}

// Condition checks that a term is boolean, and types a bare NULL.
func (x *Binder) Condition(t *Term) (*Term, error) {
	return x.run("condition", t.syntax, []*Term{t}, func(b *binder, args []*node) *node { return b.condition(args[0]) })
}

// Mean divides a decimal sum by a bigint count, rounding once, to a scale no less than the sum's.
func (x *Binder) Mean(sum, count *Term, to *arrow.Decimal128Type, at *syntax.Node) (*Term, error) {
	return x.run("mean", at, []*Term{sum, count}, func(b *binder, args []*node) *node {
		scale := asDecimal(sum.typ).Scale
		return b.apply(to, overflows(map2(func(sum decimal, count int64) (decimal, error) {
			return combineDecimals("/", sum.BigInt(), shift(big.NewInt(count), scale), scale, to)
		})), args...)
	})
}

// CertainFailure gives the error of a constant that every row of a term would evaluate.
func (x *Binder) CertainFailure(t *Term) error { return x.source.place((*node)(t).certainFailure()) }
