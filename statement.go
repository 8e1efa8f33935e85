package levee

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/governed"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/metastore/policy"
)

func init() {
	governed.Begin = func(session any, text string) governed.Statement { return session.(*Session).newStatement(text) }
}

// A statement is a governed.Statement, which documents its methods.
type statement struct {
	session *Session

	mu sync.Mutex // held while opening
	// versions pins the latest version of each Delta table, by its location's URL.
	versions map[string]int64
	// opened has each relation that the statement asked for with no options.
	opened map[openKey]*governed.Relation
}

type openKey struct {
	table string
	in    *governed.Relation
}

func (s *Session) newStatement(text string) *statement {
	r := &run{id: uuid.NewString(), statement: text}
	if s.run != nil {
		r.job = s.run.job
	}
	session := s.in(r)
	session.partial = &partialReads{session: s.partial}
	return &statement{session: session, versions: map[string]int64{}, opened: map[openKey]*governed.Relation{}}
}

func (st *statement) Session() any { return st.session }

func (st *statement) Function(ctx context.Context, name string, in *governed.Relation) (*policy.Function, error) {
	function, err := st.session.lake.door.Function(ctx, st.session.client, viewsTo(in), name)
	if err == nil && in != nil && policy.AsksWhoReads(function.Body, nil) {
		in.Source.(*relation).personal.Store(true)
	}
	return function, err
}

func (st *statement) Read(ctx context.Context, flow governed.Flow) {
	e := eventOf(flow)
	for i := range e.Columns {
		e.Columns[i].To = ""
	}
	if len(e.Sources) > 0 {
		st.record(ctx, e)
	}
}

func (st *statement) Wrote(ctx context.Context, table string, flow governed.Flow) {
	e := eventOf(flow)
	st.session.lake.note(ctx, func(ctx context.Context) error {
		t, err := st.session.resolve(ctx, table, credentials.Write)
		if err == nil && isPath(table) && flow.Credential != "" {
			t.scope, err = st.session.client.Path(table, &catalog.PathOptions{Credential: flow.Credential})
		}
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

func (st *statement) Defined(ctx context.Context, view, sql string, flow governed.Flow) {
	e := eventOf(flow)
	st.session.lake.note(ctx, func(ctx context.Context) error {
		o, err := st.session.client.Get(ctx, catalog.View(view))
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

func (st *statement) record(ctx context.Context, e *lineage.Event) {
	st.mu.Lock() // opening adds to the Reads of views
	defer st.mu.Unlock()
	st.session.lake.record(ctx, st.session.client.Principal(), st.session.run, e)
}

func viewDataset(view *catalog.Object) *lineage.Dataset {
	d := &lineage.Dataset{ID: view.ID, Name: view.Name, SQL: view.View.SQL}
	for _, c := range view.View.Columns {
		d.Columns = append(d.Columns, lineage.Named(c.Name))
	}
	return d
}

func eventOf(flow governed.Flow) *lineage.Event {
	e := &lineage.Event{}
	for _, source := range flow.Sources {
		e.Add(source.Source.(*relation).dataset)
	}
	for _, to := range slices.Sorted(maps.Keys(flow.Columns)) {
		for _, from := range flow.Columns[to] {
			source := from.Relation.Source.(*relation).dataset
			e.Add(source)
			e.Columns = append(e.Columns, lineage.Derivation{Source: source, From: from.Name, To: to})
		}
	}
	return e
}
