package copyinto_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/levee/levee/copyinto"
)

func TestFilesAndPattern(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1)
	l.put("in/b.csv", 2)
	l.put("in/c.txt", 3)
	same(t, "FILES", statuses(l.load("in", with(copyinto.Options{Files: []string{"b.csv"}}))), "b.csv loaded")
	same(t, "PATTERN", statuses(l.load("in", nil, "pathGlobFilter=*.csv")), "a.csv loaded, b.csv already loaded")
	l.holds(1, 2)
	l.refuses(copyinto.Options{Files: []string{}}, nil, "FILES takes 1 to")
}

func TestColumnList(t *testing.T) {
	l, _, _ := newLake(t)
	l.write("in/a.csv", "x,1\n")
	l.create("n bigint generated always as identity, id int, name string, note string default 'none'", nil)
	l.refuses(copyinto.Options{Columns: []string{"name", "n"}}, headerless, `"n", which the table generates`)
	l.refuses(copyinto.Options{Columns: []string{"name", "nope"}}, headerless, `"nope"`, "mergeSchema")
	l.refuses(copyinto.Options{Columns: []string{"id", "ID"}}, headerless, "twice")
	l.refuses(copyinto.Options{Columns: []string{"name"}}, headerless, "a.csv")
	l.refuses(copyinto.Options{Columns: []string{"name", "id"}}, nil, "without a header")
	l.refuses(copyinto.Options{Columns: []string{"id"}, ByPosition: true}, headerless, "cannot be combined")
	l.refuses(copyinto.Options{ByPosition: true}, headerless, "a.csv")
	l.load("in", with(copyinto.Options{Columns: []string{"NAME", "id"}}), headerless...)
	l.write("in/b.csv", "2,y,given\n")
	l.load("in", with(copyinto.Options{ByPosition: true}), headerless...)
	l.has("1|1|x|none", "2|2|y|given")
}

func TestColumnListNamesNewColumns(t *testing.T) {
	l, _, _ := newLake(t)
	l.write("in/a.csv", "1,x\n")
	l.load("in", with(copyinto.Options{Columns: []string{"id", "name"}}), headerless...)
	l.write("in/b.csv", "1.5,2\n")
	l.load("in", with(copyinto.Options{Columns: []string{"score", "id"}, MergeSchema: true}), headerless...)
	l.write("in/c.csv", "3,z,2.5\n")
	l.load("in", with(copyinto.Options{MergeSchema: true}), headerless...)
	l.has("1|x|(null)", "2|(null)|1.5", "3|z|2.5")
}

func TestSelectMakesATable(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1)
	l.put("in/b.csv", 2)
	opts := with(copyinto.Options{
		Select: "*, id * ? twice, concat(name, :mark) AS `loud`, _metadata.file_name, _metadata.file_size AS size",
		Args:   []any{2, sql.Named("mark", "'!")},
	})
	l.load("in", opts)
	same(t, "the columns", l.ddl(), "id bigint, name string, twice bigint, loud string, file_name string, size bigint")
	l.write("in/empty.csv", "")
	l.load("in", opts)
	l.has("1|n1|2|n1'!|a.csv|13", "2|n0|4|n0'!|b.csv|13")
}

func TestSelectTakesTheTablesTypes(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("code string, day date, half int, price decimal(5,2), n int, nothing date", nil)
	l.write("in/a.csv", "a,b,c,unused\n1.50,03/04/2023,4,?\n")
	const list = "a AS code, b AS day, c / 2 AS half, c / 3 AS price, concat(c, '0') AS n, NULL AS nothing"
	l.load("in", with(copyinto.Options{Select: list}), "dateFormat=dd/MM/yyyy")
	l.has("1.50|2023-04-03|2|1.33|40|(null)")

	l.write("in/b.csv", "a,b,c\nx,,5\n")
	l.refuses(copyinto.Options{Select: list}, nil, "b.csv", `column "half"`, `"2.5" as int`)
	l.refuses(copyinto.Options{Select: "c div 0 AS n"}, nil, "b.csv", `column "n"`, "zero")
	l.load("in", with(copyinto.Options{Select: "c + 1, a", Columns: []string{"n", "code"}}))
	l.load("in/b.csv", with(copyinto.Options{Select: "a, b, 1, 2, c, b", ByPosition: true, Force: true}))
	l.has("1.50|2023-04-03|2|1.33|40|(null)", "x|(null)|(null)|(null)|6|(null)", "x|(null)|1|2|5|(null)")
}

func TestSelectRefusals(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("id int, name string", nil)
	l.put("in/a.csv", 1)
	for list, words := range map[string]string{
		"count(*) AS id":                        "count needs many rows",
		"1 + SUM(id) AS id":                     "SUM needs many rows",
		"abs(id) OVER (ORDER BY id) AS id":      "OVER needs many rows",
		"id + 1":                                "has no name",
		"*, 1 AS ID":                            "twice",
		"id, name AS other":                     "set mergeSchema, or give a column list",
		"nope AS id":                            "nope",
		"id,":                                   "line 1, column 4",
		" ":                                     "line 1",
		"id FROM t":                             "a comma or the end",
		"? AS id":                               "argument",
		"_metadata.file_owner AS name, 1 AS id": "file_owner",
	} {
		l.refuses(copyinto.Options{Select: list}, nil, words)
	}
	l.refuses(copyinto.Options{Select: "id", ByPosition: true}, nil, "1 results for the 2 columns")
	l.refuses(copyinto.Options{Args: []any{1}}, nil, "no SELECT list")
	l.refuses(copyinto.Options{Select: "id", Args: []any{1}}, nil, "argument")
}

func FuzzSelect(f *testing.F) {
	f.Add("*, id + 1 AS `a b`, _metadata.file_name")
	f.Add("cast(id AS string), name n, _metadata, NULL AS z")
	f.Fuzz(func(t *testing.T, list string) {
		l, _, _ := newLake(t)
		l.put("in/a.csv", 1, 2)
		if res, err := l.try(t.Context(), "in", with(copyinto.Options{Select: list})); err == nil && res.Rows != 2 && !strings.Contains(list, "(") {
			t.Fatalf("loaded %d rows of 2", res.Rows)
		}
	})
}
