package external

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/pqread"
)

// parquetFormat is the format "parquet" with its options.
type parquetFormat struct {
	statedTypes
	mergeSchema bool
}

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
	return storedSchema(ctx, files, q.mergeSchema, func(ctx context.Context, f file) (*arrow.Schema, error) {
		_, stored, err := openParquet(ctx, f)
		return stored, err
	})
}

func openParquet(ctx context.Context, f file) (*pqread.File, *arrow.Schema, error) {
	opened, err := pqread.Open(f.readerAt(ctx), f.Size)
	if errors.Is(err, pqread.ErrCorrupt) {
		return nil, nil, unreadable(ctx, f, "parquet", err)
	} else if err != nil {
		return nil, nil, parquetError(f, err)
	}
	stored, err := opened.Schema()
	if err != nil {
		return nil, nil, parquetError(f, err)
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

type parquetDecoder struct{ wanted *arrow.Schema }

func (q *parquetFormat) newDecoder(wanted *arrow.Schema) decoder { return parquetDecoder{wanted} }

func (d parquetDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	opened, stored, err := openParquet(ctx, p.file)
	if err != nil {
		return tally{}, err
	}
	wanted, targets, err := matchColumns(p.file, stored, d.wanted)
	if err != nil {
		return tally{}, err
	}
	fields := stored.Fields()
	for i, target := range targets {
		fields[i].Type = parquetReadType(fields[i].Type, wanted.Field(target).Type)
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
		if err != nil {
			return tally{}, parquetError(p.file, err)
		}
		t.rows += batch.NumRows()
		if err := emitAs(p.file, batch.RecordBatch, wanted, int64(float64(p.size())*float64(t.rows)/float64(rows)), emit); err != nil {
			return tally{}, err
		}
	}
	return t, nil
}

// parquetReadType is the stored type, with the wanted one in each place where
// the reader converts faster than arrays.Conform, or knows more: writers often
// fail to mark text as such, or to say whether a timestamp is an instant.
func parquetReadType(stored, wanted arrow.DataType) arrow.DataType {
	switch from, to := stored.ID(), wanted.ID(); {
	case arrow.IsInteger(from) && arrow.IsInteger(to), arrow.IsFloating(from) && to == arrow.FLOAT64,
		arrow.IsBaseBinary(from) && arrow.IsBaseBinary(to), from == arrow.TIMESTAMP && to == from:
		return wanted
	case from != to:
		return stored
	}
	switch stored := stored.(type) {
	case *arrow.MapType:
		wanted := wanted.(*arrow.MapType)
		return arrow.MapOf(parquetReadType(stored.KeyType(), wanted.KeyType()), parquetReadType(stored.ItemType(), wanted.ItemType()))
	case *arrow.ListType:
		return arrow.ListOf(parquetReadType(stored.Elem(), wanted.(*arrow.ListType).Elem()))
	case *arrow.StructType:
		fields, wanted := stored.Fields(), wanted.(*arrow.StructType).Fields()
		for i, f := range fields {
			if j := slices.IndexFunc(wanted, func(w arrow.Field) bool { return strings.EqualFold(w.Name, f.Name) }); j >= 0 {
				fields[i].Type = parquetReadType(f.Type, wanted[j].Type)
			}
		}
		return arrow.StructOf(fields...)
	}
	return stored
}
