package interop

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
)

// age makes every file of the table older than the default retentions.
func (f *fixture) age() {
	f.Helper()
	must(f.T, filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		then := ok(entry.Info())(f.T).ModTime().AddDate(0, -2, 0)
		return os.Chtimes(path, then, then)
	}))
}

func TestOthersFollowMaintenance(t *testing.T) {
	const rows = "2 a 20, 3 b 30, 4 a 40, 5 b 50"
	f, ctx := newFixture(t), t.Context()
	f.create(plain, &delta.CreateOptions{PartitionBy: []string{"part"}, Properties: enabled(vectors)})
	f.append(plain, "1 a 10, 2 a 20, 3 b 30")
	f.append(plain, "4 a 40, 5 b 50")
	restorePoint := ok(f.table.Delete(ctx, "id = 1"))(t).Version

	for _, opts := range []*delta.OptimizeOptions{nil, {ZOrderBy: []string{"n", "id"}}} {
		if !ok(f.table.Optimize(ctx, opts))(t).Committed {
			t.Fatalf("Optimize(%v) did nothing", opts)
		}
		f.allRead(rows)
	}
	f.update("n", "0", "id > 3")
	f.did(f.table.Restore(ctx, restorePoint))
	f.allRead(rows)
	f.sparkVerifies()

	if len(ok(f.table.Vacuum(ctx, &delta.VacuumOptions{Retention: new(time.Duration), AllowShortRetention: true}))(t).Files) == 0 {
		t.Fatal("Vacuum deleted nothing")
	}
	f.allRead(rows)
	f.equal("Spark's history", f.sql("DESCRIBE HISTORY $table LIMIT 7").text("operation"),
		"DELETE, OPTIMIZE, OPTIMIZE, RESTORE, UPDATE, VACUUM END, VACUUM START")

	f.did(f.table.Checkpoint(ctx))
	f.age()
	f.append(plain, "6 a 60")
	if ok(f.table.CleanLog(ctx))(t).Files == 0 {
		t.Fatal("CleanLog deleted nothing")
	}
	f.sparkVerifies()
	f.sparkRuns("VACUUM $table RETAIN 0 HOURS")
	f.allRead(rows + ", 6 a 60")
	f.othersWrite(2)
}

// Without this, sparkVerifies might pass whatever Levee wrote.
func TestSparkRejectsAWrongChecksum(t *testing.T) {
	f := newFixture(t)
	f.create(plain, nil)
	f.append(plain, "1 a 10")
	path := filepath.Join(f.dir, "_delta_log", "00000000000000000001.crc")
	wrong := strings.Replace(string(ok(os.ReadFile(path))(t)), `"tableSizeBytes":`, `"tableSizeBytes":1`, 1)
	must(t, os.WriteFile(path, []byte(wrong), 0o600))
	_, err := f.try(spark, "verify", "")
	f.refused(err, "Table size")
}

// On a local disk, Hadoop keeps a checksum of its own beside each file that Spark writes.
func TestSparkReadsAReplacedLastCheckpoint(t *testing.T) {
	f := newFixture(t)
	f.create(plain, nil)
	f.ask(spark, "checkpoint", "")
	f.append(plain, "1 a 10")
	f.did(f.table.Checkpoint(t.Context()))
	f.ask(spark, "last checkpoint", "")
}

func TestOthersFollowConvert(t *testing.T) {
	f := newFixture(t)
	f.sparkRuns("CREATE TABLE folder USING parquet PARTITIONED BY (part) LOCATION '" + f.dir +
		"' AS SELECT * FROM VALUES (1L, 10, 'a'), (2L, 20, 'b:c'), (3L, 30, NULL) AS v(id, n, part)")
	f.sparkRuns("DROP TABLE folder")
	f.table = ok(delta.Convert(t.Context(), credentials.Local(f.dir), nil))(t).Table
	f.allRead("1 10 a, 2 20 b:c, 3 30 null")
	f.sparkVerifies()
	f.othersWrite(2)
}

func TestLedgerSurvivesSparksMaintenance(t *testing.T) {
	f, inbox := newFixture(t), t.TempDir()
	f.create(plain, nil)
	load := func(name, line string) {
		t.Helper()
		must(t, os.WriteFile(filepath.Join(inbox, name), []byte(line), 0o600))
		f.open()
		source := ok(external.Open(credentials.Local(inbox), "csv", nil))(t)
		if rows := ok(copyinto.Run(t.Context(), f.table, source, nil))(t).Rows; rows != 1 {
			t.Errorf("loaded %d rows, want only that of %s", rows, name)
		}
	}
	load("1.csv", "1,a,10\n")
	load("2.csv", "2,b,20\n")
	f.allRead("1 a 10, 2 b 20")
	f.othersWrite(1)

	f.age()
	f.sparkRuns("OPTIMIZE $table")
	f.sparkRuns("VACUUM $table RETAIN 0 HOURS")
	f.ask(spark, "checkpoint", "")
	load("3.csv", "3,c,30\n")
	f.sparkVerifies()
	f.allRead("101 a 10, 2 b 20, 3 c 30")
}
