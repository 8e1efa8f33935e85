package query

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/levee/levee/internal/sql/syntax"
)

func TestParsingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, text := range []string{"SELECT 1 +", "INSERT INTO t VALUES (1), (", "CREATE VIEW v AS SELECT a,", "DESCRIBE QUERY SELECT ("} {
		if _, err := parse(ctx, text); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestSplit(t *testing.T) {
	for script, want := range map[string][]source{
		"":                           nil,
		" ;; -- a;\n/* ; /* ; */ */": nil,
		"a; b":                       {{"a", 1, 1}, {"b", 1, 4}},
		"\uFEFFa -- x\r\n;\r\n b c;": {{"a", 1, 1}, {"b c", 3, 2}},
		"'é;\\';' `;`; \"\n;\"; b":   {{"'é;\\';' `;`", 1, 1}, {"\"\n;\"", 1, 14}, {"b", 2, 5}},
		"a; b 'open; c":              {{"a", 1, 1}, {"b 'open; c", 1, 4}},
		"a; /* open; c":              {{"a", 1, 1}, {"/* open; c", 1, 4}},
	} {
		if got := slices.Collect(split(script)); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", script, got, want)
		}
	}
}

// Counting each place from the start of the script would not finish.
func TestSplitAMillionStatementsOnALine(t *testing.T) {
	const statements = 1_000_000
	var last source
	for last = range split(strings.Repeat("é b;", statements)) {
	}
	if want := (source{"é b", 1, 4*statements - 3}); last != want {
		t.Errorf("the last is %v, want %v", last, want)
	}
}

func TestComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "-- a": true, "a;": true, "a; -- b": true,
		"a": false, "a; b": false, "a ';": false, "a `;": false, "a -- ;": false, "a; /* ;": false,
	} {
		if Complete(text) != want {
			t.Errorf("Complete(%q) is %v", text, !want)
		}
	}
}

func TestParseRefusesWhatIsPastALimit(t *testing.T) {
	const deep = 100_000
	for _, c := range []struct{ text, want string }{
		{"SELECT " + strings.Repeat("1,"+strings.Repeat(" ", 62), maxStatementBytes/60), "longer than 16 MiB"},
		{"SELECT " + strings.Repeat("(", deep), "nested"},
		{"CREATE VIEW v AS " + strings.Repeat("SELECT * FROM (", deep), "nested"},
		{"CREATE FUNCTION f() RETURN " + strings.Repeat("f(", deep), "nested"},
		{"\xff\xfeU\x00S\x00E\x00", "UTF-16"},
	} {
		only, err := onlyStatement(c.text)
		if err == nil {
			_, err = parse(t.Context(), only.text)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q gives %v, want %q", c.text, err, c.want)
		}
	}
}

// FuzzParse holds every statement to a tree, or to an error at a place in the script.
func FuzzParse(f *testing.F) {
	paths, err := filepath.Glob("testdata/scripts/*.sql")
	if err != nil || len(paths) == 0 {
		f.Fatalf("no scripts: %v", err)
	}
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for statement := range split(string(script)) {
			f.Add(statement.text)
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		lines := strings.Split(script, "\n")
		for source := range split(script) {
			statement, err := parse(t.Context(), source.text)
			if err == nil {
				if statement == nil {
					t.Fatalf("%q gives neither a statement nor an error", source.text)
				}
				continue
			}
			if _, ok := errors.AsType[*syntax.Error](err); !ok && utf8.ValidString(script) {
				t.Fatalf("%q: the error has no place of its own: %v", source.text, err)
			}
			at, _ := errors.AsType[*Error](source.failed(err))
			if at.Line < source.line || at.Line > len(lines) || at.Column < 1 || at.Column > utf8.RuneCountInString(lines[at.Line-1])+1 {
				t.Fatalf("%q has no such place: %v", script, at)
			}
		}
	})
}
