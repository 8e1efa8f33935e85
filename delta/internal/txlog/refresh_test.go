package txlog

import (
	"slices"
	"testing"
	"time"
)

func (t *table) refresh(s *State) *State {
	t.Helper()
	next, err := s.Refresh(t.Context(), t.scope)
	check(t, err)
	return next
}

func TestRefreshReadsOnlyNewCommits(t *testing.T) {
	tbl := newTable(t).grow(50)
	s := tbl.latest()
	same(t, tbl.calls(func() { tbl.refresh(s) }), []string{"List _delta_log"})
	same(t, tbl.calls(func() { tbl.refresh(tbl.state) }), []string{"Get 50.json", "List _delta_log"})

	tbl.grow(52)
	calls := tbl.calls(func() { s = tbl.refresh(s) })
	same(t, calls, []string{"Get 51.json", "Get 52.json", "List _delta_log"})
	commits, ok := s.Since(50)
	same(t, ok, true)
	same(t, []string{commits[0].Adds[0].Path, commits[1].Adds[0].Path}, []string{"f51", "f52"})
}

func TestLocalLogIsListedOnceAMinute(t *testing.T) {
	tbl := newLocalTable(t).grow(1)
	s := tbl.latest()
	tbl.grow(2)
	same(t, tbl.calls(func() { s = tbl.refresh(s) }), []string{"Get 1.json", "Get 2.crc", "Get 2.json", "Get 3.json", "Stat 4.json"})
	same(t, s.Version(), 2)

	s.listed = s.listed.Add(-probeWindow - time.Second)
	same(t, tbl.calls(func() { s = tbl.refresh(s) }), []string{"Get 2.json", "List _delta_log"})
	same(t, slices.Contains(tbl.calls(func() { tbl.refresh(s) }), "List _delta_log"), false)
}

func TestStaleStateCannotWinACleanedUpVersion(t *testing.T) {
	onBothStores(t, func(t *testing.T, tbl *table) {
		stale := tbl.grow(1).latest()
		tbl.grow(5).checkpoint().grow(6)
		tbl.remove(commitName(2)) // a batch delete keeps no order
		same(t, tbl.refresh(stale).Version(), 6)

		tbl.cleanUp(5)
		s := tbl.refresh(stale)
		same(t, s.Version(), 6)
		_, ok := s.Since(1)
		same(t, ok, false)
	})
}

func TestRefreshReportsAGap(t *testing.T) {
	onBothStores(t, func(t *testing.T, tbl *table) {
		s := tbl.grow(1).latest()
		tbl.grow(3).remove(commitName(2))
		_, err := s.Refresh(t.Context(), tbl.scope)
		wantError(t, err, ErrCorrupt, commitName(2))
	})
}

func TestRefreshFromACheckpointAlone(t *testing.T) {
	onBothStores(t, func(t *testing.T, tbl *table) {
		tbl.grow(1).checkpoint().remove(commitName(0), commitName(1))
		s := tbl.refresh(tbl.latest())
		tbl.grow(2)
		same(t, tbl.paths(tbl.refresh(s)), "f1 f2")
	})
}

func TestRecreatedTableIsAnotherLog(t *testing.T) {
	onBothStores(t, func(t *testing.T, tbl *table) {
		tbl.grow(2)
		old := []*State{tbl.state, tbl.latest(), tbl.checkpoint().latest()}
		tbl.cleanUp(3)
		tbl.remove(hintName)
		for _, s := range old {
			_, err := s.Refresh(t.Context(), tbl.scope)
			wantError(t, err, ErrNoTable)
		}
		tbl.state = Empty()
		for version := range int64(4) {
			tbl.grow(version)
			for _, s := range old {
				_, err := s.Refresh(t.Context(), tbl.scope)
				wantError(t, err, ErrReplaced)
				_, err = s.WriteCheckpoint(t.Context(), tbl.scope, CheckpointOptions{})
				wantError(t, err, ErrReplaced)
			}
		}
	})
}

func TestLongLivedReaderMovesToNewerCheckpoints(t *testing.T) {
	tbl := newTable(t).grow(0)
	s := tbl.latest()
	tbl.grow(10).checkpoint()
	s = tbl.refresh(s)
	same(t, s.CheckpointVersion(), -1)
	tbl.grow(maxTail + 10).checkpoint()
	same(t, tbl.refresh(s).CheckpointVersion(), maxTail+10)
}
