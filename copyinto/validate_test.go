package copyinto_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// validate makes a trial of in/, and checks that it neither is nor looks like a load.
func (l lake) validate(rows int64, opts copyinto.Options, options ...string) *copyinto.Validation {
	l.Helper()
	before := l.stored("")
	opts.Validate = &copyinto.ValidateOptions{Rows: rows}
	res := l.load("in", with(opts), options...)
	if res.Committed || res.Created || res.Rows != 0 || res.Count(copyinto.Loaded) != 0 {
		l.Fatalf("a trial gave %+v", res)
	}
	same(l, "the table's files", l.stored(""), before)
	return res.Validation
}

func TestValidateWritesNothing(t *testing.T) {
	dir := t.TempDir()
	l := lake{t, credentials.Local(dir)}
	l.write("in/a.csv", "id,name\n"+strings.Repeat("1,a\n", 70)+"2,b,c\n")
	v := l.validate(0, copyinto.Options{BadRecords: l.scope("bad")}, "mode=DROPMALFORMED")
	same(t, "rows, shown, rejected and errors", []int64{v.Rows, v.Preview.NumRows(), v.Rejected, int64(len(v.Errors))}, []int64{70, 50, 1, 0})
	same(t, "the bad record", v.BadRecords[0].Record, "2,b,c")
	same(t, "the number of folders", len(must(os.ReadDir(dir))(t)), 1)
}

func TestValidateListsTheFaultOfEachFile(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("id int not null, name string default 'none', next int generated always as (id + 1)",
		&delta.CreateOptions{Constraints: map[string]string{"positive": "id > 0"}})
	for i, text := range []string{"id\n1\n", "id\nx\n", "id,name\n,a\n", "id\n-1\n", "id,more\n1,2\n", "id\n2\n"} {
		l.write(fmt.Sprintf("in/%d.csv", i), text)
	}
	v := l.validate(0, copyinto.Options{})
	same(t, "the preview", rowText(v.Preview), []string{"1|none|2", "2|none|3"})
	same(t, "the number of errors", len(v.Errors), 4)
	for i, words := range []string{"as int", `"id"`, "positive", "mergeSchema"} {
		mentions(t, v.Errors[i], fmt.Sprintf("%d.csv", i+1), words)
	}
	v = l.validate(0, copyinto.Options{MergeSchema: true, Files: []string{"4.csv"}})
	same(t, "the new columns", v.NewColumns, []string{"more"})
	same(t, "the preview", rowText(v.Preview), []string{"1|none|2|2"})
	mentions(t, l.validate(0, copyinto.Options{Select: "id AS other", Files: []string{"0.csv"}}).Errors, `"other"`)

	l.load("in/0.csv", nil)
	v = l.validate(0, copyinto.Options{Files: []string{"0.csv"}})
	same(t, "the rows of a loaded file", v.Rows+v.Preview.NumRows(), 0)
}

func TestValidateSomeRows(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("id int, name string", &delta.CreateOptions{Constraints: map[string]string{"small": "id < 4"}})
	l.write("in/a.csv", "id,name\n1,a\nx,b\n")
	l.put("in/b.csv", 2, 3, 4)
	v := l.validate(3, copyinto.Options{}, "mode=DROPMALFORMED")
	same(t, "rows, rejected and errors", []int64{v.Rows, v.Rejected, int64(len(v.Errors))}, []int64{3, 1, 0})
	same(t, "the preview", rowText(v.Preview), []string{"1|a", "2|n0", "3|n1"})
	mentions(t, l.validate(4, copyinto.Options{}, "mode=DROPMALFORMED").Errors, "b.csv", "small")
	l.refuses(copyinto.Options{Validate: &copyinto.ValidateOptions{Rows: -1}}, nil, "negative")
}

func TestValidateWidensAsALoadWould(t *testing.T) {
	l, _, _ := newLake(t)
	l.write("in/a.csv", "id,name\n"+strings.Repeat("1,a\n", 200_000)+"x,b\n")
	v := l.validate(0, copyinto.Options{})
	same(t, "rows and errors", []int64{v.Rows, int64(len(v.Errors))}, []int64{200_001, 0})
	same(t, "the type", v.Preview.Schema().Field(0).Type.Name(), "utf8")
}
