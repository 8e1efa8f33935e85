package logical

import (
	"math"
	"testing"
	"time"
)

func TestSpelling(t *testing.T) {
	period := func(frequency string) Type { return Type{Kind: Period, Name: frequency} }
	for _, c := range []struct {
		Type
		stored any
		want   string // empty if there is none
	}{
		// The periods are spelled as pandas 3.1 prints them.
		{period("Y-JUN"), int64(55), "2025"},
		{period("Q-DEC"), int64(-4), "1969Q1"},
		{period("Q-MAR"), int64(222), "2025Q3"},
		{period("M"), int64(-11), "1969-02"},
		{period("W-SUN"), int64(-46), "1969-02-03/1969-02-09"},
		{period("W-WED"), int64(2866), "2024-11-28/2024-12-04"},
		{period("D"), int64(-332), "1969-02-03"},
		{period("h"), int64(481391), "2024-11-30 23:00"},
		{period("min"), int64(-477835), "1969-02-03 04:05"},
		{period("s"), int64(-28670094), "1969-02-03 04:05:06"},
		{period("D"), int64(math.MinInt64), ""},
		{Type{Kind: Duration, Unit: time.Second}, int64(math.MinInt64), "-PT2562047788015215H30M8S"},
		{Type{Kind: Time, Unit: time.Nanosecond}, int64(86_399_999_999_999), "23:59:59.999999999"},
		{Type{Kind: Interval}, "short", ""},
		{Type{Kind: UUID}, "short", ""},
		{Type{Kind: Decimal}, "", ""},
		{Type{Kind: BigDecimal}, "\x02\x07\x03", "700"},
		{Type{Kind: BigDecimal}, "\x02\x07", ""},
		{Type{Kind: BigDecimal}, "\x7e\x07", ""},
		{Type{Kind: BigDecimal}, "\x02\x07\xfe\xff\xff\xff\x0f", ""},
	} {
		if got, ok := c.spell(c.stored); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%v of %v = %q, %v; want %q", c.Type, c.stored, got, ok, c.want)
		}
	}
}
