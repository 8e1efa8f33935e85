package copyinto_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/types"
)

func widening() *copyinto.LoadOptions {
	return &copyinto.LoadOptions{Options: copyinto.Options{Widen: true}}
}

func (l lake) typeOf(column int) string {
	return types.TypeName(l.snapshot().Schema().Field(column).Type)
}

func TestWideningAltersNoValue(t *testing.T) {
	for _, c := range []struct {
		first, second, option string
		wider, values         string // or else a part of the refusal
		rewrites              bool
	}{
		{"7", "1.5", "", "double", "1|7 2|1.5", true},
		{"7", "02116", "", "string", "1|7 2|02116", true},
		{"9007199254740993", "1.5", "", "decimal(21,1)", "1|9007199254740993 2|1.5", false},
		{"7", "99999999999999999999999", "", "decimal(23,0)", "1|7 2|99999999999999999999999", false},
		{"9007199254740993", "1e-5", "", "string", "1|9007199254740993 2|1e-5", true},
		{"2024-01-31", "2024-02-01 09:00:00", "timeZone=+02:00", "timestamp", "1|2024-01-30T22:00:00Z 2|2024-02-01T07:00:00Z", true},
		{"1.10", "n/a", "", "", "how their files spelled them", false},
		{"TRUE", "maybe", "", "", "how their files spelled them", false},
		{"2024/01/31", "soon", "", "", "how their files spelled them", false},
		{"1.000", "x", "locale=de-DE", "", "how their files spelled them", false},
	} {
		t.Run(c.first+" then "+strings.ReplaceAll(c.second, "/", ""), func(t *testing.T) {
			l, _, _ := newLake(t)
			options := strings.Fields(c.option)
			l.write("in/a.csv", "id,v\n1,"+c.first+"\n")
			l.load("in", nil, options...)
			l.write("in/b.csv", "id,v\n2,"+c.second+"\n")
			_, err := l.try(t.Context(), "in", nil, options...)
			mentions(t, err, "b.csv, line 2", "--widen")

			res, err := l.try(t.Context(), "in", widening(), options...)
			if c.wider == "" {
				mentions(t, err, "b.csv, line 2", "cannot widen", c.values)
				same(t, "the version", l.snapshot().Version(), 1)
				return
			}
			check(t, err)
			same(t, "the result", fmt.Sprint(res.Version, res.Rows, res.Widened), "2 1 [v]")
			same(t, "the type", l.typeOf(1), c.wider)
			same(t, "the rows", strings.Join(l.linesOf("t"), " "), c.values)
			same(t, "type widening", l.snapshot().Properties()["delta.enableTypeWidening"] == "", c.rewrites)
			same(t, "the mark", types.IsInferred(l.snapshot().Schema().Field(1)), c.wider != "string")
		})
	}
}

func TestWideningLeavesStatedColumnsAndKeepsRules(t *testing.T) {
	l, _, _ := newLake(t)
	l.write("in/a.csv", "id,v\n1,7\n")
	l.load("in", nil)
	must(l.table().AddConstraint(t.Context(), "small", "v < 10"))(t)
	l.write("in/b.csv", "id,v\n2,x\n")
	_, err := l.try(t.Context(), "in", widening())
	mentions(t, err, "cannot widen", "small")
	l.write("in/b.csv", "id,v\n2,10.5\n")
	_, err = l.try(t.Context(), "in", widening())
	mentions(t, err, "small", "10.5")

	stated := widening()
	stated.Schema = columns(t, "id bigint, v bigint")
	l.write("in/b.csv", "id,v\n2,9.5\n")
	_, err = l.try(t.Context(), "in", stated)
	mentions(t, err, `cannot read "9.5" as bigint`)

	trial := widening()
	trial.Validate = &copyinto.ValidateOptions{}
	res := l.load("in", trial)
	mentions(t, fmt.Sprint(res.Notices, res.Validation.Errors, res.Validation.Rows), "widens from bigint to double] [] 1")
	same(t, "the type after a trial", l.typeOf(1), "bigint")
	l.load("in", widening())
	same(t, "the rows", l.linesOf("t"), []string{"1|7", "2|9.5"})
}

func TestWideningWithinJSON(t *testing.T) {
	l, _, _ := newLake(t)
	load := func(opts *copyinto.LoadOptions) *copyinto.Result {
		return must(copyinto.Load(t.Context(), l.scope("t"), must(external.Open(l.scope("in"), "json", nil))(t), opts))(t)
	}
	l.write("in/a.json", `{"a b":1,"s":{"n":[1,2],"ok":true}}`+"\n{}\n")
	load(nil)
	l.write("in/b.json", `{"a b":"2","s":{"n":[2.5],"ok":"no","more":1}}`+"\n")
	opts := widening()
	opts.MergeSchema = true
	same(t, "the widened columns", len(load(opts).Widened), 3)
	same(t, "the types", l.typeOf(0)+" "+l.typeOf(1), "string struct<n:array<double>,ok:string,more:bigint>")
	same(t, "the rows", l.linesOf("t"), []string{"(null)|(null)", `1|{"more":null,"n":[1,2],"ok":"true"}`, `2|{"more":1,"n":[2.5],"ok":"no"}`})
}

func TestWideningThroughASelectList(t *testing.T) {
	l, _, _ := newLake(t)
	opts := widening()
	opts.Select = "id, v AS amount, w, trim(w) AS text"
	l.write("in/a.csv", "id,v,w\n1,7,8\n")
	l.load("in", opts)
	l.write("in/b.csv", "id,v,w\n2,1.5,08\n")
	l.load("in", opts)
	same(t, "the rows", l.linesOf("t"), []string{"1|7|8|8", "2|1.5|08|08"})
}

func TestWideningBesideQuarantineAndReplace(t *testing.T) {
	l, _, _ := newLake(t)
	opts := l.quarantining(copyinto.Options{Widen: true, OnChanged: copyinto.ReplaceChanged})
	opts.PartitionBy = []string{"part"}
	opts.Properties = map[string]string{"delta.enableDeletionVectors": "true", "delta.enableRowTracking": "true"}
	l.write("in/a.csv", "id,n,price,part\n1,1,1.5,1\n")
	l.write("in/b.csv", "id,n,price,part\n2,2,2.5,1\n3,3,3.5,1\n")
	l.load("in", opts)
	must(l.table().Delete(t.Context(), "id = 3"))(t)
	l.write("in/a.csv", "id,n,price,part\n1,1.25,1.5,one\njunk,4,junk,1\n")
	res := l.load("in", opts)
	same(t, "the result", fmt.Sprint(res.Widened, res.Rows, res.RowsRemoved, res.RowsQuarantined), "[n part] 1 1 1")
	mentions(t, res.Notices, "price, which cannot widen")
	same(t, "the rows", l.linesOf("t", "id", "n", "price", "part"), []string{"1|1.25|1.5|one", "2|2|2.5|1"})
	same(t, "the quarantine", l.linesOf("q", "record"), []string{"junk,4,junk,1"})
}

func TestRacingLoadsStartOverOnAWiderColumn(t *testing.T) {
	for range 5 {
		l, _, _ := newLake(t)
		l.write("in/first.csv", "id,v\n0,0\n")
		l.load("in", nil)
		var racers sync.WaitGroup
		for i, v := range []string{"1", "2.5", "3", "4.5", "5"} {
			name := fmt.Sprintf("%d.csv", i)
			l.write("in/"+name, fmt.Sprintf("id,v\n%d,%s\n", i+1, v))
			racers.Go(func() {
				if _, err := l.try(t.Context(), "in", &copyinto.LoadOptions{Options: copyinto.Options{Widen: i%2 == 1, Files: []string{name}}}); err != nil {
					t.Error(err)
				}
			})
		}
		racers.Wait()
		same(t, "the rows", l.linesOf("t", "v"), []string{"0", "1", "2.5", "3", "4.5", "5"})
		earlier := must(l.table().SnapshotAt(t.Context(), 1))(t)
		scan := must(earlier.Scan(t.Context(), &delta.ScanOptions{Columns: []string{"v"}}))(t)
		same(t, "an earlier version", scan.Next() && types.TypeName(scan.Schema().Field(0).Type) == "bigint", true)
		scan.Release()
	}
}

func TestTheChangeFeedDoesNotMisreadARewrittenColumn(t *testing.T) {
	for _, mapping := range []string{"none", "name"} {
		l, _, _ := newLake(t)
		opts := widening()
		opts.Properties = map[string]string{"delta.enableChangeDataFeed": "true", "delta.columnMapping.mode": mapping}
		l.write("in/a.csv", "id,v\n1,7\n")
		l.load("in", opts)
		l.write("in/b.csv", "id,v\n2,1.5\n")
		l.load("in", opts)
		changes, err := l.table().Changes(t.Context(), 2, 2, nil)
		if err == nil {
			same(t, "a batch", changes.Next(), false)
			err = changes.Err()
			changes.Release()
		}
		mentions(t, err, "the rows that it removed cannot be shown")
		same(t, "the rows", l.linesOf("t"), []string{"1|7", "2|1.5"})
	}
}
