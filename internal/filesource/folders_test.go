package filesource

import (
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/storage"
)

func TestFolderThatContradictsItsFile(t *testing.T) {
	for format, content := range map[string]string{
		"csv":     "id,n\n1,7\n2,\n3,8\n",
		"json":    `{"id":1,"n":7} {"id":2,"n":null} {"id":3,"n":8}`,
		"parquet": parquetOf("id int, n int", `[{"id":1,"n":7},{"id":2},{"id":3,"n":8}]`),
		"avro":    avroOf(`{"name":"id","type":"int"},{"name":"n","type":["null","int"]}`, "\x02\x02\x0e", "\x04\x00", "\x06\x02\x10"),
	} {
		prefer := func(value string) settings {
			options := settings{}
			if value != "" {
				options["preferFolderValues"] = value
			}
			if format == "csv" {
				options["header"], options["inferSchema"] = "true", "true"
			}
			return options
		}
		under := func(folder string) map[string]string { return map[string]string{folder + "/f": content} }
		runFormatCases(t, format, []formatCase{
			{name: format, files: under("n=7"), options: prefer(""), err: words("n=7/f", `"8" in the file, but "7"`, "preferFolderValues")},
			{name: "null folder", files: under("n=" + nullFolderValue), options: prefer(""), ddl: "id int, n int", err: words(`"7" in the file`)},
			{name: "another type", files: under("n=x"), options: prefer(""), err: words("preferFolderValues")},
			{name: "folder", files: under("n=7"), options: prefer("true"), rows: words("1 7", "2 7", "3 7")},
			{name: "folder of text", files: under("n=x"), options: prefer("true"), rows: words(`1 "x"`, `2 "x"`, `3 "x"`)},
			{name: "file", files: under("n=x"), options: prefer("false"), rows: words("1 7", "2 null", "3 8")},
			{name: "file lacks it", files: under("m=5"), options: prefer("false"), rows: words("1 7 5", "2 null 5", "3 8 5")},
		})
	}
	runFormatCases(t, "csv", []formatCase{
		{name: "agree", files: map[string]string{"n=07/f": "id,n\n1,7\n2,\n"}, options: withHeader, ddl: "id int, n int not null", rows: words("1 7", "2 7")},
		{
			name: "agree in a zone", files: map[string]string{"t=2024-01-31 09%3A00%3A00/f": "t\n2024-01-31T08:00:00Z\n"},
			options: settings{"header": "true", "timeZone": "Europe/Paris"}, ddl: "t timestamp", rows: words("2024-01-31T08:00:00.000000"),
		},
		{
			name: "agree as text", files: map[string]string{"v=1.1/f": "v\n1.1\n", "v=1.10/f": "v\n1.10\n"},
			options: settings{"header": "true", "inferSchema": "true"}, rows: words(`"1.1"`, `"1.10"`),
		},
	})
}

func TestFolderTypesAlterNoValue(t *testing.T) {
	for values, want := range map[string]string{
		"1 -20": "bigint", "1 2.5": "double", "2024-01-31": "date", "true false": "boolean",
		"1.10": "string", "1.0": "string", "007": "string", "1e3": "string", "310E12": "string", "+1": "string", "-0": "string", ".5": "string",
		"%207": "string", "NaN": "string", "inf": "string", "true TRUE": "string", "9007199254740993 0.5": "string", "12345678901234567890": "string",
	} {
		files := map[string]string{}
		for value := range strings.FieldsSeq(values) {
			files["k="+value+"/f"] = "line\n"
		}
		scope, _ := inMemory(t, files)
		src := must(Open(scope, "text", nil))
		if got := ddlOf(must(src.Schema(t.Context(), must(src.Files(t.Context()))))); got != "value string, k "+want {
			t.Errorf("%s: columns = %s, want a %s", values, got, want)
		}
	}
}

func TestFoldersAboveTheSource(t *testing.T) {
	scope, _ := inMemory(t, map[string]string{
		"year=2024/x/region=US/named": "v\n2\n", "year=2024/x/region=US/own": "v,region\n2,EU\n3,\n",
		"year=2024/x/region=US/narrow": "2\n", "year=2024/x/region=US/wide": "2,EU\n",
		"year=2024/region=EU/day=1/f": "v\n2\n",
	})
	const us, base = "year=2024/x/region=US/", "memory://test/in"
	for _, c := range []struct {
		source, ddl, rows, err string
		options                settings
		positions              []string
	}{
		{source: us + "named", ddl: "v int, REGION string not null, year int", options: withHeader, rows: `2 "US" 2024`},
		{source: us + "named", options: withHeader, rows: `"2"`},
		{source: us + "named", ddl: "v int, region string default 'none'", options: withHeader, rows: `2 "US"`},
		{source: us + "named", ddl: "v int, region int", options: withHeader, err: "basePath"},
		{source: us + "named", ddl: "v int, region int", options: settings{"header": "true", "basePath": base + "/" + us}, rows: "2 null"},
		{source: us + "named", options: settings{"header": "true", "basePath": base}, rows: `"2" 2024 "US"`},
		{source: us + "own", ddl: "v int, region string", options: withHeader, rows: `2 "EU"; 3 null`},
		{source: us + "own", options: settings{"header": "true", "basePath": base}, err: "preferFolderValues"},
		{source: us + "narrow", ddl: "v int, region string", rows: `2 "US"`},
		{source: us + "wide", ddl: "v int, region string", rows: `2 "EU"`},
		{source: us + "narrow", ddl: "region string, v int", positions: words("v"), rows: `2 "US"`},
		{source: us + "wide", ddl: "region string, v int", positions: words("v", "region"), rows: `2 "EU"`},
		{source: us + "wide", ddl: "region string, v int", positions: words("v"), err: "field"},
		{source: "year=2024/region=EU", ddl: "v int, day int, region string", options: withHeader, rows: `2 1 "EU"`},
		{source: "year=2024/region=EU", ddl: "v int, day int", options: settings{"header": "true", "recursiveFileLookup": "true"}, rows: "2 1"},
		{source: "year=2024/region=EU", options: settings{"basePath": base + "/other"}, err: "holds the source"},
	} {
		l := loader{ReadOptions: ReadOptions{Positions: c.positions}}
		var rows []string
		src, err := Open(scope.At(must(storage.Parse(base+"/"+c.source))), "csv", c.options)
		if err == nil {
			rows, err = l.load(t.Context(), t, src, c.ddl)
		}
		if c.err != "" {
			wantError(t, err, c.err)
		} else if got := strings.Join(rows, "; "); err != nil || got != c.rows {
			t.Errorf("%+v: got %s, %v", c, got, err)
		} else if c.positions == nil && !slices.Equal(rowsScanned(t, src, l.schema), rows) {
			t.Errorf("%+v: Scan differs from Read", c)
		}
	}
}

func TestMarkersArePassedOver(t *testing.T) {
	files := map[string]string{"day=1/h=2/f": "1\n", "day=1/h=2/empty": "", "day=1/h=2/f.csv.metadata": "x", "Thumbs.db": "x"}
	for _, marker := range words("day=1_$folder$", "day=1/h=2_$folder$", "day=1/h=2/$$$.$$$", "day=1", "day=2", "day=1/h=2", "SUCCESS") {
		files[marker] = ""
	}
	scope, _ := inMemory(t, files)
	if got, err := filesFound(t, must(Open(scope, "csv", nil))); got != "day=1/h=2/empty day=1/h=2/f" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := filesFound(t, must(Open(must(scope.Sub("day=1")), "csv", nil))); got != "h=2/empty h=2/f" {
		t.Errorf("under a marker's name, got %q, %v", got, err)
	}
}
