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

// A window holds the top of a file, and grows or moves as it is read.
type window struct {
	src    io.Reader
	header bool // the first record is a header, so no fault in it can be tolerated
	buf    []byte
	eof    bool // buf reaches the end of the file

	offset, lines int64 // before buf
}

// fill reads until the window has n bytes or the file ends.
func (w *window) fill(n int) error {
	w.buf = slices.Grow(w.buf, max(n-len(w.buf), 0))
	for len(w.buf) < n && !w.eof {
		got, err := w.src.Read(w.buf[len(w.buf):n])
		w.buf = w.buf[:len(w.buf)+got]
		if w.eof = errors.Is(err, io.EOF); err != nil && !w.eof {
			return err
		}
	}
	return nil
}

func (w *window) widen() error { return w.fill(min(max(4*len(w.buf), headBytes), maxHeadBytes)) }

// drop moves the window past n bytes, which do not end between a CR and its LF.
func (w *window) drop(n int) {
	w.lines += int64(csvscan.CountLines(w.buf[:n]))
	w.offset += int64(n)
	w.buf = w.buf[n:]
}

// skipLine drops one line of any length, whatever quotes it holds.
func (w *window) skipLine() error {
	for {
		i := bytes.IndexAny(w.buf, "\r\n")
		switch {
		case i >= 0 && (i+1 < len(w.buf) || w.eof):
			if bytes.HasPrefix(w.buf[i:], []byte("\r\n")) {
				i++
			}
			w.drop(i + 1)
			return nil
		case i >= 0:
			w.drop(i)
		default:
			w.drop(len(w.buf))
			if w.eof {
				return nil
			}
		}
		if err := w.fill(headBytes); err != nil {
			return err
		}
	}
}

// rest returns the file from the window on.
func (w *window) rest() io.Reader {
	if w.eof {
		return bytes.NewReader(w.buf)
	}
	return io.MultiReader(bytes.NewReader(w.buf), w.src)
}

// records returns the first records of the window, and widens the window until
// it holds a few. Their lines count from the top of the file. Only a fault in
// the first record is an error; the reader of the rows reports later ones.
func (w *window) records(d csvread.Dialect) ([]csvread.Record, error) {
	for {
		records, err := w.wholeRecords(d)
		row, faulty := errors.AsType[*csvread.RecordError](err)
		// Any other fault may come of where the window ends.
		final := w.eof || faulty && row.Field >= 0 && row.Offset+int64(len(row.Record)) < int64(len(w.buf))
		switch {
		case len(records) > 3, len(records) > 0 && (final || len(w.buf) >= sampleBytes):
			return records, nil
		case final || len(w.buf) >= maxHeadBytes:
			if faulty {
				return nil, &Error{Line: w.lines + row.Line, Reason: row.Reason, Corrupt: row.Unclosed}
			}
			if err == nil && !w.eof {
				err = errorAt(0, "there is no record in the first %d MiB", maxHeadBytes>>20)
			}
			return nil, err
		}
		if err := w.widen(); err != nil {
			return nil, err
		}
	}
}

func (w *window) wholeRecords(d csvread.Dialect) (records []csvread.Record, _ error) {
	for record, err := range csvread.Records(bytes.NewReader(w.buf), d) {
		badRow := record.Fields != nil && (len(records) > 0 || !w.header) // for the mode to judge
		if err != nil && !badRow || record.End == int64(len(w.buf)) && !w.eof {
			return records, err
		}
		record.Line += w.lines
		if records = append(records, record); len(records) == sampleRecords {
			break
		}
	}
	return records, nil
}
