package query_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query"
	"github.com/levee/levee/query/internal/duck"
	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

func TestWhichQueriesNeedNoDuckDB(t *testing.T) {
	names := plan.Names{Table: func(*syntax.TableRef) (*plan.Relation, error) {
		return &plan.Relation{Name: []string{"t"}, Schema: stmt.Columns("a int, s string, p struct<x array<int>>")}, nil
	}}
	for text, want := range map[string]bool{
		"SELECT 1":                       true,
		"SELECT id FROM range(5, 0, -1)": true,
		"SELECT md5(s) m, upper(m), p.x[0] FROM t WHERE a > 1 AND int(s) < 5 LIMIT 3 OFFSET 1":            true,
		"WITH c AS (SELECT a + 1 b, rand() r FROM t) SELECT b FROM (SELECT * FROM c LIMIT 9) WHERE b > 2": true,

		"SELECT a FROM t ORDER BY a":                       false,
		"SELECT DISTINCT a FROM t":                         false,
		"SELECT count(*) FROM t":                           false,
		"SELECT rank() OVER (ORDER BY a) FROM t":           false,
		"SELECT a FROM t WHERE a IN (SELECT a FROM t)":     false,
		"SELECT (SELECT 1)":                                false,
		"SELECT * FROM (SELECT rand() r FROM t) WHERE r>0": false,
		"SELECT transform(p.x, v -> v + 1) FROM t":         false,
		"SELECT explode(p.x) FROM t":                       false,
	} {
		q, err := syntax.ParseQuery(text)
		succeed(t, err)
		p, err := plan.Build(t.Context(), text, q, &plan.Env{Names: names}, nil)
		succeed(t, err)
		if got := p.Pipeline != nil; got != want {
			t.Errorf("%s runs without DuckDB: %t", text, got)
		}
	}
}

// randomPipeline has the columns of edgeColumns, of which some hold other values and types.
func randomPipeline(r *rand.Rand, depth int) string {
	if depth == 0 {
		return "SELECT * FROM edges"
	}
	from, replaced := "("+randomPipeline(r, depth-1)+")", edgeColumns[r.IntN(len(edgeColumns))]
	switch r.IntN(6) {
	case 0:
		return fmt.Sprintf("SELECT * FROM %s LIMIT %d OFFSET %d", from, r.IntN(400), r.IntN(2)*r.IntN(200))
	case 1:
		return "WITH c AS " + from + " SELECT * FROM c WHERE " + randomExpression(r, 1) + " IS NOT NULL"
	case 2:
		return fmt.Sprintf("SELECT * FROM %s WHERE (%s) IS NOT NULL AND (b OR s > '7')", from, randomExpression(r, 2))
	}
	return fmt.Sprintf("SELECT * EXCEPT (%s), try_cast(%s AS %s) AS %[1]s FROM %[4]s", replaced[0], randomExpression(r, 2), replaced[1], from)
}

// Go computes columns only for the rows that are left, so it may answer where DuckDB fails.
func TestPipelinesAnswerAsDuckDBDoes(t *testing.T) {
	needQueries(t)
	c, r := newClient(t, nil), rand.New(rand.NewPCG(15, 1))
	duck := c.as(catalog.Admin)
	duck.conn.UseOnlyDuckDB(true)
	var definitions []string
	for _, column := range edgeColumns {
		definitions = append(definitions, column[0]+" "+column[1])
	}
	c.do("CREATE TABLE edges (" + strings.Join(definitions, ", ") + ")")
	for range 3 {
		batch := edgeRows(t, r, 120, false)
		rows, err := array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})
		succeed(t, err)
		_, err = c.lake.As(catalog.Admin).Append(t.Context(), "main.default.edges", rows, nil)
		succeed(t, err)
	}
	for compared := 0; compared < 100; {
		text := randomPipeline(r, 1+r.IntN(4))
		want, err := duck.rows(text)
		if err != nil {
			continue
		}
		if compared++; compared%10 == 0 {
			c.do("CREATE OR REPLACE VIEW v AS " + text + "; CREATE TABLE stored AS SELECT * FROM v; INSERT INTO stored " + text)
			c.want(strings.Trim(want+"\n"+want, "\n"), "SELECT * FROM stored")
			c.do("DROP TABLE stored")
		}
		c.want(want, text)
	}
}

func TestAConditionGuardsWhatComesAfterIt(t *testing.T) {
	c := newClient(t, nil)
	c.do("CREATE TABLE t AS SELECT id - 1 AS n, if(id % 3 = 0, 'x', nullif(string(id % 3), '2')) AS s FROM range(6)")
	c.want("-1.0\n1.0", "SELECT r FROM (SELECT 1 / n AS r, n FROM t) WHERE n * n = 1")
	c.want("1", "SELECT n FROM (SELECT 1 / n AS r, n FROM t) WHERE r > 0.5 AND n + 0.5 <> 0.5")
	c.want("0\n3", "SELECT n FROM (SELECT int(s) AS i, * FROM t) WHERE CASE WHEN upper(s) <> 'X' THEN i = 1 END")
	c.want("1\n1", "SELECT int(s) FROM t WHERE upper(s) <> 'X'") // though the dictionary has it
	c.want("X\n1\n-\nX\n1\n-", "SELECT coalesce(upper(s), '-') FROM t")
	c.want("0", "SELECT id FROM range(100000) WHERE 1 / (5000 - id) > 0 LIMIT 1")
	c.fails("line 1, column 8: ", "SELECT int(s) FROM t")
	c.fails("line 1, column 26: ", "CREATE TABLE u AS SELECT int(s) AS i FROM t")
	c.fails("line 1, column 22: ", "INSERT INTO t SELECT int(s), s FROM t")
}

func TestRangesReachTheEndsOfBigint(t *testing.T) {
	c := newClient(t, nil)
	c.want("9223372036854775806", "SELECT * FROM range(9223372036854775806, 9223372036854775807, 5)")
	c.want("9223372036854775807\n0", "SELECT * FROM range(9223372036854775807, -9223372036854775807, -9223372036854775807)")
	c.want("", "SELECT * FROM range(3, 3)")
	c.want("40000\n40001", "SELECT * FROM range(9223372036854775807) LIMIT 2 OFFSET 40000")
}

func TestWideResultsComeInSmallBatches(t *testing.T) {
	c := newClient(t, &query.Options{MemoryLimit: 128 << 20})
	c.do("CREATE TABLE t AS SELECT id, string(id % 2) AS s FROM range(3000)")
	for _, value := range []string{"repeat('x', if(id < 2900, 1, 300000))", "repeat(s, 10000)", "repeat('x', 10000)"} {
		result, err := c.conn.Exec(t.Context(), "SELECT id, "+value+" AS a, upper(a) FROM t")
		succeed(t, err)
		var next int64
		for result.Rows.Next() {
			batch := result.Rows.RecordBatch()
			if size := arrays.Extent(batch.Column(1), 0, int(batch.NumRows())); 2*size > exec.BatchBytes {
				t.Fatalf("%s has %d bytes in a batch", value, size)
			}
			if first := batch.Column(0).(*array.Int64).Value(0); first != next {
				t.Fatalf("%s: row %d comes in place of %d", value, first, next)
			}
			next += batch.NumRows()
		}
		if succeed(t, result.Rows.Err()); next != 3000 {
			t.Errorf("%s gives %d rows", value, next)
		}
		result.Close()
	}
	small := &client{t, c.site, query.New(c.lake.As(catalog.Admin), &query.Options{MemoryLimit: 16 << 20})}
	if _, err := small.rows("SELECT repeat(s, 40000000) FROM t"); !errors.Is(err, query.ErrOutOfMemory) {
		t.Errorf("a value larger than the limit gives %v", err)
	}
}

func TestNoBufferHoldsWhatAViewHides(t *testing.T) {
	c := newClient(t, nil)
	c.do("CREATE TABLE t AS SELECT id, if(id = 0, 'shown', 'SECRET') AS s, if(id = 0, 0, 92656709616979) AS n FROM range(3)") // the bytes of SECRET
	for _, view := range []string{"* FROM t LIMIT 1", "nullif(s, 'SECRET') AS s, if(id = 0, n, NULL) AS n FROM t", "left(s, 5) AS s FROM t", "array(s)[0] AS s FROM t WHERE id + 1 = 1"} {
		c.do("CREATE OR REPLACE VIEW v AS SELECT " + view)
		result, err := c.conn.Exec(t.Context(), "SELECT * FROM v")
		succeed(t, err)
		for result.Rows.Next() {
			for _, column := range result.Rows.RecordBatch().Columns() {
				for _, buffer := range column.Data().Buffers() {
					if buffer != nil && bytes.Contains(buffer.Buf()[:cap(buffer.Buf())], []byte("SECRET")) {
						t.Errorf("%s leaves %q", view, buffer.Buf())
					}
				}
			}
		}
		result.Close()
	}
}

func TestNegativeOfAnIntegerIsTheSameInDuckDB(t *testing.T) {
	if !duck.Available {
		t.Skip("it needs DuckDB")
	}
	c := newClient(t, nil)
	c.want("-3", "SELECT negative(id) FROM range(3, 4)")
	c.want("-3", "SELECT negative(max(id)) FROM range(3, 4)")
}
