package expr

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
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

// A numberForm is a way to write a number that is given in plain digits.
type numberForm struct {
	places   int
	rounding rounding
	commas   bool // between thousands
}

// append keeps the sign of a number that rounds to zero. It may change the digits.
func (f numberForm) append(dst, digits []byte) []byte {
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole, fraction, _ := bytes.Cut(digits, []byte("."))
	carry := byte(0)
	if len(fraction) > f.places {
		dropped, kept := fraction[f.places:], digits[:len(whole)+1+f.places]
		half := cmp.Or(cmp.Compare(dropped[0], '5'), len(bytes.TrimRight(dropped[1:], "0")))
		last := kept[len(kept)-1-int(bit(f.places == 0))]
		fraction, carry = fraction[:f.places], f.rounding.away(false, last&1 != 0, half)
		for i := len(kept) - 1; i >= 0 && carry != 0; i-- {
			if kept[i] == '9' {
				kept[i] = '0'
			} else if kept[i] != '.' {
				kept[i], carry = kept[i]+1, 0
			}
		}
	}
	if carry != 0 {
		dst = append(dst, '1')
	}
	for i, digit := range whole {
		if f.commas && (i > 0 || carry != 0) && (len(whole)-i)%3 == 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, digit)
	}
	if f.places > 0 {
		dst = append(append(dst, '.'), fraction...)
	}
	return appendCopies(dst, '0', f.places-len(fraction))
}

func appendCopies(dst []byte, c byte, count int) []byte {
	for range count {
		dst = append(dst, c)
	}
	return dst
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
	}
	form := numberForm{int(places), halfEven, true}
	if !isFloat(n.typ) {
		return b.apply(stringType, writes(func(dst []byte, text string) ([]byte, error) {
			return form.append(dst, append(make([]byte, 0, 48), text...)), nil
		}), b.cast(n, stringType, castStrict))
	}
	return b.apply(stringType, writes(func(dst []byte, x float64) ([]byte, error) {
		if isNaN(x) || math.IsInf(x, 0) {
			return append(dst, strings.Replace(textconv.Cast.Text(doubleType, x), "Infinity", "∞", 1)...), nil
		}
		digits := strconv.AppendFloat(make([]byte, 0, 48), x, 'f', -1, 64)
		// The shortest form and the exact value round alike, unless the first ends in a half.
		if _, fraction, _ := bytes.Cut(digits, []byte(".")); len(fraction) == form.places+1 && fraction[form.places] == '5' || len(fraction) > form.places && len(digits) > 15 {
			digits = strconv.AppendFloat(digits[:0], x, 'f', form.places, 64)
		}
		return form.append(dst, digits), nil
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
	form := numberForm{rounding: halfUp, commas: strings.Contains(flags, ",")}
	if letter == "f" {
		form.places = digits(spec[3], 6)
	}
	text := b.coalesce([]*node{b.cast(n, stringType, castStrict), b.constant(stringType, "null")})
	if flags == "" && width == 0 && places < 0 && letter != "f" {
		return text
	}
	left, plus, zeros := strings.Contains(flags, "-"), strings.Contains(flags, "+"), strings.Contains(flags, "0")
	return b.apply(stringType, func(c *call) (arrow.Array, error) {
		var number, written []byte
		return writes(func(dst []byte, s string) ([]byte, error) {
			isNumber := letter != "s" && s[len(s)-1]-'0' <= 9
			if isNumber {
				if number, written = plainDigits(number[:0], s), written[:0]; plus && number[0] != '-' {
					written = append(written, '+')
				}
				written = form.append(written, number)
				s = asString(written)
			} else if places >= 0 && (letter == "s" || s == "null") {
				s = s[:skip(s, int64(places))]
			}
			dst, err := c.grow(dst, int64(width))
			switch missing := width - int(length(s)); {
			case left:
				return appendCopies(append(dst, s...), ' ', missing), err
			case isNumber && zeros:
				digits := strings.TrimLeft(s, "+-")
				return append(appendCopies(append(dst, s[:len(s)-len(digits)]...), '0', missing), digits...), err
			default:
				return append(appendCopies(dst, ' ', missing), s...), err
			}
		})(c)
	}, text)
}

// plainDigits appends a number that was cast to text, without an exponent or the sign of a zero.
func plainDigits(dst []byte, text string) []byte {
	if text != "-0.0" && !strings.Contains(text, "E") {
		return append(dst, text...)
	}
	x, _ := strconv.ParseFloat(text, 64)
	return strconv.AppendFloat(dst, math.Float64frombits(floatBits(x)), 'f', -1, 64)
}

// nestedText is the kernel that casts arrays, maps and structs to text.
func nestedText(c *call) (arrow.Array, error) {
	if err := c.hold(printedSize(c.args[0], 0, c.rows, false)); err != nil {
		return nil, err
	}
	return eachText(c, func(dst []byte, row int) ([]byte, error) {
		text := textconv.Cast.Append(dst, c.args[0], row)
		if !utf8.Valid(text[len(dst):]) {
			text = append(dst, bytes.ToValidUTF8(text[len(dst):], []byte("\uFFFD"))...)
		}
		return text, nil
	})
}

// printedSize is about the length of some rows as text, with the names of their fields if asked.
func printedSize(arr arrow.Array, start, end int, named bool) (size int64) {
	switch a := arr.(type) {
	case *array.Struct:
		for i, field := range parts(a.DataType()) {
			size += printedSize(a.Field(i), start, end, named) + int64(end-start)*int64(2+len(field.Name)*int(bit(named)))
		}
		return size
	case array.ListLike:
		if start < end {
			first, _ := a.ValueOffsets(start)
			_, last := a.ValueOffsets(end - 1)
			size = printedSize(a.ListValues(), int(first), int(last), named)
		}
		return size + 4*int64(end-start)
	}
	return arrays.Extent(arr, start, end) + 8*int64(end-start)
}
