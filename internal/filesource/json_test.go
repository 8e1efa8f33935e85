package filesource

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/levee/levee/internal/badrow"
)

func jsonFile(t testing.TB, name, text string, options settings) *Source {
	t.Helper()
	scope, _ := inMemory(t, map[string]string{name: text})
	return must(Open(scope, "json", options))
}

func jsonLines(n int, line func(i int) string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(line(i) + "\n")
	}
	return b.String()
}

func TestJSONAsPeopleSaveIt(t *testing.T) {
	const lines = "{\"id\":1,\"o\":{\"l\":[\"é\"]}}\n{\"id\":2}\n"
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte(lines)))
	must(0, w.Close())
	for _, c := range []struct {
		name, text string
		options    settings
	}{
		{"a.jsonl", lines, nil},
		{"a.json.gz", packed.String(), nil},
		{"a.json", "\uFEFF[\r\n {\r\n  \"id\": 1,\r\n  \"o\": {\"l\": [\"\\u00e9\"]}\r\n },\r\n\r\n {\"ID\": 2}\r\n]", nil},
		{"a.json", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)), settings{"encoding": "UTF-16"}},
		{"a.json", strings.ReplaceAll(lines, "\n", "|"), settings{"lineSep": "|"}},
	} {
		var l loader
		rows, err := l.load(t.Context(), t, jsonFile(t, c.name, c.text, c.options), "")
		if err != nil || !slices.Equal(rows, []string{`1 {"l":["é"]}`, "2 null"}) || ddlOf(l.schema) != "id bigint, o struct<l:array<string>>" {
			t.Errorf("%q: got %q, %v", c.text, rows, err)
		}
	}
}

func TestJSONRefusals(t *testing.T) {
	for _, c := range []struct {
		text, want string
		options    settings
	}{
		{"{}\n{\"o\":{\"l\":[1,\n\"x\"]}}", `a.json, line 3, column "o.l[1]": cannot read "x" as int`, nil},
		{"a,b\n1,2\n", "looks like CSV", settings{"mode": "PERMISSIVE"}},
		{"{}", `needs a string column "r"`, settings{"rescuedDataColumn": "r"}},
		{`{"O":{}}`, "no such column", settings{"readerCaseSensitive": "true"}},
		{"x\n{}\ny\n", "line 3: not valid JSON", settings{"maxBadRecords": "1"}},
	} {
		_, err := new(loader).load(t.Context(), t, jsonFile(t, "a.json", c.text, c.options), "o struct<l:array<int>>")
		wantError(t, err, c.want)
	}
}

func TestJSONDoesNotDependOnTheWorkers(t *testing.T) {
	const n = 3000
	text := jsonLines(n, func(i int) string {
		switch {
		case i%100 == 7:
			return `{"id":`
		case i%100 == 9:
			return `{"id":"x"}`
		case i%3 == 0: // a line within the record looks like the start of one
			return fmt.Sprintf("{\"id\":%d, \"s\":\"}\n{\"}", i)
		}
		return fmt.Sprintf(`{"id":%d}`, i)
	})
	src := jsonFile(t, "a.json", text, settings{"mode": "DROPMALFORMED", "allowUnquotedControlChars": "true"})
	var wantRows []string
	var wantBad []BadRecord
	for workers := 1; workers <= 9; workers++ {
		var bad []BadRecord
		l := loader{ReadOptions: ReadOptions{Workers: workers, runBytes: 1000, Rejected: func(r BadRecord) error { bad = append(bad, r); return nil }}}
		rows := must(l.load(t.Context(), t, src, "id int, s string"))
		slices.Sort(rows) // a sink that replaces another comes last
		if workers == 1 {
			wantRows, wantBad = rows, bad
		}
		if len(rows) != n-60 || l.result.Files[0].Dropped != 60 || len(l.sinks) < workers || !slices.Equal(rows, wantRows) || !slices.Equal(bad, wantBad) {
			t.Fatalf("%d workers: %d rows in %d sinks, and %d bad", workers, len(rows), len(l.sinks), len(bad))
		}
	}
	lines := strings.Split(text, "\n")
	for _, r := range wantBad {
		if lines[r.Line-1] != r.Record {
			t.Errorf("line %d is reported as %s", r.Line, r.Record)
		}
	}
}

func TestJSONInferenceWidens(t *testing.T) {
	top := jsonLines(20_000, func(i int) string { return fmt.Sprintf(`{"id":%d,"o":{"x":1.5},"pad":"..."}`, i) })
	for last, want := range map[string]string{
		`{"id":0.5}`:                   "id double, o struct<x:double>, pad string",
		`{"id":12345678901234567890}`:  "id string, o struct<x:double>, pad string",
		`{"id":"7"}`:                   "id string, o struct<x:double>, pad string",
		`{"o":{"x":9007199254740993}}`: "id bigint, o struct<x:string>, pad string",
		`{"late":true,"o":{"y":[1]}}`:  "id bigint, o struct<x:double,y:array<bigint>>, pad string, late boolean",
	} {
		src, l := jsonFile(t, "a.json", top+last, nil), loader{ReadOptions: ReadOptions{Inferred: true}}
		_, err := l.load(t.Context(), t, src, "")
		if bad, ok := errors.AsType[*badrow.RowError](err); !ok || bad.Line != 20_001 {
			t.Errorf("%s: under the sample's types: %v", last, err)
		} else if got := ddlOf(must(src.Widen(t.Context(), must(src.Files(t.Context())), l.schema))); got != want {
			t.Errorf("%s: widened to %s", last, got)
		}
	}
}

func TestJSONInferenceAddsTheColumnsForBadData(t *testing.T) {
	var l loader
	rows := must(l.load(t.Context(), t, jsonFile(t, "a.json", "{\"a\":1}\noops\n", settings{"mode": "PERMISSIVE", "rescuedDataColumn": "r"}), ""))
	if ddlOf(l.schema) != "a bigint, _corrupt_record string, r string" || !slices.Equal(rows, []string{"1 null null", `null "oops" null`}) {
		t.Errorf("got %s with %q", ddlOf(l.schema), rows)
	}
}

func TestJSONLeavesAbsentKeysToTheTable(t *testing.T) {
	src := jsonFile(t, "a.json", `{"a":1}{"a":2}{"a":3,"d":null}{"a":4,"d":5}{"a":6}`, nil)
	columns := columnsOf("a int, d int default 9")
	sink := &testSink{}
	must(src.Read(t.Context(), must(src.Files(t.Context())), columns, func() Sink { return sink }, nil))
	if want := []string{"1", "2", "3 null", "4 5", "6"}; !slices.Equal(sink.rows, want) {
		t.Errorf("got %q", sink.rows)
	}
}
