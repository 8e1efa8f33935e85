package main

import (
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func TestASecondRunAddsOnlyWhatIsNew(t *testing.T) {
	ctx, path := t.Context(), t.TempDir()
	for _, end := range []int64{100, 100, 150} {
		if err := run(ctx, path, end); err != nil {
			t.Fatal(err)
		}
	}
	table, err := delta.Open(ctx, credentials.Local(path), nil)
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		t.Fatal(err)
	}
	var rows int64
	for row, err := range delta.ScanRows[click](ctx, snapshot, nil) {
		if rows++; err != nil || row.ID != rows {
			t.Fatalf("row %d is %v, %v", rows, row, err)
		}
	}
	if rows != 150 {
		t.Errorf("the table has %d rows", rows)
	}
}
