package csvhead

import (
	"slices"
	"strings"
	"unicode"
)

// checkSpelling refuses to read a needed column as null while passing over a field of nearly its name.
func (h *Head) checkSpelling(line int64, t *table, needed []string) error {
	var unknown []string
	filled := map[int]bool{}
	for i, target := range h.Targets {
		if filled[target] = true; target < 0 {
			unknown = append(unknown, h.Names[i])
		}
	}
	if unknown == nil {
		return nil
	}
	for _, column := range needed {
		if target, ok := t.index[Key(column)]; !ok || filled[target] {
			continue
		}
		for _, name := range unknown {
			if Key(name) != Key(column) && misspells(name, column) {
				return errorAt(line, "the file lacks the column %.80q, but has %.80q; if they are the same, correct the header; "+
					"if not, give an external table both columns, or load with mergeSchema", column, name)
			}
		}
	}
	return nil
}

// misspells reports names that differ only in spaces, underscores and hyphens, or in one letter that is
// dropped or swapped with the next. A changed letter or a digit tells real names apart: rate and date, q1 and q12.
func misspells(a, b string) bool {
	letters := func(name string) []rune {
		return slices.DeleteFunc([]rune(Key(name)), func(c rune) bool { return strings.ContainsRune(" _-", c) })
	}
	short, long := letters(a), letters(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	i := 0
	for i < len(short) && short[i] == long[i] {
		i++
	}
	const shortest = 5 // of a name in which one letter is a slip
	switch {
	case i == len(long):
		return true
	case len(short) < shortest || !unicode.IsLetter(long[i]):
		return false
	case len(short) < len(long):
		return slices.Equal(short[i:], long[i+1:])
	}
	return i+1 < len(long) && short[i] == long[i+1] && short[i+1] == long[i] && slices.Equal(short[i+2:], long[i+2:])
}
