//go:build cgo

package duck

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/query/internal/duck/wire"
)

// within gives a budget and a temporary folder, which must both be unused when the test ends.
func within(t *testing.T, bytes int64) context.Context {
	budget, folder := exec.NewBudget(bytes), t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Cleanup(func() {
		// An engine that is slow to stop releases them in the background.
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			if left := must(os.ReadDir(folder)); budget.Free() == bytes && len(left) == 0 {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("%d of %d bytes are free, and the folder holds %v", budget.Free(), bytes, left)
			}
		}
	})
	return exec.WithBudget(t.Context(), budget)
}

// wide has 100 MB.
const wide = "(SELECT range AS n, range::VARCHAR || repeat('x', 200) AS s FROM range(500000))"

func TestWhatOutgrowsMemorySpills(t *testing.T) {
	for name, sql := range map[string]string{
		"sort":     "SELECT sum(len(s))::BIGINT FROM (FROM " + wide + " ORDER BY -n OFFSET 1)",
		"join":     "SELECT count(*) * 205 + 388684 FROM " + wide + " a JOIN " + wide + " b USING (s)",
		"distinct": "SELECT count(*) * 205 + 388684 FROM (SELECT DISTINCT s FROM " + wide + ")",
	} {
		t.Run(name, func(t *testing.T) {
			ctx, q := within(t, 96<<20), wire.Query{SQL: sql, Schema: schemaOf(bigint)}
			if rows, err := rowsOf(ctx, q); err != nil || rows[0] != "102888684" {
				t.Errorf("got %v, %v", rows, err)
			}
			q.ScratchLimit = 1 << 20
			_, err := rowsOf(ctx, q)
			if !errors.Is(err, exec.ErrOutOfMemory) || !strings.HasSuffix(err.Error(), "its limit of 1 MiB") {
				t.Errorf("with little scratch space: %v", err)
			}
		})
	}
}

func TestWithoutATemporaryFolder(t *testing.T) {
	ctx := within(t, 48<<20)
	t.Setenv("TMPDIR", filepath.Join(os.TempDir(), "missing"))
	checkRows(t, wire.Query{SQL: "SELECT 1::BIGINT", Schema: schemaOf(bigint)}, "1")
	_, err := rowsOf(ctx, wire.Query{SQL: "SELECT count(DISTINCT s) FROM " + wide, Schema: schemaOf(bigint)})
	if !errors.Is(err, exec.ErrOutOfMemory) || !strings.Contains(err.Error(), "cannot spill") || strings.Contains(err.Error(), "missing") {
		t.Errorf("got %v", err)
	}
}

func TestWhatCannotSpillFails(t *testing.T) {
	q := over((&counter{batches: 2000}).input(t), "SELECT len(list(c0)) FROM levee_input(0)")
	if _, err := rowsOf(within(t, 16<<20), q); !errors.Is(err, exec.ErrOutOfMemory) || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("got %v", err)
	}
}

// Here it is Go that asks DuckDB for the memory.
func TestMemoryLimitWhileHandingOverRows(t *testing.T) {
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	texts.Append(strings.Repeat("x", 20<<20))
	lists := array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Int64)
	lists.Append(true)
	lists.ValueBuilder().(*array.Int64Builder).AppendValues(make([]int64, 3<<20), nil)
	for _, column := range []arrow.Array{texts.NewArray(), lists.NewArray()} {
		q := over(inputOf(column), "SELECT len(c0) FROM levee_input(0)")
		if _, err := rowsOf(within(t, 24<<20), q); !errors.Is(err, exec.ErrOutOfMemory) {
			t.Errorf("%s: got %v", column.DataType(), err)
		}
	}
}

func TestBatchesAreBoundedInBytes(t *testing.T) {
	check := func(column arrow.Array) {
		if size := column.Data().SizeInBytes(); size > exec.BatchBytes+1<<16 {
			t.Errorf("%d rows of %s take %d bytes", column.Len(), column.DataType(), size)
		}
	}
	for value, typ := range map[string]arrow.DataType{"repeat('x', 10000)": varchar, "range(1000)": arrow.ListOf(bigint)} {
		r := must(Run(t.Context(), wire.Query{
			SQL:    "SELECT " + value + ", range, levee_kernel_0(" + value + ", range) FROM range(3000)",
			Schema: schemaOf(typ, bigint, bigint),
			Kernels: []wire.Kernel{{Args: []arrow.DataType{typ, bigint}, Result: bigint, Eval: func(args []arrow.Array, _ int) (arrow.Array, error) {
				check(args[0])
				return args[1], nil
			}}},
		}))
		next := int64(0)
		for r.Next() {
			batch := r.RecordBatch()
			check(batch.Column(0))
			for row := range int(batch.NumRows()) {
				if arrays.Value(batch.Column(1), row) != next || arrays.Value(batch.Column(2), row) != next {
					t.Fatalf("row %d is %s", next, spellRow(batch.Columns()[1:], row))
				}
				next++
			}
		}
		if r.Release(); r.Err() != nil || next != 3000 {
			t.Errorf("%d rows, and %v", next, r.Err())
		}
	}
}

func TestEnginesShareTheBudget(t *testing.T) {
	ctx := within(t, 192<<20)
	q := wire.Query{SQL: "SELECT current_setting('memory_limit'), current_setting('threads')", Schema: schemaOf(varchar, bigint), Engines: 2}
	if rows, err := rowsOf(ctx, q); err != nil || rows[0] != `"48.0 MiB" 1` {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestVectorsAreChargedBeforeTheyAreCopied(t *testing.T) {
	numbers := arrow.ListOf(bigint)
	for sql, typ := range map[string]arrow.DataType{
		"SELECT repeat('x', 100000) FROM range(2048)":                                            varchar,
		"SELECT s FROM range(2048), (SELECT repeat('x', 100000 + range) AS s FROM range(1))":     varchar,
		"SELECT {f0: [repeat('x', 100000)]} FROM range(2048)":                                    arrow.StructOf(arrow.Field{Type: arrow.ListOf(varchar)}),
		"SELECT len(list_transform(range(10000), lambda x: levee_kernel_0(range(x % 2, 1000))))": bigint,
	} {
		q := wire.Query{SQL: sql, Kernels: []wire.Kernel{wire.Scales(numbers, true)}, Schema: schemaOf(typ)}
		if _, err := rowsOf(within(t, 256<<20), q); !errors.Is(err, exec.ErrOutOfMemory) || !strings.Contains(err.Error(), "expression") {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	// The charge for one chunk ends with it.
	q := wire.Query{
		SQL:     "SELECT sum(len(list_transform([1, 2], lambda x: levee_kernel_0(range(n % 2, 100)))))::BIGINT FROM range(100000) t(n)",
		Kernels: []wire.Kernel{wire.Scales(numbers, true)}, Schema: schemaOf(bigint),
	}
	if rows, err := rowsOf(within(t, 96<<20), q); err != nil || rows[0] != "200000" {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestWeighingKeepsTheOrder(t *testing.T) {
	var want []string
	for n := 299_999; n >= 0; n-- {
		want = append(want, `"`+strconv.Itoa(n)+`"`)
	}
	checkRows(t, wire.Query{SQL: "SELECT range::VARCHAR FROM range(300000) ORDER BY -range", Schema: schemaOf(varchar)}, want...)
}

// DuckDB folds constants while it optimizes, and cannot be interrupted in a kernel.
func TestAStepThatIgnoresInterruptsHoldsNoCaller(t *testing.T) {
	ctx, cancel := context.WithCancelCause(within(t, 96<<20))
	stuck, resume := identity(bigint), make(chan struct{})
	stuck.Eval = func(args []arrow.Array, _ int) (arrow.Array, error) {
		cancel(errBroken)
		<-resume
		return args[0], nil
	}
	_, err := Run(ctx, wire.Query{SQL: "SELECT levee_kernel_0(1)", Kernels: []wire.Kernel{stuck}, Schema: schemaOf(bigint)})
	if left := must(os.ReadDir(os.TempDir())); !errors.Is(err, errBroken) || len(left) > 0 {
		t.Errorf("got %v, and the folder holds %v", err, left)
	}
	close(resume)
	for budget := exec.BudgetOf(ctx); budget.Free() < budget.Limit(); {
		time.Sleep(time.Millisecond)
	}
}

func TestThreadsFitTheMemory(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(64))
	small, large := wire.Input{Schema: schemaOf(bigint), Rows: 1000}, wire.Input{Schema: schemaOf(bigint), Rows: 1e9}
	for want, inputs := range map[int][]wire.Input{8: {small, large}, 2: {large, small, large}} {
		if got := limitsOf(wire.Query{Inputs: inputs}, exec.NewBudget(1<<30)).threads; got != want {
			t.Errorf("%d inputs get %d threads, want %d", len(inputs), got, want)
		}
	}
}
