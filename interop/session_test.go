package interop

import (
	"testing"

	"github.com/levee/levee/delta"
)

// sparkSets changes a setting of Spark's session until the test ends.
func (f *fixture) sparkSets(key, value string) {
	f.Helper()
	before := f.sql("SET " + key).text("value")
	f.sparkRuns("SET " + key + " = " + value)
	f.Cleanup(func() { f.sparkRuns("SET " + key + " = " + before) })
}

func TestASessionOutsideUTCKeepsItsInstants(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.sparkSets("spark.sql.session.timeZone", "Africa/Monrovia") // 44 minutes and 30 seconds behind UTC until 1972
	f.sparkSets("spark.databricks.delta.write.utcTimestampPartitionValues", "false")
	f.sparkRuns("CREATE TABLE $table (id INT, seen TIMESTAMP, at TIMESTAMP) USING delta PARTITIONED BY (at)")
	f.sparkRuns("INSERT INTO $table SELECT id, TIMESTAMP '1970-06-01 00:00:00', TIMESTAMP '1970-03-01 00:00:00' FROM range(1, 5)")
	f.open()
	found := f.collect(ok(f.snapshot().Scan(ctx, &delta.ScanOptions{Where: "seen = TIMESTAMP '1970-06-01 00:44:30'"}))(t))
	f.equal("the rows at Spark's bound", found.text("id"), "1, 2, 3, 4")

	f.did(f.table.Delete(ctx, "id = 1"))
	f.did(f.table.Update(ctx, []delta.Assignment{delta.Set("id", "20")}, "id = 2"))
	f.did(f.table.Merge(ctx, f.rows("id int", "3"), "target.id = source.id", []delta.MergeClause{delta.WhenMatched().Update(delta.Set("id", "30"))}, nil))
	f.did(f.table.Optimize(ctx, nil))
	f.append("id int, at timestamp", "5 1970-03-01T00:00:00Z")
	f.did(f.table.Optimize(ctx, nil))
	f.equal("Spark's local times", f.sql("SELECT id, string(at) FROM $table").text(),
		"20 1970-03-01 00:00:00, 30 1970-03-01 00:00:00, 4 1970-03-01 00:00:00, 5 1970-02-28 23:15:30")
	f.sparkVerifies()
}

func TestASessionInTheLegacyCalendar(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	for _, mode := range []string{"datetimeRebaseModeInRead", "datetimeRebaseModeInWrite", "int96RebaseModeInRead", "int96RebaseModeInWrite"} {
		f.sparkSets("spark.sql.parquet."+mode, "LEGACY")
	}
	const columns = "id int, day date, at timestamp"
	f.create(columns, &delta.CreateOptions{Properties: map[string]string{"delta.enableChangeDataFeed": "true"}})
	f.append(columns, "1 1000-01-01 1000-01-01T00:00:00Z")
	f.did(f.table.Update(ctx, []delta.Assignment{delta.Set("id", "2")}, "true"))
	f.equal("Spark's changes", f.ask(spark, "changes", "2").text("id", "day"), "1 1000-01-01, 2 1000-01-01")
	f.sparkRuns("INSERT INTO $table VALUES (3, DATE '1200-01-01', TIMESTAMP '1200-01-01 00:00:00')")
	f.equal("Spark's rows", f.sql("SELECT id, string(day), string(at) FROM $table").text(), "2 1000-01-01 1000-01-01 00:00:00, 3 1200-01-01 1200-01-01 00:00:00")
	f.leveeReads("2 1000-01-01 1000-01-01T00:00:00Z, 3 1200-01-01 1200-01-01T00:00:00Z")

	// Outside UTC, the bounds in such a checkpoint have no meaning of their own.
	f.did(f.table.SetProperties(ctx, map[string]string{"delta.checkpoint.writeStatsAsStruct": "true", "delta.checkpoint.writeStatsAsJson": "false"}))
	f.sparkSets("spark.sql.session.timeZone", "Europe/Berlin")
	f.ask(spark, "checkpoint", "")
	f.open()
	f.leveeReads("2 1000-01-01 1000-01-01T00:00:00Z, 3 1200-01-01 1200-01-01T00:00:00Z")
}

func TestSparkComparesCharsAlike(t *testing.T) {
	f := newFixture(t)
	const columns = "id int, c char(3), wide char(5), s string"
	f.create(columns, nil)
	f.append(columns, "1 a a a, 2 b bb b")
	for _, where := range []string{"c = 'a'", "c > 'a    '", "c IN ('b', 'longer')", "c = wide", "c = s", "CAST(c AS string) = 'a'"} {
		found := f.collect(ok(f.snapshot().Scan(t.Context(), &delta.ScanOptions{Where: where}))(t))
		f.equal(where, found.text("id"), f.sql("SELECT id FROM $table WHERE "+where).text())
	}
}
