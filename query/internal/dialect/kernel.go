package dialect

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/duck/wire"
)

// kernel has package expr compute a term, from those below it that isInput chooses.
func (t *translation) kernel(term *expr.Term, isInput func(*expr.Term) bool) *fragment {
	part := t.binder.Cut(term, isInput)
	k := wire.Kernel{Result: stored(term.Type())}
	for _, input := range part.Inputs {
		k.Args = append(k.Args, stored(input.Type()))
	}
	k.Eval = func(args []arrow.Array, rows int) (arrow.Array, error) {
		inputs := make([]arrow.Array, len(part.Inputs))
		for i, input := range part.Inputs {
			inputs[i] = arrays.Retype(args[i], input.Type())
		}
		result, err := part.Eval(inputs, rows)
		if err != nil {
			return nil, err
		}
		return arrays.Retype(result, k.Result), nil
	}
	inputs := t.writeAll(part.Inputs)
	if len(inputs) == 0 { // a constant that fails, which must wait for a row to reach it
		k.Args, k.Volatile, inputs = []arrow.DataType{booleanType}, true, []*fragment{{sql: "true"}}
	}
	f := t.join(t.kernelName(part.Digest, k)+"(", ", ", ")", inputs)
	f.fallible = true
	return f
}

// Lookup picks one of some constants of one type by a bigint, which counts from
// 0. DuckDB never sees the constants, so there may be any number.
func (w *Writer) Lookup(constants []Expr, index Expr, at int) (Expr, error) {
	typ, cells := constants[0].Type, make([]arrow.Array, len(constants))
	for i, e := range constants {
		cells[i] = arrays.Retype(e.fragment().constant.Constant(), stored(typ))
	}
	all, err := array.Concatenate(cells, memory.DefaultAllocator)
	if err != nil {
		return Expr{}, syntax.ErrorAt(w.text, at, "the values are too large")
	}
	k := wire.Kernel{Args: []arrow.DataType{bigintType}, Result: stored(typ)}
	k.Eval = func(args []arrow.Array, rows int) (arrow.Array, error) {
		indexes, picks := args[0].(*array.Int64), make([]int32, rows)
		for i := range picks {
			if picks[i] = -1; indexes.IsValid(i) {
				picks[i] = int32(indexes.Value(i))
			}
		}
		return arrays.Take(all, picks), nil
	}
	return Expr{SQL: w.kernelName(&k, k) + "(" + index.SQL + ")", Type: typ}, nil
}

// kernelName registers a kernel, unless one has its key already.
func (w *Writer) kernelName(key any, k wire.Kernel) string {
	if w.kernelNames[key] == "" {
		w.kernelNames[key] = wire.KernelName(len(w.kernels))
		w.kernels = append(w.kernels, k)
	}
	return w.kernelNames[key]
}
