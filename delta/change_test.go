package delta_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/storage/storagetest"
)

// enabled sets properties to true.
func enabled(names ...string) *delta.CreateOptions {
	opts := &delta.CreateOptions{Properties: map[string]string{}}
	for _, name := range names {
		opts.Properties["delta."+name] = "true"
	}
	return opts
}

// eachWayToChange runs a test on tables that rewrite files and that use vectors.
func eachWayToChange(t *testing.T, columns string, test func(t *testing.T, table *delta.Table, vectors bool)) {
	for name, opts := range map[string]*delta.CreateOptions{
		"rewriting": enabled("enableChangeDataFeed"),
		"vectors":   enabled("enableChangeDataFeed", "enableDeletionVectors"),
		"tracking":  enabled("enableChangeDataFeed", "enableRowTracking", "enableInCommitTimestamps"),
	} {
		t.Run(name, func(t *testing.T) {
			if name == "tracking" {
				opts.Properties["delta.columnMapping.mode"] = "id"
			}
			scope, _ := memoryScope(t)
			test(t, create(t, scope, columns, opts), name == "vectors")
		})
	}
}

// wantFeed compares one version's changes, each as its type and one column's value.
func wantFeed(t *testing.T, table *delta.Table, version int64, column string, want ...string) {
	t.Helper()
	scan := ok(table.Changes(t.Context(), version, version, &delta.ScanOptions{Columns: []string{"_change_type", column}}))(t)
	defer scan.Release()
	var got []string
	for scan.Next() {
		for row, batch := 0, scan.RecordBatch(); row < int(batch.NumRows()); row++ {
			got = append(got, batch.Column(0).ValueStr(row)+" "+batch.Column(1).ValueStr(row))
		}
	}
	must(t, scan.Err())
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("version %d changed %q, want %q", version, got, want)
	}
}

func TestDelete(t *testing.T) {
	eachWayToChange(t, "x int", func(t *testing.T, table *delta.Table, vectors bool) {
		ctx := t.Context()
		appendRows(t, table, `{"x":1},{"x":2},{},{"x":0}`)
		appendRows(t, table, `{"x":7},{"x":8}`)
		got := ok(table.Delete(ctx, "x > ?", 1))(t)
		if got.RowsDeleted != 3 || !got.Committed || (got.VectorsAdded == 1) != vectors || (got.RowsCopied == 3) == vectors {
			t.Errorf("result %+v", got)
		}
		wantRows(t, latest(t, table), nil, `{"x":1},{},{"x":0}`)
		wantFeed(t, table, 3, "x", "delete 2", "delete 7", "delete 8")

		ok(table.Delete(ctx, "x = 0"))(t)
		wantRows(t, latest(t, table), nil, `{"x":1},{}`)
		if got := ok(table.Delete(ctx, "x = 2"))(t); got.Committed || got.Version != 4 {
			t.Errorf("a delete of nothing gave %+v", got)
		}
		wantMessage(t, errorOf(table.Delete(ctx, " ")), "the predicate is empty")

		if got := ok(table.Truncate(ctx))(t); got.RowsDeleted != 2 || got.ChangeFilesAdded != 0 {
			t.Errorf("Truncate gave %+v", got)
		}
		wantRows(t, latest(t, table), nil, ``)
		wantFeed(t, table, 5, "x", "delete (null)", "delete 1")
	})
}

func TestUpdate(t *testing.T) {
	eachWayToChange(t, "a int not null, b int, s struct<x:int,y:string>", func(t *testing.T, table *delta.Table, _ bool) {
		ctx := t.Context()
		appendRows(t, table, `{"a":1,"b":10,"s":{"x":1,"y":"keep"}},{"a":2,"b":20},{"a":3}`)
		got := ok(table.Update(ctx, []delta.Assignment{{Column: "a", Value: "b"}, {Column: "B", Value: "a"}, {Column: "s.x", Value: "?"}}, "b >= ?", 5, 10))(t)
		if got.RowsUpdated != 2 {
			t.Errorf("result %+v", got)
		}
		const rows = `{"a":10,"b":1,"s":{"x":5,"y":"keep"}},{"a":20,"b":2,"s":{"x":5}},{"a":3}`
		wantRows(t, latest(t, table), nil, rows)
		wantFeed(t, table, 2, "a", "update_postimage 10", "update_postimage 20", "update_preimage 1", "update_preimage 2")

		files := filesIn(t, table.Scope(), "")
		for want, set := range map[string][]delta.Assignment{
			"NOT NULL":       {{Column: "a", Value: "b"}},
			"no column z":    {{Column: "z", Value: "1"}},
			"overlap":        {{Column: "s.x", Value: "1"}, {Column: "s", Value: "NULL"}},
			"no column to s": nil,
		} {
			wantMessage(t, errorOf(table.Update(ctx, set, "true")), want)
		}
		if wantRows(t, latest(t, table), nil, rows); !slices.Equal(filesIn(t, table.Scope(), ""), files) {
			t.Error("a failed update left files")
		}
	})
}

func TestOverwrite(t *testing.T) {
	eachWayToChange(t, "x int", func(t *testing.T, table *delta.Table, _ bool) {
		overwrite := func(rows, where string) error {
			return errorOf(table.Overwrite(t.Context(), readerOf(t, batchOf(t, latest(t, table).Schema(), rows)), &delta.OverwriteOptions{Where: where}))
		}
		appendRows(t, table, `{"x":1},{"x":5}`)
		wantMessage(t, overwrite(`{"x":6},{}`, "x > 3"), "row 2: it lies outside")
		must(t, overwrite(`{"x":6}`, "x > 3"))
		wantRows(t, latest(t, table), nil, `{"x":1},{"x":6}`)
		wantFeed(t, table, 2, "x", "delete 5", "insert 6")
		must(t, overwrite(`{"x":9}`, ""))
		wantRows(t, latest(t, table), nil, `{"x":9}`)
		wantFeed(t, table, 3, "x", "delete 1", "delete 6", "insert 9")
	})
}

func TestAppendOnlyRefusesRemovals(t *testing.T) {
	ctx := t.Context()
	scope, _ := memoryScope(t)
	table := create(t, scope, "x int", enabled("appendOnly", "enableDeletionVectors"))
	appendRows(t, table, `{"x":1},{"x":2}`)
	for name, err := range map[string]error{
		"Delete":    errorOf(table.Delete(ctx, "x = 1")),
		"Truncate":  errorOf(table.Truncate(ctx)),
		"Update":    errorOf(table.Update(ctx, []delta.Assignment{{Column: "x", Value: "0"}}, "true")),
		"Overwrite": errorOf(table.Overwrite(ctx, readerOf(t, batchOf(t, latest(t, table).Schema(), ``)), nil)),
	} {
		if !errors.Is(err, delta.ErrAppendOnly) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOnce(t *testing.T) {
	ctx := t.Context()
	scope, _ := memoryScope(t)
	table := create(t, scope, "x int", nil)
	racer := stage(t, table.Once("job", 7), `{"x":1}`)
	appendRows(t, table.Once("job", 7), `{"x":1}`)
	if got := ok(racer.Commit(ctx, nil))(t); !got.Replayed || got.Committed || got.Rows != 0 {
		t.Errorf("a racing replay gave %+v", got)
	}
	ok(table.Checkpoint(ctx))(t)
	must(t, scope.Delete(ctx, "_delta_log/00000000000000000000.json"))
	table = ok(delta.Open(ctx, scope, nil))(t)
	if got := ok(table.Once("job", 6).Truncate(ctx))(t); !got.Replayed {
		t.Errorf("an earlier version gave %+v", got)
	}
	if got := ok(table.Once("job", 8).Annotated("why").Delete(ctx, "x = 5"))(t); !got.Committed || readCommit(t, table, 2).Info.UserMetadata != "why" {
		t.Errorf("a delete of nothing must record the version, and gave %+v", got)
	}
	wantRows(t, latest(t, table), nil, `{"x":1}`)
}

func TestConflictRules(t *testing.T) {
	type operation func(*testing.T, *delta.Table) error
	deleting := func(where string) operation {
		return func(t *testing.T, table *delta.Table) error { return errorOf(table.Delete(t.Context(), where)) }
	}
	appending := func(rows string) operation {
		return func(t *testing.T, table *delta.Table) error { appendRows(t, table, rows); return nil }
	}
	for _, c := range []struct {
		name, isolation string
		ours, winner    operation
		want            delta.ConflictKind
	}{
		{"same file", "Serializable", deleting("x = 1"), deleting("x = 3"), delta.ConflictDeleteDelete},
		{"file that was read", "Serializable", deleting("x = 2 or x = 10"), deleting("x = 1"), delta.ConflictDeleteRead},
		{"other file", "Serializable", deleting("x = 1"), deleting("x = 10"), 0},
		{"append inside", "Serializable", deleting("x < 2"), appending(`{"x":0}`), delta.ConflictAppend},
		{"append outside", "Serializable", deleting("x < 2"), appending(`{"x":50}`), 0},
		{"blind append", "WriteSerializable", deleting("x < 2"), appending(`{"x":0}`), 0},
		{"append after delete", "Serializable", appending(`{"x":0}`), deleting("x < 2"), 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			scope, probe := memoryScope(t)
			opts := enabled("enableDeletionVectors", "enableRowTracking")
			opts.Properties["delta.isolationLevel"] = c.isolation
			table := create(t, scope, "x int", opts)
			appendRows(t, table, `{"x":1},{"x":3}`)
			appendRows(t, table, `{"x":10},{"x":11}`)
			raced := false
			probe.Inject(func(call storagetest.Call) storagetest.Fault {
				if call.Op == "PutIfAbsent" && !raced {
					raced = true
					must(t, c.winner(t, ok(delta.Open(t.Context(), scope, nil))(t)))
				}
				return storagetest.Pass
			})
			if err := c.ours(t, table); c.want == 0 {
				must(t, err)
			} else {
				wantConflict(t, err, c.want)
				wantMessage(t, err, "version 3")
			}
		})
	}
}

func TestHooks(t *testing.T) {
	var seen []string
	errVeto := errors.New("no deletes on Fridays")
	scope, _ := memoryScope(t)
	table := create(t, scope, "x int", &delta.CreateOptions{Options: delta.Options{
		BeforeCommit: func(_ context.Context, e delta.CommitEvent) error {
			if e.Operation == "DELETE" {
				return errVeto
			}
			return nil
		},
		AfterCommit: func(_ context.Context, e delta.CommitEvent) {
			seen = append(seen, fmt.Sprint(e.Version, " ", e.Operation))
		},
	}})
	appendRows(t, table, `{"x":1},{"x":2}`)
	if _, err := table.Delete(t.Context(), "x = 1"); !errors.Is(err, errVeto) || len(filesIn(t, scope, ".parquet")) != 1 {
		t.Errorf("got %v, and the files %q", err, filesIn(t, scope, ".parquet"))
	}
	if got := strings.Join(seen, ", "); got != "0 CREATE TABLE, 1 WRITE" {
		t.Errorf("saw %s", got)
	}
}

func TestRowIDsAndTimestampsTurnedOnLater(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "x int", nil)
	appendRows(t, table, `{"x":1},{"x":2}`)
	ok(table.SetProperties(t.Context(), enabled("enableRowTracking", "enableInCommitTimestamps").Properties))(t)
	appendRows(t, table, `{"x":3}`)
	on, after := readCommit(t, table, 2), readCommit(t, table, 3)
	describe := func(c *action.Commit) string {
		return fmt.Sprint(*c.Adds[0].BaseRowID, *c.Adds[0].DefaultRowCommitVersion, c.Adds[0].DataChange, c.Domains[0].Configuration)
	}
	if got, want := describe(on)+" "+describe(after), `0 2 false{"rowIdHighWaterMark":1} 2 3 true{"rowIdHighWaterMark":2}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	properties := latest(t, table).Properties()
	if *after.Info.InCommitTimestamp <= *on.Info.InCommitTimestamp || properties["delta.inCommitTimestampEnablementVersion"] != "2" ||
		properties["delta.inCommitTimestampEnablementTimestamp"] != fmt.Sprint(*on.Info.InCommitTimestamp) {
		t.Errorf("times %d and %d, properties %v", *on.Info.InCommitTimestamp, *after.Info.InCommitTimestamp, properties)
	}
}
