package policy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
)

// An Enforcer applies Rules to a table of one schema. It is safe for concurrent use.
type Enforcer struct {
	table *arrow.Schema
	// filter is nil if it keeps every row. It is the AND of safe, which cannot fail, and fallible.
	filter, fallible *boundCall
	safe             *expr.Expr
	// masks has those that hide something from this reader.
	masks   map[int]*boundCall
	derived map[int]derivation
	// covered has the masked columns and all that is derived from them. hidden has
	// those of them that this reader does not get as they are stored.
	covered, hidden map[int]bool
	// telling has the columns whose stored values would tell of a hidden one.
	telling map[int]bool
}

const reopen = "is gone, or can no longer be told from the others, so the table is closed; whoever manages it opens it again with"

// Compile binds the rules to a table's columns. A column that has gone is an
// error, so that nothing is shown unmasked under a new name.
func (r *Rules) Compile(table *arrow.Schema) (e *Enforcer, err error) {
	defer func() {
		if err != nil && r.Origin != "" {
			err = fmt.Errorf("%w (%s)", err, r.Origin)
		}
	}()
	if r.Closed != nil {
		return nil, fmt.Errorf("the table is closed: %w", r.Closed)
	}
	e = &Enforcer{table: table, masks: map[int]*boundCall{}, derived: r.derivations(table)}
	if f := r.Filter; f != nil {
		if f.Lost {
			return nil, fmt.Errorf("a column of the row filter %s ALTER TABLE … SET ROW FILTER or DROP ROW FILTER", reopen)
		}
		filter, err := r.bind("the row filter", f.Function, f.Columns, table, arrow.FixedWidthTypes.Boolean)
		if err != nil {
			return nil, err
		}
		e.setFilter(filter)
	}
	masked, hiding := columnIndexes(table, r.Withheld), columnIndexes(table, r.Withheld)
	for _, name := range slices.Sorted(maps.Keys(r.Masks)) {
		what, mask, i := fmt.Sprintf("the mask of column %q", name), r.Masks[name], columnIndex(table, name)
		if mask.Lost {
			return nil, fmt.Errorf("a column that %s uses %s ALTER TABLE … ALTER COLUMN … SET MASK on the columns that hold its values, and DROP MASK on %[3]q if that is not one", what, reopen, name)
		} else if i < 0 {
			return nil, fmt.Errorf("%s: the table has no such column", what)
		}
		bound, err := r.bind(what, mask.Function, append([]string{name}, mask.Columns...), table, table.Field(i).Type)
		if err != nil && mask.Inherited {
			bound, err = r.closing(what, table.Field(i).Type, err)
		}
		if err != nil {
			return nil, err
		}
		if masked = append(masked, i); !bound.body.Passes(i, table.Field(i).Type) {
			e.masks[i], hiding = bound, append(hiding, i)
		}
	}
	e.covered = spread(masked, e.derived)
	e.telling = spread(hiding, e.derived)
	if err := e.CheckLayout(table, r.Shape); err != nil {
		return nil, err
	}
	for _, column := range masked { // a mask of its own has the last word on a derived column
		hidesSource := slices.ContainsFunc(e.derived[column].sources, func(source int) bool { return source != column && e.telling[source] })
		if hidesSource && r.Masks[nameKey(table.Field(column).Name)].Inherited { // but any writer can bring this one about
			delete(e.masks, column)
		} else {
			delete(e.derived, column)
		}
	}
	e.hidden = spread(hiding, e.derived)
	return e, nil
}

// CheckLayout fails if the order of the rows would tell the reader of a hidden value.
func (e *Enforcer) CheckLayout(table *arrow.Schema, s Shape) error {
	if err := s.checkArranged(table, e.telling); err != nil {
		return fmt.Errorf("the table is closed: %w", err)
	}
	return nil
}

// HidesValues reports whether any mask hides something from the reader.
func (e *Enforcer) HidesValues() bool { return len(e.hidden) > 0 }

// FiltersRows reports whether a row filter may hide a row from the reader.
func (e *Enforcer) FiltersRows() bool { return e.filter != nil }

// IsMasked reports whether a column has a mask, or is derived from one that has.
func (e *Enforcer) IsMasked(column int) bool { return e.covered[column] }

// Hides reports whether a scan of some columns may leave out a row, or change a value.
func (e *Enforcer) Hides(columns []int) bool {
	return e.filter != nil || slices.ContainsFunc(columns, func(column int) bool { return e.hidden[column] })
}

// Needs lists, ascending, the columns that must be read to show some.
func (e *Enforcer) Needs(shown []int) (needed []int) {
	if e.filter != nil {
		needed = e.filter.body.Columns()
	}
	for _, column := range e.withSources(shown) {
		if mask := e.masks[column]; mask != nil {
			needed = append(needed, mask.body.Columns()...)
		} else if !e.hidden[column] {
			needed = append(needed, column)
		}
	}
	slices.Sort(needed)
	return slices.Compact(needed)
}

// withSources adds to some columns those from which they are computed afresh.
func (e *Enforcer) withSources(columns []int) []int {
	all := slices.Clone(columns)
	for _, column := range columns {
		if d := e.derived[column]; e.hidden[column] && d.formula != nil {
			all = append(all, e.withSources(d.sources)...)
		}
	}
	return all
}

// Apply takes the table's columns, of which those in Needs are set, perhaps as a file stores
// them. It returns the rows that the reader may see, in the same form, with the shown columns set.
// The filter and every mask see the stored values. The result's buffers hold nothing
// else: a reader's may hold other rows and other columns.
func (e *Enforcer) Apply(ctx context.Context, stored []arrow.Array, rows int, shown []int) (visible []arrow.Array, visibleRows int, err error) {
	if e.filter != nil {
		if stored, rows, err = e.keepPassing(ctx, stored, rows); err != nil {
			return nil, 0, err
		}
	}
	visible = make([]arrow.Array, len(stored))
	return visible, rows, e.show(ctx, shown, stored, visible, rows)
}

// show fills in some of the visible columns. A generated one is computed afresh from
// what the reader sees of its sources, and so tells nothing more.
func (e *Enforcer) show(ctx context.Context, columns []int, stored, visible []arrow.Array, rows int) (err error) {
	for _, column := range columns {
		if visible[column] != nil {
			continue
		} else if !e.hidden[column] {
			visible[column] = arrays.Scrub(stored[column])
			continue
		}
		var values arrow.Array
		switch mask, d := e.masks[column], e.derived[column]; {
		case mask != nil && len(mask.body.Columns()) == 0:
			values, err = mask.repeated(ctx, rows)
		case mask != nil:
			values, err = mask.eval(ctx, e.expanded(stored, mask.body), rows)
		case d.formula == nil:
			values = arrays.Repeat(e.table.Field(column).Type, nil, rows)
		default:
			if err = e.show(ctx, d.sources, stored, visible, rows); err == nil {
				values, err = evalOrNull(d.formula.WithContext(ctx), e.expanded(visible, d.formula), rows)
			}
		}
		if err != nil {
			return err
		}
		visible[column] = arrays.Scrub(arrays.Relabel(values, e.table.Field(column).Type))
	}
	return nil
}

// repeated is eval for a function that uses no column. Its results share their memory.
func (c *boundCall) repeated(ctx context.Context, rows int) (arrow.Array, error) {
	longest := c.longest.Load()
	if longest == nil || (*longest).Len() < rows {
		values, err := c.eval(ctx, nil, rows)
		if err != nil {
			return nil, err
		}
		longest = &values
		c.longest.Store(longest)
	}
	return array.NewSlice(*longest, 0, int64(rows)), nil
}

// expanded gives the columns of an expression in their canonical types.
func (e *Enforcer) expanded(columns []arrow.Array, of *expr.Expr) []arrow.Array {
	plain := make([]arrow.Array, len(columns))
	for _, i := range of.Columns() {
		plain[i] = arrays.Expand(columns[i], e.table.Field(i).Type)
	}
	return plain
}

// evalOrNull gives null where a formula fails, as a cast of '***' does.
func evalOrNull(formula *expr.Expr, columns []arrow.Array, rows int) (arrow.Array, error) {
	if values, err := formula.Eval(columns, rows); err == nil || expr.Stopped(err) {
		return values, err
	}
	// Masked values repeat, so each distinct row is tried once.
	var results []arrow.Array
	picks, known := make([]int32, rows), map[string]int32{}
	for row := range rows {
		var key []byte
		for _, source := range formula.Columns() {
			key = fmt.Appendf(key, "%t%q", columns[source].IsNull(row), columns[source].ValueStr(row))
		}
		if _, tried := known[string(key)]; !tried {
			one := make([]arrow.Array, len(columns))
			for _, source := range formula.Columns() {
				one[source] = arrays.Take(columns[source], []int32{int32(row)})
			}
			known[string(key)] = -1
			if value, err := formula.Eval(one, 1); err == nil {
				known[string(key)], results = int32(len(results)), append(results, arrays.Relabel(value, formula.Type()))
			} else if expr.Stopped(err) {
				return nil, err
			}
		}
		picks[row] = known[string(key)]
	}
	if len(results) == 0 {
		return arrays.Repeat(formula.Type(), nil, rows), nil
	}
	distinct, err := array.Concatenate(results, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	return arrays.Take(distinct, picks), nil
}

func (e *Enforcer) keepPassing(ctx context.Context, stored []arrow.Array, rows int) ([]arrow.Array, int, error) {
	passing, err := e.Passing(ctx, stored, rows)
	if err != nil {
		return nil, 0, err
	}
	if len(passing) == rows {
		return stored, rows, nil
	}
	kept := make([]arrow.Array, len(stored))
	for i, column := range stored {
		if column != nil {
			kept[i] = arrays.TakeStored(column, passing)
		}
	}
	return kept, len(passing), nil
}
