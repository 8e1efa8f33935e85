package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/table/seam"
)

// A JobFlow declares where the rows that a job writes to one table come from.
type JobFlow struct {
	// Target is a table, or the path of a Delta table. It may be one that the job creates.
	Target string
	// Sources are tables, views or paths. Those in Columns need not be listed.
	Sources []string
	// Columns has, for columns of the target, those that their values are made of.
	Columns map[string][]SourceColumn
}

// A SourceColumn is a column of a table, a view or the files at a path.
type SourceColumn struct{ Table, Column string }

func (s *Session) Job(ctx context.Context, name string, flows ...JobFlow) (*Session, error) {
	if !seam.IsJobName(name) {
		return nil, fmt.Errorf("levee: the name of a job is 1 to %d bytes of text, with no control character", seam.MaxJobName)
	}
	r, sources := &run{id: uuid.NewString(), job: name, sources: map[*lineage.Dataset]declaredSource{}}, s.Begin("")
	for _, flow := range flows {
		e, err := sources.declare(ctx, flow, r)
		if err == nil && r.flowInto(e.Target) != nil {
			err = errors.New("another flow has the same target")
		}
		if err != nil {
			return nil, fmt.Errorf("levee: job %s, the flow into %q: %w", name, flow.Target, err)
		}
		r.flows = append(r.flows, e)
	}
	return s.in(r), nil
}

// declare checks a flow with the principal's own rights, as its scans and writes would be.
func (st *Statement) declare(ctx context.Context, flow JobFlow, job *run) (*lineage.Event, error) {
	written, err := st.session.declareTarget(ctx, flow.Target)
	if err != nil {
		return nil, err
	}
	e, opened := &lineage.Event{Target: written}, map[string]*lineage.Dataset{}
	open := func(table string) (*lineage.Dataset, error) {
		if opened[table] == nil {
			source, err := st.declareSource(ctx, table)
			if err != nil {
				return nil, err
			}
			opened[table], job.sources[source.dataset] = source.dataset, declaredSource{st.session, table, source}
			e.Add(source.dataset)
		}
		return opened[table], nil
	}
	for _, table := range flow.Sources {
		if _, err := open(table); err != nil {
			return nil, err
		}
	}
	for _, to := range slices.Sorted(maps.Keys(flow.Columns)) {
		for _, from := range flow.Columns[to] {
			source, err := open(from.Table)
			if err != nil {
				return nil, err
			}
			if !source.Has(from.Column) {
				if source.ID != "" || source.Log != nil || from.Column == "" {
					return nil, fmt.Errorf("%s has no column %q", from.Table, from.Column)
				}
				source.Columns = append(source.Columns, lineage.Named(from.Column))
			}
			e.Columns = append(e.Columns, lineage.Derivation{Source: source, From: from.Column, To: to})
		}
	}
	return e, nil
}

func (s *Session) declareTarget(ctx context.Context, table string) (*lineage.Dataset, error) {
	t, err := s.resolve(ctx, table, credentials.Write)
	if dot := strings.LastIndexByte(table, '.'); mayBeMissing(err) && dot >= 0 && s.Check(ctx, metastore.CreateTable, metastore.Schema(table[:dot])) == nil {
		return &lineage.Dataset{Name: strings.ToLower(table)}, nil
	}
	if err == nil && t.id == "" {
		_, err = t.scope.Begin(ctx, credentials.Write)
	}
	if err != nil {
		return nil, err
	}
	return t.dataset(arrow.NewSchema(nil, nil), nil), nil
}

// declareSource takes a path that holds no Delta table for files with any columns.
func (st *Statement) declareSource(ctx context.Context, table string) (*Relation, error) {
	found, err := st.Open(ctx, Ref{Table: table}, nil)
	if err == nil {
		return found, st.traceView(ctx, found)
	} else if !metastore.IsPath(table) || ctx.Err() != nil {
		return nil, err
	}
	scope, _, err := metastore.ResolvePath(ctx, st.session.client, nil, table)
	if err != nil {
		return nil, err
	}
	files := &target{lake: st.session.lake, name: table, scope: scope}
	return &Relation{version: &version{target: files}, dataset: &lineage.Dataset{Name: scope.Location().URL()}}, nil
}
