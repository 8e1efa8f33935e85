//go:build cgo

package query_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/levee/levee/query"
)

// In each, one large value stands for many rows or elements until something copies it.
func TestExpressionsKeepWithinTheMemoryLimit(t *testing.T) {
	c := newClient(t, &query.Options{MemoryLimit: 64 << 20})
	const rows = " FROM range(2000), (SELECT max(repeat('x', 200000 + id)) AS s, max(sequence(1, 20000 + id)) AS l FROM range(1))"
	for _, statement := range []string{
		"SELECT s" + rows,
		"SELECT max(length(s || id))" + rows,
		"SELECT max(length(greatest(s, string(id))))" + rows,
		"SELECT size(max(array(s, string(id))))" + rows,
		"SELECT max(size(transform(l, x -> x + id)))" + rows,
		"SELECT max(size(filter(l, x -> x > id)))" + rows,
		"SELECT max(size(zip_with(l, array(id), (x, y) -> y)))" + rows,
		"SELECT max(size(transform(sequence(1, 100000 + id), x -> transform(sequence(1, 200), y -> x + y)))) FROM range(1)",
		"SELECT max(length(aggregate(sequence(1, 30 + id), 'x', (s, i) -> s || s))) FROM range(1)",
	} {
		if _, err := c.rows(statement); !errors.Is(err, query.ErrOutOfMemory) {
			t.Errorf("%s: got %v", statement, err)
		}
	}
	wide := " FROM (SELECT repeat('x', 2000000 + id) AS s FROM range(1))"
	for _, column := range []string{"s", "s || 'y'"} {
		if _, err := c.rows("SELECT 1" + strings.Repeat(", "+column, 50) + wide); !errors.Is(err, query.ErrOutOfMemory) {
			t.Errorf("50 columns of %s: got %v", column, err)
		}
	}
	c.want("1000", "SELECT max(size(transform(sequence(1, 1000 + id), x -> transform(sequence(1, 100), y -> x + y)))) FROM range(1)")
}

func TestLongTextsKeepWithinTheMemoryLimit(t *testing.T) {
	c := newClient(t, &query.Options{MemoryLimit: 64 << 20})
	each := func(count int, between, format string) string {
		return joinEach(0, count, between, func(i int) string { return fmt.Sprintf(format, i) })
	}
	c.do("CREATE TABLE t AS SELECT * FROM range(3)")
	where := " WHERE id IN (" + each(70_000, ", ", "%d") + ")"
	for _, statement := range []string{
		"SELECT id FROM t" + where,
		"DELETE FROM t" + where,
		"UPDATE t SET id = 1" + where,
		"SELECT DISTINCT " + each(4000, ", ", "id > %d") + " FROM range(3)",
	} {
		if _, err := c.rows(statement); !errors.Is(err, query.ErrOutOfMemory) {
			t.Errorf("%.60s: got %v", statement, err)
		}
	}
	c.want("2", "SELECT count(*) FROM range(-1, 2) WHERE "+each(4000, " OR ", "id = %d"))
	c.want("6", "SELECT sum(CASE id "+each(3000, " ", "WHEN %d THEN 2 * %[1]d")+" END) FROM range(-1, 3)")
}
