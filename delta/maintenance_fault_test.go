package delta_test

import (
	"testing"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage/storagetest"
)

func TestMaintenanceKeepsTheRowsWhicheverCallFails(t *testing.T) {
	ctx := t.Context()
	for name, run := range map[string]func(*delta.Table) error{
		"optimize": func(table *delta.Table) error { return errorOf(table.Optimize(ctx, nil)) },
		"z-order": func(table *delta.Table) error {
			return errorOf(table.Optimize(ctx, &delta.OptimizeOptions{ZOrderBy: []string{"id"}}))
		},
		"vacuum":    func(table *delta.Table) error { return errorOf(table.Vacuum(ctx, vacuumAtOnce)) },
		"restore":   func(table *delta.Table) error { return errorOf(table.Restore(ctx, 3)) },
		"clean log": func(table *delta.Table) error { return errorOf(table.CleanLog(ctx)) },
	} {
		t.Run(name, func(t *testing.T) {
			for _, fault := range []storagetest.Fault{storagetest.FailBefore, storagetest.FailAfter} {
				for at, reached := 0, true; reached; at++ {
					scope, probe := memoryScope(t)
					table := create(t, scope, "id bigint", &delta.CreateOptions{Properties: map[string]string{
						"delta.enableDeletionVectors": "true", "delta.checkpointInterval": "3", "delta.logRetentionDuration": "0 days",
					}})
					appendRows(t, table, `{"id":1},{"id":2}`)
					appendRows(t, table, `{"id":3}`)
					ok(table.Delete(ctx, "id = 1"))(t)
					ok(table.Delete(ctx, "id = 3"))(t)
					appendRows(t, table, `{"id":3}`)
					probe.FailAt(at, fault)
					err := run(table)
					if reached = len(probe.Calls()) > at; !reached {
						must(t, err)
					}
					probe.Reset()
					table = ok(delta.Open(ctx, scope, nil))(t)
					wantRows(t, latest(t, table), nil, `{"id":2},{"id":3}`)
					must(t, run(table))
					wantRows(t, latest(t, table), nil, `{"id":2},{"id":3}`)
					wantChecksumsTrue(t, table)
				}
			}
		})
	}
}
