package pqread

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// The rarer encodings are rewritten a page at a time as PLAIN, so that values
// reach Arrow by two paths only: from PLAIN and from a dictionary.

const lengthBytes = 4 // before each PLAIN byte array

// plainDictionary is what older writers put on both a dictionary and the pages that use it.
const plainDictionary = format.PlainDictionary //nolint:staticcheck // Deprecated for writers only.

var errFewerValues = corruptf("a page holds fewer values than its header counts")

// cutPrefixed splits off bytes that follow their length.
func cutPrefixed(data []byte) (head, rest []byte, err error) {
	if len(data) >= lengthBytes {
		if n := binary.LittleEndian.Uint32(data); uint64(n) <= uint64(len(data)-lengthBytes) {
			return data[lengthBytes:][:n], data[lengthBytes:][n:], nil
		}
	}
	return nil, nil, errFewerValues
}

// toPlain returns a page's values in the PLAIN encoding of type t.
func toPlain(p page, t storedType) ([]byte, error) {
	switch {
	case p.encoding == format.Plain, len(p.values) == 0:
		return p.values, nil
	case p.encoding == format.ByteStreamSplit && t.width > 0:
		plain, err := new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(nil, p.values, t.width)
		if err != nil {
			return nil, corruptf("%v", err)
		}
		return plain, nil
	case p.encoding == format.DeltaBinaryPacked && t.isInteger():
		plain, _, err := cutDeltas(p.values, p.count, t.width)
		return plain, err
	case p.encoding == format.DeltaLengthByteArray && t.isBytes():
		return joinAffixes(nil, p.values, p.count, t.width)
	case p.encoding == format.DeltaByteArray && t.isBytes():
		prefixes, rest, err := cutDeltas(p.values, p.count, lengthBytes)
		if err != nil {
			return nil, err
		}
		return joinAffixes(view[uint32](prefixes), rest, p.count, t.width)
	}
	return nil, failf(ErrUnsupported, "%s values in the encoding %s", t.physical, p.encoding)
}

// cutDeltas decodes the DELTA_BINARY_PACKED integers at the start of data, of
// which there are at most limit.
func cutDeltas(data []byte, limit, width int) (plain, rest []byte, err error) {
	count, size, ok := measureDeltas(data, limit)
	switch {
	case !ok:
		return nil, nil, corruptf("a page's delta-encoded integers do not fit its header")
	case count*8 > MaxPageBytes:
		return nil, nil, errPageTooLarge(count * 8)
	}
	// DuckDB gives 32-bit columns deltas of 33 bits, so all are decoded as 64.
	values, err := new(delta.BinaryPackedEncoding).DecodeInt64(nil, data[:size])
	if err != nil {
		return nil, nil, corruptf("%v", err)
	}
	plain = unsafecast.Slice[byte](values)
	if width == 4 {
		narrow := view[int32](plain)
		for i, v := range values {
			narrow[i] = int32(v)
		}
	}
	return plain[:len(values)*width], data[size:], nil
}

// measureDeltas finds the number of values and of bytes from the block
// headers. The decoder tells neither before it allocates.
func measureDeltas(data []byte, limit int) (count int64, size int, ok bool) {
	ok = true
	varint := func() uint64 {
		v, n := binary.Uvarint(data[size:])
		size, ok = size+max(n, 0), ok && n > 0
		return v
	}
	blockValues, miniblocks, total, _ := varint(), varint(), varint(), varint()
	if total > uint64(limit) || miniblocks == 0 || miniblocks > blockValues || blockValues > 1<<20 {
		return 0, 0, false
	}
	perMiniblock := int(blockValues / miniblocks)
	for left := int(total) - 1; left > 0 && ok; {
		varint() // the smallest delta
		widths := data[size:min(size+int(miniblocks), len(data))]
		size += int(miniblocks)
		for i := 0; i < len(widths) && left > 0; i++ {
			size, left = size+perMiniblock*int(widths[i])/8, left-perMiniblock
			ok = ok && widths[i] <= 64 && size <= len(data)
		}
		ok = ok && size <= len(data)
	}
	return int64(total), size, ok
}

// joinAffixes rebuilds byte arrays from their DELTA_LENGTH_BYTE_ARRAY suffixes
// and, if given, the lengths they share with the value before. A width above
// zero is the length of every value.
func joinAffixes(prefixes []uint32, data []byte, limit, width int) ([]byte, error) {
	raw, suffixes, err := cutDeltas(data, limit, lengthBytes)
	if err != nil {
		return nil, err
	}
	lengths := view[uint32](raw)
	if prefixes == nil {
		prefixes = make([]uint32, len(lengths))
	}
	if len(prefixes) != len(lengths) {
		return nil, corruptf("a page has %d prefixes for %d values", len(prefixes), len(lengths))
	}
	var size, used, previous int64
	for i, n := range lengths {
		shared := int64(prefixes[i])
		if used += int64(n); shared > previous || used > int64(len(suffixes)) || width > 0 && shared+int64(n) != int64(width) {
			return nil, corruptf("a delta-encoded value has an impossible length")
		}
		previous = shared + int64(n)
		size += lengthBytes + previous
	}
	if size > MaxPageBytes {
		return nil, errPageTooLarge(size)
	}
	plain, last := make([]byte, 0, size+slack), 0
	for i, n := range lengths {
		if width == 0 {
			plain = binary.LittleEndian.AppendUint32(plain, prefixes[i]+n)
		}
		shared := plain[last:][:prefixes[i]]
		last = len(plain)
		plain = append(append(plain, shared...), suffixes[:n]...)
		suffixes = suffixes[n:]
	}
	return plain, nil
}

// prefixLengths rewrites fixed-length values as byte arrays.
func prefixLengths(plain []byte, width int) ([]byte, error) {
	count := len(plain) / width
	size := int64(count) * int64(lengthBytes+width)
	if size > MaxPageBytes {
		return nil, errPageTooLarge(size)
	}
	out := make([]byte, 0, size+slack)
	for value := range slices.Chunk(plain[:count*width], width) {
		out = append(binary.LittleEndian.AppendUint32(out, uint32(width)), value...)
	}
	return out, nil
}

// fixDecimals rewrites at most limit byte-array decimals at a fixed length.
func fixDecimals(plain []byte, limit int) (fixed []byte, err error) {
	for ; limit > 0 && len(plain) > 0; limit-- {
		var value []byte
		if value, plain, err = cutPrefixed(plain); err != nil {
			return nil, err
		}
		n, err := bigEndianDecimal(value)
		if err != nil {
			return nil, err
		}
		fixed = appendBigEndian(fixed, n)
	}
	return fixed, nil
}
