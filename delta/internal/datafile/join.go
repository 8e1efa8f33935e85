package datafile

import (
	"context"
	"sync"

	"github.com/levee/levee/internal/exec/spill"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
)

// shelfBytes bounds the scratch file of a Writer, beyond which it makes small files after all.
const shelfBytes = 512 << 20

// worthAFile is the size from which a Writer among others starts a file of its own. Few
// Writers make few files in any case, so they start early, and write while they encode.
// On an object store they start earlier still, as Join's uploads overlap with no other work.
func (w *Writer) worthAFile() int64 {
	if w.Among < 2 {
		return 0
	}
	if w.scope.Location().Scheme() != "file" {
		return w.TargetSize / 32 * int64(min(w.Among, 16))
	}
	return w.TargetSize / 16 * int64(min(w.Among, 8))
}

// Join finishes the work of closed Writers whose rows follow one another, and returns the
// files of all, with each partition's rows in order. The first Writer owns the new ones.
func Join(ctx context.Context, writers []*Writer) (files []File, _ error) {
	w, byKey := writers[0], map[string]*partition{}
	var joined []*partition
	parts := map[*partition][]*partition{}
	for _, other := range writers {
		defer other.shelf.discard()
		for _, part := range other.done {
			p := byKey[part.key]
			if p == nil {
				p = &partition{writer: w, values: part.values}
				byKey[part.key], joined = p, append(joined, p)
			}
			parts[p] = append(parts[p], part)
		}
		other.done = nil
	}
	defer w.during(ctx)()
	defer w.cancel()
	w.Among = 0
	if err := w.each(joined, parallelCloses, func(p *partition) error { return p.join(parts[p]) }); err != nil {
		return nil, err
	}
	for _, p := range joined {
		files = append(files, p.files...)
	}
	return files, nil
}

func (p *partition) join(parts []*partition) error {
	for _, part := range parts {
		if len(part.files) > 0 {
			if err := p.finishFile(); err != nil {
				return err
			}
			p.files = append(p.files, part.files...)
		}
		for _, g := range part.held {
			if err := p.add(g); err != nil {
				return err
			}
		}
	}
	return p.finishFile()
}

// A shelf keeps row groups that wait for Join, in memory or in a scratch file.
type shelf struct {
	mu       sync.Mutex
	inMemory map[*pqwrite.RowGroup]int64
	bytes    int64 // of those
	scratch  *spill.Scratch
	spool    pqwrite.Spool // in that
	failed   bool
}

// takes reports whether the row group is to wait, which it does if bytes are lacking.
func (s *shelf) takes(g *pqwrite.RowGroup, lacking int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if lacking <= 0 || s.failed || s.spool.Size() >= shelfBytes {
		return false
	}
	if s.inMemory == nil {
		s.inMemory = map[*pqwrite.RowGroup]int64{}
	}
	s.inMemory[g] = g.Memory()
	s.bytes += s.inMemory[g]
	return true
}

func (s *shelf) remove(g *pqwrite.RowGroup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bytes -= s.inMemory[g]
	delete(s.inMemory, g)
}

// The other methods run while no partition works.

func (s *shelf) memory() int64 { return s.bytes }

// moveOut frees the memory. With no room for a scratch file the rows stay where they
// are, and the shelf takes no more: the write then only makes more files.
func (s *shelf) moveOut() {
	for g := range s.inMemory {
		var err error
		if s.scratch == nil {
			s.scratch, err = spill.NewScratch()
			s.spool.File = s.scratch
		}
		s.failed = s.failed || err != nil || s.spool.Take(g) != nil
		s.remove(g)
	}
}

func (s *shelf) discard() {
	s.scratch.Discard()
	s.inMemory, s.bytes, s.scratch = nil, 0, nil
}
