package filesource

import (
	"fmt"
	"strings"
	"testing"
)

const omitted = "left out"

// A doubt is a file that is refused, and the options that settle it.
type doubt struct {
	name, ddl, text, options string
	line                     int
	ways                     map[string]string // the rows under each option, which the refusal names
}

func (d doubt) run(t *testing.T) {
	c := csvCase{ddl: d.ddl, text: d.text, options: d.options, err: words(fmt.Sprintf("line %d:", d.line))}
	for option := range d.ways {
		key, value, _ := strings.Cut(option, "=")
		c.err = append(c.err, key, "to "+value)
	}
	c.run(t)
	for option, rows := range d.ways {
		c.options, c.rows, c.err, c.notice = d.options+" "+option, rows, nil, ""
		if strings.HasSuffix(option, "=skip") && option != "blankRows=skip" {
			c.notice = omitted
		}
		c.run(t)
	}
}

func TestDoubtsAreSettledEitherWay(t *testing.T) {
	type ways = map[string]string
	const keyed, three, priced = "k string, n int", "id int, n int, m int", "k string, n double"
	for _, d := range []doubt{
		{"totals", keyed, "k,n\na,10\nb,20\nTotal,30\n,\n\n", "", 4, ways{"totalsRows=skip": `"a" 10; "b" 20`, "totalsRows=data": `"a" 10; "b" 20; "Total" 30`}},
		{"totals as text", "", "k,n\na,\"1,000.50\"\nb,2\n\"TOTAL\",\"1,002.50\"", "", 4, ways{"totalsRows=skip": `"a" "1,000.50"; "b" "2"`}},
		{"totals that do not fit", "id int, n int", "id,n\n1,2\n2,5\nTotal,3.5\n", "", 4, ways{"totalsRows=skip": "1 2; 2 5"}},
		{"totals without a label", keyed, "k,n\na,10\nb,20\n,30\n", "", 4, ways{"totalsRows=skip": `"a" 10; "b" 20`}},
		{"totals of any name", priced, "k,n\na,1.5\nb,2.25\nc,4\nWorld,7.75\n", "", 5, ways{"totalsRows=skip": `"a" 1.5; "b" 2.25; "c" 4`}},
		{"totals in another column", "", "id,k,n\n1,a,5\n2,b,6\n,Gesamt,11\n", "", 4, ways{"totalsRows=skip": `"1" "a" "5"; "2" "b" "6"`}},
		{"subtotals", keyed, "k,n\na,1\nb,4\nNorth Total,5\nc,7\nd,2\nSouth Total,9\nGrand Total,14\n", "", 8, ways{"totalsRows=skip": `"a" 1; "b" 4; "c" 7; "d" 2`}},
		{"totals mid-file", keyed, "k,n\na,1\nb,4\nTotal,5\nTotal,8\nc,7\n", "", 4, ways{"totalsRows=skip": `"a" 1; "b" 4; "Total" 8; "c" 7`}},
		{"rounded totals", keyed, "k,n\na,33\nb,33\nc,33\nTotal,100\n", "", 5, ways{"totalsRows=skip": `"a" 33; "b" 33; "c" 33`}},
		{"totals in Polish", keyed, "k,n\na,10\nb,20\nRazem,30\n", "", 4, ways{"totalsRows=skip": `"a" 10; "b" 20`}},
		{"totals of any name under dates", "", "k,n\n2024-01-01,5\n2024-01-02,6\nKokku,11\n", "", 4, ways{"totalsRows=skip": `"2024-01-01" "5"; "2024-01-02" "6"`}},
		{"totals of more rows", "k string, n int, m int", "k,n,m\na,9,4\nb,2,7\nc,5,3\nTotal,40,31\n", "", 5, ways{"totalsRows=skip": `"a" 9 4; "b" 2 7; "c" 5 3`}},
		{"averages", priced, "k,n\na,1\nb,5\nc,4\nAverage,3.33\n", "", 5, ways{"totalsRows=skip": `"a" 1; "b" 5; "c" 4`}},
		{"averages under totals", priced, "k,n\na,5\nb,6\nTotal,11\nAverage,5.5\n", "", 4, ways{"totalsRows=skip": `"a" 5; "b" 6`}},
		{"a closing note", "", "k,n\n1,2\n3,4\nSource: the census,\n", "", 4, ways{"totalsRows=skip": `"1" "2"; "3" "4"`, "totalsRows=data": `"1" "2"; "3" "4"; "Source: the census" null`}},
		{"stray quote beside real ones", "id int, k string, n int", "id,k,n\n1,\"a,b\",2\n2,\"c,3\n3,7\",5\n", "", 3, ways{"multiLine=true": `1 "a,b" 2; 2 "c,3\n3,7" 5`}},
		{"escapes under a header", idName, "id\tname\n1\ta\\nb\n", "", 2, ways{"backslashEscapes=true": `1 "a\nb"`, "backslashEscapes=false": `1 "a\\nb"`}},
		{"a count under text", twoTexts, "k,v\na,p\nb,q\nTotal,2\n", "", 4, ways{"totalsRows=skip": `"a" "p"; "b" "q"`}},
		{"a count in the label", twoTexts, "k,v\na,p\nTotal: 1 row,\n", "", 3, ways{"totalsRows=skip": `"a" "p"`}},
		{"a trailer", "", "id,amt\n1,5\n2,6\nTRAILER,2\n", "", 4, ways{"totalsRows=skip": `"1" "5"; "2" "6"`, "totalsRows=data": `"1" "5"; "2" "6"; "TRAILER" "2"`}},
		{"a trailer of any name", "", "day,n,m\n2024-01-01,5,1\n2024-01-02,6,1\nT,,0002\n", "", 4, ways{"totalsRows=skip": `"2024-01-01" "5" "1"; "2024-01-02" "6" "1"`}},
		{"a trailer under codes", keyed, "k,n\nA-1,5\nA-2,6\nA-3,6\nRecords,3\n", "", 5, ways{"totalsRows=skip": `"A-1" 5; "A-2" 6; "A-3" 6`}},
		{"a trailer that counts lines", keyed, "k,n\na,5\nEOF,3\n", "", 3, ways{"totalsRows=skip": `"a" 5`}},
		{"sqlcmd", keyed, "k,n\n-,---\na,1\n\n(1 rows affected)\n", "unitsRows=skip", 5, ways{"totalsRows=skip": `"a" 1`}},
		{"units", "", "k,n\n,kg\np,1\n", "", 2, ways{"unitsRows=skip": `"p" "1"`, "unitsRows=data": `null "kg"; "p" "1"`}},
		{"units that do not fit", three, "id,n,m\nno.,furlongs,stone\n1,2,3\n", "", 2, ways{"unitsRows=skip": "1 2 3"}},
		{"units above text", "", "k,v\n,(EU)\nAnn,M\n", "", 2, ways{"unitsRows=skip": `"Ann" "M"`}},
		{"header again", twoTexts, "k,v\na,b\nk,v\nc,d\n", "", 3, ways{"repeatedHeaders=skip": `"a" "b"; "c" "d"`, "repeatedHeaders=data": `"a" "b"; "k" "v"; "c" "d"`}},
		{"joined files", idName, "id,name\n1,a\n\uFEFF\"ID\",\"Name\"\r\n2,b\n", "", 3, ways{"repeatedHeaders=skip": `1 "a"; 2 "b"`}},
		{"joined in another order", twoTexts, "k,v\na,b\nv,k\nc,d\n", "", 3, ways{"repeatedHeaders=data": `"a" "b"; "v" "k"; "c" "d"`}},
		{"no header", "", "1,Ann\n2,Bo\n", "header=auto", 1, ways{"header=true": `"2" "Bo"`, "header=false": `"1" "Ann"; "2" "Bo"`}},
		{"no header, one row", "", "1,Ann\n", "header=auto", 1, ways{"header=false": `"1" "Ann"`}},
		{"no header, a remark", "", "1,absent\n2,5\n", "header=auto", 1, ways{"header=true": `"2" "5"`}},
		{"no header, years", "", "Ann,1990\nBo,1985\n", "header=auto", 1, ways{"header=true": `"Bo" "1985"`}},
		{"no header, codes", "", "A-1,Ann\nA-2,Bo\n", "header=auto", 1, ways{"header=true": `"A-2" "Bo"`}},
		{"no header, by position", idName, "1,Ann\n2,Bo\n", "header=auto enforceSchema=true", 1, ways{"header=false": `1 "Ann"; 2 "Bo"`}},
		{"header not stated", "", "n\n1\n2\n", "header=-", 1, ways{"header=true": `"1"; "2"`, "header=false": `"n"; "1"; "2"`}},
		{"title", "", "Sales,2024\nid,name\n1,Ann\n", "", 1, ways{"skipRows=1": `"1" "Ann"`, "skipRows=0": `"id" "name"; "1" "Ann"`}},
		{"title above text", "", "Exported:,today\nname,town\nAnn,Oslo\n", "", 1, ways{"skipRows=1": `"Ann" "Oslo"`}},
		{"point", priced, "k;n\na;900\nb;12.500\n", "", 3, ways{"locale=de-DE": `"a" 900; "b" 12500`, "locale=en-US": `"a" 900; "b" 12.5`}},
		{"point beside decimal commas", "k string, n decimal(9,1)", "k\tn\n1,5\t-12.500\n", "", 2, ways{"locale=de-DE": `"1,5" -12500.0`}},
		{"extra field", three, "id,n,m\n1,950,5\n2,1,250,\n", "", 3, ways{"ignoreTrailingSeparators=true": "1 950 5; 2 1 250"}},
		{"extra field in the first row", three, "id,n,m\n2,1,250,\n1,950,5\n", "", 2, ways{"ignoreTrailingSeparators=true": "2 1 250; 1 950 5"}},
		{"extra field among trailing separators", three, "id,n,m\n1,950,5,\n2,1,250,,\n3,8,1,\n", "", 3, ways{"ignoreTrailingSeparators=true": "1 950 5; 2 1 250; 3 8 1"}},
		{"stray quote", idName, "id\tname\n1\t\"a\n2\tb\n3\t12\"\n", "", 2, ways{"quote=": `1 "\"a"; 2 "b"; 3 "12\""`, "multiLine=true": `1 "a\n2\tb\n3\t12"`}},
		{"stray quote, commas", "", "a,b,c\r\nx,\"p,y\r\nz,q\",w\r\n", "mode=dropMalformed", 2, ways{"quote=": `"x" "\"p" "y"; "z" "q\"" "w"`}},
		{"stray quote in the header", "", "k\t\"v\na\t12\"\n", "", 1, ways{"quote=": `"a" "12\""`}},
		{"blank line in one column", "n int", "n\n1\n\n2\n", "", 3, ways{"blankRows=skip": "1; 2", "blankRows=data": "1; null; 2"}},
		{"null escape", idName, "id\tname\n1\t\\N\n", "", 2, ways{"backslashEscapes=true": "1 null", "backslashEscapes=false": `1 "\\N"`}},
		{"escapes beside nulls", idName, "id\tname\n1\ta\\nb\n", `nullValue=\N`, 2, ways{"backslashEscapes=true": `1 "a\nb"`, "backslashEscapes=false": `1 "a\\nb"`}},
		{"escapes and no header", idName, "1\ta\\\\b\n", "header=false", 1, ways{"backslashEscapes=true": `1 "a\\b"`, "backslashEscapes=false": `1 "a\\\\b"`}},
		{"escaped line break", idName, "1\ta\\\n2\tb\n", `header=false`, 1, ways{"backslashEscapes=false": `1 "a\\"; 2 "b"`}},
		{"escape in quotes", idName, "id,name\n1,\"a\\0\"\n", `escape=\`, 2, ways{"backslashEscapes=true": `1 "a\x00"`}},
		{"quotes among escapes", idName, "id\tname\n1\t\"a\"\n", "backslashEscapes=true", 2, ways{`quote="`: `1 "a"`, "quote=": `1 "\"a\""`}},
		{"bcp", idName, "1\t\x00\n2\t\n", "header=false", 1, ways{"nulAsEmpty=true": `1 ""; 2 null`, "nulAsEmpty=false": `1 "\x00"; 2 null`}},
	} {
		t.Run(d.name, d.run)
	}
}

func TestCleanFilesRaiseNoDoubt(t *testing.T) {
	for _, text := range []string{
		"company,revenue\nShell,380\nBP,240\nTotal,200\n",
		"id,company,year,revenue\n1,Shell,2024,380\n2,BP,2024,240\n3,Total,2024,200\n",
		"company,year,revenue\nShell,2024,380\nTotal,2024,200\n",
		"company,city,n\nTotal,Paris,5\nTotal Wine,,7\nBP,London,9\n",
		"rating,n\ngood,10\npoor,20\nbad,5\naverage,35\n",
		",0,1\n0,0.5,0.1\n1,0.2,0.4\n",
		"id\tuser\n1\tCORP\\tom\n2\t\\\\files\\reports\n",
		"day,n\n2024-01-01,101\n2024-01-02,150\n2024-01-03,200\n2024-01-04,451\n",
		"id,price\n1,10.5\n2,20.25\n3,30.5\n4,61.25\n",
		"size,n\n38,5\n40,6\nXL,3\n",
		"size,n\n38,5\nS,1\n40,6\nXL,3\n",
		"size,n\n" + strings.Repeat("38,5\n", 30) + "S,1\nXL,31\n",
		"id,name,n\n1,Ann,5\n2,Bo,6\nnew,Cy,2\n",
		"vehicle,n\ncar,5\ntruck,6\ntrailer,2\n",
		"metric,value\ntotal,5\nfailed,2\n",
		"k,n\na,1\nb,2\nc,3\nd,6\n",
		"id,k\n1,a\n2,b\n3,\n",
		"name,town\nAnn,Oslo\nname,Rome\n",
		"word\nAnn\nWord\n\n\n",
		"country,2022,2023\nChad,1500,2010\nPeru,7,8\n",
		"country,2024\nChad,1.5\nPeru,7\n",
		"country,2023,2024\nChad,n/a,n/a\nPeru,7,8\n",
		"team,2024\nRed,won\nBlue,lost\n",
		"name,2024-01-31\nAnn,5\nBo,6\n",
		"id,1,2\n7,5,6\n8,1,2\n",
		"col1,col2\nval1,val2\nval3,val4\n",
		"Incident report,status\nfire,open\nflood,closed\n",
		"Name:,Town:\nAnn,Oslo\nBo,Rome\n",
		"name,grade\nAnn,absent\nBo,3\nCy,4\n",
		"name,size\nAnn,m\nBo,42\n",
		"item,unit\n,kg\nflour,g\n",
		"k;n\na;12.500\nb;3.25\n",
		"k;n\n" + strings.Repeat("a;12.500\n", 30) + "b;0.125\n",
		"k,n\na,12.500\n",
		"id,name\n1,a,\n2,b,\n",
		"id,name,\n1,a,\n2,b\n",
		"id|name\n1|a|\n",
		"name,address\nAnn,\"12 Main St\nSpringfield, IL\"\n",
		"note,n\n\"Dear Ann,\nthanks\",2\n",
		"id,note\n1,\"a\n2,b\"\n3,\"c,d\"\n",
		"id,note\n" + strings.Repeat("1,\"a\n2,b\"\n", 4),
		"id,note\n1,\"first\nred,green\"\n",
		"id\tnote\tn\n1\t\"two\nlines\"\t5\n",
		"id\tpath\n1\tC:\\temp\\new\n2\tD:\\\n3\t\\\\server\\share\n4\t{\"a\":\"b\\n\"}\n",
	} {
		options := settings{"header": "auto", "inferSchema": "true"}
		if _, err := new(loader).load(t.Context(), t, oneFile(t, text, options), ""); err != nil {
			t.Errorf("%.80q: %v", text, err)
		}
	}
	runCases(t, []csvCase{
		{name: "paths beside an escape", ddl: idName, options: `escape=\`, text: "id,name\n1,C:\\temp\n2,\"a\\\\\"\n", rows: `1 "C:\\temp"; 2 "a\\"`},
		{name: "a mode drops totals that do not fit", ddl: "id int, n int", options: "mode=dropMalformed", text: "id,n\n1,2\nTotal,2\n", rows: "1 2"},
		{name: "skip leaves real rows", ddl: "k string, n int", options: "totalsRows=skip unitsRows=skip", text: "k,n\nBP,2\nTotal,3\n", rows: `"BP" 2; "Total" 3`},
	})
}

func TestMisspelledColumnIsNotReadAsNull(t *testing.T) {
	for name, refused := range map[string]bool{
		"unit_pirce": true, "Unit Price": true, "unit_prices": true, "unit_prce": true,
		"unit_price2": false, "unit_prize": false, "note": false, "unit_price,unit_prices": false,
	} {
		src := oneFile(t, "id,"+name+"\n1"+strings.Repeat(",5", 1+strings.Count(name, ","))+"\n", withHeader)
		const ddl = "id int, unit_price int"
		if _, err := new(loader).load(t.Context(), t, src.Selecting("id"), ddl); err != nil {
			t.Errorf("%s, not selected: %v", name, err)
		}
		if _, err := new(loader).load(t.Context(), t, src.Selecting("id", "unit_price"), ddl); refused {
			wantError(t, err, "line 1", name, "correct the header")
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// The row in doubt lies far from the top of a later file, in the range of another worker.
func TestDoubtsDeepInLaterFiles(t *testing.T) {
	const rows = 60_001
	body := strings.Repeat("some name;3\n", rows)
	for _, c := range []struct {
		odd, option, value string
		added              int
	}{
		{fmt.Sprintf("Total;%d\n", 3*rows), "totalsRows", "skip", 0},
		{fmt.Sprintf(";%d\n", 3*rows), "totalsRows", "data", 1},
		{fmt.Sprintf("World;%d\n", 3*rows), "totalsRows", "skip", 0},
		{fmt.Sprintf("TRAILER;%d\n", rows), "totalsRows", "skip", 0},
		{"k;n\nb;1\n", "repeatedHeaders", "skip", 1},
		{"b;12.500\nc;1\n", "locale", "de-DE", 2},
		{"b;1;\nc;1\n", "ignoreTrailingSeparators", "true", 2},
		{"\"b;1\nc;2\nd\";3\n", "multiLine", "true", 1},
	} {
		scope, _ := inMemory(t, map[string]string{"a.csv": "k;n\na;1\n", "b.csv": "k;n\n" + body + c.odd})
		l := loader{ReadOptions: ReadOptions{Workers: 3, runBytes: 1 << 10}}
		_, err := l.load(t.Context(), t, must(Open(scope, "csv", withHeader)), "k string, n double")
		wantError(t, err, fmt.Sprintf("b.csv, line %d:", rows+2), c.option)

		l.sinks = nil
		got, err := l.load(t.Context(), t, must(Open(scope, "csv", settings{"header": "true", c.option: c.value})), "k string, n double")
		if err != nil || len(got) != 1+rows+c.added {
			t.Errorf("%s=%s: %d rows, %v", c.option, c.value, len(got), err)
		}
	}
}

func TestDatabaseExports(t *testing.T) {
	const escaped = "header=false backslashEscapes=true"
	runCases(t, []csvCase{
		{name: "PostgreSQL text", ddl: idName, options: escaped, text: "1\ta\\tb\\nc\\\\N\n\\N\t\n3\t\\N\n\\.\n", rows: `1 "a\tb\nc\\N"; null ""; 3 null`},
		{name: "PostgreSQL csv", ddl: idName, options: "emptyValue=", text: "id,name\n1,\"\"\n2,\n", rows: `1 ""; 2 null`},
		{name: "MySQL", ddl: idName, options: escaped, text: "1\ta\\\tb\r\\\nc\\012\n2\t\\\\\n", rows: `1 "a\tb\r\nc\x0012"; 2 "\\"`},
		{name: "MySQL, enclosed", ddl: idName, options: escaped, text: "1,\"a\\\",\\\nb\"\r\n2,\\N\r\n3,c\\,d\r\n", rows: `1 "a\",\nb"; 2 null; 3 "c,d"`},
		{name: "short row", ddl: twoTexts, options: escaped + " mode=permissive", text: "a\tb\nc\n", rows: `"a" "b"; "c" null`},
		{name: "unknown escape", ddl: idName, options: escaped, text: "1\t\\101\n", err: words("line 1", "backslashEscapes")},
		{name: "cut after a backslash", ddl: idName, options: escaped, text: "1\ta\n2\tb\\", err: words("line 2", "ends after a backslash")},
		{name: "option missing", ddl: idName, options: "header=false", text: "1,a\\,b\n", err: words("line 1", "backslashEscapes to true")},
		{name: "Hive", ddl: idName, options: "header=false", text: "1\x01a,b\n2\x01c\n", rows: `1 "a,b"; 2 "c"`},
	})
}

func TestSeparatorsWrittenAsEscapes(t *testing.T) {
	for option, separator := range map[string]string{
		`\u0001`: "\x01", `\001`: "\x01", `\1`: "\x01", `\x1f`: "\x1f", `\0`: "\x00", `\u00a7`: "§", `\\`: `\`, `\`: `\`, `\f`: "\f", `\'`: "'", `\t|\t`: "\t|\t",
	} {
		csvCase{ddl: idName, options: "sep=" + option, text: "id" + separator + "name\n1" + separator + "a\n", rows: `1 "a"`}.run(t)
	}
	csvCase{ddl: twoTexts, options: `quote=\u0000 lineSep=\n`, text: "k,v\n\"a,b\"\n", rows: `"\"a" "b\""`}.run(t)
	scope, _ := inMemory(t, nil)
	_, err := Open(scope, "csv", settings{"sep": `\|`})
	wantError(t, err, "sep", "leave out the backslash")
}
