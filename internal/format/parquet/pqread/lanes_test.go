package pqread

import (
	"errors"
	"runtime"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
)

func TestLongRowGroupInLanesAndSmallWindows(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	all := largeValues(4000, 4000, 4000)
	read := func(p *probe) (rows int64, err error) {
		f, err := Open(p, int64(len(p.data)))
		if err != nil {
			return 0, err
		}
		for b, err := range f.Read(t.Context(), all.Schema(), &ReadOptions{BatchRows: 4000 / laneBatches, Nearby: true}) {
			if err != nil {
				return rows, err
			}
			if !array.RecordEqual(b, all.NewSlice(rows, rows+b.NumRows())) {
				t.Errorf("the batch at row %d differs", rows)
			}
			rows += b.NumRows()
		}
		return rows, nil
	}
	p := &probe{data: writeArrow(t, all, parquet.WithBatchSize(16))}
	if rows, err := read(p); err != nil || rows != all.NumRows() || p.largest > 2*nearbyFetchBytes {
		t.Errorf("%d rows in requests of up to %d bytes: %v", rows, p.largest, err)
	}
	for failAt := 1; failAt <= p.requests; failAt++ {
		if _, err := read(&probe{data: p.data, failAt: failAt}); !errors.Is(err, errLost) {
			t.Errorf("failing request %d gave %v", failAt, err)
		}
	}
}
