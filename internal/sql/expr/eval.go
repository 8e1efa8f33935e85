package expr

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A frame is the rows that nodes are evaluated on. There is at least one.
type frame struct {
	*meter
	rows    int
	columns []arrow.Array
	exact   func(Column) Bounds // if set, stands for the columns

	shared    map[*node]bool
	memos     map[*node]*memo
	memoBytes int64
}

// A memo is what is known of a node that several others use.
type memo struct {
	values arrow.Array
	live   bitmap // for which they are right
	fails  bool   // on some row
}

// inPieces evaluates all rows at once or, if that takes too much memory, fewer at a time.
func (e *Expr) inPieces(m *meter, columns []arrow.Array, rows int) (arrow.Array, error) {
	var results []arrow.Array
	for done, size := 0, rows; done < rows; {
		f := &frame{meter: m, rows: min(size, rows-done), columns: columns, shared: e.shared}
		if f.rows < rows {
			f.columns = make([]arrow.Array, len(columns))
			for i, column := range columns {
				if column != nil && column.Len() == rows {
					f.columns[i] = array.NewSlice(column, int64(done), int64(done+f.rows))
				}
			}
		}
		m.used, m.divisible = 0, f.rows > 1
		result, err := f.eval(e.root, nil)
		if m.divisible = false; errors.Is(m.stopped, errDivide) {
			m.stopped, size = nil, max(f.rows/4, 1)
			continue
		}
		if err != nil || f.rows == rows {
			return result, err
		}
		if result, err = m.broadcast(result, f.rows); err != nil {
			return nil, err
		}
		results, done, m.kept = append(results, arrays.Relabel(result, e.root.typ)), done+f.rows, m.kept+extent(result)
	}
	m.used = 0
	return m.concatenate(results)
}

// eval gives a vector that is right for the live rows: all if nil, and never
// none. Other rows raise no error, and their values mean nothing.
func (f *frame) eval(n *node, live bitmap) (arrow.Array, error) {
	if n.column != nil && f.exact != nil {
		if value, ok := f.exact(*n.column).only(n.typ); ok {
			return single(n.typ, value), nil
		}
	}
	switch same := n.shortcut(); {
	case n.failure != nil:
		return nil, n.failure
	case same != nil:
		return f.eval(same, live)
	case n.op == opConstant:
		return n.constant, nil
	case n.op == opColumn:
		return arrays.Relabel(f.columns[n.column.Index], n.typ), nil
	case f.shared[n]:
		return f.recall(n, live)
	}
	return f.compute(n, live)
}

// recall evaluates a shared node at most twice, so that nesting costs linear time: for the rows
// that are first asked for, and then for all. Only one that fails on some row takes more turns.
func (f *frame) recall(n *node, live bitmap) (arrow.Array, error) {
	all, known := allRows(f.rows), f.memos[n]
	live = all.clone().and(live)
	if known == nil {
		known = &memo{live: noRows(f.rows)}
		if f.memos == nil {
			f.memos = map[*node]*memo{}
		}
		f.memos[n] = known
	}
	if live.clone().andNot(known.live).isEmpty() {
		return known.values, nil
	}
	if known.values != nil && !known.fails {
		if values, err := f.remember(n, known, all); err == nil || f.stopped != nil {
			return values, err
		}
	}
	return f.remember(n, known, live.or(known.live))
}

func (f *frame) remember(n *node, known *memo, live bitmap) (arrow.Array, error) {
	values, err := f.compute(n, live)
	if err != nil {
		known.fails = true
		return nil, err
	}
	if known.values == nil {
		f.memoBytes += extent(values)
	}
	known.values, known.live = values, live
	return values, nil
}

// compute leaves the meter counting the result, in place of the vectors that it was made of.
func (f *frame) compute(n *node, live bitmap) (result arrow.Array, err error) {
	if err := f.poll(); err != nil {
		return nil, err
	}
	before := f.used - f.memoBytes
	switch n.op {
	case opAnd, opOr:
		result, err = f.connect(n, live)
	case opCase:
		result, err = f.cases(n, live)
	case opCoalesce:
		result, err = f.coalesce(n, live)
	default:
		result, err = f.call(n, live)
	}
	if f.used = before + f.memoBytes; err != nil {
		return nil, err
	}
	return result, f.charge(extent(result))
}

func (f *frame) call(n *node, live bitmap) (arrow.Array, error) {
	c := &call{meter: f.meter, typ: n.typ, rows: 1, try: n.try, args: make([]arrow.Array, len(n.args))}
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
		if c.valid.isEmpty() {
			return arrays.Nulls(n.typ, 1), nil
		}
	}
	result, err := n.kernel(c)
	switch {
	case f.stopped != nil:
		return nil, f.stopped
	case err != nil:
		return nil, fault{n.syntax.Offset, err}
	}
	return result, nil
}

// connect evaluates AND or OR.
func (f *frame) connect(n *node, live bitmap) (arrow.Array, error) {
	open := allRows(f.rows).and(live) // rows that no argument has decided
	neutral := open.clone()           // those among them that met no null
	before := f.used - f.memoBytes
	for _, arg := range n.args {
		result, err := f.eval(arg, open)
		if err != nil {
			return nil, err
		}
		f.used = before + f.memoBytes
		deciding, other := truth(result, f.rows)
		if n.op == opAnd {
			deciding, other = other, deciding
		}
		neutral.and(other)
		if open.andNot(deciding).isEmpty() {
			break
		}
	}
	decided := open.invert(f.rows)
	valid := decided.clone().or(neutral)
	if n.op == opAnd {
		return booleans(f.rows, neutral, valid), nil
	}
	return booleans(f.rows, decided, valid), nil
}

func (f *frame) cases(n *node, live bitmap) (arrow.Array, error) {
	open := allRows(f.rows).and(live)
	var patches []patch
	for args := n.args; !open.isEmpty(); args = args[min(2, len(args)):] {
		chosen, branch := open.clone(), args[0]
		if len(args) > 1 {
			condition, err := f.eval(args[0], open)
			if err != nil {
				return nil, err
			}
			yes, _ := truth(condition, f.rows)
			if branch = args[1]; chosen.and(yes).isEmpty() {
				continue
			}
		}
		values, err := f.eval(branch, chosen)
		if err != nil {
			return nil, err
		}
		if open.andNot(chosen).isEmpty() && patches == nil {
			return values, nil
		}
		patches = append(patches, patch{values, chosen})
	}
	return f.stitch(n.typ, f.rows, patches)
}

func (f *frame) coalesce(n *node, live bitmap) (arrow.Array, error) {
	open := allRows(f.rows).and(live)
	var patches []patch
	for i := 0; i < len(n.args) && !open.isEmpty(); i++ {
		values, err := f.eval(n.args[i], open)
		if err != nil {
			return nil, err
		}
		chosen := validity(values, f.rows).and(open)
		if open.andNot(chosen).isEmpty() && patches == nil {
			return values, nil
		}
		if !chosen.isEmpty() {
			patches = append(patches, patch{values, chosen})
		}
	}
	return f.stitch(n.typ, f.rows, patches)
}
