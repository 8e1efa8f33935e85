package backtrack

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func randomPattern(r *rand.Rand, depth int) string {
	atoms := strings.Fields(`a b ab é . (?s:.) \d \w [^a] [a-c] [é-ü] \pL ^ $ \b \B (?m:^) (?m:$) (?i:k) (?i:ab) \x{FFFD} \n (?:) [^\x00-\x{10FFFF}]`)
	if depth == 0 {
		return atoms[r.IntN(len(atoms))]
	}
	part := func() string { return randomPattern(r, r.IntN(depth)) }
	switch r.IntN(6) {
	case 0:
		return "(" + part() + ")"
	case 1:
		return "(?:" + part() + "|" + part() + "|" + part() + ")"
	case 2, 3:
		return "(?:" + part() + ")" + strings.Fields("* + ? {2} {1,3} {2,} {0,2}")[r.IntN(7)] + "?"[:r.IntN(3)/2]
	}
	return part() + part() + part()
}

func TestFindsWhatRegexpFinds(t *testing.T) {
	r, pieces := rand.New(rand.NewPCG(1, 2)), strings.Split("a,a,b,ab,c,1, ,é,ü,K,\u212A,\n,\uFFFD,\xa9,\xc3", ",")
	matches := 0
	for range 6000 {
		pattern := randomPattern(r, 1+r.IntN(5))
		p, whole := Compile(pattern), regexp.MustCompile(pattern)
		if p == nil {
			continue
		}
		later := regexp.MustCompile(`\A(?s:..*?)(` + pattern + ")")
		for range 12 {
			var text string
			for range r.IntN(9) {
				text += pieces[r.IntN(len(pieces))]
			}
			from, want := 0, whole.FindStringSubmatchIndex(text)
			if text != "" && r.IntN(3) == 0 {
				_, from = utf8.DecodeRuneInString(text)
				want = later.FindStringSubmatchIndex(text)
				want = want[min(2, len(want)):]
			}
			slots := make([]int, 2+2*whole.NumSubexp())
			found, sure := p.Find(text, from, slots)
			if sure && (found != (len(want) > 0) || found && !slices.Equal(slots, want)) {
				t.Fatalf("%s in %q from %d: %v at %v, want %v", pattern, text, from, found, slots, want)
			}
			if alone, alsoSure := p.Find(text, from, nil); alsoSure && alone != (len(want) > 0) {
				t.Fatalf("%s in %q from %d without slots: %v", pattern, text, from, alone)
			}
			if sure && found {
				matches++
			}
		}
	}
	if matches < 15000 {
		t.Errorf("only %d matches were compared", matches)
	}
}

func TestGivesUp(t *testing.T) {
	for pattern, text := range map[string]string{"(a|aa)+b": strings.Repeat("a", 100), "(?:ab)*c": strings.Repeat("ab", 1e5), "a.*b.*c": strings.Repeat("ab", 1e4)} {
		if _, sure := Compile(pattern).Find(text, 0, nil); sure {
			t.Errorf("%s is tried to the end", pattern)
		}
	}
}
