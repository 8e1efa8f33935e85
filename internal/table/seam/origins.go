package seam

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

// Origins say what a transaction has made the columns that it writes of.
type Origins struct {
	// Rows are those that it was given, or nil.
	Rows array.RecordReader
	// OfRows has, for each column, those of its input that it is made of. If it is nil, they go by name.
	OfRows map[string][]string
	// OfTable has the table's own other columns that each is made of.
	OfTable map[string][]string
	// Followed is set if the commit is that of a follower's step.
	Followed *Followed
	// Gathered are the traced rows that a stream has copied. Their columns go by name.
	Gathered []Gathered
}

// Gathered is what remains of a reader whose rows were copied.
type Gathered struct {
	Columns *arrow.Schema
	Source  any // as SourceOf gives it
}

// A Trace, embedded in a reader, says where its rows come from. Only package session knows in what form.
type Trace struct{ source any }

// TraceTo gives the Trace of rows from a source.
func TraceTo(source any) Trace { return Trace{source} }

func (t Trace) tracedTo() any { return t.source }

// SourceOf gives what the Trace of some rows leads to, or nil.
func SourceOf(rows array.RecordReader) any {
	if traced, ok := arrays.As[interface{ tracedTo() any }](rows); ok {
		return traced.tracedTo()
	}
	return nil
}
