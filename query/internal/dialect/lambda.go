package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// maxLambdaDepth bounds lambdas within lambdas. DuckDB takes twice as long to bind each further one.
const maxLambdaDepth = 12

// A variable is a lambda's parameter.
type variable struct {
	name  string
	value Expr
}

// variable binds a name that starts with a lambda's parameter, and is nil for any other node.
func (t *translation) variable(n *syntax.Node) *expr.Term {
	if n.Kind != syntax.Column {
		return nil
	}
	for _, v := range slices.Backward(t.variables) {
		if strings.EqualFold(v.name, n.Path[0]) {
			term := t.termOf(v.value, n)
			for _, name := range n.Path[1:] {
				term = t.combine(syntax.Node{Kind: syntax.Field, Offset: n.Offset, Text: name}, term)
			}
			return term
		}
	}
	return nil
}

// names gives DuckDB's names for the parameters of the next lambda. They go by
// depth, so that equal expressions have equal text.
func (t *translation) names() (first, second string) {
	return fmt.Sprint("x", t.lambdaDepth), fmt.Sprint("y", t.lambdaDepth)
}

// lambda binds the body of a lambda that has parameters for the values, or for at least so many of them.
func (t *translation) lambda(n *syntax.Node, least int, values ...Expr) *expr.Term {
	if n.Kind != syntax.Lambda || len(n.Path) < least || len(n.Path) > len(values) {
		return t.failAt(n.Offset, "%s needs a lambda here, such as %s -> …", t.at.Text, []string{1: "x", 2: "(x, y)"}[least])
	}
	if len(n.Path) == 2 && strings.EqualFold(n.Path[0], n.Path[1]) {
		return t.failAt(n.Offset, "the lambda has two parameters named %s", syntax.QuoteName(n.Path[0]))
	}
	if t.lambdaDepth == maxLambdaDepth {
		return t.failAt(n.Offset, "lambdas may be nested at most %d deep", maxLambdaDepth)
	}
	outer := t.variables
	for i, name := range n.Path {
		t.variables = append(t.variables, variable{name, values[i]})
	}
	t.lambdaDepth++
	defer func() { t.variables, t.lambdaDepth = outer, t.lambdaDepth-1 }()
	return t.bind(n.Args[0])
}

// list binds an argument that must be an array.
func (t *translation) list(n *syntax.Node) (list *expr.Term, element arrow.DataType) {
	list = t.bind(n)
	if typ, ok := list.Type().(*arrow.ListType); ok {
		return t.weighed(list), typ.Elem()
	}
	return t.mismatch(list), arrow.Null
}

func fieldOf(value string, index int, typ arrow.DataType) Expr {
	return Expr{SQL: fmt.Sprintf("struct_extract(%s, 'f%d')", value, index), Type: typ}
}

func lambdaFunctions() map[string]special {
	return map[string]special{
		"transform": {2, 2, func(t *translation) *expr.Term {
			list, body, head := t.overElements(2)
			return t.weighed(t.sql(types.ArrayOf(body.Type()), "list_transform(%s, "+head+"%s)", list, t.tallied(body)))
		}},
		"filter": {2, 2, func(t *translation) *expr.Term {
			list, body, head := t.overElements(2)
			return t.sql(list.Type(), "list_filter(%s, "+head+"%s)", list, t.test(body))
		}},
		"exists": {2, 2, func(t *translation) *expr.Term { return t.someIs("true") }},
		"forall": {2, 2, func(t *translation) *expr.Term { return t.operator("not", t.someIs("false")) }},

		"aggregate": {3, 4, reduce},
		"reduce":    {3, 4, reduce},
		"zip_with":  {3, 3, zipWith},

		"map_filter": {2, 2, func(t *translation) *expr.Term {
			entries, body, name := t.overEntries()
			kept := t.sql(entries.Type(), "list_filter(%s, lambda "+name+": %s)", entries, t.test(body))
			return t.call("map_from_entries", kept)
		}},
		"transform_keys":   transformsEntries(0),
		"transform_values": transformsEntries(1),
	}
}

// test makes a condition of a lambda's body. Weighing it lets a query be stopped between elements.
func (t *translation) test(body *expr.Term) *expr.Term {
	return t.weighed(t.keep(t.binder.Condition(body)))
}

// overElements binds an array, and a lambda of its elements and perhaps their indexes from 0.
func (t *translation) overElements(most int) (list, body *expr.Term, head string) {
	list, element := t.list(t.at.Args[0])
	x, i := t.names()
	values := []Expr{{SQL: x, Type: element}, {SQL: "CAST(" + i + " - 1 AS INTEGER)", Type: intType}}
	return list, t.lambda(t.at.Args[1], 1, values[:most]...), "lambda " + x + ", " + i + ": "
}

// someIs is NULL if no element's test has the value but one is NULL.
func (t *translation) someIs(value string) *expr.Term {
	list, body, head := t.overElements(1)
	tests := t.sql(types.ArrayOf(booleanType), "list_transform(%s, "+head+"%s)", list, t.test(body))
	return t.call("array_contains", tests, t.literal(syntax.Boolean, value))
}

// reduce folds over pairs of a state and an element, since DuckDB wants one type for both.
func reduce(t *translation) *expr.Term {
	list, element := t.list(t.at.Args[0])
	start := t.bind(t.at.Args[1])
	state := start.Type()
	x, y := t.names()
	step := t.lambda(t.at.Args[2], 2, fieldOf(x, 0, state), fieldOf(y, 1, element))
	if DuckType(step.Type()) != DuckType(state) || !arrow.TypeEqual(step.Type(), state) && !isNested(state) {
		return t.fail("the lambda of %s gives %s, but the start is %s", t.at.Text, expr.TypeName(step.Type()), expr.TypeName(state))
	}
	pair := structFormat(2)
	last := t.sql(arrow.Null, "list_reduce(list_transform(%s, lambda "+y+": "+fmt.Sprintf(pair, "%s", y)+"), lambda "+x+", "+y+": "+pair+", "+pair+")",
		list, t.null(state), t.weighed(step), t.null(element), t.weighed(start), t.null(element))
	if len(t.at.Args) == 3 {
		return t.sql(state, "struct_extract(%s, 'f0')", last)
	}
	finished := t.lambda(t.at.Args[3], 1, fieldOf(x, 0, state))
	return t.sql(finished.Type(), let(x, "%s", "CASE WHEN "+x+" IS NOT NULL THEN %s END"), last, t.tallied(finished))
}

// let gives a value a name within a body, so that its text is not repeated.
func let(name, value, body string) string {
	return "list_extract(list_transform(list_value(" + value + "), lambda " + name + ": " + body + "), 1)"
}

func zipWith(t *translation) *expr.Term {
	left, leftType := t.list(t.at.Args[0])
	right, rightType := t.list(t.at.Args[1])
	x, _ := t.names()
	body := t.lambda(t.at.Args[2], 2, Expr{SQL: "struct_extract(" + x + ", 1)", Type: leftType}, Expr{SQL: "struct_extract(" + x + ", 2)", Type: rightType})
	zipped := fmt.Sprintf("CASE WHEN %[1]s IS NOT NULL AND %[2]s IS NOT NULL THEN list_zip(%[1]s, %[2]s) END", fieldOf(x, 0, nil).SQL, fieldOf(x, 1, nil).SQL)
	return t.weighed(t.sql(types.ArrayOf(body.Type()), "list_transform("+let(x, structFormat(2), zipped)+", lambda "+x+": %s)", left, right, t.tallied(body)))
}

// overEntries binds a map, and a lambda of its keys and values.
func (t *translation) overEntries() (entries, body *expr.Term, name string) {
	m := t.bind(t.at.Args[0])
	typ, ok := m.Type().(*arrow.MapType)
	if !ok {
		return t.mismatch(m), m, ""
	}
	name, _ = t.names()
	return t.weighed(t.call("map_entries", m)), t.lambda(t.at.Args[1], 2, fieldOf(name, 0, typ.KeyType()), fieldOf(name, 1, typ.ItemType())), name
}

// transformsEntries replaces the keys (0) or values (1) of a map.
func transformsEntries(replaced int) special {
	return special{2, 2, func(t *translation) *expr.Term {
		entries, body, name := t.overEntries()
		if t.err != nil {
			return body
		}
		fields := entries.Type().(*arrow.ListType).Elem().(*arrow.StructType).Fields()
		fields[replaced].Type = body.Type()
		parts := []any{fieldOf(name, 0, nil).SQL, fieldOf(name, 1, nil).SQL}
		parts[replaced] = "%s"
		format := "list_transform(%s, lambda " + name + ": " + fmt.Sprintf(structFormat(2), parts...) + ")"
		return t.call("map_from_entries", t.sql(types.ArrayOf(arrow.StructOf(fields...)), format, entries, t.tallied(body)))
	}}
}
