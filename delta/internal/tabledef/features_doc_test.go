package tabledef

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table in docs/delta-features.md")

func TestDocsShowTheFeatures(t *testing.T) {
	const path = "../../../docs/delta-features.md"
	table := "| Feature | Levee reads | Levee writes |\n| --- | --- | --- |\n"
	for _, f := range Features {
		reads := map[bool]string{false: "no", true: "yes"}[f.Reads]
		writes := map[Support]string{No: "no", Yes: "yes"}[f.Writes]
		table += fmt.Sprintf("| `%s` | %s | %s |\n", f.Name, reads, writes)
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	shown := regexp.MustCompile(`(?m)^\| Feature .*\n(\|.*\n)*`)
	switch {
	case string(shown.Find(page)) == table:
	case *update && shown.Match(page):
		if err := os.WriteFile(path, shown.ReplaceAllLiteral(page, []byte(table)), 0o600); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("%s differs from Features; run this test with -update. Want:\n%s", path, table)
	}
}
