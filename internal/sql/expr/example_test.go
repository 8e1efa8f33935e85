package expr_test

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

func Example() {
	columns, _ := syntax.ParseSchema("id int, name string")
	batch, _, _ := array.RecordFromJSON(memory.DefaultAllocator, columns,
		strings.NewReader(`[{"id": 1, "name": "Ada"}, {"id": 7, "name": "Alan"}, {"id": 9, "name": null}]`))

	e, err := expr.CompilePredicate("id > ? and name like 'A%'", []expr.Input{{Schema: columns}}, &expr.Options{Args: []any{5}})
	if err != nil {
		panic(err)
	}
	fmt.Println(e)
	fmt.Println(e.Select(batch.Columns(), int(batch.NumRows())))
	fmt.Println(e.MayMatch(func(c expr.Column) expr.Bounds {
		if c.Index == 0 {
			return expr.Bounds{Min: int64(1), Max: int64(5)}
		}
		return expr.Bounds{}
	}))
	// Output:
	// id > 5L AND name LIKE 'A%'
	// [1] <nil>
	// false
}
