package jsonread

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// show prints a value exactly.
func show(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return "null"
	}
	var parts []string
	switch c := column.(type) {
	case *array.String:
		return "'" + c.Value(row) + "'"
	case *array.Decimal128:
		return c.Value(row).ToString(c.DataType().(*arrow.Decimal128Type).Scale)
	case *array.Timestamp:
		return c.Value(row).ToTime(arrow.Microsecond).Format(time.RFC3339Nano)
	case *array.Struct:
		for i := range c.NumField() {
			parts = append(parts, show(c.Field(i), row))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case array.ListLike:
		for i, end := c.ValueOffsets(row); i < end; i++ {
			parts = append(parts, show(c.ListValues(), int(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	}
	return column.ValueStr(row)
}

type outcome struct {
	rows []string
	bad  []*badrow.RowError
	textrows.Progress
}

func readAll(src io.Reader, limit int64, columns *arrow.Schema, cfg Config) (o outcome, err error) {
	r := must(NewReader(columns, cfg))
	r.Reset(src, limit, "f", func(e *badrow.RowError) error { o.bad = append(o.bad, e); return nil })
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			o.Progress = r.Progress()
			return o, nil
		} else if err != nil {
			return o, err
		}
		rows := array.RecordToStructArray(batch)
		for row := range rows.Len() {
			o.rows = append(o.rows, show(rows, row))
		}
	}
}

func readText(text, ddl string, cfg Config) (outcome, error) {
	return readAll(strings.NewReader(text), -1, must(syntax.ParseSchema(ddl)), cfg)
}

var lenient = Config{Dialect: Dialect{Syntax: Syntax{true, true, true, true, true, true, true}}}

func TestValues(t *testing.T) {
	german := Config{Format: textconv.Format{Locale: "de-DE", DateFormat: "yyyyMMdd"}}
	for _, c := range []struct {
		text, ddl, want string
		cfg             Config
	}{
		{text: "\uFEFF{\"A\":1}\r\n \r\n{}{\"a\":null} [] [{\"a\":2},\n{\"a\":3}]\r\uFEFF{\"\\u0061\":4}", ddl: "a int", want: "{1}{null}{null}{2}{3}{4}"},
		{text: `{"a":9223372036854775807}{"a":12.000}{"a":1.2E3}{"a":"7"}{"a":-0.0}`, ddl: "a bigint", want: "{9223372036854775807}{12}{1200}{7}{0}"},
		{text: `{"a":12345678901234567890.123456789}`, ddl: "a decimal(38,9)", want: "{12345678901234567890.123456789}"},
		{text: `{"a":"\ud83d\ude00\u00e9\\\/\"é"}{"a":1.50}{"a":{ "b" : [1, "\u00e9\n"] }}`, ddl: "a string", want: `{'😀é\/"é'}{'1.50'}{'{"b":[1,"é\n"]}'}`},
		{text: `{"a":"aGk="}`, ddl: "a binary", want: "{aGk=}"},
		{text: `{"a":{"2":[{"x":1},null],"3":[]}}{}`, ddl: "a map<int,array<struct<x:int>>>", want: "{[{2 [{1} null]} {3 []}]}{null}"},
		{text: `{"a":1.234,"d":20240131}{"a":"1.234,5"}{"a":-0.05e1}`, ddl: "a double, d date", cfg: german, want: "{1.234 2024-01-31}{1234.5 null}{-0.5 null}"},
		{text: "/* x */{a: 'it\\'s \"\\q\t', // y\n b: 007, c: -INF}", ddl: "a string, b int, c double", cfg: lenient, want: "{'it's \"q\t' 7 -Inf}"},
		{text: "\x1e{\"a\":1}\x1e{\"a\":2}\n", ddl: "a int", cfg: Config{Dialect: Dialect{Separator: "\x1e"}}, want: "{1}{2}"},
		{text: `{"a":1,"b":null,"c":{"d":[]}}`, ddl: "a int", cfg: Config{DropEmpty: true}, want: "{1}"},
	} {
		o, err := readText(c.text, c.ddl, c.cfg)
		if got := strings.Join(o.rows, ""); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	const ddl = "a int, s struct<l:array<struct<n:int not null>>>, m map<string,int>, t timestamp"
	for text, want := range map[string]string{
		"{}\r\n\r{\"a\":3000000000}\n{":            `line 3, "a": out of range`,
		"{\"s\":{\"l\":[{\"n\":1},\n{\"n\":[]}]}}": `line 2, "s.l[1].n": it is an array`,
		`{"s":{"l":[null,{}]}}`:                    `"s.l[1].n": the value is null or absent`,
		`{"s":{"x":1}}`:                            `"s.x": the table has no such`,
		`{"a":1,"A":2}`:                            `"a": the key appears twice`,
		`{"m":{"k":1,"\u006b":2}}`:                 `"m": a key appears twice`,
		`{"t":1700000000}`:                         "it is a number",
		"{\"m\":{\"caf\xe9\":1}}":                  "encoding",
		"\xff\xfe{\x00":                            "encoding",
		`{"a":"C:\dir"}`:                           "allowBackslash",
		`{"a":01}`:                                 "allowNumericLeadingZeros",
		`{"a":NaN}`:                                "allowNonNumericNumbers",
		`{a:1}`:                                    "allowUnquotedFieldNames",
		"// x\n{}":                                 "allowComments",
		`{"a":1,}`:                                 "a comma comes before",
		`[{},]`:                                    "a comma comes before",
		"{},\n{}":                                  "put [ and ]",
		"{\"a\":1\n{}":                             `line 1, "": the record is not closed`,
		"[{},\n{}":                                 "before its array is closed",
		"{}\n{\n\"a\":":                            `line 2, "": the file ends`,
		"[[1,2]]":                                  "must be an object",
		`{"s":` + strings.Repeat("[", 1e6):         "nested more than 100",
	} {
		_, err := readText(text, ddl, Config{})
		if bad, ok := badrow.InFile(err); !ok || !strings.Contains(fmt.Sprintf("line %d, %q: %s", bad.Line, bad.Column, bad.Reason), want) {
			t.Errorf("%.50q: got %v, want %s", text, err, want)
		}
	}
}

func TestModes(t *testing.T) {
	const text = `{"a":1,"b":[1]}
{"a":2,"b":[1,"x"],"c":{"d":1}}
{"a":3,"b":
{"a":4}
[INFO] done
{"b":[]}`
	for _, c := range []struct {
		ddl, rows, bad string
		cfg            Config
	}{
		{"a int, b array<int>", "{1 [1]}{4 null}{null []}", "2 true,3 true,5 true,", Config{Mode: textrows.DropMalformed}},
		{"a int not null, b array<int>", "{1 [1]}{2 [1 null]}{4 null}", "2 false,3 true,5 true,6 true,", Config{Mode: textrows.Permissive}},
		{
			"a int, b array<int>, r string, x string",
			`{1 [1] null null}{2 [1 null] '{"b[1]":"x","c":{"d":1},"_file_path":"f"}' null}{null null null '{"a":3,"b":'}` +
				`{4 null null null}{null null null '[INFO] done'}{null [] null null}`,
			"3 false,5 false,", Config{Mode: textrows.Permissive, Rescued: "r", Corrupt: "x"},
		},
	} {
		o, err := readText(text, c.ddl, c.cfg)
		var bad string
		for _, e := range o.bad {
			if bad += fmt.Sprint(e.Line, " ", e.Dropped, ","); e.Record != strings.Split(text, "\n")[e.Line-1] {
				t.Errorf("line %d is reported as %s", e.Line, e.Record)
			}
		}
		if rows := strings.Join(o.rows, ""); err != nil || rows != c.rows || bad != c.bad || o.Rows+o.Dropped != 6 || int(o.Dropped+o.Nulled) != len(o.bad) {
			t.Errorf("%s: got %s, %s, %+v, %v", c.ddl, rows, bad, o.Progress, err)
		}
	}
}

func TestABrokenRecordOfManyLinesIsNotTolerated(t *testing.T) {
	for _, text := range []string{"{\n \"l\": [\n{\"a\":1}\n] x}", "{\"a\":x,\n \"l\": [\n{\"a\":1}\n]}", "{\"l\": [\n{\"a\":1}\n] x}", "[{\"a\":x},\n{\"a\":1}\n]"} {
		if o, err := readText(text, "a int", Config{Mode: textrows.DropMalformed}); err == nil {
			t.Errorf("%q: got %v, %v", text, o.rows, err)
		}
	}
}

// endless repeats a text for ever.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestLimits(t *testing.T) {
	rest := &endless{text: strings.Repeat("x", 4096)}
	_, err := readAll(io.MultiReader(strings.NewReader("{}\n{\"a\":\""), rest), -1, must(syntax.ParseSchema("a string")), Config{Mode: textrows.Permissive})
	if bad, ok := errors.AsType[*badrow.RowError](err); !ok || bad.Line != 2 || bad.Reason != reasonSize || rest.read > 2*MaxRecordBytes {
		t.Errorf("an endless string: %v after %d bytes", err, rest.read)
	}
	var keys strings.Builder
	for i := range MaxKeys + 1 {
		fmt.Fprintf(&keys, "{\"m\":{\"k%d\":1}}\n", i)
	}
	if err := NewShape(Config{}, Inference{}).Add(strings.NewReader(keys.String()), -1); err == nil || !strings.Contains(err.Error(), reasonKeys) {
		t.Errorf("many keys: %v", err)
	}
	o, err := readText("[{}"+strings.Repeat(",{\"a\":\""+strings.Repeat("x", 1<<20)+"\"}", 17)+"]", "a binary", Config{})
	if err != nil || o.Rows != 18 {
		t.Errorf("an array longer than a record may be: %d rows, %v", o.Rows, err)
	}
}

func infer(text string, cfg Config, rules Inference) (*arrow.Schema, error) {
	shape := NewShape(cfg, rules)
	err := shape.Add(strings.NewReader(text), -1)
	fields, _ := shape.Columns()
	return arrow.NewSchema(fields, nil), err
}

func TestInference(t *testing.T) {
	const text = `{"i":1,"f":1,"id":12345678901234567890,"q":"7","mix":1,"t":"2024-01-31T10:00:00Z","o":{"x":[true]},"n":null,"big":9007199254740993}
{"I":2,"f":-0.25,"mix":{"a":1},"o":{"y":{}},"n":[],"big":0.5}`
	for _, c := range []struct {
		rules Inference
		cfg   Config
		want  string
	}{
		{want: "bigint double string string string string struct<x:array<boolean>,y:string> array<string> string"},
		{Inference{Timestamps: true, Decimals: true}, Config{DropEmpty: true}, "bigint decimal(3,2) decimal(20,0) string string timestamp struct<x:array<boolean>> decimal(17,1)"},
		{Inference{OnlyText: true}, Config{}, "string string string string string string struct<x:array<string>,y:string> array<string> string"},
	} {
		columns := must(infer(text, c.cfg, c.rules))
		var dataTypes []string
		for _, f := range columns.Fields() {
			dataTypes = append(dataTypes, types.TypeName(f.Type))
		}
		if !slices.Equal(dataTypes, strings.Fields(c.want)) {
			t.Errorf("%+v: got %v", c.rules, dataTypes)
		}
		c.cfg.Format.Inferred = true
		if _, err := readAll(strings.NewReader(text), -1, columns, c.cfg); err != nil {
			t.Errorf("%+v: %v", c.rules, err)
		}
	}
}

func BenchmarkLines(b *testing.B) {
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, `{"id":%d,"time":"2024-01-31 10:00:%02d","user":{"id":%d,"tags":["a","bc"]},"event":"click","amount":%d.25,"mobile":true}`+"\n", i, i%60, i*7, i%999)
	}
	r := must(NewReader(must(syntax.ParseSchema("id bigint, time timestamp, user struct<id:int,tags:array<string>>, event string, amount double, mobile boolean")), Config{}))
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	for b.Loop() {
		r.Reset(strings.NewReader(text.String()), -1, "", nil)
		var err error
		for err == nil {
			_, err = r.Next()
		}
		if !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
}
