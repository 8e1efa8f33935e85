package expr

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/levee/levee/internal/types/textconv"
)

// sparkCases gives expressions, each with the answer of Spark 4.0.1 in the zone
// UTC: "error", or the type and the value cast to string.
func sparkCases(t testing.TB) (cases [][2]string) {
	data, err := os.ReadFile("testdata/spark.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		text, want, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		cases = append(cases, [2]string{text, want})
	}
	return cases
}

func answer(text string) (string, error) {
	e, err := Compile(text, nil, nil)
	if err != nil {
		return "error", err
	}
	result, err := e.Eval(nil, 3)
	if err != nil {
		return "error", err
	}
	if result.NullN() > 0 {
		return typeName(e.Type()) + " NULL", nil
	}
	return typeName(e.Type()) + " " + strconv.Quote(textconv.Cast.Text(e.Type(), valueAt(result, 2))), nil
}

func TestAnswersAsSparkDoes(t *testing.T) {
	for _, c := range sparkCases(t) {
		got, err := answer(c[0])
		if got != c[1] {
			t.Errorf("%s = %s (%v), want %s", c[0], got, err, c[1])
		}
		if e, err := Compile(c[0], nil, nil); err == nil {
			if again, err := answer(e.String()); again != got {
				t.Errorf("%s prints as %s, which is %s (%v)", c[0], e, again, err)
			}
		}
	}
}
