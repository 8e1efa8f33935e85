package query

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/query/internal/stmt"
)

// A Result is what a statement gives back. What the statement changes has been
// changed, whether or not its rows are read.
type Result struct {
	// Statement is its text, without the semicolon or the comments around it.
	Statement string
	// Line and Column are where it starts, as in [Error].
	Line, Column int
	// Rows is nil for a statement that has none, such as GRANT. Check its Err,
	// an [*Error], after the last batch. A batch is valid until the next call to
	// Next; Retain it to keep it.
	Rows array.RecordReader
	// Notices are warnings for a person, such as about a file that was skipped.
	// Reading the rows may add more.
	Notices []string

	open *placedRows
}

// Close stops the query and releases the rows. It may be called again.
func (r *Result) Close() {
	if r.open != nil {
		r.open.Release()
		r.open = nil
	}
}

// newResult waits for the first batch, so that a query that fails at once fails
// as a statement does.
func newResult(source source, out *stmt.Result, late *notices, governed *session.Statement) (*Result, error) {
	result := &Result{Statement: source.text, Line: source.line, Column: source.column}
	out = cmp.Or(out, &stmt.Result{})
	result.Notices = out.Notices
	collect := func() { result.Notices = append(result.Notices, late.take()...) }
	defer collect()
	if out.Rows == nil {
		return result, nil
	}
	rows := &placedRows{RecordReader: out.Rows, source: source, afterNext: collect, Trace: governed.Trace(), hides: governed.HidesPartOf, ahead: out.Rows.Next()}
	rows.references.Store(1)
	if err := rows.Err(); err != nil {
		rows.Release()
		return nil, err
	}
	result.Rows, result.open = rows, rows
	return result, nil
}

// placedRows gives the errors of a reader their place. It survives one Release
// too many, as callers release Arrow readers by habit and then close the Result.
type placedRows struct {
	array.RecordReader
	seam.Trace
	source     source
	afterNext  func()
	hides      hidesFunc
	ahead      bool // the reader is at a batch that the caller has yet to see
	references atomic.Int64
	err        error // as it was on release
	returned   int64
	end        func(delta.Observation, error) // nil until the statement has a result
}

func (r *placedRows) Next() bool {
	if r.references.Load() <= 0 {
		return false
	}
	more := r.ahead
	if r.ahead = false; !more {
		defer r.afterNext()
		more = r.RecordReader.Next()
	}
	if more {
		r.returned += r.RecordBatch().NumRows()
	} else {
		r.conclude()
	}
	return more
}

// conclude tells the observer that the statement is over.
func (r *placedRows) conclude() {
	if r.end != nil {
		r.end(delta.Observation{Rows: r.returned}, r.Err())
	}
}

func (r *placedRows) Err() error {
	if r.err == nil && r.references.Load() > 0 && r.RecordReader.Err() != nil {
		r.err = r.source.failed(r.RecordReader.Err())
	}
	return r.err
}

// HidesPartOf keeps a Session from storing the rows in a table of which they hide something.
func (r *placedRows) HidesPartOf(id, location string, filtered credentials.Principal) bool {
	return r.hides(id, location, filtered)
}

type hidesFunc = func(id, location string, filtered credentials.Principal) bool

func (r *placedRows) Retain() { r.references.Add(1) }

func (r *placedRows) Release() {
	_ = r.Err() // keeps it
	if r.references.Add(-1) == 0 {
		r.RecordReader.Release()
		r.conclude()
	}
}

// notices holds those that arise on other goroutines than the caller's.
type notices struct {
	mu      sync.Mutex
	pending []string
}

func (n *notices) add(message string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pending = append(n.pending, message)
}

func (n *notices) take() (taken []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	taken, n.pending = n.pending, nil
	return taken
}

// An Error is the failure of a statement, at its place in the text that was
// given to Exec or Script. Where no part of the statement is more at fault than
// another, the place is its start.
type Error struct {
	// Line and Column count from 1. A column is a character.
	Line, Column int
	// Err is the cause, such as a *catalog.DeniedError.
	Err error
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// failed places an error by the rules of [stmt.PlacedError].
func (s source) failed(err error) error {
	at := syntax.Error{Line: 1, Column: 1}
	if tree, ok := err.(*syntax.Error); ok { //nolint:errorlint // a wrapped one is about another text
		at, err = *tree, stmt.Invalidf("%s", tree.Message)
	} else if placed, ok := errors.AsType[*stmt.PlacedError](err); ok {
		at = *syntax.ErrorAt(s.text, placed.Offset, "")
	}
	if at.Line == 1 {
		at.Column += s.column - 1
	}
	return &Error{Line: s.line + at.Line - 1, Column: at.Column, Err: err}
}
