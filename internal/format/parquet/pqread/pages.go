package pqread

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// page is a dictionary or data page, checked and decompressed.
type page struct {
	dictionary         bool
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

// nextPage returns a page that is valid until the next call.
func (r *pageReader) nextPage(leaf *node) (page, error) {
	h, body, err := r.nextStored()
	switch {
	case err != nil:
		return page{}, err
	case h.Type == format.DictionaryPage && h.Dictionary.Valid:
		p := page{dictionary: true, count: int(h.Dictionary.V.NumValues), encoding: h.Dictionary.V.Encoding}
		p.values, err = decompress(r.codec, body, int(h.PlainSize), &r.plain)
		return p, err
	case h.Type == format.DataPage && h.V1.Valid:
		return r.splitV1(h, body, leaf)
	case h.Type == format.DataPageV2 && h.V2.Valid:
		return r.splitV2(h, body)
	case h.Type == format.IndexPage:
		return page{}, nil
	}
	return page{}, corruptf("a page of type %d without a header of that type", h.Type)
}

func (r *pageReader) nextStored() (*pageHeader, []byte, error) {
	h, err := r.nextHeader()
	switch {
	case err != nil:
		return nil, nil, err
	case h.Size < 0 || h.PlainSize < 0 || int64(h.Size) > r.remaining():
		return nil, nil, corruptf("a page of %d bytes (%d decompressed) where %d are left", h.Size, h.PlainSize, r.remaining())
	case max(h.Size, h.PlainSize) > MaxPageBytes:
		return nil, nil, errPageTooLarge(int64(max(h.Size, h.PlainSize)))
	}
	if err := r.hold(int(h.Size)); err != nil {
		return nil, nil, err
	}
	body := r.held[:h.Size]
	r.held = r.held[h.Size:]
	if h.CRC.Valid && crc32.ChecksumIEEE(body) != uint32(h.CRC.V) {
		return nil, nil, corruptf("a page fails its checksum")
	}
	return h, body, nil
}

func errPageTooLarge(size int64) error {
	return failf(ErrLimit, "a page of %d bytes; the most is %d", size, MaxPageBytes)
}

// nextHeader fetches more until the header, whose length is not stored, is whole.
func (r *pageReader) nextHeader() (*pageHeader, error) {
	if r.remaining() == 0 {
		return nil, corruptf("the pages hold fewer values than the footer counts")
	}
	for need := 1; ; need = 2 * len(r.held) {
		if err := r.hold(need); err != nil {
			return nil, err
		}
		h := new(pageHeader)
		n, err := decodeThrift(r.held[:min(len(r.held), MaxPageHeaderBytes)], h)
		cut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		switch {
		case err == nil:
			r.held = r.held[n:]
			return h, nil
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
