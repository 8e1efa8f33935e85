package driver

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/levee/levee/storage"
)

type decompressor func(io.Reader) (io.ReadCloser, error)

const storedBufferBytes = 64 << 10

// maxZstdWindow bounds a decoder's memory. The zstd command has the same default.
const maxZstdWindow = 128 << 20

var decompressors = map[string]decompressor{
	".gz":  func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	".bz2": func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil },
	".zst": func(r io.Reader) (io.ReadCloser, error) {
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	},
}

// decompressor returns nil if the file's name does not say that it is compressed.
func (f File) decompressor() decompressor {
	return decompressors[strings.ToLower(path.Ext(f.Location.Base()))]
}

// A Stream is the content of a file, decompressed. It ends with io.EOF only if
// the file was whole; no other error of its can be taken for the end.
type Stream struct {
	file    storage.Location
	stored  storedBytes
	content io.ReadCloser

	// These are for a compressed file.
	cancel context.CancelFunc
	given  int
	ahead  *inflater // once more than a chunk is wanted
}

// Open streams the listed version of f from offset, which is 0 if f is compressed.
func (f File) Open(ctx context.Context, offset int64) (*Stream, error) {
	s := &Stream{file: f.Location, stored: storedBytes{ctx: ctx, length: f.Size - offset, body: io.NopCloser(strings.NewReader(""))}}
	s.content = io.NopCloser(&s.stored)
	if s.stored.length <= 0 {
		return s, nil
	}
	decompress := f.decompressor()
	if decompress != nil {
		s.stored.ctx, s.cancel = context.WithCancel(ctx)
	}
	body, err := f.storedFrom(s.stored.ctx, offset)
	if err != nil {
		s.Close()
		return nil, err
	}
	if s.stored.body = body; decompress == nil {
		return s, nil
	}
	content, err := decompress(bufio.NewReaderSize(&s.stored, int(min(s.stored.length, storedBufferBytes))))
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("decompress %s: %w", f.Location, s.blame(err))
	}
	s.content = content
	return s, nil
}

func (f File) storedFrom(ctx context.Context, offset int64) (io.ReadCloser, error) {
	if f.Fetched != nil {
		return io.NopCloser(bytes.NewReader(f.Fetched[offset:])), nil
	}
	if f.likelyEnd <= offset || f.likelyEnd >= f.Size {
		return f.getRange(ctx, offset, f.Size-offset)
	}
	first, err := f.getRange(ctx, offset, f.likelyEnd-offset)
	if err != nil {
		return nil, err
	}
	rest := func(read int64) (io.ReadCloser, error) { return f.UpTo(0).storedFrom(ctx, offset+read) }
	return &twoRanges{ReadCloser: first, rest: rest}, nil
}

// twoRanges opens a second range where the first one ends.
type twoRanges struct {
	io.ReadCloser
	read int64
	rest func(read int64) (io.ReadCloser, error) // nil once it has been opened
}

func (r *twoRanges) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.read += int64(n)
	if !errors.Is(err, io.EOF) || r.rest == nil {
		return n, err
	}
	if n > 0 {
		return n, nil
	}
	rest, err := r.rest(r.read)
	if err != nil {
		return 0, err
	}
	_ = r.Close()
	r.ReadCloser, r.rest = rest, nil
	return rest.Read(p)
}

var errCutShort = errors.New("the file is cut short")

func (s *Stream) Read(p []byte) (int, error) {
	if s.ahead != nil {
		return s.ahead.Read(p)
	}
	n, err := s.readContent(p)
	if s.given += n; s.cancel != nil && s.given > aheadChunkBytes && err == nil {
		s.ahead = inflate(s)
	}
	return n, err
}

func (s *Stream) readContent(p []byte) (int, error) {
	if s.cancel != nil && s.stored.ctx.Err() != nil { // a few stored bytes can hold hours of content
		return 0, s.stored.ctx.Err()
	}
	n, err := s.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = s.blame(err)
	}
	return n, err
}

// blame takes an error for damage only if storage gave all that was asked of it.
func (s *Stream) blame(err error) error {
	if s.stored.failure != nil {
		err = s.stored.failure
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errCutShort
	}
	if s.stored.failure != nil {
		return err
	}
	return Corrupt(s.file, err)
}

// Close drops its errors: nothing was written, and the stream is often left unfinished.
func (s *Stream) Close() {
	if s.cancel != nil {
		s.cancel()
	}
	if s.ahead != nil {
		s.ahead.close()
		s.ahead = nil
	}
	_ = s.content.Close()
	_ = s.stored.body.Close()
}

// storedBytes counts the bytes of a range as they are read, and stops at a cancellation.
type storedBytes struct {
	ctx          context.Context
	body         io.ReadCloser
	read, length int64
	failure      error // of storage or the context
}

func (b *storedBytes) Read(p []byte) (int, error) {
	if err := b.ctx.Err(); err != nil {
		b.failure = err
		return 0, err
	}
	n, err := b.body.Read(p)
	b.read += int64(n)
	if errors.Is(err, io.EOF) && b.read < b.length {
		err = errCutShort
	}
	if err != nil && !errors.Is(err, io.EOF) {
		b.failure = err
	}
	return n, err
}

// BytesRead counts the stored bytes that have been read.
func (s *Stream) BytesRead() int64 {
	if s.ahead != nil {
		return s.ahead.last.stored
	}
	return s.stored.read
}
