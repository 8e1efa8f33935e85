package delta_test

import (
	"strings"
	"testing"

	"github.com/levee/levee/delta"
)

func TestCharsCompareAsInSpark(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id int, c char(3), wide char(5), s string, p char(2)", &delta.CreateOptions{
		PartitionBy: []string{"p"}, Constraints: map[string]string{"known": "p IN ('x', 'y')"},
	})
	appendRows(t, table, `{"id":1,"c":"é","wide":"é","s":"é","p":"x"},{"id":2,"c":"b","wide":"bb","s":"b  ","p":"y"}`)
	for where, want := range map[string]string{
		"c = 'é'": "1", "'é' = c": "1", "c = 'é      '": "1", "c <> 'é'": "2", "c <=> 'b'": "2", "c > 'b'": "1", "c <= 'b'": "2",
		"c IN ('b', 'longer', NULL)": "2", "c NOT IN ('b')": "1", "c BETWEEN 'a' AND 'b'": "2", "CASE c WHEN 'b' THEN true END": "2",
		"c = wide": "1", "c IN (wide, p)": "1", "p = 'y'": "2", "c = lower('B')": "2",
		"c = s": "2", "CAST(c AS string) = 'b'": "", "lower(c) = 'b'": "", "c LIKE 'b'": "", "s = 'b'": "",
	} {
		lines, _ := scanWhere(t, latest(t, table), where, "id")
		if got := strings.Trim(strings.Join(lines, ""), `{}"id:`); got != want {
			t.Errorf("%s: got %v, want %s", where, lines, want)
		}
	}
	if _, report := scanWhere(t, latest(t, table), "c = 'b'"); report.FilesSkippedByStats != 1 {
		t.Errorf("%+v, want a file skipped", report)
	}
	source := readerOf(t, batchOf(t, ok(delta.ParseSchema("k char(7)"))(t), `{"k":"b"}`))
	ok(table.Merge(t.Context(), source, "c = k", []delta.MergeClause{delta.WhenMatched().Update(delta.Set("id", "3"))}, nil))(t)
	ok(table.Delete(t.Context(), "c <> ?", "b"))(t)
	wantRows(t, latest(t, table), &delta.ScanOptions{Columns: []string{"id"}}, `{"id":3}`)
}

func TestCharsThatAnotherWriterDidNotPad(t *testing.T) {
	h := newHandLog(t, "c char(3)", nil)
	add := h.file(`{"c":"a"},{"c":"a\t"}`)
	add.Stats = `{"numRecords":2,"minValues":{"c":"a"},"maxValues":{"c":"a\t"}}`
	h.add(add)
	wantRows(t, h.latest(), &delta.ScanOptions{Where: "c = 'a'"}, `{"c":"a"}`)
}
