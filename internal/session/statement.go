package session

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/metastore/policy"
)

// A Statement is one run of one SQL statement. It is safe for concurrent use, and
// holds nothing that needs closing.
//
// Read, Wrote and Defined record lineage. They are called once the work is done,
// so a failure goes to the lake's logger and not to the caller.
type Statement struct {
	session *Session

	mu sync.Mutex // held while opening
	// versions pins the latest version of each Delta table, by its location's URL.
	versions map[string]int64
	// opened has each relation that the statement asked for with no options.
	opened map[openKey]*Relation
	// policies has the functions of row filters and masks, with what they have read.
	policies policy.Functions
	// results has a *Relation for each *expr.Function that reads tables, and result is the flow of a query.
	results sync.Map
	result  *Flow
}

type openKey struct {
	table string
	in    *Relation
}

// A Flow says where a statement's rows came from. Its relations are those that
// the statement opened itself: a stored view stands for what it reads, and a
// temporary one is replaced by that.
type Flow struct {
	// Sources are all that was read, for joins and filters too. Repeats do no harm,
	// and those in Columns need not be listed.
	Sources []*Relation
	// Columns has, for each column of the target or result by its name, the columns
	// in its expression.
	Columns map[string][]Column
	// Credential is the storage credential by which a path was written, if one was named.
	Credential string
}

// A Column is a top-level column of a relation.
type Column struct {
	Relation *Relation
	Name     string
}

// Begin starts a statement, and does no I/O.
func (s *Session) Begin(text string) *Statement {
	r := &run{id: uuid.NewString(), statement: text}
	if s.run != nil {
		r.job = s.run.job
	}
	session := s.in(r)
	session.partial = &partialReads{session: s.partial}
	st := &Statement{session: session, versions: map[string]int64{}, opened: map[openKey]*Relation{}}
	// No row of a mapping table leaves a policy, so none can be written back.
	session.statement, st.policies.Open = st, st.mappingOpener(&partialReads{}, nil)
	return st
}

// Session is of the same principal, and records lineage as this statement's.
func (st *Statement) Session() *Session { return st.session }

// Read records a query as a consumer of the flow's sources.
func (st *Statement) Read(ctx context.Context, flow Flow) {
	st.result = &flow
	e := eventOf(flow)
	for i := range e.Columns {
		e.Columns[i].To = ""
	}
	if len(e.Sources) > 0 {
		st.record(ctx, e)
	}
}

// Wrote records that the statement has committed rows to a table or a path.
func (st *Statement) Wrote(ctx context.Context, table string, flow Flow) {
	e := eventOf(flow)
	st.session.lake.note(ctx, func(ctx context.Context) error {
		t, err := st.session.resolveFor(ctx, table, flow.Credential, "")
		if err != nil {
			return err
		}
		v, err := t.openVersion(ctx, &ScanOptions{})
		if err == nil {
			e.Target = v.dataset()
		}
		return err
	})
	if e.Target != nil {
		st.record(ctx, e)
	}
}

// Defined records the lineage of a view that was just stored with this SQL.
func (st *Statement) Defined(ctx context.Context, view, sql string, flow Flow) {
	e := eventOf(flow)
	st.session.lake.note(ctx, func(ctx context.Context) error {
		o, err := st.session.Get(ctx, metastore.View(view))
		if err == nil {
			e.Target = viewDataset(o)
			e.Target.SQL = sql
		}
		return err
	})
	if e.Target != nil {
		st.record(ctx, e)
	}
}

func (st *Statement) record(ctx context.Context, e *lineage.Event) {
	st.mu.Lock() // opening adds to the Reads of views
	defer st.mu.Unlock()
	st.session.lake.record(ctx, st.session.Principal(), st.session.run, e)
}

func eventOf(flow Flow) *lineage.Event {
	e := &lineage.Event{}
	for _, source := range flow.Sources {
		e.Add(source.dataset)
	}
	for _, to := range slices.Sorted(maps.Keys(flow.Columns)) {
		for _, from := range flow.Columns[to] {
			source := from.Relation.dataset
			if source == nil {
				continue
			}
			e.Add(source)
			e.Columns = append(e.Columns, lineage.Derivation{Source: source, From: from.Name, To: to})
		}
	}
	return e
}
