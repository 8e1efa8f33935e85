package filesource

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/credentials"
)

func insertInto(t *testing.T, src *Source, ddl string, batches ...arrow.RecordBatch) (*InsertResult, error) {
	t.Helper()
	return src.Insert(t.Context(), columnsOf(ddl), must(array.NewRecordReader(batches[0].Schema(), batches)))
}

func storedTexts(t *testing.T, scope *credentials.Scope) (texts []string) {
	t.Helper()
	for obj, err := range scope.List(t.Context(), "", nil) {
		if !must(obj, err).Folder {
			texts = append(texts, string(must(scope.ReadFile(t.Context(), obj.Location.Base()))))
		}
	}
	return texts
}

func TestInsertReadsBack(t *testing.T) {
	const ddl = "s string, n bigint, f double, r float, m decimal(30,3), b boolean, d date, t timestamp, w timestamp_ntz"
	batch := batchOfJSON(ddl, `[
		{"s":"#a,b;\"c\" \\\r\né ", "n":-1234567, "f":1234.5, "r":0.1, "m":"-0.125", "b":true, "d":"2024-02-29", "t":"2024-07-01T00:03:04.000005Z", "w":"1969-12-31T12:00:00"},
		{"s":"sep=;`+strings.Repeat("x", 8<<10)+`", "f":"NaN", "r":"-Inf", "m":"123456789012.500"}, {"f":1e300, "r":12}, {}]`)
	for _, c := range []struct {
		format  string
		options settings
	}{
		{"parquet", nil},
		{"csv", nil},
		{"csv", withHeader},
		{"csv", settings{"header": "true", "sep": "||", "quote": "'", "escape": `\`, "comment": "#", "skipRows": "2", "nullValue": "NA"}},
		{"csv", settings{"header": "true", "sep": ";", "locale": "de-DE", "encoding": "UTF-16", "nanValue": "?"}},
		{"csv", settings{"encoding": "windows-1252", "ignoreLeadingWhiteSpace": "true", "ignoreTrailingWhiteSpace": "true", "locale": "en-US"}},
		{"csv", settings{"dateFormat": "EEE d MMMM ''yy", "timestampFormat": "dd/MM/yyyy 'at' h:mm:ss[.SSSSSS] a[XXX]", "timeZone": "Asia/Tokyo"}},
	} {
		scope, _ := inMemory(t, nil)
		src := must(Open(scope, c.format, c.options))
		var want []string
		for _, batches := range []int{1, 3, 300} {
			res, err := insertInto(t, src, ddl, slices.Repeat([]arrow.RecordBatch{batch}, batches)...)
			if err != nil {
				t.Fatalf("%v: %v", c, err)
			}
			texts := storedTexts(t, scope)
			if *res != (InsertResult{Rows: 4 * int64(batches), Files: 1, Bytes: int64(len(texts[len(texts)-1]))}) {
				t.Fatalf("%v: result = %+v", c, res)
			}
			want = append(want, slices.Repeat(appendRows(nil, batch), batches)...)
		}
		if rows, err := new(loader).load(t.Context(), t, src, ddl); err != nil || !slices.Equal(rows, want) {
			t.Fatalf("%v: error %v, and %d rows that differ from the %d inserted", c, err, len(rows), len(want))
		}
	}
}

func TestInsertFollowsTheFoldersSeparator(t *testing.T) {
	scope, _ := inMemory(t, map[string]string{"a.csv": "id;name\n1;x\n"})
	must(insertInto(t, must(Open(scope, "csv", withHeader)), "id int, name string", batchOfJSON("name string", `[{"name":"y"}]`)))
	if diff := cmp.Diff([]string{"id;name\n1;x\n", "id;name\n;y\n"}, storedTexts(t, scope)); diff != "" {
		t.Fatal(diff)
	}
}

func TestInsertRefusesWhatWouldChange(t *testing.T) {
	for _, c := range []struct {
		options         settings
		ddl, rows, want string
	}{
		{nil, "n int, s string", `[{"s":"a"},{"s":""}]`, `row 2: column "s": "" would read back from CSV as null`},
		{settings{"nullValue": "NA"}, "s string", `[{"s":"NA"}]`, "nullValue"},
		{settings{"quote": "", "sep": ","}, "s string, n int", `[{"s":"a,b","n":1}]`, "would not read back"},
		{settings{"timestampFormat": "yyyy-MM-dd HH:mm"}, "t timestamp", `[{"t":"2024-01-01T00:00:30Z"}]`, `"2024-01-01T00:00:30Z" would read back`},
		{settings{"encoding": "ISO-8859-1"}, "s string", `[{"s":"€"}]`, "encoding"},
		{settings{"encoding": "ISO-8859-1", "quote": ""}, "s string", `[{"s":"ÿþ"}]`, "byte order mark"},
		{nil, "s string", `[{"s":"%PDF-1.4"}]`, "PDF"},
		{settings{"mode": "PERMISSIVE"}, "b binary", `[{"b":"/w=="}]`, "would not read back"},
		{nil, "l array<int>", `[{"l":[1]}]`, "CSV cannot hold values of type array<int>"},
	} {
		scope, _ := inMemory(t, nil)
		_, err := insertInto(t, must(Open(scope, "csv", c.options)), c.ddl, batchOfJSON(c.ddl, c.rows))
		if wantError(t, err, c.want); storedTexts(t, scope) != nil {
			t.Fatalf("%v left a file", c)
		}
	}
}

type brokenRows struct{ array.RecordReader }

func (brokenRows) Err() error { return errors.New("the rows broke off") }

func TestInsertIsWholeOrNothing(t *testing.T) {
	const ddl = "s string not null"
	large := batchOfJSON("s string", `[{"s":"`+strings.Repeat("x", 2<<20)+`"}]`)
	for _, format := range []string{"csv", "parquet"} {
		scope := credentials.Local(t.TempDir())
		src := must(Open(scope, format, nil))
		_, err := insertInto(t, src, ddl, large, batchOfJSON("s string", "[{}]"))
		wantError(t, err, "NOT NULL")
		_, err = src.Insert(t.Context(), columnsOf(ddl), brokenRows{must(array.NewRecordReader(large.Schema(), []arrow.RecordBatch{large}))})
		wantError(t, err, "broke off")
		if res := must(insertInto(t, src, ddl, batchOfJSON(ddl, "[]"))); *res != (InsertResult{}) || storedTexts(t, scope) != nil {
			t.Fatalf("%s: result %+v, or a file was left", format, res)
		}
	}
}

func TestInsertRefusesPlaces(t *testing.T) {
	scope, _ := inMemory(t, map[string]string{"one.csv": "1\n", "days/day=1/a.csv": "1\n"})
	for want, src := range map[string]*Source{
		"a single file": must(Open(must(scope.Sub("one.csv")), "csv", nil)),
		`"day=1"`:       must(Open(must(scope.Sub("days")), "csv", nil)),
		"by name":       must(Open(must(scope.Sub("new")), "csv", settings{"pathGlobFilter": "a*"})),
		"format is orc": must(Open(scope, "orc", nil)),
	} {
		_, err := insertInto(t, src, "n int", batchOfJSON("n int", `[{"n":1}]`))
		if wantError(t, err, want); !errors.Is(err, errors.ErrUnsupported) {
			t.Fatalf("%v is not ErrUnsupported", err)
		}
	}
}

func TestOnlyInsertedFilesAreKnownToBeData(t *testing.T) {
	const ddl = "item string, n int"
	scope, _ := inMemory(t, nil)
	ours := must(Open(scope, "csv", withHeader))
	must(insertInto(t, ours, ddl, batchOfJSON(ddl, `[{"item":"a","n":1},{"item":"b","n":2},{"item":"Total","n":3}]`)))
	if got, err := new(loader).load(t.Context(), t, ours, ddl); err != nil || len(got) != 3 {
		t.Errorf("read back %q (%v)", got, err)
	}

	scope, _ = inMemory(t, map[string]string{"part-01a2d74e-a52c-77ea-84cf-31b49552d829.csv": "item,n\na,1\nb,2\nTotal,3\n"})
	_, err := new(loader).load(t.Context(), t, must(Open(scope, "csv", withHeader)), ddl)
	wantError(t, err, "totalsRows")
}

// Under any options, an insert is refused or its rows are read back as they were.
func TestInsertRoundTrips(t *testing.T) {
	options := []settings{
		withHeader, withHeader, {"header": "false"}, {"sep": "\t"}, {"sep": ";"}, {"sep": "||"}, {"quote": ""}, {"quote": "'"}, {"escape": `\`},
		{"escape": `\`, "charToEscapeQuoteEscaping": "!"}, {"backslashEscapes": "true"}, {"backslashEscapes": "false"}, {"comment": "#"},
		{"skipRows": "1"}, {"lineSep": "~"}, {"nullValue": "NA"}, {"nullValue": `\N`}, {"nullValue": "1"}, {"emptyValue": ""}, {"emptyValue": "a"},
		{"nulAsEmpty": "true"}, {"blankRows": "skip"}, {"blankRows": "data"}, {"totalsRows": "skip"}, {"unitsRows": "skip"}, {"repeatedHeaders": "skip"},
		{"ignoreLeadingWhiteSpace": "true"}, {"ignoreTrailingWhiteSpace": "true"}, {"maxCharsPerColumn": "9"}, {"mode": "PERMISSIVE"},
		{"encoding": "ISO-8859-1"}, {"encoding": "UTF-16"}, {"locale": "de-DE"}, {"locale": "fr-CH"}, {"nanValue": "12.125"}, {"positiveInf": "NaN"},
		{"binaryFormat": "hex"}, {"binaryFormat": "escape"}, {"binaryFormat": "base64"}, {"binaryFormat": "text"}, {"timeZone": "Europe/Paris"},
		{"dateFormat": "Mdyy"}, {"timestampFormat": "yyyy-MM-dd H:mm:ss"}, {"timestampFormat": "yyyy-DDD k:m:s.SSSSSS[X]"},
	}
	pieces := []string{"", "a", "c0", "c1", "1", "NA", " ", "\t", ",", ";", "|", `"`, "'", `\`, `\N`, `\.`, `\x01`, "!", "#", "~", "\n", "\r", "\x00",
		"\uFEFF", "\uFFFD", "ÿþ", "€", "sep=;", "Grand total", "kg", "%PDF-1.", `{"a":`}
	kinds := []string{"string", "string", "string", "binary", "int", "double", "decimal(9,3)", "date", "timestamp", "timestamp_ntz"}
	samples := map[string][]any{
		"int": {1, 2, 3, -40000}, "double": {12.125, 1e-9, 3, "NaN", "Inf"}, "decimal(9,3)": {"12.500", "-0.001"},
		"date": {"2024-01-11", "2024-11-01", "1999-05-05"}, "timestamp_ntz": {"2023-03-26T02:30:00", "2024-01-01T00:00:00.5"},
		"timestamp": {"2023-10-29T00:30:00Z", "2023-10-29T01:30:00Z", "1890-01-01T00:00:00Z", "2024-01-01T00:00:00.5Z"},
	}
	r, stored := rand.New(rand.NewPCG(1, 2)), 0
	value := func(kind string) any {
		text := pieces[r.IntN(len(pieces))]
		for r.IntN(3) == 0 {
			text += pieces[r.IntN(len(pieces))]
		}
		switch {
		case r.IntN(5) == 0:
			return nil
		case kind == "string":
			return text
		case kind == "binary":
			return []byte(strings.ReplaceAll(text, "€", "\xff"))
		}
		return samples[kind][r.IntN(len(samples[kind]))]
	}
	const trials = 4000
	for range trials {
		chosen := settings{}
		for range r.IntN(5) {
			maps.Copy(chosen, options[r.IntN(len(options))])
		}
		var columns []string
		rows := make([]map[string]any, 1+r.IntN(4))
		for i := range rows {
			rows[i] = map[string]any{}
		}
		for c := range 1 + r.IntN(3) {
			name, kind := fmt.Sprint("c", c), kinds[r.IntN(len(kinds))]
			columns = append(columns, name+" "+kind)
			for _, row := range rows {
				row[name] = value(kind)
			}
		}
		scope, _ := inMemory(t, nil)
		src, err := Open(scope, "csv", chosen)
		if err != nil {
			continue // the options contradict each other
		}
		ddl := strings.Join(columns, ", ")
		batch := batchOfJSON(ddl, string(must(json.Marshal(rows))))
		if _, err := insertInto(t, src, ddl, batch); err != nil {
			wantError(t, err, "read back")
			continue
		}
		stored++
		if got, err := new(loader).load(t.Context(), t, src, ddl); err != nil || !slices.Equal(got, appendRows(nil, batch)) {
			t.Errorf("%q, %s: wrote %q as %q, and read %q (%v)", chosen, ddl, appendRows(nil, batch), storedTexts(t, scope), got, err)
		}
	}
	if stored < trials*2/3 {
		t.Errorf("only %d of %d inserts were stored", stored, trials)
	}
}

func TestBinaryFormats(t *testing.T) {
	for _, c := range []struct{ format, text, want, refusal string }{
		{"", `\x01ff`, "", "set binaryFormat"},
		{"", `\x`, "", "set binaryFormat"},
		{"", "0x01FF", "", "set binaryFormat"},
		{"", `a\001\377`, "", "set binaryFormat"},
		{"", `a\x01\xFF`, "", "set binaryFormat"},
		{"", `0a\b`, `0a\b`, ""},
		{"text", `\x01ff`, `\x01ff`, ""},
		{"hex", `\x01ff`, "\x01\xff", ""},
		{"hex", `\x`, "", ""},
		{"HEX", "0x01FF", "\x01\xff", ""},
		{"hex", "01FF", "\x01\xff", ""},
		{"hex", `\x01f`, "", "does not match binaryFormat"},
		{"escape", `a\\\001\xFF`, "a\\\x01\xff", ""},
		{"escape", `a\n`, "", "does not match binaryFormat"},
		{"base64", "Af8=", "\x01\xff", ""},
	} {
		options := settings{"header": "true"}
		if c.format != "" {
			options["binaryFormat"] = c.format
		}
		scope, _ := inMemory(t, map[string]string{"a.csv": "n,b\n1," + c.text + "\n2,\n"})
		got, err := new(loader).load(t.Context(), t, must(Open(scope, "csv", options)), "n int, b binary")
		want := batchOfJSON("n int, b binary", string(must(json.Marshal([]map[string]any{{"n": 1, "b": []byte(c.want)}, {"n": 2}}))))
		if c.refusal != "" {
			wantError(t, err, c.refusal)
		} else if err != nil || !slices.Equal(got, appendRows(nil, want)) {
			t.Errorf("%v: got %q (%v)", c, got, err)
		}
	}
}

func TestInsertedRowsAreNeverTakenForTotalsOrHeaders(t *testing.T) {
	const ddl = "k string, n string"
	batch := batchOfJSON(ddl, `[{"k":"a","n":"1"},{"k":"b","n":"2"},{"k":"k","n":"n"},{"k":"Grand total","n":"3"}]`)
	for _, options := range []settings{withHeader, {"header": "true", "totalsRows": "skip", "repeatedHeaders": "skip"}} {
		scope, _ := inMemory(t, nil)
		src := must(Open(scope, "csv", options))
		must(insertInto(t, src, ddl, batch))
		if rows, err := new(loader).load(t.Context(), t, src, ddl); err != nil || !slices.Equal(rows, appendRows(nil, batch)) {
			t.Errorf("%v: read %q (%v)", options, rows, err)
		}
	}
}
