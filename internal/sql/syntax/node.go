package syntax

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Kind says which fields of a [Node] are in use.
type Kind uint8

// The kinds of node.
const (
	Null      Kind = iota
	Boolean        // Text is "true" or "false"
	Number         // Text is as written, with its sign and suffix
	String         // Text is the value
	Bytes          // Text is the value
	Typed          // Type 'Text', such as DATE '2024-01-31'
	Interval       // Count of the unit Text: "month", "day" or "microsecond"
	Parameter      // :Text, or if that is empty a ? with Count others before it
	Column         // Path
	Field          // Args[0].Text
	Subscript      // Args[0][Args[1]]
	Call           // Text(Args…); the name is in lower case, and Path has its parts as written
	Operator       // Text applied to Args; see below
	Case           // Args are the subject if Text is "subject", WHEN and THEN pairs, and ELSE
	Cast           // Args[0] as Type; Text is "cast" or "try_cast"

	// Only queries have the rest. [Parse] refuses them.

	Star       // Path.*, without the columns in Args (EXCEPT); count(*) has one as its argument
	Subquery   // (Query), for one value
	Exists     // EXISTS (Query)
	InSubquery // (Args…) IN (Query); NOT IN is a "not" above it
	Lambda     // (Path…) -> Args[0]
)

// A Node is an expression.
//
// Operators are in lower case, with one spelling each:
//
//	one operand:  not - + ~, is null, is true, is false
//	two:          = <> < <= > >= <=> + - * / % div & | ^ rlike
//	more:         and or ||, in (value, items…), between (value, low, high),
//	              like and ilike (value, pattern, and perhaps an escape)
//
// Negated forms, such as NOT IN and IS DISTINCT FROM, are a "not" above these.
// LIKE ANY and LIKE ALL are an "or" and an "and" of likes that share their value's node.
type Node struct {
	Kind   Kind
	Offset int // in bytes, for errors
	Text   string
	Count  int64
	Path   []string
	Type   arrow.DataType
	Args   []*Node
	Query  *Query

	// What a Call may have in a query. [Parse] refuses them.
	Distinct    bool        // f(DISTINCT …)
	Nulls       string      // "ignore" or "respect", if the call says so
	WithinGroup []*SortItem // WITHIN GROUP (ORDER BY …)
	Filter      *Node       // FILTER (WHERE …)
	Over        *Window

	height int
}

// Walk visits the node and then those below it, in the order of the text.
// It does not enter a subquery.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, child := range n.Children() {
		child.Walk(visit)
	}
}

// Children lists Args, and then the expressions in a call's WITHIN GROUP, FILTER and OVER.
func (n *Node) Children() []*Node {
	children := slices.Clip(n.Args)
	for _, item := range n.WithinGroup {
		children = append(children, item.Expr)
	}
	if n.Filter != nil {
		children = append(children, n.Filter)
	}
	if n.Over != nil {
		children = append(children, n.Over.expressions()...)
	}
	return children
}

// A Window is what follows OVER.
//
// The parser resolves names: OVER w has the Window that the WINDOW clause
// of its SELECT defines, so that nothing else need know of that clause.
type Window struct {
	Offset      int
	PartitionBy []*Node
	OrderBy     []*SortItem
	Frame       *Frame // or nil
}

func (w *Window) expressions() []*Node {
	nodes := slices.Clone(w.PartitionBy)
	for _, item := range w.OrderBy {
		nodes = append(nodes, item.Expr)
	}
	if w.Frame != nil {
		for _, bound := range []Bound{w.Frame.From, w.Frame.To} {
			if bound.Distance != nil {
				nodes = append(nodes, bound.Distance)
			}
		}
	}
	return nodes
}

// A Frame is ROWS or RANGE BETWEEN From AND To. Without BETWEEN, To is the current row.
type Frame struct {
	Offset   int
	Range    bool
	From, To Bound
}

// A Bound is one end of a frame.
type Bound struct {
	Kind     BoundKind
	Distance *Node // for Preceding and Following
}

// A BoundKind says where a frame starts or ends.
type BoundKind uint8

// The kinds of bound, in the order of the rows.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// A SortItem is one key of an ORDER BY.
type SortItem struct {
	Expr       *Node
	Descending bool
	NullsFirst bool // as written, or else Spark's default: NULL is the least value
}

// Levels of precedence, loosest first.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	predicateLevel
	compareLevel
	bitOrLevel
	bitXorLevel
	bitAndLevel
	sumLevel
	productLevel
	signLevel
	primaryLevel
)

var infixLevels = map[string]int{
	"or": orLevel, "and": andLevel,
	"=": compareLevel, "<>": compareLevel, "<=>": compareLevel,
	"<": compareLevel, "<=": compareLevel, ">": compareLevel, ">=": compareLevel,
	"|": bitOrLevel, "^": bitXorLevel, "&": bitAndLevel,
	"+": sumLevel, "-": sumLevel, "||": sumLevel,
	"*": productLevel, "/": productLevel, "%": productLevel, "div": productLevel,
}

// FieldName is what struct(…) calls the node when it has the given index.
func (n *Node) FieldName(index int) string {
	switch n.Kind {
	case Column:
		return n.Path[len(n.Path)-1]
	case Field:
		return n.Text
	}
	return "col" + strconv.Itoa(index+1)
}
