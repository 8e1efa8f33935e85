package query_test

import "testing"

// The answers are those of Spark 4.0.1, for x = 1, 2 and NULL.
func TestInSubqueryWithNullsIsSparks(t *testing.T) {
	needQueries(t)
	c := newClient(t, nil)
	c.do("CREATE TEMP VIEW t AS SELECT * FROM VALUES (1), (2), (NULL) t(x); CREATE TEMP VIEW u AS SELECT * FROM VALUES (1), (NULL) u(y)")
	const in = "x IN (SELECT y FROM u)"
	for expression, want := range map[string]string{
		in:                               "true\nfalse\nfalse",
		"x NOT IN (SELECT y FROM u)":     "false\nfalse\nfalse",
		"NOT (" + in + " OR x = 7)":      "false\nfalse\nfalse",
		"NOT NOT " + in:                  "true\nfalse\nfalse",
		"(" + in + ") IS NULL":           "false\nfalse\nfalse",
		"(" + in + ") = false":           "false\nfalse\nfalse",
		"(" + in + ") <> true":           "false\nfalse\nfalse",
		"(" + in + ") IS FALSE":          "false\ntrue\ntrue",
		"(" + in + ") IS NOT FALSE":      "true\nfalse\nfalse",
		"NOT coalesce(" + in + ", true)": "false\ntrue\ntrue",
		"(NULL IN (SELECT 1)) IS NULL":   "true\ntrue\ntrue",
	} {
		c.want(want, "SELECT "+expression+" FROM t ORDER BY x NULLS LAST")
	}
	c.want("1", "SELECT count(*) FROM t WHERE coalesce("+in+", true)")
	c.want("0", "SELECT count(*) FROM t WHERE ("+in+") = false OR ("+in+") IS NULL")
}
