package dialect

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/query/internal/duck/wire"
)

var (
	booleanType = arrow.FixedWidthTypes.Boolean
	intType     = arrow.PrimitiveTypes.Int32
	bigintType  = arrow.PrimitiveTypes.Int64
	doubleType  = arrow.PrimitiveTypes.Float64
	stringType  = arrow.BinaryTypes.String
)

func isInteger(t arrow.DataType) bool { return arrow.IsSignedInteger(t.ID()) }
func isDecimal(t arrow.DataType) bool { return t.ID() == arrow.DECIMAL128 }
func isNumeric(t arrow.DataType) bool {
	return isInteger(t) || isDecimal(t) || arrow.IsFloating(t.ID())
}
func isString(t arrow.DataType) bool { return t.ID() == arrow.STRING }
func isNested(t arrow.DataType) bool { return arrow.IsNested(t.ID()) }

// decimalType gives up what is beyond 38 digits.
func decimalType(precision, scale int32) *arrow.Decimal128Type {
	return &arrow.Decimal128Type{Precision: min(precision, maxPrecision), Scale: min(scale, maxPrecision)}
}

func scaleOf(t arrow.DataType) int32 {
	if decimal, ok := t.(*arrow.Decimal128Type); ok {
		return decimal.Scale
	}
	return 0
}

func arrayOf(element arrow.DataType) arrow.DataType {
	return arrow.ListOfField(arrow.Field{Name: "element", Type: element, Nullable: true})
}

// CommonType gives the least type that all convert to implicitly, or nil.
func CommonType(types ...arrow.DataType) arrow.DataType { return expr.CommonType(types...) }

// TypeName spells a type as Spark does.
func TypeName(t arrow.DataType) string { return expr.TypeName(t) }

// Orderable reports whether values of a type can be compared, sorted and grouped.
func Orderable(t arrow.DataType) bool { return expr.Orderable(t) }

// IsResult reports whether a query may return a type: intervals stay inside it.
func IsResult(t arrow.DataType) bool { return !expr.HoldsInterval(t) }

// DuckType spells the DuckDB type that holds a Spark type.
func DuckType(t arrow.DataType) string {
	name, err := wire.TypeName(stored(t))
	if err != nil {
		return "UNSUPPORTED" // which DuckDB refuses; no table or expression has such a type
	}
	return name
}

// stored gives the type in which DuckDB holds values: intervals are their integers.
func stored(t arrow.DataType) arrow.DataType {
	if !expr.HoldsInterval(t) {
		return t
	}
	switch t := t.(type) {
	case *arrow.DurationType:
		return bigintType
	case *arrow.MapType:
		return arrow.MapOf(stored(t.KeyType()), stored(t.ItemType()))
	case *arrow.ListType:
		return arrayOf(stored(t.Elem()))
	case *arrow.StructType:
		fields := t.Fields()
		for i := range fields {
			fields[i].Type = stored(fields[i].Type)
		}
		return arrow.StructOf(fields...)
	}
	return intType
}

// retype views an array as one of another type that is stored alike.
func retype(arr arrow.Array, t arrow.DataType) arrow.Array {
	if arrow.TypeEqual(arr.DataType(), t) {
		return arr
	}
	return array.MakeFromData(retypeData(arr.Data(), t))
}

func retypeData(data arrow.ArrayData, t arrow.DataType) arrow.ArrayData {
	var children []arrow.ArrayData
	if nested, ok := t.(arrow.NestedType); ok {
		for i, field := range nested.Fields() {
			children = append(children, retypeData(data.Children()[i], field.Type))
		}
	}
	return array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}
