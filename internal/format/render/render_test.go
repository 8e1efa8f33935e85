package render

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/types/textconv"
)

var (
	int64Type  = arrow.PrimitiveTypes.Int64
	stringType = arrow.BinaryTypes.String
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fromJSON(t arrow.DataType, values string) arrow.Array {
	a, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(values))
	return must(a, err)
}

func stringArray(values ...string) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray()
}

// batchOf names its columns a, b, and so on.
func batchOf(columns ...arrow.Array) arrow.RecordBatch {
	var fields []arrow.Field
	for c, column := range columns {
		fields = append(fields, arrow.Field{Name: string(rune('a' + c)), Type: column.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

func written(t *testing.T, format Format, opts Options, batch arrow.RecordBatch) string {
	t.Helper()
	var out strings.Builder
	w := must(NewWriter(&out, format, batch.Schema(), opts))
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryType(t *testing.T) {
	point := arrow.StructOf(
		arrow.Field{Name: `"x"`, Type: arrow.PrimitiveTypes.Float64, Nullable: true},
		arrow.Field{Name: "tags", Type: arrow.ListOf(stringType), Nullable: true},
	)
	for _, c := range []struct {
		typ           arrow.DataType
		in, csv, json string
	}{
		{arrow.Null, `null`, ``, `null`},
		{arrow.FixedWidthTypes.Boolean, `false`, `false`, `false`},
		{arrow.PrimitiveTypes.Int8, `-128`, `-128`, `-128`},
		{arrow.PrimitiveTypes.Int16, `32767`, `32767`, `32767`},
		{arrow.PrimitiveTypes.Int32, `-2147483648`, `-2147483648`, `-2147483648`},
		{int64Type, `"9223372036854775807"`, `9223372036854775807`, `9223372036854775807`},
		{int64Type, `null`, ``, `null`},
		{arrow.PrimitiveTypes.Float32, `0.1`, `0.1`, `0.1`},
		{arrow.PrimitiveTypes.Float32, `"-Inf"`, `-Infinity`, `"-Infinity"`},
		{arrow.PrimitiveTypes.Float64, `3`, `3.0`, `3.0`},
		{arrow.PrimitiveTypes.Float64, `"-0"`, `-0.0`, `-0.0`},
		{arrow.PrimitiveTypes.Float64, `5e-324`, `5e-324`, `5e-324`},
		{arrow.PrimitiveTypes.Float64, `"NaN"`, `NaN`, `"NaN"`},
		{arrow.PrimitiveTypes.Float64, `"Inf"`, `Infinity`, `"Infinity"`},
		{&arrow.Decimal128Type{Precision: 5, Scale: 3}, `"-0.01"`, `-0.010`, `-0.010`},
		{stringType, `""`, `""`, `""`},
		{stringType, `null`, ``, `null`},
		{stringType, `" x"`, `" x"`, `" x"`},
		{stringType, `"é,\"\n\u001b\u009b"`, "\"é,\"\"\n\x1b\u009b\"", `"é,\"\n\u001b\u009b"`},
		{arrow.BinaryTypes.Binary, `"AP8="`, `AP8=`, `"AP8="`},
		{arrow.BinaryTypes.Binary, `""`, `""`, `""`},
		{arrow.FixedWidthTypes.Date32, `-719162`, `0001-01-01`, `"0001-01-01"`},
		{arrow.FixedWidthTypes.Date32, `2932896`, `9999-12-31`, `"9999-12-31"`},
		{arrow.FixedWidthTypes.Timestamp_us, `-62135596800000000`, `0001-01-01T00:00:00Z`, `"0001-01-01T00:00:00Z"`},
		{arrow.FixedWidthTypes.Timestamp_us, `-1`, `1969-12-31T23:59:59.999999Z`, `"1969-12-31T23:59:59.999999Z"`},
		{&arrow.TimestampType{Unit: arrow.Microsecond}, `253402300799999999`, `9999-12-31T23:59:59.999999`, `"9999-12-31T23:59:59.999999"`},
		{arrow.ListOf(int64Type), `[]`, `[]`, `[]`},
		{arrow.ListOf(arrow.Null), `[null]`, `[null]`, `[null]`},
		{arrow.ListOf(arrow.ListOf(int64Type)), `[[1,null],null]`, `"[[1,null],null]"`, `[[1,null],null]`},
		{arrow.MapOf(int64Type, stringType), `[{"key":1,"value":null},{"key":2,"value":"b"}]`, `"{""1"":null,""2"":""b""}"`, `{"1":null,"2":"b"}`},
		{point, `{"\"x\"":"NaN","tags":["t"]}`, `"{""\""x\"""":""NaN"",""tags"":[""t""]}"`, `{"\"x\"":"NaN","tags":["t"]}`},
	} {
		// The value is cut from behind others, so that offsets must be heeded.
		batch := batchOf(fromJSON(c.typ, "["+c.in+",null,"+c.in+"]")).NewSlice(2, 3)
		if got, want := written(t, CSV, Options{}, batch), "a\n"+c.csv+"\n"; got != want {
			t.Errorf("%s as CSV: got %q, want %q", c.typ, got, want)
		}
		if got, want := written(t, JSONL, Options{}, batch), `{"a":`+c.json+"}\n"; got != want {
			t.Errorf("%s as JSON: got %q, want %q", c.typ, got, want)
		}
		back := must(ipc.NewReader(strings.NewReader(written(t, Arrow, Options{}, batch))))
		if !back.Next() || written(t, JSONL, Options{}, back.RecordBatch()) != `{"a":`+c.json+"}\n" {
			t.Errorf("%s did not survive the Arrow stream (error %v)", c.typ, back.Err())
		}
	}
}

func TestNumbersAreExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		n := decimal128.New(rng.Int64()>>rng.IntN(100)>>2, rng.Uint64()>>rng.IntN(65))
		if rng.IntN(2) == 0 {
			n = n.Negate()
		}
		scale := rng.IntN(39)
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		if got, want := textconv.DecimalText(n, int32(scale)), new(big.Rat).SetFrac(n.BigInt(), unit).FloatString(scale); got != want {
			t.Fatalf("got decimal %s, want %s", got, want)
		}

		f := math.Float64frombits(rng.Uint64())
		if text := textconv.Output.AppendValue(nil, arrow.PrimitiveTypes.Float64, f); !math.IsNaN(f) && !math.IsInf(f, 0) && (!json.Valid(text) || must(strconv.ParseFloat(string(text), 64)) != f) {
			t.Fatalf("%s does not read back as %v", text, f)
		}
	}
}

func TestTable(t *testing.T) {
	batch := batchOf(fromJSON(int64Type, `[1, null, -300]`), stringArray("日本語", "\x1b[2J\r\n\xff", "\u202eabc"))
	want := `
+------+-----------------+
|    a | b               |
+------+-----------------+
|    1 | 日本語          |
| NULL | \x1b[2J\r\n\xff |
| -300 | \u202eabc       |
+------+-----------------+
`[1:]
	if got := written(t, Table, Options{}, batch); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestNoRows(t *testing.T) {
	batch := batchOf(stringArray())
	for format, want := range map[Format]string{Table: "+---+\n| a |\n+---+\n+---+\n", CSV: "a\n", JSONL: ""} {
		if got := written(t, format, Options{}, batch); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
	var out bytes.Buffer
	if err := must(NewWriter(&out, Arrow, batch.Schema(), Options{})).Close(); err != nil {
		t.Fatal(err)
	}
	if got := must(ipc.NewReader(&out)).Schema(); !got.Equal(batch.Schema()) {
		t.Errorf("an empty Arrow stream has schema %v", got)
	}
}

func TestLongResultsAreStreamed(t *testing.T) {
	values := make([]string, 20*pageRows)
	for i := range values {
		values[i] = "value-" + strconv.Itoa(i)
	}
	values[pageRows/2] = "value-" + strings.Repeat("x", 100_000)
	batch := batchOf(stringArray(values...))
	for _, format := range []Format{Table, CSV, JSONL, Arrow} { // Parquet holds a row group
		var out bytes.Buffer
		w := must(NewWriter(&out, format, batch.Schema(), Options{}))
		if err := w.Write(batch); err != nil {
			t.Fatal(err)
		}
		early := out.Len()
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		if held := out.Len() - early; held > flushBytes {
			t.Errorf("%s held back %d bytes", format, held)
		}
		if out.Len() > 2*pageBytes {
			t.Errorf("%s: one wide cell made %d bytes of output", format, out.Len())
		}
		if got := bytes.Count(out.Bytes(), []byte("value-")); got != len(values) {
			t.Errorf("%s wrote %d of %d rows", format, got, len(values))
		}
	}
}

func TestWriteErrorsAreReported(t *testing.T) {
	r, closed := io.Pipe()
	_ = r.Close()
	batch := batchOf(stringArray("x"))
	for _, format := range Formats {
		w := must(NewWriter(closed, format, batch.Schema(), Options{}))
		if err := errors.Join(w.Write(batch), w.Close()); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got error %v", format, err)
		}
	}
}

func TestUnknownTypeIsRefused(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "d", Type: arrow.ListOf(arrow.FixedWidthTypes.Duration_s)}}, nil)
	_, err := NewWriter(io.Discard, CSV, schema, Options{})
	if want := `column "d": cannot write values of type duration[s] as text`; err == nil || err.Error() != want {
		t.Errorf("got error %v, want %s", err, want)
	}
}

func FuzzText(f *testing.F) {
	for _, s := range []string{"", "plain", `a,"b"\`, "\x00\x1b]0;title\a\r", "\u0085\u2028\u2066", "\xff\ufffd", "\ufeffx"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		batch := batchOf(stringArray(s))

		// encoding/csv drops the CR of a CRLF even inside quotes.
		records := must(csv.NewReader(strings.NewReader(written(t, CSV, Options{Exact: true}, batch))).ReadAll())
		if got := records[1][0]; got != strings.ReplaceAll(s, "\r\n", "\n") {
			t.Errorf("CSV reads back as %q", got)
		}

		var row struct{ A string }
		formats := map[Format]int{Table: 5, CSV: 2, JSONL: 1}
		if !utf8.ValidString(s) {
			delete(formats, JSONL)
			if must(NewWriter(io.Discard, JSONL, batch.Schema(), Options{})).Write(batch) == nil {
				t.Error("JSON took bytes that it cannot hold")
			}
		} else if err := json.Unmarshal([]byte(written(t, JSONL, Options{}, batch)), &row); err != nil || row.A != s {
			t.Errorf("JSON reads back as %q, error %v", row.A, err)
		}

		for format, lines := range formats {
			shown := strings.Replace(written(t, format, Options{Terminal: true}, batch), "\n", "", lines)
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, textconv.IsControl) {
				t.Errorf("%s sends %q to a terminal", format, shown)
			}
		}
	})
}

func TestSpreadsheetsGetNoFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1":                "'=1+1",
		"-2+3":                "'-2+3",
		" @SUM(A1)":           "' @SUM(A1)",
		"\t-A1":               "\"\t'-A1\"",
		"a;=1;+2":             "a;'=1;+2",
		"+1+1":                "'+1+1",
		"+1-1":                "'+1-1",
		"-A1":                 "'-A1",
		"=5":                  "'=5",
		"\x00=A1":             "'\x00=A1",
		"+cmd|' /C calc'!A0":  "'+cmd|' /C calc'!A0",
		"@cmd|x!A0":           "'@cmd|x!A0",
		"+1 555 0100+SUM(A1)": "'+1 555 0100+SUM(A1)",
		"+1\t*f()":            "'+1\t*f()",
		"@a\t+f":              "'@a\t+f",
		"a\n-f(1)":            "\"a\n'-f(1)\"",
		`a;"=1`:               `"a;'""=1"`,
		"＝1":                  "'＝1",
		"a-b = c@d.e":         "a-b = c@d.e",
	} {
		var cells int64
		if got := written(t, CSV, Options{Escaped: &cells}, batchOf(stringArray(text))); got != "a\n"+want+"\n" || (cells == 1) != (text != want) {
			t.Errorf("%q became %q, counted %d times; want %q", text, got, cells, want)
		}
	}
	for _, text := range []string{
		"-5", "+3.5e-7", "-1,234.50", "-1 234,5 €", "-$4", "-.5", "-12%", "-", "--", "=", "+1 555 0100", "+1-555-0100 x12", "+44 (0)20 7946 0958",
		"+1 (555) 010.0100;+49 30/123456", "@name", "@first.last-2", "@me@example.org", "@name thanks!", "to do:\n- milk\n- eggs\n(soon)",
	} {
		rows := batchOf(stringArray(text))
		if got, want := written(t, CSV, Options{}, rows), written(t, CSV, Options{Exact: true}, rows); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "=n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	numbers, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"=n": -5}]`))
	if err != nil {
		t.Fatal(err)
	}
	if got := written(t, CSV, Options{}, numbers); got != "'=n\n-5\n" {
		t.Errorf("a negative number and its header became %q", got)
	}
}
