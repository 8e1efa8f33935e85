// Package parquetfile is the source format "parquet".
package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/logical"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/table/pushdown"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// A format is "parquet" with its options.
type format struct {
	driver.SelfDescribing
	where *driver.Where
}

// New returns the format with its default options.
func New() driver.Format {
	return &format{SelfDescribing: driver.SelfDescribing{ReadColumns: columnsOf}}
}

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
	own.Selected, own.where = u.Selected, u.Where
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

// minCutBytes is the least of a row group that is worth a piece of its own.
const minCutBytes = 2 << 20

func isNearby(f driver.File) bool { return f.Location.Scheme() == "file" }

// eachGroup places the row groups end to end, and yields where each starts.
func eachGroup(opened *pqread.File, size int64) iter.Seq2[int64, pqread.RowGroup] {
	return func(yield func(int64, pqread.RowGroup) bool) {
		var offset int64
		for _, group := range opened.RowGroups() {
			if !yield(offset, group) {
				return
			}
			offset = min(offset+group.Bytes, size-1)
		}
	}
}

// rowAt gives the first row of a piece that starts at an offset. A group's rows are spread evenly over its bytes.
func rowAt(opened *pqread.File, size, offset int64) (row int64) {
	for start, group := range eachGroup(opened, size) {
		if offset == driver.ToEnd || offset > start && offset-start >= group.Bytes {
			row += group.Rows
		} else if offset > start {
			row += int64(float64(group.Rows) * float64(offset-start) / float64(group.Bytes))
		}
	}
	return row
}

func (*format) Traits() driver.Traits { return driver.Traits{Starts: startsOf} }

// startsOf lists the row groups, and even parts of those that are large for the file.
func startsOf(ctx context.Context, f driver.File) (starts []int64, err error) {
	opened, _, err := open(ctx, f)
	if err != nil {
		return nil, err
	}
	i, partBytes := 0, max(f.Size/int64(4*runtime.GOMAXPROCS(0)), minCutBytes)
	for start, group := range eachGroup(opened, f.Size) {
		parts := int64(1)
		if group.Bytes >= 2*partBytes && start+group.Bytes < f.Size && opened.CanEnter(i, isNearby(f)) {
			parts = min(group.Bytes/partBytes, int64(opened.MostParts(i)))
		}
		for n := range parts {
			starts = append(starts, start+group.Bytes/parts*n)
		}
		i++
	}
	return starts, nil
}

// Cut takes the row group whose start is nearest, even if that lies before offset. If none is
// near, it cuts one: a worker does that once, so it pays even where the group is hard to enter.
func (q *format) Cut(ctx context.Context, f driver.File, _ *arrow.Schema, offset int64) (nearest int64, err error) {
	opened, _, err := open(ctx, f)
	if err != nil {
		return 0, err
	}
	i, around, within := 0, 0, offset
	for start := range eachGroup(opened, f.Size) {
		if start-offset < offset-nearest {
			nearest = start
		}
		if start <= offset {
			around, within = i, offset-start
		}
		i++
	}
	if distance := max(nearest-offset, offset-nearest); distance > minCutBytes && i > 0 && (isNearby(f) || opened.CanEnter(around, false)) {
		partBytes := opened.RowGroups()[around].Bytes/int64(opened.MostParts(around)) + 1
		if back := within % partBytes; back < distance {
			return offset - back, nil
		}
	}
	return nearest, nil
}

type decoder struct {
	*format
	wanted *arrow.Schema
}

func (q *format) NewDecoder(wanted *arrow.Schema) driver.Decoder { return decoder{q, wanted} }

// filterOf tests the predicate on those of the fields that are read in their columns' own types.
func (q *format) filterOf(fields []arrow.Field) *pqread.Filter {
	if q.where == nil {
		return nil
	}
	file, find := pushdown.File{}, types.FieldFinder(fields)
	for number, column := range q.where.Columns {
		if i := find(column.Name); i >= 0 && arrow.TypeEqual(fields[i].Type, column.Type, arrow.CheckMetadata()) {
			if _, marked := logical.Of(fields[i]); !marked {
				file[number] = pushdown.Column{Field: fields[i]}
			}
		}
	}
	return file.Filter(q.where.Predicate, q.where.Conditions)
}

func (d decoder) Decode(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
	opened, stored, err := open(ctx, p.File)
	if err != nil {
		return driver.Tally{}, err
	}
	stored = d.Selected.Of(stored)
	wanted, targets, err := driver.MatchColumns(p.File, stored, d.wanted)
	if err != nil {
		return driver.Tally{}, err
	}
	fields := stored.Fields()
	for i, target := range targets {
		fields[i].Type = readType(fields[i], wanted.Field(target).Type)
	}
	index, indexed := opened.RangeIndex()
	if indexed = indexed && d.Selected.Takes(index.Name) && driver.IndexFold(types.ColumnNames(d.wanted), index.Name) >= 0; indexed && index.Stale {
		return driver.Tally{}, p.Invalid(fmt.Sprintf("pandas kept the column %q only as a range, which is not as long as the file; "+
			"write the file with index=True, or give a SELECT list that leaves the column out", index.Name))
	} else if indexed {
		fields[len(fields)-1].Type = arrow.PrimitiveTypes.Int64
	}
	t, from, to := driver.Tally{End: p.Start + p.Length()}, rowAt(opened, p.Size, p.Start), rowAt(opened, p.Size, p.Limit)
	opts := &pqread.ReadOptions{FromRow: from, ToRow: to, Nearby: isNearby(p.File), Filter: d.filterOf(fields)}
	if indexed {
		opts.Filter = d.filterOf(fields[:len(fields)-1])
	}
	if from >= to {
		opts.RowGroups = []int{}
	}
	rows, err := opened.Cursor(arrow.NewSchema(fields, nil), opts)
	if err != nil {
		return driver.Tally{}, rowsError(p.File, err)
	}
	rows.Form.Transient = true
	unread := blanksFor(wanted, targets)
	for batch, err := range pqread.Drain(ctx, rows) {
		if err != nil {
			return driver.Tally{}, rowsError(p.File, err)
		}
		done := float64(batch.Position(int32(batch.NumRows()-1))+1-from) / float64(to-from)
		if indexed {
			batch.RecordBatch = withIndex(batch, index)
		}
		t.Rows += batch.NumRows()
		if err := driver.EmitAs(p.File, unread.addTo(batch.RecordBatch), wanted, int64(float64(p.Length())*done), emit); err != nil {
			return driver.Tally{}, err
		}
	}
	return t, nil
}

// blanks are the nulls of the columns that are not read, made once for all batches.
type blanks struct {
	fields []arrow.Field
	nulls  []arrow.Array
}

func blanksFor(wanted *arrow.Schema, read []int) *blanks {
	isRead := make([]bool, wanted.NumFields())
	for _, i := range read {
		isRead[i] = true
	}
	rest, _ := driver.Without(wanted, func(i int, _ arrow.Field) bool { return isRead[i] })
	return &blanks{fields: rest.Fields(), nulls: make([]arrow.Array, rest.NumFields())}
}

func (b *blanks) addTo(batch arrow.RecordBatch) arrow.RecordBatch {
	if len(b.fields) == 0 {
		return batch
	}
	columns, rows := slices.Clone(batch.Columns()), batch.NumRows()
	for i, f := range b.fields {
		if b.nulls[i] == nil || int64(b.nulls[i].Len()) < rows {
			b.nulls[i] = arrays.Nulls(f.Type, int(rows))
		}
		columns = append(columns, array.NewSlice(b.nulls[i], 0, rows))
	}
	return array.NewRecordBatch(arrow.NewSchema(append(batch.Schema().Fields(), b.fields...), nil), columns, rows)
}

func rowsError(f driver.File, err error) error {
	if _, ofPredicate := errors.AsType[seam.Harmless](err); ofPredicate {
		return err
	} else if errors.Is(err, pqread.ErrMismatch) {
		return driver.Mismatch(f, err)
	}
	return readError(f, err)
}

// withIndex fills the last column of a batch.
func withIndex(batch pqread.Batch, index pqread.RangeIndex) arrow.RecordBatch {
	values := array.NewInt64Builder(memory.DefaultAllocator)
	for row := range int32(batch.NumRows()) {
		values.Append(index.Start + batch.Position(row)*index.Step)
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
