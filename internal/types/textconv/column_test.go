package textconv

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

var (
	tinyint   = arrow.PrimitiveTypes.Int8
	smallint  = arrow.PrimitiveTypes.Int16
	integer   = arrow.PrimitiveTypes.Int32
	bigint    = arrow.PrimitiveTypes.Int64
	float     = arrow.PrimitiveTypes.Float32
	double    = arrow.PrimitiveTypes.Float64
	boolean   = arrow.FixedWidthTypes.Boolean
	date      = arrow.FixedWidthTypes.Date32
	str       = arrow.BinaryTypes.String
	timestamp = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	ntz       = &arrow.TimestampType{Unit: arrow.Microsecond}
)

func decimal(precision, scale int32) *arrow.Decimal128Type {
	return &arrow.Decimal128Type{Precision: precision, Scale: scale}
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func generate(n int, next func(*rand.Rand) string) []string {
	r, texts := seeded(), make([]string, n)
	for i := range texts {
		texts[i] = next(r)
	}
	return texts
}

// pack lays texts end to end, so that a loop which reads past its span sees
// plausible bytes, and leaves exactly the padding that is promised.
func pack(texts []string) (data []byte, spans []Span) {
	for _, text := range texts {
		spans = append(spans, Span{uint32(len(data)), uint32(len(data) + len(text))})
		data = append(data, text...)
	}
	data = append(data, strings.Repeat("7", Padding)...)
	return data[:len(data):len(data)], spans
}

func newColumn(t testing.TB, typ arrow.DataType, f Format) *Column {
	t.Helper()
	c, err := NewColumn(typ, f)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func location(t testing.TB, name string) *time.Location {
	t.Helper()
	l, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

const microsLayout = "2006-01-02 15:04:05.999999"

// convert gives for each text its value, "null", or "!" and the reason.
func convert(t testing.TB, typ arrow.DataType, f Format, texts ...string) []string {
	t.Helper()
	values, bad := newColumn(t, typ, f).Convert(pack(texts))
	results := make([]string, values.Len())
	for i := range results {
		results[i] = show(values, i)
	}
	for i, b := range bad {
		if i > 0 && b.Row <= bad[i-1].Row {
			t.Fatalf("row %d is listed after row %d", b.Row, bad[i-1].Row)
		}
		if !values.IsNull(b.Row) {
			t.Errorf("bad value %q is not null", texts[b.Row])
		}
		results[b.Row] = "!" + b.Reason
	}
	return results
}

func show(values arrow.Array, i int) string {
	if values.IsNull(i) {
		return "null"
	}
	switch values := values.(type) {
	case *array.Float32:
		return strconv.FormatFloat(float64(values.Value(i)), 'g', -1, 32)
	case *array.Float64:
		return strconv.FormatFloat(values.Value(i), 'g', -1, 64)
	case *array.Decimal128:
		return values.Value(i).BigInt().String()
	case *array.Timestamp:
		return time.UnixMicro(int64(values.Value(i))).UTC().Format(microsLayout)
	case *array.Binary:
		return string(values.Value(i))
	}
	return values.ValueStr(i)
}

// filler moves what follows it away from the start of the data, where vectors are not used.
var filler = strings.Repeat("1.", 20)

// expect takes pairs of a text and its result. "!" alone is a bad value with no
// reason; with more, the reason must contain the rest.
func expect(t *testing.T, typ arrow.DataType, f Format, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		results := convert(t, typ, f, pairs[i], filler, pairs[i])
		got, want := results[0], pairs[i+1]
		if results[2] != got {
			t.Errorf("%q as %s: got %q, but %q later in the batch", pairs[i], typ, got, results[2])
		}
		hasReason := len(want) > 1 && want[0] == '!' && got[0] == '!' && strings.Contains(got, want[1:])
		if got != want && !hasReason {
			t.Errorf("%q as %s: got %q, want %q", pairs[i], typ, got, want)
		}
	}
}

// agree holds a column to a reference, which says "!" for any bad value.
func agree(t *testing.T, typ arrow.DataType, f Format, texts []string, reference func(string) string) {
	t.Helper()
	for i, got := range convert(t, typ, f, texts...) {
		want := "null"
		if text := strings.TrimSpace(texts[i]); text != "" {
			want = reference(text)
		}
		if got != want && (want != "!" || got[0] != '!') {
			t.Fatalf("%q as %s: got %q, want %q", texts[i], typ, got, want)
		}
	}
}

// damage sometimes replaces, drops or adds a byte, favouring the neighbours of digits and marks.
func damage(r *rand.Rand, text string) string {
	const bytes = "0123456789/:;.,+-*eEZT _\x00\xb0\xba\xff"
	if text == "" || r.IntN(4) > 0 {
		return text
	}
	i, j := r.IntN(len(text)), r.IntN(len(bytes))
	return text[:i] + pick(r, bytes[j:j+1], bytes[j:j+1], "", bytes[j:j+1]+text[i:i+1]) + text[i+1:]
}

func ExampleColumn() {
	data := append([]byte("12,1.2E3,,12.5"), make([]byte, Padding)...)
	column, err := NewColumn(arrow.PrimitiveTypes.Int32, Format{})
	if err != nil {
		panic(err)
	}
	values, bad := column.Convert(data, []Span{{0, 2}, {3, 8}, Null, {10, 14}})
	fmt.Println(values, bad)
	// Output: [12 1200 (null) (null)] [{3 not a whole number}]
}

func TestNullsDoNotOutliveTheirBatch(t *testing.T) {
	samples := map[arrow.DataType]string{
		boolean: "true", tinyint: "1", smallint: "1", integer: "1", bigint: "1", float: "1", double: "1",
		decimal(5, 0): "1", date: "2024-01-31", timestamp: "2024-01-31 10:00:00", str: "a", arrow.BinaryTypes.Binary: "a",
	}
	r := seeded()
	for typ, text := range samples {
		c := newColumn(t, typ, Format{})
		if values, _ := c.Convert(nil, []Span{Null, {900, 5}}); values.NullN() != 2 {
			t.Errorf("%s: null spans without data gave %v", typ, values)
		}
		for _, rows := range []int{100, 0, 9, 300, 8, 1} {
			data, spans := pack(generate(rows, func(*rand.Rand) string { return text }))
			nulls := 0
			for i := range spans {
				if rows != 8 && r.IntN(3) == 0 {
					spans[i] = Null
					nulls++
				}
			}
			values, bad := c.Convert(data, spans)
			if values.Len() != rows || values.NullN() != nulls || bad != nil || !arrow.TypeEqual(values.DataType(), typ) {
				t.Fatalf("%s: got %v and %v, want %d rows with %d nulls", typ, values, bad, rows, nulls)
			}
			for i, s := range spans {
				if got := show(values, i); s == Null && got != "null" || s != Null && got != text {
					t.Fatalf("%s: span %v gave %s", typ, s, got)
				}
			}
		}
	}
}

func TestTextIsCopiedAsItIs(t *testing.T) {
	for longest := range 100 {
		texts := generate(200, func(r *rand.Rand) string {
			text := make([]byte, r.IntN(longest+1))
			for i := range text {
				text[i] = byte(' ' + r.IntN(90))
			}
			return string(text)
		})
		for _, typ := range []arrow.DataType{str, arrow.BinaryTypes.Binary} {
			for i, got := range convert(t, typ, Format{}, texts...) {
				if got != texts[i] {
					t.Fatalf("%s: got %q, want %q", typ, got, texts[i])
				}
			}
		}
	}
}

func TestBooleans(t *testing.T) {
	texts := generate(5000, func(r *rand.Rand) string {
		return damage(r, pick(r, "true", "false", "TRUE", "False", " true ", "1", "0", "t", "F", "N", "yes", "falſe", "\x00true", ""))
	})
	agree(t, boolean, Format{}, texts, func(text string) string {
		switch strings.ToLower(text) {
		case "true", "t", "yes", "y", "1":
			return "true"
		case "false", "f", "no", "n", "0":
			return "false"
		}
		return "!"
	})
}

func TestUnsupportedTypes(t *testing.T) {
	for _, typ := range []arrow.DataType{
		arrow.ListOf(bigint), arrow.PrimitiveTypes.Uint8, arrow.FixedWidthTypes.Timestamp_ns, decimal(39, 0), decimal(2, 3),
	} {
		if _, err := NewColumn(typ, Format{}); err == nil {
			t.Errorf("%s was accepted", typ)
		}
	}
}

func TestNoAllocationPerValue(t *testing.T) {
	for _, s := range shapes {
		c := newColumn(t, s.typ, s.format)
		data, spans := pack(generate(1000, s.next))
		if n := testing.AllocsPerRun(2, func() { c.Convert(data, spans) }); n > 10 {
			t.Errorf("%s: %v allocations for one batch", s.name, n)
		}
	}
}
