package policy

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/sql/expr"
)

var (
	text  = arrow.BinaryTypes.String
	table = arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "Own`er", Type: text, Nullable: true},
		{Name: "Card", Type: text, Nullable: true},
		{Name: "tags", Type: arrow.ListOf(text), Nullable: true},
	}, nil)
)

func stored(t *testing.T) []arrow.Array {
	t.Helper()
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, table, strings.NewReader(strings.ReplaceAll(`[
		{"id": 1, "Own'er": "ann", "Card": "1111", "tags": ["a"]},
		{"id": 2, "Own'er": "bob", "Card": "SECRET", "tags": ["SECRET"]},
		{"id": 3, "Card": "SECRET"}]`, "'", "`")))
	if err != nil {
		t.Fatal(err)
	}
	return batch.Columns()
}

// call takes parameters as "name type".
func call(returns, body string, columns []string, parameters ...string) Call {
	c := Call{Function: Function{Returns: returns, Body: body}, Columns: columns}
	for _, p := range parameters {
		name, typ, _ := strings.Cut(p, " ")
		c.Function.Parameters = append(c.Function.Parameters, Parameter{name, typ})
	}
	return c
}

var owner = []string{"own`er"}

func holds(data arrow.ArrayData, content string) bool {
	for _, buffer := range data.Buffers() {
		if buffer != nil && bytes.Contains(buffer.Buf()[:cap(buffer.Buf())], []byte(content)) {
			return true
		}
	}
	return slices.ContainsFunc(data.Children(), func(child arrow.ArrayData) bool { return holds(child, content) })
}

func TestApply(t *testing.T) {
	ownRows := call("boolean", "o = current_user()", owner, "o string")
	ownCard := call("string", "if(o = current_user(), c, NULL)", owner, "c string", "o string")
	for name, c := range map[string]struct {
		rules        Rules
		shown, needs []int
		want         string
	}{
		"a null verdict hides": {Rules{Filter: &ownRows}, []int{2, 3}, []int{1, 2, 3}, `1 [<nil> <nil> ["1111"] [["a"]]]`},
		"no column":            {Rules{Filter: &ownRows}, nil, []int{1}, `1 [<nil> <nil> <nil> <nil>]`},
		"a mask with a column": {Rules{Masks: map[string]Call{"card": ownCard}}, []int{2}, []int{1, 2}, `3 [<nil> <nil> ["1111" (null) (null)] <nil>]`},
		"a mask not shown":     {Rules{Masks: map[string]Call{"card": ownCard}}, []int{0}, []int{0}, `3 [[1 2 3] <nil> <nil> <nil>]`},
		"masks see what is stored": {
			Rules{Filter: &ownRows, Masks: map[string]Call{"card": ownCard, "own`er": call("string", "'x'", nil, "o string")}},
			[]int{1, 2}, []int{1, 2}, `1 [<nil> ["x"] ["1111"] <nil>]`,
		},
		"a mask sees no filtered row": {
			Rules{Filter: &ownRows, Masks: map[string]Call{"card": call("int", "cast(c AS int) + 1", nil, "c string")}},
			[]int{2}, []int{1, 2}, `1 [<nil> <nil> ["1112"] <nil>]`,
		},
		"a nested mask": {
			Rules{Masks: map[string]Call{"tags": call("array<string>", "if(id = 1, t, NULL)", []string{"id"}, "t array<string>", "id bigint")}},
			[]int{3}, []int{0, 3}, `3 [<nil> <nil> <nil> [["a"] (null) (null)]]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.rules.User = "ann"
			e, err := c.rules.Compile(table)
			if err != nil {
				t.Fatal(err)
			}
			visible, rows, err := e.Apply(t.Context(), stored(t), 3, c.shown)
			if got := fmt.Sprint(rows, visible); err != nil || got != c.want || !slices.Equal(e.Needs(c.shown), c.needs) {
				t.Errorf("got %s from %v, %v; want %s from %v", got, e.Needs(c.shown), err, c.want, c.needs)
			}
			for _, column := range visible {
				if column != nil && holds(column.Data(), "SECRET") {
					t.Errorf("the buffers of %v hold a hidden value", column)
				}
			}
		})
	}
}

func TestUnmaskedColumnsLeaveTheirBuffersBehind(t *testing.T) {
	columns := stored(t)
	for i, column := range columns {
		columns[i] = array.NewSlice(column, 0, 1)
	}
	visible, _, err := (&Enforcer{table: table}).Apply(t.Context(), columns, 1, []int{2, 3})
	if err != nil || !holds(columns[2].Data(), "SECRET") || holds(visible[2].Data(), "SECRET") || holds(visible[3].Data(), "SECRET") {
		t.Errorf("got %v, %v", visible, err)
	}
}

func TestAFailureQuotesNoValue(t *testing.T) {
	for _, rules := range []Rules{
		{Filter: new(call("boolean", "cast(c AS int) > 0", []string{"card"}, "c string"))},
		{Masks: map[string]Call{"card": call("string", "cast(c AS int)", nil, "c string")}},
	} {
		e, err := rules.Compile(table)
		if err != nil {
			t.Fatal(err)
		}
		if _, _, err := e.Apply(t.Context(), stored(t), 3, []int{2}); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %v", err)
		}
	}
}

func TestRulesThatDoNotFitAreRefused(t *testing.T) {
	for want, rules := range map[string]Rules{
		"no such column":    {Masks: map[string]Call{"gone": call("string", "c", nil, "c string")}},
		`column "gone"`:     {Filter: new(call("boolean", "true", []string{"gone"}, "c string"))},
		"takes 1 arguments": {Filter: new(call("boolean", "true", nil, "c string"))},
		`column "tags"`:     {Filter: new(call("boolean", "true", []string{"tags"}, "c int"))},
		"the row filter":    {Filter: new(call("date", "NULL", nil))},
		"must mend it":      {Filter: new(call("boolean", "card = ''", nil))},
	} {
		if _, err := rules.Compile(table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMembership(t *testing.T) {
	reader := &Rules{Groups: []string{"Sales"}}
	for group, want := range map[any]bool{"SALES": true, "ſales": false, "other": false, nil: false} {
		member, err := expr.Compile("is_account_group_member(?)", nil, &expr.Options{Args: []any{group}, Caller: reader.Caller})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := member.Select(nil, 1); len(got) == 1 != want || err != nil {
			t.Errorf("%v: got %v, %v", group, got, err)
		}
	}
}
