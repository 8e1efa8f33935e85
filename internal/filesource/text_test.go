package filesource

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/filesource/textfile"
)

func TestTextSource(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte("a\nb\n")))
	must(0, w.Close())
	whole, ab := settings{"wholeText": "true"}, []string{`"a"`, `"b"`}
	runFormatCases(t, "text", []formatCase{
		{name: "line ends", files: soleFile("\uFEFFa,\"\r\n\n b\rc"), foundDDL: "value string", rows: []string{`"a,\""`, `""`, `" b"`, `"c"`}},
		{name: "empty", files: soleFile("")},
		{name: "any name", files: soleFile("a\nb\n"), ddl: "line string", rows: ab},
		{name: "among columns", files: soleFile("a"), ddl: "n int, Value string", rows: []string{`null "a"`}},
		{name: "lineSep", files: soleFile("a\n<>b<>"), options: settings{"lineSep": "<>"}, rows: []string{`"a\n"`, `"b"`}},
		{name: "whole", files: map[string]string{"1": "a\r\nb\n", "2": ""}, options: whole, rows: []string{`"a\r\nb\n"`, `""`}},
		{name: "gzip", files: map[string]string{"f.GZ": packed.String()}, rows: ab},
		{name: "gzip cut short", files: map[string]string{"f.gz": packed.String()[:packed.Len()-6]}, options: whole, err: []string{"cut short"}},
		{name: "gzip unnamed", files: soleFile(packed.String()), err: []string{"looks like a file compressed with gzip"}},
		{name: "Parquet", files: soleFile(parquetOf("n int")), err: []string{"looks like Parquet"}},
		{name: "UTF-16", files: soleFile("\xff\xfea\x00\n\x00b\x00"), options: settings{"encoding": "UTF-16"}, rows: ab},
		{name: "UTF-16 unstated", files: soleFile("a\x00\n\x00b\x00"), err: []string{"line 1", "encoding"}},
		{name: "Latin-1 unstated", files: soleFile("a\ncaf\xe9\n"), err: []string{"line 2", "encoding"}},
		{name: "long line", files: soleFile("a\n" + strings.Repeat("x", 16<<20+1)), err: []string{"line 2", "16 MiB"}},
	})
}

func TestTextLinesAcrossReads(t *testing.T) {
	for sep, text := range map[string]string{"": "a\r\n\rbb\nc\r", "<=>": "a<=><=>bb<=>c"} {
		d := textfile.TextDecoder{TextFormat: &textfile.TextFormat{LineSep: sep}}
		var got []string
		for lines := d.NewLines(iotest.OneByteReader(strings.NewReader(text)), 0); lines.Scan(); {
			got = append(got, lines.Text())
		}
		if !slices.Equal(got, []string{"a", "", "bb", "c"}) {
			t.Errorf("lines of %q = %q", text, got)
		}
	}
}

func TestTextDoesNotDependOnWorkers(t *testing.T) {
	for sep, ends := range map[string][]string{"": {"\r\n", "\n", "\r"}, "--": {"--", "----"}} {
		var text strings.Builder
		for i := range 200 {
			fmt.Fprint(&text, i*i, ends[i%len(ends)])
		}
		options := settings{"lineSep": sep}
		if sep == "" {
			options = nil
		}
		good, _ := inMemory(t, soleFile(text.String()))
		bad, _ := inMemory(t, soleFile(text.String()+"\xff"))
		want := must(new(loader).load(t.Context(), t, must(Open(good, "text", options)), ""))
		for workers := 2; workers < 40; workers++ {
			l := loader{ReadOptions: ReadOptions{Workers: workers, runBytes: 16}}
			if rows, err := l.load(t.Context(), t, must(Open(good, "text", options)), ""); err != nil || !sameInAnyOrder(rows, want) || len(l.sinks) < 2 {
				t.Fatalf("%d workers: error %v, %d sinks, rows %q", workers, err, len(l.sinks), rows)
			}
			l.sinks = nil
			_, err := l.load(t.Context(), t, must(Open(bad, "text", options)), "")
			if row, ok := errors.AsType[*badrow.RowError](err); !ok || row.Line != int64(len(want))+1 {
				t.Fatalf("%d workers: error = %v, want one at line %d", workers, err, len(want)+1)
			}
		}
	}
}

func TestBinaryFileSource(t *testing.T) {
	scope, _ := inMemory(t, map[string]string{"a.gz": "\x00\xff", "b": ""})
	modified := func(name string) string {
		return must(scope.Stat(t.Context(), name)).ModTime.UTC().Format("2006-01-02T15:04:05.000000")
	}
	want := []string{`"memory://test/in/a.gz" ` + modified("a.gz") + " 2 AP8=", `"memory://test/in/b" ` + modified("b") + " 0 "}
	if rows, err := new(loader).load(t.Context(), t, must(Open(scope, "BINARYFILE", nil)), ""); err != nil || !slices.Equal(rows, want) {
		t.Fatalf("error %v, rows %q, want %q", err, rows, want)
	}
}

// sameInAnyOrder allows for a run that was done again, whose sink comes last.
func sameInAnyOrder(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
