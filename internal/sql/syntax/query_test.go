package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// outline writes a tree of a query with all its structure in brackets.
func outline(tree any) string {
	switch t := tree.(type) {
	case *Query:
		with := each(t.With, func(cte *CTE) string { return fmt.Sprint(cte.Name, cte.Columns, "=", outline(cte.Query)) })
		order := each(t.OrderBy, func(item *SortItem) string { return fmt.Sprint(item.Expr, " ", item.Descending, item.NullsFirst) })
		return words(flag("recursive", t.Recursive), label("with", with), outline(t.Body), label("order", order),
			label("limit", outline(t.Limit)), label("offset", outline(t.Offset)))
	case *Select:
		items := each(t.Items, func(item *SelectItem) string {
			return words(outline(item.Expr), label("as", item.Alias+strings.Join(item.Aliases, "+")))
		})
		group := ""
		if g := t.GroupBy; g != nil {
			group = words(flag("all", g.All), each(g.Keys, (*Node).String), flag(fmt.Sprint(g.Sets), g.Sets != nil))
		}
		return "{" + words(flag("distinct", t.Distinct), items, label("from", outline(t.From)), label("where", outline(t.Where)),
			label("group", group), label("having", outline(t.Having)), label("qualify", outline(t.Qualify))) + "}"
	case *Values:
		return words(fmt.Sprint(t.Rows), strings.Join(t.Columns, "+"))
	case *SetOperation:
		return "(" + words(outline(t.Left), t.Operator, flag("all", t.All), outline(t.Right)) + ")"
	case *TableRef:
		return words(strings.Join(t.Name, "."), label("version", outline(t.Version)), label("at", outline(t.Timestamp)), outline(t.Alias))
	case *Derived:
		return words(flag("lateral", t.Lateral), "<"+outline(t.Query)+">", outline(t.Alias))
	case *TableFunction:
		return words(flag("lateral", t.Lateral), outline(t.Call), outline(t.Alias))
	case *Join:
		return "(" + words(outline(t.Left), flag("natural", t.Natural), t.Kind, outline(t.Right), label("on", outline(t.On)), label("using", strings.Join(t.Using, "+"))) + ")"
	case *LateralView:
		return "(" + words(outline(t.Input), "view", flag("outer", t.Outer), outline(t.Call), outline(t.Alias)) + ")"
	case Alias:
		return label("as", words(t.Name, strings.Join(t.Columns, "+")))
	case *Node:
		if t != nil {
			return t.String()
		}
	}
	return ""
}

func each[T any](items []T, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, ", ")
}

func words(texts ...string) string {
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}

func label(name, text string) string { return flag(name+" "+text, text != "") }

func flag(text string, set bool) string {
	if set {
		return text
	}
	return ""
}

var outlines = map[string]string{
	"select /*+ hint */ distinct a b, c as `d e`, f(x) as (g, h), 1 offset 2": "{distinct a as b, c as d e, f(x) as g+h, 1} offset 2",
	"select all *, s.t.*, * except (a, b.c), count(*), all from t":            "{*, s.t.*, * EXCEPT (a, b.c), count(*), `all` from t}",
	"select * except (select 1)":                                              "({*} except {1})",
	"select (values), (table + 1), (with is null)":                            "{`values`, `table` + 1, `with` IS NULL}",
	"select 1 from t where a group by all having b qualify c limit all":       "{1 from t where a group all having b qualify c}",
	"table t order by a, b desc, c nulls last limit 1":                        "{* from t} order a false true, b true false, c false false limit 1",
	"table t order by all desc nulls first":                                   "{* from t} order * true true",

	"select 1 from a, b x left outer join c on p natural full join d":   "{1 from (((a cross b as x) left c on p) natural full d)}",
	"select 1 from a left semi join b using (k, j) anti join c":         "{1 from ((a semi b using k+j) anti c)}",
	"select 1 from a cross join (b right join c) on p":                  "{1 from (a inner (b right c) on p)}",
	"select 1 from (a join b) j, ((c))":                                 "{1 from (<{* from (a inner b)}> as j cross c)}",
	"select 1 from ((select 1) a join (select 2) b)":                    "{1 from (<{1}> as a inner <{2}> as b)}",
	"select 1 from (((select 1)) union (select 2) limit 1) u(n)":        "{1 from <({1} union {2}) limit 1> as u n}",
	"select 1 from values (1, 2), (3, 4) t(a, b), (values 1, -2) u":     "{1 from (<[[1 2] [3 4]]> as t a+b cross <[[1] [-2]]> as u)}",
	"select 1 from (values (1) t(a)) where a":                           "{1 from <[[1]] a> where a}",
	"select 1 from range(3) r, lateral (select id), lateral explode(a)": "{1 from ((range(3) as r cross lateral <{id}>) cross lateral explode(a))}",
	"select 1 from t lateral view outer explode(m) e as k, v where k":   "{1 from (t view outer explode(m) as e k+v) where k}",
	"select 1 from a version as of 3 x, b@v4, c timestamp as of :t":     "{1 from ((a version 3 as x cross b version 4) cross c at :t)}",
	"select 1 from t@20240131235959123 version":                         "{1 from t at TIMESTAMP '2024-01-31 23:59:59.123' as version}",

	"select 1 union all select 2 intersect select 3 minus (select 4 limit 1) limit 2": "(({1} union all ({2} intersect {3})) except {4} limit 1) limit 2",
	"with recursive a(n) as (values 1), b as (with c as (table a) table c) table b":   "recursive with a[n]=[[1]], b[]=with c[]={* from a} {* from c} {* from b}",

	"select 1 group by a, b with rollup":                     "{1 group a, b [[0 1] [0] []]}",
	"select 1 group by cube(a, (b, c))":                      "{1 group a, b, c [[0 1 2] [0] [1 2] []]}",
	"select 1 group by a, grouping sets (b, (), rollup(c))":  "{1 group a, b, c [[0 1] [0] [0 2] [0]]}",
	"select 1 group by grouping sets ((a + b) * 2, (a)), b":  "{1 group (a + b) * 2, a, b [[2 0] [2 1]]}",
	"select ((select 1) + 2), (((select 1)) union select 2)": "{(select 1) + 2, (((select 1)) union select 2)}",
	"select (a, b) not in (table t), a in ((select 1), 2)":   "{NOT ((a, b) IN (table t)), a IN ((select 1), 2)}",
	"select exists ((select 1)), exists(a, (x, i) -> x > i)": "{EXISTS (select 1), exists(a, (x, i) -> x > i)}",
	"select a not like any ('b', 'c'), a ilike all ('d')":    "{NOT (a LIKE 'b') OR NOT (a LIKE 'c'), a ILIKE 'd'}",

	"select f(distinct a) within group (order by b desc) filter (where c)":                             "{f(DISTINCT a) WITHIN GROUP (ORDER BY b DESC NULLS LAST) FILTER (WHERE c)}",
	"select first(a ignore nulls) over (partition by b rows 2 preceding)":                              "{first(a) IGNORE NULLS OVER (PARTITION BY b ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)}",
	"select 1 window v as (order by a), w as v qualify f() over W":                                     "{1 qualify f() OVER (ORDER BY a ASC NULLS FIRST)}",
	"select f() over (w) window w as (range between unbounded preceding and interval 1 day following)": "{f() OVER (RANGE BETWEEN UNBOUNDED PRECEDING AND INTERVAL '1 day' FOLLOWING)}",
}

func TestQueryTrees(t *testing.T) {
	for text, want := range outlines {
		if q, err := ParseQuery(text); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := outline(q); got != want || q.String() != text {
			t.Errorf("%s\n got %s\nwant %s\nwith the text %s", text, got, want, q)
		}
	}
}

// refusals have ^ where the error belongs.
var refusals = map[string]string{
	"select * from t ^pivot (sum(a) for b in (1))":       "PIVOT is not supported",
	"select * from t ^tablesample (1 percent)":           "TABLESAMPLE is not supported",
	"select * from ^identifier(:t)":                      "IDENTIFIER(…) is not supported",
	"select * from t ^sort by a":                         "SORT BY is not supported",
	"select a ^collate utf8_lcase":                       "COLLATE is not supported",
	"select a^:b":                                        "JSON path",
	"select f(^a => 1)":                                  "a named argument is not supported",
	"select a > ^all (select 1)":                         "ALL (subquery) is not supported",
	"^from t select a":                                   "FROM before SELECT",
	"select a, ^from t":                                  "expected an expression",
	"select a from ^where b":                             "expected a table",
	"select 1 as ^``":                                    "not empty",
	"select 1 from a natural join b ^on c":               "neither ON nor USING",
	"select 1 from t@^x":                                 "@ takes a version",
	"values (1, 2), ^(3)":                                "the first has 2 and this one 1",
	"with a as (select 1), ^A as (select 2) table a":     "defines A twice",
	"select (select f() over ^w) window w as ()":         "unknown window w",
	"select 1 window w as (order by f() over ^w)":        "cannot use a named window",
	"select f() over (^rows unbounded following)":        "ends before it starts",
	"select (^select 'a') like any ('a', 'b')":           "a subquery is not supported in LIKE ANY",
	"select 1 group by cube(a,b,c,d,e,f,g,h,i,j,k,l,m^)": "more than 4096 grouping sets",
	"select 1 group by a ^grouping sets (a)":             "GROUPING SETS after a list",
}

func TestRefusalsHaveTheirPlace(t *testing.T) {
	for marked, want := range refusals {
		_, err := ParseQuery(strings.Replace(marked, "^", "", 1))
		if got, ok := errors.AsType[*Error](err); !ok || got.Offset != strings.Index(marked, "^") || !strings.Contains(got.Message, want) {
			t.Errorf("%s: got %v, want %s", marked, err, want)
		}
	}
}

func TestAtQuery(t *testing.T) {
	for text, want := range map[string]bool{
		"((select 1))": true, "values (1)": true, "with t as": true, "table t": true,
		"(a, b)": false, "(values, table)": false, "(with)": false, "": false,
	} {
		if got := NewParser(text).AtQuery(); got != want {
			t.Errorf("AtQuery(%s) = %t", text, got)
		}
	}
}

func TestTablePaths(t *testing.T) {
	for text, want := range map[string]string{"DELTA.`s3://b/t`": "delta s3://b/t", "delta.t": "", "raw.`a/b`": "", "c.delta.`a/b`": ""} {
		if format, path, ok := NewParser(text).TableRef().Path(); words(format, path) != want || ok != (want != "") {
			t.Errorf("%s has the path %q %q %t", text, format, path, ok)
		}
	}
}

// Going back over parentheses would take 2^50 steps for the shallow texts.
func TestNestingIsBounded(t *testing.T) {
	for _, shape := range [][4]string{ // start, opening, middle, closing
		{"", "(", "select 1", ")"},
		{"select ", "(", "select 1", ")"},
		{"select ", "(", "(select 1)", " + 1)"},
		{"select ", "(", "(select 1)", " union select 1)"},
		{"select ", "(select ", "1", ")"},
		{"select ", "1 in (select ", "1", ")"},
		{"select ", "exists (select ", "1", ")"},
		{"select ", "f(x -> ", "1", ")"},
		{"select ", "f() over (order by ", "1", ")"},
		{"select ", "f() filter (where ", "1", ")"},
		{"select 1 from ", "(", "t", ")"},
		{"select 1 from ", "(", "t", ") a"},
		{"select 1 from ", "(", "(select 1)", " limit 1)"},
		{"select 1 from ", "(select 1 from ", "t", ")"},
		{"select 1 from ", "t join (", "t", ")"},
		{"select 1 from ", "f((select 1 from ", "t", "))"},
		{"select 1 from ", "", "t", " join t"},
		{"select 1 from ", "", "t", ", t"},
		{"select 1 from ", "", "t", " lateral view f() v"},
		{"select 1 group by ", "grouping sets (", "a", ")"},
		{"", "with t as (", "select 1", ") table t"},
		{"", "", "select 1", " union select 1"},
		{"", "", "select 1", " intersect select 1"},
	} {
		text := func(n int) string {
			return shape[0] + strings.Repeat(shape[1], n) + shape[2] + strings.Repeat(shape[3], n)
		}
		if _, err := ParseQuery(text(50)); err != nil {
			t.Errorf("%s: %v", text(2), err)
		}
		if _, err := ParseQuery(text(20 * MaxDepth)); err == nil || !strings.Contains(err.Error(), "nested more than") {
			t.Errorf("%s, nested deeply: got %v", text(2), err)
		}
	}
}

func TestChainsAtSeveralLevelsAddUp(t *testing.T) {
	text := "select 1"
	for range 3 {
		text = "select (select 1 from (" + text + ")" + strings.Repeat(", t", MaxDepth/2) + ")"
	}
	if _, err := ParseQuery(text); err == nil || !strings.Contains(err.Error(), "nested more than") {
		t.Errorf("got %v", err)
	}
	wide := "select 1" + strings.Repeat(" union all select 1 from a, b, c where x = 1", MaxDepth/2)
	if _, err := ParseQuery(wide); err != nil {
		t.Errorf("chains side by side: %v", err)
	}
}

func TestShorthandCannotGrowExponentially(t *testing.T) {
	_, err := ParseQuery("select " + strings.Repeat("(", 60) + "a" + strings.Repeat(" like any ('b', 'c'))", 60))
	if err == nil || !strings.Contains(err.Error(), "too complex") {
		t.Errorf("got %v", err)
	}
}

func FuzzQuery(f *testing.F) {
	for text := range outlines {
		f.Add(text)
	}
	for text := range refusals {
		f.Add(strings.Replace(text, "^", "", 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := ParseQuery(text)
		if err != nil {
			if placed, ok := errors.AsType[*Error](err); !ok || placed.Line < 1 || placed.Column < 1 {
				t.Fatalf("%q: the error has no place: %v", text, err)
			}
			return
		}
		// A view is stored as this text.
		if again, err := ParseQuery(q.String()); err != nil || outline(again) != outline(q) {
			t.Fatalf("%q has the text %q, which reads differently (%v)", text, q, err)
		}
	})
}
