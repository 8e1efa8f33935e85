package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// In a worker, the first process to finish dies before it has replied in full.
func TestMain(m *testing.M) {
	if os.Getenv(workerVariable) == "" {
		os.Exit(m.Run())
	}
	main()
	if err := os.Mkdir(os.Getenv("CRASH_MARK"), 0o700); !errors.Is(err, fs.ErrExist) {
		os.Exit(1)
	}
}

func TestEveryRowLandsOnceThoughAWorkerIsRetried(t *testing.T) {
	type row struct{ N int64 }
	dir, ctx := t.TempDir(), t.Context()
	t.Setenv("CRASH_MARK", filepath.Join(dir, "crashed"))
	columns, _ := delta.SchemaOf[row]()
	table, err := delta.Create(ctx, credentials.Local(filepath.Join(dir, "t")), columns, nil)
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	for i := range 3 {
		files = append(files, filepath.Join(dir, fmt.Sprint(i, ".csv")))
		if err := os.WriteFile(files[i], fmt.Append(nil, "n\n", i), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	result, err := coordinate(ctx, filepath.Join(dir, "t"), files)
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		t.Fatal(err)
	}
	var got []row
	for r, err := range delta.ScanRows[row](ctx, snapshot, nil) {
		if got = append(got, r); err != nil {
			t.Fatal(err)
		}
	}
	written, _ := filepath.Glob(filepath.Join(dir, "t", "*.parquet"))
	if !slices.Equal(got, []row{{0}, {1}, {2}}) || result.Version != 1 || len(written) != 4 {
		t.Errorf("rows %v at version %d, of %d files written", got, result.Version, len(written))
	}
}
