package copyinto_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage/storagetest"
)

func replacing() *copyinto.LoadOptions { return onChanged(copyinto.ReplaceChanged) }

func (l lake) optimize() { must(l.table().Optimize(l.Context(), nil))(l) }

// feed gives the changes of one version.
func (l lake) feed(version int64) (changes []string) {
	scan := must(l.table().Changes(l.Context(), version, version, nil))(l)
	defer scan.Release()
	for scan.Next() {
		batch := scan.RecordBatch()
		for i := range int(batch.NumRows()) {
			changes = append(changes, batch.Column(batch.Schema().FieldIndices("_change_type")[0]).ValueStr(i)+" "+batch.Column(0).ValueStr(i))
		}
	}
	check(l, scan.Err())
	slices.Sort(changes)
	return changes
}

func TestReplaceSwapsAFilesRows(t *testing.T) {
	for _, feature := range []string{"delta.enableDeletionVectors", "delta.enableRowTracking", "none"} {
		for _, partitionBy := range [][]string{nil, {"name"}} {
			t.Run(fmt.Sprint(feature, partitionBy), func(t *testing.T) {
				l, _, _ := newLake(t)
				first := replacing()
				first.PartitionBy, first.Properties = partitionBy, map[string]string{feature: "true", "delta.enableChangeDataFeed": "true"}
				l.put("in/a.csv", 1, 2)
				l.load("in", first)
				l.put("in/b.csv", 3, 4)
				l.load("in", nil) // which fills the column too

				l.put("in/b.csv", 5, 6)
				same(t, "whole files", l.feed(l.load("in", replacing()).Version), []string{"delete 3", "delete 4", "insert 5", "insert 6"})

				l.optimize()
				before := l.snapshot().Version()
				l.put("in/a.csv", 7)
				l.put("in/c.csv", 8)
				res := l.load("in", replacing())
				same(t, "the result", []any{res.Version, res.Rows, res.RowsRemoved, res.Files[0].Replaced, res.Files[2].Replaced}, []any{before + 1, int64(2), int64(2), true, false})
				same(t, "part of a file", l.feed(res.Version), []string{"delete 1", "delete 2", "insert 7", "insert 8"})
				l.holds(5, 6, 7, 8)
				same(t, "a rerun commits", l.load("in", replacing()).Committed, false)

				l.put("in/a.csv")
				l.load("in", replacing())
				l.holds(5, 6, 8)
				l.write("in/b.csv", "")
				same(t, "a file of no bytes", l.feed(l.load("in", replacing()).Version), []string{"delete 5", "delete 6"})
				same(t, "a rerun commits", l.load("in", replacing()).Committed, false)
				l.put("in/a.csv", 1)
				l.put("in/b.csv", 2)
				l.load("in", replacing())
				l.holds(1, 2, 8)
			})
		}
	}
}

func TestReplaceRefusesRowsThatNoColumnNames(t *testing.T) {
	l, _, _ := newLake(t)
	refused := func() {
		t.Helper()
		_, err := l.try(t.Context(), "in", replacing())
		same(t, "ErrFileChanged", errors.Is(err, copyinto.ErrFileChanged), true)
		mentions(t, err, "cannot be replaced", "_levee_file")
	}
	l.put("in/a.csv", 1)
	l.load("in", &copyinto.LoadOptions{Properties: map[string]string{"delta.columnMapping.mode": "name"}})
	l.put("in/b.csv", 2)
	same(t, "new columns", l.load("in", replacing()).NewColumns, []string{"_levee_file"})
	l.put("in/a.csv", 3)
	refused()
	l.load("in", onChanged(copyinto.AppendChanged))
	l.put("in/a.csv", 4)
	refused() // 1 is still unnamed
	check(t, l.root.Delete(t.Context(), "in/a.csv"))

	must(l.table().RenameColumn(t.Context(), "_levee_file", "the file"))(t)
	l.load("in", forced())
	l.put("in/b.csv", 5)
	l.load("in", replacing())
	l.holds(1, 3, 5)

	must(l.table().DropColumns(t.Context(), []string{"`the file`"}))(t)
	l.put("in/c.csv", 6)
	l.load("in", replacing())
	l.put("in/b.csv", 7)
	refused()
	l.holds(1, 3, 5, 6)
}

func TestTheFileColumnIsNoneOfTheSources(t *testing.T) {
	for name, opts := range map[string]copyinto.Options{"plain": {}, "by position": {ByPosition: true}, "select": {Select: "*", ByPosition: true}} {
		for _, schema := range []string{"id int, name string", "id int, _levee_file string, name string"} {
			t.Run(name+schema, func(t *testing.T) {
				l, _, _ := newLake(t)
				load := &copyinto.LoadOptions{Options: opts, Schema: columns(t, schema)}
				load.OnChanged, load.Force = copyinto.ReplaceChanged, true
				for _, text := range []string{"1,a\n", "2,b\n", "2,b\n"} {
					l.write("in/a.csv", text)
					l.load("in", load, "header=false")
				}
				l.holds(2)
				load.OnChanged, load.Validate = copyinto.FailChanged, &copyinto.ValidateOptions{}
				same(t, "a trial's errors", l.load("in", load, "header=false").Validation.Errors, nil)
			})
		}
	}
}

func TestAFileThatIsLeftOutKeepsItsRows(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1)
	l.load("in", replacing())
	l.write("in/a.csv", "id,name\nx,y\n")
	if _, err := l.try(t.Context(), "in", replacing()); err == nil {
		t.Fatal("a bad row was loaded")
	}
	l.write("in/a.csv", "\x1f\x8b\x08 is not gzip")
	l.put("in/b.csv", 2)
	same(t, "statuses", statuses(l.load("in", replacing(), "ignoreCorruptFiles=true")), "a.csv corrupt, b.csv loaded")
	l.holds(1, 2)
}

func TestReplaceOutlivesARace(t *testing.T) {
	for name, c := range map[string]struct {
		rival func(lake)
		ids   []int
	}{
		"compaction":    {lake.optimize, []int{2, 3, 4}},
		"the same file": {func(l lake) { l.load("in", replacing()) }, []int{2, 3, 4}},
		"a new file":    {func(l lake) { l.put("d.csv", 5); l.load("d.csv", nil) }, []int{2, 3, 4, 5}},
		"its neighbour": {func(l lake) { l.put("in/b.csv", 6); l.load("in/b.csv", replacing()) }, []int{3, 4, 6}},
		"a deleted row": {func(l lake) { must(l.table().Delete(l.Context(), "id = 2"))(l) }, []int{3, 4}},
		"an updated row": {func(l lake) {
			must(l.table().Update(l.Context(), []delta.Assignment{{Column: "id", Value: "9"}}, "id = 1"))(l)
		}, []int{2, 3, 4}},
	} {
		for _, vectors := range []string{"true", "false"} {
			t.Run(name+vectors, func(t *testing.T) {
				l, probed, probe := newLake(t)
				first := replacing()
				first.Workers, first.Properties = 1, map[string]string{"delta.enableDeletionVectors": vectors, "delta.enableChangeDataFeed": "true"}
				l.put("in/a.csv", 1)
				l.put("in/b.csv", 2)
				l.load("in", first)
				l.put("in/c.csv", 3)
				l.load("in", nil)
				l.put("in/a.csv", 4)
				beforeCommit(probe, func() { c.rival(l) })
				probed.load("in/a.csv", replacing())
				l.holds(c.ids...)
			})
		}
	}
}

func TestALoadThatMissesTheFileColumnStartsOver(t *testing.T) {
	l, probed, probe := newLake(t)
	for i, name := range []string{"a.csv", "b.csv", "c.csv"} {
		l.put(name, i)
	}
	l.load("a.csv", nil)
	beforeCommit(probe, func() { l.load("b.csv", replacing()) })
	probed.load("c.csv", nil)
	l.put("c.csv", 3)
	l.load("c.csv", replacing())
	l.holds(0, 1, 3)
}

func TestAReplacementIsWholeWhicheverCallFails(t *testing.T) {
	for name, m := range mishaps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for call, reached := int64(0), true; reached; call++ {
				l, probed, probe := newLake(t)
				opts := replacing()
				opts.Workers, opts.Properties = 1, map[string]string{"delta.enableDeletionVectors": "true", "delta.enableChangeDataFeed": "true"}
				l.put("in/a.csv", 1)
				l.put("in/b.csv", 2)
				l.load("in", opts)
				l.put("in/a.csv", 3)

				ctx, cancel := context.WithCancel(t.Context())
				var calls atomic.Int64
				probe.Inject(func(storagetest.Call) storagetest.Fault { return m.decide(int(calls.Add(1)-1-call), cancel) })
				_, err := probed.try(ctx, "in", opts)
				cancel()
				if reached = calls.Load() > call; err == nil {
					l.holds(2, 3)
				} else if !errors.Is(err, delta.ErrOutcomeUnknown) {
					l.holds(1, 2)
				}
				l.load("in", opts)
				l.holds(2, 3)
			}
		})
	}
}
