package csvread

import (
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/s2"
)

// contentFollows reports whether any record from the cursor on holds something.
func (r *Reader) contentFollows() (bool, error) {
	b := &r.block
	// Nearly every block ends within a row, which saves reading ahead.
	if rest := b.text[b.at.start:]; !b.more() && len(rest) > len(b.dialect.Separator) && b.dialect.kindOf(rest) == content {
		return true, nil
	}
	if r.contentAt >= 0 && r.contentAt < b.position() {
		var err error
		if r.contentAt, err = b.nextContent(); err != nil {
			return false, err
		}
	}
	return r.contentAt >= 0, nil
}

// nextContent returns the offset of the first record from the cursor on that
// holds anything, or -1 if the source has none. It does not move the cursor.
func (b *block) nextContent() (int64, error) {
	at := b.at
	defer func() { b.at = at }()
	if offset := b.skipToContent(); offset >= 0 {
		return offset, nil
	}
	if !b.eof {
		return b.contentInSource()
	}
	if int(b.at.start) < b.held {
		return b.position(), nil // an unclosed quote
	}
	return -1, nil
}

// skipToContent is nextContent within the block, and moves the cursor.
func (b *block) skipToContent() int64 {
	for b.more() {
		if rec := b.next(); b.dialect.kindOf(b.raw(rec)) == content {
			return b.offset + int64(rec.start)
		}
	}
	return -1
}

// contentInSource searches past the block, and puts back what it takes from the
// source. A spreadsheet can end in a million empty rows, so it keeps them compressed.
func (b *block) contentInSource() (int64, error) {
	var taken bytes.Buffer
	keep := s2.NewWriter(&taken, s2.WriterConcurrency(1), s2.WriterBlockSize(smallBlockBytes))
	rest := io.MultiReader(bytes.NewReader(b.buf[b.at.start:b.held]), io.TeeReader(b.src, keep))
	var ahead block
	ahead.reset(rest, b.dialect, smallBlockBytes, 0)
	ahead.offset = b.position()
	offset, err := ahead.readToContent()
	if err != nil {
		return 0, err
	}
	b.src = io.MultiReader(s2.NewReader(&taken, s2.ReaderMaxBlockSize(smallBlockBytes)), b.src)
	return offset, keep.Close()
}

func (b *block) readToContent() (int64, error) {
	for {
		var bad *RecordError
		switch err := b.advance(math.MaxInt64); {
		case errors.As(err, &bad):
			return b.offset, nil // it is reported when its turn comes
		case errors.Is(err, io.EOF) && b.eof:
			return -1, nil
		case err != nil:
			return 0, err
		}
		if offset := b.skipToContent(); offset >= 0 {
			return offset, nil
		}
	}
}
