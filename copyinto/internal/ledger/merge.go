package ledger

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/format/manifest"
)

// A cursor walks the entries of a segment.
type cursor struct {
	rest    []byte // the unread part of the current block; empty only at the end
	scanner *blockScanner
}

// skip passes over n bytes of the current block, and reads the next if that was all.
func (c *cursor) skip(n int) (err error) {
	if c.rest = c.rest[n:]; len(c.rest) == 0 && c.scanner != nil {
		c.rest, err = c.scanner.read()
	}
	return err
}

// writeSegment stores the merge of old segments, oldest first, and fresh
// entries. It streams the old ones, so memory does not grow with the ledger.
// It calls name while the segment is being made durable.
func writeSegment(ctx context.Context, table *credentials.Scope, id int64, old []segment, fresh []entry, name func(segment) error) error {
	cursors := make([]cursor, len(old)+1)
	for i, s := range old {
		r, err := openSegment(ctx, table, s)
		if err != nil {
			return err
		}
		if cursors[i].scanner, err = r.scan(ctx, 0, blocksOf(r.segment)); err != nil {
			return err
		}
		defer cursors[i].scanner.close()
		if err := cursors[i].skip(0); err != nil {
			return err
		}
	}
	newest := &cursors[len(old)]
	newest.rest = make([]byte, 0, len(fresh)*entrySize)
	for i := range fresh {
		newest.rest = append(newest.rest, fresh[i][:]...)
	}

	file, err := table.Create(ctx, manifest.SegmentName(id))
	if err != nil {
		return err
	}
	w := newSegmentWriter(file)
	if err := merge(w, cursors); err != nil {
		file.Abort()
		return err
	}
	var both errgroup.Group
	both.Go(file.Close)
	both.Go(func() error {
		return name(segment{ID: id, Entries: w.entries, IndexChecksum: manifest.Checksum(w.index)})
	})
	return both.Wait()
}

// merge writes each key once, with its entry from the last cursor that has it,
// and finishes the segment.
func merge(w *segmentWriter, cursors []cursor) error {
	for {
		var least []byte
		for _, c := range cursors {
			if len(c.rest) > 0 && (least == nil || compareKeys(c.rest, least) <= 0) {
				least = c.rest
			}
		}
		if least == nil {
			return w.finish()
		}
		e := entry(least) // a copy: skipping may overwrite the block
		if err := w.add(&e); err != nil {
			return err
		}
		for i := range cursors {
			if c := &cursors[i]; len(c.rest) > 0 && compareKeys(c.rest, e[:]) == 0 {
				if err := c.skip(entrySize); err != nil {
					return err
				}
			}
		}
	}
}

// A segmentWriter takes entries in key order and builds their index.
type segmentWriter struct {
	out     *bufio.Writer
	block   []byte
	index   []byte
	entries int64
}

func newSegmentWriter(w io.Writer) *segmentWriter {
	return &segmentWriter{out: bufio.NewWriterSize(w, 8*blockSize)}
}

func (w *segmentWriter) add(e *entry) error {
	w.entries++
	if w.block = append(w.block, e[:]...); len(w.block) == blockSize {
		return w.endBlock()
	}
	return nil
}

func (w *segmentWriter) endBlock() error {
	w.index = append(w.index, w.block[:keySize]...)
	w.index = binary.BigEndian.AppendUint32(w.index, manifest.Checksum(w.block))
	_, err := w.out.Write(w.block)
	w.block = w.block[:0]
	return err
}

func (w *segmentWriter) finish() error {
	if len(w.block) > 0 {
		if err := w.endBlock(); err != nil {
			return err
		}
	}
	if _, err := w.out.Write(w.index); err != nil {
		return err
	}
	return w.out.Flush()
}
