package syntax

import (
	"strings"
	"testing"

	"github.com/levee/levee/internal/types"
)

const everyType = "a BOOLEAN, b tinyint, c short, d integer not null, e long, f real, g double, h varchar(9), i binary, " +
	"j date, k timestamp, l timestamp_ntz, m decimal(38, 2) comment 'it''s', n numeric, o variant, p void, " +
	"`q``r s` array<struct<x: int not null, `y z` map<string, array<date>>>>"

func TestSchema(t *testing.T) {
	parsed, err := ParseSchema(everyType)
	if err != nil {
		t.Fatal(err)
	}
	fields, err := types.FromDeclared(parsed)
	if err != nil {
		t.Fatal(err)
	}
	want := "struct<a:boolean,b:tinyint,c:smallint,d:int,e:bigint,f:float,g:double,h:string,i:binary,j:date,k:timestamp," +
		"l:timestamp_ntz,m:decimal(38,2),n:decimal(10,0),o:variant,p:void,`q``r s`:array<struct<x:int,`y z`:map<string,array<date>>>>>"
	if got := (types.Type{Name: types.Struct, Fields: fields}).String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if comment, _ := fields[12].Metadata.Text(types.CommentKey); comment != "it's" || fields[3].Nullable {
		t.Errorf("comment %q, d nullable %v", comment, fields[3].Nullable)
	}
	again, err := types.ParseJSON(fields.JSON())
	if err != nil || !again.Declared().Equal(parsed) {
		t.Errorf("through JSON: %v, %v", again.Arrow(), err)
	}
}

func TestBadSchema(t *testing.T) {
	for ddl, want := range map[string]string{
		"":                                    "expected a column name, but the text ends",
		"id":                                  `column "id": expected a type`,
		"id bigint name text":                 `at character 11: expected a comma or the end, not "name"`,
		"é text":                              `at character 3: column "é": expected a type`,
		"id int, ID int":                      `"id" and "ID" have the same name`,
		"d decimal(39,0)":                     "precision must be 1 to 38",
		"d decimal(2,3)":                      "scale 0 to the precision",
		"m map<int>":                          "expected a comma",
		"`open int":                           "backtick is never closed",
		"x " + strings.Repeat("array<", 5000): "nested more than 100 deep",
	} {
		if _, err := ParseSchema(ddl); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", ddl, err, want)
		}
	}
}

func FuzzSchema(f *testing.F) {
	parsed, _ := ParseSchema(everyType)
	fields, _ := types.FromArrow(parsed)
	f.Add(everyType)
	f.Add("a long generated always as identity (start with -1), b char(2) default 'x', c int generated always as (f(a))")
	f.Add(fields.JSON())
	f.Fuzz(func(t *testing.T, text string) {
		fields, err := types.ParseJSON(text)
		if parsed, ddlErr := ParseSchema(text); ddlErr == nil {
			fields, err = types.FromDeclared(parsed)
		}
		if err != nil {
			return
		}
		again, err := types.ParseJSON(fields.JSON())
		if err != nil || !again.Physical().Equal(fields.Physical()) {
			t.Errorf("%s reads back as %v, %v", fields.JSON(), again, err)
		}
	})
}

func TestSpelledTypesReadBack(t *testing.T) {
	for _, name := range []string{"2024", "1e5", "1d", "1st", "m²", "é", "select", "r", "a.b", "1.5"} {
		want := types.Type{Name: types.Struct, Fields: types.Fields{{Name: name, Type: types.Type{Name: "char(2)"}}}}.String()
		if got, err := ParseSizedType(want); err != nil || got.String() != want {
			t.Errorf("%s reads back as %s, %v", want, got, err)
		}
	}
}
