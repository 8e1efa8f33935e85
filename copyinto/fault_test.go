package copyinto_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage/storagetest"
)

// A mishap decides the fate of a storage call, given how many calls have
// passed since the chosen one: negative before it, zero for the call itself.
type mishap struct {
	decide func(since int, cancel func()) storagetest.Fault
	// cleansUp is false if the store stays down, so that nothing can be deleted.
	cleansUp bool
}

func once(fault storagetest.Fault) mishap {
	return mishap{cleansUp: true, decide: func(since int, _ func()) storagetest.Fault {
		if since == 0 {
			return fault
		}
		return storagetest.Pass
	}}
}

var mishaps = map[string]mishap{
	"request lost": once(storagetest.FailBefore),
	"reply lost":   once(storagetest.FailAfter),
	"cancelled": {cleansUp: true, decide: func(since int, cancel func()) storagetest.Fault {
		if since == 0 {
			cancel()
		}
		return storagetest.Pass
	}},
	"store goes down": {decide: func(since int, _ func()) storagetest.Fault {
		switch {
		case since < 0:
			return storagetest.Pass
		case since == 0:
			return storagetest.FailAfter
		}
		return storagetest.FailBefore
	}},
}

func TestEveryStorageCallFailsInTurn(t *testing.T) {
	for name, m := range mishaps {
		for _, existing := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, table exists %v", name, existing), func(t *testing.T) {
				t.Parallel()
				call := 0
				for loadWithMishap(t, m, call, existing) {
					call++
				}
				if call < 10 {
					t.Fatalf("a load made only %d calls", call)
				}
			})
		}
	}
}

// loadWithMishap reports whether the load got as far as the chosen call.
func loadWithMishap(t *testing.T, m mishap, call int, existing bool) bool {
	l, probed, probe := newLake(t)
	opts := &copyinto.LoadOptions{PartitionBy: []string{"name"}}
	l.put("in/a.csv", 1, 2)
	if existing {
		l.load("in", opts)
	}
	l.put("in/b.csv", 3, 4)
	l.put("in/c.csv", 5)
	oldIDs, oldFiles := l.ids(), l.stored("")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	probe.Inject(func(c storagetest.Call) storagetest.Fault { return m.decide(c.Index-call, cancel) })
	_, err := probed.try(ctx, "in", opts)

	what := fmt.Sprintf("after call %d of %v gave %v", call, probe.Calls(), err)
	switch {
	case err == nil:
		same(t, "ids "+what, l.ids(), idText(1, 2, 3, 4, 5))
	case errors.Is(err, delta.ErrOutcomeUnknown):
		if ids := l.ids(); !slices.Equal(ids, oldIDs) {
			same(t, "ids "+what, ids, idText(1, 2, 3, 4, 5))
		}
	default:
		same(t, "ids "+what, l.ids(), oldIDs)
		// Version 0, an empty table, is a commit of its own and may have landed.
		left := slices.DeleteFunc(l.stored(""), func(name string) bool {
			return slices.Contains(oldFiles, name) || strings.HasPrefix(name, "t/_delta_log/00000000000000000000.")
		})
		if m.cleansUp && len(left) > 0 {
			t.Fatalf("%v left %s", left, what)
		}
	}

	l.load("in", opts)
	same(t, "ids from a rerun "+what, l.ids(), idText(1, 2, 3, 4, 5))
	same(t, "a second rerun commits "+what, l.load("in", opts).Committed, false)
	return len(probe.Calls()) > call
}

func TestUnknownOutcomeKeepsWhatTheCommitNames(t *testing.T) {
	l, probed, probe := newLake(t)
	l.put("in/a.csv", 1)
	l.load("in", nil)
	l.put("in/b.csv", 2)

	// Only reads of the log fail, so a wrong clean-up would get through.
	var landed atomic.Bool
	probe.Inject(func(c storagetest.Call) storagetest.Fault {
		switch {
		case !inLog(c):
			return storagetest.Pass
		case landed.Load():
			return storagetest.FailBefore
		case c.Op == "PutIfAbsent":
			landed.Store(true)
			return storagetest.FailAfter
		}
		return storagetest.Pass
	})
	if _, err := probed.try(t.Context(), "in", nil); !errors.Is(err, delta.ErrOutcomeUnknown) {
		t.Fatalf("got %v", err)
	}
	same(t, "statuses", statuses(l.load("in", nil)), "a.csv already loaded, b.csv already loaded")
	l.holds(1, 2)
}

func inLog(c storagetest.Call) bool { return strings.Contains(c.Location.Path(), "_delta_log") }
