package delta

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/table/scan"
	"github.com/levee/levee/internal/table/seam"
)

// SchemaOf gives the columns of a table for rows of type T, which is a struct
// or a pointer to one.
//
// Each exported field is a column, and so is each field of an embedded struct.
// A tag names the column, gives its type, or leaves the field out:
//
//	ID    int64     `delta:"order_id"`
//	Price Decimal   `delta:"price,decimal(9,2)"`
//	Day   time.Time `delta:",date"`
//	Cache any       `delta:"-"`
//
// NULL is a nil pointer, slice or map, or an sql.Null that is not valid. A zero
// is never NULL, so a field of any other type makes a NOT NULL column.
//
// Against columns that exist, the column's type counts and the tag's does not.
// Names match ignoring case, and one that is not from a tag ignoring underscores
// too. A field with no column is an error. So is a value that would change on
// its way in or out, except that times are cut to microseconds. That error
// is a [*RowError].
func SchemaOf[T any]() (*arrow.Schema, error) { return structs.SchemaOf[T]() }

// ScanRows is [Snapshot.Scan] into structs, by the rules of [SchemaOf]. It reads
// only the columns that T has fields for, so opts must not list any.
//
// Each loop over the result is a scan of its own, which ends with the loop or
// with its first error. The rows are the caller's to keep.
func ScanRows[T any](ctx context.Context, snapshot *Snapshot, opts *ScanOptions) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		rows, err := scanFor[T](ctx, snapshot, opts)
		if err != nil {
			yield(*new(T), err)
			return
		}
		defer rows.Release()
		decoder, err := structs.NewDecoder[T](rows.Schema())
		if err != nil {
			yield(*new(T), snapshot.table.fail("scan", err))
			return
		}
		decoder.Explain = func(err error) error { return snapshot.table.fail("scan", err) }
		var noteFirst func(any) error
		if g := snapshot.table.guard; g != nil {
			noteFirst = g.Scanned(rows)
		}
		seam.DecodeScan(ctx, decoder, rows, scan.Copy(opts).ReadAhead, noteFirst)(yield)
	}
}

func scanFor[T any](ctx context.Context, snapshot *Snapshot, opts *ScanOptions) (*Scan, error) {
	snapshot, err := Internal(snapshot.table).At(ctx, opts, snapshot)
	if err != nil {
		return nil, err
	}
	if opts, err = scan.ForStruct[T](opts, snapshot.Schema()); err != nil {
		return nil, snapshot.table.fail("scan", err)
	}
	return snapshot.scan(ctx, opts)
}

// DecodeRows yields the rest of any reader's rows as structs, by the rules of
// [SchemaOf], and ends at the first error. The rows are the caller's to keep.
// It does not release the reader.
func DecodeRows[T any](reader array.RecordReader) iter.Seq2[T, error] {
	decoder, err := structs.NewDecoder[T](reader.Schema())
	if err != nil {
		return func(yield func(T, error) bool) { yield(*new(T), err) }
	}
	return decoder.Rows(reader)
}

// AppendRows is [Table.Append] from structs, by the rules of [SchemaOf]. It
// streams, and copies each row before it takes the next. If rows yields an
// error, nothing is committed and the error that is returned wraps it.
func AppendRows[T any](ctx context.Context, table *Table, rows iter.Seq2[T, error], opts *WriteOptions) (*WriteResult, error) {
	if table.guard != nil {
		rows = seam.OnFirst(rows, table.guard.Appending())
	}
	reader, err := structs.NewReader(rows)
	if err != nil {
		return nil, table.fail("append to", err)
	}
	defer reader.Release()
	reader.Transient = true // a write copies what it keeps of a stream
	return table.Append(ctx, reader, opts)
}

// RowsOf yields the elements of a slice, for [AppendRows] and [EncodeRows].
func RowsOf[T any](rows []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// EncodeRows streams structs as Arrow batches, for whatever takes a reader.
//
// With nil columns, a write that is given the reader itself fits it to the table,
// and evolves the table, exactly as [AppendRows] does. Until then it has the
// columns of [SchemaOf]. Otherwise the batches have those of the columns that T
// has fields for, whatever table they go to.
//
// An error from rows ends the reader and is its Err. Release the reader when done.
func EncodeRows[T any](rows iter.Seq2[T, error], columns *arrow.Schema) (array.RecordReader, error) {
	if columns != nil {
		encoder, err := structs.NewEncoder[T](columns)
		if err != nil {
			return nil, err
		}
		return arrays.NewReader(encoder.Schema(), encoder.Batches(rows)), nil
	}
	reader, err := structs.NewReader(rows)
	if err != nil {
		return nil, err
	}
	if err := reader.Describe(); err != nil {
		reader.Release()
		return nil, err
	}
	return reader, nil
}
