package pqread

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/arrow/arrays"
)

func randomType(rng *rand.Rand, depth int) string {
	switch pick := rng.IntN(5); {
	case depth > 0 && pick == 0:
		return fmt.Sprintf("array<%s>", randomType(rng, depth-1))
	case depth > 0 && pick == 1:
		return fmt.Sprintf("map<string, %s>", randomType(rng, depth-1))
	case depth > 0 && pick == 2:
		return fmt.Sprintf("struct<a: %s, b: %s>", randomType(rng, depth-1), randomType(rng, depth-1))
	}
	types := []string{"boolean", "smallint", "int", "bigint", "double", "string", "decimal(22,3)", "decimal(15,2)", "decimal(7,2)"}
	return types[rng.IntN(len(types))]
}

func appendRandom(rng *rand.Rand, b array.Builder, nullShare float64) {
	if rng.Float64() < nullShare {
		b.AppendNull()
		return
	}
	n := rng.Int64() >> rng.IntN(64) * int64(1-2*rng.IntN(2))
	switch b := b.(type) {
	case *array.MapBuilder:
		b.Append(true)
		for range rng.IntN(4) {
			appendRandom(rng, b.KeyBuilder(), 0)
			appendRandom(rng, b.ItemBuilder(), nullShare)
		}
	case *array.ListBuilder:
		b.Append(true)
		for range rng.IntN(4) {
			appendRandom(rng, b.ValueBuilder(), nullShare)
		}
	case *array.StructBuilder:
		b.Append(true)
		for i := range b.NumField() {
			appendRandom(rng, b.FieldBuilder(i), nullShare)
		}
	case *array.BooleanBuilder:
		b.Append(n > 0)
	case *array.Int16Builder:
		b.Append(int16(n))
	case *array.Int32Builder:
		b.Append(int32(n))
	case *array.Int64Builder:
		b.Append(n)
	case *array.Float64Builder:
		b.Append(float64(n) / 7)
	case *array.StringBuilder:
		b.Append(strings.Repeat(fmt.Sprint(n), rng.IntN(1+1<<rng.IntN(4))))
	case *array.Decimal128Builder:
		if digits := b.Type().(*arrow.Decimal128Type).Precision; digits < 18 {
			n %= int64(math.Pow10(int(digits) - 2))
		}
		b.Append(decimal128.FromI64(n).Mul(decimal128.FromI64(99)))
	}
}

func randomBatch(rng *rand.Rand, s *arrow.Schema, rows int) arrow.RecordBatch {
	b := array.NewRecordBuilder(memory.DefaultAllocator, s)
	for _, field := range b.Fields() {
		nullShare := []float64{0.1, 0, 0.3, 0.98}[rng.IntN(4)]
		for range rows {
			appendRandom(rng, field, nullShare)
		}
	}
	return b.NewRecordBatch()
}

func randomFile(t testing.TB, rng *rand.Rand, rows int) (arrow.RecordBatch, []byte) {
	batch := randomBatch(rng, ddl(fmt.Sprintf("x %s, y %s, z %s", randomType(rng, 4), randomType(rng, 2), randomType(rng, 0))), rows)
	if kinds := 1 << rng.IntN(16); kinds < rows { // so that dictionaries last
		repeats := make([]int32, rows)
		for i := range repeats {
			repeats[i] = int32(rng.IntN(kinds))
		}
		batch = arrays.TakeBatch(batch, repeats)
	}
	codecs := []compress.Compression{compress.Codecs.Uncompressed, compress.Codecs.Uncompressed, compress.Codecs.Snappy, compress.Codecs.Lz4Raw}
	options := []parquet.WriterProperty{
		parquet.WithCompression(codecs[rng.IntN(len(codecs))]),
		parquet.WithDataPageVersion(parquet.DataPageVersion(rng.IntN(2))),
		parquet.WithDictionaryDefault(rng.IntN(2) == 0), parquet.WithDictionaryPageSizeLimit(2000),
		parquet.WithDataPageSize(1 << (6 + rng.IntN(12))), parquet.WithBatchSize(50),
		parquet.WithPageIndexEnabled(rng.IntN(2) == 0), parquet.WithStoreDecimalAsInteger(rng.IntN(2) == 0),
		parquet.WithMaxRowGroupLength(int64(rows/3 + 1 + rng.IntN(rows))),
	}
	encodings := map[arrow.Type]parquet.Encoding{
		arrow.STRING: parquet.Encodings.DeltaByteArray, arrow.INT64: parquet.Encodings.DeltaBinaryPacked,
		arrow.INT32: parquet.Encodings.DeltaBinaryPacked, arrow.FLOAT64: parquet.Encodings.ByteStreamSplit,
	}
	if encoding, ok := encodings[batch.Column(2).DataType().ID()]; ok {
		options = append(options, parquet.WithEncodingFor("z", encoding))
	}
	return batch, writeArrow(t, batch, options...)
}

func TestRandomFilesReadBack(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			batch, data := randomFile(t, rng, 1+rng.IntN(1<<rng.IntN(14)))
			expectRows(t, data, batch.Schema(), &ReadOptions{BatchRows: rng.IntN(1<<rng.IntN(12) + 1)}, rowsOf(batch)...)
		})
	}
}

func TestLegacyListsAndMaps(t *testing.T) {
	ints := func(repetition format.FieldRepetitionType, name string) rawField {
		return leaf(repetition, name, format.Int32, 1, 2, 3).levels("01000", "22012")
	}
	list := func(inner rawField) rawField { return group(optional, "c", inner).as(deprecated.List) }
	entries := group(repeated, "map", ints(required, "k"), ints(required, "v"))
	const plain, single, pairs = "[1 2],null,[],[3]", "[{1} {2}],null,[],[{3}]", "[{1 1} {2 2}],null,[],[{3 3}]"
	for name, c := range map[string]struct {
		field     rawField
		ddl, rows string
	}{
		"three levels":         {list(group(repeated, "bag", ints(required, "item"))), "array<int>", plain},
		"repeated value":       {list(ints(repeated, "array")), "array<int>", plain},
		"two fields":           {list(entries), "array<struct<k: int, v: int>>", pairs},
		"named array":          {list(group(repeated, "array", ints(required, "k"))), "array<struct<k: int>>", single},
		"named tuple":          {list(group(repeated, "c_tuple", ints(required, "k"))), "array<struct<k: int>>", single},
		"map":                  {group(optional, "c", entries.as(deprecated.MapKeyValue)).as(deprecated.Map), "map<int, int>", pairs},
		"MAP_KEY_VALUE as map": {group(optional, "c", entries).as(deprecated.MapKeyValue), "map<int, int>", pairs},
		"bare repeated":        {leaf(repeated, "c", format.Int32, 1, 2).levels("001", "011"), "array<int>", "[],[1 2]"},
		"two-level list of lists": {
			list(group(repeated, "inner", leaf(repeated, "e", format.Int32, 1, 2, 3).levels("0211", "3323")).as(deprecated.List)),
			"array<array<int>>", "[[1 2] [] [3]]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			data, want := build(c.field), ddl("c "+c.ddl)
			expectRows(t, data, want, nil, strings.Split(c.rows, ",")...)
			if got := typeText(must(open(t, data).Schema()).Field(0).Type); got != typeText(want.Field(0).Type) {
				t.Errorf("the file's own type is %s", got)
			}
		})
	}
}

func TestProjection(t *testing.T) {
	stored := ddl("id int, s struct<a: int, l: array<int>>, ls array<struct<a: int, b: float>>, m map<int, struct<a: int>>")
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, stored, strings.NewReader(`[
		{"id": 1, "s": {"a": 5, "l": [1, 2]}, "ls": [{"a": 1, "b": 0.5}, null, {}], "m": [{"key": 1, "value": {"a": 2}}, {"key": 2, "value": null}]},
		{"id": 2},
		{"id": 3, "s": {}, "ls": [], "m": []}]`))
	if err != nil {
		t.Fatal(err)
	}
	data := writeArrow(t, batch)
	for want, rows := range map[string]string{
		"S struct<L: array<bigint>, A: double>, ID bigint":       "{[1 2] 5}|1,null|2,{null null}|3",
		"s struct<added: string>":                                "{null},null,{null}",
		"ls array<struct<added: array<int>>>":                    "[{null} null {null}],null,[]",
		"ls array<struct<b: double>>":                            "[{0.5} null {null}],null,[]",
		"m map<bigint, struct<z: int>>":                          "[{1 {null}} {2 null}],null,[]",
		"x map<string, array<int>>, y struct<a: string>, id int": "null|null|1,null|null|2,null|null|3",
	} {
		t.Run(want, func(t *testing.T) { expectRows(t, data, ddl(want), nil, strings.Split(rows, ",")...) })
	}
	expectRows(t, data, arrow.NewSchema(nil, nil), nil, "", "", "")
	for _, want := range []string{"s int", "id struct<a: int>", "ls map<int, int>", "m array<int>", "s struct<l: int>"} {
		_, err := readRows(t, data, ddl(want), nil)
		expectError(t, err, ErrMismatch, "cannot be read as")
	}
}

func TestNamesThatDifferInCase(t *testing.T) {
	data := build(leaf(required, "id", format.Int32, 1), leaf(required, "ID", format.Int32, 2))
	expectRows(t, data, ddl("ID int"), nil, "2")
	_, err := readRows(t, data, ddl("Id int"), nil)
	expectError(t, err, ErrMismatch, `both "id" and "ID"`)
}

func withID(id int, name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true, Metadata: arrow.NewMetadata([]string{fieldIDKey}, []string{fmt.Sprint(id)})}
}

func TestFieldIDs(t *testing.T) {
	integer, byID := arrow.PrimitiveTypes.Int32, &ReadOptions{ByFieldID: true}
	want := arrow.NewSchema([]arrow.Field{
		withID(9, "a", integer), withID(1, "renamed", integer),
		withID(2, "t", arrow.StructOf(withID(3, "z", integer), arrow.Field{Name: "part", Type: integer})),
	}, nil)
	data := build(leaf(required, "a", format.Int32, 10).id(1),
		group(required, "s", leaf(required, "b", format.Int32, 20).id(3), leaf(required, "part", format.Int32, 30)).id(2))
	expectRows(t, data, want, byID, "null|10|{20 30}")
	expectRows(t, data, want, nil, "10|null|null")
	_, err := readRows(t, build(leaf(required, "a", format.Int32, 10)), want, byID)
	expectError(t, err, ErrMismatch, "no field ids")
}

func TestShreddedVariantIsRefused(t *testing.T) {
	data := build(group(required, "v", leaf(required, "metadata", format.ByteArray, "\x01"),
		leaf(optional, "value", format.ByteArray).levels("", "0"), leaf(required, "typed_value", format.Int32, 7)))
	_, err := readRows(t, data, ddl("v struct<metadata: binary, value: binary>"), nil)
	expectError(t, err, ErrUnsupported, "shredded variant")
}

func TestChosenRowGroupsKeepTheirPositions(t *testing.T) {
	batch := orders(250)
	f, rows := open(t, writeArrow(t, batch, parquet.WithMaxRowGroupLength(100))), rowsOf(batch)
	var firsts []int64
	for b, err := range f.Read(t.Context(), batch.Schema(), &ReadOptions{RowGroups: []int{2, 1}, BatchRows: 60}) {
		if err != nil || rowsOf(b)[0] != rows[b.FirstRow] {
			t.Fatalf("batch at row %d: %v", b.FirstRow, err)
		}
		firsts = append(firsts, b.FirstRow)
	}
	if fmt.Sprint(firsts) != "[200 100 160]" {
		t.Errorf("batches start at %v", firsts)
	}
	for range f.Read(t.Context(), batch.Schema(), &ReadOptions{RowGroups: []int{}}) {
		t.Error("no row groups gave a batch")
	}
}
