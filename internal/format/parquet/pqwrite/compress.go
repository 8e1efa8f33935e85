package pqwrite

import (
	"encoding/binary"
	"fmt"
	"strings"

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
	"zstd":         {id: format.Zstd, library: &zstd.Codec{Level: zstd.SpeedFastest}},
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
}

const (
	// sampleBytes is how much of a page the library compresses in a trial.
	sampleBytes = 64 << 10
	// tolerance is how much larger than the library's result a faster method's may be.
	tolerance = 1.08
	// Above these ratios compressing is not worth its time, and the library,
	// which strides over literals, is faster than byLanes.
	incompressible = 0.94
	mostlyLiteral  = 0.85
	// pagesPerTrial is how long a choice stands if the data does not change.
	pagesPerTrial = 64
	// densePages is how often indices that did not shrink are tried again.
	densePages = 8
)

// compressor compresses the pages of one column. For Snappy it has several
// methods, and uses the fastest that did well in its last trial.
type compressor struct {
	codec codec
	words bool // plain values have 64 bits

	method       snappyMethod
	ratio        float64 // that the method reached in the trial
	pages        int     // until the next trial
	denseIndices int     // pages of indices until one is compressed again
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
	s.joined = append(s.joined, byLibrary.encode(content.levels, s)...)
	switch {
	case content.indexed && len(values) > 0:
		if z.denseIndices = max(z.denseIndices-1, 0); z.denseIndices > 0 {
			return appendLiteralTag(s.joined, len(values)), values
		}
		if tail = byLibrary.encode(values, s); ratio(tail, values) > 0.99 {
			z.denseIndices = densePages
		}
		return s.joined, tail
	case len(values) < sampleBytes/4 || len(values) < sampleBytes && z.pages == 0:
		return s.joined, byLibrary.encode(values, s)
	case z.pages == 0:
		tail = z.trial(values, s)
	default:
		tail = z.method.encode(values, s)
		z.pages--
		if r := ratio(tail, values); r > z.ratio*tolerance || r < z.ratio/tolerance {
			z.pages = 0
		}
	}
	if z.method == asLiteral {
		s.joined = appendLiteralTag(s.joined, len(values))
	}
	return s.joined, tail
}

// trial chooses the method, and returns values as it encodes them.
func (z *compressor) trial(values []byte, s *scratch) (encoded []byte) {
	sample := values[:sampleBytes]
	reference := ratio(byLibrary.encode(sample, s), sample)
	try := func(m snappyMethod) bool {
		encoded = m.encode(values, s)
		z.method, z.ratio, z.pages = m, ratio(encoded, values), pagesPerTrial
		return z.ratio <= reference*tolerance
	}
	switch {
	case reference > incompressible && try(asLiteral):
	case z.words && try(bestByWords(sample[:sampleBytes/4], s)):
	case hasLanes && reference < mostlyLiteral && try(byLanes):
	default:
		try(byLibrary)
	}
	return encoded
}

func bestByWords(sample []byte, s *scratch) snappyMethod {
	best, smallest := byWords, len(sample)
	for m := byWords; m < byWords+8; m++ {
		if size := len(m.encode(sample, s)); size < smallest {
			best, smallest = m, size
		}
	}
	if len(byNeighbours.encode(sample, s)) <= smallest+smallest/32 { // it is several times as fast
		return byNeighbours
	}
	return best
}

func ratio(encoded, plain []byte) float64 { return float64(len(encoded)) / float64(len(plain)) }
