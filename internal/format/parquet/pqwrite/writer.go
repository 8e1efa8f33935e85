// Package pqwrite writes Parquet files straight from Arrow buffers.
//
// It takes the canonical Arrow forms of Delta's types, nested or not, and keeps
// to what every engine reads: version 1 data pages in the plain or dictionary
// encoding. An Encoder cuts a batch into steps; each field of a step is shredded
// into levels (shred.go) and values (numbers.go, strings.go), which a column
// gathers into pages (column.go). A finished RowGroup knows no file, so many
// Encoders can fill one File. A Writer is one of each.
package pqwrite

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
)

// Writer writes one Parquet file. It is not safe for concurrent use. After an
// error the file is unusable and every call returns that error.
type Writer struct {
	*Encoder
	file *File
}

// NewWriter returns a Writer of batches with the schema s, as [NewEncoder] takes
// it. Nothing is written to w before the first row group ends.
func NewWriter(w io.Writer, s *arrow.Schema, opts *Options) (*Writer, error) {
	file := NewFile(w)
	e, err := NewEncoder(s, opts, file.Append)
	if err != nil {
		return nil, err
	}
	file.schema = e.schema
	return &Writer{e, file}, nil
}

// Close writes the remaining rows and the footer. It does not close the
// underlying writer.
func (w *Writer) Close() (*Summary, error) {
	if err := w.Flush(); err != nil {
		return nil, err
	}
	w.Abort()
	return w.file.Close()
}

// Size returns the bytes written so far plus an estimate of those buffered.
func (w *Writer) Size() int64 { return w.file.Size() + w.Buffered() }
