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
	trackCallSites(f)
	if duckdb.RegisterScalarFunction(e.conn, f) == duckdb.StateError {
		return startError("it refuses a function")
	}
	return nil
}

// A callSite is one thread's use of one call in a query. DuckDB keeps its result until the next.
type callSite struct {
	budget   *exec.Budget
	bytes    int64
	reserved int64
}

// unchargedBytes of a call's result come with any chunk, and are in threadBytes.
const unchargedBytes = 128 << 10

func (c *callSite) hold(budget *exec.Budget, bytes int64) error {
	reserved := max(bytes-unchargedBytes, 0)
	if reserved < c.reserved {
		budget.Release(c.reserved - reserved)
	} else if reserved > c.reserved && budget.Reserve(reserved-c.reserved) != nil {
		return fmt.Errorf("%w: the values of an expression are too large for the limit of %s", exec.ErrOutOfMemory, mebibytes(budget.Limit()))
	}
	*c = callSite{budget, bytes, reserved}
	return nil
}

func (c *callSite) forgotten() { c.budget.Release(c.reserved) }

func (k *kernel) call(site *callSite, input duckdb.DataChunk, output duckdb.Vector) error {
	budget := exec.BudgetOf(k.ctx)
	if k.Eval != nil {
		return k.evaluate(site, budget, input, output)
	}
	if k.ctx.Err() != nil { // DuckDB does not look for interrupts within a lambda
		return k.ctx.Err()
	}
	value := duckdb.DataChunkGetVector(input, 0)
	bytes := weigh(value, k.Result, selection{count: int(duckdb.DataChunkGetSize(input))}, budget.Limit())
	if k.Adds {
		bytes += site.bytes
	}
	duckdb.VectorReferenceVector(output, value)
	return site.hold(budget, bytes)
}

// evaluate takes a chunk in as many parts as its arguments need.
func (k *kernel) evaluate(site *callSite, budget *exec.Budget, input duckdb.DataChunk, output duckdb.Vector) error {
	args := readChunk(input, k.Args, budget)
	var bytes int64
	var parts []arrow.Array
	for args.more() {
		part, err := k.evalNext(&args)
		if err != nil {
			return err
		}
		parts, bytes = append(parts, part), bytes+2*int64(part.Data().SizeInBytes()) // here, and in DuckDB
		if err := site.hold(budget, bytes); err != nil {
			return err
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
