package filesource

import (
	"slices"
	"testing"

	"github.com/levee/levee/internal/types"
)

func TestFilesThatDisagreeOnTypes(t *testing.T) {
	of := func(ddl, value string) string { return parquetOf("n "+ddl, `[{"n":`+value+`}]`) }
	both := func(a, b string) map[string]string { return map[string]string{"1": a, "2": b} }
	merge := settings{"mergeSchema": "true"}
	runFormatCases(t, "parquet", []formatCase{
		{name: "whole double", files: both(of("bigint", "1"), of("double", "2.0")), rows: words("1", "2"), foundDDL: "n bigint"},
		{name: "fraction", files: both(of("bigint", "1"), of("double", "2.5")), err: words("in/2", "2.5 does not fit bigint", "CAST", "mergeSchema")},
		{name: "merged", files: both(of("bigint", "1"), of("double", "2.5")), options: merge, rows: words("1", "2.5"), foundDDL: "n double"},
		{name: "long id", files: both(of("bigint", `"9007199254740993"`), of("double", "2.5")), options: merge, err: words("9007199254740993 does not fit double")},
		{name: "huge double", files: soleFile(of("double", "9223372036854775808")), ddl: "n bigint", err: words("does not fit")},
		{name: "NaN", files: soleFile(of("double", `"NaN"`)), ddl: "n bigint", err: words("NaN does not fit")},
		{name: "decimals", files: both(of("decimal(3,2)", `"1.25"`), of("int", "70000")), options: merge, rows: words("1.25", "70000.00"), foundDDL: "n decimal(12,2)"},
		{name: "double as decimal", files: soleFile(of("double", "0.1")), ddl: "n decimal(3,2)", rows: words("0.10")},
		{name: "no rounding", files: soleFile(of("double", "0.125")), ddl: "n decimal(3,2)", err: words("0.125 does not fit")},
		{name: "decimal as int", files: soleFile(of("decimal(38,2)", `"-7"`)), ddl: "n tinyint", rows: words("-7")},
		{name: "decimal as double", files: soleFile(of("decimal(38,2)", `"0.1"`)), ddl: "n double", rows: words("0.1")},
		{name: "long decimal", files: soleFile(of("decimal(38,2)", `"1234567890123456789.01"`)), ddl: "n double", err: words("does not fit double")},
		{name: "midnight", files: soleFile(of("timestamp_ntz", `"1969-12-30"`)), ddl: "n date", rows: words("1969-12-30")},
		{name: "noon", files: soleFile(of("timestamp_ntz", `"2024-01-31 12:00:00"`)), ddl: "n date", err: words("does not fit date")},
		{name: "date", files: soleFile(of("date", `"2024-01-31"`)), ddl: "n timestamp", rows: words("2024-01-31T00:00:00.000000")},
		{
			name: "nested", files: soleFile(of("map<string,array<struct<x:double,y:date>>>", `[{"key":"k","value":[{"x":2},null]}]`)),
			ddl: "n map<string,array<struct<y:boolean,x:int>>>", rows: words(`[{"key":"k","value":[{"x":2,"y":null},null]}]`),
		},
		{name: "nulls later", files: both(of("string", `"a"`), of("double", "null")), rows: words(`"a"`, "null")},
		{name: "nulls first", files: both(of("double", "null"), of("string", `"a"`)), rows: words("null", `"a"`), foundDDL: "n string"},
		{name: "nulls merged", files: both(of("string", `"a"`), of("double", "null")), options: merge, rows: words(`"a"`, "null")},
		{name: "only nulls", files: both(of("date", "null"), of("double", "null")), rows: words("null", "null"), foundDDL: "n date"},
		{
			name: "nested nulls", files: both(of("struct<l:array<double>,d:date>", `{"l":[null]}`), of("struct<l:array<string>>", `{"l":["a"]}`)), options: merge,
			foundDDL: "n struct<l:array<string>,d:date>", rows: words(`{"d":null,"l":[null]}`, `{"d":null,"l":["a"]}`),
		},
		{name: "null map", files: both(of("map<int,int>", "null"), of("string", `"a"`)), options: merge, rows: words("null", `"a"`)},
		{name: "empty map", files: soleFile(of("map<int,date>", "[]")), foundDDL: "n map<int,date>", rows: words("[]")},
		{name: "nulls in a struct", files: soleFile(of("double", "null")), ddl: "n struct<x:int>", rows: words("null")},
		{name: "nulls in NOT NULL", files: soleFile(of("double", "null")), ddl: "n string not null", err: words("NOT NULL")},
	})
}

func TestAvroLogicalTypes(t *testing.T) {
	of := func(logicalType, more, value string) map[string]string {
		return soleFile(avroOf(`{"name":"n","type":{"logicalType":"`+logicalType+`",`+more+`}}`, value))
	}
	const wide = `"type":"bytes","precision":76,"scale":3`
	runFormatCases(t, "avro", []formatCase{
		{name: "time", files: of("time-millis", `"type":"int"`, avroLong(3_601_500)), ddl: "n string", rows: words(`"01:00:01.5"`)},
		{name: "time as stored", files: of("time-micros", `"type":"long"`, avroLong(5)), rows: words("5")},
		{
			name: "two units", options: settings{"mergeSchema": "true"}, err: words("steps of 1ms", "steps of 1µs", "string"),
			files: map[string]string{"1": of("time-millis", `"type":"int"`, "\x02")["f"], "2": of("time-micros", `"type":"long"`, "\x02")["f"]},
		},
		{name: "nanoseconds", files: of("timestamp-nanos", `"type":"long"`, avroLong(-1)), rows: words("1969-12-31T23:59:59.999999")},
		{name: "uuid", files: of("uuid", `"type":"fixed","name":"u","size":16`, avroMarker), ddl: "n string", rows: words(`"30313233-3435-3637-3839-616263646566"`)},
		{
			name: "duration", files: of("duration", `"type":"fixed","name":"d","size":12`, "\x0e\x00\x00\x00\x02\x00\x00\x00\xe9\x03\x00\x00"),
			ddl: "n string", rows: words(`"P14M2DT1.001S"`),
		},
		{name: "wide decimal", files: of("decimal", wide, avroText("\xfb\x1e")), rows: words(`"-1.250"`)},
		{name: "wide decimal that fits", files: of("decimal", wide, avroText("\xfb\x1e")), ddl: "n decimal(4,2)", rows: words("-1.25")},
		{name: "wide decimal that does not", files: of("decimal", wide, avroText("\xfb\x1e")), ddl: "n decimal(4,1)", err: words("-1.250 does not fit")},
		{name: "big-decimal", files: of("big-decimal", `"type":"bytes"`, avroText(avroText("\x7d")+avroLong(2))), ddl: "n double", rows: words("1.25")},
		{name: "bytes as text", files: of("none", `"type":"bytes"`, avroText("\xff")), ddl: "n string", err: words("UTF-8")},
		{
			name: "promotion that rounds", files: of("none", `"type":"long"`, avroLong(1<<24+1)),
			options: settings{"avroSchema": avroRecord(`{"name":"n","type":"float"}`)}, err: words("16777217", "would alter"),
		},
		{name: "array of nulls", files: of("none", `"type":"array","items":"null"`, avroLong(0)), rows: words("[]"), foundDDL: "n array<string>"},
	})
}

func TestTextFormatsFillAVoidColumnWithNulls(t *testing.T) {
	const ddl = "id int, n void"
	runFormatCases(t, "csv", []formatCase{
		{name: "nulls", files: soleFile("id,n\n1,\n2, \n"), options: withHeader, ddl: ddl, rows: words("1 null", "2 null")},
		{name: "a value", files: soleFile("id,n\n1,\n2,3\n"), options: withHeader, ddl: ddl, err: words("line 3", "void", "mergeSchema")},
	})
	runFormatCases(t, "json", []formatCase{
		{name: "nulls", files: soleFile(`{"id":1} {"id":2,"n":null}`), ddl: ddl, rows: words("1 null", "2 null")},
		{name: "a value", files: soleFile(`{"n":"a"}`), ddl: ddl, err: words("void", "mergeSchema")},
	})
}

func TestHalfASurrogatePair(t *testing.T) {
	runFormatCases(t, "json", []formatCase{{
		name: "in values and keys", files: soleFile(`{"s":"a\ud83db\ude00\ud83d\ud83d\ude00\ud83d","k\udc00":1}`),
		foundDDL: "s string, k\uFFFD bigint", rows: words("\"a\uFFFDb\uFFFD\uFFFD\U0001F600\uFFFD\" 1"),
	}})
}

func TestColumnsThatAreNotSelectedBlockNothing(t *testing.T) {
	for format, files := range map[string]map[string]string{
		"csv":     {"k=1/1": "id,x\n1,a\n", "k=1/2": "more,id\nb,2\n"},
		"json":    {"k=1/1": `{"id":1,"x":[]}`, "k=1/2": `{"more":{},"id":2}`},
		"parquet": {"k=1/1": parquetOf("id int, x string", `[{"id":1,"x":"a"}]`), "k=1/2": parquetOf("x date, k int, id int", `[{"id":2,"k":3}]`)},
		"avro": {
			"k=1/1": avroOf(`{"name":"id","type":"int"},{"name":"x","type":"string"}`, avroLong(1)+avroText("\xff")),
			"k=1/2": avroOf(`{"name":"x","type":"int"},{"name":"id","type":"int"}`, avroLong(9)+avroLong(2)),
		},
	} {
		scope, _ := inMemory(t, files)
		src := must(Open(scope, format, map[string]settings{"csv": withHeader}[format]))
		columns := columnsOf("id int, x int not null")
		if got := rowsScanned(t, src.Selecting("ID"), columns); len(got) != 2 || got[0][0] != '1' || got[1] != "2 null" {
			t.Errorf("%s: rows = %q", format, got)
		}
		if got := rowsScanned(t, src.Selecting(), columns); len(got) != 2 {
			t.Errorf("%s, with no columns: rows = %q", format, got)
		}
		if got := must(src.Selecting("id").Schema(t.Context(), must(src.Files(t.Context())))); !slices.Contains(types.ColumnNames(got), "id") {
			t.Errorf("%s: columns = %s", format, ddlOf(got))
		}
		_, err := new(loader).load(t.Context(), t, src.Selecting("id", "x"), "id int, x int")
		wantError(t, err, "k=1/1")
	}
}
