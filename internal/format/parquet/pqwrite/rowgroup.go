package pqwrite

import (
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// chunkOverhead is about what describes a chunk, with its column in the Encoder's schema.
const chunkOverhead = 2 << 10

// A RowGroup is encoded rows that wait for their place in a File.
type RowGroup struct {
	schema     *fileSchema
	rows, size int64
	chunks     []chunk
	spooled    *io.SectionReader // has the pages and then the chunks, if they are not in memory
}

// A chunk is one column of a RowGroup.
type chunk struct {
	chunkCounts
	dictionary, pages     pageStore
	dictionaryBytes, size int64 // the size includes the dictionary
}

// Size returns the bytes that the row group takes in a file.
func (g *RowGroup) Size() int64 { return g.size }

// Memory returns the bytes that it holds.
func (g *RowGroup) Memory() (n int64) {
	for i := range g.chunks {
		n += int64(g.chunks[i].dictionary.memory() + g.chunks[i].pages.memory() + chunkOverhead)
	}
	return n
}

// metadata describes a chunk of a column, which starts at an offset in its file.
func (c *chunk) metadata(of *column, start int64) format.ColumnMetaData {
	meta := format.ColumnMetaData{
		Type: of.physical, PathInSchema: of.path, Codec: of.compressor.codec.id, NumValues: c.entries,
		DataPageOffset: start + c.dictionaryBytes, Statistics: c.statistics(),
		TotalCompressedSize: c.size, TotalUncompressedSize: c.uncompressed,
	}
	if c.dictionaryBytes > 0 {
		meta.DictionaryPageOffset = start
	}
	meta.Encoding, meta.EncodingStats = c.encodings()
	return meta
}

func (g *RowGroup) writePages(out *output) {
	if g.spooled != nil {
		out.copyFrom(g.spooled, g.size)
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
	g.schema, g.chunks = nil, nil
}
