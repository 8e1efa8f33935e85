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
	Absent    State = iota // never recorded
	Unchanged              // recorded with this size and ETag
	Changed                // last recorded with another size or ETag
)

// maxGapBlocks is how far a lookup reads through blocks that it does not need
// rather than make another request: 2 MiB, about one round trip to S3.
const maxGapBlocks = 2 << 20 / blockSize

// A probe is a file to look up, and its position in the caller's list.
type probe struct {
	entry    entry
	position int
}

// Lookup returns the state of each file. It searches all segments at once, and
// reads of a large one only its index and the stretches that could hold the files.
func (l *Ledger) Lookup(ctx context.Context, files []File) ([]State, error) {
	probes := make([]probe, len(files))
	for i, f := range files {
		probes[i] = probe{newEntry(f), i}
	}
	slices.SortFunc(probes, func(a, b probe) int { return compareKeys(a.entry[:], b.entry[:]) })

	found := make([][]State, len(l.segments))
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range l.segments {
		found[i] = make([]State, len(files))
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

	states := make([]State, len(files))
	for _, inSegment := range found {
		for position, state := range inSegment {
			if state != Absent {
				states[position] = state
			}
		}
	}
	return states, nil
}

// search sets the state of each probe, with one request for each run of probes
// whose blocks lie close together.
func (r *segmentReader) search(ctx context.Context, probes []probe, states []State) error {
	blocks := make([]int64, len(probes))
	for i := range probes {
		blocks[i] = r.blockFor(&probes[i].entry)
	}
	for len(probes) > 0 {
		n := 1
		for n < len(blocks) && blocks[n]-blocks[n-1] <= maxGapBlocks {
			n++
		}
		if err := r.searchRun(ctx, probes[:n], blocks[:n], states); err != nil {
			return err
		}
		probes, blocks = probes[n:], blocks[n:]
	}
	return nil
}

func (r *segmentReader) searchRun(ctx context.Context, probes []probe, blocks []int64, states []State) error {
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
		states[probes[i].position] = searchBlock(block, &probes[i].entry)
	}
	return nil
}

func searchBlock(block []byte, e *entry) State {
	i, ok := sort.Find(len(block)/entrySize, func(i int) int { return compareKeys(e[:], block[i*entrySize:]) })
	switch {
	case !ok:
		return Absent
	case entry(block[i*entrySize:]) == *e:
		return Unchanged
	default:
		return Changed
	}
}
