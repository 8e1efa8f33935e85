package copyinto_test

import (
	"strings"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/external"
)

func (l lake) tryJSON(opts copyinto.Options, options map[string]string) (*copyinto.Result, error) {
	return copyinto.Load(l.Context(), l.scope("t"), must(external.Open(l.scope("in"), "json", options))(l), with(opts))
}

func TestAnInferredColumnHoldsLaterFilesToTheRule(t *testing.T) {
	lists := []string{"", "*", "*, zip IS NULL AS none, concat(rate, ok) AS joined", "trim(zip) AS zip, trim(rate) AS rate, ok"}
	for _, first := range lists[:2] {
		for _, list := range lists {
			for row, value := range map[string]string{
				"02116,1.5,true": "02116", "+33,1.5,true": "+33", "1,310E12,true": "310E12", "1,9007199254740993,true": "9007199254740993", "1,1.5,1": "1",
			} {
				l, _, _ := newLake(t)
				l.write("in/a.csv", "zip,rate,ok\n94105,0.5,false\n")
				l.load("in", with(copyinto.Options{Select: first}))
				l.write("in/b.csv", "zip,rate,ok\n"+row+"\n")
				l.refuses(copyinto.Options{Select: list, MergeSchema: true}, nil, "b.csv", `"`+value+`"`, "was inferred", "CAST")
			}
		}
	}
}

func TestWaysPastAnInferredType(t *testing.T) {
	l, _, _ := newLake(t)
	l.write("in/a.csv", "zip\n94105\n")
	l.load("in", nil)
	l.write("in/b.csv", "zip,more\n02116,1\n")
	l.load("in", with(copyinto.Options{Select: "CAST(zip AS bigint), more", MergeSchema: true}))
	l.write("in/c.csv", "zip,more\n1,01\n")
	l.refuses(copyinto.Options{}, nil, `line 2, column "more"`, "was inferred")
	l.load("in", &copyinto.LoadOptions{Schema: columns(t, "zip bigint, more bigint")})
	l.has("1|1", "2116|1", "94105|(null)")
}

func TestStatedTypesConvert(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("zip int, price decimal(5,2), ok boolean", nil)
	l.write("in/a.csv", "zip,price,ok\n02116,1.005,t\n7,2,0\n")
	l.load("in", nil)
	l.has("2116|1.01|true", "7|2|false")
}

func TestACodeBeyondTheSampleMakesText(t *testing.T) {
	for _, code := range []string{"310E12", "31E0", "1e5", "007", "+1"} {
		l, _, _ := newLake(t)
		l.write("in/a.csv", "sku,n\n"+strings.Repeat("310045,1\n", 70_000)+code+",1\n")
		l.load("in", nil)
		same(t, code, l.ddl(), "sku string, n bigint")
	}
}

func TestInferredJSONFieldsHoldLaterFilesToTheRule(t *testing.T) {
	for record, value := range map[string]string{
		`{"to":{"zip":"02116"}}`: "02116", `{"rates":[0.12345678901234567]}`: "0.12345678901234567", `{"ok":1}`: "1", `{"rates":[310E12]}`: "",
	} {
		l, _, _ := newLake(t)
		l.write("in/a.json", `{"to":{"zip":94105},"rates":[1e3],"ok":true}`)
		must(l.tryJSON(copyinto.Options{}, nil))(t)
		l.write("in/b.json", record)
		if _, err := l.tryJSON(copyinto.Options{}, nil); value == "" {
			check(t, err)
		} else {
			mentions(t, err, "b.json", `"`+value+`"`, "was inferred")
		}
	}
}

func TestAnInferredFolderColumnHoldsLaterFoldersToTheRule(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/ver=1.1/a.csv", 1)
	l.load("in", nil)
	l.put("in/ver=1.10/a.csv", 2)
	l.refuses(copyinto.Options{}, nil, `"1.10"`, "was inferred")
}

func TestSelectKeepsTextAsWritten(t *testing.T) {
	const file = "code,at,flag\n1.10,2024-07-01T10:00:00+02:00,TRUE\n"
	for list, want := range map[string]string{
		"trim(code), upper(at), concat(flag, '!')":                             "1.10|2024-07-01T10:00:00+02:00|TRUE!",
		"code, code, code * 2":                                                 "1.10|1.10|2.2",
		"CAST(code AS string), coalesce(code, 'none'), nullif(code, 'NA')":     "1.10|1.10|1.10",
		"if(code > 1, code, NULL), coalesce(at, at), CAST(code AS double)":     "1.10|2024-07-01T10:00:00+02:00|1.1",
		"length(code), code = '1.1', code IN ('1.10')":                         "4|false|true",
		"hour(at), code = 1.1, CASE code WHEN '1.10' THEN 'yes' ELSE 'no' END": "8|true|yes",
	} {
		l, _, _ := newLake(t)
		l.create("a string, b string, c string", nil)
		l.write("in/a.csv", file)
		l.load("in", with(copyinto.Options{Select: list, ByPosition: true}))
		l.has(want)
	}

	l, _, _ := newLake(t)
	l.write("in/a.csv", file)
	l.load("in", with(copyinto.Options{Select: "code, trim(code) AS text"}))
	same(t, "the columns", l.ddl(), "code double, text string")
	l.has("1.1|1.10")
}

func TestSelectReadsTheSourcesOwnSpellings(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("n int, text string, trimmed double, day date, written string, rate double, folder string", nil)
	l.write("in/rate=1.5/a.csv", "n|day\n1.500|03/04/2023\n")
	l.load("in", with(copyinto.Options{Select: "n, trim(n), trim(n), day, trim(day), rate, trim(rate)", ByPosition: true}),
		"sep=|", "locale=de-DE", "dateFormat=dd/MM/yyyy")
	l.has("1500|1.500|1500|2023-04-03|03/04/2023|1.5|1.5")
}

func TestTextFromAnExpressionFollowsTheSourcesOptions(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("at timestamp, price double, cast double, size int, fixed date", nil)
	l.write("in/a.csv", "day|time|price|n\n03/04/2023|10:00|1.500 EUR|1.500\n")
	l.load("in", with(copyinto.Options{
		Select: "concat(day, ' ', time), replace(price, ' EUR', ''), CAST(trim(n) AS double), length(time), '2024-01-31'", ByPosition: true,
	}), "sep=|", "locale=de-DE", "dateFormat=dd/MM/yyyy", "timeZone=+02:00")
	l.has("2023-04-03T08:00:00Z|1500|1500|5|2024-01-31")

	l, _, _ = newLake(t)
	l.create("at timestamp", nil)
	l.write("in/a.json", `{"after":{"at":"2023-04-03 10:00:00"}}`)
	must(l.tryJSON(copyinto.Options{Select: "after.*"}, map[string]string{"timeZone": "+02:00"}))(t)
	l.has("2023-04-03T08:00:00Z")
}
