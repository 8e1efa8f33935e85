package csvhead

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/format/csv/csvscan"
)

const (
	// headBytes is the first read of every file, and all that most files need.
	headBytes = 8 << 10
	// sampleRecords is how many records are looked at, if they start within sampleBytes.
	sampleRecords = 20
	sampleBytes   = 128 << 10
	// maxHeadBytes leaves room for the longest record that the reader takes.
	maxHeadBytes = 2 * csvread.DefaultMaxRecordBytes
)

// A head is a window on the top of a file.
type head struct {
	src    io.Reader
	header bool // the first record is a header, so no fault in it can be tolerated
	buf    []byte
	eof    bool // buf reaches the end of the file

	offset, lines int64 // before buf
}

// fill reads until the window has n bytes or the file ends.
func (h *head) fill(n int) error {
	h.buf = slices.Grow(h.buf, max(n-len(h.buf), 0))
	for len(h.buf) < n && !h.eof {
		got, err := h.src.Read(h.buf[len(h.buf):n])
		h.buf = h.buf[:len(h.buf)+got]
		if h.eof = errors.Is(err, io.EOF); err != nil && !h.eof {
			return err
		}
	}
	return nil
}

func (h *head) widen() error { return h.fill(min(max(4*len(h.buf), headBytes), maxHeadBytes)) }

// drop moves the window past n bytes, which do not end between a CR and its LF.
func (h *head) drop(n int) {
	h.lines += int64(csvscan.CountLines(h.buf[:n]))
	h.offset += int64(n)
	h.buf = h.buf[n:]
}

// skipLine drops one line of any length, whatever quotes it holds.
func (h *head) skipLine() error {
	for {
		i := bytes.IndexAny(h.buf, "\r\n")
		switch {
		case i >= 0 && (i+1 < len(h.buf) || h.eof):
			if bytes.HasPrefix(h.buf[i:], []byte("\r\n")) {
				i++
			}
			h.drop(i + 1)
			return nil
		case i >= 0:
			h.drop(i)
		default:
			h.drop(len(h.buf))
			if h.eof {
				return nil
			}
		}
		if err := h.fill(headBytes); err != nil {
			return err
		}
	}
}

// rest returns the file from the window on.
func (h *head) rest() io.Reader {
	if h.eof {
		return bytes.NewReader(h.buf)
	}
	return io.MultiReader(bytes.NewReader(h.buf), h.src)
}

// records returns the first records of the window, and widens the window until
// it holds a few. Their lines count from the top of the file. Only a fault in
// the first record is an error; the reader of the rows reports later ones.
func (h *head) records(d csvread.Dialect) ([]csvread.Record, error) {
	for {
		records, err := h.wholeRecords(d)
		row, faulty := errors.AsType[*csvread.RecordError](err)
		// Any other fault may come of where the window ends.
		final := h.eof || faulty && row.Field >= 0 && row.Offset+int64(len(row.Record)) < int64(len(h.buf))
		switch {
		case len(records) > 3, len(records) > 0 && (final || len(h.buf) >= sampleBytes):
			return records, nil
		case final || len(h.buf) >= maxHeadBytes:
			if faulty {
				return nil, &Error{Line: h.lines + row.Line, Reason: row.Reason, Corrupt: row.Unclosed}
			}
			if err == nil && !h.eof {
				err = errorAt(0, "there is no record in the first %d MiB", maxHeadBytes>>20)
			}
			return nil, err
		}
		if err := h.widen(); err != nil {
			return nil, err
		}
	}
}

func (h *head) wholeRecords(d csvread.Dialect) (records []csvread.Record, _ error) {
	for record, err := range csvread.Records(bytes.NewReader(h.buf), d) {
		badRow := record.Fields != nil && (len(records) > 0 || !h.header) // for the mode to judge
		if err != nil && !badRow || record.End == int64(len(h.buf)) && !h.eof {
			return records, err
		}
		record.Line += h.lines
		if records = append(records, record); len(records) == sampleRecords {
			break
		}
	}
	return records, nil
}
