package csvread

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/levee/levee/internal/format/textrows"
)

// cycle yields its text over and over.
type cycle struct {
	text  string
	taken int
}

func (c *cycle) Read(p []byte) (int, error) {
	n := copy(p, c.text[c.taken%len(c.text):])
	c.taken += n
	return n, nil
}

func repeated(text string, times int) io.Reader {
	return io.LimitReader(&cycle{text: strings.Repeat(text, 1+4096/len(text))}, int64(len(text)*times))
}

func TestEndlessRecordsAreRefused(t *testing.T) {
	for _, tt := range []struct {
		start, endless, want string
		maxTaken             int
	}{
		{"a,b\n\"c\n\",\"", "d,e\n", "line 3: a quote opens on this line and is not closed within 16777216 bytes", DefaultMaxRecordBytes + 2},
		{"a,b\n", "c", "line 2: the record is longer than the limit of 16777216 bytes", DefaultMaxRecordBytes + 2},
		{"a,b\n", "c,", "line 2: the record has more than 20480 fields", 2 * minBlockBytes},
	} {
		cfg := config("ss")
		cfg.Mode = textrows.Permissive
		tail := &cycle{text: strings.Repeat(tt.endless, 4096)}
		got := read(t, new(Reader), io.MultiReader(strings.NewReader(tt.start), tail), -1, cfg, 0)
		if got.Err == nil || !strings.HasPrefix(got.Err.Error(), tt.want) || tail.taken > tt.maxTaken {
			t.Errorf("after %d bytes: got %v, want %s", tail.taken, got.Err, tt.want)
		}
	}
}

func TestRecordLimitIsExact(t *testing.T) {
	cfg := config("s")
	cfg.MaxRecordBytes = 10
	for _, lineEnd := range []string{"", "\n", "\r\nb", "\rb"} {
		for size := 1; size < 20; size++ {
			for length := 10; length <= 11; length++ {
				text := "a\n" + strings.Repeat("x", length) + lineEnd
				if got := read(t, new(Reader), strings.NewReader(text), -1, cfg, size); (got.Err != nil) != (length == 11) {
					t.Errorf("%q in blocks of %d: %v", text, size, got.Err)
				}
			}
		}
	}
}

// heldWhileReading reads src and returns the most memory that was live at any
// of several batches, and the counts.
func heldWhileReading(t *testing.T, src io.Reader, cfg Config) (megabytes int, p textrows.Progress) {
	t.Helper()
	live := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc >> 20)
	}
	before := live()
	var r Reader
	err := r.Reset(src, -1, cfg)
	for batches := 1; err == nil; batches++ {
		if _, err = r.Next(); err != nil || batches&(batches-1) == 0 {
			megabytes = max(megabytes, live()-before)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return megabytes, r.Progress()
}

func TestShortRowsOfAWideTableTakeBoundedMemory(t *testing.T) {
	cfg := config(strings.Repeat("i", DefaultMaxColumns))
	cfg.Mode = textrows.Permissive
	if held, p := heldWhileReading(t, repeated("1\n", 1000), cfg); held > 80 || p.Nulled != 1000 {
		t.Errorf("held %d MB, %+v", held, p)
	}
}

func TestLongValuesInEveryColumnTakeBoundedMemory(t *testing.T) {
	const columns = 150
	var parts []io.Reader
	for i := range columns {
		parts = append(parts, repeated(",", i), repeated("x", 1<<20), repeated(",", columns-1-i), repeated("\n", 1))
	}
	if held, p := heldWhileReading(t, io.MultiReader(parts...), config(strings.Repeat("s", columns))); held > 80 || p.Rows != columns {
		t.Errorf("held %d MB, %+v", held, p)
	}
}

func TestLongRunsOfBareSeparatorsTakeBoundedMemory(t *testing.T) {
	const rows = 400_000
	for last, want := range map[string]textrows.Progress{
		"\n":                          {BareSeparatorRows: rows},
		"1" + strings.Repeat(",", 39): {Rows: rows + 1},
	} {
		src := io.MultiReader(repeated(strings.Repeat(",", 39)+"\r\n", rows), strings.NewReader(last))
		held, p := heldWhileReading(t, src, config("i"+strings.Repeat("-", 39)))
		if held > 8 || p.Rows != want.Rows || p.BareSeparatorRows != want.BareSeparatorRows {
			t.Errorf("before %q: held %d MB, %+v", last, held, p)
		}
	}
}

func TestNothingIsAllocatedPerRow(t *testing.T) {
	cfg := config("iss")
	var r Reader
	if err := r.Reset(&cycle{text: strings.Repeat("1,\"a \"\"b\"\"\",c\n,d,e,\n", 100)}, -1, cfg); err != nil {
		t.Fatal(err)
	}
	allocs := testing.AllocsPerRun(10, func() {
		if _, err := r.Next(); err != nil {
			t.Fatal(err)
		}
	})
	if allocs > 50 {
		t.Errorf("%v allocations for a batch of %d rows", allocs, len(r.rows))
	}
}
