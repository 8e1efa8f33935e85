package copyinto_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/test/testenv"
)

// TestSparkCases loads each file, and wants from the table what Apache Spark reads from the file.
func TestSparkCases(t *testing.T) {
	cases := must(os.ReadFile(filepath.Join(testenv.Data(t, "csv"), "cases.jsonl")))(t)
	for line := range strings.SplitSeq(strings.TrimSpace(string(cases)), "\n") {
		var c struct {
			Name, Schema, Text string
			Options            map[string]string
			Rows               [][]json.RawMessage
			Refused            bool
		}
		check(t, json.Unmarshal([]byte(line), &c))
		t.Run(c.Name, func(t *testing.T) {
			if name := c.Options["encoding"]; name != "" {
				c.Text = must(must(ianaindex.IANA.Encoding(name))(t).NewEncoder().String(c.Text))(t)
			}
			l, _, _ := newLake(t)
			l.write("in/a.csv", c.Text)
			l.create(c.Schema, nil)
			src := must(external.Open(l.scope("in"), "csv", c.Options))(t)
			trial := must(copyinto.Run(t.Context(), l.table(), src, &copyinto.Options{Validate: &copyinto.ValidateOptions{}}))(t)
			same(t, "whether a trial fails", len(trial.Validation.Errors) > 0, c.Refused)
			if _, err := copyinto.Run(t.Context(), l.table(), src, nil); (err != nil) != c.Refused {
				t.Fatalf("error = %v, want refused = %v", err, c.Refused)
			}
			if c.Refused {
				same(t, "the version", l.snapshot().Version(), 0)
			}
			l.has(spelled(t, columns(t, c.Schema), c.Rows)...)
		})
	}
}

// spelled has Arrow parse rows of JSON values, and gives them as lake.has wants them.
func spelled(t *testing.T, schema *arrow.Schema, rows [][]json.RawMessage) []string {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for _, row := range rows {
		for i, value := range row {
			text := string(value)
			if text == "null" {
				builder.Field(i).AppendNull()
				continue
			}
			if value[0] == '"' {
				check(t, json.Unmarshal(value, &text))
			}
			if at, ok := schema.Field(i).Type.(*arrow.TimestampType); ok && at.TimeZone != "" {
				text += "Z" // the cases give instants in UTC, with no zone
			}
			check(t, builder.Field(i).AppendValueFromString(text))
		}
	}
	return slices.Sorted(slices.Values(rowText(builder.NewRecordBatch())))
}
