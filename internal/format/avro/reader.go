package avro

import (
	"bufio"
	"bytes"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/exec"
)

// A batch ends at whichever comes first.
const batchRows, batchBytes = 8192, exec.BatchBytes / 2

// A Reader decodes consecutive blocks of one file. After an error it is unusable.
type Reader struct {
	header  *Header
	file    stored
	limit   int64
	builder *array.RecordBuilder
	readRow step

	expander
	block, sync []byte
	in          input
	left        int64 // rows in the block
}

// NewReader returns a Reader of the blocks that start within limit bytes of r,
// or of all if limit is negative. r must be at the start of a block. Rows have
// the schema wanted, which is the header's or one that the specification lets it be read as.
func NewReader(r *bufio.Reader, limit int64, h *Header, wanted *Schema) (*Reader, error) {
	if len(h.Schema.asRecord().fields)+len(wanted.asRecord().fields) == 0 {
		return nil, errNoFields
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(arrowFields(wanted.asRecord().fields), nil))
	readRow, err := binder{legacyCalendar: h.legacyCalendar}.bindRecord(h.Schema.asRecord(), wanted.asRecord(), builder.Field)
	if err != nil {
		return nil, err
	}
	return &Reader{header: h, file: stored{r: r}, limit: limit, builder: builder, readRow: readRow}, nil
}

// Schema returns that of the batches.
func (r *Reader) Schema() *arrow.Schema { return r.builder.Schema() }

// BytesRead counts the stored bytes of the blocks that have been started.
func (r *Reader) BytesRead() int64 { return r.file.read }

// Next returns a batch that is the caller's to keep, or io.EOF.
func (r *Reader) Next() (arrow.RecordBatch, error) {
	rows, size := 0, int64(0)
	for rows < batchRows && size < batchBytes {
		if r.left == 0 {
			if more, err := r.nextBlock(); err != nil {
				return nil, err
			} else if !more {
				break
			}
			continue
		}
		r.in.spent = 0
		if r.readRow(&r.in); r.in.err != nil {
			return nil, r.in.err
		}
		rows, size, r.left = rows+1, size+r.in.spent, r.left-1
	}
	if rows == 0 {
		return nil, io.EOF
	}
	if r.Schema().NumFields() == 0 {
		return array.NewRecordBatch(r.Schema(), nil, int64(rows)), nil
	}
	return r.builder.NewRecordBatch(), nil
}

func (r *Reader) nextBlock() (more bool, err error) {
	if len(r.in.data) > 0 {
		return false, failf(ErrCorrupt, "a block has %d bytes after its last row", len(r.in.data))
	}
	if r.limit >= 0 && r.file.read >= r.limit {
		return false, nil
	}
	if _, err := r.file.r.Peek(1); err == io.EOF { // and not a wrapped one
		return false, nil
	} else if err != nil {
		return false, err
	}
	rows, size := r.file.long(), r.file.long()
	if size > MaxBlockBytes {
		return false, errLargeBlock
	}
	r.block = r.file.take(r.block, size)
	if r.sync = r.file.take(r.sync, syncBytes); r.file.err != nil {
		return false, r.file.err
	}
	if !bytes.Equal(r.sync, r.header.Sync) {
		return false, failf(ErrCorrupt, "a block does not end with the file's marker")
	}
	if r.in.data, err = r.expand(r.header.codec, r.block); err != nil {
		return false, err
	}
	if r.left = rows; rows < 0 || rows > int64(len(r.in.data))+maxEmptyItems {
		return false, failf(ErrCorrupt, "a block of %d bytes counts %d rows", len(r.in.data), rows)
	}
	return true, nil
}
