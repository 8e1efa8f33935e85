package query_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
	"github.com/levee/levee/query/internal/duck"
	"github.com/levee/levee/query/internal/duck/wire"
)

// edgeColumns gives each column's name, type and values.
var edgeColumns = [][3]string{
	{"t", "tinyint", "0|1|-11|11"},
	{"i", "int", "0|-1|7|46340"},
	{"l", "bigint", "0|-3|9007199254740993|2"},
	{"f", "float", "0.1|-0.0|NaN|3e38"},
	{"x", "double", "0|-0.0|NaN|-Infinity|2.5|1e308"},
	{"m", "decimal(15,2)", "0|-0.05|9999999999999.99|1.15"},
	{"n", "decimal(18,0)", "0|999999999999999999|-7"},
	{"k", "decimal(9,9)", "0.999999999|-0.000000001"},
	{"w", "decimal(38,10)", "0|-12345678901234567.5|0.0000000001"},
	{"s", "string", "|7|a%b|é😀\x00z|A\nb"},
	{"d", "date", "-0044-03-15|1969-12-31|2024-02-29"},
	{"ts", "timestamp", "1969-12-31 23:59:58.5|2024-02-29 00:00:00|0001-01-01 01:02:03"},
	{"b", "boolean", "true|false"},
}

// extremes are further values of some columns, with which much overflows.
var extremes = map[string]string{
	"t": "|-128|127", "i": "|-2147483648|2147483647", "l": "|-9223372036854775808|9223372036854775807",
	"w":  "|9999999999999999999999999999.9999999999|-9999999999999999999999999999.9999999999",
	"d":  "|+5881580-07-11|-5877641-06-24|-5877641-06-23",
	"ts": "|+294247-01-10 04:00:54.775807|+294247-01-10 04:00:54|-290307-12-21 19:59:05",
}

var operations = strings.Split("# + #;# - #;# * #;# / #;# % #;# div #;- #;# = #;# <> #;# < #;# >= #;# <=> #;# in (#, #);# between # and #;# is null;"+
	"# and #;# or #;not #;if(#, #, #);coalesce(#, #);nullif(#, #);greatest(#, #);least(#, #);# || #;# like 'a_b';# like '%z';length(#);substring(#, 2, 2);"+
	"contains(#, #);startswith(#, #);endswith(#, #);year(#);quarter(#);month(#);day(#);hour(#);minute(#);string(#);double(#);bigint(#);date(#);"+
	"try_cast(# as decimal(20,2));array(#, #) < array(#, #);struct(# as p, #).p;(# - #) > interval 1 day;# <> 0 and # / # > 1", ";")

var constants = strings.Split("null;true;false;0;1;3;-1;1.5;0.1;1.149;2e0;0.1e0;9007199254740992e0;1e38;'';'07';'7';date '2024-02-29';timestamp '1969-12-31 23:59:58'", ";")

func randomExpression(r *rand.Rand, depth int) string {
	if depth == 0 {
		if r.IntN(4) == 0 {
			return constants[r.IntN(len(constants))]
		}
		return edgeColumns[r.IntN(len(edgeColumns))][0]
	}
	text := operations[r.IntN(len(operations))]
	for strings.Contains(text, "#") {
		text = strings.Replace(text, "#", "("+randomExpression(r, r.IntN(depth))+")", 1)
	}
	return text
}

func edgeRows(t *testing.T, r *rand.Rand, rows int, extreme bool) arrow.RecordBatch {
	var fields []arrow.Field
	var columns []arrow.Array
	for _, c := range edgeColumns {
		if extreme {
			c[2] += extremes[c[0]]
		}
		values := strings.Split(c[2], "|")
		for i, value := range values {
			values[i] = syntax.QuoteString(value)
		}
		e, err := expr.Compile(fmt.Sprintf("cast(array(null, %s) as array<%s>)", strings.Join(values, ", "), c[1]), nil, nil)
		succeed(t, err)
		list, err := e.Eval(nil, 1)
		succeed(t, err)
		choices, picks := list.(*array.List).ListValues(), make([]int32, rows)
		for i := range picks {
			picks[i] = int32(r.IntN(choices.Len()))
		}
		fields, columns = append(fields, arrow.Field{Name: c[0], Type: choices.DataType(), Nullable: true}), append(columns, arrays.Take(choices, picks))
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(rows))
}

type inputScope struct{ *arrow.Schema }

func (s inputScope) Resolve(n *syntax.Node) (dialect.Expr, bool, error) {
	if n.Kind != syntax.Column {
		return dialect.Expr{}, false, nil
	}
	i := s.FieldIndices(n.Path[0])[0]
	return dialect.Expr{SQL: wire.ColumnName(i), Type: s.Field(i).Type}, true, nil
}

func inGo(text string, rows arrow.RecordBatch) (arrow.Array, error) {
	e, err := expr.Compile(text, []expr.Input{{Schema: rows.Schema()}}, nil)
	if err != nil {
		return nil, err
	}
	return e.Eval(rows.Columns(), int(rows.NumRows()))
}

// inDuckDB computes the texts in one query, and prints the values of each.
func inDuckDB(t *testing.T, rows arrow.RecordBatch, texts ...string) (values []string, err error) {
	w, err := dialect.NewWriter("", nil)
	succeed(t, err)
	var items []string
	var fields []arrow.Field
	for _, text := range texts {
		tree, err := syntax.Parse(text)
		succeed(t, err)
		item, err := w.Translate(tree, inputScope{rows.Schema()})
		if err != nil {
			return nil, err
		}
		items, fields = append(items, item.SQL), append(fields, arrow.Field{Name: text, Type: item.Type, Nullable: true})
	}
	input := wire.Input{Schema: rows.Schema(), Open: func(context.Context) (array.RecordReader, error) {
		return array.NewRecordReader(rows.Schema(), []arrow.RecordBatch{rows})
	}}
	result, err := duck.Run(t.Context(), wire.Query{
		SQL:  "SELECT " + strings.Join(items, ", ") + " FROM " + wire.InputName(0),
		Args: w.Args(), Kernels: w.Kernels(), Inputs: []wire.Input{input}, Schema: arrow.NewSchema(fields, nil),
	})
	if err != nil {
		return nil, err
	}
	defer result.Release()
	if !result.Next() {
		return nil, result.Err()
	}
	for _, column := range result.RecordBatch().Columns() {
		values = append(values, printed(column))
	}
	return values, nil
}

func printed(values arrow.Array) string {
	return expr.TypeName(values.DataType()) + values.String()
}

// wantSameValues checks texts that Go computes for all of the rows.
func wantSameValues(t *testing.T, rows arrow.RecordBatch, texts ...string) {
	t.Helper()
	got, err := inDuckDB(t, rows, texts...)
	for i, text := range texts {
		want, goErr := inGo(text, rows)
		switch {
		case goErr != nil:
			t.Errorf("%s fails in Go for the rows together, but not for each: %v", text, goErr)
		case err != nil && len(texts) > 1:
			wantSameValues(t, rows, text)
		case err != nil:
			t.Errorf("%s fails in DuckDB alone: %v", text, err)
		case got[i] != printed(want):
			t.Errorf("%s is in DuckDB\n%.500s, and in Go\n%.500s", text, got[i], printed(want))
		}
	}
	if err != nil && !t.Failed() {
		t.Errorf("the texts fail in DuckDB together, but not each: %v", err)
	}
}

// wantSameFailures checks the values of the rows that Go computes, and that DuckDB
// fails on one of the others.
func wantSameFailures(t *testing.T, rows arrow.RecordBatch, text string) {
	t.Helper()
	var good, bad []int32
	var cause error
	for _, row := range arrays.Sequence(int(rows.NumRows())) {
		if _, err := inGo(text, arrays.TakeBatch(rows, []int32{row})); err == nil {
			good = append(good, row)
		} else {
			bad, cause = []int32{row}, err
		}
	}
	if len(good) > 0 {
		wantSameValues(t, arrays.TakeBatch(rows, good), text)
	}
	if len(bad) > 0 {
		if got, err := inDuckDB(t, arrays.TakeBatch(rows, bad), text); err == nil {
			t.Errorf("%s is %s in DuckDB, and fails in Go: %v", text, got, cause)
		}
	}
}

// UPDATE computes with package expr what SELECT computes in DuckDB. The two must
// agree to the bit, and on which rows fail.
func TestDuckDBAgreesWithGo(t *testing.T) {
	if !duck.Available {
		t.Skip("it needs DuckDB")
	}
	t.Parallel()
	r := rand.New(rand.NewPCG(8, 1))
	for round := range 10 {
		rows := edgeRows(t, r, 40, round%5 == 4)
		var texts, failing []string
		for len(texts) < 150 {
			text := randomExpression(r, 1+r.IntN(3))
			if _, err := inGo(text, rows); err == nil {
				texts = append(texts, text)
			} else if _, err := inGo(text, rows.NewSlice(0, 0)); err == nil {
				failing = append(failing, text)
			} else if got, duckErr := inDuckDB(t, rows, text); duckErr == nil {
				t.Errorf("%s is %.100s in DuckDB, and Go refuses it: %v", text, got, err)
			}
		}
		wantSameValues(t, rows, texts...)
		for _, text := range failing[:min(len(failing), 15)] { // each takes two queries
			wantSameFailures(t, rows, text)
		}
	}
}

// The random texts seldom have these forms.
func TestDuckDBAgreesWithGoOnDroppedOperandsAndInfinities(t *testing.T) {
	if !duck.Available {
		t.Skip("it needs DuckDB")
	}
	t.Parallel()
	rows := edgeRows(t, rand.New(rand.NewPCG(8, 2)), 100, true)
	dropped := []string{
		"1 / i + null", "null < l + l", "pow(null, l + l)", "sqrt(pow(l + l, null))", "pow(null, x) + (l + l)", "null in (s, n)",
		"1 / i > 0 and false", "l + l > 0 or true", "if(1 / i > 0 and 1 / l > 0 and false, 1, 2)", "'07' < contains(s, null)",
		"struct(b as p, 1 / i).p", "struct(struct(b as q, l + l) as p, 1 / i).p.q", "struct(null as p, i).p + 1 / i", "struct(t as p, f / '').p",
	}
	var calendar []string
	for _, value := range []string{"d", "ts", "cast(ts as timestamp_ntz)", "timestamp_micros(greatest(l, -9223372036854775807))"} {
		for _, function := range []string{"year", "quarter", "month", "day", "date", "hour", "minute"} {
			if value != "d" || function != "hour" && function != "minute" {
				calendar = append(calendar, function+"("+value+")")
			}
		}
	}
	wantSameValues(t, rows, slices.Concat(dropped, calendar)...)
}
