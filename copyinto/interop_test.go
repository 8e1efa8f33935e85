package copyinto_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/test/testenv"
)

const maintain = `
import sys
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

path = sys.argv[1]
schema = DeltaTable(path).to_pyarrow_table().schema
write_deltalake(path, pa.table({"id": [100], "name": ["theirs"]}, schema=schema), mode="append")
table = DeltaTable(path)
table.optimize.compact()
table.create_checkpoint()
table.cleanup_metadata()
table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True)
print(*sorted(DeltaTable(path).to_pyarrow_table()["id"].to_pylist()))
`

func TestLedgerSurvivesDeltaRS(t *testing.T) {
	dir := t.TempDir()
	l := lake{t, credentials.Local(dir)}
	opts := &copyinto.LoadOptions{Properties: map[string]string{
		"delta.logRetentionDuration":            "interval 0 seconds",
		"delta.setTransactionRetentionDuration": "interval 0 seconds",
	}}
	for id := range 4 {
		l.put(fmt.Sprintf("in/%d.csv", id), id)
		l.load("in", opts)
	}

	theirs := testenv.Python(t, maintain, filepath.Join(dir, "t"))
	same(t, "the ids that delta-rs reads", strings.TrimSpace(theirs), "0 1 2 3 100")
	same(t, "the last load's log entry", l.stored("00000000000000000004.json"), nil)
	same(t, "data files after VACUUM", len(l.stored(".parquet"))-len(l.stored(".checkpoint.parquet")), 1)

	same(t, "a rerun commits", l.load("in", opts).Committed, false)
	l.put("in/4.csv", 4)
	same(t, "rows of a new file", l.load("in", opts).Rows, 1)
	l.holds(0, 1, 2, 3, 4, 100)
}

func TestLedgerSurvivesCheckpoints(t *testing.T) {
	l, _, _ := newLake(t)
	opts := &copyinto.LoadOptions{Properties: map[string]string{
		"delta.checkpointInterval":              "2",
		"delta.setTransactionRetentionDuration": "interval 0 seconds",
	}}
	for id := range 4 {
		l.put(fmt.Sprintf("in/%d.csv", id), id)
		same(t, "rows", l.load("in", opts).Rows, 1)
	}
	same(t, "checkpoints", len(l.stored(".checkpoint.parquet")), 2)
	check(t, l.root.Delete(t.Context(), l.stored(".json")[:4]...))
	same(t, "a rerun commits", l.load("in", opts).Committed, false)
	l.holds(0, 1, 2, 3)
}
