package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/table/seam"
)

// fillLog makes a Delta table. Without rows it takes a log that is there already, which
// the metastore then compares with the definition.
func fillLog(ctx context.Context, scope *credentials.Scope, spec TableSpec, opts *delta.CreateOptions) (*delta.WriteResult, error) {
	if spec.Rows != nil {
		return delta.CreateAs(ctx, scope, spec.columns(), spec.Rows, opts)
	}
	log, err := metastore.OpenOrCreateLog(ctx, scope, spec.columns(), opts)
	if err != nil {
		return nil, err
	}
	return &delta.WriteResult{Outcome: delta.Outcome{Version: log.Version(), Committed: true}}, nil
}

// An external table's first rows are written before it has its name, so a crash may
// leave them at its location. They bear the id of their creation, and a later attempt
// puts its own rows in their place: its query or its sources may differ. Whatever does
// not bear that id is somebody else's, and is never touched.

// resumeLog marks each commit with an application version that grows with the attempts.
// So an attempt that has been overtaken, and still runs, cannot commit after a later one.
func resumeLog(ctx context.Context, scope *credentials.Scope, c *metastore.Creation, spec TableSpec, hooks delta.Options) (*delta.WriteResult, error) {
	mark := creationMark(c)
	table, left, err := leftBy(ctx, scope, mark.ID, hooks)
	if err != nil {
		return nil, err
	}
	if left == nil {
		opts := spec.createOptions(hooks)
		opts.App = mark
		result, err := fillLog(ctx, scope, spec, opts)
		if _, left, _ = leftBy(ctx, scope, mark.ID, hooks); left != nil {
			if latest, _ := left.AppVersion(mark.ID); latest != mark.Version {
				return nil, errOtherAttempt
			}
		}
		return result, err
	}
	if strings.EqualFold(left.Properties()[appendOnly], "true") {
		if _, err := table.Once(mark.ID, mark.Version-1).UnsetProperties(ctx, []string{appendOnly}); err != nil {
			return nil, err
		}
	}
	result, err := replaceRows(ctx, table.Once(mark.ID, mark.Version), spec)
	if err == nil && result.Replayed {
		return nil, errOtherAttempt
	}
	return result, err
}

func creationMark(c *metastore.Creation) *delta.AppVersion {
	return &delta.AppVersion{ID: seam.CreationApp + c.ID, Version: 2 * c.Attempt, NeverExpires: true}
}

const appendOnly = "delta.appendOnly"

var errOtherAttempt = fmt.Errorf("levee: the same table is being created by another call: %w", delta.ErrConflict)

// leftBy gives the table at a scope, and its latest version if an application made that.
func leftBy(ctx context.Context, scope *credentials.Scope, appID string, hooks delta.Options) (*delta.Table, *delta.Snapshot, error) {
	table, err := delta.Open(ctx, scope, &hooks)
	if errors.Is(err, delta.ErrNoTable) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	latest, err := table.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	mark, marked := latest.AppVersion(appID)
	if marked && latest.Version() > 0 {
		before, err := table.SnapshotAt(ctx, latest.Version()-1)
		if err != nil {
			return nil, nil, err
		}
		earlier, _ := before.AppVersion(appID)
		marked = earlier != mark
	}
	if !marked {
		return table, nil, nil
	}
	return table, latest, nil
}

// fillFolder writes the rows, if any, as one file, which has the same name in every attempt.
func fillFolder(ctx context.Context, scope *credentials.Scope, c *metastore.Creation, spec TableSpec) (*delta.WriteResult, error) {
	outcome := delta.Outcome{Version: -1, Committed: true}
	if spec.Rows == nil {
		return &delta.WriteResult{Outcome: outcome}, nil
	}
	format := strings.ToLower(spec.Format)
	folder, err := filesource.Open(scope, format, spec.Options)
	if err != nil {
		return nil, err
	}
	name := folder.InsertName(c.ID)
	if c.Attempt > 1 {
		if err := scope.Delete(ctx, name); err != nil {
			return nil, err
		}
	}
	if files, _ := folder.Files(ctx); len(files) > 0 { // the insert meets any failure again
		return nil, metastore.Invalidf("a table with first rows needs an empty folder, and %s holds files", scope.Location())
	}
	added, err := folder.InsertAs(ctx, name, spec.columns(), spec.Rows)
	if err != nil {
		// A write that fails may have happened all the same. Only if it stays is there anything to finish.
		if _, statErr := scope.Stat(context.WithoutCancel(ctx), name); statErr == nil {
			err = fmt.Errorf("%w: %w", delta.ErrOutcomeUnknown, err)
		}
		return nil, err
	}
	return &delta.WriteResult{Outcome: outcome, Rows: added.Rows, Files: added.Files, Bytes: added.Bytes}, nil
}
