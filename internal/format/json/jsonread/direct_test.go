package jsonread

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/sql/syntax"
)

// transcript is all that a caller learns of a text.
func transcript(r *Reader, text string, limit int64, directly bool) (lines []string) {
	r.Reset(strings.NewReader(text), limit, "f", func(e *badrow.RowError) error { lines = append(lines, e.Error()); return nil })
	for {
		r.faulty = !directly
		batch, err := r.Next()
		if err != nil {
			return append(lines, fmt.Sprint(err, r.Progress()))
		}
		rows := array.RecordToStructArray(batch)
		for row := range rows.Len() {
			lines = append(lines, fmt.Sprint(show(rows, row), r.Has(0, row)))
		}
	}
}

func TestMergedShapesAreTheShapeOfAll(t *testing.T) {
	records := []string{
		`{"a":1,"b":null,"l":[]}`, `{"A":1.5,"o":{"x":"2024-01-31"}}`, `{"o":{"y":[1],"x":"2024-01-31 10:00:00"},"l":[{"k":true}]}`,
		`{"b":{"c":1},"big":12345678901234567890}`, `{"b":7,"l":[{"j":0.125}],"big":1}`, `broken`, `{"o":{"y":["text"]},"z":null}`,
	}
	for _, rules := range []Inference{{}, {Timestamps: true, Decimals: true}} {
		shapeOf := func(records []string) *Shape {
			s := NewShape(Config{Mode: textrows.Permissive}, rules)
			must(0, s.Add(strings.NewReader(strings.Join(records, "\n")), -1))
			return s
		}
		for end := range len(records) + 1 {
			for cut := range end {
				whole, merged := shapeOf(records[:end]), shapeOf(records[:cut])
				must(0, merged.Merge(shapeOf(records[cut:end])))
				if got, want := fmt.Sprint(merged.Columns()), fmt.Sprint(whole.Columns()); got != want || merged.Malformed() != whole.Malformed() {
					t.Errorf("%d records, cut at %d: got %s, want %s", end, cut, got, want)
				}
			}
		}
	}
}

func TestDirectBindingAgreesWithTheParser(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	const long = "a_key_that_is_longer_than_the_words_of_a_lead"
	columns := must(syntax.ParseSchema("n bigint, x double, s string, b boolean, o struct<n:int, l:array<struct<s:string>>>, l array<array<double>>, m map<string,int>, " + long + " string"))
	var object func(keys ...string) string
	list := func(item func() string) string {
		items := make([]string, rng.IntN(3))
		for i := range items {
			items[i] = item()
		}
		return "[" + pick("", " ") + strings.Join(items, pick(",", ", ", " ,")) + "]"
	}
	number := func() string {
		return pick("0", "-1", "12345678901", "0.5", "-1.25", "1e3", "2.5E-1", "123456789.123456789")
	}
	object = func(keys ...string) string {
		var members []string
		for _, key := range keys {
			value := pick(`"a"`, `""`, `"é\n"`, `"some longer text, with \"quotes\""`, "1.50", "true", `{"k": [1]}`)
			switch {
			case rng.IntN(6) == 0:
				continue
			case rng.IntN(8) == 0:
				value = "null"
			case key == "n":
				value = pick("0", "-7", "12345678", "123456789", "12.0", `"5"`)
			case key == "x":
				value = number()
			case key == "b":
				value = pick("true", "false")
			case key == "o":
				value = object("n", "L")
			case key == "L":
				value = list(func() string { return object("s") })
			case key == "l":
				value = list(func() string { return list(number) })
			case key == "m":
				value = pick("{}", `{"a":1,"b":null}`)
			}
			members = append(members, `"`+key+`"`+pick(":", ":", ":", ": ", " :\t")+value)
		}
		if rng.IntN(8) == 0 {
			slices.Reverse(members)
		}
		return "{" + strings.Join(members, pick(",", ", ")) + pick("}", "}", " }")
	}
	for _, cfg := range []Config{{}, lenient, {Mode: textrows.Permissive}, {Mode: textrows.DropMalformed, SkipUnknown: true}, {Rescued: "s", CaseSensitive: true}} {
		byParser, directly := must(NewReader(columns, cfg)), must(NewReader(columns, cfg))
		for round := range 1500 {
			records := make([]string, 1+rng.IntN(4))
			if round == 0 {
				records = make([]string, 4000) // several blocks
			}
			for i := range records {
				records[i] = object("n", "x", "s", "b", "o", "l", "m", long)
			}
			text := strings.Join(records, pick("\n", "\n", "\r\n", ""))
			if rng.IntN(5) == 0 {
				text = "[" + strings.Join(records, ",") + "]"
			}
			if at := rng.IntN(len(text)); round%3 > 0 {
				text = text[:at] + pick("", "0", ".", "-", "e", ",", ":", `"`, "}", "]", "{", "\\", "\n", "\xff", "\x00", "/**/", "/*", `"n":1,`, `"z":1,`) + text[at+rng.IntN(2):]
			}
			limit := int64(max(rng.IntN(2*len(text))-len(text), -1))
			if got, want := transcript(directly, text, limit, true), transcript(byParser, text, limit, false); !slices.Equal(got, want) {
				t.Fatalf("%.2000q up to %d, with %+v:\ngot  %.2000q\nwant %.2000q", text, limit, cfg, got, want)
			}
		}
	}
}
