//go:build cgo

package query_test

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/query"
)

type price struct {
	ID   uint8
	Item string
	Tags []string
}

var prices = []price{{1, "rope", []string{"a"}}, {2, "pump", nil}}

func readerOf[T any](t testing.TB, rows []T) array.RecordReader {
	reader, err := delta.EncodeRows(delta.RowsOf(rows), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(reader.Release)
	return reader
}

func TestSQLReadsRegisteredRows(t *testing.T) {
	c := newClient(t, nil)
	succeed(t, query.RegisterRows(t.Context(), c.conn, "Fresh", delta.RowsOf(prices)))
	c.do("CREATE TABLE t (id INT, item STRING); INSERT INTO t SELECT id, 'old' FROM fresh WHERE id = 1")
	c.do("MERGE INTO t USING fresh ON t.id = fresh.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *")
	c.want("1,rope,a\n2,pump,", "SELECT id, t.item, get(tags, 0) FROM t JOIN fresh USING (id) ORDER BY id")
	c.want("4", "SELECT count(*) FROM fresh a, fresh b")
	c.want("rope", "SELECT item FROM fresh LIMIT 1")
	c.want("ID,smallint,\nItem,string,\nTags,array<string>,", "DESCRIBE fresh")

	c.fails("a stored view cannot read a temporary view", "CREATE VIEW v AS SELECT * FROM fresh")
	c.fails("does not exist", "CREATE FUNCTION f() RETURN (SELECT max(id) FROM fresh)")
	c.fails("is a temporary view", "DELETE FROM fresh")
	c.fails("would read itself", "CREATE OR REPLACE TEMP VIEW fresh AS SELECT * FROM fresh")

	c.do("CREATE TEMP VIEW over_it AS SELECT item FROM fresh")
	reader := readerOf(t, prices[1:])
	succeed(t, c.conn.Register(t.Context(), "fresh", reader))
	c.want("pump", "SELECT * FROM over_it")
	if err := c.conn.Register(t.Context(), "fresh", reader); !errors.Is(err, catalog.ErrInvalid) {
		t.Errorf("a reader's second use gives %v", err)
	}
	c.fails("does not exist", "SELECT * FROM over_it")

	succeed(t, query.RegisterRows(t.Context(), c.conn, "fresh", delta.RowsOf([]price{})))
	c.want("0", "SELECT count(*) FROM fresh")
	broken := errors.New("broken")
	if err := query.RegisterRows(t.Context(), c.conn, "fresh", func(yield func(price, error) bool) {
		_ = yield(price{}, nil) && yield(price{}, broken)
	}); !errors.Is(err, broken) {
		t.Errorf("rows that fail give %v", err)
	}
	if err := c.conn.Register(t.Context(), "a.b", readerOf(t, prices)); !errors.Is(err, catalog.ErrInvalid) {
		t.Errorf("a name with a dot gives %v", err)
	}
}

func TestRegisteredRowsSpill(t *testing.T) {
	c := newClient(t, &query.Options{MemoryLimit: 96 << 20})
	type row struct {
		N    int
		Text string
	}
	many := func(yield func(row, error) bool) {
		for n := 0; n < 100_000 && yield(row{n, fmt.Sprintf("%0200d", n)}, nil); n++ {
		}
	}
	succeed(t, query.RegisterRows(t.Context(), c.conn, "many", many))
	c.want("100000,4999950000", "SELECT count(*), sum(a.n) FROM many a JOIN (SELECT cast(text AS int) n FROM many) b USING (n)")

	small := query.New(c.lake.As(catalog.Admin), &query.Options{MemoryLimit: 1 << 20, ScratchLimit: 1 << 20})
	if err := query.RegisterRows(t.Context(), small, "many", many); !errors.Is(err, query.ErrOutOfMemory) {
		t.Errorf("rows beyond both limits give %v", err)
	}
}

// wrapped hides all of a reader but its schema and its rows.
type wrapped struct{ array.RecordReader }

func TestRegisteredRowsAreNotWrittenBack(t *testing.T) {
	c := newClient(t, nil)
	c.do(`CREATE FUNCTION nothing(s STRING) RETURN CAST(NULL AS STRING); CREATE FUNCTION small(n INT) RETURN n < 2;
		CREATE TABLE m (id INT, ssn STRING MASK nothing, note STRING); INSERT INTO m VALUES (1, '111', '');
		CREATE TABLE f (id INT, ssn STRING, note STRING) WITH ROW FILTER small ON (id); INSERT INTO f VALUES (1, '111', ''), (2, '222', '')`)
	ctx, session := t.Context(), c.lake.As(catalog.Admin)
	conn := query.New(session, nil)
	scan := func(table string) array.RecordReader {
		rows, err := session.Scan(ctx, "main.default."+table, nil)
		succeed(t, err)
		t.Cleanup(rows.Release)
		return rows
	}
	type person struct {
		ID        int
		SSN, Note *string
	}
	for way, register := range map[string]func(table string) error{
		"a scan":         func(table string) error { return conn.Register(ctx, "given", scan(table)) },
		"a wrapped scan": func(table string) error { return conn.Register(ctx, "given", wrapped{scan(table)}) },
		"structs": func(table string) error {
			return query.RegisterRows(ctx, conn, "given", levee.ScanRows[person](ctx, session, "main.default."+table, nil))
		},
		"a handle's structs": func(table string) error {
			handle, err := session.Table(ctx, "main.default."+table)
			succeed(t, err)
			snapshot, err := handle.Snapshot(ctx)
			succeed(t, err)
			return query.RegisterRows(ctx, conn, "given", delta.ScanRows[*person](ctx, snapshot, nil))
		},
		"a result": func(table string) error {
			result, err := c.conn.Exec(ctx, "SELECT * FROM "+table)
			succeed(t, err)
			defer result.Close()
			return conn.Register(ctx, "given", result.Rows)
		},
	} {
		check := func(refused bool, what string, err error) {
			if refused != errors.Is(err, fs.ErrPermission) || !refused && err != nil {
				t.Errorf("%s: %s gives %v", way, what, err)
			}
		}
		run := func(refused bool, statement string) {
			_, err := conn.Exec(ctx, statement)
			check(refused, statement, err)
		}
		succeed(t, register("m"))
		run(true, "INSERT INTO m SELECT * FROM given")
		run(true, "INSERT INTO m VALUES (3, (SELECT max(ssn) FROM given), '')")
		run(true, "MERGE INTO m USING given ON m.id = given.id WHEN MATCHED THEN UPDATE SET note = given.ssn")
		run(true, "UPDATE m SET note = (SELECT max(ssn) FROM given)")
		run(true, "CREATE OR REPLACE TABLE m AS SELECT * FROM given")
		run(false, "CREATE OR REPLACE TABLE other AS SELECT * FROM given")
		result, err := conn.Exec(ctx, "SELECT * FROM given")
		succeed(t, err)
		_, err = session.Append(ctx, "main.default.m", result.Rows, nil)
		result.Close()
		check(true, "appending a query of them", err)

		succeed(t, register("f"))
		run(false, "INSERT OVERWRITE f SELECT * FROM given")
		run(true, "CREATE OR REPLACE TABLE f AS SELECT * FROM given")
	}
	succeed(t, query.RegisterRows(ctx, conn, "given", delta.RowsOf([]person{{ID: 5}})))
	_, err := conn.Exec(ctx, "INSERT INTO m SELECT * FROM given")
	succeed(t, err)
}

func TestRegisteredRowsKeepTagsAndLineage(t *testing.T) {
	c := newClient(t, nil)
	c.do(taggedTables)
	ctx, admin := t.Context(), c.lake.As(catalog.Admin)
	rows, err := admin.Scan(ctx, "main.default.t", &levee.ScanOptions{Columns: []string{"ssn"}})
	succeed(t, err)
	defer rows.Release()
	succeed(t, c.conn.Register(ctx, "scanned", rows))
	c.do("CREATE TABLE copy AS SELECT upper(SSN) AS secret, 1 AS n FROM scanned")
	c.wantTags("secret:ssn", "copy", "a registered scan")
	lineage, err := admin.Lineage(ctx, "main.default.copy", "secret")
	if succeed(t, err); len(lineage.Upstreams) != 1 {
		t.Errorf("the upstreams are %v", lineage.Upstreams)
	}

	type person struct {
		ID     int
		Number *string `delta:"SSN"`
	}
	succeed(t, query.RegisterRows(ctx, c.conn, "structs", levee.ScanRows[person](ctx, admin, "main.default.t", nil)))
	c.do("CREATE TABLE of_structs AS SELECT * FROM structs")
	c.wantTags("ssn:ssn", "of_structs", "registered structs")

	result, err := c.conn.Exec(ctx, "SELECT n, s FROM outer_view")
	succeed(t, err)
	defer result.Close()
	site := localSite(t)
	abroad := &client{t, site, query.New(site.lake.As(catalog.Admin), nil)}
	succeed(t, abroad.conn.Register(ctx, "result", result.Rows))
	abroad.do("CREATE TABLE copy (n BIGINT, x STRING); MERGE INTO copy USING result ON false WHEN NOT MATCHED THEN INSERT (n, x) VALUES (n, s)")
	abroad.wantTags("x:ssn", "copy", "another lake's result")
	lineage, err = site.lake.As(catalog.Admin).Lineage(ctx, "main.default.copy", "x")
	if succeed(t, err); len(lineage.Upstreams) != 0 {
		t.Errorf("another lake's upstreams are %v", lineage.Upstreams)
	}
}
