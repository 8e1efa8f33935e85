package filesource

import (
	"fmt"
	"strings"
	"testing"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

func TestBatchesAreBoundedInBytes(t *testing.T) {
	var absent strings.Builder
	for i := range 100 {
		fmt.Fprintf(&absent, ", d%d decimal(38,2)", i)
	}
	long := strings.Repeat("x", 3<<20)
	for name, c := range map[string]struct {
		format, file, text, ddl string
		options                 settings
	}{
		"absent columns":  {"csv", "a", "n\n" + strings.Repeat("1\n", 10_000), "n int" + absent.String(), withHeader},
		"absent keys":     {"json", "a", strings.Repeat("{}\n", 10_000), "n int" + absent.String(), nil},
		"an empty value":  {"csv", "a", strings.Repeat("\"\"\n", 10_000), "s string", settings{"emptyValue": long[:1000], "header": "false"}},
		"a folder's name": {"csv", "p=" + long[:200] + "/a", strings.Repeat("1\n", 50_000), "n int, p string", nil},
		"long rows":       {"csv", "a", strings.Repeat(long+"\n", 4), "s string", settings{"header": "false"}},
		"long records":    {"json", "a", strings.Repeat(`{"s":"`+long+"\"}\n", 4), "s string", nil},
		"long lines":      {"text", "a", strings.Repeat(long+"\n", 4), "s string", nil},
	} {
		scope, _ := inMemory(t, map[string]string{c.file: c.text})
		scan := must(must(Open(scope, c.format, c.options)).Scan(t.Context(), columnsOf(c.ddl)))
		rows := 0
		for ; scan.Next(); rows += int(scan.RecordBatch().NumRows()) {
			if size := arrays.Size(scan.RecordBatch()); size > exec.BatchBytes {
				t.Errorf("%s: a batch of %d rows has %d bytes", name, scan.RecordBatch().NumRows(), size)
			}
		}
		if scan.Release(); scan.Err() != nil || rows < strings.Count(c.text, "\n")-1 {
			t.Errorf("%s: %d rows, %v", name, rows, scan.Err())
		}
	}
}
