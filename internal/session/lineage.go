package session

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
)

const recordTimeout = time.Minute

// A run is a job or a SQL statement. Nil stands for a lone call of a Session.
type run struct {
	id, job, statement string
	// flows are a job's, as events that lack only their run and their time.
	flows   []*lineage.Event
	sources map[*lineage.Dataset]declaredSource
	// writes is what a statement has said that it writes, or nil.
	writes atomic.Pointer[Flow]
}

// record stores and announces what is done already. So it outlasts ctx, and a
// failure is only logged: the caller would take it for the work's, and do that again.
func (l *Lake) record(ctx context.Context, principal credentials.Principal, r *run, e *lineage.Event) {
	if r == nil {
		r = &run{id: uuid.NewString()}
	}
	e.Run, e.Time = lineage.Run{ID: r.id, Principal: string(principal), Job: r.job, Statement: syntax.WithoutLiterals(r.statement)}, time.Now()
	l.note(ctx, func(ctx context.Context) error { return metastore.RecordLineage(ctx, l.metastore, e) })
	if l.openLineage != nil {
		for _, event := range e.OpenLineage("levee://" + l.metastore.ID()) {
			l.openLineage(ctx, event)
		}
	}
}

func (l *Lake) note(ctx context.Context, do func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if err := do(ctx); err != nil {
		l.lost(ctx, err)
	}
}

func (l *Lake) lost(ctx context.Context, err error) {
	l.tables.Logger.WarnContext(ctx, "lineage was not recorded", "error", err)
}

func (t *target) dataset(columns *arrow.Schema, log *lineage.Log) *lineage.Dataset {
	d := &lineage.Dataset{ID: t.id, Name: t.name, Columns: lineage.ColumnsOf(columns), Log: log}
	if t.id == "" {
		d.Name = t.scope.Location().URL()
	}
	return d
}

func (v *version) dataset() *lineage.Dataset {
	if v.snapshot == nil {
		return v.target.dataset(v.columns, nil)
	}
	return v.target.dataset(v.columns, &lineage.Log{ID: v.snapshot.ID(), Version: v.snapshot.Version()})
}

// afterCommit describes a table as a commit leaves it.
func (t *target) afterCommit(commit delta.CommitEvent) *lineage.Dataset {
	return t.dataset(commit.Schema, &lineage.Log{Version: commit.Version})
}

// bringsRows tells the operations that a job's flow describes.
func bringsRows(commit delta.CommitEvent) bool {
	return slices.Contains([]string{"WRITE", "STREAMING UPDATE", "MERGE", seam.ApplyChanges, "UPDATE", "CREATE TABLE AS SELECT", "CREATE OR REPLACE TABLE AS SELECT"}, commit.Operation)
}

func isCompaction(commit delta.CommitEvent) bool { return commit.Operation == "OPTIMIZE" }

// keepsColumns tells the frequent operations that can only add to a table's columns.
func keepsColumns(commit delta.CommitEvent) bool {
	return commit.Parameters["mode"] == "Append" || isCompaction(commit) || slices.Contains([]string{"MERGE", seam.ApplyChanges, "UPDATE", "DELETE", "COPY INTO", "STREAMING UPDATE"}, commit.Operation)
}

// isJob is false for a statement in a job too, as that knows its own lineage.
func (r *run) isJob() bool { return r != nil && r.job != "" && r.statement == "" }

func (r *run) flowInto(table *lineage.Dataset) *lineage.Event {
	// A target without an id is a path, or a table that was still to be made.
	leadsThere := func(e *lineage.Event) bool {
		return e.Target.Same(table) || (e.Target.ID == "" || table.ID == "") && e.Target.Name == table.Name
	}
	if i := slices.IndexFunc(r.flows, leadsThere); i >= 0 {
		return r.flows[i]
	}
	return nil
}

// checkColumns refuses a write to a table that lacks a column of the flow into it.
func (r *run) checkColumns(table *lineage.Dataset) error {
	if !r.isJob() {
		return nil
	}
	if flow := r.flowInto(table); flow != nil {
		for _, c := range flow.Columns {
			if !table.Has(c.To) {
				return fmt.Errorf("levee: job %s declares lineage for a column %q, which %s lacks", r.job, c.To, table.Name)
			}
		}
	}
	return nil
}

// recordJobWrite does nothing outside a job.
func (l *Lake) recordJobWrite(ctx context.Context, principal credentials.Principal, r *run, table *lineage.Dataset) {
	if !r.isJob() {
		return
	}
	e := &lineage.Event{Target: table}
	if flow := r.flowInto(table); flow != nil {
		e.Sources, e.Columns = flow.Sources, flow.Columns
	}
	l.record(ctx, principal, r, e)
}

func viewDataset(view *metastore.Object) *lineage.Dataset {
	d := &lineage.Dataset{ID: view.ID, Name: view.Name, SQL: view.View.SQL}
	for _, c := range view.View.Columns {
		d.Columns = append(d.Columns, lineage.Named(c.Name))
	}
	return d
}
