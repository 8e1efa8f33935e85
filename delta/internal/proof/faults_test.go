package proof_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

var (
	plain = setup{name: "plain", properties: map[string]string{"delta.logRetentionDuration": "interval 0 seconds"}}
	full  = setup{name: "every feature", partitioned: true, vectors: true, mapping: true, tracked: true, feed: true, properties: map[string]string{
		"delta.checkpointInterval": "2", "delta.checkpointPolicy": "v2", "delta.enableInCommitTimestamps": "true",
		"delta.logRetentionDuration": "interval 0 seconds",
	}}
)

func someRows() array.RecordReader { return readerOf(baseColumns, row{1, 1, 50}, row{9, 1, 51}) }

func errorOf[T any](_ T, err error) error { return err }

var upsert = []delta.MergeClause{delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()}

func merging(clauses ...delta.MergeClause) func(context.Context, *delta.Table) error {
	return func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Merge(ctx, someRows(), "target.id = source.id", clauses, nil))
	}
}

// An operation has work to do on the table that fill makes.
type operation struct {
	name        string
	removesRows bool
	versions    int64 // how many it commits
	run         func(context.Context, *delta.Table) error
}

var operations = []operation{
	{"append", false, 1, func(ctx context.Context, t *delta.Table) error { return errorOf(t.Append(ctx, someRows(), nil)) }},
	{"append a column", false, 1, func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Append(ctx, readerOf([]string{"id", "part", "n", "more"}, row{9, 0, 1, 2}), &delta.WriteOptions{MergeSchema: true}))
	}},
	{"split write", false, 1, func(ctx context.Context, t *delta.Table) error {
		plan, err := t.PlanWrite(ctx, 1)
		if err != nil {
			return err
		}
		receipt, err := plan.Write(ctx, t.Scope(), 0, someRows())
		if err != nil {
			return err
		}
		return errorOf(t.CommitWrite(ctx, plan, []*delta.WriteReceipt{receipt}))
	}},
	{"overwrite", true, 1, func(ctx context.Context, t *delta.Table) error { return errorOf(t.Overwrite(ctx, someRows(), nil)) }},
	{"replace where", true, 1, func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Overwrite(ctx, someRows(), &delta.OverwriteOptions{Where: "id IN (1, 9)"}))
	}},
	{"replace", true, 1, func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Replace(ctx, someRows().Schema(), someRows(), nil))
	}},
	{"truncate", true, 1, func(ctx context.Context, t *delta.Table) error { return errorOf(t.Truncate(ctx)) }},
	{"delete", true, 1, func(ctx context.Context, t *delta.Table) error { return errorOf(t.Delete(ctx, "id IN (1, 4)")) }},
	{"update", true, 1, func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Update(ctx, []delta.Assignment{delta.Set("n", "n + 1")}, "id IN (1, 4)"))
	}},
	{"merge that upserts", true, 1, merging(upsert...)},
	{"merge that deletes", true, 1, merging(delta.WhenMatched().Delete())},
	{"merge that prunes", true, 1, merging(delta.WhenNotMatchedBySource().Delete())},
	{"merge that inserts", false, 1, merging(delta.WhenNotMatched().InsertAll())},
	{"restore", true, 1, func(ctx context.Context, t *delta.Table) error { return errorOf(t.Restore(ctx, 1)) }},
	{"optimize", false, 1, func(ctx context.Context, t *delta.Table) error { return errorOf(t.Optimize(ctx, nil)) }},
	{"z-order", false, 1, func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Optimize(ctx, &delta.OptimizeOptions{ZOrderBy: []string{"id", "n"}}))
	}},
	{"add a constraint", false, 1, func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.AddConstraint(ctx, "odd_or_even", "n % 2 < 2"))
	}},
	{"set properties", false, 1, func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.SetProperties(ctx, map[string]string{"delta.enableRowTracking": "true", "owner": "ana"}))
	}},
	{"vacuum", false, 2, func(ctx context.Context, t *delta.Table) error {
		return errorOf(t.Vacuum(ctx, &delta.VacuumOptions{Retention: new(time.Duration), AllowShortRetention: true}))
	}},
	{"checkpoint", false, 0, func(ctx context.Context, t *delta.Table) error { return errorOf(t.Checkpoint(ctx)) }},
	{"clean the log", false, 0, func(ctx context.Context, t *delta.Table) error { return errorOf(t.CleanLog(ctx)) }},
}

// fill makes version 3, with a checkpoint before it and a file that is no longer needed.
func fill(t *testing.T, table *delta.Table) {
	ctx := t.Context()
	must(table.Append(ctx, readerOf(baseColumns, row{1, 1, 10}, row{2, 1, 20}, row{3, 1, 30}), nil))(t)
	must(table.Append(ctx, readerOf(baseColumns, row{4, 1, 40}, row{5, 1, 41}, row{6, null, 42}), nil))(t)
	must(table.Checkpoint(ctx))(t)
	must(table.Delete(ctx, "id IN (2, 6)"))(t)
	time.Sleep(2 * time.Millisecond) // so that a retention of zero has passed
}

func copyOf(t *testing.T, original storage.Store) storage.Store {
	store := storage.NewMemory()
	from, to := scopeOn(t, original), scopeOn(t, store)
	for obj, err := range from.List(t.Context(), "", &storage.ListOptions{Recursive: true}) {
		name, _ := from.Location().Rel(must(obj, err)(t).Location)
		if err := to.Put(t.Context(), name, must(from.ReadFile(t.Context(), name))(t)); err != nil {
			t.Fatal(err)
		}
	}
	return store
}

// An outage fails one call, and if it lasts then every later one too.
type outage struct {
	fault storagetest.Fault
	lasts bool
}

func (o outage) at(index int) func(storagetest.Call) storagetest.Fault {
	return func(c storagetest.Call) storagetest.Fault {
		if c.Index == index || o.lasts && c.Index > index {
			return o.fault
		}
		return storagetest.Pass
	}
}

var outages = []outage{{storagetest.FailAfter, true}, {storagetest.FailAfter, false}, {storagetest.FailBefore, true}, {storagetest.FailBefore, false}}

func TestEachStorageCallFails(t *testing.T) {
	outages := outages
	if testing.Short() {
		outages = outages[:1]
	}
	for _, s := range []setup{plain, full} {
		for _, op := range operations {
			t.Run(s.name+"/"+op.name, func(t *testing.T) {
				t.Parallel()
				// The bubble's clock skips the pauses between retries.
				synctest.Test(t, func(t *testing.T) {
					trial := newTrial(t, s, op)
					for _, o := range outages {
						for index := range trial.calls {
							t.Logf("call %d meets %+v", index, o)
							trial.fail(t, o.at(index))
						}
					}
				})
			})
		}
	}
}

// A trial knows what an operation does when nothing fails.
type trial struct {
	operation
	original      storage.Store
	base          int64
	before, after []row
	calls         int
}

func newTrial(t *testing.T, s setup, op operation) *trial {
	original := storage.NewMemory()
	fill(t, s.create(t, scopeOn(t, original)))
	old := latest(t, open(t, scopeOn(t, original)))
	tr := &trial{operation: op, original: original, base: old.Version(), before: must(scanRows(t, old, ""))(t)}
	probe, table := tr.start(t)
	if err := op.run(t.Context(), table.Once("job", 1)); err != nil {
		t.Fatal(err)
	}
	tr.calls = len(probe.Calls())
	if op.name != "set properties" && !checkChecksum(t, table.Scope(), latest(t, table)) { // that one numbers old files
		t.Error("there is no checksum")
	}
	tr.after = must(scanRows(t, latest(t, table), ""))(t)
	if op.removesRows && slices.Equal(tr.before, tr.after) {
		t.Fatal("the operation changed no row")
	}
	return tr
}

func (tr *trial) start(t *testing.T) (*storagetest.Probe, *delta.Table) {
	probe := storagetest.NewProbe(copyOf(t, tr.original))
	table := open(t, scopeOn(t, probe))
	probe.Reset()
	return probe, table
}

func (tr *trial) fail(t *testing.T, decide func(storagetest.Call) storagetest.Fault) {
	probe, table := tr.start(t)
	probe.Inject(decide)
	err := tr.run(t.Context(), table.Once("job", 1))
	probe.Reset()
	if err != nil && !errors.Is(err, storagetest.ErrInjected) && !errors.Is(err, delta.ErrOutcomeUnknown) {
		t.Fatalf("the error hides its cause: %v", err)
	}

	now := latest(t, open(t, table.Scope()))
	made := now.Version() - tr.base
	switch {
	case made > tr.versions, err == nil && made != tr.versions:
		t.Fatalf("%d versions were made, with the error %v", made, err)
	case err != nil && !errors.Is(err, delta.ErrOutcomeUnknown) && made > 0 && tr.versions == 1:
		t.Fatalf("a version was made, with the sure failure %v", err)
	case made == 0:
		wantRows(t, now, "", tr.before)
	default:
		wantRows(t, now, "", tr.after)
	}
	checkChecksum(t, table.Scope(), now)
	wantRows(t, must(table.SnapshotAt(t.Context(), tr.base))(t), "", tr.before)

	// The handle that met the failure finishes the job, and does not do it twice.
	if err := tr.run(t.Context(), table.Once("job", 1)); err != nil {
		t.Fatalf("the second try: %v", err)
	}
	now = latest(t, open(t, table.Scope()))
	wantRows(t, now, "", tr.after)
	checkChecksum(t, table.Scope(), now)
}

// A first load is two versions, and a failure may leave the first alone.
func TestEachStorageCallOfAFirstLoadFails(t *testing.T) {
	load := func(t *testing.T, store storage.Store) error {
		table, err := delta.Prepare(t.Context(), scopeOn(t, store), someRows().Schema(), nil)
		if err != nil {
			return err
		}
		return errorOf(table.Once("job", 1).Append(t.Context(), someRows(), nil))
	}
	synctest.Test(t, func(t *testing.T) {
		clean := storagetest.NewProbe(storage.NewMemory())
		must(0, load(t, clean))(t)
		for _, o := range outages {
			for index := range clean.Calls() {
				t.Logf("call %d meets %+v", index, o)
				probe := storagetest.NewProbe(storage.NewMemory())
				probe.Inject(o.at(index))
				err := load(t, probe)
				probe.Reset()
				_, missing := scopeOn(t, probe).Stat(t.Context(), "_delta_log/00000000000000000001.json")
				if (err == nil) != (missing == nil) && !errors.Is(err, delta.ErrOutcomeUnknown) {
					t.Fatalf("the load gave %v, and its version %v", err, missing)
				}
				must(0, load(t, probe))(t)
				wantRows(t, latest(t, open(t, scopeOn(t, probe))), "", []row{{1, 1, 50, null}, {9, 1, 51, null}})
			}
		}
	})
}
