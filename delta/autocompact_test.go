package delta_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/levee/levee/delta"
)

func liveFileCount(t testing.TB, table *delta.Table) (n int) {
	for _, err := range latest(t, table).Files(t.Context()) {
		must(t, err)
		n++
	}
	return n
}

func TestAStreamCompactsInTiers(t *testing.T) {
	scope, _ := memoryScope(t)
	var merged atomic.Int64
	table := create(t, scope, "id bigint", &delta.CreateOptions{Options: delta.Options{AfterCommit: func(_ context.Context, e delta.CommitEvent) {
		files, _ := strconv.ParseInt(e.Metrics["numRemovedFiles"], 10, 64)
		merged.Add(files)
	}}})
	s := openStream(t, table, delta.StreamOptions{Rows: 1})
	for id := range int64(250) {
		must(t, sendTick(t, s, id+1))
	}
	must(t, s.Close(t.Context()))
	wantTicks(t, table, 250)
	if files := liveFileCount(t, table); files > 9+9+2 || merged.Load() > 250+25 {
		t.Errorf("%d files are left, and %d were merged", files, merged.Load())
	}
}

func TestAutoCompactProperty(t *testing.T) {
	for _, c := range []struct {
		key, value         string
		appended, streamed int
	}{
		{"autoOptimize.optimizeWrite", "true", 50, 1},
		{"autoOptimize.autoCompact", "false", 50, 60},
		{"autoOptimize.autoCompact", "auto", 1, 2},
		{"autoOptimize", "true", 1, 2},
	} {
		scope, _ := memoryScope(t)
		table := create(t, scope, "id bigint", &delta.CreateOptions{Properties: map[string]string{"delta." + c.key: c.value}})
		for id := range int64(50) {
			rows := arrowRows(t, "id bigint", fmt.Sprintf(`{"id":%d}`, id+1))
			if result := ok(table.Once("app", id).Append(t.Context(), rows, nil))(t); result.Version != id+1 {
				t.Fatalf("%v: append %d made version %d", c, id+1, result.Version)
			}
		}
		appended := liveFileCount(t, table)
		s := openStream(t, table, delta.StreamOptions{Rows: 1})
		for id := range int64(10) {
			must(t, sendTick(t, s, 51+id))
		}
		must(t, s.Close(t.Context()))
		if wantTicks(t, table, 60); appended != c.appended || liveFileCount(t, table) != c.streamed {
			t.Errorf("%v: %d files after the appends, and %d after the stream", c, appended, liveFileCount(t, table))
		}
	}
}

func TestCompactionFollowsAnInsertOfIdentities(t *testing.T) {
	scope, _ := memoryScope(t)
	other, raced := create(t, scope, "id bigint GENERATED ALWAYS AS IDENTITY, x int", nil), false
	insert := func() error { return errorOf(other.Append(t.Context(), arrowRows(t, "x int", `{"x":1}`), nil)) }
	must(t, errors.Join(insert(), insert()))
	table := ok(delta.Open(t.Context(), scope, &delta.Options{BeforeCommit: func(context.Context, delta.CommitEvent) error {
		if raced {
			return nil
		}
		raced = true
		return insert()
	}}))(t)
	ok(table.Optimize(t.Context(), nil))(t)
	must(t, insert())
	wantTicks(t, table, 4)
}
