package driver

import (
	"context"
	"hash/crc32"
	"io"
	"slices"
	"sort"
	"sync"

	"github.com/levee/levee/internal/exec"
)

// Unseen ranges this close together are fetched in one request.
const digestGapBytes = 256 << 10

// StartDigests has the bytes that are read of files count toward their checksums.
func StartDigests(files []File) {
	for i, f := range files {
		files[i].digest = newDigest(f.Size)
	}
}

// FinishDigests reads the bytes that decoding had no use for, such as Parquet's
// indexes. With maySkip it passes over the files that the options leave out.
func FinishDigests(ctx context.Context, files []File, maySkip bool) error {
	var requests []func(context.Context) error
	for _, f := range files {
		for _, r := range f.digest.requests() {
			requests = append(requests, func(ctx context.Context) error {
				if err := f.readForDigest(ctx, r); err != nil && (!maySkip || f.SkipReason(ctx, err) == nil) {
					return err
				}
				return nil
			})
		}
	}
	return exec.Each(ctx, exec.Items(requests), ReadsAtOnce, func(ctx context.Context, _, _ int, request func(context.Context) error) error { return request(ctx) })
}

// Checksum returns the digest of f, or 0 if some of its bytes were not read.
func (f File) Checksum() uint64 {
	if len(f.digest.unseen) > 0 {
		return 0
	}
	return f.digest.sum()
}

func (f File) readForDigest(ctx context.Context, r byteRange) error {
	body, err := f.getRange(ctx, r.start, r.end-r.start)
	if err == nil {
		_, err = io.Copy(io.Discard, &storedBytes{ctx: ctx, body: body, length: r.end - r.start})
		_ = body.Close()
	}
	if err != nil {
		return f.Failed(err)
	}
	return nil
}

// getRange opens stored bytes, which count toward the file's digest as they are read.
func (f File) getRange(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	if f.top != nil && offset == 0 && length == TopBytes {
		return f.top.open(ctx, f)
	}
	body, err := f.scope.GetRange(ctx, f.Object, offset, length)
	if err != nil || f.digest == nil {
		return body, err
	}
	return &digestedRange{body, f.digest, offset}, nil
}

type digestedRange struct {
	io.ReadCloser
	digest *digest
	offset int64
}

func (r *digestedRange) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.digest.add(p[:n], r.offset)
	r.offset += int64(n)
	return n, err
}

type digestedReaderAt struct {
	io.ReaderAt
	digest *digest
}

func (r digestedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(p, offset)
	r.digest.add(p[:n], offset)
	return n, err
}

type byteRange struct{ start, end int64 }

// A digest takes the bytes of one file in any order, as often as they are read,
// from any goroutine. That works because the CRC of a file is the XOR of those of
// its parts, each advanced over the bytes that follow it.
type digest struct {
	size int64

	mu     sync.Mutex
	unseen []byteRange // in order, and none empty
	sums   [len(digestCRCs)]uint32
}

// digestCRCs are the two that processors compute in hardware. Together they have 64 bits.
var digestCRCs = [...]*crc{newCRC(crc32.Castagnoli), newCRC(crc32.IEEE)}

func newDigest(size int64) *digest {
	if size == 0 {
		return &digest{}
	}
	return &digest{size: size, unseen: []byteRange{{0, size}}}
}

func (d *digest) add(data []byte, offset int64) {
	for _, r := range d.claim(byteRange{offset, offset + int64(len(data))}) {
		for i, c := range digestCRCs {
			part := c.advance(crc32.Checksum(data[r.start-offset:r.end-offset], c.table), d.size-r.end)
			d.mu.Lock()
			d.sums[i] ^= part
			d.mu.Unlock()
		}
	}
}

// claim returns the parts of r that were unseen, and are the caller's to add.
func (d *digest) claim(r byteRange) (claimed []byteRange) {
	if r.start == r.end {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	first := sort.Search(len(d.unseen), func(i int) bool { return d.unseen[i].end > r.start })
	var left []byteRange
	for _, u := range d.unseen[first:] {
		if u.start >= r.end {
			break
		}
		claimed = append(claimed, byteRange{max(u.start, r.start), min(u.end, r.end)})
		if u.start < r.start {
			left = append(left, byteRange{u.start, r.start})
		}
		if r.end < u.end {
			left = append(left, byteRange{r.end, u.end})
		}
	}
	d.unseen = slices.Replace(d.unseen, first, first+len(claimed), left...)
	return claimed
}

// requests returns ranges that cover all that is unseen.
func (d *digest) requests() (ranges []byteRange) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, u := range d.unseen {
		if last := len(ranges) - 1; last >= 0 && u.start-ranges[last].end <= digestGapBytes {
			ranges[last].end = u.end
		} else {
			ranges = append(ranges, u)
		}
	}
	return ranges
}

// sum is for when every byte has been added. It is never 0.
func (d *digest) sum() uint64 { return max(uint64(d.sums[0])<<32|uint64(d.sums[1]), 1) }

// A crc is one CRC-32. Its values are polynomials over GF(2), with x^0 in the top bit.
type crc struct {
	polynomial uint32
	table      *crc32.Table
	steps      [63]uint32 // x^(8 * 2^i), which advances a sum over 2^i bytes
}

func newCRC(polynomial uint32) *crc {
	c := &crc{polynomial: polynomial, table: crc32.MakeTable(polynomial)}
	c.steps[0] = 1 << (31 - 8)
	for i := 1; i < len(c.steps); i++ {
		c.steps[i] = c.multiply(c.steps[i-1], c.steps[i-1])
	}
	return c
}

// advance gives what a part's sum contributes to that of a file with more bytes after it.
func (c *crc) advance(sum uint32, bytes int64) uint32 {
	for i := 0; bytes != 0; i, bytes = i+1, bytes>>1 {
		if bytes&1 != 0 {
			sum = c.multiply(sum, c.steps[i])
		}
	}
	return sum
}

func (c *crc) multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 31)
		b = b>>1 ^ c.polynomial&-(b&1)
	}
	return product
}
