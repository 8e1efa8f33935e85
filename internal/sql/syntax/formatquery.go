package syntax

import (
	"strings"

	"github.com/levee/levee/internal/types"
)

func (f *formatter) queryOnly(n *Node) {
	switch n.Kind {
	case Star:
		if len(n.Path) > 0 {
			f.write(types.JoinNames(n.Path, ".", QuoteName), ".")
		}
		if f.write("*"); len(n.Args) > 0 {
			f.list(" EXCEPT (", n.Args, ")")
		}
		return
	case Lambda:
		f.list("("+types.JoinNames(n.Path, ", ", QuoteName)+") -> ", n.Args, "")
		return
	case Exists:
		f.write("EXISTS ")
	case InSubquery:
		f.list("(", n.Args, ") IN ")
	}
	f.write("(", n.Query.text, ")")
}

func (f *formatter) call(n *Node) {
	if len(n.Path) > 1 {
		f.write(strings.ToLower(types.JoinNames(n.Path, ".", QuoteName)), "(")
	} else {
		f.write(QuoteName(n.Text), "(")
	}
	if n.Distinct {
		f.write("DISTINCT ")
	}
	f.list("", n.Args, ")")
	if n.WithinGroup != nil {
		f.write(" WITHIN GROUP (")
		f.orderBy(n.WithinGroup)
		f.write(")")
	}
	if n.Filter != nil {
		f.list(" FILTER (WHERE ", []*Node{n.Filter}, ")")
	}
	if n.Nulls != "" {
		f.write(" ", strings.ToUpper(n.Nulls), " NULLS")
	}
	if n.Over != nil {
		f.window(n.Over)
	}
}

func (f *formatter) window(w *Window) {
	f.write(" OVER (")
	space := ""
	if w.PartitionBy != nil {
		f.list("PARTITION BY ", w.PartitionBy, "")
		space = " "
	}
	if w.OrderBy != nil {
		f.write(space)
		f.orderBy(w.OrderBy)
		space = " "
	}
	if frame := w.Frame; frame != nil {
		unit := "ROWS"
		if frame.Range {
			unit = "RANGE"
		}
		f.write(space, unit, " BETWEEN ")
		f.bound(frame.From)
		f.write(" AND ")
		f.bound(frame.To)
	}
	f.write(")")
}

var boundWords = [...]string{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING", "UNBOUNDED FOLLOWING"}

func (f *formatter) bound(b Bound) {
	if b.Distance != nil {
		f.node(b.Distance, compareLevel)
	}
	f.write(boundWords[b.Kind])
}

func (f *formatter) orderBy(items []*SortItem) {
	before := "ORDER BY "
	for _, item := range items {
		direction, nulls := " ASC", " NULLS LAST"
		if item.Descending {
			direction = " DESC"
		}
		if item.NullsFirst {
			nulls = " NULLS FIRST"
		}
		f.list(before, []*Node{item.Expr}, direction+nulls)
		before = ", "
	}
}
