package delta_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/test/traces"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

const (
	secret = "SECRET"
	// The subject has id 1, and is alone in a partition, or else the least in its file.
	subject = `{"id":1,"email":"SECRET@a","city":"SECRETville"}`
	second  = `{"id":2,"email":"b@b","city":"oslo"}`
	third   = `{"id":3,"email":"c@c","city":"oslo"}`
)

var erasureSetups = map[string]*delta.CreateOptions{
	"plain":   {},
	"vectors": {Properties: map[string]string{"delta.enableDeletionVectors": "true", "delta.enableChangeDataFeed": "true"}},
	"every feature": {PartitionBy: []string{"city"}, Properties: map[string]string{
		"delta.enableDeletionVectors": "true", "delta.enableChangeDataFeed": "true", "delta.enableRowTracking": "true", "delta.columnMapping.mode": "name",
		"delta.checkpointInterval": "2", "delta.checkpointPolicy": "v2", "delta.enableInCommitTimestamps": "true", "delta.checkpoint.writeStatsAsStruct": "true",
	}},
}

// An erasable is a local table of the subject and two others.
type erasable struct {
	*testing.T
	*delta.Table
	dir string
}

func newErasable(t *testing.T, opts *delta.CreateOptions) erasable {
	dir := t.TempDir()
	e := erasable{t, create(t, credentials.Local(dir), "id bigint, email string, city string", opts), dir}
	appendRows(t, e.Table, subject+","+second+","+third)
	return e
}

func (e erasable) reopened() *delta.Table { return ok(delta.Open(e.Context(), e.Scope(), nil))(e.T) }

func (e erasable) erase(where string) *delta.EraseResult {
	e.Helper()
	return ok(e.Erase(e.Context(), where))(e.T)
}

func (e erasable) wantNoTrace() {
	e.Helper()
	if found := traces.InFolder(e.T, e.dir, secret); found != nil {
		e.Errorf("the value is still in %q", found)
	}
}

func (e erasable) stage(rows string) *delta.Tx {
	tx := ok(e.reopened().Begin(e.Context()))(e.T)
	w := tx.NewWriter()
	must(e.T, errors.Join(w.Write(e.Context(), batchOf(e.T, tx.Snapshot().Schema(), rows)), w.Close(e.Context())))
	return tx
}

func wantErased(t *testing.T, err error, earliest int64) {
	t.Helper()
	if gone, is := errors.AsType[*delta.VersionError](err); !is || !gone.Erased || gone.Earliest != earliest {
		t.Errorf("got %v; want a version that was erased, before %d", err, earliest)
	}
}

func wantErasureConflict(t *testing.T, err error) {
	t.Helper()
	if conflict, is := errors.AsType[*delta.ConflictError](err); !is || conflict.Kind != delta.ConflictErasure {
		t.Errorf("got %v; want a conflict with the erasure", err)
	}
}

func TestEraseLeavesNoTrace(t *testing.T) {
	const byEmail = "email = 'SECRET@a'"
	vacuum := func(e erasable) {
		time.Sleep(2 * time.Millisecond)
		ok(e.Vacuum(e.Context(), &delta.VacuumOptions{Retention: new(time.Duration), AllowShortRetention: true}))(e.T)
	}
	for name, c := range map[string]struct {
		past  func(erasable)
		where string
		rows  int64
	}{
		"live":         {func(erasable) {}, byEmail, 1},
		"by partition": {func(erasable) {}, "city = 'SECRETville'", 1},
		"an earlier image": {func(e erasable) {
			ok(e.Update(e.Context(), []delta.Assignment{delta.Set("id", "9"), delta.Set("email", "'x'"), delta.Set("city", "'oslo'")}, "id = 1"))(e.T)
		}, "id = 9", 1},
		"deleted": {func(e erasable) { ok(e.Annotated("for SECRET").Delete(e.Context(), byEmail))(e.T) }, byEmail, 0},
		"deleted, compacted and checkpointed": {func(e erasable) {
			ok(e.Delete(e.Context(), byEmail))(e.T)
			ok(e.Optimize(e.Context(), nil))(e.T)
			ok(e.Checkpoint(e.Context()))(e.T)
		}, "id = 1", 0},
		"only in the log": {func(e erasable) {
			ok(e.Delete(e.Context(), byEmail))(e.T)
			ok(e.Optimize(e.Context(), nil))(e.T)
			vacuum(e)
		}, "id = 1", 0},
		"in a table that was replaced": {func(e erasable) {
			columns := ok(delta.ParseSchema("id bigint, email string, city string"))(e.T)
			ok(e.Replace(e.Context(), columns, readerOf(e.T, batchOf(e.T, columns, second+","+third)), nil))(e.T)
		}, byEmail, 0},
		"in a killed write": {func(e erasable) { e.stage(subject) }, byEmail, 1},
		"in a write that was cut off": {func(e erasable) {
			folder := filepath.Join(e.dir, "city=SECRETtown")
			must(e.T, errors.Join(os.Mkdir(folder, 0o777), os.WriteFile(filepath.Join(folder, ".AAAAAAAAAAAAAAAAAAAAAAAAAA.tmp"), []byte(secret), 0o666),
				os.WriteFile(filepath.Join(folder, "part-0.parquet"), []byte("PAR1 SECRET"), 0o666), os.WriteFile(filepath.Join(folder, ".part-0.parquet.crc"), nil, 0o666)))
		}, byEmail, 1},
		"in another engine's draft of a commit": {func(e erasable) {
			must(e.T, e.Scope().Put(e.Context(), "_delta_log/_commit_1.json.tmp", []byte(secret)))
		}, byEmail, 1},
		"after another erasure": {func(e erasable) {
			appendRows(e.T, e.Table, `{"id":4}`)
			e.erase("id = 4")
		}, byEmail, 1},
	} {
		for setup, opts := range erasureSetups {
			t.Run(name+"/"+setup, func(t *testing.T) {
				t.Parallel()
				e, ctx := newErasable(t, opts), t.Context()
				c.past(e)
				stale := e.reopened()
				if traces.InFolder(t, e.dir, secret) == nil {
					t.Fatal("the search finds nothing before")
				}
				r := ok(e.Annotated(secret).Erase(ctx, c.where))(t)
				if r.Rows != c.rows || !r.Committed || r.Resumed || r.LogEntries == 0 || r.FilesLeft+r.FilesOutside != 0 || r.Version != r.EarliestVersion+1 {
					t.Errorf("the receipt is %+v", r)
				}
				e.wantNoTrace()
				for _, table := range []*delta.Table{e.reopened(), stale} {
					wantRows(t, latest(t, table), nil, second+","+third)
					wantRows(t, ok(table.SnapshotAt(ctx, r.EarliestVersion))(t), nil, second+","+third)
					for version := range r.EarliestVersion {
						wantErased(t, errorOf(table.SnapshotAt(ctx, version)), r.EarliestVersion)
						wantErased(t, errorOf(table.Restore(ctx, version)), r.EarliestVersion)
						wantErased(t, errorOf(table.Changes(ctx, version, -1, nil)), r.EarliestVersion)
					}
					ok(table.Checkpoint(ctx))(t)
				}
				if again := e.erase(c.where); again.Committed || again.LogEntries != 0 || again.EarliestVersion != r.EarliestVersion {
					t.Errorf("a second erasure gave %+v", again)
				}
				vacuum(e)
				wantRows(t, latest(t, e.reopened()), nil, second+","+third)
				e.wantNoTrace()
			})
		}
	}
}

func TestEraseOfNothingKeepsTheHistory(t *testing.T) {
	for setup, opts := range erasureSetups {
		t.Run(setup, func(t *testing.T) {
			e := newErasable(t, opts)
			ok(e.Update(t.Context(), []delta.Assignment{delta.Set("email", "'z'")}, "id = 2"))(t)
			ok(e.Delete(t.Context(), "id = 3"))(t)
			running, files := e.stage(third), filesIn(t, e.Scope(), "")
			if r := e.erase("email = 'b@a'"); r.Committed || r.EarliestVersion != 0 || r.FilesLeft != 1 || !slices.Equal(files, filesIn(t, e.Scope(), "")) {
				t.Errorf("the receipt is %+v, and the files %q", r, filesIn(t, e.Scope(), ""))
			}
			ok(running.Commit(t.Context(), nil))(t)
			wantRows(t, ok(e.SnapshotAt(t.Context(), 1))(t), nil, subject+","+second+","+third)
		})
	}
}

func TestEraseFindsADroppedColumn(t *testing.T) {
	for _, where := range []string{"id = 1", "email = 'SECRET@a'"} {
		dir, ctx := t.TempDir(), t.Context()
		e := erasable{t, create(t, credentials.Local(dir), "id bigint, email string", &delta.CreateOptions{Properties: map[string]string{"delta.columnMapping.mode": "name"}}), dir}
		appendRows(t, e.Table, `{"id":1,"email":"SECRET@a"},{"id":2,"email":"b"}`)
		ok(e.DropColumns(ctx, []string{"email"}))(t)
		ok(e.AddColumns(ctx, ok(delta.ParseSchema("email string"))(t), nil))(t)
		rows := e.erase(where).Rows
		if left, _ := scanLines(t, latest(t, e.Table), nil); int64(len(left)) != 2-rows || (rows == 1) != (where == "id = 1") {
			t.Errorf("%s erased %d rows, and left %q", where, rows, left)
		}
		e.wantNoTrace()
	}
}

func TestEraseKeepsWhatHoldsNoRow(t *testing.T) {
	e, ctx := newErasable(t, erasureSetups["vectors"]), t.Context()
	ok(e.Once("job", 7).Append(ctx, readerOf(t, batchOf(t, latest(t, e.Table).Schema(), `{"id":4}`)), nil))(t)
	ok(e.Optimize(ctx, &delta.OptimizeOptions{ZOrderBy: []string{"email"}}))(t)
	history := func() (commits []delta.Commit) {
		for c, err := range e.reopened().History(ctx) {
			commits = append(commits, ok(c, err)(t))
		}
		slices.Reverse(commits)
		return commits
	}
	before := history()
	r := ok(e.Once("request", 1).Erase(ctx, "id = ?", 1))(t)
	if again := ok(e.Once("request", 1).Erase(ctx, "id = 2"))(t); !again.Replayed {
		t.Errorf("the replay gave %+v", again)
	}
	now := latest(t, e.reopened())
	if version, _ := now.AppVersion("job"); version != 7 {
		t.Errorf("the application is at version %d", version)
	}
	for f, err := range now.Files(ctx) {
		if sorted := ok(f, err)(t).SortedBy(); !slices.Equal(sorted, []string{"email"}) {
			t.Errorf("a file is sorted by %q", sorted)
		}
	}
	after := history()
	for i, c := range before {
		if got := after[i]; !got.Erased || got.Operation != c.Operation || got.Metrics != nil || got.Timestamp.Sub(c.Timestamp).Abs() > time.Second {
			t.Errorf("the history has %+v for %+v", got, c)
		}
	}
	cut := after[r.EarliestVersion]
	if got := ok(e.SnapshotAsOf(ctx, cut.Timestamp))(t).Version(); cut.Erased || cut.Parameters["id"] != r.ID || got != cut.Version {
		t.Errorf("the cut is %+v, and its time gives version %d", cut, got)
	}
	wantMessage(t, errorOf(e.SnapshotAsOf(ctx, before[1].Timestamp)), "before the earliest version")
	appendRows(t, e.Table, `{"id":5}`)
	changes := ok(e.Changes(ctx, r.EarliestVersion, -1, nil))(t)
	defer changes.Release()
	if !changes.Next() || changes.RecordBatch().NumRows() != 1 || changes.Next() || changes.Err() != nil {
		t.Errorf("the feed does not go on from the cut: %v", changes.Err())
	}
	wantMessage(t, errorOf(e.Once("levee.erasure.cut", 99).Truncate(ctx)), "Levee's own")
}

func TestEraseKeepsRowIDs(t *testing.T) {
	e := newErasable(t, &delta.CreateOptions{Properties: map[string]string{"delta.enableRowTracking": "true"}})
	first := readCommit(t, e.Table, 0)
	def := ok(tabledef.New(first.Protocol, first.Metadata))(t)
	r := e.erase("id = 1")
	if next := *readCommit(t, e.Table, appendRows(t, e.reopened(), `{"id":4}`).Version).Adds[0].BaseRowID; next != 5 {
		t.Errorf("the next row has the id %d, after three and two that moved", next)
	}
	var ids []int64
	for add, err := range ok(txlog.At(t.Context(), e.Scope(), r.Version))(t).Files(t.Context(), e.Scope()) {
		file := ok(datafile.Open(t.Context(), e.Scope(), ok(add, err)(t)))(t)
		for batch, err := range file.Batches(t.Context(), datafile.Project(def, nil, def.TrackingColumns()...), file.RowGroups()) {
			ids = append(ids, ok(batch, err)(t).Column(0).(*array.Int64).Values()...)
		}
	}
	if !slices.Equal(ids, []int64{1, 2}) {
		t.Errorf("the rows that stay have the ids %v", ids)
	}
}

func TestEraseBesideRunningWrites(t *testing.T) {
	e, ctx := newErasable(t, nil), t.Context()
	const fourth = `{"id":4,"email":"d@d","city":"oslo"}`
	innocent, matching, rebased := e.stage(fourth), e.stage(subject), e.stage(subject)
	streaming := ok(e.Scope().Create(ctx, "streaming.parquet"))(t)
	if r := e.erase("id = 1"); r.FilesLeft != 2 {
		t.Errorf("the receipt is %+v", r)
	}
	e.wantNoTrace()
	must(t, streaming.Close())
	appendRows(t, e.Table, `{"id":5}`)
	e.erase("id = 5") // which empties the first cut's commit
	wantErasureConflict(t, errorOf(matching.Commit(ctx, nil)))
	wantErasureConflict(t, rebased.Rebase(ctx))
	ok(innocent.Commit(ctx, nil))(t)
	wantRows(t, latest(t, e.reopened()), nil, second+","+third+","+fourth)
}

func TestAReceiptCountsHiddenFiles(t *testing.T) {
	e, ctx := newErasable(t, nil), t.Context()
	for _, name := range []string{"_temporary/0/part-0.parquet", "metadata/snap-1.avro", ".backup.json", "_temporary/0/.part-0.parquet.crc"} {
		must(t, e.Scope().Put(ctx, name, []byte(subject)))
	}
	must(t, e.Scope().Put(ctx, "_SUCCESS", nil))
	for range 2 { // the second finds no match
		if r := e.erase("id = 1"); r.FilesLeft != 3 {
			t.Errorf("the receipt is %+v", r)
		}
	}
}

func TestEraseDeletesOldStubs(t *testing.T) {
	e := newErasable(t, nil)
	first := e.erase("id = 1")
	then := time.Now().AddDate(0, -2, 0)
	for _, name := range filesIn(t, e.Scope(), ".json") {
		must(t, os.Chtimes(filepath.Join(e.dir, name), then, then))
	}
	r := e.erase("id = 2")
	if left := filesIn(t, e.Scope(), ".json"); !strings.HasSuffix(left[0], fmt.Sprintf("0%d.json", first.EarliestVersion)) {
		t.Errorf("the log has %q", left)
	}
	wantErased(t, errorOf(e.SnapshotAt(t.Context(), 0)), r.EarliestVersion)
	wantRows(t, latest(t, e.reopened()), nil, third)
}

func TestEraseRefusals(t *testing.T) {
	e, ctx := newErasable(t, erasureSetups["every feature"]), t.Context()
	var logged bytes.Buffer
	probe := storagetest.NewProbe(storage.NewLocal(e.Scope().Location()))
	failing := ok(delta.Open(ctx, credentials.Allow(probe, e.Scope().Location()), &delta.Options{Logger: slog.New(slog.NewTextHandler(&logged, nil))}))(t)
	probe.Inject(func(c storagetest.Call) storagetest.Fault {
		if strings.Contains(c.Location.String(), secret) {
			return storagetest.FailBefore
		}
		return storagetest.Pass
	})
	for want, err := range map[string]error{
		"predicate is empty":       errorOf(e.Erase(ctx, " ")),
		"nothing":                  errorOf(e.Erase(ctx, "nothing = 1")),
		"predicate fails on a row": errorOf(e.Erase(ctx, "CAST(email AS int) = 1")),
		"withheld":                 errorOf(failing.Erase(ctx, "email LIKE '%@a'")),
	} {
		if wantMessage(t, err, want); strings.Contains(fmt.Sprint(err, &logged), secret) {
			t.Errorf("a value is quoted: %v\n%s", err, &logged)
		}
	}
	ok(e.SetProperties(ctx, map[string]string{"delta.appendOnly": "true"}))(t)
	if _, err := e.Erase(ctx, "id = 1"); !errors.Is(err, delta.ErrAppendOnly) {
		t.Errorf("an append-only table gave %v", err)
	}
	wantRows(t, ok(e.SnapshotAt(ctx, 1))(t), nil, subject+","+second+","+third)
}

func TestEraseLeavesFilesOutsideTheFolder(t *testing.T) {
	ctx, root := t.Context(), credentials.Local(t.TempDir())
	source := create(t, ok(root.Sub("source"))(t), "id bigint, email string, city string", nil)
	appendRows(t, source, subject+","+second)
	clone := create(t, ok(root.Sub("clone"))(t), "id bigint, email string, city string", nil)
	commit := readCommit(t, source, 1)
	commit.Adds[0].Path = source.Scope().Location().URL() + "/" + commit.Adds[0].Path
	must(t, clone.Scope().Put(ctx, "_delta_log/00000000000000000001.json", ok(commit.Encode())(t)))
	if r := ok(clone.Erase(ctx, "id = 1"))(t); r.Rows != 1 || r.FilesOutside != 1 || r.FilesDeleted != 0 {
		t.Errorf("the receipt is %+v", r)
	}
	wantRows(t, latest(t, clone), nil, second)
	wantRows(t, latest(t, source), nil, subject+","+second)
}
