package copyinto_test

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
)

var merging = copyinto.Options{MergeSchema: true}

func TestMergeSchemaAddsColumnsAndChangesNoType(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("id int", &delta.CreateOptions{Properties: map[string]string{"delta.enableTypeWidening": "true"}})
	l.write("in/a.csv", "ID,score\n007,1.5\n")
	l.refuses(copyinto.Options{}, nil, `"score"`, "mergeSchema", "column list")
	res := l.load("in", with(merging))
	same(t, "the version", res.Version, 1)
	same(t, "the new columns", res.NewColumns, []string{"score"})
	same(t, "the columns", l.ddl(), "id int, score double")

	l.write("in/b.csv", "")
	l.load("in", with(merging))
	l.write("in/c.csv", "id,more\n3000000000,x\n")
	l.refuses(merging, nil, "c.csv", "as int")
	l.load("in", with(copyinto.Options{MergeSchema: true, Select: "2 AS id, more"}))
	l.has("2|(null)|x", "7|1.5|(null)")
}

func TestMergeSchemaAddsNestedFields(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("id int, items array<struct<a:int>>", nil)
	l.write("in/a.json", `{"id":1,"items":[{"a":1,"b":"x"}]}`)
	src := must(external.Open(l.scope("in"), "json", nil))(t)
	res := must(copyinto.Run(t.Context(), l.table(), src, &merging))(t)
	same(t, "the new columns", res.NewColumns, []string{"items.element.b"})
	l.has(`1|[{"a":1,"b":"x"}]`)
}

func TestTargetWithoutColumns(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("", nil)
	l.write("in/a.csv", "id,unit price\n1,2\n")
	l.refuses(copyinto.Options{}, nil, "no columns yet", "mergeSchema")
	res := l.load("in", with(merging))
	mentions(t, res.Notices, "column mapping")
	same(t, "the version", res.Version, 1)
	l.has("1|2")
}

func TestNewColumnTurnsOnMapping(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1)
	l.load("in", nil)
	l.write("in/b.csv", "id,unit price\nbad,2\n")
	l.refuses(merging, nil, `"bad"`)
	l.write("in/b.csv", "id,unit price\n2,3\n")
	notices := l.load("in", with(merging)).Notices
	same(t, "the number of notices", len(notices), 1)
	mentions(t, notices, "column mapping")
	l.has("1|n1|(null)", "2|(null)|3")
}

func TestGivenSchemaMayEvolve(t *testing.T) {
	l, _, _ := newLake(t)
	opts := &copyinto.LoadOptions{Options: merging, Schema: columns(t, "id int")}
	for id := range 2 {
		l.put(fmt.Sprintf("in/%d.csv", id), id)
		l.load("in", opts)
	}
	same(t, "the columns", l.ddl(), "id int, name string")
	l.holds(0, 1)
}

func TestEvolvingLoadsRace(t *testing.T) {
	for _, exists := range []bool{true, false} {
		for range 10 {
			l, _, _ := newLake(t)
			if exists {
				l.create("id bigint", nil)
			}
			for id := range 4 {
				l.write(fmt.Sprintf("in/%d.csv", id), fmt.Sprintf("id,c%d\n%d,x\n", id, id))
			}
			var group errgroup.Group
			for _, source := range []string{"in/0.csv", "in/1.csv", "in/2.csv", "in/0.csv", "in", "in"} {
				group.Go(func() error {
					_, err := l.try(t.Context(), source, with(merging), "mergeSchema=true")
					return err
				})
			}
			check(t, group.Wait())
			l.holds(0, 1, 2, 3)
			same(t, "the number of columns", l.snapshot().Schema().NumFields(), 5)
		}
	}
}
