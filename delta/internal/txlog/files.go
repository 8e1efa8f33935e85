package txlog

import (
	"context"
	"errors"
	"iter"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
)

// Files streams the live files: those of the checkpoint in its order, then
// those of the later commits, oldest first. An error ends the stream. It is
// ErrCorrupt if the files do not add up to the newest version checksum.
//
// If the checkpoint is found to be gone or damaged before the first file, the
// version is loaded again from what is left of the log.
func (s *State) Files(ctx context.Context, scope *credentials.Scope) iter.Seq2[*action.Add, error] {
	return stream(ctx, scope, s, (*State).eachFile)
}

// Tombstones streams the removed files that the log still knows of, expired or
// not, in the manner of [State.Files]. Those from before the cut are forgotten,
// so that no checkpoint carries their statistics and partition values over it.
func (s *State) Tombstones(ctx context.Context, scope *credentials.Scope) iter.Seq2[*action.Remove, error] {
	return stream(ctx, scope, s, (*State).eachTombstone)
}

// errStop ends a walk whose consumer has seen enough.
var errStop = errors.New("stop")

type walk[T any] func(*State, context.Context, *credentials.Scope, func(T) error) error

// stream turns a walk into an iterator that recovers from a lost checkpoint.
func stream[T any](ctx context.Context, scope *credentials.Scope, s *State, each walk[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ld := loader{scope: scope, version: s.version, damaged: map[string]error{}}
		state, started := s, false
		err := ctx.Err()
		for attempt := 1; err == nil; attempt++ {
			err = each(state, ctx, scope, func(item T) error {
				started = true
				if !yield(item, nil) {
					return errStop
				}
				return nil
			})
			if err == nil || errors.Is(err, errStop) {
				return
			}
			if !started && attempt < loadAttempts {
				state, err = ld.reload(ctx, state, err)
			}
		}
		var none T
		yield(none, err)
	}
}

// reload loads the version of s again, if that can mend the failure to read its checkpoint.
func (ld loader) reload(ctx context.Context, s *State, failure error) (*State, error) {
	switch {
	case IsOvertaken(failure):
	case errors.Is(failure, ErrCorrupt) && !errors.Is(failure, errDisagrees):
		ld.damaged[s.checkpoint.parts[0].name] = failure
	default:
		return nil, failure
	}
	again, err := ld.load(ctx)
	if err == nil && !again.sameTable(s) {
		return nil, replaced(ld.scope)
	}
	return again, err
}

// changes is the net effect of the commits after a checkpoint.
type changes struct {
	// adds has every path that was added, with its live add or nil. A path is
	// live under one deletion vector at most.
	adds map[string]*action.Add
	// removes has the files whose last action is a remove.
	removes map[action.Key]*action.Remove
}

func (s *State) changes() changes {
	c := changes{adds: map[string]*action.Add{}, removes: map[action.Key]*action.Remove{}}
	for commit := range s.commits() {
		for _, remove := range commit.Removes {
			key := remove.Key()
			c.removes[key] = remove
			if c.isLive(key) {
				c.adds[key.Path] = nil
			}
		}
		for _, add := range commit.Adds {
			key := add.Key()
			c.adds[key.Path] = add
			delete(c.removes, key)
		}
	}
	return c
}

func (c changes) isLive(key action.Key) bool {
	add := c.adds[key.Path]
	return add != nil && add.DeletionVector.ID() == key.Vector
}

// spares reports whether an add of the checkpoint still stands.
func (c changes) spares(add *action.Add) bool {
	if len(c.adds)+len(c.removes) == 0 {
		return true
	}
	key := add.Key()
	_, added := c.adds[key.Path]
	return !added && c.removes[key] == nil
}

func (s *State) eachFile(ctx context.Context, scope *credentials.Scope, visit func(*action.Add) error) error {
	later := s.changes()
	count, compare := s.pendingCheck.start()
	err := s.checkpoint.eachFileAction(ctx, scope, addKind, func(a action.Action) error {
		if count(a.Add); !later.spares(a.Add) {
			return nil
		}
		return visit(a.Add)
	})
	if err == nil {
		err = compare()
	}
	if err != nil {
		return err
	}
	for commit := range s.commits() {
		for _, add := range commit.Adds {
			if path := add.Key().Path; later.adds[path] == add {
				delete(later.adds, path) // a restore may commit the same value twice
				if err := visit(add); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *State) eachTombstone(ctx context.Context, scope *credentials.Scope, visit func(*action.Remove) error) error {
	later, base, cut := s.changes(), s.checkpoint, s.Cut()
	if s.CheckpointVersion() < cut {
		base = nil
	}
	for e := s.tail; e != nil; e = e.previous {
		for i := 0; e.last < cut && i < len(e.Removes); i++ {
			if key := e.Removes[i].Key(); later.removes[key] == e.Removes[i] {
				delete(later.removes, key)
			}
		}
	}
	added := map[action.Key]bool{}
	for commit := range s.commits() {
		for _, add := range commit.Adds {
			added[add.Key()] = true
		}
	}
	err := base.eachFileAction(ctx, scope, removeKind, func(a action.Action) error {
		if key := a.Remove.Key(); added[key] || later.removes[key] != nil {
			return nil
		}
		return visit(a.Remove)
	})
	if err != nil {
		return err
	}
	for commit := range s.commits() {
		for _, remove := range commit.Removes {
			if key := remove.Key(); later.removes[key] == remove {
				delete(later.removes, key)
				if err := visit(remove); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
