package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/levee/levee/internal/types"
)

// QuoteString writes text as a string literal.
func QuoteString(text string) string {
	var b strings.Builder
	b.WriteByte('\'')
	for _, r := range text {
		switch {
		case r == '\'' || r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String() + "'"
}

// QuoteName puts a name in backticks if an expression needs them.
func QuoteName(name string) string {
	lower := strings.ToLower(name)
	special := slices.Contains(reserved, lower) || slices.Contains([]string{"both", "leading", "trailing", "all", "distinct", "values", "table", "with"}, lower)
	special = special || strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.No, unicode.Nl) }) // Spark needs `m²`
	if name != "" && wordSize(name) == len(name) && skipDigits(name, 0) == 0 && !special {
		return name
	}
	return types.InBackticks(name)
}

// String gives SQL that parses to the same tree.
func (n *Node) String() string { return n.Format(nil) }

// Format is String, but writes a node as replace spells it if that is not "".
// The replacement must be a literal, a name or a call. A subquery is left as it was written.
func (n *Node) Format(replace func(*Node) string) string {
	f := formatter{replace: replace}
	f.node(n, orLevel)
	return f.String()
}

type formatter struct {
	strings.Builder
	replace func(*Node) string
}

func (f *formatter) write(texts ...string) {
	for _, text := range texts {
		f.WriteString(text)
	}
}

func (n *Node) level() int {
	switch {
	case n.Kind == InSubquery:
		return predicateLevel
	case n.Kind != Operator:
		return primaryLevel
	case n.Text == "not":
		return notLevel
	case len(n.Args) == 1 && len(n.Text) == 1:
		return signLevel
	}
	if level, ok := infixLevels[n.Text]; ok {
		return level
	}
	return predicateLevel
}

// node writes n, in parentheses if it binds more loosely than level.
func (f *formatter) node(n *Node, level int) {
	if f.replace != nil {
		if text := f.replace(n); text != "" {
			f.write(text)
			return
		}
	}
	if n.level() < level {
		f.write("(")
		defer f.write(")")
	}
	switch n.Kind {
	case Field:
		f.list("(", n.Args, ")."+QuoteName(n.Text))
	case Subscript:
		f.node(n.Args[0], primaryLevel)
		f.list("[", n.Args[1:], "]")
	case Call:
		f.call(n)
	case Star, Subquery, Exists, InSubquery, Lambda:
		f.queryOnly(n)
	case Cast:
		f.list(strings.ToUpper(n.Text)+"(", n.Args, " AS "+types.TypeName(n.Type)+")")
	case Case:
		f.cases(n)
	case Operator:
		f.operator(n)
	default:
		f.write(leafText(n))
	}
}

func leafText(n *Node) string {
	switch n.Kind {
	case Null:
		return "NULL"
	case String:
		return QuoteString(n.Text)
	case Bytes:
		return fmt.Sprintf("X'%X'", n.Text)
	case Typed:
		return strings.ToUpper(types.TypeName(n.Type)) + " " + QuoteString(n.Text)
	case Interval:
		return fmt.Sprintf("INTERVAL '%d %s'", n.Count, n.Text)
	case Parameter:
		if n.Text == "" {
			return "?"
		}
		return ":" + QuoteName(n.Text)
	case Column:
		return types.JoinNames(n.Path, ".", QuoteName)
	}
	return strings.ToUpper(n.Text)
}

func (f *formatter) list(before string, items []*Node, after string) {
	f.write(before)
	for i, item := range items {
		if i > 0 {
			f.write(", ")
		}
		f.node(item, orLevel)
	}
	f.write(after)
}

func (f *formatter) cases(n *Node) {
	args := n.Args
	f.write("CASE")
	if n.Text == "subject" {
		f.list(" ", args[:1], "")
		args = args[1:]
	}
	for ; len(args) > 1; args = args[2:] {
		f.list(" WHEN ", args[:1], "")
		f.list(" THEN ", args[1:2], "")
	}
	f.list(" ELSE ", args, " END")
}

func (f *formatter) operator(n *Node) {
	op := strings.ToUpper(n.Text)
	switch level := n.level(); level {
	case notLevel:
		f.write("NOT ")
		f.node(n.Args[0], signLevel)
	case signLevel: // the parentheses keep two signs from starting a comment
		f.list(op+"(", n.Args, ")")
	case predicateLevel:
		f.predicate(op, n.Args)
	default:
		f.node(n.Args[0], level)
		for _, arg := range n.Args[1:] {
			f.write(" ", op, " ")
			f.node(arg, level+1)
		}
	}
}

func (f *formatter) predicate(op string, args []*Node) {
	f.node(args[0], compareLevel)
	f.write(" ", op)
	if op == "IN" {
		f.list(" (", args[1:], ")")
		return
	}
	for i, arg := range args[1:] {
		switch {
		case i == 0:
			f.write(" ")
		case op == "BETWEEN":
			f.write(" AND ")
		default:
			f.write(" ESCAPE ")
		}
		f.node(arg, compareLevel)
	}
}
