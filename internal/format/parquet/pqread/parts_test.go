package pqread

import (
	"errors"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
)

func TestLongRowGroupIsSharedOutInSmallWindows(t *testing.T) {
	all := largeValues(8000, 4000, 8000)
	// read takes the parts last first, so that each finds its own way to its rows.
	read := func(p *probe) (parts int, err error) {
		f, err := Open(p, int64(len(p.data)))
		if err != nil {
			return 0, err
		}
		failAt := p.failAt
		p.failAt = 0
		cursors, end := must(f.Split(t.Context(), all.Schema(), &ReadOptions{Nearby: true}, 3)), all.NumRows()
		p.failAt, p.requests = failAt, 0
		for i := len(cursors) - 1; i >= 0; i-- {
			var batches []arrow.RecordBatch
			var rows int64
			for b, err := range Drain(t.Context(), cursors[i]) {
				if err != nil {
					return 0, err
				}
				batches, rows = append(batches, b), rows+b.NumRows()
			}
			end -= rows
			row := end
			for _, b := range batches {
				if !array.RecordEqual(b, all.NewSlice(row, row+b.NumRows())) {
					t.Errorf("the batch at row %d differs", row)
				}
				row += b.NumRows()
			}
		}
		if end != 0 {
			t.Errorf("%d rows are missing", end)
		}
		return len(cursors), nil
	}
	for _, indexed := range []bool{false, true} {
		p := &probe{data: writeArrow(t, all, parquet.WithBatchSize(16), parquet.WithPageIndexEnabled(indexed))}
		if parts, err := read(p); err != nil || parts < 2 || p.largest > 2*nearbyFetchBytes || p.bytes > len(p.data)*3/2 {
			t.Errorf("%d parts read %d bytes of %d, in requests of up to %d: %v", parts, p.bytes, len(p.data), p.largest, err)
		}
		for failAt := 1; failAt <= p.requests; failAt += 1 + failAt/3 {
			if _, err := read(&probe{data: p.data, failAt: failAt}); !errors.Is(err, errLost) {
				t.Errorf("failing request %d gave %v", failAt, err)
			}
		}
	}
}

func TestNoPartIsSmallerThanItsPages(t *testing.T) {
	all := largeValues(10_000, 4000, 10_000)
	for _, indexed := range []bool{false, true} {
		for pageBytes, want := range map[int64][2]int{1 << 20: {5, 5}, 12 << 20: {2, 4}, 64 << 20: {1, 1}} {
			p := &probe{data: writeArrow(t, all, parquet.WithDictionaryDefault(false), parquet.WithBatchSize(16),
				parquet.WithDataPageSize(pageBytes), parquet.WithPageIndexEnabled(indexed))}
			f := must(Open(p, int64(len(p.data))))
			if parts := len(must(f.Split(t.Context(), all.Schema(), &ReadOptions{Nearby: true}, 64))); parts < want[0] || parts > want[1] {
				t.Errorf("pages of %d bytes, indexed %t: %d parts", pageBytes, indexed, parts)
			}
			if p.failAt = p.requests + 1; !indexed && f.MostParts(0) != 1 {
				t.Error("a row group is cut although its pages are unknown")
			}
		}
	}
}
