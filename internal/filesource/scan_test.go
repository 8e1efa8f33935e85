package filesource

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/parallel"
)

// scanInTasks runs the tasks of a scan at once, and gives their rows in order and the earliest error.
func scanInTasks(ctx context.Context, src *Source, ddl string, taskBytes int64, arrange func([]int)) (rows []string, tasks int, err error) {
	files := must(src.begin(ctx, must(src.Files(ctx))))
	var all []exec.Task
	var order []int
	for task, err := range parallel.Scan(src.format, files, columnsOf(ddl), parallel.Options{RunBytes: taskBytes}).Tasks(ctx) {
		all, order = append(all, must(task, err)), append(order, len(order))
	}
	arrange(order)
	found, errs := make([][]string, len(all)), make([]error, len(all))
	must(0, exec.Each(ctx, exec.Items(order), 3, func(ctx context.Context, _, _, i int) error {
		errs[i] = all[i].Run(ctx, exec.Form{Transient: i%2 == 0}, func(batch arrow.RecordBatch) error {
			found[i] = appendRows(found[i], batch)
			return nil
		})
		return nil
	}))
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, len(all), errs[i]
	}
	return slices.Concat(found...), len(all), nil
}

func TestAnyTasksOfAScanGiveTheSameRowsAndErrors(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 2))
		folder := newTrickyFolder(rng, seed%3 == 0)
		scope, _ := inMemory(t, folder.files)
		src := must(Open(scope, "csv", multiLine))
		want, _, wantErr := scanInTasks(t.Context(), src, idName, 1<<30, func([]int) {})
		if wantErr == nil && !slices.Equal(slices.Sorted(slices.Values(want)), folder.rows) {
			t.Fatalf("seed %d: got %q", seed, want)
		}
		for _, arrange := range []func([]int){func([]int) {}, slices.Reverse[[]int]} {
			budget := exec.NewBudget(1 << rng.IntN(20))
			got, _, err := scanInTasks(exec.WithBudget(t.Context(), budget), src, idName, 8<<rng.IntN(6), arrange)
			if diff := cmp.Diff(want, got); diff != "" || fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("seed %d: got %v, want %v: %s", seed, err, wantErr, diff)
			}
			if err := budget.Reserve(budget.Limit()); err != nil {
				t.Fatalf("seed %d: the scan kept some of its budget: %v", seed, err)
			}
		}
	}
}

func TestScansOfOneFileHaveManyTasks(t *testing.T) {
	for format, c := range map[string]struct{ ddl, row string }{
		"csv":  {"n int", "%d\n"},
		"json": {"n int", "{\"n\":\n%d}\n"},
		"text": {"value string", "%d\r\n"},
	} {
		var text strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&text, c.row, i)
		}
		scope, _ := inMemory(t, map[string]string{"a": text.String()})
		src := must(Open(scope, format, nil))
		want := must(new(loader).load(t.Context(), t, src, c.ddl))
		got, tasks, err := scanInTasks(t.Context(), src, c.ddl, 200, func([]int) {})
		if diff := cmp.Diff(want, got); diff != "" || err != nil || tasks != text.Len()/200 {
			t.Errorf("%s: %d tasks, %v: %s", format, tasks, err, diff)
		}
	}
}
