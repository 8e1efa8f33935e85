package testenv

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// A Sample is a fenced block of a Markdown page.
type Sample struct{ Language, Text string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// Pages lists the README and the docs of the module in a folder.
func Pages(t testing.TB, module string) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(module, "docs", "*.md"))
	if err != nil || len(pages) == 0 {
		t.Fatalf("%s has no docs: %v", module, err)
	}
	return append(pages, filepath.Join(module, "README.md"))
}

// Samples gives those of a page, in order.
func Samples(t testing.TB, page string) (samples []Sample) {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range fenced.FindAllStringSubmatch(string(text), -1) {
		samples = append(samples, Sample{match[1], match[2]})
	}
	return samples
}
