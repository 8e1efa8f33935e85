package driver

import (
	"fmt"

	"github.com/levee/levee/internal/badrow"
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

// Reject reports a bad record, whose Line counts from the start of p. The
// decoder stops if it returns an error.
func (p Piece) Reject(bad BadRecord) error {
	bad.File = p.Location
	return p.Rejects(bad)
}

// A BadRecordLimit counts bad records against the limit, and passes on those within it.
type BadRecordLimit struct {
	Tolerance
	Next func(BadRecord) error // may be nil
	seen int
}

func (g *BadRecordLimit) Needed() bool { return g.limited || g.Next != nil }

func (g *BadRecordLimit) Pass(bad BadRecord) error {
	if g.seen++; g.limited && g.seen > g.maxBad {
		return &badrow.RowError{File: bad.File, Line: bad.Line,
			Reason: fmt.Sprintf("%s; this is bad record %d, and maxBadRecords allows %d", bad.Reason, g.seen, g.maxBad)}
	}
	if g.Next == nil {
		return nil
	}
	return g.Next(bad)
}
