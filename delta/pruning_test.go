package delta_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
)

// A domain is a column and its values in order, as JSON.
type domain struct {
	name, sqlType string
	values        []string
}

var (
	longPrefix = strings.Repeat("m", 32)
	intValues  = strings.Fields("-2147483648 -1 0 9 10 11 2147483647")
	textValues = []string{`""`, `"a"`, `"a%"`, `"` + longPrefix + `"`, `"` + longPrefix + `a"`, `"` + strings.Repeat(longPrefix, 5) + `😀"`, `"é"`, `"😀"`}

	// The first two domains are partition columns, and the last two are nested.
	domains = []domain{
		{"p", "int", intValues},
		{"day", "date", strings.Fields(`"0001-01-01" "1969-12-31" "2024-01-01" "9999-12-31"`)},
		{"n", "bigint", strings.Fields("-9007199254740993 0 10 9007199254740992 9007199254740993")},
		{"d", "double", strings.Fields(`"-Infinity" -1.5 -0.0 0 0.1 10 "Infinity" "NaN"`)},
		{"f", "float", strings.Fields(`-1.5 0 0.1 0.7 16777216 "NaN"`)},
		{"money", "decimal(30,2)", strings.Fields(`"-0.01" "0" "1.5" "10" "12345678901234567890.01" "12345678901234567890.02"`)},
		{"price", "decimal(9,2)", strings.Fields(`"-9999999.99" "-0.01" "0" "9.5" "10" "9999999.99"`)},
		{"cost", "decimal(18,2)", strings.Fields(`"-9999999999999999.99" "0" "0.1" "10" "9999999999999999.99"`)},
		{"tiny", "tinyint", strings.Fields("-128 0 9 10 127")},
		{"s", "string", textValues},
		{"b", "boolean", strings.Fields("false true")},
		{"ts", "timestamp", strings.Fields(`"1969-12-31T23:59:59.999999Z" "2024-01-01T00:00:00Z" "2024-01-01T00:00:00.000001Z" ` +
			`"2024-01-01T00:00:00.000999Z" "2024-01-01T00:00:00.001Z" "9999-12-31T23:59:59.999999Z"`)},
		{"o.n", "int", intValues},
		{"o.deep.s", "string", textValues},
	}
	flatDomains = domains[:len(domains)-2]
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (d domain) literal(r *rand.Rand) string {
	if r.IntN(20) == 0 {
		return "NULL"
	}
	return fmt.Sprintf("CAST('%s' AS %s)", strings.Trim(oneOf(r, d.values...), `"`), d.sqlType)
}

func randomPredicate(r *rand.Rand, depth int) string {
	if depth > 0 && r.IntN(3) > 0 {
		return oneOf(r, "", "", "NOT ") + "(" + randomPredicate(r, depth-1) + oneOf(r, " AND ", " AND ", " OR ") + randomPredicate(r, depth-1) + ")"
	}
	d, op, not := oneOf(r, domains...), oneOf(r, " = ", " <> ", " < ", " <= ", " > ", " >= ", " <=> "), oneOf(r, "", " NOT")
	return oneOf(r,
		d.name+op+d.literal(r),
		d.literal(r)+op+d.name,
		d.name+" IS"+not+" NULL",
		d.name+not+" IN ("+d.literal(r)+", "+d.literal(r)+")",
		d.name+not+" BETWEEN "+d.literal(r)+" AND "+d.literal(r),
		oneOf(r, "s", "o.deep.s")+not+" LIKE '"+oneOf(r, "a%", `a\\%`, "m%a", longPrefix+"m%", "_", "%", "😀%")+"'",
		oneOf(r, "p", "n", "d", "f", "money", "price", "cost", "tiny", "o.n")+op+oneOf(r, "p", "n", "d", "f", "o.n", "0.1", "0.7D", "9.5", "9007199254740992D"),
		oneOf(r, "ts"+op+"day", "CAST(ts AS DATE)"+op+"DATE '2024-01-01'", "CAST(day AS STRING)"+op+"'2'", "o IS"+not+" NULL", "o.deep IS"+not+" NULL", "b",
			"coalesce(n, p)"+op+"10", "CAST(n AS STRING)"+op+"'5'", "TRY_CAST(d AS INT)"+op+"0", "CASE WHEN b THEN n ELSE p END"+op+"0"),
	)
}

// randomGroup spells rows whose values lie near a place, from 0 to 1, in their domains.
func randomGroup(r *rand.Rand, place float64, partition []string, nextID *int) string {
	nullOdds := oneOf(r, 0, 0, 0, 0.3, 1)
	orNull := func(value string) string {
		if r.Float64() < nullOdds {
			return "null"
		}
		return value
	}
	near := func(values []string) string {
		return orNull(values[min(int(place*float64(len(values)))+r.IntN(2), len(values)-1)])
	}
	rows := make([]string, 1+r.IntN(4))
	for i := range rows {
		*nextID++
		rows[i] = fmt.Sprintf(`{"id":%d,"p":%s,"day":%s`, *nextID, partition[0], partition[1])
		for _, d := range flatDomains[len(partition):] {
			rows[i] += fmt.Sprintf(`,%q:%s`, d.name, near(d.values))
		}
		rows[i] += `,"o":` + orNull(`{"n":`+near(intValues)+`,"deep":`+orNull(`{"s":`+near(textValues)+`}`)+`}`) + "}"
	}
	return strings.Join(rows, ",")
}

func randomColumns() string {
	columns := "id int"
	for _, d := range flatDomains {
		columns += ", " + d.name + " " + d.sqlType
	}
	return columns + ", o struct<n:int,deep:struct<s:string>>"
}

// randomTable returns a table, and its live rows as they were before it stored them.
func randomTable(t *testing.T, r *rand.Rand, mapping string) (*delta.Snapshot, []arrow.RecordBatch) {
	h := newHandLog(t, randomColumns(), withFeed(mapping, "p", "day"))
	l := ok(tabledef.New(protocolWith(), h.metadata))(t)
	var live []arrow.RecordBatch
	var ids int
	for range 12 {
		partition := []string{oneOf(r, append(slices.Clone(domains[0].values), "null")...), oneOf(r, domains[1].values...)}
		place, deleteOdds := r.Float64(), oneOf(r, 0, 0, 0.5)
		var groups []arrow.RecordBatch
		var deleted []uint64
		var batch arrow.RecordBatch
		var position uint64
		for range 1 + r.IntN(3) {
			batch = batchOf(t, l.Logical, randomGroup(r, oneOf(r, place, r.Float64()), partition, &ids))
			groups = append(groups, storedColumns(l, batch))
			for row := range batch.NumRows() {
				if r.Float64() < deleteOdds {
					deleted = append(deleted, position)
				} else {
					live = append(live, batch.NewSlice(row, row+1))
				}
				position++
			}
		}
		add, summary := h.store(groups...)
		add.PartitionValues = ok(l.PartitionOf(batch, 0))(t)
		if r.IntN(3) > 0 {
			add.Stats = stats.NewEncoder(l, nil).Encode(summary)
		}
		add.Tags = oneOf(r, nil, map[string]string{stats.NaNTag: "true"})
		if deleted != nil {
			add = h.without(add, deleted...)
		}
		h.add(add)
	}
	return h.latest(), live
}

func storedColumns(l *tabledef.Definition, batch arrow.RecordBatch) arrow.RecordBatch {
	var columns []arrow.Array
	for _, i := range l.Stored {
		columns = append(columns, arrays.Relabel(batch.Column(i), l.Physical.Field(i).Type))
	}
	return array.NewRecordBatch(l.PhysicalOf(l.Stored), columns, batch.NumRows())
}

func TestPruningNeverChangesTheRows(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 0))
		snapshot, rows := randomTable(t, r, []string{"none", "name", "id"}[seed%3])
		var byPartition, byStats, groups, returned int64
		for range 150 {
			where := randomPredicate(r, r.IntN(3))
			predicate := ok(expr.CompilePredicate(where, []expr.Input{{Schema: snapshot.Schema()}}, nil))(t)
			var want []string
			for _, row := range rows {
				if len(ok(predicate.Select(row.Columns(), 1))(t)) == 1 {
					want = append(want, `{"id":`+row.Column(0).ValueStr(0)+`}`)
				}
			}
			got, report := scanWhere(t, snapshot, where, "id")
			if wantSameLines(t, got, want); t.Failed() {
				t.Fatalf("seed %d: %s: %+v", seed, where, report)
			}
			byPartition, byStats = byPartition+report.FilesSkippedByPartition, byStats+report.FilesSkippedByStats
			groups, returned = groups+report.RowGroupsSkipped, returned+report.RowsReturned
		}
		if min(byPartition, byStats, groups, returned) < 30 {
			t.Errorf("seed %d: skipped %d files by partition, %d by statistics and %d row groups, and returned %d rows", seed, byPartition, byStats, groups, returned)
		}
	}
}

// Each row is repeated for a part of a page, so that pages have bounds and dictionaries of their own.
func TestPagesAndDictionariesNeverChangeTheRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	small, rows := randomTable(t, r, "none")
	rows = rows[:12]
	copies := make([]int, len(rows))
	var batches []arrow.RecordBatch
	for i, row := range rows {
		copies[i] = 1 + r.IntN(30_000)
		batches = append(batches, arrays.TakeBatch(row, make([]int32, copies[i])))
	}
	h := newHandLog(t, randomColumns(), nil)
	add, _ := h.store(ok(arrays.Join(batches))(t))
	h.add(add)
	snapshot, partlyRead := h.latest(), 0
	for range 200 {
		where := randomPredicate(r, r.IntN(3))
		predicate := ok(expr.CompilePredicate(where, []expr.Input{{Schema: small.Schema()}}, nil))(t)
		want, got, total := map[any]int{}, map[any]int{}, 0
		for i, row := range rows {
			if total += copies[i]; len(ok(predicate.Select(row.Columns(), 1))(t)) == 1 {
				want[arrays.Value(row.Column(0), 0)] = copies[i]
			}
		}
		scan := ok(snapshot.Scan(t.Context(), &delta.ScanOptions{Where: where, Columns: []string{"id", "price"}}))(t)
		for _, batch := range ok(drainScan(scan, nil))(t) {
			for ids := batch.Column(0).(*array.Int32).Values(); len(ids) > 0; {
				run, _ := slices.BinarySearch(ids, ids[0]+1)
				got[int64(ids[0])], ids = got[int64(ids[0])]+run, ids[run:]
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("%s: got %v, want %v", where, got, want)
		}
		if read := int(scan.Report().RowsRead); read > 0 && read < total {
			partlyRead++
		}
	}
	if partlyRead < 10 {
		t.Errorf("only %d scans skipped pages", partlyRead)
	}
}

func TestAConjunctFailsOnlyOnRowsThatReachIt(t *testing.T) {
	h := newHandLog(t, "kind string, x int", nil)
	h.add(h.file(strings.Repeat(`{"kind":"a","x":0},{"kind":"b","x":4},{"x":0},`, 20) + `{"kind":"b","x":2}`))
	wantRows(t, h.latest(), &delta.ScanOptions{Where: "kind = 'b' AND 12 / x = 6"}, `{"kind":"b","x":2}`)
	_, err := drainScan(h.latest().Scan(t.Context(), &delta.ScanOptions{Where: "12 / x = 6 AND kind = 'b'"}))
	if wantMessage(t, err, "division by zero"); strings.Contains(err.Error(), "data file") {
		t.Errorf("the predicate's error blames a file: %v", err)
	}
}

func TestFloatMaximumIsTrustedInLeveesOwnFiles(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id int, x double", nil)
	appendRows(t, table, `{"id":1,"x":1}`)
	appendRows(t, table, `{"id":2,"x":1},{"id":3,"x":"NaN"}`)
	rows, report := scanWhere(t, latest(t, table), "x > 5", "id")
	if !slices.Equal(rows, []string{`{"id":3}`}) || report.FilesSkippedByStats != 1 {
		t.Errorf("got %q after %+v", rows, report)
	}
}

func TestNestedFieldsPruneUnderColumnMapping(t *testing.T) {
	for _, mapping := range []string{"none", "name", "id"} {
		scope, _ := memoryScope(t)
		table := create(t, scope, "x int, o struct<a:int,x:int>", withFeed(mapping))
		appendRows(t, table, `{"x":1,"o":{"a":1,"x":2}}`)
		appendRows(t, table, `{"x":2,"o":{"a":2,"x":1}}`)
		rows, report := scanWhere(t, latest(t, table), "o.x = 1", "x")
		if !slices.Equal(rows, []string{`{"x":2}`}) || report.FilesSkippedByStats != 1 {
			t.Errorf("%s: got %q after %+v", mapping, rows, report)
		}
	}
}

func TestLongPartitionValuesKeepBatchesSmall(t *testing.T) {
	h := newHandLog(t, "x int, p string", &delta.CreateOptions{PartitionBy: []string{"p"}})
	add := h.file(numberedRows(0, 5000))
	add.PartitionValues = action.PartitionValues{"p": strings.Repeat("p", 5000)}
	h.add(add)
	var rows int64
	for _, batch := range ok(drainScan(h.latest().Scan(t.Context(), nil)))(t) {
		if rows += batch.NumRows(); arrays.Size(batch) > exec.BatchBytes {
			t.Fatalf("a batch of %d bytes", arrays.Size(batch))
		}
	}
	if rows != 5000 {
		t.Errorf("%d rows", rows)
	}
}
