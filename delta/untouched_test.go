package delta_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
)

func TestRewritesKeepTheSpellingOfPartitions(t *testing.T) {
	ctx, source := t.Context(), ok(delta.ParseSchema("x int"))(t)
	merge := func(clause delta.MergeClause) func(*delta.Table) error {
		return func(table *delta.Table) error {
			return errorOf(table.Merge(ctx, readerOf(t, batchOf(t, source, numberedRows(0, 30))), "target.x = source.x AND source.x % 2 = 0", []delta.MergeClause{clause}, nil))
		}
	}
	spellings := []action.PartitionValues{
		{"at": "2024-03-01 00:00:00", "d": "1.0E-5"}, {"at": "2024-03-01T00:00:00.000000Z", "d": "1e-05"}, {"at": "2024-03-02T01:00:00+01:00", "d": "1.0"},
	}
	for name, rewrite := range map[string]func(*delta.Table) error{
		"optimize": func(table *delta.Table) error { return errorOf(table.Optimize(ctx, nil)) },
		"z-order": func(table *delta.Table) error {
			return errorOf(table.Optimize(ctx, &delta.OptimizeOptions{ZOrderBy: []string{"x"}}))
		},
		"delete": func(table *delta.Table) error { return errorOf(table.Delete(ctx, "x % 2 = 0")) },
		"update": func(table *delta.Table) error {
			return errorOf(table.Update(ctx, []delta.Assignment{delta.Set("x", "x + 1"), delta.Set("at", "at")}, "x % 2 = 0"))
		},
		"merge update": merge(delta.WhenMatched().Update(delta.Set("x", "source.x + 1"))),
		"merge delete": merge(delta.WhenMatched().Delete()),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHandLog(t, "x int, at timestamp, d double", withFeed("none", "at", "d"))
			for i, values := range spellings {
				for _, first := range []int{10 * i, 10*i + 2} {
					add := h.file(numberedRows(first, first+2))
					add.PartitionValues = values
					h.add(add)
				}
			}
			must(t, rewrite(h.open()))
			commit := readCommit(t, h.open(), h.version+1)
			for _, add := range commit.Adds {
				var bounds struct{ MinValues, MaxValues struct{ X int } }
				must(t, json.Unmarshal([]byte(add.Stats), &bounds))
				if origin := bounds.MinValues.X / 10; origin != bounds.MaxValues.X/10 || !maps.Equal(add.PartitionValues, spellings[origin]) {
					t.Errorf("the rows of %s are in %v", add.Stats, add.PartitionValues)
				}
			}
			for _, cdc := range commit.CDCs {
				if !slices.ContainsFunc(spellings, func(values action.PartitionValues) bool { return maps.Equal(values, cdc.PartitionValues) }) {
					t.Errorf("changes are in %v", cdc.PartitionValues)
				}
			}
			if len(commit.Adds) < len(spellings) {
				t.Errorf("%d files were written", len(commit.Adds))
			}
		})
	}
}

// defined makes an empty table whose definition another engine wrote.
func defined(t *testing.T, protocol *action.Protocol, properties map[string]string, fields ...string) *handLog {
	h := newHandLog(t, "x int", nil)
	m := h.changed()
	m.SchemaString, m.Configuration = `{"type": "struct", "fields": [`+strings.Join(fields, ",")+`]}`, properties
	h.commit(action.Commit{Protocol: protocol, Metadata: m})
	return h
}

func loggedField(name, kind, metadata string) string {
	return fmt.Sprintf(`{"name":%q,"type":%s,"nullable":true,"metadata":{%s}}`, name, kind, metadata)
}

func TestUserDefinedTypesSurvive(t *testing.T) {
	const point = `{"class":"com.example.PointUDT","pyClass":null,"sqlType":{"fields":[{"metadata":{},"name":"x","nullable":false,"type":"double"}],"type":"struct"},"type":"udt"}`
	const note = `"ml_attr":{"n":9007199254740993}`
	ctx := t.Context()
	h := defined(t, &action.Protocol{MinReaderVersion: 1, MinWriterVersion: 2}, nil, loggedField("p", point, note),
		loggedField("all", `{"type":"array","containsNull":true,"elementType":`+point+`}`, ""), loggedField("code", `"varchar(5)"`, ""))
	table := h.open()
	appendRows(t, table, `{"p":{"x":1},"all":[{"x":2}]},{"code":"a"}`)
	ok(table.SetProperties(ctx, map[string]string{"delta.columnMapping.mode": "name"}))(t)
	ok(table.AddColumns(ctx, ok(delta.ParseSchema("n int"))(t), nil))(t)
	renamed := ok(table.RenameColumn(ctx, "p", "q"))(t)
	logged := readCommit(t, table, renamed.Version).Metadata.SchemaString
	if strings.Count(logged, point) != 2 || !strings.Contains(logged, note) || !strings.Contains(logged, `"varchar(5)"`) {
		t.Errorf("the schema is %s", logged)
	}
	elsewhere, _ := memoryScope(t)
	alike := ok(delta.Create(ctx, elsewhere, latest(t, table).Schema(), &delta.CreateOptions{Properties: map[string]string{"delta.columnMapping.mode": "name"}}))(t)
	if logged := readCommit(t, alike, 0).Metadata.SchemaString; strings.Count(logged, point) != 2 {
		t.Errorf("a table with the same columns has the schema %s", logged)
	}
	appendRows(t, alike, `{"q":{"x":4},"all":[{"x":5}]}`)
	wantRows(t, latest(t, alike), nil, `{"q":{"x":4},"all":[{"x":5}]}`)
	appendRows(t, table, `{"q":{"x":3}}`)
	wantRows(t, latest(t, h.open()), nil, `{"q":{"x":1},"all":[{"x":2}]},{"code":"a"},{"q":{"x":3}}`)
	wantMessage(t, errorOf(table.RenameColumn(ctx, "q.x", "y")), "user-defined type")
	wider := readerOf(t, batchOf(t, ok(delta.ParseSchema("q struct<x:double,y:double>"))(t), `{"q":{"x":1,"y":2}}`))
	wantMessage(t, errorOf(table.Append(ctx, wider, &delta.WriteOptions{MergeSchema: true})), "user-defined type")
}

func TestAChangeOfAPropertyTouchesNothingElse(t *testing.T) {
	listing := func(features ...string) *action.Protocol {
		return &action.Protocol{MinReaderVersion: 3, MinWriterVersion: 7, ReaderFeatures: features, WriterFeatures: features}
	}
	oldest, x := &action.Protocol{MinReaderVersion: 1, MinWriterVersion: 1}, loggedField("x", `"long"`, "")
	for name, h := range map[string]*handLog{
		"a preview":                   defined(t, listing("variantType-preview"), nil, loggedField("v", `"variant"`, "")),
		"NOT NULL with no feature":    defined(t, listing("timestampNtz"), nil, strings.Replace(x, "true", "false", 1)),
		"a feed that is not on":       defined(t, oldest, map[string]string{"delta.enableChangeDataFeed": "true"}, x),
		"a mapping that is not on":    defined(t, oldest, map[string]string{"delta.columnMapping.mode": "name"}, x),
		"statistics of a lost column": defined(t, oldest, map[string]string{"delta.dataSkippingStatsColumns": "gone"}, x),
		"a change between texts": defined(t, listing("typeWidening"), nil,
			loggedField("s", `"string"`, `"delta.typeChanges":[{"fromType":"char(2)","toType":"varchar(5)"},{"fromType":"string","toType":"string collate UNICODE"}]`)),
	} {
		commit := readCommit(t, h.open(), ok(h.open().SetProperties(t.Context(), map[string]string{"team": "red"}))(t).Version)
		if want := h.metadata.Normal(); commit.Protocol != nil || commit.Metadata.SchemaString != want.SchemaString || len(commit.Metadata.Configuration) != len(want.Configuration)+1 {
			t.Errorf("%s: got %+v and %+v", name, commit.Protocol, commit.Metadata)
		}
	}
}

func TestSettingAPropertyAgainTurnsItsFeatureOn(t *testing.T) {
	feed := map[string]string{"delta.enableChangeDataFeed": "true"}
	h := defined(t, &action.Protocol{MinReaderVersion: 1, MinWriterVersion: 2}, feed, loggedField("x", `"long"`, ""))
	if ok(h.open().SetProperties(t.Context(), feed))(t); h.latest().Protocol().MinWriterVersion != 4 {
		t.Errorf("the protocol is %+v", h.latest().Protocol())
	}
}

func TestPropertiesAreStoredInTheirCanonicalSpelling(t *testing.T) {
	given, want := map[string]string{}, map[string]string{}
	for key, values := range map[string][2]string{
		"delta.appendOnly": {"True", "true"}, "delta.checkpointPolicy": {"V2", "v2"}, "delta.columnMapping.mode": {"NONE", "none"},
		"delta.isolationLevel": {"writeserializable", "WriteSerializable"}, "delta.checkpointInterval": {"+020", "20"},
		"delta.logRetentionDuration": {" 60  DAYS", "interval 60 days"}, "delta.deletedFileRetentionDuration": {"INTERVAL 1 week 2 days", "interval 9 days"},
		"delta.autoOptimize.optimizeWrite": {"TRUE", "true"}, "delta.autoOptimize.autoCompact": {"Auto", "auto"}, "delta.tuneFileSizesForRewrites": {"False", "false"},
	} {
		given[strings.ToUpper(key)], want[key] = values[0], values[1]
	}
	given["Team"], want["Team"] = "True", "True"
	scope, _ := memoryScope(t)
	if got := latest(t, create(t, scope, "x int", &delta.CreateOptions{Properties: given})).Properties(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestParquetFilesStateTheirCalendar(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "x int, day date", enabled("enableChangeDataFeed"))
	appendRows(t, table, `{"day":"1000-01-01"}`)
	ok(table.Update(t.Context(), []delta.Assignment{delta.Set("x", "1")}, "true"))(t)
	ok(table.Checkpoint(t.Context()))(t)
	names := filesIn(t, scope, ".parquet")
	for _, name := range names {
		footer := ok(file.NewParquetReader(bytes.NewReader(ok(scope.ReadFile(t.Context(), name))(t))))(t).MetaData()
		if version := footer.KeyValueMetadata().FindValue("org.apache.spark.version"); version == nil || *version < "3.1.0" {
			t.Errorf("%s has the keys %v", name, footer.KeyValueMetadata())
		}
	}
	if len(names) != 4 {
		t.Errorf("got %q, want two data files, one of changes and a checkpoint", names)
	}
	wantRows(t, latest(t, table), nil, `{"x":1,"day":"1000-01-01"}`)
}

func TestRestoreCannotPartitionAClusteredTable(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "x int, p int", &delta.CreateOptions{PartitionBy: []string{"p"}})
	ok(table.Replace(t.Context(), latest(t, table).Schema(), nil, &delta.ReplaceOptions{ClusterBy: []string{"p"}}))(t)
	wantMessage(t, errorOf(table.Restore(t.Context(), 0)), "VERSION AS OF")

	// A table that is both can still be altered.
	h := newHandLog(t, "x int, p int", &delta.CreateOptions{PartitionBy: []string{"p"}})
	h.commit(action.Commit{Protocol: protocolWith("domainMetadata", "clustering")})
	ok(h.open().SetComment(t.Context(), "both"))(t)
	wantMessage(t, errorOf(h.open().SetClustering(t.Context(), []string{"x"})), "partitioned")
}

func TestClusteringGivesOldFilesStatistics(t *testing.T) {
	eachWayToChange(t, "a int, s struct<b:int>", func(t *testing.T, table *delta.Table, _ bool) {
		ok(table.SetProperties(t.Context(), map[string]string{"delta.dataSkippingNumIndexedCols": "1"}))(t)
		appendRows(t, table, `{"a":1,"s":{"b":10}},{"a":2,"s":{"b":20}}`)
		appendRows(t, table, `{"a":3,"s":{"b":30}}`)
		ok(table.Delete(t.Context(), "a = 2"))(t)
		wantFeed(t, table, ok(table.SetClustering(t.Context(), []string{"s.b"}))(t).Version, "a")
		for _, where := range []string{"s.b = 10", "s.b = 30", "a = 3"} {
			if lines, report := scanWhere(t, latest(t, table), where); len(lines) != 1 || report.FilesSkippedByStats != 1 {
				t.Errorf("%s: %v, %+v", where, lines, report)
			}
		}
	})
}

func TestTheFieldsOfANullStructAreNull(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "s struct<t:struct<a:int not null>>, l array<struct<a:int not null>>", nil)
	for _, row := range []string{`{}`, `{"s":{}}`} {
		wantMessage(t, errorOf(table.Append(t.Context(), readerOf(t, batchOf(t, latest(t, table).Schema(), row)), nil)), `"s.t.a" is NOT NULL`)
	}
	appendRows(t, table, `{"s":{"t":{"a":1}},"l":[null]}`)
	wantMessage(t, errorOf(table.Update(t.Context(), []delta.Assignment{delta.Set("s", "NULL")}, "true")), `"s.t.a" is NOT NULL`)
	wantMessage(t, errorOf(table.AddColumns(t.Context(), ok(delta.ParseSchema("n struct<a:int not null>"))(t), nil)), "NOT NULL")
}
