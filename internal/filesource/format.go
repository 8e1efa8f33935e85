package filesource

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

var formats = map[string]func() format{
	"avro":       newAvroFormat,
	"binaryfile": newBinaryFileFormat,
	"csv":        newCSVFormat,
	"json":       newJSONFormat,
	"orc":        newORCFormat,
	"parquet":    newParquetFormat,
	"text":       newTextFormat,
}

// A format is what differs between kinds of file. Finding files, sharing them
// among workers and proving the cuts are the same for all.
type format interface {
	// options lists the format's options, bound to the receiver.
	options() []option
	// check runs once, after the options are set. The format is immutable from then on.
	check() error

	schema(ctx context.Context, files []file, from evidence) (*arrow.Schema, error)
	widen(ctx context.Context, files []file, schema *arrow.Schema) (*arrow.Schema, error)

	// distrustingTypes returns the format as ReadOptions.Inferred describes it.
	distrustingTypes() format

	// cut guesses where the first row at or after offset starts. It returns 0
	// if the file cannot be entered there.
	cut(ctx context.Context, f file, schema *arrow.Schema, offset int64) (int64, error)
	// newDecoder returns a decoder for one goroutine.
	newDecoder(schema *arrow.Schema) decoder
}

// A decoder turns pieces of files into batches of one schema.
type decoder interface {
	// decode emits the rows of p in order. A fault in the file's content is a
	// *RowError or a *contentError, with lines counted from the start of p.
	// An error from emit is returned as it is.
	decode(ctx context.Context, p piece, emit emitFunc) (tally, error)
}

// An emitFunc takes a batch, valid during the call, and the number of the
// piece's stored bytes that have been read so far.
type emitFunc func(batch arrow.RecordBatch, bytesRead int64) error

// A piece is the rows of a file that start in [start, limit).
type piece struct {
	file
	index        int // of the file, among those being read
	start, limit int64

	rejects func(BadRecord) error // nil if nobody wants to know; see reject
	skipped error                 // why the file is left out, once that is known
}

// toEnd is the limit of a piece that takes the rest of its file.
const toEnd = -1

// size returns the stored bytes that p stands for.
func (p piece) size() int64 {
	if p.limit == toEnd {
		return p.Size - p.start
	}
	return max(p.limit-p.start, 0)
}

// A tally is what a decoder found in a piece.
type tally struct {
	end   int64 // where the row after the piece starts
	lines int64 // line ends between the piece's start and end

	rows, dropped, nulled, blank int64
	rescued                      int64 // rows with something in the rescued-data column
	omitted                      int64 // rows that an option such as totalsRows left out
	notices                      []string
}

// evidence is what types are inferred from.
type evidence int

const (
	sampleRows evidence = iota
	everyRow
)
