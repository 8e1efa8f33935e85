package pqwrite

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/levee/levee/internal/test/testenv"
)

// runScript runs a script from testdata that prints one number.
func runScript(t testing.TB, name, arg string) int {
	t.Helper()
	script := must(os.ReadFile(filepath.Join("testdata", name)))
	return must(strconv.Atoi(strings.TrimSpace(testenv.Python(t, string(script), arg))))
}

func TestOtherEnginesAgree(t *testing.T) {
	testenv.Require(t, "LEVEE_PYTHON")
	dir, files := t.TempDir(), 0
	save := func(opts *Options, batches []arrow.RecordBatch) {
		data, _ := writeFile(t, opts, batches...)
		var stream bytes.Buffer
		w := ipc.NewWriter(&stream, ipc.WithSchema(batches[0].Schema()))
		for _, b := range batches {
			if err := w.Write(b); err != nil {
				t.Fatal(err)
			}
		}
		base := filepath.Join(dir, fmt.Sprintf("%03d", files))
		files++
		if err := errors.Join(w.Close(), os.WriteFile(base+".parquet", data, 0o600), os.WriteFile(base+".arrows", stream.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for seed := range 40 {
		save(randomFile(seed))
	}
	for i, typ := range leafTypes {
		g, s := newGenerator(i), arrow.NewSchema([]arrow.Field{{Name: "v", Type: typ, Nullable: true}}, nil)
		save(&Options{RowGroupBytes: 8000}, []arrow.RecordBatch{g.batch(s, 1000), g.batch(s, 1000), g.batch(s, 1000)})
	}
	save(nil, buildBatches(70_000, 1000, changingColumns(newGenerator(0))...))
	if got := runScript(t, "agree.py", dir); got != files {
		t.Errorf("the engines read %d files, want %d", got, files)
	}
}

// BenchmarkSize compares each file with the smallest that Polars, DuckDB or delta-rs makes of its rows.
func BenchmarkSize(b *testing.B) {
	testenv.Require(b, "LEVEE_PYTHON")
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			batches := shape.batches()
			var data []byte
			for b.Loop() {
				data, _ = writeFile(b, nil, batches...)
			}
			path := filepath.Join(b.TempDir(), "levee.parquet")
			if err := os.WriteFile(path, data, 0o600); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(len(data))/float64(runScript(b, "sizes.py", path)), "size/peer")
		})
	}
}
