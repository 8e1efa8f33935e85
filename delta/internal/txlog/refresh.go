package txlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/levee/levee/credentials"
)

const (
	// probeWindow is how long after a listing a local log is only probed.
	probeWindow = time.Minute
	// maxTail is the number of commits in memory past which Refresh moves on
	// to a checkpoint that another writer made.
	maxTail = 256
)

// Refresh returns the newest state, and shows that the version after it was
// never used: a log that was cleaned up past s is loaded again. Otherwise it
// fetches the new commits with their newest checksum, and makes at most two other
// requests.
//
// The result continues s, or the error is ErrReplaced. Empty stays empty while
// there is no table.
func (s *State) Refresh(ctx context.Context, scope *credentials.Scope) (*State, error) {
	if s.version < 0 {
		return s.refreshEmpty(ctx, scope)
	}
	// Each way returns neither a state nor an error if it cannot tell.
	if age := wallClock().Sub(s.listed); isLocal(scope) && 0 <= age && age < probeWindow {
		if next, err := s.probeForward(ctx, scope); next != nil || err != nil {
			return next, err
		}
	}
	if next, err := s.listForward(ctx, scope); next != nil || err != nil {
		return next, err
	}
	latest, err := Latest(ctx, scope)
	if err == nil && (latest.version < s.version || !latest.sameTable(s)) {
		return nil, replaced(scope)
	}
	return latest, err
}

// refreshEmpty takes one request to see that there is still no log.
func (s *State) refreshEmpty(ctx context.Context, scope *credentials.Scope) (*State, error) {
	found := false
	for _, err := range scope.List(ctx, logDir, nil) {
		if err != nil {
			return nil, err
		}
		found = true
		break
	}
	if !found {
		return s, nil
	}
	latest, err := Latest(ctx, scope)
	if errors.Is(err, ErrNoTable) {
		return s, nil
	}
	return latest, err
}

// probeForward reads commits until one is absent, because listing a local
// folder costs as much as the log is long.
func (s *State) probeForward(ctx context.Context, scope *credentials.Scope) (*State, error) {
	var steps []step
	last := s.version
	for {
		c, head, err := readCommit(ctx, scope, commitName(last+1))
		if errors.Is(err, errMissing) {
			break
		}
		if err != nil || len(steps) >= maxTail {
			return nil, err
		}
		last++
		steps = append(steps, step{c, last, fingerprint{head: head}})
	}
	if _, err := scope.Stat(ctx, commitName(last+2)); !errors.Is(err, fs.ErrNotExist) {
		return nil, err // a gap, or more commits
	}
	// Cleanup deletes the oldest commits first. So if ours is there now, the
	// absent one had not been cleaned up when we looked.
	if ok, err := s.isStillInLog(ctx, scope); !ok {
		return nil, err
	}
	t, err := readTail(ctx, scope, s.version+1, nil, last)
	if t.steps = steps; err != nil {
		return nil, err
	}
	return s.followChecked(t)
}

// listForward lists the log from the state's own version.
func (s *State) listForward(ctx context.Context, scope *credentials.Scope) (*State, error) {
	l, err := list(ctx, scope, s.version)
	if err != nil {
		return nil, err
	}
	own, ok := l.commit(s.version)
	if !ok {
		return nil, nil
	}
	// A local ETag comes from a coarse clock, and the file is cheap to read.
	if isLocal(scope) || own.ETag == "" || own.ETag != s.fingerprint.etag {
		if ok, err := s.isStillInLog(ctx, scope); !ok {
			return nil, err
		}
	}
	if s.outgrown(l) {
		return Latest(ctx, scope)
	}
	var t tail
	route, err := l.route(s.version, l.latest)
	if err == nil {
		t, err = readTail(ctx, scope, s.version+1, route, l.checksumUpTo(l.latest))
	}
	if errors.Is(err, errMissing) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	next := *s
	next.fingerprint.etag, next.listed = own.ETag, l.taken
	return next.followChecked(t)
}

// outgrown reports whether a newer checkpoint would spare holding many commits.
func (s *State) outgrown(l *listing) bool {
	n := len(l.checkpoints)
	return n > 0 && l.checkpoints[n-1].version-s.CheckpointVersion() > maxTail
}

func (s *State) sameTable(other *State) bool {
	return s.metadata != nil && other.metadata != nil && s.metadata.ID == other.metadata.ID
}

func replaced(scope *credentials.Scope) error {
	return fmt.Errorf("%s: %w", scope.Location(), ErrReplaced)
}

func isLocal(scope *credentials.Scope) bool { return scope.Location().Scheme() == "file" }

// wallClock keeps running while the machine sleeps, unlike the monotonic clock.
func wallClock() time.Time { return time.Now().Round(0) }
