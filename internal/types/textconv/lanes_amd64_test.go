//go:build !purego

package textconv

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// Whatever the lanes take, the general parser takes too and gives the same bytes for.
func TestLanesAgreeWithTheGeneralParsers(t *testing.T) {
	if !hasVectors {
		t.Skip("the processor has no AVX2")
	}
	digits := func(r *rand.Rand, most int) string { return fmt.Sprintf("%019d", r.Int64())[19-r.IntN(most+1):] }
	numbers := func(point string) func(*rand.Rand) string {
		return func(r *rand.Rand) string {
			return pick(r, "", "", "-") + digits(r, pick(r, 2, 10, 17)) + pick(r, "", "", point+digits(r, pick(r, 2, 16)))
		}
	}
	moments := func(layout string) func(*rand.Rand) string {
		return func(r *rand.Rand) string {
			year := pick(r, 0, 1, 2, 1900, 1969, 2000, 9998, 9999, r.IntN(10000), r.IntN(10000), r.IntN(10000))
			return time.Date(year, 1, 1, 0, 0, r.IntN(366*secondsPerDay), r.IntN(1e9), time.FixedZone("", -9000)).Format(layout)
		}
	}
	type sample struct {
		typ    arrow.DataType
		format Format
		next   func(*rand.Rand) string
	}
	samples := []sample{
		{date, Format{}, moments(time.DateOnly)},
		{date, Format{DateFormat: "dd/MM/yyyy HH:mm:ss"}, moments("02/01/2006 15:04:05")},
		{&arrow.TimestampType{Unit: arrow.Microsecond}, Format{}, moments(time.DateTime)},
		{timestamp, Format{TimestampFormat: "HH:mm dd.MM.yyyy"}, moments("15:04 02.01.2006")},
		{timestamp, Format{TimestampFormat: "yyyyMMdd"}, moments("20060102")},
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05.0", "2006-01-02T15:04:05.000Z", "2006-01-02 15:04:05.000000-07:00", "2006-01-02 15:04:05.000000000"} {
		samples = append(samples, sample{timestamp, Format{}, moments(layout)})
	}
	for _, typ := range []arrow.DataType{integer, bigint, double, decimal(5, 2), decimal(15, 2), decimal(38, 7), decimal(18, 0)} {
		samples = append(samples, sample{typ, Format{}, numbers(".")}, sample{typ, Format{Inferred: true}, numbers(".")}, sample{typ, Format{Locale: "de-DE"}, numbers(",")})
	}
	for _, s := range samples {
		texts := generate(20000, func(r *rand.Rand) string { return damage(r, s.next(r)) })
		texts[0] = s.next(seeded())
		c := newColumn(t, s.typ, s.format)
		data, spans := pack(texts)
		width := c.bits / 8
		values, missed, want := make([]byte, len(spans)*width), make([]uint32, len(spans)), make([]byte, width)
		missed = missed[:c.lanes(data, spans, values, missed)]
		if len(missed) > len(spans)*9/10 {
			t.Errorf("%s, such as %q: %d of %d values were missed", s.typ, texts[0], len(missed), len(spans))
		}
		for row, text := range texts {
			if _, isMissed := slices.BinarySearch(missed, uint32(row)); isMissed {
				continue
			}
			if err := c.conv.general(text, want, 0); err != nil || !bytes.Equal(values[row*width:][:width], want) {
				t.Fatalf("%q as %s with %+v: got %x, want %x, %v", text, s.typ, s.format, values[row*width:][:width], want, err)
			}
		}
	}
}

// A few values that the lanes miss go through the other passes one by one.
func TestOddValuesAmongUsualOnes(t *testing.T) {
	for typ, odd := range map[arrow.DataType][]string{
		bigint:    {"12", "007", "+5", "9223372036854775807", "12.0", "", "x"},
		double:    {"1.5", "007.5", "0.12345678901234567", "1e5", "NaN", " 2"},
		date:      {"2024-01-31", "2024-02-29", "2023-02-29", "9999-12-31", "2024-1-5"},
		timestamp: {"2024-01-31 10:00:00", "2024-01-31T10:00:00.5Z", "2024-01-31 10:00:00.123456789", "0001-01-01 00:00:00"},
	} {
		for _, f := range []Format{{}, {Inferred: true}} {
			texts := slices.Concat(slices.Repeat(odd[:1], 101), odd, odd[:1], odd)
			for i, got := range convert(t, typ, f, texts...) {
				if want := convert(t, typ, f, texts[i])[0]; got != want {
					t.Errorf("%q as %s with %+v: got %s, and %s alone", texts[i], typ, f, got, want)
				}
			}
		}
	}
}
