package txlog

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
)

// parallelReads is enough to hide the latency of an object store.
const parallelReads = 16

// Read returns the commit of one version. If there is none, or only a stub, the error is a
// *VersionError, or ErrCorrupt for a gap.
func Read(ctx context.Context, scope *credentials.Scope, version int64) (*action.Commit, error) {
	c, _, err := readCommit(ctx, scope, commitName(version))
	if !errors.Is(err, errErased) {
		err = explainMissing(ctx, scope, version, err)
	}
	return c, explainCut(ctx, scope, version, err)
}

// ReadInfo returns the commitInfo of one version, or nil if it has none. It
// reads no further than it must, and fails as [Read] does, except that a stub has one.
func ReadInfo(ctx context.Context, scope *credentials.Scope, version int64) (*action.CommitInfo, error) {
	info, err := readInfo(ctx, scope, version)
	return info, explainMissing(ctx, scope, version, err)
}

func explainMissing(ctx context.Context, scope *credentials.Scope, version int64, err error) error {
	if !errors.Is(err, errMissing) {
		return err
	}
	l, listErr := listAll(ctx, scope)
	if listErr != nil {
		return listErr
	}
	if rangeErr := l.checkRange(version); rangeErr != nil {
		return rangeErr
	}
	if _, arrived := l.commit(version); arrived {
		earliest, _ := l.earliest()
		return &VersionError{Version: version, Earliest: earliest, Latest: version - 1}
	}
	return err
}

func readInfo(ctx context.Context, scope *credentials.Scope, version int64) (*action.CommitInfo, error) {
	name := commitName(version)
	body, err := scope.Get(ctx, name)
	if err != nil {
		return nil, asCorrupt(name, err)
	}
	defer func() { _ = body.Close() }()
	for a, err := range action.Lines(body) {
		if err != nil || a.Info != nil {
			return a.Info, asCorrupt(name, err)
		}
	}
	return nil, nil
}

// readCommit reads a commit or compaction file, and returns its first bytes too.
func readCommit(ctx context.Context, scope *credentials.Scope, name string) (*action.Commit, []byte, error) {
	body, err := scope.Get(ctx, name)
	if err != nil {
		return nil, nil, asCorrupt(name, err)
	}
	defer func() { _ = body.Close() }()
	var head headWriter
	c, err := action.Decode(io.TeeReader(body, &head))
	if isStub(head) {
		return nil, nil, corrupt(name, errErased)
	}
	return c, head, asCorrupt(name, err)
}

// asCorrupt turns the errors that are a file's own fault into ErrCorrupt.
func asCorrupt(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return corrupt(name, errMissing)
	}
	if _, ok := errors.AsType[*action.LineError](err); ok {
		return corrupt(name, err)
	}
	return err
}

// step is a span that was read.
type step struct {
	commit      *action.Commit
	last        int64
	fingerprint fingerprint
}

// A tail is the steps after some version, and the checksum file of one version, if any.
type tail struct {
	steps    []step
	summed   int64
	checksum []byte
}

// readTail fetches the files of a route in parallel, and the checksum file of version summed
// unless that is before from.
func readTail(ctx context.Context, scope *credentials.Scope, from int64, route []span, summed int64) (tail, error) {
	t := tail{steps: make([]step, len(route)), summed: summed}
	err := inParallel(ctx, len(route)+1, func(ctx context.Context, i int) (err error) {
		if i == len(route) {
			if summed >= max(from, 0) {
				t.checksum, err = readSideFile(ctx, scope, checksumName(summed))
			}
			return err
		}
		s := route[i]
		c, head, err := readCommit(ctx, scope, s.name)
		t.steps[i] = step{commit: c, last: s.last}
		if s.first == s.last {
			t.steps[i].fingerprint = fingerprint{head: head, etag: s.ETag}
		}
		return err
	})
	return t, err
}

func (s *State) follow(steps []step) *State {
	for _, step := range steps {
		s = s.extend(step.commit, step.last, step.fingerprint)
	}
	return s
}

// inParallel calls do for 0 to n-1, and stops at the first error.
func inParallel(ctx context.Context, n int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, i)
		})
	}
	return group.Wait()
}
