package copyinto_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
)

func (l lake) putParquet(name, ddl, rows string) {
	var out bytes.Buffer
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns(l, ddl), strings.NewReader(rows))
	check(l, err)
	w := must(pqwrite.NewWriter(&out, batch.Schema(), nil))(l)
	check(l, w.Write(batch))
	must(w.Close())(l)
	l.write(name, out.String())
}

func (l lake) loadParquet(opts copyinto.Options) error {
	src, err := external.Open(l.scope("in"), "parquet", nil)
	_, loadErr := copyinto.Load(l.Context(), l.scope("t"), src, &copyinto.LoadOptions{Options: opts})
	return errors.Join(err, loadErr)
}

func TestSelectSeesTypesThatFitAllFilesAndNoOtherColumns(t *testing.T) {
	for list, want := range map[string][]string{
		"CAST(n AS double) AS id": {"1", "2.5"},
		"CAST(n AS int) AS id":    {"1", "2"},
		"late AS id":              {"(null)", "7"},
		"5 AS id":                 {"5", "5"},
	} {
		l, _, _ := newLake(t)
		l.putParquet("in/k=1/a", "n bigint, x string", `[{"n":1,"x":"a"}]`)
		l.putParquet("in/k=1/b", "n double, x date, late int, k int", `[{"n":2.5,"x":"2024-01-31","late":7,"k":2}]`)
		mentions(t, l.loadParquet(copyinto.Options{Select: "*"}), "k=1/b")
		check(t, l.loadParquet(copyinto.Options{Select: list}))
		same(t, list, l.ids(), want)
	}
}

func TestVoidTakesATypeUnderMergeSchema(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("first", 1)
	l.load("first", &copyinto.LoadOptions{Options: copyinto.Options{Select: "name, NULL AS id"}})
	l.putParquet("in/a", "id string", `[{"id":"a"}]`)
	mentions(t, l.loadParquet(copyinto.Options{}), "void", "mergeSchema")
	check(t, l.loadParquet(copyinto.Options{MergeSchema: true}))
	same(t, "ids", l.ids(), []string{"(null)", "a"})
}

func TestSelectSeesFoldersAboveTheSource(t *testing.T) {
	for list, want := range map[string]int{"": 7, "*": 7, "name, id + 1 AS id": 8, "*, 9 AS id": 9} {
		l, _, _ := newLake(t)
		l.write("in/id=7/a", "name\nAnn\n")
		l.load("in/id=7", &copyinto.LoadOptions{Schema: columns(t, "id int, name string"), Options: copyinto.Options{Select: list}})
		l.holds(want)
	}
}
