package textconv

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

func integersBelow(limit int64) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return strconv.FormatInt(r.Int64N(limit), 10) }
}

func normals(spread float64, form byte, precision int) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return strconv.FormatFloat(r.NormFloat64()*spread, form, precision, 64) }
}

func times(layout string) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return time.Unix(1.5e9+r.Int64N(3e8), r.Int64N(1e9)).UTC().Format(layout) }
}

func words(shortest, longest int) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return strings.Repeat("x", shortest+r.IntN(longest-shortest+1)) }
}

var shapes = []struct {
	name   string
	typ    arrow.DataType
	format Format
	next   func(*rand.Rand) string
}{
	{"boolean", boolean, Format{}, func(r *rand.Rand) string { return pick(r, "true", "false") }},
	{"int", integer, Format{}, integersBelow(1e6)},
	{"bigint", bigint, Format{}, integersBelow(1e12)},
	{"bigint-19", bigint, Format{}, integersBelow(math.MaxInt64)},
	{"bigint-as-double", bigint, Format{}, func(r *rand.Rand) string { return integersBelow(1e6)(r) + ".0" }},
	{"float", float, Format{}, normals(100, 'f', 4)},
	{"double-2", double, Format{}, normals(100, 'f', 2)},
	{"double-6", double, Format{}, normals(1000, 'f', 6)},
	{"double-17", double, Format{}, normals(1, 'g', -1)},
	{"double-nulls", double, Format{}, func(r *rand.Rand) string { return strings.Repeat(normals(100, 'f', 4)(r), min(r.IntN(10), 1)) }},
	{"double-exponent", double, Format{}, normals(1, 'e', 16)},
	{"double-grouped", double, Format{Locale: "de"}, func(r *rand.Rand) string { return "1.234," + integersBelow(100)(r) }},
	{"decimal", decimal(15, 2), Format{}, normals(1e4, 'f', 2)},
	{"decimal-18", decimal(18, 6), Format{}, normals(1e7, 'f', 6)},
	{"decimal-38", decimal(38, 18), Format{}, normals(1e7, 'f', 18)},
	{"date", date, Format{}, times(time.DateOnly)},
	{"date-pattern", date, Format{DateFormat: "dd/MM/yyyy"}, times("02/01/2006")},
	{"timestamp", timestamp, Format{}, times(time.DateTime)},
	{"timestamp-micros", timestamp, Format{}, times("2006-01-02T15:04:05.000000Z")},
	{"timestamp-offset", timestamp, Format{}, times("2006-01-02T15:04:05.000-07:00")},
	{"timestamp-zone", timestamp, Format{Zone: time.FixedZone("", 3600)}, times(time.DateTime)},
	{"timestamp-pattern", timestamp, Format{TimestampFormat: "yyyy-MM-dd HH:mm:ss"}, times(time.DateTime)},
	{"timestamp-loose", timestamp, Format{}, times("2 Jan 2006 3:04 PM")},
	{"string-short", str, Format{}, words(1, 12)},
	{"string-medium", str, Format{}, words(10, 44)},
	{"string-long", str, Format{}, words(20, 200)},
}

// benchmarkRows is enough that the branch predictor cannot learn the data.
const benchmarkRows = 1 << 15

func BenchmarkConvert(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			c := newColumn(b, s.typ, s.format)
			data, spans := pack(generate(benchmarkRows, s.next))
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, bad := c.Convert(data, spans); bad != nil {
					b.Fatal(bad[0])
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchmarkRows), "ns/value")
		})
	}
}

func BenchmarkGuess(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			g := NewGuess(s.format)
			data, spans := pack(generate(benchmarkRows, s.next))
			for b.Loop() {
				for _, span := range spans {
					g.Add(data[span.Start:span.End])
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchmarkRows), "ns/value")
		})
	}
}
