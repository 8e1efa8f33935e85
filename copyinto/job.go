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
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// A job is what stays the same however often a load starts over.
type job struct {
	src    *filesource.Source
	opts   LoadOptions
	files  []storage.Object
	list   []item       // of SELECT, or nil
	binder *expr.Binder // of the list

	badRecords *credentials.Scope // may be nil
	quarantine *quarantine        // nil until it is open
	inferred   inference
	notices    []string // that outlast an attempt
	// sampled is set while the table's types rest on a sample of the source.
	sampled bool
	// widened is set while they rest on every row of it.
	widened bool
	// surveys is set once a value has not fitted an inferred column that may widen.
	surveys bool
}

// newJob lists the source. It authorizes the write and the read first, and only then
// calls authorized, so that neither refusal touches either store.
func newJob(ctx context.Context, table *credentials.Scope, src *filesource.Source, opts LoadOptions, authorized func()) (*job, error) {
	err := opts.check()
	if err == nil && opts.Files != nil {
		src, err = src.Only(opts.Files...)
	}
	if err != nil {
		return nil, err
	}
	j := &job{src: src, opts: opts}
	if j.list, j.binder, err = opts.selectList(ctx); err != nil {
		return nil, fmt.Errorf("the SELECT list: %w", err)
	}
	if named, all := columnsRead(j.list); j.list != nil && !all {
		j.src = src.Selecting(named...)
	}
	if _, err := table.Begin(ctx, credentials.Write); err != nil {
		return nil, err
	}
	written := []storage.Location{table.Location()}
	if table.Location().Contains(src.Location()) {
		return nil, fmt.Errorf("the source %s lies within the table's own folder, where VACUUM may delete it; keep the two apart", src.Location())
	}
	if j.badRecords, err = badRecordsFolder(ctx, table, src, opts.BadRecords); err != nil {
		return nil, fmt.Errorf("badRecordsPath: %w", err)
	} else if j.badRecords != nil {
		written = append(written, j.badRecords.Location())
	}
	if opts.Quarantine != nil {
		if j.src, err = withQuarantine(ctx, table, opts.Quarantine, j.src); err != nil {
			return nil, fmt.Errorf("the quarantine table: %w", err)
		}
		written = append(written, opts.Quarantine.Location())
	}
	switch r := opts.internal.round; {
	case r == nil:
		j.files, err = src.FilesAfter(ctx, authorized, written...)
	case len(r.files) == 0:
		r.list, err = src.Lister(ctx, written...)
	default:
		j.files = r.files
		authorized()
	}
	return j, err
}

// listing gives all the source's files, of which a watch loads some at a time.
func (j *job) listing() []storage.Object {
	if r := j.opts.internal.round; r != nil {
		return r.listed
	}
	return j.files
}

// withEarlier gives the job's files, after those that its watch is done with.
func (j *job) withEarlier() []storage.Object {
	if r := j.opts.internal.round; r != nil {
		return slices.Concat(r.loaded, j.files)
	}
	return j.files
}

// withBytes gives the files to take columns from. If all are empty it gives those,
// so that the source says what it makes of them.
func withBytes(files []storage.Object) []storage.Object {
	if some := slices.DeleteFunc(slices.Clone(files), func(f storage.Object) bool { return f.Size == 0 }); len(some) > 0 {
		return some
	}
	return files
}

// identity is the location that a file is recorded under: a symbolic link is
// the file that it leads to.
func identity(f storage.Object) storage.Location { return cmp.Or(f.Target, f.Location) }

// run loads into tbl whichever of the job's files it lacks. An attempt is
// overtaken only when a racer has committed one of its files, used identity
// values or changed the columns, so every new start follows another writer's success,
// but for the one that begins a survey.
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
		return nil, lasting{err}
	}
	a := &attempt{job: j, table: tbl, tx: tx}
	if err := a.deliverEarlier(ctx); err != nil {
		return nil, err
	}
	if err := a.choose(ctx); err != nil {
		return nil, err
	}
	switch {
	case j.opts.Validate != nil:
		err = a.validate(ctx, j.opts.Validate.Rows)
	case a.changed != nil:
		err = a.changed
	case a.hasWork():
		err = a.load(ctx)
	case tx.Snapshot().Version() < 0:
		err = a.createEmpty(ctx)
	}
	if errors.Is(err, errNeedsMapping) {
		return nil, a.turnOnMapping(ctx, tbl)
	} else if err != nil {
		return nil, err
	}
	return a.result, nil
}

func hasIdentity(columns *arrow.Schema) bool {
	return slices.ContainsFunc(columns.Fields(), func(f arrow.Field) bool { return f.Metadata.FindKey(types.IdentityStartKey) >= 0 })
}
