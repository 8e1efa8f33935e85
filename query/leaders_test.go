//go:build cgo

package query_test

import (
	"fmt"
	"testing"
)

// Adding zero to a rank keeps the scan from leaving out rows.
func TestTheFirstRowsOfEachKeyAreThoseOfAFullSort(t *testing.T) {
	c := newClient(t, nil)
	c.do(`CREATE TABLE t AS SELECT id, nullif(CAST(id * 7919 % 5003 - 2500 AS int), 7) AS k, CAST(id % 3 AS tinyint) AS small,
		nullif(concat('key ', id * 31 % 4001), 'key 5') AS s, if(id % 97 = 0, NULL, id * 104729 % 1009 - 500) AS n,
		date_add(DATE '1969-01-01', CAST(id * 13 % 701 AS int)) AS day FROM range(150000)`)
	for _, rank := range []string{
		"row_number() OVER (PARTITION BY k ORDER BY n DESC, id)",
		"row_number() OVER (PARTITION BY s ORDER BY n, id DESC)",
		"rank() OVER (PARTITION BY small, k ORDER BY day DESC)",
		"dense_rank() OVER (PARTITION BY s, small ORDER BY n DESC NULLS FIRST)",
		"rank() OVER (PARTITION BY day ORDER BY n NULLS LAST)",
		"rank() OVER (PARTITION BY id ORDER BY n)",
	} {
		const digest = "SELECT count(*), sum(id), sum(id * id) FROM "
		want, err := c.rows(fmt.Sprintf(digest+"(SELECT * FROM t QUALIFY %s + 0 = 1)", rank))
		succeed(t, err)
		c.want(want, fmt.Sprintf(digest+"(SELECT * FROM t QUALIFY %s = 1)", rank))
		c.want(want, fmt.Sprintf("WITH r AS (SELECT id, %s AS r FROM t) "+digest+"r WHERE r < 2", rank))
	}
}
