package compat_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

type delivery struct {
	ID   int64
	Dock string
}

func withPlannedTable(t *testing.T, folder string, use func(*credentials.Scope)) {
	inMemory(t, filepath.Join(folder, "table"), "memory://lake/deliveries", func(_ storage.Store, scope *credentials.Scope) { use(scope) })
}

func writeTask(t *testing.T, plan *delta.WritePlan, scope *credentials.Scope, task int, rows ...delivery) *delta.WriteReceipt {
	batches, err := delta.EncodeRows(delta.RowsOf(rows), plan.Schema())
	must(t, err)
	defer batches.Release()
	receipt, err := plan.Write(t.Context(), scope, task, batches)
	must(t, err)
	return receipt
}

// storePlan leaves a plan of two tasks, with the files and the receipt of the first.
func storePlan(t *testing.T, folder string) {
	withPlannedTable(t, folder, func(scope *credentials.Scope) {
		columns, err := delta.SchemaOf[delivery]()
		must(t, err)
		table, err := delta.Create(t.Context(), scope, columns, &delta.CreateOptions{PartitionBy: []string{"Dock"}, Constraints: map[string]string{"positive": "ID > 0"}})
		must(t, err)
		plan, err := table.PlanWrite(t.Context(), 2)
		must(t, err)
		receipt := writeTask(t, plan, scope, 0, delivery{1, "north pier"}, delivery{2, "south"})
		for name, value := range map[string]any{"plan.json": plan, "receipt.json": receipt} {
			text, err := json.Marshal(value)
			must(t, err)
			must(t, os.WriteFile(filepath.Join(folder, name), text, 0o600))
		}
	})
}

func checkPlan(t *testing.T, folder string) {
	var plan delta.WritePlan
	var first delta.WriteReceipt
	for name, into := range map[string]any{"plan.json": &plan, "receipt.json": &first} {
		text, err := os.ReadFile(filepath.Join(folder, name))
		must(t, err)
		must(t, json.Unmarshal(text, into))
	}
	withPlannedTable(t, folder, func(scope *credentials.Scope) {
		table, err := delta.Open(t.Context(), scope, nil)
		must(t, err)
		receipts := []*delta.WriteReceipt{&first, writeTask(t, &plan, scope, 1, delivery{3, "south"})}
		for _, want := range []delta.Outcome{{Version: 1, Committed: true}, {Version: 1, Replayed: true}} {
			result, err := table.CommitWrite(t.Context(), &plan, receipts)
			must(t, err)
			wantSame(t, result.Outcome, want)
		}
		snapshot, err := table.Snapshot(t.Context())
		must(t, err)
		var rows []delivery
		for row, err := range delta.ScanRows[delivery](t.Context(), snapshot, nil) {
			must(t, err)
			rows = append(rows, row)
		}
		slices.SortFunc(rows, func(a, b delivery) int { return int(a.ID - b.ID) })
		wantSame(t, rows, []delivery{{1, "north pier"}, {2, "south"}, {3, "south"}})
	})
}

func TestStoredWritePlan(t *testing.T) { eachStored(t, "writeplan", storePlan, checkPlan) }
