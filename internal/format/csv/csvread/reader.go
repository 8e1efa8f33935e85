// Package csvread turns CSV text into Arrow record batches.
//
// A Reader takes its source a block at a time, has csvscan index the block,
// picks out its rows, and has textconv convert them column by column. Nothing is
// allocated per row. To read one file in parallel, cut it with GuessStart and
// give each range a Reader.
//
// Lines end in LF, CRLF or CR. The text must be UTF-8, without a byte order mark.
package csvread

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/csv/csvscan"
	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/types/textconv"
)

// BlankRows says which lines without a value are rows of nulls.
type BlankRows int

const (
	// BlankIfCertain reads bare separators as a row if content follows, and skips
	// blank lines. In a file of one column it refuses a blank line that content follows.
	BlankIfCertain BlankRows = iota
	// BlankSkipped skips those blank lines too.
	BlankSkipped
	// BlankKept reads all bare separators as rows, and in a file of one column all blank lines.
	BlankKept
)

// Config says how to read a source.
type Config struct {
	Dialect
	Schema *arrow.Schema
	// Targets has, for each field of a record, its column in Schema or -1 to
	// ignore it. Columns that no field fills are null.
	Targets []int
	// A record has from MinSpare to MaxSpare empty fields past its Targets.
	MinSpare, MaxSpare int
	// An empty field is null, and an empty quoted field is EmptyValue. A value
	// equal to NullValue is null, so by default both are.
	NullValue, EmptyValue string
	// KeepEmpty keeps an empty quoted field from being null for equalling NullValue.
	KeepEmpty bool
	// NULIsEmpty reads a field of one NUL byte as empty text.
	NULIsEmpty bool
	// RefuseQuotes, in a Backslash dialect, ends the read at a quoted field.
	RefuseQuotes bool
	BlankRows    BlankRows
	Format       textconv.Format
	// Mode does not cover invalid UTF-8, an unclosed quote or a record over a limit.
	Mode textrows.Mode
	// MaxChars, unless zero, makes a longer value bad.
	MaxChars int
	Rescue   *Rescue // may be nil
	Checks   *Checks // may be nil
	// OnBad, if set, gets the first fault of each bad row that the Mode
	// tolerates, in file order. An error from it ends the read.
	OnBad func(*RecordError) error
}

const (
	// A block, its index and its columns should fit the second-level cache. Wide
	// files get more, so that a batch still has enough rows to be worth making.
	minBlockBytes      = 512 << 10
	maxBlockBytes      = exec.BatchBytes / 2
	blockBytesPerField = 2 << 10
	// maxRowsBytes bounds the part of a batch that takes no room in the source.
	maxRowsBytes = exec.BatchBytes / 2
)

// Reader reads batches from a range of a CSV file. The zero value is ready for
// Reset. It is not safe for concurrent use.
type Reader struct {
	cfg      Config
	limit    int64
	maxRows  int // of a batch
	block    block
	progress textrows.Progress
	err      error // what Next returns from now on

	// contentAt is the offset of a record with content, which makes the rows of
	// bare separators before it rows of nulls; -1 once there is known to be none.
	contentAt int64

	columns  []column
	retained int // the sum of the columns' largest

	leads   leadFilter
	grouped []int // those of Checks.GroupedFields that have not been judged

	// The batch being made.
	suspects []int // of rows
	rows     []row
	faults   []fault
	misfits  []misfit // values to rescue
	spans    []textconv.Span
	arrays   []arrow.Array
}

// Reset starts reading src, which begins at a record boundary. The Reader takes
// the records that start before the offset limit, or all if it is negative. It
// reads past the limit, so src should run to the end of the file. Memory is
// kept from one Reset to the next.
func (r *Reader) Reset(src io.Reader, limit int64, cfg Config) error {
	if r.err = r.configure(cfg); r.err != nil {
		return r.err
	}
	if limit < 0 {
		limit = math.MaxInt64
	}
	r.limit, r.progress, r.contentAt = limit, textrows.Progress{}, 0
	size := min(max(len(cfg.Targets)*blockBytesPerField, minBlockBytes), maxBlockBytes)
	r.block.reset(src, r.cfg.Dialect, size, len(cfg.EmptyValue)+max(textconv.Padding, csvscan.Slack))
	return nil
}

func (r *Reader) configure(cfg Config) (err error) {
	if cfg.Dialect, err = cfg.resolve(); err != nil {
		return err
	}
	switch n := len(cfg.Targets); {
	case cfg.Schema == nil || n == 0:
		return errors.New("csvread: a schema and at least one field are required")
	case n > cfg.MaxColumns:
		return fmt.Errorf("%d columns are more than %d, the limit set by maxColumns", n, cfg.MaxColumns)
	}
	if cfg.Schema != r.cfg.Schema || cfg.Format != r.cfg.Format {
		r.columns, r.retained = make([]column, cfg.Schema.NumFields()), 0
		r.arrays = make([]arrow.Array, len(r.columns))
	}
	r.cfg, r.maxRows = cfg, max(maxRowsBytes/cfg.rowBytes(), 1)
	if s := cfg.Checks; s != nil {
		r.leads.reset(s, &cfg.Dialect)
		r.grouped = append(r.grouped[:0], s.GroupedFields...)
	}
	return r.bindColumns()
}

// rowBytes is the most that a row can take in a batch, beside its own text.
func (cfg *Config) rowBytes() int {
	size := len(cfg.Targets) * len(cfg.EmptyValue)
	for i := range cfg.Schema.NumFields() {
		size += textconv.ValueBytes(cfg.Schema.Field(i).Type)
	}
	if cfg.Rescue != nil {
		size += len(cfg.Rescue.File)
		for _, name := range cfg.Rescue.Names {
			size += len(name)
		}
	}
	return max(size, len(cfg.Targets)*arrow.Int32SizeBytes) // which a short row takes in the index
}

// Next returns the next batch, which is never empty and is valid until the next
// call of Next or Reset. At the end it returns io.EOF. A *RecordError describes the
// first fault in file order; rows just before it may not have been returned.
func (r *Reader) Next() (arrow.RecordBatch, error) {
	for r.err == nil {
		var batch arrow.RecordBatch
		if batch, r.err = r.readBatch(); batch != nil {
			return batch, nil
		}
	}
	return nil, r.err
}

// readBatch returns a batch, an error, or neither if it found no good row.
func (r *Reader) readBatch() (arrow.RecordBatch, error) {
	if r.block.position() >= r.limit {
		return nil, io.EOF
	}
	if !r.block.more() {
		if err := r.block.advance(r.limit); err != nil {
			return nil, err
		}
	}
	// The rows before a fatal record may hold an earlier fault.
	fatal := r.collectRows()
	if err := r.runChecks(fatal == nil); err != nil {
		return nil, err
	}
	batch, err := r.convertRows()
	switch {
	case err != nil:
		return nil, err
	case fatal != nil:
		return nil, fatal
	case batch != nil:
		r.progress.Rows += batch.NumRows()
	}
	return batch, nil
}

// Progress returns the counts so far.
func (r *Reader) Progress() textrows.Progress {
	p := r.progress
	p.Bytes, p.Lines = r.block.position(), r.block.linesRead()
	return p
}
