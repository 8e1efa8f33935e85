package session

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/table/seam"
)

// Given is what is known of rows that a program hands to SQL. A statement that reads them
// passes on their tags and their lineage, and stores them only where the program could.
type Given struct {
	// Sources are the tables and views that they were read from.
	Sources []*Relation

	lake     *Lake
	upstream func(column string) []Column
	hides    hiding // may be nil
}

// Receive looks at a reader that has yet to be read.
func (s *Session) Receive(rows array.RecordReader) *Given {
	g := &Given{lake: s.lake, hides: hidingOf(rows), upstream: noUpstream}
	var sources []*Relation
	switch source := seam.SourceOf(rows).(type) {
	case *version:
		table := &Relation{Name: source.name, Location: source.scope.Location().URL(), session: &Session{lake: source.lake}, version: source, dataset: source.dataset()}
		sources, g.upstream = []*Relation{table}, func(column string) []Column { return []Column{{table, column}} }
	case *Flow:
		sources, g.upstream = source.Sources, func(column string) []Column { return source.Columns[column] }
	}
	for _, source := range sources {
		if g.isLocal(source) {
			g.Sources = append(g.Sources, source)
		}
	}
	return g
}

func (g *Given) isLocal(r *Relation) bool { return r.session != nil && r.session.lake == g.lake }

// Upstream gives what one of the rows' columns is made of. Of another lake's it gives only the tags.
func (g *Given) Upstream(column string) (columns []Column) {
	for _, c := range g.upstream(column) {
		if only := []Column{c}; !g.isLocal(c.Relation) {
			c = Column{Relation: &Relation{upstream: func(string) []Column { return only }}}
		}
		columns = append(columns, c)
	}
	return columns
}

// A firstStruct is the one with which a ScanRows has begun.
type firstStruct struct {
	fingerprint string
	scan        array.RecordReader // which has a column for each field, in order
}

// A structReceiver is told of each ScanRows that begins in its lake.
type structReceiver struct {
	mu    sync.Mutex
	begun []firstStruct
}

// announceFirst gives what tells the lake's receivers of a scan's first struct, or nil if it has none.
func (l *Lake) announceFirst(scan array.RecordReader) func(row any) error {
	var receivers []*structReceiver
	for r := range l.receivers.Range {
		receivers = append(receivers, r.(*structReceiver))
	}
	if receivers == nil {
		return nil
	}
	return func(row any) error {
		for _, r := range receivers {
			r.mu.Lock()
			r.begun = append(r.begun, firstStruct{fingerprint(row), scan})
			r.mu.Unlock()
		}
		return nil
	}
}

// ReceiveStructs is Receive for structs, whose fields have some names. Given is complete once the
// result has been read. They count as a scan's if they start with the very row that it has just given.
func ReceiveStructs[T any](s *Session, rows iter.Seq2[T, error], names []string) (*Given, iter.Seq2[T, error]) {
	g, r := &Given{lake: s.lake, upstream: noUpstream}, &structReceiver{}
	recognize := func(row any) error {
		s.lake.receivers.Delete(r)
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, first := range r.begun {
			if first.fingerprint == fingerprint(row) {
				columns := first.scan.Schema()
				g.add(s.Receive(first.scan), func(name string) string { return columns.Field(slices.Index(names, name)).Name })
			}
		}
		return nil
	}
	return g, func(yield func(T, error) bool) {
		s.lake.receivers.Store(r, nil)
		defer s.lake.receivers.Delete(r)
		seam.OnFirst(rows, recognize)(yield)
	}
}

// fingerprint is taken by the goroutine that owns the row. Unlike ==, it has a NaN equal itself.
func fingerprint(row any) string { return fmt.Sprintf("%#v", row) }

// add has the rows come from another source too, whose columns have other names.
func (g *Given) add(other *Given, nameIn func(string) string) {
	upstream, hides := g.upstream, g.hides
	g.Sources = append(g.Sources, other.Sources...)
	g.upstream = func(name string) []Column { return slices.Concat(upstream(name), other.upstream(nameIn(name))) }
	if other.hides != nil {
		g.hides = func(id, location string, filtered credentials.Principal) bool {
			return other.hides(id, location, filtered) || hides != nil && hides(id, location, filtered)
		}
	}
}

func noUpstream(string) []Column { return nil }

// Reads notes that the statement reads given rows.
func (st *Statement) Reads(g *Given) {
	if p := st.session.partial; g.hides != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.given = append(p.given, g.hides)
	}
}
