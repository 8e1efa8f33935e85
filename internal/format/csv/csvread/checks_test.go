package csvread

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSifterSeesTheSameRowsInBlocksOfAnySize(t *testing.T) {
	const text = "a,1\n\"ID\",2\nidle,3\n,Total x\nb,5\ntotally,6\nc,7\n,\n\n,\n"
	for size := range len(text) + 1 {
		var asked []string
		cfg := config("ss")
		cfg.Checks = &Checks{Names: []string{"id"}, Words: []string{"total"}, Offsets: []int64{int64(strings.Index(text, "b,5"))}}
		cfg.Checks.Row = func(rec Record, last bool) (Verdict, string, error) {
			asked = append(asked, fmt.Sprint(rec.Line, last))
			return Omit, "", nil
		}
		got := read(t, new(Reader), strings.NewReader(text), -1, cfg, size)
		if got.Err != nil || got.Progress.Omitted != 4 || !slices.Equal(got.Rows, []string{"a|1", "idle|3", "totally|6"}) ||
			!slices.Equal(asked, []string{"2 false", "4 false", "5 false", "7 true"}) {
			t.Fatalf("blocks of %d: %+v, after asking about %q", size, got, asked)
		}
	}
}

// MySQL puts a backslash before a separator or a line break, and leaves a CR alone.
func TestEscapedTextComesBackAsItWas(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	cfg := config("ss")
	cfg.Dialect, cfg.BlankRows = Dialect{Separator: "\t", Backslash: true}, BlankKept
	writers := []func(string) string{
		strings.NewReplacer("\x00", `\0`, "\n", `\n`, "\r", `\r`, "\t", `\t`, `\`, `\\`, `"`, `\"`, cfg.Separator, `\`+cfg.Separator).Replace,
		strings.NewReplacer(`\`, `\\`, "\t", "\\\t", "\n", "\\\n", "\x00", `\0`).Replace,
	}
	for round := range 2000 {
		var text string
		var want []string
		for range 1 + rng.IntN(4) {
			value := randomText(rng, []string{`\`, "N", ".", "\t", "\n", "\r", "\x00", "1", `"`, " ", "é"}, rng.IntN(6))
			text += writers[round%2](value) + "\t" + NullEscape + "\n"
			want = append(want, value+"|∅")
		}
		if got := read(t, new(Reader), strings.NewReader(text), -1, cfg, rng.IntN(len(text))); got.Err != nil || !slices.Equal(got.Rows, want) {
			t.Fatalf("%q: got %q, %v; want %q", text, got.Rows, got.Err, want)
		}
	}
}
