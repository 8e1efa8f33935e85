package copyinto

import (
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/storage"
)

// A scratchTable is an empty table in memory with the columns and rules of another.
// A trial writes only to that, so it cannot touch the real one.
type scratchTable struct {
	table *delta.Table
	tx    *delta.Tx
}

func newScratchTable(ctx context.Context, original *delta.Tx) (*scratchTable, error) {
	opts := &delta.CreateOptions{Constraints: map[string]string{}, Properties: map[string]string{mappingProperty: "name"}}
	for key, value := range original.Snapshot().Properties() {
		if name, ok := strings.CutPrefix(key, "delta.constraints."); ok {
			opts.Constraints[name] = value
		}
	}
	loc, err := storage.Parse("memory://validate/table")
	if err != nil {
		return nil, err
	}
	table, err := delta.Prepare(ctx, credentials.Allow(storage.NewMemory(), loc), original.Schema(), opts)
	if err != nil {
		return nil, err
	}
	tx, err := table.Begin(ctx)
	return &scratchTable{table, tx}, err
}

// check holds rows to the table's rules, and keeps none of them.
func (s *scratchTable) check(ctx context.Context, batch arrow.RecordBatch) error {
	w := s.tx.NewWriter()
	defer w.Abort(ctx)
	return w.Write(ctx, batch)
}

// preview gives the first rows of some batches as the table would hold them. It ends the transaction.
func (s *scratchTable) preview(ctx context.Context, batches []arrow.RecordBatch) (arrow.RecordBatch, error) {
	if len(batches) == 0 {
		return array.NewRecordBuilder(memory.DefaultAllocator, s.tx.Schema()).NewRecordBatch(), nil
	}
	if err := s.commit(ctx, batches); err != nil {
		return nil, err
	}
	snap, err := s.table.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	scan, err := snap.Scan(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer scan.Release()
	var shown []arrow.RecordBatch
	for room := int64(maxShown); room > 0 && scan.Next(); {
		rows := min(room, scan.RecordBatch().NumRows())
		shown, room = append(shown, arrays.TakeBatch(scan.RecordBatch(), arrays.Sequence(int(rows)))), room-rows
	}
	if err := scan.Err(); err != nil {
		return nil, err
	}
	return arrays.Join(shown)
}

func (s *scratchTable) commit(ctx context.Context, batches []arrow.RecordBatch) error {
	w := s.tx.NewWriter()
	for _, batch := range batches {
		if err := w.Write(ctx, batch); err != nil {
			return err
		}
	}
	if err := w.Close(ctx); err != nil {
		return err
	}
	_, err := s.tx.Commit(ctx, nil)
	return err
}
