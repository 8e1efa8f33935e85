//go:build cgo

package duck

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"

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

func (k *kernel) call(input duckdb.DataChunk, output duckdb.Vector) error {
	rows := int(duckdb.DataChunkGetSize(input))
	if err := k.ctx.Err(); err != nil || rows == 0 {
		return err
	}
	args, err := readChunk(input, k.Args, selection{count: rows})
	if err != nil {
		return err
	}
	result, err := k.Eval(args, rows)
	if err != nil {
		return err
	}
	if err := checkArray(result, k.Result, rows); err != nil {
		return fmt.Errorf("the result of a function %w", err)
	}
	// DuckDB may pass a vector that still has the nulls of an earlier call.
	clearNulls(output, k.Result, rows)
	return writeVector(output, result.Data(), 0, rows, nil)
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
