package glob

import (
	"path"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{"*.csv", "a.csv .csv é.csv", "a.CSV a/b.csv acsv a.csv.gz"},
		{"a?c", "abc aéc", "ac a/c"},
		{"[a-cx]", "a b x", "d -"},
		{"a[^b][!c]", "acb", "abb acc a/b"},
		{"[]-]", "] -", "a"},
		{"{a,b{c,d*},}.e", "a.e bc.e bdd.e .e", "b.e ab.e"},
		{`\*,}+(`, "*,}+(", "a,}+("},
		{"*/{x/y,z}", "a/x/y a/z", "z a/b/z"},
		{strings.Repeat("{a,b}", 200), strings.Repeat("ab", 100), "ab"},
	} {
		re, err := Compile(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		for names, want := range map[string]bool{c.yes: true, c.no: false} {
			for name := range strings.FieldsSeq(names) {
				if re.MatchString(name) != want {
					t.Errorf("%.40q matches %q: want %v", c.pattern, name, want)
				}
			}
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"": "1 to", "{a": "not closed", "[a": "ends within", `a\`: "ends within", "[z-a]": "backwards",
		strings.Repeat("{", 40): "deep", strings.Repeat("a", maxBytes+1): "1 to",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: error = %v, want %q", pattern, err, want)
		}
	}
}

func FuzzAgreesWithPathMatch(f *testing.F) {
	f.Add(`a*[b-d]?\*`, "axcé*")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		re, err := Compile(pattern)
		want, theirErr := path.Match(pattern, name)
		// path.Match lets * stop within a character, and a negated class match a slash.
		alike := utf8.ValidString(name) && !strings.ContainsAny(pattern, "{!^\uFFFD") &&
			(!strings.Contains(pattern, "*") || utf8.RuneCountInString(name) == len(name))
		if err == nil && theirErr == nil && alike && re.MatchString(name) != want {
			t.Fatalf("%q matches %q: want %v", pattern, name, want)
		}
	})
}
