package pqread

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

// probe counts requests, and fails the one numbered failAt (from 1).
type probe struct {
	data   []byte
	failAt int

	mu                       sync.Mutex
	requests, bytes, largest int
}

// A dropped HTTP connection wraps io.EOF, and must not pass for a short file.
var errLost = fmt.Errorf("connection lost: %w", io.EOF)

func (p *probe) ReadAt(b []byte, offset int64) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests, p.bytes, p.largest = p.requests+1, p.bytes+len(b), max(p.largest, len(b))
	if p.requests == p.failAt {
		return 0, errLost
	}
	return bytes.NewReader(p.data).ReadAt(b, offset)
}

func (p *probe) scan(ctx context.Context, want *arrow.Schema, visit func(Batch)) error {
	f, err := Open(p, int64(len(p.data)))
	if err != nil {
		return err
	}
	for batch, err := range f.Read(ctx, want, nil) {
		if err != nil {
			return err
		}
		visit(batch)
	}
	return nil
}

func TestRequestsAreFew(t *testing.T) {
	batch := orders(100_000)
	whole, groups := writeArrow(t, batch), writeArrow(t, batch, parquet.WithMaxRowGroupLength(1000))
	for name, c := range map[string]struct {
		data            []byte
		want            *arrow.Schema
		requests, bytes int
	}{
		"small file":      {writeArrow(t, batch.NewSlice(0, 5000)), batch.Schema(), 1, smallFileBytes},
		"all columns":     {whole, batch.Schema(), 2, len(whole) + tailBytes},
		"many row groups": {groups, batch.Schema(), 2, len(groups) + tailBytes},
		"distant columns": {whole, ddl("key bigint, mode string"), 3, len(whole) / 5},
		"no columns":      {whole, arrow.NewSchema(nil, nil), 1, tailBytes},
	} {
		p := &probe{data: c.data}
		if err := p.scan(t.Context(), c.want, func(Batch) {}); err != nil || p.requests != c.requests || p.bytes > c.bytes {
			t.Errorf("%s: %d requests for %d of %d bytes: %v", name, p.requests, p.bytes, len(c.data), err)
		}
		for failAt := 1; failAt <= c.requests; failAt++ {
			p := &probe{data: c.data, failAt: failAt}
			if err := p.scan(t.Context(), c.want, func(Batch) {}); !errors.Is(err, errLost) || errors.Is(err, ErrCorrupt) {
				t.Errorf("%s: failing request %d gave %v", name, failAt, err)
			}
		}
	}
}

func TestLongFooter(t *testing.T) {
	data := rawFile{editFooter: func(m *format.FileMetaData) { m.CreatedBy = strings.Repeat("x", 2*smallFileBytes) }}.build(stored(format.Int32, 7))
	expectRows(t, data, nil, nil, "7")
}

// largeValues has a small number and a long text, one of kinds, in each row.
func largeValues(rows, size, kinds int) arrow.RecordBatch {
	b := array.NewRecordBuilder(memory.DefaultAllocator, ddl("n bigint, s string, l array<bigint>"))
	for i := range rows {
		b.Field(0).(*array.Int64Builder).Append(int64(i))
		b.Field(1).(*array.StringBuilder).Append(strings.Repeat(fmt.Sprintf("%8d", i%kinds), size/8))
		list := b.Field(2).(*array.ListBuilder)
		list.Append(true)
		list.ValueBuilder().(*array.Int64Builder).AppendValues([]int64{int64(i), 7}, nil)
	}
	return b.NewRecordBatch()
}

func TestMemoryIsBounded(t *testing.T) {
	for name, kinds := range map[string]int{"large row group": 4000, "large dictionary entries": 3} {
		t.Run(name, func(t *testing.T) {
			all := largeValues(4000, 12_000, kinds)
			p := &probe{data: writeArrow(t, all, parquet.WithBatchSize(16))}
			var rows int64
			err := p.scan(t.Context(), all.Schema(), func(b Batch) {
				if size := len(b.Column(1).(*array.String).ValueBytes()); size > exec.BatchBytes {
					t.Errorf("a batch holds %d bytes of text", size)
				}
				if !array.RecordEqual(b, all.NewSlice(rows, rows+b.NumRows())) {
					t.Errorf("the batch at row %d differs", rows)
				}
				rows += b.NumRows()
			})
			if err != nil || rows != all.NumRows() || p.largest > fetchBytes || p.requests > 6 {
				t.Errorf("%d rows in %d requests of up to %d bytes: %v", rows, p.requests, p.largest, err)
			}
			p = &probe{data: p.data, failAt: p.requests}
			if err := p.scan(t.Context(), all.Schema(), func(Batch) {}); !errors.Is(err, errLost) {
				t.Errorf("failing the last request gave %v", err)
			}
		})
	}
}

func TestBatchesAreBoundedWhateverTheCells(t *testing.T) {
	const rows = 6000
	for name, size := range map[string]func(row int) int{
		"short entries of a dictionary": func(int) int { return maxKeptEntry },
		"long entries":                  func(int) int { return 5000 },
		"a few giants in a page":        func(row int) int { return map[bool]int{true: 300_000 + row}[row < 40] },
	} {
		b := array.NewRecordBuilder(memory.DefaultAllocator, ddl("a string, b string, c string, d string"))
		for row := range rows {
			for _, field := range b.Fields() {
				field.(*array.StringBuilder).Append(strings.Repeat("x", size(row)))
			}
		}
		all := b.NewRecordBatch()
		c, read := must(open(t, writeArrow(t, all, parquet.WithBatchSize(rows))).Cursor(all.Schema(), nil)), int64(0)
		c.Form = exec.Form{Transient: true, AsStored: true}
		for batch, err := range Drain(t.Context(), c) {
			text := 0
			for _, column := range must(batch, err).Columns() {
				text += len(arrays.Undictionary(column).(*array.String).ValueBytes())
			}
			if read += batch.NumRows(); text > exec.BatchBytes {
				t.Errorf("%s: a batch of %d rows stands for %d bytes", name, batch.NumRows(), text)
			}
		}
		if read != rows {
			t.Errorf("%s: %d rows", name, read)
		}
	}
}

func TestPagesAcrossWindows(t *testing.T) {
	f := open(t, writeArrow(t, orders(2000), parquet.WithDataPageSize(100), parquet.WithBatchSize(20), parquet.WithDictionaryDefault(false)))
	leaf := f.leaves[6]
	meta := &f.chunk(0, leaf).Meta
	for _, window := range []int64{0, 1, 7, 100, 5000} {
		r := pageReader{stream: stream{from: &fetcher{file: &File{}, r: f.r}, at: meta.start(), end: meta.start() + meta.Size, window: window}}
		var plain []byte
		for r.remaining() > 0 {
			plain = append(plain, must(r.read(must(r.nextHeader(false)), leaf)).values...)
		}
		got := values{offsets: []int32{0}}
		must(got.appendByteArrays(plain, 2000, false))
		if !bytes.Equal(got.data, orders(2000).Column(6).(*array.String).ValueBytes()) {
			t.Errorf("a window of %d bytes gave other values", window)
		}
	}
}

func TestCancel(t *testing.T) {
	batch := orders(3 * DefaultBatchRows)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	batches := 0
	err := (&probe{data: writeArrow(t, batch)}).scan(ctx, batch.Schema(), func(Batch) { batches++; cancel() })
	if !errors.Is(err, context.Canceled) || batches != 1 {
		t.Errorf("%d batches, then %v", batches, err)
	}
}

func TestConcurrentReads(t *testing.T) {
	batch := orders(8000)
	f := open(t, writeArrow(t, batch, parquet.WithMaxRowGroupLength(1000)))
	var readers sync.WaitGroup
	for i, group := range f.RowGroups() {
		readers.Go(func() {
			for b, err := range f.Read(t.Context(), batch.Schema(), &ReadOptions{RowGroups: []int{i}}) {
				if err != nil || !array.RecordEqual(b, batch.NewSlice(group.FirstRow, group.FirstRow+group.Rows)) {
					t.Errorf("row group %d differs: %v", i, err)
				}
			}
		})
	}
	readers.Wait()
}
