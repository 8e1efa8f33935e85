package arrays

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Join copies the rows of one or more batches of one schema into a single batch.
func Join(batches []arrow.RecordBatch) (_ arrow.RecordBatch, err error) {
	var rows int64
	for _, batch := range batches {
		rows += batch.NumRows()
	}
	columns, parts := make([]arrow.Array, batches[0].NumCols()), make([]arrow.Array, len(batches))
	for i := range columns {
		for j, batch := range batches {
			parts[j] = batch.Column(i)
		}
		if columns[i], err = array.Concatenate(parts, memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(batches[0].Schema(), columns, rows), nil
}
