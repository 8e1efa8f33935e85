// Package policy applies a table's row filter and column masks to its rows.
package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrays"
	"github.com/levee/levee/internal/expr"
	"github.com/levee/levee/internal/schema"
)

// A Function is a SQL expression over parameters. Types are in SQL.
type Function struct {
	Parameters    []Parameter
	Returns, Body string
}

// A Parameter is an input of a Function.
type Parameter struct{ Name, Type string }

// A Call gives a function columns. A mask gets the masked column before them.
type Call struct {
	Function Function
	Columns  []string
}

// Rules are a table's policies, for one reader.
type Rules struct {
	User   string
	Groups []string
	Filter *Call
	Masks  map[string]Call // by column
}

// Functions are those that describe the reader, for expr.Options.
func (r *Rules) Functions() map[string]expr.Function {
	user := func(args []any) (any, error) {
		if len(args) > 0 {
			return nil, errors.New("it takes no argument")
		}
		return r.User, nil
	}
	member := func(args []any) (any, error) {
		if len(args) != 1 {
			return nil, errors.New("it takes the name of a group")
		}
		name, _ := args[0].(string)
		return r.IsMember(name), nil
	}
	return map[string]expr.Function{"current_user": user, "session_user": user, "is_account_group_member": member, "is_member": member}
}

// IsMember reports whether the reader is in a group.
func (r *Rules) IsMember(name string) bool {
	// Lower case is how the metastore tells names apart; EqualFold joins more.
	return slices.ContainsFunc(r.Groups, func(group string) bool { return nameKey(group) == nameKey(name) })
}

func nameKey(name string) string { return strings.ToLower(name) }

// Check refuses a function that cannot be evaluated.
func (f Function) Check() error {
	_, _, err := f.compile(&Rules{})
	return err
}

func (f Function) compile(reader *Rules) (body *expr.Expr, parameters *arrow.Schema, err error) {
	fields := make([]arrow.Field, len(f.Parameters))
	for i, p := range f.Parameters {
		t, err := schema.ParseType(p.Type)
		if err != nil {
			return nil, nil, fmt.Errorf("parameter %q: %w", p.Name, err)
		}
		fields[i] = arrow.Field{Name: p.Name, Type: t.Arrow(), Nullable: true}
	}
	parameters = arrow.NewSchema(fields, nil)
	if _, err := schema.FromArrow(parameters); err != nil {
		return nil, nil, err
	}
	returns, err := schema.ParseType(f.Returns)
	if err != nil {
		return nil, nil, fmt.Errorf("its result: %w", err)
	}
	if body, err = expr.Compile(f.Body, []expr.Input{{Schema: parameters}}, &expr.Options{Functions: reader.Functions()}); err == nil {
		body, err = body.AssignTo(returns.Arrow())
	}
	return body, parameters, err
}

// A boundCall evaluates a function on a table's columns.
type boundCall struct {
	what      string
	arguments []*expr.Expr // each column, cast to its parameter
	body      *expr.Expr
}

func (r *Rules) bind(what string, f Function, columns []string, table *arrow.Schema, result arrow.DataType) (c *boundCall, err error) {
	defer func() {
		if err != nil {
			c, err = nil, fmt.Errorf("%s: %w", what, err)
		}
	}()
	body, parameters, err := f.compile(r)
	if err != nil { // it compiled when it was stored, and the cause may quote a body that the reader may not see
		return nil, errors.New("its function fails for this reader; whoever manages the function must mend it")
	}
	if len(columns) != parameters.NumFields() {
		return nil, fmt.Errorf("the function takes %d arguments, and gets %d", parameters.NumFields(), len(columns))
	}
	c = &boundCall{what: what, arguments: make([]*expr.Expr, len(columns))}
	for i, name := range columns {
		column, err := expr.Compile("`"+strings.ReplaceAll(name, "`", "``")+"`", []expr.Input{{Schema: table}}, nil)
		if err == nil {
			c.arguments[i], err = column.AssignTo(parameters.Field(i).Type)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
	}
	c.body, err = body.AssignTo(result)
	return c, err
}

func (c *boundCall) columns() (used []int) {
	for _, argument := range c.arguments {
		used = append(used, argument.Columns()...)
	}
	return used
}

// eval drops the cause of a failure, which could quote a hidden value.
func (c *boundCall) eval(columns []arrow.Array, rows int) (result arrow.Array, err error) {
	values := make([]arrow.Array, len(c.arguments))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = c.arguments[i].Eval(columns, rows)
	}
	if err == nil {
		result, err = c.body.Eval(values, rows)
	}
	if err != nil {
		return nil, fmt.Errorf("%s failed on a row; whoever manages the table must mend it", c.what)
	}
	return result, nil
}

// An Enforcer applies Rules to a table of one schema. It is safe for concurrent use.
type Enforcer struct {
	filter *boundCall
	masks  map[int]*boundCall
}

// Compile binds the rules to a table's columns. A column that has gone is an
// error, so that nothing is shown unmasked under a new name.
func (r *Rules) Compile(table *arrow.Schema) (e *Enforcer, err error) {
	e = &Enforcer{masks: map[int]*boundCall{}}
	if f := r.Filter; f != nil {
		if e.filter, err = r.bind("the row filter", f.Function, f.Columns, table, arrow.FixedWidthTypes.Boolean); err != nil {
			return nil, err
		}
	}
	for name, mask := range r.Masks {
		what := fmt.Sprintf("the mask of column %q", name)
		i := slices.IndexFunc(table.Fields(), func(f arrow.Field) bool { return nameKey(f.Name) == nameKey(name) })
		if i < 0 {
			return nil, fmt.Errorf("%s: the table has no such column", what)
		}
		if e.masks[i], err = r.bind(what, mask.Function, append([]string{name}, mask.Columns...), table, table.Field(i).Type); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// IsMasked reports whether a column has a mask.
func (e *Enforcer) IsMasked(column int) bool { return e.masks[column] != nil }

// Needs lists, ascending, the columns that must be read to show some.
func (e *Enforcer) Needs(shown []int) []int {
	needed := slices.Clone(shown)
	if e.filter != nil {
		needed = append(needed, e.filter.columns()...)
	}
	for _, column := range shown {
		if mask := e.masks[column]; mask != nil {
			needed = append(needed, mask.columns()...)
		}
	}
	slices.Sort(needed)
	return slices.Compact(needed)
}

// Apply takes the table's columns, of which those in Needs are set. It returns the
// rows that the reader may see, in the same form, with only the shown columns set.
// The filter and every mask see the stored values. The result is a copy whose
// buffers hold nothing else: a reader's may hold other rows and other columns.
func (e *Enforcer) Apply(stored []arrow.Array, rows int, shown []int) (visible []arrow.Array, visibleRows int, err error) {
	if e.filter != nil {
		if stored, rows, err = e.keepPassing(stored, rows); err != nil {
			return nil, 0, err
		}
	}
	visible = make([]arrow.Array, len(stored))
	for _, column := range shown {
		if visible[column] != nil {
			continue
		}
		values := stored[column]
		if mask := e.masks[column]; mask != nil {
			if values, err = mask.eval(stored, rows); err != nil {
				return nil, 0, err
			}
		}
		visible[column] = arrays.Scrub(arrays.Relabel(values, stored[column].DataType()))
	}
	return visible, rows, nil
}

func (e *Enforcer) keepPassing(stored []arrow.Array, rows int) ([]arrow.Array, int, error) {
	verdicts, err := e.filter.eval(stored, rows)
	if err != nil {
		return nil, 0, err
	}
	passing := slices.DeleteFunc(arrays.Sequence(rows), func(row int32) bool {
		return verdicts.IsNull(int(row)) || !verdicts.(*array.Boolean).Value(int(row))
	})
	if len(passing) == rows {
		return stored, rows, nil
	}
	kept := make([]arrow.Array, len(stored))
	for i, column := range stored {
		if column != nil {
			kept[i] = arrays.Take(column, passing)
		}
	}
	return kept, len(passing), nil
}
