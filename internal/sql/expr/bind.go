package expr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// maxSize bounds the work for one row. BETWEEN and NULLIF use an operand twice,
// so a short text could otherwise ask for an exponential amount.
const maxSize = 1 << 22

// A scope is what the texts of one compilation share.
type scope struct {
	inputs    []Input
	columns   map[string][]namedColumn // by folded name
	arguments *arguments
	now       time.Time
	functions map[string]Function
	written   map[int]int
}

type namedColumn struct {
	qualifier string
	index     int
	typ       arrow.DataType
	chars     int
}

func newScope(inputs []Input, opts *Options) (*scope, error) {
	if opts == nil {
		opts = &Options{}
	}
	s := &scope{inputs: inputs, columns: map[string][]namedColumn{}, now: opts.Now, functions: opts.Functions, written: opts.Written}
	if s.now.IsZero() {
		s.now = time.Now()
	}
	index := 0
	for _, input := range inputs {
		for i := 0; input.Schema != nil && i < input.Schema.NumFields(); i++ {
			field := input.Schema.Field(i)
			name := strings.ToLower(field.Name)
			s.columns[name] = append(s.columns[name], namedColumn{input.Qualifier, index, field.Type, types.CharLength(field)})
			index++
		}
	}
	var err error
	s.arguments, err = newArguments(opts.Args)
	return s, err
}

func (s *scope) compile(text string) (*Expr, error) {
	tree, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	b := &binder{scope: s, source: &source{text, map[*syntax.Node]*node{}}, at: tree}
	root := b.bind(tree)
	if HoldsInterval(root.typ) {
		b.fail("an interval cannot be a result%s", Advice(root.typ))
	}
	return b.finish(root)
}

// A binder types one text. It keeps its first error; what it makes after that
// is NULL, so that its users need not check at every step.
type binder struct {
	*scope
	source *source
	at     *syntax.Node // being bound
	err    error
	recipe recipe // of the next node, if this is a Binder's
}

func (b *binder) finish(root *node) (*Expr, error) {
	if b.err == nil {
		b.err = root.certainFailure()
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
		what = map[syntax.Kind]string{syntax.Case: "CASE", syntax.Subscript: "[…]", syntax.Operator: strings.ToUpper(what)}[b.at.Kind]
	}
	return b.fail("%s cannot take %s%s", what, strings.Join(names, " and "), advice)
}

func (b *binder) constant(t arrow.DataType, value any) *node {
	return &node{op: opConstant, typ: t, value: value, constant: single(t, value), syntax: b.at, size: 1}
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
	n.size = 1
	for _, arg := range n.args {
		n.size += arg.size
		n.volatile = n.volatile || arg.volatile
		foldable = foldable && (arg.op == opConstant || arg.failure != nil)
	}
	if n.size > maxSize {
		b.fail("the expression is too complex")
	}
	if b.err != nil {
		return b.constant(nullType, nil)
	}
	if !foldable {
		return n
	}
	result, err := (&frame{rows: 1}).eval(n, nil)
	if n.failure = err; err != nil {
		return n
	}
	return &node{op: opConstant, typ: n.typ, constant: result, value: valueAt(result, 0), syntax: n.syntax, volatile: n.volatile, size: 1}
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
	b.at = tree
	defer func() { b.at = outer }()
	if tree.Kind == syntax.Call && functions[tree.Text].bind == nil && b.functions[tree.Text] == nil {
		return b.fail("%s", UnknownFunction(tree.Text, slices.Collect(maps.Keys(b.functions))))
	}
	args := make([]*node, len(tree.Args))
	for i, arg := range tree.Args {
		if args[i] = b.bind(arg); b.err != nil {
			return b.constant(nullType, nil)
		}
	}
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
		return b.call(tree.Text, args)
	case syntax.Operator:
		return b.operator(tree.Text, args)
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

// column resolves a dotted name. A qualified column wins over a struct's field.
func (b *binder) column(path []string) *node {
	var found []namedColumn
	fields := path[1:]
	if len(path) > 1 {
		for _, c := range b.columns[strings.ToLower(path[1])] {
			if c.qualifier != "" && strings.EqualFold(c.qualifier, path[0]) {
				found, fields = append(found, c), path[2:]
			}
		}
	}
	if found == nil {
		found = b.columns[strings.ToLower(path[0])]
	}
	switch name := strings.ToLower(path[0]); {
	case len(found) > 1:
		return b.fail("the column %s is ambiguous; put its table's alias before it", b.at)
	case len(found) == 0 && len(path) == 1 && (name == "current_date" || name == "current_timestamp" || name == "current_user" && b.functions[name] != nil):
		return b.call(name, nil)
	case len(found) == 0:
		return b.fail("unknown column %s%s", b.at, b.knownColumns())
	case types.HoldsFunc(found[0].typ, isForeign):
		return b.fail("the column %s has the Arrow type %s, which expressions do not take", b.at, found[0].typ)
	}
	n := &node{op: opColumn, typ: found[0].typ, column: &Column{Index: found[0].index}, chars: found[0].chars, syntax: b.at, size: 1}
	if index, ok := b.written[found[0].index]; ok {
		n.written = &node{op: opColumn, typ: stringType, column: &Column{Index: index}, syntax: b.at, size: 1}
	}
	for i := 0; i < len(fields) && b.err == nil; i++ {
		n = b.field(n, fields[i])
	}
	return n
}

// isForeign reports whether a type is not one of the canonical ones.
func isForeign(t arrow.DataType) bool {
	if timestamp, ok := t.(*arrow.TimestampType); ok {
		return timestamp.Unit != arrow.Microsecond
	}
	return !isAtomic(t) && !isNull(t) && t.ID() != arrow.STRUCT && t.ID() != arrow.LIST && t.ID() != arrow.MAP
}

func (b *binder) knownColumns() string {
	const shown = 12
	var names []string
	for _, input := range b.inputs {
		for i := 0; input.Schema != nil && i < input.Schema.NumFields(); i++ {
			name := syntax.QuoteName(input.Schema.Field(i).Name)
			if input.Qualifier != "" {
				name = input.Qualifier + "." + name
			}
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "; text goes in single quotes"
	}
	if len(names) > shown {
		names = append(names[:shown], "…")
	}
	return "; the columns are " + strings.Join(names, ", ")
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
