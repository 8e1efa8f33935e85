// Package dialect translates Spark SQL expressions to DuckDB's.
//
// Package expr binds and types every scalar expression and folds its constants.
// This package writes the bound tree as DuckDB text wherever DuckDB computes the
// same value, and hands every other part back to expr as a kernel. Aggregates,
// window functions and functions of lambdas are typed here.
//
// Errors are [*sqlsyntax.Error] values placed in the text being translated.
package dialect

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sqlsyntax"
	"github.com/levee/levee/query/internal/duck/wire"
)

// An Expr is a DuckDB expression with its Spark type. A Scope may make one of
// SQL and Type alone.
type Expr struct {
	// SQL needs no parentheses around it, and has the DuckDB type of Type. One
	// Writer gives equal SQL for equal expressions, so text can match GROUP BY keys.
	SQL  string
	Type arrow.DataType
	// From tells apart the FROM items of one query block, for Condition. It is
	// any comparable value that is equal for the columns of one item, or nil.
	From any
}

// Constant gives the value, as in package arrays, of a constant that is not nested.
func (e Expr) Constant() (value any, ok bool) { return nil, false }

// A Scope gives meaning to what an expression takes from its query.
type Scope interface {
	// Resolve is asked about every node, from the outside in, and the Writer
	// translates those for which ok is false. It must answer for columns (use
	// Writer.Field for the rest of a path; decline an unknown name if
	// IsNiladic), subqueries, aggregates and calls with OVER (use
	// Writer.Aggregate and Writer.Window), grouping and grouping_id, and users'
	// functions. It may answer for any other node, such as a grouping key.
	Resolve(n *sqlsyntax.Node) (e Expr, ok bool, err error)
}

// Options are what a statement's expressions know besides their text.
type Options struct {
	Args            []any // the values of ?, and a sql.NamedArg for each :name
	Now             time.Time
	User            string
	IsMember        func(group string) bool
	Catalog, Schema string
}

// A Writer translates the expressions of one query, and collects their
// parameters and kernels.
type Writer struct{}

// NewWriter starts a query whose nodes have offsets in text.
func NewWriter(text string, opts *Options) (*Writer, error) { return &Writer{}, nil }

// In gives a Writer for another text of the same query, such as a function's
// body. That text has no arguments.
func (w *Writer) In(text string) *Writer { return w }

// Translate translates an expression.
func (w *Writer) Translate(n *sqlsyntax.Node, scope Scope) (Expr, error) { panic("soon") }

// Condition translates the boolean of a WHERE, ON, HAVING or QUALIFY, for which
// NULL is as good as FALSE. Its conjuncts stay apart, so DuckDB finds join keys.
func (w *Writer) Condition(n *sqlsyntax.Node, scope Scope) (Expr, error) { panic("soon") }

// Aggregate translates a call of an aggregate function, with its DISTINCT,
// FILTER and so on. The scope is that of its arguments.
func (w *Writer) Aggregate(call *sqlsyntax.Node, scope Scope) (Expr, error) { panic("soon") }

// Window translates a call with OVER, whole. The scope is that of its
// arguments and of the window's keys.
func (w *Writer) Window(call *sqlsyntax.Node, scope Scope) (Expr, error) { panic("soon") }

// Args gives wire.Query.Args for all that has been translated.
func (w *Writer) Args() []arrow.Array { return nil }

// Kernels gives wire.Query.Kernels for all that has been translated.
func (w *Writer) Kernels() []wire.Kernel { return nil }

// Field gives e.name. Here and below, at is the offset for errors.
func (w *Writer) Field(e Expr, name string, at int) (Expr, error) { panic("soon") }

// Cast converts as CAST does.
func (w *Writer) Cast(e Expr, to arrow.DataType, at int) (Expr, error) { panic("soon") }

// Assign converts as storing in a column does.
func (w *Writer) Assign(e Expr, to arrow.DataType, at int) (Expr, error) { panic("soon") }

// Operator applies an operator of sqlsyntax, such as "=" for JOIN USING.
func (w *Writer) Operator(name string, at int, args ...Expr) (Expr, error) { panic("soon") }

// Call applies a scalar function, such as "coalesce".
func (w *Writer) Call(name string, at int, args ...Expr) (Expr, error) { panic("soon") }

// IsAggregate reports whether a name in lower case is an aggregate function.
func IsAggregate(name string) bool { return false }

// IsBuiltin reports whether a name in lower case is a function of any kind.
func IsBuiltin(name string) bool { return false }

// IsNiladic reports whether a bare name that is no column is a call, as current_date is.
func IsNiladic(name string) bool { return false }

// CommonType gives the least type that all convert to implicitly, or nil.
func CommonType(types ...arrow.DataType) arrow.DataType { return nil }

// TypeName spells a type as Spark does.
func TypeName(t arrow.DataType) string { return "" }

// Orderable reports whether values of a type can be compared, sorted and grouped.
func Orderable(t arrow.DataType) bool { return true }

// IsResult reports whether a query may return a type: intervals stay inside it.
func IsResult(t arrow.DataType) bool { return true }

// ColumnName is Spark's name for a select item without an alias.
func ColumnName(n *sqlsyntax.Node) string { return "" }

// DuckType spells the DuckDB type that holds a Spark type.
func DuckType(t arrow.DataType) string { return "" }
