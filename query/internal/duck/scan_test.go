//go:build cgo

package duck

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/query/internal/duck/wire"
)

// tasksOf is a table whose tasks each have three batches of 5,000 numbers, in buffers
// that are reused where that is allowed. Task failAt fails.
func tasksOf(t *testing.T, tasks, failAt, overlap int) wire.Input {
	var open atomic.Int64
	t.Cleanup(func() {
		if open.Load() != 0 {
			t.Errorf("%d cursors are open", open.Load())
		}
	})
	s := schemaOf(bigint)
	task := func(index int) exec.Task {
		return func(form exec.Form) (exec.Cursor, error) {
			open.Add(1)
			var numbers []int64
			given := 0
			return exec.NewCursor(func() (arrow.RecordBatch, error) {
				if index == failAt {
					return nil, errBroken
				} else if given == 3 {
					return nil, nil
				}
				if numbers == nil || !form.Transient {
					numbers = make([]int64, counterBatchRows)
				}
				for i := range numbers {
					numbers[i] = int64((index*3+given)*len(numbers) + i)
				}
				given++
				data := array.NewData(bigint, len(numbers), []*memory.Buffer{nil, memory.NewBufferBytes(recast[byte](numbers))}, nil, 0, 0)
				return array.NewRecordBatch(s, []arrow.Array{array.MakeFromData(data)}, -1), nil
			}, func() { open.Add(-1) }), nil
		}
	}
	list := func(context.Context) iter.Seq2[exec.Task, error] {
		return func(yield func(exec.Task, error) bool) {
			for i := 0; i < tasks && yield(task(i), nil); i++ {
			}
		}
	}
	return wire.Input{Schema: s, Rows: int64(tasks) * 3 * counterBatchRows, Open: func(ctx context.Context) (array.RecordReader, error) {
		return exec.NewReader(ctx, exec.Source{Schema: s, Tasks: list, Overlap: overlap}, 0), nil
	}}
}

func TestTasksArePulledOnceAndInOrderWhereItShows(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var want []string
	for n := 0; n < 600_000; n += 1000 {
		want = append(want, fmt.Sprint(n))
	}
	for _, overlap := range []int{0, 8} {
		input := tasksOf(t, 40, -1, overlap)
		checkRows(t, over(input, "SELECT sum(c0)::BIGINT FROM levee_input(0)"), "179999700000")
		checkRows(t, over(input, "FROM levee_input(0) WHERE c0 % 1000 = 0"), want...)
		checkRows(t, over(tasksOf(t, 1<<30, -1, overlap), "FROM levee_input(0) LIMIT 1 OFFSET 300000"), "300000")
		for _, failAt := range []int{0, 39} {
			for _, sql := range []string{"FROM levee_input(0) WHERE c0 % 1000 = 0", "SELECT max(c0) FROM levee_input(0)"} {
				if _, err := rowsOf(t.Context(), over(tasksOf(t, 40, failAt, overlap), sql)); !errors.Is(err, errBroken) {
					t.Errorf("%s, failing at %d: got %v", sql, failAt, err)
				}
			}
		}
	}
}

func TestAResultGivesItsTasksInOrder(t *testing.T) {
	r := must(Run(t.Context(), wire.Query{SQL: "FROM range(300000) ORDER BY -range", Schema: schemaOf(bigint)}))
	defer r.Release()
	source, ok := exec.TakeSource(r)
	if !ok {
		t.Fatal("it has no tasks")
	}
	next := int64(300_000)
	for numbers, err := range exec.Ordered(t.Context(), source, exec.Form{Transient: true}, 0, func(b arrow.RecordBatch) ([]int64, int64, error) {
		return slices.Clone(b.Column(0).(*array.Int64).Int64Values()), 0, nil
	}) {
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range numbers {
			if next--; n != next {
				t.Fatalf("got %d for %d", n, next)
			}
		}
	}
	if next != 0 {
		t.Errorf("%d rows are missing", next)
	}
}

// storedAs is a table of one column of a type, whose batches have the given arrays.
func storedAs(t arrow.DataType, columns ...arrow.Array) wire.Input {
	s := schemaOf(t)
	return wire.Input{Schema: s, Open: func(context.Context) (array.RecordReader, error) {
		return arrays.NewReader(s, func(yield func(arrow.RecordBatch, error) bool) {
			for _, column := range columns {
				if !yield(array.NewRecordBatch(schemaOf(column.DataType()), []arrow.Array{column}, -1), nil) {
					return
				}
			}
		}), nil
	}}
}

// coded selects from values. A negative code is null.
func coded(values arrow.Array, codes ...int32) arrow.Array {
	b := array.NewInt32Builder(memory.DefaultAllocator)
	for _, code := range codes {
		b.AppendValues([]int32{code}, []bool{code >= 0})
	}
	return array.NewDictionaryArray(&arrow.DictionaryType{IndexType: b.Type(), ValueType: values.DataType()}, b.NewArray(), values)
}

func TestDictionariesGiveTheRowsOfPlainColumns(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, f := range columns("a string, b binary, c bigint, d decimal(7,2), e date, f boolean, g array<int>").Fields() {
		var stored, plain []arrow.Array
		for _, size := range []int{0, 3, 5000} {
			b := array.NewBuilder(memory.DefaultAllocator, f.Type)
			for range size {
				appendRandom(rng, b, 0.1)
			}
			values := b.NewArray()
			for range 2 {
				codes := make([]int32, 2500)
				for i := range codes {
					codes[i] = rng.Int32N(int32(size)+1) - 1
				}
				stored = append(stored, array.NewSlice(coded(values, codes...), 3, 2500))
				plain = append(plain, arrays.Take(values, codes[3:]))
			}
			stored, plain = append(stored, values), append(plain, values)
		}
		for _, sql := range []string{
			"SELECT c0, 0::BIGINT FROM levee_input(0)",
			"SELECT levee_kernel_0(c0), 0::BIGINT FROM levee_input(0)",
			"SELECT c0, count(*) FROM levee_input(0) GROUP BY 1 ORDER BY 1",
			"SELECT a.c0, count(*) FROM levee_input(0) a JOIN (SELECT DISTINCT c0 FROM levee_input(0)) b USING (c0) GROUP BY 1 ORDER BY 1",
		} {
			q := wire.Query{SQL: sql, Inputs: []wire.Input{storedAs(f.Type, plain...)}, Kernels: []wire.Kernel{identity(f.Type)}, Schema: schemaOf(f.Type, bigint)}
			want := must(rowsOf(t.Context(), q))
			q.Inputs[0] = storedAs(f.Type, stored...)
			checkRows(t, q, want...)
		}
	}
}

// They may be those of rows that a policy hides.
func TestValuesOfADictionaryThatNoRowHasAreNotSeen(t *testing.T) {
	for _, hidden := range []string{"hidden", "\xff"} {
		b := array.NewStringBuilder(memory.DefaultAllocator)
		b.AppendValues([]string{"1", hidden}, nil)
		values := b.NewArray()
		q := over(storedAs(varchar, coded(values, make([]int32, 10_000)...)), "SELECT sum(c0::INT + levee_kernel_0(c0)::INT)::BIGINT FROM levee_input(0)")
		q.Kernels = []wire.Kernel{{Args: []arrow.DataType{varchar}, Result: varchar, Eval: func(args []arrow.Array, rows int) (arrow.Array, error) {
			for row := range rows {
				if args[0].ValueStr(row) != "1" {
					t.Errorf("a kernel saw %q", args[0].ValueStr(row))
				}
			}
			return args[0], nil
		}}}
		checkRows(t, q, "20000")
		if _, err := rowsOf(t.Context(), over(storedAs(varchar, coded(values, 1)), "SELECT c0::BIGINT FROM levee_input(0)")); err == nil {
			t.Errorf("no error for a row that has %q", hidden)
		}
	}
}

func TestDecimalsComeAtTheirStoredWidth(t *testing.T) {
	for _, precision := range []int32{4, 9, 18, 38} {
		wide := &arrow.Decimal128Type{Precision: precision, Scale: 2}
		for _, narrow := range []arrow.DataType{&arrow.Decimal32Type{Precision: min(precision, 9), Scale: 2}, &arrow.Decimal64Type{Precision: min(precision, 18), Scale: 2}} {
			b := array.NewBuilder(memory.DefaultAllocator, narrow)
			for _, value := range []string{"-99.99", array.NullValueStr, "0.01"} {
				if err := b.AppendValueFromString(value); err != nil {
					t.Fatal(err)
				}
			}
			values := b.NewArray()
			q := wire.Query{SQL: "FROM levee_input(0)", Inputs: []wire.Input{storedAs(wide, values, coded(values, 2, -1))}, Schema: schemaOf(wide)}
			checkRows(t, q, "-9999", "null", "1", "1", "null")
		}
	}
}
