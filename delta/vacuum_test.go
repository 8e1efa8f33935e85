package delta_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/format/manifest"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

const oneDay = 24 * time.Hour

var vacuumAtOnce = &delta.VacuumOptions{Retention: new(time.Duration(0)), AllowShortRetention: true}

// backdate makes every file below a folder look as if it was written long ago.
func backdate(t testing.TB, dir string, age time.Duration) {
	t.Helper()
	when := time.Now().Add(-age)
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		return os.Chtimes(path, when, when)
	}))
}

func removedAgo(add *action.Add, age time.Duration) *action.Remove {
	return add.Remove(time.Now().Add(-age).UnixMilli(), true)
}

// wantVacuumed checks a dry run, and that a real one deletes just the same.
func wantVacuumed(t *testing.T, table *delta.Table, opts delta.VacuumOptions, want ...string) {
	t.Helper()
	slices.Sort(want)
	before := filesIn(t, table.Scope(), "")
	for _, opts.DryRun = range []bool{true, false} {
		result := ok(table.Vacuum(t.Context(), &opts))(t)
		after := filesIn(t, table.Scope(), "")
		gone := slices.DeleteFunc(slices.Clone(before), func(name string) bool { return slices.Contains(after, name) })
		slices.Sort(gone)
		if !slices.Equal(result.Files, want) || result.Committed == opts.DryRun ||
			opts.DryRun && !slices.Equal(before, after) || !opts.DryRun && !slices.Equal(gone, want) {
			t.Fatalf("dry run %v: reported %q and deleted %q, want %q", opts.DryRun, result.Files, gone, want)
		}
	}
}

func TestVacuumJudgesTrackedFilesByTheLog(t *testing.T) {
	h := newHandLog(t, "id bigint", nil)
	live, young, old, undated := h.file(`{"id":1},{"id":2},{"id":3}`), h.file(`{"id":4}`), h.file(`{"id":5}`), h.file(`{"id":6}`)
	first, second, third := h.without(live, 0), h.without(live, 0, 1), h.without(live, 0, 2)
	h.add(first, young, old, undated)
	h.commit(action.Commit{Adds: []*action.Add{second}, Removes: []*action.Remove{removedAgo(first, 8*oneDay), removedAgo(old, 8*oneDay)}})
	h.commit(action.Commit{Adds: []*action.Add{third}, Removes: []*action.Remove{removedAgo(second, oneDay), removedAgo(young, 0), {Path: undated.Path}}})
	for _, name := range []string{"orphan.parquet", "_change_data/old.parquet"} {
		h.put(filepath.Join(h.dir, name), []byte("x"))
	}
	backdate(t, h.dir, 30*oneDay)
	backdate(t, filepath.Join(h.dir, old.Path), 0)
	for _, name := range []string{"staged.parquet", "_change_data/new.parquet"} {
		h.put(filepath.Join(h.dir, name), []byte("x"))
	}
	table := h.open()
	wantVacuumed(t, table, delta.VacuumOptions{}, old.Path, filepath.Base(h.vectorPath(first)), "orphan.parquet", "_change_data/old.parquet")
	wantRows(t, latest(t, table), nil, `{"id":2}`)
	start, end := readCommit(t, table, 4).Info, readCommit(t, table, 5).Info
	if start.Operation != "VACUUM START" || start.OperationMetrics["numFilesToDelete"] != "4" ||
		end.Operation != "VACUUM END" || end.OperationMetrics["numDeletedFiles"] != "4" || end.OperationParameters["status"] != "COMPLETED" {
		t.Errorf("history has %+v and %+v", start, end)
	}
}

func TestVacuumKeepsLiveFilesUnderEverySpelling(t *testing.T) {
	h := newHandLog(t, "id bigint", nil)
	for stored, logged := range map[string]string{
		"p=a b%3Ac%25/a+b.parquet": "p=a%20b%253Ac%2525/a+b.parquet",
		"absolute 1.parquet":       filepath.ToSlash(h.dir) + "/absolute%201.parquet",
		"url.parquet":              h.scope.Location().URL() + "/url.parquet",
		"dot.parquet":              "./dot.parquet",
		"p=A/case.parquet":         "p=a/case.parquet", // one folder on macOS
		"mounted.parquet":          "file:///mounted/elsewhere/mounted.parquet",
		"un%20escaped.parquet":     "un%20escaped.parquet",
		"target/linked.parquet":    "link/linked.parquet",
		"target.parquet":           "link.parquet",
	} {
		h.put(filepath.Join(h.dir, stored), []byte("x"))
		h.add(&action.Add{Path: logged, Size: 1})
	}
	if errors.Join(os.Symlink("target", filepath.Join(h.dir, "link")), os.Symlink("target.parquet", filepath.Join(h.dir, "link.parquet"))) != nil {
		t.Skip("no symbolic links")
	}
	h.put(filepath.Join(h.dir, "p=a b:c%", "a+b.parquet"), []byte("x"))
	backdate(t, h.dir, 30*oneDay)
	wantVacuumed(t, h.open(), delta.VacuumOptions{}, "p=a b:c%/a+b.parquet")
}

func TestVacuumLeavesHiddenFilesAndNestedTables(t *testing.T) {
	dir := t.TempDir()
	table := create(t, credentials.Local(dir), "id bigint, _p string", &delta.CreateOptions{PartitionBy: []string{"_p"}})
	appendRows(t, table, `{"id":1,"_p":"live"}`)
	temporary := "." + strings.Repeat("A", 26) + ".tmp"
	garbage := []string{"_p=gone/x.parquet", "_change_data/_p=gone/x.parquet", "notes/x.txt", temporary, "_p=live/" + temporary, "_delta_log/" + temporary}
	h := &handLog{t: t}
	for _, name := range append([]string{
		"_SUCCESS", ".x.crc", ".mine.tmp", "_other=1/x", ".git/x", "_levee/x", "_levee/copyinto/x", "_p=live/_x", "metadata/v1.json",
		"inner/A.parquet", "inner/_delta_log/00000000000000000000.json", "inner/p=1/x.parquet",
	}, garbage...) {
		h.put(filepath.Join(dir, name), []byte("x"))
	}
	must(t, os.MkdirAll(filepath.Join(dir, "_p=empty"), 0o700))
	backdate(t, dir, 30*oneDay)
	h.put(filepath.Join(dir, "."+strings.Repeat("B", 26)+".tmp"), []byte("being written"))
	wantVacuumed(t, table, *vacuumAtOnce, garbage...)
	for _, folder := range []string{"_p=gone", "_p=empty"} {
		if _, err := os.Stat(filepath.Join(dir, folder)); err == nil {
			t.Errorf("the empty folder %s is left", folder)
		}
	}
	wantRows(t, latest(t, table), nil, `{"id":1,"_p":"live"}`)
}

func TestVacuumOnAnObjectStore(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id bigint", nil)
	appendRows(t, table, `{"id":1}`)
	for _, name := range []string{"inner/A", "inner/_delta_log/0.json", "_hidden/x", "a/orphan"} {
		must(t, scope.Put(t.Context(), name, nil))
	}
	wantVacuumed(t, table, delta.VacuumOptions{})
	wantVacuumed(t, table, *vacuumAtOnce, "a/orphan")
	once := table.Once("job", 1)
	if first, again := ok(once.Vacuum(t.Context(), nil))(t), ok(once.Vacuum(t.Context(), nil))(t); !first.Committed || !again.Replayed {
		t.Errorf("got %+v, then %+v", first, again)
	}
}

func TestVacuumRefusals(t *testing.T) {
	h := newHandLog(t, "id bigint", nil)
	h.put(filepath.Join(h.dir, "orphan"), nil)
	backdate(t, h.dir, 30*oneDay)
	if _, err := h.open().Vacuum(t.Context(), &delta.VacuumOptions{Retention: new(time.Hour)}); !errors.Is(err, delta.ErrShortRetention) {
		t.Errorf("a short retention gave %v", err)
	}
	wantMessage(t, errorOf(h.open().Vacuum(t.Context(), &delta.VacuumOptions{Retention: new(-time.Hour), AllowShortRetention: true})), "negative")
	h.add(&action.Add{Path: "a/../orphan"})
	wantMessage(t, errorOf(h.open().Vacuum(t.Context(), nil)), "cannot tell which file")
	h.commit(action.Commit{Metadata: h.changed("delta.deletedFileRetentionDuration", "2 months")})
	wantMessage(t, errorOf(h.open().Vacuum(t.Context(), nil)), "deletedFileRetentionDuration")
	h.commit(action.Commit{Protocol: protocolWith("future")})
	wantMessage(t, errorOf(h.open().Vacuum(t.Context(), nil)), `"future"`)
	ok(h.scope.Stat(t.Context(), "orphan"))(t)
}

func TestVacuumWithALongRetentionFindsTombstonesThatCheckpointsDropped(t *testing.T) {
	h := newHandLog(t, "id bigint", nil)
	file := h.file(`{"id":1}`)
	h.add(file)
	backdate(t, h.dir, 90*oneDay)
	h.commit(action.Commit{Removes: []*action.Remove{removedAgo(file, 10*oneDay)}})
	h.date(2, time.Now().Add(-10*oneDay))
	table := h.open()
	ok(table.Checkpoint(t.Context()))(t)
	wantVacuumed(t, table, delta.VacuumOptions{Retention: new(20 * oneDay)})
	wantVacuumed(t, table, delta.VacuumOptions{}, file.Path)
}

func TestVacuumCollectsOnlyLedgersThatNoLoadCanNeed(t *testing.T) {
	h := newHandLog(t, "id bigint", nil)
	store := func(id int64, shared ...int64) {
		var segments []manifest.Segment
		for _, segment := range append(shared, id) {
			segments = append(segments, manifest.Segment{ID: segment, Entries: 1})
		}
		h.put(filepath.Join(h.dir, manifest.Name(id)), manifest.Encode(id, segments))
		h.put(filepath.Join(h.dir, manifest.SegmentName(id)), nil)
	}
	load := func(id int64, shared ...int64) {
		store(id, shared...)
		h.commit(action.Commit{Txns: []*action.Txn{{AppID: manifest.AppID, Version: id}}})
	}
	load(1)
	load(2)
	load(3, 2) // current until just now
	store(4)   // of a load that died
	backdate(t, h.dir, 30*oneDay)
	load(5)
	store(6, 5) // about to be committed
	table := h.open()
	wantVacuumed(t, table, *vacuumAtOnce, manifest.Name(1), manifest.SegmentName(1), manifest.Name(2), manifest.Name(4), manifest.SegmentName(4))

	backdate(t, h.dir, 20*oneDay)
	good := ok(h.scope.ReadFile(t.Context(), manifest.Name(5)))(t)
	h.put(filepath.Join(h.dir, manifest.Name(5)), []byte("damaged"))
	wantVacuumed(t, table, delta.VacuumOptions{})
	h.put(filepath.Join(h.dir, manifest.Name(5)), good)
	wantVacuumed(t, table, delta.VacuumOptions{}, manifest.SegmentName(2), manifest.Name(3), manifest.SegmentName(3), manifest.Name(6), manifest.SegmentName(6))
}

func TestVacuumBesideWriters(t *testing.T) {
	scope := credentials.Local(t.TempDir())
	table := create(t, scope, "id bigint, p int", &delta.CreateOptions{PartitionBy: []string{"p"}})
	rows := make([]string, 30)
	var writers sync.WaitGroup
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":%d,"p":%d}`, i, i)
		reader := readerOf(t, batchOf(t, latest(t, table).Schema(), rows[i]))
		writers.Go(func() {
			if _, err := table.Append(t.Context(), reader, nil); err != nil {
				t.Error(err)
			}
		})
		if i%5 == 0 {
			ok(ok(delta.Open(t.Context(), scope, nil))(t).Vacuum(t.Context(), nil))(t)
		}
	}
	writers.Wait()
	wantRows(t, latest(t, table), nil, strings.Join(rows, ","))
}

// Whenever a RESTORE comes during a VACUUM, it is refused or its files stay.
func TestVacuumAndRestoreRace(t *testing.T) {
	restored, refused := 0, 0
	for _, vacuumInterrupts := range []bool{false, true} {
		for at := 0; ; at++ {
			store, place := storage.NewMemory(), ok(storage.Parse("memory://lake/t"))(t)
			probe := storagetest.NewProbe(store)
			other := create(t, credentials.Allow(store, place), "id bigint", nil)
			appendRows(t, other, `{"id":1}`)
			ok(other.Truncate(t.Context()))(t)
			table := ok(delta.Open(t.Context(), credentials.Allow(probe, place), nil))(t)
			var restoreErr error
			outer := func(table *delta.Table) { ok(table.Vacuum(t.Context(), vacuumAtOnce))(t) }
			inner := func(table *delta.Table) { _, restoreErr = table.Restore(t.Context(), 1) }
			if vacuumInterrupts {
				outer, inner = inner, outer
			}
			raced := false
			probe.Reset()
			probe.Inject(func(call storagetest.Call) storagetest.Fault {
				if call.Index == at {
					raced = true
					inner(other)
				}
				return storagetest.Pass
			})
			if outer(table); !raced {
				break
			}
			if restoreErr == nil {
				restored++
				wantRows(t, latest(t, other), nil, `{"id":1}`)
			} else if refused++; !errors.Is(restoreErr, delta.ErrConflict) && !errors.Is(restoreErr, fs.ErrNotExist) {
				t.Fatal(restoreErr)
			}
		}
	}
	if restored == 0 || refused == 0 {
		t.Errorf("%d restored and %d refused", restored, refused)
	}
}
