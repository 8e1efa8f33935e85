package arrowv15_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
	array15 "github.com/apache/arrow/go/v15/arrow/array"
	ipc15 "github.com/apache/arrow/go/v15/arrow/ipc"
	memory15 "github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/levee/levee/arrowv15"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func ok[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func jsonOf(t *testing.T, value any) string { return string(ok(json.Marshal(value))(t)) }

// checked returns an allocator that must have all its memory back when the test ends.
func checked(t *testing.T) *memory15.CheckedAllocator {
	mem := memory15.NewCheckedAllocator(scribbler{memory15.NewGoAllocator()})
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return mem
}

// A scribbler spoils what is freed, so that a later use shows.
type scribbler struct{ memory15.Allocator }

func (scribbler) Free(b []byte) { clear(b) }

func batch15(t *testing.T, mem memory15.Allocator, schema *arrow15.Schema, rows string) arrow15.Record {
	t.Helper()
	batch, _, err := array15.RecordFromJSON(mem, schema, strings.NewReader(rows))
	return ok(batch, err)(t)
}

// stream15 returns a reader that frees each batch when it moves to the next.
func stream15(t *testing.T, mem memory15.Allocator, schema *arrow15.Schema, batches ...string) array15.RecordReader {
	var stream bytes.Buffer
	w := ipc15.NewWriter(&stream, ipc15.WithSchema(schema))
	for _, rows := range batches {
		ok(0, w.Write(batch15(t, memory15.DefaultAllocator, schema, rows)))(t)
	}
	ok(0, w.Close())(t)
	r := ok(ipc15.NewReader(&stream, ipc15.WithAllocator(mem)))(t)
	t.Cleanup(r.Release)
	return r
}

func oneColumn(t arrow15.DataType) *arrow15.Schema {
	return arrow15.NewSchema([]arrow15.Field{{Name: "c", Type: t, Nullable: true}}, nil)
}

var (
	int15   = arrow15.PrimitiveTypes.Int32
	text15  = arrow15.BinaryTypes.String
	words15 = &arrow15.DictionaryType{IndexType: arrow15.PrimitiveTypes.Int8, ValueType: text15}
	pair15  = []arrow15.Field{{Name: "n", Type: int15, Nullable: true}, {Name: "s", Type: text15, Nullable: true}}
)

func TestEveryLayoutGoesThereAndBack(t *testing.T) {
	const texts, lists = `["a",null,"longer than twelve bytes",""]`, `[[1,2],null,[3,null],[5,6]]`
	for _, c := range []struct {
		t      arrow15.DataType
		values string
	}{
		{arrow15.Null, `[null,null,null,null]`},
		{arrow15.FixedWidthTypes.Boolean, `[true,null,false,true]`},
		{arrow15.PrimitiveTypes.Uint16, `[1,null,3,4]`},
		{&arrow15.Decimal128Type{Precision: 9, Scale: 2}, `["1.25",null,"-3.75","4.25"]`},
		{arrow15.FixedWidthTypes.Date32, `["2020-01-01",null,"1969-12-31","2020-01-04"]`},
		{text15, texts},
		{arrow15.BinaryTypes.LargeString, texts},
		{arrow15.BinaryTypes.StringView, texts},
		{words15, texts},
		{arrow15.ListOf(int15), lists},
		{arrow15.LargeListOf(int15), lists},
		{arrow15.ListViewOf(int15), lists},
		{arrow15.FixedSizeListOf(2, int15), lists},
		{arrow15.ListOf(words15), `[["a"],null,["b","a"],[]]`},
		{arrow15.StructOf(pair15...), `[{"n":1,"s":"a"},null,{"n":3,"s":null},{"n":4,"s":"d"}]`},
		{arrow15.MapOf(text15, arrow15.ListOf(int15)), `[[{"key":"a","value":[1]}],null,[{"key":"b","value":[2,3]}],[]]`},
		{arrow15.DenseUnionOf(pair15, []int8{0, 1}), `[[0,1],[1,"b"],[0,3],[1,"d"]]`},
		{arrow15.RunEndEncodedOf(int15, text15), `["a","a","b","b"]`},
	} {
		t.Run(c.t.Name(), func(t *testing.T) {
			whole, _, err := array15.FromJSON(checked(t), c.t, strings.NewReader(c.values))
			defer ok(whole, err)(t).Release()
			batch := array15.NewRecord(oneColumn(c.t), []arrow15.Array{whole}, 4)
			defer batch.Release()
			for _, span := range [][2]int64{{0, 4}, {1, 3}, {2, 2}} {
				slice := batch.NewSlice(span[0], span[1])
				thereAndBack(t, slice)
				slice.Release()
			}
		})
	}
}

func thereAndBack(t *testing.T, batch arrow15.Record) {
	source := ok(array15.NewRecordReader(batch.Schema(), []arrow15.Record{batch}))(t)
	defer source.Release()
	there := ok(arrowv15.ToV18(source))(t)
	defer there.Release()
	back := ok(arrowv15.FromV18(there))(t)
	defer back.Release()
	if !back.Next() {
		t.Fatalf("no batch: %v", back.Err())
	}
	if got, want := jsonOf(t, there.RecordBatch()), jsonOf(t, batch); got != want {
		t.Errorf("v18 has %s, want %s", got, want)
	}
	if !array15.RecordEqual(back.Record(), batch) {
		t.Errorf("got back %v, want %v", back.Record(), batch)
	}
	for i, buffer := range batch.Column(0).Data().Buffers() {
		if buffer != nil && buffer.Len() > 0 && &back.Record().Column(0).Data().Buffers()[i].Bytes()[0] != &buffer.Bytes()[0] {
			t.Errorf("buffer %d was copied", i)
		}
	}
	if back.Next() || back.Err() != nil || back.Record() != nil {
		t.Errorf("no clean end: %v", back.Err())
	}
}

func TestMetadataIsKept(t *testing.T) {
	note := arrow15.NewMetadata([]string{"comment"}, []string{"é"})
	inner := arrow15.Field{Name: "x", Type: &arrow15.TimestampType{Unit: arrow15.Millisecond, TimeZone: "Asia/Tokyo"}, Metadata: note}
	schema := arrow15.NewSchema([]arrow15.Field{{Name: "s", Type: arrow15.StructOf(inner), Nullable: true, Metadata: note}}, &note)
	there := ok(arrowv15.SchemaToV18(schema))(t)
	if got, _ := there.Field(0).Type.(*arrow.StructType).Field(0).Metadata.GetValue("comment"); got != "é" {
		t.Errorf("the nested field's comment is %q", got)
	}
	if back := ok(arrowv15.SchemaFromV18(there))(t); !back.Equal(schema) || !back.Metadata().Equal(note) {
		t.Errorf("got back %v, want %v", back, schema)
	}
}

func TestARetainedSliceOutlivesItsReader(t *testing.T) {
	mem := checked(t)
	r := ok(arrowv15.ToV18(stream15(t, mem, oneColumn(text15), `[{"c":"a"},{"c":"b"}]`, `[{"c":"c"}]`)))(t)
	r.Retain()
	r.Release()
	r.Next()
	kept := array.NewSlice(r.RecordBatch().Column(0), 1, 2)
	for r.Next() {
	}
	r.Release()
	if got := jsonOf(t, kept); got != `["b"]` {
		t.Errorf("the slice holds %s", got)
	}
	before := mem.CurrentAlloc()
	if kept.Release(); mem.CurrentAlloc() >= before {
		t.Error("releasing the slice freed nothing")
	}
}

func TestV18MemoryIsReturnedAfterAnEarlyRelease(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer mem.AssertSize(t, 0)
	schema := ok(delta.ParseSchema("c array<string>"))(t)
	source := array.NewJSONReader(strings.NewReader(`{"c":["a"]} {"c":["b"]}`), schema, array.WithAllocator(mem))
	r := ok(arrowv15.FromV18(source))(t)
	source.Release()
	r.Next()
	kept := r.Record()
	kept.Retain()
	defer kept.Release()
	r.Release()
	if got := jsonOf(t, kept); got != `[{"c":["a"]}]` {
		t.Errorf("the batch holds %s", got)
	}
}

// A faulty15 ends in an error, and may misstate its schema.
type faulty15 struct {
	array15.RecordReader
	schema *arrow15.Schema
	err    error
}

func (f faulty15) Schema() *arrow15.Schema { return f.schema }
func (f faulty15) Err() error              { return f.err }

func TestErrorsPassThrough(t *testing.T) {
	broken := errors.New("broken")
	there := ok(arrowv15.ToV18(faulty15{stream15(t, checked(t), oneColumn(int15), `[{"c":1}]`), oneColumn(int15), broken}))(t)
	defer there.Release()
	back := ok(arrowv15.FromV18(there))(t)
	defer back.Release()
	if !back.Next() || back.Next() || !errors.Is(back.Err(), broken) {
		t.Errorf("got %v, want one batch and then the source's error", back.Err())
	}
}

func TestABatchOfAnotherTypeIsNotReinterpreted(t *testing.T) {
	r := ok(arrowv15.ToV18(faulty15{stream15(t, checked(t), oneColumn(text15), `[{"c":"a"}]`), oneColumn(int15), nil}))(t)
	defer r.Release()
	if r.Next() || r.Err() == nil {
		t.Error("strings were read as integers")
	}
}

func TestATypeThatV15LacksIsRefused(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: &arrow.Decimal64Type{Precision: 9}}}, nil)
	if _, err := arrowv15.SchemaFromV18(schema); err == nil || !strings.Contains(err.Error(), "decimal") {
		t.Errorf("got %v", err)
	}
}

func TestAppendFromV15AndScanIntoIt(t *testing.T) {
	schema := arrow15.NewSchema([]arrow15.Field{
		{Name: "id", Type: int15},
		{Name: "kind", Type: words15, Nullable: true},
		{Name: "parts", Type: arrow15.ListOf(arrow15.StructOf(pair15...)), Nullable: true},
	}, nil)
	const first, second = `{"id":1,"kind":"a","parts":[{"n":1,"s":"x"},null]}`, `{"id":2,"kind":null,"parts":null}`
	rows := ok(arrowv15.ToV18(stream15(t, checked(t), schema, "["+first+"]", "["+second+"]")))(t)
	defer rows.Release()
	table := ok(delta.Create(t.Context(), credentials.Local(t.TempDir()), rows.Schema(), nil))(t)
	ok(table.Append(t.Context(), rows, nil))(t)

	scan := ok(ok(table.Snapshot(t.Context()))(t).Scan(t.Context(), nil))(t)
	defer scan.Release()
	r := ok(arrowv15.FromV18(scan))(t)
	defer r.Release()
	var got []string
	for r.Next() {
		got = append(got, strings.Trim(jsonOf(t, r.Record()), "[]"))
	}
	if got := strings.Join(got, ","); got != first+","+second || r.Err() != nil {
		t.Errorf("scanned %s (%v)", got, r.Err())
	}
}

// An overwriter counts to three in the one buffer of its one batch.
type overwriter struct {
	array15.RecordReader
	batch arrow15.Record
}

func (o overwriter) Record() arrow15.Record { return o.batch }

func (o overwriter) Next() bool {
	values := o.batch.Column(0).(*array15.Int32).Int32Values()
	values[0]++
	return values[0] <= 3
}

func TestAppendFromAReaderThatOverwritesItsBuffer(t *testing.T) {
	mem, schema := memory15.DefaultAllocator, oneColumn(int15)
	rows := ok(arrowv15.ToV18(overwriter{stream15(t, mem, schema), batch15(t, mem, schema, `[{"c":0}]`)}))(t)
	defer rows.Release()
	table := ok(delta.Create(t.Context(), credentials.Local(t.TempDir()), rows.Schema(), nil))(t)
	ok(table.Append(t.Context(), rows, nil))(t)
	var got []int
	for row, err := range delta.ScanRows[struct{ C int }](t.Context(), ok(table.Snapshot(t.Context()))(t), nil) {
		got = append(got, ok(row, err)(t).C)
	}
	if got := jsonOf(t, got); got != "[1,2,3]" {
		t.Errorf("the table holds %s", got)
	}
}

func TestAnUnknownExtensionTravelsAsItsStorage(t *testing.T) {
	const row = `{"c":"00112233-4455-6677-8899-aabbccddeeff"}`
	schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: extensions.NewUUIDType()}}, nil)
	there := ok(arrowv15.FromV18(array.NewJSONReader(strings.NewReader(row), schema)))(t)
	defer there.Release()
	back := ok(arrowv15.ToV18(there))(t)
	defer back.Release()
	if got := there.Schema().Field(0).Type; got.ID() != arrow15.FIXED_SIZE_BINARY {
		t.Errorf("v15 has %v", got)
	}
	if !back.Next() || jsonOf(t, back.RecordBatch()) != "["+row+"]" {
		t.Errorf("got back %v (%v)", back.RecordBatch(), back.Err())
	}
}
