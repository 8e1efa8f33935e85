package proof_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

var appendOnly = map[string]string{"delta.appendOnly": "true"}

func TestAppendOnlyHoldsByEveryRoute(t *testing.T) {
	for _, s := range []setup{plain, full} {
		for _, op := range operations {
			t.Run(s.name+"/"+op.name, func(t *testing.T) {
				table := s.create(t, scopeOn(t, storage.NewMemory()))
				fill(t, table)
				want := must(table.SetProperties(t.Context(), appendOnly))(t).Version
				before := must(scanRows(t, latest(t, table), ""))(t)

				switch err := op.run(t.Context(), table); {
				case op.removesRows && errors.Is(err, delta.ErrAppendOnly):
				case op.removesRows || err != nil:
					t.Fatalf("the error is %v", err)
				default:
					want += op.versions
				}
				now := latest(t, table)
				if now.Version() != want {
					t.Errorf("the table is at version %d; want %d", now.Version(), want)
				}
				after := must(scanRows(t, now, ""))(t)
				if slices.ContainsFunc(before, func(r row) bool { return !slices.Contains(after, r) }) {
					t.Errorf("the rows went from %v to %v", before, after)
				}
			})
		}
	}
}

// beforeCommitOf runs a rival just before the probe's first try at a version.
func beforeCommitOf(probe *storagetest.Probe, rival func()) {
	done := false
	probe.Inject(func(c storagetest.Call) storagetest.Fault {
		if c.Op == "PutIfAbsent" && !done {
			done = true
			rival()
		}
		return storagetest.Pass
	})
}

func TestAppendOnlyStopsARemovalInFlight(t *testing.T) {
	for _, op := range operations {
		if !op.removesRows {
			continue
		}
		t.Run(op.name, func(t *testing.T) {
			store := storage.NewMemory()
			rival, probe := full.create(t, scopeOn(t, store)), storagetest.NewProbe(store)
			fill(t, rival)
			before := must(scanRows(t, latest(t, rival), ""))(t)
			beforeCommitOf(probe, func() { must(rival.SetProperties(t.Context(), appendOnly))(t) })
			if err := op.run(t.Context(), open(t, scopeOn(t, probe))); !errors.Is(err, delta.ErrConflict) {
				t.Errorf("the error is %v; want a conflict", err)
			}
			wantRows(t, latest(t, rival), "", before)
		})
	}
}
