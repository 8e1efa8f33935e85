package textconv

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"
)

func TestPatternsAgreeWithPackageTime(t *testing.T) {
	for pattern, layout := range map[string]string{
		"dd/MM/yyyy":                      "02/01/2006",
		"yyyyMMddHHmmss":                  "20060102150405",
		"yyyy-MM-dd HH:mm:ss":             time.DateTime,
		"dd.MM.yyyy HH:mm:ss.SSS":         "02.01.2006 15:04:05.000",
		"M/d/yyyy h:mm a":                 "1/2/2006 3:04 PM",
		"EEE, dd MMM yyyy HH:mm:ss Z":     time.RFC1123Z,
		"EEEE MMMM d yyyy":                "Monday January 2 2006",
		"uuuu-DDD":                        "2006-002",
		"yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX": "2006-01-02T15:04:05.000000Z07:00",
	} {
		texts := generate(3000, func(r *rand.Rand) string {
			return randomTime(r).In(time.FixedZone("", r.IntN(9)*1800-7200)).Format(layout)
		})
		agree(t, timestamp, Format{TimestampFormat: pattern}, texts, func(text string) string {
			parsed, err := time.Parse(layout, text)
			if err != nil {
				t.Fatal(err)
			}
			return parsed.UTC().Format(microsLayout)
		})
	}
}

func TestFixedWidthsAgreeWithTheirPatterns(t *testing.T) {
	for pattern, layout := range map[string]string{
		"dd/MM/yyyy": "02/01/2006", "yyyyMMddHH": "2006010215", "HH:mm MM-dd-yyyy": "15:04 01-02-2006",
		"yyyy年MM月dd日": "2006年01月02日", "yyyy-MM-dd 'at' HH:mm:ss.SSSSSSSSS": "2006-01-02 at 15:04:05.000000000",
	} {
		f := Format{DateFormat: pattern, TimestampFormat: pattern, Zone: location(t, "Europe/Paris")}
		if r, err := f.compile(); err != nil || r.datePattern.fixed == nil {
			t.Fatalf("%q is not of fixed width: %v", pattern, err)
		}
		texts := generate(5000, func(r *rand.Rand) string { return damage(r, damage(r, randomTime(r).Format(layout))) })
		spaced := make([]string, len(texts))
		for i, text := range texts {
			spaced[i] = " " + text + "  "
		}
		for _, typ := range []arrow.DataType{date, timestamp, ntz} {
			if diff := cmp.Diff(convert(t, typ, f, spaced...), convert(t, typ, f, texts...)); diff != "" {
				t.Errorf("%q as %s: %s", pattern, typ, diff)
			}
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range [][3]string{
		{"yyyy-MM-dd'T'HH:mm:ss[.SSS][XXX]", "2023-04-01T09:00:00", "2023-04-01 09:00:00"},
		{"yyyy-MM-dd'T'HH:mm:ss[.SSS][XXX]", "2023-04-01T09:00:00.5+02:00", "2023-04-01 07:00:00.5"},
		{"yyyy-MM-dd[ HH:mm[:ss]]", "2023-04-01 09:05", "2023-04-01 09:05:00"},
		{"yyyy-MM-dd[ HH:mm[:ss]]", "2023-04-01 09", "!timestampFormat"},
		{"[dd/MM/yyyy][yyyy-MM-dd]", "2023-04-01", "2023-04-01 00:00:00"},
		{"[yyyy-]MM-dd", "04-01", "!timestampFormat"},
		{"yyyy-MM-dd h 'o''clock' a", "2023-04-01 12 o'clock am", "2023-04-01 00:00:00"},
		{"yyyy-MM-dd hh:mm[ a]", "2023-04-01 12:00", "!timestampFormat"},
		{"yyyy-MM-dd hh:mm a", "2023-04-01 13:00 PM", "!timestampFormat"},
		{"yyyy-MM-dd HH:mm a", "2023-04-01 01:00 PM", "!contradict"},
		{"yyyy-MM-dd kk:mm", "2023-04-01 24:10", "2023-04-01 00:10:00"},
		{"yyyy-MM-dd K:mm a", "2023-04-01 0:10 PM", "2023-04-01 12:10:00"},
		{"yyyy年M月d日", "2023年4月1日", "2023-04-01 00:00:00"},
		{"MMM ''yy", "APR '99", "2099-04-01 00:00:00"},
		{"Mddyyyy", "4012023", "2023-04-01 00:00:00"},
		{"d/M/y", "1/4/23", "!timestampFormat"},
		{"dd/MM/yyyy", "31/04/2023", "!April has no day 31"},
		{"dd/MM/yyyy", "2023-04-01 09:00:00", "!timestampFormat"},
		{"yyyy-DDD", "2023-366", "!2023 has no day 366"},
		{"EEE yyyy-MM-dd", "Mon 2023-04-01", "!not a Monday"},
		{"yyyy-MM-dd HH:MM", "2023-04-01 09:05", "!timestampFormat"},
	} {
		expect(t, timestamp, Format{TimestampFormat: c[0]}, c[1], c[2])
	}
	dayFirst := Format{DateFormat: "dd/MM/yyyy"}
	expect(t, date, dayFirst, "03/04/2023", "2023-04-03", "2023-04-03", "!dateFormat", "29/02/2024", "2024-02-29")
	expect(t, timestamp, dayFirst, "03/04/2023 10:00", "2023-04-03 10:00:00", "2023-04-03 10:00:00", "2023-04-03 10:00:00")
	expect(t, date, Format{DateFormat: "yyyy-dd-MM"}, "2023-03-04", "2023-04-03")
	expect(t, date, Format{DateFormat: "d MMM yyyy HH:mm"}, "5 Jan 2024 10:00", "2024-01-05")
}

func TestRefusedPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"YYYY-MM-dd": "letter Y", "yyyy-ww": "letter w", "yyyy-MM-ddTHH": "letter T", "yyyy VV": "letter V",
		"yyyy-mm-dd": "no month", "yyyy-MM-DD": "day of the year", "yyyy-MM-dd hh:mm": "AM or PM", "HH:mm": "no year",
		"yyyy-MM-dd HH:MM:ss": "no minute", "yyyy-MM-dd HH:mm:SS": "fraction", "yyyy-MM-ddd": "letter d",
		"%Y-%m-%d": "Java", "yyyy'": "quote", "yyyy]": "[", strings.Repeat("[", 1000): "longer",
	} {
		_, err := NewColumn(date, Format{DateFormat: pattern})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "dateFormat") {
			t.Errorf("%q: got %v, want it to say %q", pattern, err, want)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add("yyyy-MM-dd['T'HH:mm:ss[.SSS][XXX]]", "2023-04-01T09:00:00.5Z")
	f.Add("EEE d MMM yy h a", "Sat 1 Apr 23 9 PM")
	f.Add("dd/MM/yyyy HH:mm", "01/04/2023 09:00")
	f.Add("yyyyDDD", "2023091")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		format := Format{DateFormat: pattern, TimestampFormat: pattern}
		if format.Validate() != nil {
			return
		}
		// Spaces keep a value off the fast paths.
		general := " " + text + " "
		for _, got := range [][]string{convert(t, date, format, text, general), convert(t, timestamp, format, text, general)} {
			if got[0] != got[1] {
				t.Fatalf("%q gives %q, but %q with spaces around it", text, got[0], got[1])
			}
		}
	})
}

// The answers are those of Spark 4.0.1's date_format in each zone.
func TestHoursAndOffsetsPrintAsInSpark(t *testing.T) {
	steps, _, err := compileSteps("H X XX XXX XXXX XXXXX x xx xxx Z ZZZZ ZZZZZ O OOOO", "")
	if err != nil {
		t.Fatal(err)
	}
	for minutes, want := range map[int]string{
		540:  "12 +09 +0900 +09:00 +0900 +09:00 +09 +0900 +09:00 +0900 GMT+09:00 +09:00 GMT+9 GMT+09:00",
		330:  "8 +0530 +0530 +05:30 +0530 +05:30 +0530 +0530 +05:30 +0530 GMT+05:30 +05:30 GMT+5:30 GMT+05:30",
		-210: "23 -0330 -0330 -03:30 -0330 -03:30 -0330 -0330 -03:30 -0330 GMT-03:30 -03:30 GMT-3:30 GMT-03:30",
	} {
		at := time.Date(2024, 5, 7, 3, 4, 5, 0, time.UTC).In(time.FixedZone("", 60*minutes))
		if got := string(appendSteps(nil, steps, at, true)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
