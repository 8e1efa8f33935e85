package filesource

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const avroMarker = "0123456789abcdef"

func avroLong(n int) string { return string(binary.AppendVarint(nil, int64(n))) }

func avroText(text string) string { return avroLong(len(text)) + text }

func avroRecord(fields string) string {
	return `{"type":"record","name":"r","fields":[` + fields + `]}`
}

// avroOf makes a file with a block for each encoded row.
func avroOf(fields string, rows ...string) string {
	var b strings.Builder
	b.WriteString("Obj\x01" + avroLong(1) + avroText("avro.schema") + avroText(avroRecord(fields)) + avroLong(0) + avroMarker)
	for _, row := range rows {
		b.WriteString(avroLong(1) + avroText(row) + avroMarker)
	}
	return b.String()
}

func TestAvroSource(t *testing.T) {
	plain := avroOf(`{"name":"id","type":"int"},{"name":"name","type":"string"}`, avroLong(300)+avroText("a"))
	drifting := map[string]string{"1": plain, "2": avroOf(`{"name":"ok","type":"boolean"},{"name":"id","type":"long"}`, "\x01"+avroLong(4))}
	runFormatCases(t, "avro", []formatCase{
		{name: "own schema", files: soleFile(plain), foundDDL: "id int, name string", rows: []string{`300 "a"`}},
		{name: "by name", files: soleFile(plain), ddl: "NAME string, n int default 1, d date, id bigint", rows: []string{`"a" null 300`}},
		{name: "overflow", files: soleFile(plain), ddl: "id tinyint, name string", err: []string{"in/f", "300 does not fit tinyint"}},
		{name: "drift", files: drifting, err: []string{"in/2", `"ok" is not in the table`}},
		{
			name: "merged", files: drifting, options: settings{"mergeSchema": "true"},
			foundDDL: "id bigint, name string, ok boolean", rows: []string{`300 "a" null`, "4 null true"},
		},
		{
			name: "avroSchema", files: drifting,
			options:  settings{"avroSchema": avroRecord(`{"name":"key","aliases":["id"],"type":"long"},{"name":"name","type":"string","default":"?"}`)},
			foundDDL: "key bigint, name string", rows: []string{`300 "a"`, `4 "?"`},
		},
		{name: "bad avroSchema", options: settings{"avroSchema": "id int"}, err: []string{"avroSchema", "JSON"}},
		{name: "cut short", files: soleFile(plain[:len(plain)-1]), err: []string{"in/f", "cut short"}},
		{
			name: "damage skipped", files: map[string]string{"1": "id\n1\n", "2": plain + "\x02", "3": plain},
			options: settings{"ignoreCorruptFiles": "true"}, rows: []string{`300 "a"`},
		},
		{name: "Parquet", files: soleFile(parquetOf("n int")), err: []string{"the format is avro, but this looks like Parquet"}},
	})
	runFormatCases(t, "parquet", []formatCase{{name: "as Parquet", files: soleFile(plain), err: []string{"looks like Avro"}}})
}

func TestAvroSplitsByBlock(t *testing.T) {
	var rows, want []string
	for i := range 60 {
		text := fmt.Sprint(i)
		if i%7 == 0 { // what looks like a block, inside a value
			text = avroMarker + avroLong(1) + avroText(avroText("false")) + avroMarker
		}
		rows, want = append(rows, avroText(text)), append(want, fmt.Sprintf("%q", text))
	}
	scope, _ := inMemory(t, soleFile(avroOf(`{"name":"s","type":"string"}`, rows...)))
	misled := 0
	for workers := 2; workers < 40; workers++ {
		l := loader{ReadOptions: ReadOptions{Workers: workers, runBytes: 16}}
		if rows, err := l.load(t.Context(), t, must(Open(scope, "avro", nil)), ""); err != nil || !sameInAnyOrder(rows, want) || len(l.sinks) < 2 {
			t.Fatalf("%d workers: error %v, %d sinks, rows %q", workers, err, len(l.sinks), rows)
		}
		misled += l.aborted()
		if rows, tasks, err := scanInTasks(t.Context(), must(Open(scope, "avro", nil)), "s string", int64(200+workers), func([]int) {}); err != nil || !slices.Equal(rows, want) || tasks < 2 {
			t.Fatalf("a scan: error %v, %d tasks, rows %q", err, tasks, rows)
		}
	}
	if misled == 0 {
		t.Fatal("no worker started at a false marker")
	}
}
