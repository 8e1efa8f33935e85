package join

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
)

// Each side has the columns id, k, v and w.
const width = 4

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func predicate(t *testing.T, text string) *expr.Expr {
	t.Helper()
	schema, err := syntax.ParseSchema("id bigint, k bigint, v double, w double")
	must(t, err)
	e, err := seam.Where(text, nil).Bind(expr.Input{Qualifier: "t", Schema: schema}, expr.Input{Qualifier: "s", Schema: schema})
	must(t, err)
	e, err = e.AsPredicate()
	must(t, err)
	return e
}

// randomRows have two keys, and values that are mostly alike, so that few pairs differ.
func randomRows(r *rand.Rand, first, n int) Rows {
	rows, ids, keys := Rows{make([]arrow.Array, 2*width), n}, make([]int64, n), make([]int64, n)
	for i := range n {
		ids[i], keys[i] = int64(i), r.Int64N(2)
	}
	rows.Columns[first], rows.Columns[first+1] = Integers(ids), Integers(keys)
	for _, column := range []int{first + 2, first + 3} {
		b, odd := array.NewFloat64Builder(memory.DefaultAllocator), []float64{-2, -1, math.Copysign(0, -1), 1, 2, math.NaN()}
		for rarity := 1 + r.IntN(n); b.Len() < n; {
			if r.IntN(rarity) > 0 {
				b.Append(0)
			} else if i := r.IntN(len(odd) + 1); i < len(odd) {
				b.Append(odd[i])
			} else {
				b.AppendNull()
			}
		}
		rows.Columns[column] = b.NewArray()
	}
	return rows
}

// answers are what a merge learns of a join.
type answers struct {
	pairs     int
	partners  map[[2]int64]int // up to two, by target row and kind
	unmatched map[int64]bool
}

func (a *answers) visitor(kinds ...*expr.Expr) Visitor {
	a.partners, a.unmatched = map[[2]int64]int{}, map[int64]bool{}
	return Visitor{
		Pairs: func(pairs Rows) error {
			a.pairs += pairs.Len
			for i, kind := range kinds {
				hits, err := pairs.Select(kind)
				if err != nil {
					return err
				}
				for _, id := range Pick(pairs.Columns[0].(*array.Int64).Int64Values(), hits) {
					a.partners[[2]int64{id, int64(i)}] = min(a.partners[[2]int64{id, int64(i)}]+1, 2)
				}
			}
			return nil
		},
		Unmatched: func(rows Rows) error {
			for _, id := range rows.Columns[width].(*array.Int64).Int64Values() {
				a.unmatched[id] = true
			}
			return nil
		},
	}
}

func everyPair(t *testing.T, target, source Rows, on, kind *expr.Expr) (a answers) {
	var left, right []int32
	for i := range int32(target.Len * source.Len) {
		left, right = append(left, i/int32(source.Len)), append(right, i%int32(source.Len))
	}
	pairs, v := target.Take(left), a.visitor(nil, kind)
	copy(pairs.Columns[width:], source.Take(right).Columns[width:])
	hits, err := pairs.Select(on)
	must(t, errors.Join(err, v.Pairs(pairs.Take(hits)), v.Unmatched(source)))
	for _, row := range Pick(right, hits) {
		delete(a.unmatched, int64(row))
	}
	return a
}

func run(t *testing.T, j *Join, target, source Rows, kind *expr.Expr) (a answers) {
	v := a.visitor(nil, kind)
	all, err := source.Select(nil)
	must(t, errors.Join(err, j.Add(t.Context(), 0, source.Take(all), v), j.Seal(t.Context())))
	for _, half := range [][]int32{all[:len(all)/2], all[len(all)/2:]} {
		must(t, j.Probe(t.Context(), target.Take(half), func(Rows, []int32) {}, v))
	}
	for part := range j.Parts() {
		must(t, j.Finish(t.Context(), part, 1, v))
	}
	return a
}

func TestWitnessesAnswerForAllPairs(t *testing.T) {
	const n = 120
	linear := []string{"t.v < s.v", "s.v <= t.v - 1", "t.v != s.v", "t.v IS DISTINCT FROM s.v", "NOT t.v >= s.v", "t.v > s.v AND s.w = 0 AND t.w = 0",
		"(t.v != s.v OR t.w > s.w AND s.v = 0)", "NOT (t.v <=> s.v AND t.w = s.w)", "(s.v = 1 OR t.v = 1)"}
	oneSided := []string{"true", "s.w = 2", "t.w != 0", "s.v IS NULL AND t.w = 0"}
	equal := []string{"t.v = s.v + 1", "t.w <=> s.v - 1 AND s.w = 0 AND t.v < s.v", "s.v != 0 AND t.w = 1 / s.v", "t.w != 0 AND 1 / t.w = s.v"}
	others := []string{"t.v + s.v = 3", "t.v < s.v AND t.w > s.w", "NOT t.v != s.v + 1", "(t.v = s.w + 2 OR t.w < s.w)", "(s.v = 0 OR t.w < 1 / s.v)", "(t.v = 0 OR s.w < 1 / t.v)"}
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 700 {
		texts := [][2][]string{{linear, oneSided}, {oneSided, linear}, {oneSided, oneSided}, {linear, linear}, {others, linear}, {oneSided, others}, {linear, equal}}[round%7]
		on := predicate(t, "t.k = s.k AND "+texts[0][r.IntN(len(texts[0]))])
		kind := predicate(t, texts[1][r.IntN(len(texts[1]))])
		target, source := randomRows(r, 0, n), randomRows(r, width, n)
		j, err := New(t.Context(), on, [][]*expr.Expr{{kind}}, width, []int64{1 << 20, 1 << 20, 1}[r.IntN(3)])
		must(t, err)
		got, want := run(t, j, target, source, kind), everyPair(t, target, source, on, kind)
		if j.Close(); !maps.Equal(got.partners, want.partners) || !maps.Equal(got.unmatched, want.unmatched) {
			t.Fatalf("round %d, ON %s, %s: got %v, want %v", round, on, kind, got, want)
		}
		if round%7 < 3 && got.pairs > maxChain*n {
			t.Errorf("round %d, ON %s, %s: %d pairs were visited", round, on, kind, got.pairs)
		}
	}
}

func TestFewPairsAreVisitedWhereNoRowIsAWitness(t *testing.T) {
	const n = 1000
	r := rand.New(rand.NewPCG(3, 3))
	for on, kinds := range map[string][][]*expr.Expr{
		"t.k = s.k AND (t.id + s.id) % 3 = 0": nil,
		"t.k = s.k":                           {{predicate(t, "t.id = s.id")}},
	} {
		j, err := New(t.Context(), predicate(t, on), kinds, width, 1<<20)
		must(t, err)
		got := run(t, j, randomRows(r, 0, n), randomRows(r, width, n), nil)
		if j.Close(); got.pairs > maxChain*n || len(got.partners) != 2*n || len(got.unmatched) > 0 {
			t.Errorf("ON %s: %d pairs, %d partners, %d unmatched", on, got.pairs, len(got.partners), len(got.unmatched))
		}
	}
}

func TestTheSourceSpillsWhenTheOperationLacksMemory(t *testing.T) {
	const limit = 1 << 20
	for taken, want := range map[int64]bool{0: false, limit - 1000: true} {
		budget, r := exec.NewBudget(limit), rand.New(rand.NewPCG(2, 2))
		ctx := exec.WithBudget(t.Context(), budget)
		j, err := New(ctx, predicate(t, "t.k = s.k"), nil, width, 1<<30)
		must(t, errors.Join(err, budget.Reserve(taken)))
		must(t, j.Add(ctx, 0, randomRows(r, width, 1000), Visitor{}))
		if err := j.Seal(ctx); j.Spilled() != want || errors.Is(err, exec.ErrOutOfMemory) != want {
			t.Errorf("with %d bytes taken: spilled %v, %v", taken, j.Spilled(), err)
		}
		j.Close()
		must(t, budget.Reserve(limit-taken))
	}
}
