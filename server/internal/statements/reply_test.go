package statements

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/format/render"
)

func TestARowThatCannotFitIsNotWrittenOut(t *testing.T) {
	text, long := arrow.BinaryTypes.String, strings.Repeat("AAAA", 100)
	for value, typ := range map[string]arrow.DataType{
		`"@"`:                      text,
		` "@"`:                     arrow.BinaryTypes.Binary,
		`["@", null]`:              arrow.ListOf(text),
		`{"a":"@"}`:                arrow.StructOf(arrow.Field{Name: "a", Type: text}),
		`[{"key":"","value":"@"}]`: arrow.MapOf(text, text),
	} {
		schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: typ, Nullable: true}}, nil)
		row := func(s string) string { return `{"c":` + strings.Replace(value, "@", s, 1) + "}" }
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+row("")+","+row(long)+"]"))
		if err != nil {
			t.Fatal(err)
		}
		written, err := render.TextArrays(schema).Append(nil, batch)
		if err != nil {
			t.Fatal(err)
		}
		if few, all := mayFit(batch, 9, 100), mayFit(batch, 9, int64(len(written))); few != 1 || all != 2 {
			t.Errorf("%s: %d rows may fit in 100 bytes, and %d in their own size", typ, few, all)
		}
	}
}
