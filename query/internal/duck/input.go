//go:build cgo

package duck

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
)

// unknownRows is the guess for an input that has none. DuckDB's own is one row, which
// would put any such input on the side of a join that is held in memory.
const unknownRows = 100_000

var vectorSize = int(duckdb.VectorSize())

func (e *execution) registerInputs() error {
	f := duckdb.CreateTableFunction()
	defer duckdb.DestroyTableFunction(&f)
	index := duckdb.CreateLogicalType(duckdb.TypeBigInt)
	defer duckdb.DestroyLogicalType(&index)
	duckdb.TableFunctionSetName(f, wire.InputFunction)
	duckdb.TableFunctionAddParameter(f, index)
	duckdb.TableFunctionSetExtraInfo(f, lend(e), forgetCallback)
	duckdb.TableFunctionSetBind(f, bindCallback)
	duckdb.TableFunctionSetInit(f, initCallback)
	duckdb.TableFunctionSetLocalInit(f, initThreadCallback)
	duckdb.TableFunctionSetFunction(f, scanCallback)
	duckdb.TableFunctionSupportsProjectionPushdown(f, true)
	if duckdb.RegisterTableFunction(e.conn, f) == duckdb.StateError {
		return startError("it refuses the inputs")
	}
	return nil
}

func (e *execution) bindInput(info duckdb.BindInfo) error {
	if e.ctx.Err() != nil { // the binder does not look for interrupts
		return e.ctx.Err()
	}
	parameter := duckdb.BindGetParameter(info, 0)
	defer duckdb.DestroyValue(&parameter)
	index := duckdb.GetInt64(parameter)
	if index < 0 || index >= int64(len(e.query.Inputs)) {
		return fmt.Errorf("the query has no input %d", index)
	}
	input := &e.query.Inputs[index]
	for i, f := range fieldsOrVoid(input.Schema.Fields()) {
		t := logicalType(f.Type)
		duckdb.BindAddResultColumn(info, wire.ColumnName(i), t)
		duckdb.DestroyLogicalType(&t)
	}
	rows := input.Rows
	if rows <= 0 {
		rows = unknownRows
	}
	duckdb.BindSetCardinality(info, duckdb.IdxT(rows), false)
	duckdb.BindSetBindData(info, lend(input), forgetCallback)
	return nil
}

// checkBatch keeps values of one type from being copied into a vector of
// another. An input without columns only counts rows, so any batch will do.
func checkBatch(batch arrow.RecordBatch, want *arrow.Schema) error {
	if want.NumFields() == 0 {
		return nil
	}
	if int(batch.NumCols()) != want.NumFields() {
		return fmt.Errorf("an input of the query has %d columns instead of %d", batch.NumCols(), want.NumFields())
	}
	for i, column := range batch.Columns() {
		if err := checkArray(column, asStored(column.DataType(), want.Field(i).Type), int(batch.NumRows())); err != nil {
			return fmt.Errorf("column %s %w", types.QuoteName(want.Field(i).Name), err)
		}
	}
	return nil
}

// asStored gives the type of a column if that is the wanted one as [exec.Form] lets it be
// stored, and otherwise the wanted one.
func asStored(got, want arrow.DataType) arrow.DataType {
	values := got
	if dictionary, ok := got.(*arrow.DictionaryType); ok {
		values = dictionary.ValueType
	}
	narrow, isDecimal := values.(arrow.DecimalType)
	wide, wantsDecimal := want.(*arrow.Decimal128Type)
	if sameValues(values, want) || isDecimal && wantsDecimal && narrow.BitWidth() < 128 && narrow.GetScale() == wide.Scale {
		return got
	}
	return want
}
