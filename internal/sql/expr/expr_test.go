package expr

import (
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
)

func mustCompile(t testing.TB, text string, inputs []Input, args ...any) *Expr {
	t.Helper()
	e, err := Compile(text, inputs, &Options{Args: args})
	if err != nil {
		t.Fatalf("%.100s: %v", text, err)
	}
	return e
}

func TestArgumentsPrintAsEqualLiterals(t *testing.T) {
	for _, arg := range []any{
		nil, true, -7, int8(1), uint16(2), uint64(math.MaxUint64), float32(0.1), math.NaN(), "x' OR '\\\n", []byte{0xff}, new(3), (*int)(nil),
		time.Unix(1, 5000), arrow.Date32(3), big.NewRat(-5, 4), sql.NullString{}, sql.NullInt64{Int64: 4, Valid: true},
	} {
		e := mustCompile(t, "?", nil, arg)
		same := mustCompile(t, fmt.Sprintf("typeof(%s) = typeof(:x) and %[1]s <=> :x", e), nil, sql.Named("x", arg))
		if same.root.value != true {
			t.Errorf("%#v prints as %s", arg, e)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		text, want string
		args       []any
	}{
		{"i = 1 and\n  nope > 2", "line 2, column 3: unknown column nope", nil},
		{"frob(nope)", "line 1, column 1: unknown function frob", nil},
		{"d = 'soon'", `line 1, column 5: cannot cast "soon" to date`, nil},
		{"i + b > 1", "+ cannot take int and boolean", nil},
		{"size(array_repeat(array_repeat(1, 100000), 100000)) > 0", "too large", nil},
		{"size(array_repeat(repeat('x', 1000000), 100000)) > 0", "too large", nil},
		{"s rlike '[[:alpha:]]'", "not supported", nil},
		{"s + interval 1 month > t", "cannot take string and interval", nil},
		{"s - interval 1 day", "is string", nil},
		{"i + 1", "must be boolean", nil},
		{"i = ?", "no argument", nil},
		{"i = ?", "2 arguments for 1", []any{1, 2}},
		{"i = ?", "has no SQL type", []any{struct{}{}}},
		{"b", ":x is not used", []any{sql.Named("x", 1)}},
		{strings.Repeat("(", 1e5), "nested more than", nil},
		{"i" + strings.Repeat("+1", 1e5), "nested more than", nil},
	} {
		if _, err := CompilePredicate(c.text, testInputs(), &Options{Args: c.args}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: %v, want %s", c.text, err, c.want)
		}
	}
}

func TestSelect(t *testing.T) {
	columns, _ := syntax.ParseSchema("i int, p struct<x int, tags array<string>>")
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns, strings.NewReader(
		`[{"i":9}, {"i":0,"p":{"x":1,"tags":[]}}, {"i":2,"p":null}, {"i":null,"p":{"x":3,"tags":["a"]}}]`))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"i <> 0 and 4 / i = 2":                       "[1]",
		"i = 0 or 4 div i = 2":                       "[0 1]",
		"if(i = 0, 2, 4 / i) = 2":                    "[0 1]",
		"coalesce(p.x, 2 div i) = 1":                 "[0 1]",
		"size(p.tags) > 0 and p.tags[0] = 'a'":       "[2]",
		"p.x is null":                                "[1]",
		"i in (" + strings.Repeat("7, ", 1e4) + "2)": "[1]",
		strings.Repeat("i = 7 or ", 1e4) + "i = 0":   "[0]",
	} {
		rows, err := mustCompile(t, text, []Input{{Schema: columns}}).Select(batch.NewSlice(1, 4).Columns(), 3)
		if fmt.Sprint(rows) != want || err != nil {
			t.Errorf("%.60s selects %v (%v), want %s", text, rows, err, want)
		}
	}
}

func TestJoinParts(t *testing.T) {
	columns := testInputs()[0].Schema
	all := mustCompile(t, "t.i <=> s.l and (s.d < current_date and t.b)", []Input{{Qualifier: "t", Schema: columns}, {Qualifier: "s", Schema: columns}}).Conjuncts()
	left, right, nullSafe, ok := all[0].Equality()
	got := fmt.Sprint(all, left, left.Type(), right.Columns(), nullSafe, ok, all[0].Deterministic(), all[1].Deterministic())
	if want := "[t.i <=> s.l s.d < current_date t.b] t.i int64 [9] true true true false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAssignTo(t *testing.T) {
	for _, c := range [][3]string{
		{"1.9", "int", "[1]"},
		{"'5'", "int", "[5]"},
		{"300", "tinyint", "error"},
		{"s", "int", "error"},
		{"named_struct('b', 1, 'a', 2)", "struct<a bigint, b bigint>", "{[2] [1]}"},
		{"named_struct('b', 1, 'c', 2)", "struct<a bigint, b bigint>", "error"},
	} {
		to, _ := syntax.ParseType(c[1])
		got := "error"
		if e, err := mustCompile(t, c[0], testInputs()).AssignTo(to.Arrow()); err == nil {
			got = e.root.constant.String()
		}
		if got != c[2] {
			t.Errorf("%s as %s is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestPruningDecides(t *testing.T) {
	bounds := map[int]Bounds{
		0: {Min: int64(10), Max: int64(20), NoNulls: true}, 1: {Min: int64(7), Exact: true}, 2: {AllNull: true},
		4: {Min: "abc", Max: "abx", NoNulls: true}, 5: {Min: int64(0), Max: int64(30), NoNulls: true},
	}
	get := func(c Column) Bounds { return bounds[c.Index] }
	for _, text := range []string{
		"i < 21L", "i between 9.5 and 2e1", "i not in (9, 21)", "l % 2 = 1", "f + i is null", "s like 'ab%'", "s not like 'b%'",
		"d < timestamp '1970-02-01 00:00:00'", "year(d) = 1970",
	} {
		if !mustCompile(t, text, testInputs()).MustMatch(get) || mustCompile(t, "not ("+text+")", testInputs()).MayMatch(get) {
			t.Errorf("%s is not known to hold", text)
		}
	}
}

func BenchmarkSelect(b *testing.B) {
	const rows = 8192
	var columns []arrow.Array
	for i, values := range samples {
		column := array.NewBuilder(memory.DefaultAllocator, testInputs()[0].Schema.Field(i).Type)
		for row := range rows {
			arrays.Append(column, values[1+row%(len(values)-1)])
		}
		columns = append(columns, column.NewArray())
	}
	for _, text := range []string{"l < 0", "i > 1 and f < 0", "i * 2 + 1 = 601", "i in (2, 5, 9)", "s = 'ab'", "s like '%bc%'", "m > 1.2"} {
		e := mustCompile(b, text, testInputs())
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				if _, err := e.Select(columns, rows); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}

func TestDatesAtTheEdgeOfFailing(t *testing.T) {
	for text, want := range map[string]string{
		"try_to_date(s, 'yyyy-MM-dd')":                                           "[(null) 2024-01-02]",
		"try_to_date('x', 'yyyy-MM-dd')":                                         "[(null) (null)]",
		"unix_seconds(try_to_timestamp(s, 'yyyy-MM-dd'))":                        "[(null) 1704153600]",
		"try_to_timestamp(timestamp(s))":                                         `cannot cast "x"`,
		"from_utc_timestamp(timestamp_micros(9223372036854775807), '+09:00')":    "overflows",
		"to_utc_timestamp(timestamp_micros(9223372036854775807), '-09:00')":      "overflows",
		"from_utc_timestamp(timestamp_micros(length(s)), 'America/.//New_York')": "unknown time zone",
	} {
		var got any
		e, err := Compile(text, testInputs(), nil)
		if err == nil {
			got, err = e.Eval([]arrow.Array{4: textColumn([]string{"x", "2024-01-02"})}, 2)
		}
		if !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s gives %v and %v, want %s", text, got, err, want)
		}
	}
}
