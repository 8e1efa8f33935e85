//go:build cgo

package query_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/query"
	_ "github.com/levee/levee/query/sqldriver"
)

func newDB(t *testing.T) (*client, *sql.DB) {
	c := newClient(t, nil)
	db := sql.OpenDB(query.NewConnector(c.lake.As(catalog.Admin), nil))
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { succeed(t, db.Close()) })
	return c, db
}

func wantRow(t *testing.T, want string, row *sql.Row) {
	t.Helper()
	var got string
	if err := row.Scan(&got); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

const everyType = `SELECT true b, 1Y y, 2 i, 3L l, 0.1F f, 0.1D d, -1234567890123456789012345678.0123456789 n, 'é' s, X'' x,
	DATE '0001-01-01' day, TIMESTAMP '2024-02-29 12:00:00.000001+02:00' at, TIMESTAMP_NTZ '2024-02-29 12:00:00' wall,
	array(1.10, NULL) a, map('k', X'00ff') m, named_struct('t', DATE '2024-02-29') r, NULL v`

func TestDriverValuesAndTypes(t *testing.T) {
	c, db := newDB(t)
	rows, err := db.Query(everyType)
	succeed(t, err)
	described, err := rows.ColumnTypes()
	succeed(t, err)
	values, places, got := make([]any, len(described)), []any{}, ""
	for i := range values {
		places = append(places, &values[i])
	}
	rows.Next()
	succeed(t, rows.Scan(places...), rows.Close())
	for i, d := range described {
		got += fmt.Sprintf("%s %v %T %v\n", d.DatabaseTypeName(), d.ScanType(), values[i], values[i])
	}
	if want := `BOOLEAN bool bool true
TINYINT int8 int64 1
INT int32 int64 2
BIGINT int64 int64 3
FLOAT float32 float64 0.10000000149011612
DOUBLE float64 float64 0.1
DECIMAL string string -1234567890123456789012345678.0123456789
STRING string string é
BINARY []uint8 []uint8 []
DATE time.Time time.Time 0001-01-01 00:00:00 +0000 UTC
TIMESTAMP time.Time time.Time 2024-02-29 10:00:00.000001 +0000 UTC
TIMESTAMP_NTZ time.Time time.Time 2024-02-29 12:00:00 +0000 UTC
ARRAY string string [1.10,null]
MAP string string {"k":"AP8="}
STRUCT string string {"t":"2024-02-29"}
VOID interface {} <nil> <nil>
`; got != want {
		t.Errorf("got\n%s", got)
	}
	if precision, scale, ok := described[6].DecimalSize(); precision != 38 || scale != 10 || !ok {
		t.Errorf("the decimal's size is %d, %d", precision, scale)
	}

	var exact delta.Decimal
	var absent sql.Null[delta.Decimal]
	succeed(t, db.QueryRow("SELECT n, v FROM ("+everyType+")").Scan(&exact, &absent))
	wantRow(t, "decimal(38,10) date void", db.QueryRow("SELECT concat_ws(' ', typeof(?), typeof(?), typeof(?))", exact, arrow.Date32(1), absent))
	wantRow(t, exact.String(), db.QueryRow("SELECT :n", sql.Named("n", exact)))

	c.do("CREATE TABLE t AS SELECT * EXCEPT (v) FROM (" + everyType + ")")
	rows, err = db.Query("SELECT * FROM t")
	succeed(t, err)
	reader, err := delta.SQLRows(rows, nil)
	succeed(t, err)
	defer reader.Release()
	_, err = c.lake.As(catalog.Admin).Append(t.Context(), "main.default.t", reader, nil)
	succeed(t, err)
	c.want("2,1", "SELECT count(*), count(DISTINCT to_json(struct(*))) FROM t")
}

func TestDriverChangesRows(t *testing.T) {
	c, db := newDB(t)
	affects := func(want int64) func(sql.Result, error) {
		return func(result sql.Result, err error) {
			t.Helper()
			succeed(t, err)
			if got, err := result.RowsAffected(); got != want || err != nil {
				t.Errorf("%d rows were affected, %v; want %d", got, err, want)
			}
		}
	}
	affects(0)(db.Exec("CREATE TABLE t (id INT, item STRING)"))
	insert, err := db.Prepare("INSERT INTO t VALUES (?, ?), (9, '')")
	succeed(t, err)
	affects(2)(insert.Exec(1, "'; --"))
	succeed(t, insert.Close())
	affects(1)(db.Exec("DELETE FROM t WHERE id = :id", sql.Named("id", 9)))
	const merge = "MERGE INTO t USING fresh ON t.id = fresh.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
	fresh := sql.Named("fresh", readerOf(t, prices))
	affects(2)(db.Exec(merge, fresh))
	c.want("rope\npump", "SELECT item FROM t ORDER BY id")
	wantRow(t, "pump", db.QueryRow("SELECT a.item FROM t JOIN a USING (id) WHERE id > ?", sql.Named("a", readerOf(t, prices)), 1))

	if _, err := db.Exec(merge, fresh); !errors.Is(err, catalog.ErrInvalid) {
		t.Errorf("a reader's second use gives %v", err)
	}
	if _, err := db.Begin(); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Begin gives %v", err)
	}
	if _, err := db.Prepare("SELECT FROM"); !errors.As(err, new(*query.Error)) {
		t.Errorf("preparing bad syntax gives %v", err)
	}
	c.do("CREATE USER ann")
	other := sql.OpenDB(query.NewConnector(c.lake.As("ann"), nil))
	if _, err := other.Exec("DELETE FROM t"); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, catalog.ErrNotFound) {
		t.Errorf("a stranger's DELETE gives %v", err)
	}
	succeed(t, other.Close())
}

func TestPooledConnectionsStartAfresh(t *testing.T) {
	c, db := newDB(t)
	c.do("CREATE SCHEMA s")
	conn, err := db.Conn(t.Context())
	succeed(t, err)
	for _, statement := range []string{"USE s", "CREATE TEMP VIEW v AS SELECT 1"} {
		_, err := conn.ExecContext(t.Context(), statement)
		succeed(t, err)
	}
	wantRow(t, "s", conn.QueryRowContext(t.Context(), "SELECT current_schema() FROM v"))
	succeed(t, conn.Close())
	wantRow(t, "default", db.QueryRow("SELECT current_schema()"))
	if _, err := db.Exec("SELECT * FROM v"); !errors.Is(err, catalog.ErrNotFound) {
		t.Errorf("the last user's view gives %v", err)
	}
}

// A brokenReader fails as rows from another database may.
type brokenReader struct {
	wrapped
	tries int
}

func (r *brokenReader) Next() bool { r.tries++; return false }
func (r *brokenReader) Err() error { return errors.Join(driver.ErrBadConn, fs.ErrClosed) }

func TestAFailedStatementIsNotTriedAgain(t *testing.T) {
	_, db := newDB(t)
	rows := &brokenReader{wrapped: wrapped{readerOf(t, prices)}}
	_, err := db.Exec("CREATE TABLE t AS SELECT * FROM given", sql.Named("given", rows))
	if rows.tries != 1 || !errors.Is(err, fs.ErrClosed) {
		t.Errorf("%d tries gave %v", rows.tries, err)
	}
}

func TestDriverStreamsAndStops(t *testing.T) {
	_, db := newDB(t)
	const endless = "SELECT a.id FROM range(1000000) a, range(1000000) b"
	ctx, cancel := context.WithCancel(t.Context())
	rows, err := db.QueryContext(ctx, endless)
	succeed(t, err)
	count := 0
	for ; rows.Next(); count++ {
		if count == 10_000 {
			cancel()
		}
	}
	if cancel(); count < 10_000 || !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("%d rows, then %v", count, rows.Err())
	}
	ctx, cancel = context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := db.ExecContext(ctx, endless); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a deadline gives %v", err)
	}
	if _, err := db.Exec("SELECT 1 DIV (id - 900000) FROM range(1000000)"); !errors.As(err, new(*query.Error)) {
		t.Errorf("a late failure gives %v", err)
	}
}

func TestDataSourceNames(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "metastore")
	db, err := sql.Open("levee", folder+"?as=admin&schema=a%26b&memory_limit=1000000000")
	succeed(t, err, db.Ping())
	wantRow(t, "admin a&b", db.QueryRow("SELECT current_user() || ' ' || current_schema()"))
	succeed(t, db.Close())

	db, err = sql.Open("levee", folder+"?as=nobody")
	if succeed(t, err); db.Ping() == nil {
		t.Error("an unknown principal can ping")
	}
	succeed(t, db.Close())
	for _, dsn := range []string{"", "?as=admin", "m", "m?as=", "m?as=a&as=b", "m?as=a&shema=s", "m?as=a&memory_limit=1G", "mysql://u:secret@h?as=a", "postgres://u:secret@h/d"} {
		if _, err := sql.Open("levee", dsn); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v", dsn, err)
		}
	}
}

func BenchmarkDriver(b *testing.B) {
	lake, err := levee.Open(b.Context(), b.TempDir(), nil)
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	check(err)
	defer func() { check(lake.Close()) }()
	conn, db := query.New(lake.As(catalog.Admin), nil), sql.OpenDB(query.NewConnector(lake.As(catalog.Admin), nil))
	_, err = db.Exec("CREATE TABLE t AS SELECT id, 'item ' || id % 1000 AS item, id / 7 AS total FROM range(1000000)")
	check(err)
	type row struct {
		ID    int64
		Item  string
		Total float64
	}
	for _, limit := range []int{1, 1_000_000} {
		text := fmt.Sprint("SELECT * FROM t LIMIT ", limit)
		b.Run(fmt.Sprint("Scan/", limit), func(b *testing.B) {
			for b.Loop() {
				rows, err := db.Query(text)
				check(err)
				for r := new(row); rows.Next(); {
					check(rows.Scan(&r.ID, &r.Item, &r.Total))
				}
			}
		})
		b.Run(fmt.Sprint("DecodeRows/", limit), func(b *testing.B) {
			for b.Loop() {
				result, err := conn.Exec(b.Context(), text)
				check(err)
				for _, err := range delta.DecodeRows[row](result.Rows) {
					check(err)
				}
				result.Close()
			}
		})
		given := slices.Repeat([]row{{1, "item 1", 0.5}}, limit)
		b.Run(fmt.Sprint("RegisterAndJoin/", limit), func(b *testing.B) {
			for b.Loop() {
				check(query.RegisterRows(b.Context(), conn, "given", delta.RowsOf(given)))
				result, err := conn.Exec(b.Context(), "SELECT sum(t.total) FROM t JOIN given USING (id)")
				check(err)
				result.Close()
			}
		})
	}
}
