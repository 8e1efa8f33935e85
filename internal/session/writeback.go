package session

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/table/seam"
)

// What a reader gets of a table under a filter or a mask must not be stored in that table if the
// masks' output would pass for values, or the hidden rows be lost. They are not lost to a
// change by the same principal, which the same filter binds; they are to a replacement.

// The metadata of a scan's schema that hides something names the table by its id and,
// if all that it hides is rows, the principal that it hides them from.
const (
	partialKey  = "levee.partialOf"
	filteredKey = "levee.filteredFor"
)

func (t *target) partialMetadata(step readStep) *arrow.Metadata {
	pairs := map[string]string{partialKey: t.id}
	if step.masked == nil {
		pairs[filteredKey] = string(t.scope.Principal())
	}
	return new(arrow.MetadataFrom(pairs))
}

// partialReads counts the reads that may have hidden something, by the URL of their
// table. A Session has one, and each of its statements another.
type partialReads struct {
	session *partialReads // set in a statement's
	mu      sync.Mutex
	tables  map[string]partialRead
	given   []hiding // of the program's rows that a statement reads
}

// A readStep is a part of a read that may hide something.
type readStep struct {
	masked   []string // the columns that it looks at through a mask
	filtered bool
	personal bool // it is for a view that depends on its reader, and so may hide anything
	firstRow any  // of a ScanRows
}

// A partialRead sums up the steps of one table.
type partialRead struct {
	readStep
	steps, maskedSteps int64
	maskedInView       bool
}

// note counts one step of a read of t.
func (p *partialReads) note(t *target, step readStep) {
	location := t.scope.Location().URL()
	for ; p != nil; p = p.session {
		p.mu.Lock()
		if p.tables == nil {
			p.tables = map[string]partialRead{}
		}
		read := p.tables[location]
		if read.steps++; step.masked != nil {
			read.maskedSteps, read.maskedInView = read.maskedSteps+1, read.maskedInView || t.inView
		}
		for _, column := range step.masked {
			if !slices.Contains(read.masked, column) {
				read.masked = append(read.masked, column)
			}
		}
		read.filtered, read.personal = read.filtered || step.filtered, read.personal || step.personal
		if step.firstRow != nil {
			read.firstRow = step.firstRow
		}
		p.tables[location] = read
		p.mu.Unlock()
	}
}

// whole gives the Session's, which has those of its statements too.
func (p *partialReads) whole() *partialReads {
	for p.session != nil {
		p = p.session
	}
	return p
}

func (p *partialReads) of(t *target) partialRead { return p.at(t.scope.Location().URL()) }

func (p *partialReads) at(location string) partialRead {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tables[location]
}

// A hiding reports whether some rows may hide a value of the table with an id and a URL, or a row
// that a write would lose. A write under the filter of the principal filtered loses none.
type hiding func(id, location string, filtered credentials.Principal) bool

func (p *partialReads) givenHide(id, location string, filtered credentials.Principal) bool {
	p.mu.Lock()
	given := p.given
	p.mu.Unlock()
	return slices.ContainsFunc(given, func(hides hiding) bool { return hides(id, location, filtered) })
}

// HidesPartOf is the hiding of what the statement has read so far. A Session asks that of rows that have the method.
func (st *Statement) HidesPartOf(id, location string, filtered credentials.Principal) bool {
	read := st.session.partial.at(location)
	return read.personal || read.maskedSteps > 0 || read.filtered && filtered != st.session.Principal() ||
		st.session.partial.givenHide(id, location, filtered)
}

// A queryResult is the rows that a SQL statement gave to a program.
type queryResult interface {
	HidesPartOf(id, location string, filtered credentials.Principal) bool
}

// hidingOf knows a program's rows by their statement or their schema. It is nil if they hide nothing.
func hidingOf(rows array.RecordReader) hiding {
	var ofResult hiding
	if result, ok := arrays.As[queryResult](rows); ok {
		ofResult = result.HidesPartOf
	}
	if rows.Schema() == nil { // structs have none before they are fitted
		return ofResult
	}
	partialOf, _ := rows.Schema().Metadata().GetValue(partialKey)
	reader, _ := rows.Schema().Metadata().GetValue(filteredKey)
	if partialOf == "" {
		return ofResult
	}
	return func(id, location string, filtered credentials.Principal) bool {
		return id == partialOf && (reader == "" || reader != string(filtered)) || ofResult != nil && ofResult(id, location, filtered)
	}
}

func (t *target) refuseWriteBack() error {
	return &metastore.DeniedError{
		Principal: t.scope.Principal(), Object: metastore.Table(t.name),
		Reason: "the rows come from " + t.name + " itself, through a row filter, a mask or a view that depends on its reader, so storing them there " +
			"would lose or falsify what is hidden; leave out the masked columns and update the others, write the rows to another table, " +
			"or read this one directly as a principal from whom nothing is hidden",
	}
}

// checkedRows fails rows for a write to t that keeps what t's policies hide.
func (s *Session) checkedRows(t *target, rows array.RecordReader) array.RecordReader {
	var filtered credentials.Principal
	if t.rules != nil && t.rules.Filter != nil {
		filtered = s.Principal()
	}
	return s.checkedUnder(t, filtered, rows)
}

// checkedUnder fails rows for t that hide something of it, but for rows that the filter of a
// principal hides. A statement's rows are known by what it has read, and a program's by their
// schema or their statement.
func (s *Session) checkedUnder(t *target, filtered credentials.Principal, rows array.RecordReader) array.RecordReader {
	if rows == nil {
		return nil
	}
	location := t.scope.Location().URL()
	if s.partial.session != nil {
		return vetoed(rows, func() error {
			read := s.partial.of(t)
			if read.personal || read.filtered && filtered == "" || s.partial.givenHide(t.id, location, filtered) {
				return t.refuseWriteBack()
			}
			return read.checkFlow(t, s.run.statementFlow())
		})
	}
	if hides := hidingOf(rows); hides != nil {
		return t.vetoedIf(rows, func() bool { return hides(t.id, location, filtered) })
	}
	return rows
}

// checkFlow fails a flow into t that may have values from the masked columns that were read of it.
func (read partialRead) checkFlow(t *target, flow *Flow) error {
	if read.maskedSteps == 0 {
		return nil
	} else if flow == nil {
		return t.refuseWriteBack()
	}
	for _, to := range slices.Sorted(maps.Keys(flow.Columns)) {
		for _, from := range flow.Columns[to] {
			if from.Relation.View != nil && read.maskedInView {
				return t.refuseWriteBack()
			} else if from.Relation.Location == t.scope.Location().URL() && slices.Contains(read.masked, from.Name) {
				return t.denial(seam.WrittenBack(to, from.Name).Error())
			}
		}
	}
	return nil
}

// checkedReplacement is checkedRows where all other rows go. So it also takes any partial read by
// the statement for their source, and one by the Session if that goes on meanwhile or the spec says so.
func (s *Session) checkedReplacement(t *target, spec TableSpec) array.RecordReader {
	rows := s.checkedUnder(t, "", spec.Rows)
	if rows == nil {
		return nil
	}
	var before int64
	if spec.ReadVersion == nil && s.partial.session == nil {
		before = s.partial.of(t).steps
	}
	return t.vetoedIf(rows, func() bool { return s.partial.of(t).steps > before })
}

// noteFirst gives what is to see the first struct that is decoded from a scan of t, or nil.
func (t *target) noteFirst(rows array.RecordReader) func(any) error {
	announce := t.lake.announceFirst(rows)
	if rows.Schema().Metadata().FindKey(partialKey) < 0 {
		return announce
	}
	return func(row any) error {
		if t.reads.note(t, readStep{firstRow: row}); announce != nil {
			return announce(row)
		}
		return nil
	}
}

// checkFirst gives what fails structs for t that come straight from a ScanRows through its masks, or nil.
func (t *target) checkFirst() func(any) error {
	if t.rules == nil {
		return nil
	}
	before := t.reads.of(t).maskedSteps
	return func(row any) error {
		if read := t.reads.of(t); read.maskedSteps > before && reflect.DeepEqual(read.firstRow, row) {
			return t.refuseWriteBack()
		}
		return nil
	}
}

// vetoedIf refuses rows as written back once they are known to hide something of t.
func (t *target) vetoedIf(rows array.RecordReader, isPartial func() bool) array.RecordReader {
	return vetoed(rows, func() error {
		if isPartial() {
			return t.refuseWriteBack()
		}
		return nil
	})
}

// vetoed asks after each batch, and at the end, since a query opens its scans as it goes.
func vetoed(rows array.RecordReader, check func() error) array.RecordReader {
	r := &vetoedReader{RecordReader: rows, check: check}
	r.Handover = exec.NewHandover(r, r.give)
	return r
}

type vetoedReader struct {
	array.RecordReader
	exec.Handover
	check   func() error
	refusal atomic.Pointer[error] // found by Next, or in any task
}

func (r *vetoedReader) veto() error {
	if err := r.check(); err != nil {
		r.refusal.CompareAndSwap(nil, &err)
	}
	return r.refused()
}

func (r *vetoedReader) refused() error {
	if err := r.refusal.Load(); err != nil {
		return *err
	}
	return nil
}

func (r *vetoedReader) Next() bool {
	more := r.refused() == nil && r.RecordReader.Next()
	return r.veto() == nil && more
}

func (r *vetoedReader) give() (exec.Source, bool) {
	src, ok := exec.TakeSource(r.RecordReader)
	return exec.Watch(src, func(_ arrow.RecordBatch, err error) error { return cmp.Or(r.veto(), err) }), ok
}

func (r *vetoedReader) Unwrap() array.RecordReader { return r.RecordReader }

func (r *vetoedReader) Err() error { return cmp.Or(r.refused(), r.RecordReader.Err()) }
