package ledger

import (
	"context"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"
)

// A State is what a ledger knows of a file.
type State uint8

// The states of a file.
const (
	Absent    State = iota // never recorded, or last when it had no bytes
	Unchanged              // recorded with this size and ETag
	Touched                // last recorded with this size and another ETag, so only its bytes can tell
	Changed                // last recorded with another size
)

// A Record is what a ledger holds of a file.
type Record struct {
	State State
	// Digest is that of the bytes that were loaded, or 0 if format 1 recorded them.
	Digest uint64
	// Column is as in File.
	Column uint16
	// URL is the one that the file is recorded under, if that is not its own. Its folder has moved.
	URL string
}

// maxGapBlocks is how far a lookup reads through blocks that it does not need
// rather than make another request: 2 MiB, about one round trip to S3.
const maxGapBlocks = 2 << 20 / blockSize

// A probe is a file to look up, and its position in the caller's list.
type probe struct {
	entry    entry
	position int
}

// Lookup returns the record of each file: under its own URL, or else one that a move gives it.
func (l *Ledger) Lookup(ctx context.Context, files []File) ([]Record, error) {
	all := slices.Clip(files)
	var owners []int // of the URLs after the files' own
	for i, f := range files {
		for _, f.URL = range l.otherURLs(f.URL) {
			all, owners = append(all, f), append(owners, i)
		}
	}
	records, err := l.find(ctx, all)
	if err != nil {
		return nil, err
	}
	for k, i := range owners {
		if other := records[len(files)+k]; records[i].State == Absent && other.State != Absent {
			records[i], records[i].URL = other, all[len(files)+k].URL
		}
	}
	return records[:len(files)], nil
}

// find searches all segments at once, and
// reads of a large one only its index and the stretches that could hold the files.
func (l *Ledger) find(ctx context.Context, files []File) ([]Record, error) {
	probes := make([]probe, len(files))
	for i, f := range files {
		probes[i] = probe{newEntry(f), i}
	}
	slices.SortFunc(probes, func(a, b probe) int { return compareKeys(a.entry[:], b.entry[:]) })

	found := make([][]*entry, len(l.segments))
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range l.segments {
		found[i] = make([]*entry, len(files))
		group.Go(func() error {
			r, err := openSegment(ctx, l.table, s)
			if err != nil {
				return err
			}
			return r.search(ctx, probes, found[i])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	records := make([]Record, len(files))
	for _, inSegment := range found {
		for i, recorded := range inSegment {
			if recorded != nil {
				records[i] = compare(recorded, &files[i])
			}
		}
	}
	return records, nil
}

func compare(recorded *entry, listed *File) Record {
	r := Record{State: Unchanged, Digest: recorded.digest(), Column: recorded.column()}
	switch {
	case recorded.size() == 0:
		return Record{}
	case recorded.size() != uint64(listed.Size)&sizeMask:
		r.State = Changed
	case recorded.etag() != listed.etagHash(recorded.digest()):
		r.State = Touched
	}
	return r
}

// search sets the entry of each probe that has one, with one request for each run of probes
// whose blocks lie close together.
func (r *segmentReader) search(ctx context.Context, probes []probe, found []*entry) error {
	blocks := make([]int64, len(probes))
	for i := range probes {
		blocks[i] = r.blockFor(&probes[i].entry)
	}
	for len(probes) > 0 {
		n := 1
		for n < len(blocks) && blocks[n]-blocks[n-1] <= maxGapBlocks {
			n++
		}
		if err := r.searchRun(ctx, probes[:n], blocks[:n], found); err != nil {
			return err
		}
		probes, blocks = probes[n:], blocks[n:]
	}
	return nil
}

func (r *segmentReader) searchRun(ctx context.Context, probes []probe, blocks []int64, found []*entry) error {
	scanner, err := r.scan(ctx, blocks[0], blocks[len(blocks)-1]+1)
	if err != nil {
		return err
	}
	defer scanner.close()
	var block []byte
	for i := range probes {
		for scanner.next <= blocks[i] {
			if block, err = scanner.read(); err != nil {
				return err
			}
		}
		found[probes[i].position] = searchBlock(block, &probes[i].entry)
	}
	return nil
}

// searchBlock returns a copy of the block's entry with the key of e, or nil.
func searchBlock(block []byte, e *entry) *entry {
	i, ok := sort.Find(len(block)/entrySize, func(i int) int { return compareKeys(e[:], block[i*entrySize:]) })
	if !ok {
		return nil
	}
	return new(entry(block[i*entrySize:]))
}
