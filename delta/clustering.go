package delta

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
)

// backfillStats lists again, with statistics for the clustering columns, the files
// that lack some. The protocol demands them of every file of a clustered table.
func (tx *Tx) backfillStats(ctx context.Context) error {
	paths := tx.clusteringColumns()
	if len(paths) == 0 {
		return nil
	}
	var columns []int
	for i, f := range tx.def.Physical.Fields() {
		if slices.ContainsFunc(paths, func(path []string) bool { return path[0] == f.Name }) {
			columns = append(columns, i)
		}
	}
	files, err := tx.candidates(ctx, nil)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(add *action.Add) bool {
		logged := stats.Parse(add)
		return !slices.ContainsFunc(paths, func(path []string) bool { return !logged.Covers(path) })
	})
	encoder := stats.NewEncoder(tx.def, paths)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readWorkers(tx.scope))
	for _, add := range files {
		again := *add
		again.DataChange = false
		tx.add(&again)
		group.Go(func() error { return tx.completeStats(ctx, &again, columns, encoder) })
	}
	return group.Wait()
}

// completeStats takes the statistics of some columns as writing their live rows would.
func (tx *Tx) completeStats(ctx context.Context, add *action.Add, columns []int, encoder *stats.Encoder) error {
	file, err := datafile.Open(ctx, tx.scope, add)
	if err != nil {
		return err
	}
	stored := tx.def.PhysicalOf(columns)
	w, err := pqwrite.NewWriter(io.Discard, stored, &pqwrite.Options{Codec: "uncompressed"})
	if err != nil {
		return err
	}
	defer w.Abort()
	for batch, err := range file.Batches(ctx, datafile.Project(tx.def, columns), file.RowGroups()) {
		if err != nil {
			return err
		}
		values := make([]arrow.Array, len(columns))
		for i := range values {
			values[i] = arrays.Relabel(batch.Column(i), stored.Field(i).Type)
		}
		if err := w.Write(array.NewRecordBatch(stored, values, batch.NumRows())); err != nil {
			return err
		}
	}
	summary, err := w.Close()
	if err != nil {
		return err
	}
	if add.Stats = stats.Completed(add.Stats, encoder.Encode(summary)); add.DeletionVector != nil {
		add.Stats = stats.Loosened(add.Stats, file.Rows())
	}
	return nil
}
