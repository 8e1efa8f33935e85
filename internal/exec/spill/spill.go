// Package spill parks Arrow batches in a scratch file under os.TempDir, for
// work that outgrows its memory budget.
package spill

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/levee/levee/internal/arrow/arrays"
)

const (
	bufferBytes = 64 << 10
	// columnOverhead is about what an array takes beside its values.
	columnOverhead = 256
)

// A File takes batches of one schema, and then gives them back. The zero File
// is empty and ready. It is not safe for concurrent use.
type File struct {
	file     *Scratch
	buffered *bufio.Writer
	writer   *ipc.Writer // nil once reading has begun
}

// Write adds a batch, and keeps no reference to it.
func (f *File) Write(batch arrow.RecordBatch) error {
	if f.file == nil {
		file, err := NewScratch()
		if err != nil {
			return spillError(err)
		}
		f.file, f.buffered = file, bufio.NewWriterSize(file, bufferBytes)
		f.writer = ipc.NewWriter(f.buffered, ipc.WithSchema(batch.Schema()))
	}
	return spillError(f.writer.Write(batch))
}

// Batches ends the writing, and yields the batches in order, each valid until
// the next. It may be called again.
func (f *File) Batches() iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		if err := f.read(yield); err != nil {
			yield(nil, spillError(err))
		}
	}
}

// Joined is Batches, with neighbours joined until they take at least size bytes.
func (f *File) Joined(size int64) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		var parts []arrow.RecordBatch
		var held int64
		for batch, err := range f.Batches() {
			if err != nil {
				yield(nil, err)
				return
			}
			batch.Retain()
			if parts, held = append(parts, batch), held+arrays.Size(batch)+columnOverhead*batch.NumCols(); held >= size {
				if !yield(arrays.Join(parts)) {
					return
				}
				parts, held = nil, 0
			}
		}
		if len(parts) > 0 {
			yield(arrays.Join(parts))
		}
	}
}

// EndWriting is optional. After it, several goroutines may read at once.
func (f *File) EndWriting() error { return spillError(f.endWriting()) }

func (f *File) endWriting() error {
	if f.writer == nil {
		return nil
	}
	if err := f.writer.Close(); err != nil {
		return err
	}
	if err := f.buffered.Flush(); err != nil {
		return err
	}
	f.writer, f.buffered = nil, nil
	return nil
}

func (f *File) read(yield func(arrow.RecordBatch, error) bool) error {
	if err := f.endWriting(); err != nil || f.file == nil {
		return err
	}
	reader, err := ipc.NewReader(bufio.NewReaderSize(io.NewSectionReader(f.file, 0, 1<<63-1), bufferBytes))
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		if !yield(reader.RecordBatch(), nil) {
			return nil
		}
	}
	return reader.Err()
}

// Discard frees the file and leaves f empty.
func (f *File) Discard() {
	f.file.Discard()
	*f = File{}
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("scratch file in %s: %w", os.TempDir(), err)
}
