// Package wire describes a query for the engine in package duck: its SQL, the
// rows and functions that the SQL may name, and the type that DuckDB gives
// each of Levee's types. It needs no cgo, so those who write queries do not
// link the engine.
package wire

import (
	"context"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A Query is one SELECT with all that it may reach.
type Query struct {
	// SQL is in DuckDB's dialect.
	SQL string
	// Args are arrays of one row, which the SQL names by ArgName, any number
	// of times or not at all.
	Args    []arrow.Array
	Inputs  []Input
	Kernels []Kernel
	// Schema is that of the result. The SQL's columns match it by position,
	// and must have the types that TypeName gives, except that a bare NULL
	// stands for any type and a column of void may have any type.
	Schema *arrow.Schema
	// Engines is how many queries may run at once with this one, itself included. They get
	// equal shares of the context's budget, and of ScratchLimit.
	Engines int
	// ScratchLimit bounds the bytes that are spilled to disk. Zero leaves a tenth of the disk free.
	ScratchLimit int64
}

// An Input is a table that the SQL names by InputName, and whose columns it
// names by ColumnName. One without columns shows a single column of nulls,
// since DuckDB has no such tables.
type Input struct {
	Schema *arrow.Schema
	// Open starts a scan, whose batches must have the schema's types. It is
	// called when the first row is needed: never, once, or once for each time
	// that the plan reads the table, and from any goroutine. It may run
	// another query. DuckDB's threads pull the reader's tasks, if it has any,
	// and the engine releases it.
	Open func(context.Context) (array.RecordReader, error)
	// Rows is a guess at the number of rows, or zero. It guides the order of
	// joins. Only an input that is said to be large is consumed by several
	// threads, and only where the result is not bound to keep its order.
	Rows int64
	// Bulk, if set, is such a guess for the threads alone, where no plan may show the size.
	Bulk int64
}

// A Kernel is a scalar function written in Go, which the SQL names by KernelName.
type Kernel struct {
	Args   []arrow.DataType
	Result arrow.DataType
	// Eval maps arrays of the given length to one of that length. It sees
	// nulls, may keep its arguments, and is called from several goroutines at
	// once. Arguments and result are on the Go heap, and nobody releases them.
	Eval func(args []arrow.Array, rows int) (arrow.Array, error)
	// Volatile keeps the engine from folding or sharing calls.
	Volatile bool
	// Adds is set by Scales.
	Adds bool
}

// Scales is a kernel that gives its argument, and charges the budget for a copy of it. Each
// call replaces the last one's charge, or adds to it: in a lambda, until its function returns.
func Scales(t arrow.DataType, adds bool) Kernel {
	return Kernel{Args: []arrow.DataType{t}, Result: t, Volatile: true, Adds: adds}
}

// Varies reports whether the values of a type have no fixed size.
func Varies(t arrow.DataType) bool {
	if s, ok := t.(*arrow.StructType); ok {
		return slices.ContainsFunc(s.Fields(), func(f arrow.Field) bool { return Varies(f.Type) })
	}
	return arrow.IsBaseBinary(t.ID()) || arrow.IsNested(t.ID())
}

// A Runner is duck.Run, for packages that must not link it.
type Runner func(context.Context, Query) (array.RecordReader, error)

// ArgName is the expression for Args[i]. It has the type that TypeName gives.
func ArgName(i int) string { return "$p" + strconv.Itoa(i) }

// InputName is what follows FROM to read Inputs[i]. An alias may come after it.
func InputName(i int) string { return InputFunction + "(" + strconv.Itoa(i) + ")" }

// InputFunction is the table function behind InputName.
const InputFunction = "levee_input"

// ColumnName is the name of an input's i-th column.
func ColumnName(i int) string { return "c" + strconv.Itoa(i) }

// FieldName is the name of a struct's i-th field.
func FieldName(i int) string { return "f" + strconv.Itoa(i) }

// KernelName is the name of the function Kernels[i].
func KernelName(i int) string { return "levee_kernel_" + strconv.Itoa(i) }
