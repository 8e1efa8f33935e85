package plan_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/plan"
)

var errMissing = errors.New("missing")

var tables = map[string]string{
	"trips":  "id bigint, dock int, rider string, fare decimal(9,2), began timestamp, day date, bike struct<model:string,gears:int>, tags array<string>",
	"docks":  "dock int, name string, zone string, open boolean",
	"zones":  "zone string, rate double, extra map<string,int>",
	"quirks": "`current_date` int, `all` int, `odd name` string, wide decimal(38,0)",
}

var (
	intType    = arrow.PrimitiveTypes.Int32
	stringType = arrow.BinaryTypes.String
)

func function(name, body string, parameters ...string) *expr.Function {
	var fields []arrow.Field
	for _, parameter := range parameters {
		fields = append(fields, arrow.Field{Name: parameter, Type: intType})
	}
	f, err := expr.ParseFunction([]string{"city", "bikes", name}, arrow.NewSchema(fields, nil), intType, body)
	if err != nil {
		panic(err)
	}
	return f
}

var functions = []*expr.Function{
	function("twice", "n + twice.n", "n"),
	function("plus", "a + b", "a", "b"),
	function("peek", "rider"),
	function("again", "again(n)", "n"),
}

func environment(t testing.TB, args ...any) *plan.Env {
	table := func(name []string) (*plan.Relation, error) {
		last := strings.ToLower(name[len(name)-1])
		if tables[last] == "" {
			return nil, errMissing
		}
		columns, err := syntax.ParseSchema(tables[last])
		if err != nil {
			t.Fatal(err)
		}
		return &plan.Relation{Name: []string{"city", "bikes", last}, Schema: columns, Filters: last != "zones"}, nil
	}
	return &plan.Env{
		Names: plan.Names{
			Table:   func(ref *syntax.TableRef) (*plan.Relation, error) { return table(ref.Name) },
			Changes: func(name string, _, _ any) (*plan.Relation, error) { return table([]string{name}) },
			Function: func(path []string) (*expr.Function, error) {
				if path[0] == "nowhere" {
					return nil, errMissing
				}
				for _, f := range functions {
					if strings.EqualFold(f.Name[2], path[len(path)-1]) {
						return f, nil
					}
				}
				return nil, nil
			},
		},
		Options: expr.Options{Args: args, Now: time.Date(2031, 5, 6, 7, 8, 9, 0, time.UTC),
			Namespace: []string{"city", "bikes"}, Caller: func() (expr.Caller, error) {
				return expr.Caller{User: "analyst", IsMember: func(group string) bool { return group == "north" }}, nil
			}},
	}
}

func build(t *testing.T, text string, opts *plan.Options, args ...any) (*plan.Plan, error) {
	t.Helper()
	q, err := syntax.ParseQuery(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return plan.Build(t.Context(), text, q, environment(t, args...), opts)
}

// check compares what describe says of each query's plan with the text after its arrow.
func check(t *testing.T, cases string, describe func(*plan.Plan) []string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		p, err := build(t, text, nil)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := strings.Join(describe(p), "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
