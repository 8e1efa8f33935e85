package interop

import (
	"testing"

	"github.com/levee/levee/delta"
)

func TestOthersFollowNewColumnsAndProperties(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.create("id bigint not null, s struct<a:int>", nil)
	f.append("id bigint, s struct<a:int>", `1 {"a":1}`)
	f.did(f.table.AddColumns(ctx, ok(delta.ParseSchema("n int"))(t), &delta.AddColumnsOptions{Places: []delta.ColumnPlace{{After: "id"}}}))
	f.did(f.table.AddColumns(ctx, ok(delta.ParseSchema("b int"))(t), &delta.AddColumnsOptions{Places: []delta.ColumnPlace{{Parent: "s"}}}))
	f.allRead(`1 null {"a":1,"b":null}`)
	f.did(f.table.Append(ctx, f.rows("id bigint, n int, extra string", "2 20 x"), &delta.WriteOptions{MergeSchema: true}))
	f.did(f.table.DropNotNull(ctx, "id"))
	f.append("n int", "30")
	f.did(f.table.SetComment(ctx, "orders"))
	f.did(f.table.SetColumnComment(ctx, "n", "count"))
	f.did(f.table.SetProperties(ctx, map[string]string{"team": "red", "old": "x"}))
	f.did(f.table.UnsetProperties(ctx, []string{"old"}))
	f.did(f.table.EnableFeature(ctx, "deletionVectors"))
	f.allRead(`1 null {"a":1,"b":null} null, 2 20 null x, null 30 null null`)

	f.equal("Spark's detail", f.sql("DESCRIBE DETAIL $table").text("description", "properties", "minReaderVersion", "minWriterVersion"),
		`orders [{"key":"team","value":"red"}] 3 7`)
	f.equal("Spark's column comments", f.sql("DESCRIBE $table").text("col_name", "comment"), "extra null, id null, n count, s null")
	f.othersWrite(1)

	f.did(f.table.Replace(ctx, ok(delta.ParseSchema(plain))(t), f.rows(plain, "1 a 10, 2 b 20"), &delta.ReplaceOptions{PartitionBy: []string{"part"}}))
	f.allRead("1 a 10, 2 b 20")
	f.othersWrite(1)
}

func TestOthersFollowRenamedAndDroppedColumns(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.create(plain, &delta.CreateOptions{PartitionBy: []string{"part"}})
	f.append(plain, "1 a 10, 2 b 20")
	f.did(f.table.SetProperties(ctx, map[string]string{"delta.columnMapping.mode": "name"}))
	f.did(f.table.RenameColumn(ctx, "part", "region"))
	f.did(f.table.RenameColumn(ctx, "n", "unit count"))
	f.append("id bigint, region string, `unit count` int", "3 a 30")
	f.allRead("1 a 10, 2 b 20, 3 a 30")
	f.did(f.table.DropColumns(ctx, []string{"`unit count`"}))
	f.allRead("1 a, 2 b, 3 a")
	f.did(f.table.AddColumns(ctx, ok(delta.ParseSchema("n int"))(t), nil))
	f.append("id bigint, region string, n int", "4 b 40")
	f.allRead("1 a null, 2 b null, 3 a null, 4 b 40")
	f.othersWrite(1)
}

func TestOthersFollowWidenedColumns(t *testing.T) {
	const narrow, wide = "id int, price decimal(4,1), day date", "id bigint, price decimal(20,2), day timestamp_ntz"
	f, ctx := newFixture(t), t.Context()
	f.rustCannotRead, f.rustCannotWrite = "typeWidening", "typeWidening"
	f.create(narrow, &delta.CreateOptions{Properties: enabled("delta.enableTypeWidening")})
	f.append(narrow, "1 1.5 2024-02-29")
	f.did(f.table.WidenColumn(ctx, "price", "decimal(20,2)"))
	f.did(f.table.WidenColumn(ctx, "day", "timestamp_ntz"))
	f.did(f.table.Append(ctx, f.rows(wide, "5000000000 12345.25 2024-03-01T12:00:00"), &delta.WriteOptions{MergeSchema: true}))
	f.allRead("1 1.5 2024-02-29T00:00:00, 5000000000 12345.25 2024-03-01T12:00:00")
	f.othersWrite(1)
}

func TestOthersEnforceConstraints(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.create(plain, nil)
	f.append(plain, "1 a 10")
	f.did(f.table.AddConstraint(ctx, "positive", "n > 0"))
	f.did(f.table.AddConstraint(ctx, "small", "id < 50"))
	f.did(f.table.DropConstraint(ctx, "small"))
	f.did(f.table.SetNotNull(ctx, "part"))
	f.allRead("1 a 10")

	f.sparkRefuses("INSERT INTO $table VALUES (2, 'a', -1)", "CHECK constraint positive")
	f.sparkRefuses("INSERT INTO $table VALUES (2, NULL, 1)", "NOT NULL")
	f.refused(f.rustAppend(f.rows(plain, "2 a -1")), "invalid data")
	f.refused(f.rustAppend(f.rows(plain, "2 null 1")), "invalid data")
	f.othersWrite(1)
}

func (f *fixture) sparkRefuses(statement, reason string) {
	f.Helper()
	_, err := f.try(spark, "run", statement)
	f.refused(err, reason)
}

func TestOthersGenerateColumns(t *testing.T) {
	f := newFixture(t)
	f.create("id bigint, twice bigint generated always as (id * 2)", nil)
	f.append("id bigint", "1, 2")
	f.update("id", "3", "id = 2")
	f.allRead("1 2, 3 6")
	f.sparkRuns("INSERT INTO $table (id) VALUES (4)")
	must(t, f.rustAppend(f.rows("id bigint", "5")))
	f.leveeReads("1 2, 3 6, 4 8, 5 10")
}

func TestSparkFillsDefaultsAndIdentities(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.create("id bigint generated always as identity (start with 10 increment by 5), n int, a string default 'x', b int, c int default 1", nil)
	f.append("n int", "1, 2")
	f.did(f.table.SetDefault(ctx, "b", "3 + 4"))
	f.did(f.table.DropDefault(ctx, "c"))
	f.allRead("10 1 x null 1, 15 2 x null 1")
	f.sparkRuns("INSERT INTO $table (n) VALUES (3)")
	f.append("n int", "4")
	f.allRead("10 1 x null 1, 15 2 x null 1, 20 3 x 7 null, 25 4 x 7 null")

	// delta-rs writes to no table with defaults or identities.
	f.refused(f.rustAppend(f.rows("n int", "5")), "unsupported")
}
