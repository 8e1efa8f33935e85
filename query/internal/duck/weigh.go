//go:build cgo

package duck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/query/internal/duck/wire"
)

// DuckDB's memory limit covers its operators, but not the vectors of expressions or of
// results. These can be huge, as one large value may stand for every row of a chunk
// until it is copied. So they are weighed, and charged to the budget.

// weigh gives about the bytes that rows of a vector take once they are copied.
// It may stop counting beyond most.
func weigh(vector duckdb.Vector, t arrow.DataType, rows selection, most int64) int64 {
	bytes := int64(rows.count) * elementBytes
	if !wire.Varies(t) {
		return bytes
	}
	mask, nulls := readValidity(vector, rows)
	if nulls == rows.count { // which covers a vector of bare NULLs, whatever t is
		return bytes
	}
	switch t := t.(type) {
	case arrow.ListLikeType:
		child, run := duckdb.ListVectorGetChild(vector), selection{}
		for _, s := range view[span](vector, rows, mask) {
			if s.length > 0 && int(s.offset) != run.extent() {
				if bytes += weigh(child, t.Elem(), run, most-bytes); bytes > most {
					return bytes
				}
				run = selection{first: int(s.offset)}
			}
			run.count += int(s.length)
		}
		bytes += weigh(child, t.Elem(), run, most-bytes)
	case *arrow.StructType:
		rows = rows.masked(mask)
		for i, f := range t.Fields() {
			bytes += weigh(duckdb.StructVectorGetChild(vector, duckdb.IdxT(i)), f.Type, rows, most-bytes)
		}
	default:
		for _, text := range view[text](vector, rows, mask) {
			bytes += int64(text.length)
		}
	}
	return bytes
}

// weighingResult has a query weigh the columns of its result before DuckDB copies them.
func weighingResult(q wire.Query) wire.Query {
	columns, kernels := make([]string, q.Schema.NumFields()), slices.Clone(q.Kernels)
	names := map[string]string{}
	for i, f := range q.Schema.Fields() {
		if columns[i] = fmt.Sprint("#", i+1); !wire.Varies(f.Type) {
			continue
		}
		key, _ := wire.TypeName(f.Type)
		if names[key] == "" {
			names[key] = wire.KernelName(len(kernels))
			kernels = append(kernels, wire.Scales(f.Type, false))
		}
		columns[i] = names[key] + "(" + columns[i] + ")"
	}
	if len(names) > 0 {
		q.SQL, q.Kernels = "SELECT "+strings.Join(columns, ", ")+" FROM ("+q.SQL+")", kernels
	}
	return q
}
