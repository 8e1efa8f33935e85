package delta_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func TestVersionsAndHistory(t *testing.T) {
	ctx := t.Context()
	scope, probe := memoryScope(t)
	if _, err := delta.Open(ctx, scope, nil); !errors.Is(err, delta.ErrNoTable) {
		t.Errorf("Open of nothing: %v", err)
	}
	rule := credentials.Rule{Principal: "etl", Location: scope.Location(), Action: credentials.Write}
	table := create(t, credentials.NewScope(credentials.Rules(probe, rule), "etl", scope.Location()), "id bigint, name string", nil)
	appendRows(t, table, `{"id":1,"name":"a"}`)
	if got := appendRows(t, table, `{"id":2},{"id":3}`); got.Version != 2 || got.Rows != 2 || got.Files != 1 || got.Bytes == 0 {
		t.Errorf("result %+v", got)
	}

	table = ok(delta.Open(ctx, scope, nil))(t)
	wantRows(t, ok(table.SnapshotAt(ctx, 0))(t), nil, ``)
	wantRows(t, ok(table.SnapshotAt(ctx, 1))(t), nil, `{"id":1,"name":"a"}`)
	wantRows(t, latest(t, table), &delta.ScanOptions{Columns: []string{"ID"}, Limit: 2}, `{"id":1},{"id":2}`)
	wantMessage(t, errorOf(latest(t, table).Scan(ctx, &delta.ScanOptions{Columns: []string{"x"}})), `no column "x"; the columns are id, name`)
	for _, version := range []int64{-1, 3} {
		if missing, is := errors.AsType[*delta.VersionError](errorOf(table.SnapshotAt(ctx, version))); !is || missing.Latest != 2 {
			t.Errorf("version %d: %v", version, missing)
		}
	}
	var history []string
	for c, err := range table.History(ctx) {
		must(t, err)
		history = append(history, fmt.Sprintf("%d %s %s %s", c.Version, c.Operation, c.User, c.Metrics["numOutputRows"]))
	}
	if want := []string{"2 WRITE etl 2", "1 WRITE etl 1", "0 CREATE TABLE etl "}; !slices.Equal(history, want) {
		t.Errorf("history %q, want %q", history, want)
	}
}

func TestCreateTwice(t *testing.T) {
	scope, _ := memoryScope(t)
	first := latest(t, create(t, scope, "a int", nil))
	if _, err := delta.Create(t.Context(), scope, first.Schema(), nil); !errors.Is(err, delta.ErrTableExists) {
		t.Errorf("got %v", err)
	}
	if again := latest(t, create(t, scope, "b date", &delta.CreateOptions{IfNotExists: true})); again.ID() != first.ID() {
		t.Errorf("IfNotExists gave table %s, want %s", again.ID(), first.ID())
	}
}

func TestLowestProtocol(t *testing.T) {
	for _, c := range []struct{ columns, property, want string }{
		{"a int not null", "delta.appendOnly=true", "{1 2 [] []}"},
		{"a int", "delta.enableChangeDataFeed=true", "{1 4 [] []}"},
		{"`a b` int", "owner=x", "{2 5 [] []}"},
		{"a array<timestamp_ntz>", "owner=x", "{3 7 [timestampNtz] [appendOnly invariants timestampNtz]}"},
		{"a timestamp_ntz", "delta.columnMapping.mode=id", "{3 7 [timestampNtz columnMapping] [appendOnly invariants timestampNtz columnMapping]}"},
	} {
		scope, _ := memoryScope(t)
		key, value, _ := strings.Cut(c.property, "=")
		table := create(t, scope, c.columns, &delta.CreateOptions{Properties: map[string]string{key: value}})
		if got := fmt.Sprint(*readCommit(t, table, 0).Protocol); got != c.want {
			t.Errorf("%s with %s: protocol %s, want %s", c.columns, c.property, got, c.want)
		}
	}
}

func TestBadDefinitions(t *testing.T) {
	for want, opts := range map[string]delta.CreateOptions{
		`partition column "x" is not among`:    {PartitionBy: []string{"x"}},
		`"s" cannot be of type array<int>`:     {PartitionBy: []string{"s"}},
		"named twice":                          {PartitionBy: []string{"a", "A"}},
		"must be one of true, false":           {Properties: map[string]string{"delta.appendOnly": "yes"}},
		"not one that Levee can set":           {Properties: map[string]string{"delta.apendOnly": "true"}},
		`like "interval 7 days"`:               {Properties: map[string]string{"delta.logRetentionDuration": "1 month"}},
		"not a column of the data files":       {Properties: map[string]string{"delta.dataSkippingStatsColumns": "a, z"}},
		"needs the property delta.columnMappi": {Properties: map[string]string{"delta.columnMapping.mode": "none"}},
	} {
		scope, probe := memoryScope(t)
		wantMessage(t, errorOf(delta.Create(t.Context(), scope, ok(delta.ParseSchema("a int, s array<int>, `b c` int"))(t), &opts)), want)
		if calls := probe.Calls(); len(calls) > 0 {
			t.Errorf("%s: the store was called: %v", want, calls)
		}
	}
}

func TestProperties(t *testing.T) {
	ctx := t.Context()
	scope, _ := memoryScope(t)
	table := create(t, scope, "a int", &delta.CreateOptions{Properties: map[string]string{"team": "x"}})
	appendRows(t, table, `{"a":1}`)
	ok(table.SetProperties(ctx, map[string]string{"DELTA.APPENDONLY": "true", "delta.columnMapping.mode": "name"}))(t)
	ok(table.UnsetProperties(ctx, []string{"team", "absent"}))(t)
	appendRows(t, table, `{"a":2}`)
	snapshot := latest(t, ok(delta.Open(ctx, scope, nil))(t))
	if got, want := fmt.Sprint(snapshot.Properties()), "map[delta.appendOnly:true delta.columnMapping.maxColumnId:1 delta.columnMapping.mode:name]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	wantRows(t, snapshot, nil, `{"a":1},{"a":2}`)
	wantMessage(t, errorOf(table.UnsetProperties(ctx, []string{"delta.columnMapping.mode"})), "cannot change from name to none")
}

func TestUnknownFeaturesAreRefusedByName(t *testing.T) {
	ctx := t.Context()
	scope, _ := memoryScope(t)
	table := create(t, scope, "a int", nil)
	appendRows(t, table, `{"a":1}`)
	must(t, scope.Put(ctx, "_delta_log/00000000000000000002.json", []byte(`{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["x"]}}`)))
	wantRows(t, latest(t, table), nil, `{"a":1}`)
	wantMessage(t, errorOf(table.Begin(ctx)), `cannot write a table with the feature "x"`)

	must(t, scope.Put(ctx, "_delta_log/00000000000000000003.json", []byte(`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["y"],"writerFeatures":["y"]}}`)))
	_, err := table.Snapshot(ctx)
	if wantMessage(t, err, `cannot read a table with the feature "y"`); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("%v is not ErrUnsupported", err)
	}
}

func TestRevocationBindsOpenHandles(t *testing.T) {
	ctx := t.Context()
	place, probe := memoryScope(t)
	revoked := false
	table := create(t, credentials.NewScope(credentials.AuthorizerFunc(func(_ context.Context, req credentials.Request) (credentials.Grant, error) {
		if revoked {
			return credentials.Grant{}, &credentials.DeniedError{Request: req, Reason: "revoked"}
		}
		return credentials.Grant{Store: probe}, nil
	}), "etl", place.Location()), "a int", nil)
	snapshot, tx := latest(t, table), ok(table.Begin(ctx))(t)

	revoked = true
	probe.Reset()
	errs := map[string]error{
		"Snapshot": errorOf(table.Snapshot(ctx)), "SnapshotAt": errorOf(table.SnapshotAt(ctx, 0)),
		"Scan": errorOf(snapshot.Scan(ctx, nil)), "Commit": errorOf(tx.Commit(ctx, nil)),
		"Append":        errorOf(table.Append(ctx, readerOf(t, batchOf(t, snapshot.Schema(), `{"a":1}`)), nil)),
		"SetProperties": errorOf(table.SetProperties(ctx, nil)), "Checkpoint": errorOf(table.Checkpoint(ctx)),
		"Create": errorOf(delta.Create(ctx, table.Scope(), snapshot.Schema(), nil)), "History": nil,
	}
	for _, err := range table.History(ctx) {
		errs["History"] = err
	}
	for call, err := range errs {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: %v", call, err)
		}
	}
	if calls := probe.Calls(); len(calls) > 0 {
		t.Errorf("the store was called: %v", calls)
	}
}

func TestCheckpointsReplaceTheLog(t *testing.T) {
	ctx := t.Context()
	scope, _ := memoryScope(t)
	table := create(t, scope, "a int, p string", &delta.CreateOptions{PartitionBy: []string{"p"}})
	stale := ok(delta.Open(ctx, scope, nil))(t)
	var rows []string
	for i := range 22 {
		rows = append(rows, fmt.Sprintf(`{"a":%d,"p":"%d"}`, i, i%3))
		appendRows(t, table, rows[i])
	}
	if got := filesIn(t, scope, ".checkpoint.parquet"); len(got) != 2 {
		t.Fatalf("checkpoints %q, want those of versions 10 and 20", got)
	}
	for version := range 20 {
		must(t, scope.Delete(ctx, fmt.Sprintf("_delta_log/%020d.json", version)))
	}
	if got := appendRows(t, stale, `{"a":99}`); got.Version != 23 {
		t.Errorf("a stale handle wrote version %d, want 23", got.Version)
	}
	wantRows(t, latest(t, ok(delta.Open(ctx, scope, nil))(t)), nil, strings.Join(rows, ",")+`,{"a":99}`)
}

func TestANewTableNeedsItsOwnFolder(t *testing.T) {
	ctx, schema := t.Context(), ok(delta.ParseSchema("a int"))(t)
	lake, _ := memoryScope(t)
	create(t, ok(lake.Sub("t"))(t), "a int", nil)
	wantMessage(t, errorOf(delta.Create(ctx, lake, schema, nil)), `this one holds "t/_delta_log`)
	wantMessage(t, errorOf(delta.Create(ctx, ok(lake.Sub("t/_delta_log/x"))(t), schema, nil)), "inside the log")

	folder, _ := memoryScope(t)
	must(t, folder.Put(ctx, "notes.csv", nil))
	wantMessage(t, errorOf(ok(delta.Prepare(ctx, folder, schema, nil))(t).Begin(ctx)), `this one holds "notes.csv"`)
}
