package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Frozen compares what programs can rely on, a fact to a line, with the record in a
// file. A line that is gone fails for good. A new one fails until a run with
// LEVEE_FREEZE set has added it to the record.
func Frozen(t testing.TB, file string, lines []string) {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	record := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	for _, line := range without(record, lines) {
		t.Errorf("%s promises what is gone or changed: %s", file, line)
	}
	added := without(lines, record)
	if os.Getenv("LEVEE_FREEZE") == "" {
		for _, line := range added {
			t.Errorf("%s lacks this; to promise it for good, run the test with LEVEE_FREEZE=1: %s", file, line)
		}
		return
	}
	record = slices.Compact(slices.Sorted(slices.Values(append(record, added...))))
	if err := os.WriteFile(file, []byte(strings.Join(record, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
