package csvread

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestGuessStartFindsATrueBoundary(t *testing.T) {
	for name, tt := range map[string]struct {
		dialect Dialect
		rows    []string
	}{
		"no quotes":             {rfc4180, []string{"1,a,b\r\n", "22,,c\r\n", "\r\n"}},
		"trailing separators":   {rfc4180, []string{"1,a,b,\n", "2,\"\",c,\n"}},
		"stray quotes":          {rfc4180, []string{"1,27\" screen,b\n", "2,5\",c\n"}},
		"line breaks":           {rfc4180, []string{"1,\"a\nb\n\nc\",d\n", "2,e,\"\"\"f\"\"\r\ng\"\n"}},
		"CSV inside quotes":     {rfc4180, []string{"1,\"" + strings.Repeat("2,\"\"a\"\",b\n3,c,d\n", 9) + "\",e\n"}},
		"only breaks in quotes": {rfc4180, []string{"1,\"\n\",a\n", "2,b,\"\n\n\"\n"}},
		"backslashes":           {Dialect{Quote: '"', Escape: '\\'}, []string{"1,\"a\\\"\n2,b,c\n\\\\\",d\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			const window = 1000
			text := randomText(rand.New(rand.NewPCG(9, 10)), tt.rows, 400)
			cfg := config("sss")
			cfg.Dialect = tt.dialect
			_, ends, _ := model(text, cfg)
			for at := range 1000 {
				start, ok := GuessStart([]byte(text[at:at+window]), tt.dialect, 3)
				if !ok || !slices.Contains(ends, at+start) {
					t.Fatalf("GuessStart(%.80q) = %d, %v", text[at:], start, ok)
				}
			}
		})
	}
}

func TestGuessStartGivesUp(t *testing.T) {
	for _, window := range []string{"", "no line end", "half a line end\r", "the middle\nof a long\nquoted text\n"} {
		if start, ok := GuessStart([]byte(window), rfc4180, 3); ok {
			t.Errorf("GuessStart(%q) = %d", window, start)
		}
	}
}
