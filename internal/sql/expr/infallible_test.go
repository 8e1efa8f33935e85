package expr

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
)

func TestWhatCannotFail(t *testing.T) {
	caller := &Options{Caller: func() (Caller, error) { return Caller{IsMember: func(string) bool { return false }}, nil }}
	for want, texts := range map[bool]string{
		true: "i = l;m > i;f < m;i in (1, l);s like 'a_%';s ilike 'A%';lower(trim(s)) = 'a';l % 7 = 1;pmod(hash(s), 4) = 0;l div 2 > f / 2;year(t) = month(d);" +
			"date(t) = d;if(b, m * m + 1, 0) > 1;coalesce(s, string(d)) = s;is_member('r_' || s);try_cast(s as int) = 1;split_part(s, '@', 2) = 'a';b or 1 / i > 0 or true",
		false: "i + 1 > 0;l % i = 1;l div -1 = 1;int(l) = 1;int(s) = 1;-i = 1;abs(l) = 1;d = t;s like s;s rlike 'a';repeat(s, 9) = s;" +
			"if(b, 1, 1 / 0) = 1;split_part(s, '@', i) = s;array(1)[i] = 1;" + strings.Repeat("s || ", maxGrowth) + "s = s",
	} {
		for text := range strings.SplitSeq(texts, ";") {
			if e, err := Compile(text, testInputs(), caller); err != nil || e.Infallible() != want {
				t.Errorf("%s: want %t; %v", text, want, err)
			}
		}
	}
}

// extremes has, by type, the values on which operations are likeliest to fail.
var extremes = func() map[string][]any {
	signed := func(bits int) []any {
		return []any{int64(-1) << (bits - 1), int64(-1), int64(0), int64(2), ^(int64(-1) << (bits - 1))}
	}
	digits := func(n int) []any {
		most := powers[n].Sub(decimal128.FromI64(1))
		return []any{most.Negate(), decimal{}, decimal128.FromI64(1), most}
	}
	floats := []any{math.Inf(-1), -1.5, 0.0, float64(math.MaxFloat32), math.NaN()}
	texts := []any{"", "1", "a%\\", " İßŉ😀 ", "\xff\xc3", "(["}
	return map[string][]any{
		"tinyint": signed(8), "smallint": signed(16), "int": signed(32), "bigint": signed(64), "date": signed(32), "timestamp": signed(64), "timestamp_ntz": signed(64),
		"float": floats, "double": append(floats, math.MaxFloat64), "decimal(1,1)": digits(1), "decimal(18,2)": digits(18), "decimal(38,0)": digits(38), "decimal(38,20)": digits(38),
		"string": texts, "binary": texts, "boolean": {false, true},
	}
}()

// Every function, operator and cast is tried, so one that is wrongly called total shows here.
func TestWhatIsInfallibleDoesNotFail(t *testing.T) {
	const rows = 200
	r, kinds := rand.New(rand.NewPCG(5, 6)), slices.Sorted(maps.Keys(extremes))
	operands := strings.Fields("0 1 -1 7 2147483647 -9223372036854775808 1.5 0D 2D '' 'a' '%a_' null")
	var fields []arrow.Field
	var columns []arrow.Array
	for i, kind := range slices.Concat(kinds, kinds) {
		typ, _ := syntax.ParseType(kind)
		fields, operands = append(fields, arrow.Field{Name: fmt.Sprint("c", i), Type: typ.Arrow()}), append(operands, fmt.Sprint("c", i))
		values, picks := make([]arrow.Array, len(extremes[kind])), make([]int32, rows)
		for j, value := range extremes[kind] {
			values[j] = arrays.Repeat(typ.Arrow(), value, 1)
		}
		for row := range picks {
			picks[row] = int32(r.IntN(len(values)+1)) - 1
		}
		column, _ := (&meter{ctx: t.Context()}).takeFrom(values, picks)
		columns = append(columns, column)
	}
	var forms []string
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		for count := max(functions[name].least, 1); count <= min(functions[name].most, 3); count++ {
			forms = append(forms, name+"(#"+strings.Repeat(", #", count-1)+")")
		}
	}
	for operator := range strings.FieldsSeq("+ - * / % div & | ^ = < <=> like ilike ||") {
		forms = append(forms, slices.Repeat([]string{"(#) " + operator + " (#)"}, 12)...)
	}
	for _, kind := range kinds {
		forms = append(forms, "cast(# as "+kind+")", "try_cast(# as "+kind+")")
	}
	tried, inputs := 0, []Input{{Schema: arrow.NewSchema(fields, nil)}}
	for _, text := range slices.Repeat(append(forms, "-(#)", "# in (#, #)", "# between # and #"), 80) {
		for strings.Contains(text, "#") {
			text = strings.Replace(text, "#", operands[r.IntN(len(operands))], 1)
		}
		if e, err := Compile(text, inputs, nil); err == nil && e.Infallible() && len(e.Columns()) > 0 {
			tried++
			if _, err := e.Eval(columns, rows); err != nil {
				t.Errorf("%s on %v: %v", text, fields[e.Columns()[0]].Type, err)
			}
		}
	}
	if tried < 5000 {
		t.Errorf("only %d expressions were infallible", tried)
	}
}

func TestReducingAndSiftingChangeNoRow(t *testing.T) {
	eachRandomCase(t, "P", 8000, func(e *Expr, columns []arrow.Array, _ []Bounds, rows int) {
		for row := range rows {
			want, err := evalRow(e, columns, row)
			if err != nil {
				if e.Infallible() {
					t.Fatalf("%s fails in row %d of %v: %v", e, row, columns, err)
				}
				continue
			}
			reduced, reducedErr := evalRow(e.Reduced(), columns, row)
			passes, filterErr := evalRow(All(e.Reduced().AsFilter().Sift(func(column int) bool { return column > 1 })), columns, row)
			if reduced != want || (passes == true) != (want == true) || reducedErr != nil || filterErr != nil && want == true {
				t.Fatalf("%s is %v in row %d of %v, but reduced %v (%v), and as a filter %v (%v)", e, want, row, columns, reduced, reducedErr, passes, filterErr)
			}
		}
	})
}

func TestPruningSeesThroughAFilter(t *testing.T) {
	for _, text := range []string{"if(1 > 2, true, s = 'a')", "case s when 'a' then true when 'z' then false end", "coalesce(s = 'a', false)", "case when s = 'a' then b else false end"} {
		e, err := Compile(text, testInputs(), nil)
		if err != nil || e.Reduced().AsFilter().MayMatch(func(Column) Bounds { return Bounds{Min: "b", Max: "z"} }) {
			t.Errorf("%s may match from b to z; %v", text, err)
		}
	}
}
