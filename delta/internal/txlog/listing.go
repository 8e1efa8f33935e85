package txlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// logFile is a file of the log as it was listed.
type logFile struct {
	storage.Object
	name string // relative to the table
}

// span is a commit or a compaction file, which covers the versions first to last.
type span struct {
	logFile
	first, last int64
}

// checkpointFiles is a checkpoint with all its parts.
type checkpointFiles struct {
	version int64
	parts   []logFile
}

// listing is the log folder from some version on. Its lists ascend by version.
type listing struct {
	commits     []span
	compactions []span
	checkpoints []checkpointFiles
	checksums   []int64
	latest      int64     // -1 if there is nothing to read
	partial     string    // a part of an incomplete checkpoint, if any was seen
	taken       time.Time // just before the folder was read
}

// list reads the log folder, from the given version on.
func list(ctx context.Context, scope *credentials.Scope, from int64) (*listing, error) {
	first, err := listOnce(ctx, scope, from, maxVersion)
	if err != nil || !first.hasHole() {
		return first, err
	}
	// Reading a folder is not atomic: it can show a new commit and miss the one
	// before. Whatever is older than the newest seen must show the second time.
	second, err := listOnce(ctx, scope, from, first.latest)
	if err == nil && second.latest < 0 {
		return listOnce(ctx, scope, from, maxVersion) // a cleanup overtook us
	}
	return second, err
}

const maxVersion = 1<<63 - 1

func listOnce(ctx context.Context, scope *credentials.Scope, from, to int64) (*listing, error) {
	l := &listing{latest: -1, taken: wallClock()}
	type partSet struct{ version, parts int64 }
	sets := map[partSet][]logFile{}
	for object, err := range scope.List(ctx, logDir, &storage.ListOptions{After: versionPrefix(from)}) {
		if err != nil {
			return nil, err
		}
		base := object.Location.Base()
		name := parseName(base)
		if object.Folder || name.kind == strayFile || max(name.version, name.last) > to {
			continue
		}
		file := logFile{object, logDir + "/" + base}
		switch name.kind {
		case checksumFile:
			l.checksums = append(l.checksums, name.version)
			continue
		case commitFile:
			l.commits = append(l.commits, span{file, name.version, name.version})
		case compactionFile:
			l.compactions = append(l.compactions, span{file, name.version, name.last})
		case checkpointFile:
			set := partSet{name.version, name.parts}
			parts := append(sets[set], file)
			if int64(len(parts)) < name.parts {
				sets[set], l.partial = parts, file.name
				continue
			}
			delete(sets, set)
			l.checkpoints = append(l.checkpoints, checkpointFiles{name.version, parts})
		}
		l.latest = max(l.latest, name.version, name.last)
	}
	return l, nil
}

func (l *listing) hasHole() bool {
	n := len(l.commits)
	if n == 0 {
		return false
	}
	return l.latest-l.commits[0].first != int64(n-1)
}

// checksumUpTo gives the last version up to limit that has a checksum file, or -1.
func (l *listing) checksumUpTo(limit int64) int64 {
	for _, version := range slices.Backward(l.checksums) {
		if version <= limit {
			return version
		}
	}
	return -1
}

// commit finds the commit file of a version.
func (l *listing) commit(version int64) (span, bool) {
	i, ok := slices.BinarySearchFunc(l.commits, version, func(s span, v int64) int { return cmp.Compare(s.first, v) })
	if !ok {
		return span{}, false
	}
	return l.commits[i], true
}

// route returns the files that lead from the state at base to the state at
// target. Commits are preferred, since only they tell versions apart; a
// compaction file stands in where some are missing.
func (l *listing) route(base, target int64) ([]span, error) {
	var route []span
	for next := base + 1; next <= target; next = route[len(route)-1].last + 1 {
		if commit, ok := l.commit(next); ok {
			route = append(route, commit)
		} else if route, ok = l.bridge(route, next, target); !ok {
			return nil, corrupt(commitName(next), errMissing)
		}
	}
	return route, nil
}

// bridge extends a route over a missing version with a compaction file, in
// place of the steps that the file also covers.
func (l *listing) bridge(route []span, missing, target int64) ([]span, bool) {
	for _, c := range slices.Backward(l.compactions) {
		if c.first > missing || c.last < missing || c.last > target {
			continue
		}
		if c.first == missing {
			return append(route, c), true
		}
		if i := slices.IndexFunc(route, func(s span) bool { return s.first == c.first }); i >= 0 {
			return append(route[:i], c), true
		}
	}
	return nil, false
}

// earliest returns the first version that a whole listing can rebuild.
func (l *listing) earliest() (int64, error) {
	if _, ok := l.commit(0); ok {
		return 0, nil
	}
	earliest := int64(maxVersion)
	if len(l.compactions) > 0 && l.compactions[0].first == 0 {
		earliest = l.compactions[0].last
	}
	if len(l.checkpoints) > 0 {
		earliest = min(earliest, l.checkpoints[0].version)
	}
	if earliest == maxVersion {
		return 0, corrupt(commitName(0), fmt.Errorf("%w, and no checkpoint stands in for it", errMissing))
	}
	return earliest, nil
}

// checkRange checks a version against a whole listing.
func (l *listing) checkRange(version int64) error {
	earliest, err := l.earliest()
	if err == nil && (version < earliest || version > l.latest) {
		return &VersionError{Version: version, Earliest: earliest, Latest: l.latest}
	}
	return err
}

// listAll reads the whole log folder, which must hold a table.
func listAll(ctx context.Context, scope *credentials.Scope) (*listing, error) {
	l, err := list(ctx, scope, 0)
	switch {
	case err != nil:
		return nil, err
	case l.latest >= 0:
		return l, nil
	case l.partial != "":
		return nil, corrupt(l.partial, errors.New("the log holds only an incomplete checkpoint"))
	}
	return nil, fmt.Errorf("%s: %w", scope.Location(), ErrNoTable)
}

// CommitFile is the log entry of one version.
type CommitFile struct {
	Version int64
	ModTime time.Time
}

// Commits returns the commits that are left, oldest first. The oldest ones may
// be too old to rebuild; see [Earliest].
func Commits(ctx context.Context, scope *credentials.Scope) ([]CommitFile, error) {
	l, err := listAll(ctx, scope)
	if err != nil {
		return nil, err
	}
	return l.commitFiles(), nil
}

// CommitsFrom is Commits for the versions from one on.
func CommitsFrom(ctx context.Context, scope *credentials.Scope, from int64) ([]CommitFile, error) {
	l, err := list(ctx, scope, from)
	if err != nil {
		return nil, err
	}
	return l.commitFiles(), nil
}

func (l *listing) commitFiles() []CommitFile {
	files := make([]CommitFile, len(l.commits))
	for i, c := range l.commits {
		files[i] = CommitFile{Version: c.first, ModTime: c.ModTime}
	}
	return files
}

// Earliest returns the first version that can be rebuilt, unless [State.Cut] is later.
func Earliest(ctx context.Context, scope *credentials.Scope) (int64, error) {
	l, err := listAll(ctx, scope)
	if err != nil {
		return 0, err
	}
	return l.earliest()
}
