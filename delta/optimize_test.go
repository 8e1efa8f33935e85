package delta_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
)

// optimizeTwice checks that the rows stay, and that a second run does nothing.
func optimizeTwice(t *testing.T, table *delta.Table, opts *delta.OptimizeOptions) *delta.OptimizeResult {
	t.Helper()
	before, _ := scanLines(t, latest(t, table), nil)
	result := ok(table.Optimize(t.Context(), opts))(t)
	after, _ := scanLines(t, latest(t, table), nil)
	slices.Sort(before)
	if slices.Sort(after); !slices.Equal(before, after) {
		t.Fatalf("%d rows became %d others", len(before), len(after))
	}
	commit := readCommit(t, table, result.Version)
	if commit.Info.Operation != "OPTIMIZE" || commit.Info.OperationMetrics["numRemovedFiles"] != fmt.Sprint(result.FilesRemoved) || len(commit.CDCs) > 0 ||
		slices.ContainsFunc(commit.Adds, func(a *action.Add) bool { return a.DataChange }) ||
		slices.ContainsFunc(commit.Removes, func(r *action.Remove) bool { return r.DataChange }) {
		t.Errorf("the commit is %+v", commit.Info)
	}
	if again := ok(table.Optimize(t.Context(), opts))(t); again.Committed {
		t.Errorf("a second run did %+v", again)
	}
	return result
}

func TestOptimizeCompactsChosenPartitions(t *testing.T) {
	scope, _ := memoryScope(t)
	opts := enabled("appendOnly", "enableChangeDataFeed")
	opts.PartitionBy = []string{"p"}
	table := create(t, scope, "id bigint, p string", opts)
	for i := range 3 {
		appendRows(t, table, fmt.Sprintf(`{"id":%d,"p":"a b"},{"id":%[1]d,"p":"c"},{"id":%[1]d},{"id":0,"p":"alone%[1]d"}`, i))
	}
	wantMessage(t, errorOf(table.Optimize(t.Context(), &delta.OptimizeOptions{Where: "id = 1"})), "not a partition column")
	if r := optimizeTwice(t, table, &delta.OptimizeOptions{Where: "upper(p) = ?", Args: []any{"C"}}); r.FilesRemoved != 3 || r.FilesAdded != 1 || r.Partitions != 1 {
		t.Errorf("got %+v", r)
	}
	if r := optimizeTwice(t, table, nil); r.FilesRemoved != 6 || r.FilesAdded != 2 || r.Partitions != 2 {
		t.Errorf("got %+v", r)
	}
}

// scatteredTable has files in each of which every column spans its whole range.
func scatteredTable(t *testing.T, opts *delta.CreateOptions, files, rows int) *delta.Table {
	scope, _ := memoryScope(t)
	table, random := create(t, scope, "id bigint, x double, s struct<name: string>, tags map<string, int>", opts), rand.New(rand.NewPCG(5, 6))
	for f := range files {
		lines := make([]string, rows)
		for i := range lines {
			lines[i] = fmt.Sprintf(`{"id":%d,"x":%g,"s":{"name":"common prefix %04d"},"tags":[{"key":"k","value":1}]}`,
				i*files+f, random.ExpFloat64()*random.ExpFloat64(), random.IntN(10000))
		}
		appendRows(t, table, strings.Join(lines, ","))
	}
	return table
}

func TestOptimizeFillsFilesToTheTarget(t *testing.T) {
	for _, target := range []int64{5000, 7000, 11000, 20000} {
		table := scatteredTable(t, nil, 90, 20)
		result := optimizeTwice(t, table, &delta.OptimizeOptions{TargetSize: target})
		if result.FilesRemoved != 90 || result.FilesAdded > 30 || result.FilesAdded < 2 {
			t.Errorf("target %d: got %+v", target, result)
		}
		stored := slices.DeleteFunc(filesIn(t, table.Scope(), ".parquet"), func(name string) bool { return name[0] == '_' })
		if int64(len(stored)) != 90+result.FilesAdded {
			t.Errorf("target %d: %d files are stored for %+v", target, len(stored), result)
		}
	}
}

func TestOptimizePurgesVectorsAndKeepsRowIDs(t *testing.T) {
	for _, opts := range []*delta.OptimizeOptions{{TargetSize: 6000}, {ZOrderBy: []string{"x", "id"}}} {
		const files, rows = 60, 20
		table := scatteredTable(t, enabled("enableDeletionVectors", "enableRowTracking"), files, rows)
		ok(table.Delete(t.Context(), "id in (0, 1)"))(t)
		result := optimizeTwice(t, table, opts)
		first := readCommit(t, table, 0)
		l, seen := ok(tabledef.New(first.Protocol, first.Metadata))(t), 0
		for _, add := range readCommit(t, table, result.Version).Adds {
			file := ok(datafile.Open(t.Context(), table.Scope(), add))(t)
			for batch, err := range file.Batches(t.Context(), datafile.Project(l, []int{0}, l.TrackingColumns()...), file.RowGroups()) {
				must(t, err)
				for row := range int(batch.NumRows()) {
					id, rowID, version := arrays.Value(batch.Column(0), row).(int64), arrays.Value(batch.Column(1), row), arrays.Value(batch.Column(2), row)
					if seen++; rowID != id%files*rows+id/files || version != id%files+1 {
						t.Fatalf("row %d has the id %v and the version %v", id, rowID, version)
					}
				}
			}
		}
		if result.VectorsRemoved != 2 || seen != files*rows-2 {
			t.Errorf("got %+v and %d rows", result, seen)
		}
	}
}

func TestZOrderPrunesOnEachColumn(t *testing.T) {
	table := scatteredTable(t, &delta.CreateOptions{Properties: map[string]string{"delta.columnMapping.mode": "name"}}, 10, 1500)
	filters := []string{"id between 700 and 720", "x between 0.05 and 0.051", "s.name = 'common prefix 9300'"}
	for _, where := range filters {
		if _, report := scanWhere(t, latest(t, table), where); report.FilesSkippedByStats > 0 {
			t.Fatalf("%s skips files before", where)
		}
	}
	optimizeTwice(t, table, &delta.OptimizeOptions{ZOrderBy: []string{"ID", "x", "s.name"}, TargetSize: 5000})
	for _, where := range filters {
		if _, report := scanWhere(t, latest(t, table), where); report.FilesSkippedByStats < report.FilesRead {
			t.Errorf("%s: %+v", where, report)
		}
	}
	for column, want := range map[string]string{"nope": "no column", "tags": `"tags", which holds`, "s": `"s", which h`, "id": "twice"} {
		wantMessage(t, errorOf(table.Optimize(t.Context(), &delta.OptimizeOptions{ZOrderBy: []string{"id", column}})), want)
	}
}

func TestOptimizeSortsAClusteredTable(t *testing.T) {
	h := newHandLog(t, "id bigint", nil)
	foreign := h.file(`{"id":9},{"id":8}`)
	foreign.ClusteringProvider = "liquid"
	h.commit(action.Commit{
		Protocol: protocolWith("clustering", "domainMetadata"), Adds: []*action.Add{h.file(`{"id":3},{"id":1}`), h.file(`{"id":2}`), foreign},
		Domains: []*action.DomainMetadata{{Domain: "delta.clustering", Configuration: `{"clusteringColumns":[["id"]]}`}},
	})
	table := h.open()
	wantMessage(t, errorOf(table.Optimize(t.Context(), &delta.OptimizeOptions{ZOrderBy: []string{"id"}})), "clustered")
	adds := readCommit(t, table, optimizeTwice(t, table, nil).Version).Adds
	if lines, _ := scanLines(t, latest(t, table), nil); len(adds) != 1 || adds[0].ClusteringProvider != "levee" ||
		strings.Join(lines, "") != `{"id":9}{"id":8}{"id":1}{"id":2}{"id":3}` {
		t.Errorf("got %v in %+v", lines, adds[0])
	}
}

func TestOptimizeConflictsOnlyOverItsOwnFiles(t *testing.T) {
	for where, conflicts := range map[string]bool{"id = 1": true, "id = 3": false} {
		scope, _ := memoryScope(t)
		other := create(t, scope, "id bigint, p int", &delta.CreateOptions{PartitionBy: []string{"p"}})
		appendRows(t, other, `{"id":1,"p":1},{"id":3,"p":2}`)
		appendRows(t, other, `{"id":2,"p":1}`)
		raced := false
		table := ok(delta.Open(t.Context(), scope, &delta.Options{BeforeCommit: func(context.Context, delta.CommitEvent) (err error) {
			if !raced {
				raced = true
				appendRows(t, other, `{"id":4,"p":1}`)
				_, err = other.Delete(t.Context(), where)
			}
			return err
		}}))(t)
		if _, err := table.Optimize(t.Context(), nil); errors.Is(err, delta.ErrConflict) != conflicts || !conflicts && err != nil {
			t.Errorf("beside a delete of %s: %v", where, err)
		}
		if lines, _ := scanLines(t, latest(t, table), nil); len(lines) != 3 {
			t.Errorf("beside a delete of %s: %v", where, lines)
		}
	}
}
