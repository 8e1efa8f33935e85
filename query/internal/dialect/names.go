package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

// ColumnName is Spark's name for a select item without an alias. Where Spark
// would show defaults or implicit casts that the text lacks, it may differ.
func ColumnName(n *syntax.Node) string {
	inner := n
	for inner.Kind == syntax.Cast || isCastCall(inner) {
		inner = inner.Args[0]
	}
	switch {
	case inner.Kind == syntax.Column && len(inner.Path) == 1 && IsNiladic(strings.ToLower(inner.Path[0])) && !strings.EqualFold(inner.Path[0], "user"):
		return strings.ToLower(inner.Path[0]) + "()"
	case inner.Kind == syntax.Column:
		return inner.Path[len(inner.Path)-1]
	case n.Kind == syntax.Field && n.Args[0].Kind != syntax.Subscript:
		return n.Text
	}
	return pretty(n)
}

func isCastCall(n *syntax.Node) bool {
	casts := []string{"boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "string", "binary", "date", "timestamp"}
	return n.Kind == syntax.Call && len(n.Args) == 1 && slices.Contains(casts, n.Text)
}

// pretty writes a node as Spark shows it: without qualifiers or quotes, and with operators in parentheses.
func pretty(n *syntax.Node) string {
	args := make([]string, len(n.Args))
	for i, arg := range n.Args {
		args[i] = pretty(arg)
	}
	switch n.Kind {
	case syntax.String, syntax.Boolean:
		return n.Text
	case syntax.Number:
		return strings.TrimRight(n.Text, ".YSLFDBysldfb")
	case syntax.Column:
		return n.Path[len(n.Path)-1]
	case syntax.Field:
		return args[0] + "." + n.Text
	case syntax.Subscript:
		return args[0] + "[" + args[1] + "]"
	case syntax.Cast:
		return fmt.Sprintf("%s(%s AS %s)", strings.ToUpper(n.Text), args[0], strings.ToUpper(expr.TypeName(n.Type)))
	case syntax.Case:
		return prettyCase(n, args)
	case syntax.Operator:
		return prettyOperator(n.Text, args)
	case syntax.Call:
		return prettyCall(n, args)
	case syntax.Subquery:
		return "scalarsubquery()"
	case syntax.Exists:
		return "exists()"
	case syntax.InSubquery:
		return "(" + strings.Join(args, ", ") + " IN (listquery()))"
	}
	return n.String()
}

func prettyCase(n *syntax.Node, args []string) string {
	var text strings.Builder
	text.WriteString("CASE")
	if n.Text == "subject" && len(args[0]) > maxRepeated { // nested ones would double at each level
		text.WriteString(" " + args[0])
		args = args[1:]
	} else if n.Text == "subject" {
		for i := 1; i < len(args)-1; i += 2 {
			args[i] = prettyOperator("=", []string{args[0], args[i]})
		}
		args = args[1:]
	}
	for ; len(args) > 1; args = args[2:] {
		text.WriteString(" WHEN " + args[0] + " THEN " + args[1])
	}
	if n.Args[len(n.Args)-1].Kind != syntax.Null {
		text.WriteString(" ELSE " + args[0])
	}
	return text.String() + " END"
}

func prettyOperator(name string, args []string) string {
	switch name {
	case "is null":
		return "(" + args[0] + " IS NULL)"
	case "is true", "is false":
		return "(" + args[0] + " <=> " + name[3:] + ")"
	case "not":
		if tested, ok := strings.CutSuffix(args[0], " IS NULL)"); ok {
			return tested + " IS NOT NULL)"
		}
	case "<>":
		return "(NOT (" + args[0] + " = " + args[1] + "))"
	case "in":
		return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
	case "like":
		return args[0] + " LIKE " + args[1]
	case "between", "ilike":
		return name + "(" + strings.Join(args, ", ") + ")"
	case "rlike":
		return "RLIKE(" + strings.Join(args, ", ") + ")"
	case "||":
		return strings.Repeat("concat(", len(args)-1) + args[0] + ", " + strings.Join(args[1:], "), ") + ")"
	}
	if name != "div" {
		name = strings.ToUpper(name)
	}
	if len(args) == 1 {
		return "(" + name + " " + args[0] + ")"
	}
	return strings.Repeat("(", len(args)-1) + args[0] + " " + name + " " + strings.Join(args[1:], ") "+name+" ") + ")"
}

var shownNames = map[string]string{"current_database": "current_schema", "pi": "PI", "e": "E", "sqrt": "SQRT", "floor": "FLOOR", "ceil": "CEIL", "exp": "EXP", "power": "POWER"}

func prettyCall(n *syntax.Node, args []string) string {
	switch {
	case countsRows(n):
		args = []string{"1"}
	case (n.Text == "round" || n.Text == "bround") && len(args) == 1:
		args = append(args, "0")
	}
	text := strings.Join(args, ", ")
	if n.Distinct {
		text = "DISTINCT " + text
	}
	if text = cmp.Or(shownNames[n.Text], n.Text) + "(" + text + ")"; n.Text == "if" {
		return "(IF" + text[2:] + ")"
	}
	if n.Filter != nil {
		text += " FILTER (WHERE " + pretty(n.Filter) + ")"
	}
	if n.Over != nil {
		text += prettyWindow(n.Text, *n.Over)
	}
	return text
}

// prettyWindow spells out the frame that a function has by default.
func prettyWindow(function string, window syntax.Window) string {
	if window.Frame == nil {
		window.Frame = &syntax.Frame{To: syntax.Bound{Kind: syntax.UnboundedFollowing}}
		if len(window.OrderBy) > 0 {
			window.Frame = &syntax.Frame{Range: IsAggregate(function), To: syntax.Bound{Kind: syntax.CurrentRow}}
		}
	}
	_, text, _ := strings.Cut((&syntax.Node{Kind: syntax.Call, Text: "f", Over: &window}).String(), ")")
	return text
}
