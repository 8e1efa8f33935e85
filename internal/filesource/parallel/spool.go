package parallel

import (
	"encoding/gob"
	"fmt"
	"io"

	"github.com/levee/levee/internal/exec/spill"
	"github.com/levee/levee/internal/filesource/driver"
)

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
	Piece                         int // in the run
	Line                          int64
	Record, Reason, Column, Value string
	Dropped, Misfit               bool
}

func (s *spool) add(piece int, bad driver.BadRecord) (err error) {
	const overhead = 64
	s.recent = append(s.recent, spooled{piece, bad.Line, bad.Record, bad.Reason, bad.Column, bad.Value, bad.Dropped, bad.Misfit})
	if s.bytes += overhead + len(bad.Record) + len(bad.Reason) + len(bad.Value); s.bytes < spoolBytes {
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
func (s *spool) replay(pieces []driver.Piece, firstLines int64, each func(driver.BadRecord) error) error {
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
			if err := each(driver.BadRecord{
				File: pieces[r.Piece].Location, Line: r.Line, Record: r.Record, Reason: r.Reason, Dropped: r.Dropped,
				Column: r.Column, Value: r.Value, Misfit: r.Misfit,
			}); err != nil {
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
