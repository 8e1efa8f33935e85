package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

const (
	magic     = "Obj\x01"
	syncBytes = 16
)

// A Header is the top of a container file.
type Header struct {
	Schema *Schema
	Length int64  // where the first block starts
	Sync   []byte // ends the header and every block

	codec          string
	legacyCalendar bool
}

// ReadHeader reads a header, and leaves r at the first block.
func ReadHeader(r *bufio.Reader) (*Header, error) {
	s := &stored{r: r}
	if string(s.take(nil, int64(len(magic)))) != magic {
		return nil, cmp.Or(s.err, failf(ErrCorrupt, "it does not start as a container file does"))
	}
	meta := s.metadata()
	h := &Header{Sync: s.take(nil, syncBytes), codec: cmp.Or(meta["avro.codec"], "null")}
	if h.Length = s.read; s.err != nil {
		return nil, s.err
	}
	if !slices.Contains([]string{"null", "deflate", "snappy", "zstandard", "bzip2"}, h.codec) {
		return nil, failf(ErrUnsupported, "the codec %.40q", h.codec)
	}
	_, h.legacyCalendar = meta["org.apache.spark.legacyDateTime"]
	h.legacyCalendar = h.legacyCalendar || strings.HasPrefix(meta["org.apache.spark.version"], "2.")
	var err error
	if h.Schema, err = ParseSchema(meta["avro.schema"]); err != nil {
		return nil, err
	}
	return h, nil
}

// stored is the bytes of a file. After its first error it yields zeros.
type stored struct {
	r    *bufio.Reader
	read int64
	err  error
}

func (s *stored) fail(err error) {
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection, not the end of the file.
		err = failf(ErrCorrupt, "it is cut short")
	}
	s.err = cmp.Or(s.err, err)
}

func (s *stored) ReadByte() (byte, error) {
	b, err := s.r.ReadByte()
	s.fail(err)
	s.read++
	return b, s.err
}

func (s *stored) long() int64 {
	n, err := binary.ReadVarint(s)
	if err != nil {
		s.fail(failf(ErrCorrupt, "a number has more than 64 bits"))
		return 0
	}
	return n
}

// take reads n bytes into buf, which grows only as they arrive.
func (s *stored) take(buf []byte, n int64) []byte {
	if n < 0 {
		s.fail(failf(ErrCorrupt, "a length of %d", n))
	}
	for buf = buf[:0]; s.err == nil && int64(len(buf)) < n; {
		if len(buf) == cap(buf) {
			buf = slices.Grow(buf, int(min(n-int64(len(buf)), int64(len(buf))+64<<10)))
		}
		got, err := s.r.Read(buf[len(buf):min(int64(cap(buf)), n)])
		buf, s.read = buf[:len(buf)+got], s.read+int64(got)
		if int64(len(buf)) < n {
			s.fail(err)
		}
	}
	return buf
}

func (s *stored) metadata() map[string]string {
	text := func() string {
		n := s.long()
		if n > MaxHeaderBytes-s.read {
			s.fail(failf(ErrLimit, "a header of more than %d MiB", MaxHeaderBytes>>20))
		}
		return string(s.take(nil, n))
	}
	meta := map[string]string{}
	for n := s.long(); n != 0; n = s.long() {
		if n < 0 {
			n = -n
			s.long() // the size of these entries
		}
		for ; n != 0 && s.err == nil; n-- {
			key := text()
			meta[key] = text()
		}
	}
	return meta
}

// An expander decompresses blocks, and reuses its memory.
type expander struct {
	plain bytes.Buffer
	zstd  *zstd.Decoder
	flate io.Reader
}

var errLargeBlock = failf(ErrLimit, "a block of more than %d MiB", MaxBlockBytes>>20)

// expand returns bytes that are valid until the next call.
func (e *expander) expand(codec string, block []byte) (_ []byte, err error) {
	var r io.Reader
	switch codec {
	case "null":
		return block, nil
	case "snappy":
		return e.expandSnappy(block)
	case "bzip2":
		r = bzip2.NewReader(bytes.NewReader(block))
	case "deflate":
		if e.flate == nil {
			e.flate = flate.NewReader(bytes.NewReader(nil))
		}
		r, err = e.flate, e.flate.(flate.Resetter).Reset(bytes.NewReader(block), nil)
	case "zstandard":
		if e.zstd == nil { // With a concurrency of 1 it starts no goroutine, and needs no Close.
			if e.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxBlockBytes/2)); err != nil {
				return nil, err
			}
		}
		r, err = e.zstd, e.zstd.Reset(bytes.NewReader(block))
	}
	if e.plain.Reset(); err == nil {
		_, err = e.plain.ReadFrom(io.LimitReader(r, MaxBlockBytes+1))
	}
	switch {
	case err != nil:
		return nil, failf(ErrCorrupt, "%s: %v", codec, err)
	case e.plain.Len() > MaxBlockBytes:
		return nil, errLargeBlock
	}
	return e.plain.Bytes(), nil
}

func (e *expander) expandSnappy(block []byte) ([]byte, error) {
	const mostGrowth = 22 // three bytes copy at most 64
	body := block[:max(len(block)-crc32.Size, 0)]
	n, err := snappy.DecodedLen(body)
	switch {
	case err != nil || n/mostGrowth > len(body):
		return nil, failf(ErrCorrupt, "snappy: a block has a wrong length")
	case n > MaxBlockBytes:
		return nil, errLargeBlock
	}
	e.plain.Reset()
	e.plain.Grow(n)
	plain, err := snappy.Decode(e.plain.AvailableBuffer()[:n], body)
	if err != nil || crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(block[len(body):]) {
		return nil, failf(ErrCorrupt, "snappy: a block does not match its checksum")
	}
	return plain, nil
}
