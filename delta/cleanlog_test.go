package delta_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/storage/storagetest"
)

func logName(version int, suffix string) string {
	return fmt.Sprintf("_delta_log/%020d.%s", version, suffix)
}

// agedLog has commits 0 to 7 of 40 days ago, with checkpoints at 3 and 6, and a new commit 8.
func agedLog(t *testing.T, properties map[string]string) (*delta.Table, string) {
	dir := t.TempDir()
	properties["delta.checkpointInterval"] = "3"
	table := create(t, credentials.Local(dir), "id bigint", &delta.CreateOptions{Properties: properties})
	for i := range 7 {
		appendRows(t, table.Once("job", int64(i)), `{"id":1}`)
	}
	backdate(t, dir, 40*oneDay)
	appendRows(t, table, `{"id":1}`)
	return ok(delta.Open(t.Context(), table.Scope(), nil))(t), dir
}

func wantLogFrom(t *testing.T, table *delta.Table, version int) {
	t.Helper()
	if first := filesIn(t, table.Scope(), "")[0]; !strings.HasPrefix(first, logName(version, "")) {
		t.Errorf("the log starts with %s, want version %d", first, version)
	}
	if lines, _ := scanLines(t, ok(table.SnapshotAt(t.Context(), int64(version)))(t), nil); len(lines) != version {
		t.Errorf("version %d has %d rows", version, len(lines))
	}
	ok(table.Scope().Stat(t.Context(), logName(version, "json")))(t)
}

func TestCleanLogKeepsTheCheckpointBeforeTheCutOff(t *testing.T) {
	table, dir := agedLog(t, map[string]string{})
	compaction := logName(6, fmt.Sprintf("%020d.compacted.json", 7))
	for _, name := range []string{compaction, "_delta_log/_sidecars/old.parquet", "_delta_log/_sidecars/new.parquet"} {
		must(t, table.Scope().Put(t.Context(), name, nil))
	}
	backdate(t, filepath.Join(dir, "_delta_log/_sidecars/old.parquet"), 40*oneDay)
	before := filesIn(t, table.Scope(), "")
	result := ok(table.CleanLog(t.Context()))(t)
	wantLogFrom(t, table, 6)
	after := filesIn(t, table.Scope(), "")
	if int(result.Files) != len(before)-len(after) || slices.Contains(after, compaction) ||
		len(filesIn(t, table.Scope(), "old.parquet")) != 0 || len(filesIn(t, table.Scope(), "new.parquet")) != 1 {
		t.Errorf("got %+v, which left %q", result, after)
	}
	if replay := appendRows(t, ok(delta.Open(t.Context(), table.Scope(), nil))(t).Once("job", 6), `{"id":1}`); !replay.Replayed {
		t.Error("the application's version was lost")
	}
}

func TestCleanLogKeepsTheSidecarsOfCheckpoints(t *testing.T) {
	table, dir := agedLog(t, map[string]string{})
	scope, first := table.Scope(), readCommit(t, table, 0)
	sidecar := ok(scope.ReadFile(t.Context(), logName(6, "checkpoint.parquet")))(t)
	top := append(ok((&action.Commit{Protocol: first.Protocol, Metadata: first.Metadata}).Encode())(t),
		fmt.Sprintf(`{"checkpointMetadata":{"version":6}}`+"\n"+`{"sidecar":{"path":"s.parquet","sizeInBytes":%d,"modificationTime":1}}`, len(sidecar))...)
	must(t, errors.Join(scope.Put(t.Context(), "_delta_log/_sidecars/s.parquet", sidecar), scope.Delete(t.Context(), logName(6, "checkpoint.parquet")),
		scope.Put(t.Context(), logName(6, "checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"), top)))
	backdate(t, dir, 40*oneDay)
	ok(table.CleanLog(t.Context()))(t)
	wantLogFrom(t, table, 6)
}

func TestCleanLogNeedsASoundCheckpoint(t *testing.T) {
	table, _ := agedLog(t, map[string]string{})
	must(t, table.Scope().Put(t.Context(), logName(6, "checkpoint.parquet"), []byte("damaged")))
	ok(table.CleanLog(t.Context()))(t)
	wantLogFrom(t, table, 3)

	table, _ = agedLog(t, map[string]string{})
	must(t, table.Scope().Delete(t.Context(), logName(3, "checkpoint.parquet"), logName(6, "checkpoint.parquet")))
	ok(table.CleanLog(t.Context()))(t)
	wantLogFrom(t, table, 0)
}

func TestCheckpointsCleanTheLogAsTheTableSays(t *testing.T) {
	for _, c := range []struct {
		key, value string
		first      int
	}{{"mine", "x", 6}, {"delta.enableExpiredLogCleanup", "false", 0}, {"delta.logRetentionDuration", "50 days", 0}, {"delta.logRetentionDuration", "0 days", 6}} {
		table, _ := agedLog(t, map[string]string{c.key: c.value})
		appendRows(t, table, `{"id":1}`)
		wantLogFrom(t, table, c.first)
	}
}

// wantChecksumsTrue compares each checksum file with the files of its version.
func wantChecksumsTrue(t *testing.T, table *delta.Table) (versions []int64) {
	t.Helper()
	for _, name := range filesIn(t, table.Scope(), ".crc") {
		var version int64
		ok(fmt.Sscanf(name, "_delta_log/%20d", &version))(t)
		var got struct {
			NumFiles, TableSizeBytes, NumMetadata, NumProtocol int64
			InCommitTimestampOpt                               *int64
			Metadata                                           action.Metadata
		}
		must(t, json.Unmarshal(ok(table.Scope().ReadFile(t.Context(), name))(t), &got))
		snapshot := ok(table.SnapshotAt(t.Context(), version))(t)
		var files, bytes int64
		for f, err := range snapshot.Files(t.Context()) {
			must(t, err)
			files, bytes = files+1, bytes+f.Size()
		}
		if got.NumFiles != files || got.TableSizeBytes != bytes || got.NumMetadata != 1 || got.NumProtocol != 1 || got.Metadata.ID != snapshot.ID() ||
			(got.InCommitTimestampOpt != nil) != (snapshot.Properties()["delta.enableInCommitTimestamps"] == "true") {
			t.Errorf("%s has %+v, want %d files of %d bytes", name, got, files, bytes)
		}
		versions = append(versions, version)
	}
	if len(versions) == 0 {
		t.Error("there is no checksum file")
	}
	return versions
}

func TestChecksumsAreTrueOrAbsent(t *testing.T) {
	scope, _ := memoryScope(t)
	opts := enabled("enableDeletionVectors")
	opts.Properties["delta.checkpointInterval"] = "7"
	table := create(t, scope, "id bigint", opts)
	appendRows(t, table, `{"id":1},{"id":2}`)
	appendRows(t, ok(delta.Open(t.Context(), scope, nil))(t), `{"id":3}`)
	ok(table.Delete(t.Context(), "id = 1"))(t)
	ok(table.SetProperties(t.Context(), map[string]string{"delta.enableRowTracking": "true"}))(t) // lists live files again
	appendRows(t, table, `{"id":4}`)
	ok(table.Optimize(t.Context(), nil))(t)
	appendRows(t, table, `{"id":5}`)
	ok(table.Restore(t.Context(), 1))(t)
	if got := wantChecksumsTrue(t, table); !slices.Equal(got, []int64{0, 1, 2, 3, 7, 8}) {
		t.Errorf("versions %v have checksums", got)
	}
	must(t, scope.Put(t.Context(), logName(9, "crc"), []byte("another's")))
	appendRows(t, table, `{"id":6}`)
	if data := ok(scope.ReadFile(t.Context(), logName(9, "crc")))(t); string(data) != "another's" {
		t.Errorf("it was overwritten with %s", data)
	}
}

func TestUpkeepAddsNoRequestsAsTheLogGrows(t *testing.T) {
	scope, probe := memoryScope(t)
	table := create(t, scope, "id bigint", nil)
	var decades []int
	for range 5 {
		probe.Reset()
		for range 10 {
			appendRows(t, table, `{"id":1}`)
		}
		lists := slices.DeleteFunc(probe.Calls(), func(c storagetest.Call) bool { return c.Op != "List" })
		if decades = append(decades, len(probe.Calls())); len(lists) > 30 { // those of the commits alone
			t.Fatalf("ten appends listed %d times", len(lists))
		}
	}
	if slices.Max(decades[2:]) > decades[1] {
		t.Errorf("requests for each ten appends: %v", decades)
	}
}
