package delta

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/table/seam"
)

var changeFields = []arrow.Field{
	{Name: tabledef.ChangeColumns[0], Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: tabledef.ChangeColumns[1], Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: tabledef.ChangeColumns[2], Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
}

// Changes streams the rows that the versions from and to, and those between,
// changed, oldest version first. A negative to means the latest version.
//
// The rows have the columns of version to, and then _change_type (insert,
// delete, update_preimage or update_postimage), _commit_version and
// _commit_timestamp. A version that changed rows without the property
// delta.enableChangeDataFeed ends the scan with an error.
//
// Under a row filter or a mask they are the changes of what the principal sees: a row that
// leaves the filter is deleted, and an update of hidden values alone is left out.
func (t *Table) Changes(ctx context.Context, from, to int64, opts *ScanOptions) (*Scan, error) {
	return produce(ctx, t, opChanges, func(scope *credentials.Scope) (*Scan, error) {
		if opts != nil && (opts.Version != nil || opts.AsOf != nil) {
			return nil, harmlessf("from and to choose the versions, so Version and AsOf must be nil")
		}
		feed, err := t.openFeed(ctx, scope, from, to)
		if err == nil && t.guard != nil {
			opts, err = feed.govern(ctx, opts)
		}
		if err != nil {
			return nil, err
		}
		return feed.last.startScan(ctx, scope, changeFields, opts, feed.files)
	})
}

// harmlessf makes an error that tells of no row and no file.
func harmlessf(format string, args ...any) error {
	return seam.Harmless{Err: fmt.Errorf(format, args...)}
}

// govern starts a version early, as that has the rows which the first one removes.
func (f *changeFeed) govern(ctx context.Context, opts *ScanOptions) (*ScanOptions, error) {
	t, first := f.last.table, f.first
	// Asked again, as the last version may have come after the first answer, and a policy with it.
	if _, err := f.scope.Begin(ctx, credentials.Read); err != nil {
		return nil, err
	} else if !t.isProtected() {
		return t.govern(ctx, f.scope, first, f.last, opts)
	}
	if before, err := t.load(ctx, f.scope, max(first.Version()-1, 0)); err == nil {
		first = before
	} else if !errors.As(err, new(*VersionError)) {
		return nil, err
	}
	return t.govern(ctx, f.scope, first, f.last, opts)
}

type changeFeed struct {
	scope       *credentials.Scope
	first, last *Snapshot
	times       []txlog.CommitFile
}

func (t *Table) openFeed(ctx context.Context, scope *credentials.Scope, from, to int64) (f *changeFeed, err error) {
	if to >= 0 && to < from {
		return nil, harmlessf("version %d comes after version %d", from, to)
	}
	f = &changeFeed{scope: scope}
	if f.first, err = t.load(ctx, f.scope, from); err != nil {
		return nil, err
	}
	if to < 0 {
		f.last, err = t.refresh(ctx, f.scope)
	} else {
		f.last, err = t.load(ctx, f.scope, to)
	}
	if err != nil {
		return nil, err
	}
	if err := f.last.checkNotErased(from); err != nil {
		return nil, err
	}
	if err := f.last.state.Verify(ctx, f.scope); err != nil {
		return nil, err
	}
	if err := f.last.checkChangeFields(); err != nil {
		return nil, err
	}
	f.times, err = commitTimes(ctx, f.scope, f.last.state.Cut())
	return f, err
}

func (s *Snapshot) checkChangeFields() error {
	for _, field := range changeFields {
		if s.def.Fields.Index(field.Name) >= 0 {
			return harmlessf("the table has a column %q of its own", field.Name)
		}
	}
	return nil
}

func (f *changeFeed) files(ctx context.Context) iter.Seq2[scanFile, error] {
	return func(yield func(scanFile, error) bool) {
		def := f.first.def
		for version := f.first.Version(); version <= f.last.Version(); version++ {
			var files []scanFile
			commit, err := txlog.Read(ctx, f.scope, version)
			if err == nil {
				def, err = def.After(commit)
			}
			if err == nil {
				files, err = f.filesOf(ctx, version, commit, def)
			}
			if !yieldVersion(version, files, err, yield) {
				return
			}
		}
	}
}

// yieldVersion yields the files of one version or its error, and reports whether to go on.
func yieldVersion(version int64, files []scanFile, err error, yield func(scanFile, error) bool) bool {
	if errors.As(err, new(seam.Harmless)) {
		yield(scanFile{}, harmlessf("version %d: %w", version, err))
		return false
	} else if err != nil {
		yield(scanFile{}, fmt.Errorf("version %d: %w", version, err))
		return false
	}
	return !slices.ContainsFunc(files, func(file scanFile) bool { return !yield(file, nil) })
}

// changedFiles leaves out the files of a commit that only move rows.
func changedFiles(commit *action.Commit) ([]*action.Add, []*action.Remove) {
	return slices.DeleteFunc(slices.Clone(commit.Adds), func(a *action.Add) bool { return !a.DataChange }),
		slices.DeleteFunc(slices.Clone(commit.Removes), func(r *action.Remove) bool { return !r.DataChange })
}

func changesNothing(commit *action.Commit, adds []*action.Add, removes []*action.Remove) bool {
	return len(commit.CDCs) == 0 && (len(adds)+len(removes) == 0 || onlyCopies(commit.Info))
}

// erases recognizes the commit that takes an erasure's rows out. Until the cut has followed
// it can still be read, and its changes would copy those rows again.
func erases(commit *action.Commit) bool {
	return commit.Info != nil && commit.Info.Operation == seam.ErasureRewrite
}

func (s *Snapshot) beingErased(version int64) error {
	return &txlog.VersionError{Version: version, Earliest: version + 1, Latest: max(s.Version(), version+1), Erased: true}
}

func mayBeRetired() (bool, error) { return true, nil }

func (f *changeFeed) filesOf(ctx context.Context, version int64, commit *action.Commit, def *tabledef.Definition) ([]scanFile, error) {
	if erases(commit) {
		return nil, f.last.beingErased(version)
	} else if adds, removes := changedFiles(commit); changesNothing(commit, adds, removes) {
		return nil, nil
	} else if !def.Enabled(tabledef.ChangeFeedProperty) {
		return nil, harmlessf("its changes were not recorded, as the property %s was not true", tabledef.ChangeFeedProperty)
	}
	return f.changesOf(ctx, version, commit, def)
}

// changesOf takes a commit that changed rows.
func (f *changeFeed) changesOf(ctx context.Context, version int64, commit *action.Commit, def *tabledef.Definition) (files []scanFile, err error) {
	adds, removes := changedFiles(commit)
	if !f.last.def.ReadsFilesOf(def) {
		return nil, harmlessf("its columns or partitioning do not fit those of version %d; read the changes in two ranges", f.last.Version())
	}
	if commit.Metadata != nil && len(removes) > 0 && len(commit.CDCs) == 0 { // the removed files follow the definition before
		before, err := f.last.table.load(ctx, f.scope, version-1)
		if err != nil {
			return nil, err
		}
		if !f.last.def.ReadsFilesOf(before.def) {
			return nil, harmlessf("it replaced the table's columns or partitioning, so the rows that it removed cannot be shown")
		}
	}
	for _, cdc := range commit.CDCs {
		add := &action.Add{Path: cdc.Path, PartitionValues: cdc.PartitionValues, Size: cdc.Size}
		files = append(files, scanFile{add: add, extra: []any{nil}})
	}
	if len(files) == 0 {
		if files, err = f.inferChanges(ctx, version, adds, removes); err != nil {
			return nil, err
		}
	}
	i, listed := slices.BinarySearchFunc(f.times, version, func(c txlog.CommitFile, v int64) int { return int(c.Version - v) })
	if !listed {
		return nil, harmlessf("it was cleaned up during the read")
	}
	micros := commitTime(f.times[i], commit.Info).UnixMicro()
	for i := range files {
		files[i].extra = append(files[i].extra, version, micros)
		files[i].retired = mayBeRetired
	}
	// RESTORE swaps whole files, which may differ only in what is hidden.
	if restores := commit.Info != nil && commit.Info.Operation == "RESTORE"; f.last.table.isProtected() && len(files) > 0 && (len(commit.CDCs) > 0 || restores) {
		return []scanFile{{together: files}}, nil
	}
	return files, nil
}

// onlyCopies recognizes a MERGE that changed no row. Spark may still have written
// files again, which it marks as changes and describes in no change file.
func onlyCopies(info *action.CommitInfo) bool {
	if info == nil || info.Operation != "MERGE" {
		return false
	}
	counts := info.OperationMetrics
	return counts["numTargetRowsInserted"] == "0" && counts["numTargetRowsUpdated"] == "0" && counts["numTargetRowsDeleted"] == "0"
}

// inferChanges serves a commit with no change files. A file that it both removes
// and adds has a new deletion vector, and only the difference changed.
func (f *changeFeed) inferChanges(ctx context.Context, version int64, adds []*action.Add, removes []*action.Remove) ([]scanFile, error) {
	removed, err := f.asAdds(ctx, version, removes)
	if err != nil {
		return nil, err
	}
	var files []scanFile
	for _, side := range []struct {
		change       string
		files, other []*action.Add
	}{{changeDelete, removed, adds}, {changeInsert, adds, removed}} {
		others := make(map[string]*action.Add, len(side.other))
		for _, add := range side.other {
			others[add.Key().Path] = add
		}
		for _, add := range side.files {
			file := scanFile{add: add, extra: []any{side.change}}
			if other := others[add.Key().Path]; other != nil {
				if file.only, err = datafile.ReadVector(ctx, f.scope, other.DeletionVector); err != nil {
					return nil, err
				}
			}
			if file.only == nil || !file.only.IsEmpty() {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

// asAdds describes removed files well enough to read them. Old writers left the
// size and partition out, and those are found in the version before.
func (f *changeFeed) asAdds(ctx context.Context, version int64, removes []*action.Remove) ([]*action.Add, error) {
	adds, bare := make([]*action.Add, len(removes)), map[action.Key]int{}
	for i, r := range removes {
		if r.Size == nil || r.PartitionValues == nil && len(f.last.def.Partitions) > 0 {
			bare[r.Key()] = i
			continue
		}
		adds[i] = &action.Add{Path: r.Path, PartitionValues: r.PartitionValues, Size: *r.Size, Stats: r.Stats, Tags: r.Tags, DeletionVector: r.DeletionVector}
	}
	if len(bare) == 0 {
		return adds, nil
	}
	before, err := txlog.At(ctx, f.scope, version-1)
	if err != nil {
		return nil, err
	}
	for add, err := range before.Files(ctx, f.scope) {
		if err != nil {
			return nil, err
		}
		if i, wanted := bare[add.Key()]; wanted {
			adds[i] = add
		}
	}
	return slices.DeleteFunc(adds, func(add *action.Add) bool { return add == nil }), nil // never in the table
}
