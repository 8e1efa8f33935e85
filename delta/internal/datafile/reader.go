package datafile

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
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
		return nil, r.named(err)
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
	only.deleted = new(dv.Rows)
	only.deleted.AddRange(0, uint64(r.Rows()))
	only.deleted.AndNot(positions)
	only.deleted.Or(r.deleted.Clone())
	return &only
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

// Stats gives what the footer says of a leaf in a row group, and the group's rows.
func (r *Reader) Stats(def *tabledef.Definition, rowGroup int, physicalPath []string) (pqread.Stats, int64) {
	return r.parquet.Stats(rowGroup, def.Physical, physicalPath, def.Mapping == tabledef.MappingID), r.parquet.RowGroups()[rowGroup].Rows
}

// A Batch is live rows of a file, and where they are in it. It is the caller's to keep.
type Batch struct {
	arrow.RecordBatch
	first   int64
	offsets []int32 // from first; nil if no row in between was deleted
}

// Position is the place of one of the batch's rows in the file.
func (b Batch) Position(row int32) int64 {
	if b.offsets != nil {
		row = b.offsets[row]
	}
	return b.first + int64(row)
}

// Batches yields the given row groups in the projection's schema. No batch is empty.
func (r *Reader) Batches(ctx context.Context, p *Projection, rowGroups []int) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		if len(rowGroups) == 0 {
			return
		}
		opts := &pqread.ReadOptions{ByFieldID: p.def.Mapping == tabledef.MappingID, RowGroups: rowGroups, Nearby: r.location.Scheme() == "file"}
		constants := make([]arrow.Array, len(p.columns))
		for stored, err := range r.parquet.Read(ctx, p.stored, opts) {
			var batch Batch
			if err == nil {
				batch = r.withoutDeleted(stored)
				batch.RecordBatch, err = r.complete(p, batch, constants)
			}
			if err != nil {
				yield(Batch{}, r.named(err))
				return
			}
			if batch.NumRows() > 0 && !yield(batch, nil) {
				return
			}
		}
	}
}

func (r *Reader) withoutDeleted(stored pqread.Batch) Batch {
	batch, rows := Batch{RecordBatch: stored.RecordBatch, first: stored.FirstRow}, stored.NumRows()
	deleted := r.deletedIn(batch.first, rows)
	if deleted == 0 {
		return batch
	}
	batch.offsets = make([]int32, 0, rows-deleted)
	next := r.deleted.Iterator()
	next.AdvanceIfNeeded(uint64(batch.first))
	for offset := int64(0); offset < rows; offset++ {
		end := rows
		if next.HasNext() {
			end = min(end, int64(next.Next())-batch.first)
		}
		for ; offset < end; offset++ {
			batch.offsets = append(batch.offsets, int32(offset))
		}
	}
	batch.RecordBatch = arrays.TakeBatch(stored, batch.offsets)
	return batch
}

// complete gives stored columns their logical names, and adds the partition
// columns, which it keeps in constants for the next batch.
func (r *Reader) complete(p *Projection, stored arrow.RecordBatch, constants []arrow.Array) (arrow.RecordBatch, error) {
	rows, rest := stored.NumRows(), stored.Columns()
	columns := make([]arrow.Array, len(p.columns), p.Schema.NumFields())
	for i, column := range p.columns {
		t := p.Schema.Field(i).Type
		if !slices.Contains(p.def.Partitions, column) {
			columns[i], rest = arrays.Relabel(rest[0], t), rest[1:]
			continue
		}
		if constants[i] == nil || int64(constants[i].Len()) < rows {
			value, err := p.def.PartitionValue(r.add.PartitionValues, column)
			if err != nil {
				return nil, err
			}
			constants[i] = arrays.Repeat(t, value, int(rows))
		}
		columns[i] = array.NewSlice(constants[i], 0, rows)
	}
	return array.NewRecordBatch(p.Schema, append(columns, rest...), rows), nil
}
