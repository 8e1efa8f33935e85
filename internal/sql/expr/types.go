package expr

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

var (
	nullType      arrow.DataType = arrow.Null
	booleanType   arrow.DataType = arrow.FixedWidthTypes.Boolean
	tinyintType                  = arrow.PrimitiveTypes.Int8
	smallintType                 = arrow.PrimitiveTypes.Int16
	intType                      = arrow.PrimitiveTypes.Int32
	bigintType                   = arrow.PrimitiveTypes.Int64
	floatType                    = arrow.PrimitiveTypes.Float32
	doubleType                   = arrow.PrimitiveTypes.Float64
	stringType    arrow.DataType = arrow.BinaryTypes.String
	binaryType    arrow.DataType = arrow.BinaryTypes.Binary
	dateType      arrow.DataType = arrow.FixedWidthTypes.Date32
	timestampType                = types.Timestamp
	ntzType                      = types.TimestampNTZ

	// Intervals exist only inside expressions. One of whole days, held in
	// seconds, has a type of its own because adding it to a date gives a date.
	monthsType arrow.DataType = arrow.FixedWidthTypes.MonthInterval
	daysType   arrow.DataType = arrow.FixedWidthTypes.Duration_s
	microsType arrow.DataType = arrow.FixedWidthTypes.Duration_us
)

func isNull(t arrow.DataType) bool      { return t.ID() == arrow.NULL }
func isBoolean(t arrow.DataType) bool   { return t.ID() == arrow.BOOL }
func isInteger(t arrow.DataType) bool   { return arrow.IsSignedInteger(t.ID()) }
func isFloat(t arrow.DataType) bool     { return t.ID() == arrow.FLOAT32 || t.ID() == arrow.FLOAT64 }
func isDecimal(t arrow.DataType) bool   { return t.ID() == arrow.DECIMAL128 }
func isNumeric(t arrow.DataType) bool   { return isInteger(t) || isFloat(t) || isDecimal(t) }
func isString(t arrow.DataType) bool    { return t.ID() == arrow.STRING }
func isBinary(t arrow.DataType) bool    { return t.ID() == arrow.BINARY }
func isDate(t arrow.DataType) bool      { return t.ID() == arrow.DATE32 }
func isTimestamp(t arrow.DataType) bool { return t.ID() == arrow.TIMESTAMP }
func isInstant(t arrow.DataType) bool {
	return isTimestamp(t) && t.(*arrow.TimestampType).TimeZone != ""
}
func isDatetime(t arrow.DataType) bool { return isDate(t) || isTimestamp(t) }
func isDuration(t arrow.DataType) bool { return t.ID() == arrow.DURATION }
func isInterval(t arrow.DataType) bool { return isDuration(t) || t.ID() == arrow.INTERVAL_MONTHS }
func isNested(t arrow.DataType) bool   { return arrow.IsNested(t.ID()) }

func isAtomic(t arrow.DataType) bool {
	return isNumeric(t) || isDatetime(t) || isBoolean(t) || isString(t) || isBinary(t)
}

// parts gives the fields of a struct, an array's element, or a map's entry.
func parts(t arrow.DataType) []arrow.Field {
	if nested, ok := t.(arrow.NestedType); ok {
		return nested.Fields()
	}
	return nil
}

func typeName(t arrow.DataType) string {
	if isInterval(t) {
		return "interval"
	}
	return types.TypeName(t)
}

const maxPrecision = 38

func decimalType(precision, scale int32) *arrow.Decimal128Type {
	return &arrow.Decimal128Type{Precision: precision, Scale: scale}
}

// commonType gives the least type that both convert to implicitly, or nil.
func commonType(a, b arrow.DataType) arrow.DataType {
	switch {
	case isNull(b) || arrow.TypeEqual(a, b):
		return a
	case isNull(a):
		return b
	case isString(a):
		return promoteString(b)
	case isString(b):
		return promoteString(a)
	case isNumeric(a) && isNumeric(b):
		return types.CommonNumber(a, b)
	case isDatetime(a) && isDatetime(b):
		if isInstant(a) || isInstant(b) {
			return timestampType
		}
		return ntzType
	case isDuration(a) && isDuration(b):
		return microsType
	case isNested(a) && a.ID() == b.ID():
		return commonNested(a, b)
	}
	return nil
}

func promoteString(other arrow.DataType) arrow.DataType {
	switch {
	case isInteger(other):
		return bigintType
	case isNumeric(other):
		return doubleType
	case isAtomic(other):
		return other
	}
	return nil
}

func commonNested(a, b arrow.DataType) arrow.DataType {
	x, y := types.Parts(a), types.Parts(b)
	if len(x) != len(y) {
		return nil
	}
	fields := make([]arrow.Field, len(x))
	for i := range x {
		fields[i] = arrow.Field{Name: x[i].Name, Type: commonType(x[i].Type, y[i].Type), Nullable: x[i].Nullable || y[i].Nullable}
		renamed := a.ID() == arrow.STRUCT && !strings.EqualFold(x[i].Name, y[i].Name)
		if fields[i].Type == nil || renamed {
			return nil
		}
	}
	return types.WithParts(a, fields)
}
