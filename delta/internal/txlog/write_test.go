package txlog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func TestRacingWritersLoseNothing(t *testing.T) {
	const writers, commits = 4, 5
	onBothStores(t, func(t *testing.T, tbl *table) {
		start := tbl.grow(0).state
		errs := make([]error, writers)
		var group sync.WaitGroup
		for w := range writers {
			group.Go(func() { errs[w] = tbl.appendAll(start, fmt.Sprint("w", w), commits) })
		}
		group.Wait()
		check(t, errors.Join(errs...))
		s := tbl.latest()
		same(t, s.Version(), writers*commits)
		same(t, len(strings.Fields(tbl.paths(s))), writers*commits)
	})
}

// appendAll commits and checkpoints as a writer does.
func (t *table) appendAll(s *State, name string, commits int) (err error) {
	for done := 0; done < commits; {
		if s, err = s.Refresh(t.Context(), t.scope); err != nil {
			return err
		}
		if s, err = s.WriteCheckpoint(t.Context(), t.scope, CheckpointOptions{}); err != nil {
			return err
		}
		c := adding(fmt.Sprint(name, "-", done))
		if err := Write(t.Context(), t.scope, s.Version()+1, c); err == nil {
			s, done = s.Apply(c), done+1
		} else if !errors.Is(err, ErrVersionTaken) {
			return err
		}
	}
	return nil
}

func TestWriteAfterUnclearFailures(t *testing.T) {
	const pass, before, after = storagetest.Pass, storagetest.FailBefore, storagetest.FailAfter
	cases := []struct {
		name   string
		local  bool
		rival  bool
		faults []storagetest.Fault // put, read back, put, ...; the last two repeat
		want   error
		files  string
	}{
		{name: "reply lost", faults: []storagetest.Fault{after, pass}, files: "ours"},
		{name: "resend finds our own commit", faults: []storagetest.Fault{after, before, pass, pass}, files: "ours"},
		{name: "request lost", faults: []storagetest.Fault{before, pass, pass, pass}, files: "ours"},
		{name: "every request lost", faults: []storagetest.Fault{before, pass}, want: ErrOutcomeUnknown},
		{name: "landed, but cannot be read", faults: []storagetest.Fault{after, before}, want: ErrOutcomeUnknown, files: "ours"},
		{name: "rival", rival: true, faults: []storagetest.Fault{pass, pass}, want: ErrVersionTaken, files: "f1"},
		{name: "rival, reply lost", rival: true, faults: []storagetest.Fault{after, pass}, want: ErrVersionTaken, files: "f1"},
		{name: "local failure", local: true, faults: []storagetest.Fault{before, pass}, want: storagetest.ErrInjected},
		{name: "local failure after the link", local: true, faults: []storagetest.Fault{after, pass}, want: ErrOutcomeUnknown, files: "ours"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			tbl := newTable(t)
			if c.local {
				tbl = newLocalTable(t)
			}
			if tbl.grow(0); c.rival {
				tbl.grow(1)
			}
			tbl.store.Reset()
			tbl.store.Inject(func(call storagetest.Call) storagetest.Fault {
				return c.faults[min(call.Index, len(c.faults)-2+call.Index%2)]
			})
			err := Write(t.Context(), tbl.scope, 1, adding("ours"))
			wantError(t, err, c.want)
			same(t, errors.Is(err, ErrOutcomeUnknown), errors.Is(c.want, ErrOutcomeUnknown))
			tbl.store.Reset()
			same(t, tbl.paths(tbl.latest()), c.files)
		})
	}
}

func TestWriteCancelledInFlight(t *testing.T) {
	for landed, want := range map[bool]error{true: nil, false: ErrOutcomeUnknown} {
		tbl, c := newTable(t).grow(0), adding("ours")
		ctx, cancel := context.WithCancel(t.Context())
		tbl.store.Inject(func(storagetest.Call) storagetest.Fault {
			if tbl.store.Inject(nil); landed {
				tbl.put(commitName(1), string(must(c.Encode())))
			}
			cancel()
			return storagetest.Pass
		})
		err := Write(ctx, tbl.scope, 1, c)
		wantError(t, err, want)
		same(t, errors.Is(err, context.Canceled), false)
	}
}

// refusing is a store whose server refuses the last try of each put.
type refusing struct {
	storage.Store
	landed, unreadable bool
}

func (s refusing) PutIfAbsent(ctx context.Context, loc storage.Location, data []byte) error {
	if s.landed {
		return errors.Join(fs.ErrPermission, s.Store.PutIfAbsent(ctx, loc, data))
	}
	return fs.ErrPermission
}

func (s refusing) Get(ctx context.Context, obj storage.Object, offset, length int64) (io.ReadCloser, error) {
	if s.unreadable {
		return nil, fs.ErrPermission
	}
	return s.Store.Get(ctx, obj, offset, length)
}

func TestWriteRefusedByTheServer(t *testing.T) {
	for store, want := range map[refusing]error{
		{}:                               fs.ErrPermission,
		{landed: true}:                   nil,
		{landed: true, unreadable: true}: ErrOutcomeUnknown,
	} {
		tbl := newTable(t).grow(0)
		store.Store = tbl.store
		wantError(t, Write(t.Context(), credentials.Allow(store, tbl.scope.Location()), 1, adding("ours")), want)
	}
}

func TestSureFailuresTouchNothing(t *testing.T) {
	tbl := newTable(t).grow(0)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	refuse := func(_ context.Context, req credentials.Request) (credentials.Grant, error) {
		return credentials.Grant{}, &credentials.DeniedError{Request: req}
	}
	denied := credentials.NewScope(credentials.AuthorizerFunc(refuse), "", tbl.scope.Location())
	same(t, tbl.calls(func() {
		wantError(t, Write(cancelled, tbl.scope, 1, adding("f")), context.Canceled)
		wantError(t, Write(t.Context(), denied, 1, adding("f")), fs.ErrPermission)
		for _, c := range []*action.Commit{adding("f", "f"), {Adds: adding("f").Adds}} {
			if Write(t.Context(), tbl.scope, 1, c) == nil {
				t.Errorf("wrote %+v", c)
			}
		}
	}), nil)
}
