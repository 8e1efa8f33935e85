package tables

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

var (
	pathColumn      = stmt.Columns("path string")
	optimizeMetrics = stmt.Columns("numFilesAdded bigint, numFilesRemoved bigint, numBytesAdded bigint, numBytesRemoved bigint, " +
		"partitionsOptimized bigint, numDeletionVectorsRemoved bigint")
)

func optimize(ctx context.Context, s *state, x *ast.Optimize) (*stmt.Result, error) {
	t, err := openToWrite(ctx, s, x.Table, "OPTIMIZE")
	if err != nil {
		return nil, err
	}
	where, err := s.predicate(ctx, x.Where.Node, t.side())
	if err != nil {
		return nil, err
	}
	done, err := delta.Internal(t.table).Optimize(ctx, where, &delta.OptimizeOptions{ZOrderBy: quotePaths(x.ZOrderBy)})
	if err != nil {
		return nil, err
	}
	return t.optimized(done), nil
}

// optimized has NULL for the metrics of a protected table.
func (t *target) optimized(done *delta.OptimizeResult) *stmt.Result {
	row := []any{done.FilesAdded, done.FilesRemoved, done.BytesAdded, done.BytesRemoved, done.Partitions, done.VectorsRemoved}
	var metrics arrow.Array = array.RecordToStructArray(stmt.Batch(optimizeMetrics, [][]any{row}))
	if t.isRestricted() {
		metrics = arrays.Nulls(metrics.DataType(), 1)
	}
	path := stmt.Table(pathColumn, []any{t.Location.String()})
	return &stmt.Result{Rows: reshaped(path.Rows, []string{"path", "metrics"}, []arrow.Array{metrics})}
}

func vacuum(ctx context.Context, s *state, x *ast.Vacuum) (*stmt.Result, error) {
	t, err := openToWrite(ctx, s, x.Table, "VACUUM")
	if err != nil {
		return nil, err
	}
	done, err := t.table.Vacuum(ctx, &delta.VacuumOptions{Retention: x.Retention, DryRun: x.DryRun})
	if errors.Is(err, delta.ErrShortRetention) {
		return nil, fmt.Errorf("%w; if no write runs for that long, lower the property delta.deletedFileRetentionDuration", err)
	} else if err != nil {
		return nil, err
	}
	if !x.DryRun {
		return stmt.Table(pathColumn, []any{t.Location.String()}), nil
	}
	rows := make([][]any, len(done.Files))
	for i, file := range done.Files {
		rows[i] = []any{t.Location.String() + "/" + file}
	}
	return stmt.Table(pathColumn, rows...), nil
}

func restore(ctx context.Context, s *state, ref *syntax.TableRef) (*stmt.Result, error) {
	version, asOf, err := s.Travel(ref)
	if err != nil {
		return nil, err
	}
	t, err := openToWrite(ctx, s, ref, "RESTORE")
	if err != nil {
		return nil, err
	}
	var done *delta.RestoreResult
	if version != nil {
		done, err = t.table.Restore(ctx, *version)
	} else {
		done, err = t.table.RestoreAsOf(ctx, *asOf)
	}
	if err != nil {
		return nil, placeRefusal(ref, err)
	}
	// The restore has been committed, so a failure to measure it is no failure of the statement.
	files, bytes, err := measure(ctx, t.table, done.Version)
	result := counts("table_size_after_restore num_of_files_after_restore num_removed_files num_restored_files removed_files_size restored_files_size",
		bytes, files, done.FilesRemoved, done.FilesRestored, done.BytesRemoved, done.BytesRestored)
	if err != nil {
		result.Notices = []string{"the table was restored, but its size is unknown: " + err.Error()}
	}
	return result, nil
}

// measure counts a version's files and their bytes, as values of a result. After an error they are NULL.
func measure(ctx context.Context, table *delta.Table, version int64) (files, bytes any, err error) {
	snapshot, err := table.SnapshotAt(ctx, version)
	if err != nil {
		return nil, nil, err
	}
	var count, size int64
	for file, err := range snapshot.Files(ctx) {
		if err != nil {
			return nil, nil, err
		}
		count, size = count+1, size+file.Size()
	}
	return count, size, nil
}

func convert(ctx context.Context, s *state, ref *syntax.TableRef, partitions types.Fields) (*stmt.Result, error) {
	already := &stmt.Result{Notices: []string{"it is a Delta table already"}}
	format, path, _ := ref.Path()
	if format != "parquet" {
		if format != "" && format != "delta" {
			return nil, stmt.At(ref.Start, stmt.Unsupportedf("only Parquet can be converted; load %s with COPY INTO", format))
		}
		t, err := openTarget(ctx, s, ref)
		if err != nil {
			return nil, err
		} else if t.Format == "delta" {
			return already, nil
		}
		return nil, stmt.At(ref.Start, stmt.Unsupportedf("%s is a %s table, which keeps its format; drop it, convert parquet.`path`, and create it again", t.Name, t.Format))
	}
	path, err := stmt.PathName(path)
	if err != nil {
		return nil, stmt.At(ref.Start, err)
	}
	var opts delta.ConvertOptions
	if partitions != nil {
		opts.Partitions = partitions.Unsized().Arrow()
	}
	done, err := s.Session.Convert(ctx, path, &opts)
	if err != nil || done.Committed {
		return nil, err
	}
	return already, nil
}
