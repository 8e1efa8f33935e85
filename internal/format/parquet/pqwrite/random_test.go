package pqwrite

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var (
	int64Type  = arrow.PrimitiveTypes.Int64
	stringType = arrow.BinaryTypes.String

	leafTypes = []arrow.DataType{
		arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Int32,
		int64Type, arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64, stringType, arrow.BinaryTypes.Binary,
		arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Timestamp_us, &arrow.TimestampType{Unit: arrow.Microsecond},
		decimal(1, 0), decimal(9, 2), decimal(10, 10), decimal(18, 4), decimal(19, 0), decimal(28, 5), decimal(38, 10),
	}
)

func decimal(precision, scale int32) arrow.DataType {
	return &arrow.Decimal128Type{Precision: precision, Scale: scale}
}

// generator makes schemas and arrays. Its arrays are as awkward as Arrow allows:
// each has an offset, and nulls hide arbitrary values and non-empty lists.
type generator struct{ *rand.Rand }

func newGenerator(seed int) generator { return generator{rand.New(rand.NewPCG(uint64(seed), 1))} }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) fields(n, depth int) []arrow.Field {
	fields := make([]arrow.Field, n)
	for i := range fields {
		fields[i] = g.field(fmt.Sprint("f", i), depth)
	}
	return fields
}

func (g generator) field(name string, depth int) arrow.Field {
	f := arrow.Field{Name: name, Type: pick(g, leafTypes...), Nullable: g.IntN(4) > 0}
	if depth == 0 {
		return f
	}
	switch g.IntN(4) {
	case 0:
		f.Type = arrow.StructOf(g.fields(1+g.IntN(3), depth-1)...)
	case 1:
		f.Type = arrow.ListOfField(g.field("element", depth-1))
	case 2:
		value := g.field("value", depth-1)
		m := arrow.MapOf(pick[arrow.DataType](g, stringType, int64Type), value.Type)
		m.SetItemNullable(value.Nullable)
		f.Type = m
	}
	return f
}

func (g generator) batch(s *arrow.Schema, rows int) arrow.RecordBatch {
	columns := make([]arrow.Array, s.NumFields())
	for i, f := range s.Fields() {
		columns[i] = array.MakeFromData(g.data(f, rows))
	}
	return array.NewRecordBatch(s, columns, int64(rows))
}

func (g generator) data(f arrow.Field, length int) arrow.ArrayData {
	offset := pick(g, 0, 0, 3, 8, 13)
	n := offset + length
	buffers := []*memory.Buffer{nil}
	var children []arrow.ArrayData
	switch t := f.Type.(type) {
	case *arrow.StructType:
		for _, child := range t.Fields() {
			children = append(children, g.data(child, n))
		}
	case arrow.ListLikeType:
		offsets := []int32{g.Int32N(3)}
		for i := range n {
			offsets = append(offsets, offsets[i]+g.Int32N(4))
		}
		buffers = append(buffers, memory.NewBufferBytes(cast[byte](offsets)))
		children = append(children, g.items(t, int(offsets[n])))
	default:
		buffers = append(buffers, g.leaf(t, n).Data().Buffers()[1:]...)
	}
	nulls := 0
	if share := pick(g, 0, 0.001, 0.1, 0.5, 1); f.Nullable && share > 0 {
		bitmap := make([]byte, n/8+1)
		for i := range n {
			bitutil.SetBitTo(bitmap, i, g.Float64() >= share)
		}
		buffers[0], nulls = memory.NewBufferBytes(bitmap), array.UnknownNullCount
	}
	return array.NewData(f.Type, length, buffers, children, nulls, offset)
}

// items returns the child array of a list or map. Map keys are distinct.
func (g generator) items(t arrow.ListLikeType, length int) arrow.ArrayData {
	items := g.data(t.ElemField(), length)
	if m, ok := t.(*arrow.MapType); ok {
		keys := array.NewBuilder(memory.DefaultAllocator, m.KeyType())
		for i := range items.Offset() + length {
			appendAny(keys, i)
		}
		items.Children()[0] = keys.NewArray().Data()
	}
	return items
}

// leaf draws values from a set of some size, in runs of some length.
func (g generator) leaf(t arrow.DataType, n int) arrow.Array {
	b := array.NewBuilder(memory.DefaultAllocator, t)
	b.Reserve(n + 1)
	distinct, run, salt := pick[uint64](g, 1, 3, 200, 3000, 1<<40), pick(g, 1, 1, 1, 5, 300), g.Uint64()
	small := g.IntN(2) == 0
	var id uint64
	for i := range n {
		if i%run == 0 {
			id = g.Uint64N(distinct)
		}
		v := (id + salt) * 0xd1342543de82ef95
		v ^= v >> 29
		if small {
			v >>= 44
		}
		appendValue(b, v)
	}
	return b.NewArray()
}

func appendValue(b array.Builder, v uint64) {
	float := float64(int64(v)) / 8
	if v%512 < 5 {
		float = []float64{math.NaN(), 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1)}[v%512]
	}
	text := strings.Repeat([]string{"", "a", "\x00", "é", "\U0010ffff", "k"}[v%6], int(v>>3%[]uint64{3, 20, 3, 150}[v>>1%4])) +
		fmt.Sprint(v)[:v>>12%2] + fmt.Sprintf("%x", v>>(v>>5%64))[v>>14%2:]
	switch b := b.(type) {
	case *array.BooleanBuilder:
		b.Append(v&1 == 1)
	case *array.Int8Builder:
		b.Append(int8(v))
	case *array.Int16Builder:
		b.Append(int16(v))
	case *array.Int32Builder:
		b.Append(int32(v))
	case *array.Int64Builder:
		b.Append(int64(v))
	case *array.Date32Builder:
		b.Append(arrow.Date32(int64(v) % 700_000))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(int64(v) % 5e16))
	case *array.Float32Builder:
		b.Append(float32(float))
	case *array.Float64Builder:
		b.Append(float)
	case *array.StringBuilder:
		b.Append(text)
	case *array.BinaryBuilder:
		b.Append([]byte(strings.ReplaceAll(text, "k", "\xff")))
	case *array.Decimal128Builder:
		limit := decimal128.GetScaleMultiplier(int(b.Type().(*arrow.Decimal128Type).Precision))
		_, rest := decimal128.New(int64(v)>>1, v*v).Div(limit)
		b.Append(rest)
	}
}
