package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A frame is the rows that nodes are evaluated on. There is at least one.
type frame struct {
	rows    int
	columns []arrow.Array
	exact   func(Column) Bounds // if set, stands for the columns
}

// eval gives a vector that is right for the live rows: all if nil, and never
// none. Other rows raise no error, and their values mean nothing.
func (f *frame) eval(n *node, live bitmap) (arrow.Array, error) {
	if n.column != nil && f.exact != nil {
		if value, ok := f.exact(*n.column).only(n.typ); ok {
			return single(n.typ, value), nil
		}
	}
	if same := n.shortcut(); same != nil {
		return f.eval(same, live)
	}
	switch n.op {
	case opConstant:
		return n.constant, nil
	case opColumn:
		return arrays.Relabel(f.columns[n.column.Index], n.typ), nil
	case opAnd, opOr:
		return f.connect(n, live)
	case opCase:
		return f.cases(n, live)
	case opCoalesce:
		return f.coalesce(n, live)
	}
	return f.call(n, live)
}

func (f *frame) call(n *node, live bitmap) (arrow.Array, error) {
	c := &call{typ: n.typ, rows: 1, try: n.try, args: make([]arrow.Array, len(n.args))}
	for i, arg := range n.args {
		var err error
		if c.args[i], err = f.eval(arg, live); err != nil {
			return nil, err
		}
		c.rows = max(c.rows, c.args[i].Len())
	}
	if c.valid = allRows(c.rows); c.rows > 1 {
		c.valid.and(live)
	}
	if n.op.strict() {
		for _, arg := range c.args {
			if arg.NullN() > 0 {
				c.valid.and(validity(arg, c.rows))
			}
		}
		if c.valid.count() == 0 {
			return arrays.Nulls(n.typ, 1), nil
		}
	}
	result, err := n.kernel(c)
	if err != nil {
		return nil, fault{n.syntax.Offset, err}
	}
	return result, nil
}

// connect evaluates AND or OR.
func (f *frame) connect(n *node, live bitmap) (arrow.Array, error) {
	open := allRows(f.rows).and(live) // rows that no argument has decided
	neutral := slices.Clone(open)     // those among them that met no null
	for _, arg := range n.args {
		result, err := f.eval(arg, open)
		if err != nil {
			return nil, err
		}
		deciding, other := truth(result, f.rows)
		if n.op == opAnd {
			deciding, other = other, deciding
		}
		neutral.and(other)
		if open.andNot(deciding).count() == 0 {
			break
		}
	}
	decided := open.invert(f.rows)
	valid := slices.Clone(decided).or(neutral)
	if n.op == opAnd {
		return booleans(f.rows, neutral, valid), nil
	}
	return booleans(f.rows, decided, valid), nil
}

func (f *frame) cases(n *node, live bitmap) (arrow.Array, error) {
	open, result := allRows(f.rows).and(live), patchwork{rows: f.rows}
	for args := n.args; open.count() > 0; args = args[min(2, len(args)):] {
		chosen, branch := slices.Clone(open), args[0]
		if len(args) > 1 {
			condition, err := f.eval(args[0], open)
			if err != nil {
				return nil, err
			}
			yes, _ := truth(condition, f.rows)
			if branch = args[1]; chosen.and(yes).count() == 0 {
				continue
			}
		}
		values, err := f.eval(branch, chosen)
		if err != nil {
			return nil, err
		}
		if open.andNot(chosen).count() == 0 && result.empty() {
			return values, nil
		}
		result.add(values, chosen)
	}
	return result.join(n.typ)
}

func (f *frame) coalesce(n *node, live bitmap) (arrow.Array, error) {
	open, result := allRows(f.rows).and(live), patchwork{rows: f.rows}
	for _, arg := range n.args {
		values, err := f.eval(arg, open)
		if err != nil {
			return nil, err
		}
		chosen := validity(values, f.rows).and(open)
		done := open.andNot(chosen).count() == 0
		if done && result.empty() {
			return values, nil
		}
		if result.add(values, chosen); done {
			break
		}
	}
	return result.join(n.typ)
}

// A patchwork makes one array of rows from several vectors. Other rows are null.
type patchwork struct {
	rows    int
	patches []arrow.Array
	size    int32   // of all patches
	sources []int32 // for each row, its place among them
}

func (p *patchwork) empty() bool { return len(p.patches) == 0 }

func (p *patchwork) add(values arrow.Array, chosen bitmap) {
	rows := chosen.rows()
	if len(rows) == 0 {
		return
	}
	if p.empty() {
		p.sources = slices.Repeat([]int32{-1}, p.rows)
	}
	mask := rowMask(values.Len())
	for i, row := range rows {
		p.sources[row] = p.size + int32(i&mask)
	}
	if values.Len() > 1 {
		values = arrays.Take(values, rows)
	}
	p.patches, p.size = append(p.patches, values), p.size+int32(values.Len())
}

func (p *patchwork) join(t arrow.DataType) (arrow.Array, error) {
	if p.empty() {
		return arrays.Nulls(t, 1), nil
	}
	return takeFrom(p.patches, p.sources)
}

// takeFrom picks rows of arrays of one type, numbered as if they were one array.
func takeFrom(parts []arrow.Array, rows []int32) (arrow.Array, error) {
	all, err := array.Concatenate(parts, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	return arrays.Take(all, rows), nil
}
