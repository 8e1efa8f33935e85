package copyinto

import (
	"fmt"
	"iter"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
)

// A generator is a call of explode, posexplode or inline, which makes a row of
// each element of an array or entry of a map.
type generator struct {
	argument *expr.Expr
	outer    bool // an empty or null argument gives one row of nulls
	numbered bool // the first result is the element's position
	spread   bool // the element's fields are the results
	results  []arrow.Field
}

func newGenerator(it item, argument *expr.Expr) (*generator, error) {
	function, outer := strings.CutSuffix(it.generator, "_outer")
	g := &generator{argument: argument, outer: outer, numbered: function == "posexplode"}
	if g.numbered {
		g.results = append(g.results, arrow.Field{Name: "pos", Type: arrow.PrimitiveTypes.Int32})
	}
	list, ok := argument.Type().(arrow.ListLikeType)
	switch isMap := argument.Type().ID() == arrow.MAP; {
	case function == "inline" && (!ok || isMap || list.Elem().ID() != arrow.STRUCT):
		return nil, fmt.Errorf("%s takes an array of structs, and %s is %s", it.generator, it.node, types.TypeName(argument.Type()))
	case !ok:
		return nil, fmt.Errorf("%s takes an array or a map, and %s is %s", it.generator, it.node, types.TypeName(argument.Type()))
	case function == "inline" || isMap:
		g.spread, g.results = true, append(g.results, list.Elem().(*arrow.StructType).Fields()...)
	default:
		g.results = append(g.results, arrow.Field{Name: "col", Type: list.Elem()})
	}
	if it.names != nil && len(it.names) != len(g.results) {
		return nil, fmt.Errorf("%s(%s) gives %d columns, and AS names %d", it.generator, it.node, len(g.results), len(it.names))
	}
	for i, name := range it.names {
		g.results[i].Name = name
	}
	return g, nil
}

// Generated rows come in batches that stay within these, however long an array
// and however wide the row that each of its elements repeats.
const (
	maxGeneratedRows  = 32 << 10
	maxGeneratedBytes = 64 << 20
)

// rows yields batches of results, with the row of lists that each came from.
// The columns that the caller repeats take besideBytes in all.
func (g *generator) rows(lists array.ListLike, besideBytes uint64) iter.Seq2[[]int32, []arrow.Array] {
	return func(yield func([]int32, []arrow.Array) bool) {
		maxRepeats := max(1, maxGeneratedBytes/max(besideBytes, 1))
		var parents, elements, positions []int32
		var repeats uint64
		flush := func() bool {
			more := len(parents) == 0 || yield(parents, g.take(lists, elements, positions))
			parents, elements, positions, repeats = nil, nil, nil, 0
			return more
		}
		add := func(parent int, element, position int64) bool {
			parents, elements, positions = append(parents, int32(parent)), append(elements, int32(element)), append(positions, int32(position))
			repeats++
			return len(parents) < maxGeneratedRows && repeats <= maxRepeats || flush()
		}
		for row := range lists.Len() {
			var start, end int64
			if lists.IsValid(row) {
				start, end = lists.ValueOffsets(row)
			}
			if repeats = 0; start == end && g.outer && !add(row, -1, -1) {
				return
			}
			for element := start; element < end; element++ {
				if !add(row, element, element-start) {
					return
				}
			}
		}
		flush()
	}
}

// take gives the results for some elements, of which a negative one is null.
func (g *generator) take(lists array.ListLike, elements, positions []int32) (results []arrow.Array) {
	if g.numbered {
		numbers := array.NewInt32Builder(memory.DefaultAllocator)
		for _, position := range positions {
			if position < 0 {
				numbers.AppendNull()
			} else {
				numbers.Append(position)
			}
		}
		results = append(results, numbers.NewArray())
	}
	if !g.spread {
		return append(results, arrays.Take(lists.ListValues(), elements))
	}
	structs := lists.ListValues().(*array.Struct)
	for i, element := range elements {
		if element >= 0 && structs.IsNull(int(element)) {
			elements[i] = -1
		}
	}
	for i := range structs.NumField() {
		results = append(results, arrays.Take(structs.Field(i), elements))
	}
	return results
}
