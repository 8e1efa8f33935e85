package session

import (
	"context"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

const recordTimeout = time.Minute

// A run is a job or a SQL statement. Nil stands for a lone call of a Session.
type run struct {
	id, job, statement string
	// flows are a job's, as events that lack only their run and their time.
	flows []*lineage.Event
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
	return slices.Contains([]string{"WRITE", "STREAMING UPDATE", "MERGE", "UPDATE", "CREATE TABLE AS SELECT", "CREATE OR REPLACE TABLE AS SELECT"}, commit.Operation)
}

// keepsColumns tells the frequent operations that can only add to a table's columns.
func keepsColumns(commit delta.CommitEvent) bool {
	return commit.Parameters["mode"] == "Append" || slices.Contains([]string{"MERGE", "UPDATE", "DELETE", "COPY INTO"}, commit.Operation)
}

// withLineage has a table's commits record a job's flows, and tell the metastore of
// columns that were renamed, dropped or replaced.
func (t *target) withLineage(given delta.Options) *delta.Options {
	opts := given
	if t.rules != nil {
		opts.Logger = t.lake.discreet
	}
	if t.run.isJob() {
		opts.BeforeCommit = func(ctx context.Context, commit delta.CommitEvent) (err error) {
			if bringsRows(commit) {
				err = t.run.checkColumns(t.afterCommit(commit))
			}
			if err == nil && given.BeforeCommit != nil {
				err = given.BeforeCommit(ctx, commit)
			}
			return err
		}
	}
	opts.AfterCommit = func(ctx context.Context, commit delta.CommitEvent) {
		switch table := t.afterCommit(commit); {
		case t.run.isJob() && bringsRows(commit):
			t.lake.recordJobWrite(ctx, t.scope.Principal(), t.run, table)
		case !keepsColumns(commit):
			t.lake.note(ctx, func(ctx context.Context) error {
				return metastore.UpdateLineageColumns(ctx, t.lake.metastore.As(t.scope.Principal()), table)
			})
		}
		// The policies are bound to new columns before another engine can change them. If that fails, the next read does it.
		if t.rules != nil && commit.Operation == "ADD COLUMNS" {
			_, _ = new(*t).latest(ctx)
		}
		if given.AfterCommit != nil {
			given.AfterCommit(ctx, commit)
		}
	}
	return &opts
}

// scanAndRecord records the principal as a consumer of the columns that it asked for.
func (v *version) scanAndRecord(ctx context.Context, opts *ScanOptions) (array.RecordReader, error) {
	rows, err := v.scan(ctx, opts)
	if err != nil {
		return nil, err
	}
	e := &lineage.Event{Sources: []*lineage.Dataset{v.dataset()}}
	for _, name := range types.ColumnNames(rows.Schema()) {
		e.Columns = append(e.Columns, lineage.Derivation{Source: e.Sources[0], From: name})
	}
	v.lake.record(ctx, v.scope.Principal(), v.run, e)
	return rows, nil
}
