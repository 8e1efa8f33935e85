package policy

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// This file tells from a function's body alone that it hides nothing from a reader.
// Looking at rows would not do: that a mask left one as it was is itself hidden.

// keepsEveryRow reports whether a row filter is true whatever its arguments.
func (r *Rules) keepsEveryRow(f Function) bool {
	body, err := syntax.Parse(f.Body)
	return err == nil && r.verdict(body) == always
}

// keepsEveryValue reports whether a mask gives back its column whatever its arguments.
func (r *Rules) keepsEveryValue(f Function, column arrow.DataType) bool {
	body, err := syntax.Parse(f.Body)
	if err != nil {
		return false
	}
	_, parameters, _ := f.compile(r) // it has been bound
	lossless := func(spelt string) bool {
		t, err := syntax.ParseType(spelt)
		return err == nil && (t.String() == types.TypeName(column) || arrow.IsInteger(column.ID()) && arrow.IsInteger(t.Arrow().ID()))
	}
	// The branches of a CASE take one type, which may not hold the column's values.
	whole, err := expr.Compile(f.Body, []expr.Input{{Schema: parameters}}, &expr.Options{Caller: r.Caller})
	result, first := r.branch(body), f.Parameters[0]
	return err == nil && result.Kind == syntax.Column && len(result.Path) == 1 && strings.EqualFold(result.Path[0], first.Name) &&
		lossless(first.Type) && lossless(types.TypeName(whole.Type())) && lossless(f.Returns)
}

// branch follows IF and CASE as far as their conditions are the same for every row.
func (r *Rules) branch(n *syntax.Node) *syntax.Node {
	if n.Kind != syntax.Case && (n.Kind != syntax.Call || n.Text != "if" && n.Text != "iff") {
		return n
	}
	args, subject := n.Args, (*syntax.Node)(nil)
	if n.Text == "subject" {
		subject, args = args[0], args[1:]
	}
	for ; len(args) > 1; args = args[2:] {
		condition := args[0]
		if subject != nil {
			condition = &syntax.Node{Kind: syntax.Operator, Text: "=", Args: []*syntax.Node{subject, condition}}
		}
		switch r.verdict(condition) {
		case always:
			return r.branch(args[1])
		case byRow:
			return n
		}
	}
	if len(args) == 0 {
		return n
	}
	return r.branch(args[0])
}

// A verdict says for which rows a condition is true.
type verdict int

const (
	byRow verdict = iota // or not known
	always
	never
)

func (r *Rules) verdict(condition *syntax.Node) verdict {
	n := r.branch(condition)
	binder, _ := expr.NewBinder("", &expr.Options{Caller: r.Caller}) // it has no arguments to refuse
	if constant, err := binder.Tree(n).Bind(); err == nil {
		if matching, err := constant.Select(nil, 1); err == nil && len(matching) == 1 {
			return always
		} else if err == nil {
			return never
		}
	}
	if n.Kind != syntax.Operator || n.Text != "and" && n.Text != "or" {
		return byRow
	}
	decisive, result := always, never
	if n.Text == "and" {
		decisive, result = never, always
	}
	for _, operand := range n.Args {
		switch r.verdict(operand) {
		case decisive:
			return decisive
		case byRow:
			result = byRow
		}
	}
	return result
}

// AsksWhoReads reports whether SQL text names a function that describes the reader.
// inputs are the tables that it reads, of which a column hides the bare word "user".
func AsksWhoReads(text string, inputs map[string]*arrow.Schema) bool {
	isColumn := false
	for _, input := range inputs {
		isColumn = isColumn || columnIndex(input, "user") >= 0
	}
	for t := range syntax.Tokens(text) {
		hidden := isColumn && strings.EqualFold(t.Text, "user") && !syntax.Scan(text, t.End).Is("(")
		if t.Kind != syntax.StringToken && expr.DescribesCaller(strings.ToLower(t.Text)) && !hidden {
			return true
		}
	}
	return false
}
