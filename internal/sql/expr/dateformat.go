package expr

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types/textconv"
)

const defaultTimePattern = "yyyy-MM-dd HH:mm:ss"

var (
	// A piece of a pattern is quoted text, a run of a known letter, or any one character.
	patternPiece = regexp.MustCompile(`(?s)'(?:[^']|'')*'|y+|M+|d+|D+|H+|h+|m+|s+|S+|E+|a+|Q+|X+|Z+|.`)
	// patternLayouts gives the pieces that package time can write.
	patternLayouts = map[string]string{
		"yy": "06", "M": "1", "MM": "01", "MMM": "Jan", "MMMM": "January", "d": "2", "dd": "02", "h": "3", "hh": "03", "HH": "15",
		"m": "4", "mm": "04", "s": "5", "ss": "05", "E": "Mon", "EE": "Mon", "EEE": "Mon", "EEEE": "Monday", "a": "PM",
		"X": "Z07", "XX": "Z0700", "XXX": "Z07:00", "Z": "-0700",
	}
)

// pieceWriter gives what writes one piece of a Java pattern, or nil.
func pieceWriter(piece string) func(time.Time) string {
	size := len(piece)
	switch letter := piece[0]; {
	case patternLayouts[piece] != "":
		layout := patternLayouts[piece]
		return func(t time.Time) string { return t.Format(layout) }
	case piece == "yyyy":
		return func(t time.Time) string { return timeText(t, "2006") }
	case piece == "y":
		return func(t time.Time) string { return fmt.Sprint(t.Year()) }
	case piece == "H":
		return func(t time.Time) string { return fmt.Sprint(t.Hour()) }
	case letter == 'D' && size <= 3:
		return func(t time.Time) string { return fmt.Sprintf("%0*d", size, t.YearDay()) }
	case letter == 'Q' && size <= 2:
		return func(t time.Time) string { return fmt.Sprintf("%0*d", size, (t.Month()+2)/3) }
	case letter == 'S' && size <= 9:
		return func(t time.Time) string { return fmt.Sprintf("%09d", t.Nanosecond())[:size] }
	case piece == "''":
		piece = "'"
	case letter == '\'' && size > 1:
		piece = strings.ReplaceAll(piece[1:size-1], "''", "'")
	case 'a' <= letter|0x20 && letter|0x20 <= 'z' || strings.Contains("'[]{}#", piece):
		return nil
	}
	return func(time.Time) string { return piece }
}

func (b *binder) dateFormat(args []*node) *node {
	var writers []func(time.Time) string
	for _, piece := range patternPiece.FindAllString(b.constantText(args[1], "pattern"), -1) {
		if writers = append(writers, pieceWriter(piece)); writers[len(writers)-1] == nil {
			return b.fail("%.20q is not supported in a date pattern", piece)
		}
	}
	return b.apply(stringType, pure1(func(micros int64) string {
		var text strings.Builder
		t := timeOf(micros)
		for _, write := range writers {
			text.WriteString(write(t))
		}
		return text.String()
	}), b.timestamp(args[0]))
}

// parsesAs is a cast, or with a pattern a parser of text.
func parsesAs(t arrow.DataType) function {
	return function{1, 2, func(b *binder, args []*node) *node {
		if len(args) == 1 || !isString(args[0].typ) {
			return b.cast(args[0], t, castStrict)
		}
		if isDate(t) {
			return b.cast(parsesAs(timestampType).bind(b, args), t, castStrict)
		}
		format := textconv.Format{TimestampFormat: b.constantText(args[1], "pattern")}
		if err := format.Validate(); err != nil {
			return b.fail("%v", err)
		}
		return b.apply(t, func(c *call) (arrow.Array, error) { return parseTimes(c, format) }, args[0])
	}}
}

func parseTimes(c *call, format textconv.Format) (arrow.Array, error) {
	column, err := textconv.NewColumn(c.typ, format)
	if err != nil {
		return nil, err
	}
	var data []byte
	values, spans := textsOf(c.args[0]), make([]textconv.Span, c.rows)
	for i := range spans {
		start := len(data)
		data = append(data, values.at(i)...)
		spans[i] = textconv.Span{Start: uint32(start), End: uint32(len(data))}
	}
	parsed, _ := column.Convert(append(data, make([]byte, textconv.Padding)...), spans)
	micros := unpackIntegers(parsed)
	return eachRow(c, func(i int) (int64, error) {
		if parsed.IsNull(i) {
			return 0, fmt.Errorf("%.100q does not fit the pattern %q", values.at(i), format.TimestampFormat)
		}
		return micros[i], nil
	})
}

func (b *binder) unixTimestamp(args []*node) *node {
	if len(args) == 0 {
		args = append(args, b.call("current_timestamp", nil))
	}
	if isNumeric(args[0].typ) {
		return b.mismatch(args[0])
	}
	instant := parsesAs(timestampType).bind(b, append(args, b.constant(stringType, defaultTimePattern)))
	return rising(bigintType, timestampType, func(x int64) (int64, error) { return x / secondMicros, nil }).bind(b, []*node{instant}) // towards zero, unlike a cast
}
