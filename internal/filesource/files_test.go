package filesource

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

func filesFound(t *testing.T, src *Source) (string, error) {
	files, err := src.Files(t.Context())
	var names []string
	for _, f := range files {
		name, _ := src.Location().Rel(f.Location)
		names = append(names, name)
	}
	return strings.Join(names, " "), err
}

func TestFilters(t *testing.T) {
	dir := onDisk(t, map[string]string{"a.csv": "", "b.txt": "", "_c.csv": "", "in/d.csv": "", "in/e/f.csv": "", "t/_delta_log/0.json": "", "t/g.parquet": ""})
	noon := time.Date(2020, 1, 31, 12, 0, 0, 0, time.UTC)
	if err := os.Chtimes(filepath.Join(dir, "a.csv"), noon, noon); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		options   settings
		want, err string
	}{
		{options: settings{"pathGlobFilter": "*.txt"}, want: "b.txt"},
		{options: settings{"pathGlobFilter": "*.csv"}, err: "recursiveFileLookup"},
		{options: settings{"pathGlobFilter": "*.csv", "recursiveFileLookup": "true"}, want: "a.csv in/d.csv in/e/f.csv"},
		{options: settings{"fileNamePattern": "{*,*/*}.csv", "recursiveFileLookup": "false"}, want: "a.csv in/d.csv"},
		{options: settings{"pathGlobFilter": "in/*"}, want: "in/d.csv"},
		{options: settings{"pathGlobFilter": "t/*"}, err: "is a Delta table"},
		{options: settings{"pathGlobFilter": "*.json"}, err: `no source files: no file of the 5 in ` + must(storage.Parse(dir)).String() + ` matches the pattern "*.json"`},
		{options: settings{"modifiedBefore": "2020-01-31 12:00:00.000001 UTC+0"}, want: "a.csv"},
		{options: settings{"modifiedBefore": "2020-01-31T14:00:00+02:00"}, err: "modifiedBefore 2020-01-31T14:00:00+02:00"},
		{options: settings{"modifiedAfter": "2020-01-31", "modifiedBefore": "2020-01-31 08:00 GMT-5"}, want: "a.csv"},
		{options: settings{"modifiedAfter": "2020-01-31T12:00:00Z", "recursiveFileLookup": "false"}, want: "b.txt"},
	} {
		got, err := filesFound(t, must(Open(credentials.Local(dir), "csv", c.options)))
		if c.err != "" {
			wantError(t, err, c.err)
		} else if err != nil || got != c.want {
			t.Errorf("%v: got %q, %v; want %q", c.options, got, err, c.want)
		}
	}
}

func TestOnly(t *testing.T) {
	scope, _ := inMemory(t, map[string]string{"a": "", "b": "", "_c": "", "in/d": ""})
	src := must(Open(scope, "csv", nil))
	if got, err := filesFound(t, must(src.Only("in/d", "_c", "a", "a"))); got != "_c a in/d" {
		t.Fatalf("got %q, %v", got, err)
	}
	for _, missing := range []string{"z", "in"} {
		if _, err := filesFound(t, must(src.Only("a", missing))); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), `"`+missing+`"`) {
			t.Errorf("%s: error = %v", missing, err)
		}
	}
	for _, names := range [][]string{nil, {"../a"}, {"/a"}, {""}, slices.Repeat([]string{"a"}, 1001)} {
		_, err := src.Only(names...)
		wantError(t, err, "FILES")
	}
	_, err := must(Open(scope, "csv", settings{"pathGlobFilter": "*"})).Only("a")
	wantError(t, err, "pattern")
}

func TestFoldersAsColumns(t *testing.T) {
	const one, inferred = "id\n1\n", "id string, day date, n bigint"
	for _, c := range []struct {
		files                  map[string]string
		header, ddl, has, rows string
		err                    []string
	}{
		{files: map[string]string{"day=2024-01-31/n=7/a": one, "DAY=__HIVE_DEFAULT_PARTITION__/n=/a": one}, has: "id string, DAY date, n bigint", rows: `"1" null null; "1" 2024-01-31 7`},
		{files: map[string]string{"day=2024-01-31/n=7/a": "n,id\n7,1\n"}, has: "n string, id string, day date", rows: `"7" "1" 2024-01-31`},
		{files: map[string]string{"a%3Ab=x%2Fy+z%20=/a": one, "a%3Ab=100%/a": one, "a%3Ab=007/a": one}, has: "id string, a:b string", rows: `"1" "007"; "1" "100%"; "1" "x/y+z ="`},
		{files: map[string]string{"N=07/a": "1,a\n"}, header: "false", ddl: "id int, n smallint not null, name string", rows: `1 7 "a"`},
		{files: map[string]string{"day=x/n=1/a": one}, ddl: inferred, err: words("day=x/n=1/a", `"x"`, "date")},
		{files: map[string]string{"n=/a": one}, ddl: "id int, n int not null", err: words("allows none")},
		{files: map[string]string{"n=1/a": one}, ddl: "id int", err: words(`"n" that the table lacks`)},
		{files: map[string]string{"n=1/a": one, "b": one}, err: words("n=1/a", "recursiveFileLookup")},
		{files: map[string]string{"n=1/m=1/a": one, "m=1/n=1/a": one}, err: words(`["m" "n"]`, `["n" "m"]`)},
		{files: map[string]string{"n=1/N=1/a": one}, err: words("twice")},
	} {
		scope, _ := inMemory(t, c.files)
		src := must(Open(scope, "csv", settings{"header": cmp.Or(c.header, "true")}))
		l := loader{}
		rows, err := l.load(t.Context(), t, src, c.ddl)
		if c.err != nil {
			wantError(t, err, c.err...)
			continue
		}
		if got := strings.Join(rows, "; "); err != nil || got != c.rows || c.has != "" && ddlOf(l.schema) != c.has {
			t.Fatalf("%v: got %s as %s, %v; want %s", c.files, got, ddlOf(l.schema), err, c.rows)
		}
		if got := rowsScanned(t, src, l.schema); !slices.Equal(got, rows) {
			t.Errorf("Scan gives %q, and Read %q", got, rows)
		}
	}
}

func rowsScanned(t *testing.T, src *Source, columns *arrow.Schema) (rows []string) {
	t.Helper()
	reader := must(src.Scan(t.Context(), columns))
	defer reader.Release()
	for reader.Next() {
		rows = appendRows(rows, reader.RecordBatch())
	}
	if err := reader.Err(); err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestPositions(t *testing.T) {
	scope, _ := inMemory(t, map[string]string{"n=7/a": "Ann,1\n"})
	const columns = "id int, n int, other date, name string"
	l := loader{ReadOptions: ReadOptions{Positions: words("NAME", "id")}}
	if rows, err := l.load(t.Context(), t, must(Open(scope, "csv", nil)), columns); !slices.Equal(rows, words(`"Ann" 1 7`)) {
		t.Fatalf("got %q, %v", rows, err)
	}
	l.sinks = nil
	_, err := l.load(t.Context(), t, must(Open(scope, "csv", withHeader)), columns)
	wantError(t, err, "without a header")
}
