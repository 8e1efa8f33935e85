// Package pqread reads Parquet files into Arrow batches of a wanted schema.
//
// [Open] reads the footer and a [Cursor] streams the rows. It offers the live rows of the
// pages that may match (parts.go, pageindex.go) to a [Filter]'s tests in turn, and each column
// finds its way to the rows that are left (chunk.go) and decodes only those (column.go).
//
// Thrift, bit unpacking, the rarer encodings and the codecs come from parquet-go and its
// compression libraries. This package decides what to fetch, checks every size before it is
// trusted, and turns levels and values into Arrow buffers. Where that and Snappy have
// assembly, Go takes over at anything unusual.
package pqread

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/cpu"
)

// Limits on what a file may hold. A file past one fails with [ErrLimit].
const (
	MaxFooterBytes     = 128 << 20
	MaxFooterItems     = 1 << 20 // fields, row groups or items of any other list
	MaxDepth           = 200     // nested Parquet fields; a list or a map counts as two
	MaxRowGroupRows    = 1<<31 - 1
	MaxPageBytes       = 512 << 20 // stored, decompressed or decoded
	MaxPageHeaderBytes = 16 << 20
	MaxRowBytes        = 256 << 20 // one row's share of one leaf column, decoded
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 8         // the footer's length, then the magic
	smallFileBytes = 1 << 20   // a file up to this size is fetched whole
	tailBytes      = 256 << 10 // the guess at a larger file's footer
)

// Errors that are about the file. Any other error comes from the
// [io.ReaderAt], the context or the caller's options.
var (
	ErrCorrupt     = errors.New("damaged Parquet file")
	ErrLimit       = errors.New("past a limit of the Parquet reader")
	ErrUnsupported = errors.New("unsupported Parquet feature")
	ErrMismatch    = errors.New("stored data does not fit the schema")
)

func failf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
}

func corruptf(format string, args ...any) error { return failf(ErrCorrupt, format, args...) }

// catchPanic, when deferred, reports a decoder's panic on bad bytes as damage.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = corruptf("decoder failed: %v", cause)
	}
}

// File is an open Parquet file. It is safe for concurrent use.
type File struct {
	r       io.ReaderAt
	tail    span  // the end of the file, kept from Open
	dataEnd int64 // where the footer starts
	footer  footer
	root    *node
	leaves  []*node
	hasIDs  bool
	groups  []RowGroup
	rows    int64
}

// RowGroup is a run of rows that can be read on its own.
type RowGroup struct {
	FirstRow, Rows int64
	Bytes          int64 // as stored, over all columns
}

// Open reads the footer of a file of the given size, usually in one request.
func Open(r io.ReaderAt, size int64) (_ *File, err error) {
	defer catchPanic(&err)
	if cpu.IsBigEndian {
		return nil, failf(ErrUnsupported, "reading on a big-endian processor")
	}
	f := &File{r: r}
	raw, err := f.fetchFooter(size)
	if err != nil {
		return nil, err
	}
	if _, err := decodeThrift(raw, &f.footer); errors.Is(err, ErrLimit) {
		return nil, err
	} else if err != nil {
		return nil, corruptf("footer: %v", err)
	}
	if err := f.buildSchema(); err != nil {
		return nil, err
	}
	if err := f.indexRowGroups(); err != nil {
		return nil, err
	}
	return f, nil
}

// NumRows returns the number of rows in the file.
func (f *File) NumRows() int64 { return f.rows }

// RowGroups returns the row groups in file order. The slice is read-only.
func (f *File) RowGroups() []RowGroup { return f.groups }

func (f *File) fetchFooter(size int64) ([]byte, error) {
	if size < int64(len(magic)+trailerBytes) {
		return nil, corruptf("%d bytes are too few for a Parquet file", size)
	}
	f.tail = span{end: size}
	if size > smallFileBytes {
		f.tail.start = size - tailBytes
	}
	f.tail.data = make([]byte, size-f.tail.start, size-f.tail.start+slack)
	if err := readFull(f.r, f.tail.data, f.tail.start); err != nil {
		return nil, err
	}
	body, trailer := f.tail.slice(f.tail.start, size-trailerBytes), f.tail.slice(size-trailerBytes, size)
	length := int64(binary.LittleEndian.Uint32(trailer))
	f.dataEnd = size - trailerBytes - length
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, failf(ErrUnsupported, "encryption")
	case string(trailer[4:]) != magic:
		return nil, corruptf("it does not end in %s, so it is cut short or is not Parquet", magic)
	case f.dataEnd < int64(len(magic)):
		return nil, corruptf("a footer of %d bytes in a file of %d", length, size)
	case length > MaxFooterBytes:
		return nil, failf(ErrLimit, "a footer of %d bytes; the most is %d", length, MaxFooterBytes)
	case f.dataEnd >= f.tail.start:
		return body[f.dataEnd-f.tail.start:], nil
	}
	raw := make([]byte, length)
	missing := f.tail.start - f.dataEnd
	copy(raw[missing:], body)
	return raw, readFull(f.r, raw[:missing], f.dataEnd)
}

func (f *File) indexRowGroups() error {
	for i := range f.footer.RowGroups {
		group := &f.footer.RowGroups[i]
		size, err := f.checkRowGroup(group)
		if err != nil {
			return fmt.Errorf("row group %d: %w", i, err)
		}
		f.groups = append(f.groups, RowGroup{FirstRow: f.rows, Rows: group.NumRows, Bytes: size})
		f.rows += group.NumRows
	}
	// Early versions of parquet-rs left the total at zero.
	if f.footer.NumRows != f.rows && f.footer.NumRows != 0 {
		return corruptf("the footer counts %d rows, its row groups %d", f.footer.NumRows, f.rows)
	}
	return nil
}

// checkRowGroup holds a row group to the schema and the file's size, and
// returns its stored size.
func (f *File) checkRowGroup(group *rowGroupMeta) (size int64, err error) {
	switch {
	case group.NumRows < 0:
		return 0, corruptf("%d rows", group.NumRows)
	case group.NumRows > MaxRowGroupRows:
		return 0, failf(ErrLimit, "%d rows; the most is %d", group.NumRows, MaxRowGroupRows)
	case len(group.Columns) != len(f.leaves):
		return 0, corruptf("%d columns, but the schema has %d", len(group.Columns), len(f.leaves))
	}
	for i, leaf := range f.leaves {
		chunk := &group.Columns[i]
		meta := &chunk.Meta
		switch {
		case chunk.FilePath != "":
			return 0, failf(ErrUnsupported, "column %q is stored in another file", leaf.path())
		case meta.Type != leaf.stored.physical:
			return 0, corruptf("column %q is %s, but the schema says %s", leaf.path(), meta.Type, leaf.stored.physical)
		case meta.NumValues < group.NumRows, meta.NumValues > group.NumRows && (leaf.rep == 0 || group.NumRows == 0):
			return 0, corruptf("column %q has %d values for %d rows", leaf.path(), meta.NumValues, group.NumRows)
		case group.NumRows == 0:
			continue
		case meta.start() < int64(len(magic)), meta.Size < 0, meta.Size > f.dataEnd-meta.start():
			return 0, corruptf("column %q lies outside the file", leaf.path())
		}
		size += meta.Size
	}
	return size, nil
}

// readFull fills p. A file that is shorter than its stated size is damaged.
func readFull(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	switch {
	case err != nil && err != io.EOF: // A wrapped EOF is a lost connection, not the end of the file.
		return fmt.Errorf("read %d bytes at offset %d: %w", len(p), offset, err)
	case n < len(p):
		return corruptf("it is cut short before byte %d", offset+int64(len(p)))
	}
	return nil
}
