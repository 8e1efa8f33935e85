package spill

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A Buffer is a File whose first batches stay in memory. It keeps those as they are,
// so they must be on the Go heap and must not change.
type Buffer struct {
	// Memory is how many bytes it may hold before it needs a file.
	Memory int64

	held  []arrow.RecordBatch
	bytes int64
	rest  File
}

// Write adds a batch.
func (b *Buffer) Write(batch arrow.RecordBatch) error {
	if b.bytes += arrays.Size(batch) + columnOverhead*batch.NumCols(); b.bytes > b.Memory {
		return b.rest.Write(batch)
	}
	b.held = append(b.held, batch)
	return nil
}

// Batches is [File.Batches].
func (b *Buffer) Batches() iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, batch := range b.held {
			if !yield(batch, nil) {
				return
			}
		}
		b.rest.Batches()(yield)
	}
}

// Discard leaves b empty.
func (b *Buffer) Discard() {
	b.rest.Discard()
	b.held, b.bytes = nil, 0
}
