package datafile

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
)

// A grouped batch has each partition's rows together, in their order.
type grouped struct {
	batch     arrow.RecordBatch
	stretches []stretch
}

// A stretch is the rows [from, to) of a grouped batch, which are one partition's.
type stretch struct {
	key      string
	stored   arrow.RecordBatch // the batch's stored columns
	from, to int
}

// group sorts a batch by partition, and copies it in any case if asked. It is safe for concurrent use.
func (w *Writer) group(batch arrow.RecordBatch, copied bool) (_ grouped, err error) {
	if batch.NumRows() == 0 {
		return grouped{batch: batch}, nil
	}
	stretches := []stretch{{to: int(batch.NumRows())}}
	var order []int32
	if w.isRouted() {
		stretches, order = sortByKey(w.keyColumns(batch), int(batch.NumRows()))
	}
	if order != nil {
		batch = arrays.TakeBatch(batch, order)
	} else if copied {
		if batch, err = arrays.Join([]arrow.RecordBatch{batch}); err != nil {
			return grouped{}, err
		}
	}
	stored := w.storedOf(batch)
	for i := range stretches {
		stretches[i].stored = stored
	}
	return grouped{batch, stretches}, nil
}

func (w *Writer) keyColumns(batch arrow.RecordBatch) []keyColumn {
	columns := make([]keyColumn, len(w.def.Partitions))
	for i, column := range w.def.Partitions {
		columns[i] = newKeyColumn(batch.Column(column))
	}
	if origins := lastColumn(batch); w.Traced && origins.NullN() < origins.Len() {
		columns = append(columns, newOriginKey(origins))
	}
	return columns
}

// sortByKey gives a stretch for each key, and the order of rows that has them, or nil if they lie so.
func sortByKey(columns []keyColumn, rows int) (stretches []stretch, order []int32) {
	var key []byte
	places, placeOf := map[string]int32{}, make([]int32, rows)
	place, runs := int32(-1), 0
	for row := range rows {
		key = key[:0]
		for _, appendKey := range columns {
			key = appendKey(key, row)
		}
		if place < 0 || string(key) != stretches[place].key {
			var known bool
			if place, known = places[string(key)]; !known {
				place, stretches = int32(len(stretches)), append(stretches, stretch{key: string(key)})
				places[stretches[place].key] = place
			}
			runs++
		}
		placeOf[row] = place
		stretches[place].to++
	}
	next, from := make([]int, len(stretches)), 0
	for i := range stretches {
		s := &stretches[i]
		s.from, s.to, next[i] = from, from+s.to, from
		from = s.to
	}
	if runs == len(stretches) {
		return stretches, nil
	}
	order = make([]int32, rows)
	for row, place := range placeOf {
		order[next[place]] = int32(row)
		next[place]++
	}
	return stretches, order
}

// partitionOf gives the partition values of the file that a row goes to.
func (w *Writer) partitionOf(batch arrow.RecordBatch, row int) (action.PartitionValues, error) {
	values, err := w.def.PartitionOf(batch, row)
	if err != nil {
		return nil, err
	}
	if w.From != nil {
		w.def.SpellingOf(w.From.PartitionValues).Restore(values)
	} else if w.Traced {
		text, _ := arrays.Value(lastColumn(batch), row).(string)
		tabledef.Spelling(text).Restore(values)
	}
	return values, nil
}

func lastColumn(batch arrow.RecordBatch) arrow.Array { return batch.Column(int(batch.NumCols()) - 1) }

// A keyColumn appends bytes that tell a row's value from all others. Null and
// the empty string get the same, as they are one partition.
type keyColumn func(key []byte, row int) []byte

func newKeyColumn(column arrow.Array) keyColumn {
	var value func(row int) string
	switch a := column.(type) {
	case *array.Null:
		value = func(int) string { return "" }
	case *array.String:
		value = a.Value
	case *array.Binary:
		value = a.ValueString
	case *array.Boolean:
		value = a.ValueStr
	default:
		width := a.DataType().(arrow.FixedWidthDataType).Bytes()
		content := string(a.Data().Buffers()[1].Bytes()[a.Data().Offset()*width:][:a.Len()*width])
		value = func(row int) string { return content[row*width:][:width] }
	}
	hasNulls := column.NullN() > 0
	return func(key []byte, row int) []byte {
		if hasNulls && column.IsNull(row) {
			return append(key, 0)
		}
		text := value(row)
		return append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
}

// newOriginKey adds nothing for a row with no spelling, whose key is then the
// same as in a batch where none has one.
func newOriginKey(origins arrow.Array) keyColumn {
	return func(key []byte, row int) []byte {
		if origins.IsNull(row) {
			return key
		}
		return append(key, origins.(*array.String).Value(row)...)
	}
}
