package expr

import (
	"context"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// lookupOver compiles a function of x, whose table m has the first so many multiples of a step in k.
func lookupOver(t *testing.T, body string, count, step int64) *Expr {
	t.Helper()
	schemaOf := func(name string) *arrow.Schema {
		return arrow.NewSchema([]arrow.Field{{Name: name, Type: bigintType, Nullable: true}}, nil)
	}
	f, err := ParseFunction(nil, schemaOf("x"), nil, body)
	if err != nil {
		t.Fatal(err)
	}
	keys, columns := make([]int64, count), schemaOf("k")
	for i := range keys {
		keys[i] = int64(i) * step
	}
	scan := func(context.Context, []string, *Expr, int64) (array.RecordReader, error) {
		batch := array.NewRecordBatch(columns, []arrow.Array{pack(bigintType, keys, allRows(len(keys)))}, count)
		return array.NewRecordReader(columns, []arrow.RecordBatch{batch})
	}
	f.Tables = map[string]Table{"m": {Name: []string{"m"}, Columns: columns, Open: func(context.Context) (*arrow.Schema, TableScan, error) { return columns, scan, nil }}}
	e, err := f.Compile(nil)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestALookupByOneKeyPrunesAndCannotFail(t *testing.T) {
	for _, body := range []string{"x IN (SELECT k FROM m)", "EXISTS (SELECT 1 FROM m WHERE k = x)", "EXISTS (SELECT 1 FROM m WHERE x = k OR x = k + 1)"} {
		for _, size := range [][2]int64{{10, 10}, {2 * maxInlined, 10}, {2 * maxInlined, 1000}} {
			count, step := size[0], size[1]
			e := lookupOver(t, body, count, step)
			may := func(low, high int64) bool {
				return e.MayMatch(func(Column) Bounds { return Bounds{Min: low, Max: high} })
			}
			if !e.Infallible() || !may(step-1, step+1) || may(count*step, 2*count*step) || count <= maxInlined && may(2, 9) {
				t.Errorf("%s over %d keys prunes wrongly, or may fail", body, count)
			}
			values := []int64{-step, 0, 5, (count - 1) * step, count * step}
			if got, err := e.Select([]arrow.Array{pack(bigintType, values, allRows(5))}, 5); err != nil || !slices.Equal(got, []int32{1, 3}) {
				t.Errorf("%s over %d keys selects %v, %v", body, count, got, err)
			}
		}
	}
}

func TestALookupGoesThroughMoreCandidatesThanFitAtOnce(t *testing.T) {
	const count = 3 * pairsAtOnce
	got, err := lookupOver(t, "SELECT count(*) FROM m WHERE k < x", count, 1).Eval([]arrow.Array{pack(bigintType, []int64{0, 7, count + 1, 7}, allRows(4))}, 4)
	if err != nil || !slices.Equal(unpack[int64](got), []int64{0, 7, count, 7}) {
		t.Errorf("got %v, %v", got, err)
	}
}
