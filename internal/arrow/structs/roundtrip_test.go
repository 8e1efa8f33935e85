package structs

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/exec"
)

type part struct {
	Flag  bool
	Name  *string
	Sizes []uint16
}

type audit struct {
	Day  time.Time `delta:",date"`
	Seen sql.NullTime
}

type everything struct {
	Small int8
	audit
	Huge   uint64
	Ratio  *float32
	Price  sql.Null[money] `delta:",decimal(20,2)"`
	Text   string
	Maybe  sql.NullString
	Bytes  []byte
	Key    [3]byte
	Main   *part
	Inline part
	Parts  []*part
	Grid   [][]string
	ByName map[string]part
	Wide   *struct{ Block [blockBytes + 1]byte }
}

// scramble gives a value that a column holds exactly.
func scramble(r *rand.Rand, value reflect.Value) {
	v := reflect.NewAt(value.Type(), value.Addr().UnsafePointer()).Elem() // unexported fields too
	length := r.IntN(4)
	if r.IntN(3000) == 0 {
		length = 300
	}
	switch target := v.Addr().Interface().(type) {
	case *time.Time:
		*target = time.Unix(int64(r.IntN(40000)-20000)*secondsPerDay, 0).UTC()
	case *money:
		*target = cents(int64(r.Uint64()))
	default:
		switch kind, _ := kindOf(v.Type()); {
		case kind == boolKind:
			v.SetBool(length%2 == 0)
		case kind == intKind:
			v.SetInt(int64(r.Uint64()))
		case kind == uintKind:
			v.SetUint(r.Uint64())
		case kind == floatKind:
			v.SetFloat(r.NormFloat64())
		case kind == stringKind:
			v.SetString(strings.Repeat(string(rune('a'+r.IntN(26))), length*length))
		case kind == byteArrayKind:
			scramble(r, v.Index(r.IntN(v.Len())))
		case kind == structKind:
			for i := range v.NumField() {
				scramble(r, v.Field(i))
			}
		case r.IntN(4) == 0, v.Type() == reflect.TypeOf(everything{}.Wide) && r.IntN(50) > 0: // NULL
		case kind == nullKind:
			scramble(r, v.Field(0))
			v.Field(1).SetBool(true)
		case kind == pointerKind:
			v.Set(reflect.New(v.Type().Elem()))
			scramble(r, v.Elem())
		case kind == mapKind:
			v.Set(reflect.MakeMap(v.Type()))
			for range length {
				key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
				scramble(r, key)
				scramble(r, item)
				v.SetMapIndex(key, item)
			}
		default:
			v.Set(reflect.MakeSlice(v.Type(), length, length))
			for i := range length {
				scramble(r, v.Index(i))
			}
		}
	}
}

// encodeAll gives a reader whose batches are slices, so that their arrays have offsets.
func encodeAll[T any](t *testing.T, columns *arrow.Schema, rows iter.Seq2[T, error]) (array.RecordReader, error) {
	t.Helper()
	encoder, err := NewEncoder[T](columns)
	if err != nil {
		t.Fatal(err)
	}
	encoder.Transient = true
	var batches []arrow.RecordBatch
	for batch, err := range encoder.Batches(rows) {
		if err == nil {
			batch, err = arrays.Join([]arrow.RecordBatch{batch})
		}
		if err != nil {
			return nil, err
		}
		batches = append(batches, batch.NewSlice(0, batch.NumRows()/3), batch.NewSlice(batch.NumRows()/3, batch.NumRows()))
	}
	return arrays.NewReader(encoder.Schema(), exec.Items(batches)), nil
}

func roundTrip[T any](t *testing.T, want []T) {
	t.Helper()
	columns, err := SchemaOf[T]()
	if err != nil {
		t.Fatal(err)
	}
	reader, err := encodeAll(t, columns, exec.Items(want))
	if err != nil {
		t.Fatal(err)
	}
	for _, got := range decodeEachWay[T](t, reader) {
		if got.err != nil || len(got.rows) != len(want) {
			t.Fatalf("read %d rows of %d: %v", len(got.rows), len(want), got.err)
		}
		for i := range want {
			if !reflect.DeepEqual(got.rows[i], want[i]) {
				t.Fatalf("row %d is %+v, want %+v", i, got.rows[i], want[i])
			}
		}
	}
}

// decodeEachWay takes batches for stored ones, and decodes them on the caller's goroutine and on workers.
func decodeEachWay[T any](t *testing.T, reader array.RecordReader) (all [2]decoded[T]) {
	t.Helper()
	decoder, err := NewDecoder[T](reader.Schema())
	if err != nil {
		t.Fatal(err)
	}
	var batches []arrow.RecordBatch
	var tasks []exec.Task
	for reader.Next() {
		batches, tasks = append(batches, reader.RecordBatch()), append(tasks, exec.TaskOf(reader.RecordBatch()))
	}
	src := exec.Source{Tasks: func(context.Context) iter.Seq2[exec.Task, error] { return exec.Items(tasks) }}
	for i, rows := range []iter.Seq2[T, error]{decoder.rowsOf(true, exec.Items(batches)), decoder.onWorkers(t.Context(), src, 0)} {
		for row, err := range rows {
			if all[i].err = err; err == nil {
				all[i].rows = append(all[i].rows, row)
			}
		}
	}
	return all
}

func TestColumnsAreReadAsStored(t *testing.T) {
	type row struct {
		Word  *string
		Bytes []byte
		Price money
		Count int8
	}
	column := func(typ arrow.DataType, values string) arrow.Array {
		arr, _, err := array.FromJSON(memory.DefaultAllocator, typ, strings.NewReader(values))
		if err != nil {
			t.Fatal(err)
		}
		return arr
	}
	words := column(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}, `["a", null, "bc", "a"]`)
	columns := []arrow.Array{
		words, words,
		column(&arrow.Decimal64Type{Precision: 12, Scale: 2}, `["0", "-1.5", "2", "0.01"]`), column(&arrow.Decimal32Type{Precision: 3}, `["1", "-2", "3", "4"]`),
	}
	schema := columnsOf(t, "word string, bytes string, price decimal(12,2), count decimal(3,0)")
	batch := array.NewRecordBatch(arrays.SchemaOf(schema, columns), columns, 4).NewSlice(1, 4)
	want := []row{{nil, nil, cents(-150), -2}, {new("bc"), []byte("bc"), cents(200), 3}, {new("a"), []byte("a"), cents(1), 4}}
	for _, got := range decodeEachWay[row](t, arrays.NewReader(schema, exec.Items([]arrow.RecordBatch{batch}))) {
		if got.err != nil || !reflect.DeepEqual(got.rows, want) {
			t.Errorf("got %v (%v), want %v", got.rows, got.err, want)
		}
	}
}

func TestRandomRowsComeBack(t *testing.T) {
	r, rows := rand.New(rand.NewPCG(1, 2)), make([]everything, batchRows+chunkRows+7)
	pointers := make([]*everything, len(rows))
	for i := range rows {
		pointers[i] = &rows[i]
		scramble(r, reflect.ValueOf(pointers[i]).Elem())
	}
	roundTrip(t, rows)
	roundTrip(t, pointers)
}

func TestRowsAreCopiedAsTheyArrive(t *testing.T) {
	type row struct {
		Text    string
		Bytes   []byte
		Pointer *byte
	}
	buffer := []byte{0}
	reader, err := encodeAll(t, columnsOf(t, "text string, bytes binary, pointer int"), func(yield func(row, error) bool) {
		for buffer[0] = 'a'; buffer[0] < 'c'; buffer[0]++ {
			yield(row{unsafe.String(&buffer[0], 1), buffer, &buffer[0]}, nil)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, [][2]string{{outcome(readAll[row](reader)), `[{"Text":"a","Bytes":"YQ==","Pointer":97},{"Text":"b","Bytes":"Yg==","Pointer":98}]`}})
}

func TestGrowingARowLeavesTheNextAlone(t *testing.T) {
	type row struct {
		Bytes []byte
		List  []int
	}
	rows, err := readAll[row](array.NewJSONReader(strings.NewReader(`{"bytes":"a","list":[1]} {"bytes":"b","list":[2]}`),
		columnsOf(t, "bytes string, list array<int>"), array.WithChunk(2)))
	if err != nil {
		t.Fatal(err)
	}
	rows[0] = row{append(rows[0].Bytes, 'x'), append(rows[0].List, 9)}
	if want := (row{[]byte("b"), []int{2}}); !reflect.DeepEqual(rows[1], want) {
		t.Errorf("the second row is %v", rows[1])
	}
}

func TestTheEarliestBadRowIsNamed(t *testing.T) {
	type wide struct {
		A, B int
		C    *int
	}
	type narrow struct {
		A, B int8
		C    *int8
	}
	spoil := map[string]func(*wide){"a": func(r *wide) { r.A = 300 }, "b": func(r *wide) { r.B = 300 }, "c": func(r *wide) { r.C = new(300) }}
	for _, bad := range []int{0, chunkRows - 1, chunkRows, batchRows + 5} {
		for column := range spoil {
			rows := slices.Repeat([]wide{{}}, bad+2)
			spoil[column](&rows[bad])
			rows[bad+1] = wide{300, 300, new(300)}
			check := func(what string, err error) {
				if found, ok := errors.AsType[*badrow.RowError](err); !ok || found.Row != int64(bad+1) || found.Column != column {
					t.Errorf("%s with a bad %s in row %d: %v", what, column, bad+1, err)
				}
			}
			_, err := encodeAll(t, columnsOf(t, "a tinyint, b tinyint, c tinyint"), exec.Items(rows))
			check("writing", err)

			reader, err := encodeAll(t, columnsOf(t, "a int, b int, c int"), exec.Items(rows))
			if err != nil {
				t.Fatal(err)
			}
			for _, got := range decodeEachWay[narrow](t, reader) {
				if check("reading", got.err); len(got.rows) != bad {
					t.Errorf("%d rows came before bad row %d", len(got.rows), bad+1)
				}
			}
		}
	}
}
