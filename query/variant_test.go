package query_test

import (
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/delta"
)

func TestAVariantStaysAVariant(t *testing.T) {
	needQueries(t)
	c := newClient(t, nil)
	c.do("CREATE TABLE a (p variant, s struct<v: variant>, l array<variant>, m map<string, variant>, plain struct<metadata: binary, value: binary>)")
	type variant struct{ Metadata, Value []byte }
	_, err := levee.AppendRows(t.Context(), c.lake.As("admin"), "main.default.a", delta.RowsOf([]struct{ P variant }{{variant{[]byte{1, 0, 0}, []byte{4}}}}), nil)
	succeed(t, err)
	c.do("CREATE VIEW v AS SELECT * FROM a; CREATE TEMP VIEW tv AS SELECT * FROM a")
	types := func(table string) string {
		described, err := c.rows("DESCRIBE " + table)
		succeed(t, err)
		return described
	}
	want := types("a")
	if strings.Count(want, "variant") != 4 || types("v") != want {
		t.Fatalf("the table has\n%s\nand its view\n%s", want, types("v"))
	}
	for _, making := range []string{
		"CREATE TABLE b AS SELECT * FROM a",
		"CREATE TABLE b AS SELECT * FROM v",
		"CREATE TABLE b AS SELECT * FROM tv UNION ALL SELECT * FROM a WHERE false",
		"CREATE TABLE b AS SELECT coalesce(s.v, p) AS p, named_struct('v', p) AS s, array(p) AS l, map('k', l[0]) AS m, plain FROM a",
		"CREATE TABLE b LIKE a; INSERT INTO b SELECT * FROM v",
		"CREATE TABLE b (n int); CREATE OR REPLACE TABLE b AS SELECT * FROM a",
	} {
		if c.do(making); types("b") != want {
			t.Errorf("%s gives\n%s", making, types("b"))
		}
		c.want("04", "SELECT hex(p.value) FROM b")
		c.do("DROP TABLE b")
	}
}
