package stats

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/action"
	"github.com/levee/levee/internal/expr"
	"github.com/levee/levee/internal/textconv"
)

// Rows is the number of rows in a data file, deleted ones included, or -1.
func Rows(add *action.Add) int64 {
	counted := struct{ NumRecords *int64 }{}
	if json.Unmarshal([]byte(add.Stats), &counted) != nil || counted.NumRecords == nil || *counted.NumRecords < 0 {
		return -1
	}
	return *counted.NumRecords
}

// A File is the statistics of one data file. What is absent or cannot be read
// is unknown.
type File struct {
	NumRecords                      *int64
	MinValues, MaxValues, NullCount map[string]json.RawMessage
	nanAware                        bool
}

// Parse reads the statistics of a file.
func Parse(add *action.Add) *File {
	f := &File{}
	if json.Unmarshal([]byte(add.Stats), f) != nil {
		return &File{}
	}
	f.nanAware = add.Tags[NaNTag] == "true"
	return f
}

// A Column is a leaf that is not a list or a map.
type Column struct {
	Path []string // physical
	Type arrow.DataType
	// Widened is set if older files may hold it in a narrower type.
	Widened bool
}

// Bounds says what the statistics prove of a column. They stay true when a
// deletion vector takes rows away.
func (f *File) Bounds(c Column) (b expr.Bounds) {
	if nulls, err := strconv.ParseInt(lookUp(f.NullCount, c.Path), 10, 64); err == nil {
		b.NoNulls = nulls == 0
		b.AllNull = nulls > 0 && f.NumRecords != nil && nulls == *f.NumRecords
	}
	b.Min = readBound(lookUp(f.MinValues, c.Path), c, -1)
	if f.nanAware || !arrow.IsFloating(c.Type.ID()) {
		b.Max = readBound(lookUp(f.MaxValues, c.Path), c, +1)
	}
	return b
}

// lookUp gives the JSON at a path, or "".
func lookUp(values map[string]json.RawMessage, path []string) string {
	for _, name := range path[:len(path)-1] {
		raw := values[name]
		if values = nil; json.Unmarshal(raw, &values) != nil {
			return ""
		}
	}
	return string(values[path[len(path)-1]])
}

// readBound moves a bound outwards, in direction -1 or +1, by as much as its
// writer may have cut from it.
func readBound(raw string, c Column, direction int64) any {
	text, quoted := raw, raw != "" && raw[0] == '"'
	if raw == "" || raw == "null" || quoted && json.Unmarshal([]byte(raw), &text) != nil {
		return nil
	}
	switch t := c.Type.(type) {
	case *arrow.BooleanType:
		return known(textconv.ParseBool(text))
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Int32Type, *arrow.Int64Type:
		return known(textconv.ParseInt(text, 64))
	case *arrow.Float32Type, *arrow.Float64Type:
		return floatBound(text, c, direction)
	case *arrow.Decimal128Type:
		return decimalBound(text, t, direction)
	case *arrow.Date32Type:
		days, err := textconv.ParseDate(text)
		return known(int64(days), err)
	case *arrow.TimestampType: // cut to the millisecond, and within the years 1 to 9999
		micros, err := textconv.ParseTimestamp(text, nil)
		return known(micros+max(direction, 0)*1000, err)
	case *arrow.StringType:
		if !quoted {
			return nil
		} else if direction > 0 { // perhaps a prefix; no UTF-8 holds this byte
			// Older Sparks end one with U+FFFD, which is not the last character.
			return strings.TrimRight(text, "\ufffd") + "\xff"
		}
		return text
	}
	return nil
}

func known[T any](value T, err error) any {
	if err != nil {
		return nil
	}
	return value
}

func floatBound(text string, c Column, direction int64) any {
	f, err := textconv.ParseFloat(text, c.Type.(arrow.FixedWidthDataType).BitWidth())
	if err != nil || math.IsNaN(f) {
		return nil
	}
	if c.Widened { // the shortest digits of a float are another double
		return float64(math.Nextafter32(float32(f), float32(math.Inf(int(direction)))))
	}
	return f
}

// decimalBound allows for writers that pass decimals through a double.
func decimalBound(text string, t *arrow.Decimal128Type, direction int64) any {
	n, err := textconv.ParseDecimal(text, t.Precision, t.Scale)
	if err != nil {
		return nil
	}
	slack, _ := n.Abs().Div(decimal128.GetScaleMultiplier(15))
	if n = n.Add(slack.Mul(decimal128.FromI64(2 * direction))); !n.FitsInPrecision(t.Precision) {
		return nil
	}
	return n
}
