package types

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

const everyType = "a BOOLEAN, b tinyint, c short, d integer not null, e long, f real, g double, h varchar(9), i binary, " +
	"j date, k timestamp, l timestamp_ntz, m decimal(38, 2) comment 'it''s', n numeric, o variant, p void, " +
	"`q``r s` array<struct<x: int not null, `y z` map<string, array<date>>>>"

func TestDDL(t *testing.T) {
	parsed, err := ParseDDL(everyType)
	if err != nil {
		t.Fatal(err)
	}
	fields, err := FromDeclared(parsed)
	if err != nil {
		t.Fatal(err)
	}
	want := "struct<a:boolean,b:tinyint,c:smallint,d:int,e:bigint,f:float,g:double,h:string,i:binary,j:date,k:timestamp," +
		"l:timestamp_ntz,m:decimal(38,2),n:decimal(10,0),o:variant,p:void,`q``r s`:array<struct<x:int,`y z`:map<string,array<date>>>>>"
	if got := (Type{Struct, fields}).String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if comment, _ := fields[12].Metadata.Text(CommentKey); comment != "it's" || fields[3].Nullable {
		t.Errorf("comment %q, d nullable %v", comment, fields[3].Nullable)
	}
	again, err := ParseJSON(fields.JSON())
	if err != nil || !again.Declared().Equal(parsed) {
		t.Errorf("through JSON: %v, %v", again.Arrow(), err)
	}
}

func TestBadDDL(t *testing.T) {
	for ddl, want := range map[string]string{
		"":                                    "expected a column name, but the text ends",
		"id":                                  `column "id": expected a type`,
		"id bigint name text":                 `a comma or the end at character 11, not "name"`,
		"é text":                              `at character 3, not "text"`,
		"id int, ID int":                      `"id" and "ID" have the same name`,
		"d decimal(39,0)":                     "precision must be 1 to 38",
		"d decimal(2,3)":                      "scale 0 to the precision",
		"m map<int>":                          "expected a comma",
		"`open int":                           "expected a column name",
		"x " + strings.Repeat("array<", 5000): "nested more than 100 deep",
	} {
		if _, err := ParseDDL(ddl); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", ddl, err, want)
		}
	}
}

func TestJSONKeepsWhatItDoesNotKnow(t *testing.T) {
	const text = `{"type":"struct","fields":[{"name":"a","type":{"type":"array","elementType":"long","containsNull":false},` +
		`"nullable":true,"metadata":{"big":9007199254740993,"other":{"x":[1,"2"]}}}]}`
	if fields, err := ParseJSON(text); err != nil || fields.JSON() != text {
		t.Errorf("got %s, %v", fields.JSON(), err)
	}
}

func TestFromArrowWidens(t *testing.T) {
	for want, from := range map[string]arrow.DataType{
		"decimal(20,0)": arrow.PrimitiveTypes.Uint64,
		"string":        &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.LargeString},
		"timestamp":     &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "Europe/Paris"},
		"array<int>":    arrow.LargeListOf(arrow.PrimitiveTypes.Uint16),
	} {
		if got := TypeName(from); got != want {
			t.Errorf("%s is %s, want %s", from, got, want)
		}
	}
	_, err := FromArrow(arrow.NewSchema([]arrow.Field{{Name: "t", Type: arrow.FixedWidthTypes.Time32s}}, nil))
	if err == nil || !strings.Contains(err.Error(), `column "t": no Delta type`) {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	parsed, _ := ParseDDL(everyType)
	fields, _ := FromArrow(parsed)
	f.Add(everyType)
	f.Add("a long generated always as identity (start with -1), b char(2) default 'x', c int generated always as (f(a))")
	f.Add(fields.JSON())
	f.Fuzz(func(t *testing.T, text string) {
		fields, err := ParseJSON(text)
		if parsed, ddlErr := ParseDDL(text); ddlErr == nil {
			fields, err = FromDeclared(parsed)
		}
		if err != nil {
			return
		}
		again, err := ParseJSON(fields.JSON())
		if err != nil || !again.Physical().Equal(fields.Physical()) {
			t.Errorf("%s reads back as %v, %v", fields.JSON(), again, err)
		}
	})
}
