package datafile

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/storage"
)

// A Projection says which columns to read, and how files hold them.
type Projection struct {
	Schema *arrow.Schema

	def     *tabledef.Definition
	columns []int
	stored  *arrow.Schema // the columns that are not partition columns
}

// Project selects columns by their distinct indexes in the definition. After them
// come the extra ones, which files may hold beside the table's own.
func Project(def *tabledef.Definition, columns []int, extra ...arrow.Field) *Projection {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = def.Logical.Field(column)
	}
	stored := slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return slices.Contains(def.Partitions, i) })
	return &Projection{
		Schema: arrow.NewSchema(append(fields, extra...), nil), def: def, columns: columns,
		stored: arrow.NewSchema(append(def.PhysicalOf(stored).Fields(), extra...), nil),
	}
}

// A Reader reads the live rows of one data file. It is safe for concurrent use.
type Reader struct {
	add      *action.Add
	location storage.Location
	parquet  *pqread.File
	deleted  *dv.Rows
}

// Open reads the footer and the deletion vector of a file of the table. The
// Reader works while ctx lasts.
func Open(ctx context.Context, table *credentials.Scope, add *action.Add) (*Reader, error) {
	scope, loc, err := Locate(table, add.Path)
	if err != nil {
		return nil, fmt.Errorf("data file %s: %w", add.Path, err)
	}
	r := &Reader{add: add, location: loc}
	if r.parquet, err = pqread.Open(scope.ReaderAt(ctx, storage.Object{Location: loc, Size: add.Size}), add.Size); err != nil {
		return nil, r.named(ExplainMissing(table, loc, err))
	}
	if r.deleted, err = ReadVector(ctx, table, add.DeletionVector); err != nil {
		return nil, r.named(err)
	}
	if !r.deleted.IsEmpty() && r.deleted.Maximum() >= uint64(r.Rows()) {
		return nil, r.named(fmt.Errorf("its deletion vector has row %d, and it has %d rows", r.deleted.Maximum(), r.Rows()))
	}
	return r, nil
}

func (r *Reader) named(err error) error { return fmt.Errorf("data file %s: %w", r.location, err) }

// Add is the file's entry in the log.
func (r *Reader) Add() *action.Add { return r.add }

// IsOwn reports whether Levee wrote the file.
func (r *Reader) IsOwn() bool { return r.parquet.CreatedBy() == pqwrite.CreatedBy }

// Rows counts the rows in the file, deleted ones included.
func (r *Reader) Rows() int64 { return r.parquet.NumRows() }

// Deleted is the file's deletion vector, which must not be changed.
func (r *Reader) Deleted() *dv.Rows { return r.deleted }

// Only returns a Reader of those live rows that are at the given positions.
func (r *Reader) Only(positions *dv.Rows) *Reader {
	only := *r
	only.deleted = r.allBut(positions)
	only.deleted.Or(r.deleted.Clone())
	return &only
}

func (r *Reader) allBut(positions *dv.Rows) *dv.Rows {
	rest := new(dv.Rows)
	rest.AddRange(0, uint64(r.Rows()))
	rest.AndNot(positions)
	return rest
}

// Without returns a Reader that leaves out the rows at the given positions too.
func (r *Reader) Without(positions *dv.Rows) *Reader {
	rest := *r
	rest.deleted = positions.Clone()
	rest.deleted.Or(r.deleted.Clone())
	return &rest
}

// LiveRows counts the rows that Batches can yield.
func (r *Reader) LiveRows() int64 { return r.Rows() - int64(r.deleted.GetCardinality()) }

// RowGroups lists the parts that can be read on their own and have live rows.
// The result is never nil.
func (r *Reader) RowGroups() []int {
	live := []int{}
	for i, group := range r.parquet.RowGroups() {
		if r.deletedIn(group.FirstRow, group.Rows) < group.Rows {
			live = append(live, i)
		}
	}
	return live
}

func (r *Reader) deletedIn(first, rows int64) int64 {
	below := func(row int64) int64 {
		if row == 0 {
			return 0
		}
		return int64(r.deleted.Rank(uint64(row - 1)))
	}
	return below(first+rows) - below(first)
}

// Stats gives what the footer says of the leaves in a row group, by their physical paths.
func (r *Reader) Stats(def *tabledef.Definition, rowGroup int) pqread.StatsFunc {
	return func(path []string) (pqread.Stats, int64) {
		return r.parquet.Stats(rowGroup, def.Physical, path, def.Mapping == tabledef.MappingID), r.parquet.RowGroups()[rowGroup].Rows
	}
}

// A Batch is live rows of a file, and where they are in it.
type Batch = pqread.Batch

// A Cursor reads rows in a projection's schema.
type Cursor struct {
	*pqread.Cursor
	file       *Reader
	projection *Projection
	schema     *arrow.Schema // of the last batch
	constants  []arrow.Array
}

// Cursor reads those live rows of some row groups that pass a filter, which may be nil.
func (r *Reader) Cursor(p *Projection, rowGroups []int, filter *pqread.Filter) (*Cursor, error) {
	stored, err := r.parquet.Cursor(p.stored, r.options(p, rowGroups, filter))
	if err != nil {
		return nil, r.named(err)
	}
	return r.newCursor(p, stored), nil
}

// Split is Cursor for so many threads. The cursors' rows follow one another.
func (r *Reader) Split(ctx context.Context, p *Projection, rowGroups []int, filter *pqread.Filter, threads int) ([]*Cursor, error) {
	stored, err := r.parquet.Split(ctx, p.stored, r.options(p, rowGroups, filter), threads)
	if err != nil {
		return nil, r.named(err)
	}
	cursors := make([]*Cursor, len(stored))
	for i := range stored {
		cursors[i] = r.newCursor(p, stored[i])
	}
	return cursors, nil
}

func (r *Reader) newCursor(p *Projection, stored *pqread.Cursor) *Cursor {
	return &Cursor{Cursor: stored, file: r, projection: p, schema: p.Schema}
}

func (r *Reader) options(p *Projection, rowGroups []int, filter *pqread.Filter) *pqread.ReadOptions {
	opts := &pqread.ReadOptions{
		ByFieldID: p.def.Mapping == tabledef.MappingID, RowGroups: append([]int{}, rowGroups...), Nearby: r.location.Scheme() == "file", Filter: filter,
	}
	constantBytes := 1 // that each row gains from its partition
	for _, value := range r.add.PartitionValues {
		constantBytes += len(value)
	}
	opts.BatchRows = min(max(exec.BatchBytes/5/constantBytes, 1), pqread.DefaultBatchRows)
	if !r.deleted.IsEmpty() {
		opts.Live = r.liveRows()
	}
	return opts
}

// liveRows goes through the deleted rows or through the live ones, whichever are fewer.
func (r *Reader) liveRows() func(int64, int, []int32) ([]int32, bool) {
	live := sync.OnceValue(func() *dv.Rows { return r.allBut(r.deleted) })
	return func(first int64, rows int, dst []int32) ([]int32, bool) {
		deleted := int(r.deletedIn(first, int64(rows)))
		if deleted == 0 || deleted == rows {
			return dst, deleted == 0
		}
		dst = slices.Grow(dst, rows-deleted)
		if deleted > rows/2 {
			next := live().Iterator()
			for next.AdvanceIfNeeded(uint64(first)); len(dst) < rows-deleted; {
				dst = append(dst, int32(int64(next.Next())-first))
			}
			return dst, false
		}
		next := r.deleted.Iterator()
		next.AdvanceIfNeeded(uint64(first))
		for offset := 0; offset < rows; offset++ {
			end := rows
			if next.HasNext() {
				end = int(min(int64(end), int64(next.Next())-first))
			}
			for ; offset < end; offset++ {
				dst = append(dst, int32(offset))
			}
		}
		return dst, false
	}
}

// Next gives a batch that has rows, or the zero Batch at the end. A filter's error does not name the file.
func (c *Cursor) Next(ctx context.Context) (Batch, error) {
	batch, err := c.Cursor.Next(ctx)
	if batch.RecordBatch != nil {
		batch.RecordBatch, err = c.complete(batch.RecordBatch)
	}
	if _, ofFilter := errors.AsType[seam.Harmless](err); err != nil && !ofFilter {
		return Batch{}, c.file.named(err)
	}
	return batch, err
}

// Batches yields the given row groups in the projection's schema. No batch is empty, and each is the caller's to keep.
func (r *Reader) Batches(ctx context.Context, p *Projection, rowGroups []int) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		if len(rowGroups) == 0 {
			return
		}
		c, err := r.Cursor(p, rowGroups, nil)
		if err != nil {
			yield(Batch{}, err)
			return
		}
		pqread.Drain(ctx, c)(yield)
	}
}

// complete gives stored columns their logical names, and adds the partition
// columns, which it keeps in constants for the next batch.
func (c *Cursor) complete(stored arrow.RecordBatch) (arrow.RecordBatch, error) {
	p, rows, rest := c.projection, stored.NumRows(), stored.Columns()
	if c.constants == nil {
		c.constants = make([]arrow.Array, len(p.columns))
	}
	columns := make([]arrow.Array, len(p.columns), p.Schema.NumFields())
	for i, column := range p.columns {
		t := p.Schema.Field(i).Type
		if !slices.Contains(p.def.Partitions, column) {
			columns[i], rest = arrays.Relabel(rest[0], t), rest[1:]
			continue
		}
		if c.constants[i] == nil || int64(c.constants[i].Len()) < rows {
			value, err := p.def.PartitionValue(c.file.add.PartitionValues, column)
			if err != nil {
				return nil, err
			}
			c.constants[i] = arrays.Repeat(t, value, int(rows))
		}
		columns[i] = array.NewSlice(c.constants[i], 0, rows)
	}
	if columns = append(columns, rest...); c.Form.AsStored {
		c.schema = arrays.SchemaOf(c.schema, columns)
	}
	return array.NewRecordBatch(c.schema, columns, rows), nil
}
