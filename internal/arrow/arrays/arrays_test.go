package arrays

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/sql/syntax"
)

func typeOf(t *testing.T, name string) arrow.DataType {
	t.Helper()
	parsed, err := syntax.ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Arrow()
}

func fromJSON(t *testing.T, dataType arrow.DataType, text string) arrow.Array {
	t.Helper()
	arr, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return arr
}

func TestTakeFromASlice(t *testing.T) {
	for name, values := range map[string][2]string{
		"boolean": {"true", "false"}, "tinyint": {"1", "-2"}, "smallint": {"1", "-2"}, "date": {"1", "2"},
		"double": {"1.5", "2"}, "decimal(30,2)": {`"1.5"`, `"-2"`}, "string": {`"ab"`, `""`}, "void": {"null", "null"},
		"array<string>":                {`["a",null]`, `[]`},
		"map<string,int>":              {`[{"key":"a","value":1}]`, `[{"key":"b","value":null},{"key":"c","value":3}]`},
		"struct<a:int,b:array<float>>": {`{"a":1,"b":[1,2]}`, `{"a":null,"b":null}`},
	} {
		a, b, dataType := values[0], values[1], typeOf(t, name)
		sliced := array.NewSlice(fromJSON(t, dataType, "["+strings.Join([]string{b, a, "null", b}, ",")+"]"), 1, 4)
		want := fromJSON(t, dataType, "["+strings.Join([]string{b, "null", a, "null", b}, ",")+"]")
		if got := Take(sliced, []int32{2, 1, 0, -1, 2}); !array.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
		if got, err := ConformArray(sliced, dataType); err != nil || !array.Equal(got, sliced) {
			t.Errorf("%s conformed to itself: %v, %v", name, got, err)
		}
		if got := Take(Nulls(dataType, 0), []int32{-1}); got.Len() != 1 || got.NullN() != 1 {
			t.Errorf("%s: a null from an empty array is %v", name, got)
		}
		if _, nested := dataType.(arrow.NestedType); !nested {
			if got, want := Repeat(dataType, Value(sliced, 0), 2), fromJSON(t, dataType, "["+a+","+a+"]"); !array.Equal(got, want) {
				t.Errorf("%s repeated: got %v, want %v", name, got, want)
			}
		}
	}
}

func TestConformArray(t *testing.T) {
	p := arrow.PrimitiveTypes
	nanos := &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}
	for _, c := range []struct {
		from             arrow.DataType
		values, to, want string // want is JSON, or a part of the error
	}{
		{p.Int64, "[127,null,-128]", "tinyint", "[127,null,-128]"},
		{p.Int64, "[128]", "tinyint", "128 does not fit tinyint"},
		{p.Uint64, "[9223372036854775808]", "bigint", "does not fit bigint"},
		{p.Uint64, "[18446744073709551615]", "decimal(20,0)", `["18446744073709551615"]`},
		{p.Int64, "[9007199254740993]", "double", "does not fit double"},
		{p.Float64, "[0.1]", "float", "does not fit float"},
		{p.Float64, "[1]", "int", "its values are double, and the table's are int"},
		{typeOf(t, "decimal(5,3)"), `["1.500"]`, "decimal(3,1)", `["1.5"]`},
		{typeOf(t, "decimal(5,3)"), `["1.501"]`, "decimal(3,1)", "does not fit"},
		{nanos, "[1999,-1]", "timestamp", "[1,-1]"},
		{nanos, "[0]", "timestamp_ntz", "its values are timestamp"},
		{arrow.BinaryTypes.StringView, `["a",null]`, "string", `["a",null]`},
		{&arrow.DictionaryType{IndexType: p.Int8, ValueType: arrow.BinaryTypes.String}, `["a",null,"a"]`, "string", `["a",null,"a"]`},
		{arrow.LargeListOf(p.Int8), "[[1],null,[]]", "array<int>", "[[1],null,[]]"},
		{typeOf(t, "struct<B:int>"), `[{"B":1},null]`, "struct<a:int,b:bigint>", `[{"a":null,"b":1},null]`},
		{typeOf(t, "struct<c:int>"), `[{"c":1}]`, "struct<a:int>", `column "c" is not in the table`},
	} {
		to := typeOf(t, c.to)
		got, err := ConformArray(fromJSON(t, c.from, c.values), to)
		if !json.Valid([]byte(c.want)) {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s to %s: got %v, want the error %q", c.values, c.to, err, c.want)
			}
		} else if err != nil || !array.Equal(got, fromJSON(t, to, c.want)) {
			t.Errorf("%s to %s: got %v, %v; want %s", c.values, c.to, got, err, c.want)
		}
	}
}

func TestValuesThatTheirTypeForbids(t *testing.T) {
	halves := array.NewStringBuilder(memory.DefaultAllocator)
	halves.AppendValues([]string{"\xc3", "\xa9"}, nil) // together they are valid
	for want, arr := range map[string]arrow.Array{
		"is not UTF-8":              halves.NewArray(),
		"does not fit decimal(3,0)": Repeat(typeOf(t, "decimal(3,0)"), decimal128.FromI64(-1000), 1),
	} {
		if _, err := ConformArray(arr, arr.DataType()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
