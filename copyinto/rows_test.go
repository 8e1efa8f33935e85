package copyinto_test

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/types"
)

func with(opts copyinto.Options) *copyinto.LoadOptions { return &copyinto.LoadOptions{Options: opts} }

func (l lake) create(ddl string, opts *delta.CreateOptions) {
	l.Helper()
	table := arrow.NewSchema(nil, nil)
	if ddl != "" {
		table = columns(l, ddl)
	}
	must(delta.Create(l.Context(), l.scope("t"), table, opts))(l)
}

func (l lake) ddl() string {
	return strings.Trim(must(types.FromArrow(l.snapshot().Schema()))(l).DDL(), "()")
}

func rowText(batch arrow.RecordBatch) (rows []string) {
	for i := range int(batch.NumRows()) {
		var cells []string
		for _, column := range batch.Columns() {
			cells = append(cells, strings.Clone(column.ValueStr(i)))
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows
}

// has checks the table's rows, which are given sorted.
func (l lake) has(want ...string) {
	l.Helper()
	scan := must(l.snapshot().Scan(l.Context(), nil))(l)
	defer scan.Release()
	var rows []string
	for scan.Next() {
		rows = append(rows, rowText(scan.RecordBatch())...)
	}
	check(l, scan.Err())
	slices.Sort(rows)
	same(l, "the table's rows", rows, want)
}

// refuses checks that a load of in/ fails with some words, and changes no file of the table.
func (l lake) refuses(opts copyinto.Options, options []string, words ...string) {
	l.Helper()
	before := l.stored("")
	_, err := l.try(l.Context(), "in", with(opts), options...)
	if err == nil {
		l.Fatalf("%+v was accepted", opts)
	}
	mentions(l, err, words...)
	same(l, "the table's files", l.stored(""), before)
}

var headerless = []string{"header=false"}
