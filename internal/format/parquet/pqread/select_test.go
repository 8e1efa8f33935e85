package pqread

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

// testOf makes a test of a function that sees a row's cells as text.
func testOf(s *arrow.Schema, pass func(cells string) (bool, error), fields ...int) *Test {
	return &Test{Fields: fields, Select: func(columns []arrow.Array, rows int, dst []int32) ([]int32, error) {
		plain := slices.Clone(columns)
		for i := range plain {
			plain[i] = arrays.Expand(plain[i], s.Field(fields[i]).Type)
		}
		for row := range rows {
			if ok, err := pass(cellsAt(plain, row)); err != nil {
				return nil, err
			} else if ok {
				dst = append(dst, int32(row))
			}
		}
		return dst, nil
	}}
}

func cellsAt(columns []arrow.Array, row int) (cells string) {
	for _, column := range columns {
		cells += cell(column, row) + "|"
	}
	return cells
}

// placedRows shows each row after its position. Batches that may be kept are looked at only at the end.
func placedRows(t *testing.T, c *Cursor, want *arrow.Schema) (rows []string) {
	t.Helper()
	show := func(b Batch) {
		columns := slices.Clone(b.Columns())
		for i, column := range columns {
			if columns[i] = arrays.Expand(column, want.Field(i).Type); columns[i] != column && !c.Form.AsStored {
				t.Fatalf("a column came as %s", column.DataType())
			}
		}
		for row := range int(b.NumRows()) {
			rows = append(rows, fmt.Sprint(b.Position(int32(row)), " ", cellsAt(columns, row)))
		}
	}
	defer c.Close()
	var kept []Batch
	for {
		switch b, err := c.Next(t.Context()); {
		case err != nil:
			t.Fatal(err)
		case b.RecordBatch == nil:
			for _, b := range kept {
				show(b)
			}
			return rows
		case c.Form.Transient:
			show(b)
		default:
			kept = append(kept, b)
		}
	}
}

func TestRandomSelectionsGiveTheRowsOfAFullRead(t *testing.T) { checkRandomSelections(t, 250) }

func checkRandomSelections(t *testing.T, seeds uint64) {
	for seed := range seeds {
		rng := rand.New(rand.NewPCG(seed, 3))
		batch, data := randomFile(t, rng, 1+rng.IntN(1<<rng.IntN(15)))
		f, stored := open(t, data), batch.Schema()
		live := make([]bool, batch.NumRows())
		opts := &ReadOptions{BatchRows: rng.IntN(1<<rng.IntN(14) + 1), Nearby: rng.IntN(2) == 0}
		for row, share, stay := 0, []float64{1, 1, 0.001, 0.1, 0.5, 0.99}[rng.IntN(6)], 1<<rng.IntN(10); row < len(live); {
			for alive, end := rng.Float64() < share, row+1+rng.IntN(stay); row < min(end, len(live)); row++ {
				live[row] = alive
			}
		}
		exists := slices.Clone(live)
		opts.Live = func(first int64, rows int, dst []int32) ([]int32, bool) {
			for row, alive := range exists[first:][:rows] {
				if alive {
					dst = append(dst, int32(row))
				}
			}
			return dst, len(dst) == rows
		}
		for range rng.IntN(3) {
			fields, share, salt := rng.Perm(stored.NumFields())[:1+rng.IntN(3)/2], []uint32{2, 50, 98, 100}[rng.IntN(4)], fmt.Sprint(rng.Int())
			pass := func(cells string) (bool, error) { return crc32.ChecksumIEEE([]byte(salt+cells))%100 < share, nil }
			if opts.Filter == nil {
				opts.Filter = &Filter{Schema: stored}
			}
			opts.Filter.Tests = append(opts.Filter.Tests, testOf(stored, pass, fields...))
			opts.Filter.Tests[len(opts.Filter.Tests)-1].Infallible = rng.IntN(2) == 0
			_, columns := project(batch, fields)
			for row := range live {
				live[row] = live[row] && must(pass(cellsAt(columns, row)))
			}
		}
		want, columns := project(batch, rng.Perm(stored.NumFields())[:rng.IntN(stored.NumFields()+1)])
		var expected, got []string
		for row := range live {
			if live[row] {
				expected = append(expected, fmt.Sprint(row, " ", cellsAt(columns, row)))
			}
		}
		for _, p := range must(f.wholeGroups(opts)) {
			p.parts = min(1+rng.IntN(4), p.rows)
			for p.n = range p.parts {
				c := must(f.Cursor(want, opts))
				c.queue, c.Form = []part{p}, exec.Form{Transient: rng.IntN(2) == 0, AsStored: rng.IntN(2) == 0}
				got = append(got, placedRows(t, c, want)...)
			}
		}
		if whole := placedRows(t, must(f.Cursor(want, opts)), want); !slices.Equal(got, expected) || !slices.Equal(whole, expected) {
			t.Fatalf("seed %d: %d rows in parts and %d at once, where %d others are expected", seed, len(got), len(whole), len(expected))
		}
	}
}

func project(batch arrow.RecordBatch, fields []int) (*arrow.Schema, []arrow.Array) {
	var chosen []arrow.Field
	var columns []arrow.Array
	for _, i := range fields {
		chosen, columns = append(chosen, batch.Schema().Field(i)), append(columns, batch.Column(i))
	}
	return arrow.NewSchema(chosen, nil), columns
}

func TestATestFailsOnlyOnRowsThatReachIt(t *testing.T) {
	s := ddl("n int, word string")
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, s, strings.NewReader(
		"["+strings.Repeat(`{"n": 1, "word": "good"}, {"n": 2, "word": "bad"}, {"n": 3}, `, 50)+`{"n": 4, "word": "good"}]`))
	if err != nil {
		t.Fatal(err)
	}
	f, errBad := open(t, writeArrow(t, batch)), errors.New("a bad word")
	good := testOf(s, func(cells string) (bool, error) { return cells == "good|", map[string]error{"bad|": errBad}[cells] }, 1)
	notTwo := testOf(s, func(cells string) (bool, error) { return cells != "2|", nil }, 0)
	notTwo.Infallible = true
	if rows := placedRows(t, must(f.Cursor(s, &ReadOptions{Filter: &Filter{Schema: s, Tests: []*Test{notTwo, good}}})), s); len(rows) != 51 {
		t.Errorf("%d rows", len(rows))
	}
	if _, err := must(f.Cursor(s, &ReadOptions{Filter: &Filter{Schema: s, Tests: []*Test{good, notTwo}}})).Next(t.Context()); !errors.Is(err, errBad) {
		t.Errorf("got %v", err)
	}
}

func TestOneKeyCostsOnePage(t *testing.T) {
	const key = 31_234
	batch := orders(200_000)
	s := batch.Schema()
	filter := &Filter{
		Schema: s, Tests: []*Test{testOf(s, func(cells string) (bool, error) { return cells == fmt.Sprint(key, "|"), nil }, 0)},
		MayMatch: func(stats StatsFunc) bool {
			bounds, _ := stats([]string{"key"})
			return bounds.Min.(int64) <= key && key <= bounds.Max.(int64)
		},
	}
	for _, nearby := range []bool{false, true} {
		p := &probe{data: writeArrow(t, batch, parquet.WithPageIndexEnabled(true), parquet.WithDataPageSize(16<<10), parquet.WithDictionaryPageSizeLimit(16<<10))}
		c := must(must(Open(p, int64(len(p.data)))).Cursor(s, &ReadOptions{Filter: filter, Nearby: nearby}))
		rows := placedRows(t, c, s)
		if len(rows) != 4 || rows[0] != fmt.Sprint(4*key, " ", cellsAt(batch.Columns(), 4*key)) || c.RowsRead() > 4096 || nearby && p.bytes > tailBytes+len(p.data)/20 {
			t.Errorf("%q among %d rows, from %d bytes of %d", rows, c.RowsRead(), p.bytes, len(p.data))
		}
	}
}

// withFullDictionary has a page of so many indexes to the first value, and then a plain page, as
// most writers make them when a dictionary is full.
func withFullDictionary(indexed int, f rawField) []byte {
	physical, values := f.Type.V, f.values
	dataPage := func(encoding format.Encoding, count int, body []byte) []byte {
		header := format.PageHeader{
			UncompressedPageSize: int32(len(body)), CompressedPageSize: int32(len(body)),
			DataPageHeader: thrift.New(format.DataPageHeader{NumValues: int32(count), Encoding: encoding}),
		}
		return append(must(thrift.Marshal(new(thrift.CompactProtocol), &header)), body...)
	}
	return withPage(func(h *format.PageHeader, body *[]byte) {
		entry := plainBytes(physical, values[0])
		*h = format.PageHeader{
			Type: format.DictionaryPage, UncompressedPageSize: int32(len(entry)), CompressedPageSize: int32(len(entry)),
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: 1}),
		}
		*body = slices.Concat(entry, dataPage(format.RLEDictionary, indexed, []byte{1, byte(indexed << 1), 0}),
			dataPage(format.Plain, len(values)-indexed, plainBytes(physical, values[indexed:]...)))
	}).build(f)
}

func TestHeldIndexesSurviveSkippedPlainValues(t *testing.T) {
	const rows, indexed = 3 * blockEntries, 20
	for physical, valueOf := range map[format.Type]func(int) any{
		format.ByteArray: func(n int) any { return fmt.Sprint("word ", n) },
		format.Int32:     func(n int) any { return n },
	} {
		values := make([]any, rows)
		for row := range values {
			values[row] = valueOf(max(row, indexed-1))
		}
		column := stored(physical, values...)
		if physical == format.ByteArray {
			column = column.as(deprecated.UTF8)
		}
		f := open(t, withFullDictionary(indexed, column))
		s := must(f.Schema())
		tested := &Filter{Schema: s, Tests: []*Test{testOf(s, func(string) (bool, error) { return true, nil }, 0)}}
		for _, last := range []int32{indexed, indexed + blockEntries - 1, indexed + blockEntries, rows - 1} {
			chosen := []int32{3, 4, last}
			var expected []string
			for _, row := range chosen {
				expected = append(expected, fmt.Sprint(row, " ", values[row], "|"))
			}
			live := func(_ int64, _ int, dst []int32) ([]int32, bool) { return append(dst, chosen...), false }
			for _, filter := range []*Filter{nil, tested} {
				c := must(f.Cursor(s, &ReadOptions{BatchRows: rows, Filter: filter, Live: live}))
				c.Form.AsStored = true
				if got := placedRows(t, c, s); !slices.Equal(got, expected) {
					t.Errorf("got %q, want %q", got, expected)
				}
			}
		}
	}
}
