package expr

import (
	"crypto/md5"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// These hold each quick way to a plain one.

func textColumn(texts []string) arrow.Array {
	all := pack(stringType, append([]string{"before"}, texts...), allRows(len(texts)+1))
	return array.NewSlice(all, 1, int64(all.Len()))
}

func randomTexts(r *rand.Rand, count, most int, pieces ...string) []string {
	texts := make([]string, count)
	for i := range texts {
		for range r.IntN(most) {
			texts[i] += pieces[r.IntN(len(pieces))]
		}
	}
	return texts
}

// A text alone skips the load's converters.
func TestCastsOfColumnsAgreeWithThoseOfOneText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, usual := range map[string]string{
		"tinyint": "127|-128|5|12.0", "int": "2147483647|-7|10e1", "bigint": "-9223372036854775808|123456789012|0", "float": "1.5|16777217|3e38|-0",
		"double": "0.1|-2.5e-7|123456.789012345678|12", "decimal(6,2)": "9999.99|-.5|1.005|1e2", "boolean": "true|FALSE|no", "date": "2024-02-29|0001-01-01|1999-12-31",
		"timestamp": "2024-01-31 09:00:00|2023-12-31T23:59:59.123456789Z|2000-03-01 01:02:03-07:30", "timestamp_ntz": "2024-01-31 09:00:00.5|2024-01-31T09:00:00+02:00",
	} {
		to, _ := syntax.ParseType(name)
		spellings, texts := strings.Split(usual, "|"), make([]string, 3000)
		for i := range texts {
			s := spellings[r.IntN(len(spellings))]
			if at := r.IntN(len(s)); r.IntN(len(texts)) < i/2 { // few at first, which suits the vectors
				s = s[:at] + randomTexts(r, 1, 3, strings.Split("0|1|9|-|+|.|,|:| |e|E|T|Z|d|/|\u00a0", "|")...)[0] + s[at+r.IntN(2):]
			}
			texts[i] = s
		}
		all, err := Cast(textColumn(texts), to.Arrow(), true)
		if err != nil || all.NullN() == 0 || all.NullN() > len(texts)*2/3 {
			t.Fatalf("%s: %v, or too few or too many nulls", name, err)
		}
		for i, s := range texts {
			one, _ := Cast(textColumn([]string{s}), to.Arrow(), true)
			if got, want := fmt.Sprint(valueAt(all, i)), fmt.Sprint(valueAt(one, 0)); got != want {
				t.Errorf("%q as %s is %s in a column, and %s alone", s, name, got, want)
			}
		}
	}
}

func TestTextTestsAgreeWithPackageStrings(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	all := randomTexts(r, 400, 7, "a", "b", "\x00", "é", "abababa")
	values := textsOf(textColumn(all))
	for i, text := range all[:100] {
		items := slices.Compact(slices.Sorted(slices.Values(all[i : 2*i+1])))
		equalTo, first, last, within := values.equalTo(text), values.withEnd(text, false), values.withEnd(text, true), values.containing(text)
		below, among := values.ordered(less, text), findTexts(items)(textColumn(all))
		for row, s := range all {
			got := [...]bool{equalTo.has(row), first.has(row), last.has(row), within.has(row), below.has(row), among.has(row)}
			if want := [...]bool{s == text, strings.HasPrefix(s, text), strings.HasSuffix(s, text), strings.Contains(s, text), s < text, slices.Contains(items, s)}; got != want {
				t.Fatalf("%q against %q: %v, want %v", s, text, got, want)
			}
		}
	}
}

func TestTextFunctionsAgreeWithLibraries(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	wide := randomTexts(r, 600, 9, "a", "Z", " ", "@[`{", "abcdefgh", "é", "ß", "Σ", "İ", "日", "ᾀ", "😀")
	for c := range rune(0x20000) {
		if c < 0x3000 || unicode.SimpleFold(c) != c || c%31 == 0 {
			wide = append(wide, string(c))
		}
	}
	lower, upper := cases.Lower(language.Und), cases.Upper(language.Und)
	for text, want := range map[string]func(string) any{
		"lower(s)":        func(s string) any { return lower.String(s) },
		"upper(s)":        func(s string) any { return upper.String(s) },
		"length(s)":       func(s string) any { return int64(len([]rune(s))) },
		"substring(s, 9)": func(s string) any { runes := []rune(s); return string(runes[min(8, len(runes)):]) },
		"reverse(s)":      func(s string) any { runes := []rune(s); slices.Reverse(runes); return string(runes) },
		"btrim(s, 'é a')": func(s string) any { return strings.Trim(s, "é a") },
		"s like '%a_Z%'":  func(s string) any { return likeOracle.MatchString(s) },
		"hex(s)":          func(s string) any { return fmt.Sprintf("%X", s) },
		"md5(s)":          func(s string) any { return fmt.Sprintf("%x", md5.Sum([]byte(s))) },
		"xxhash64(s)": func(s string) any {
			d := xxhash.NewWithSeed(42)
			_, _ = d.WriteString(s)
			return int64(d.Sum64())
		},
	} {
		for _, texts := range [][]string{wide, randomTexts(r, 600, 9, "a", "Z", " ", "@[`{", "abcdefgh")} {
			results, err := mustCompile(t, text, testInputs()).Eval([]arrow.Array{4: textColumn(texts)}, len(texts))
			if err != nil {
				t.Fatal(err)
			}
			for i, s := range texts {
				if got := valueAt(results, i); got != want(s) {
					t.Fatalf("%s of %q is %#v, want %#v", text, s, got, want(s))
				}
			}
		}
	}
}

var likeOracle = regexp.MustCompile("(?s)a.Z")

func TestDecimalsAgreeWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	random := func() (*arrow.Decimal128Type, decimal) {
		precision, value := 1+r.Int32N(maxPrecision), decimal{}
		for range r.Int32N(precision + 1) {
			value = value.Mul(powers[1]).Add(decimal128.FromI64([]int64{0, 5, 9, r.Int64N(10)}[r.IntN(4)]))
		}
		return decimalType(precision, r.Int32N(precision+1)), negatedIf(value, -r.Int64N(2))
	}
	for i := range 30000 {
		operator := []string{"+", "-", "*", "/", "%", "pmod"}[i%6]
		xType, x := random()
		yType, y := random()
		typ, k := decimalKernel(operator, xType, yType)
		args := []arrow.Array{pack(xType, []decimal{x}, allRows(1)), pack(yType, []decimal{y}, allRows(1))}
		got, err := k(&call{meter: &meter{ctx: t.Context()}, args: args, typ: typ, rows: 1, valid: allRows(1)})
		want, wantErr := (&decimalOperation{operator, xType.Scale, yType.Scale, types.AsDecimal(typ)}).applyBig(x, y)
		if !errors.Is(err, wantErr) || err == nil && raw[decimal](got)[0] != want {
			t.Fatalf("%v %s %v is %v (%v), want %v (%v)", args[0], operator, args[1], got, err, want.BigInt(), wantErr)
		}
	}
}

func TestDoublesRoundAsTheirShortestForms(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for i := range 30000 {
		x, places, mode := float64(5*(r.Int64()>>r.IntN(63)-99))/math.Pow10(r.IntN(20)), r.Int32N(30)-8, []rounding{halfUp, halfEven}[i%2]
		if i%3 == 0 {
			x = math.Nextafter(x, r.NormFloat64()*1e20)
		}
		exact, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
		unit := new(big.Rat).SetFrac(bigPowers()[max(-places, 0)], bigPowers()[max(places, 0)])
		exact.Quo(exact, unit)
		want, _ := exact.SetInt(divideBig(exact.Num(), exact.Denom(), mode)).Mul(exact, unit).Float64()
		got := make([]float64, 1)
		if roundFloats(got, []float64{x}, places, mode); math.Float64bits(got[0]) != math.Float64bits(want) {
			t.Fatalf("%v to %d places is %v, want %v", x, places, got, want)
		}
		if y := math.Pow10(int(places)) / 7; math.Float64bits(remainder(x, y)) != math.Float64bits(math.Mod(x, y)) {
			t.Fatalf("%v %% %v is %v, want %v", x, y, remainder(x, y), math.Mod(x, y))
		}
	}
}

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	clock, err := newZoneClock("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	printTime, _ := textconv.TimePrinter("yyyy-MM-dd HH:mm:ss yy EEE d.SSS")
	for range 30000 {
		days := int64(r.Int32()>>r.IntN(31)) * (1 - 2*r.Int64N(2))
		day := time.Unix(days*daySeconds, 0).UTC()
		year, month, date := textconv.CivilDate(days)
		_, inYear := dayOfYear(days)
		weekYear, week := isoWeek(days)
		again, _ := makeDate(year, month, date)
		wantYear, wantWeek := day.ISOWeek()
		got := fmt.Sprint(year, month, date, inYear, weekYear, week, daysSinceMonday(days+1), again)
		if want := fmt.Sprint(day.Year(), int(day.Month()), day.Day(), day.YearDay(), wantYear, wantWeek, int(day.Weekday()), days); got != want {
			t.Fatalf("day %d is %s, want %s", days, got, want)
		}

		micros := r.Int64N(3000*dayMicros) + r.Int64N(3)*11000*dayMicros
		at := time.UnixMicro(micros).UTC()
		_, seconds := at.In(clock.zone).Zone()
		if clock.offset(micros, false) != int64(seconds)*secondMicros || micros-clock.offset(micros, true) != fromWallClock(micros, clock.zone) {
			t.Fatalf("the offset at %v is wrong", at)
		}
		if got, want := string(printTime(nil, micros)), at.Format("2006-01-02 15:04:05 06 Mon 2.000"); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
