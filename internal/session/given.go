package session

import (
	"reflect"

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
	g := &Given{lake: s.lake, hides: hidingOf(rows), upstream: func(string) []Column { return nil }}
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

// ReceiveStructs is Receive for structs, which are known only by the first one, as in checkFirst.
// The function is to see that.
func (s *Session) ReceiveStructs() (*Given, func(row any) error) {
	g, before := &Given{lake: s.lake, upstream: func(string) []Column { return nil }}, s.partial.all()
	return g, func(row any) error {
		masked := map[string]bool{} // for each table whose scan has just given the row
		for location, read := range s.partial.all() {
			if read.steps > before[location].steps && reflect.DeepEqual(read.firstRow, row) {
				masked[location] = read.maskedSteps > before[location].maskedSteps
			}
		}
		g.hides = func(_, location string, filtered credentials.Principal) bool {
			isMasked, scanned := masked[location]
			return isMasked || scanned && filtered != s.Principal()
		}
		return nil
	}
}

// Reads notes that the statement reads given rows.
func (st *Statement) Reads(g *Given) {
	if p := st.session.partial; g.hides != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.given = append(p.given, g.hides)
	}
}
