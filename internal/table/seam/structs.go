package seam

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/structs"
)

// DecodeScan gives a scan's rows as structs. noteFirst is as in [OnFirst], and is set for a scan that
// hides something. That keeps its tasks, since the write-back check counts its steps as they are taken.
func DecodeScan[T any](ctx context.Context, decoder *structs.Decoder[T], rows array.RecordReader, readAhead int64, noteFirst func(any) error) iter.Seq2[T, error] {
	if noteFirst != nil {
		return OnFirst(decoder.Rows(rows), noteFirst)
	}
	return decoder.Scan(ctx, rows, readAhead)
}
