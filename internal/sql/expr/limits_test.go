package expr

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/syntax"
)

// counting gives the integers from 0 as the column i, and their texts as s.
func counting(t *testing.T, rows int) []arrow.Array {
	columns := make([]arrow.Array, 5)
	columns[0] = assemble(intType, rows, allRows(rows), [][]byte{arrow.GetBytes(arrays.Sequence(rows))})
	var err error
	if columns[4], err = Cast(columns[0], stringType, false); err != nil {
		t.Fatal(err)
	}
	return columns
}

// A pollCounter counts how often it is asked, and ends after so many times if that is set.
type pollCounter struct {
	context.Context
	polls, last int
}

func (c *pollCounter) Err() error {
	if c.polls++; c.last > 0 && c.polls > c.last {
		return context.Canceled
	}
	return nil
}

// Each operation polls, so the polls count them.
func TestNestingTakesLinearWork(t *testing.T) {
	const depth, rows = 100, 50
	parameters, _ := syntax.ParseSchema("x int")
	for form, body := range map[string]string{
		"nullif(%s, -1)": "", "case %s when -1 then 0 when -2 then 0 else i end": "", "if(%s between -1 and 99, i, 0)": "",
		"if(%s in (-1, i, i + 1), i, 0)": "", "decode(%s, -1, 0, -2, 0, i)": "", "int(nanvl(%s, 0))": "", "nvl2(%s, i, 0)": "",
		"f(%s)": "x + x - x", "f((%s))": "coalesce(if(x % 2 = 0, x, null), x)", "f(((%s)))": "if(x >= 0 and x < 99, x, -x)",
	} {
		text := "i"
		for range depth {
			text = fmt.Sprintf(form, text)
		}
		text += " = i"
		tree, err := syntax.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		ctx, calls := &pollCounter{Context: t.Context()}, map[*syntax.Node]*Function{}
		tree.Walk(func(n *syntax.Node) {
			if n.Text == "f" {
				calls[n], _ = ParseFunction([]string{"f"}, parameters, nil, body)
			}
		})
		binder, _ := NewBinder(text, &Options{Context: ctx, Functions: calls})
		e, err := binder.Tree(tree).Bind(testInputs()...)
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		if matching, err := e.Select(counting(t, rows), rows); len(matching) != rows || err != nil || ctx.polls > 60*depth {
			t.Errorf("%s: %d rows match (%v) after %d polls", form, len(matching), err, ctx.polls)
		}
		if !e.MustMatch(func(Column) Bounds { return Bounds{Min: int64(3), Exact: true} }) || !e.MayMatch(func(Column) Bounds { return Bounds{} }) {
			t.Errorf("%s is pruned wrongly", form)
		}
		if size := len(e.String()); size > 2*len(text) {
			t.Errorf("%s prints as %d bytes", form, size)
		}
	}
}

// Each gives about 100 kB for a row.
var dwarfing = []string{
	"sequence(i, i + 25000)", "array_repeat(s, 20000 + i)", "array_repeat(array_repeat(i, 150), 150)", "concat(sequence(1, 25000), array(i))",
	"flatten(array(sequence(1, 25000), array(i)))", "if(i > 0, sequence(1, 25000), array())", "array(space(100000), s)", "map(i, space(100000))",
	"array(struct(space(100000), i))", "split(space(100000), 'x', i)", `from_json('[' || repeat('{},', 2000) || '{"a":' || s || '}]', 'array<struct<a:decimal(9), b:decimal(9)>>')`,
	"repeat(s, 50000)", "lpad(s, 100000, 'é')", "rpad(s, 100000)", "space(100000 + i)", "concat(s, space(100000))", "concat_ws(space(100000), s, s)",
	"replace(space(50000), ' ', s)", "regexp_replace(s, '', space(30000))", "array_join(array(s, s), space(100000))", "overlay(s, space(100000), 1)",
	"format_string('" + strings.Repeat("%9999d", 10) + "'" + strings.Repeat(", i", 10) + ")", "substring(space(100000), i)", "if(i > 0, space(100000), s)",
	"greatest(repeat('x', 100000), s)", "array(space(100000))[i * 0]", "to_json(array_repeat(named_struct(space(1000), i), 100))",
	"translate(space(100000), s, '')", "split_part(space(100000), s, 1)", "regexp_extract(space(100000), '( *)', i * 0)", "get_json_object('\"' || space(100000) || '\"', left('$' || s, 1))",
}

func TestResultsCountAgainstTheBudget(t *testing.T) {
	const limit, rows = 4 << 20, 60
	for _, text := range dwarfing {
		budget, columns := exec.NewBudget(limit), counting(t, 4000)
		e := mustCompile(t, text, testInputs())
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := e.WithContext(exec.WithBudget(t.Context(), budget)).Eval(columns, 4000)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, exec.ErrOutOfMemory) || allocated > 40*limit {
			t.Errorf("%.60s allocates %d MiB, and its error is %v", text, allocated>>20, err)
		}

		// What is made of it is small, so a few rows at a time fit.
		if isString(e.Type()) {
			e = mustCompile(t, "length("+text+")", testInputs())
		} else {
			e = mustCompile(t, "size("+text+")", testInputs())
		}
		want, _ := e.Eval(counting(t, rows), rows)
		if got, err := e.WithContext(exec.WithBudget(t.Context(), budget)).Eval(counting(t, rows), rows); err != nil || !array.Equal(got, want) {
			t.Errorf("%.60s differs in pieces (%v)", text, err)
		}
		if err := budget.Reserve(limit); err != nil {
			t.Errorf("%.60s keeps some of the budget: %v", text, err)
		}
	}
}

func TestNoTryHidesTheBudget(t *testing.T) {
	ctx := exec.WithBudget(t.Context(), exec.NewBudget(4<<20))
	for _, text := range []string{"space(9000000)", "if(b, '', concat(" + strings.Repeat("space(500000), ", 20) + "s))"} {
		if _, err := Compile(text, testInputs(), &Options{Context: ctx}); !errors.Is(err, exec.ErrOutOfMemory) {
			t.Errorf("binding %.40s: %v", text, err)
		}
	}
	e := mustCompile(t, "try_element_at(array(space(100000)), i * 0 + 1)", testInputs()).WithContext(ctx)
	if _, err := e.Eval(counting(t, 100), 100); !errors.Is(err, exec.ErrOutOfMemory) {
		t.Errorf("evaluating: %v", err)
	}
}

// One row of each takes long, and must stop on the way.
func TestLongWorkNoticesTheContext(t *testing.T) {
	for _, text := range []string{
		"levenshtein(repeat(s, 30000), repeat('b', 30000))", "repeat(s, 1000000) rlike '(0*)*1'", "regexp_count(repeat(s, 1000000), '0')",
		"repeat(s, 1000000) like '%00_0%0_0%0_0%1_0%'", "array_sort(reverse(sequence(i, 1000000)))",
		"from_json('[' || repeat(s || ',', 1000000) || '1]', 'array<int>')",
	} {
		ctx := &pollCounter{Context: t.Context(), last: 100}
		_, err := mustCompile(t, text, testInputs()).WithContext(ctx).Eval(counting(t, 1), 1)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v after %d polls", text, err, ctx.polls)
		}
	}
}
