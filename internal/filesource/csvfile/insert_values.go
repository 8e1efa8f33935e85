package csvfile

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// A speller gives the text of a value of package arrays that is not null.
type speller func(value any) string

var defaultSpelling textconv.Format

func newSpeller(t arrow.DataType, f textconv.Format) (speller, error) {
	switch t := t.(type) {
	case *arrow.BooleanType, *arrow.Int8Type, *arrow.Int16Type, *arrow.Int32Type, *arrow.Int64Type, *arrow.StringType, *arrow.BinaryType:
		return func(value any) string { return fmt.Sprint(value) }, nil
	case *arrow.Float32Type:
		return floatSpeller(32, f), nil
	case *arrow.Float64Type:
		return floatSpeller(64, f), nil
	case *arrow.Decimal128Type:
		mark, unit := decimalMark(f), decimal128.GetScaleMultiplier(int(t.Scale)).BigInt()
		return func(value any) string {
			return strings.Replace(new(big.Rat).SetFrac(value.(decimal128.Num).BigInt(), unit).FloatString(int(t.Scale)), ".", mark, 1)
		}, nil
	case *arrow.Date32Type:
		spell := timeSpeller(f.DateFormat, time.DateOnly)
		return func(value any) string { return spell(time.Unix(value.(int64)*24*60*60, 0).UTC()) }, nil
	case *arrow.TimestampType:
		zone, layout := time.UTC, "2006-01-02T15:04:05.999999"
		if t.TimeZone != "" {
			layout += "Z07:00"
			if f.TimestampFormat != "" {
				zone = cmp.Or(f.Zone, zone)
			}
		}
		spell := timeSpeller(f.TimestampFormat, layout)
		if t.TimeZone == "" {
			spell = timeSpeller(optionalOffset.Replace(f.TimestampFormat), layout)
		}
		return func(value any) string { return spell(time.UnixMicro(value.(int64)).In(zone)) }, nil
	}
	return nil, fmt.Errorf("CSV cannot hold values of type %s", types.TypeName(t))
}

// floatSpeller always writes a mark or an exponent, so that inference does not find integers.
func floatSpeller(bits int, f textconv.Format) speller {
	mark := decimalMark(f)
	return func(value any) string {
		switch n := value.(float64); {
		case math.IsNaN(n):
			return cmp.Or(f.NaN, "NaN")
		case math.IsInf(n, 1):
			return cmp.Or(f.PositiveInf, "Inf")
		case math.IsInf(n, -1):
			return cmp.Or(f.NegativeInf, "-Inf")
		case n == math.Trunc(n) && math.Abs(n) < 1e15:
			return strconv.FormatFloat(n, 'f', 0, bits) + mark + "0"
		default:
			return strings.Replace(strconv.FormatFloat(n, 'g', -1, bits), ".", mark, 1)
		}
	}
}

// decimalMark asks the parser whether the locale writes a half with a comma.
func decimalMark(f textconv.Format) string {
	const half = "0,5"
	if column, err := textconv.NewColumn(arrow.PrimitiveTypes.Float64, f); err == nil {
		if _, bad := column.Convert(append([]byte(half), make([]byte, textconv.Padding)...), []textconv.Span{{End: uint32(len(half))}}); len(bad) == 0 {
			return ","
		}
	}
	return "."
}

// optionalOffset takes from a pattern what a time without a zone must not have.
var optionalOffset = strings.NewReplacer("[XXX]", "", "[XX]", "", "[X]", "", "[xxx]", "", "[Z]", "")

// timeSpeller writes times in a valid pattern of Java's style, with all its
// optional sections, or in a layout of package time if the pattern is empty.
func timeSpeller(pattern, layout string) func(time.Time) string {
	if pattern == "" {
		return func(t time.Time) string { return t.Format(layout) }
	}
	return func(t time.Time) string {
		var text []byte
		quoted := false
		for rest := pattern; rest != ""; {
			c, n := rest[0], 1
			switch {
			case strings.HasPrefix(rest, "''"):
				text, n = append(text, c), 2
			case c == '\'':
				quoted = !quoted
			case !quoted && c|0x20 >= 'a' && c|0x20 <= 'z':
				n = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
				text = appendTimeField(text, t, c, n)
			case quoted || c != '[' && c != ']':
				text = append(text, c)
			}
			rest = rest[n:]
		}
		return string(text)
	}
}

// timeLayouts gives a letter its layout when written once, twice and so on.
var timeLayouts = map[byte][]string{
	'y': {"2006", "06", "2006"}, 'u': {"2006", "06", "2006"},
	'M': {"1", "01", "Jan", "January"}, 'L': {"1", "01", "Jan", "January"},
	'd': {"2", "02"}, 'D': {"002"}, 'E': {"Mon", "Mon", "Mon", "Monday"},
	'H': {"15"}, 'k': {"15"}, 'h': {"3", "03"}, 'K': {"3", "03"}, 'a': {"PM"}, 'm': {"4", "04"}, 's': {"5", "05"},
	'X': {"Z0700", "Z0700", "Z07:00"}, 'x': {"-0700", "-0700", "-07:00"}, 'Z': {"-0700", "-0700", "-0700", "-07:00"},
	'O': {"GMT-07:00"}, 'z': {"-07:00"},
}

func appendTimeField(text []byte, t time.Time, letter byte, count int) []byte {
	switch {
	case letter == 'S':
		return append(text, fmt.Sprintf("%09d", t.Nanosecond())[:min(count, 9)]...)
	case letter == 'k' && t.Hour() == 0:
		return append(text, "24"...)
	case letter == 'K' && t.Hour()%12 == 0:
		return append(text, "00"...)
	}
	if layouts := timeLayouts[letter]; layouts != nil {
		return t.AppendFormat(text, layouts[min(count, len(layouts))-1])
	}
	return text
}
