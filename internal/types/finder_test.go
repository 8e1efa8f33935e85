package types

import (
	"slices"
	"strings"
	"testing"
)

func TestFinderFoldsAsEqualFoldDoes(t *testing.T) {
	names := []string{"id", "ID", "", "Straße", "ſ", "s", "K", "k", "İ", "i", "ς", "Σ", "\xff", "\uFFFD"}
	for known := range len(names) + 1 {
		find := Finder(names[:known])
		for _, name := range names {
			if want := slices.IndexFunc(names[:known], func(other string) bool { return strings.EqualFold(other, name) }); find(name) != want {
				t.Errorf("%q among %q: got %d, want %d", name, names[:known], find(name), want)
			}
		}
	}
}
