package delta_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage/storagetest"
)

// stage begins a transaction and writes rows in it.
func stage(t *testing.T, table *delta.Table, rows string) *delta.Tx {
	t.Helper()
	tx := ok(table.Begin(t.Context()))(t)
	w := tx.NewWriter()
	must(t, w.Write(t.Context(), batchOf(t, tx.Snapshot().Schema(), rows)))
	must(t, w.Close(t.Context()))
	return tx
}

func wantConflict(t *testing.T, err error, kind delta.ConflictKind) {
	t.Helper()
	if conflict, is := errors.AsType[*delta.ConflictError](err); !is || conflict.Kind != kind || !errors.Is(err, delta.ErrConflict) {
		t.Errorf("got %v, want a conflict that %s", err, kind)
	}
}

func TestConcurrentAppendsAllLand(t *testing.T) {
	const writers, each = 8, 5
	dir, schema := t.TempDir(), ok(delta.ParseSchema("a int"))(t)
	rows := make([]string, writers*each)
	var group sync.WaitGroup
	for w := range writers {
		table := ok(delta.Prepare(t.Context(), credentials.Local(dir), schema, nil))(t)
		for i := w * each; i < (w+1)*each; i++ {
			rows[i] = fmt.Sprintf(`{"a":%d}`, i)
			reader := readerOf(t, batchOf(t, schema, rows[i]))
			group.Go(func() {
				if _, err := table.Append(t.Context(), reader, nil); err != nil {
					t.Error(err)
				}
			})
		}
	}
	group.Wait()
	snapshot := latest(t, ok(delta.Open(t.Context(), credentials.Local(dir), nil))(t))
	if wantRows(t, snapshot, nil, strings.Join(rows, ",")); snapshot.Version() != writers*each {
		t.Errorf("version %d", snapshot.Version())
	}
}

func TestConflicts(t *testing.T) {
	ctx := t.Context()
	scope, _ := memoryScope(t)
	table := create(t, scope, "a int", nil)
	job := &delta.CommitOptions{App: &delta.AppVersion{ID: "job", Version: 1}}

	loser := stage(t, table, `{"a":1}`)
	ok(stage(t, table, `{"a":2}`).Commit(ctx, job))(t)
	wantConflict(t, errorOf(loser.Commit(ctx, job)), delta.ConflictApp)
	must(t, loser.Rebase(ctx))
	ok(table.SetProperties(ctx, map[string]string{"k": "v"}))(t)
	wantConflict(t, errorOf(loser.Commit(ctx, job)), delta.ConflictMetadata)
	must(t, loser.Rebase(ctx))
	ok(loser.Commit(ctx, job))(t)
	loser.Rollback(ctx)
	if _, err := loser.Commit(ctx, nil); !errors.Is(err, delta.ErrTxDone) {
		t.Errorf("a second Commit: %v", err)
	}
	wantRows(t, latest(t, table), nil, `{"a":1},{"a":2}`)

	orphan := stage(t, table, `{"a":3}`)
	must(t, scope.Delete(ctx, filesIn(t, scope, "")...))
	create(t, scope, "a int", nil)
	wantConflict(t, errorOf(orphan.Commit(ctx, nil)), delta.ConflictMetadata)
	wantConflict(t, orphan.Rebase(ctx), delta.ConflictMetadata)
}

func TestPreparedTableLosesToAnotherDefinition(t *testing.T) {
	appendOnly := &delta.CreateOptions{Properties: map[string]string{"delta.appendOnly": "true"}}
	for columns, opts := range map[string]*delta.CreateOptions{"a string": appendOnly, "a int": nil} {
		scope, _ := memoryScope(t)
		tx := stage(t, ok(delta.Prepare(t.Context(), scope, ok(delta.ParseSchema("a int"))(t), appendOnly))(t), `{"a":1}`)
		create(t, scope, columns, opts)
		wantConflict(t, errorOf(tx.Commit(t.Context(), nil)), delta.ConflictMetadata)
	}
}

func TestEachStorageCallOfAnAppendFails(t *testing.T) {
	for _, fault := range []storagetest.Fault{storagetest.FailBefore, storagetest.FailAfter} {
		for index, calls := 0, 1; index < calls; index++ {
			scope, probe := memoryScope(t)
			schema := ok(delta.ParseSchema("a int, p int"))(t)
			opts := &delta.CreateOptions{PartitionBy: []string{"p"}, Properties: map[string]string{"delta.checkpointInterval": "1"}}
			table := ok(delta.Prepare(t.Context(), scope, schema, opts))(t)
			rows := `{"a":1,"p":1},{"a":2,"p":2}`
			probe.FailAt(index, fault)
			_, err := table.Append(t.Context(), readerOf(t, batchOf(t, schema, rows)), nil)
			calls = max(calls, len(probe.Calls()))
			if err != nil {
				calls = max(calls, index+2) // a later call may exist
			}
			probe.Reset()
			if err != nil {
				if left := filesIn(t, scope, ".snappy.parquet"); len(left) > 0 {
					t.Errorf("call %d, fault %d: %v, and left %q", index, fault, err, left)
				}
				rows = ""
			}
			wantRows(t, latest(t, ok(delta.Prepare(t.Context(), scope, schema, opts))(t)), nil, rows)
		}
	}
}

func TestUnknownOutcomeKeepsTheFiles(t *testing.T) {
	scope, probe := memoryScope(t)
	table := create(t, scope, "a int", nil)
	tx := stage(t, table, `{"a":1}`)
	down := false
	probe.Inject(func(c storagetest.Call) storagetest.Fault {
		if down = down || c.Op == "PutIfAbsent"; down {
			return storagetest.FailAfter
		}
		return storagetest.Pass
	})
	if _, err := tx.Commit(t.Context(), nil); !errors.Is(err, delta.ErrOutcomeUnknown) {
		t.Errorf("got %v", err)
	}
	probe.Reset()
	tx.Rollback(t.Context())
	wantRows(t, latest(t, table), nil, `{"a":1}`)
}
