package expr

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types/textconv"
)

const defaultTimePattern = "yyyy-MM-dd HH:mm:ss"

func (b *binder) dateFormat(args []*node) *node {
	appendTime, err := textconv.TimePrinter(b.constantText(args[1], "pattern"))
	if err != nil {
		return b.fail("the date pattern: %v", err)
	}
	return b.apply(stringType, pure1(func(micros int64) string { return string(appendTime(nil, timeOf(micros))) }), b.timestamp(args[0]))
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
	values := c.args[0].(*array.String)
	parsed, _ := column.ConvertStrings(values)
	micros := unpackIntegers(parsed)
	return eachRow(c, func(i int) (int64, error) {
		if parsed.IsNull(i) {
			return 0, fmt.Errorf("%.100q does not fit the pattern %q", values.Value(i), format.TimestampFormat)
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
