package textconv

import (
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

	"github.com/apache/arrow-go/v18/arrow"
)

var (
	numberSyntax    = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	nonFiniteSyntax = regexp.MustCompile(`^[+-]?(?i:nan|inf|infinity)$`)
	maybeThousands  = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}\.\d{3}([eE][+-]?0+)?$`)
	hugeExponent    = regexp.MustCompile(`[eE][+-]?\d{4}`)
)

func exactly(text string) *big.Rat {
	if !numberSyntax.MatchString(text) {
		return nil
	}
	value, _ := new(big.Rat).SetString(text)
	return value
}

func referenceInt(bitSize int) func(string) string {
	return func(text string) string {
		value := exactly(text)
		if value == nil || !value.IsInt() || maybeThousands.MatchString(text) {
			return "!"
		}
		if _, err := strconv.ParseInt(value.Num().String(), 10, bitSize); err != nil {
			return "!"
		}
		return value.Num().String()
	}
}

func referenceFloat(bitSize int) func(string) string {
	return func(text string) string {
		if nonFiniteSyntax.MatchString(text) && strings.HasSuffix(strings.ToLower(text), "nan") {
			return "NaN"
		}
		value, err := strconv.ParseFloat(text, bitSize)
		if err != nil || strings.ContainsAny(text, "xX_") {
			return "!"
		}
		return strconv.FormatFloat(value, 'g', -1, bitSize)
	}
}

func referenceDecimal(t *arrow.Decimal128Type) func(string) string {
	return func(text string) string {
		value := exactly(text)
		if value == nil {
			return "!"
		}
		// FloatString rounds halves away from zero.
		unscaled, _ := new(big.Int).SetString(strings.Replace(value.FloatString(int(t.Scale)), ".", "", 1), 10)
		if len(strings.TrimPrefix(unscaled.String(), "-")) > int(t.Precision) {
			return "!"
		}
		return unscaled.String()
	}
}

func checkNumbers(t *testing.T, all []string) {
	t.Helper()
	agree(t, float, Format{}, all, referenceFloat(32))
	agree(t, double, Format{}, all, referenceFloat(64))
	var texts []string
	for _, text := range all {
		if !hugeExponent.MatchString(text) { // too slow for math/big
			texts = append(texts, text)
		}
	}
	for i, typ := range []arrow.DataType{tinyint, smallint, integer, bigint} {
		agree(t, typ, Format{}, texts, referenceInt(8<<i))
	}
	for _, typ := range []*arrow.Decimal128Type{decimal(1, 0), decimal(5, 2), decimal(4, 4), decimal(18, 6), decimal(20, 9), decimal(38, 18), decimal(38, 38)} {
		agree(t, typ, Format{}, texts, referenceDecimal(typ))
	}
}

func randomDigits(r *rand.Rand) string {
	alphabet := pick(r, "0123456789", "0123456789", "09", "9", "0", "05")
	digits := make([]byte, r.IntN(pick(r, 4, 10, 22)))
	for i := range digits {
		digits[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(digits)
}

func randomNumber(r *rand.Rand) string {
	text := pick(r, "", "", "-", "-", "+") + randomDigits(r)
	if r.IntN(3) > 0 {
		text += "." + randomDigits(r)
	}
	if r.IntN(5) == 0 {
		text += pick(r, "e", "E", "e+", "e-", "E-0") + strconv.Itoa(r.IntN(pick(r, 5, 50, 400)))
	}
	return damage(r, text)
}

func TestNumbersAgreeWithReferences(t *testing.T) {
	checkNumbers(t, generate(30000, randomNumber))
}

// The portable reader must be right by itself, and both readers must take the usual spellings.
func TestPlainReaders(t *testing.T) {
	usual := regexp.MustCompile(`^-?\d{1,9}(\.\d{0,10})?$|^\d{1,19}$`)
	texts := append([]string{filler}, generate(30000, randomNumber)...)
	data, spans := pack(texts)
	numbers, missed := make([]plainNumber, len(spans)), make([]uint32, len(spans))
	missed = missed[:readVectors(data, spans, '.', numbers, missed)]
	for i, text := range texts {
		check := func(reader string, n plainNumber, ok bool) {
			got := fmt.Sprintf("%s%de%d", "-"[:n.minus], n.digits, -n.scale)
			if ok && (exactly(text) == nil || exactly(got).Cmp(exactly(text)) != 0) || !ok && usual.MatchString(text) {
				t.Fatalf("%s read %q as %s, %v", reader, text, got, ok)
			}
		}
		var n plainNumber
		ok := text != "" && readWords(data, spans[i], '.', false, &n)
		check("readWords", n, ok)
		if _, isMissed := slices.BinarySearch(missed, uint32(i)); len(missed) < len(texts) {
			check("readVectors", numbers[i], !isMissed)
		}
	}
}

func FuzzNumbers(f *testing.F) {
	for _, seed := range generate(40, randomNumber) {
		f.Add(seed, "1.5e3")
	}
	f.Fuzz(func(t *testing.T, text, next string) {
		checkNumbers(t, []string{text, next, filler, text, next})
		convert(t, double, Format{Locale: "fr"}, text)
	})
}

// Text just beside the middle of two floats is where a wrong rounding shows.
func TestFloatsNearHalfway(t *testing.T) {
	for typ, bitSize := range map[arrow.DataType]int{float: 32, double: 64} {
		texts := generate(40000, func(r *rand.Rand) string {
			low := math.Ldexp(1+r.Float64(), r.IntN(140)-70)
			high := math.Nextafter(low, math.Inf(1))
			if bitSize == 32 {
				low = float64(float32(low))
				high = float64(math.Nextafter32(float32(low), math.MaxFloat32))
			}
			middle := new(big.Float).SetPrec(64).Add(big.NewFloat(low), big.NewFloat(high))
			return middle.SetMantExp(middle, -1).Text(pick[byte](r, 'e', 'g'), 14+r.IntN(8))
		})
		agree(t, typ, Format{}, texts, referenceFloat(bitSize))
	}
}

func TestIntegerLimits(t *testing.T) {
	for i, typ := range []arrow.DataType{tinyint, smallint, integer, bigint} {
		limit := uint64(1) << (8<<i - 1)
		below, at, above := strconv.FormatUint(limit-1, 10), strconv.FormatUint(limit, 10), strconv.FormatUint(limit+1, 10)
		expect(t, typ, Format{}, below, below, at, "!out of range", "-"+at, "-"+at, "-"+above, "!out of range")
	}
}

func TestNumberSpellings(t *testing.T) {
	expect(t, bigint, Format{},
		"12.0", "12", "1.2E3", "1200", "12.5", "!not a whole number", "+5", "5", "-0", "0", "00000000000000000000012", "12",
		" 7\t", "7", "\u00a07\u00a0", "7", "  ", "null", "", "null", "-", "!", "0x10", "!", "1_000", "!", "NaN", "!",
		"18446744073709551617", "!out of range", "1e99999999999999999999", "!out of range", "0e99999999999999999999", "0",
		"1,234", "!locale", "12.000", "!locale", "1.234.567", "!locale", "1234.000", "1234")
	expect(t, double, Format{},
		"NaN", "NaN", "Inf", "+Inf", "-Infinity", "-Inf", "-0.0", "-0", "1e309", "!out of range", "1e-400", "0", "5e-324", "5e-324",
		"9007199254740993", "9.007199254740992e+15", "2.2250738585072011e-308", "2.225073858507201e-308", "8.41e21", "8.41e+21",
		"1.7976931348623157e308", "1.7976931348623157e+308", "0x1p3", "!", "1e", "!", ".", "!", "1.5d", "!",
		"0."+strings.Repeat("0", 200000)+"1e200001", "1", "1,5", "!locale", "1,234.5", "!locale", "1 234", "!locale", "1,5E3", "!locale")
	expect(t, float, Format{},
		"1.000000059604644776", "1.0000001", "3.4028235e38", "3.4028235e+38", "3.4028236e38", "!out of range", "1e-45", "1e-45")
	expect(t, double, Format{NaN: "-999", PositiveInf: "max", NegativeInf: "min"},
		"-999", "NaN", "max", "+Inf", "min", "-Inf", "-9990", "-9990")
	expect(t, decimal(5, 2), Format{},
		"1.005", "101", "-1.005", "-101", ".1", "10", "999.994", "99999", "999.995", "!out of range", "1000.00", "!out of range",
		"25e-2", "25", "0.005", "1", "0.0005", "0", "1e-99999999999999999999", "0")
	expect(t, decimal(38, 10), Format{},
		"9999999999999999999999999999.9999999999", strings.Repeat("9", 38), "9999999999999999999999999999.99999999995", "!out of range")
}

func TestLocales(t *testing.T) {
	expect(t, double, Format{Locale: "de_DE"},
		"1,5", "1.5", "-1.234,5", "-1234.5", "1.234", "1234", ",5", "0.5", "1,5E3", "1500", "NaN", "NaN",
		"1.5", "!1.234.567,5", "0.123", "!locale", "1,234.5", "!locale", "1234.567", "!locale", "1.23.456", "!locale", "--1", "!")
	expect(t, double, Format{Locale: "US"}, "1,234.5", "1234.5", "1,5", "!locale", "1.5", "1.5", "1,234,", "!")
	expect(t, double, Format{Locale: "fr-FR"}, "1 234,5", "1234.5", "1\u202f234,5", "1234.5", "1.5", "!locale")
	expect(t, double, Format{Locale: "de-CH"}, "1'234.5", "1234.5", "1’234.5", "1234.5")
	expect(t, double, Format{Locale: "sv"}, "\u22121,5", "-1.5")
	expect(t, double, Format{Locale: "ar"}, "1,234.5", "1234.5")
	expect(t, integer, Format{Locale: "en-IN"}, "12,34,567", "1234567", "12.000", "12")
	expect(t, integer, Format{Locale: "de"}, "12.000", "12000", "12,0", "12")
	expect(t, decimal(9, 2), Format{Locale: "pt-BR"}, "12,34", "1234", "1.234,56", "123456", "12.34", "!locale", "1234567,89", "123456789")
	for _, name := range []string{"UK", "German", "zz", "de DE"} {
		if err := (Format{Locale: name}).Validate(); err == nil || !strings.Contains(err.Error(), "locale") {
			t.Errorf("locale %q: got %v", name, err)
		}
	}
}

func TestScalarNumbers(t *testing.T) {
	if got, err := ParseInt(" 12.000 ", 8); got != 12 || err != nil {
		t.Errorf("ParseInt: %v, %v", got, err)
	}
	if _, err := ParseInt("128", 8); !errors.Is(err, ErrRange) {
		t.Errorf("ParseInt of 128: %v", err)
	}
	if got, err := ParseFloat("0.1", 32); got != float64(float32(0.1)) || err != nil {
		t.Errorf("ParseFloat: %v, %v", got, err)
	}
	if got, err := ParseFloat("-Infinity", 64); !math.IsInf(got, -1) || err != nil {
		t.Errorf("ParseFloat: %v, %v", got, err)
	}
	if got, err := ParseDecimal("-1.005", 5, 2); got.BigInt().Int64() != -101 || err != nil {
		t.Errorf("ParseDecimal: %v, %v", got, err)
	}
	_, intErr := ParseInt("", 64)
	_, floatErr := ParseFloat("", 64)
	_, decimalErr := ParseDecimal("", 5, 2)
	_, boolErr := ParseBool("")
	_, dateErr := ParseDate("")
	for _, err := range []error{intErr, floatErr, decimalErr, boolErr, dateErr} {
		if !errors.Is(err, ErrSyntax) {
			t.Errorf("empty text: %v", err)
		}
	}
}
