package ledger

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sort"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/format/manifest"
	"github.com/levee/levee/storage"
)

const (
	blockEntries   = 256
	blockSize      = blockEntries * entrySize
	indexEntrySize = keySize + manifest.ChecksumSize

	// A segment up to this size costs less to fetch whole than in two requests.
	smallSegment = 256 << 10
)

// A segment is a file of entries in key order, followed by an index that gives
// the first key and the checksum of each block of them. The manifest holds the
// checksum of the index, so no byte is used before it is checked.
type segment = manifest.Segment

func blocksOf(s segment) int64      { return (s.Entries + blockEntries - 1) / blockEntries }
func indexOffsetOf(s segment) int64 { return s.Entries * storedEntrySize(s) }
func sizeOf(s segment) int64        { return indexOffsetOf(s) + blocksOf(s)*indexEntrySize }

func storedEntrySize(s segment) int64 {
	if s.NoDigests {
		return digestOffset
	}
	return entrySize
}

// blockOffset returns where a block starts; for the number of blocks, where the last ends.
func (r *segmentReader) blockOffset(block int64) int64 {
	return min(block*blockEntries*storedEntrySize(r.segment), indexOffsetOf(r.segment))
}

// A segmentReader is a segment whose index has been read and checked.
type segmentReader struct {
	segment
	table  *credentials.Scope
	object storage.Object
	index  []byte
	whole  []byte // the file, if it is small
}

func openSegment(ctx context.Context, table *credentials.Scope, s segment) (*segmentReader, error) {
	name := manifest.SegmentName(s.ID)
	location, err := table.Location().Join(name)
	if err != nil {
		return nil, err
	}
	r := &segmentReader{segment: s, table: table, object: storage.Object{Location: location, Size: sizeOf(s)}}
	from := indexOffsetOf(s)
	if sizeOf(s) <= smallSegment {
		from = 0
	}
	tail, err := r.readFrom(ctx, from)
	if err != nil {
		return nil, readError(name, err)
	}
	if from+int64(len(tail)) != sizeOf(s) {
		return nil, manifest.Corrupt(name, "has the wrong length")
	}
	if from == 0 {
		r.whole = tail
	}
	r.index = tail[indexOffsetOf(s)-from:]
	if manifest.Checksum(r.index) != s.IndexChecksum {
		return nil, manifest.Corrupt(name, "fails the checksum of its index")
	}
	return r, nil
}

func (r *segmentReader) readFrom(ctx context.Context, offset int64) ([]byte, error) {
	body, err := r.open(ctx, offset, sizeOf(r.segment)-offset)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(body)
	return data, errors.Join(err, body.Close())
}

func (r *segmentReader) open(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	if r.whole != nil {
		return io.NopCloser(bytes.NewReader(r.whole[offset : offset+length])), nil
	}
	return r.table.GetRange(ctx, r.object, offset, length)
}

// blockFor returns the only block that could hold e's key.
func (r *segmentReader) blockFor(e *entry) int64 {
	return int64(sort.Search(int(blocksOf(r.segment))-1, func(i int) bool {
		return compareKeys(r.index[(i+1)*indexEntrySize:], e[:]) > 0
	}))
}

// scan starts one request for the blocks from first up to end.
func (r *segmentReader) scan(ctx context.Context, first, end int64) (*blockScanner, error) {
	offset := r.blockOffset(first)
	body, err := r.open(ctx, offset, r.blockOffset(end)-offset)
	if err != nil {
		return nil, readError(manifest.SegmentName(r.ID), err)
	}
	return &blockScanner{segment: r, body: body, next: first, end: end}, nil
}

// A blockScanner streams consecutive blocks of a segment.
type blockScanner struct {
	segment   *segmentReader
	body      io.ReadCloser
	next, end int64
	buffer    [blockSize]byte
}

// read returns the next block, checked and valid until the next call, or nil
// after the last.
func (b *blockScanner) read() ([]byte, error) {
	if b.next == b.end {
		return nil, nil
	}
	s := b.segment
	block := b.buffer[:s.blockOffset(b.next+1)-s.blockOffset(b.next)]
	if _, err := io.ReadFull(b.body, block); err != nil {
		return nil, readError(manifest.SegmentName(s.ID), err)
	}
	if manifest.Checksum(block) != binary.BigEndian.Uint32(s.index[b.next*indexEntrySize+keySize:]) {
		return nil, manifest.Corrupt(manifest.SegmentName(s.ID), fmt.Sprintf("fails the checksum of block %d", b.next))
	}
	b.next++
	if s.NoDigests {
		return b.addDigests(len(block) / digestOffset), nil
	}
	return block, nil
}

// addDigests spreads out the buffer's entries of format 1, and gives each the digest 0.
func (b *blockScanner) addDigests(entries int) []byte {
	for i := entries - 1; i >= 0; i-- {
		e := b.buffer[i*entrySize:][:entrySize]
		copy(e[:digestOffset], b.buffer[i*digestOffset:])
		clear(e[digestOffset:])
	}
	return b.buffer[:entries*entrySize]
}

// close ends the request. Whatever was read has passed its checksum, so an
// error here changes nothing.
func (b *blockScanner) close() { _ = b.body.Close() }
