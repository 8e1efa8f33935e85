package filesource

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/sql/expr"
)

func TestMatchingLeavesOutOnlyRowsThatDoNotMatch(t *testing.T) {
	const ddl = "id int, price decimal(5,1), word string"
	rows := parquetOf(ddl, `[{"id": 1, "price": "1.5", "word": "a"}, {"id": 0, "price": "0.0", "word": "b"}]`, `[{"id": 3, "price": "9.5"}, {"id": 4, "price": "1.5", "word": "a"}]`)
	scope, _ := inMemory(t, map[string]string{
		"day=1/a.parquet": rows, "day=2/a.parquet": rows,
		"day=3/a.parquet": parquetOf("id int, day int", `[{"id": 5}]`), // its folder fills in the null
	})
	columns := columnsOf("id bigint, price decimal(7,2), word string, day int")
	for where, read := range map[string]int{
		"id = 3": 2, "day = 2": 4, "day = 3": 1, "day = 2 AND word = 'a'": 2, "word IS NULL": 3, "day = 1 OR id = 4": 9,
		"price < 2":                     9, // the files have another scale
		"id > 0 AND 12 / id = 4":        2,
		"price > 0 AND 12 / id = 4":     9, // the division must wait for the price
		"12 / (id + 1) > 0 AND day = 9": 0,
	} {
		predicate := must(expr.CompilePredicate(where, []expr.Input{{Schema: columns}}, nil))
		matching := func(src *Source) (rows []string, read int) {
			batches := must(src.Scan(t.Context(), columns))
			defer batches.Release()
			for batches.Next() {
				batch := batches.RecordBatch()
				rows = appendRows(rows, arrays.TakeBatch(batch, must(predicate.Select(batch.Columns(), int(batch.NumRows())))))
				read += int(batch.NumRows())
			}
			return must(rows, batches.Err()), read
		}
		src := must(Open(scope, "parquet", nil))
		want, _ := matching(src)
		if got, n := matching(src.Matching(predicate)); !slices.Equal(got, want) || n != read {
			t.Errorf("%s: %q of %d rows, want %q of %d", where, got, n, want, read)
		}
	}
}

func TestOneLargeRowGroupIsCutAmongWorkers(t *testing.T) {
	const rows = 12_000
	columns, noise, text := columnsOf("id bigint, text binary"), rand.NewChaCha8([32]byte{}), make([]byte, 1000)
	b := array.NewRecordBuilder(memory.DefaultAllocator, columns)
	for id := range int64(rows) {
		must(noise.Read(text))
		b.Field(0).(*array.Int64Builder).Append(id)
		b.Field(1).(*array.BinaryBuilder).Append(text)
	}
	var file bytes.Buffer
	w := must(pqwrite.NewWriter(&file, columns, nil))
	must(0, w.Write(b.NewRecordBatch()))
	must(w.Close())
	src := must(Open(credentials.Local(onDisk(t, map[string]string{"a.parquet": file.String()})), "parquet", nil)).Selecting("id")
	columns = columnsOf("id bigint")

	var sinks []*testSink
	must(src.Read(t.Context(), must(src.Files(t.Context())), columns, func() Sink {
		sinks = append(sinks, &testSink{})
		return sinks[len(sinks)-1]
	}, &ReadOptions{Workers: 2}))
	var loaded, scanned []string
	for _, sink := range sinks {
		loaded = append(loaded, sink.rows...)
	}
	batches := must(src.Scan(t.Context(), columns))
	defer batches.Release()
	for batches.Next() {
		scanned = appendRows(scanned, batches.RecordBatch())
	}
	if err := batches.Err(); err != nil || len(sinks) != 2 || len(loaded) != rows || !slices.Equal(loaded, scanned) {
		t.Fatalf("%d sinks took %d rows, and the scan gave %d: %v", len(sinks), len(loaded), len(scanned), err)
	}
	for id, row := range loaded {
		if row != fmt.Sprint(id) {
			t.Fatalf("row %d is %s", id, row)
		}
	}
}
