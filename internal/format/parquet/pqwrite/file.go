package pqwrite

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

const magic = "PAR1"

// Summary describes a finished file.
type Summary struct {
	Rows, Bytes int64
	// Columns has the leaves that are not inside a list or map, in schema order.
	Columns []ColumnStats
}

// A File lays row groups of one schema end to end. It is not safe for concurrent
// use, and is unusable after an error.
type File struct {
	out     output
	schema  *fileSchema
	rows    int64
	groups  []format.RowGroup
	indexes []chunkIndex // for each chunk of each group
	paged   bool         // a chunk has more than one page
	columns []fileColumn
}

// A fileColumn sums up the chunks of a column.
type fileColumn struct {
	nulls  int64
	bounds bounds
}

// NewFile returns a File that writes to w. It needs one row group at least.
func NewFile(w io.Writer) *File { return &File{out: output{w: w}} }

// Size returns the bytes written so far.
func (f *File) Size() int64 { return f.out.offset }

// Append writes a row group, and uses it up.
func (f *File) Append(g *RowGroup) error {
	defer g.release()
	if g.spooled != nil {
		if err := g.recall(); err != nil {
			return fmt.Errorf("parquet: %w", err)
		}
	}
	f.schema = g.schema
	f.begin()
	group := format.RowGroup{
		Columns: make([]format.ColumnChunk, len(g.chunks)), NumRows: g.rows,
		FileOffset: f.out.offset, TotalCompressedSize: g.size, Ordinal: int16(min(len(f.groups), 1<<15-1)),
	}
	start := f.out.offset
	for i := range g.chunks {
		c := &g.chunks[i]
		meta := c.metadata(f.schema.columns[i], start)
		start += c.size
		group.Columns[i].MetaData = meta
		group.TotalByteSize += meta.TotalUncompressedSize
		f.columns[i].nulls += meta.Statistics.NullCount
		f.columns[i].bounds.include(c.bounds)
		f.indexes, f.paged = append(f.indexes, c.encodeIndex(meta.DataPageOffset)), f.paged || len(c.index) > 1
	}
	f.groups, f.rows = append(f.groups, group), f.rows+g.rows
	g.writePages(&f.out)
	return f.end()
}

// Close writes the page indexes and the footer. It does not close the underlying writer.
func (f *File) Close() (*Summary, error) {
	f.begin()
	// Some readers want the indexes of all chunks or of none.
	if f.paged {
		f.writeIndexes()
	}
	footer, err := f.schema.footer(f.rows, f.groups)
	if err != nil {
		return nil, fmt.Errorf("parquet: %w", err)
	}
	f.out.write(slices.Concat(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic)))
	if err := f.end(); err != nil {
		return nil, err
	}
	summary := &Summary{Rows: f.rows, Bytes: f.out.offset}
	for i, c := range f.schema.columns {
		if c.maxRep == 0 {
			summary.Columns = append(summary.Columns, c.summary(f.columns[i]))
		}
	}
	return summary, nil
}

func (f *File) begin() {
	if f.out.begin(); f.out.offset == 0 {
		f.out.write([]byte(magic))
		f.columns = make([]fileColumn, len(f.schema.columns))
	}
}

func (f *File) end() error {
	if err := f.out.end(); err != nil {
		return fmt.Errorf("parquet: %w", err)
	}
	return nil
}
