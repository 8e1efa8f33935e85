// Package parquetfile is the source format "parquet".
package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/logical"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/types"
)

// A format is "parquet" with its options.
type format struct{ driver.SelfDescribing }

// New returns the format with its default options.
func New() driver.Format { return &format{driver.SelfDescribing{ReadColumns: columnsOf}} }

func (q *format) Options() []driver.Option {
	return []driver.Option{
		{Names: "mergeSchema", Set: driver.SetBool(&q.MergeSchema)},
		// As in Spark, these speak only of files that do not state their calendar.
		{Names: "datetimeRebaseMode", Set: driver.SetOnly("CORRECTED")},
		{Names: "int96RebaseMode", Set: driver.SetOnly("CORRECTED")},
	}
}

func (q *format) For(u driver.Use) driver.Format {
	own := *q
	own.Selected = u.Selected
	return &own
}

func columnsOf(ctx context.Context, f driver.File) (driver.StoredColumns, error) {
	opened, stored, err := open(ctx, f)
	if err != nil {
		return driver.StoredColumns{}, err
	}
	return driver.StoredColumns{Declared: stored, Valued: opened.VoidNulls(stored)}, nil
}

func open(ctx context.Context, f driver.File) (*pqread.File, *arrow.Schema, error) {
	opened, err := pqread.OpenSource(f.ReaderAt(ctx), f.Size)
	if errors.Is(err, pqread.ErrCorrupt) {
		return nil, nil, f.Unreadable(ctx, "parquet", err)
	} else if err != nil {
		return nil, nil, readError(f, err)
	}
	stored, err := opened.Schema()
	if err != nil {
		return nil, nil, readError(f, err)
	}
	if index, ok := opened.RangeIndex(); ok && !index.Stale {
		stored = arrow.NewSchema(append(stored.Fields(), arrow.Field{Name: index.Name, Type: arrow.PrimitiveTypes.Int64}), nil)
	}
	return opened, stored, nil
}

func readError(f driver.File, err error) error {
	return driver.ReadError(f, err, pqread.ErrCorrupt, pqread.ErrLimit, pqread.ErrUnsupported, pqread.ErrMismatch)
}

// groupStarts places the row groups end to end. A piece takes those that start within it.
func groupStarts(opened *pqread.File, size int64) []int64 {
	var starts []int64
	var offset int64
	for _, group := range opened.RowGroups() {
		starts = append(starts, offset)
		offset = min(offset+group.Bytes, size-1)
	}
	return starts
}

func (*format) Traits() driver.Traits { return driver.Traits{Starts: startsOf} }

func startsOf(ctx context.Context, f driver.File) ([]int64, error) {
	opened, _, err := open(ctx, f)
	if err != nil {
		return nil, err
	}
	return groupStarts(opened, f.Size), nil
}

// Cut takes the row group whose start is nearest, even if that lies before offset.
func (q *format) Cut(ctx context.Context, f driver.File, _ *arrow.Schema, offset int64) (nearest int64, err error) {
	starts, err := startsOf(ctx, f)
	for _, start := range starts {
		if start-offset < offset-nearest {
			nearest = start
		}
	}
	return nearest, err
}

type decoder struct {
	selected driver.Selection
	wanted   *arrow.Schema
}

func (q *format) NewDecoder(wanted *arrow.Schema) driver.Decoder {
	return decoder{q.Selected, wanted}
}

func (d decoder) Decode(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
	opened, stored, err := open(ctx, p.File)
	if err != nil {
		return driver.Tally{}, err
	}
	stored = d.selected.Of(stored)
	wanted, targets, err := driver.MatchColumns(p.File, stored, d.wanted)
	if err != nil {
		return driver.Tally{}, err
	}
	fields := stored.Fields()
	for i, target := range targets {
		fields[i].Type = readType(fields[i], wanted.Field(target).Type)
	}
	index, indexed := opened.RangeIndex()
	if indexed = indexed && d.selected.Takes(index.Name) && driver.IndexFold(types.ColumnNames(d.wanted), index.Name) >= 0; indexed && index.Stale {
		return driver.Tally{}, p.Invalid(fmt.Sprintf("pandas kept the column %q only as a range, which is not as long as the file; "+
			"write the file with index=True, or give a SELECT list that leaves the column out", index.Name))
	} else if indexed {
		fields[len(fields)-1].Type = arrow.PrimitiveTypes.Int64
	}
	opts := &pqread.ReadOptions{RowGroups: []int{}, Nearby: p.Location.Scheme() == "file"}
	var rows int64
	for i, start := range groupStarts(opened, p.Size) {
		if start >= p.Start && (p.Limit == driver.ToEnd || start < p.Limit) {
			opts.RowGroups = append(opts.RowGroups, i)
			rows += opened.RowGroups()[i].Rows
		}
	}
	t := driver.Tally{End: p.Start + p.Length()}
	for batch, err := range opened.Read(ctx, arrow.NewSchema(fields, nil), opts) {
		if errors.Is(err, pqread.ErrMismatch) {
			return driver.Tally{}, driver.Mismatch(p.File, err)
		} else if err != nil {
			return driver.Tally{}, readError(p.File, err)
		}
		if indexed {
			batch.RecordBatch = withIndex(batch, index)
		}
		t.Rows += batch.NumRows()
		if err := driver.EmitAs(p.File, batch.RecordBatch, wanted, int64(float64(p.Length())*float64(t.Rows)/float64(rows)), emit); err != nil {
			return driver.Tally{}, err
		}
	}
	return t, nil
}

// withIndex fills the last column of a batch.
func withIndex(batch pqread.Batch, index pqread.RangeIndex) arrow.RecordBatch {
	values := array.NewInt64Builder(memory.DefaultAllocator)
	for row := range batch.NumRows() {
		values.Append(index.Start + (batch.FirstRow+row)*index.Step)
	}
	columns := slices.Clone(batch.Columns())
	columns[len(columns)-1] = values.NewArray()
	return array.NewRecordBatch(batch.Schema(), columns, batch.NumRows())
}

// readType is the stored type, with the wanted one in each place where
// the reader converts faster than logical.Fit, or knows more: writers often
// fail to say whether a timestamp is an instant.
func readType(stored arrow.Field, wanted arrow.DataType) arrow.DataType {
	_, marked := logical.Of(stored)
	switch from, to := stored.Type.ID(), wanted.ID(); {
	case marked:
		return stored.Type
	case arrow.IsInteger(from) && arrow.IsInteger(to), arrow.IsFloating(from) && to == arrow.FLOAT64,
		arrow.IsBaseBinary(from) && arrow.IsBaseBinary(to), from == arrow.TIMESTAMP && to == from:
		return wanted
	case from != to:
		return stored.Type
	}
	parts, wantedParts := types.Parts(stored.Type), types.Parts(wanted)
	for i, part := range parts {
		at := i
		if wanted.ID() == arrow.STRUCT {
			at = types.Namesake(wantedParts, part.Name, i)
		}
		if at >= 0 {
			parts[i].Type = readType(part, wantedParts[at].Type)
		}
	}
	return types.WithParts(stored.Type, parts)
}

type encoder struct{ *pqwrite.Writer }

func (q *format) NewEncoder(_ context.Context, w io.Writer, columns *arrow.Schema, _ *driver.File) (driver.Encoder, error) {
	writer, err := pqwrite.NewWriter(w, columns, nil)
	return encoder{writer}, err
}

func (e encoder) Write(_ context.Context, batch arrow.RecordBatch) error {
	return e.Writer.Write(batch)
}

func (e encoder) Finish(context.Context) error {
	_, err := e.Close()
	return err
}
