// Package stats handles the per-file statistics of the log.
package stats

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/types/textconv"
)

// prefixLength is how many characters of a string a bound keeps.
const prefixLength = 32

// An Encoder writes the statistics of a table's new files.
type Encoder struct{ wanted map[string]bool }

// NewEncoder returns an Encoder for the columns that the table indexes, and
// for more, by physical path.
func NewEncoder(def *tabledef.Definition, more [][]string) *Encoder {
	e := &Encoder{map[string]bool{}}
	for _, path := range append(def.StatsColumns(), more...) {
		e.wanted[pathKey(path)] = true
	}
	return e
}

func pathKey(path []string) string { return strings.Join(path, "\x00") }

// A tree mirrors the nesting of the columns.
type tree map[string]any

func (t tree) set(path []string, value any) {
	if value == nil {
		return
	}
	for _, name := range path[:len(path)-1] {
		if t[name] == nil {
			t[name] = tree{}
		}
		t = t[name].(tree)
	}
	t[path[len(path)-1]] = value
}

// Encode gives the JSON for one file. Every bound in it is a true one; what
// JSON cannot hold is left out.
func (e *Encoder) Encode(file *pqwrite.Summary) string {
	mins, maxes, nulls := tree{}, tree{}, tree{}
	for _, c := range file.Columns {
		if !e.wanted[pathKey(c.Path)] {
			continue
		}
		nulls.set(c.Path, c.Nulls)
		mins.set(c.Path, bound(c.Min, c.Type, false))
		if !c.HasNaN { // which sorts above every number
			maxes.set(c.Path, bound(c.Max, c.Type, true))
		}
	}
	text, _ := json.Marshal(struct { // of strings and finite numbers only
		NumRecords int64 `json:"numRecords"`
		MinValues  tree  `json:"minValues"`
		MaxValues  tree  `json:"maxValues"`
		NullCount  tree  `json:"nullCount"`
	}{file.Rows, mins, maxes, nulls})
	return string(text)
}

// Loosened gives a file's statistics as they must be once it has a deletion
// vector: with its physical rows, and with bounds that may no longer be met.
func Loosened(text string, rows int64) string {
	fields := members([]byte(text))
	fields["numRecords"], fields["tightBounds"] = strconv.AppendInt(nil, rows, 10), []byte("false")
	loosened, _ := json.Marshal(fields)
	return string(loosened)
}

// Completed adds to a file's statistics those of more that it lacks.
func Completed(text, more string) string {
	fields := members([]byte(text))
	for name, value := range members([]byte(more)) {
		switch {
		case value[0] == '{':
			fields[name] = []byte(Completed(string(fields[name]), string(value)))
		case fields[name] == nil:
			fields[name] = value
		}
	}
	completed, _ := json.Marshal(fields)
	return string(completed)
}

// members takes anything but a JSON object for an empty one.
func members(object []byte) (fields map[string]json.RawMessage) {
	if json.Unmarshal(object, &fields) != nil || fields == nil {
		return map[string]json.RawMessage{}
	}
	return fields
}

// Tags gives the tags that go with the statistics of Encode.
func (e *Encoder) Tags(file *pqwrite.Summary) map[string]string {
	for _, c := range file.Columns {
		if arrow.IsFloating(c.Type.ID()) && e.wanted[pathKey(c.Path)] {
			return map[string]string{NaNTag: "true"}
		}
	}
	return nil
}

func bound(value any, t arrow.DataType, upper bool) any {
	switch v := value.(type) {
	case decimal128.Num:
		return json.Number(textconv.DecimalText(v, t.(*arrow.Decimal128Type).Scale))
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			return v
		}
	case string:
		if t.ID() == arrow.STRING && utf8.ValidString(v) {
			return stringBound(v, upper)
		}
	case int64:
		if arrow.IsInteger(t.ID()) {
			return v
		}
		// A maximum is rounded up to the millisecond, so that it holds even for a reader that does not widen it.
		if later := v + 999; upper && t.ID() == arrow.TIMESTAMP && textconv.CheckYear(t, later) == nil {
			v = later
		}
		if textconv.CheckYear(t, v) == nil {
			return textconv.SparkJSON.Text(t, v)
		}
	}
	return nil
}

// stringBound cuts a long string, and ends a maximum in a character that sorts
// above the first one cut.
func stringBound(text string, upper bool) string {
	count := 0
	for i, r := range text {
		switch count++; {
		case count <= prefixLength:
		case !upper:
			return text[:i]
		case r < '\x7f':
			return text[:i] + "\x7f"
		case r < utf8.MaxRune:
			return text[:i] + string(utf8.MaxRune)
		}
	}
	return text
}

// NaNTag marks a file whose floating-point maxima are absent where there is a
// NaN. Some writers pass over NaN, which sorts above every number, so without
// the tag such a maximum says nothing.
const NaNTag = "levee.nanAwareStats"
