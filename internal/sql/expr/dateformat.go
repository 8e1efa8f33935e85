package expr

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types/textconv"
)

const defaultTimePattern = "yyyy-MM-dd HH:mm:ss"

func (b *binder) dateFormat(args []*node) *node {
	appendTime, err := textconv.TimePrinter(b.constantText(args[1], "pattern"))
	if err != nil {
		return b.fail("the date pattern: %v", err)
	}
	return b.apply(stringType, writes(func(dst []byte, micros int64) ([]byte, error) { return appendTime(dst, micros), nil }), b.timestamp(args[0]))
}

// parsesAs is a cast, or with a pattern a parser of text.
func parsesAs(t arrow.DataType, mode castMode) function {
	return function{1, 2, func(b *binder, args []*node) *node {
		if len(args) == 1 || !isString(args[0].typ) {
			return b.cast(args[0], t, mode)
		}
		if isDate(t) {
			return b.cast(parsesAs(timestampType, mode).bind(b, args), t, castStrict)
		}
		format := textconv.Format{TimestampFormat: b.constantText(args[1], "pattern")}
		if err := format.Validate(); err != nil {
			return b.fail("%v", err)
		}
		return b.add(&node{op: opCall, typ: t, args: args[:1], kernel: (&converters{to: t, format: format}).parseTimes, try: mode == castTry})
	}}
}

func (v *converters) parseTimes(c *call) (arrow.Array, error) {
	contents, missed, err := v.firstPass(c)
	if err != nil {
		return nil, err
	}
	if rows := missed.rows(); len(rows) > 0 {
		column, err := textconv.NewColumn(v.to, v.format)
		if err != nil {
			return nil, err
		}
		values := arrays.Take(c.args[0], rows).(*array.String)
		parsed, _ := column.ConvertStrings(values)
		for i, micros := range raw[int64](parsed) {
			if valuesIn[int64](contents)[rows[i]] = micros; parsed.IsValid(i) {
				continue
			}
			if !c.try {
				return nil, fmt.Errorf("%.100q does not fit the pattern %q", values.Value(i), v.format.TimestampFormat)
			}
			c.valid.clear(int(rows[i]))
		}
	}
	return assemble(c.typ, c.rows, c.valid, [][]byte{contents}), nil
}

func (b *binder) unixTimestamp(args []*node) *node {
	if len(args) == 0 {
		args = append(args, b.call("current_timestamp", nil))
	}
	if isNumeric(args[0].typ) {
		return b.mismatch(args[0])
	}
	instant := parsesAs(timestampType, castStrict).bind(b, append(args, b.constant(stringType, defaultTimePattern)))
	return rising(bigintType, timestampType, func(x int64) (int64, error) { return x / secondMicros, nil }).bind(b, []*node{instant}) // towards zero, unlike a cast
}
