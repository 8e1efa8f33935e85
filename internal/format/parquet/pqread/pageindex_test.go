package pqread

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// indexedFile has a column of doubles in three pages of two rows: 1 2, 3 NaN and null null.
func indexedFile(t *testing.T, edit func(*offsetIndex, *columnIndex, *statistics)) *File {
	number := func(v float64) string { return string(plainBytes(format.Double, v)) }
	data, offsets := []byte(magic), offsetIndex{}
	for i, page := range []rawField{
		leaf(optional, "c", format.Double, 1.0, 2.0).levels("", "11"),
		leaf(optional, "c", format.Double, 3.0, math.NaN()).levels("", "11"),
		leaf(optional, "c", format.Double).levels("", "00"),
	} {
		alone := build(page)
		offsets.Pages = append(offsets.Pages, pageLocation{Offset: int64(len(data)), FirstRow: int64(2 * i)})
		data = append(data, alone[len(magic):open(t, alone).dataEnd]...)
	}
	meta := open(t, build(leaf(optional, "c", format.Double).levels("", "000000"))).footer
	meta.ColumnOrders = []columnOrder{{TypeDefined: thrift.New(struct{}{})}}
	chunk := &meta.RowGroups[0].Columns[0]
	chunk.Meta.Size = int64(len(data) - len(magic))
	chunk.Meta.Stats = statistics{Min: thrift.New(number(1)), Max: thrift.New(number(3)), Nulls: thrift.New(int64(2))}
	bounds := columnIndex{
		NullPages: []bool{false, false, true}, Nulls: []int64{0, 0, 2},
		Min: []string{number(1), number(3), ""}, Max: []string{number(2), number(3), ""},
	}
	edit(&offsets, &bounds, &chunk.Meta.Stats)
	add := func(v any) (int64, int32) {
		encoded := must(thrift.Marshal(new(thrift.CompactProtocol), v))
		data = append(data, encoded...)
		return int64(len(data) - len(encoded)), int32(len(encoded))
	}
	chunk.OffsetIndexOffset, chunk.OffsetIndexLength = add(&offsets)
	chunk.ColumnIndexOffset, chunk.ColumnIndexLength = add(&bounds)
	return open(t, withFooter(data, must(thrift.Marshal(new(thrift.CompactProtocol), &meta))))
}

func TestWhichPageStatisticsAreTrusted(t *testing.T) {
	const whole, nulls = "{1 <nil> 2} 6", "{<nil> <nil> 2} 2"
	s := ddl("c double")
	for name, c := range map[string]struct {
		edit func(*offsetIndex, *columnIndex, *statistics)
		seen []string // after those of the row group
	}{
		"NaNs not counted": {func(*offsetIndex, *columnIndex, *statistics) {}, []string{"{1 <nil> 0} 2", "{3 <nil> 0} 2", nulls}},
		"NaNs counted": {
			func(_ *offsetIndex, i *columnIndex, _ *statistics) { i.NaNs = []int64{0, 1, 0} },
			[]string{"{1 2 0} 2", "{3 <nil> 0} 2", nulls},
		},
		"a null page that has values": {
			func(_ *offsetIndex, i *columnIndex, _ *statistics) { i.NullPages[1] = true },
			[]string{"{1 <nil> 0} 2", "{<nil> <nil> -1} 2", nulls},
		},
		"no null counts": {
			func(_ *offsetIndex, i *columnIndex, _ *statistics) { i.Nulls = nil },
			[]string{"{1 <nil> -1} 2", "{3 <nil> -1} 2", "{<nil> <nil> -1} 2"},
		},
		"no bounds for the chunk": {func(_ *offsetIndex, _ *columnIndex, s *statistics) { s.Min.Valid = false }, []string{"{<nil> <nil> 2} 6"}},
		"a page too few":          {func(_ *offsetIndex, i *columnIndex, _ *statistics) { i.Max = i.Max[1:] }, []string{whole}},
		"a row beyond the group":  {func(o *offsetIndex, _ *columnIndex, _ *statistics) { o.Pages[2].FirstRow = 6 }, []string{whole}},
		"pages out of order":      {func(o *offsetIndex, _ *columnIndex, _ *statistics) { o.Pages[2].Offset = 4 }, []string{whole}},
	} {
		var seen []string
		filter := &Filter{Schema: s, MayMatch: func(stats StatsFunc) bool {
			bounds, rows := stats([]string{"c"})
			seen = append(seen, fmt.Sprint(bounds, rows))
			return true
		}}
		rows := placedRows(t, must(indexedFile(t, c.edit).Cursor(s, &ReadOptions{Filter: filter})), s)
		if len(rows) != 6 || !slices.Equal(seen[1:], c.seen) {
			t.Errorf("%s: %d rows after %q", name, len(rows), seen[1:])
		}
	}
}

func TestOffsetIndexThatMiscountsRowsIsRefused(t *testing.T) {
	f := indexedFile(t, func(o *offsetIndex, _ *columnIndex, _ *statistics) { o.Pages[1].FirstRow = 3 })
	_, err := must(f.Cursor(ddl("c double"), &ReadOptions{FromRow: 3})).Next(t.Context())
	expectError(t, err, ErrCorrupt, "offset index")
}

func TestOffsetIndexThatMiscountsListsMovesNoRow(t *testing.T) {
	all := largeValues(1000, 8, 1)
	good := writeArrow(t, all, parquet.WithPageIndexEnabled(true), parquet.WithDictionaryDefault(false), parquet.WithBatchSize(200), parquet.WithDataPageSize(1))
	f := open(t, good)
	place := f.offsetIndexOf(f.chunk(0, f.leaves[2]))
	for _, page := range []int{3, 9} {
		for _, shift := range []int64{-1, 0, 1} {
			var index offsetIndex
			data := slices.Clone(good)
			must(decodeThrift(data[place.start:], &index))
			row := index.Pages[page].FirstRow + 5
			index.Pages[page].FirstRow += shift
			copy(data[place.start:], must(thrift.Marshal(new(thrift.CompactProtocol), &index)))
			got := placedRows(t, must(open(t, data).Cursor(all.Schema(), &ReadOptions{FromRow: row, ToRow: row + 1})), all.Schema())
			if want := fmt.Sprint(row, " ", cellsAt(all.Columns(), int(row))); !slices.Equal(got, []string{want}) {
				t.Errorf("page %d moved by %d: got %q, want %q", page, shift, got, want)
			}
		}
	}
}
