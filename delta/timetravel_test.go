package delta_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
)

func atMillis(millis int64) time.Time { return time.UnixMilli(1_700_000_000_000 + millis).UTC() }

// wantVersionsAsOf takes the version for each time, or -1 for an error.
func wantVersionsAsOf(t *testing.T, table *delta.Table, want map[int64]int64) {
	t.Helper()
	for millis, version := range want {
		snapshot, err := table.SnapshotAsOf(t.Context(), atMillis(millis))
		if version < 0 {
			wantMessage(t, err, "before the earliest version")
		} else if got := ok(snapshot, err)(t).Version(); got != version {
			t.Errorf("at %d ms: version %d, want %d", millis, got, version)
		}
	}
}

func wantHistoryToTravel(t *testing.T, table *delta.Table) {
	t.Helper()
	for commit, err := range table.History(t.Context()) {
		must(t, err)
		if got := ok(table.SnapshotAsOf(t.Context(), commit.Timestamp))(t).Version(); got != commit.Version {
			t.Errorf("the time of version %d gives version %d", commit.Version, got)
		}
	}
}

func TestTimeTravelByFileTimes(t *testing.T) {
	h := newHandLog(t, "x int", nil)
	h.date(0, atMillis(100))
	for i, millis := range []int64{200, 200, 150, 300} { // a tie, and a clock that went back
		h.add(h.file(numberedRows(i, i+1)))
		h.date(h.version, atMillis(millis).Add(time.Microsecond))
	}
	wantVersionsAsOf(t, h.open(), map[int64]int64{99: -1, 100: 0, 199: 0, 200: 1, 201: 2, 202: 3, 299: 3, 300: 4, 1e9: 4})
	wantHistoryToTravel(t, h.open())
	wantRows(t, ok(h.open().SnapshotAsOf(t.Context(), atMillis(201)))(t), nil, numberedRows(0, 2))
}

func TestInCommitTimestampsTurnedOnMidway(t *testing.T) {
	h := newHandLog(t, "x int", nil)
	h.add(h.file(`{"x":1}`))
	stamped := func(millis int64) *action.CommitInfo {
		return &action.CommitInfo{InCommitTimestamp: new(atMillis(millis).UnixMilli())}
	}
	h.commit(action.Commit{Info: stamped(300), Protocol: protocolWith("inCommitTimestamp"), Metadata: h.changed(
		"delta.enableInCommitTimestamps", "true",
		"delta.inCommitTimestampEnablementVersion", "2",
		"delta.inCommitTimestampEnablementTimestamp", "1700000000300")})
	h.commit(action.Commit{Info: stamped(400)})
	h.commit(action.Commit{Info: stamped(500)})
	for version, millis := range []int64{100, 200, 9000, 50, 7000} {
		h.date(int64(version), atMillis(millis))
	}
	wantVersionsAsOf(t, h.open(), map[int64]int64{99: -1, 100: 0, 200: 1, 299: 1, 300: 2, 399: 2, 400: 3, 500: 4, 8000: 4})
	wantHistoryToTravel(t, h.open())

	// A copy of the table has new file times, and keeps the in-commit ones.
	h.date(0, atMillis(10_000))
	h.date(1, atMillis(10_001))
	wantVersionsAsOf(t, h.open(), map[int64]int64{299: -1, 300: 2, 450: 3, 10_000: 4})

	// Turning them off leaves the times that the commits recorded.
	h.commit(action.Commit{Metadata: h.changed("delta.enableInCommitTimestamps", "false")})
	for version, millis := range []int64{100, 200, 310, 410, 510, 600} {
		h.date(int64(version), atMillis(millis))
	}
	wantHistoryToTravel(t, h.open())
}

func TestCleanedUpVersionsGiveTheEarliestLeft(t *testing.T) {
	h := newHandLog(t, "x int", &delta.CreateOptions{Properties: map[string]string{"delta.checkpointInterval": "3", "delta.enableChangeDataFeed": "true"}})
	for i := range 4 {
		appendRows(t, h.open(), numberedRows(i, i+1))
		h.date(int64(i+1), atMillis(int64(i+1)*100))
	}
	must(t, os.Remove(h.logPath(0)))
	table := h.open()
	for _, version := range []int64{-1, 0, 2, 5} {
		for _, err := range []error{errorOf(table.SnapshotAt(t.Context(), version)), errorOf(table.Changes(t.Context(), version, -1, nil))} {
			if got, is := errors.AsType[*delta.VersionError](err); !is || *got != (delta.VersionError{Version: version, Earliest: 3, Latest: 4}) {
				t.Errorf("version %d: got %v", version, err)
			}
		}
	}
	wantMessage(t, errorOf(table.SnapshotAsOf(t.Context(), atMillis(250))), "3, of 2023-11-14T22:13:20.3Z")
	wantRows(t, ok(table.SnapshotAsOf(t.Context(), atMillis(300)))(t), nil, numberedRows(0, 3))
}
