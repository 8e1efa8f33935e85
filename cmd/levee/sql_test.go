package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestScriptsAsEditorsSaveThem(t *testing.T) {
	const text = "CREATE SCHEMA IF NOT EXISTS s COMMENT 'café';\r\nDESCRIBE SCHEMA s\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	check(t, err)
	for _, saved := range []string{text, "\ufeff" + text, utf16} {
		t.Chdir(t.TempDir())
		writeFile(t, "s.sql", saved)
		if out := runLevee(t, "sql", "-f", "s.sql"); !strings.Contains(out, "café") {
			t.Errorf("%q gave\n%s", saved, out)
		}
	}

	writeFile(t, "s.sql", "CREATE SCHEMA latin COMMENT 'caf\xe9'")
	if p := start(t, "sql", "-f", "s.sql"); p.status() != exitFailure || !strings.Contains(p.stderr.String(), "UTF-8") {
		t.Errorf("Latin-1 gave exit status %d: %s", p.status(), &p.stderr)
	}
}

func TestExcerptMarksTheColumn(t *testing.T) {
	long := strings.Repeat("a", 100)
	for _, c := range []struct {
		line   string
		column int
		want   string
	}{
		{"\t漢\x1b x", 5, "   漢\\x1b x\n          ^\n"},
		{"ab", 3, "  ab\n    ^\n"},
		{long + "X" + long, 101, "  " + long[:60] + "X" + long[:59] + "\n  " + strings.Repeat(" ", 60) + "^\n"},
	} {
		if got := excerpt(c.line, c.column); got != c.want {
			t.Errorf("%q at %d:\n%swant\n%s", c.line, c.column, got, c.want)
		}
	}
}

func TestTheREADMEShowsTheExampleLake(t *testing.T) {
	script, err := os.ReadFile(filepath.Join("..", "..", "examples", "lake", "lake.sql"))
	check(t, err)
	readme, err := os.ReadFile(filepath.Join("..", "..", "README.md"))
	check(t, err)
	if !strings.Contains(string(readme), string(script)) {
		t.Error("README.md does not have the text of examples/lake/lake.sql")
	}
}
