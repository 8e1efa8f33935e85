package copyinto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/schema"
	"github.com/levee/levee/storage"
)

// A job is what stays the same however often a load starts over.
type job struct {
	src   *external.Source
	opts  LoadOptions
	files []storage.Object
	// sampled is set while the table's types rest on a sample of the source.
	sampled bool
}

// newJob lists the source. It authorizes the write first, and its caller opens
// the table only afterwards, so that neither refusal touches either store.
func newJob(ctx context.Context, table *credentials.Scope, src *external.Source, opts LoadOptions) (*job, error) {
	if opts.Workers < 0 {
		return nil, fmt.Errorf("the number of workers is %d and cannot be negative", opts.Workers)
	}
	if _, err := table.Begin(ctx, credentials.Write); err != nil {
		return nil, err
	}
	folder := table.Location()
	if folder.Contains(src.Location()) {
		return nil, fmt.Errorf("the source %s lies within the table's own folder, where VACUUM may delete it; keep the two apart", src.Location())
	}
	files, err := src.Files(ctx, folder)
	if err != nil {
		return nil, err
	}
	return &job{src: src, opts: opts, files: files}, nil
}

// identity is the location that a file is recorded under: a symbolic link is
// the file that it leads to.
func identity(f storage.Object) storage.Location { return cmp.Or(f.Target, f.Location) }

// run loads into tbl whichever of the job's files it lacks. An attempt is
// overtaken only when a racer has committed one of its files or has used
// identity values, so every new start follows another writer's success.
func (j *job) run(ctx context.Context, tbl *delta.Table) (*Result, error) {
	for {
		res, err := j.attempt(ctx, tbl)
		if !errors.Is(err, errOvertaken) {
			return res, err
		}
	}
}

func (j *job) attempt(ctx context.Context, tbl *delta.Table) (*Result, error) {
	tx, err := tbl.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(context.WithoutCancel(ctx))

	// Checked here, as even a table that was missing may be a racer's by now.
	if err := checkDefinition(tx.Snapshot(), &j.opts); err != nil {
		return nil, err
	}
	a := &attempt{job: j, tx: tx}
	if err := a.choose(ctx); err != nil {
		return nil, err
	}
	if len(a.pending) == 0 {
		return a.result, nil
	}
	if err := a.stage(ctx); err != nil {
		return nil, err
	}
	if err := a.commit(ctx); isConflict(err, delta.ConflictMetadata) && hasIdentity(tx.Schema()) {
		return nil, errOvertaken // the staged rows may hold the same numbers as the winner's
	} else if err != nil {
		return nil, err
	}
	return a.result, nil
}

func hasIdentity(columns *arrow.Schema) bool {
	return slices.ContainsFunc(columns.Fields(), func(f arrow.Field) bool { return f.Metadata.FindKey(schema.IdentityStartKey) >= 0 })
}
