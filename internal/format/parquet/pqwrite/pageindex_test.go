package pqwrite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/levee/levee/internal/arrow/arrays"
)

// indexOf gives the page index of a chunk, as arrow-go reads it. Either part may be nil.
func indexOf(r *file.Reader, group, column int) (metadata.ColumnIndex, []*metadata.PageLocation) {
	if must(r.MetaData().RowGroup(group).ColumnChunk(column)).GetOffsetIndexLocation() == nil {
		return nil, nil
	}
	indexes := must(r.GetPageIndexReader().RowGroup(group))
	return must(indexes.GetColumnIndex(column)), must(indexes.GetOffsetIndex(column)).GetPageLocations()
}

// checkPageIndex holds the index against the pages.
func checkPageIndex(t *testing.T, data []byte) {
	t.Helper()
	r := open(data)
	for g := range r.NumRowGroups() {
		for c := range r.MetaData().Schema.NumColumns() {
			switch values := must(r.RowGroup(g).Column(c)).(type) {
			case *file.BooleanColumnChunkReader:
				checkChunkIndex(t, r, g, c, values.ReadBatch, func(a, b bool) int { return arrays.Compare(a, b) })
			case *file.Int32ColumnChunkReader:
				checkChunkIndex(t, r, g, c, values.ReadBatch, cmp.Compare)
			case *file.Int64ColumnChunkReader:
				checkChunkIndex(t, r, g, c, values.ReadBatch, cmp.Compare)
			case *file.Float32ColumnChunkReader:
				checkChunkIndex(t, r, g, c, values.ReadBatch, cmp.Compare)
			case *file.Float64ColumnChunkReader:
				checkChunkIndex(t, r, g, c, values.ReadBatch, cmp.Compare)
			case *file.ByteArrayColumnChunkReader:
				checkChunkIndex(t, r, g, c, values.ReadBatch, func(a, b parquet.ByteArray) int { return bytes.Compare(a, b) })
			case *file.FixedLenByteArrayColumnChunkReader:
				checkChunkIndex(t, r, g, c, values.ReadBatch, func(a, b parquet.FixedLenByteArray) int { return compareSigned(a, b) })
			}
		}
	}
}

func compareSigned(a, b []byte) int {
	return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b))
}

func checkChunkIndex[T parquet.ColumnTypes](t *testing.T, r *file.Reader, g, c int, read func(int64, []T, []int16, []int16) (int64, int, error), compare func(a, b T) int) {
	t.Helper()
	index, locations := indexOf(r, g, c)
	meta, pages := must(r.MetaData().RowGroup(g).ColumnChunk(c)), must(r.RowGroup(g).GetColumnPageReader(c))
	offset, row, end := meta.DataPageOffset(), int64(0), meta.DataPageOffset()+meta.TotalCompressedSize()
	if meta.HasDictionaryPage() {
		end = meta.DictionaryPageOffset() + meta.TotalCompressedSize()
		pages.Next()
	}
	for i, at := range locations {
		if !pages.Next() || at.Offset != offset || at.FirstRowIndex != row {
			t.Fatalf("column %d, page %d: the index has %v, want byte %d and row %d", c, i, at, offset, row)
		}
		entries := int64(pages.Page().NumValues())
		values, rep := make([]T, entries), make([]int16, entries)
		_, n, err := read(entries, values, make([]int16, entries), rep)
		offset, row = offset+int64(at.CompressedPageSize), row+int64(len(slices.DeleteFunc(rep, func(level int16) bool { return level > 0 })))
		if index == nil {
			continue
		}
		if err != nil || index.GetNullCounts()[i] != entries-int64(n) || index.GetNullPages()[i] != (n == 0) {
			t.Fatalf("column %d, page %d: %d of %d entries have values, and the index has %d nulls (%v)", c, i, n, entries, index.GetNullCounts()[i], err)
		}
		typed := index.(*metadata.TypedColumnIndex[T])
		for _, v := range values[:n] {
			if low, high := typed.MinValues()[i], typed.MaxValues()[i]; compare(v, low) < 0 || compare(v, high) > 0 {
				t.Fatalf("column %d, page %d: %v is outside the bounds %v and %v", c, i, v, low, high)
			}
		}
	}
	if locations != nil && (row != r.RowGroup(g).NumRows() || offset != end) {
		t.Fatalf("column %d: the index ends at byte %d and row %d, before the chunk", c, offset, row)
	}
}

func TestPagesOfSortedKeysDoNotOverlap(t *testing.T) {
	var columns []series
	for _, run := range []int{1, 100, 40_000} {
		columns = append(columns,
			series{int64Type, func(row int) any { return -row / run }},
			series{decimal(30, 0), func(row int) any { return row / run }},
			series{stringType, func(row int) any { return fmt.Sprintf("key%07d", row/run) }})
	}
	data := roundTrip(t, nil, buildBatches(130_000, 5000, columns...)...)
	descending := func(a, b []byte) int {
		return cmp.Compare(cast[int64](bytes.Clone(b))[0], cast[int64](bytes.Clone(a))[0])
	}
	for c := range columns {
		index, pages := indexOf(open(data), 0, c)
		if len(pages) < 4 {
			t.Errorf("column %d has %d pages", c, len(pages))
		}
		first, last, compare := index.GetMinValues(), index.GetMaxValues(), bytes.Compare
		if columns[c].typ == int64Type {
			first, last, compare = last, first, descending
		}
		for i := 3; i < len(pages); i++ {
			if compare(first[i], last[i-1]) < 0 {
				t.Errorf("column %d: pages %d and %d overlap", c, i-1, i)
			}
		}
	}
}

func TestWideRepeatedCellsBoundPagesAndRowGroups(t *testing.T) {
	const cell, rows = 100_000, 50
	batch := buildBatches(rows, rows, series{stringType, func(int) any { return strings.Repeat("x", cell) }})[0]
	var batches []arrow.RecordBatch
	for range maxRowGroupWeight/(cell*rows) + 2 {
		batches = append(batches, batch)
	}
	data, _ := writeFile(t, nil, batches...)
	r := open(data)
	if _, pages := indexOf(r, 0, 0); r.NumRowGroups() != 2 || pages[1].FirstRowIndex*cell > maxPageWeight+cell {
		t.Errorf("got %d row groups, and %d rows in the first page", r.NumRowGroups(), pages[1].FirstRowIndex)
	}
}

func TestRowGroupsOfSeveralEncodersShareAFile(t *testing.T) {
	batches := buildBatches(90_000, 30_000, eventColumns(newGenerator(0))...)
	scratch := must(os.Create(filepath.Join(t.TempDir(), "scratch")))
	defer func() { _ = scratch.Close() }()
	var data bytes.Buffer
	f := NewFile(&data)
	for i, batch := range batches {
		e := must(NewEncoder(batch.Schema(), nil, func(g *RowGroup) error {
			if i == 1 && ((&Spool{File: scratch}).Take(g) != nil || g.Memory() != 0) {
				t.Error("the row group did not leave memory")
			}
			return f.Append(g)
		}))
		if err := errors.Join(e.Write(batch), e.Flush()); err != nil {
			t.Fatal(err)
		}
	}
	if id := must(f.Close()).Columns[0]; id.Min != int64(0) || id.Max != int64(89_999) {
		t.Errorf("the summary has %+v", id)
	}
	checkPageIndex(t, data.Bytes())
	if !array.TableEqual(readTable(t, data.Bytes()), readTable(t, roundTrip(t, nil, batches...))) {
		t.Error("the file has other rows than one Writer's")
	}
}
