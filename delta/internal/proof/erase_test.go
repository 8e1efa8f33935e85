package proof_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/traces"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

// The row to erase has this id, which Parquet's plain encoding spells as secretBytes.
const (
	secretID    = 0x54455243455321
	secretBytes = "!SECRET"
)

var (
	subject   = fmt.Sprint("id = ", secretID)
	survivors = []row{{1, 1, 10, null}, {2, 1, 20, null}, {3, 2, 30, null}}
	// Neither lets its log expire, as no table does that has writers who may stall.
	erasable = []setup{{name: "plain"}, {
		name: "every feature", partitioned: true, vectors: true, mapping: true, tracked: true, feed: true,
		properties: map[string]string{"delta.checkpointInterval": "2", "delta.checkpointPolicy": "v2", "delta.enableInCommitTimestamps": "true"},
	}}
)

// fillWithSubject leaves the row in a live file, in earlier ones, in a partition's name and in a predicate.
func fillWithSubject(t *testing.T, s setup, scope *credentials.Scope) {
	table, ctx := s.create(t, scope), t.Context()
	must(table.Append(ctx, readerOf(baseColumns, row{secretID, secretID, 1}, survivors[0]), nil))(t)
	must(table.Update(ctx, []delta.Assignment{delta.Set("part", "1")}, subject))(t)
	must(table.Append(ctx, readerOf(baseColumns, survivors[1:]...), nil))(t)
	must(table.Optimize(ctx, nil))(t)
}

func tracesIn(t *testing.T, scope *credentials.Scope) (found []string) {
	for obj, err := range scope.List(t.Context(), "", &storage.ListOptions{Recursive: true}) {
		name, _ := scope.Location().Rel(must(obj, err)(t).Location)
		data := must(scope.ReadFile(t.Context(), name))(t)
		if traces.Holds(t, name, data, secretBytes) || traces.Holds(t, name, data, fmt.Sprint(secretID)) {
			found = append(found, name)
		}
	}
	return found
}

func wantErased(t *testing.T, scope *credentials.Scope, rest []row) {
	t.Helper()
	now := latest(t, open(t, scope))
	wantRows(t, now, "", rest)
	checkChecksum(t, scope, now)
	if found := tracesIn(t, scope); found != nil {
		t.Fatalf("the row is still in %q", found)
	}
}

func TestEachStorageCallOfAnErasureFails(t *testing.T) {
	outages := outages
	if testing.Short() {
		outages = outages[:1]
	}
	for _, s := range erasable {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				ctx, original := t.Context(), storage.NewMemory()
				fillWithSubject(t, s, scopeOn(t, original))
				var past [][]row
				for table, v := open(t, scopeOn(t, original)), int64(0); v <= latest(t, table).Version(); v++ {
					past = append(past, must(scanRows(t, must(table.SnapshotAt(ctx, v))(t), ""))(t))
				}
				tr := &trial{original: original}
				probe, table := tr.start(t)
				whole, calls := must(table.Erase(ctx, subject))(t), len(probe.Calls())
				for _, o := range outages {
					for index := range calls {
						t.Logf("call %d meets %+v", index, o)
						probe, table := tr.start(t)
						probe.Inject(o.at(index))
						r, err := table.Erase(ctx, subject)
						probe.Reset()
						table = open(t, table.Scope())
						for v, want := range past { // as it was, or not at all
							if old, err := table.SnapshotAt(ctx, int64(v)); err == nil {
								if got, err := scanRows(t, old, ""); err == nil && !slices.Equal(got, want) {
									t.Fatalf("version %d has %v; want %v", v, got, want)
								}
							}
						}
						if err != nil {
							if !errors.Is(err, storagetest.ErrInjected) && !errors.Is(err, delta.ErrOutcomeUnknown) {
								t.Fatalf("the error hides its cause: %v", err)
							}
							must(scanRows(t, latest(t, table), ""))(t)
							r = must(table.Erase(ctx, subject))(t)
						}
						if r.Rows != 1 || r.FilesDeleted != whole.FilesDeleted || r.BytesDeleted != whole.BytesDeleted || r.LogEntries != r.EarliestVersion {
							t.Fatalf("after %v the receipt is %+v; want the counts of %+v", err, r, whole)
						}
						wantErased(t, table.Scope(), survivors)
					}
				}
			})
		})
	}
}

// A rival does something to the table of fillWithSubject. If it succeeds, the others' rows are as it says.
var rivals = []struct {
	name string
	run  func(context.Context, *delta.Table) error
	rows []row
}{
	{"append", func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Append(ctx, readerOf(baseColumns, row{4, 1, 40}), nil))
	}, append(survivors[:3:3], row{4, 1, 40, null})},
	{"update", func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Update(ctx, []delta.Assignment{delta.Set("n", "0")}, "id <> 3"))
	}, []row{{1, 1, 0, null}, {2, 1, 0, null}, survivors[2]}},
	{"z-order", func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Optimize(ctx, &delta.OptimizeOptions{ZOrderBy: []string{"n"}}))
	}, survivors},
	{"restore", func(ctx context.Context, t *delta.Table) error { return errorOf(t.Restore(ctx, 1)) }, survivors[:1]},
	{"checkpoint", func(ctx context.Context, t *delta.Table) error { return errorOf(t.Checkpoint(ctx)) }, survivors},
	{"vacuum", func(ctx context.Context, t *delta.Table) error { return errorOf(t.Vacuum(ctx, nil)) }, survivors},
	{"erase", func(ctx context.Context, t *delta.Table) error { return errorOf(t.Erase(ctx, "id = 2")) }, []row{survivors[0], survivors[2]}},
}

// One of the two runs whole before each storage call of the other.
func TestErasureRacesAtEachStorageCall(t *testing.T) {
	erase := func(ctx context.Context, t *delta.Table) error { return errorOf(t.Erase(ctx, subject)) }
	for _, s := range erasable {
		for _, rival := range rivals {
			t.Run(s.name+"/"+rival.name, func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					ctx, original := t.Context(), storage.NewMemory()
					fillWithSubject(t, s, scopeOn(t, original))
					runs := []func(context.Context, *delta.Table) error{erase, rival.run}
					for stalls := range runs {
						for index, reached := 0, true; reached; index++ {
							t.Logf("operation %d stalls at call %d", stalls, index)
							store, errs := copyOf(t, original), make([]error, 2)
							probe := storagetest.NewProbe(store)
							stalled, other := open(t, scopeOn(t, probe)), open(t, scopeOn(t, store))
							probe.Reset()
							reached = false
							probe.Inject(func(c storagetest.Call) storagetest.Fault {
								if c.Index == index {
									reached, errs[1-stalls] = true, runs[1-stalls](ctx, other)
								}
								return storagetest.Pass
							})
							if errs[stalls] = runs[stalls](ctx, stalled); !reached {
								break
							}
							want := rival.rows
							if errs[0] != nil || errs[1] != nil && (rival.name == "append" || rival.name == "erase") {
								t.Fatal(errs)
							} else if errs[1] != nil {
								want = survivors
							}
							wantErased(t, other.Scope(), want)
							must(stalled.Checkpoint(ctx))(t)
							wantErased(t, other.Scope(), want)
							if testing.Short() {
								index += 4
							}
						}
					}
				})
			})
		}
	}
}

func TestErasuresBesideWritersOnDisk(t *testing.T) {
	scope := credentials.Local(t.TempDir())
	fillWithSubject(t, erasable[1], scope)
	const writers = 3
	var erased atomic.Bool
	written := make([][]row, writers)
	group, ctx := errgroup.WithContext(t.Context())
	for w := range int64(writers) {
		table := open(t, scope)
		group.Go(func() error {
			for i := int64(0); !erased.Load() && i < 100; i++ {
				next := row{1000*(w+1) + i, 7, 0, null}
				if _, err := table.Append(ctx, readerOf(baseColumns, next), nil); err != nil {
					return err
				}
				written[w] = append(written[w], next)
			}
			return nil
		})
	}
	table := open(t, scope)
	group.Go(func() error {
		defer erased.Store(true)
		return errors.Join(errorOf(table.Erase(ctx, subject)), errorOf(table.Erase(ctx, "id = 1")), errorOf(table.Erase(ctx, "id = 2")))
	})
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	wantErased(t, scope, append(slices.Concat(written...), survivors[2]))
}

// The rival gives another file a deletion vector before each try at a commit.
func TestABusyTableCannotHoldAnErasureOff(t *testing.T) {
	const files = 30
	ctx, scope := t.Context(), scopeOn(t, storage.NewMemory())
	rival := erasable[1].create(t, scope)
	var rows, rest []row
	for i := range int64(files) {
		rows, rest = append(rows, row{secretID, i, 0}, row{i, i, 1}, row{i, i, 2}), append(rest, row{i, i, 1, null}, row{i, i, 2, null})
	}
	must(rival.Append(ctx, readerOf(baseColumns, rows...), nil))(t)
	var tries, changes int64
	table := must(delta.Open(ctx, scope, &delta.Options{BeforeCommit: func(_ context.Context, c delta.CommitEvent) error {
		if tries++; tries%3 == 0 || c.Operation != "ERASE" { // it wins one race in three
			return nil
		}
		if changes++; changes == files {
			return errors.New("it makes no progress")
		}
		rest = slices.DeleteFunc(rest, func(r row) bool { return r == row{changes, changes, 1, null} })
		return errorOf(rival.Delete(ctx, "id = ? AND n = 1", changes))
	}}))(t)
	if r := must(table.Erase(ctx, subject))(t); r.Rows != files || r.Resumed || changes > 4 {
		t.Errorf("after %d changes the receipt is %+v", changes, r)
	}
	wantErased(t, scope, rest)
}
