package render

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/format/csv/csvwrite"
	"github.com/levee/levee/internal/types/textconv"
)

// randomRows has a column of each kind. One text in so many has odd characters.
func randomRows(r *rand.Rand, rows, oddEvery int) arrow.RecordBatch {
	odd := strings.Split(`,|"|;|=|+|-|@|(|1| |\|`+"\t|\n|\r|\x00|\x1b|\x7f|\u0085|\u00a0|\u009b|\u2028|\u202e|\u3000|\ufeff|＝|é|😀", "|")
	texts := make([]string, rows)
	for i := range texts {
		for range 1 + r.IntN(3) {
			if r.IntN(oddEvery) == 0 {
				texts[i] += odd[r.IntN(len(odd))]
			} else {
				texts[i] += strings.Repeat("x", 1+r.IntN(20))
			}
		}
	}
	columns := []arrow.Array{stringArray(texts...), arrays.Nulls(arrow.Null, rows)}
	for _, choices := range []arrow.Array{
		stringArray("", "plain", "a b"),
		fromJSON(arrow.BinaryTypes.Binary, `["", "AP8=", "+w=="]`),
		fromJSON(arrow.FixedWidthTypes.Boolean, `[true, false]`),
		fromJSON(arrow.PrimitiveTypes.Int16, `[0, -32768, 7]`),
		fromJSON(arrow.PrimitiveTypes.Float32, `[0.1, "NaN", 3e38]`),
		fromJSON(arrow.PrimitiveTypes.Float64, `[2.5, "-Inf", 1e-300, 0.30000000000000004]`),
		fromJSON(&arrow.Decimal128Type{Precision: 38, Scale: 2}, `["-0.01", "12345678901234567890123.25"]`),
		fromJSON(arrow.FixedWidthTypes.Date32, `[0, -800000, 19782]`),
		fromJSON(arrow.FixedWidthTypes.Timestamp_us, `[-1, 1700000000000000]`),
		fromJSON(arrow.ListOf(stringType), `[[], ["=a", null], ["b"]]`),
	} {
		picks, nulls := make([]int32, rows), r.IntN(2)
		for i := range picks {
			picks[i] = int32(r.IntN(choices.Len()+nulls) - nulls)
		}
		columns = append(columns, arrays.Take(choices, picks))
	}
	r.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	return batchOf(columns...)
}

// valueByValue spells out what the lines of a batch must be.
func valueByValue(batch arrow.RecordBatch, opts Options) (csv, jsonl, textArrays string) {
	quoter := csvwrite.NewQuoter(csvread.Dialect{Separator: ",", Quote: '"'}, "")
	var lines [3]strings.Builder
	for row := range int(batch.NumRows()) {
		var fields, members, items []string
		for c, column := range batch.Columns() {
			members = append(members, `"`+batch.ColumnName(c)+`":`+string(textconv.Output.AppendJSON(nil, column, row)))
			if arrays.IsNull(column, row) {
				fields, items = append(fields, ""), append(items, "null")
				continue
			}
			text := textconv.Output.Append(nil, column, row)
			if items = append(items, string(appendJSONString(nil, text))); opts.Terminal {
				text = []byte(Printable(string(text)))
			}
			if _, fixed := column.DataType().(arrow.FixedWidthDataType); !fixed && !opts.Exact {
				text, _ = escapeFormulas(text)
			}
			fields = append(fields, string(quoter.Append(nil, text)))
		}
		lines[0].WriteString(strings.Join(fields, ",") + "\n")
		lines[1].WriteString("{" + strings.Join(members, ",") + "}\n")
		lines[2].WriteString("[" + strings.Join(items, ",") + "]\n")
	}
	return lines[0].String(), lines[1].String(), lines[2].String()
}

func wantSameLines(t *testing.T, got, want string) {
	t.Helper()
	gotLines := strings.Split(got+"\nthe end", "\n")
	for i, line := range strings.Split(want+"\nthe end", "\n") {
		if gotLines[i] != line {
			t.Fatalf("line %d is\n%q, want\n%q", i+1, gotLines[i], line)
		}
	}
}

func TestColumnsAreWrittenAsTheirValuesAre(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for round := range 16 {
		opts, oddEvery := Options{Terminal: round&1 != 0, Exact: round&2 != 0}, []int{1, 2, 500, math.MaxInt32}[round/4]
		whole := randomRows(r, 1500, oddEvery)
		var batches []arrow.RecordBatch
		for start := int64(0); start < whole.NumRows(); {
			end := min(start+r.Int64N(900), whole.NumRows())
			batches, start = append(batches, whole.NewSlice(start, end)), end
		}
		all := func(format Format) string {
			var out strings.Builder
			if err := WriteAll(t.Context(), must(NewWriter(&out, format, whole.Schema(), opts)), must(array.NewRecordReader(whole.Schema(), batches))); err != nil {
				t.Fatal(err)
			}
			return out.String()
		}
		csv, jsonl, textArrays := valueByValue(whole, opts)
		wantSameLines(t, all(CSV), "a,b,c,d,e,f,g,h,i,j,k,l\n"+csv)
		wantSameLines(t, all(JSONL), jsonl)
		wantSameLines(t, string(must(TextArrays(whole.Schema()).Append(nil, whole))), textArrays)
	}
}
