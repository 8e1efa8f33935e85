//go:build cgo

// Package docs has only tests. The shell and SQL samples of the pages run in
// cmd/levee, and the Python one in server.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/internal/test/testenv"
)

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	return string(text)
}

// A sample is the lines of a test in samples_test.go, less its checks.
func TestEachGoSampleIsATest(t *testing.T) {
	tests := strings.Split(read(t, "samples_test.go"), "\nfunc Test")
	for _, page := range testenv.Pages(t, "..") {
		for _, sample := range testenv.Samples(t, page) {
			if sample.Language == "go" && !slices.ContainsFunc(tests, func(test string) bool { return hasLines(test, sample.Text) }) {
				t.Errorf("no test runs this sample of %s:\n%s", page, sample.Text)
			}
		}
	}
}

// hasLines reports whether code has each line of a sample, in order.
func hasLines(code, sample string) bool {
	for line := range strings.Lines(sample) {
		if line = strings.TrimSpace(line); line != "// …" {
			var found bool
			if _, code, found = strings.Cut(code, line); !found {
				return false
			}
		}
	}
	return true
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, page := range testenv.Pages(t, "..") {
		prose := read(t, page)
		for _, sample := range testenv.Samples(t, page) {
			prose = strings.Replace(prose, sample.Text, "", 1)
		}
		for _, match := range link.FindAllStringSubmatch(regexp.MustCompile("`[^`\n]*`").ReplaceAllString(prose, ""), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, target), -1), func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s has no heading %s", page, target, anchor)
			}
		}
	}
}
