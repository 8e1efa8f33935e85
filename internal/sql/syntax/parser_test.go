package syntax

import (
	"fmt"
	"testing"
)

var readings = map[string]string{
	"a or b and not c = 1":              "a OR b AND NOT (c = 1)",
	"(a - (b - c)) * - -d":              "(a - (b - c)) * -(-(d))",
	"a not between 1 and 2 and b":       "NOT (a BETWEEN 1 AND 2) AND b",
	"`a``b`.`select`[0].c::int":         "CAST((`a``b`.`select`[0]).c AS int)",
	"'it''s' \"\\n\" -- note":           `'it\'s\u000A'`,
	"interval - interval 1 week":        "interval - INTERVAL '7 day'",
	"a is not distinct from :x + ?":     "a <=> :x + ?",
	"a +\n é 'b":                        "line 2, column 4: this string is never closed",
	"a b":                               `line 1, column 3: expected an operator or the end, not "b"`,
	"a in (select 1)":                   "line 1, column 7: a subquery is not supported here",
	"1 + sum(a) over ()":                "line 1, column 5: OVER is not supported here",
	"f(distinct a)":                     "line 1, column 1: DISTINCT is not supported here",
	"dateadd(DAY, a, datediff(day, b))": "dateadd('DAY', a, datediff(day, b))",
	"count(*)":                          "line 1, column 7: * is not supported here",
	"f(a, x -> x)":                      "line 1, column 6: a lambda is not supported here",
	"S.`f.g`(all a, `all`)":             "s.`f.g`(a, `all`)",
}

func TestParse(t *testing.T) {
	for text, want := range readings {
		n, err := Parse(text)
		got := fmt.Sprint(err)
		if err == nil {
			got = n.String()
		}
		if got != want {
			t.Errorf("%s reads as %s, want %s", text, got, want)
		}
	}
}

func TestColumnPaths(t *testing.T) {
	paths, err := ColumnPaths("year(t.`a b`) > c[d].e and 'f' = date '2024-01-01'")
	if got := fmt.Sprintf("%q", paths); got != `[["t" "a b"] ["c"] ["d"]]` || err != nil {
		t.Errorf("got %s (%v)", got, err)
	}
}

func FuzzPrintedTextParses(f *testing.F) {
	for text := range readings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := Parse(text)
		if err != nil || len(text) > MaxDepth/4 { // printing may add parentheses
			return
		}
		if again, err := Parse(n.String()); err != nil || again.String() != n.String() {
			t.Fatalf("%q prints as %q, which reads as %v (%v)", text, n, again, err)
		}
	})
}
