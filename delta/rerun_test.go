package delta_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// interrupted opens a handle that calls meanwhile just before each try to commit, counted from 1.
func interrupted(t *testing.T, scope *credentials.Scope, meanwhile func(try int)) *delta.Table {
	tries := 0
	return ok(delta.Open(t.Context(), scope, &delta.Options{BeforeCommit: func(context.Context, delta.CommitEvent) error {
		tries++
		meanwhile(tries)
		return nil
	}}))(t)
}

func TestChangesThatLoseToCompactionRunAgain(t *testing.T) {
	type row struct {
		ID *int64
		N  int64
	}
	const extra = 20_000
	merge := func(budget int64) func(*delta.Table) error {
		return func(table *delta.Table) error {
			rows := []row{{new(int64(1)), 7}, {nil, 7}} // a null key is not held for the join
			for id := range int64(extra) {
				rows = append(rows, row{new(100 + id), 1})
			}
			source := ok(delta.EncodeRows(delta.RowsOf(rows), nil))(t)
			defer source.Release()
			done, err := table.Merge(t.Context(), source, "target.id = source.id",
				[]delta.MergeClause{delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()}, &delta.MergeOptions{MemoryBudget: budget})
			if err == nil && (done.SourceRows != extra+2 || done.RowsInserted != extra+1 || done.RowsUpdated != 1 || done.Spilled != (budget > 0)) {
				t.Errorf("got %+v", done)
			}
			return err
		}
	}
	for name, c := range map[string]struct {
		change func(*delta.Table) error
		want   string
	}{
		"delete": {func(table *delta.Table) error { return errorOf(table.Delete(t.Context(), "id = 1")) }, `{"id":2,"n":2}`},
		"update": {func(table *delta.Table) error {
			return errorOf(table.Update(t.Context(), []delta.Assignment{delta.Set("n", "n + 1")}, "id = 1"))
		}, `{"id":1,"n":3},{"id":2,"n":2}`},
		"merge":         {merge(0), `{"id":1,"n":7},{"id":2,"n":2},{"n":7}`},
		"spilled merge": {merge(1 << 16), `{"id":1,"n":7},{"id":2,"n":2},{"n":7}`},
	} {
		t.Run(name, func(t *testing.T) {
			scope, _ := memoryScope(t)
			other := create(t, scope, "id bigint, n bigint", nil)
			appendRows(t, other, `{"id":1,"n":2},{"id":2,"n":2}`)
			table := interrupted(t, scope, func(try int) {
				if try > 3 {
					return
				}
				appendRows(t, other, fmt.Sprintf(`{"id":%d,"n":0}`, -try))
				if try < 3 {
					ok(other.Optimize(t.Context(), nil))(t)
					return
				}
				ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
				defer cancel()
				if _, err := other.Optimize(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("a third OPTIMIZE did not wait: %v", err)
				}
			})
			must(t, c.change(table))
			wantRows(t, latest(t, other), &delta.ScanOptions{Where: "n > 1"}, c.want)
			if left := filesIn(t, scope, ""); strings.Contains(strings.Join(left, " "), "claims") {
				t.Errorf("a claim is left among %v", left)
			}
		})
	}
}

func TestNoChangeFailsBesideABusyOptimize(t *testing.T) {
	const rounds = 20
	scope, _ := memoryScope(t)
	table := create(t, scope, "id string, name string, seq bigint", nil)
	appendRows(t, table, `{"id":"a","seq":0}`)
	ctx, stop := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	defer busy.Wait()
	defer stop()
	other, filler := ok(delta.Open(ctx, scope, nil))(t), batchOf(t, latest(t, table).Schema(), `{"id":"z"}`)
	busy.Go(func() {
		for ctx.Err() == nil { // it loses some races itself
			_, _ = other.Append(ctx, readerOf(t, filler), nil)
			_, _ = other.Optimize(ctx, nil)
		}
	})
	for round := range rounds {
		ok(table.Update(ctx, []delta.Assignment{delta.Set("seq", "seq + 1")}, "id = 'a'"))(t)
		ok(applyRows(t, table, byID, fmt.Sprintf(`{"id":"b","seq":%d}`, round)))(t)
		ok(table.Delete(ctx, "id = 'b'"))(t)
	}
	wantRows(t, latest(t, table), &delta.ScanOptions{Where: "id < 'z'"}, fmt.Sprintf(`{"id":"a","seq":%d}`, rounds))
}

func TestAChangeOfRowsAfterCompactionIsStillAConflict(t *testing.T) {
	scope, _ := memoryScope(t)
	other := create(t, scope, "id bigint", nil)
	appendRows(t, other, `{"id":1},{"id":2}`)
	appendRows(t, other, `{"id":3}`)
	table := interrupted(t, scope, func(int) {
		ok(other.Optimize(t.Context(), nil))(t)
		appendRows(t, other, `{"id":1}`)
	})
	if _, err := table.Delete(t.Context(), "id = 1"); !errors.Is(err, delta.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

func TestCompactionClearsAnExpiredClaim(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id bigint", nil)
	appendRows(t, table, `{"id":1}`)
	appendRows(t, table, `{"id":2}`)
	must(t, scope.Put(t.Context(), "_levee/claims/1000_killed", nil))
	if done := ok(table.Optimize(t.Context(), nil))(t); !done.Committed || len(filesIn(t, scope, "_killed")) > 0 {
		t.Errorf("got %+v, and files %v", done, filesIn(t, scope, "_killed"))
	}
}
