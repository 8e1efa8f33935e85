package pqwrite

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
)

func schemaOf(types ...arrow.DataType) *arrow.Schema {
	fields := make([]arrow.Field, len(types))
	for i, t := range types {
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: t, Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

func columnFromJSON(t arrow.DataType, text string) arrow.RecordBatch {
	a, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(text))
	return array.NewRecordBatch(schemaOf(t), []arrow.Array{must(a, err)}, int64(a.Len()))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestNullEmptyAndZeroStayDistinct(t *testing.T) {
	roundTrip(t, nil, columnFromJSON(arrow.ListOf(arrow.ListOf(stringType)), `[null, [], [null], [[]], [[null]], [[""]], [[""], [], null]]`))
	roundTrip(t, nil, columnFromJSON(arrow.MapOf(stringType, int64Type), `[null, [], [{"key": "", "value": null}], [{"key": "", "value": 0}]]`))
}

func TestRefusedSchemas(t *testing.T) {
	void := arrow.Field{Name: "v", Type: arrow.Null, Nullable: true}
	deep := int64Type
	for range 128 {
		deep = arrow.ListOf(deep)
	}
	for text, typ := range map[string]arrow.DataType{
		`"c0": the type uint8 cannot be written`: arrow.PrimitiveTypes.Uint8,
		"timestamp[ns, tz=UTC] cannot":           arrow.FixedWidthTypes.Timestamp_ns,
		"a column that is not void":              arrow.Null,
		"a struct needs a field":                 arrow.StructOf(void),
		`"c0.list": a list or map cannot hold`:   arrow.ListOf(arrow.Null),
		`element": a list or map cannot hold`:    arrow.ListOf(arrow.StructOf(void, arrow.Field{Name: "n", Type: int64Type})),
		"more than 255 levels":                   deep,
	} {
		_, err := NewWriter(io.Discard, schemaOf(typ), nil)
		wantError(t, err, text)
	}
	_, err := NewWriter(io.Discard, schemaOf(int64Type), &Options{Codec: "lzo"})
	wantError(t, err, `unknown codec "lzo"`)
}

func TestRefusedBatchesSpoilTheFile(t *testing.T) {
	overflowing := func(precision int32, v int) arrow.RecordBatch {
		return buildBatches(1, 1, series{decimal(precision, 0), func(int) any { return v }})[0]
	}
	for _, c := range []struct {
		typ   arrow.DataType
		batch arrow.RecordBatch
		text  string
	}{
		{int64Type, columnFromJSON(int64Type, `[1, null]`), `column "id": a null`},
		{arrow.ListOfNonNullable(int64Type), columnFromJSON(arrow.ListOf(int64Type), `[[1, null]]`), `column "id.list.element": a null`},
		{int64Type, columnFromJSON(stringType, `["1"]`), `column "id": the batch holds utf8`},
		{decimal(5, 1), columnFromJSON(decimal(5, 2), `["1"]`), "the batch holds decimal(5, 2)"},
		{int64Type, newGenerator(0).batch(schemaOf(int64Type, int64Type), 1), "has 2 columns"},
		{decimal(2, 0), overflowing(2, -100), `column "id": -100 does not fit decimal(2,0)`},
		{decimal(9, 0), overflowing(9, 1<<32), "4294967296 does not fit"},
	} {
		w := must(NewWriter(io.Discard, arrow.NewSchema([]arrow.Field{{Name: "id", Type: c.typ}}, nil), nil))
		wantError(t, w.Write(c.batch), c.text)
		_, err := w.Close()
		wantError(t, err, c.text)
	}
}

func TestVoidIsLeftOutAndFieldIDsAreKept(t *testing.T) {
	id := func(id string) arrow.Metadata { return arrow.NewMetadata([]string{fieldIDKey}, []string{id}) }
	void := arrow.Field{Name: "void", Type: arrow.Null, Nullable: true}
	s := arrow.NewSchema([]arrow.Field{
		void, {Name: "s", Type: arrow.StructOf(void, arrow.Field{Name: "n", Type: int64Type, Metadata: id("0")}), Metadata: id("7")},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, s, strings.NewReader(`[{"void": null, "s": {"void": null, "n": 5}}]`))
	data, _ := writeFile(t, nil, must(batch, err))
	stored := open(data).MetaData().Schema
	if n := stored.Column(0); stored.NumColumns() != 1 || n.Path() != "s.n" || n.SchemaNode().FieldID() != 0 || stored.Root().Field(0).FieldID() != 7 {
		t.Errorf("stored the schema %v", stored)
	}
	if got := valuesIn(readTable(t, data).Column(0).Data().Chunks()...); !sameValue(got, []any{[]any{int64(5)}}) {
		t.Errorf("read %v", got)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func TestEveryFailedWriteIsReported(t *testing.T) {
	batch := buildBatches(100_000, 100_000, newGenerator(0).integers(int64Type, 0, math.MaxInt32))[0]
	for failAt := 0; ; failAt++ {
		calls := 0
		w := must(NewWriter(writerFunc(func(b []byte) (int, error) {
			if calls++; calls == failAt+1 {
				return 0, io.ErrClosedPipe
			}
			return len(b), nil
		}), batch.Schema(), nil))
		_ = errors.Join(w.Write(batch), w.Flush()) // Close repeats them
		_, err := w.Close()
		if calls <= failAt {
			if err != nil || calls > 6 {
				t.Errorf("made %d writes and got the error %v, want a few and none", calls, err)
			}
			return
		}
		if !errors.Is(err, io.ErrClosedPipe) || calls != failAt+1 {
			t.Errorf("write %d of %d failed, and Close returned %v", failAt+1, calls, err)
		}
	}
}

// eachPage visits the pages of a column in the first row group.
func eachPage(data []byte, column int, visit func(file.Page)) {
	for pages := must(open(data).RowGroup(0).GetColumnPageReader(column)); pages.Next(); {
		visit(pages.Page())
	}
}

func TestOneLargeBatchIsCutUp(t *testing.T) {
	g := newGenerator(0)
	batch := buildBatches(3000, 3000, g.sentences(200, 400))[0]
	data := roundTrip(t, &Options{Codec: "uncompressed", RowGroupBytes: 2 << 20}, batch)
	r := open(data)
	for i := range r.NumRowGroups() {
		if size := r.RowGroup(i).ByteSize(); size > 2<<20*9/8 {
			t.Errorf("row group %d has %d bytes", i, size)
		}
	}
	eachPage(data, 0, func(p file.Page) {
		if len(p.Data()) > maxDictionaryBytes+pieceBytes {
			t.Errorf("a page has %d bytes", len(p.Data()))
		}
	})

	data, _ = writeFile(t, nil, buildBatches(MaxRowGroupRows+5, 1<<30, series{int64Type, func(int) any { return nil }})...)
	if r := open(data); r.NumRowGroups() != 2 || r.RowGroup(1).NumRows() != 5 {
		t.Errorf("got %d row groups, want a full one and 5 rows", r.NumRowGroups())
	}
}

func TestRowsLargerThanAPage(t *testing.T) {
	huge := `"` + strings.Repeat("x", 2*maxDictionaryBytes) + `"`
	roundTrip(t, nil, columnFromJSON(stringType, `["a", `+huge+`, null, "a", `+huge+`]`))
	long := "[" + strings.Repeat("1, 2, null, ", maxPageBytes/8) + "3]"
	roundTrip(t, nil, columnFromJSON(arrow.ListOf(int64Type), `[[4], `+long+`, [], `+long+`]`))

	// A row with more values than a dictionary takes at once follows rows that use one.
	const short = 3 * cachedEntries
	b := array.NewListBuilder(memory.DefaultAllocator, int64Type)
	for i := range short + MaxRowGroupRows + 1 {
		if i <= short {
			b.Append(true)
		}
		appendAny(b.ValueBuilder(), i)
	}
	lists := b.NewArray()
	roundTrip(t, nil, array.NewRecordBatch(schemaOf(lists.DataType()), []arrow.Array{lists}, int64(lists.Len())))
}

// changingColumns go through each way in which pages are encoded and compressed.
func changingColumns(g generator) []series {
	after := func(rows int, first, then series) series {
		return series{first.typ, func(row int) any {
			if row < rows {
				return first.value(row)
			}
			return then.value(row)
		}}
	}
	few, many := g.integers(int64Type, 0, 100), g.integers(int64Type, 0, math.MaxInt)
	counting := series{int64Type, func(row int) any { return row }}
	nulls := series{int64Type, func(int) any { return nil }}
	return []series{
		few, many, after(35_000, few, many), after(40_000, counting, many), after(35_000, nulls, many), after(40_000, many, nulls),
		after(35_000, g.labels("a", "b"), g.sentences(9, 15)), g.integers(int64Type, 0, 5*cachedEntries),
	}
}

func TestEncodingFollowsTheData(t *testing.T) {
	data := roundTrip(t, nil, buildBatches(100_000, 1000, changingColumns(newGenerator(0))...)...)
	const indexed, plain = parquet.Encoding(8), parquet.Encoding(0)
	for column, want := range [][]parquet.Encoding{{indexed}, {plain}, {indexed, plain}, {plain}, {indexed, plain}, {plain}, {indexed, plain}, {indexed}} {
		var got []parquet.Encoding
		eachPage(data, column, func(p file.Page) {
			if _, ok := p.(file.DataPage); ok {
				got = append(got, parquet.Encoding(p.Encoding()))
			}
		})
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("column %d has the encodings %v, want %v", column, got, want)
		}
	}
}

func TestBatchMayBeReused(t *testing.T) {
	batch := columnFromJSON(stringType, `["b", "a", "b", "b", "b", "b"]`)
	want, _ := writeFile(t, nil, batch)
	var buf bytes.Buffer
	w := must(NewWriter(&buf, batch.Schema(), nil))
	err := w.Write(batch)
	fill(batch.Column(0).Data().Buffers()[2].Bytes(), 'z')
	if must(w.Close()); err != nil || !bytes.Equal(buf.Bytes(), want) {
		t.Errorf("the file changed with the batch (error: %v)", err)
	}
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestMemoryIsHonest(t *testing.T) {
	for _, c := range []struct{ writers, rows, limit int }{{500, 10, 4 << 10}, {4, 50_000, 8 << 20}} {
		batch := buildBatches(c.rows, c.rows, eventColumns(newGenerator(0))...)[0]
		writers := make([]*Writer, c.writers)
		for i := range writers {
			writers[i] = must(NewWriter(io.Discard, batch.Schema(), nil))
		}
		before := liveHeap()
		for _, w := range writers {
			if err := w.Write(batch); err != nil {
				t.Fatal(err)
			}
		}
		held, w := (liveHeap()-before)/int64(c.writers), writers[0]
		if m := w.Memory(); m < held*9/10 || m > held*11/10 || m > int64(c.limit) {
			t.Errorf("%d rows: Memory is %d, the heap grew by %d, the limit is %d", c.rows, m, held, c.limit)
		}
		if err := w.Flush(); err != nil || w.Memory() != 0 {
			t.Errorf("Flush left %d bytes (error: %v)", w.Memory(), err)
		}
		runtime.KeepAlive(writers)
		runtime.KeepAlive(batch)
	}
}
