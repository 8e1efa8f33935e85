package delta_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/delta"
)

func wantBadRow(t *testing.T, err error, row int64, column string) {
	t.Helper()
	if bad, is := errors.AsType[*delta.RowError](err); !is || bad.Row != row || bad.Column != column {
		t.Errorf("got %#v in %v, want row %d and column %q", bad, err, row, column)
	}
}

func TestABadRowIsNamedOnEveryPath(t *testing.T) {
	type event struct {
		ID    int64
		Size  *int64
		Code  string
		Shard string
		Tags  []struct{ Text string }
	}
	const columns, rows, badRow = "id bigint, size tinyint not null, code varchar(2), shard string not null, tags array<struct<text: string>>", 8300, 8200
	for name, c := range map[string]struct {
		column string
		rule   bool
		spoil  func(*event)
	}{
		"UTF-8":        {"code", false, func(e *event) { e.Code = "\xff" }},
		"nested UTF-8": {"tags.element.text", false, func(e *event) { e.Tags = []struct{ Text string }{{"a"}, {"\xff"}} }},
		"overflow":     {"size", false, func(e *event) { e.Size = new(int64(300)) }},
		"partition":    {"shard", false, func(e *event) { e.Shard = "" }},
		"null":         {"size", true, func(e *event) { e.Size = nil }},
		"length":       {"code", true, func(e *event) { e.Code = "abc" }},
		"check":        {"size", true, func(e *event) { e.Size = new(int64(-1)) }},
	} {
		events := make([]event, rows)
		for i := range events {
			events[i] = event{ID: int64(i), Size: new(int64(1)), Shard: "a"}
		}
		c.spoil(&events[badRow-1])
		asArrow := ok(delta.ParseSchema("id bigint, size bigint, code string, shard string, tags array<struct<text: string>>"))(t)
		t.Run(name, func(t *testing.T) {
			eachWritePath(t, func(t *testing.T, write writePath) {
				table := ruledTable(t, columns, &delta.CreateOptions{PartitionBy: []string{"shard"}, Constraints: map[string]string{"positive": "size > 0"}})
				for _, matches := range []bool{false, true} {
					for _, given := range []*arrow.Schema{nil, asArrow} {
						reader := ok(delta.EncodeRows(delta.RowsOf(events), given))(t)
						err := write(t, table, reader, delta.WriteOptions{})
						reader.Release()
						if wantBadRow(t, err, badRow, c.column); errors.Is(err, delta.ErrConstraint) != c.rule {
							t.Errorf("%v is of the wrong kind", err)
						}
					}
					if !matches { // so that a merge updates the row
						appendRows(t, table, `{"id":8199,"size":1,"shard":"a"}`)
					}
				}
			})
		})
	}
}

func TestOnlyARowThatIsBadIsBlamed(t *testing.T) {
	table := ruledTable(t, "n tinyint", nil)
	for _, columns := range []string{"n string", "m int"} {
		if err := appendSome(t, table, columns, `{}`); err == nil || errors.As(err, new(*delta.RowError)) {
			t.Errorf("the columns %s give %v", columns, err)
		}
	}
	coded := func(indexes ...int8) array.RecordReader {
		kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.PrimitiveTypes.Int64}
		codes, entries := array.NewInt8Builder(memory.DefaultAllocator), array.NewInt64Builder(memory.DefaultAllocator)
		codes.AppendValues(indexes, nil)
		entries.AppendValues([]int64{300, 7}, nil)
		column := array.NewDictionaryArray(kind, codes.NewArray(), entries.NewArray())
		return readerOf(t, array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "n", Type: kind}}, nil), []arrow.Array{column}, int64(len(indexes))))
	}
	wantBadRow(t, errorOf(table.Append(t.Context(), coded(1, 1, 0, 0), nil)), 3, "n")
	ok(table.Append(t.Context(), coded(1, 1), nil))(t)
	if got := ok(scanStructs[struct{ N int }](t, table, nil))(t); !slices.Equal(got, []struct{ N int }{{7}, {7}}) {
		t.Errorf("got %v", got)
	}
	wantBadRow(t, errorOf(structsOf(delta.DecodeRows[struct{ N int }](ruledRows(t, "n int", `{"n":1},{}`)))), 2, "n")
}
