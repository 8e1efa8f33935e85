package plan

import "slices"

// An operator is a step from rows to rows. Its three passes run in this order.
type operator interface {
	// require marks the columns that this operator and those below it need for
	// their own work, whatever is read from them.
	require()
	// push hands down, once, what the operator's reader will do with its rows.
	push(request)
	// write writes the operator as an item of FROM.
	write(*output)
}

// oneRow is the input of a SELECT without FROM.
type oneRow struct{}

func (oneRow) require() {}

func (oneRow) push(request) {}

func (oneRow) write(out *output) {
	out.subselect(func() { out.print("SELECT 1 AS ", out.spareName()) })
}

// A filter keeps the rows for which a condition is TRUE.
type filter struct {
	input     operator
	condition condition
}

func (f *filter) require() {
	f.input.require()
	f.condition.require()
}

func (f *filter) push(r request) {
	if f.condition.Fallible() {
		r = r.unlinked()
	}
	f.input.push(r.and(f.condition))
}

func (f *filter) write(out *output) {
	if f.condition.SQL == "" {
		f.input.write(out)
		return
	}
	out.subselect(func() {
		out.print("SELECT * FROM ")
		f.input.write(out)
		out.print(" WHERE ")
		out.expression(f.condition.SQL)
	})
}

// A compute adds columns to those of its input.
type compute struct {
	input   operator
	columns []*column // each after those that it reads
}

func computed(input operator, columns ...*column) operator {
	if len(columns) == 0 {
		return input
	}
	for _, c := range columns {
		c.isProjected = c.window == nil
		c.hidesFallible = c.isProjected && (c.expr.Fallible() || slices.ContainsFunc(c.reads, hidesFallible))
	}
	return &compute{input, columns}
}

func (c *compute) require() { c.input.require() }

func (c *compute) push(r request) {
	c.markLeaders(r)
	if slices.ContainsFunc(c.columns, mayFail) {
		r = r.unlinked()
	}
	for _, added := range c.columns {
		if added.needed && added.window != nil { // only whole partitions may go
			r = r.unlimited().through(added.window.partition, added.window.partition)
		}
	}
	c.input.push(r)
}

// layerOf counts the SELECTs that a column needs, one above another. A column
// that uses an alias names it from the layer below, so no expression is repeated.
func layerOf(c *column, layers map[*column]int) (below int) {
	for _, read := range c.reads {
		below = max(below, layers[read])
	}
	return below + 1
}

func (c *compute) write(out *output) {
	var layers [][]*column
	heights := map[*column]int{}
	for _, added := range neededOf(c.columns) {
		height := layerOf(added, heights)
		if heights[added] = height; height > len(layers) {
			layers = append(layers, nil)
		}
		layers[height-1] = append(layers[height-1], added)
	}
	c.writeLayers(out, layers)
}

func (c *compute) writeLayers(out *output, layers [][]*column) {
	if len(layers) == 0 {
		c.input.write(out)
		return
	}
	top := len(layers) - 1
	out.subselect(func() {
		out.print("SELECT *, ")
		out.definitions(layers[top])
		out.print(" FROM ")
		c.writeLayers(out, layers[:top])
	})
}
