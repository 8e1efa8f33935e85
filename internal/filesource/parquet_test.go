package filesource

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/internal/format/parquet/pqwrite"
)

// batchOfJSON makes a batch from a JSON array of objects.
func batchOfJSON(ddl, rows string) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, columnsOf(ddl), strings.NewReader(rows))
	return must(batch, err)
}

// parquetOf makes a file with a row group for each JSON array.
func parquetOf(ddl string, groups ...string) string {
	var out bytes.Buffer
	w := must(pqwrite.NewWriter(&out, columnsOf(ddl), nil))
	for _, rows := range groups {
		must(0, errors.Join(w.Write(batchOfJSON(ddl, rows)), w.Flush()))
	}
	must(w.Close())
	return out.String()
}

// A formatCase is a folder, and the rows or the error that it gives.
type formatCase struct {
	name          string
	files         map[string]string
	options       settings
	ddl, foundDDL string
	rows, err     []string
}

func runFormatCases(t *testing.T, format string, cases []formatCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			scope, _ := inMemory(t, c.files)
			var l loader
			var rows []string
			src, err := Open(scope, format, c.options)
			if err == nil {
				rows, err = l.load(t.Context(), t, src, c.ddl)
			}
			if c.err != nil {
				wantError(t, err, c.err...)
				return
			}
			if diff := cmp.Diff(c.rows, rows); err != nil || diff != "" {
				t.Fatalf("error %v, rows:\n%s", err, diff)
			}
			if got := ddlOf(l.schema); c.foundDDL != "" && got != c.foundDDL {
				t.Fatalf("columns = %s, want %s", got, c.foundDDL)
			}
		})
	}
}

func soleFile(content string) map[string]string { return map[string]string{"f": content} }

func TestParquetSource(t *testing.T) {
	plain := parquetOf("id bigint not null, name string", `[{"id":300,"name":"a"}]`)
	drifting := map[string]string{
		"1": parquetOf("id int not null, at struct<x:int>", `[{"id":1,"at":{"x":2}}]`),
		"2": parquetOf("AT struct<y:string>, ID bigint, tags map<string,int>", `[{"AT":{"y":"b"},"tags":[{"key":"k","value":1}]}]`),
	}
	runFormatCases(t, "parquet", []formatCase{
		{name: "own schema", files: soleFile(plain), foundDDL: "id bigint, name string", rows: []string{`300 "a"`}},
		{name: "by name", files: soleFile(plain), ddl: "NAME string, more date, id double", rows: []string{`"a" null 300`}},
		{name: "narrower", files: soleFile(plain), ddl: "id smallint, name string", rows: []string{`300 "a"`}},
		{name: "default left to the table", files: soleFile(plain), ddl: "id int, n int default 7, name string", rows: []string{`300 "a"`}},
		{name: "overflow", files: soleFile(plain), ddl: "id tinyint, name string", err: []string{"in/f", `"id"`, "300"}},
		{name: "another type", files: soleFile(plain), ddl: "id int, name int", err: []string{`"name"`, "string", "int"}},
		{name: "unknown column", files: soleFile(plain), ddl: "id int", err: []string{`"name" is not in the table`}},
		{name: "unknown field", files: soleFile(drifting["1"]), ddl: "id int, at struct<y:int>", err: []string{`"x" is not in the table`}},
		{name: "drift", files: drifting, err: []string{"in/2", "mergeSchema"}},
		{
			name: "merged", files: drifting, options: settings{"mergeSchema": "true"},
			foundDDL: "id bigint, at struct<x:int,y:string>, tags map<string,int>",
			rows:     []string{`1 {"x":2,"y":null} null`, `null {"x":null,"y":"b"} [{"key":"k","value":1}]`},
		},
		{
			name: "types clash", files: map[string]string{"1": plain, "2": parquetOf("name date", `[{"name":"2024-01-31"}]`)}, options: settings{"mergeSchema": "true"},
			err: []string{"in/2", `"name" is date here, and string in an earlier file`},
		},
		{name: "no rows", files: soleFile(parquetOf("id int")), foundDDL: "id int"},
		{name: "cut short", files: soleFile(plain[:len(plain)-1]), err: []string{"cut short"}},
		{
			name: "damage skipped", files: map[string]string{"0": "", "1": plain[:40], "2": plain, "3": plain[:4] + "\xff\xff\xff\xff" + plain[8:]},
			options: settings{"ignoreCorruptFiles": "true", "mergeSchema": "true"}, rows: []string{`300 "a"`},
		},
		{name: "drift is no damage", files: drifting, options: settings{"ignoreCorruptFiles": "true"}, err: []string{"in/2"}},
		{name: "folders", files: map[string]string{"name=a/k=7/f": plain}, rows: []string{`300 "a" 7`}, ddl: "id int, name string, k int"},
		{name: "empty", files: soleFile(""), err: []string{"an empty file"}},
		{name: "CSV", files: soleFile(numbered(100)), err: []string{"the format is parquet, but this looks like CSV"}},
		{name: "JSON", files: soleFile(`{"a": 1, "b": 2}` + "\n"), err: []string{"looks like JSON"}},
		{name: "gzip", files: soleFile("\x1f\x8b\x08\x00"), err: []string{"gzip"}},
		{name: "zstd", files: soleFile("\x28\xb5\x2f\xfd\x00"), err: []string{"zstd"}},
		{name: "calendar", files: soleFile(plain), options: settings{"int96RebaseMode": "corrected"}, rows: []string{`300 "a"`}},
		{name: "legacy calendar", options: settings{"datetimeRebaseMode": "LEGACY"}, err: []string{"LEGACY", "only CORRECTED"}},
	})
}

func TestParquetSplitsByRowGroup(t *testing.T) {
	var groups, want []string
	for i := range 40 {
		text := strings.Repeat(fmt.Sprint(i*7919), 1+i%5)
		groups, want = append(groups, fmt.Sprintf(`[{"s":%q}]`, text)), append(want, fmt.Sprintf("%q", text))
	}
	scope, _ := inMemory(t, map[string]string{"1": parquetOf("s string", groups[:30]...), "2": parquetOf("s string", groups[30:]...)})
	for workers := 1; workers < 60; workers += 3 {
		l := loader{ReadOptions: ReadOptions{Workers: workers, runBytes: 32}}
		rows, err := l.load(t.Context(), t, must(Open(scope, "parquet", nil)), "")
		if diff := cmp.Diff(want, rows); err != nil || diff != "" {
			t.Fatalf("%d workers: error %v, rows:\n%s", workers, err, diff)
		}
		if l.aborted() > 0 || workers > 10 && len(l.sinks) < 4 {
			t.Fatalf("%d workers had %d sinks, %d of them aborted", workers, len(l.sinks), l.aborted())
		}
		rows, tasks, err := scanInTasks(t.Context(), must(Open(scope, "parquet", nil)), "s string", int64(workers), func([]int) {})
		if diff := cmp.Diff(want, rows); err != nil || diff != "" || tasks < 4 {
			t.Fatalf("a scan: error %v, %d tasks, rows:\n%s", err, tasks, diff)
		}
	}
}

func TestALargeParquetPageHasOneReader(t *testing.T) {
	batch := batchOfJSON("s string", "["+strings.Repeat(`{"s":"`+strings.Repeat("x", 4000)+`"},`, 4000)+"{}]")
	for pageBytes, cut := range map[int64]bool{1 << 20: true, 64 << 20: false} {
		var file bytes.Buffer
		properties := parquet.NewWriterProperties(parquet.WithDictionaryDefault(false), parquet.WithBatchSize(16), parquet.WithDataPageSize(pageBytes), parquet.WithPageIndexEnabled(true))
		w := must(pqarrow.NewFileWriter(batch.Schema(), &file, properties, pqarrow.DefaultWriterProps()))
		must(0, errors.Join(w.Write(batch), w.Close()))
		scope, _ := inMemory(t, soleFile(file.String()))
		rows, tasks, err := scanInTasks(t.Context(), must(Open(scope, "parquet", nil)), "s string", 1<<20, func([]int) {})
		if len(rows) != 4001 || tasks > 1 != cut {
			t.Errorf("a scan of pages of %d bytes: %d rows from %d tasks: %v", pageBytes, len(rows), tasks, err)
		}
		l := loader{ReadOptions: ReadOptions{Workers: 4, runBytes: 32}}
		if rows, err = l.load(t.Context(), t, must(Open(scope, "parquet", nil)), ""); len(rows) != 4001 || len(l.sinks) > 1 != cut {
			t.Errorf("a load of pages of %d bytes: %d rows in %d sinks: %v", pageBytes, len(rows), len(l.sinks), err)
		}
	}
}

func TestORCIsListedButNotRead(t *testing.T) {
	scope, _ := inMemory(t, soleFile("ORC\x11"))
	src := must(Open(scope, "ORC", nil))
	must(src.Files(t.Context()))
	for _, ddl := range []string{"", "id int"} {
		_, err := new(loader).load(t.Context(), t, src, ddl)
		if wantError(t, err, "Levee cannot read ORC"); !errors.Is(err, errors.ErrUnsupported) {
			t.Fatalf("%v is not ErrUnsupported", err)
		}
	}
}
