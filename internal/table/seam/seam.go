// Package seam has what the layers above hand to package delta, and a user
// cannot: expressions that are already parsed, and the guard of a governed table.
package seam

import (
	"context"
	"fmt"

	"github.com/levee/levee/internal/sql/expr"
)

// An Expression is SQL whose parsing, arguments and functions are its maker's
// business. An operation binds it once, to the version of the table that it works on.
type Expression interface {
	// Bind numbers the columns across the inputs, in order. Its errors, and those of
	// evaluating the result, point into the maker's text.
	Bind(inputs ...expr.Input) (*expr.Expr, error)
	// String is what a table's history may say of it: no argument, and no function's body.
	String() string
}

// Text is an Expression as a user of the Go API writes it.
type Text struct {
	SQL string
	expr.Options
}

// Bind implements Expression.
func (t Text) Bind(inputs ...expr.Input) (*expr.Expr, error) {
	return expr.Compile(t.SQL, inputs, &t.Options)
}

func (t Text) String() string { return t.SQL }

// Where makes a predicate of a user's text, or nil of none.
func Where(sql string, args []any) Expression {
	if sql == "" && len(args) == 0 {
		return nil
	}
	return Text{sql, expr.Options{Args: args}}
}

// BindPredicate binds an Expression that must be boolean, to be evaluated under a context. Nil stays nil.
func BindPredicate(ctx context.Context, where Expression, inputs ...expr.Input) (*expr.Expr, error) {
	if where == nil {
		return nil, nil
	}
	predicate, err := where.Bind(inputs...)
	if err == nil {
		predicate, err = predicate.AsPredicate()
	}
	if err != nil {
		return nil, fmt.Errorf("predicate: %w", err)
	}
	return predicate.WithContext(ctx), nil
}
