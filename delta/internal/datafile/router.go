package datafile

import (
	"hash/maphash"
	"slices"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec/spill"
)

const (
	maxOpenPartitions = 64
	overflowBuckets   = 32
	// A partition that had a run of rows and then none for some batches is taken
	// to be complete, as it is when the input is sorted.
	runRows     = 256
	idleBatches = 4
	// drainBytes is how much of a scratch file is routed at a time. Its batches
	// as they were written may hold a single row for each partition.
	drainBytes = 4 << 20
)

// A router sends each row to its partition's file, in bounded memory and
// descriptors however many partitions there are. The first partitions that it
// meets get files at once. Rows of the others are hashed into scratch files,
// and each of those is routed in its turn by a new router, so that a partition
// still gets few files.
type router struct {
	writer *Writer
	open   []*partition
	byKey  map[string]*partition

	seed     maphash.Seed
	overflow [overflowBuckets]bucket
	// retired are the partitions that were closed for being idle. If one comes
	// back the input is not sorted, and no more are closed early.
	retired  map[string]bool
	unsorted bool

	batches int
}

type bucket struct {
	file spill.File
	rows []int32 // of the batch in hand
}

func newRouter(w *Writer) *router {
	return &router{writer: w, byKey: map[string]*partition{}, retired: map[string]bool{}, seed: maphash.MakeSeed()}
}

// route encodes batches, on as many workers as the Writer has and they have partitions.
func (r *router) route(batches ...grouped) error {
	for _, rows := range batches {
		if err := r.assign(rows); err != nil {
			return err
		}
	}
	if err := r.encode(); err != nil {
		return err
	}
	return r.writer.keepToShare(r.open)
}

func (r *router) encode() error {
	busy := slices.DeleteFunc(slices.Clone(r.open), func(p *partition) bool { return len(p.pending) == 0 })
	return r.writer.each(busy, r.writer.Share.Workers, func(p *partition) error { return p.encode(len(r.open)) })
}

func (r *router) assign(rows grouped) error {
	r.batches++
	for _, s := range rows.stretches {
		p, err := r.partitionFor(rows, s)
		if err != nil {
			return err
		} else if p != nil {
			p.pending, p.rowsSeen, p.lastBatch = append(p.pending, s), p.rowsSeen+s.to-s.from, r.batches
			continue
		}
		b := &r.overflow[maphash.String(r.seed, s.key)%overflowBuckets]
		for row := s.from; row < s.to; row++ {
			b.rows = append(b.rows, int32(row))
		}
	}
	for i := range r.overflow {
		if b := &r.overflow[i]; len(b.rows) > 0 {
			if err := b.file.Write(arrays.TakeBatch(rows.batch, b.rows)); err != nil {
				return err
			}
			b.rows = b.rows[:0]
		}
	}
	return nil
}

// partitionFor returns nil if the rows must wait in a scratch file.
func (r *router) partitionFor(rows grouped, s stretch) (*partition, error) {
	if p := r.byKey[s.key]; p != nil {
		return p, nil
	}
	r.unsorted = r.unsorted || r.retired[s.key]
	if len(r.open) == maxOpenPartitions && !r.unsorted {
		if err := r.retireIdle(); err != nil {
			return nil, err
		}
	}
	if len(r.open) == maxOpenPartitions {
		r.unsorted = true // else a partition could get both a file now and one later
		return nil, nil
	}
	values, err := r.writer.partitionOf(rows.batch, s.from)
	if err != nil {
		return nil, err
	}
	p := &partition{writer: r.writer, key: s.key, values: values}
	r.open, r.byKey[p.key] = append(r.open, p), p
	return p, nil
}

func (r *router) retireIdle() error {
	if err := r.encode(); err != nil {
		return err
	}
	var idle []*partition
	r.open = slices.DeleteFunc(r.open, func(p *partition) bool {
		if p.rowsSeen < runRows || p.lastBatch > r.batches-idleBatches {
			return false
		}
		idle, r.retired[p.key] = append(idle, p), true
		delete(r.byKey, p.key)
		return true
	})
	return r.writer.closePartitions(idle)
}

func (r *router) close() error {
	defer r.discard()
	if err := r.writer.closePartitions(r.open); err != nil {
		return err
	}
	for i := range r.overflow {
		if err := r.drain(&r.overflow[i].file); err != nil {
			return err
		}
	}
	return nil
}

func (r *router) drain(file *spill.File) error {
	var next *router
	for batch, err := range file.Joined(drainBytes) {
		if next == nil {
			next = newRouter(r.writer)
			defer next.discard()
		}
		if err == nil {
			err = r.writer.uploads.Err()
		}
		var rows grouped
		if err == nil {
			rows, err = r.writer.group(batch, false)
		}
		if err == nil {
			err = next.route(rows)
		}
		if err != nil {
			return err
		}
	}
	if file.Discard(); next == nil {
		return nil
	}
	return next.close()
}

func (r *router) discard() {
	for i := range r.overflow {
		r.overflow[i].file.Discard()
	}
}
