package delta_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/internal/types"
)

func wantColumns(t *testing.T, table *delta.Table, want string) {
	t.Helper()
	var got []string
	for _, f := range latest(t, table).Schema().Fields() {
		got = append(got, f.Name+" "+types.TypeName(f.Type))
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("the columns are %s, want %s", strings.Join(got, ", "), want)
	}
}

func addColumns(t *testing.T, table *delta.Table, columns string, opts *delta.AddColumnsOptions) error {
	t.Helper()
	return errorOf(table.AddColumns(t.Context(), ok(delta.ParseSchema(columns))(t), opts))
}

func TestAddColumns(t *testing.T) {
	eachWayToChange(t, "a int, l array<struct<x int>>", func(t *testing.T, table *delta.Table, _ bool) {
		appendRows(t, table, `{"a":1,"l":[{"x":2}]}`)
		must(t, addColumns(t, table, "b string, c timestamp_ntz", &delta.AddColumnsOptions{Places: []delta.ColumnPlace{{After: "A"}, {After: "b"}}}))
		must(t, addColumns(t, table, "w int", &delta.AddColumnsOptions{Places: []delta.ColumnPlace{{Parent: "l.element", First: true}}}))
		wantColumns(t, table, "a int, b string, c timestamp_ntz, l array<struct<w:int,x:int>>")
		appendRows(t, table, `{"b":"b","l":[{"w":3}]}`)
		wantRows(t, latest(t, table), nil, `{"a":1,"l":[{"x":2}]},{"b":"b","l":[{"w":3}]}`)
		for columns, message := range map[string]string{"B int": "already", "n int not null": "NOT NULL", "n int default 1": "DEFAULT", "_change_type int": "feed"} {
			wantMessage(t, addColumns(t, table, columns, nil), message)
		}
		wantMessage(t, addColumns(t, table, "n int", &delta.AddColumnsOptions{Places: []delta.ColumnPlace{{Parent: "l"}}}), "not a struct")
	})
}

func TestRenameAndDropColumns(t *testing.T) {
	const stats = "delta.dataSkippingStatsColumns"
	ctx := t.Context()
	table := ruledTable(t, "a int, p string, s struct<x int, y int>, n int, g int generated always as (n + 1)", &delta.CreateOptions{
		PartitionBy: []string{"p"}, Properties: map[string]string{stats: "a,s.x"}, Constraints: map[string]string{"c": "s.y > 0"},
	})
	must(t, appendSome(t, table, "a int, p string, s struct<x int, y int>", `{"a":1,"p":"one","s":{"x":2,"y":3}}`))
	wantMessage(t, errorOf(table.RenameColumn(ctx, "a", "b")), "delta.columnMapping.mode")
	ok(table.SetProperties(ctx, map[string]string{"delta.columnMapping.mode": "name"}))(t)
	for column, message := range map[string]string{"s": "constraint c", "S.Y": "constraint c", "n": "generated column g", "p": "partitioned", "q": "no column q"} {
		wantMessage(t, errorOf(table.DropColumns(ctx, []string{column})), message)
	}
	wantMessage(t, errorOf(table.RenameColumn(ctx, "s", "r")), "constraint c")
	wantMessage(t, errorOf(table.RenameColumn(ctx, "a", "P")), "already")
	ok(table.RenameColumn(ctx, "s.x", "x.1"))(t)
	ok(table.RenameColumn(ctx, "p", "Part"))(t)
	ok(table.DropColumns(ctx, []string{"a", "g", "n"}))(t)
	must(t, addColumns(t, table, "a int", nil))
	ok(table.SetColumnComment(ctx, "a", "new"))(t)
	ok(table.SetComment(ctx, "things"))(t)

	s := latest(t, table)
	wantRows(t, s, &delta.ScanOptions{Where: "part = 'one'"}, `{"Part":"one","s":{"x.1":2,"y":3}}`)
	comment, _ := s.Schema().Field(2).Metadata.GetValue("comment")
	if got := fmt.Sprint(s.PartitionColumns(), s.Properties()[stats], " ", comment, " ", s.Comment()); got != "[Part]s.`x.1` new things" {
		t.Errorf("got %s", got)
	}
}

func TestClusterBy(t *testing.T) {
	ctx := t.Context()
	table := ruledTable(t, "a int, s struct<x int, y int>", &delta.CreateOptions{ClusterBy: []string{"S.x"}})
	if got := readCommit(t, table, 0).Domains[0].Configuration; !strings.Contains(got, `"clusteringColumns":[["s","x"]]`) {
		t.Errorf("domain %s", got)
	}
	ok(table.SetProperties(ctx, map[string]string{"delta.columnMapping.mode": "name"}))(t)
	ok(table.RenameColumn(ctx, "s", "r"))(t)
	wantMessage(t, errorOf(table.DropColumns(ctx, []string{"r.x"})), "clustered")
	columns := ok(delta.ParseSchema("a int, b boolean"))(t)
	wantMessage(t, errorOf(table.Replace(ctx, columns, nil, &delta.ReplaceOptions{PartitionBy: []string{"a"}})), "clustered")
	wantMessage(t, errorOf(table.Replace(ctx, columns, nil, &delta.ReplaceOptions{ClusterBy: []string{"b"}})), "statistics")
	version := ok(table.Replace(ctx, columns, nil, nil))(t).Version
	if got := readCommit(t, table, version).Domains[0].Configuration; !strings.Contains(got, `"clusteringColumns":[]`) {
		t.Errorf("domain %s", got)
	}
}

func TestWidenColumn(t *testing.T) {
	ctx := t.Context()
	table := ruledTable(t, "i int, f float, d date, m map<int, array<decimal(3,1)>>, p date, c int", &delta.CreateOptions{
		PartitionBy: []string{"p"}, Constraints: map[string]string{"k": "c is null"},
	})
	appendRows(t, table, `{"i":1,"f":0.1,"d":"2024-01-02","m":[{"key":1,"value":["1.5"]}],"p":"2024-01-03"}`)
	wantMessage(t, errorOf(table.WidenColumn(ctx, "i", "bigint")), "delta.enableTypeWidening")
	ok(table.SetProperties(ctx, map[string]string{"delta.enableTypeWidening": "true"}))(t)
	wantMessage(t, errorOf(table.WidenColumn(ctx, "i", "string")), "cannot be widened")
	wantMessage(t, errorOf(table.WidenColumn(ctx, "c", "bigint")), "constraint k")
	var version int64
	for _, change := range [][2]string{
		{"i", "bigint"}, {"i", "decimal(22,2)"}, {"f", "double"}, {"d", "timestamp_ntz"}, {"p", "timestamp_ntz"}, {"m.key", "bigint"}, {"m.value.element", "decimal(5,2)"},
	} {
		version = ok(table.WidenColumn(ctx, change[0], change[1]))(t).Version
	}
	wantRows(t, latest(t, table), &delta.ScanOptions{Where: "f > 0.1d and i = 1 and d = timestamp_ntz'2024-01-02 00:00:00'"},
		`{"i":"1","f":0.10000000149011612,"d":"2024-01-02","m":[{"key":1,"value":["1.5"]}],"p":"2024-01-03"}`)
	const want = `[{"fieldPath":"key","fromType":"integer","toType":"long"},{"fromType":"decimal(3,1)","toType":"decimal(5,2)","fieldPath":"value.element"}]`
	if got := readCommit(t, table, version).Metadata.SchemaString; !strings.Contains(got, want) {
		t.Errorf("schema %s", got)
	}
}

func TestMergeSchema(t *testing.T) {
	eachWayToChange(t, "a int, l array<struct<x int>>", func(t *testing.T, table *delta.Table, _ bool) {
		ctx, merge := t.Context(), delta.WriteOptions{MergeSchema: true}
		const wider = "n string not null, A bigint, l array<struct<y int, x int>>"
		appendRows(t, table, `{"a":1,"l":[{"x":2}]},{"a":9}`)
		wantMessage(t, appendSome(t, table, wider, `{"n":""}`), "not in the table")
		wantMessage(t, errorOf(table.Append(ctx, ruledRows(t, wider, `{"n":"","A":3000000000}`), &merge)), "3000000000")
		wantColumns(t, table, "a int, l array<struct<x:int>>")

		ok(table.SetProperties(ctx, map[string]string{"delta.enableTypeWidening": "true"}))(t)
		opts := &delta.OverwriteOptions{WriteOptions: merge, Where: "a > 5 or n = 'n'"}
		if got := ok(table.Overwrite(ctx, ruledRows(t, wider, `{"n":"n","A":3000000000,"l":[{"y":4}]}`), opts))(t); got.Version != 3 {
			t.Errorf("result %+v", got)
		}
		ok(table.Append(ctx, ruledRows(t, "a smallint", `{"a":2}`), &merge))(t)
		wantMessage(t, errorOf(table.Append(ctx, ruledRows(t, "l array<struct<x double>>", `{}`), &merge)), "double")
		wantColumns(t, table, "a bigint, l array<struct<x:int,y:int>>, n string")
		wantRows(t, latest(t, table), nil, `{"a":1,"l":[{"x":2}]},{"a":2},{"n":"n","a":3000000000,"l":[{"y":4}]}`)
		if readCommit(t, table, 4).Metadata != nil {
			t.Error("a write that adds no column changed the metadata")
		}
	})
}

func TestProtocolUpgrades(t *testing.T) {
	for properties, want := range map[string]string{
		"delta.minWriterVersion=4":                               "1 4 [] []",
		"delta.minReaderVersion=2":                               "2 5 [] []",
		"delta.minWriterVersion=1":                               "1 2 [] []",
		"delta.minReaderVersion=3":                               "3 7 [] [appendOnly invariants]",
		"delta.feature.rowTracking=supported":                    "1 7 [] [appendOnly invariants rowTracking domainMetadata]",
		"delta.minWriterVersion=6 delta.enableTypeWidening=true": "3 7 [typeWidening] [appendOnly invariants checkConstraints changeDataFeed generatedColumns identityColumns typeWidening]",
	} {
		table, set := ruledTable(t, "x int", nil), map[string]string{}
		for pair := range strings.FieldsSeq(properties) {
			key, value, _ := strings.Cut(pair, "=")
			set[key] = value
		}
		p := readCommit(t, table, ok(table.SetProperties(t.Context(), set))(t).Version).Protocol
		if p == nil {
			p = readCommit(t, table, 0).Protocol
		}
		if got := fmt.Sprint(p.MinReaderVersion, p.MinWriterVersion, p.ReaderFeatures, p.WriterFeatures); got != want {
			t.Errorf("%s gave %s, want %s", properties, got, want)
		}
		if stored := fmt.Sprint(latest(t, table).Properties()); strings.Contains(stored, "Version") || strings.Contains(stored, "feature") {
			t.Errorf("stored %s", stored)
		}
	}
	table := ruledTable(t, "x int", nil)
	if err := errorOf(table.EnableFeature(t.Context(), "icebergCompatV2")); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
	ok(table.EnableFeature(t.Context(), "DELETIONVECTORS"))(t)
	if got := fmt.Sprint(readCommit(t, table, 1).Protocol.ReaderFeatures); got != "[deletionVectors]" {
		t.Errorf("reader features %s", got)
	}
}

func TestReplace(t *testing.T) {
	eachWayToChange(t, "a int, b int", func(t *testing.T, table *delta.Table, _ bool) {
		const columns = "a string, p int"
		ctx, before := t.Context(), latest(t, table)
		appendRows(t, table, `{"a":1,"b":2}`)
		opts := &delta.ReplaceOptions{PartitionBy: []string{"p"}, Constraints: map[string]string{"c": "p > 0"}, Properties: enabled("appendOnly", "enableChangeDataFeed").Properties}
		replace := func(rows string) (*delta.OverwriteResult, error) {
			return table.Replace(ctx, ok(delta.ParseSchema(columns))(t), ruledRows(t, columns, rows), opts)
		}
		wantBroken(t, errorOf(replace(`{"p":0}`)), "CHECK", "c")
		if got := ok(replace(`{"a":"x","p":1}`))(t); got.Version != 2 || got.RowsDeleted != 1 || got.RowsWritten != 1 {
			t.Errorf("result %+v", got)
		}
		s := latest(t, table)
		wantRows(t, s, nil, `{"a":"x","p":1}`)
		wantRows(t, ok(table.SnapshotAt(ctx, 1))(t), nil, `{"a":1,"b":2}`)
		if mapped := before.Properties()["delta.columnMapping.mode"] != ""; s.ID() != before.ID() || mapped && s.Properties()["delta.columnMapping.maxColumnId"] != "4" {
			t.Errorf("id %s, properties %v", s.ID(), s.Properties())
		}
		if _, err := drainScan(table.Changes(ctx, 2, 2, nil)); err == nil {
			t.Error("the feed read the old rows under the new columns")
		}
		if err := errorOf(replace(`{"p":1}`)); !errors.Is(err, delta.ErrAppendOnly) {
			t.Errorf("got %v", err)
		}
	})
}

func TestDeltaRsKeepsTheRules(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	table := create(t, credentials.Local(dir), "n bigint, twice bigint generated always as (n * 2)", nil)
	must(t, appendSome(t, table, "n int", `{"n":1}`))
	ok(table.AddConstraint(ctx, "positive", "n > 0"))(t)
	ok(table.Append(ctx, ruledRows(t, "n int, note string", `{"n":2,"note":"a"}`), &delta.WriteOptions{MergeSchema: true}))(t)
	got := testenv.Python(t, `
import sys, deltalake, pyarrow as pa
def append(n, twice):
    deltalake.write_deltalake(sys.argv[1], pa.table({"n": [n], "twice": [twice], "note": ["b"]}), mode="append")
for row in [(3, 6), (-1, -2), (4, 9)]:
    try:
        append(*row)
    except Exception:
        print("refused", row[0])
deltalake.DeltaTable(sys.argv[1]).alter.add_constraint({"small": "n < 10"})
`, dir)
	if strings.Join(strings.Fields(got), " ") != "refused -1 refused 4" {
		t.Errorf("delta-rs said %q", got)
	}
	wantBroken(t, appendSome(t, table, "n int", `{"n":10}`), "CHECK", "small")
	wantRows(t, latest(t, table), nil, `{"n":1,"twice":2},{"n":2,"twice":4,"note":"a"},{"n":3,"twice":6,"note":"b"}`)
}

func TestMergeSchemaIntoATableWithNoColumns(t *testing.T) {
	scope, _ := memoryScope(t)
	table := ok(delta.Create(t.Context(), scope, types.Fields{}.Arrow(), nil))(t)
	ok(table.Append(t.Context(), ruledRows(t, "`a b` int", `{"a b":1}`), &delta.WriteOptions{MergeSchema: true}))(t)
	wantRows(t, latest(t, table), nil, `{"a b":1}`)
}

func TestMergeSchemaFromStructs(t *testing.T) {
	type part struct{ X, Y int32 }
	type row struct {
		OrderID int64
		Parts   []part
		Note    string
	}
	table := ruledTable(t, "order_id int, parts array<struct<x int>>", nil)
	ok(delta.AppendRows(t.Context(), table, delta.RowsOf([]row{{1, []part{{2, 3}}, "n"}}), &delta.WriteOptions{MergeSchema: true}))(t)
	wantColumns(t, table, "order_id int, parts array<struct<x:int,Y:int>>, Note string")
	wantRows(t, latest(t, table), nil, `{"order_id":1,"parts":[{"x":2,"Y":3}],"Note":"n"}`)
}
