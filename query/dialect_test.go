package query_test

import (
	"context"
	"fmt"
	"math/rand/v2"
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

var operations = strings.Split("# + #;# - #;# * #;# / #;# % #;# div #;- #;# = #;# <> #;# < #;# >= #;# <=> #;# in (#, #);# between # and #;# is null;"+
	"# and #;# or #;not #;if(#, #, #);coalesce(#, #);nullif(#, #);greatest(#, #);least(#, #);# || #;# like 'a_b';# like '%z';length(#);substring(#, 2, 2);"+
	"contains(#, #);startswith(#, #);endswith(#, #);year(#);quarter(#);month(#);day(#);hour(#);minute(#);string(#);double(#);bigint(#);date(#);"+
	"try_cast(# as decimal(20,2));array(#, #) < array(#, #);struct(# as p, #).p;(# - #) > interval 1 day;# <> 0 and # / # > 1", ";")

var constants = strings.Split("null;0;1;3;-1;1.5;0.1;1.149;2e0;0.1e0;9007199254740992e0;1e38;'';'07';'7';date '2024-02-29';timestamp '1969-12-31 23:59:58'", ";")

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

func edgeRows(t *testing.T, r *rand.Rand, rows int) arrow.RecordBatch {
	var fields []arrow.Field
	var columns []arrow.Array
	for _, c := range edgeColumns {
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

// UPDATE computes with package expr what SELECT computes in DuckDB. The two must agree to the bit.
func TestDuckDBAgreesWithGo(t *testing.T) {
	if !duck.Available {
		t.Skip("it needs DuckDB")
	}
	t.Parallel()
	r := rand.New(rand.NewPCG(8, 1))
	for range 8 {
		rows := edgeRows(t, r, 40)
		w, err := dialect.NewWriter("", nil)
		succeed(t, err)
		var texts, items []string
		var fields []arrow.Field
		var want []arrow.Array
		for len(texts) < 150 {
			text := randomExpression(r, 1+r.IntN(3))
			e, err := expr.Compile(text, []expr.Input{{Schema: rows.Schema()}}, nil)
			if err != nil {
				continue
			}
			values, err := e.Eval(rows.Columns(), int(rows.NumRows()))
			if err != nil {
				continue
			}
			tree, err := syntax.Parse(text)
			succeed(t, err)
			item, err := w.Translate(tree, inputScope{rows.Schema()})
			succeed(t, err)
			texts, items, want = append(texts, text), append(items, item.SQL), append(want, values)
			fields = append(fields, arrow.Field{Name: text, Type: e.Type(), Nullable: true})
		}
		input := wire.Input{Schema: rows.Schema(), Open: func(context.Context) (array.RecordReader, error) {
			return array.NewRecordReader(rows.Schema(), []arrow.RecordBatch{rows})
		}}
		result, err := duck.Run(t.Context(), wire.Query{
			SQL:  "SELECT " + strings.Join(items, ", ") + " FROM " + wire.InputName(0),
			Args: w.Args(), Kernels: w.Kernels(), Inputs: []wire.Input{input}, Schema: arrow.NewSchema(fields, nil),
		})
		succeed(t, err)
		if !result.Next() {
			t.Fatal(result.Err())
		}
		for i, got := range result.RecordBatch().Columns() {
			if got.String() != want[i].String() {
				t.Errorf("%s, as %s, is\n%.500s, want\n%.500s", texts[i], items[i], got, want[i])
			}
		}
		result.Release()
	}
}
