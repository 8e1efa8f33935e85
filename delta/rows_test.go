package delta_test

import (
	"database/sql"
	"errors"
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee/delta"
)

func structsOf[T any](rows iter.Seq2[T, error]) (all []T, err error) {
	for row, err := range rows {
		if err != nil {
			return all, err
		}
		all = append(all, row)
	}
	return all, nil
}

func scanStructs[T any](t testing.TB, table *delta.Table, opts *delta.ScanOptions) ([]T, error) {
	return structsOf(delta.ScanRows[T](t.Context(), latest(t, table), opts))
}

func tableFor[T any](t testing.TB) *delta.Table {
	scope, _ := memoryScope(t)
	return ok(delta.Create(t.Context(), scope, ok(delta.SchemaOf[T]())(t), nil))(t)
}

type (
	rowLevel int8
	rowMoney delta.Decimal
	rowDay   time.Time
	rowBase  struct{ ID int64 }
	rowPart  struct {
		N    int32
		Note *string
	}
	richRow struct {
		rowBase
		Level  rowLevel
		Flag   bool
		Count  uint64
		Ratio  float32
		Name   string
		Bytes  []byte
		Key    [2]byte
		Money  rowMoney `delta:",decimal(38,4)"`
		Day    rowDay   `delta:",date"`
		At     time.Time
		Local  *time.Time `delta:",timestamp_ntz"`
		Maybe  sql.Null[float64]
		Old    sql.NullString
		Part   *rowPart
		Parts  []rowPart
		Grid   [][]*int16
		ByName map[string]*rowPart
	}
)

type rowMaker struct{ *rand.Rand }

func orNil[T any](m rowMaker, value T) *T {
	if m.IntN(3) == 0 {
		return nil
	}
	return &value
}

// someOf returns nil, an empty slice, or a few elements.
func someOf[T any](m rowMaker, element func() T) []T {
	n := m.IntN(5) - 1
	if n < 0 {
		return nil
	}
	list := make([]T, n)
	for i := range list {
		list[i] = element()
	}
	return list
}

func (m rowMaker) text() string  { return strings.Repeat("é'", m.IntN(4)) }
func (m rowMaker) part() rowPart { return rowPart{int32(m.Uint32()), orNil(m, m.text())} }

func (m rowMaker) instant() time.Time {
	first, last := time.Time{}.UnixMicro(), time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC).UnixMicro()
	return time.UnixMicro([]int64{first, last, first + m.Int64N(last-first)}[m.IntN(3)]).UTC()
}

func (m rowMaker) row(t testing.TB) richRow {
	row := richRow{
		rowBase: rowBase{int64(m.Uint64())}, Level: rowLevel(m.Uint32()), Flag: m.IntN(2) == 0, Count: m.Uint64(), Ratio: m.Float32(),
		Name: m.text(), Bytes: someOf(m, func() byte { return byte(m.Uint32()) }), Key: [2]byte{0, byte(m.Uint32())},
		Money: rowMoney(ok(delta.NewDecimal(int64(m.Uint64()), 4))(t)),
		Day:   rowDay(m.instant().Truncate(24 * time.Hour)), At: m.instant(), Local: orNil(m, m.instant()),
		Part: orNil(m, m.part()), Parts: someOf(m, m.part),
		Grid: someOf(m, func() []*int16 { return someOf(m, func() *int16 { return orNil(m, int16(m.IntN(2))) }) }),
	}
	if names := someOf(m, m.text); names != nil {
		row.Maybe, row.Old = sql.Null[float64]{V: float64(len(names)), Valid: true}, sql.NullString{String: m.text(), Valid: true}
		row.ByName = map[string]*rowPart{}
		for _, name := range names {
			row.ByName[name] = orNil(m, m.part())
		}
	}
	return row
}

func TestStructsComeBackAsTheyWent(t *testing.T) {
	for seed, count := range []int{0, 1, 100, 10000} {
		maker, want := rowMaker{rand.New(rand.NewPCG(uint64(seed), 1))}, make([]richRow, count)
		for i := range want {
			want[i] = maker.row(t)
		}
		table := tableFor[richRow](t)
		ok(delta.AppendRows(t.Context(), table, delta.RowsOf(want), nil))(t)
		got := ok(scanStructs[richRow](t, table, nil))(t)
		if len(got) != count {
			t.Fatalf("got %d rows, want %d", len(got), count)
		}
		for i := range got {
			if !reflect.DeepEqual(got[i], want[i]) {
				t.Fatalf("seed %d, row %d:\n got %+v\nwant %+v", seed, i, got[i], want[i])
			}
		}
	}
}

func TestStructsFitAnExistingTable(t *testing.T) {
	type home struct{ ZipCode int }
	type row struct {
		UserID int
		Born   time.Time
		Home   *home
	}
	scope, _ := memoryScope(t)
	table := create(t, scope, "note string, home struct<city string, zip_code int>, born date, user_id smallint", &delta.CreateOptions{PartitionBy: []string{"born"}})
	born := time.Date(1969, 7, 20, 0, 0, 0, 0, time.UTC)
	rows := []*row{{0, born, &home{0}}, {2, born, nil}}
	ok(delta.AppendRows(t.Context(), table, delta.RowsOf(rows), nil))(t)
	wantRows(t, latest(t, table), nil, `{"user_id":0,"born":"1969-07-20","home":{"zip_code":0}}, {"user_id":2,"born":"1969-07-20"}`)
	if got := ok(scanStructs[*row](t, table, &delta.ScanOptions{Limit: 1}))(t); !reflect.DeepEqual(got, rows[:1]) {
		t.Errorf("got %+v", got)
	}
	wantMessage(t, errorOf(scanStructs[row](t, table, &delta.ScanOptions{Columns: []string{"note"}})), "Columns must be nil")
	wantMessage(t, errorOf(scanStructs[struct{ Note string }](t, table, nil)), `row 1: column "note": it is NULL`)
	wantMessage(t, errorOf(delta.AppendRows(t.Context(), table, delta.RowsOf([]*row{nil}), nil)), "row 1: it is nil")
}

// countTo yields ids from 1, and then err if there is one.
func countTo(last int64, err error) iter.Seq2[rowBase, error] {
	return func(yield func(rowBase, error) bool) {
		for id := range last {
			if !yield(rowBase{id + 1}, nil) {
				return
			}
		}
		if err != nil {
			yield(rowBase{}, err)
		}
	}
}

func TestAppendRowsCommitsNothingAfterAFailure(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id smallint", nil)
	broken := errors.New("broken")
	if _, err := delta.AppendRows(t.Context(), table, countTo(20000, broken), nil); !errors.Is(err, broken) {
		t.Errorf("got %v, want the source's error", err)
	}
	wantMessage(t, errorOf(delta.AppendRows(t.Context(), table, countTo(math.MaxInt64, nil), nil)), `row 32768: column "id": 32768 does not fit smallint`)
	if files := filesIn(t, scope, ".parquet"); latest(t, table).Version() != 0 || files != nil {
		t.Errorf("the table is at version %d, with files %v", latest(t, table).Version(), files)
	}
}

func TestReleasingEncodedRowsEndsTheirSource(t *testing.T) {
	ended := false
	reader := ok(delta.EncodeRows(func(yield func(rowBase, error) bool) {
		countTo(math.MaxInt64, nil)(yield)
		ended = true
	}, nil))(t)
	reader.Retain()
	if reader.Release(); !reader.Next() || ended {
		t.Error("the reader ended while it was retained")
	}
	if reader.Release(); !ended {
		t.Error("the source is still running")
	}
}

func TestScanRowsStartsOverAndReportsDamage(t *testing.T) {
	table := tableFor[rowBase](t)
	ok(delta.AppendRows(t.Context(), table, countTo(3, nil), nil))(t)
	rows := delta.ScanRows[rowBase](t.Context(), latest(t, table), nil)
	for range rows {
		break
	}
	if got := ok(structsOf(rows))(t); len(got) != 3 {
		t.Errorf("the second loop got %v", got)
	}
	file := filesIn(t, table.Scope(), ".parquet")[0]
	must(t, table.Scope().Delete(t.Context(), file))
	wantMessage(t, errorOf(structsOf(rows)), file)
}

func BenchmarkStructs(b *testing.B) {
	type order struct {
		ID       int64
		Customer string
		Price    delta.Decimal `delta:",decimal(12,2)"`
		Weight   float64
		At       time.Time
		Rating   sql.Null[int32]
	}
	orders := make([]order, 200_000)
	for i := range orders {
		price := ok(delta.NewDecimal(int64(i), 2))(b)
		orders[i] = order{int64(i), price.String(), price, float64(i), time.Unix(int64(i), 0), sql.Null[int32]{V: 3, Valid: i%2 == 0}}
	}
	filled := func(b *testing.B) *delta.Table {
		table := tableFor[order](b)
		ok(delta.AppendRows(b.Context(), table, delta.RowsOf(orders), nil))(b)
		return table
	}
	measure := func(name string, run func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run(b)
			}
			b.ReportMetric(float64(b.N*len(orders))/b.Elapsed().Seconds(), "rows/s")
		})
	}
	measure("append", func(b *testing.B) { filled(b) })
	snapshot := latest(b, filled(b))
	measure("scan", func(b *testing.B) {
		for _, err := range delta.ScanRows[order](b.Context(), snapshot, nil) {
			if err != nil {
				b.Fatal(err)
			}
		}
	})
}
