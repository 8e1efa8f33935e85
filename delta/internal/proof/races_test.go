package proof_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func TestSixteenWritersLoseNoUpdate(t *testing.T) {
	t.Run("rewriting, on disk", func(t *testing.T) { countTogether(t, plain, credentials.Local(t.TempDir())) })
	t.Run("every feature, in memory", func(t *testing.T) { countTogether(t, full, scopeOn(t, storage.NewMemory())) })
}

// countTogether has each writer add to shared counters, through a handle of its
// own. Those that merge also race to insert the counters that are missing.
func countTogether(t *testing.T, s setup, scope *credentials.Scope) {
	const writers, counters = 16, 4
	rounds := int64(4)
	if testing.Short() {
		rounds = 1
	}
	must(s.create(t, scope).Append(t.Context(), readerOf(baseColumns, row{0, 0, 0}, row{2, 0, 0}), nil))(t)
	group, ctx := errgroup.WithContext(t.Context())
	repeat := func(do func(table *delta.Table, round int64) error) {
		table := open(t, scope)
		group.Go(func() error {
			for round := int64(0); round < rounds; {
				if err := do(table, round); err == nil {
					round++
				} else if !errors.Is(err, delta.ErrConflict) {
					return err
				}
			}
			return nil
		})
	}
	var want []row
	for counter := range int64(counters) {
		want = append(want, row{counter, 0, rounds * writers / counters, null})
		for range writers / counters {
			repeat(func(table *delta.Table, _ int64) error { return increment(ctx, table, counter) })
		}
	}
	for round := range rounds {
		want = append(want, row{100 + round, 0, 0, null})
	}
	repeat(func(table *delta.Table, round int64) error {
		return errorOf(table.Append(ctx, readerOf(baseColumns, row{100 + round, 0, 0}), nil))
	})
	repeat(func(table *delta.Table, _ int64) error { return errorOf(table.Optimize(ctx, nil)) })
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	table := open(t, scope)
	wantRows(t, latest(t, table), "", want)
	for v := range latest(t, table).Version() + 1 {
		checkChecksum(t, scope, must(table.SnapshotAt(t.Context(), v))(t))
	}
}

func increment(ctx context.Context, table *delta.Table, counter int64) error {
	if counter%2 == 0 {
		return errorOf(table.Update(ctx, []delta.Assignment{delta.Set("n", "n + 1")}, "id = ?", counter))
	}
	clauses := []delta.MergeClause{delta.WhenMatched().Update(delta.Set("n", "target.n + 1")), delta.WhenNotMatched().InsertAll()}
	return errorOf(table.Merge(ctx, readerOf(baseColumns, row{counter, 0, 1}), "target.id = source.id", clauses, nil))
}

// Whatever commits just before an operation does, the two end as if one had run
// after the other, or the loser conflicts and leaves no trace.
func TestEveryPairOfOperationsIsSerializable(t *testing.T) {
	// A vacuum with no retention is documented to take a running write's files.
	racers := slices.DeleteFunc(slices.Clone(operations), func(op operation) bool { return op.versions != 1 })
	setups := []setup{{name: "vectors", partitioned: true, vectors: true, tracked: true, feed: true}, plain}
	if testing.Short() {
		setups = setups[:1]
	}
	for _, s := range setups {
		original := storage.NewMemory()
		fill(t, s.create(t, scopeOn(t, original)))
		for _, loser := range racers {
			t.Run(s.name+"/"+loser.name, func(t *testing.T) {
				t.Parallel()
				for _, winner := range racers {
					t.Run("after "+winner.name, func(t *testing.T) { racePair(t, original, winner, loser) })
				}
			})
		}
	}
}

func racePair(t *testing.T, original storage.Store, winner, loser operation) {
	run := func(table *delta.Table, ops ...operation) []row {
		for _, op := range ops {
			if err := op.run(t.Context(), table); err != nil {
				t.Fatal(err)
			}
		}
		return must(scanRows(t, latest(t, table), ""))(t)
	}
	store := copyOf(t, original)
	probe, rival := storagetest.NewProbe(store), open(t, scopeOn(t, store))
	var want []row
	beforeCommitOf(probe, func() { want = run(rival, winner) })
	if err := loser.run(t.Context(), open(t, scopeOn(t, probe))); !errors.Is(err, delta.ErrConflict) && !errors.Is(err, delta.ErrStalePlan) {
		must(0, err)(t)
		want = run(open(t, scopeOn(t, copyOf(t, original))), winner, loser)
		if !slices.Equal(run(rival), want) { // a blind append may count as the later one
			want = run(open(t, scopeOn(t, copyOf(t, original))), loser, winner)
		}
	}
	wantRows(t, latest(t, rival), "", want)
	checkChecksum(t, rival.Scope(), latest(t, rival))
}

// Two coordinators may hold different receipts for a task that was run twice.
func TestRacingCommitsOfOnePlanAgreeOnItsFiles(t *testing.T) {
	ctx, store := t.Context(), storage.NewMemory()
	rival, probe := plain.create(t, scopeOn(t, store)), storagetest.NewProbe(store)
	plan := must(rival.PlanWrite(ctx, 1))(t)
	commit := func(table *delta.Table) *delta.WriteResult {
		receipt := must(plan.Write(ctx, table.Scope(), 0, someRows()))(t)
		return must(table.CommitWrite(ctx, plan, []*delta.WriteReceipt{receipt}))(t)
	}
	beforeCommitOf(probe, func() { commit(rival) })
	table := open(t, scopeOn(t, probe))
	if result := commit(table); !result.Replayed {
		t.Errorf("the loser's outcome is %+v; want a replay", result.Outcome)
	}
	must(table.Truncate(ctx))(t)
	wantRows(t, latest(t, rival), "", nil)
}
