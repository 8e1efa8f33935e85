package txlog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
)

// Trail visits all that the log says of files from one version up to the state's, so that
// every file which it names comes at least once. The oldest checkpoint comes first, as one
// commit, then the commits and compactions in order, and last the state's own tombstones, as
// version 0. It returns the first version that has a commit and not a stub.
func (s *State) Trail(ctx context.Context, scope *credentials.Scope, from int64, visit func(version int64, c *action.Commit)) (first int64, err error) {
	l, err := listOnce(ctx, scope, from, s.version)
	if err != nil {
		return 0, err
	}
	if _, whole := l.commit(0); !whole && len(l.checkpoints) > 0 {
		c, err := readCheckpoint(ctx, scope, l.checkpoints[0])
		if err != nil {
			return 0, err
		}
		visit(l.checkpoints[0].version, c)
	}
	spans := slices.Concat(l.commits, l.compactions)
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.last, b.last) })
	first = s.version + 1
	for batch := range slices.Chunk(spans, 4*parallelReads) {
		commits := make([]*action.Commit, len(batch))
		err := inParallel(ctx, len(batch), func(ctx context.Context, i int) (err error) {
			if commits[i], _, err = readCommit(ctx, scope, batch[i].name); errors.Is(err, errMissing) {
				return nil
			}
			return err
		})
		if err != nil {
			return 0, err
		}
		for i, c := range commits {
			if c != nil {
				first = min(first, batch[i].last)
				visit(batch[i].last, c)
			}
		}
	}
	var tombstones action.Commit
	for remove, err := range s.Tombstones(ctx, scope) {
		if err != nil {
			return 0, err
		}
		tombstones.Removes = append(tombstones.Removes, remove)
	}
	visit(0, &tombstones)
	return first, nil
}

func readCheckpoint(ctx context.Context, scope *credentials.Scope, files checkpointFiles) (*action.Commit, error) {
	s, err := openCheckpoint(ctx, scope, files)
	if err != nil {
		return nil, err
	}
	c := &action.Commit{Protocol: s.protocol, Metadata: s.metadata}
	collect := func(a action.Action) error {
		c.Append(a)
		return nil
	}
	if err := s.checkpoint.eachFileAction(ctx, scope, addKind, collect); err != nil {
		return nil, err
	}
	return c, s.checkpoint.eachFileAction(ctx, scope, removeKind, collect)
}

// CheckpointedTombstones gives the tombstones in all the checkpoints from a version on.
func CheckpointedTombstones(ctx context.Context, scope *credentials.Scope, from int64) (removes []*action.Remove, err error) {
	l, err := listOnce(ctx, scope, from, maxVersion)
	if err != nil {
		return nil, err
	}
	for _, files := range l.checkpoints {
		s, err := openCheckpoint(ctx, scope, files)
		if err == nil {
			err = s.checkpoint.eachFileAction(ctx, scope, removeKind, func(a action.Action) error {
				removes = append(removes, a.Remove)
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return removes, nil
}
