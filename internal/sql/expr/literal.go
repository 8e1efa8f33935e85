package expr

import (
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types/textconv"
)

func (b *binder) literal(tree *syntax.Node) *node {
	switch tree.Kind {
	case syntax.Boolean:
		return b.constant(booleanType, tree.Text == "true")
	case syntax.String:
		return b.constant(stringType, tree.Text)
	case syntax.Bytes:
		return b.constant(binaryType, tree.Text)
	case syntax.Number:
		t, value, err := parseNumber(tree.Text)
		if err != nil {
			return b.fail("the number %.60s does not fit its type", tree.Text)
		}
		return b.constant(t, value)
	case syntax.Typed:
		n := b.cast(b.constant(stringType, tree.Text), tree.Type, castStrict)
		if n.failure != nil {
			return b.fail("%v", n.failure)
		}
		return n
	case syntax.Interval:
		switch tree.Text {
		case "month":
			return b.constant(monthsType, tree.Count)
		case "day":
			return b.constant(daysType, tree.Count*daySeconds)
		}
		return b.constant(microsType, tree.Count)
	}
	return b.constant(nullType, nil)
}

var numberSuffixes = map[string]arrow.DataType{"Y": tinyintType, "S": smallintType, "L": bigintType, "F": floatType, "D": doubleType}

func parseNumber(text string) (arrow.DataType, any, error) {
	text = strings.ToUpper(text)
	digits := strings.TrimRight(text, "YSLFDB")
	t, suffixed := numberSuffixes[text[len(digits):]], digits != text
	if !suffixed && strings.Contains(digits, "E") {
		t = doubleType
	}
	switch {
	case t != nil && isFloat(t):
		value, err := strconv.ParseFloat(digits, 8*width(t))
		return t, value, err
	case t != nil:
		value, err := strconv.ParseInt(digits, 10, 8*width(t))
		return t, value, err
	}
	if value, err := strconv.ParseInt(digits, 10, 64); err == nil && !suffixed {
		if value == int64(int32(value)) {
			return intType, value, nil
		}
		return bigintType, value, nil
	}
	return parseExact(digits)
}

// parseExact reads a number as the narrowest decimal that has all its digits.
func parseExact(text string) (arrow.DataType, any, error) {
	mantissa, power, hasPower := strings.Cut(strings.ToUpper(text), "E")
	whole, fraction, _ := strings.Cut(strings.TrimLeft(mantissa, "+-"), ".")
	precision, scale := len(strings.TrimLeft(whole+fraction, "0")), len(fraction)
	if hasPower {
		exponent, err := strconv.ParseInt(power, 10, 16)
		if err != nil {
			return nil, nil, errRange
		}
		scale -= int(exponent)
	}
	if precision = max(precision-min(scale, 0), scale, 1); precision > maxPrecision {
		return nil, nil, errRange
	}
	t := decimalType(int32(precision), int32(max(scale, 0)))
	value, err := textconv.ParseDecimal(text, t.Precision, t.Scale)
	return t, value, err
}

// literalText writes a constant that is not nested as SQL of the same type and value.
func literalText(n *node) string {
	t := n.typ
	switch {
	case n.value == nil:
		return "NULL"
	case isDuration(t):
		return (&syntax.Node{Kind: syntax.Interval, Text: "microsecond", Count: n.value.(int64)}).String()
	case isString(t):
		return syntax.QuoteString(n.value.(string))
	case isBinary(t):
		return (&syntax.Node{Kind: syntax.Bytes, Text: n.value.(string)}).String()
	}
	text := textconv.Cast.Text(t, n.value)
	if f, _ := n.value.(float64); isNaN(f) || math.IsInf(f, 0) {
		return "CAST('" + text + "' AS " + typeName(t) + ")"
	}
	switch {
	case isDatetime(t):
		return strings.ToUpper(typeName(t)) + " '" + text + "'"
	case isDecimal(t) && !strings.Contains(text, "."):
		return text + "BD"
	}
	for suffix, suffixed := range numberSuffixes {
		if suffixed.ID() == t.ID() {
			return text + suffix
		}
	}
	return text
}
