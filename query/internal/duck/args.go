//go:build cgo

package duck

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/query/internal/duck/wire"
)

// bindArgs binds the arguments that the SQL uses.
func (e *execution) bindArgs() error {
	args := make(map[string]arrow.Array, len(e.query.Args))
	for i, arg := range e.query.Args {
		args[wire.ArgName(i)] = arg
	}
	for i := range duckdb.NParams(e.statement) {
		if e.ctx.Err() != nil {
			return context.Cause(e.ctx)
		}
		name := "$" + duckdb.ParameterName(e.statement, i+1)
		arg, ok := args[name]
		if !ok {
			return fmt.Errorf("internal error in a query: there is no argument %s", name)
		}
		value, err := newValue(arg, 0)
		if err != nil {
			return err
		}
		state := duckdb.BindValue(e.statement, i+1, value)
		duckdb.DestroyValue(&value)
		if state == duckdb.StateError {
			return e.explain(duckdb.PrepareError(e.statement))
		}
	}
	return nil
}

// newValue makes a value of one row of an array. The caller destroys it.
func newValue(arr arrow.Array, row int) (duckdb.Value, error) {
	if arr.DataType().ID() == arrow.NULL || arr.IsNull(row) {
		return newNull(arr.DataType()), nil
	}
	switch a := arr.(type) {
	case *array.Boolean:
		return duckdb.CreateBool(a.Value(row)), nil
	case *array.Int8:
		return duckdb.CreateInt8(a.Value(row)), nil
	case *array.Int16:
		return duckdb.CreateInt16(a.Value(row)), nil
	case *array.Int32:
		return duckdb.CreateInt32(a.Value(row)), nil
	case *array.Int64:
		return duckdb.CreateInt64(a.Value(row)), nil
	case *array.Float32:
		return duckdb.CreateFloat(a.Value(row)), nil
	case *array.Float64:
		return duckdb.CreateDouble(a.Value(row)), nil
	case *array.Decimal128:
		t, n := a.DataType().(*arrow.Decimal128Type), a.Value(row)
		if !n.FitsInPrecision(t.Precision) {
			return duckdb.Value{}, errDecimalDigits
		}
		return duckdb.CreateDecimal(duckdb.NewDecimal(uint8(t.Precision), uint8(t.Scale), duckdb.NewHugeInt(n.LowBits(), n.HighBits()))), nil
	case *array.String:
		if !utf8.ValidString(a.Value(row)) {
			return duckdb.Value{}, errNotUTF8
		}
		return duckdb.CreateVarcharLength(a.Value(row), duckdb.IdxT(a.ValueLen(row))), nil
	case *array.Binary:
		return duckdb.CreateBlob(a.Value(row)), nil
	case *array.Date32:
		return duckdb.CreateDate(duckdb.NewDate(int32(a.Value(row)))), nil
	case *array.Timestamp:
		return duckdb.CreateTimestamp(duckdb.NewTimestamp(int64(a.Value(row)))), nil
	case *array.MonthInterval:
		return duckdb.CreateInterval(duckdb.NewInterval(int32(a.Value(row)), 0, 0)), nil
	case *array.Duration:
		v, ok := intervalOf(int64(a.Value(row)), a.DataType().(*arrow.DurationType))
		if !ok {
			return duckdb.Value{}, errInterval
		}
		return duckdb.CreateInterval(duckdb.NewInterval(0, v.days, v.micros)), nil
	}
	return newNested(arr, row)
}

// newNull makes a null that has a type, which the C API offers only as the
// element of a list.
func newNull(t arrow.DataType) duckdb.Value {
	element, null := logicalType(t), duckdb.CreateNullValue()
	defer duckdb.DestroyLogicalType(&element)
	defer duckdb.DestroyValue(&null)
	list := duckdb.CreateListValue(element, []duckdb.Value{null})
	defer duckdb.DestroyValue(&list)
	return duckdb.GetListChild(list, 0)
}

func newNested(arr arrow.Array, row int) (value duckdb.Value, err error) {
	var parts []duckdb.Value
	add := func(from arrow.Array, start, end int64) {
		for i := start; i < end && err == nil; i++ {
			var part duckdb.Value
			part, err = newValue(from, int(i))
			parts = append(parts, part)
		}
	}
	t, create := arr.DataType(), duckdb.CreateStructValue
	switch a := arr.(type) {
	case *array.List:
		start, end := a.ValueOffsets(row)
		add(a.ListValues(), start, end)
		t, create = a.ListValues().DataType(), duckdb.CreateListValue
	case *array.Map:
		start, end := a.ValueOffsets(row)
		add(a.Keys(), start, end)
		add(a.Items(), start, end)
		create = func(t duckdb.LogicalType, parts []duckdb.Value) duckdb.Value {
			return duckdb.CreateMapValue(t, parts[:end-start], parts[end-start:])
		}
	case *array.Struct:
		for i := range a.NumField() {
			add(a.Field(i), int64(row), int64(row)+1)
		}
		if a.NumField() == 0 {
			parts = append(parts, newNull(arrow.Null))
		}
	}
	if err == nil {
		logical := logicalType(t)
		defer duckdb.DestroyLogicalType(&logical)
		if value = create(logical, parts); value.Ptr == nil {
			err = errors.New("the keys of a map must differ, and cannot be null")
		}
	}
	for i := range parts {
		duckdb.DestroyValue(&parts[i])
	}
	return value, err
}
