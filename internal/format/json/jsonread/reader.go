// Package jsonread reads JSON objects as rows: one to a line, one after
// another, or in an array of any size.
//
// A block of text is parsed into tokens, with no regard to columns. A
// [Reader] then points each column at its values' text and has package textconv
// convert them together; a [Shape] infers columns from the same tokens. A batch
// with faults is bound a second time, without them. While there are none, a Reader
// makes no tokens of the usual values.
package jsonread

import (
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// Config says how to read records.
type Config struct {
	Dialect
	Format textconv.Format
	Mode   textrows.Mode
	// CaseSensitive takes a key in another case for one without a column.
	CaseSensitive bool
	// DropEmpty ignores a key without a column if it holds no value but null.
	DropEmpty bool
	// SkipUnknown ignores any key of a record that has no column.
	SkipUnknown bool
	// Rescued and Corrupt name string columns, which the schema need not have.
	// The first takes the values that fit no column, with the file's name, and such a record
	// is then not bad. The second takes the text of a bad record that is kept.
	Rescued, Corrupt string
}

const (
	// maxCellBytes bounds the part of a batch that takes no room in the source.
	maxCellBytes = exec.BatchBytes - 4*blockBytes
	cellLimit    = maxCellBytes/8 + maxRecordCells
	// maxValueBytes bounds a batch's text, which the paths of rescued values can multiply.
	maxValueBytes = 256 << 20
	// maxRetainedCells bounds the buffers that large values leave behind in one column after another.
	maxRetainedCells = 4 << 20
)

// A row is a record of the batch.
type row struct {
	record
	bad, rescue bool
}

// An extent is where a record lies in the block.
type extent struct{ start, end int }

// A Reader makes batches of one schema, and keeps its buffers from one source to the next.
type Reader struct {
	scanner
	cfg              Config
	schema           *arrow.Schema
	root             *node
	rescued, corrupt *node
	oversized        bool // some column holds on to much text
	faulty           bool // the last batch had a fault, so the next is likely to

	records []row
	faults  []fault
	extents []extent // of the batch's records, if onBad is set
	values  []byte   // the block, then values that are not in it as they stand
	cells   int
	// A batch is full with so many cells, or at this place in the block.
	maxCells, fullAt int

	file     string
	onBad    func(*badrow.RowError) error
	ended    error // what stopped the last batch
	progress textrows.Progress
}

// NewReader returns a Reader that needs a [Reader.Reset]. The schema has canonical types.
func NewReader(columns *arrow.Schema, cfg Config) (*Reader, error) {
	r := &Reader{cfg: cfg, schema: columns}
	return r, r.makeNodes()
}

func (r *Reader) makeNodes() (err error) {
	if r.root, err = newNode(arrow.Field{Type: arrow.StructOf(r.schema.Fields()...)}, &r.cfg); err != nil {
		return err
	}
	r.maxCells = maxCellBytes / max(r.root.widest, 8)
	for _, column := range r.root.parts {
		column.filled = types.FillsItself(column.Field)
	}
	r.rescued, r.corrupt, r.oversized = r.textColumn(r.cfg.Rescued), r.textColumn(r.cfg.Corrupt), false
	return nil
}

func (r *Reader) textColumn(name string) *node {
	for _, column := range r.root.parts {
		if name != "" && strings.EqualFold(column.Name, name) && column.id == arrow.STRING {
			return column
		}
	}
	return nil
}

// Reset starts on src, which begins outside any record or array. The reader
// stops at the first such place at or after limit, or at the end for -1. In the
// tolerant modes onBad, unless nil, is told of each bad record.
func (r *Reader) Reset(src io.Reader, limit int64, file string, onBad func(*badrow.RowError) error) {
	r.reset(src, limit, r.cfg.Dialect, r.cfg.Mode != textrows.FailFast)
	r.file, r.onBad, r.ended, r.progress = file, onBad, errBlockEnd, textrows.Progress{}
}

// Progress returns the counts since the last Reset.
func (r *Reader) Progress() textrows.Progress {
	p := r.progress
	p.Bytes, p.Lines = r.Position()
	return p
}

// Has reports whether the record of a row of the last batch had a column's key.
func (r *Reader) Has(column, row int) bool { return r.root.parts[column].origins[row] >= 0 }

// Record gives the line and the text of a row of the last batch, which is counted from the
// last Reset. That must have been given an onBad.
func (r *Reader) Record(row int64) (line int64, text string) {
	at := r.extents[row-r.progress.Rows+int64(len(r.extents))]
	return r.lineAt(at.start), strings.TrimSpace(string(r.text[at.start:at.end]))
}

func (r *Reader) noteExtent(start, end int) {
	if r.onBad != nil {
		r.extents = append(r.extents, extent{start, end})
	}
}

// Next returns a batch that is valid until the next call, or io.EOF, a
// *RowError, or an error from the source or from onBad.
func (r *Reader) Next() (arrow.RecordBatch, error) {
	for {
		if errors.Is(r.ended, errBlockEnd) {
			r.ended = r.refill()
		}
		if r.ended != nil {
			return nil, r.ended
		}
		batch, err := r.readBatch()
		if err != nil {
			r.ended = err
		} else if batch.NumRows() > 0 {
			r.progress.Rows += batch.NumRows()
			return batch, nil
		}
	}
}

func (r *Reader) readBatch() (arrow.RecordBatch, error) {
	if r.root.clear() > maxRetainedCells || r.oversized {
		if err := r.makeNodes(); err != nil {
			return nil, err
		}
	}
	if pos, place := r.pos, r.place; r.valid && !r.faulty {
		if batch := r.gather(true); !r.faulty {
			return batch, nil
		}
		r.pos, r.place, r.ended = pos, place, nil
	}
	if batch := r.gather(false); !r.faulty {
		return batch, nil
	}
	if err := r.settle(); err != nil {
		return nil, err
	}
	r.startBatch()
	for _, rec := range r.records {
		r.bindStruct(r.root, rec.root)
		r.noteExtent(rec.start, rec.end)
		if r.keepAside(rec); len(r.values) > maxValueBytes {
			return nil, r.errorAt(problem{rec.start, "the record has too many values to rescue"})
		}
	}
	return r.finishBatch(), nil
}

// gather binds records until the batch is full or r.ended is set, and sets r.faulty.
func (r *Reader) gather(directly bool) arrow.RecordBatch {
	r.startBatch()
	r.records, r.tokens, r.faulty = r.records[:0], r.tokens[:0], false
	r.fullAt = r.pos + blockBytes // a long record leaves a larger block
	for {
		if directly {
			r.takeRecords()
		}
		if r.full() {
			break
		}
		rec, err := r.next()
		if err != nil {
			r.ended = err
			break
		}
		r.bindStruct(r.root, rec.root)
		if r.cells > cellLimit {
			r.ended, r.faulty = r.errorAt(problem{rec.start, reasonCells}), true // so that the batch is bound again without it
			break
		}
		r.records = append(r.records, row{record: rec})
		r.noteExtent(rec.start, rec.end)
		r.faulty = r.faulty || rec.malformed.reason != ""
	}
	batch := r.finishBatch()
	r.faulty = r.faulty || len(r.faults) > 0
	return batch
}

func (r *Reader) full() bool { return r.cells >= r.maxCells || r.pos >= r.fullAt }

func (r *Reader) startBatch() {
	r.root.clear()
	r.values, r.faults, r.extents, r.cells = r.text, r.faults[:0], r.extents[:0], 0
}

func (r *Reader) finishBatch() arrow.RecordBatch {
	r.values = append(r.values, make([]byte, textconv.Padding)...)
	columns := make([]arrow.Array, len(r.root.parts))
	for i, column := range r.root.parts {
		columns[i] = r.build(column)
	}
	return array.NewRecordBatch(r.schema, columns, int64(len(r.root.origins)))
}
