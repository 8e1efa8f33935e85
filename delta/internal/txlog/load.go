package txlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/storage"
)

// Latest loads the newest version of the table.
func Latest(ctx context.Context, scope *credentials.Scope) (*State, error) {
	return loader{scope: scope, latest: true}.load(ctx)
}

// At loads one version. If the log has no such version, or no longer reaches
// back to it, the error is a *VersionError.
func At(ctx context.Context, scope *credentials.Scope, version int64) (*State, error) {
	return loader{scope: scope, version: version}.load(ctx)
}

// loadAttempts bounds how often a load starts again because the log changed under it.
const loadAttempts = 3

// shortLog is the most versions whose files an object store lists in one reply.
const shortLog = 400

type loader struct {
	scope   *credentials.Scope
	latest  bool
	version int64            // unless latest
	damaged map[string]error // checkpoints known to be unreadable, by their first file
}

func (ld loader) load(ctx context.Context) (*State, error) {
	s, err := ld.search(ctx)
	if err != nil && !ld.latest {
		err = explainCut(ctx, ld.scope, ld.version, err)
	}
	return s, err
}

func (ld loader) search(ctx context.Context) (*State, error) {
	relist := func() (*listing, error) { return listAll(ctx, ld.scope) }
	whole, stop := ahead(ctx, ld.scope, func(ctx context.Context) (*listing, error) { return listAll(ctx, ld.scope) })
	defer stop()
	hint, err := readHint(ctx, ld.scope)
	if err != nil {
		return nil, err
	}
	if hint > 0 && (hint > shortLog || isLocal(ld.scope)) && (ld.latest || hint <= ld.version) {
		stop()
		if s, err := ld.loadFromHint(ctx, hint); s != nil || err != nil {
			return s, err
		}
		whole = relist
	}
	for attempt := 1; ; attempt, whole = attempt+1, relist {
		s, err := ld.loadFromStart(ctx, whole)
		switch hinted := errors.Is(err, ErrNoTable) && hint >= 0; {
		case hinted && attempt == 1: // the listing may be older than the hint
		case hinted:
			return nil, corrupt(hintName, fmt.Errorf("it names version %d, but the log has no commit or checkpoint", hint))
		case attempt == loadAttempts || !IsOvertaken(err):
			return s, err
		}
	}
}

// ahead is [exec.Ahead] on an object store. On a local disk it works when asked for the result.
func ahead[T any](ctx context.Context, scope *credentials.Scope, work func(context.Context) (T, error)) (result func() (T, error), stop func()) {
	if isLocal(scope) {
		return func() (T, error) { return work(ctx) }, func() {}
	}
	return exec.Ahead(ctx, work)
}

// IsOvertaken reports whether a cleanup, an erasure or a racing checkpoint could explain err.
func IsOvertaken(err error) bool {
	return errors.Is(err, errMissing) || errors.Is(err, storage.ErrChanged)
}

// loadFromHint lists only the end of the log. It returns neither a state nor
// an error if the rest of the log may yet help.
func (ld loader) loadFromHint(ctx context.Context, hint int64) (*State, error) {
	l, err := list(ctx, ld.scope, hint)
	if err != nil || l.latest < 0 || !ld.latest && ld.version > l.latest {
		return nil, err
	}
	s, err := ld.build(ctx, l)
	if errors.Is(err, ErrCorrupt) || IsOvertaken(err) {
		return nil, nil
	}
	return s, err
}

func (ld loader) loadFromStart(ctx context.Context, whole func() (*listing, error)) (*State, error) {
	l, err := whole()
	if err != nil {
		return nil, err
	}
	if !ld.latest {
		if err := l.checkRange(ld.version); err != nil {
			return nil, err
		}
	}
	return ld.build(ctx, l)
}

// build starts from the newest checkpoint that can be read. It passes over a
// damaged one only if every commit after an older start is there, and never
// over one that reads well but contradicts the commits.
func (ld loader) build(ctx context.Context, l *listing) (*State, error) {
	target := ld.version
	if ld.latest {
		target = l.latest
	}
	var damage error
	starts := slices.Concat([]checkpointFiles{{version: -1}}, l.checkpoints)
	for _, start := range slices.Backward(starts) {
		if start.version > target {
			continue
		}
		route, err := l.route(start.version, target)
		if err != nil {
			damage = cmp.Or(damage, err)
			continue
		}
		commits, stop := ahead(ctx, ld.scope, func(ctx context.Context) (tail, error) {
			return readTail(ctx, ld.scope, start.version, route, l.checksumUpTo(target))
		})
		base, err := ld.open(ctx, start)
		if err == nil {
			defer stop()
			return ld.replay(ctx, l, base, commits)
		}
		stop()
		if !errors.Is(err, ErrCorrupt) || errors.Is(err, errIncomplete) {
			return nil, err
		}
		damage = cmp.Or(damage, err)
	}
	return nil, damage
}

// open returns the state at a checkpoint, or before version 0.
func (ld loader) open(ctx context.Context, start checkpointFiles) (*State, error) {
	if start.version < 0 {
		return Empty(), nil
	}
	if err := ld.damaged[start.parts[0].name]; err != nil {
		return nil, err
	}
	return openCheckpoint(ctx, ld.scope, start)
}

func (ld loader) replay(ctx context.Context, l *listing, base *State, commits func() (tail, error)) (*State, error) {
	read, err := commits()
	if err != nil {
		return nil, err
	}
	s, err := base.followChecked(read)
	if err != nil {
		return nil, err
	}
	if err := checkComplete(s.protocol, s.metadata); err != nil {
		return nil, corrupt(commitName(s.version), err)
	}
	if err := s.verifyIfCheap(ctx, ld.scope); err != nil {
		return nil, err
	}
	if ld.latest {
		if err := s.checkEnd(ctx, ld.scope, l); err != nil {
			return nil, err
		}
	}
	if own, ok := l.commit(s.version); ok && len(s.fingerprint.head) == 0 {
		head, err := readHead(ctx, ld.scope, commitName(s.version), headBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if isStub(head) {
			return nil, corrupt(commitName(s.version), errErased)
		}
		s.fingerprint = fingerprint{head: head, etag: own.ETag}
	}
	if s.version == l.latest {
		s.listed = l.taken
	}
	return s, nil
}

var errIncomplete = errors.New("the table is incomplete")

func checkComplete(protocol *action.Protocol, metadata *action.Metadata) error {
	switch {
	case protocol == nil:
		return fmt.Errorf("%w: it has no protocol action", errIncomplete)
	case metadata == nil:
		return fmt.Errorf("%w: it has no metaData action", errIncomplete)
	}
	return nil
}
