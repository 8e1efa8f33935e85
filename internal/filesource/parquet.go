package filesource

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/format/logical"
	"github.com/levee/levee/internal/format/parquet/pqread"
)

// parquetFormat is the format "parquet" with its options.
type parquetFormat struct{ selfDescribing }

func newParquetFormat() format { return &parquetFormat{} }

func (q *parquetFormat) options() []option {
	return []option{
		{"mergeSchema", setBool(&q.mergeSchema)},
		// As in Spark, these speak only of files that do not state their calendar.
		{"datetimeRebaseMode", only("CORRECTED")},
		{"int96RebaseMode", only("CORRECTED")},
	}
}

func (q *parquetFormat) distrustingTypes() format { return q }

func (q *parquetFormat) schema(ctx context.Context, files []file, _ evidence) (*arrow.Schema, error) {
	return q.storedSchema(ctx, files, parquetColumns)
}

func (q *parquetFormat) widen(ctx context.Context, files []file, columns *arrow.Schema) (*arrow.Schema, error) {
	return q.widenStored(ctx, files, columns, parquetColumns)
}

func parquetColumns(ctx context.Context, f file) (storedColumns, error) {
	opened, stored, err := openParquet(ctx, f)
	if err != nil {
		return storedColumns{}, err
	}
	return storedColumns{stored, opened.VoidNulls(stored)}, nil
}

func openParquet(ctx context.Context, f file) (*pqread.File, *arrow.Schema, error) {
	opened, err := pqread.OpenSource(f.readerAt(ctx), f.Size)
	if errors.Is(err, pqread.ErrCorrupt) {
		return nil, nil, unreadable(ctx, f, "parquet", err)
	} else if err != nil {
		return nil, nil, parquetError(f, err)
	}
	stored, err := opened.Schema()
	if err != nil {
		return nil, nil, parquetError(f, err)
	}
	if index, ok := opened.RangeIndex(); ok && !index.Stale {
		stored = arrow.NewSchema(append(stored.Fields(), arrow.Field{Name: index.Name, Type: arrow.PrimitiveTypes.Int64}), nil)
	}
	return opened, stored, nil
}

func parquetError(f file, err error) error {
	return readError(f, err, pqread.ErrCorrupt, pqread.ErrLimit, pqread.ErrUnsupported, pqread.ErrMismatch)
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

// cut takes the row group whose start is nearest, even if that lies before offset.
func (q *parquetFormat) cut(ctx context.Context, f file, _ *arrow.Schema, offset int64) (nearest int64, err error) {
	opened, _, err := openParquet(ctx, f)
	if err != nil {
		return 0, err
	}
	for _, start := range groupStarts(opened, f.Size) {
		if start-offset < offset-nearest {
			nearest = start
		}
	}
	return nearest, nil
}

type parquetDecoder struct {
	selected selection
	wanted   *arrow.Schema
}

func (q *parquetFormat) newDecoder(wanted *arrow.Schema) decoder {
	return parquetDecoder{q.selected, wanted}
}

func (d parquetDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	opened, stored, err := openParquet(ctx, p.file)
	if err != nil {
		return tally{}, err
	}
	stored = d.selected.of(stored)
	wanted, targets, err := matchColumns(p.file, stored, d.wanted)
	if err != nil {
		return tally{}, err
	}
	fields := stored.Fields()
	for i, target := range targets {
		fields[i].Type = parquetReadType(fields[i], wanted.Field(target).Type)
	}
	index, indexed := opened.RangeIndex()
	if indexed = indexed && d.selected.takes(index.Name) && indexFold(columnNames(d.wanted), index.Name) >= 0; indexed && index.Stale {
		return tally{}, &contentError{file: p.Location, reason: fmt.Sprintf("pandas kept the column %q only as a range, which is not as long as the file; "+
			"write the file with index=True, or give a SELECT list that leaves the column out", index.Name)}
	} else if indexed {
		fields[len(fields)-1].Type = arrow.PrimitiveTypes.Int64
	}
	opts := &pqread.ReadOptions{RowGroups: []int{}, Nearby: p.Location.Scheme() == "file"}
	var rows int64
	for i, start := range groupStarts(opened, p.Size) {
		if start >= p.start && (p.limit == toEnd || start < p.limit) {
			opts.RowGroups = append(opts.RowGroups, i)
			rows += opened.RowGroups()[i].Rows
		}
	}
	t := tally{end: p.start + p.size()}
	for batch, err := range opened.Read(ctx, arrow.NewSchema(fields, nil), opts) {
		if errors.Is(err, pqread.ErrMismatch) {
			return tally{}, misfit(p.file, err)
		} else if err != nil {
			return tally{}, parquetError(p.file, err)
		}
		if indexed {
			batch.RecordBatch = withIndex(batch, index)
		}
		t.rows += batch.NumRows()
		if err := emitAs(p.file, batch.RecordBatch, wanted, int64(float64(p.size())*float64(t.rows)/float64(rows)), emit); err != nil {
			return tally{}, err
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

// parquetReadType is the stored type, with the wanted one in each place where
// the reader converts faster than logical.Fit, or knows more: writers often
// fail to say whether a timestamp is an instant.
func parquetReadType(stored arrow.Field, wanted arrow.DataType) arrow.DataType {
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
	parts, wantedParts := logical.Parts(stored.Type), logical.Parts(wanted)
	for i, part := range parts {
		at := i
		if wanted.ID() == arrow.STRUCT {
			at = logical.Namesake(wantedParts, part.Name, i)
		}
		if at >= 0 {
			parts[i].Type = parquetReadType(part, wantedParts[at].Type)
		}
	}
	return logical.WithParts(stored.Type, parts)
}
