package csvread

import (
	"errors"
	"io"
	"iter"
	"math"
	"sync"

	"github.com/levee/levee/internal/format/csv/csvscan"
)

// smallBlockBytes suits reads that are likely to stop after a few records.
const smallBlockBytes = 16 << 10

// smallBlocks spares a load of small files the buffers for each head.
var smallBlocks = sync.Pool{New: func() any { return new(block) }}

// Record is one record as text.
type Record struct {
	Fields []string
	// Offset is the record's first byte, End the first after its line end, and
	// Line the physical line it starts on, from 1.
	Offset, End, Line int64
}

// Records returns the records of r, without blank lines and comments. It suits
// headers and samples; Reader is far faster.
//
// A record with text after a closing quote comes with a *RecordError, with that
// field as written, and the sequence goes on if the caller does. Any other
// error comes with no fields and ends it.
func Records(r io.Reader, d Dialect) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		d, err := d.resolve()
		if err == nil {
			b := smallBlocks.Get().(*block)
			b.reset(r, d, smallBlockBytes, 0)
			if err = b.yieldRecords(yield); len(b.buf) < minBlockBytes {
				b.src = nil
				smallBlocks.Put(b)
			}
		}
		if err != nil {
			yield(Record{}, err)
		}
	}
}

func (b *block) yieldRecords(yield func(Record, error) bool) error {
	for {
		if !b.more() {
			if err := b.advance(math.MaxInt64); errors.Is(err, io.EOF) && b.eof {
				return nil
			} else if err != nil {
				return err
			}
		}
		rec := b.next()
		if bad := b.checkLimits(rec); bad != nil {
			return bad
		}
		if k := b.dialect.kindOf(b.raw(rec)); k == blank || k == comment {
			continue
		}
		if bad := b.checkEncoding(rec); bad != nil {
			return bad
		}
		if !yield(b.export(rec)) {
			return nil
		}
	}
}

// export copies a record out of the block.
func (b *block) export(rec record) (out Record, err error) {
	out = Record{
		Fields: make([]string, rec.fields),
		Offset: b.offset + int64(rec.start), End: b.offset + int64(min(csvscan.NextLine(b.text, int(rec.end)), b.held)), Line: b.lineAt(rec.start),
	}
	raw := string(b.raw(rec))
	for i := range out.Fields {
		if start, end := b.trimmed(rec.row, i); b.isVerbatim(start, end) {
			out.Fields[i] = raw[start-rec.start : end-rec.start]
			continue
		}
		var ok bool
		if out.Fields[i], ok = b.value(rec.row, i); !ok && err == nil && b.dialect.Unescaped == RaiseError && !b.dialect.Backslash {
			err = b.rowError(rec.row, i, reasonAfterQuote)
		}
	}
	return out, err
}
