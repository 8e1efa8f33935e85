package session

import (
	"context"
	"slices"
	"strings"

	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// A commit that carries a follower's position is made from the step's rows, also if they went
// through structs. So it needs no declared flow: columns are taken to come from those of their names.

// followed gives the version that a step's rows come from, and the columns of those that each written
// column is made of. It gives nil if there is no step, or if a job's flow describes it.
func (w writing) followed() (source *version, inputs map[string][]string) {
	if w.Followed == nil || w.noRows {
		return nil, nil
	}
	source, _ = w.Followed.Source.(*version)
	if source == nil || w.table.run.declares(source.dataset(), w.table.dataset(w.columns, nil)) {
		return nil, nil
	}
	if w.OfRows != nil || w.Rows != nil && seam.SourceOf(w.Rows) != nil {
		inputs = w.rowInputs()
	} else {
		inputs = map[string][]string{}
		for _, name := range types.ColumnNames(w.columns) {
			inputs[name] = []string{name}
		}
	}
	ofStep := map[string][]string{}
	for to, columns := range inputs {
		for _, from := range w.Followed.Columns {
			if slices.ContainsFunc(columns, sameColumn(from)) {
				ofStep[to] = append(ofStep[to], from)
			}
		}
	}
	return source, ofStep
}

// sameColumn matches names as a struct's fields do.
func sameColumn(name string) func(string) bool {
	return func(other string) bool {
		return strings.EqualFold(strings.ReplaceAll(name, "_", ""), strings.ReplaceAll(other, "_", ""))
	}
}

func (r *run) declares(source, table *lineage.Dataset) bool {
	if !r.isJob() {
		return false
	}
	flow := r.flowInto(table)
	return flow != nil && slices.ContainsFunc(flow.Sources, source.Same)
}

// recordFollowed links a table to the one that its follower reads. Outside a job, the follower's name stands for one.
func (w writing) recordFollowed(ctx context.Context, table *lineage.Dataset) {
	t := w.table
	source, inputs := w.followed()
	if source == nil || source.lake.metastore.ID() != t.lake.metastore.ID() {
		return
	}
	e := &lineage.Event{Target: table, Sources: []*lineage.Dataset{source.dataset()}}
	for _, to := range table.Columns {
		for name, columns := range inputs {
			for _, from := range columns {
				if strings.EqualFold(name, to.Name) && e.Sources[0].Has(from) {
					e.Columns = append(e.Columns, lineage.Derivation{Source: e.Sources[0], From: from, To: to.Name})
				}
			}
		}
	}
	r := t.run
	if !r.isJob() {
		r = &run{id: w.Followed.Run, job: w.Followed.Name}
	}
	t.lake.record(ctx, t.scope.Principal(), r, e)
}
