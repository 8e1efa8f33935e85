package copyinto_test

import (
	"strings"
	"testing"

	"github.com/levee/levee/copyinto"
)

const orders = `{"id":1,"to":{"zip":7,"a b":"x"},"tags":["p","q"],"items":[{"n":1,"s":"u"},null]}
{"id":2,"to":null,"tags":[],"items":null}
`

func TestSelectSpreadsStructsAndArrays(t *testing.T) {
	for _, c := range []struct{ list, columns, rows string }{
		{"`to`.*, id", "zip bigint, `a b` string, id bigint", "(null)|(null)|2 7|x|1"},
		{"id, explode(tags)", "id bigint, col string", "1|p 1|q"},
		{"EXPLODE_OUTER(tags) tag, id + 1 AS n", "tag string, n bigint", "(null)|3 p|2 q|2"},
		{"id, posexplode(tags)", "id bigint, pos int, col string", "1|0|p 1|1|q"},
		{"id, posexplode_outer(tags) AS (i, tag)", "id bigint, i int, tag string", "1|0|p 1|1|q 2|(null)|(null)"},
		{"explode(map('k', id))", "key string, value bigint", "k|1 k|2"},
		{"posexplode(map('k', id))", "pos int, key string, value bigint", "0|k|1 0|k|2"},
		{"id, inline_outer(items)", "id bigint, n bigint, s string", "1|(null)|(null) 1|1|u 2|(null)|(null)"},
		{"explode(items) AS item", "item struct<n:bigint,s:string>", `(null) {"n":1,"s":"u"}`},
	} {
		l, _, _ := newLake(t)
		l.write("in/a.json", orders)
		res, rows := must(l.tryJSON(copyinto.Options{Select: c.list}, nil))(t), strings.Fields(c.rows)
		same(t, c.list, []any{l.ddl(), res.Rows, res.Files[0].Rows}, []any{c.columns, int64(len(rows)), int64(len(rows))})
		l.has(rows...)
	}
}

func TestExplodedValuesTakeTheTablesTypes(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("r struct<n:int,days:array<date>,price:decimal(5,2)>", nil)
	l.write("in/a.json", `{"Records":[{"n":1,"days":["2024-01-31"],"price":1.005},{"n":null}]}`)
	must(l.tryJSON(copyinto.Options{Select: "explode(Records) AS r"}, nil))(t)
	l.write("in/b.json", `{"Records":[]}`)
	same(t, "the rows of an empty array", must(l.tryJSON(copyinto.Options{Select: "explode(Records) AS r"}, nil))(t).Rows, 0)
	l.has(`{"days":["2024-01-31"],"n":1,"price":"1.01"}`, `{"days":null,"n":null,"price":null}`)
}

func TestALongArrayIsExplodedInBatches(t *testing.T) {
	const n = 70_000
	l, _, _ := newLake(t)
	l.put("in/a.csv", 0, n)
	res := l.load("in", with(copyinto.Options{Select: "explode(sequence(id, id + ? - 1)) AS id, name", Args: []any{n}}))
	same(t, "the rows", res.Rows, 2*n)
	want := make([]int, 2*n)
	for i := range want {
		want[i] = i
	}
	same(t, "the ids", strings.Join(l.ids(), " ") == strings.Join(idText(want...), " "), true)
}

func TestGeneratorRefusals(t *testing.T) {
	l, _, _ := newLake(t)
	l.write("in/a.json", orders)
	for list, words := range map[string]string{
		"id.*":                             "needs a struct",
		"nope.*":                           "unknown column nope",
		"explode(id)":                      "takes an array or a map",
		"inline(tags)":                     "takes an array of structs",
		"posexplode(tags) AS tag":          "gives 2 columns",
		"id AS (a, b)":                     "several names",
		"explode(tags), explode(items)":    "only one",
		"upper(explode(tags)) AS tag":      "explode is not allowed here",
		"explode(explode(items)) AS inner": "explode is not allowed here",
	} {
		_, err := l.tryJSON(copyinto.Options{Select: list}, nil)
		mentions(t, err, words)
	}
}

func TestNewFilesWithOnlyNullsTakeTheShapeOfEarlierOnes(t *testing.T) {
	l, _, _ := newLake(t)
	opts := copyinto.Options{Select: "after.*, explode_outer(tags) AS tag"}
	l.write("in/a.json", `{"after":{"id":1},"tags":["x"]}`)
	must(l.tryJSON(opts, nil))(t)
	l.write("in/b.json", `{"after":null,"tags":null}`)
	must(l.tryJSON(opts, nil))(t)
	l.has("(null)|(null)", "1|x")
}
