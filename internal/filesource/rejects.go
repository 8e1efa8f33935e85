package filesource

import (
	"encoding/gob"
	"fmt"
	"io"

	"github.com/levee/levee/internal/exec/spill"
	"github.com/levee/levee/storage"
)

// A BadRecord is a record that the mode PERMISSIVE or DROPMALFORMED tolerated.
type BadRecord struct {
	File    storage.Location
	Line    int64  // where it starts, counted from 1, from the top of the file
	Record  string // as it is in the file, without its line end
	Reason  string // its first fault
	Dropped bool   // it was left out, rather than read with nulls
}

// reject reports a bad record, whose Line counts from the start of p. The
// decoder stops if it returns an error.
func (p piece) reject(bad BadRecord) error {
	if p.rejects == nil {
		return nil
	}
	bad.File = p.Location
	return p.rejects(bad)
}

// A gate counts bad records against the limit, and passes on those within it.
type gate struct {
	tolerance
	next func(BadRecord) error // may be nil
	seen int
}

func (g *gate) needed() bool { return g.limited || g.next != nil }

func (g *gate) pass(bad BadRecord) error {
	if g.seen++; g.limited && g.seen > g.maxBad {
		return &RowError{File: bad.File, Line: bad.Line,
			Reason: fmt.Sprintf("%s; this is bad record %d, and maxBadRecords allows %d", bad.Reason, g.seen, g.maxBad)}
	}
	if g.next == nil {
		return nil
	}
	return g.next(bad)
}

// spoolBytes is the most that a spool keeps in memory, give or take one record.
const spoolBytes = 1 << 20

// A spool holds the bad records of a run until the run is proven. What outgrows
// its memory goes to a scratch file, in chunks.
type spool struct {
	recent []spooled
	bytes  int

	scratch *spill.Scratch
	encoder *gob.Encoder
	chunks  int
}

type spooled struct {
	Piece          int // in the run
	Line           int64
	Record, Reason string
	Dropped        bool
}

func (s *spool) add(piece int, bad BadRecord) (err error) {
	const overhead = 64
	s.recent = append(s.recent, spooled{piece, bad.Line, bad.Record, bad.Reason, bad.Dropped})
	if s.bytes += overhead + len(bad.Record) + len(bad.Reason); s.bytes < spoolBytes {
		return nil
	}
	if s.scratch == nil {
		if s.scratch, err = spill.NewScratch(); err != nil {
			return spoolError(err)
		}
		s.encoder = gob.NewEncoder(s.scratch)
	}
	if err := s.encoder.Encode(s.recent); err != nil {
		return spoolError(err)
	}
	s.recent, s.bytes, s.chunks = s.recent[:0], 0, s.chunks+1
	return nil
}

// replay gives the records in order. firstLines precede the first of the pieces in its file.
func (s *spool) replay(pieces []piece, firstLines int64, each func(BadRecord) error) error {
	decoder := gob.NewDecoder(io.NewSectionReader(s.scratch, 0, 1<<62))
	for i := range s.chunks + 1 {
		var chunk []spooled
		if i == s.chunks {
			chunk = s.recent
		} else if err := decoder.Decode(&chunk); err != nil {
			return spoolError(err)
		}
		for _, r := range chunk {
			if r.Piece == 0 {
				r.Line += firstLines
			}
			if err := each(BadRecord{pieces[r.Piece].Location, r.Line, r.Record, r.Reason, r.Dropped}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *spool) discard() {
	s.scratch.Discard()
	*s = spool{}
}

func spoolError(err error) error { return fmt.Errorf("keep bad records in a scratch file: %w", err) }
