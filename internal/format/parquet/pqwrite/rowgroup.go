package pqwrite

import (
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// A RowGroup is encoded rows that wait for their place in a File.
type RowGroup struct {
	schema     *fileSchema
	rows, size int64
	chunks     []chunk
	moved      io.Reader // has the pages, if they are not in memory
}

// A chunk is one column of a RowGroup. The offsets in meta count from its start.
type chunk struct {
	meta              format.ColumnMetaData
	dictionary, pages pageStore
	index             []pageEntry
	bounds            bounds
}

// Size returns the bytes that the row group takes in a file.
func (g *RowGroup) Size() int64 { return g.size }

// Memory returns the bytes of the buffers that hold its pages.
func (g *RowGroup) Memory() (n int64) {
	for i := range g.chunks {
		n += int64(g.chunks[i].dictionary.memory() + g.chunks[i].pages.memory())
	}
	return n
}

// MoveTo takes the pages out of memory, to an offset in a file that must outlive
// the row group. If that fails they stay.
func (g *RowGroup) MoveTo(file interface {
	io.ReaderAt
	io.WriterAt
}, offset int64) error {
	out := output{w: io.NewOffsetWriter(file, offset)}
	out.begin()
	g.writeTo(&out)
	if err := out.end(); err != nil {
		return err
	}
	g.release()
	g.moved = io.NewSectionReader(file, offset, g.size)
	return nil
}

func (g *RowGroup) writeTo(out *output) {
	if g.moved != nil {
		out.copyFrom(g.moved, g.size)
	}
	for i := range g.chunks {
		g.chunks[i].dictionary.writeTo(out)
		g.chunks[i].pages.writeTo(out)
	}
}

func (g *RowGroup) release() {
	for i := range g.chunks {
		g.chunks[i].dictionary.release()
		g.chunks[i].pages.release()
	}
}
