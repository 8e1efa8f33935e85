package textconv

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func guess(f Format, texts ...string) *Guess {
	g := NewGuess(f)
	for _, text := range texts {
		g.Add([]byte(text))
	}
	return g
}

func TestGuess(t *testing.T) {
	for _, c := range []struct {
		format  Format
		want    arrow.DataType
		columns []string
	}{
		{Format{}, boolean, []string{"true|FALSE| "}},
		{Format{}, bigint, []string{"1|-2| 3 |", "0|1", "9223372036854775807", "20240131"}},
		{Format{}, double, []string{
			"1|2.5", "12.0", "1e3|0.5", "1E-5", "1e+16|2e5", "-12e3", "+1.5E+03", "6.02E23", "0E-8", "NaN|-Inf|1", "40.712775999999998", "9007199254740992|0.5", "0.30000000000000004", "1.2345678901234567e+20",
			"1.000000000000000056e-01", "1.7976931348623157e308", "0.500000000000000000000000",
		}},
		{Format{}, date, []string{"2024-01-31|31 Jan 2024"}},
		{Format{}, timestamp, []string{"2024-01-31|2024-01-31 10:00", "2024-01-31 00:00:00", "2024-01-31T10:00:00.123456000Z"}},
		{Format{}, str, []string{
			"", "1|true", "1|x", "007", "00.5", "+33232301123", "10000000000000000000", "9007199254740993|0.5", "9007199254740993.0",
			"99999999999999.99", "0.1234567890123456789012", "1e400", "1e-400", "1,5", "03/04/2023", "2024-02-30", "1|2024-01-31",
			"2024-01-31 10:00:00.123456789", "01020304", "01020304|20240131", "2024.1.5",
			"310E12", "310045|310E12", "310E12|1.5", "0e12|1.5", "1E5|2E3", "7|1e5", "+1.4155551234", "1D", "1F", "1.5f", "0x1F", "0x1p3", "1_000",
			"Nan", "INF|Infinity", "0.12345678901234567", "1234567890.1234569", "t|f", "Y|N", "2024-01-31 10:00:00 CST",
		}},
		{Format{OnlyNumbers: true}, double, []string{"310E12", "1e5", "NaN"}},
		{Format{Locale: "de"}, double, []string{"1,5|1.234"}},
		{Format{Locale: "de"}, bigint, []string{"1.234"}},
		{Format{NaN: "-999"}, double, []string{"1|-999"}},
		{Format{DateFormat: "dd/MM/yyyy"}, date, []string{"03/04/2023"}},
		{Format{DateFormat: "dd/MM/yyyy"}, timestamp, []string{"03/04/2023|03/04/2023 10:00"}},
		{Format{DateFormat: "yyyy-dd-MM"}, str, []string{"2023-03-04 10:00|2023-03-04"}},
		{Format{DateFormat: "Q"}, str, []string{"1"}},
	} {
		for _, column := range c.columns {
			if got := guess(c.format, strings.Split(column, "|")...).Type(); !arrow.TypeEqual(got, c.want) {
				t.Errorf("%q: got %s, want %s", column, got, c.want)
			}
		}
	}
}

func checkGuess(t *testing.T, f Format, a, b string) {
	t.Helper()
	typ := guess(f, a, b).Type()
	merged := guess(f, b)
	merged.Merge(guess(f, a))
	if !arrow.TypeEqual(merged.Type(), typ) {
		t.Fatalf("%q and %q: %s when added, %s when merged", a, b, typ, merged.Type())
	}
	f.Inferred = true
	if _, bad := newColumn(t, typ, f).Convert(pack([]string{a, b})); bad != nil {
		t.Fatalf("%q and %q were taken for %s, which refuses %v", a, b, typ, bad)
	}
}

func TestGuessedTypeAcceptsItsValues(t *testing.T) {
	r := seeded()
	for _, f := range []Format{{}, {Locale: "de", DateFormat: "yyyy-dd-MM", Zone: location(t, "Asia/Tokyo")}} {
		for range 5000 {
			next := pick(r, randomNumber, func(r *rand.Rand) string { return damage(r, randomTimestamp(r)) })
			a, b := next(r), next(r)
			checkGuess(t, f, a, b[:min(len(b), pick(r, 10, 50))])
		}
	}
}

func FuzzGuess(f *testing.F) {
	f.Add("1", "2.5e3")
	f.Add("2024-01-31", "2024-01-31T10:00:00Z")
	f.Fuzz(func(t *testing.T, a, b string) { checkGuess(t, Format{}, a, b) })
}
