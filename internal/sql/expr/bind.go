package expr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/syntax"
)

// An environment is what the texts of one statement share.
type environment struct {
	opts Options
	arguments
	now    time.Time
	folded atomic.Int64 // bytes of the long constants that functions have made
}

func (env *environment) context() context.Context {
	return cmp.Or(env.opts.Context, context.Background())
}

func newEnvironment(opts *Options) (env *environment, err error) {
	env = &environment{}
	if opts != nil {
		env.opts = *opts
	}
	if env.now = env.opts.Now; env.now.IsZero() {
		env.now = time.Now()
	}
	env.arguments, err = newArguments(env.opts.Args)
	return env, err
}

// A binder types one tree. It keeps its first error; what it makes after that
// is NULL, so that its users need not check at every step.
type binder struct {
	*environment
	source *source
	inputs []Input
	at     *syntax.Node // being bound
	bound  int64        // nodes so far
	err    error
	recipe recipe // of the next node, if the result is a Term

	expanding *expansion // the function whose body is being bound, if any
	expanded  int        // nodes of bodies so far
	nested    int        // those of them that a body has called for
	unreached bool       // no row gets to the node being bound, so its tables need not be read
}

func (x *Binder) start(at *syntax.Node, inputs []Input) *binder {
	return &binder{environment: x.environment, source: &source{x, map[*syntax.Node]*node{}}, inputs: inputs, at: at}
}

func (b *binder) result(root *node) *node {
	if HoldsInterval(root.typ) {
		return b.fail("an interval cannot be a result%s", Advice(root.typ))
	}
	return root
}

func (b *binder) finish(root *node) (*Expr, error) {
	if b.err == nil {
		b.err = root.certain
	}
	if b.err != nil {
		return nil, b.source.place(b.err)
	}
	return b.source.expr(root), nil
}

func (b *binder) fail(format string, args ...any) *node {
	if b.err == nil {
		b.err = fault{b.at.Offset, fmt.Errorf(format, args...)}
	}
	return b.constant(nullType, nil)
}

// mismatch fails because an operator or function does not take these types.
func (b *binder) mismatch(args ...*node) *node {
	names, advice := make([]string, 0, len(args)), ""
	for _, arg := range args {
		advice = cmp.Or(advice, Advice(arg.typ))
		if name := typeName(arg.typ); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	what := b.at.Text
	if b.at.Kind != syntax.Call {
		what = map[syntax.Kind]string{syntax.Case: "CASE", syntax.Subscript: "[…]", syntax.InSubquery: "IN", syntax.Operator: strings.ToUpper(what)}[b.at.Kind]
	}
	return b.fail("%s cannot take %s%s", what, strings.Join(names, " and "), advice)
}

func (b *binder) constant(t arrow.DataType, value any) *node {
	return &node{op: opConstant, typ: t, value: value, constant: single(t, value), syntax: b.at}
}

// add completes a node, and folds it if its arguments are constant. A constant
// that fails is left to fail on the rows that reach it.
func (b *binder) add(n *node) *node {
	if n.syntax == nil {
		n.syntax = b.at
	}
	n.recipe = b.recipe
	b.recipe.step++
	foldable := true
	for _, arg := range n.args {
		n.height = max(n.height, arg.height+1)
		n.volatile = n.volatile || arg.volatile
		n.overWritten = n.overWritten || arg.overWritten || arg.written != nil
		foldable = foldable && (arg.op == opConstant || arg.failure != nil)
	}
	if b.err != nil {
		return b.constant(nullType, nil)
	}
	if n.settled = n.settlement(); foldable {
		var result arrow.Array
		if result, n.failure = b.fold(n); n.failure == nil {
			return &node{op: opConstant, typ: n.typ, constant: result, value: valueAt(result, 0), syntax: n.syntax, volatile: n.volatile}
		}
	}
	n.certain = n.certainFailure()
	return n
}

// fold evaluates a constant. A statement keeps its constants, so together they must fit its budget.
func (b *binder) fold(n *node) (arrow.Array, error) {
	const short = 256
	m := &meter{ctx: b.context(), kept: b.folded.Load()}
	if b.opts.Context == nil {
		m.ctx = exec.WithBudget(m.ctx, exec.NewBudget(foldBytes))
	}
	defer m.release()
	result, err := (&frame{meter: m, rows: 1}).eval(n, nil)
	if m.stopped != nil {
		b.err = m.stopped
	} else if err == nil && extent(result) > short {
		b.folded.Add(2 * extent(result)) // as an array and as a value
	}
	return result, err
}

// apply makes a node that is null where an argument is.
func (b *binder) apply(t arrow.DataType, k kernel, args ...*node) *node {
	return b.add(&node{op: opCall, typ: t, kernel: k, args: args})
}

// operate is apply for an operation that has a name.
func (b *binder) operate(name string, t arrow.DataType, k kernel, args ...*node) *node {
	return b.add(&node{op: opCall, name: name, typ: t, kernel: k, args: args})
}

func (b *binder) bind(tree *syntax.Node) *node {
	outer := b.at
	tree = b.atCall(tree)
	b.at = tree
	defer func() { b.at = outer }()
	if b.bound++; b.bound%1024 == 0 && b.bound*TermBytes > exec.BudgetOf(b.context()).Limit() {
		return b.fail("%w: the expression is too long", exec.ErrOutOfMemory)
	}
	if isAggregate(tree) && b.inSubquery() != nil {
		return b.aggregate(tree)
	} else if tree.Kind == syntax.Call && b.callee(tree) == nil && !b.Knows(tree.Text) {
		return b.fail("%s", UnknownFunction(tree.Text, slices.DeleteFunc(SessionFunctions(), func(name string) bool { return !b.Knows(name) })))
	}
	args, unreached := make([]*node, len(tree.Args)), b.unreached
	var skipsNext, skipsRest bool
	for i, arg := range tree.Args {
		b.unreached = unreached || skipsNext || skipsRest
		if args[i] = b.bind(arg); b.err != nil {
			return b.constant(nullType, nil)
		}
		if skipsNext = false; b.expanding != nil {
			next, rest := skipsAfter(tree, args[:i+1])
			skipsNext, skipsRest = next, skipsRest || rest
		}
	}
	b.unreached = unreached
	return b.labeled(tree, args)
}

// labeled is combine, with a result that has the syntax as its own.
func (b *binder) labeled(tree *syntax.Node, args []*node) *node {
	n := b.combine(tree, args)
	volatile := n.volatile || slices.ContainsFunc(args, func(arg *node) bool { return arg.volatile })
	if n.syntax != tree || n.volatile != volatile { // an argument was passed on, or used up
		relabeled := *n
		relabeled.syntax, relabeled.volatile, relabeled.chars = tree, volatile, 0
		return &relabeled
	}
	return n
}

func (b *binder) combine(tree *syntax.Node, args []*node) *node {
	switch tree.Kind {
	case syntax.Column:
		return b.column(tree.Path)
	case syntax.Parameter:
		return b.parameter(tree)
	case syntax.Field:
		return b.field(args[0], tree.Text)
	case syntax.Subscript:
		return b.subscript(args[0], args[1])
	case syntax.Call:
		if f := b.callee(tree); f != nil {
			return b.callFunction(f, args)
		}
		return b.call(tree.Text, args)
	case syntax.Operator:
		return b.operator(tree.Text, args)
	case syntax.Subquery, syntax.Exists, syntax.InSubquery:
		return b.subquery(tree, args)
	case syntax.Case:
		if tree.Text == "subject" {
			for i := 1; i < len(args)-1; i += 2 {
				args[i] = b.compare(equal, args[0], args[i])
			}
			args = args[1:]
		}
		for i := 0; i < len(args)-1; i += 2 {
			if isNull(args[i].typ) && args[i].syntax.Kind == syntax.Null {
				return b.fail("WHEN NULL never holds; test with IS NULL")
			}
		}
		return b.cases(args)
	case syntax.Cast:
		if tree.Text == "try_cast" {
			return b.cast(args[0], tree.Type, castTry)
		}
		return b.cast(args[0], tree.Type, castStrict)
	}
	return b.literal(tree)
}

func (b *binder) operator(name string, args []*node) *node {
	if accept, ok := comparisons[name]; ok {
		return b.compare(accept, args[0], args[1])
	}
	switch name {
	case "and":
		return b.connect(opAnd, args...)
	case "or":
		return b.connect(opOr, args...)
	case "not":
		return b.not(args[0])
	case "is null":
		return b.isNull(args[0])
	case "is true", "is false":
		return b.same(b.condition(args[0]), b.constant(booleanType, name == "is true"))
	case "<=>":
		return b.same(args[0], args[1])
	case "between":
		return b.connect(opAnd, b.between(greater|equal, ">=", args, 1), b.between(less|equal, "<=", args, 2))
	case "in":
		return b.in(args)
	case "like", "ilike":
		return b.like(args, name == "ilike")
	case "rlike":
		return b.call(name, args)
	case "||":
		return b.call("concat", args)
	}
	if len(args) == 1 {
		return b.sign(name, args[0])
	}
	return b.arithmetic(name, args[0], args[1])
}

// between binds one half of a BETWEEN, with a text of its own for Conjuncts.
func (b *binder) between(accept ordering, symbol string, args []*node, limit int) *node {
	n := b.compare(accept, args[0], args[limit])
	n.syntax = &syntax.Node{Kind: syntax.Operator, Offset: b.at.Offset, Text: symbol, Args: []*syntax.Node{b.at.Args[0], b.at.Args[limit]}}
	return n
}

// isForeign reports whether a type is not one of the canonical ones.
func isForeign(t arrow.DataType) bool {
	if timestamp, ok := t.(*arrow.TimestampType); ok {
		return timestamp.Unit != arrow.Microsecond
	}
	return !isAtomic(t) && !isNull(t) && t.ID() != arrow.STRUCT && t.ID() != arrow.LIST && t.ID() != arrow.MAP
}

// unify casts nodes to their common type.
func (b *binder) unify(args ...*node) []*node {
	t := nullType
	for _, arg := range args {
		if t = commonType(t, arg.typ); t == nil {
			return slices.Repeat([]*node{b.mismatch(args...)}, len(args))
		}
	}
	unified := make([]*node, len(args))
	for i, arg := range args {
		unified[i] = b.cast(arg, t, castStrict)
	}
	return unified
}

// coerce casts an argument to the type that a function takes.
func (b *binder) coerce(n *node, t arrow.DataType) *node {
	if !isNull(n.typ) && !isString(n.typ) && !assignable(n.typ, t) {
		return b.mismatch(n)
	}
	return b.cast(n, t, castStrict)
}
