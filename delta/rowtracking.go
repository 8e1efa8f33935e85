package delta

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
)

// With row tracking, a row's id is its file's base id plus its position, and
// its commit version is the file's. A row that moves to another file takes both
// along in two hidden columns.

const rowTrackingDomain = "delta.rowTracking"

type rowIDMark struct {
	HighWaterMark int64 `json:"rowIdHighWaterMark"`
}

// assignRowIDs gives ids above all that were ever used to the files that have none.
func assignRowIDs(ctx context.Context, scope *credentials.Scope, latest *Snapshot, commit *action.Commit) error {
	mark := rowIDMark{-1}
	if text := latest.domain(rowTrackingDomain); text != "" {
		if err := json.Unmarshal([]byte(text), &mark); err != nil {
			return fmt.Errorf("domain %s: %w", rowTrackingDomain, err)
		}
	}
	before := mark
	commit.Adds = slices.Clone(commit.Adds)
	for i, add := range commit.Adds {
		if add.BaseRowID != nil && add.DefaultRowCommitVersion != nil {
			continue
		}
		rows, err := physicalRows(ctx, scope, add)
		if err != nil {
			return err
		}
		numbered := *add
		numbered.BaseRowID, numbered.DefaultRowCommitVersion = new(mark.HighWaterMark+1), new(latest.Version()+1)
		commit.Adds[i], mark.HighWaterMark = &numbered, mark.HighWaterMark+rows
	}
	if mark != before {
		text, _ := json.Marshal(mark)
		commit.Domains = append(slices.Clip(commit.Domains), &action.DomainMetadata{Domain: rowTrackingDomain, Configuration: string(text)})
	}
	if latest.def.TrackingColumns() != nil {
		tags := map[string]string{"delta.rowTracking.preserved": "true"}
		maps.Copy(tags, commit.Info.Tags)
		commit.Info.Tags = tags
	}
	return nil
}

// physicalRows counts a file's rows, deleted ones included.
func physicalRows(ctx context.Context, scope *credentials.Scope, add *action.Add) (int64, error) {
	if rows := stats.Rows(add); rows >= 0 {
		return rows, nil
	}
	file, err := datafile.Open(ctx, scope, add)
	if err != nil {
		return 0, err
	}
	return file.Rows(), nil
}

// backfillRowIDs lists again the files from before row tracking was turned on,
// so that the commit numbers them.
func (tx *Tx) backfillRowIDs(ctx context.Context) error {
	if tx.def.TrackingColumns() == nil || tx.base.def.TrackingColumns() != nil {
		return nil
	}
	files, err := tx.candidates(ctx, nil)
	for _, add := range files {
		if add.BaseRowID == nil || add.DefaultRowCommitVersion == nil {
			again := *add
			again.DataChange = false
			tx.add(&again)
		}
	}
	return err
}

func (tx *Tx) allColumns() []int {
	columns := make([]int, len(tx.def.Fields))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// wholeRows yields row groups of a file as rows that can move to another:
// every column of the transaction's definition, then any tracking columns, filled in.
func (tx *Tx) wholeRows(ctx context.Context, file *datafile.Reader, rowGroups []int) iter.Seq2[datafile.Batch, error] {
	return wholeRowsAs(ctx, tx.def, tx.allColumns(), file, rowGroups)
}

// wholeRowsAs is wholeRows under any definition, all of whose columns it is given.
func wholeRowsAs(ctx context.Context, def *tabledef.Definition, columns []int, file *datafile.Reader, rowGroups []int) iter.Seq2[datafile.Batch, error] {
	tracking := def.TrackingColumns()
	return func(yield func(datafile.Batch, error) bool) {
		for batch, err := range file.Batches(ctx, datafile.Project(def, columns, tracking...), rowGroups) {
			if add := file.Add(); err == nil && tracking != nil && add.BaseRowID != nil && add.DefaultRowCommitVersion != nil {
				all := slices.Clone(batch.Columns())
				all[len(columns)] = fillNulls(all[len(columns)], func(row int32) int64 { return *add.BaseRowID + batch.Position(row) })
				all[len(columns)+1] = fillNulls(all[len(columns)+1], func(int32) int64 { return *add.DefaultRowCommitVersion })
				batch.RecordBatch = array.NewRecordBatch(batch.Schema(), all, batch.NumRows())
			}
			if !yield(batch, err) {
				return
			}
		}
	}
}

func fillNulls(column arrow.Array, value func(row int32) int64) arrow.Array {
	if column.NullN() == 0 {
		return column
	}
	values := slices.Clone(column.(*array.Int64).Values())
	for _, row := range arrays.Sequence(len(values)) {
		if column.IsNull(int(row)) {
			values[row] = value(row)
		}
	}
	b := array.NewInt64Builder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray()
}
