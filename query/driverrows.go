package query

import (
	"cmp"
	"database/sql/driver"
	"io"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// driverRows holds one batch of a result at a time.
type driverRows struct {
	result *Result
	fields []arrow.Field

	columns   []arrow.Array
	row, rows int
	text      []byte
}

func newDriverRows(result *Result) *driverRows {
	r := &driverRows{result: result}
	if result.Rows != nil {
		r.fields = result.Rows.Schema().Fields()
	}
	return r
}

func (r *driverRows) Columns() []string { return types.ColumnNames(arrow.NewSchema(r.fields, nil)) }

func (r *driverRows) Close() error {
	r.result.Close()
	return nil
}

func (r *driverRows) Next(values []driver.Value) error {
	for reader := r.result.Rows; r.row == r.rows; {
		if reader == nil {
			return io.EOF
		} else if !reader.Next() {
			return cmp.Or(final(reader.Err()), io.EOF)
		}
		r.columns, r.row, r.rows = reader.RecordBatch().Columns(), 0, int(reader.RecordBatch().NumRows())
	}
	for i, column := range r.columns {
		values[i] = r.value(column)
	}
	r.row++
	return nil
}

// value shares no memory with the batch.
func (r *driverRows) value(column arrow.Array) driver.Value {
	if arrays.IsNull(column, r.row) {
		return nil
	}
	switch a := column.(type) {
	case *array.Binary:
		return append([]byte{}, a.Value(r.row)...)
	case *array.Date32:
		return time.Unix(int64(a.Value(r.row))*24*60*60, 0).UTC()
	case *array.Timestamp:
		return time.UnixMicro(int64(a.Value(r.row))).UTC()
	case *array.Decimal128, *array.List, *array.Map, *array.Struct:
		r.text = textconv.Output.Append(r.text[:0], a, r.row)
		return string(r.text)
	}
	return arrays.Value(column, r.row)
}

// ColumnTypeDatabaseTypeName is such as BIGINT, DECIMAL or ARRAY, without sizes or parts.
func (r *driverRows) ColumnTypeDatabaseTypeName(i int) string {
	t := r.fields[i].Type
	if arrow.IsNested(t.ID()) && types.TypeName(t) != types.Variant {
		return map[arrow.Type]string{arrow.LIST: "ARRAY", arrow.MAP: "MAP", arrow.STRUCT: "STRUCT"}[t.ID()]
	}
	name, _, _ := strings.Cut(types.TypeName(t), "(")
	return strings.ToUpper(name)
}

var scanTypes = map[arrow.Type]reflect.Type{
	arrow.NULL: reflect.TypeFor[any](), arrow.BOOL: reflect.TypeFor[bool](), arrow.BINARY: reflect.TypeFor[[]byte](),
	arrow.INT8: reflect.TypeFor[int8](), arrow.INT16: reflect.TypeFor[int16](), arrow.INT32: reflect.TypeFor[int32](), arrow.INT64: reflect.TypeFor[int64](),
	arrow.FLOAT32: reflect.TypeFor[float32](), arrow.FLOAT64: reflect.TypeFor[float64](),
	arrow.DATE32: reflect.TypeFor[time.Time](), arrow.TIMESTAMP: reflect.TypeFor[time.Time](),
}

func (r *driverRows) ColumnTypeScanType(i int) reflect.Type {
	return cmp.Or(scanTypes[r.fields[i].Type.ID()], reflect.TypeFor[string]())
}

func (r *driverRows) ColumnTypeNullable(i int) (nullable, ok bool) { return r.fields[i].Nullable, true }

func (r *driverRows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	if t, ok := r.fields[i].Type.(*arrow.Decimal128Type); ok {
		return int64(t.Precision), int64(t.Scale), true
	}
	return 0, 0, false
}

func (r *driverRows) ColumnTypeLength(i int) (length int64, ok bool) {
	if !arrow.IsBaseBinary(r.fields[i].Type.ID()) {
		return 0, false
	}
	return cmp.Or(int64(types.CharLength(r.fields[i])), math.MaxInt64), true
}
