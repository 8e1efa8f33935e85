// Package driver is what a format of source files implements, a [Format], and what
// formats share: access to a [File], errors, options and the matching of columns.
package driver

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types/textconv"
)

// A Format is what differs between kinds of file. Finding files, sharing them
// among workers and proving the cuts are the same for all.
type Format interface {
	// Options lists the format's options, bound to the receiver.
	Options() []Option
	// Check runs once, after the options are set. The format is immutable from then on.
	Check() error
	Traits() Traits
	// For returns the format as one reader needs it.
	For(Use) Format

	// Schema finds the columns of one or more files.
	Schema(ctx context.Context, files []File, from Evidence) (*arrow.Schema, error)
	// Widen returns schema with types that fit every row of files.
	Widen(ctx context.Context, files []File, schema *arrow.Schema) (*arrow.Schema, error)

	// Cut guesses where the first row at or after offset starts. It returns 0
	// if the file cannot be entered there.
	Cut(ctx context.Context, f File, schema *arrow.Schema, offset int64) (int64, error)
	// NewDecoder returns a decoder for one goroutine.
	NewDecoder(schema *arrow.Schema) Decoder
}

// Traits are what the options of a format mean outside it.
type Traits struct {
	Tolerance
	Spelling   textconv.Format // of values in text
	ByPosition bool            // fields go to columns by their order
	RawColumns []string        // are filled with the text of other columns
	// Starts, unless nil, lists in order the places where a file can be entered, which are then no guesses.
	Starts func(context.Context, File) ([]int64, error)
}

// A Use is what one reader wants of a format.
type Use struct {
	Selected Selection
	// Inferred says that the types came from schema, so that a value which one would alter is bad.
	Inferred bool
	// Mode, unless it is FailFast, takes the place of the option's.
	Mode textrows.Mode
	// Where, unless nil, lets a format leave out rows that the reader would drop.
	Where *Where
}

// A Where is a predicate that the reader applies.
type Where struct {
	Predicate  *expr.Expr
	Conditions []*expr.Condition
	// Columns has those of the predicate's columns that get their values from files alone, by their numbers.
	Columns map[int]arrow.Field
}

// Defaults are the methods of a format that has no options, infers no types and reads each file whole.
type Defaults struct{}

func (Defaults) Options() []Option { return nil }
func (Defaults) Check() error      { return nil }
func (Defaults) Traits() Traits    { return Traits{} }

func (Defaults) Widen(_ context.Context, _ []File, columns *arrow.Schema) (*arrow.Schema, error) {
	return columns, nil
}

func (Defaults) Cut(context.Context, File, *arrow.Schema, int64) (int64, error) { return 0, nil }

// A Namer is a format that can name the columns of files without inferring their types.
type Namer interface {
	Names(ctx context.Context, files []File) ([]string, error)
}

// A Writable is one that Insert can write.
type Writable interface {
	// NewEncoder starts a file for a folder. sibling is a file already there, or nil.
	NewEncoder(ctx context.Context, w io.Writer, columns *arrow.Schema, sibling *File) (Encoder, error)
}

// An Encoder writes one file.
type Encoder interface {
	Write(ctx context.Context, batch arrow.RecordBatch) error
	Finish(ctx context.Context) error
}

// A Decoder turns pieces of files into batches of one schema.
type Decoder interface {
	// Decode emits the rows of p in order. A fault in the file's content is a
	// *RowError or a *ContentError, with lines counted from the start of p.
	// An error from emit is returned as it is.
	Decode(ctx context.Context, p Piece, emit Emit) (Tally, error)
}

// Emit takes a batch, valid during the call, and the number of the
// piece's stored bytes that have been read so far.
type Emit func(batch arrow.RecordBatch, bytesRead int64) error

// A Piece is the rows of a file that start in [Start, Limit).
type Piece struct {
	File
	Index        int // of the file, among those being read
	Start, Limit int64

	Rejects func(BadRecord) error // nil if nobody wants to know; see OnBad
	Locator *Locator              // nil unless Rejects is set; see Locates
	Skipped error                 // why the file is left out, once that is known
}

// ToEnd is the limit of a piece that takes the rest of its file.
const ToEnd = -1

// Length returns the stored bytes that p stands for.
func (p Piece) Length() int64 {
	if p.Limit == ToEnd {
		return p.Size - p.Start
	}
	return max(p.Limit-p.Start, 0)
}

// A Tally is what a decoder found in a piece.
type Tally struct {
	textrows.Progress       // with Lines counted from the piece's start
	End               int64 // where the row after the piece starts
	Notices           []string
}

// Evidence is what types are inferred from.
type Evidence int

const (
	SampleRows Evidence = iota
	EveryRow
)
