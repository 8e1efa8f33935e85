package dialect

import (
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/expr"
)

// Spark evaluates AND, OR and coalesce from left to right, and raises no error
// for a row that it has decided. DuckDB promises that of CASE alone, so wherever
// a later operand can fail, the others become conditions of a CASE around it.

func isLazy(term *expr.Term) bool {
	return slices.Contains([]string{"and", "or", "case", "coalesce"}, term.Operation())
}

// forOneKernel gives a long OR or CASE on a few columns of one table, with one leaf for each, and nil
// for any other term. DuckDB would keep a vector for each operand. A kernel's inputs are computed
// once and for every row, so none may be random or fail.
func (t *translation) forOneKernel(term *expr.Term) *expr.Term {
	const manyOperands, fewInputs = 256, 16
	if operation := term.Operation(); operation != "or" && operation != "case" || len(term.Args()) < manyOperands {
		return nil
	}
	leaves := map[string]*expr.Term{}
	var tables []any
	return term.Substitute(func(leaf *expr.Term) *expr.Term {
		f := leaf.Handle().(*fragment)
		if leaves[f.sql] == nil {
			leaves[f.sql], tables = leaf, distinct(append(tables, f.from...))
		}
		if f.fallible || f.volatile || f.expands > 0 || len(leaves) > fewInputs || len(tables) > 1 {
			return nil
		}
		return leaves[f.sql]
	})
}

func anyFallible(parts []*fragment) bool {
	return slices.ContainsFunc(parts, func(f *fragment) bool { return f.fallible })
}

// caseFormat is the format for conditions and results in turn, then the ELSE.
func caseFormat(count int) string {
	return "CASE " + strings.Repeat("WHEN %s THEN %s ", count/2) + "ELSE %s END"
}

func (t *translation) writeLazy(term *expr.Term) *fragment {
	operation, args := term.Operation(), term.Args()
	if operation == "case" {
		parts := make([]*fragment, len(args))
		for i, arg := range args {
			if i%2 == 0 && i < len(args)-1 {
				parts[i] = t.holds(arg)
			} else {
				parts[i] = t.write(arg)
			}
		}
		return t.format(caseFormat(len(parts)), parts...)
	}
	parts := t.writeAll(args)
	plain := t.join("(", " "+strings.ToUpper(operation)+" ", ")", parts)
	if operation == "coalesce" {
		plain = t.join("coalesce(", ", ", ")", parts)
	}
	last := len(parts) - 1
	for last > 0 && !parts[last].fallible {
		last--
	}
	if last == 0 {
		return plain
	}
	if plain.volatile { // a guard would repeat it
		return t.kernel(term, func(*expr.Term) bool { return false })
	}
	var steps []*fragment
	for _, part := range parts[:last] {
		switch operation {
		case "and":
			steps = append(steps, t.format("NOT %s", part), &fragment{sql: "false"})
		case "or":
			steps = append(steps, part, &fragment{sql: "true"})
		default:
			steps = append(steps, t.format("%s IS NOT NULL", part), part)
		}
	}
	if operation == "coalesce" {
		plain = t.join("coalesce(", ", ", ")", parts[last:])
	}
	return t.format(caseFormat(len(steps)+1), append(steps, plain)...)
}

// holds writes a condition for which NULL is as good as FALSE. Its guards repeat nothing.
func (t *translation) holds(term *expr.Term) *fragment {
	operation := term.Operation()
	if operation != "and" && operation != "or" || term.Settled() != nil || t.repeatsVolatile(term) || t.forOneKernel(term) != nil {
		return t.write(term)
	}
	var parts []*fragment
	for _, arg := range term.Args() {
		parts = append(parts, t.holds(arg))
	}
	if !anyFallible(parts[1:]) {
		return t.join("(", " "+strings.ToUpper(operation)+" ", ")", parts)
	}
	return t.inTurn(operation, parts)
}

// inTurn evaluates each of the conditions of an AND or OR only if those before it have not decided.
func (t *translation) inTurn(operation string, parts []*fragment) *fragment {
	step := "WHEN %s IS NOT TRUE THEN false "
	if operation == "or" {
		step = "WHEN %s THEN true "
	}
	return t.format("CASE "+strings.Repeat(step, len(parts)-1)+"ELSE %s END", parts...)
}

func (t *translation) conjuncts(term *expr.Term) []*expr.Term {
	if term.Operation() != "and" || term.Settled() != nil || t.repeatsVolatile(term) {
		return []*expr.Term{term}
	}
	var all []*expr.Term
	for _, arg := range term.Args() {
		all = append(all, t.conjuncts(arg)...)
	}
	return all
}

// filter writes an AND that DuckDB may take apart. As in Spark, where each
// conjunct sinks to the tables that it names, one that can fail is guarded by
// those before it that name no other table. Join keys need no guard, since they
// are computed after the filters of their own table.
func (t *translation) filter(and *expr.Term) *fragment {
	var parts, result []*fragment
	var conjuncts []Expr
	guarded := map[*fragment]bool{}
	for _, term := range t.conjuncts(and) {
		part := t.holds(term)
		if part.sql == Met.SQL {
			continue
		}
		conjuncts = append(conjuncts, Expr{SQL: part.sql, Type: term.Type(), written: part.of(term)})
		if t.mustStay(term) {
			part = t.format("coalesce(%s, false)", part)
		}
		if parts = append(parts, part); part.fallible && !t.isJoinKey(term) {
			guarded[part] = true
		} else {
			result = append(result, part)
		}
	}
	for end, part := range slices.Backward(parts) {
		if !guarded[part] {
			continue
		}
		var steps []*fragment
		for _, earlier := range parts[:end] {
			if within(earlier.from, part.from) && !earlier.volatile {
				steps = append(steps, earlier)
				if within(part.from, earlier.from) {
					delete(guarded, earlier) // this CASE serves it too
				}
			}
		}
		if len(steps) > 0 {
			part = t.inTurn("and", append(steps, part))
		}
		result = append(result, part)
	}
	whole := t.join("(", " AND ", ")", result)
	whole.conjuncts = conjuncts
	return whole
}

// mustStay reports whether a conjunct must be disguised. DuckDB copies f(a) = 1 across a join on a = b,
// though f may fail for a b that matches nothing, or tell a -0.0 from its equal. A kernel counts as fallible.
func (t *translation) mustStay(term *expr.Term) bool {
	switch term.Operation() {
	case "not":
		return t.mustStay(term.Args()[0])
	case "=", "<>", "in":
		f := t.write(term)
		return (f.fallible || f.hidesFallible) && slices.ContainsFunc(term.Args(), func(arg *expr.Term) bool { return arg.Constant() != nil })
	}
	return false
}

func within(some, all []any) bool {
	return !slices.ContainsFunc(some, func(from any) bool { return !slices.Contains(all, from) })
}

func (t *translation) isJoinKey(term *expr.Term) bool {
	if operation := term.Operation(); operation != "=" && operation != "<=>" {
		return false
	}
	sides := t.writeAll(term.Args())
	return !within(sides[0].from, sides[1].from) && !within(sides[1].from, sides[0].from)
}
