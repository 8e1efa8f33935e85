package expr

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// This file is the one judge of what cannot fail. Such an expression may be shown rows
// that its author must not see: it has no error to tell of them.

// Infallible reports whether no row makes the expression fail. It may still be [Stopped], but
// none of its values is much larger than the row, so that tells no more than reading it does.
func (e *Expr) Infallible() bool { return e.root.infallible() }

// Infallible is [Expr.Infallible].
func (t *Term) Infallible() bool { return (*node)(t).infallible() }

// maxGrowth bounds the bytes of a value, in multiples of the longest in its row, or of growthUnit.
const maxGrowth, growthUnit = 32, 256

func (n *node) infallible() bool { return n.growth(map[*node]int{}) <= maxGrowth }

// growth is above maxGrowth for a node that may fail.
func (n *node) growth(known map[*node]int) (size int) {
	if size, ok := known[n]; ok {
		return size
	}
	defer func() { known[n] = size }()
	switch same := n.shortcut(); {
	case n.failure != nil:
	case same != nil:
		return same.growth(known)
	case n.op == opConstant:
		return 1
	case n.isTotal():
		joins, longest, sum := n.name == "concat" || n.name == "concat_ws", 1, 0
		for _, arg := range n.args {
			each := arg.growth(known)
			if text, _ := arg.value.(string); joins {
				each += len(text) / growthUnit
			}
			longest, sum = max(longest, each), sum+each
		}
		if size = longest; joins {
			size = max(sum, longest)
		}
		if n.name == "concat_ws" {
			size *= 2
		}
		return min(size, maxGrowth+1)
	}
	return maxGrowth + 1
}

// totalFunctions have a value for all arguments that are not nested.
var totalFunctions = strings.Fields(`
	lower upper length octet_length substring left right concat concat_ws trim ltrim rtrim btrim contains startswith endswith
	instr locate position substring_index ascii md5 sha1 sha2 crc32 hash xxhash64 greatest least
	year quarter month day dayofyear dayofweek weekday weekofyear hour minute second
	unix_date date_from_unix_date unix_seconds unix_millis unix_micros timestamp_micros
	sqrt cbrt exp ln log2 log10 pow signum bit_count & | ^`)

// isTotal reports whether a node's own operation has a result for all arguments.
func (n *node) isTotal() bool {
	if n.op != opCall && n.op != opCallOnNull || n.total || n.pads {
		return true
	}
	if len(n.args) == 0 || slices.ContainsFunc(n.args, func(arg *node) bool { return isNested(arg.typ) }) {
		return n.name == "size"
	}
	last := n.args[len(n.args)-1].value
	switch n.name {
	case "cast":
		return n.try || alwaysCasts(n.args[0].typ, n.typ)
	case "+", "-", "*":
		return isFloat(n.typ) || isDecimal(n.typ) && types.AsDecimal(n.typ).Precision < maxPrecision
	case "/", "%", "pmod", "div":
		return !isDecimal(n.args[0].typ) && last != nil && last != int64(0) && last != 0.0 && (n.name != "div" || last != int64(-1))
	case "abs", "negative":
		return isFloat(n.typ) || isDecimal(n.typ)
	case "try_add", "try_subtract", "try_multiply", "try_divide", "try_mod":
		return n.try && isNumeric(n.typ)
	case "split_part":
		return last != nil && last != int64(0)
	}
	return slices.Contains(totalFunctions, n.name) || DescribesCaller(n.name)
}

// alwaysCasts knows the casts that never fail, beside those whose conversion is total.
func alwaysCasts(from, to arrow.DataType) bool {
	switch {
	case isNull(from), isString(from) && isBinary(to), isNumeric(from) && isBoolean(to):
		return true
	case isString(to):
		return isAtomic(from) && !isBinary(from)
	case isBoolean(from):
		return isInteger(to) || isFloat(to)
	case isDecimal(to) && (isInteger(from) || isDecimal(from)):
		narrow, wide := types.AsDecimal(from), types.AsDecimal(to)
		return narrow.Scale <= wide.Scale && wholeDigits(from) <= wide.Precision-wide.Scale
	}
	return false
}

func wholeDigits(t arrow.DataType) int32 {
	d := types.AsDecimal(t)
	return d.Precision - d.Scale
}

// Sift splits a predicate into the conjuncts that cannot fail and use only some columns, and
// the others. A row matches if it passes both, and either may be nil, as may the predicate.
func (e *Expr) Sift(allowed func(column int) bool) (safe, rest *Expr) {
	if e == nil {
		return nil, nil
	}
	var sifted, others []*Expr
	for _, part := range e.parts() {
		if part.Infallible() && !slices.ContainsFunc(part.Columns(), func(column int) bool { return !allowed(column) }) {
			sifted = append(sifted, part)
		} else {
			others = append(others, part)
		}
	}
	return All(sifted...), All(others...)
}

// All joins predicates over the same columns by AND, and passes over nil ones. The
// result has the first one's context, and places its errors in that one's text.
func All(predicates ...*Expr) *Expr {
	predicates = slices.DeleteFunc(slices.Clone(predicates), func(e *Expr) bool { return e == nil })
	switch len(predicates) {
	case 0:
		return nil
	case 1:
		return predicates[0]
	}
	roots := make([]*node, len(predicates))
	for i, e := range predicates {
		roots[i] = e.root
	}
	return predicates[0].below(predicates[0].rebinder().connect(opAnd, roots...))
}
