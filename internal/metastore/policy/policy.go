// Package policy applies a table's row filter and column masks to its rows.
package policy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
)

// A Call gives a function columns. A mask gets the masked column before them.
type Call struct {
	Function Function
	Columns  []string
	// Lost says that one of its columns is gone, or can no longer be told from the others.
	Lost bool
	// ByTags marks one that is there only as long as its tagged columns are.
	ByTags bool
	// Inherited marks the mask of a column whose tags came with its data. If it does not fit, only that column is closed.
	Inherited bool
}

// Rules are a table's policies, for one reader.
type Rules struct {
	User   string
	Groups []string
	Filter *Call
	Masks  map[string]Call // by column, in lower case
	Shape
	// Withheld names columns that give NULL.
	Withheld []string
	// Closed, if set, says why the policies cannot be applied, so that the reader gets nothing.
	Closed error
	// Origin tells of the tag policies among them, for an error.
	Origin string

	timeless bool     // as in expr.Options
	reading  *reading // nil until Reading
}

// Caller describes the reader, for expr.Options.
func (r *Rules) Caller() (expr.Caller, error) {
	groups := make(map[string]bool, len(r.Groups))
	for _, group := range r.Groups {
		groups[nameKey(group)] = true // lower case is how the metastore tells names apart; EqualFold joins more
	}
	return expr.Caller{User: r.User, IsMember: func(name string) bool { return groups[nameKey(name)] }}, nil
}

func nameKey(name string) string { return strings.ToLower(name) }

// A boundCall evaluates a function on a table's columns.
type boundCall struct {
	what string
	body *expr.Expr // over the table's columns, and reduced for the reader
	// longest is the longest result of repeated so far.
	longest atomic.Pointer[arrow.Array]
	// closed, if set, is what any row gets in place of a value.
	closed error
}

func (r *Rules) bind(what string, f Function, columns []string, table *arrow.Schema, result arrow.DataType) (c *boundCall, err error) {
	defer func() {
		if err != nil {
			c, err = nil, fmt.Errorf("%s: %w", what, err)
		}
	}()
	body, parameters, err := f.compile(r)
	if err != nil {
		return nil, f.withhold(err)
	}
	if len(columns) != parameters.NumFields() {
		return nil, fmt.Errorf("the function takes %d arguments, and gets %d", parameters.NumFields(), len(columns))
	}
	arguments := make([]*expr.Expr, len(columns))
	for i, name := range columns {
		column, err := expr.ColumnTree(name).Bind(expr.Input{Schema: table})
		if err == nil {
			arguments[i], err = column.AssignTo(parameters.Field(i).Type)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
	}
	if body, err = body.AssignTo(result); err != nil {
		return nil, err
	}
	return &boundCall{what: what, body: body.Reduced(arguments...)}, nil
}

// closing stands in for a mask that cannot be bound to a column.
func (r *Rules) closing(what string, column arrow.DataType, cause error) (*boundCall, error) {
	null, err := expr.Compile("NULL", nil, nil)
	if err == nil {
		null, err = null.AssignTo(column)
	}
	return &boundCall{what: what, body: null, closed: fmt.Errorf("%w, so that column is closed, and the others can be read (%s)", cause, r.Origin)}, err
}

// eval drops the cause of a failure, which could quote a hidden value.
func (c *boundCall) eval(ctx context.Context, columns []arrow.Array, rows int) (arrow.Array, error) {
	if c.closed != nil && rows > 0 {
		return nil, c.closed
	}
	result, err := c.body.WithContext(ctx).Eval(columns, rows)
	switch {
	case errors.Is(err, exec.ErrOutOfMemory): // without the sizes
		return nil, fmt.Errorf("%s: %w", c.what, exec.ErrOutOfMemory)
	case expr.Stopped(err):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%s failed on a row; whoever manages the table must mend it", c.what)
	}
	return result, nil
}
