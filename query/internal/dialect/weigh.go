package dialect

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/query/internal/duck/wire"
)

// Weighed has a value charged to the statement's budget, as DuckDB is about to make
// something of its size, outside its own memory limit.
func (w *Writer) Weighed(sql string, typ arrow.DataType) string {
	return w.scales(typ, false) + "(" + sql + ")"
}

func (t *translation) weighed(term *expr.Term) *expr.Term {
	return t.sql(term.Type(), t.Weighed("%s", term.Type()), term)
}

// tallied is weighed for the body of a lambda, whose values DuckDB collects.
func (t *translation) tallied(body *expr.Term) *expr.Term {
	return t.sql(body.Type(), t.scales(body.Type(), true)+"(%s)", body)
}

func (w *Writer) scales(typ arrow.DataType, adds bool) string {
	type key struct {
		typ  string
		adds bool
	}
	return w.kernelName(key{DuckType(typ), adds}, wire.Scales(stored(typ), adds))
}
