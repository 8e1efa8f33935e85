package filesource

import (
	"errors"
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
