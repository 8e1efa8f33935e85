package sqlsyntax

import (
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
	Call           // Text(Args…); the name is in lower case
	Operator       // Text applied to Args; see below
	Case           // Args are the subject if Text is "subject", WHEN and THEN pairs, and ELSE
	Cast           // Args[0] as Type; Text is "cast" or "try_cast"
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
type Node struct {
	Kind   Kind
	Offset int // in bytes, for errors
	Text   string
	Count  int64
	Path   []string
	Type   arrow.DataType
	Args   []*Node

	height int
}

// Walk visits the node and then those below it, in the order of the text.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, arg := range n.Args {
		arg.Walk(visit)
	}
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
