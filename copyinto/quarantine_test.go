package copyinto_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func (l lake) quarantining(opts copyinto.Options) *copyinto.LoadOptions {
	opts.Quarantine = l.scope("q")
	return &copyinto.LoadOptions{Options: opts}
}

// linesOf gives some columns of a table as sorted text, or nil if it is missing.
func (l lake) linesOf(table string, columns ...string) (lines []string) {
	l.Helper()
	opened, err := delta.Open(l.Context(), l.scope(table), nil)
	if errors.Is(err, delta.ErrNoTable) {
		return nil
	}
	check(l, err)
	scan := must(must(opened.Snapshot(l.Context()))(l).Scan(l.Context(), &delta.ScanOptions{Columns: columns}))(l)
	defer scan.Release()
	for scan.Next() {
		for row := range int(scan.RecordBatch().NumRows()) {
			var cells []string
			for _, column := range scan.RecordBatch().Columns() {
				cells = append(cells, strings.Clone(column.ValueStr(row)))
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	check(l, scan.Err())
	slices.Sort(lines)
	return lines
}

func (l lake) createChecked(ddl, constraint string) {
	must(delta.Create(l.Context(), l.scope("t"), columns(l, ddl), &delta.CreateOptions{Constraints: map[string]string{"sane": constraint}}))(l)
}

func TestQuarantineTakesEveryKindOfBadRow(t *testing.T) {
	l, _, _ := newLake(t)
	l.createChecked("id int NOT NULL, name varchar(5), per int, share bigint GENERATED ALWAYS AS (100 div per)", "id > 0")
	l.write("in/a.csv", "id,name,per\n1,\"a\nb\",1\nx,b,1\n-3,c,1\n4,toolong,1\n,e,1\n6,f,0\n7,g\n\n8,h,2\n")
	res := l.load("in", l.quarantining(copyinto.Options{}))
	l.holds(1, 8)
	same(t, "the counts", []int64{res.Rows, res.RowsDropped, res.RowsQuarantined}, []int64{2, 6, 6})
	same(t, "the quarantine", l.linesOf("q", "line", "column_name", "value", "record"), []string{
		"4|id|x|x,b,1", "5|id|-3|-3,c,1", "6|name|toolong|4,toolong,1", "7|id|(null)|,e,1", "8|share|(null)|6,f,0", "9|(null)|(null)|7,g",
	})
	mentions(t, l.linesOf("q", "file", "reason", "load_id"), "in/a.csv", "sane", "too short", res.LoadID)
	same(t, "files that wait", l.stored(".rejected"), nil)

	l.load("in", l.quarantining(copyinto.Options{}))
	same(t, "rows after a rerun", len(l.linesOf("q", "line")), 6)
}

func TestQuarantineTakesWholeRecordsThatFailTheSelectList(t *testing.T) {
	l, _, _ := newLake(t)
	l.createChecked("id int, item int", "item > 0")
	l.write("in/a.json", `{"id":"1","items":[1,2]}
{"id":"two","items":[3]}

{"id":"3","items":[4,-5,6]}
{"id":"4",
{"id":"5","items":[7]}
`)
	src := must(external.Open(l.scope("in"), "json", nil))(t)
	opts := l.quarantining(copyinto.Options{Select: "CAST(id AS int) AS id, explode(items) AS item", Validate: &copyinto.ValidateOptions{}})
	trial := must(copyinto.Load(t.Context(), l.scope("t"), src, opts))(t).Validation
	same(t, "the trial", fmt.Sprint(trial.Errors, trial.Rows, trial.Rejected, l.linesOf("q")), "[] 3 3 []")

	opts.Validate = nil
	res := must(copyinto.Load(t.Context(), l.scope("t"), src, opts))(t)
	same(t, "the table", l.linesOf("t"), []string{"1|1", "1|2", "5|7"})
	same(t, "the counts", []int64{res.Rows, res.RowsDropped}, []int64{3, 3})
	same(t, "the quarantine", l.linesOf("q", "line", "column_name", "value", "record"), []string{
		`2|id|two|{"id":"two","items":[3]}`, `4|item|-5|{"id":"3","items":[4,-5,6]}`, `5|(null)|(null)|{"id":"4",`,
	})
}

func TestQuarantineKnowsTheLinesOfALargeFile(t *testing.T) {
	for format, record := range map[string]string{"csv": "%d,%s", "json": `{"id":%d,"name":"%s"}`} {
		l, _, _ := newLake(t)
		l.createChecked("id int, name string, day int", "id % 9973 <> 0")
		var text strings.Builder
		var want []string
		options := map[string]string{}
		if format == "csv" {
			options["header"] = "false"
		}
		for line := 1; line <= 90_000; line++ {
			row := fmt.Sprintf(record, line, strings.Repeat("n", 100))
			if text.WriteString(row + "\n"); line%9973 == 0 {
				want = append(want, fmt.Sprint(line, "|", row))
			}
		}
		l.write("in/day=1/a", text.String())
		must(copyinto.Load(t.Context(), l.scope("t"), must(external.Open(l.scope("in"), format, options))(t), l.quarantining(copyinto.Options{Workers: 2})))(t)
		slices.Sort(want)
		same(t, format, l.linesOf("q", "line", "record"), want)
	}
}

func TestQuarantineNumbersTheRowsOfParquet(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1, -2, 3)
	must(copyinto.Load(t.Context(), l.scope("parquet"), csv(t, l.scope("in")), nil))(t)
	l.createChecked("id bigint, name string", "id > 0")
	var file string
	for obj, err := range l.root.List(t.Context(), "parquet", nil) {
		if check(t, err); strings.HasSuffix(obj.Location.Base(), ".parquet") {
			file = obj.Location.Base()
		}
	}
	l.write("copy/a.parquet", string(must(l.root.ReadFile(t.Context(), "parquet/"+file))(t)))
	must(copyinto.Load(t.Context(), l.scope("t"), must(external.Open(l.scope("copy"), "parquet", nil))(t), l.quarantining(copyinto.Options{})))(t)
	l.holds(1, 3)
	same(t, "the quarantine", l.linesOf("q", "line", "value", "record"), []string{`2|-2|{"id":-2,"name":"n0"}`})
}

func TestQuarantineRefusals(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1)
	_, err := l.try(t.Context(), "in", l.quarantining(copyinto.Options{}), "mode=FAILFAST")
	mentions(t, err, "quarantine", "FAILFAST")
	_, err = l.try(t.Context(), "in", &copyinto.LoadOptions{Options: copyinto.Options{Quarantine: l.scope("t/q")}})
	mentions(t, err, "overlaps")
	must(delta.Create(t.Context(), l.scope("other"), columns(t, "id int"), nil))(t)
	_, err = l.try(t.Context(), "in", &copyinto.LoadOptions{Options: copyinto.Options{Quarantine: l.scope("other")}})
	mentions(t, err, "has no column file")

	l.createChecked("id int NOT NULL, name string", "id > 0")
	l.put("in/b.csv", -1, -2)
	_, err = l.try(t.Context(), "in", l.quarantining(copyinto.Options{}), "maxBadRecords=1")
	mentions(t, err, "maxBadRecords allows 1")
	_, err = l.try(t.Context(), "in", l.quarantining(copyinto.Options{Select: "name"}))
	mentions(t, err, `"id"`)
	same(t, "what is stored", slices.Concat(l.ids(), l.linesOf("q"), l.stored(".rejected")), nil)
}

func TestRacingLoadsQuarantineEachRowOnce(t *testing.T) {
	l, _, _ := newLake(t)
	l.createChecked("id int, name string", "id > 0")
	var want []string
	for i := 1; i <= 6; i++ {
		l.put(fmt.Sprintf("in/%d.csv", i), i, -i)
		want = append(want, fmt.Sprint(-i))
	}
	var racers sync.WaitGroup
	for i := range 12 {
		opts := l.quarantining(copyinto.Options{Files: []string{fmt.Sprintf("%d.csv", i%6+1)}})
		racers.Go(func() {
			if res, err := l.try(t.Context(), "in", opts); err != nil || len(res.Notices) > 0 {
				t.Error(res, err)
			}
		})
	}
	racers.Wait()
	l.holds(1, 2, 3, 4, 5, 6)
	same(t, "the quarantine", l.linesOf("q", "value"), want)
}

func TestQuarantineIsExactlyOnceWhateverCallFails(t *testing.T) {
	for name, m := range mishaps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for call, reached := 0, true; reached; call++ {
				l, probed, probe := newLake(t)
				l.createChecked("id int, name string", "id > 0")
				l.put("in/a.csv", 1, -1, -1)
				ctx, cancel := context.WithCancel(t.Context())
				probe.Inject(func(c storagetest.Call) storagetest.Fault { return m.decide(c.Index-call, cancel) })
				_, _ = probed.try(ctx, "in", probed.quarantining(copyinto.Options{}))
				cancel()
				reached = len(probe.Calls()) > call

				want := []string{"-1", "-1", "-2"}
				if l.ids() == nil { // the rows of a file that was mended before it loaded were never bad
					same(t, "the quarantine of no load", l.linesOf("q"), nil)
					l.put("in/a.csv", 1)
					want = want[2:]
				} else {
					check(t, l.root.Delete(t.Context(), "in/a.csv"))
				}
				l.put("in/b.csv", 2, -2)
				l.load("in", l.quarantining(copyinto.Options{}))
				l.holds(1, 2)
				same(t, fmt.Sprint("the quarantine after call ", call), l.linesOf("q", "value"), want)
			}
		})
	}
}

func TestAWatchQuarantinesAndWidens(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1)
	done := errors.New("done")
	opts := &copyinto.WatchOptions{Interval: time.Millisecond, Settle: -1, OnLoad: func(res *copyinto.Result) error {
		if !res.Created {
			return done
		}
		l.write("in/b.csv", "id,name\n2.5,x\n3\n")
		return nil
	}, OnError: func(_ storage.Location, err error) error { return err }}
	opts.Quarantine, opts.Widen = l.scope("in/q"), true // whose files are not taken for the source's
	if err := copyinto.Watch(t.Context(), l.scope("t"), csv(t, l.scope("in")), opts); !errors.Is(err, done) {
		t.Fatal(err)
	}
	same(t, "the rows", slices.Concat(l.ids(), l.linesOf("in/q", "record")), []string{"1", "2.5", "3"})
}
