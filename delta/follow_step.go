package delta

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
)

// A stepScan starts a scan of a step's rows. A limit of zero is none.
type stepScan func(scope *credentials.Scope, limit int64) (*Scan, error)

// A planned version is one that brings rows to a step.
type planned struct {
	version int64
	commit  *action.Commit
	def     *tabledef.Definition
}

// nextStep moves the follower on. It gives no step if the versions that it passed bring no rows.
func (f *follower) nextStep(ctx context.Context) (step *Step, start stepScan, err error) {
	err = f.source.do(ctx, opFollow, func(scope *credentials.Scope) (err error) {
		if f.initial {
			step = &Step{From: f.latest.Version(), To: f.latest.Version(), Initial: true}
			start = f.presentRows(ctx, f.latest)
			f.initial, f.next, f.def = false, step.To+1, f.latest.def
		} else {
			versions, err := f.plan(ctx, scope)
			if len(versions) == 0 {
				return err
			}
			step = &Step{From: versions[0].version, To: f.next - 1}
			start = f.newRows(ctx, versions, step.To)
		}
		if step.Rows, err = start(scope, 0); err == nil {
			_, end := f.source.observe(ctx, opScan)
			step.Rows.concludes(end)
		}
		return err
	})
	if step == nil || err != nil {
		return nil, nil, err
	}
	step.Feed, step.Position = f.feed, fmt.Sprintf("%s@%d", f.subject(), step.To)
	if f.output != nil {
		step.Output = f.outputAt(step.To, step.Rows)
	}
	return step, start, nil
}

// plan takes versions until a step is full, or until the columns change. A version that
// cannot be followed ends the step too, and its error counts only if the step is empty.
func (f *follower) plan(ctx context.Context, scope *credentials.Scope) (versions []planned, err error) {
	if err := f.latest.checkNotErased(f.next); err != nil {
		return nil, err
	}
	if f.def == nil {
		first, err := f.at(ctx, scope, f.next)
		if err != nil {
			return nil, err
		}
		f.def = first.def
	}
	var bytes int64
	for commit, err := range commitsFrom(ctx, scope, f.latest, f.next, min(f.latest.Version()-f.next+1, f.opts.MaxVersions)) {
		if err != nil {
			return versions, err
		}
		def, err := f.def.After(commit)
		if err != nil || len(versions) > 0 && def != f.def && (!def.Logical.Equal(f.def.Logical) || !def.ReadsFilesOf(f.def)) {
			return versions, err
		}
		brings, err := f.bringsRows(commit, def)
		if err != nil {
			return versions, err
		} else if brings {
			versions, bytes = append(versions, planned{f.next, commit, def}), bytes+f.bytesOf(commit)
		}
		f.next, f.def = f.next+1, def
		if bytes >= f.opts.MaxBytes {
			break
		}
	}
	return versions, nil
}

func (f *follower) bringsRows(commit *action.Commit, def *tabledef.Definition) (bool, error) {
	adds, removes := changedFiles(commit)
	switch {
	case erases(commit):
		return false, f.latest.beingErased(f.next)
	case changesNothing(commit, adds, removes):
		return false, nil
	case f.feed && def.Enabled(tabledef.ChangeFeedProperty):
		return true, nil
	case len(removes) == 0:
		return len(adds) > 0, nil
	case f.opts.SkipChanges:
		return false, nil
	}
	remedy := "set " + tabledef.ChangeFeedProperty + " and start afresh under a new name"
	if def.Enabled(tabledef.ChangeFeedProperty) {
		remedy = "this follower takes added rows, so start one under a new name and without AddedRows"
	}
	return false, harmlessf("version %d: %w; %s, or pass over such versions with SkipChanges", f.next, ErrRowsChanged, remedy)
}

// bytesOf gives the size of the files that are read for a commit. Under a policy
// that is not counted, as the ends of the steps would tell of the hidden rows.
func (f *follower) bytesOf(commit *action.Commit) (bytes int64) {
	if f.source.isProtected() {
		return 0
	}
	if f.feed && len(commit.CDCs) > 0 {
		for _, cdc := range commit.CDCs {
			bytes += cdc.Size
		}
		return bytes
	}
	adds, removes := changedFiles(commit)
	for _, add := range adds {
		bytes += add.Size
	}
	for _, remove := range removes {
		bytes += *cmp.Or(remove.Size, new(int64))
	}
	return bytes
}

// commitsFrom yields some commits in order: from memory, or else fetched a few at a time.
func commitsFrom(ctx context.Context, scope *credentials.Scope, latest *Snapshot, from, count int64) iter.Seq2[*action.Commit, error] {
	return func(yield func(*action.Commit, error) bool) {
		for end := from + count; from < end; {
			commits, inMemory := latest.state.Since(from - 1)
			if !inMemory {
				commits = make([]*action.Commit, remoteWorkers)
			}
			commits = commits[:min(int64(len(commits)), end-from)]
			errs := make([]error, len(commits))
			if !inMemory {
				var reads sync.WaitGroup
				for i := range commits {
					reads.Go(func() { commits[i], errs[i] = txlog.Read(ctx, scope, from+int64(i)) })
				}
				reads.Wait()
			}
			for i, commit := range commits {
				if !yield(commit, errs[i]) {
					return
				}
			}
			from += int64(len(commits))
		}
	}
}

func (f *follower) scanOptions(limit int64) *ScanOptions {
	return &ScanOptions{Columns: f.opts.Columns, Where: f.opts.Where, Args: f.opts.Args, Limit: limit}
}

// presentRows gives a version's rows, which a feed shows as inserted by that version.
func (f *follower) presentRows(ctx context.Context, s *Snapshot) stepScan {
	return func(scope *credentials.Scope, limit int64) (*Scan, error) {
		opts, err := f.source.govern(ctx, scope, s, s, f.scanOptions(limit))
		if err != nil {
			return nil, err
		} else if !f.feed {
			return s.startScan(ctx, scope, nil, opts, s.liveFiles(scope, nil))
		}
		times, err := recentTimes(ctx, scope, s, s.Version())
		if err != nil {
			return nil, err
		}
		extra := []any{changeInsert, s.Version(), nil} // a checkpoint alone has no time
		if i := slices.IndexFunc(times, func(c txlog.CommitFile) bool { return c.Version == s.Version() }); i >= 0 {
			info, err := txlog.ReadInfo(ctx, scope, s.Version())
			if err != nil {
				return nil, err
			}
			extra[2] = commitTime(times[i], info).UnixMicro()
		}
		return s.startScan(ctx, scope, changeFields, opts, s.liveFiles(scope, extra))
	}
}

// newRows gives what some versions bring, under the columns of version to.
func (f *follower) newRows(ctx context.Context, versions []planned, to int64) stepScan {
	return func(scope *credentials.Scope, limit int64) (_ *Scan, err error) {
		feed, from := &changeFeed{scope: scope}, versions[0].version
		if feed.last, err = f.at(ctx, scope, to); err != nil {
			return nil, err
		} else if err := feed.last.state.Verify(ctx, scope); err != nil {
			return nil, err
		}
		opts := f.scanOptions(limit)
		if feed.first = feed.last; f.source.isProtected() && from < to { // only a policy looks at the first
			feed.first, err = f.at(ctx, scope, from)
		}
		if err == nil && f.source.guard != nil {
			opts, err = feed.govern(ctx, opts)
		}
		if err != nil {
			return nil, err
		} else if !f.feed {
			return feed.last.startScan(ctx, scope, nil, opts, addedFiles(versions))
		}
		if err := feed.last.checkChangeFields(); err != nil {
			return nil, err
		} else if feed.times, err = recentTimes(ctx, scope, feed.last, from); err != nil {
			return nil, err
		}
		return feed.last.startScan(ctx, scope, changeFields, opts, feed.plannedFiles(versions))
	}
}

func addedFiles(versions []planned) fileSource {
	return func(context.Context) iter.Seq2[scanFile, error] {
		return func(yield func(scanFile, error) bool) {
			for _, v := range versions {
				for _, add := range v.commit.Adds {
					if add.DataChange && !yield(scanFile{add: add, retired: mayBeRetired}, nil) {
						return
					}
				}
			}
		}
	}
}

// plannedFiles takes a version that only adds rows for what it is, also without the table's feed.
func (f *changeFeed) plannedFiles(versions []planned) fileSource {
	return func(ctx context.Context) iter.Seq2[scanFile, error] {
		return func(yield func(scanFile, error) bool) {
			for _, v := range versions {
				files, err := f.changesOf(ctx, v.version, v.commit, v.def)
				if !yieldVersion(v.version, files, err, yield) {
					return
				}
			}
		}
	}
}

// timesLead is how many commits before a step are listed. A commit's time is raised above
// that of the one before, so it depends on a run of commits that came in the same milliseconds.
const timesLead = 200

// recentTimes is commitTimes for the versions from one on, at a cost that does not grow with the log.
func recentTimes(ctx context.Context, scope *credentials.Scope, s *Snapshot, from int64) ([]txlog.CommitFile, error) {
	files, err := txlog.CommitsFrom(ctx, scope, max(from-timesLead, 0))
	return growingTimes(files, s.state.Cut()), err
}
