package filesource

import (
	"strconv"
	"strings"
	"testing"
)

func TestLineSep(t *testing.T) {
	runCases(t, []csvCase{
		{name: "usual", ddl: twoTexts, options: `lineSep=\r\n`, text: "k,v\r\np,q\r\n", rows: `"p" "q"`},
		{name: "tilde", ddl: twoTexts, options: "lineSep=~", text: "k,v~p,q~\"r~\"\"\",27\" s", rows: `"p" "q"; "r~\"" "27\" s"`},
		{name: "line breaks are data", ddl: twoTexts, options: "lineSep=\x1e", text: "k,v\x1ep\n\"q,r\r\ns\x1e", rows: `"p\n\"q" "r\r\ns"`},
		{name: "and a line break", ddl: twoTexts, options: "lineSep=## sep=|", text: "\uFEFF\"k\"|v##\r\n\"p##\"|q#r##\r\n", rows: `"p##" "q#r"`},
		{name: "escapes", ddl: twoTexts, options: `lineSep=~ escape=\`, text: "k,v~\"p\\\"~\",q\n\\~", rows: `"p\"~" "q\n\\"`},
		{name: "cut after an escape", ddl: twoTexts, options: `lineSep=~ escape=\`, text: "k,v~p,\"q\\", err: words("never closed")},
		{name: "unclosed", ddl: twoTexts, options: "lineSep=~", text: "k,v~p,q~r,\"s~t,u~", err: words("line 3", "never closed")},
	})
}

func TestLoneQuotes(t *testing.T) {
	const text = "k,v\n\"a\"b,c\n\"d,e\"f\",g\n\"h\"\"\" ,i\n"
	handled := func(how string) string { return "mode=permissive unescapedQuoteHandling=" + how }
	runCases(t, []csvCase{
		{name: "error", ddl: twoTexts, options: "unescapedQuoteHandling=raise_error", text: text, err: words("line 2", "unescapedQuoteHandling")},
		{name: "skip", ddl: twoTexts, options: "unescapedQuoteHandling=SKIP_VALUE", text: text, rows: `null "c"; null "g"; "h\"" "i"`},
		{name: "stop", ddl: twoTexts, options: "unescapedQuoteHandling=STOP_AT_DELIMITER", text: text, rows: `"\"a\"b" "c"; "\"d,e\"f\"" "g"; "h\"" "i"`},
		{name: "back", ddl: twoTexts, options: handled("BACK_TO_DELIMITER"), text: text, rows: `"\"a\"b" "c"; "\"d" "e\"f\""; "h\"" "i"`},
		{name: "closing", ddl: twoTexts, options: "unescapedQuoteHandling=STOP_AT_CLOSING_QUOTE", text: text, rows: `"a\"b,c\n\"d,e\"f" "g"; "h\"" "i"`},
		{name: "escaped escape", ddl: twoTexts, options: `escape=\ charToEscapeQuoteEscaping=^`, text: "k,v\n\"a^\\\",\"^b\\\"\"\n", rows: `"a\\" "^b\""`},
	})
}

func TestColumnOptions(t *testing.T) {
	runCases(t, []csvCase{
		{name: "characters, not bytes", ddl: twoTexts, options: "maxCharsPerColumn=3", text: "k,v\nZoë,\"a\"\"b\"\n", rows: `"Zoë" "a\"b"`},
		{name: "too long", ddl: twoTexts, options: "maxCharsPerColumn=3", text: "k,v\na,b\nc,four\n", err: words("line 3", "maxCharsPerColumn")},
		{name: "no dates", options: "inferSchema=true preferDate=false", text: "k\n2024-01-31\n", rows: "2024-01-31T00:00:00.000000"},
		{name: "enforced", ddl: idName, options: "enforceSchema=true", text: "x,x\n1,a\n", rows: `1 "a"`},
		{name: "enforced against the names", ddl: twoTexts, options: "enforceSchema=true", text: "v,k\np,q\n", rows: `"p" "q"`, notice: "another order"},
		{name: "case", ddl: idName, options: "readerCaseSensitive=true", text: "id,Name\n1,a\n", err: words(`"Name"`, "readerCaseSensitive")},
		{name: "German", ddl: "d date", options: "locale=de-DE dateFormat=d.␣MMM␣yyyy", text: "d\n1. März 2024\n2. Okt. 2024\n3. MAI 2024\n4. Dec 2024\n", rows: "2024-03-01; 2024-10-02; 2024-05-03; 2024-12-04"},
		{name: "French", ddl: "d date", options: "locale=fr dateFormat=d␣MMM␣yyyy", text: "d\n1 févr. 2024\n2 juil. 2024\n3 août 2024\n", rows: "2024-02-01; 2024-07-02; 2024-08-03"},
		{name: "June or July", ddl: "d date", options: "locale=fr dateFormat=d␣MMM␣yyyy", text: "d\n1 jui 2024\n", err: words("line 2")},
	})
}

func TestRescuedData(t *testing.T) {
	const rescue, columns, rescued = "rescuedDataColumn=r", "id int, r string, n int", `have values in the column "r"`
	object := func(pairs string) string {
		return `"{` + strings.ReplaceAll(pairs+`,"_file_path":"memory://test/in/data.csv"`, `"`, `\"`) + `}"`
	}
	runCases(t, []csvCase{
		{name: "values and columns", ddl: columns, options: rescue, text: "n,more,id\n1,,2\nx,<y>,3\n", rows: "2 null 1; 3 " + object(`"n":"x","more":"<y>"`) + " null", notice: rescued},
		{name: "case", ddl: columns, options: rescue + " readerCaseSensitive=true", text: "id,N\n1,2\n", rows: "1 " + object(`"N":"2"`) + " null", notice: rescued},
		{name: "by position", ddl: columns, options: rescue + " header=false", text: "1,x\n", rows: "1 " + object(`"n":"x"`) + " null", notice: rescued},
		{name: "shapes", ddl: columns, options: rescue + " mode=permissive", text: "id,n\n1\n5,2,,z\n", rows: "1 null null; 5 " + object(`"_c3":"z"`) + " 2", notice: rescued},
		{name: "a bad shape fails", ddl: columns, options: rescue, text: "id,n\n1,2,3\n", err: words("line 2", "found 3")},
		{name: "beside dropped rows", ddl: "id int not null, r string, n int", options: rescue + " mode=dropMalformed", text: "id,n\nx,y\n1\n2,z\n", rows: "2 " + object(`"n":"z"`) + " null", notice: rescued},
		{name: "inferred", options: rescue + " inferSchema=true", text: "id\n1\n", rows: "1 null"},
		{name: "another file altogether", ddl: columns, options: rescue, text: "a,b\n1,2\n", err: words("names none")},
	})
	_, err := new(loader).load(t.Context(), t, oneFile(t, "1,a\n", settings{"rescuedDataColumn": "r"}), idName)
	wantError(t, err, "rescuedDataColumn", `"r"`)
}

// Text that is cut into fields by hand must come back as it was.
func FuzzLineSep(f *testing.F) {
	f.Add("a\nb", "27\" \\ c\r\n")
	f.Fuzz(func(t *testing.T, k, v string) {
		k, v = "k"+strings.ToValidUTF8(k, ""), "v"+strings.ToValidUTF8(v, "")
		if strings.ContainsAny(k+v, "~,\x00") {
			t.Skip()
		}
		src := oneFile(t, "k,v~"+k+","+v+"~", settings{"header": "true", "lineSep": "~", "escape": `\`})
		rows, err := new(loader).load(t.Context(), t, src, twoTexts)
		if want := strconv.Quote(k) + " " + strconv.Quote(v); err != nil || len(rows) != 1 || rows[0] != want {
			t.Fatalf("got %q, %v; want %s", rows, err, want)
		}
	})
}
