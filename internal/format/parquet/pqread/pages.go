package pqread

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// page is a dictionary or data page, checked and decompressed.
type page struct {
	count              int // values, with the nulls
	encoding           format.Encoding
	reps, defs, values []byte
}

// pageReader gives the pages of one column chunk.
type pageReader struct {
	stream
	codec format.CompressionCodec
	plain scratch
}

// values gives the count and the encoding of a data page's values.
func (h *pageHeader) values() (int, format.Encoding) {
	switch h.Type {
	case format.DataPage:
		return int(h.V1.V.NumValues), h.V1.V.Encoding
	case format.DataPageV2:
		return int(h.V2.V.NumValues), h.V2.V.Encoding
	}
	return 0, format.Plain
}

// skip passes over the page whose header was just read.
func (r *pageReader) skip(h *pageHeader) { r.seek(r.at + int64(h.Size)) }

// read returns the page whose header was just read. It is valid until the reader moves.
func (r *pageReader) read(h *pageHeader, leaf *node) (p page, err error) {
	ahead := r.window
	if h.Type == format.DictionaryPage && r.from.nearby && int64(h.Size) > r.from.gap { // so that its buffer can be let go
		ahead = 0
	}
	if err := r.hold(int(h.Size), ahead); err != nil {
		return p, err
	}
	body := r.held[:h.Size]
	r.skip(h)
	switch {
	case h.CRC.Valid && crc32.ChecksumIEEE(body) != uint32(h.CRC.V):
		return p, corruptf("a page fails its checksum")
	case h.Type == format.DataPage:
		return r.splitV1(h, body, leaf)
	case h.Type == format.DataPageV2:
		return r.splitV2(h, body)
	}
	p = page{count: int(h.Dictionary.V.NumValues), encoding: h.Dictionary.V.Encoding}
	p.values, err = decompress(r.codec, body, int(h.PlainSize), &r.plain)
	return p, err
}

// trim ends the life of the last page, and lets other columns use the buffers that are idle.
func (r *pageReader) trim() {
	if r.plain.release(); len(r.held) == 0 {
		r.held = nil
		r.buf.release()
	}
}

func (r *pageReader) check(h *pageHeader) error {
	switch {
	case h.Size < 0 || h.PlainSize < 0 || int64(h.Size) > r.remaining():
		return corruptf("a page of %d bytes (%d decompressed) where %d are left", h.Size, h.PlainSize, r.remaining())
	case max(h.Size, h.PlainSize) > MaxPageBytes:
		return errPageTooLarge(int64(max(h.Size, h.PlainSize)))
	case h.Type == format.DictionaryPage && h.Dictionary.Valid, h.Type == format.DataPage && h.V1.Valid,
		h.Type == format.DataPageV2 && h.V2.Valid, h.Type == format.IndexPage:
		return nil
	}
	return corruptf("a page of type %d without a header of that type", h.Type)
}

func errPageTooLarge(size int64) error {
	return failf(ErrLimit, "a page of %d bytes; the most is %d", size, MaxPageBytes)
}

// nextHeader fetches more until the header, whose length is not stored, is whole. Where
// requests are cheap, it fetches little of a page that may be skipped.
func (r *pageReader) nextHeader(skipping bool) (*pageHeader, error) {
	ahead := r.window
	if skipping && r.from.nearby {
		ahead = min(ahead, r.from.gap/4)
	}
	if r.remaining() == 0 {
		return nil, corruptf("the pages hold fewer values than the footer counts")
	}
	for need := 1; ; need = 2 * len(r.held) {
		if err := r.hold(need, ahead); err != nil {
			return nil, err
		}
		h := new(pageHeader)
		n, err := decodeThrift(r.held[:min(len(r.held), MaxPageHeaderBytes)], h)
		cut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		switch {
		case err == nil:
			r.seek(r.at + int64(n))
			return h, r.check(h)
		case cut && len(r.held) >= MaxPageHeaderBytes:
			return nil, failf(ErrLimit, "a page header of more than %d bytes", MaxPageHeaderBytes)
		case !cut || r.remaining() == int64(len(r.held)):
			return nil, corruptf("page header: %v", err)
		}
	}
}

func (r *pageReader) splitV1(h *pageHeader, body []byte, leaf *node) (p page, err error) {
	v1 := &h.V1.V
	p = page{count: int(v1.NumValues), encoding: v1.Encoding}
	if p.values, err = decompress(r.codec, body, int(h.PlainSize), &r.plain); err != nil || p.count == 0 {
		return p, err
	}
	if leaf.rep > 0 {
		if p.reps, p.values, err = cutLevels(p.values, v1.RepetitionLevelEncoding); err != nil {
			return p, err
		}
	}
	if leaf.def > 0 {
		p.defs, p.values, err = cutLevels(p.values, v1.DefinitionLevelEncoding)
	}
	return p, err
}

func cutLevels(data []byte, encoding format.Encoding) (levels, rest []byte, err error) {
	if encoding != format.RLE {
		return nil, nil, failf(ErrUnsupported, "levels in the encoding %s", encoding)
	}
	return cutPrefixed(data)
}

func (r *pageReader) splitV2(h *pageHeader, body []byte) (p page, err error) {
	v2 := &h.V2.V
	reps, defs := int64(v2.RepetitionLevelsByteLength), int64(v2.DefinitionLevelsByteLength)
	if reps < 0 || defs < 0 || reps+defs > int64(min(h.Size, h.PlainSize)) {
		return p, corruptf("a page's levels are longer than the page")
	}
	p = page{count: int(v2.NumValues), encoding: v2.Encoding, reps: body[:reps], defs: body[reps : reps+defs]}
	codec := r.codec
	if v2.IsCompressed.Valid && !v2.IsCompressed.V {
		codec = format.Uncompressed
	}
	p.values, err = decompress(codec, body[reps+defs:], int(int64(h.PlainSize)-reps-defs), &r.plain)
	return p, err
}
