package delta_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage/storagetest"
)

type tick struct{ ID int64 }

func sourceAt(partition string, offset int64) delta.SourcePosition {
	return delta.SourcePosition{Partition: partition, Offset: offset}
}

// openStream gives a Stream that commits only when it is asked to, unless the options say otherwise.
func openStream(t testing.TB, table *delta.Table, opts delta.StreamOptions) *delta.Stream {
	t.Helper()
	if opts.Interval == 0 {
		opts.Interval = time.Hour
	}
	s := ok(table.OpenStream(t.Context(), "job", &opts))(t)
	t.Cleanup(func() { _ = s.Close(t.Context()) })
	return s
}

func sendTick(t testing.TB, s *delta.Stream, id int64) error {
	return delta.StreamRows(t.Context(), s, []tick{{id}}, sourceAt("p", id))
}

func arrowRows(t testing.TB, columns, rows string) array.RecordReader {
	return readerOf(t, batchOf(t, ok(delta.ParseSchema(columns))(t), rows))
}

func wantPositions(t testing.TB, s *delta.Stream, want map[string]int64) {
	t.Helper()
	if got := s.Positions(); !maps.Equal(got, want) {
		t.Errorf("the positions are %v, want %v", got, want)
	}
}

// wantTicks expects each id from 1 to last, once.
func wantTicks(t testing.TB, table *delta.Table, last int64) {
	t.Helper()
	var got, want []int64
	for row, err := range delta.ScanRows[tick](t.Context(), latest(t, table), nil) {
		got = append(got, ok(row, err)(t).ID)
	}
	for id := range last {
		want = append(want, id+1)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the table has %d rows, %.200s; want 1 to %d", len(got), fmt.Sprint(got), last)
	}
}

func TestAStreamRestartsFromItsPositions(t *testing.T) {
	scope, _ := memoryScope(t)
	ctx := t.Context()
	table := ok(delta.Prepare(ctx, scope, ok(delta.SchemaOf[tick]())(t), &delta.CreateOptions{
		Properties: map[string]string{"delta.setTransactionRetentionDuration": "interval 0 seconds"},
	}))(t)
	var acknowledged map[string]int64
	s := openStream(t, table, delta.StreamOptions{OnCommit: func(_ delta.WriteResult, at map[string]int64) { acknowledged = at }})
	must(t, sendTick(t, s, 1))
	must(t, s.Write(ctx, arrowRows(t, "id int", `{"id":2}`), sourceAt("p", 1), sourceAt("a/b", -7)))
	wantPositions(t, s, nil)
	must(t, s.Flush(ctx))
	must(t, s.Write(ctx, nil, sourceAt("idle", 5)))
	must(t, errors.Join(s.Close(ctx), s.Close(ctx), s.Flush(ctx)))
	if err := sendTick(t, s, 3); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("a write after Close gives %v", err)
	}
	time.Sleep(2 * time.Millisecond)
	ok(table.Checkpoint(ctx))(t)

	table = ok(delta.Open(ctx, scope, nil))(t)
	s = openStream(t, table, delta.StreamOptions{})
	wantPositions(t, s, map[string]int64{"p": 1, "a/b": -7, "idle": 5})
	wantPositions(t, s, acknowledged)
	other := ok(table.OpenStream(ctx, "job/offset", nil))(t)
	wantPositions(t, other, nil)
	must(t, other.Close(ctx))

	must(t, sendTick(t, s, 3))
	wantMessage(t, sendTick(t, s, 3), `partition "p" has reached offset 3 already`)
	wantMessage(t, sendTick(t, s, 4), "reached offset 3")
	wantMessage(t, s.Close(ctx), "reached offset 3")
	wantTicks(t, table, 3)
	wantMessage(t, sendTick(t, openStream(t, table, delta.StreamOptions{}), 2), "goes back from offset 3 to 2")
	wantMessage(t, errorOf(table.OpenStream(ctx, "", nil)), "empty")
	wantMessage(t, errorOf(table.Once("a", 1).OpenStream(ctx, "job", nil)), "Once")
}

func TestAStreamCommitsByRowsBytesOrTime(t *testing.T) {
	for _, opts := range []delta.StreamOptions{{Rows: 100}, {Bytes: 800}, {Interval: time.Millisecond}} {
		scope, _ := memoryScope(t)
		committed := make(chan int64, 1)
		opts.OnCommit = func(r delta.WriteResult, _ map[string]int64) { committed <- r.Rows }
		must(t, delta.StreamRows(t.Context(), openStream(t, create(t, scope, "id bigint", nil), opts), make([]tick, 100)))
		if rows := <-committed; rows != 100 {
			t.Errorf("%+v: %d rows", opts, rows)
		}
	}
}

func TestAFullStreamPushesBack(t *testing.T) {
	scope, _ := memoryScope(t)
	release := make(chan struct{})
	table := create(t, scope, "id bigint", &delta.CreateOptions{Options: delta.Options{BeforeCommit: func(_ context.Context, e delta.CommitEvent) error {
		if e.Operation == "STREAMING UPDATE" {
			<-release
		}
		return nil
	}}})
	s := openStream(t, table, delta.StreamOptions{Bytes: 1})
	must(t, errors.Join(sendTick(t, s, 1), sendTick(t, s, 2))) // one in flight, and the next
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := delta.StreamRows(brief, s, []tick{{3}}, sourceAt("p", 3)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a third write gives %v", err)
	}
	close(release)
	must(t, errors.Join(sendTick(t, s, 3), s.Close(t.Context())))
	wantTicks(t, table, 3)
}

func TestAReplacedStreamIsFenced(t *testing.T) {
	for _, inARace := range []bool{false, true} {
		scope, _ := memoryScope(t)
		var newer *delta.Stream
		replace := func() { newer = openStream(t, ok(delta.Open(t.Context(), scope, nil))(t), delta.StreamOptions{}) }
		table := create(t, scope, "id bigint", &delta.CreateOptions{Options: delta.Options{BeforeCommit: func(_ context.Context, e delta.CommitEvent) error {
			if inARace && e.Parameters["epochId"] == "2" {
				replace()
			}
			return nil
		}}})
		old := openStream(t, table, delta.StreamOptions{})
		must(t, errors.Join(sendTick(t, old, 1), old.Flush(t.Context()), sendTick(t, old, 2)))
		if !inARace {
			replace()
		}
		for _, err := range []error{old.Flush(t.Context()), sendTick(t, old, 3), old.Close(t.Context())} {
			if !errors.Is(err, delta.ErrFenced) {
				t.Errorf("the old writer gets %v", err)
			}
		}
		wantPositions(t, newer, map[string]int64{"p": 1})
		must(t, errors.Join(sendTick(t, newer, 2), newer.Close(t.Context())))
		wantTicks(t, table, 2)
	}
}

func TestAStreamSurvivesEachFailureOfStorage(t *testing.T) {
	for _, fault := range []storagetest.Fault{storagetest.FailBefore, storagetest.FailAfter} {
		for call, reached := 0, true; reached; call++ {
			scope, probe := memoryScope(t)
			table := create(t, scope, "id bigint", nil)
			job := func() error {
				s, err := table.OpenStream(t.Context(), "job", &delta.StreamOptions{Rows: 1})
				if err != nil {
					return err
				}
				for id := s.Positions()["p"] + 1; id <= 2 && sendTick(t, s, id) == nil; id++ {
				}
				return s.Close(t.Context())
			}
			probe.Reset()
			probe.FailAt(call, fault)
			err := job()
			reached = len(probe.Calls()) > call
			if probe.Inject(nil); err != nil {
				must(t, job())
			}
			wantTicks(t, table, 2)
		}
	}
}

func TestAStreamSettlesAnUnknownOutcome(t *testing.T) {
	for _, fault := range []storagetest.Fault{storagetest.FailBefore, storagetest.FailAfter} {
		t.Run(fmt.Sprint(fault), func(t *testing.T) {
			t.Parallel()
			scope, probe := memoryScope(t)
			table, rows := create(t, scope, "id bigint", nil), int64(0)
			s := openStream(t, table, delta.StreamOptions{OnCommit: func(r delta.WriteResult, _ map[string]int64) { rows += r.Rows }})
			var puts, reads atomic.Int64
			probe.Inject(func(c storagetest.Call) storagetest.Fault {
				if isCommit := strings.HasSuffix(c.Location.String(), "02.json"); isCommit && c.Op == "PutIfAbsent" && puts.Add(1) <= 4 {
					return fault
				} else if isCommit && c.Op != "PutIfAbsent" && puts.Load() > 0 && reads.Add(1) <= 4 {
					return storagetest.FailBefore
				}
				return storagetest.Pass
			})
			must(t, errors.Join(sendTick(t, s, 1), s.Flush(t.Context()), sendTick(t, s, 2), s.Close(t.Context())))
			if wantTicks(t, table, 2); rows != 2 || puts.Load() < 4 {
				t.Errorf("OnCommit heard of %d rows, after %d puts", rows, puts.Load())
			}
		})
	}
}

func TestConcurrentWritesToAStream(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id bigint", nil)
	s := openStream(t, table, delta.StreamOptions{Rows: 25})
	var writers sync.WaitGroup
	for w := range int64(4) {
		writers.Go(func() {
			for n := range int64(200) {
				id, at := n*4+w+1, sourceAt(fmt.Sprint(w), n+1)
				err := error(nil)
				if n%3 == 0 {
					err = s.Write(t.Context(), arrowRows(t, "id bigint", fmt.Sprintf(`{"id":%d}`, id)), at)
				} else {
					err = delta.StreamRows(t.Context(), s, []*tick{{id}}, at)
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	must(t, s.Close(t.Context()))
	wantTicks(t, table, 800)
	for version := range latest(t, table).Version() {
		snapshot, read := ok(table.SnapshotAt(t.Context(), version))(t), int64(0)
		for w := range 4 {
			offset, _ := snapshot.AppVersion(fmt.Sprint("levee.stream/job/offset/", w))
			read += offset
		}
		if rows, _ := scanLines(t, snapshot, nil); int64(len(rows)) != read {
			t.Errorf("version %d has %d rows, and positions for %d", version, len(rows), read)
		}
	}
}

func TestAStreamsSchemaGrows(t *testing.T) {
	type newer struct {
		ID       int64
		UserName string
	}
	scope, _ := memoryScope(t)
	ctx, raced := t.Context(), false
	addColumn := func(column string) {
		ok(ok(delta.Open(ctx, scope, nil))(t).AddColumns(ctx, ok(delta.ParseSchema(column))(t), nil))(t)
	}
	table := create(t, scope, "id bigint", &delta.CreateOptions{Options: delta.Options{BeforeCommit: func(_ context.Context, e delta.CommitEvent) error {
		if e.Operation == "STREAMING UPDATE" && !raced {
			raced = true
			addColumn("theirs int")
		}
		return nil
	}}})
	s := openStream(t, table, delta.StreamOptions{MergeSchema: true})
	must(t, errors.Join(
		sendTick(t, s, 1), s.Write(ctx, arrowRows(t, "user_name string, id int", `{"id":2,"user_name":"a"}`)),
		delta.StreamRows(ctx, s, []newer{{3, "b"}}), s.Flush(ctx),
		sendTick(t, s, 4), s.Write(ctx, arrowRows(t, "id int, more struct<x:int>", `{"id":5,"more":{"x":1}}`)), s.Close(ctx)))

	s = openStream(t, table, delta.StreamOptions{})
	addColumn("late int")
	must(t, s.Write(ctx, arrowRows(t, "id int, late int", `{"id":6,"late":1}`)))
	wantMessage(t, s.Write(ctx, arrowRows(t, "unknown int", `{"unknown":1}`)), `column "unknown" is not in the table`)
	wantMessage(t, s.Close(ctx), "unknown")
	wantRows(t, latest(t, table), nil, `{"id":1},{"id":2,"user_name":"a"},{"id":3,"user_name":"b"},{"id":4},{"id":5,"more":{"x":1}},{"id":6,"late":1}`)
}

func TestBadRowsOfAStream(t *testing.T) {
	type reading struct {
		ID     int64
		Name   *string
		On     bool
		Tags   map[string][]int64
		Levels []int64
	}
	const columns = "id int, name string NOT NULL, `on` boolean, tags map<string,array<int>>, levels array<int>"
	scope, _ := memoryScope(t)
	ctx, name := t.Context(), new("n")
	table := create(t, scope, columns, &delta.CreateOptions{PartitionBy: []string{"name"}, Constraints: map[string]string{"positive": "id > 0"}})
	var bad []string
	s := openStream(t, table, delta.StreamOptions{OnBadRow: func(row delta.BadRow) error {
		if r, isStruct := row.Struct.(reading); isStruct {
			bad = append(bad, fmt.Sprint(r.ID, " ", row.Column, " ", errors.Is(row.Err, delta.ErrConstraint)))
		} else {
			bad = append(bad, fmt.Sprint(row.Batch.Column(0), " ", row.Column))
		}
		return nil
	}})
	must(t, delta.StreamRows(ctx, s, []reading{{ID: 1, Name: name, Levels: []int64{1}}}))
	must(t, delta.StreamRows(ctx, s, []reading{
		{ID: 7, Name: name, On: true, Tags: map[string][]int64{"a": {1}}, Levels: []int64{2, 1 << 40}},
		{ID: 2, Name: name, Tags: map[string][]int64{"b": {2}}}, {ID: -1, Name: name}, {ID: 8}, {ID: 9, Name: new("")},
	}, sourceAt("p", 1)))
	must(t, s.Write(ctx, arrowRows(t, "id bigint, name string", `{"id":5000000000,"name":"n"},{"id":3,"name":"n"},{"id":-2,"name":"n"}`)))
	must(t, s.Flush(ctx))
	must(t, delta.StreamRows(ctx, s, []reading{{ID: -3, Name: name}}, sourceAt("p", 2)))
	must(t, s.Close(ctx))
	wantPositions(t, s, map[string]int64{"p": 2})
	want := []string{"7 levels.element false", "[5000000000] id", "-1 id true", "8 name true", "9 name false", "[-2] id", "-3 id true"}
	if !slices.Equal(bad, want) {
		t.Errorf("the bad rows are %q, want %q", bad, want)
	}
	const rows = `{"id":1,"name":"n","on":false,"levels":[1]},{"id":2,"name":"n","on":false,"tags":[{"key":"b","value":[2]}]},{"id":3,"name":"n"}`
	wantRows(t, latest(t, table), nil, rows)

	s = openStream(t, table, delta.StreamOptions{OnBadRow: func(delta.BadRow) error { return nil }})
	must(t, sendTick(t, s, 3))
	wantMessage(t, s.Close(ctx), `"name" is NOT NULL`)

	refuse := func(delta.BadRow) error { return &delta.ConflictError{Subject: "row 1"} }
	for _, callback := range []func(delta.BadRow) error{nil, refuse} {
		for _, id := range []int64{-1, 1 << 40} {
			s = openStream(t, table, delta.StreamOptions{OnBadRow: callback})
			_ = delta.StreamRows(ctx, s, []reading{{ID: id, Name: name}, {ID: 4, Name: name}}, sourceAt("p", 3))
			wantMessage(t, s.Close(ctx), "row 1")
			wantPositions(t, s, map[string]int64{"p": 2})
		}
	}
	wantRows(t, latest(t, table), nil, rows)
}
