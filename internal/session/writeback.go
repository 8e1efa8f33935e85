package session

import (
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/metastore"
)

// What a reader gets of a table under a filter or a mask must not be stored in that
// table: the hidden rows would be lost, and the masks' output would pass for values.

// partialKey is the metadata of a scan's schema that names, by its id, the table of
// which it hides something.
const partialKey = "levee.partialOf"

// partialReads counts the reads that may have hidden something, by the URL of their
// table. A Session has one, and each of its statements another.
type partialReads struct {
	session *partialReads // set in a statement's
	mu      sync.Mutex
	tables  map[string]partialRead
}

type partialRead struct {
	steps int64
	// firstRow is that of the latest ScanRows.
	firstRow any
}

// note counts one step of a read of t, which gave a first struct unless that is nil.
func (p *partialReads) note(t *target, firstRow any) {
	location := t.scope.Location().URL()
	for ; p != nil; p = p.session {
		p.mu.Lock()
		if p.tables == nil {
			p.tables = map[string]partialRead{}
		}
		read := p.tables[location]
		if read.steps++; firstRow != nil {
			read.firstRow = firstRow
		}
		p.tables[location] = read
		p.mu.Unlock()
	}
}

func (p *partialReads) of(t *target) partialRead { return p.at(t.scope.Location().URL()) }

func (p *partialReads) at(location string) partialRead {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tables[location]
}

// HidesPartOf reports whether the statement has so far read the table at a URL in a
// way that may hide a row or a value. A Session asks that of rows that have the method.
func (st *Statement) HidesPartOf(location string) bool {
	return st.session.partial.at(location).steps > 0
}

// A queryResult is the rows that a SQL statement gave to a program.
type queryResult interface{ HidesPartOf(location string) bool }

func (t *target) refuseWriteBack() error {
	return &metastore.DeniedError{
		Principal: t.scope.Principal(), Object: metastore.Table(t.name),
		Reason: "the rows come from " + t.name + " itself, through a row filter, a mask or a view that depends on its reader, so storing them there " +
			"would lose or falsify what is hidden; write them to another table, or read this one directly as a principal from whom nothing is hidden",
	}
}

// checkedRows fails rows for t that hide something of it. All that a statement reads goes
// into its write. A program's rows are known by their schema, or by their statement.
func (s *Session) checkedRows(t *target, rows array.RecordReader) array.RecordReader {
	if rows == nil {
		return nil
	}
	if _, ofStructs := rows.(*structs.Reader); !ofStructs { // those have no schema before they are fitted
		if id, _ := rows.Schema().Metadata().GetValue(partialKey); id != "" && id == t.id {
			return t.vetoed(rows, func() bool { return true })
		}
	}
	if result, ok := arrays.As[queryResult](rows); ok {
		return t.vetoed(rows, func() bool { return result.HidesPartOf(t.scope.Location().URL()) })
	}
	if s.partial.session == nil {
		return rows
	}
	return s.unlessReadSince(t, 0, rows)
}

// checkedReplacement is checkedRows where all other rows go. So it also takes any partial
// read by the Session for their source, if that goes on meanwhile or the spec says so.
func (s *Session) checkedReplacement(t *target, spec TableSpec) array.RecordReader {
	rows := s.checkedRows(t, spec.Rows)
	switch {
	case rows == nil:
		return nil
	case spec.ReadVersion != nil:
		return s.unlessReadSince(t, 0, rows)
	}
	return s.unlessReadSince(t, s.partial.of(t).steps, rows)
}

func (s *Session) unlessReadSince(t *target, steps int64, rows array.RecordReader) array.RecordReader {
	return t.vetoed(rows, func() bool { return s.partial.of(t).steps > steps })
}

// noteFirst gives what is to see the first struct that is decoded from a scan of t, or nil.
func (t *target) noteFirst(rows array.RecordReader) func(any) error {
	if rows.Schema().Metadata().FindKey(partialKey) < 0 {
		return nil
	}
	return func(row any) error {
		t.reads.note(t, row)
		return nil
	}
}

// checkFirst gives what fails structs for t that come straight from a partial ScanRows of it, or nil.
func (t *target) checkFirst() func(any) error {
	if t.rules == nil {
		return nil
	}
	before := t.reads.of(t).steps
	return func(row any) error {
		if read := t.reads.of(t); read.steps > before && reflect.DeepEqual(read.firstRow, row) {
			return t.refuseWriteBack()
		}
		return nil
	}
}

// vetoed asks after each batch, and at the end, since a query opens its scans as it goes.
func (t *target) vetoed(rows array.RecordReader, isPartial func() bool) array.RecordReader {
	r := &vetoedReader{RecordReader: rows, table: t, isPartial: isPartial}
	r.Handover = exec.NewHandover(r, r.give)
	return r
}

type vetoedReader struct {
	array.RecordReader
	exec.Handover
	table     *target
	isPartial func() bool
	refused   atomic.Bool // by Next, or in any task
}

func (r *vetoedReader) veto() bool {
	if r.isPartial() {
		r.refused.Store(true)
	}
	return r.refused.Load()
}

func (r *vetoedReader) Next() bool {
	more := !r.refused.Load() && r.RecordReader.Next()
	return !r.veto() && more
}

func (r *vetoedReader) give() (exec.Source, bool) {
	src, ok := exec.TakeSource(r.RecordReader)
	return exec.Watch(src, func(_ arrow.RecordBatch, err error) error {
		if r.veto() {
			return r.table.refuseWriteBack()
		}
		return err
	}), ok
}

func (r *vetoedReader) Unwrap() array.RecordReader { return r.RecordReader }

func (r *vetoedReader) Err() error {
	if r.refused.Load() {
		return r.table.refuseWriteBack()
	}
	return r.RecordReader.Err()
}
