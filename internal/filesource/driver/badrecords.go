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
	// Column is the path of the one at fault, and Value its text. Either may be empty.
	Column, Value string
	// Misfit says that the column's type alone is at fault, so that a wider one could take the value.
	Misfit bool
}

// OnBad returns what a reader calls with each bad row that it tolerates, or nil if nobody
// wants to know. The reader started some lines into p, and stops if the call fails.
func (p Piece) OnBad(lines int64) func(*badrow.RowError) error {
	if p.Rejects == nil {
		return nil
	}
	return func(bad *badrow.RowError) error {
		return p.Rejects(BadRecord{
			File: p.Location, Line: lines + bad.Line, Record: bad.Record, Reason: bad.Fault(), Dropped: bad.Dropped,
			Column: bad.Column, Value: bad.Value, Misfit: bad.Misfit,
		})
	}
}

// A Locator gives the line and the text of a row of the batch that is being emitted. Rows and lines count from the piece's start.
type Locator func(row int64) (line int64, record string)

// Locates is how a decoder says that it knows its rows' records. Its reader started some lines into p.
func (p Piece) Locates(lines int64, inReader Locator) {
	if p.Locator != nil {
		*p.Locator = func(row int64) (int64, string) {
			line, record := inReader(row)
			return lines + line, record
		}
	}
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
