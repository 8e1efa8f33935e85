package query_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/query"
	"github.com/levee/levee/query/internal/duck"
)

// A queryMaker writes random queries of the columns a, b and s over @0 and @1.
type queryMaker struct{ *rand.Rand }

func (m queryMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m queryMaker) condition(depth int, tables ...string) string {
	number := func() string { return m.pick(tables...) + m.pick("a", "b") }
	if depth > 0 && m.IntN(3) > 0 {
		return m.pick("", "", "", "NOT ") + "(" + m.condition(depth-1, tables...) + m.pick(" AND ", " AND ", " OR ") + m.condition(depth-1, tables...) + ")"
	}
	return m.pick(
		number()+m.pick(" = ", " <> ", " < ", " >= ", " <=> ")+m.pick("1", "2", "1.5"),
		number()+m.pick(" IS NULL", " IS NOT NULL", " IN (0, 2)", " IN (1, NULL)", " BETWEEN 1 AND 2"),
		number()+" = "+number(),
		number()+m.pick(" + 1 > 2", " % 2 = 0", " / 2 < 0.7"),
		"concat("+m.pick(tables...)+"s, CAST(coalesce("+number()+", 1) AS string)) IN ('x1', 'z2')",
		m.pick(tables...)+m.pick("s LIKE 'x%'", "s > 'x'", "s IS NULL"),
	)
}

func (m queryMaker) query(depth int) string {
	if depth == 0 {
		return "SELECT * FROM " + m.pick("@0", "@1")
	}
	from := "(" + m.query(depth-1) + ")"
	where := " WHERE " + m.condition(2, "")
	switch m.IntN(16) {
	case 0, 1, 2:
		join := m.pick("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
		return fmt.Sprintf("SELECT l.a, r.b, l.s FROM %s l %s (%s) r ON l.a = r.%s AND %s WHERE %s",
			from, join, m.query(depth-1), m.pick("a", "b"), m.condition(1, "l.", "r."), m.condition(1, "l.", "r."))
	case 3:
		return fmt.Sprintf("SELECT * FROM %s l %s JOIN (%s) r ON l.a = r.b AND %s", from, m.pick("SEMI", "ANTI"), m.query(depth-1), m.condition(1, "l.", "r."))
	case 4:
		return from + m.pick(" UNION ", " UNION ALL ", " EXCEPT ", " EXCEPT ALL ", " INTERSECT ALL ") + "(" + m.query(depth-1) + ")"
	case 5:
		return "SELECT a, " + m.pick("max(b)", "int(count(*))") + " AS b, s FROM " + from + " GROUP BY " + m.pick("a, s", "ROLLUP (a, s)")
	case 6:
		return "SELECT a, rank() OVER (" + m.pick("", "PARTITION BY a ") + "ORDER BY s) AS b, s FROM " + from
	case 7:
		return "SELECT * FROM " + from + " ORDER BY ALL " + m.pick("LIMIT 6", "OFFSET 3")
	case 8:
		return "WITH c AS " + from + " SELECT * FROM c" + where + m.pick("", " UNION ALL SELECT * FROM c")
	case 9:
		return "SELECT * FROM " + from + " o WHERE " + m.pick("", "NOT ") + "EXISTS (SELECT 1 FROM @1 i WHERE i.a = o.b AND " + m.condition(1, "i.", "o.") + ")"
	case 10:
		return "SELECT * FROM " + from + " o WHERE " + m.pick("a ", "a NOT ") + "IN (SELECT b FROM (" + m.query(depth-1) + ")" + where + ")" + m.pick("", " OR b = 1")
	case 11:
		return "SELECT a, (SELECT " + m.pick("max(b)", "int(count(*))") + " FROM @1 i WHERE i.a = o.b) AS b, s FROM " + from + " o" + where
	case 12:
		return "WITH c AS " + from + " SELECT x.a, y.b, x.s FROM c x, c y, @0 l, @1 r WHERE x.a = l.a AND x.b = y.b AND " +
			m.pick("y.a = r.b", "y.s = r.s") + " AND " + m.condition(0, "l.") + " AND " + m.condition(0, "r.", "x.", "y.")
	case 13, 14:
		return fmt.Sprintf("SELECT l.a, r.b, d.s FROM %s l %s @0 r USING (a) %s (SELECT * FROM @1%s) d ON %s",
			from, m.pick("JOIN", "LEFT JOIN", "FULL JOIN"), m.pick("JOIN", "RIGHT JOIN"), where, m.pick("l.a = d.b", "r.s = d.s", "r.b = d.a AND d.a = l.b"))
	}
	return "SELECT " + m.pick("", "DISTINCT ") + m.pick("b AS a, a AS b", "a, coalesce(b, 1) AS b") + ", s FROM " + from + where
}

// Each query runs over tables, whose scans take predicates, join keys and limits, and over
// the same rows as VALUES, which take none.
func TestPushdownNeverChangesRows(t *testing.T) {
	if !duck.Available {
		t.Skip("it needs DuckDB")
	}
	t.Parallel()
	m := queryMaker{rand.New(rand.NewPCG(8, 1))}
	conn := query.New(localSite(t).lake.As(catalog.Admin), nil)
	run := func(text string) []string {
		t.Helper()
		rows, err := leveeAnswer(t, conn, text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		slices.Sort(rows[1:])
		return rows
	}
	var spelt []string
	for i := range 2 {
		rows := joinEach(0, 14, ", ", func(int) string {
			return fmt.Sprintf("(%s, %s, %s)", m.pick("0", "1", "2", "NULL"), m.pick("0", "1", "2", "NULL"), m.pick("'x'", "'xy'", "'z'", "NULL"))
		})
		spelt = append(spelt, fmt.Sprintf("t%d (a, b, s) AS (VALUES %s)", i, rows))
		for _, err := range conn.Script(t.Context(), fmt.Sprintf("CREATE TABLE main.default.t%d AS SELECT * FROM VALUES %s AS v(a, b, s)", i, rows)) {
			succeed(t, err)
		}
	}
	withRows := 0
	const queries = 150
	for i := range queries {
		text := "SELECT * FROM (" + m.query(1+m.IntN(2)) + ") WHERE " + m.condition(1, "")
		if i%4 == 0 {
			text = "SELECT count(*) FROM (" + text + " LIMIT 2)"
		}
		got := run(strings.ReplaceAll(text, "@", "main.default.t"))
		want := run("WITH " + strings.Join(spelt, ", ") + " SELECT * FROM (" + strings.ReplaceAll(text, "@", "t") + ")")
		if !slices.Equal(got, want) {
			t.Errorf("%s\nover tables %q\nover VALUES %q", text, got, want)
		}
		if len(want) > 1 {
			withRows++
		}
	}
	if withRows < queries/2 {
		t.Errorf("only %d of %d queries gave rows", withRows, queries)
	}
}

func TestJoinsOfNarrowedScans(t *testing.T) {
	if !duck.Available {
		t.Skip("it needs DuckDB")
	}
	t.Parallel()
	conn := query.New(localSite(t).lake.As(catalog.Admin), nil)
	for _, err := range conn.Script(t.Context(), `
		CREATE TABLE facts AS SELECT int(id) k, DATE '2031-01-01' + int(id) d, if(id = 99, 'x', string(id)) s FROM range(100);
		CREATE TABLE wanted AS SELECT * FROM VALUES (1L, DATE '2031-01-02', true), (4294967298L, NULL, true), (NULL, NULL, true), (3L, NULL, false) AS v(k, d, kept);
		CREATE TABLE masked AS SELECT * FROM facts;
		CREATE TABLE filtered AS SELECT * FROM facts;
		CREATE FUNCTION last_digit(k int) RETURN k % 10;
		CREATE FUNCTION is_even(k int) RETURN k % 2 = 0;
		ALTER TABLE masked ALTER COLUMN k SET MASK last_digit;
		ALTER TABLE filtered SET ROW FILTER is_even ON (k)`) {
		succeed(t, err)
	}
	ctes, joins := "WITH c0 AS (SELECT k FROM wanted)", "SELECT count(*) FROM wanted t0"
	for i := range 70 {
		ctes += fmt.Sprintf(", c%d AS (SELECT k FROM c%d JOIN facts USING (k))", i+1, i)
		joins += fmt.Sprintf(" JOIN facts t%d ON t%[1]d.k = t%d.k", i+1, i)
	}
	for text, want := range map[string]string{
		"SELECT count(*) FROM facts JOIN wanted USING (k) WHERE kept":                   "1",
		"SELECT count(*) FROM facts JOIN wanted USING (d) WHERE kept":                   "1",
		"SELECT count(*) FROM facts JOIN wanted USING (k) WHERE wanted.k < 0":           "0",
		"SELECT count(*) FROM masked JOIN wanted USING (k) WHERE kept":                  "10",
		"SELECT count(*) FROM filtered JOIN wanted USING (k) WHERE kept":                "0",
		"SELECT count(*) FROM facts JOIN masked USING (k) WHERE masked.s = '57'":        "1",
		"SELECT count(*) FROM facts JOIN filtered USING (k) WHERE filtered.k IN (1, 2)": "1",
		ctes + " SELECT count(*) FROM c70":                                              "2",
		joins:                                                                           "2",
	} {
		if rows, err := leveeAnswer(t, conn, text); err != nil || rows[len(rows)-1] != want {
			t.Errorf("%.100s: got %q and %v, want %s", text, rows, err, want)
		}
	}
	if _, err := leveeAnswer(t, conn, "SELECT count(*) FROM facts JOIN wanted USING (k) WHERE kept AND int(s) > 0"); err == nil {
		t.Error("the keys hid a value that cannot be cast")
	}
}

func TestAConditionStaysOnItsSideOfAJoin(t *testing.T) {
	needQueries(t)
	c := newClient(t, nil)
	c.do(`CREATE TABLE clean AS SELECT * FROM VALUES ('1', 0D), ('2', -0D) AS v(s, x);
		CREATE TABLE dirty AS SELECT * FROM VALUES ('1', -0D), ('x', 0D) AS v(s, x)`)
	for _, condition := range []string{"int(c.s) = 1", "2 <> int(c.s)", "int(c.s) IN (1, 3)", "int(c.s) NOT IN (2, 3)", "int(c.s) = 1 AND d.x + 1 > 0"} {
		c.want("1", "SELECT count(*) FROM clean c JOIN dirty d ON c.s = d.s WHERE "+condition)
		c.want("1", "SELECT count(*) FROM clean c JOIN dirty d ON c.s = d.s AND "+condition)
	}
	c.want("1", "WITH j AS (SELECT int(c.s) AS n FROM clean c LEFT JOIN dirty d ON c.s = d.s) SELECT count(*) FROM j WHERE n = 1")
	c.want("1", "SELECT count(*) FROM (SELECT 5 AS n UNION ALL SELECT int(c.s) FROM clean c JOIN dirty d ON c.s = d.s) WHERE n = 1")
	c.want("2", "SELECT count(*) FROM clean c JOIN dirty d ON c.x = d.x WHERE string(c.x) = '0.0'")
}
