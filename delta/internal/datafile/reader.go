package datafile

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/layout"
	"github.com/levee/levee/internal/action"
	"github.com/levee/levee/internal/arrays"
	"github.com/levee/levee/internal/pqread"
	"github.com/levee/levee/storage"
)

// Locate turns a path from the log into a location, and a scope that reaches
// it if the authorizer agrees.
func Locate(table *credentials.Scope, uri string) (*credentials.Scope, storage.Location, error) {
	root := table.Location()
	if !action.IsAbsolute(uri) {
		name, err := action.DecodePath(uri)
		if err != nil {
			return nil, storage.Location{}, err
		}
		loc, err := root.Join(strings.TrimPrefix(name, "./"))
		return table, loc, err
	}
	if strings.HasPrefix(uri, "/") { // on the table's own file system
		uri = root.Scheme() + "://" + root.Host() + uri
	}
	loc, err := storage.Parse(uri)
	if err != nil || root.Contains(loc) {
		return table, loc, err
	}
	return table.At(loc), loc, nil
}

// A Projection says which columns to read, and how files hold them.
type Projection struct {
	Schema *arrow.Schema

	layout  *layout.Layout
	columns []int
	stored  *arrow.Schema // the columns that are not partition columns
}

// Project selects columns, by their distinct indexes in the layout.
func Project(l *layout.Layout, columns []int) *Projection {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = l.Logical.Field(column)
	}
	stored := slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return slices.Contains(l.Partitions, i) })
	return &Projection{arrow.NewSchema(fields, nil), l, columns, l.PhysicalOf(stored)}
}

// A Reader reads one data file. It is safe for concurrent use.
type Reader struct {
	add      *action.Add
	location storage.Location
	parquet  *pqread.File
}

// Open reads the footer of a file of the table. The Reader works while ctx lasts.
func Open(ctx context.Context, table *credentials.Scope, add *action.Add) (*Reader, error) {
	scope, loc, err := Locate(table, add.Path)
	if err != nil {
		return nil, fmt.Errorf("data file %s: %w", add.Path, err)
	}
	r := &Reader{add: add, location: loc}
	if r.parquet, err = pqread.Open(scope.ReaderAt(ctx, storage.Object{Location: loc, Size: add.Size}), add.Size); err != nil {
		return nil, r.named(err)
	}
	return r, nil
}

func (r *Reader) named(err error) error { return fmt.Errorf("data file %s: %w", r.location, err) }

// RowGroups describes the parts that can be read on their own.
func (r *Reader) RowGroups() []pqread.RowGroup { return r.parquet.RowGroups() }

// Batches yields some row groups, or all for nil, in the projection's schema.
func (r *Reader) Batches(ctx context.Context, p *Projection, rowGroups []int) iter.Seq2[pqread.Batch, error] {
	return func(yield func(pqread.Batch, error) bool) {
		opts := &pqread.ReadOptions{ByFieldID: p.layout.Mapping == layout.MappingID, RowGroups: rowGroups}
		constants := make([]arrow.Array, len(p.columns))
		for batch, err := range r.parquet.Read(ctx, p.stored, opts) {
			if err == nil {
				batch.RecordBatch, err = r.complete(p, batch, constants)
			}
			if err != nil {
				yield(pqread.Batch{}, r.named(err))
				return
			}
			if !yield(batch, nil) {
				return
			}
		}
	}
}

// complete gives stored columns their logical names, and adds the partition
// columns, which it keeps in constants for the next batch.
func (r *Reader) complete(p *Projection, stored arrow.RecordBatch, constants []arrow.Array) (arrow.RecordBatch, error) {
	rows, rest := stored.NumRows(), stored.Columns()
	columns := make([]arrow.Array, len(p.columns))
	for i, column := range p.columns {
		t := p.Schema.Field(i).Type
		if !slices.Contains(p.layout.Partitions, column) {
			columns[i], rest = arrays.Relabel(rest[0], t), rest[1:]
			continue
		}
		if constants[i] == nil || int64(constants[i].Len()) < rows {
			value, err := p.layout.PartitionValue(r.add.PartitionValues, column)
			if err != nil {
				return nil, err
			}
			constants[i] = arrays.Repeat(t, value, int(rows))
		}
		columns[i] = array.NewSlice(constants[i], 0, rows)
	}
	return array.NewRecordBatch(p.Schema, columns, rows), nil
}
