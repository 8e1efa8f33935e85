package delta_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

const manyRows = 300_000

var numberedSchema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "p", Type: arrow.PrimitiveTypes.Int64},
}, nil)

func setCores(t *testing.T, n int) {
	before := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// numberedBatches yields ids from 0, each with id%partitions. If asked, all batches have the same buffers.
func numberedBatches(batchRows, partitions int64, reuse bool) func(func(arrow.RecordBatch, error) bool) {
	return func(yield func(arrow.RecordBatch, error) bool) {
		var values []int64
		for first := int64(0); first < manyRows; first += batchRows {
			if values == nil || !reuse {
				values = make([]int64, 2*batchRows)
			}
			for i := range batchRows {
				values[i], values[batchRows+i] = first+i, (first+i)%partitions
			}
			column := func(values []int64) arrow.Array {
				buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
				return array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Int64, len(values), buffers, nil, 0, 0))
			}
			if !yield(array.NewRecordBatch(numberedSchema, []arrow.Array{column(values[:batchRows]), column(values[batchRows:])}, batchRows), nil) {
				return
			}
		}
	}
}

// numberedReaders give those rows in each way that a write treats differently.
func numberedReaders(t *testing.T, partitions int64) map[string]func() array.RecordReader {
	scanOf := func(fileRows int64) func() array.RecordReader {
		scope, _ := memoryScope(t)
		source := create(t, scope, "id bigint, p bigint", nil)
		tx := ok(source.Begin(t.Context()))(t)
		for batch := range numberedBatches(fileRows, partitions, false) {
			w := tx.NewWriter()
			must(t, errors.Join(w.Write(t.Context(), batch), w.Close(t.Context())))
		}
		ok(tx.Commit(t.Context(), nil))(t)
		return func() array.RecordReader { return ok(latest(t, source).Scan(t.Context(), nil))(t) }
	}
	return map[string]func() array.RecordReader{
		"small tasks": scanOf(5000),
		"large tasks": scanOf(100_000),
		"reused buffers": func() array.RecordReader {
			return arrays.NewReader(numberedSchema, numberedBatches(3000, partitions, true))
		},
		"resident": func() array.RecordReader {
			var batches []arrow.RecordBatch
			for batch := range numberedBatches(150_000, partitions, false) {
				batches = append(batches, batch.NewSlice(0, 0), batch)
			}
			return readerOf(t, batches...)
		},
	}
}

// wantNumbered checks that a scan gives all rows, and those with one id%step in order.
func wantNumbered(t *testing.T, table *delta.Table, step int64) {
	t.Helper()
	rows := ok(latest(t, table).Scan(t.Context(), nil))(t)
	defer rows.Release()
	seen, total := make([]int64, step), 0
	for rows.Next() {
		for _, id := range rows.RecordBatch().Column(0).(*array.Int64).Int64Values() {
			if want := seen[id%step]*step + id%step; id != want {
				t.Fatalf("got the id %d, want %d", id, want)
			}
			seen[id%step]++
			total++
		}
	}
	if rows.Err() != nil || total != manyRows {
		t.Fatalf("read %d rows (error: %v)", total, rows.Err())
	}
}

func partitionedIf(partitions int64) *delta.CreateOptions {
	if partitions == 1 {
		return nil
	}
	return &delta.CreateOptions{PartitionBy: []string{"p"}}
}

func TestAppendOnManyCoresKeepsOrderAndMakesAFileForEachPartition(t *testing.T) {
	setCores(t, 32)
	for _, partitions := range []int64{1, 3, 100} {
		for name, open := range numberedReaders(t, partitions) {
			t.Run(fmt.Sprint(name, partitions), func(t *testing.T) {
				scope, _ := memoryScope(t)
				table, rows := create(t, scope, "id bigint, p bigint", partitionedIf(partitions)), open()
				defer rows.Release()
				if result := ok(table.Append(t.Context(), rows, nil))(t); result.Files != partitions {
					t.Errorf("wrote %d files", result.Files)
				}
				wantNumbered(t, table, partitions)
			})
		}
	}
}

func TestAppendOnManyCoresNamesTheFirstBadRow(t *testing.T) {
	setCores(t, 8)
	for name, open := range numberedReaders(t, 3) {
		for _, by := range [][]string{nil, {"p"}} {
			scope, _ := memoryScope(t)
			table := create(t, scope, "id bigint, p bigint", &delta.CreateOptions{PartitionBy: by, Constraints: map[string]string{"low": "id < 187654"}})
			rows := open()
			_, err := table.Append(t.Context(), rows, nil)
			rows.Release()
			if bad, found := errors.AsType[*delta.RowError](err); !found || bad.Row != 187_655 || len(filesIn(t, scope, ".parquet")) > 0 {
				t.Errorf("%s by %v: got %v, and the files %v", name, by, err, filesIn(t, scope, ".parquet"))
			}
		}
	}
}

func TestFilesAreFilledToTheTargetSize(t *testing.T) {
	const target = 300 << 10
	setCores(t, 8)
	for name, open := range numberedReaders(t, 1) {
		scope, _ := memoryScope(t)
		table := create(t, scope, "id bigint, p bigint", &delta.CreateOptions{Properties: map[string]string{"delta.targetFileSize": strconv.Itoa(target)}})
		rows := open()
		result := ok(table.Append(t.Context(), rows, nil))(t)
		rows.Release()
		adds := readCommit(t, table, result.Version).Adds
		for i, add := range adds {
			if add.Size > target*3/2 || add.Size < target/2 && i < len(adds)-1 {
				t.Errorf("%s: file %d of %d has %d bytes", name, i, len(adds), add.Size)
			}
		}
		wantNumbered(t, table, 1)
	}
}

func TestACrewSharesFilesAndKeepsOrder(t *testing.T) {
	for name, c := range map[string]struct {
		partitions, target, files int64
	}{
		"one file":         {1, 128 << 20, 1},
		"partitions":       {100, 128 << 20, 100},
		"files of its own": {1, 50 << 10, 40},
	} {
		scope, _ := memoryScope(t)
		opts := &delta.CreateOptions{Properties: map[string]string{"delta.targetFileSize": fmt.Sprint(c.target)}}
		if c.partitions > 1 {
			opts.PartitionBy = []string{"p"}
		}
		table := create(t, scope, "id bigint, p bigint", opts)
		tx := ok(table.Begin(t.Context()))(t)
		crew, _ := delta.Internal(table).Crew(t.Context(), tx, 64)
		var writers []*delta.Writer
		write := func(w *delta.Writer, batch arrow.RecordBatch) {
			must(t, errors.Join(w.Write(t.Context(), batch), w.Close(t.Context())))
		}
		var second arrow.RecordBatch
		for batch := range numberedBatches(50_000, c.partitions, false) {
			if writers = append(writers, crew.NewWriter()); len(writers) == 2 {
				second = batch
			}
			write(writers[len(writers)-1], batch)
		}
		writers[1].Abort(t.Context())
		write(crew.NewWriter(), second)
		must(t, crew.Join(t.Context()))
		if result := ok(tx.Commit(t.Context(), nil))(t); result.Files > c.files || int(result.Files) != len(filesIn(t, scope, ".parquet")) {
			t.Errorf("%s: committed %d files of %d", name, result.Files, len(filesIn(t, scope, ".parquet")))
		}
		wantNumbered(t, table, c.partitions)
	}
}

func TestRowsThatWaitForASharedFileOutgrowMemory(t *testing.T) {
	const padBytes = 80
	schema := arrow.NewSchema(append(numberedSchema.Fields(), arrow.Field{Name: "pad", Type: arrow.BinaryTypes.Binary}), nil)
	for folder, wantShared := range map[string]bool{t.TempDir(): true, filepath.Join(t.TempDir(), "missing"): false} {
		t.Setenv("TMPDIR", folder)
		scope, _ := memoryScope(t)
		table := create(t, scope, "id bigint, p bigint, pad binary", nil)
		tx := ok(table.Begin(t.Context()))(t)
		crew, _ := delta.Internal(table).Crew(t.Context(), tx, 64)
		var w *delta.Writer
		random, pad, rows := rand.NewChaCha8([32]byte{}), make([]byte, padBytes), int64(0)
		for batch := range numberedBatches(10_000, 1, false) {
			if rows%(manyRows/2) == 0 {
				w = crew.NewWriter()
			}
			pads := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
			for range batch.NumRows() {
				ok(random.Read(pad))(t)
				pads.Append(pad)
			}
			must(t, w.Write(t.Context(), array.NewRecordBatch(schema, append(batch.Columns(), pads.NewArray()), batch.NumRows())))
			if rows += batch.NumRows(); rows%(manyRows/2) == 0 {
				must(t, w.Close(t.Context()))
			}
		}
		must(t, crew.Join(t.Context()))
		if result := ok(tx.Commit(t.Context(), nil))(t); (result.Files == 1) != wantShared && runtime.GOOS != "windows" {
			t.Errorf("with scratch files in %s: wrote %d files", folder, result.Files)
		}
		wantNumbered(t, table, 1)
	}
}

func TestUpdateOnManyCoresMakesAFileForEachPartition(t *testing.T) {
	setCores(t, 32)
	scope, _ := memoryScope(t)
	table := create(t, scope, "id bigint, p bigint", partitionedIf(3))
	for batch := range numberedBatches(30_000, 3, false) {
		ok(table.Append(t.Context(), readerOf(t, batch), nil))(t)
	}
	result := ok(table.Update(t.Context(), []delta.Assignment{{Column: "id", Value: "id + 1"}}, "id >= 0"))(t)
	if result.FilesAdded != 3 || result.RowsUpdated != manyRows {
		t.Errorf("got %+v", result)
	}
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestRowsThatWaitInManyWidePartitionsKeepToTheBudget(t *testing.T) {
	const partitions, columns, budget = 400, 50, 64 << 20
	t.Setenv("TMPDIR", t.TempDir())
	declared := "p bigint"
	for i := range columns {
		declared += fmt.Sprintf(", c%d bigint", i)
	}
	scope, _ := memoryScope(t)
	table := create(t, scope, declared, partitionedIf(partitions))
	tx := ok(table.Begin(t.Context()))(t)
	crew, _ := delta.Internal(table).Crew(t.Context(), tx, 2)
	keys := array.NewInt64Builder(memory.DefaultAllocator)
	for p := range int64(partitions) {
		keys.Append(p)
	}
	batch := array.NewRecordBatch(tx.Schema(), slices.Repeat([]arrow.Array{keys.NewArray()}, columns+1), partitions)
	before := liveHeap()
	for range 2 {
		w := crew.NewWriter()
		must(t, errors.Join(w.Write(t.Context(), batch), w.Close(t.Context())))
	}
	if held := liveHeap() - before; held > budget {
		t.Errorf("closed Writers hold %d bytes", held)
	}
	must(t, crew.Join(t.Context()))
	if result := ok(tx.Commit(t.Context(), nil))(t); result.Files != partitions || result.Rows != 2*partitions {
		t.Errorf("got %+v", result)
	}
}

func TestTheBudgetAndNotTheCoresBoundsAWritesWorkers(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id bigint", nil)
	tx := ok(table.Begin(t.Context()))(t)
	for limit, want := range map[int64]int{32 << 20: 1, 64 << 20: 2, 256 << 20: 4, 1 << 40: 8} {
		if _, got := delta.Internal(table).Crew(exec.WithBudget(t.Context(), exec.NewBudget(limit)), tx, 64); got != want {
			t.Errorf("%d bytes have room for %d workers, want %d", limit, got, want)
		}
	}
}

func TestAppendRowsOfReusedMemoryOnManyCores(t *testing.T) {
	type inner struct {
		Note *string
		Raw  []byte
	}
	type row struct {
		ID, P int64
		Items []inner
		Tags  map[string]int64
		Odd   *bool
	}
	const count = 110_000
	fill := func(r *row, id int64) {
		r.ID, r.P, r.Items = id, id%3, r.Items[:id%3]
		for i := range r.Items {
			*r.Items[i].Note, r.Items[i].Raw = fmt.Sprint(id, i), strconv.AppendInt(r.Items[i].Raw[:0], id, 36)
		}
		clear(r.Tags)
		r.Tags[fmt.Sprint(id%7)], *r.Odd = id, id%2 == 1
	}
	newRow := func() *row {
		return &row{Items: []inner{{Note: new("")}, {Note: new("")}}, Tags: map[string]int64{}, Odd: new(false)}
	}
	setCores(t, 8)
	for _, by := range [][]string{nil, {"P"}} {
		scope, _ := memoryScope(t)
		table := ok(delta.Create(t.Context(), scope, ok(delta.SchemaOf[row]())(t), &delta.CreateOptions{PartitionBy: by}))(t)
		ok(delta.AppendRows(t.Context(), table, func(yield func(row, error) bool) {
			for r, id := newRow(), int64(0); id < count; id++ {
				if fill(r, id); !yield(*r, nil) {
					return
				}
			}
		}, nil))(t)
		want, seen := newRow(), map[int64]bool{}
		for got, err := range delta.ScanRows[row](t.Context(), latest(t, table), nil) {
			must(t, err)
			if fill(want, got.ID); !reflect.DeepEqual(got, *want) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
			seen[got.ID] = true
		}
		if len(seen) != count {
			t.Errorf("read %d rows", len(seen))
		}
	}
}
