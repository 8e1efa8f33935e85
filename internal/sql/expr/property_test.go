package expr

import (
	"errors"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
)

func testInputs() []Input {
	columns, _ := syntax.ParseSchema("i int, l bigint, f double, m decimal(5,1), s string, d date, t timestamp, b boolean")
	return []Input{{Schema: columns}}
}

// samples has values for each column of testInputs, ascending.
var samples = [][]any{
	{int64(math.MinInt32), int64(-1), int64(0), int64(1), int64(2), int64(300)},
	{int64(-2), int64(0), int64(1), int64(1<<53 + 1), int64(math.MaxInt64)},
	{math.Inf(-1), -1.5, math.Copysign(0, -1), 0.0, 1.0, math.Inf(1), math.NaN()},
	{decimal128.FromI64(-15), decimal128.FromI64(0), decimal128.FromI64(10), decimal128.FromI64(15)},
	{"", "1", "a", "ab", "abc", "b", "é"},
	{int64(-1), int64(0), int64(1), int64(400)},
	{int64(-1), int64(0), int64(1), int64(dayMicros), int64(400 * dayMicros)},
	{false, true},
}

// grammar gives predicates (P), numbers (N), strings (S) and dates (D), leaves first.
var grammar = map[string][]string{
	"P": strings.Split("b;b;true;null;N = N;N < N;N >= N;N <> N;N <=> N;N <= 1;0 < N;S > S;S = S;D <= D;D = D;P = P;not P;not P;P and P;P or P;P is true;P is null;"+
		"N is null;S is not null;N in (0, 1, 300);N not in (1, null);N in (N, 2);S in ('a', 'b');N between N and N;S like 'a%';S like 'ab';S like 'a_%';S like S;"+
		"if(P, P, P);array(N, N) < array(N);array_contains(array(N, 1), N)", ";"),
	"N": strings.Split("i;l;f;m;i;l;f;m;0;1;1.5;double('nan');int(null);N + N;N * N;N / N;-N;bigint(N);try_cast(N as tinyint);float(N);try_cast(S as int);year(D);"+
		"coalesce(N, N);case when P or P then N when not P then N end;greatest(N, N);length(S);named_struct('a', N, 'b', S).a;array(N, N)[1];map(1, N)[i];round(N)", ";"),
	"S": strings.Split("s;s;s;'a';'ab';S || S;string(N);substring(S, 2);nullif(S, S);concat_ws(S, S, S)", ";"),
	"D": strings.Split("d;t;d;t;date '1970-01-01';timestamp '1970-01-02 00:00:00';date(D);date_trunc('month', D);D + interval 1 day", ";"),
}

var symbol = regexp.MustCompile(`[PNSD]`)

func generate(r *rand.Rand, kind string, depth int) string {
	for {
		rule := grammar[kind][r.IntN(len(grammar[kind]))]
		if depth > 0 || !symbol.MatchString(rule) {
			return symbol.ReplaceAllStringFunc(rule, func(kind string) string { return "(" + generate(r, kind, r.IntN(depth)) + ")" })
		}
	}
}

// randomColumn gives a sliced array, and true bounds of which some parts are withheld.
func randomColumn(r *rand.Rand, t arrow.DataType, values []any, rows int) (arrow.Array, Bounds) {
	low := r.IntN(len(values))
	values = values[low : low+1+r.IntN(len(values)-low)]
	builder, offset, nulls := array.NewBuilder(memory.DefaultAllocator, t), r.IntN(11), []float64{0, 0, 0, 0.3, 0.3, 1}[r.IntN(6)]
	for range offset + rows {
		if r.Float64() < nulls {
			builder.AppendNull()
		} else {
			arrays.Append(builder, values[r.IntN(len(values))])
		}
	}
	known := func() bool { return r.IntN(5) > 0 }
	b := Bounds{NoNulls: nulls == 0 && known(), AllNull: nulls == 1 && known()}
	if known() {
		b.Min, b.Exact = values[0], len(values) == 1 && nulls == 0
	}
	if known() {
		b.Max = values[len(values)-1]
	}
	return array.NewSlice(builder.NewArray(), int64(offset), int64(offset+rows)), b
}

func eachRandomCase(t *testing.T, kinds string, count int, check func(e *Expr, columns []arrow.Array, bounds []Bounds, rows int)) {
	r, inputs := rand.New(rand.NewPCG(1, 2)), testInputs()
	for range count {
		text := generate(r, string(kinds[r.IntN(len(kinds))]), 1+r.IntN(4))
		e, err := Compile(text, inputs, nil)
		if err != nil {
			if !regexp.MustCompile("zero|overflow|cannot cast").MatchString(err.Error()) {
				t.Fatalf("%s: %v", text, err)
			}
			continue
		}
		rows, columns, bounds := 1+r.IntN(20), make([]arrow.Array, len(samples)), make([]Bounds, len(samples))
		for i, values := range samples {
			columns[i], bounds[i] = randomColumn(r, inputs[0].Schema.Field(i).Type, values, rows)
		}
		check(e, columns, bounds, rows)
	}
}

func evalRow(e *Expr, columns []arrow.Array, row int) (any, error) {
	one := make([]arrow.Array, len(columns))
	for _, i := range e.Columns() {
		one[i] = arrays.Take(columns[i], []int32{int32(row)})
	}
	result, err := e.Eval(one, 1)
	if err != nil {
		return nil, err
	}
	return arrays.Value(result, 0), nil
}

func TestPruningAgreesWithEvaluation(t *testing.T) {
	var skipped, certain int
	eachRandomCase(t, "P", 12000, func(e *Expr, columns []arrow.Array, bounds []Bounds, rows int) {
		get := func(c Column) Bounds { return bounds[c.Index] }
		may, must := e.MayMatch(get), e.MustMatch(get)
		skipped, certain = skipped+int(bit(!may)), certain+int(bit(must))
		for row := range rows {
			if value, err := evalRow(e, columns, row); err == nil && (value == true && !may || value != true && must) {
				t.Fatalf("%s is %v in row %d of %v, but may=%v and must=%v within %+v", e, value, row, columns, may, must, bounds)
			}
		}
	})
	if skipped < 3000 || certain < 1000 {
		t.Errorf("only %d cases were skipped, and %d were certain", skipped, certain)
	}
}

func TestVectorsAgreeWithRows(t *testing.T) {
	eachRandomCase(t, "PPNNSD", 10000, func(e *Expr, columns []arrow.Array, _ []Bounds, rows int) {
		all, err := e.Eval(columns, rows)
		rowFails := false
		for row := range rows {
			want, rowErr := evalRow(e, columns, row)
			if rowFails = rowFails || rowErr != nil; err != nil || rowFails {
				continue
			}
			if got := arrays.Value(all, row); got != want && (got == nil || want == nil || compareValues(got, want) != 0) {
				t.Fatalf("%s is %v in row %d of %v, but %v alone", e, got, row, columns, want)
			}
		}
		if rowFails != (err != nil) {
			t.Fatalf("%s on %v: error %v, but a row alone fails: %v", e, columns, err, rowFails)
		}
	})
}

func FuzzCompile(f *testing.F) {
	r, inputs := rand.New(rand.NewPCG(3, 4)), testInputs()
	for _, c := range sparkCases(f) {
		f.Add(c[0])
	}
	var columns []arrow.Array
	for i, values := range samples {
		column, _ := randomColumn(r, inputs[0].Schema.Field(i).Type, values, 9)
		columns = append(columns, column)
		f.Add(generate(r, "P", 3))
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Compile(text, inputs, nil)
		if err != nil {
			if _, placed := errors.AsType[*syntax.Error](err); !placed {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		if result, err := e.Eval(columns, 9); err == nil && (result.Len() != 9 || !arrow.TypeEqual(result.DataType(), e.Type())) {
			t.Fatalf("%d values of %s, want 9 of %s", result.Len(), result.DataType(), e.Type())
		}
		e.MayMatch(func(c Column) Bounds { return Bounds{Min: samples[c.Index][0], Exact: c.Index%2 == 0} })
	})
}

// Every function meets every mixture of types with a result of its type or an error.
func TestFunctionsTakeAnyTypes(t *testing.T) {
	r, inputs := rand.New(rand.NewPCG(5, 6)), testInputs()
	operands := strings.Split("i;f;m;s;d;t;b;null;2;'MM';X'00';array(i);array();map(s, i);struct(s);interval 1 day;interval 1 month;"+
		"array(null);array(s, null);array(array(i));array(struct(s, i));map();struct(null);'$[0]';'a int';'%s %d';'day'", ";")
	var columns []arrow.Array
	for i, values := range samples {
		columns = append(columns, arrays.Repeat(inputs[0].Schema.Field(i).Type, values[1], 3))
	}
	picks := make([][]string, 135)
	for i := range picks {
		for range []int{1, 2, 3, 2, 1, 2, 3, 4, 6}[i%9] {
			picks[i] = append(picks[i], operands[r.IntN(len(operands))])
		}
	}
	for name := range functions {
		for _, args := range picks {
			if e, err := Compile(name+"("+strings.Join(args, ", ")+")", inputs, nil); err == nil {
				if result, err := e.Eval(columns, 3); err == nil && (result.Len() != 3 || !arrow.TypeEqual(result.DataType(), e.Type())) {
					t.Errorf("%s gives %d values of %s, want 3 of %s", e, result.Len(), result.DataType(), e.Type())
				}
			}
		}
	}
}
