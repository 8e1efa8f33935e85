package delta_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/test/testenv"
)

func putPlainParquet(t *testing.T, scope *credentials.Scope, name, columns string, rowGroups ...string) {
	t.Helper()
	var data bytes.Buffer
	schema := ok(delta.ParseSchema(columns))(t)
	w := ok(pqwrite.NewWriter(&data, schema, nil))(t)
	for _, rows := range rowGroups {
		must(t, w.Write(batchOf(t, schema, rows)))
		must(t, w.Flush())
	}
	ok(w.Close())(t)
	must(t, scope.Put(t.Context(), name, data.Bytes()))
}

func TestConvertMergesFilesAndInfersPartitions(t *testing.T) {
	scope, _ := memoryScope(t)
	putPlainParquet(t, scope, "n=1/day=2024-02-29/code=007/a.parquet", "id bigint not null, s struct<a: int>", `{"id":5,"s":{"a":1}}`, `{"id":1}`, `{"id":9}`)
	putPlainParquet(t, scope, "n=__HIVE_DEFAULT_PARTITION__/day=2024-03-01/code=a%3Ab+ c/b", "`my name` string, s struct<b: int>, id bigint", `{"id":20,"my name":"x","s":{"b":2}}`)
	must(t, scope.Put(t.Context(), "_SUCCESS", nil))
	result := ok(delta.Convert(t.Context(), scope, nil))(t)
	if !result.Committed || result.Files != 2 || result.Rows != 4 || readCommit(t, result.Table, 0).Info.Operation != "CONVERT" {
		t.Errorf("got %+v", result)
	}
	const first = `"n":1,"day":"2024-02-29","code":"007"}`
	snapshot := latest(t, result.Table)
	wantRows(t, snapshot, nil, `{"id":5,"s":{"a":1},`+first+`,{"id":1,`+first+`,{"id":9,`+first+`,{"id":20,"my name":"x","s":{"b":2},"day":"2024-03-01","code":"a:b+ c"}`)
	for _, where := range []string{"id = 1", "id = 9", "id = 20"} {
		if lines, report := scanWhere(t, snapshot, where); len(lines) != 1 || report.FilesSkippedByStats != 1 {
			t.Errorf("%s: %v, %+v", where, lines, report)
		}
	}
	if again := ok(delta.Convert(t.Context(), scope, nil))(t); again.Committed || latest(t, again.Table).ID() != snapshot.ID() {
		t.Errorf("a second run did %+v", again)
	}
	wantChecksumsTrue(t, result.Table)
	wantVacuumed(t, result.Table, *vacuumAtOnce)
}

func TestConvertRefusals(t *testing.T) {
	for _, c := range []struct{ name, columns, partitions, want string }{
		{"p=2/b.parquet", "id string", "p int", `p=2/b.parquet: column "id" is string`},
		{"p=2/b.parquet", "ID bigint", "p int", "spelled"},
		{"q=2/b.parquet", "id bigint", "p int", "q=2/b.parquet is partitioned by"},
		{"p=x/b.parquet", "id bigint", "p int", `"x" is not a valid`},
		{"p=2/b.parquet", "id bigint", "q int", "not by"},
		{"p=2/notes.txt", "", "p int", "p=2/notes.txt"},
		{"p=2/_delta_log/0.json", "", "p int", "another table"},
	} {
		scope, _ := memoryScope(t)
		putPlainParquet(t, scope, "p=1/a.parquet", "id bigint", `{"id":1}`)
		if must(t, scope.Put(t.Context(), c.name, []byte("these are no Parquet bytes"))); c.columns != "" {
			putPlainParquet(t, scope, c.name, c.columns, `{}`)
		}
		wantMessage(t, errorOf(delta.Convert(t.Context(), scope, &delta.ConvertOptions{Partitions: ok(delta.ParseSchema(c.partitions))(t)})), c.want)
		if names := filesIn(t, scope, ""); len(names) != 2 {
			t.Errorf("left %q", names)
		}
	}
	empty, _ := memoryScope(t)
	wantMessage(t, errorOf(delta.Convert(t.Context(), empty, nil)), "no Parquet files")
}

func TestConvertHoldsFilesToTheirFolders(t *testing.T) {
	for rows, agrees := range map[string]bool{`{"id":1,"p":2}`: true, `{"id":1,"p":2},{"id":1,"p":3}`: false} {
		scope, _ := memoryScope(t)
		putPlainParquet(t, scope, "p=2/at=2024-03-01 00%3A00%3A00/a.parquet", "id int, p int", rows)
		result, err := delta.Convert(t.Context(), scope, &delta.ConvertOptions{Partitions: ok(delta.ParseSchema("p int, at timestamp"))(t)})
		if !agrees {
			wantMessage(t, err, `column "p" holds other values`)
		} else if must(t, err); readCommit(t, result.Table, 0).Adds[0].PartitionValues["at"] != "2024-03-01 00:00:00.000000" {
			t.Errorf("got %v, want no zone", readCommit(t, result.Table, 0).Adds[0].PartitionValues)
		}
	}
}

func TestConvertRefusesTimesThatATableCannotHold(t *testing.T) {
	dir := t.TempDir()
	testenv.Python(t, `
import os, sys, pyarrow as pa, pyarrow.parquet as pq
nanos = pa.timestamp("ns", "UTC")
legacy = {"org.apache.spark.version": "2.4.0"}
for name, table in {
    "whole": pa.table({"at": pa.array([1000], nanos)}),
    "inner": pa.table({"at": pa.array([[1000, 1001, 2000]], pa.list_(nanos))}),
    "ancient": pa.table({"at": pa.array([-2**55], pa.timestamp("us", "UTC"))}, metadata=legacy),
}.items():
    os.mkdir(f"{sys.argv[1]}/{name}")
    pq.write_table(table, f"{sys.argv[1]}/{name}/a.parquet")
`, dir)
	wantMessage(t, errorOf(delta.Convert(t.Context(), credentials.Local(dir+"/inner"), nil)), "nanoseconds")
	wantMessage(t, errorOf(delta.Convert(t.Context(), credentials.Local(dir+"/ancient"), nil)), "legacy calendar")
	whole := ok(delta.Convert(t.Context(), credentials.Local(dir+"/whole"), nil))(t)
	wantRows(t, latest(t, whole.Table), nil, `{"at":"1970-01-01T00:00:00.000001Z"}`)
}

func TestDeltaRSReadsAMaintainedTable(t *testing.T) {
	dir := t.TempDir()
	testenv.Python(t, `
import sys, pyarrow as pa, pyarrow.parquet as pq
for i in range(3):
    rows = pa.table({"id": [i, 10 + i], "x": [0.5, float("nan")], "m": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int32())), "p": ["a b:c", None]})
    pq.write_to_dataset(rows, sys.argv[1], partition_cols=["p"])
`, dir)
	table := ok(delta.Convert(t.Context(), credentials.Local(dir), &delta.ConvertOptions{Properties: map[string]string{"delta.logRetentionDuration": "0 seconds"}}))(t).Table
	check := func() {
		t.Helper()
		got := testenv.Python(t, `
import sys, deltalake
rows = deltalake.DeltaTable(sys.argv[1]).to_pyarrow_table().sort_by("id")
print(rows["id"].to_pylist(), rows["p"].to_pylist()[2:4])
`, dir)
		if strings.TrimSpace(got) != "[0, 1, 2, 10, 11, 12] ['a b:c', None]" {
			t.Errorf("delta-rs read %s", got)
		}
	}
	check()
	optimizeTwice(t, table, &delta.OptimizeOptions{ZOrderBy: []string{"id", "x"}})
	ok(table.Truncate(t.Context()))(t)
	ok(table.Restore(t.Context(), 1))(t)
	vacuumed := ok(table.Vacuum(t.Context(), vacuumAtOnce))(t)
	ok(table.Checkpoint(t.Context()))(t)
	if cleaned := ok(table.CleanLog(t.Context()))(t); len(vacuumed.Files) != 6 || cleaned.Files == 0 {
		t.Errorf("got %+v and %+v", vacuumed, cleaned)
	}
	check()
}
