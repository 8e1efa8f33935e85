package dialect

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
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
func isString(t arrow.DataType) bool  { return t.ID() == arrow.STRING }
func isNested(t arrow.DataType) bool  { return arrow.IsNested(t.ID()) }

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
	switch t.ID() {
	case arrow.DURATION:
		return bigintType
	case arrow.INTERVAL_MONTHS:
		return intType
	}
	parts := types.Parts(t)
	for i := range parts {
		parts[i].Type = stored(parts[i].Type)
	}
	return types.WithParts(t, parts)
}
