package filesource

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
)

// misleading returns rows with a bad one in every few. Their quoted text looks
// like bad rows too, to a worker that starts within it.
func misleading(rows, every int) (text string, bad []string) {
	var b strings.Builder
	b.WriteString("id,name\n")
	line := 2
	for i := range rows {
		record := fmt.Sprintf("%d,\"%s\"", i, strings.Repeat("x,y\n", i%3*400)+"z")
		if i%every == 0 {
			record = "no" + record
			bad = append(bad, fmt.Sprintf("%d %s", line, record))
		}
		b.WriteString(record + "\n")
		line += strings.Count(record, "\n") + 1
	}
	return b.String(), bad
}

func TestRejectedRecordsDoNotDependOnWorkers(t *testing.T) {
	text, bad := misleading(1500, 2) // more than a spool keeps in memory
	if len(strings.Join(bad, "")) < 1<<20 {
		t.Fatal("the bad records all fit in memory")
	}
	scope, _ := inMemory(t, map[string]string{"a": text, "b": "id,name\n\nx,y\n"})
	want := append(bad, "3 x,y")
	for _, mode := range words("DROPMALFORMED", "PERMISSIVE") {
		for _, workers := range []int{1, 2, 7} {
			var got []string
			l := loader{ReadOptions: ReadOptions{Workers: workers, runBytes: 1024, Rejected: func(r BadRecord) error {
				if r.Dropped != (mode == "DROPMALFORMED") || !strings.HasPrefix(r.Reason, `column "id": cannot read`) || (r.File.Base() == "b") != (r.Record == "x,y") {
					t.Errorf("%s: %+.60v", mode, r)
				}
				got = append(got, fmt.Sprintf("%d %s", r.Line, r.Record))
				return nil
			}}}
			must(l.load(t.Context(), t, must(Open(scope, "csv", settings{"header": "true", "mode": mode})), idName))
			if f := l.result.Files[0]; !slices.Equal(got, want) || f.Rows+f.Dropped != 1500 || f.Dropped+f.Nulled != 750 {
				t.Fatalf("%s, %d workers: %d records, want %d; %+v", mode, workers, len(got), len(want), f)
			}
		}
	}
}

func TestMaxBadRecords(t *testing.T) {
	text, bad := misleading(100, 10)
	for _, workers := range []int{1, 3, 8} {
		l := loader{ReadOptions: ReadOptions{Workers: workers, runBytes: 1024}}
		if rows := must(l.load(t.Context(), t, oneFile(t, text, settings{"header": "true", "maxBadRecords": "10"}), idName)); len(rows) != 90 {
			t.Fatalf("%d rows", len(rows))
		}
		l.sinks = nil
		_, err := l.load(t.Context(), t, oneFile(t, text, settings{"header": "true", "maxBadRecords": "7"}), idName)
		wantError(t, err, "line "+strings.Fields(bad[7])[0]+":", "bad record 8", "maxBadRecords allows 7")
	}
	reader := must(oneFile(t, text, settings{"header": "true", "maxBadRecords": "7"}).Scan(t.Context(), columnsOf(idName)))
	defer reader.Release()
	for reader.Next() {
	}
	wantError(t, reader.Err(), "bad record 8")
}

func packed(text string) string {
	var b bytes.Buffer
	w := must(gzip.NewWriterLevel(&b, gzip.NoCompression))
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return b.String()
}

func TestCorruptFilesGiveNoRows(t *testing.T) {
	long := packed(numbered(30000))
	scope, _ := inMemory(t, map[string]string{
		"a.gz": "not gzip at all", "b": "id,name\n1,b\n", "c.gz": long[:len(long)-100], "d": "PK\x03\x04", "d2": "id,\"na",
		"e.gz": strings.Replace(long, "\n20000,", "\n2,000,", 1), "f": "id,name\n2,f\n3,\"g\n", "g.gz": packed("id,name\n4,g\n"),
	})
	want := words(`1 "b"`, `4 "g"`)
	for _, mode := range words("FAILFAST", "DROPMALFORMED") {
		src := must(Open(scope, "csv", settings{"header": "true", "inferSchema": "true", "ignoreCorruptFiles": "true", "mode": mode}))
		l := loader{ReadOptions: ReadOptions{Workers: 2, runBytes: 1024, Rejected: func(r BadRecord) error { return errors.New(r.Reason) }}}
		rows := must(l.load(t.Context(), t, src, ""))
		if slices.Sort(rows); !slices.Equal(rows, want) {
			t.Fatalf("%s: %d rows", mode, len(rows))
		}
		for _, f := range l.result.Files {
			if sound := f.Location.Base() == "b" || f.Location.Base() == "g.gz"; sound != (f.Skipped == nil) || !sound && f.Rows+f.Dropped > 0 {
				t.Errorf("%s: %+v", mode, f)
			}
		}
		if rows := rowsScanned(t, src, nil); !slices.Equal(rows, want) {
			t.Fatalf("%s: Scan gives %d rows", mode, len(rows))
		}
	}
}

func TestWhatIsNotCorrupt(t *testing.T) {
	lenient := settings{"header": "true", "ignoreCorruptFiles": "true", "ignoreMissingFiles": "true"}
	for text, want := range map[string]string{"id,other\n1,a\n": `"other"`, "id,name\nx,a\n": "line 2"} {
		scope, _ := inMemory(t, map[string]string{"a.gz": packed(text)})
		_, err := new(loader).load(t.Context(), t, must(Open(scope, "csv", lenient)), idName)
		wantError(t, err, want)
	}
}

func TestMissingFiles(t *testing.T) {
	scope, _ := inMemory(t, map[string]string{"a": "1,a\n", "b": "2,b\n"})
	strict, lenient := must(Open(scope, "csv", settings{"ignoreCorruptFiles": "true"})), must(Open(scope, "csv", settings{"ignoreMissingFiles": "true"}))
	files := must(strict.Files(t.Context()))
	must(0, scope.Delete(t.Context(), "a"))
	l := loader{}
	if _, err := strict.Read(t.Context(), files, columnsOf(idName), l.newSink, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("error = %v", err)
	}
	res := must(lenient.Read(t.Context(), files, must(lenient.Schema(t.Context(), files)), l.newSink, nil))
	if !errors.Is(res.Files[0].Skipped, fs.ErrNotExist) || res.Files[1].Rows != 1 {
		t.Fatalf("%+v", res)
	}
}
