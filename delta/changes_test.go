package delta_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/test/testenv"
)

func withFeed(mapping string, partitionBy ...string) *delta.CreateOptions {
	return &delta.CreateOptions{
		PartitionBy: partitionBy,
		Properties:  map[string]string{"delta.enableChangeDataFeed": "true", "delta.columnMapping.mode": mapping},
	}
}

// wantChanges compares, in order, rows that are spelled "version type x".
func wantChanges(t *testing.T, table *delta.Table, from, to int64, where, want string) {
	t.Helper()
	opts := &delta.ScanOptions{Columns: []string{"_commit_version", "_change_type", "x"}, Where: where}
	var got []string
	for _, b := range ok(drainScan(table.Changes(t.Context(), from, to, opts)))(t) {
		for row := range int(b.NumRows()) {
			got = append(got, b.Column(0).ValueStr(row)+" "+b.Column(1).ValueStr(row)+" "+b.Column(2).ValueStr(row))
		}
	}
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("versions %d to %d:\ngot  %s\nwant %s", from, to, got, want)
	}
}

func (h *handLog) replace(old, with *action.Add) {
	h.commit(action.Commit{Removes: []*action.Remove{old.Remove(0, with.DataChange)}, Adds: []*action.Add{with}})
}

func TestChangesFromAddsRemovesAndVectors(t *testing.T) {
	h := newHandLog(t, "x int", withFeed("none"))
	whole := h.file(numberedRows(0, 2), numberedRows(2, 4))
	h.add(whole)
	first := h.without(whole, 0)
	h.replace(whole, first)
	second := h.without(whole, 0, 2)
	h.replace(first, second)
	restored := h.without(whole, 2, 3)
	h.replace(second, restored)
	compacted := h.file(numberedRows(0, 2))
	compacted.DataChange = false
	h.replace(restored, compacted)
	h.commit(action.Commit{Removes: []*action.Remove{{Path: compacted.Path, DataChange: true}}}) // with no size

	table := h.open()
	wantChanges(t, table, 0, 2, "", "1 insert 0, 1 insert 1, 1 insert 2, 1 insert 3, 2 delete 0")
	wantChanges(t, table, 3, -1, "", "3 delete 2, 4 delete 3, 4 insert 0, 6 delete 0, 6 delete 1")
	wantChanges(t, table, 5, 5, "", "")
	wantChanges(t, table, 0, -1, "x = 0 AND _change_type = 'delete' AND _commit_version > 2", "6 delete 0")
	wantMessage(t, errorOf(table.Changes(t.Context(), 3, 2, nil)), "version 3 comes after version 2")
	wantMessage(t, errorOf(table.Changes(t.Context(), 3, 7, nil)), "version 7")
}

func TestChangeFilesStandInForTheirCommit(t *testing.T) {
	for _, mapping := range []string{"none", "name", "id"} {
		t.Run(mapping, func(t *testing.T) {
			h := newHandLog(t, "x int", withFeed(mapping))
			x := h.physical.Field(0)
			typed := arrow.NewSchema([]arrow.Field{x, {Name: "_change_type", Type: arrow.BinaryTypes.String, Nullable: true}}, nil)
			row := func(value int, change string) string {
				return fmt.Sprintf(`{%q:%d,"_change_type":%q}`, x.Name, value, change)
			}
			before := h.fileOf(typed, row(1, "left over"))
			h.add(before)
			cdc := h.fileOf(typed, row(1, "update_preimage")+","+row(2, "update_postimage"))
			h.commit(action.Commit{
				Removes: []*action.Remove{before.Remove(0, true)}, Adds: []*action.Add{h.fileOf(typed, row(2, ""))},
				CDCs: []*action.CDC{{Path: cdc.Path, Size: cdc.Size}},
			})
			wantChanges(t, h.open(), 0, -1, "", "1 insert 1, 2 update_preimage 1, 2 update_postimage 2")

			h.date(0, atMillis(0))
			h.date(1, atMillis(1))
			h.date(2, atMillis(2))
			wantChanges(t, h.open(), 0, -1, "_commit_timestamp = '2023-11-14 22:13:20.001'", "1 insert 1")
		})
	}
}

func TestChangesThatWereNotRecordedAreRefused(t *testing.T) {
	h := newHandLog(t, "x int, y int", nil)
	h.add(h.file(`{"x":1}`))
	h.commit(action.Commit{Metadata: h.changed("delta.enableChangeDataFeed", "true"), Adds: []*action.Add{h.file(`{"x":2}`)}})
	wantMessage(t, errorOf(drainScan(h.open().Changes(t.Context(), 0, -1, nil))), "version 1: its changes were not recorded")
	wantChanges(t, h.open(), 2, -1, "", "2 insert 2")

	renamed := h.changed()
	renamed.SchemaString = strings.Replace(renamed.SchemaString, `"y"`, `"z"`, 1)
	h.commit(action.Commit{Metadata: renamed})
	wantMessage(t, errorOf(drainScan(h.open().Changes(t.Context(), 2, -1, nil))), "version 2: its columns")
}

// printFeeds prints, for each table, delta-rs's change feed as canonical rows.
const printFeeds = `
import sys, json, decimal, deltalake, pyarrow as pa
def canonical(column):
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz)).cast(pa.int64())
    return column.to_pylist()
def feed(path):
    rows = pa.table(deltalake.DeltaTable(path).load_cdf(starting_version=0).read_all())
    return {name: canonical(rows[name]) for name in rows.column_names}
print(json.dumps([feed(path) for path in sys.argv[1:]], default=str))
`

// wantFeedsOfDeltaRs leaves out the times, which delta-rs takes from the
// writer's clock in commitInfo.
func wantFeedsOfDeltaRs(t *testing.T, dirs ...string) {
	var feeds []map[string][]json.RawMessage
	must(t, json.Unmarshal([]byte(testenv.Python(t, printFeeds, dirs...)), &feeds))
	for i, dir := range dirs {
		t.Run(filepath.Base(filepath.Dir(dir)), func(t *testing.T) {
			scan := ok(ok(delta.Open(t.Context(), credentials.Local(dir), nil))(t).Changes(t.Context(), 0, -1, nil))(t)
			schema := scan.Schema()
			compared := schema.Fields()[:schema.NumFields()-1]
			var got, want []string
			for _, batch := range ok(drainScan(scan, nil))(t) {
				got = append(got, canonicalLines(t, batch, len(compared))...)
			}
			for row := range feeds[i]["_change_type"] {
				var values []json.RawMessage
				for _, f := range compared {
					values = append(values, feeds[i][f.Name][row])
				}
				want = append(want, normalJSON(t, ok(json.Marshal(values))(t), schema))
			}
			if len(want) == 0 {
				t.Error("delta-rs found no changes")
			}
			wantSameLines(t, got, want)
		})
	}
}

func TestChangesThatDeltaRsWrote(t *testing.T) {
	dirs := []string{filepath.Join(t.TempDir(), "plain", "t"), filepath.Join(t.TempDir(), "partitioned", "t")}
	testenv.Python(t, `
import sys, deltalake, pyarrow as pa
def rows(ids): return pa.table({"id": ids, "v": [str(i) for i in ids], "p": [f"p {i % 3}" for i in ids]})
for path, partition_by in zip(sys.argv[1:], [None, ["p"]]):
    deltalake.write_deltalake(path, rows(list(range(9))), partition_by=partition_by, configuration={"delta.enableChangeDataFeed": "true"})
    table = deltalake.DeltaTable(path)
    table.update({"v": "'new'"}, predicate="id < 2")
    table.delete("id = 4")
    table.merge(rows([5, 20]), "s.id = t.id", "s", "t").when_matched_update({"v": "'merged'"}).when_not_matched_insert_all().execute()
    deltalake.write_deltalake(table, rows([30, 31]), mode="append")
    table.optimize.compact()
    table.delete("p = 'p 1'")
    deltalake.write_deltalake(table, rows([40]), mode="overwrite")
`, dirs...)
	wantFeedsOfDeltaRs(t, dirs...)
}

func publishedTables(t *testing.T, names ...string) (dirs []string) {
	for _, name := range names {
		dirs = append(dirs, filepath.Join(testenv.Data(t, "conformance"), "tables", name, "table"))
	}
	return dirs
}

func TestChangesOfPublishedTables(t *testing.T) {
	wantFeedsOfDeltaRs(t, publishedTables(t, "dat-cdf", "deltars-cdc-ict-table", "kernelrs-cdf-table-partitioned",
		"kernelrs-cdf-table-with-dv", "kernelrs-cdf-table-delete-unconditional", "kernelrs-cdf-table-backtick-column-names")...)
}

// This also covers column mapping, for which delta-rs has no feed.
func TestChangesAddUpToTheTable(t *testing.T) {
	for _, dir := range publishedTables(t, "kernelrs-cdf-column-mapping-name-mode-3-7", "kernelrs-cdf-table-with-dv", "dat-cdf") {
		table := ok(delta.Open(t.Context(), credentials.Local(dir), nil))(t)
		columns := latest(t, table).Schema().NumFields()
		rowsOf := func(snapshot *delta.Snapshot) (lines []string) {
			for _, batch := range ok(drainScan(snapshot.Scan(t.Context(), nil)))(t) {
				lines = append(lines, canonicalLines(t, batch, columns)...)
			}
			return lines
		}
		added, removedOrLive := rowsOf(ok(table.SnapshotAt(t.Context(), 0))(t)), rowsOf(latest(t, table))
		for _, batch := range ok(drainScan(table.Changes(t.Context(), 1, -1, nil)))(t) {
			for row, line := range canonicalLines(t, batch, columns) {
				if change := batch.Column(columns).ValueStr(row); change == "insert" || change == "update_postimage" {
					added = append(added, line)
				} else {
					removedOrLive = append(removedOrLive, line)
				}
			}
		}
		wantSameLines(t, added, removedOrLive)
	}
}
