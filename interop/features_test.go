package interop

import (
	"fmt"
	"testing"
	"time"

	"github.com/levee/levee/delta"
)

// sparkCreates has Spark make a table of four rows in one file for each partition.
func (f *fixture) sparkCreates(clauses string) {
	f.Helper()
	f.sparkRuns("CREATE TABLE $table USING delta " + clauses +
		" AS SELECT * FROM VALUES (1L, 'a', 10), (2L, 'a', 20), (3L, 'a', 30), (4L, 'b', 40) AS v(id, part, n)")
	f.open()
}

func TestLeveeChangesSparksTables(t *testing.T) {
	for _, tc := range []struct {
		name, clauses string
		// prepare is a statement for Spark that leaves the rows as they are.
		prepare string
		// check is for what the feature requires, after Levee's changes.
		check                           func(*fixture)
		rustCannotRead, rustCannotWrite string
	}{
		{
			name:    "deletion vectors",
			clauses: "TBLPROPERTIES (delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true)",
			prepare: "UPDATE $table SET n = 40 WHERE id = 4",
			check:   func(f *fixture) { f.feedsAgree(0, spark) },
		},
		{
			name:    "mapping by name",
			clauses: "PARTITIONED BY (part) TBLPROPERTIES (delta.columnMapping.mode = 'name')",
			prepare: "ALTER TABLE $table SET TBLPROPERTIES (delta.enableChangeDataFeed = true)",
			check:   func(f *fixture) { f.feedsAgree(1, spark) },
		},
		{name: "mapping by id", clauses: "TBLPROPERTIES (delta.columnMapping.mode = 'id')"},
		{
			name:    "V2 checkpoints",
			clauses: "TBLPROPERTIES (delta.checkpointPolicy = 'v2', delta.checkpointInterval = 1)",
			prepare: "COMMENT ON TABLE $table IS 'has a checkpoint'",
		},
		{name: "in-commit timestamps", clauses: "TBLPROPERTIES (delta.enableInCommitTimestamps = true)", check: timestampsAgree},
		{
			// Spark keeps the clustering columns in domain metadata.
			name: "clustering", clauses: "CLUSTER BY (n, id)", rustCannotWrite: "ClusteredTable",
			check: func(f *fixture) {
				f.sparkRuns("OPTIMIZE $table FULL")
				f.equal("clustering columns", f.sql("DESCRIBE DETAIL $table").text("clusteringColumns"), `["n","id"]`)
			},
		},
		{
			name:           "type widening",
			clauses:        "TBLPROPERTIES (delta.enableTypeWidening = true)",
			prepare:        "ALTER TABLE $table ALTER COLUMN n TYPE bigint",
			rustCannotRead: "typeWidening", rustCannotWrite: "typeWidening",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f, ctx := newFixture(t), t.Context()
			f.rustCannotRead, f.rustCannotWrite = tc.rustCannotRead, tc.rustCannotWrite
			f.sparkCreates(tc.clauses)
			if tc.prepare != "" {
				f.sparkRuns(tc.prepare)
			}
			f.append(plain, "5 b 50")
			f.did(f.table.Delete(ctx, "id = 1"))
			f.update("n", "n + 1", "id = 2")
			f.merge(plain, "4 b 41, 6 c 60")
			f.did(f.table.Checkpoint(ctx))
			f.did(f.table.Optimize(ctx, nil))
			f.sparkVerifies()
			f.allRead("2 a 21, 3 a 30, 4 b 41, 5 b 50, 6 c 60")
			if tc.check != nil {
				tc.check(f)
			}
			f.open()
			f.othersWrite(2)
		})
	}
}

func TestOthersDomainMetadataIsKept(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.sparkCreates("TBLPROPERTIES (delta.feature.domainMetadata = 'supported')")
	f.ask(spark, "set domain", "kept")
	f.did(f.table.Delete(ctx, "id > 1"))
	f.did(f.table.Checkpoint(ctx))
	f.append(plain, "2 b 20")
	f.sparkVerifies()
	f.equal("Spark's domains", f.ask(spark, "domains", "").text(), `{"domainMetadata":{"domain":"app","configuration":"kept","removed":false}}`)
	f.sparkRuns("DELETE FROM $table WHERE id = 1")
	f.leveeReads("2 b 20")
}

func timestampsAgree(f *fixture) {
	// An engine that went by the times of the files would now disagree.
	f.age()
	var levee result
	for commit, err := range f.table.History(f.Context()) {
		must(f.T, err)
		levee.rows = append(levee.rows, map[string]string{
			"version": fmt.Sprint(commit.Version), "timestamp": commit.Timestamp.UTC().Format(time.RFC3339Nano),
		})
	}
	f.equal("Spark's history", f.sql("DESCRIBE HISTORY $table").text("version", "timestamp"), levee.text("version", "timestamp"))
}

func TestRowsKeepSparksIDs(t *testing.T) {
	const tracked = "SELECT id, _metadata.row_id, _metadata.row_commit_version FROM $table"
	for _, withVectors := range []bool{false, true} {
		t.Run(fmt.Sprint("vectors ", withVectors), func(t *testing.T) {
			f, ctx := newFixture(t), t.Context()
			f.sparkCreates(fmt.Sprintf("TBLPROPERTIES (delta.enableRowTracking = true, %s = %t)", vectors, withVectors))
			f.sparkRuns("UPDATE $table SET n = 0 WHERE id = 4")
			f.equal("Spark's own ids", f.sql(tracked).text(), "1 0 0, 2 1 0, 3 2 0, 4 3 1")

			f.update("n", "0", "id = 2")
			f.merge(plain, "1 a 0, 5 a 0")
			f.append(plain, "6 a 0, 7 a 0")
			before := f.sql(tracked + " WHERE id < 7")
			f.equal("commit versions", before.text("id", "row_commit_version"), "1 3, 2 2, 3 0, 4 1, 5 3, 6 4")

			restorePoint := ok(f.table.Delete(ctx, "id = 7"))(t).Version
			f.update("n", "1", "id = 3")
			f.did(f.table.Restore(ctx, restorePoint))
			f.did(f.table.Optimize(ctx, &delta.OptimizeOptions{ZOrderBy: []string{"n", "id"}}))
			f.did(f.table.Checkpoint(ctx))
			f.sparkVerifies()
			f.sparkRuns("INSERT INTO $table VALUES (8, 'a', 0)")
			f.equal("ids after rewrites", f.sql(tracked+" WHERE id < 8").text(), before.text())
			f.equal("ids of Spark's rows", f.sql(tracked+" WHERE id < 5").text("id", "row_id"), "1 0, 2 1, 3 2, 4 3")
			f.equal("distinct ids", f.sql("SELECT count(DISTINCT row_id) FROM ("+tracked+")").text(), "7")
			f.leveeReads("1 a 0, 2 a 0, 3 a 30, 4 b 0, 5 a 0, 6 a 0, 8 a 0")
		})
	}
}
