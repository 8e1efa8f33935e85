package delta_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func commitName(version int64) string { return fmt.Sprintf("_delta_log/%020d.json", version) }

// wantDamage checks that neither a scan nor a vacuum passes, and that no file is lost.
func wantDamage(t *testing.T, old *delta.Table) {
	t.Helper()
	before := len(filesIn(t, old.Scope(), ""))
	table, err := delta.Open(t.Context(), old.Scope(), nil)
	if err == nil {
		_, err = drainScan(latest(t, table).Scan(t.Context(), nil))
	}
	for _, err := range []error{err, errorOf(old.Vacuum(t.Context(), vacuumAtOnce))} {
		if wantMessage(t, err, ".crc"); !errors.Is(err, delta.ErrCorrupt) {
			t.Errorf("got %v, want damage", err)
		}
	}
	if after := len(filesIn(t, old.Scope(), "")); after != before {
		t.Errorf("%d of %d files are left", after, before)
	}
}

func TestACommitCutAtAnyLineIsDamage(t *testing.T) {
	for name, change := range map[string]func(*delta.Table) error{
		"optimize": func(table *delta.Table) error { return errorOf(table.Optimize(t.Context(), nil)) },
		"vector":   func(table *delta.Table) error { return errorOf(table.Delete(t.Context(), "x = 1")) },
		"property": func(table *delta.Table) error {
			return errorOf(table.SetProperties(t.Context(), map[string]string{"a": "b"}))
		},
		"protocol": func(table *delta.Table) error { return errorOf(table.EnableFeature(t.Context(), "timestampNtz")) },
	} {
		for _, later := range []string{"nothing", "an append", "a commit with no checksum"} {
			t.Run(name+" then "+later, func(t *testing.T) {
				scope, _ := memoryScope(t)
				table := create(t, scope, "x int", enabled("enableDeletionVectors", "enableChangeDataFeed"))
				appendRows(t, table, numberedRows(0, 3))
				ok(table.Checkpoint(t.Context()))(t)
				appendRows(t, table, numberedRows(3, 6))
				must(t, change(table))
				if later != "nothing" {
					appendRows(t, table, numberedRows(6, 7))
				}
				if later == "a commit with no checksum" {
					must(t, scope.Delete(t.Context(), fmt.Sprintf("_delta_log/%020d.crc", 4)))
				}
				lines := bytes.SplitAfter(ok(scope.ReadFile(t.Context(), commitName(3)))(t), []byte("\n"))
				for kept := 1; kept < len(lines)-1 && (name != "protocol" || kept == 1); kept++ { // its metadata is the same
					must(t, scope.Put(t.Context(), commitName(3), bytes.Join(lines[:kept], nil)))
					wantDamage(t, table)
				}
			})
		}
	}
}

func TestALostLastCommitIsDamage(t *testing.T) {
	table := create(t, credentials.Local(t.TempDir()), "x int", nil)
	appendRows(t, table, numberedRows(0, 3))
	must(t, table.Scope().Delete(t.Context(), commitName(1)))
	wantDamage(t, table)
}

func TestALargeTableIsHeldToItsChecksumAsItsFilesAreListed(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "x int, y int", &delta.CreateOptions{PartitionBy: []string{"x"}})
	appendRows(t, table, numberedRows(0, 1001))
	ok(table.Checkpoint(t.Context()))(t)
	follower := ok(delta.Open(t.Context(), scope, nil))(t)
	appendRows(t, table, numberedRows(0, 2))
	whole := bytes.TrimSpace(ok(scope.ReadFile(t.Context(), commitName(2)))(t))
	must(t, scope.Put(t.Context(), commitName(2), whole[:bytes.LastIndexByte(whole, '\n')]))
	appendRows(t, ok(delta.Open(t.Context(), scope, nil))(t), numberedRows(0, 1))
	wantDamage(t, table)
	wantMessage(t, errorOf(follower.Delete(t.Context(), "x = 0")), "1003 files")
	wantMessage(t, errorOf(follower.Checkpoint(t.Context())), ".crc")
}

func TestAChecksumThatSaysNothingIsPassedOver(t *testing.T) {
	for _, content := range []string{``, `{"numFi`, `{}`, `{"numFiles":9,"tableSizeBytes":9,"metadata":{"id":"another"}}`} {
		scope, _ := memoryScope(t)
		appendRows(t, create(t, scope, "x int", nil), `{"x":1}`)
		must(t, scope.Put(t.Context(), fmt.Sprintf("_delta_log/%020d.crc", 1), []byte(content)))
		wantRows(t, latest(t, ok(delta.Open(t.Context(), scope, nil))(t)), nil, `{"x":1}`)
	}
}
