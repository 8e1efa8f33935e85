package stats

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/types/textconv"
)

// The directions in which a minimum and a maximum are widened.
const (
	down int64 = -1
	up   int64 = +1
)

// bound reads a bound, and moves it outwards by as much as a writer may have cut
// or rounded from it. It is nil if it cannot be read, or may have been clamped.
func (f *File) bound(raw string, c Column, direction int64) any {
	text, quoted := raw, raw != "" && raw[0] == '"'
	if raw == "" || raw == "null" || quoted && json.Unmarshal([]byte(raw), &text) != nil {
		return nil
	}
	switch t := c.Type.(type) {
	case *arrow.BooleanType:
		if truth, err := textconv.ParseBool(text); err == nil {
			return truth
		}
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Int32Type, *arrow.Int64Type:
		return integerBound(text, direction)
	case *arrow.Float32Type, *arrow.Float64Type:
		return f.floatBound(text, c, direction)
	case *arrow.Decimal128Type:
		return decimalBound(text, t, direction)
	case *arrow.Date32Type:
		if days, err := textconv.ParseDate(text); err == nil && gregorianStart <= days && days < lastDay {
			return int64(days)
		}
	case *arrow.TimestampType:
		return instantBound(text, t.TimeZone != "", direction)
	case *arrow.StringType:
		if quoted {
			return textBound(text, direction)
		}
	}
	return nil
}

// integerBound allows for writers whose JSON holds every number as a double.
func integerBound(text string, direction int64) any {
	n, err := textconv.ParseInt(text, 64)
	if err != nil {
		return nil
	}
	if f := float64(n); math.Abs(f) < 1<<53 || text != strconv.FormatFloat(f, 'f', -1, 64) && text != strconv.FormatFloat(f, 'f', 0, 64) {
		return n
	}
	const widestGap = 1 << 10 // between the doubles below 2^63
	if moved := n + direction*widestGap; (moved < 0) == (n < 0) {
		return moved
	}
	return nil
}

func (f *File) floatBound(text string, c Column, direction int64) any {
	value, err := textconv.ParseFloat(text, c.Type.(arrow.FixedWidthDataType).BitWidth())
	switch {
	case err != nil || math.IsNaN(value) || direction == up && !f.nanAware:
		return nil
	case c.Widened || !f.nanAware && value != 0: // it may have the digits of a float, or few more
		return float64(math.Nextafter32(float32(value), float32(math.Inf(int(direction)))))
	}
	return value
}

// decimalBound allows for writers that pass decimals through a double, and for
// those that clamp them, or their unscaled values, to 64 bits.
func decimalBound(text string, t *arrow.Decimal128Type, direction int64) any {
	n, err := textconv.ParseDecimal(text, t.Precision, t.Scale)
	if err != nil {
		return nil
	}
	unscaled := math.Abs(n.ToFloat64(0))
	for _, size := range [...]float64{unscaled, unscaled / math.Pow10(int(t.Scale))} {
		if math.Abs(size/(1<<63)-1) < 1e-14 || math.Abs(size/(1<<64)-1) < 1e-14 {
			return nil
		}
	}
	slack, _ := n.Abs().Div(decimal128.GetScaleMultiplier(15))
	if n = n.Add(slack.Mul(decimal128.FromI64(2 * direction))); !n.FitsInPrecision(t.Precision) {
		return nil
	}
	return n
}

// Days since 1970 at which the bounds of dates and timestamps become doubtful.
const (
	gregorianStart = -141_427  // 1582-10-15; before it, writers differ on the calendar
	zoneRulesStart = -25_567   // 1900-01-01; before it, on the offsets of zones
	minuteOffsets  = 1_096     // 1973-01-01; before it, an offset may have seconds, which Spark leaves out
	lastNanosDay   = 106_751   // 2262-04-11, to which 64 bits of nanoseconds clamp
	lastDay        = 2_932_896 // 9999-12-31, to which four digits do
)

func instantBound(text string, zoned bool, direction int64) any {
	const day = 24 * time.Hour
	micros, err := textconv.ParseTimestamp(text, nil)
	days := micros / day.Microseconds()
	if err != nil || days <= zoneRulesStart || direction == up && (days == lastNanosDay || days >= lastDay) {
		return nil
	}
	wall, err := textconv.ParseTimestampNTZ(strings.TrimSuffix(text, "Z"))
	hasZone, slack := err != nil || strings.HasSuffix(text, "Z"), time.Millisecond
	switch {
	case zoned && !hasZone, !zoned && wall != micros: // the writer's zone is in play
		slack = day
	case zoned && days < minuteOffsets:
		slack = time.Minute
	case !strings.Contains(text, "."):
		slack = time.Second
	}
	return micros + direction*slack.Microseconds()
}

// textBound takes a bound for a prefix. That ends before the first character from
// U+E000 on: Java orders those otherwise than UTF-8 does, and U+FFFD stands for a
// character that was cut in two, or ends a maximum in older Sparks.
func textBound(text string, direction int64) string {
	if i := strings.IndexFunc(text, func(r rune) bool { return r >= 0xe000 }); i >= 0 {
		text = text[:i]
	}
	if direction == up {
		return text + "\xff" // no UTF-8 holds this byte
	}
	return text
}
