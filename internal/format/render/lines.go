package render

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
)

const flushBytes = 64 << 10

// lineWriter writes one line for each row.
type lineWriter struct {
	w   io.Writer
	buf []byte
	// asJSON tells which types of column are written as JSON.
	asJSON    func(arrow.Type) bool
	appendRow func(dst []byte, columns []arrow.Array, row int) []byte
}

func (l *lineWriter) Write(batch arrow.RecordBatch) error {
	if err := checkUTF8(batch, l.asJSON); err != nil {
		return err
	}
	columns := batch.Columns()
	for row := range int(batch.NumRows()) {
		l.buf = append(l.appendRow(l.buf, columns, row), '\n')
		if len(l.buf) >= flushBytes {
			if err := l.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lineWriter) Close() error { return l.flush() }

func (l *lineWriter) flush() error {
	_, err := l.w.Write(l.buf)
	l.buf = l.buf[:0]
	return err
}

// appendComma appends the separator that goes before item n of a sequence.
func appendComma(dst []byte, n int) []byte {
	if n == 0 {
		return dst
	}
	return append(dst, ',')
}
