package rules

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func batchOf(columns, rows string) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, must(syntax.ParseSchema(columns)), strings.NewReader("["+rows+"]"))
	return must(batch, err)
}

func TestNotNullLooksOnlyInsideASlice(t *testing.T) {
	const rows = `{"s":{"l":[{}]}},{},{"s":{"l":[null,{"a":1}]}},{"s":{"l":[{}]}}`
	column := batchOf("s struct<l array<struct<a int>>>", rows).Column(0)
	f := must(types.FromArrow(must(syntax.ParseSchema("s struct<l array<struct<a int not null>> not null>"))))[0]
	for span, broken := range map[[2]int64]bool{{0, 2}: true, {1, 3}: true, {2, 3}: false, {2, 4}: true} {
		if err := VerifyNotNull(f, array.NewSlice(column, span[0], span[1])); (err != nil) != broken {
			t.Errorf("rows %v: %v", span, err)
		}
	}
}

func BenchmarkInsert(b *testing.B) {
	batch := batchOf("n bigint, s string", strings.Repeat(`{"n":1,"s":"text"},`, 8191)+`{"n":2,"s":""}`)
	for name, columns := range map[string]string{
		"none":      "n bigint, s string",
		"varchar":   "n bigint not null, s varchar(9)",
		"generated": "n bigint, s string, g bigint generated always as (n + 1)",
		"identity":  "n bigint, s string, id bigint generated always as identity",
	} {
		b.Run(name, func(b *testing.B) {
			draft := tabledef.Draft{Fields: must(types.FromDeclared(must(syntax.ParseSchema(columns))))}
			r := New(b.Context(), must(draft.Define()))
			for b.Loop() {
				must(r.Insert(batch))
			}
		})
	}
}
