package syntax

import "testing"

func TestWithoutLiterals(t *testing.T) {
	for text, want := range map[string]string{
		`VALUES ('a''b', "c\"", r'd\', X'ff', 1.5e3BD, .5, true, NULL)`: `VALUES (?, ?, ?, ?, ?, ?, ?, NULL)`,
		"-- one\nSELECT a1,/* t/* w */o */`b 'c'`\n  FROM t -- three":   "SELECT a1, `b 'c'`\n  FROM t",
		"a IS TRUE OR b IS NOT FALSE OR NOT false":                      "a IS TRUE OR b IS NOT FALSE OR NOT ?",
		"d = DATE'2001-02-03' AND e = :e AND f = ?":                     "d = DATE? AND e = :e AND f = ?",
		"SELECT 'cut sh":   "SELECT",
		"SELECT /* cut sh": "SELECT",
	} {
		if got := WithoutLiterals(text); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}
