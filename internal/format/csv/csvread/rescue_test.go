package csvread

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/internal/format/textrows"
)

// Where a block ends must not decide what a lone quote means, or what is rescued.
func TestLenientReadsDoNotDependOnBlocks(t *testing.T) {
	columns := arrow.NewSchema([]arrow.Field{
		{Name: "n", Type: arrow.PrimitiveTypes.Int8, Nullable: true},
		{Name: "s", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "r", Type: arrow.BinaryTypes.String, Nullable: true},
	}, nil)
	rng := rand.New(rand.NewPCG(7, 7))
	rescued := 0
	for range 5000 {
		d := Dialect{Separator: []string{",", "::"}[rng.IntN(2)], Quote: '"', Unescaped: Unescaped(rng.IntN(5)), TrimLeading: rng.IntN(4) == 0}
		if rng.IntN(2) == 0 {
			d.Escape, d.EscapeEscape = '\\', '^'
		}
		pieces := []string{d.Separator, d.Separator, `"`, `"`, "\n", "\r\n", " ", "1", "é", ":", `\`, "^"}
		var text strings.Builder
		for range rng.IntN(40) {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		cfg := Config{Dialect: d, Schema: columns, Targets: []int{0, -1, 1}, Mode: textrows.Mode(1 + rng.IntN(2)), MaxChars: 3,
			Rescue: &Rescue{Column: 2, Names: []string{"n", "x", "s"}}}
		whole := read(t, new(Reader), strings.NewReader(text.String()), -1, cfg, 0)
		small := read(t, new(Reader), strings.NewReader(text.String()), -1, cfg, 1+rng.IntN(8))
		if whole.Err != nil && small.Err != nil {
			continue
		}
		if diff := cmp.Diff(whole, small); diff != "" {
			t.Fatalf("%q in %+v:\n%s", text.String(), d, diff)
		}
		for _, row := range whole.Rows {
			if object := strings.Split(row, "|")[2]; object != "∅" {
				if rescued++; !json.Valid([]byte(object)) {
					t.Fatalf("%q gives %s", text.String(), object)
				}
			}
		}
	}
	if rescued == 0 {
		t.Fatal("nothing was rescued")
	}
}
