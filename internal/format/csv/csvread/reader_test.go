package csvread

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/format/textrows"
)

var rfc4180 = Dialect{Quote: '"'}

// config reads a field for each letter of types: s for string, i for int, in
// capitals if it allows no nulls, and - to ignore the field. Columns are named a, b, c.
func config(types string) Config {
	cfg := Config{Dialect: rfc4180, MaxSpare: DefaultMaxColumns, BlankRows: BlankSkipped}
	var fields []arrow.Field
	for _, letter := range types {
		if letter == '-' {
			cfg.Targets = append(cfg.Targets, -1)
			continue
		}
		f := arrow.Field{Name: string(rune('a' + len(fields))), Type: arrow.BinaryTypes.String, Nullable: letter >= 'a'}
		if letter == 'i' || letter == 'I' {
			f.Type = arrow.PrimitiveTypes.Int32
		}
		cfg.Targets = append(cfg.Targets, len(fields))
		fields = append(fields, f)
	}
	cfg.Schema = arrow.NewSchema(fields, nil)
	return cfg
}

// outcome is all that a read shows. A row is its values joined by bars, with ∅ for null.
type outcome struct {
	Rows     []string
	Bad      []string // line.field of each tolerated bad row
	Progress textrows.Progress
	Err      error
}

func place(line int64, field int) string { return fmt.Sprintf("%d.%d", line, field) }

// read reads a range in blocks of the given size, or the usual one if it is 0.
func read(t testing.TB, r *Reader, src io.Reader, limit int64, cfg Config, blockBytes int) (out outcome) {
	t.Helper()
	cfg.OnBad = func(e *RecordError) error {
		out.Bad = append(out.Bad, place(e.Line, e.Field))
		return nil
	}
	if err := r.Reset(src, limit, cfg); err != nil {
		t.Fatal(err)
	}
	if blockBytes > 0 {
		r.block.size, r.block.buf = blockBytes, nil
	}
	for {
		batch, err := r.Next()
		if err != nil {
			if out.Progress = r.Progress(); !errors.Is(err, io.EOF) {
				out.Err = err
			}
			return out
		}
		for i := range int(batch.NumRows()) {
			values := make([]string, batch.NumCols())
			for j, c := range batch.Columns() {
				if values[j] = "∅"; c.IsValid(i) {
					values[j] = c.ValueStr(i)
				}
			}
			out.Rows = append(out.Rows, strings.Clone(strings.Join(values, "|")))
		}
	}
}

func TestRows(t *testing.T) {
	tests := []struct {
		name, types, text string
		with              func(*Config)
		want              []string
	}{
		{"nothing", "s", "", nil, nil},
		{"doubled quotes", "ss", `"a ""b""",""""`, nil, []string{`a "b"|"`}},
		{"line breaks in quotes", "si", "\"a\r\n\nb\",1\n", nil, []string{"a\r\n\nb|1"}},
		{"quote in a bare field", "si", "27\" screen,1\n5\"\",2", nil, []string{`27" screen|1`, `5""|2`}},
		{"mixed line ends", "i", "1\r2\r\n3\n4\r", nil, []string{"1", "2", "3", "4"}},
		{"blank lines", "is", "\n \t\n1, x \n\r\n  ", nil, []string{"1| x "}},
		{"one column", "s", "a\n\n  \n\"\"\nb\n\"\"\n", nil, []string{"a", "∅", "b", "∅"}},
		{"every field quoted", "is", "\"1\",\"\"\n\"\",\"x\"\n", nil, []string{"1|∅", "∅|x"}},
		{"spaces after a quote", "ss", `"a" ,"b"  `, nil, []string{"a|b"}},
		{"trailing separators", "ii", "1,2,\n3,,, ,\"\"\n", nil, []string{"1|2", "3|∅"}},
		{"bare separators", "ii", ",\n1,2\n,\n\n,,,\n,", nil, []string{"∅|∅", "1|2"}},
		{"ignored field", "i-i", "1,\"x\",2", nil, []string{"1|2"}},
		{"other order and a missing column", "iss", "x,1", func(c *Config) { c.Targets = []int{2, 0} }, []string{"1|∅|x"}},
		{"null value", "is", "NA,\"NA\"\n NA , NA\n,\"\"\n1,", func(c *Config) { c.NullValue = "NA" }, []string{"∅|∅", "∅| NA", "∅|", "1|∅"}},
		{"empty value", "ss", `"",`, func(c *Config) { c.EmptyValue = "none" }, []string{"none|∅"}},
		{"backslash", "ss", `"a\"b\\","c\d"`, func(c *Config) { c.Escape = '\\' }, []string{`a"b\|c\d`}},
		{"single quote", "ss", `'a,''b',"c`, func(c *Config) { c.Quote = '\'' }, []string{`a,'b|"c`}},
		{"no quote", "ss", `"a,b"`, func(c *Config) { c.Quote = 0 }, []string{`"a|b"`}},
		{"comments", "s", "#,\"\xff\na#\n\"\n#\"\n#", func(c *Config) { c.Comment = '#' }, []string{"a#", "\n#"}},
		{"long separator", "sss", "a:b::::\"::\"", func(c *Config) { c.Separator = "::" }, []string{"a:b|∅|::"}},
		{"tabs", "ss", "\t\n\ta\n\t\n", func(c *Config) { c.Separator = "\t" }, []string{"∅|∅", "∅|a"}},
		{"trimming", "sss", ` a , " b," ,  `, func(c *Config) { c.TrimLeading, c.TrimTrailing = true, true }, []string{"a| b,|∅"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cfg := config(tt.types)
			if tt.with != nil {
				tt.with(&cfg)
			}
			for size := range len(tt.text) + 1 {
				got := read(t, new(Reader), strings.NewReader(tt.text), -1, cfg, size)
				if diff := cmp.Diff(tt.want, got.Rows); diff != "" || got.Err != nil {
					t.Fatalf("blocks of %d: %v\n%s", size, got.Err, diff)
				}
			}
		})
	}
}

func TestErrors(t *testing.T) {
	describe := func(e *RecordError) string {
		if e.Type == nil && e.Field >= 0 {
			return fmt.Sprintf("%v, in field %d: %q", e, e.Field+1, e.Value)
		}
		return e.Error()
	}
	tests := []struct{ types, text, want string }{
		{"si", "\"a\nb\r\nc\",1\r\r\nd,x\n", `line 5, column "b": cannot read "x" as int`},
		{"ii", "1,2\n3,y\nx,4\n5\n", `line 2, column "b": cannot read "y" as int`},
		{"ii", "1,x\n\"open", `line 1, column "b": cannot read "x" as int`},
		{"ii", "1,2\nx\n", "line 2: expected 2 fields, found 1"},
		{"ii", "1,2,,3\n", "line 1: expected 2 fields, found 4"},
		{"iS", "1,a\n2,\n", `line 2, column "b": cannot read "" as string: ` + reasonNull},
		{"s-", "a,\"b\"c\n", `line 1: ` + reasonAfterQuote + `, in field 2: "\"b\"c"`},
		{"ss", "é,b\na,caf\xe9\n", `line 2, column "b": cannot read "caf\xe9" as string: ` + reasonEncoding},
		{"ss", "a,b\n\"c\nd\",\"e\nf,g\n", "line 3: " + reasonUnclosed},
	}
	for _, tt := range tests {
		for size := range len(tt.text) + 1 {
			got := read(t, new(Reader), strings.NewReader(tt.text), -1, config(tt.types), size)
			if bad := new(RecordError); !errors.As(got.Err, &bad) || describe(bad) != tt.want {
				t.Fatalf("%q in blocks of %d:\n got %v\nwant %s", tt.text, size, got.Err, tt.want)
			}
		}
	}
}

func TestInvalidTextEndsATolerantRead(t *testing.T) {
	cfg := config("s")
	cfg.Mode = textrows.Permissive
	var r Reader
	// Latin-1, a cut character, a stray continuation, an overlong form, a surrogate, and past U+10FFFF.
	for _, invalid := range []string{"\xe9", "\xf0\x9f\x98", "\x80", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"} {
		for indent := range 100 {
			for _, rest := range []string{"", "\n" + strings.Repeat("é", 50)} {
				text := "é漢😀\n" + strings.Repeat("a", indent) + invalid + rest
				got := read(t, &r, strings.NewReader(text), -1, cfg, 0)
				if bad := new(RecordError); !errors.As(got.Err, &bad) || bad.Line != 2 || bad.Reason != reasonEncoding {
					t.Fatalf("%q: %v", text, got.Err)
				}
			}
		}
	}
}

func TestTolerantModes(t *testing.T) {
	const text = "1,2\n3,x\n4\n5,6,7\n,8\ny,z\n9,\"1\"0\n\n10,11\n,\n"
	bad := []string{"2.1", "3.-1", "4.-1", "5.0", "6.0", "7.1"}
	size := int64(len(text))
	for mode, want := range map[textrows.Mode]outcome{
		textrows.Permissive: {
			Rows: []string{"1|2", "3|∅", "4|∅", "5|6", "9|∅", "10|11"}, Bad: bad,
			Progress: textrows.Progress{Bytes: size, Lines: 10, Rows: 6, Nulled: 4, Dropped: 2, BareSeparatorRows: 1, BlankLines: 1},
		},
		textrows.DropMalformed: {
			Rows: []string{"1|2", "10|11"}, Bad: bad,
			Progress: textrows.Progress{Bytes: size, Lines: 10, Rows: 2, Dropped: 6, BareSeparatorRows: 1, BlankLines: 1},
		},
	} {
		cfg := config("Ii")
		cfg.Mode = mode
		if diff := cmp.Diff(want, read(t, new(Reader), strings.NewReader(text), -1, cfg, 0)); diff != "" {
			t.Errorf("mode %d:\n%s", mode, diff)
		}
	}
}

func TestOnBadDescribesTheRowAndCanStopTheRead(t *testing.T) {
	enough := errors.New("enough")
	cfg := config("si")
	var got []RecordError
	cfg.Mode, cfg.OnBad = textrows.DropMalformed, func(e *RecordError) error {
		got = append(got, *e)
		return enough
	}
	var r Reader
	if err := r.Reset(strings.NewReader("a,1\r\n\"b\n\",\"x\"\"\"\r\nc,y\r\n"), -1, cfg); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := r.Next(); !errors.Is(err, enough) {
			t.Fatalf("Next: %v", err)
		}
	}
	want := RecordError{
		Offset: 5, Field: 1,
		RowError: badrow.RowError{Line: 2, Column: "b", Type: arrow.PrimitiveTypes.Int32, Value: `x"`, Misfit: true, Record: "\"b\n\",\"x\"\"\"", Dropped: true},
	}
	if len(got) != 1 || got[0] != want {
		t.Errorf("got %#v\nwant %#v", got, want)
	}
}

func TestSourceErrorIsNotTheEnd(t *testing.T) {
	for _, text := range []string{"1,2\n3,4", "1,2\n,\n,\n,\n,\n,\n"} {
		src := io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))
		if got := read(t, new(Reader), src, -1, config("ii"), 8); !errors.Is(got.Err, io.ErrUnexpectedEOF) {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestResetRefusesBadConfigs(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"line break":         func(c *Config) { c.Separator = "\n" },
		"contains the quote": func(c *Config) { c.Separator = `",` },
		"ASCII":              func(c *Config) { c.Quote = 0xab },
		"comment character":  func(c *Config) { c.Comment = ',' },
		"maxColumns":         func(c *Config) { c.MaxColumns = 1 },
		"limit on a record":  func(c *Config) { c.MaxRecordBytes = 1 << 30 },
		"missing or taken":   func(c *Config) { c.Targets = []int{1, 1} },
		"does not allow":     func(c *Config) { c.Targets = []int{0} },
	} {
		cfg := config("sS")
		change(&cfg)
		if err := new(Reader).Reset(strings.NewReader(""), -1, cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestRecords(t *testing.T) {
	var got []Record
	var faults []string
	for rec, err := range Records(strings.NewReader("\n#c\na,\"b\n\"\"\"\r\n \n\"x\"y,\n,\n\"z"), Dialect{Quote: '"', Comment: '#'}) {
		got = append(got, rec)
		if bad := new(RecordError); errors.As(err, &bad) {
			faults = append(faults, place(bad.Line, bad.Field))
		}
	}
	want := []Record{
		{Fields: []string{"a", "b\n\""}, Offset: 4, End: 14, Line: 3},
		{Fields: []string{`"x"y`, ""}, Offset: 16, End: 22, Line: 6},
		{Fields: []string{"", ""}, Offset: 22, End: 24, Line: 7},
		{},
	}
	if diff := cmp.Diff(want, got) + cmp.Diff([]string{"6.0", "8.-1"}, faults); diff != "" {
		t.Error(diff)
	}
}
