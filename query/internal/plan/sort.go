package plan

import (
	"math"
	"strconv"

	"github.com/levee/levee/internal/sql/syntax"
)

type sortKey struct {
	column *column
	sql    string
	*syntax.SortItem
}

// ordered sorts a table by keys that see only its columns.
func (s *scope) ordered(t *table, items []*syntax.SortItem) *table {
	order := s.newBlock().over(t, "ORDER BY")
	keys := order.sortKeys(items, t)
	return &table{op: sorted(order.block.flush(t.op), keys), fields: t.fields}
}

func (s *scope) sortKeys(items []*syntax.SortItem, selected *table) (keys []sortKey) {
	for _, it := range items {
		n := it.Expr
		if isStar(n) {
			n = s.columnCalledAll(n.Offset)
		}
		var columns []*column
		if n == nil {
			columns = selected.columns()
		} else if i, ok := s.ordinal(n, len(selected.fields), "ORDER BY"); ok {
			columns = []*column{selected.fields[i].column}
		} else {
			columns = []*column{s.block.hold(s.translate(n), n.Offset)}
		}
		for _, c := range columns {
			s.checkOrderable(c.typ, "ORDER BY", it.Expr.Offset)
			keys = append(keys, sortKey{c, must(s.w.SortKey(c.value().Expr, it.Expr.Offset)), it})
		}
	}
	return keys
}

// A sort orders its input, if it has keys, and then keeps a range of the rows.
type sort struct {
	input  operator
	keys   []sortKey
	limit  int64 // or noLimit
	offset int64
}

const noLimit = -1

func sorted(input operator, keys []sortKey) operator {
	if len(keys) == 0 {
		return input
	}
	return &sort{input: input, keys: keys, limit: noLimit}
}

func limited(input operator, limit, offset int64) operator {
	if o, ok := input.(*sort); ok && !o.cuts() {
		return &sort{o.input, o.keys, limit, offset}
	}
	return &sort{input, nil, limit, offset}
}

// rowCount evaluates a LIMIT or an OFFSET.
func (s *scope) rowCount(n *syntax.Node, clause string, absent int64) int64 {
	if n == nil {
		return absent
	}
	rows := s.integer(n, clause)
	if rows < 0 || rows > math.MaxInt32 {
		s.fail(n.Offset, "%s must be from 0 to %d, and is %d", clause, math.MaxInt32, rows)
	}
	return rows
}

func (o *sort) cuts() bool { return o.limit != noLimit || o.offset > 0 }

func (o *sort) require() {
	o.input.require()
	for _, key := range o.keys {
		key.column.require()
	}
}

func (o *sort) push(r request) {
	switch {
	case !o.cuts():
		o.input.push(r.unlimited())
	case len(o.keys) == 0 && o.limit > 0:
		o.input.push(request{limit: o.limit + o.offset})
	default:
		o.input.push(request{})
	}
}

func (o *sort) write(out *output) {
	out.subselect(func() {
		out.print("SELECT *")
		o.writeClauses(out)
	})
}

func (o *sort) writeClauses(out *output) {
	out.from(o.input)
	for i, key := range o.keys {
		out.print(separator(i, " ORDER BY "), key.sql)
		if key.Descending {
			out.print(" DESC")
		}
		if key.NullsFirst {
			out.print(" NULLS FIRST")
		} else {
			out.print(" NULLS LAST")
		}
	}
	if o.limit != noLimit {
		out.print(" LIMIT ", strconv.FormatInt(o.limit, 10))
	}
	if o.offset > 0 {
		out.print(" OFFSET ", strconv.FormatInt(o.offset, 10))
	}
}
