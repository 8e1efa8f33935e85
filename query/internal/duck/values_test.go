//go:build cgo

package duck

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/query/internal/duck/wire"
)

func everyType() (types []arrow.DataType) {
	for _, f := range columns(`a boolean, b tinyint, c smallint, d int, e bigint, f float, g double, h string, i binary,
		j date, k timestamp, l timestamp_ntz, m decimal(4,1), n decimal(9,9), o decimal(18,2), p decimal(38,10), q void,
		r variant, s array<string>, t array<array<array<int>>>, u map<string,array<decimal(5,2)>>, v array<void>,
		w struct<a:boolean,b:struct<c:string,d:array<struct<e:bigint,f:map<string,struct<g:binary>>>>>>,
		x array<struct<a:int,b:struct<c:string>>>`).Fields() {
		types = append(types, f.Type)
	}
	intervals := arrow.FixedWidthTypes
	return append(types, arrow.StructOf(), intervals.MonthInterval, intervals.Duration_s, intervals.Duration_us)
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func randomText(rng *rand.Rand) string {
	var b strings.Builder
	for range rng.IntN(pick(rng, 4, 14, 40)) {
		b.WriteString(pick(rng, "a", "b", "'", "\x00", " ", "é", "😀"))
	}
	return b.String()
}

func appendRandom(rng *rand.Rand, builder array.Builder, nullShare float64) {
	if builder.Type().ID() == arrow.NULL || rng.Float64() < nullShare {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(rng.IntN(2) == 0)
	case *array.Float32Builder, *array.Float64Builder:
		arrays.Append(b, pick(rng, rng.NormFloat64(), math.NaN(), math.Inf(-1), math.Copysign(0, -1)))
	case *array.StringBuilder:
		b.Append(randomText(rng))
	case *array.BinaryBuilder:
		b.AppendString(randomText(rng) + pick(rng, "", "\xff"))
	case *array.Date32Builder:
		b.Append(pick[arrow.Date32](rng, -719162, 0, 2932896, arrow.Date32(rng.IntN(30000))))
	case *array.TimestampBuilder:
		b.Append(pick[arrow.Timestamp](rng, -62135596800e6, -1, 253402300800e6-1, arrow.Timestamp(rng.Int64N(2e15))))
	case *array.Decimal128Builder:
		most := decimal128.GetMaxValue(b.Type().(*arrow.Decimal128Type).Precision)
		b.Append(pick(rng, most, most.Negate(), decimal128.FromI64(rng.Int64N(2000)-1000)))
	case *array.MonthIntervalBuilder:
		b.Append(arrow.MonthInterval(rng.IntN(2000) - 1000))
	case *array.DurationBuilder:
		b.Append(arrow.Duration(rng.Int64N(2e12) - 1e12))
	case *array.ListBuilder:
		b.Append(true)
		for range rng.IntN(5) {
			appendRandom(rng, b.ValueBuilder(), nullShare)
		}
	case *array.MapBuilder:
		b.Append(true)
		for i := range rng.IntN(4) {
			arrays.Append(b.KeyBuilder(), fmt.Sprint(i, randomText(rng)))
			appendRandom(rng, b.ItemBuilder(), nullShare)
		}
	case *array.StructBuilder:
		// Arrow lets a null struct have values in its fields.
		b.AppendValues([]bool{nullShare == 0 || rng.IntN(8) > 0})
		for i := range b.NumField() {
			appendRandom(rng, b.FieldBuilder(i), nullShare)
		}
	default:
		arrays.Append(b, pick(rng, math.MinInt64, math.MaxInt64, rng.Int64()))
	}
}

// randomColumns are slices of longer arrays. Some stretches have no nulls, and
// some nothing else.
func randomColumns(rows int) (types []arrow.DataType, values []arrow.Array) {
	const offset = 3
	rng := rand.New(rand.NewPCG(1, uint64(rows)))
	types = everyType()
	for _, t := range types {
		b := array.NewBuilder(memory.DefaultAllocator, t)
		for i := range offset + rows {
			appendRandom(rng, b, []float64{0.2, 0, 1, 0.2}[max(i-offset, 0)/vectorSize%4])
		}
		values = append(values, array.NewSlice(b.NewArray(), offset, int64(offset+rows)))
	}
	return types, values
}

func rowNumbers(rows int) arrow.Array {
	b := array.NewInt32Builder(memory.DefaultAllocator)
	b.AppendValues(arrays.Sequence(rows), nil)
	return b.NewArray()
}

func identity(t arrow.DataType) wire.Kernel {
	return wire.Kernel{Args: []arrow.DataType{t}, Result: t, Eval: func(args []arrow.Array, _ int) (arrow.Array, error) {
		return args[0], nil
	}}
}

func TestEveryTypeComesBack(t *testing.T) {
	rows := 3*vectorSize + 100
	types, values := randomColumns(rows)
	q := wire.Query{Schema: schemaOf(types...), Inputs: []wire.Input{inputOf(append(values, rowNumbers(rows))...)}}
	for _, typ := range types {
		q.Kernels = append(q.Kernels, identity(typ))
	}
	var inOrder, everyThird []string
	for row := range rows {
		inOrder = append(inOrder, spellRow(values, row))
		if row%3 == 0 {
			everyThird = append(everyThird, inOrder[row])
		}
	}
	backwards := slices.Clone(inOrder)
	slices.Reverse(backwards)

	table, id := " FROM "+wire.InputName(0), wire.ColumnName(len(types))
	for _, c := range []struct {
		name, column, rest string
		want               []string
	}{
		{"scan", "COLUMN", "", inOrder},
		{"declared type", "CAST(COLUMN AS TYPE)", "", inOrder},
		{"filter", "COLUMN", " WHERE ID % 3 = 0", everyThird},
		{"sort", "COLUMN", " ORDER BY ID DESC", backwards},
		{"kernel", "KERNEL(COLUMN)", "", inOrder},
		{"kernels after a filter", "KERNEL(KERNEL(COLUMN))", " WHERE ID % 3 = 0", everyThird},
		{"kernel in a branch", "CASE WHEN ID % 2 = 0 THEN KERNEL(COLUMN) ELSE COLUMN END", "", inOrder},
		{"element", "KERNEL([COLUMN, COLUMN][2])", "", inOrder},
		{"one row many times", "KERNEL(COLUMN)", ", range(3000) WHERE ID = 1", slices.Repeat(inOrder[1:2], 3000)},
	} {
		t.Run(c.name, func(t *testing.T) {
			var list []string
			for i, typ := range types {
				list = append(list, strings.NewReplacer("COLUMN", wire.ColumnName(i), "KERNEL", wire.KernelName(i),
					"TYPE", must(wire.TypeName(typ)), "ID", id).Replace(c.column))
			}
			q.SQL = "SELECT " + strings.Join(list, ", ") + table + strings.ReplaceAll(c.rest, "ID", id)
			checkRows(t, q, c.want...)
		})
	}
}

func TestArgumentsOfEveryType(t *testing.T) {
	const rows = 12
	types, values := randomColumns(rows)
	q := wire.Query{Schema: schemaOf(slices.Repeat(types, rows+1)...), Args: []arrow.Array{arrays.Nulls(bigint, 1)}} // unused
	for row := range int64(rows) {
		for _, column := range values {
			q.Args = append(q.Args, array.NewSlice(column, row, row+1))
		}
	}
	for _, typ := range types {
		q.Args = append(q.Args, arrays.Nulls(typ, 1))
	}
	var list []string
	for i := range q.Args[1:] {
		list = append(list, wire.ArgName(i+1))
	}
	q.SQL = "SELECT " + strings.Join(list, ", ")
	checkRows(t, q, spellRow(q.Args[1:], 0))
}

func TestANullArgumentHasItsType(t *testing.T) {
	checkRows(t, wire.Query{
		SQL:    "SELECT typeof($p0), typeof($p1), $p0 + $p0",
		Args:   []arrow.Array{arrays.Nulls(bigint, 1), arrays.Nulls(varchar, 1)},
		Schema: schemaOf(varchar, varchar, bigint),
	}, `"BIGINT" "VARCHAR" null`)
}

func TestBareNullsFitAnyType(t *testing.T) {
	checkRows(t, wire.Query{
		SQL:    "SELECT NULL, [NULL], [], {'f0': NULL}, row(1, 'x'), NULL::DATE",
		Schema: columns("a string, b array<date>, c array<string>, d struct<a:map<int,int>>, e struct<a:int,b:string>, f void"),
	}, `null [null] [] {null} {1 "x"} null`)
}

// DuckDB compares and hashes the padding and prefixes of strings, which a round
// trip would not notice.
func TestStringsEqualDuckDBsOwn(t *testing.T) {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for length := range 30 {
		b.Append(strings.Repeat("z", 29-length))
	}
	checkRows(t, wire.Query{
		SQL:    "SELECT count(*) FROM levee_input(0) JOIN range(30) ON c0 = repeat('z', range)",
		Inputs: []wire.Input{inputOf(b.NewArray())}, Schema: schemaOf(bigint),
	}, "30")
}

func TestTheFieldsOfANullStructAreNull(t *testing.T) {
	b := array.NewStructBuilder(memory.DefaultAllocator, arrow.StructOf(arrow.Field{Name: "a", Type: bigint, Nullable: true}))
	b.AppendValues([]bool{false, true})
	b.FieldBuilder(0).(*array.Int64Builder).AppendValues([]int64{7, 8}, nil)
	checkRows(t, wire.Query{SQL: "SELECT c0.f0 FROM levee_input(0)", Inputs: []wire.Input{inputOf(b.NewArray())}, Schema: schemaOf(bigint)},
		"null", "8")
}

func TestValuesThatDuckDBCannotHoldAreRefused(t *testing.T) {
	halves := array.NewStringBuilder(memory.DefaultAllocator)
	halves.AppendValues([]string{"é"[:1], "é"[1:]}, nil)
	seconds := array.NewDurationBuilder(memory.DefaultAllocator, &arrow.DurationType{Unit: arrow.Second})
	seconds.Append(math.MaxInt64)
	for want, values := range map[error]arrow.Array{
		errNotUTF8:       halves.NewArray(),
		errInterval:      seconds.NewArray(),
		errDecimalDigits: arrays.Repeat(&arrow.Decimal128Type{Precision: 4}, decimal128.FromI64(1<<16), 1),
	} {
		for _, sql := range []string{"SELECT c0 FROM levee_input(0)", "SELECT $p0"} {
			_, err := rowsOf(t.Context(), wire.Query{
				SQL: sql, Schema: schemaOf(values.DataType()),
				Inputs: []wire.Input{inputOf(values)}, Args: []arrow.Array{array.NewSlice(values, 0, 1)},
			})
			if !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", sql, err, want)
			}
		}
	}
}

func TestTypesThatDisagreeAreRefused(t *testing.T) {
	lying := inputOf(arrays.Repeat(varchar, "x", 1))
	lying.Schema = schemaOf(bigint)
	short, other := identity(bigint), identity(bigint)
	short.Eval = func([]arrow.Array, int) (arrow.Array, error) { return arrays.Nulls(bigint, 0), nil }
	other.Result = varchar
	for _, c := range []struct{ sql, columns, want string }{
		{"SELECT 'x'", "a bigint", "type for the column a is not bigint"},
		{"SELECT 1.5", "a decimal(2,0)", "type for the column a is not decimal(2,0)"},
		{"SELECT {'a': 1, 'b': 2}", "a struct<a:int>", "type for the column a is not struct"},
		{"SELECT [{'a': 1, 'b': 2}]", "a array<struct<a:int>>", "cannot run this query"},
		{"SELECT 1, 2", "a int", "2 columns instead of 1"},
		{"SELECT c0 FROM levee_input(0)", "a bigint", "has the type string instead of bigint"},
		{"SELECT levee_kernel_0(1)", "a bigint", "has 0 rows instead of 1"},
		{"SELECT levee_kernel_1(1)", "a string", "has the type bigint instead of string"},
		{"SELECT * FROM levee_input(1)", "a int", "no input 1"},
		{"SELECT $p0", "a int", "no argument $p0"},
	} {
		_, err := rowsOf(t.Context(), wire.Query{
			SQL: c.sql, Schema: columns(c.columns), Inputs: []wire.Input{lying}, Kernels: []wire.Kernel{short, other},
		})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.sql, err, c.want)
		}
	}
}
