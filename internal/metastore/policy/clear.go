package policy

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

// This file tells from a function's body alone that it hides nothing from a reader.
// Looking at rows would not do: that a mask left one as it was is itself hidden.

// HideNothing reports whether the filter keeps every row and each mask gives back its column,
// at any time and whatever any table holds. columns has the SQL types of the masked columns, by
// their names. One that it lacks counts as text, since a mask that gives text fits no other.
func (r *Rules) HideNothing(columns map[string]string) bool {
	timeless := *r
	timeless.timeless = true
	holds := func(f Function, test func(body *expr.Expr) bool) bool {
		body, _, err := f.compile(&timeless)
		return err == nil && test(body.Reduced())
	}
	for name, mask := range r.Masks {
		spelt := columns[name]
		if spelt == "" || mask.Lost {
			spelt = "string"
		}
		t, err := syntax.ParseType(spelt)
		if err != nil || !holds(mask.Function, func(body *expr.Expr) bool { return body.Passes(0, t.Arrow()) }) {
			return false
		}
	}
	return r.Closed == nil && (r.Filter == nil || holds(r.Filter.Function, (*expr.Expr).IsTrue))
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
