package pqread

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errWrongSize = errors.New("its size is not the one in its header")

// codec fills dst from src exactly, and allocates nothing that src dictates.
type codec struct {
	decode   func(dst, src []byte) error
	maxRatio int64 // the most that the format can expand by
}

var codecs = map[format.CompressionCodec]codec{
	format.Snappy: {decodeSnappy, 22},
	format.Gzip:   {decodeGzip, 1032},
	format.Brotli: {decodeBrotli, 1 << 22},
	format.Lz4:    {decodeHadoopLZ4, 255},
	format.Zstd:   {decodeZstd, 1 << 15},
	format.Lz4Raw: {decodeLZ4, 255},
}

// decompress returns the size bytes that src stands for, in buf if they had to be decoded.
func decompress(id format.CompressionCodec, src []byte, size int, buf *scratch) ([]byte, error) {
	c, known := codecs[id]
	switch {
	case id == format.Uncompressed && len(src) == size:
		return src, nil
	case id != format.Uncompressed && !known:
		return nil, failf(ErrUnsupported, "the codec %s", id)
	case size == 0:
		return nil, nil
	case int64(size) > int64(len(src))*c.maxRatio:
		return nil, corruptf("a page of %d bytes (%s) cannot hold %d", len(src), id, size)
	case id == format.Snappy && isOneLiteral(src, size):
		return src[len(src)-size:], nil
	}
	dst := buf.resize(size, nil)
	if err := c.decode(dst, src); err != nil {
		return nil, corruptf("%s page: %v", id, err)
	}
	return dst, nil
}

// isOneLiteral reports whether Snappy has left a long page as it is.
func isOneLiteral(src []byte, size int) bool {
	const literalWithLength = 59 << 2 // and the count of the length's bytes
	head, length := binary.AppendUvarint(make([]byte, 0, 16), uint64(size)), binary.LittleEndian.AppendUint32(nil, uint32(size-1))
	n := len(src) - size - len(head) - 1
	return n >= 1 && n <= len(length) && (size-1)>>(8*n) == 0 && bytes.HasPrefix(src, append(append(head, literalWithLength+byte(n<<2)), length[:n]...))
}

func decodeSnappy(dst, src []byte) error {
	size, n := binary.Uvarint(src)
	if n <= 0 || size != uint64(len(dst)) {
		return errWrongSize
	} else if tryDecodeSnappy(dst, src[n:]) {
		return nil
	}
	_, err := s2.Decode(dst, src)
	return err
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func decodeZstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0:len(dst)+slack])
	if err == nil && len(out) != len(dst) {
		return errWrongSize
	}
	return err
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func decodeGzip(dst, src []byte) error {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return drain(dst, r)
}

func decodeBrotli(dst, src []byte) error { return drain(dst, brotli.NewReader(bytes.NewReader(src))) }

// drain fills dst and reads on to the end, where the checksum is.
func drain(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	if extra > 0 {
		return errWrongSize
	}
	return err
}

func decodeLZ4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n != len(dst) {
		return errWrongSize
	}
	return err
}

// decodeHadoopLZ4 reads the deprecated LZ4 codec. Hadoop puts two lengths
// before each block; old versions of parquet-cpp wrote one bare block.
func decodeHadoopLZ4(dst, src []byte) error {
	out, in := dst, src
	for len(in) >= 8 {
		plain, packed := int64(binary.BigEndian.Uint32(in)), int64(binary.BigEndian.Uint32(in[4:]))
		if plain > int64(len(out)) || packed > int64(len(in)-8) || decodeLZ4(out[:plain], in[8:8+packed]) != nil {
			break
		}
		out, in = out[plain:], in[8+packed:]
	}
	if len(out) == 0 && len(in) == 0 {
		return nil
	}
	return decodeLZ4(dst, src)
}
