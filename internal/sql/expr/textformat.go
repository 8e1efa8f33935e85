package expr

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types/textconv"
)

func formatFunctions() map[string]function {
	return map[string]function{
		"format_number": {2, 2, (*binder).formatNumber},
		"format_string": {1, many, (*binder).formatString},
		"to_char": {2, 2, func(b *binder, args []*node) *node {
			if !isDatetime(args[0].typ) {
				return b.mismatch(args[0])
			}
			return b.dateFormat(args)
		}},
	}
}

// fixedText writes a number with so many places.
func fixedText(x *big.Rat, places int32, away rounding) string {
	scaled := divideRounding(new(big.Int).Mul(x.Num(), powerOfTen(places)), x.Denom(), away)
	text := new(big.Rat).SetFrac(scaled.Abs(scaled), powerOfTen(places)).FloatString(int(places))
	if x.Sign() < 0 {
		return "-" + text
	}
	return text
}

// grouped puts commas between a number's thousands.
func grouped(text string) string {
	whole, _, _ := strings.Cut(text, ".")
	for at := len(whole) - 3; at > len(whole)-len(strings.TrimPrefix(whole, "-")); at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// formatNumber rounds half to even, and goes by a double's exact value.
func (b *binder) formatNumber(args []*node) *node {
	n := b.numeric(args[0])
	places, ok := args[1].value.(int64)
	switch {
	case !ok || !isInteger(args[1].typ) || places > maxPrecision:
		return b.fail("format_number needs a constant number of places, up to 38")
	case places < 0:
		return b.constant(stringType, nil)
	case !isFloat(n.typ):
		return b.apply(stringType, pure1(func(text string) string {
			x, _ := new(big.Rat).SetString(text)
			return grouped(fixedText(x, int32(places), halfEven))
		}), b.cast(n, stringType, castStrict))
	}
	return b.apply(stringType, pure1(func(x float64) string {
		if isNaN(x) || math.IsInf(x, 0) {
			return strings.Replace(textconv.Cast.Text(doubleType, x), "Infinity", "∞", 1)
		}
		shortest := strconv.FormatFloat(x, 'f', -1, 64)
		if _, fraction, _ := strings.Cut(shortest, "."); len(fraction) <= int(places) && x != 0 {
			exact, _ := new(big.Rat).SetString(shortest)
			return grouped(exact.FloatString(int(places)))
		}
		return grouped(strconv.FormatFloat(x, 'f', int(places), 64))
	}), n)
}

// A specifier has flags, a width, a precision and a letter.
var specifier = regexp.MustCompile(`%([-+0,]*)(\d{0,4})(?:\.(\d\d?))?(.?)`)

// formatString takes %s, %d, %f and %% of Java's formats.
func (b *binder) formatString(args []*node) *node {
	format := b.constantText(args[0], "format")
	var pieces []*node
	done, rest := 0, args[1:]
	for _, m := range specifier.FindAllStringSubmatchIndex(format, -1) {
		pieces, done = append(pieces, b.constant(stringType, format[done:m[0]])), m[1]
		switch spec := specifier.FindStringSubmatch(format[m[0]:m[1]]); {
		case spec[0] == "%%":
			pieces = append(pieces, b.constant(stringType, "%"))
		case len(rest) == 0:
			return b.fail("there is no argument for %s", spec[0])
		default:
			pieces, rest = append(pieces, b.formatted(spec, rest[0])), rest[1:]
		}
	}
	return b.call("concat", append(pieces, b.constant(stringType, format[done:])))
}

func (b *binder) formatted(spec []string, n *node) *node {
	flags, width, places, letter := spec[1], digits(spec[2], 0), digits(spec[3], -1), spec[4]
	t := n.typ
	switch {
	case letter == "s" && strings.Trim(flags, "-") == "" && (isString(t) || isNumeric(t) || isBoolean(t) || isNull(t)):
	case letter == "d" && places < 0 && (isInteger(t) || isNull(t)):
	case letter == "f" && (isFloat(t) || isDecimal(t)):
		if isFloat(t) {
			n = b.cast(n, doubleType, castStrict)
		}
	default:
		return b.fail("%s cannot write %s with %.20s; it takes %%s, %%d and %%f", b.at.Text, typeName(t), spec[0])
	}
	text := b.coalesce([]*node{b.cast(n, stringType, castStrict), b.constant(stringType, "null")})
	return b.apply(stringType, pure1(func(s string) string {
		x, isNumber := new(big.Rat), false
		if letter != "s" {
			_, isNumber = x.SetString(s)
		}
		switch {
		case isNumber && letter == "f":
			s = fixedText(x, int32(digits(spec[3], 6)), halfUp)
		case places >= 0 && (letter == "s" || s == "null"):
			s = s[:skip(s, int64(places))]
		}
		return padded(s, flags, width, isNumber)
	}), text)
}

func padded(s, flags string, width int, isNumber bool) string {
	if isNumber && strings.Contains(flags, ",") {
		s = grouped(s)
	}
	if isNumber && strings.Contains(flags, "+") && s[0] != '-' {
		s = "+" + s
	}
	switch digits := strings.TrimLeft(s, "+-"); {
	case strings.Contains(flags, "-"):
		return fmt.Sprintf("%-*s", width, s)
	case isNumber && strings.Contains(flags, "0"):
		return s[:len(s)-len(digits)] + strings.Repeat("0", max(width-len(s), 0)) + digits
	}
	return fmt.Sprintf("%*s", width, s)
}

// nestedText is the kernel that casts arrays, maps and structs to text.
func nestedText(c *call) (arrow.Array, error) {
	return eachRow(c, func(row int) (string, error) {
		return strings.ToValidUTF8(string(textconv.Cast.Append(nil, c.args[0], row)), "\uFFFD"), nil
	})
}
