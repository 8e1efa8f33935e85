//go:build cgo

package duck

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/query/internal/duck/wire"
)

// A kernel is a Go function as one execution calls it.
type kernel struct {
	wire.Kernel
	ctx      context.Context
	failures *failures
}

func (e *execution) registerKernel(i int) error {
	k := &kernel{Kernel: e.query.Kernels[i], ctx: e.ctx, failures: &e.failures}
	f := duckdb.CreateScalarFunction()
	defer duckdb.DestroyScalarFunction(&f)
	duckdb.ScalarFunctionSetName(f, wire.KernelName(i))
	for _, arg := range k.Args {
		t := logicalType(arg)
		duckdb.ScalarFunctionAddParameter(f, t)
		duckdb.DestroyLogicalType(&t)
	}
	result := logicalType(k.Result)
	defer duckdb.DestroyLogicalType(&result)
	duckdb.ScalarFunctionSetReturnType(f, result)
	duckdb.ScalarFunctionSetSpecialHandling(f) // a null argument does not decide the result
	if k.Volatile {
		duckdb.ScalarFunctionSetVolatile(f)
	}
	duckdb.ScalarFunctionSetExtraInfo(f, lend(k), forgetCallback)
	duckdb.ScalarFunctionSetFunction(f, kernelCallback)
	if duckdb.RegisterScalarFunction(e.conn, f) == duckdb.StateError {
		return startError("it refuses a function")
	}
	return nil
}

// call evaluates a chunk in as many parts as its arguments need.
func (k *kernel) call(input duckdb.DataChunk, output duckdb.Vector) error {
	budget := exec.BudgetOf(k.ctx)
	args := readChunk(input, k.Args, budget)
	var parts []arrow.Array
	for args.more() {
		part, err := k.evalNext(&args)
		if err != nil {
			return err
		}
		if parts = append(parts, part); args.more() {
			held := 2 * int64(part.Data().SizeInBytes()) // and once more, joined
			if err := budget.Reserve(held); err != nil {
				return err
			}
			defer budget.Release(held)
		}
	}
	if len(parts) == 0 {
		return nil
	}
	result := parts[0]
	if len(parts) > 1 {
		var err error
		if result, err = array.Concatenate(parts, memory.DefaultAllocator); err != nil {
			return fmt.Errorf("%w: the results of a function are larger than 2 GB", exec.ErrOutOfMemory)
		}
	}
	// DuckDB may pass a vector that still has the nulls of an earlier call.
	clearNulls(output, k.Result, args.end)
	return writeVector(output, result.Data(), 0, args.end, nil)
}

func (k *kernel) evalNext(args *chunkReader) (arrow.Array, error) {
	if err := k.ctx.Err(); err != nil {
		return nil, err
	}
	columns, rows, err := args.next()
	if err != nil {
		return nil, err
	}
	result, err := k.Eval(columns, rows)
	if err != nil {
		return nil, err
	}
	if err := checkArray(result, k.Result, rows); err != nil {
		return nil, fmt.Errorf("the result of a function %w", err)
	}
	if result.Len() > rows {
		result = array.NewSlice(result, 0, int64(rows))
	}
	return result, nil
}

func clearNulls(vector duckdb.Vector, t arrow.DataType, rows int) {
	mask := validity(vector, rows)
	for i := range mask {
		mask[i] = 0xff
	}
	if t, ok := t.(*arrow.StructType); ok {
		for i, f := range t.Fields() {
			clearNulls(duckdb.StructVectorGetChild(vector, duckdb.IdxT(i)), f.Type, rows)
		}
	}
}
