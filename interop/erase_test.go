package interop

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/internal/test/traces"
)

func TestOthersFollowAnErasure(t *testing.T) {
	for name, properties := range map[string]string{
		"classic":  "'delta.enableChangeDataFeed' = 'true'",
		"sidecars": "'delta.enableChangeDataFeed' = 'true', 'delta.checkpointPolicy' = 'v2', 'delta.enableInCommitTimestamps' = 'true'",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.sparkRuns("CREATE TABLE $table (id BIGINT, part STRING, n INT) USING delta PARTITIONED BY (part) TBLPROPERTIES (" + properties + ")")
			f.sparkRuns("INSERT INTO $table VALUES (1, 'SUBJECT', 10), (2, 'a', 20), (3, 'a', 30)")
			f.sparkRuns("UPDATE $table SET part = 'a' WHERE part = 'SUBJECT'")
			f.ask(spark, "checkpoint", "")
			f.open()
			r := ok(f.table.Erase(f.Context(), "id = 1"))(t)
			f.allRead("2 a 20, 3 a 30")
			f.sparkVerifies()
			for version := range r.EarliestVersion {
				for _, query := range []string{"SELECT * FROM $table VERSION AS OF %d", "SELECT count(*) FROM $table VERSION AS OF %d", "RESTORE $table TO VERSION AS OF %d"} {
					f.refused(failure(f.try(spark, "sql", fmt.Sprintf(query, version))), "versionWasErased")
				}
				for _, e := range []engine{spark, deltaRS} {
					f.refused(failure(f.try(e, "changes", fmt.Sprint(version))), "")
				}
				f.equal("delta-rs's error", testenv.Python(t, rustTravels, f.dir, fmt.Sprint(version)), "True\n")
			}
			f.equal("Spark's history", f.sql("DESCRIBE HISTORY $table LIMIT 4").text("operation"), "ERASE, ERASE CUT, ERASE END, UPDATE")
			f.othersWrite(2)
			f.ask(spark, "checkpoint", "")
			f.ask(spark, "changes", fmt.Sprint(r.EarliestVersion))
			if found := traces.InFolder(t, f.dir, "SUBJECT"); found != nil {
				t.Errorf("the value is still in %q", found)
			}
		})
	}
}

func failure(_ result, err error) error { return err }

const rustTravels = `
import sys
from deltalake import DeltaTable, QueryBuilder
try:
    print(QueryBuilder().register("t", DeltaTable(sys.argv[1], version=int(sys.argv[2]))).execute("SELECT * FROM t").read_all())
except Exception as error:
    print("versionWasErased" in str(error) or error)
`

// rustStalls opens the table, says so by a file, and appends once that file is gone.
const rustStalls = `
import os, sys, time, pyarrow as pa
from deltalake import DeltaTable, write_deltalake
stale = DeltaTable(sys.argv[1])
open(sys.argv[2], "w").close()
while os.path.exists(sys.argv[2]):
    time.sleep(0.01)
try:
    write_deltalake(stale, pa.table({"id": [3], "part": ["b"], "n": pa.array([30], pa.int32())}), mode="append")
    print(", 3 b 30", end="")
except Exception as error:
    assert "transaction" in str(error).lower(), error
`

func TestAStaleWriterTakesNoVersionBeforeAnErasure(t *testing.T) {
	f, signal := newFixture(t), filepath.Join(t.TempDir(), "opened")
	f.create(plain, nil)
	f.append(plain, "1 a 10, 2 a 20")
	var eraser errgroup.Group
	eraser.Go(func() error {
		for _, err := os.Stat(signal); err != nil && t.Context().Err() == nil; _, err = os.Stat(signal) {
			time.Sleep(10 * time.Millisecond)
		}
		_, err := f.table.Erase(t.Context(), "id = 1")
		return errors.Join(err, os.Remove(signal))
	})
	appended := testenv.Python(t, rustStalls, f.dir, signal)
	must(t, eraser.Wait())
	f.allRead("2 a 20" + appended)
}
