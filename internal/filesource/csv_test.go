package filesource

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/levee/levee/internal/test/testenv"
)

// A csvCase is a file and its rows, or the words of its error.
type csvCase struct {
	name, ddl, text string
	options         string // key=value, with spaces between; header is true unless given, and unstated if "-"
	rows            string // with "; " between
	err             []string
	notice          string
}

func (c csvCase) run(t *testing.T) {
	options := maps.Clone(withHeader)
	for pair := range strings.FieldsSeq(c.options) {
		key, value, _ := strings.Cut(pair, "=")
		if options[key] = strings.ReplaceAll(value, "␣", " "); value == "-" {
			delete(options, key)
		}
	}
	src := oneFile(t, c.text, options)
	for _, opts := range []ReadOptions{{}, {Workers: 3, runBytes: 1}} {
		l := loader{ReadOptions: opts}
		rows, err := l.load(t.Context(), t, src, c.ddl)
		if c.err != nil {
			wantError(t, err, append(c.err, "data.csv")...)
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		want := strings.Split(c.rows, "; ")
		if l.aborted() > 0 { // a sink that was redone comes last
			slices.Sort(rows)
			slices.Sort(want)
		}
		if got, want := strings.Join(rows, "; "), strings.Join(want, "; "); got != want {
			t.Fatalf("%d workers:\n got %s\nwant %s", opts.Workers, got, want)
		}
		if got := strings.Join(l.result.Notices, "\n"); !strings.Contains(got, c.notice) || c.notice == "" && got != "" {
			t.Fatalf("notices = %q, want %q", got, c.notice)
		}
	}
}

func runCases(t *testing.T, cases []csvCase) {
	for _, c := range cases {
		t.Run(c.name, c.run)
	}
}

func words(parts ...string) []string { return parts }

const (
	twoTexts = "k string, v string"
	idName   = "id int, name string"
)

func TestSyntax(t *testing.T) {
	runCases(t, []csvCase{
		{name: "doubled quotes", ddl: twoTexts, text: "k,v\n\"a \"\"b\"\"\",\"\"\"\"\"\"\n", rows: `"a \"b\"" "\"\""`},
		{name: "line breaks in quotes", ddl: twoTexts, text: "k,v\n\"p\r\nq\",1\n\"r,\n\ns\",2\n", rows: `"p\r\nq" "1"; "r,\n\ns" "2"`},
		{name: "backslash escape", ddl: twoTexts, options: `escape=\`, text: "k,v\n\"5\\\", wide\",w\n", rows: `"5\", wide" "w"`},
		{name: "quote in a bare field", ddl: twoTexts, text: "k,v\n27\" screen,p\nmouse,q\n3.5\" disk,r\n", rows: `"27\" screen" "p"; "mouse" "q"; "3.5\" disk" "r"`},
		{name: "other quote", ddl: twoTexts, options: "quote='", text: "k,v\n'it''s, so',\"\n", rows: `"it's, so" "\""`},
		{name: "no quote", ddl: twoTexts, options: "quote=", text: "k,v\n\"p,q\"\n", rows: `"\"p" "q\""`},
		{name: "tab as typed in a shell", ddl: twoTexts, options: `sep=\t`, text: "k\tv\np,q\tr\n", rows: `"p,q" "r"`},
		{name: "long separator", ddl: twoTexts, options: "delimiter=::", text: "k::v\np:q::r\n", rows: `"p:q" "r"`},
		{name: "null value", ddl: idName, options: "nullValue=NA", text: "id,name\nNA,NA\n2,NAN\n", rows: `null null; 2 "NAN"`},
		{name: "empty is null", ddl: "id int, name string, day date", text: "id,name,day\n,,\n2,\"\",\n", rows: "null null null; 2 null null"},
		{name: "empty value", ddl: twoTexts, options: "emptyValue=?", text: "k,v\n\"\",\n", rows: `"?" null`},
		{name: "comments", ddl: idName, options: "comment=#", text: "# by; \"me\nid,name\n#1,a\n2,b#\n", rows: `2 "b#"`},
		{name: "spaces in text", ddl: twoTexts, text: "k,v\n p , q\n", rows: `" p " " q"`, notice: "ignoreLeadingWhiteSpace"},
		{name: "trimmed", ddl: twoTexts, options: "ignoreLeadingWhiteSpace=true ignoreTrailingWhiteSpace=TRUE", text: "k,v\n p , \"q,\"\n", rows: `"p" "q,"`},
		{name: "line breaks without multiLine", ddl: twoTexts, options: "multiLine=false", text: "k,v\n\"p\nq\",r", rows: `"p\nq" "r"`},
		{name: "no header", ddl: idName, options: "header=false", text: "7,a\n8,b", rows: `7 "a"; 8 "b"`},
		{name: "too many fields", ddl: idName, text: "id,name\n1,a\n2,b,c\n", err: words("line 3", "expected 2 fields, found 3", "badRecordsPath")},
		{name: "too few fields", ddl: idName, text: "id,name\n1,a\n2\n", err: words("line 3", "found 1")},
		{name: "unclosed quote", ddl: idName, text: "id,name\n1,a\n2,\"b\n3,c\n", err: words("line 3", "never closed")},
		{name: "unclosed quote in the header", ddl: idName, text: "\nid,\"name\n1,a\n", err: words("line 2", "never closed")},
		{name: "too many columns", options: "maxColumns=2", text: "a,b,c\n1,2,3\n", err: words("maxColumns")},
		{name: "permissive", ddl: "id int, n int", options: "mode=permissive", text: "id,n\n1,one\n2,2\n3\n", rows: "1 null; 2 2; 3 null"},
		{name: "dropped", ddl: "id int, n int", options: "mode=DropMalformed", text: "id,n\n1,one\n2,2\n3\n4,4,4\n", rows: "2 2"},
		{name: "bad first row dropped", ddl: idName, options: "header=false mode=dropMalformed", text: "1,\"a\"b\n2,c\n", rows: `2 "c"`},
	})
}

func TestTypes(t *testing.T) {
	var cases []csvCase
	for _, c := range []struct{ typ, options, values, want string }{ // no want: refused
		{"tinyint", "", "-128 127", "-128; 127"},
		{"tinyint", "", "-129", ""},
		{"smallint", "", "-32768 32767", "-32768; 32767"},
		{"int", "", `+41 0041 -0 "41" 12.0 1.2E3 ␣41␣`, "41; 41; 0; 41; 12; 1200; 41"},
		{"int", "", "-2147483649", ""},
		{"int", "", "2.25", ""},
		{"bigint", "", "-9223372036854775808 000000000000000000000009", "-9223372036854775808; 9"},
		{"bigint", "", "9223372036854775808", ""},
		{"double", "", "NaN Inf -Inf 9007199254740995 4.9e-324 0.1e1", "NaN; +Inf; -Inf; 9.007199254740996e+15; 5e-324; 1"},
		{"double", "nanValue=nil positiveInf=hi negativeInf=lo", "nil hi lo", "NaN; +Inf; -Inf"},
		{"double", "locale=de-DE", `"1.234,5"`, "1234.5"},
		{"float", "", "16777217", "1.6777216e+07"},
		{"decimal(4,1)", "", "0.25 -0.25 3 .94 1.5e2 75E-1", "0.3; -0.3; 3.0; 0.9; 150.0; 7.5"},
		{"decimal(4,1)", "", "999.95", ""},
		{"decimal(38,0)", "", strings.Repeat("9", 38), strings.Repeat("9", 38)},
		{"boolean", "", "TRUE false fAlse", "true; false; false"},
		{"boolean", "", "maybe", ""},
		{"date", "", "2000-02-29 0001-01-01 9999-12-31 2024/01/31 31␣Jan␣2024", "2000-02-29; 0001-01-01; 9999-12-31; 2024-01-31; 2024-01-31"},
		{"date", "", "1900-02-29", ""},
		{"date", "dateFormat=dd/MM/yyyy", "05/06/2021", "2021-06-05"},
		{"date", "dateFormat=MMM␣d␣yyyy", "Oct␣9␣1985", "1985-10-09"},
		{"timestamp", "", "2021-06-05␣07:08:09 2021-06-05T07:08:09.25-01:00 2021-06-05", "2021-06-05T07:08:09.000000; 2021-06-05T08:08:09.250000; 2021-06-05T00:00:00.000000"},
		{"timestamp", "", "1950-01-01␣00:00:00.000001", "1950-01-01T00:00:00.000001"},
		{"timestamp", "", "2021-06-05␣07:60:00", ""},
		{"timestamp", "timestampFormat=dd.MM.yyyy␣hh:mm␣a", "05.06.2021␣12:30␣AM", "2021-06-05T00:30:00.000000"},
		{"timestamp", "timeZone=America/New_York", "2021-01-05␣07:00:00 2021-06-05␣07:00:00", "2021-01-05T12:00:00.000000; 2021-06-05T11:00:00.000000"},
		{"timestamp", "timeZone=+05:30", "2021-01-05␣07:00:00", "2021-01-05T01:30:00.000000"},
		{"timestamp_ntz", "timeZone=America/New_York", "2021-03-14␣02:30:00", "2021-03-14T02:30:00.000000"},
	} {
		text := "v\n" + strings.NewReplacer(" ", "\n", "␣", " ").Replace(c.values)
		one := csvCase{name: c.typ + " " + c.values, ddl: "v " + c.typ, options: c.options, text: text, rows: c.want}
		if c.want == "" {
			one.err = words(fmt.Sprintf(`line 2, column "v": cannot read %q as %s`, text[2:], c.typ))
		}
		cases = append(cases, one)
	}
	runCases(t, cases)
}

// Each of these is the same two rows, whether the table is known or inferred.
func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, c := range []csvCase{
		{name: "clean", text: "id,name\n1,Ann\n2,Zoë\n"},
		{name: "semicolons", text: "id;name\n1;Ann\n2;Zoë\n"},
		{name: "tabs", text: "id\tname\n1\tAnn\n2\tZoë\n"},
		{name: "bars", text: "id|name\n1|Ann\n2|Zoë\n"},
		{name: "sep line", text: "sep=;\r\nid;name\r\n1;Ann\r\n2;Zoë\r\n"},
		{name: "sep line, quoted, after a BOM", text: "\uFEFF\"sep=:\"\nid:name\n1:Ann\n2:Zoë\n"},
		{name: "sep line and the same option", options: "sep=;", text: "sep=;\nid;name\n1;Ann\n2;Zoë\n"},
		{name: "BOM", text: "\uFEFF\"id\",name\n1,Ann\n2,Zoë\n"},
		{name: "CR", text: "id,name\r1,Ann\r2,Zoë\r"},
		{name: "mixed line ends", text: "id,name\r\n1,Ann\r2,Zoë"},
		{name: "blank lines", text: "\n \nid;name\n\n1;Ann\n \t\n2;Zoë\n\n"},
		{name: "bare separators at the end", text: "id,name\n1,Ann\n2,Zoë\n,\n,\n\n,\n"},
		{name: "trailing separators", text: "id,name,\n1,Ann,\n2,Zoë,\n"},
		{name: "many trailing separators", text: "id;name;;;\n1;Ann;;;\n2;Zoë;;;\n"},
		{name: "trailing separators in the rows", text: "id|name\n1|Ann|\n2|Zoë|\n"},
		{name: "trailing separator in the header", text: "id,name,\n1,Ann\n2,Zoë\n"},
		{name: "spaces", text: " id , name \n 1 ,Ann\n2 ,Zoë\n"},
		{name: "all quoted", text: "\"id\";\"name\"\n\"1\";\"Ann\"\n\"2\";\"Zoë\"\n"},
		{name: "title skipped", options: "skipRows=3", text: "5\" disks; sold\r\n\r\n" + strings.Repeat("x", 20000) + "\rid,name\n1,Ann\n2,Zoë\n"},
		{name: "Latin-1", options: "encoding=ISO-8859-1", text: "id,name\n1,Ann\n2,Zo\xEB\n"},
		{name: "windows-1252", options: "charset=cp1252", text: "id,name\n1,Ann\n2,Zo\xEB\n"},
		{name: "utf8", options: "encoding=utf8", text: "id,name\n1,Ann\n2,Zoë\n"},
		{name: "BOM against the option", options: "encoding=latin1", text: "\uFEFFid,name\n1,Ann\n2,Zoë\n"},
		{name: "UTF-16", options: "encoding=utf-16", text: encode("UTF-16LE", "\uFEFFid\tname\r\n1\tAnn\r\n2\tZoë\r\n")},
		{name: "UTF-16 with no BOM", options: "encoding=UTF-16BE", text: encode("UTF-16BE", "id,name\n1,Ann\n2,Zoë\n")},
	} {
		c.rows = `1 "Ann"; 2 "Zoë"`
		c.options += " inferSchema=true"
		t.Run(c.name+" inferred", c.run)
		c.ddl = idName
		t.Run(c.name, c.run)
	}
}

func encode(name, text string) string {
	return must(must(ianaindex.IANA.Encoding(name)).NewEncoder().String(text))
}

func TestColumnMatching(t *testing.T) {
	runCases(t, []csvCase{
		{name: "order and case", ddl: idName, text: "NAME, Id\na,1\n", rows: `1 "a"`},
		{name: "missing is null", ddl: idName, text: "name\na\n", rows: `null "a"`},
		{name: "missing and required", ddl: "id int not null, name string", text: "name\na\n", err: words(`"id"`, "nulls")},
		{name: "unknown", ddl: idName, text: "id,name,age\n1,a,2\n", err: words("line 1", `"age"`, "mergeSchema", "column list")},
		{name: "no header after all", ddl: idName, text: "1,a\n2,b\n", err: words("none of the table's columns", "header to false")},
		{name: "header not stated", ddl: idName, options: "header=-", text: "1,a\n", rows: `1 "a"`},
		{name: "header not stated but there", ddl: twoTexts, options: "header=-", text: "V; k\np;q\n", err: words("line 1", "option header")},
		{name: "names as data", ddl: twoTexts, options: "header=false", text: "k,v\n", rows: `"k" "v"`},
		{name: "by position, too few", ddl: "a int, b int, c int", options: "header=false", text: "1,2\n", err: words("expected 3 fields, found 2")},
		{name: "repeated", text: "id,name,ID\n1,a,2\n", err: words("columns 1 and 3", "skipRows to 1")},
		{name: "repeated, by position", ddl: "a int, b int", options: "header=false skipRows=1", text: "id,id\n1,2\n", rows: "1 2"},
		{name: "unnamed index column", ddl: "_c0 int, name string", text: ",name\n0,a\n", rows: `0 "a"`},
		{name: "unnamed last column", text: "a,b,\n1,2,3\n4,5,6\n", err: words("add the missing names")},
		{name: "unnamed column of notes", text: "a,b,\n1,2,\n4,5,note\n", rows: `"1" "2" null; "4" "5" "note"`},
		{name: "value under a trailing separator", ddl: idName, text: "id,name,\n1,a,\n2,b,lost\n", err: words("line 3", "found 3")},
		{name: "header only", ddl: idName, text: "id,name"},
		{name: "header longer than the first read", ddl: idName, text: "id" + strings.Repeat(" ", 300000) + ";name\n1;a\n", rows: `1 "a"`},
	})
}

func TestSeparatorDetection(t *testing.T) {
	runCases(t, []csvCase{
		{name: "others in the values", text: "k,v\np;q,r|s\nt;u,v|w\n", rows: `"p;q" "r|s"; "t;u" "v|w"`},
		{name: "decimal commas", text: "k;v\n1,5;2,5\n", rows: `"1,5" "2,5"`},
		{name: "a comma in a name", text: "k;v, net\np;1\n", rows: `"p" "1"`},
		{name: "others in quotes", options: "header=false", text: "1,\"p;q\"\n2,\"r;s\"\n", rows: `"1" "p;q"; "2" "r;s"`},
		{name: "either", text: "k;v, net\np;1,5\n", err: words(`"," or by ";"`, "option sep")},
		{name: "either, settled by the option", options: "sep=;", text: "k;v, net\np;1,5\n", rows: `"p" "1,5"`},
		{name: "either, settled by names", ddl: "k string, `v, net` string", text: "k;v, net\np;1,5\n", rows: `"p" "1,5"`},
		{name: "either, settled by width", ddl: twoTexts, options: "header=false", text: "1,5;2,5\n", rows: `"1,5" "2,5"`},
		{name: "either, with no header", ddl: twoTexts, options: "header=false", text: "Lee, Ann\t4\n", err: words("option sep")},
		{name: "one known column", ddl: "v string", text: "v\np;q\nr;s\n", rows: `"p;q"; "r;s"`},
		{name: "one known column, no header", ddl: "v string", options: "header=false", text: "p\nq;r\ns;t\n", rows: `"p"; "q;r"; "s;t"`},
		{name: "one known column, all divided", ddl: "v string", options: "header=false", text: "q;r\ns;t\n", rows: `"q;r"; "s;t"`},
		{name: "one column", text: "v\np;q\nr\ns|t\n", rows: `"p;q"; "r"; "s|t"`},
		{name: "one column or a title", text: "v\np;q\nr;s\n", err: words("skipRows to 1", "set sep")},
		{name: "one column, stated", options: "sep=,", text: "v\np;q\nr;s\n", rows: `"p;q"; "r;s"`},
		{name: "sep line against the option", options: "sep=,", text: "sep=;\nk;v\n", err: words("line 1", `";"`, "option sep")},
	})
}

func TestFilesThatNeedAWord(t *testing.T) {
	const table = "id,name,city\n1,a,x\n2,b,y\n"
	var cases []csvCase
	for _, c := range []csvCase{
		{name: "title", text: "Staff list\n\n" + table, err: words("skipRows to 2")},
		{name: "title with a comma", text: "Staff list\nExported 5 June, 2021\n" + table, err: words("skipRows to 2")},
		{name: "padded title", text: "Staff list,,\n,,\n" + table, err: words("skipRows to 2")},
		{name: "padded export line", text: "Exported,2021-06-05,\n" + table, err: words("skipRows to 1")},
		{name: "title over semicolons", text: "Staff list\n" + strings.ReplaceAll(table, ",", ";"), err: words("skipRows to 1")},
		{name: "title with a comma over semicolons", text: "Staff, June\n" + strings.ReplaceAll(table, ",", ";"), err: words("skipRows to 1")},
		{name: "long preamble", text: strings.Repeat("note\n", 40) + strings.ReplaceAll(table+strings.Repeat("3,c,z\n", 10), ",", ";"), err: words("skipRows")},
		{name: "xlsx", text: "PK\x03\x04\x14\x00", err: words("spreadsheet")},
		{name: "xls", text: "\xD0\xCF\x11\xE0\xA1\xB1", err: words("Excel")},
		{name: "gzip", text: gzipped(table), err: words(".gz")},
		{name: "UTF-16", text: encode("UTF-16LE", "\uFEFF"+table), err: words("UTF-16", "encoding")},
		{name: "UTF-16 with no BOM", text: encode("UTF-16LE", table), err: words("UTF-16", "encoding")},
		{name: "Latin-1 header", text: "id,nam\xE9\n1,a\n", err: words("line 1", "encoding")},
		{name: "Latin-1 row", text: table + "3,\xE9,z\n", err: words("line 4", "encoding")},
		{name: "not of the encoding", options: "encoding=US-ASCII", text: table + strings.Repeat("3,c,z\n", 2000) + "4,\xE9,z\n", err: words("line 2004", "encoding")},
	} {
		cases = append(cases, c)
		c.name, c.ddl = c.name+", known table", "id int, name string, city string"
		cases = append(cases, c)
	}
	runCases(t, append(cases, []csvCase{
		{name: "empty", text: "", err: words("is empty")},
		{name: "empty, known table", ddl: idName, text: "\uFEFF\n", notice: "data.csv: the file is empty"},
		{name: "all skipped", ddl: idName, options: "skipRows=9", text: "id,name\n", notice: "skipRows"},
		{name: "day or month", ddl: "day date", text: "day\n03/04/2023\n", err: words("dateFormat")},
		{name: "decimal comma", ddl: "id int, n double", text: "id;n\n1;2,5\n", err: words("locale")},
		{name: "plain decimals after semicolons", ddl: "id int, n double", text: "id;n\n1;12.500\n2;0.125\n", rows: "1 12.5; 2 0.125"},
		{name: "twelve or twelve thousand", ddl: "n int", text: "n\n12.000\n", err: words("locale")},
		{name: "twelve", ddl: "n int", options: "locale=en-US", text: "n\n12.000\n", rows: "12"},
		{name: "twelve thousand", ddl: "n int", options: "locale=de-DE", text: "n\n12.000\n", rows: "12000"},
		{name: "word for null", ddl: "n int", text: "n\n1\nN/A\n", err: words("line 3", "nullValue")},
		{name: "ja", ddl: "ok boolean", text: "ok\nja\n", err: words("true and false")},
		{name: "space before a quote", ddl: idName, text: "id,name\n1, \"a,b\"\n", err: words("ignoreLeadingWhiteSpace")},
		{name: "code fence", text: "```\nid,name\n1,a\n```\n", err: words("expected 1 field,", "skipRows")},
	}...))
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return b.String()
}

func TestCompressedFiles(t *testing.T) {
	const text = "id,name\n1,a\n"
	for name, stored := range map[string]string{
		"a.csv.GZ":  gzipped(text),
		"a.csv.zst": string(must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil)),
		"a.csv.bz2": string(must(hex.DecodeString("425a6839314159265359c8bbe2eb000004d9000010000420002623200031064c4101e9342042e7c35e2ee48a70a1219177c5d6"))),
	} {
		t.Run(name, func(t *testing.T) {
			scope, _ := inMemory(t, map[string]string{name: stored})
			src := must(Open(scope, "csv", withHeader))
			l := loader{ReadOptions: ReadOptions{Workers: 4, runBytes: 1}}
			if rows, err := l.load(t.Context(), t, src, idName); err != nil || !slices.Equal(rows, []string{`1 "a"`}) {
				t.Fatalf("got %q, %v", rows, err)
			}
			for n := 1; n < len(stored); n++ {
				must(0, scope.Put(t.Context(), name, []byte(stored[:n])))
				_, err := new(loader).load(t.Context(), t, src, idName)
				wantError(t, err, name)
			}
		})
	}
}

// TestSparkCases holds Levee to what Apache Spark reads from the same files.
func TestSparkCases(t *testing.T) {
	lines := bufio.NewScanner(bytes.NewReader(must(os.ReadFile(filepath.Join(testenv.Data(t, "csv"), "cases.jsonl")))))
	ran := 0
	for ; lines.Scan(); ran++ {
		var c struct {
			Name, Schema, Text string
			Options            settings
			Rows               [][]json.RawMessage
			Refused            bool
		}
		must(0, json.Unmarshal(lines.Bytes(), &c))
		t.Run(c.Name, func(t *testing.T) {
			if name := c.Options["encoding"]; name != "" {
				c.Text = encode(name, c.Text)
			}
			var l loader
			got, err := l.load(t.Context(), t, oneFile(t, c.Text, c.Options), c.Schema)
			if (err != nil) != c.Refused {
				t.Fatalf("error = %v, want refused = %v", err, c.Refused)
			}
			var want []string
			for _, row := range c.Rows {
				cells := make([]string, len(row))
				for i, value := range row {
					cells[i] = jsonCell(value, l.schema.Field(i).Type)
				}
				want = append(want, strings.Join(cells, " "))
			}
			slices.Sort(got)
			slices.Sort(want)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatal(diff)
			}
		})
	}
	if ran == 0 || lines.Err() != nil {
		t.Fatalf("ran %d cases: %v", ran, lines.Err())
	}
}

// jsonCell prints a JSON value as cell would.
func jsonCell(value json.RawMessage, typ arrow.DataType) string {
	text := string(value)
	if text == "null" {
		return text
	}
	if value[0] == '"' {
		must(0, json.Unmarshal(value, &text))
	}
	switch typ.ID() {
	case arrow.STRING:
		return strconv.Quote(text)
	case arrow.FLOAT64:
		return strconv.FormatFloat(must(strconv.ParseFloat(text, 64)), 'g', -1, 64)
	}
	return text
}
