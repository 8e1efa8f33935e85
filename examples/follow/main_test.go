package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func TestEachLargeOrderIsCopiedOnceOverTwoRuns(t *testing.T) {
	type order struct{ Total int64 }
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	from, to := filepath.Join(t.TempDir(), "orders"), filepath.Join(t.TempDir(), "large")
	columns, _ := delta.SchemaOf[order]()
	source, errFrom := delta.Create(t.Context(), credentials.Local(from), columns, nil)
	output, errTo := delta.Create(t.Context(), credentials.Local(to), columns, nil)
	check(errors.Join(errFrom, errTo))

	var copied []order
	for i, total := range []int64{150, 200} {
		_, err := delta.AppendRows(t.Context(), source, delta.RowsOf([]order{{90}, {total}}), nil)
		check(err)
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() { ended <- run(ctx, from, to) }()
		for len(copied) <= i && len(ended) == 0 {
			time.Sleep(5 * time.Millisecond)
			snapshot, err := output.Snapshot(ctx)
			check(err)
			copied = nil
			for o, err := range delta.ScanRows[order](ctx, snapshot, nil) {
				check(err)
				copied = append(copied, o)
			}
		}
		stop()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	if !slices.Equal(copied, []order{{150}, {200}}) {
		t.Errorf("copied %v", copied)
	}
}
