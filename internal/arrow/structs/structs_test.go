package structs

import (
	"database/sql"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

type one[V any] struct{ C V }

type money struct{ value Decimal }

func cents(n int64) money { return money{Decimal{decimal128.FromI64(n), 2}} }

func columnsOf(t *testing.T, ddl string) *arrow.Schema {
	t.Helper()
	columns, err := syntax.ParseSchema(ddl)
	if err != nil {
		t.Fatal(err)
	}
	return columns
}

func readAll[T any](reader array.RecordReader) (rows []T, err error) {
	defer reader.Release()
	decoder, err := NewDecoder[T](reader.Schema())
	if err != nil {
		return nil, err
	}
	for row, err := range decoder.Rows(reader) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// read gives the rows as JSON, or the error's text.
func read[T any](t *testing.T, ddl, rows string) string {
	return outcome(readAll[T](array.NewJSONReader(strings.NewReader(rows), columnsOf(t, ddl))))
}

// write gives what one value becomes in a column named c, like read.
func write[V any](t *testing.T, columnType string, value V) string {
	encoder, err := NewEncoder[one[V]](columnsOf(t, "c "+columnType))
	if err != nil {
		return err.Error()
	}
	for batch, err := range encoder.Batches(func(yield func(one[V], error) bool) { yield(one[V]{value}, nil) }) {
		return outcome(batch, err)
	}
	return "no batch"
}

func outcome(value any, err error) string {
	var text []byte
	if err == nil {
		text, err = json.Marshal(value)
	}
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// wantAll takes pairs of an outcome and a part that it must have.
func wantAll(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %s\nwant %s", c[0], c[1])
		}
	}
}

func describe[T any]() string {
	columns, err := SchemaOf[T]()
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	for _, f := range columns.Fields() {
		text.WriteString(f.Name + " " + types.TypeName(f.Type) + map[bool]string{false: "!;", true: ";"}[f.Nullable])
	}
	return "{" + text.String() + "}"
}

func TestSchemaOf(t *testing.T) {
	type base struct{ ID, Hidden int32 }
	type other struct{ ID int }
	type tree struct{ Children []tree }
	type loop map[string]loop
	wantAll(t, [][2]string{
		{describe[struct {
			base
			time.Time
			Hidden  *uint8
			Skipped chan int           `delta:"-"`
			Prices  map[string][]money `delta:"p,decimal(9,2)"`
			Days    []time.Time        `delta:",array<date>"`
			Maybe   sql.NullInt16
		}](), "{ID int!;Time timestamp!;Hidden smallint;p map<string,array<decimal(9,2)>>;Days array<date>;Maybe smallint;}"},
		{describe[*one[one[uint64]]](), "{C struct<C:decimal(20,0)>!;}"},
		{describe[tree](), "structs.tree contains itself"},
		{describe[one[loop]](), "structs.loop contains itself"},
		{describe[int](), "a row is a struct"},
		{describe[one[any]](), "field C: no column type holds interface {}"},
		{describe[one[[2]int]](), "no column type holds [2]int"},
		{describe[one[big.Int]](), "big.Int has no exported fields"},
		{describe[one[money]](), "needs its precision and scale"},
		{describe[one[map[*int]int]](), "can be NULL"},
		{describe[struct{ *base }](), "embedded pointer"},
		{describe[struct {
			base
			other
		}](), `both for column "ID"`},
		{describe[struct {
			C int `delta:"c,omitempty"`
		}](), `"omitempty" in its tag is not a column type`},
		{describe[struct {
			C string `delta:",date"`
		}](), "its type is date, which does not go with Go's string"},
		{describe[struct {
			_ int `delta:"c"`
		}](), "not exported"},
	})
}

func TestNames(t *testing.T) {
	type user struct{ UserID int }
	type tagged struct {
		A int `delta:"userid"`
	}
	type twice struct {
		UserID int
		Other  int `delta:"user_id"`
	}
	wantAll(t, [][2]string{
		{read[user](t, "_user_id int", `{"_user_id":1}`), `[{"UserID":1}]`},
		{read[user](t, "user_id int, userid int", `{"user_id":1,"userid":2}`), `[{"UserID":2}]`},
		{read[user](t, "user_id int, use_rid int", ""), `could be column "user_id" or "use_rid"`},
		{read[tagged](t, "user_id int, b int", ""), `no column "userid" for field A of structs.tagged; the columns are user_id, b`},
		{read[twice](t, "user_id int", ""), `fields UserID and Other are both for column "user_id"`},
		{read[one[user]](t, "c struct<a int>", ""), `no column "c.UserID"`},
	})
}

func TestReadValues(t *testing.T) {
	wantAll(t, [][2]string{
		{read[one[int8]](t, "c bigint", `{"c":-128} {"c":128}`), `row 2: column "c": 128 does not fit int8`},
		{read[one[uint64]](t, "c int", `{"c":-1}`), "-1 does not fit uint64"},
		{read[one[uint8]](t, "c int", `{"c":256}`), "256 does not fit uint8"},
		{read[one[int]](t, "c decimal(38,0)", `{"c":"-5"}`), `[{"C":-5}]`},
		{read[one[int64]](t, "c decimal(38,0)", `{"c":"9223372036854775808"}`), "does not fit int64"},
		{read[one[uint64]](t, "c decimal(38,0)", `{"c":"18446744073709551616"}`), "does not fit uint64"},
		{read[one[float32]](t, "c double", `{"c":0.5} {"c":0.1}`), "row 2: column \"c\": 0.1 does not fit float32"},
		{read[one[float64]](t, "c decimal(9,2)", ""), "does not go with Go's float64"},
		{read[one[int]](t, "c decimal(9,2)", ""), "does not go with Go's int"},
		{read[one[[2]byte]](t, "c binary", `{"c":"YWJj"}`), "3 bytes do not fit [2]uint8"},
		{read[one[json.RawMessage]](t, "c string", `{"c":"[1]"}`), `[{"C":[1]}]`},
		{read[one[*int]](t, "c int", `{"c":0} {"c":null}`), `[{"C":0},{"C":null}]`},
		{read[one[*int]](t, "c void", `{"c":null}`), `[{"C":null}]`},
		{read[one[int]](t, "c void", `{"c":null}`), "it is NULL"},
		{read[one[[]one[int]]](t, "c array<struct<c int>>", `{"c":[]} {"c":[{"c":null}]}`), `row 2: column "c.element.c": it is NULL, which int cannot hold`},
		{read[one[map[int]int]](t, "c map<int,int>", `{"c":[{"key":1,"value":1},{"key":1,"value":2}]}`), "the key 1 twice"},
	})
}

func TestWriteValues(t *testing.T) {
	east := time.FixedZone("", 9*60*60)
	midnight := time.Date(1960, 1, 2, 0, 0, 0, 0, east)
	huge := money{Decimal{decimal128.GetMaxValue(38), 0}}
	wantAll(t, [][2]string{
		{write(t, "tinyint", -129), `row 1: column "c": -129 does not fit tinyint`},
		{write(t, "tinyint", uint8(128)), "128 does not fit tinyint"},
		{write(t, "bigint", uint64(math.MaxUint64)), "does not fit bigint"},
		{write(t, "float", 0.1), "0.1 does not fit float"},
		{write(t, "decimal(2,0)", -100), "-100 does not fit decimal(2,0)"},
		{write(t, "decimal(2,1)", cents(-150)), `"-1.5"`},
		{write(t, "decimal(4,3)", cents(-125)), `"-1.25"`},
		{write(t, "decimal(9,1)", cents(155)), "1.55 does not fit decimal(9,1)"},
		{write(t, "decimal(4,3)", cents(1000)), "10.00 does not fit decimal(4,3)"},
		{write(t, "decimal(38,38)", huge), "does not fit"},
		{write(t, "date", midnight), `"1960-01-02"`},
		{write(t, "date", midnight.Add(1)), "is not midnight"},
		{write(t, "date", midnight.UTC()), "is not midnight"},
		{write(t, "timestamp_ntz", midnight), "00:00:00"},
		{write(t, "timestamp", midnight.Add(-1)), "14:59:59.999999Z"},
		{write(t, "timestamp", time.Time{}.Add(-1)), "outside the years 1 to 9999"},
		{write(t, "date", time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)), "outside the years 1 to 9999"},
		{write(t, "int not null", sql.Null[int]{V: 1}), "it is NOT NULL"},
		{write(t, "struct<c int not null>", one[*int]{}), `column "c.c": it is NOT NULL`},
		{write(t, "array<int>", new([]int)), `[{"c":null}]`},
		{write(t, "map<double,int>", map[float64]int{}), "keys of type float64 cannot be written"},
		{write(t, "int", "1"), "does not go with Go's string"},
	})
}

// A scribbler spoils what is freed, so that a value which aliases it shows.
type scribbler struct{ memory.Allocator }

func (scribbler) Free(b []byte) { clear(b) }

func TestAnyArrowTypesAreReadAndNothingIsKept(t *testing.T) {
	type row struct {
		Text  string
		Bytes []byte
		Words []string
		Small uint8
	}
	words := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	columns := arrow.NewSchema([]arrow.Field{
		{Name: "text", Type: arrow.BinaryTypes.String},
		{Name: "bytes", Type: arrow.BinaryTypes.Binary},
		{Name: "unread", Type: arrow.FixedWidthTypes.Duration_s, Nullable: true},
		{Name: "words", Type: arrow.LargeListOf(words)},
		{Name: "small", Type: arrow.PrimitiveTypes.Uint8},
	}, nil)
	mem := memory.NewCheckedAllocator(scribbler{memory.NewGoAllocator()})
	defer mem.AssertSize(t, 0)
	const text = `{"text":"a","bytes":"Yg==","unread":null,"words":["c"],"small":255}`
	batch, _, err := array.RecordFromJSON(mem, columns, strings.NewReader(`[{"text":"","bytes":"","words":["x"],"small":0},`+text+"]"))
	if err != nil {
		t.Fatal(err)
	}
	slice := batch.NewSlice(1, 2)
	reader, _ := array.NewRecordReader(columns, []arrow.RecordBatch{slice})
	batch.Release()
	slice.Release()
	got, err := readAll[row](reader)
	if want := []row{{"a", []byte("b"), []string{"c"}, 255}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}

func TestLargeRowsMakeShortBatches(t *testing.T) {
	encoder, err := NewEncoder[one[[]byte]](columnsOf(t, "c binary"))
	if err != nil {
		t.Fatal(err)
	}
	row, lengths := one[[]byte]{make([]byte, exec.BatchBytes/2)}, []int64{}
	thrice := func(yield func(one[[]byte], error) bool) {
		for range 3 {
			yield(row, nil)
		}
	}
	for batch := range encoder.Batches(thrice) {
		lengths = append(lengths, batch.NumRows())
	}
	if !reflect.DeepEqual(lengths, []int64{2, 1}) {
		t.Errorf("the batches have %v rows", lengths)
	}
}
