package copyinto_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/external"
)

func TestLoadCreatesTheTableItIsGiven(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1, 2, 3)
	opts := &copyinto.LoadOptions{
		Schema:      columns(t, "id smallint not null, name string"),
		PartitionBy: []string{"name"},
		Properties:  map[string]string{"delta.appendOnly": "true"},
	}
	if res := l.load("in", opts); !res.Created || res.Version != 1 || res.FilesWritten != 2 {
		t.Fatalf("got %+v", res)
	}
	snap := l.snapshot()
	same(t, "schema", snap.Schema().String(), opts.Schema.String())
	same(t, "partition columns", snap.PartitionColumns(), opts.PartitionBy)
	same(t, "properties", snap.Properties(), opts.Properties)

	l.put("in/b.csv", 4)
	opts.Properties["owner"] = "etl"
	res := l.load("in", opts)
	same(t, "created", res.Created, false)
	same(t, "notices", res.Notices, []string{`the table exists, so its property "owner" was not set to "etl"`})
	l.holds(1, 2, 3, 4)
}

func TestDefinitionMustAgreeWithAnExistingTable(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1)
	l.load("in", &copyinto.LoadOptions{Schema: columns(t, "id int not null, name string"), PartitionBy: []string{"name"}})
	l.put("in/b.csv", 2)
	for ddl, want := range map[string]string{
		"id bigint, name string":          `column "id" is int, not bigint`,
		"name string, id int":             `column 1 is "id", not "name"`,
		"id int":                          `also has a column "name"`,
		"id int, name string, extra date": `no column "extra"`,
		"id int, name string not null":    `column "name" allows nulls`,
	} {
		_, err := l.try(t.Context(), "in", &copyinto.LoadOptions{Schema: columns(t, ddl)})
		mentions(t, err, want)
	}
	_, err := l.try(t.Context(), "in", &copyinto.LoadOptions{PartitionBy: []string{"id"}})
	mentions(t, err, `partitioned by ["name"], not by ["id"]`)
	l.holds(1)

	l.load("in", &copyinto.LoadOptions{Schema: columns(t, "ID int, Name string"), PartitionBy: []string{"NAME"}})
	l.holds(1, 2)
}

// lateSurprise has more rows than any sample before its one fraction.
var lateSurprise = "id,amount\n" + strings.Repeat("1,10\n", 300_000) + "2,0.5\n" + strings.Repeat("1,10\n", 300_000)

func TestLateRowWidensAnInferredType(t *testing.T) {
	for _, mode := range []string{"FAILFAST", "PERMISSIVE", "DROPMALFORMED"} {
		l, _, _ := newLake(t)
		l.write("in/a.csv", lateSurprise)
		res := l.load("in", nil, "mode="+mode)
		if res.Version != 1 || res.Rows != 600_001 || res.RowsNulled != 0 || int(res.FilesWritten) != len(l.stored(".parquet")) {
			t.Fatalf("%s: %+v", mode, res)
		}
		same(t, mode, l.snapshot().Schema().Field(1).Type.String(), "float64")
		if mode == "FAILFAST" { // the others infer from every row at once
			mentions(t, res.Notices, `"amount" is double, not `)
		}
	}
}

func TestRowThatNoTypeMendsIsDroppedWithoutStartingOver(t *testing.T) {
	l, probed, probe := newLake(t)
	l.write("in/a.csv", "id,name\n1,a\n2,b,c\n3,d\n")
	res := probed.load("in", nil, "mode=DROPMALFORMED")
	same(t, "rows dropped", res.RowsDropped, 1)
	same(t, "data files staged", created(probe), 1)
	l.holds(1, 3)
}

func TestBadRowLeavesNothingOnDisk(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		opts *copyinto.LoadOptions
		line int64
	}{
		"given type":     {lateSurprise, &copyinto.LoadOptions{Schema: columns(t, "id int, amount int")}, 300_002},
		"no type mends":  {strings.Replace(lateSurprise, "0.5", "5,5", 1), nil, 300_002},
		"after widening": {lateSurprise + "1,2,3\n", nil, 600_003},
	} {
		dir := t.TempDir()
		l := lake{t, credentials.Local(dir)}
		l.write("in/a.csv", c.text)
		_, err := copyinto.Load(t.Context(), credentials.Local(filepath.Join(dir, "new", "t")), csv(t, l.scope("in")), c.opts)
		if row, ok := errors.AsType[*external.RowError](err); !ok || row.Line != c.line {
			t.Errorf("%s: got %v, want a bad row at line %d", name, err, c.line)
		}
		for obj, err := range l.root.List(t.Context(), "", nil) {
			same(t, name+": what is on disk", must(obj, err)(t).Location.Base(), "in")
		}
	}
}

func TestAnExistingTableIsNeverWidened(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1)
	l.load("in", nil)
	l.write("in/b.csv", "id,name\nseven,x\n")
	before := l.stored("")
	_, err := l.try(t.Context(), "in", nil)
	mentions(t, err, "b.csv", "line 2", `"id"`, `"seven"`)
	same(t, "files", l.stored(""), before)

	l.put("in/b.csv", 7)
	l.load("in", nil)
	l.holds(1, 7)
}

func TestNoticesSurviveAStartOver(t *testing.T) {
	l, _, _ := newLake(t)
	l.write("in/a.csv", "id,day\n"+strings.Repeat("1,31/01/2024\n", 60_000)+"x,31/01/2024\n")
	mentions(t, l.load("in", nil).Notices, "started over", "dateFormat")
}

func TestALoadIntoANewTableTakesFewRequests(t *testing.T) {
	l, probed, probe := newLake(t)
	l.put("in/a.csv", 1, 2, 3)
	probed.load("in/a.csv", &copyinto.LoadOptions{Schema: columns(t, "id int, name string")})
	calls := map[string]int{}
	for _, call := range probe.Calls() {
		calls[call.Op]++
	}
	if calls["PutIfAbsent"] != 4 || calls["List"] != 3 || calls["Get"] != 2 { // the puts are two commits and their checksums
		t.Errorf("got %v", probe.Calls())
	}
}
