package expr

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
)

// This file turns a subquery's conditions and its table's rows into a lookup.

const (
	// maxInlined is the most keys that become an IN of constants, which statistics can judge.
	maxInlined = 1 << 14
	// maxBranches bounds the lookups that the ORs of one subquery are split into.
	maxBranches = 16
)

// An origin says whose columns a node uses. A constant has neither.
type origin uint8

const (
	tableSide origin = 1 << iota
	outerSide
)

func sideOf(n *node, width int) (s origin) {
	n.walk(func(n *node) {
		switch {
		case n.op != opColumn || n.column.Index < 0:
		case n.column.Index < width:
			s |= tableSide
		default:
			s |= outerSide
		}
	})
	return s
}

// tableRows are the rows of a subquery's table. Failures go to the binder, and leave no rows.
type tableRows struct {
	*binder
	meter  *meter
	schema *arrow.Schema
	scan   TableScan // nil for no rows

	columns []arrow.Array // those in use
	count   int
	held    bool // by a kernel, until the operation ends
}

func (r *tableRows) close() {
	if !r.held {
		r.meter.release()
	}
}

func (r *tableRows) side(n *node) origin { return sideOf(n, r.schema.NumFields()) }

// read has the scan test the conditions on the table alone, and gives the others. It keeps the
// columns of those and of the items. With anyWillDo, one row is enough if there are none.
func (r *tableRows) read(conditions, items []*node, anyWillDo bool) (left []*node) {
	var pushed []*node
	for _, condition := range conditions {
		if r.side(condition)&outerSide == 0 {
			pushed = append(pushed, condition)
		} else {
			left = append(left, condition)
		}
	}
	var used []int
	for _, n := range slices.Concat(left, items) {
		used = append(used, r.source.expr(n).Columns()...)
	}
	used = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(used))), func(column int) bool { return column < 0 || column >= r.schema.NumFields() })
	var where *Expr
	if pushed != nil {
		where = r.source.expr(r.allOf(pushed))
	}
	if r.scan != nil && r.err == nil {
		if r.err = r.load(used, where, int64(bit(anyWillDo && len(used) == 0))); r.err != nil {
			r.count = 0
		}
	}
	return left
}

func (r *tableRows) load(used []int, where *Expr, limit int64) error {
	names, parts := make([]string, len(used)), make([][]arrow.Array, len(used))
	for i, column := range used {
		names[i] = r.schema.Field(column).Name
	}
	reader, err := r.scan(context.WithValue(r.context(), readingKey{}, true), names, where, limit)
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		r.count += int(batch.NumRows())
		for i, values := range batch.Columns() {
			if err := r.meter.charge(extent(values)); err != nil {
				return err
			}
			values.Retain()
			parts[i] = append(parts[i], values)
		}
		if err := r.meter.charge(batch.NumRows() * indexRowBytes); err != nil {
			return err
		}
	}
	r.columns, err = make([]arrow.Array, r.schema.NumFields()), reader.Err()
	for i := 0; i < len(used) && err == nil && r.count > 0; i++ {
		before := r.meter.used
		r.columns[used[i]], err = r.meter.concatenate(parts[i])
		r.meter.used, parts[i] = before, nil
	}
	return err
}

func (b *binder) allOf(conditions []*node) *node {
	return b.connected(opAnd, slices.Clone(conditions)...)
}
func (b *binder) anyOf(conditions []*node) *node {
	return b.connected(opOr, slices.Clone(conditions)...)
}

// evaluate gives the values of a node of the table alone, which are right for some rows.
func (r *tableRows) evaluate(n *node, live bitmap) arrow.Array {
	if r.err != nil || live.isEmpty() {
		return arrays.Nulls(n.typ, r.count)
	}
	values, err := (&frame{meter: r.meter, rows: r.count, columns: r.columns, shared: n.shared()}).eval(n, live)
	if err == nil {
		values, err = r.meter.broadcast(values, r.count)
	}
	if r.err = err; err != nil {
		return arrays.Nulls(n.typ, r.count)
	}
	return values
}

// A correlation is the conditions of a subquery, by their kind.
type correlation struct {
	eligible bitmap // the rows that pass those on the table alone
	keys     []keyPair
	outer    []*node // on the outer values alone
	others   []*node
}

type keyPair struct {
	table, outer *node
	nullSafe     bool
}

func (r *tableRows) classify(conditions []*node) correlation {
	j := correlation{eligible: allRows(r.count)}
	for _, n := range conditions {
		equates := n.op == opSame || n.op == opCompare && n.accept == equal
		switch s := r.side(n); {
		case s&outerSide == 0:
			passing, _ := truth(r.evaluate(n, j.eligible), r.count)
			j.eligible.and(passing)
		case s == outerSide:
			j.outer = append(j.outer, n)
		case equates && r.side(n.args[0]) == tableSide && r.side(n.args[1]) == outerSide:
			j.keys = append(j.keys, keyPair{n.args[0], n.args[1], n.op == opSame})
		case equates && r.side(n.args[0]) == outerSide && r.side(n.args[1]) == tableSide:
			j.keys = append(j.keys, keyPair{n.args[1], n.args[0], n.op == opSame})
		default:
			j.others = append(j.others, n)
		}
	}
	return j
}

// exists is never NULL.
func (r *tableRows) exists(conditions []*node, branches int) *node {
	if r.count == 0 {
		return r.constant(booleanType, false)
	}
	j := r.classify(conditions)
	if j.eligible.isEmpty() {
		return r.constant(booleanType, false)
	}
	// Without a key every row is a candidate, but each branch of an OR may have one.
	if i := slices.IndexFunc(j.others, func(n *node) bool { return n.op == opOr && len(n.args) <= branches }); i >= 0 && j.keys == nil {
		or, either := j.others[i], []*node(nil)
		rest := slices.DeleteFunc(slices.Clone(conditions), func(n *node) bool { return n == or })
		for _, branch := range or.args {
			either = append(either, r.exists(slices.Concat(rest, r.conjuncts(branch)), branches/len(or.args)))
		}
		return r.anyOf(either)
	}
	var tests []*node
	for _, n := range j.outer {
		tests = append(tests, r.same(n, r.constant(booleanType, true)))
	}
	switch j.outer = nil; {
	case j.others == nil && j.keys == nil:
	case j.others == nil && len(j.keys) == 1 && !j.keys[0].nullSafe:
		member, _ := r.member(j.keys[0], j.eligible)
		tests = append(tests, r.not(r.isNull(j.keys[0].outer)), member)
	default:
		row := r.pick(j, takeFirst)
		row.total = j.others == nil
		tests = append(tests, r.not(r.isNull(row)))
	}
	return r.allOf(tests)
}

// member tests whether the outer key is among the table's that are not null. It may be NULL for NULL.
func (r *tableRows) member(key keyPair, eligible bitmap) (_ *node, tableHasNull bool) {
	values := r.evaluate(key.table, eligible)
	present := validity(values, r.count).and(eligible)
	tableHasNull = present.count() < eligible.count()
	if present.isEmpty() {
		return r.constant(booleanType, false), tableHasNull
	}
	index, t := newKeyIndex([]arrow.Array{values}, r.count, present), key.outer.typ
	if !isNested(t) && index.distinct <= maxInlined {
		var items []any
		for row := range index.firsts {
			items = append(items, valueAt(values, row))
		}
		slices.SortFunc(items, compareValues)
		return r.add(&node{op: opIn, typ: booleanType, args: []*node{key.outer}, items: items, kernel: lookupKernel(items)}), tableHasNull
	}
	r.held = true
	test := r.add(&node{op: opCall, typ: booleanType, args: []*node{key.outer}, total: true, kernel: memberKernel(values, index)})
	if isNested(t) {
		return test, tableHasNull
	}
	order, least, most := rowOrder(values, values), -1, -1
	for row := range present.each {
		if least < 0 || order(row, least) < 0 {
			least = row
		}
		if most < 0 || order(row, most) > 0 {
			most = row
		}
	}
	bound := func(accept ordering, row int) *node {
		return r.compare(accept, declared(key.outer), r.constant(t, valueAt(values, row)))
	}
	return r.connect(opAnd, bound(greater|equal, least), bound(less|equal, most), test), tableHasNull
}

// memberKernel tests for the keys in an index of some values.
func memberKernel(values arrow.Array, index *keyIndex) kernel {
	if !isInteger(values.DataType()) {
		return func(c *call) (arrow.Array, error) {
			found := index.find(c.args, c.rows, c.valid)
			return booleans(c.rows, rowsWhere(c.rows, func(row int) bool { return found[row] >= 0 }), c.valid), nil
		}
	}
	all, keys := unpack[int64](values), make([]int64, 0, index.distinct)
	for row := range index.firsts {
		keys = append(keys, all[row])
	}
	return finding(findIntegers(keys))
}

// in is TRUE if a row equals the values, and else NULL if one might but for a NULL.
func (r *tableRows) in(values, items, conditions []*node) *node {
	equalities := make([]*node, len(values))
	for i := range values {
		equalities[i] = r.compare(equal, values[i], items[i])
	}
	if conditions = r.read(conditions, items, false); r.err != nil || r.count == 0 {
		return r.constant(booleanType, false)
	}
	null := r.constant(booleanType, nil)
	if j := r.classify(equalities); conditions == nil && len(values) == 1 && j.keys != nil {
		member, tableHasNull := r.member(j.keys[0], j.eligible)
		if tableHasNull {
			return r.anyOf([]*node{member, null})
		}
		return member
	}
	var nullValue, nullItem []*node
	for _, equality := range equalities {
		nullValue, nullItem = append(nullValue, r.isNull(equality.args[0])), append(nullItem, r.isNull(equality.args[1]))
	}
	undecided := append(slices.Clip(conditions), r.isNull(r.allOf(equalities)))
	might := r.anyOf([]*node{
		r.exists(append(slices.Clip(undecided), r.anyOf(nullItem)), maxBranches),
		r.allOf([]*node{r.anyOf(nullValue), r.exists(undecided, maxBranches)}),
	})
	return r.anyOf([]*node{r.exists(slices.Concat(conditions, equalities), maxBranches), r.allOf([]*node{might, null})})
}

// value gives the item of a subquery's only row, or of its aggregates.
func (r *tableRows) value(item *node, aggregates []aggregate, conditions []*node) *node {
	needed := []*node{item}
	for _, a := range aggregates {
		if a.arg != nil {
			needed = append(needed, a.arg)
		}
	}
	if aggregates != nil && r.side(item)&tableSide != 0 {
		return r.fail("a subquery with count, min or max can name its table's columns only inside those")
	}
	conditions = r.read(conditions, needed, false)
	if aggregates != nil {
		return r.graft(item, func(column int) *node {
			if column < 0 {
				return r.aggregated(aggregates[-column-1], conditions)
			}
			return nil
		})
	}
	if r.count == 0 {
		return r.constant(item.typ, nil)
	}
	row := r.pick(r.classify(conditions), takeOnly)
	item = r.graft(item, func(column int) *node {
		if column < len(r.columns) {
			return r.at(r.columns[column], r.schema.Field(column).Type, row)
		}
		return nil
	})
	return r.cases([]*node{r.isNull(row), r.constant(item.typ, nil), item})
}

func (r *tableRows) aggregated(a aggregate, conditions []*node) *node {
	j := r.classify(conditions)
	var values arrow.Array
	if a.arg != nil {
		values = r.evaluate(a.arg, j.eligible)
		j.eligible.and(validity(values, r.count))
	}
	if a.name == "count" {
		return r.coalesce([]*node{r.pick(j, func(count *int64, _ int32) (bool, error) {
			*count = max(*count, 0) + 1
			return true, nil
		}), r.constant(bigintType, int64(0))})
	}
	order, better := rowOrder(values, values), map[string]int{"min": -1, "max": 1}[a.name]
	return r.at(values, a.arg.typ, r.pick(j, func(best *int64, row int32) (bool, error) {
		if *best < 0 || cmp.Compare(order(int(row), int(*best)), 0) == better {
			*best = int64(row)
		}
		return true, nil
	}))
}

func takeFirst(picked *int64, row int32) (more bool, _ error) {
	*picked = int64(row)
	return false, nil
}

func takeOnly(picked *int64, row int32) (more bool, _ error) {
	if *picked >= 0 {
		return false, errors.New("a subquery for one value has several rows; pick one with min or max")
	}
	*picked = int64(row)
	return true, nil
}

// at gives the value in the row that a node has picked.
func (r *tableRows) at(values arrow.Array, t arrow.DataType, row *node) *node {
	return r.apply(t, func(c *call) (arrow.Array, error) {
		rows, picked := slices.Repeat([]int32{-1}, c.rows), raw[int64](c.args[0])
		for i := range c.valid.each {
			rows[i] = int32(picked[i])
		}
		taken, err := c.take(values, rows)
		if err != nil {
			return nil, err
		}
		return arrays.Relabel(taken, t), nil
	}, row)
}

// pick gives what a step makes of the matching rows, or NULL if there are none.
func (r *tableRows) pick(j correlation, step matchStep) *node {
	m := &matcher{columns: r.columns, step: step}
	var keys []arrow.Array
	var args []*node
	for _, key := range j.keys {
		values := r.evaluate(key.table, j.eligible)
		if keys, args = append(keys, values), append(args, key.outer); !key.nullSafe {
			j.eligible.and(validity(values, r.count))
		}
	}
	if j.eligible.isEmpty() {
		return r.constant(bigintType, nil)
	}
	if tests := slices.Concat(j.outer, j.others); len(tests) > 0 {
		m.test = r.source.expr(r.allOf(tests))
		for _, column := range m.test.columns {
			if column.column.Index >= len(r.columns) {
				args = append(args, column)
			}
		}
	}
	m.index = newKeyIndex(keys, r.count, j.eligible)
	r.held = r.held || len(args) > 0
	return r.add(&node{op: opCallOnNull, typ: bigintType, args: args, kernel: m.match})
}
