package dialect

import (
	"database/sql"
	"errors"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

var columns, _ = syntax.ParseSchema("i int, s string, price decimal(15,2), x double, d date, a array<int>, m map<string,int>, p struct<`odd name`:int>")

// tables is a scope in which every qualifier names a table that has the columns.
type tables struct{ w *Writer }

func (s tables) Resolve(n *syntax.Node) (e Expr, ok bool, err error) {
	switch {
	case n.Over != nil:
		e, err = s.w.Window(n, s)
	case n.Kind == syntax.Call && IsAggregate(n.Text):
		e, err = s.w.Aggregate(n, s)
	case n.Kind == syntax.Column:
		fields, found := columns.FieldsByName(n.Path[len(n.Path)-1])
		if !found {
			return e, false, nil
		}
		e = Expr{SQL: strings.Join(n.Path, "_"), Type: fields[0].Type, From: strings.Join(n.Path[:len(n.Path)-1], ".")}
	default:
		return e, false, nil
	}
	return e, true, err
}

func newWriter(t *testing.T, text string, args ...any) (*Writer, *syntax.Node) {
	t.Helper()
	w, err := NewWriter(text, &expr.Options{Args: args, Caller: func() (expr.Caller, error) {
		return expr.Caller{User: "analyst", IsMember: func(group string) bool { return group == "staff" }}, nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	p := syntax.NewParser(text)
	n := p.Expr()
	if p.Err() != nil {
		t.Fatal(p.Err())
	}
	return w, n
}

func translate(t *testing.T, text string, args ...any) (*Writer, Expr) {
	t.Helper()
	w, n := newWriter(t, text, args...)
	e, err := w.Translate(n, tables{w})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return w, e
}

func TestCommonExpressionsNeedNoKernel(t *testing.T) {
	for _, text := range []string{
		"sum(price * (1 - price) * (1 + price))", "d <= date '2024-03-01' - interval 90 days and price between 0.06 - 0.01 and 0.07 and price < 24",
		"case when s like 'a%' or i in (1, 2) then x / 2 else coalesce(i + 1, 0) end", "substring(s, 1, 2) = string(year(d))", "rank() over (partition by s order by i)",
	} {
		if w, e := translate(t, text); len(w.Kernels()) > 0 {
			t.Errorf("%s is %s", text, e.SQL)
		}
	}
}

// DuckDB sees no interrupt within a function or a lambda. A kernel does.
func TestSlowExpressionsCanBeStopped(t *testing.T) {
	if w, e := translate(t, "s like '%"+strings.Repeat("a", maxPattern)+"%'"); len(w.Kernels()) == 0 {
		t.Errorf("a long pattern is %s", e.SQL)
	}
	for _, function := range []string{"filter", "exists", "forall"} {
		w, e := translate(t, function+"(a, e -> a = a)")
		if _, body, _ := strings.Cut(e.SQL, "lambda"); !strings.Contains(body, w.scales(booleanType, false)) {
			t.Errorf("%s is %s", function, e.SQL)
		}
	}
}

func TestTextIsEqualOnlyForEqualExpressions(t *testing.T) {
	w, _ := translate(t, "1")
	meanings := map[string]int{}
	for meaning, spellings := range [][]string{
		{"upper(s)", " UPPER( s )"}, {"lower(s)"}, {"upper(lower(s))"}, {"round(x, 1)", "round(x, 0 + 1)"}, {"round(x, 2)"},
		{"s rlike 'a'"}, {"s rlike 'b'"}, {"cast(s as int)", "s::int"}, {"try_cast(s as int)"}, {"date_format(d, 'y')"}, {"date_format(d, 'M')"},
		{"x / x"}, {"x % x"}, {"d + 1"}, {"d - 1"}, {"d + interval 1 month"}, {"a[0]"}, {"a[1]"}, {"array(1)"}, {"array(1, null)"}, {"'1'"}, {"1"}, {"1L"},
		{"transform(a, e -> e + 1)", "transform(a, other -> other + 1)"}, {"to_json(struct(i as j))"}, {"to_json(struct(i as k))"},
	} {
		for i, text := range spellings {
			_, n := newWriter(t, text)
			e, err := w.Translate(n, tables{w})
			if known, seen := meanings[e.SQL]; err != nil || seen != (i > 0) || seen && known != meaning {
				t.Errorf("%s is %s (%v)", text, e.SQL, err)
			}
			meanings[e.SQL] = meaning
		}
	}
}

func TestUsersTextIsNotInTheSQL(t *testing.T) {
	_, e := translate(t, "struct('odd' as `odd'`, s = ?, s like :odd, s rlike 'odd', (p).`odd name`, transform(a, odd -> odd), listagg(s, 'odd'), 4711, 4711.5, "+
		"lag(s, 1, 'odd') over (order by s || 'odd'), current_user())", "odd", sql.Named("odd", "odd%"))
	if found := regexp.MustCompile(`odd|4711|analyst`).FindString(e.SQL); found != "" {
		t.Errorf("%s is in %s", found, e.SQL)
	}
}

func TestConditionGuardsByTable(t *testing.T) {
	w, n := newWriter(t, "l.s = r.s and l.s is null and r.s is null and l.i + l.i = r.i and l.i * l.i > l.i")
	e, err := w.Condition(n, tables{w})
	const want = "((l_s = r_s) AND (l_s IS NULL) AND (r_s IS NULL) AND (add(l_i, l_i) = r_i) AND " +
		"CASE WHEN (l_s IS NULL) IS NOT TRUE THEN false ELSE (multiply(l_i, l_i) > l_i) END)"
	if e.SQL != want || err != nil {
		t.Errorf("got %s (%v)", e.SQL, err)
	}
}

func TestMembership(t *testing.T) {
	for text, want := range map[string]any{"is_member('staff')": true, "is_account_group_member('unknown')": false, "is_member(null)": nil, "current_user": "analyst"} {
		_, e := translate(t, text)
		if got, _ := e.Constant(); got != want {
			t.Errorf("%s is %v", text, got)
		}
	}
	w, _ := translate(t, "is_member(s)")
	groups, _, _ := array.FromJSON(memory.DefaultAllocator, stringType, strings.NewReader(`["staff", null, "guests"]`))
	if got, err := w.Kernels()[0].Eval([]arrow.Array{groups}, 3); err != nil || got.String() != "[true (null) false]" {
		t.Errorf("got %v (%v)", got, err)
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"1 +\n  uper(s)":             "line 2, column 3: unknown function uper; did you mean upper?",
		"colect_list(s)":             "did you mean collect_list?",
		"read_csv('f')":              "unknown function read_csv",
		"sum(d)":                     "sum cannot take date",
		"max(m)":                     "has no order",
		"upper(distinct s)":          "not an aggregate function",
		"rank()":                     "rank needs OVER",
		"rank() over ()":             "needs an ORDER BY",
		"ntile(i) over (order by i)": "must be a constant integer",
		"sum(i) over (order by s range 1 preceding)": "over string cannot have a distance of int",
		"sum(rand())":       "cannot take a random value",
		"rand(1)":           "takes no seed",
		"transform(a, 1)":   "column 14: transform needs a lambda",
		"filter(a, e -> e)": "must be boolean",
		"is_member()":       "cannot take 0 arguments",
		"i = ?":             "no argument",
		strings.Repeat("transform(a, e -> ", 13) + "e" + strings.Repeat(")", 13): "nested at most 12 deep",
	} {
		w, n := newWriter(t, text)
		if _, err := w.Translate(n, tables{w}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: %v, want %s", text, err, want)
		}
	}
}

// Every function meets mixtures of arguments and clauses with text or a placed error.
func TestFunctionsTakeAnyArguments(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	operands := strings.Split("i;s;price;d;a;a;m;p;null;2;0.5;'x';true;array(0.5);interval 1 day;rand();e -> e;(e, f) -> e = f", ";")
	clauses := []string{"", "", "", " filter (where i > 1)", " within group (order by s desc)", " ignore nulls over (order by i)", " over (order by x range 2 preceding)"}
	for _, name := range slices.Sorted(slices.Values(ownFunctions())) {
		for round := range 100 {
			args := make([]string, round%4)
			for i := range args {
				args[i] = operands[r.IntN(len(operands))]
			}
			text := name + "(" + strings.Join(args, ", ") + ")" + clauses[r.IntN(len(clauses))]
			if _, err := syntax.ParseQuery("select " + text); err != nil { // EXISTS has a grammar of its own
				continue
			}
			w, n := newWriter(t, text)
			e, err := w.Translate(n, tables{w})
			if _, placed := errors.AsType[*syntax.Error](err); err != nil && !placed || strings.Contains(e.SQL, "%!") {
				t.Errorf("%s is %s (%v)", text, e.SQL, err)
			}
		}
	}
}

func TestTheManualListsEveryFunction(t *testing.T) {
	var listed []string
	for _, page := range []string{"expressions", "sql-functions"} {
		text, err := os.ReadFile("../../../docs/" + page + ".md")
		if err != nil {
			t.Fatal(err)
		}
		_, section, _ := strings.Cut(string(text), "\n## Functions")
		section, _, _ = strings.Cut(section, "\n## ")
		for _, row := range regexp.MustCompile("(?m)^\\|.*`(.*)`").FindAllStringSubmatch(section, -1) {
			listed = append(listed, strings.Fields(row[1])...)
		}
	}
	for _, name := range Builtins() {
		if !slices.Contains(listed, name) {
			t.Errorf("%s is not listed", name)
		}
	}
	for _, name := range listed {
		if !IsBuiltin(name) {
			t.Errorf("%s is listed, but is no function", name)
		}
	}
}
