package delta_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/levee/levee/delta"
)

// sent gives a value as another process would receive it.
func sent[T any](t *testing.T, value *T) *T {
	t.Helper()
	received := new(T)
	must(t, json.Unmarshal(ok(json.Marshal(value))(t), received))
	return received
}

func runTask(t *testing.T, table *delta.Table, plan *delta.WritePlan, task int, rows string) *delta.WriteReceipt {
	t.Helper()
	plan = sent(t, plan)
	return sent(t, ok(plan.Write(t.Context(), table.Scope(), task, readerOf(t, batchOf(t, plan.Schema(), rows))))(t))
}

func TestSplitWriteLandsOnce(t *testing.T) {
	ctx := t.Context()
	scope, _ := memoryScope(t)
	opts := enabled("enableRowTracking")
	opts.PartitionBy, opts.Properties["api.token"] = []string{"p"}, "hunter2"
	table := create(t, scope, "x int, p string", opts)
	plan := ok(table.PlanWrite(ctx, 2))(t)
	if text := string(ok(json.Marshal(plan))(t)); strings.Contains(text, "hunter2") {
		t.Errorf("the plan holds a user's property: %s", text)
	}
	first, retried := runTask(t, table, plan, 0, `{"x":1,"p":"a b"}`), runTask(t, table, plan, 0, `{"x":1,"p":"a b"}`)
	wantMessage(t, errorOf(table.CommitWrite(ctx, plan, []*delta.WriteReceipt{first, retried})), "no receipt for task 1")
	second := runTask(t, table, plan, 1, `{"x":2}`)
	appendRows(t, table, `{"x":3}`)

	if got := ok(table.CommitWrite(ctx, plan, []*delta.WriteReceipt{second, first, retried}))(t); got.Rows != 2 || got.Version != 2 {
		t.Errorf("result %+v", got)
	}
	ok(table.SetProperties(ctx, map[string]string{"k": "v"}))(t)
	other := ok(delta.Open(ctx, scope, nil))(t)
	if got := ok(other.CommitWrite(ctx, sent(t, plan), []*delta.WriteReceipt{retried, second}))(t); !got.Replayed {
		t.Errorf("a second commit gave %+v", got)
	}
	wantRows(t, latest(t, table), nil, `{"x":1,"p":"a b"},{"x":2},{"x":3}`)
}

func TestSplitWriteRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*delta.Table) error
		want   error
	}{
		"definition": {func(table *delta.Table) error {
			return errorOf(table.SetProperties(t.Context(), map[string]string{"delta.columnMapping.mode": "name"}))
		}, delta.ErrStalePlan},
		"log cleaned": {func(table *delta.Table) error {
			ok(table.Once("other", 1).Truncate(t.Context()))(t)
			ok(table.Checkpoint(t.Context()))(t)
			return table.Scope().Delete(t.Context(), "_delta_log/00000000000000000000.json")
		}, delta.ErrStalePlan},
		"files vacuumed": {func(table *delta.Table) error {
			return table.Scope().Delete(t.Context(), filesIn(t, table.Scope(), ".snappy.parquet")...)
		}, fs.ErrNotExist},
	} {
		scope, _ := memoryScope(t)
		table := create(t, scope, "x int", nil)
		plan := ok(table.PlanWrite(t.Context(), 1))(t)
		receipts := []*delta.WriteReceipt{runTask(t, table, plan, 0, `{"x":1}`)}
		wantMessage(t, errorOf(table.CommitWrite(t.Context(), ok(table.PlanWrite(t.Context(), 1))(t), receipts)), "of another plan")
		must(t, c.change(table))
		if _, err := table.CommitWrite(t.Context(), plan, receipts); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		wantRows(t, latest(t, table), nil, ``)
	}
	wantMessage(t, json.Unmarshal([]byte(`{"format":2}`), new(delta.WritePlan)), "its format is 2")
}
