package expr

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/sql/syntax"
)

// A textDecimal goes to database/sql as text, as those of popular packages do.
type textDecimal string

func (d textDecimal) String() string               { return string(d) }
func (d textDecimal) Value() (driver.Value, error) { return string(d), nil }

func (d textDecimal) Rat() *big.Rat {
	r, _ := new(big.Rat).SetString(string(d))
	return r
}

func TestArgumentsKeepTheirTypeInsideANull(t *testing.T) {
	for _, c := range []struct {
		arg  any
		want string
	}{
		{textDecimal("1.50"), "decimal(3,2)"},
		{sql.Null[textDecimal]{V: "1.50", Valid: true}, "decimal(3,2)"},
		{&sql.Null[arrow.Date32]{V: 3, Valid: true}, "date"},
		{sql.Null[textDecimal]{V: "1.50"}, "void"},
	} {
		if got := mustCompile(t, "typeof(?)", nil, c.arg).root.value; got != c.want {
			t.Errorf("%#v is %v, want %s", c.arg, got, c.want)
		}
	}
}

func TestFunctionsOfTheCaller(t *testing.T) {
	opts := &Options{Caller: func() (Caller, error) {
		return Caller{User: "o'hara", IsMember: func(group string) bool { return group == "admins" }}, nil
	}}
	for _, text := range []string{`current_user = "o'hara"`, "length(CURRENT_USER()) = 6", "is_member('ad' || 'mins')", "not is_member('other') and is_member(null) is null", "current_user in ('a', \"o'hara\")"} {
		if e, err := CompilePredicate(text, testInputs(), opts); err != nil || e.root.value != true || e.Deterministic() {
			t.Errorf("%s is not true for this user alone: %v", text, err)
		}
	}
	broken := &Options{Caller: func() (Caller, error) { return Caller{}, errors.New("no directory") }}
	for _, c := range []struct {
		text, want string
		opts       *Options
	}{
		{"is_member(array(1))", "is_member cannot take array<int>", opts},
		{"current_schema()", "unknown function current_schema", opts},
		{"user", "unknown column user", opts},
		{"is_member('a')", "unknown function is_member", nil},
		{"b or is_member('a')", "column 6: is_member: no directory", broken},
	} {
		if _, err := Compile(c.text, testInputs(), c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, want %s", c.text, err, c.want)
		}
	}
}

func compileAll(texts []string, inputs []Input, opts *Options) ([]*Expr, error) {
	trees, err := Parse(texts, opts)
	all := make([]*Expr, len(trees))
	for i := 0; i < len(trees) && err == nil; i++ {
		all[i], err = trees[i].Bind(inputs...)
	}
	return all, err
}

func TestSeveralTextsShareArgumentsAndTime(t *testing.T) {
	now := time.Unix(7, 0)
	texts := []string{"i + ?", "s = :x or i > ?", ":x", "current_timestamp()"}
	all, err := compileAll(texts, testInputs(), &Options{Args: []any{int32(1), sql.Named("x", "a"), int32(2)}, Now: now})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprintf("%q", all[:3]), `["i + 1" "s = 'a' OR i > 2" "'a'"]`; got != want || all[3].root.value != now.UnixMicro() {
		t.Errorf("got %s at %v, want %s", got, all[3].root.value, want)
	}
	for count, want := range map[int]string{1: `in "l + ?": line 1, column 5: there is no argument`, 3: "3 arguments for 2"} {
		if _, err := compileAll([]string{"i + ?", "l + ?"}, testInputs(), &Options{Args: make([]any, count)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d arguments: %v, want %s", count, err, want)
		}
	}
}

func TestCastOfASlice(t *testing.T) {
	for _, c := range []struct{ from, values, to, strict, try string }{
		{"string", `["skipped", " 1 ", null, "x"]`, "int", `cannot cast "x" to int`, "[1 (null) (null)]"},
		{"bigint", `[999, 127, 128]`, "tinyint", `cannot cast "128" to tinyint`, "[127 (null)]"},
		{"date", `["2000-01-01", "2024-02-29", null]`, "string", `["2024-02-29" (null)]`, `["2024-02-29" (null)]`},
		{"array<string>", `[["x"], ["1", "y"], null]`, "array<int>", `cannot cast "y" to int`, "[[1 (null)] (null)]"},
		{"int", `[1, 2]`, "int", "[2]", "[2]"},
		{"int", `[1, null]`, "date", "int cannot be cast to date", "int cannot be cast to date"},
	} {
		from, _ := syntax.ParseType(c.from)
		to, _ := syntax.ParseType(c.to)
		values, _, err := array.FromJSON(memory.DefaultAllocator, from.Arrow(), strings.NewReader(c.values))
		if err != nil {
			t.Fatal(err)
		}
		for try, want := range map[bool]string{false: c.strict, true: c.try} {
			result, err := Cast(array.NewSlice(values, 1, int64(values.Len())), to.Arrow(), try)
			if got := fmt.Sprint(result, err); !strings.Contains(got, want) {
				t.Errorf("%s as %s, try %v: %s, want %s", c.values, c.to, try, got, want)
			}
		}
	}
}

func TestPruningByStructFields(t *testing.T) {
	columns, _ := syntax.ParseSchema("i int, p struct<x int, q struct<x int, y int>>, list array<struct<x int>>")
	bounds := map[string]Bounds{
		"{1 [0]}":   {Min: int64(1), Max: int64(2), NoNulls: true},
		"{1 [1 0]}": {Min: int64(10), Max: int64(20)},
		"{1 [1 1]}": {AllNull: true},
		"{2 [0]}":   {AllNull: true}, // no field of a list's elements is a column
	}
	get := func(c Column) Bounds { return bounds[fmt.Sprint(c)] }
	for text, want := range map[string][2]bool{ // may match, must match
		"p.x < 3":               {true, true},
		"P.X > 2":               {false, false},
		"p.q.x < 3":             {false, false},
		"p.q.x >= 10":           {true, false},
		"p.x > p.q.x":           {false, false},
		"p.q.y is null":         {true, true},
		"p.q is null":           {true, false},
		"p.q is not null":       {true, false},
		"list[0].x is not null": {true, false},
	} {
		e := mustCompile(t, text, []Input{{Schema: columns}})
		if got := [2]bool{e.MayMatch(get), e.MustMatch(get)}; got != want {
			t.Errorf("%s: %v, want %v", text, got, want)
		}
	}
}

func TestAFunctionTakesValuesAndNotTheTextOfAFile(t *testing.T) {
	columns := arrow.NewSchema([]arrow.Field{{Name: "n", Type: intType}}, nil)
	f, err := ParseFunction([]string{"f"}, columns, nil, "n || ''")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{"n || ''": "007", "f(n)": "7", "f(coalesce(n, 0))": "7"} {
		n, _ := syntax.Parse(text)
		binder, _ := NewBinder(text, &Options{Functions: map[*syntax.Node]*Function{n: map[string]*Function{"f": f}[n.Text]}})
		e, err := binder.Tree(n).Bind(Input{Schema: columns, Written: map[int]int{0: 1}})
		if err != nil {
			t.Fatal(err)
		}
		got, err := e.Eval([]arrow.Array{single(intType, int64(7)), single(stringType, "007")}, 1)
		if err != nil || valueAt(got, 0) != want {
			t.Errorf("%s is %v (%v), want %s", text, got, err, want)
		}
	}
}
