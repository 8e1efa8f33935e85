package join

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec/spill"
	"github.com/levee/levee/internal/sql/expr"
)

// Rows are columns in the places that expressions number them by. A column that
// is not needed, or belongs to the other side, is nil.
type Rows struct {
	Columns []arrow.Array
	Len     int
}

// Take copies the given rows.
func (r Rows) Take(rows []int32) Rows {
	taken := Rows{make([]arrow.Array, len(r.Columns)), len(rows)}
	for i, column := range r.Columns {
		if column != nil {
			taken.Columns[i] = arrays.Take(column, rows)
		}
	}
	return taken
}

// Keep is Take for rows that ascend. It copies nothing to keep them all.
func (r Rows) Keep(rows []int32) Rows {
	if len(rows) == r.Len {
		return r
	}
	return r.Take(rows)
}

// Select lists the rows for which a predicate is true, or all for nil.
func (r Rows) Select(predicate *expr.Expr) ([]int32, error) {
	if predicate == nil {
		return arrays.Sequence(r.Len), nil
	}
	return predicate.Select(r.Columns, r.Len)
}

// Others lists the rows that are not among the given ones, which ascend.
func (r Rows) Others(rows []int32) []int32 {
	others := make([]int32, 0, r.Len-len(rows))
	for row := range int32(r.Len) {
		if len(rows) > 0 && rows[0] == row {
			rows = rows[1:]
		} else {
			others = append(others, row)
		}
	}
	return others
}

// Pick gives the values at the given indexes.
func Pick[T any](values []T, indexes []int32) []T {
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = values[index]
	}
	return picked
}

// keyed are rows with the hashes of their keys.
type keyed struct {
	Rows
	hashes []uint64
}

func (k keyed) take(rows []int32) keyed { return keyed{k.Take(rows), Pick(k.hashes, rows)} }

func (k keyed) keep(rows []int32) keyed {
	if len(rows) == k.Len {
		return k
	}
	return k.take(rows)
}

// concatenate takes the parts apart as it goes, so that little is held twice.
func concatenate(parts []keyed) (all keyed, err error) {
	switch len(parts) {
	case 0:
		return keyed{}, nil
	case 1:
		return parts[0], nil
	}
	for _, part := range parts {
		all.Len += part.Len
	}
	all.Columns, all.hashes = make([]arrow.Array, len(parts[0].Columns)), make([]uint64, 0, all.Len)
	for _, part := range parts {
		all.hashes = append(all.hashes, part.hashes...)
	}
	pieces := make([]arrow.Array, len(parts))
	for column := range all.Columns {
		for i, part := range parts {
			pieces[i], part.Columns[column] = part.Columns[column], nil
		}
		if pieces[0] == nil {
			continue
		}
		if all.Columns[column], err = array.Concatenate(pieces, memory.DefaultAllocator); err != nil {
			return keyed{}, err
		}
	}
	return all, nil
}

// batch has the columns that are set, and then the hashes.
func (k keyed) batch() arrow.RecordBatch {
	var fields []arrow.Field
	var columns []arrow.Array
	for _, column := range append(k.Columns[:len(k.Columns):len(k.Columns)], Integers(k.hashes)) {
		if column != nil {
			fields, columns = append(fields, arrow.Field{Type: column.DataType(), Nullable: true}), append(columns, column)
		}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(k.Len))
}

const (
	// tableBytesPerRow is what a table needs for a row besides its columns and hash.
	tableBytesPerRow = 18
	// arrayBytes is what an array costs however short it is.
	arrayBytes = 256
)

// size is the memory that the rows take in a table.
func (k keyed) size() int64 {
	batch := k.batch()
	return arrays.Size(batch) + batch.NumCols()*arrayBytes + int64(k.Len)*tableBytesPerRow
}

// Integers wraps values as an array of int64, without copying them.
func Integers[T int64 | uint64](values []T) arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
	return array.NewInt64Data(array.NewData(arrow.PrimitiveTypes.Int64, len(values), buffers, nil, 0, 0))
}

// spilled are rows in a scratch file. All have the same columns set.
type spilled struct {
	file   spill.Buffer
	places []int
	width  int
	bytes  int64
	first  uint64
	mixed  bool // not every hash is first
}

func (p *spilled) write(k keyed) error {
	if p.bytes == 0 {
		p.width, p.first = len(k.Columns), k.hashes[0]
		for i, column := range k.Columns {
			if column != nil {
				p.places = append(p.places, i)
			}
		}
	}
	for _, hash := range k.hashes {
		p.mixed = p.mixed || hash != p.first
	}
	p.bytes += k.size()
	return p.file.Write(k.batch())
}

// all yields rows that are the caller's to keep.
func (p *spilled) all() iter.Seq2[keyed, error] {
	return func(yield func(keyed, error) bool) {
		for batch, err := range p.file.Batches() {
			if err != nil {
				yield(keyed{}, err)
				return
			}
			k := keyed{Rows: Rows{make([]arrow.Array, p.width), int(batch.NumRows())}}
			for i, place := range p.places {
				k.Columns[place] = arrays.Borrow(batch.Column(i)) // the Go allocator reuses no memory
			}
			k.hashes = arrow.GetValues[uint64](batch.Column(len(p.places)).Data(), 1)
			if !yield(k, nil) {
				return
			}
		}
	}
}
