package query_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A subquery in a function is worked out in Go, and the same one in a query by DuckDB.
func TestSubqueriesInFunctionsAgreeWithThoseInQueries(t *testing.T) {
	needQueries(t)
	c, r := newClient(t, nil), rand.New(rand.NewPCG(16, 1))
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	for table, rows := range map[string]int{"t": 60, "m": 40} {
		c.do("CREATE TABLE " + table + fmt.Sprintf(" AS SELECT int(id) AS id, nullif(int(pmod(hash(id, %d), 7)), 0) AS n, nullif(char(97 + pmod(hash(id, 2), 5)), 'e') AS s,"+
			" nullif(pmod(hash(id, 3, %[1]d), 4), 3) / 2 AS d FROM range(%[1]d)", rows))
	}
	condition := func() string {
		return pick("m.n = f.n", "f.s = m.s", "m.d = f.d", "m.n <=> f.n", "m.s <=> f.s", "m.n + 1 = bigint(f.n)", "cast(m.n AS decimal(20)) = f.n", "array(m.n) = array(f.n)",
			"m.n < f.n", "m.s <> f.s", "m.id < 9", "m.id = 3", "m.id < 0", "m.n IS NOT NULL", "f.n > 2", "f.s IS NULL", "(m.s = f.s OR m.s = 'a' AND m.id > 30)",
			"(m.n = f.n OR f.d > m.d)", "EXISTS (SELECT 1 FROM t WHERE t.id = m.id + 30 AND t.s = m.s)")
	}
	for range 80 {
		from := " FROM m WHERE " + condition()
		for range r.IntN(3) {
			from += " AND " + condition()
		}
		var body, reference string
		switch r.IntN(4) {
		case 0:
			body = pick("", "NOT ") + "EXISTS (SELECT 1" + from + ")"
		case 1:
			body = "(SELECT " + pick("count(*)", "count(m.s) + 1", "max(m.s)", "min(m.d) + max(m.n)") + from + ")"
			if r.IntN(4) == 0 {
				body = "(SELECT coalesce(m.s, 'none')" + from + " AND m.id = f.n)"
			}
		default: // a query's IN follows Spark, which is FALSE for NULL in some places
			values := pick("f.n", "f.s", "f.d", "f.n, f.s")
			items, equal := strings.ReplaceAll(values, "f.", "m."), []string{}
			for value := range strings.SplitSeq(values, ", ") {
				equal = append(equal, value+" = m"+value[1:])
			}
			body = "(" + values + ") NOT IN (SELECT " + items + from + ")"
			reference = fmt.Sprintf("CASE WHEN EXISTS (SELECT 1%s AND %s) THEN false WHEN NOT EXISTS (SELECT 1%[1]s AND (%[2]s) IS NULL) THEN true END", from, strings.Join(equal, " AND "))
		}
		if reference == "" {
			reference = body
		}
		c.do("CREATE OR REPLACE FUNCTION f(n int, s string, d double) RETURN " + body)
		c.want("0", fmt.Sprintf("SELECT count(*) FROM (SELECT f(n, s, d) AS got, %s AS want FROM t AS f) WHERE NOT got <=> want -- %s", reference, body))
	}
}
