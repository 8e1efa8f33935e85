package parallel

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/types/textconv"
)

// A sifting gives the rows of one piece to a Sieve, and makes bad records of those that it rejects.
// In a format that has no records in text, a row's line is its number and its record is JSON.
type sifting struct {
	sieve  Sieve
	piece  driver.Piece
	locate driver.Locator // nil for such a format

	rows, rejected int64
}

func (s *sifting) write(ctx context.Context, batch arrow.RecordBatch) error {
	before := s.rows
	s.rows += batch.NumRows()
	return s.sieve.Sift(ctx, batch, func(row int64, bad driver.BadRecord) error {
		if s.locate != nil {
			bad.Line, bad.Record = s.locate(before + row)
		} else {
			bad.Line, bad.Record = before+row+1, string(textconv.Output.Append(nil, array.RecordToStructArray(batch), int(row)))
		}
		bad.File, bad.Dropped = s.piece.Location, true
		s.rejected++
		return s.piece.Rejects(bad)
	})
}

func (s *sifting) correct(t *driver.Tally) {
	if s.locate == nil {
		t.Lines = s.rows
	}
	t.Rows, t.Dropped = t.Rows-s.rejected, t.Dropped+s.rejected
	t.Nulled = min(t.Nulled, t.Rows)
}
