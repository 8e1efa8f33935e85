package filesource

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/credentials"
)

func TestOpenChecksOptions(t *testing.T) {
	scope, probe := inMemory(t, nil)
	for want, options := range map[string]settings{
		`unknown option "heder"; the nearest is "header"`: {"heder": "true"},
		`the nearest is "sep"`:                            {"separator": ";"},
		`the nearest is "inferSchema"`:                    {"infer_schema": "true"},
		`header cannot be "yes": use true, false or auto`: {"header": "yes"},
		`"columnNameOfCorruptRecord" is not supported`:    {"columnNameOfCorruptRecord": "x"},
		`MODIFIEDAFTER cannot be "x"`:                     {"MODIFIEDAFTER": "x"},
		"maxBadRecords needs":                             {"maxBadRecords": "1", "mode": "failfast"},
		"use one of BACK_TO_DELIMITER":                    {"unescapedQuoteHandling": "x"},
		"are the same option":                             {"sep": ";", "delimiter": ","},
		"DROPMALFORMED":                                   {"mode": "lenient"},
		`encoding cannot be "klingon"`:                    {"encoding": "klingon"},
		`timeZone cannot be "Mars/Base"`:                  {"timeZone": "Mars/Base"},
		`skipRows cannot be "-1"`:                         {"skipRows": "-1"},
		`quote cannot be "''"`:                            {"quote": "''"},
		`sep cannot be ""`:                                {"sep": ""},
		"contains the quote":                              {"sep": `"`},
		"dateFormat":                                      {"dateFormat": "yyyy-'MM"},
		"locale":                                          {"locale": "?"},
	} {
		_, err := Open(scope, "csv", options)
		wantError(t, err, want)
	}
	_, err := Open(scope, "xlsx", nil)
	wantError(t, err, `"xlsx"`, "csv, json")
	_, err = Open(scope, "parquet", settings{"badRecordsPath": "x"})
	wantError(t, err, `"badRecordsPath" for this format; it is an option of csv, json`)

	src := must(Open(scope, "CSV", settings{"HEADER": "True", "sep": ";", "Delimiter": ";", "ignoreMissingFiles": "false"}))
	if src.Format() != "csv" || src.Location() != scope.Location() || len(probe.Calls()) != 0 {
		t.Errorf("opened %s at %s with the calls %v", src.Format(), src.Location(), probe.Calls())
	}
}

func TestFiles(t *testing.T) {
	for _, c := range []struct {
		name, files, recursive string
		want                   string
		err                    []string
	}{
		{name: "sorted, less hidden", files: "b.CSV 日本.csv a .a.crc _SUCCESS c._COPYING_ _tmp/d.csv .git/e/f g/.h", want: "a b.CSV 日本.csv"},
		{name: "subfolder", files: "a 2024/b", err: words(`"2024/b"`, "recursiveFileLookup")},
		{name: "subfolder read", files: "a z a.d/b/c a.d/_x/y", recursive: "true", want: "a a.d/b/c z"},
		{name: "subfolder left out", files: "a 2024/b", recursive: "false", want: "a"},
		{name: "partitions", files: "day=1/a day=2/b", want: "day=1/a day=2/b"},
		{name: "table", files: "Day=1/a _delta_log/0.json b", err: words("is a Delta table")},
		{name: "table below", files: "a t/u/_delta_log/0.json t/u/b", recursive: "true", err: words(`"t/u"`, "is a Delta table")},
		{name: "empty", err: words("no source files", "does not exist or is an empty folder")},
		{name: "all hidden", files: "_a.csv", err: words("no source files", "hidden")},
	} {
		t.Run(c.name, func(t *testing.T) {
			files, options := map[string]string{}, settings{}
			for name := range strings.FieldsSeq(c.files) {
				files[name] = "1\n"
			}
			if c.recursive != "" {
				options["recursiveFileLookup"] = c.recursive
			}
			memory, _ := inMemory(t, files)
			for _, scope := range []*credentials.Scope{memory, credentials.Local(onDisk(t, files))} {
				found, err := must(Open(scope, "csv", options)).Files(t.Context())
				wantError(t, err, c.err...)
				var names []string
				for _, obj := range found {
					name, _ := scope.Location().Rel(obj.Location)
					names = append(names, name)
				}
				if got := strings.Join(names, " "); got != c.want {
					t.Errorf("%s: got %q, %v, want %q", scope.Location(), got, err, c.want)
				}
			}
		})
	}
}

func TestOneFileByName(t *testing.T) {
	dir := onDisk(t, map[string]string{"_my data.csv": "1,a\n", "other.csv": "2,b\n"})
	rows, err := new(loader).load(t.Context(), t, must(Open(credentials.Local(filepath.Join(dir, "_my data.csv")), "csv", nil)), idName)
	if err != nil || !slices.Equal(rows, []string{`1 "a"`}) {
		t.Errorf("got %q, %v", rows, err)
	}
	if _, err := must(Open(credentials.Local(filepath.Join(dir, "no", "such.csv")), "csv", nil)).Files(t.Context()); !errors.Is(err, ErrNoFiles) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestPartitionFoldersGetANotice(t *testing.T) {
	scope, _ := inMemory(t, map[string]string{"day=1/a.csv": "1,a\n"})
	var l loader
	must(l.load(t.Context(), t, must(Open(scope, "csv", settings{"recursiveFileLookup": "true"})), idName))
	if !slices.Equal(l.result.Notices, []string{"with recursiveFileLookup, folders named key=value do not become columns"}) {
		t.Errorf("notices = %q", l.result.Notices)
	}
}

func TestEachOperationIsAuthorized(t *testing.T) {
	scope, probe := inMemory(t, map[string]string{"a.csv": numbered(1)})
	files := must(must(Open(scope, "csv", nil)).Files(t.Context()))
	deny := func(context.Context, credentials.Request) (credentials.Grant, error) {
		return credentials.Grant{}, fs.ErrPermission
	}
	src := must(Open(credentials.NewScope(credentials.AuthorizerFunc(deny), "ann", scope.Location()), "csv", settings{"inferSchema": "true"}))
	probe.Reset()
	var errs [5]error
	_, errs[0] = src.Files(t.Context())
	_, errs[1] = src.Schema(t.Context(), files)
	_, errs[2] = src.Widen(t.Context(), files, columnsOf(idName))
	_, errs[3] = src.Read(t.Context(), files, columnsOf(idName), new(loader).newSink, nil)
	_, errs[4] = src.Scan(t.Context(), nil)
	for i, err := range errs {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("operation %d: %v", i, err)
		}
	}
}

func TestSchema(t *testing.T) {
	const typed = "n,x,ok,day,at,zip,phone,big,none\n1,1,true,2024-01-31,2024-01-31 10:00:00,007,+33232301123,12345678901234567890,NA\nNA,2.5,false,,2024-02-01,123,1,1,\n"
	for _, c := range []struct {
		name    string
		options settings
		files   []string
		want    string
	}{
		{"strings", withHeader, []string{" Id ,,name\n1,2,3\n"}, "Id string, _c1 string, name string"},
		{"no header", settings{"inferSchema": "true"}, []string{"1;a\n"}, "_c0 bigint, _c1 string"},
		{"inferred", settings{"header": "true", "inferSchema": "true", "nullValue": "NA"}, []string{typed},
			"n bigint, x double, ok boolean, day date, at timestamp, zip string, phone string, big string, none string"},
		{"first file that has any", withHeader, []string{"", "a\n", "a,b\n"}, "a string"},
		{"across files", settings{"header": "true", "inferSchema": "true"}, []string{"a,b\n1,1\n", "B;A\n1.5;2\n"}, "a bigint, b double"},
		{"merged", settings{"header": "true", "inferSchema": "true", "mergeSchema": "true"}, []string{"a\n1\n", "b,A\ntrue,2\n"}, "a bigint, b boolean"},
	} {
		files := map[string]string{}
		for i, text := range c.files {
			files[string(rune('a'+i))] = text
		}
		scope, _ := inMemory(t, files)
		src := must(Open(scope, "csv", c.options))
		if got := ddlOf(must(src.Schema(t.Context(), must(src.Files(t.Context()))))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestLateRowWidensTheSchema(t *testing.T) {
	src := oneFile(t, numbered(50_000)+"0.5,late\n", settings{"header": "true", "inferSchema": "true"})
	var l loader
	_, err := l.load(t.Context(), t, src, "")
	wantError(t, err, "line 50002", "bigint")
	const want = "id double, name string"
	if got := ddlOf(must(src.Widen(t.Context(), must(src.Files(t.Context())), l.schema))); got != want {
		t.Errorf("widened to %s", got)
	}
	scan := must(src.Scan(t.Context(), nil))
	defer scan.Release()
	if got := ddlOf(scan.Schema()); got != want {
		t.Errorf("scanned as %s", got)
	}
}

func TestTolerantModesInferFromEveryRow(t *testing.T) {
	for _, mode := range []string{"permissive", "dropMalformed"} {
		var l loader
		rows := must(l.load(t.Context(), t, oneFile(t, numbered(50_000)+"0.5,late\n", settings{"header": "true", "inferSchema": "true", "mode": mode}), ""))
		if last := rows[len(rows)-1]; last != `0.5 "late"` {
			t.Errorf("%s: the last row is %s", mode, last)
		}
	}
}

func TestLateValueThatASampledTypeWouldAlter(t *testing.T) {
	for sample, late := range map[string][]string{
		"12":                  {"007", "-07", " 007", "+33232301123"},
		"1.5":                 {"007", "+1.5", "310E12", "12345678901234567891", "0.123456789012345678901", "9007199254740993"},
		"2024-01-31 09:00:00": {"2024-01-31 09:00:00.1234567"},
	} {
		top := "v\n" + strings.Repeat(sample+"\n", 600_000/len(sample))
		for _, value := range late {
			l := loader{ReadOptions: ReadOptions{Inferred: true}}
			_, err := l.load(t.Context(), t, oneFile(t, top+value, settings{"header": "true", "inferSchema": "true"}), "")
			wantError(t, err, value, "as written")
		}
	}
	const kept = "n,x\n0,0\n-0,0.30000000000000004\n 5,+1.5e0\n9223372036854775807,NaN\n,1e20\n"
	l := loader{ReadOptions: ReadOptions{Inferred: true}}
	if _, err := l.load(t.Context(), t, oneFile(t, kept, withHeader), "n bigint, x double"); err != nil {
		t.Error(err)
	}
}

func TestScan(t *testing.T) {
	scope, _ := inMemory(t, map[string]string{"a.csv": numbered(40_000), "b.csv": "name\nlast\n"})
	src := must(Open(scope, "csv", withHeader))
	scan := must(src.Scan(t.Context(), columnsOf(idName)))
	var batches []arrow.RecordBatch
	for scan.Next() {
		scan.RecordBatch().Retain()
		batches = append(batches, scan.RecordBatch())
	}
	must(0, scan.Err())
	scan.Release()
	var got []string
	for _, batch := range batches {
		got = appendRows(got, batch)
	}
	if diff := cmp.Diff(must(new(loader).load(t.Context(), t, src, idName)), got); diff != "" || len(batches) < 3 {
		t.Errorf("%d retained batches differ: %.500s", len(batches), diff)
	}

	scan = must(src.Scan(t.Context(), nil))
	scan.Next()
	if scan.Release(); scan.Err() != nil {
		t.Errorf("an early release gives %v", scan.Err())
	}

	scan = must(src.Scan(t.Context(), columnsOf("id tinyint, name string")))
	defer scan.Release()
	for range 2 {
		if scan.Next() {
			t.Fatal("a batch with a bad row was returned")
		}
		wantError(t, scan.Err(), "a.csv, line 130")
	}
}
