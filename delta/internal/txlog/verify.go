package txlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
)

// A commit file that was cut at the end of a line is valid JSON, and only a version
// checksum shows the loss. Each checksum follows from the one before, so the newest
// speaks for all the commits up to it.
//
// Its definition is compared when the log is read. Its totals take a pass over the
// files, so for a large table they are compared during the first pass that is made.

// smallCheckpointRows is the size up to which totals are compared at once.
const smallCheckpointRows = 1000

// A pendingCheck is a checksum whose totals the log has yet to be held to.
type pendingCheck struct {
	sum    *checksum
	state  *State // of the checksum's version
	passed atomic.Bool
}

// followChecked is follow, and holds the log to the tail's checksum, if that is of
// the state's own version or one of the steps'.
func (s *State) followChecked(t tail) (*State, error) {
	steps, version := t.steps, t.summed
	n := slices.IndexFunc(steps, func(st step) bool { return st.last == version }) + 1
	then := *s.follow(steps[:n])
	if then.version != version || checkComplete(then.protocol, then.metadata) != nil {
		return s.follow(steps), nil
	}
	if sum := then.parseChecksum(t.checksum); sum != nil {
		then.pendingCheck = &pendingCheck{sum: sum, state: &then}
		if err := then.pendingCheck.compareDefinition(); err != nil {
			return nil, err
		}
	}
	return then.follow(steps[n:]), nil
}

// Verify holds the state to its newest checksum, unless [State.Files] has done so.
func (s *State) Verify(ctx context.Context, scope *credentials.Scope) (err error) {
	if s.pendingCheck != nil && !s.pendingCheck.passed.Load() {
		_, err = s.Tally(ctx, scope)
	}
	return err
}

// verifyIfCheap verifies a state whose files are few and in memory. Any other
// failure to read them is left to [State.Files], which may recover from it.
func (s *State) verifyIfCheap(ctx context.Context, scope *credentials.Scope) error {
	c := s.checkpoint
	if s.pendingCheck == nil || c != nil && (c.rows > smallCheckpointRows || c.parts[0].content == nil || len(c.sidecars) > 0) {
		return nil
	}
	if err := s.eachFile(ctx, scope, func(*action.Add) error { return nil }); errors.Is(err, errDisagrees) {
		return err
	}
	return nil
}

var errDisagrees = errors.New("the log disagrees with this checksum")

func (a *pendingCheck) disagree(format string, args ...any) error {
	return corrupt(checksumName(a.state.version), fmt.Errorf("%w: %s; a commit or checkpoint up to version %d was cut or changed. "+
		"Put it back from a copy or, if the log is known to be right, delete the checksum files from that commit on", errDisagrees, fmt.Sprintf(format, args...), a.state.version))
}

func (a *pendingCheck) compareDefinition() error {
	if p, own := a.sum.Protocol, a.state.protocol; p != nil && (p.MinReaderVersion != own.MinReaderVersion || p.MinWriterVersion != own.MinWriterVersion ||
		!sameSet(p.Normal().WriterFeatures, own.Normal().WriterFeatures)) {
		return a.disagree("it has another protocol")
	}
	if m, own := a.sum.Metadata, a.state.metadata; m != nil && (!sameJSON(m.SchemaString, own.SchemaString) ||
		!slices.Equal(m.PartitionColumns, own.PartitionColumns) || !maps.Equal(m.Configuration, own.Configuration)) {
		return a.disagree("it has other columns or properties")
	}
	return nil
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}

func sameJSON(a, b string) bool {
	var x, y any
	return a == b || json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && reflect.DeepEqual(x, y)
}

// start returns a function to call with each add of the checkpoint, and one that
// then compares the totals. Both do nothing for a pendingCheck that is nil or has passed.
func (a *pendingCheck) start() (count func(*action.Add), compare func() error) {
	if a == nil || a.passed.Load() {
		return func(*action.Add) {}, func() error { return nil }
	}
	var t Tally
	later := a.state.changes()
	count = func(add *action.Add) {
		if later.spares(add) {
			t.add(1, add.Size, add.DeletionVector)
		}
	}
	return count, func() error {
		for _, add := range later.adds {
			if add != nil {
				t.add(1, add.Size, add.DeletionVector)
			}
		}
		switch sum := a.sum; {
		case t.Totals != sum.Totals:
			return a.disagree("it gives %d files of %d bytes, and the checksum %d of %d", t.Files, t.Bytes, sum.Files, sum.Bytes)
		case sum.DeletedRows != nil && t.DeletedRows != *sum.DeletedRows:
			return a.disagree("its deletion vectors hold %d rows, and the checksum's %d", t.DeletedRows, *sum.DeletedRows)
		}
		a.passed.Store(true)
		return nil
	}
}

// checkEnd refuses a state that is the last of a listing in which a later version
// has a checksum. That is written after its commit, which has therefore been lost.
func (s *State) checkEnd(ctx context.Context, scope *credentials.Scope, l *listing) error {
	version := l.checksumUpTo(maxVersion)
	if version <= l.latest {
		return nil
	}
	sum, err := s.readChecksum(ctx, scope, version)
	if sum == nil {
		return err
	}
	// Reading a folder is not atomic, so the listing may have missed a new commit.
	if _, err = scope.Stat(ctx, commitName(version)); errors.Is(err, fs.ErrNotExist) {
		return corrupt(commitName(version), fmt.Errorf("%w, though its checksum is there. Put it back from a copy or, "+
			"to give that version up, delete %s", errMissing, checksumName(version)))
	}
	return err
}
