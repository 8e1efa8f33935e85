package sqlrows_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/ncruces/go-sqlite3/driver"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB, driver, address string) *sql.DB {
	db := must(sql.Open(driver, address))
	db.SetMaxOpenConns(1) // so that rows which stay open stop the test
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func sqlite(t testing.TB) *sql.DB   { return open(t, "sqlite3", ":memory:") }
func postgres(t testing.TB) *sql.DB { return open(t, "pgx", testenv.Postgres(t)) }

func columns(ddl string) *arrow.Schema { return must(syntax.ParseSchema(ddl)) }

func read(t testing.TB, db *sql.DB, query string, stated *arrow.Schema) array.RecordReader {
	return must(delta.SQLRows(must(db.QueryContext(t.Context(), query)), stated))
}

// show gives all values, then any error.
func show(rows array.RecordReader) string {
	defer rows.Release()
	var values []string
	for rows.Next() {
		for row := range int(rows.RecordBatch().NumRows()) {
			for _, column := range rows.RecordBatch().Columns() {
				if arrays.IsNull(column, row) {
					values = append(values, "NULL")
				} else {
					values = append(values, string(textconv.Output.Append(nil, column, row)))
				}
			}
		}
	}
	if rows.Err() != nil {
		values = append(values, rows.Err().Error())
	}
	return strings.Join(values, " ")
}

// checkCases takes lines of "value | target | want". The target is a table's type, a stated one
// after "as", or nothing, and want then starts with the type. After a ! it is a part of an error.
func checkCases(t *testing.T, db *sql.DB, query func(value string) string, cases string) {
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		parts := strings.Split(line, "|")
		value, target, want := strings.TrimSpace(parts[0]), strings.TrimSpace(parts[1]), strings.TrimSpace(parts[2])
		var stated *arrow.Schema
		if ddl, ok := strings.CutPrefix(target, "as "); ok {
			stated = columns("V " + ddl)
		}
		rows, got := read(t, db, query(value), stated), ""
		if target == "" {
			got = types.TypeName(rows.Schema().Field(0).Type) + " "
		} else if stated == nil {
			must(0, structs.Fit(rows, columns("V "+target)))
		}
		got += show(rows)
		if cause, fails := strings.CutPrefix(want, "!"); fails && (!strings.Contains(got, `row 1: column "v`) || !strings.Contains(got, cause)) || !fails && strings.TrimSpace(got) != want {
			t.Errorf("%s into %q gives %s; want %s", value, target, got, want)
		}
	}
}

func TestPostgresValues(t *testing.T) {
	db := postgres(t)
	must(db.Exec("SET TIME ZONE 'Asia/Kolkata'"))
	checkCases(t, db, func(value string) string { return "SELECT " + value + " AS v" }, `
		1::int2 | | smallint 1
		1::int4 | | int 1
		NULL::int8 | | bigint NULL
		true | | boolean true
		0.1::float4 | | float 0.1
		0.1::float4 | decimal(3,2) | 0.10
		'NaN'::float8 | float | NaN
		0.1::float8 | float | !does not fit float
		300 | tinyint | !300 does not fit tinyint
		9007199254740993 | double | !does not fit double
		(-12.5)::numeric(9,2) | | decimal(9,2) -12.50
		12345678901234567890.123456789012345678 | | decimal(38,18) 12345678901234567890.123456789012345678
		1200::numeric(4,-2) | | decimal(38,18) 1200.000000000000000000
		1::numeric/3 | | !would be rounded
		1e30::numeric | decimal(38,0) | 1000000000000000000000000000000
		1.005 | decimal(9,2) | !would be rounded
		1000.5 | decimal(5,2) | !does not fit decimal(5,2)
		'NaN'::numeric | decimal(9,2) | !does not fit
		12.000 | int | 12
		12.5 | int | !does not fit int
		0.10 | double | 0.1
		0.12345678901234567890 | double | !does not fit double
		'2024-02-29'::date | | date 2024-02-29
		'infinity'::date | | !does not fit date
		'0044-03-15 BC'::date | | !outside the years
		'2024-02-29 12:00:00.000001+02'::timestamptz | | timestamp 2024-02-29T10:00:00.000001Z
		'2024-02-29 12:00'::timestamp | | timestamp_ntz 2024-02-29T12:00:00
		'2024-02-29 12:00'::timestamp | timestamp | !it has no zone
		'2024-02-29 12:00'::timestamp | as timestamp | 2024-02-29T12:00:00Z
		'2024-02-29 12:00+02'::timestamptz | timestamp_ntz | !it has a zone
		'2024-02-29 12:00+02'::timestamptz | as timestamp_ntz | 2024-02-29T10:00:00
		'2024-02-29 12:00+02'::timestamptz | string | 2024-02-29T10:00:00Z
		'2024-02-29 12:00'::timestamp | date | !not midnight
		'-infinity'::timestamptz | | !does not fit timestamp
		'12:30'::time | | string 12:30:00
		'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid | | string a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
		'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid | binary | oO68mZwLTvi7bWu5vTgKEQ==
		'{"a": 1.10}'::jsonb | | string {"a": 1.10}
		'{"a": 1.10, "B": ["x", null]}'::json | struct<a: decimal(4,2), b: array<string>, c: int> | {"a":1.10,"b":["x",null],"c":null}
		'{"a": 9007199254740993}'::jsonb | map<string,bigint> | {"a":9007199254740993}
		'{"a": {"b": "<"}}'::jsonb | map<string,string> | {"a":"{\"b\":\"<\"}"}
		'null'::jsonb | array<int> | NULL
		'{"z": 1}'::jsonb | struct<a: int> | !the key "z" has no field
		'{"a": 1.5}'::jsonb | struct<a: int> | !column "v.a"
		'\x00ff'::bytea | | binary AP8=
		''::bytea | | binary
		'\xff'::bytea | string | !not UTF-8
		'007'::text | int | !as it is written
		''::text | int | !does not fit int
		ARRAY[1, NULL] | | array<int> [1,null]
		'{}'::int8[] | | array<bigint> []
		ARRAY['a,"b"\', 'NULL', '', NULL] | | array<string> ["a,\"b\"\\","NULL","",null]
		ARRAY['\x00ff'::bytea] | | array<binary> ["AP8="]
		ARRAY['2024-02-29 12:00+02'::timestamptz] | | array<timestamp> ["2024-02-29T10:00:00Z"]
		ARRAY[[true], [false]] | array<array<boolean>> | [[true],[false]]
		ARRAY[['a']] | | !more dimensions
		'[0:0]={1}'::int[] | | !counts from 1`)
}

func TestSQLiteValues(t *testing.T) {
	db := sqlite(t)
	checkCases(t, db, func(value string) string {
		declared, values, _ := strings.Cut(value, ":")
		must(db.Exec(fmt.Sprintf("DROP TABLE IF EXISTS t; CREATE TABLE t (v %s); INSERT INTO t VALUES (%s)", declared, strings.ReplaceAll(values, ";", "),("))))
		return "SELECT v FROM t"
	}, `
		INT: 9007199254740993 | | bigint 9007199254740993
		INT: 'n/a' | | !"n/a" does not fit bigint
		INT: 1.5 | | !1.5 does not fit bigint
		INT: 1; 'n/a'; 2.5 | string | 1 n/a 2.5
		REAL: 0.1 | | double 0.1
		TEXT: '2024-02-29T12:00:00+02:00' | | string 2024-02-29T12:00:00+02:00
		: '2024-02-29T12:00:00+02:00'; 'x' | | string 2024-02-29T12:00:00+02:00 x
		TEXT: '12' | int | 12
		DECIMAL(9,2): 19.99; 20 | decimal(9,2) | 19.99 20.00
		DECIMAL(9,2): 0.1 + 0.2 | decimal(9,2) | !would be rounded
		BOOLEAN: 1; 0 | | boolean true false
		BOOLEAN: 2 | | !2 does not fit boolean
		DATE: '2024-02-29' | | date 2024-02-29
		DATETIME: '2024-02-29 12:00:00' | | timestamp 2024-02-29T12:00:00Z
		TIMESTAMP: '2024-02-29 12:00:00+02:00' | | timestamp 2024-02-29T10:00:00Z
		DATETIME: '2024-02-29 12:00:00' | timestamp_ntz | 2024-02-29T12:00:00
		DATETIME: '2024-02-29 12:00:00+02:00' | timestamp_ntz | !it has a zone
		TEXT: '2024-02-29 12:00:00+02:00' | timestamp_ntz | !does not fit
		TEXT: '2024-02-30' | date | !does not fit date
		INT: 1709208000 | timestamp | !does not fit timestamp
		BLOB: x'00ff' | | binary AP8=
		TEXT: '[1, 2]' | array<int> | [1,2]
		TEXT: '[1] x' | array<int> | !not JSON
		: NULL; 1 | | bigint NULL 1
		: 1; 2.5 | | double 1.0 2.5
		: 1; 'a' | | string 1 a
		: NULL | | void NULL
		: NULL | int | NULL`)
}

const counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT %s FROM n"

func TestWrites(t *testing.T) {
	for name, open := range map[string]func(testing.TB) *sql.DB{"SQLite": sqlite, "PostgreSQL": postgres} {
		t.Run(name, func(t *testing.T) {
			ctx, db := t.Context(), open(t)
			table := must(delta.Create(ctx, credentials.Local(t.TempDir()), columns("id smallint, price decimal(5,2)"), nil))
			query := func(rows int, list string) array.RecordReader {
				return read(t, db, fmt.Sprintf(counting, rows, list), nil)
			}
			check := func(want string, rows array.RecordReader, err error) {
				t.Helper()
				rows.Release()
				got := show(must(must(table.Snapshot(ctx)).Scan(ctx, nil)))
				if err != nil || got != want {
					t.Errorf("the table has %s, %v; want %s", got, err, want)
				}
			}
			rows := query(2, "i AS ID, i * 1.5 AS price")
			_, err := table.Append(ctx, rows, nil)
			check("1 1.50 2 3.00", rows, err)

			rows = query(1, "i AS id, 0.25 AS price, 'a' AS note")
			_, err = table.Overwrite(ctx, rows, &delta.OverwriteOptions{WriteOptions: delta.WriteOptions{MergeSchema: true}})
			check("1 0.25 a", rows, err)

			rows = query(1, "i AS id, 9.99 AS price, 'b' AS note, 'U' AS op")
			_, err = table.Merge(ctx, rows, "target.id = source.id", []delta.MergeClause{delta.WhenMatched().And("op = 'U'").UpdateAll()}, nil)
			check("1 9.99 b", rows, err)

			rows = query(40_000, "i AS id")
			_, err = table.Append(ctx, rows, nil)
			if bad, ok := errors.AsType[*delta.RowError](err); !ok || bad.Row != 32768 || bad.Column != "id" {
				t.Errorf("a number that is too large gives %v", err)
			}
			check("1 9.99 b", rows, nil)

			rows = query(30_000, "i AS id, abs(CASE WHEN i = 20000 THEN -9223372036854775807 - 1 ELSE 0 END) AS price")
			if _, err = table.Overwrite(ctx, rows, nil); err == nil || rows.Err() == nil {
				t.Errorf("a query that fails midway gives %v", err)
			}
			check("1 9.99 b", rows, nil)
		})
	}
}

func TestRowsThatStopEarlyAreAnError(t *testing.T) {
	db := sqlite(t)
	for name, stop := range map[string]func(*sql.Rows, context.CancelFunc){
		"closed":    func(rows *sql.Rows, _ context.CancelFunc) { _ = rows.Close() },
		"cancelled": func(_ *sql.Rows, cancel context.CancelFunc) { cancel() },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		rows := must(db.QueryContext(ctx, fmt.Sprintf(counting, 100_000, "i")))
		reader := must(delta.SQLRows(rows, nil))
		reader.Next()
		for stop(rows, cancel); reader.Next(); {
		}
		if reader.Err() == nil {
			t.Errorf("rows that are %s just end", name)
		}
		reader.Release()
		if _, err := delta.SQLRows(rows, nil); err == nil {
			t.Errorf("rows that were %s can be read again", name)
		}
		cancel()
	}
}

func TestBatchesAreBounded(t *testing.T) {
	rows, total := read(t, sqlite(t), fmt.Sprintf(counting, 100, "zeroblob(100000) AS b"), nil), int64(0)
	defer rows.Release()
	for rows.Next() {
		if total += rows.RecordBatch().NumRows(); rows.RecordBatch().NumRows()*100_000 > exec.BatchBytes+100_000 {
			t.Errorf("a batch has %d rows", rows.RecordBatch().NumRows())
		}
	}
	if total != 100 || rows.Err() != nil {
		t.Errorf("read %d rows, %v", total, rows.Err())
	}
}

func TestColumnsThatCannotBeRead(t *testing.T) {
	db := sqlite(t)
	if _, err := delta.SQLRows(must(db.Query("SELECT 1 AS a, 2 AS A")), nil); err == nil || !strings.Contains(err.Error(), "with AS") {
		t.Errorf("two columns of one name give %v", err)
	}
	got := show(read(t, db, fmt.Sprintf(counting, 1001, "nullif(i > 1000, 0) AS late"), nil))
	if !strings.Contains(got, `row 1001: column "late"`) || !strings.Contains(got, "state it") {
		t.Errorf("a value after many NULLs gives %s", got)
	}
}

// BenchmarkAppend has beside it what a program would write by hand, and the driver alone.
func BenchmarkAppend(b *testing.B) {
	type order struct {
		ID    int64
		Item  string
		Price delta.Decimal
		At    sql.NullTime
	}
	db := postgres(b)
	must(db.Exec("CREATE TABLE t AS SELECT i::int8 AS id, 'item ' || i % 1000 AS item, (i % 9999 / 100.0)::numeric(9,2) AS price, now() + i * interval '1s' AS at FROM generate_series(1, 500000) i"))
	scanned := func(rows *sql.Rows) func(func(order, error) bool) {
		return func(yield func(order, error) bool) {
			var o order
			for rows.Next() {
				if err := rows.Scan(&o.ID, &o.Item, &o.Price, &o.At); !yield(o, err) {
					return
				}
			}
		}
	}
	for _, limit := range []int{100, 500_000} {
		for name, write := range map[string]func(*delta.Table, *sql.Rows){
			"SQLRows": func(table *delta.Table, rows *sql.Rows) {
				must(table.Append(b.Context(), must(delta.SQLRows(rows, nil)), nil))
			},
			"structs": func(table *delta.Table, rows *sql.Rows) {
				must(delta.AppendRows(b.Context(), table, scanned(rows), nil))
			},
			"driver": func(_ *delta.Table, rows *sql.Rows) {
				for rows.Next() {
				}
			},
		} {
			b.Run(fmt.Sprint(name, "/", limit), func(b *testing.B) {
				table := must(delta.Create(b.Context(), credentials.Local(b.TempDir()), columns("id bigint, item string, price decimal(9,2), at timestamp"), nil))
				for b.Loop() {
					write(table, must(db.Query("SELECT * FROM t LIMIT $1", limit)))
				}
			})
		}
	}
}
