package pqwrite

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"
)

// recentEntries is how far back in a dictionary a page may reach and still get bounds of its own.
const recentEntries = 1024

// A pageEntry is what the page index says of a data page.
type pageEntry struct {
	size, rows, nulls int // the size includes the header
	allNull           bool
	min, max          []byte
}

// A chunkIndex is a chunk's ColumnIndex, which may be empty, and its OffsetIndex.
type chunkIndex struct{ bounds, offsets []byte }

// coverOldEntries widens the open page's bounds, which have the dictionary entries
// that it added, by those that it found there. A page of sorted or clustered
// values finds only the latest few. Any other takes the chunk's bounds, which
// are as good for skipping and cost no pass over the page.
func (c *column) coverOldEntries() {
	floor, lowest := uint32(max(c.oldEntries-recentEntries, 0)), uint32(c.oldEntries)
	if lowest == 0 {
		return
	}
	for _, entry := range c.indices {
		if entry >= lowest {
			continue
		}
		if lowest = entry; lowest <= floor {
			c.bounds = c.chunk.bounds
			return
		}
	}
	c.values.(entryObserver).observeEntries(int(lowest), c.oldEntries)
}

// encodeIndex encodes the index of a chunk whose data pages start at an offset.
func (c *chunk) encodeIndex(offset int64) (index chunkIndex) {
	b, row := appendListField(nil, thriftStruct, len(c.index)), 0
	bounded := !c.bounds.hasNaN // as in the chunk's statistics
	for _, p := range c.index {
		b = binary.AppendVarint(append(b, nextField|thriftInt64), offset)
		b = binary.AppendVarint(append(b, nextField|thriftInt32), int64(p.size))
		b = append(binary.AppendVarint(append(b, nextField|thriftInt64), int64(row)), thriftStop)
		offset, row, bounded = offset+int64(p.size), row+p.rows, bounded && (p.allNull || p.max != nil)
	}
	if index.offsets = append(b, thriftStop); !bounded {
		return index
	}
	b = nil
	list := func(element byte, appendOne func(pageEntry) []byte) {
		b = appendListField(b, element, len(c.index))
		for _, p := range c.index {
			b = appendOne(p)
		}
	}
	list(thriftTrue, func(p pageEntry) []byte { return appendBool(b, p.allNull) })
	list(thriftBinary, func(p pageEntry) []byte { return appendBinary(b, p.min) })
	list(thriftBinary, func(p pageEntry) []byte { return appendBinary(b, p.max) })
	b = binary.AppendVarint(append(b, nextField|thriftInt32), int64(format.Unordered))
	list(thriftInt64, func(p pageEntry) []byte { return binary.AppendVarint(b, int64(p.nulls)) })
	index.bounds = append(b, thriftStop)
	return index
}

// writeIndexes writes all column indexes and then all offset indexes, so that one read fetches either kind.
func (f *File) writeIndexes() {
	chunkAt := func(i int) *format.ColumnChunk { return &f.groups[i/len(f.columns)].Columns[i%len(f.columns)] }
	for i, index := range f.indexes {
		if c := chunkAt(i); index.bounds != nil {
			c.ColumnIndexOffset, c.ColumnIndexLength = f.out.offset, int32(len(index.bounds))
			f.out.write(index.bounds)
		}
	}
	for i, index := range f.indexes {
		c := chunkAt(i)
		c.OffsetIndexOffset, c.OffsetIndexLength = f.out.offset, int32(len(index.offsets))
		f.out.write(index.offsets)
	}
}
