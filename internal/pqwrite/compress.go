package pqwrite

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
)

type codec struct {
	id      format.CompressionCodec
	library compress.Codec // nil for Snappy and for none
}

var codecs = map[string]codec{
	"":             {id: format.Snappy},
	"snappy":       {id: format.Snappy},
	"uncompressed": {id: format.Uncompressed},
	"zstd":         {id: format.Zstd, library: &zstd.Codec{}},
	"gzip":         {id: format.Gzip, library: &gzip.Codec{Level: gzip.DefaultCompression}},
}

func codecNamed(name string) (codec, error) {
	c, ok := codecs[strings.ToLower(name)]
	if !ok {
		return c, fmt.Errorf("parquet: unknown codec %q: use snappy, zstd, gzip or uncompressed", name)
	}
	return c, nil
}

// pageContent is a page before compression.
type pageContent struct {
	levels, values []byte
	indexed        bool // the values are dictionary indices
	words          bool // the values are 64-bit integers
}

const (
	// A Snappy shortcut is taken if it is at most 1/shortcutLoss larger than the
	// result of a full search, and then serves for shortcutPages pages.
	shortcutLoss  = 12
	shortcutPages = 31
	// minTrialBytes is the least that says anything about the pages to come.
	minTrialBytes = 1024
)

// compressor compresses the pages of one column. With Snappy it searches a page
// for matches now and then, and in between takes a shortcut if that page showed
// one to be nearly as good.
type compressor struct {
	codec    codec
	shortcut func(dst, src []byte) []byte // nil stores the values as they are
	pages    int                          // left for the shortcut
	indexed  bool                         // the kind of page that it was chosen on
}

// compress returns the compressed page in two parts, valid while content and s are.
func (z *compressor) compress(content pageContent, s *scratch) (head, tail []byte, err error) {
	switch z.codec.id {
	case format.Uncompressed:
		return content.levels, content.values, nil
	case format.Snappy:
		head, tail = z.snappy(content, s)
		return head, tail, nil
	}
	s.joined = append(append(s.joined[:0], content.levels...), content.values...)
	s.compressed, err = z.codec.library.Encode(s.compressed[:0], s.joined)
	return s.compressed, nil, err
}

// snappy relies on a Snappy block being a length and then self-contained
// elements, so that levels and values can be encoded apart.
func (z *compressor) snappy(content pageContent, s *scratch) (head, tail []byte) {
	values := content.values
	s.joined = binary.AppendUvarint(s.joined[:0], uint64(len(content.levels)+len(values)))
	s.joined = append(s.joined, searchMatches(&s.compressed, content.levels)...)
	if z.pages == 0 || z.indexed != content.indexed || len(values) < minTrialBytes {
		tail = searchMatches(&s.compressed, values)
		z.chooseShortcut(content, len(tail), s)
		return s.joined, tail
	}
	z.pages--
	if z.shortcut == nil {
		s.joined = appendLiteralTag(s.joined, len(values))
		return s.joined, values
	}
	s.compressed = z.shortcut(s.compressed[:0], values)
	return s.joined, s.compressed
}

func (z *compressor) chooseShortcut(content pageContent, searched int, s *scratch) {
	*z = compressor{codec: z.codec, indexed: content.indexed}
	limit := searched + searched/shortcutLoss
	switch {
	case len(content.values) < minTrialBytes:
	case len(content.values) <= limit:
		z.pages = shortcutPages
	case content.words:
		if s.packed = appendWords(s.packed[:0], content.values); len(s.packed) <= limit {
			z.shortcut, z.pages = appendWords, shortcutPages
		}
	}
}

// searchMatches returns the Snappy elements of src, in space.
func searchMatches(space *[]byte, src []byte) []byte {
	block := s2.EncodeSnappy(resize(space, s2.MaxEncodedLen(len(src))), src)
	_, n := binary.Uvarint(block)
	return block[n:]
}

// appendLiteralTag announces n bytes, one or more, that follow as they are.
func appendLiteralTag(dst []byte, n int) []byte {
	const lengthInFourBytes = 63 << 2
	return binary.LittleEndian.AppendUint32(append(dst, lengthInFourBytes), uint32(n-1))
}

// appendWords appends the Snappy elements of one or more 64-bit integers with no
// search: each is its low bytes, then a copy of the high bytes of the one before.
func appendWords(dst, src []byte) []byte {
	const copyFromPrevious = 8<<8 | 1 // a copy of 4 bytes from 8 bytes back
	words := cast[uint64](src)
	at := len(dst)
	extend(&dst, 9*len(words)+8)
	previous := ^words[0]
	for _, w := range words {
		out := (*[16]byte)(dst[at : at+16])
		differing := uint(bits.Len64(w^previous|1)+7) / 8
		previous = w
		binary.LittleEndian.PutUint64(out[1:], w)
		if differing > 4 {
			out[0] = 7 << 2
			at += 9
			continue
		}
		out[0] = byte(differing-1) << 2
		binary.LittleEndian.PutUint16(out[1+differing:], uint16(copyFromPrevious|(4-differing)<<2))
		at += 3 + int(differing)
	}
	return dst[:at]
}
