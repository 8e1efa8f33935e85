package pqread

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/format/logical"
)

// kind is what a leaf's values mean.
type kind uint8

const (
	foreignKind kind = iota // a type that Delta lacks, or an annotation that is misplaced
	voidKind
	boolKind
	intKind
	uintKind
	floatKind
	decimalKind
	dateKind
	timestampKind
	stringKind
	binaryKind
)

// storedType is a leaf's physical type and annotation taken together.
type storedType struct {
	kind             kind
	physical         format.Type
	width            int // bytes of a plain value; 0 for booleans and byte arrays
	bits             int // of an integer
	precision, scale int32
	unit             time.Duration // of an INT64 timestamp
	local            bool          // a timestamp without a zone
	annotation       format.LogicalTypeValue

	// Set by OpenSource.
	means    logical.Type
	cutNanos bool
}

func (t storedType) String() string {
	if t.annotation == nil {
		return t.physical.String()
	}
	return fmt.Sprintf("%s %s", t.physical, t.annotation)
}

func (t storedType) isBytes() bool {
	return t.physical == format.ByteArray || t.physical == format.FixedLenByteArray
}

func (t storedType) isInteger() bool { return t.physical == format.Int32 || t.physical == format.Int64 }

func storedTypeOf(e *schemaElement) storedType {
	t := storedType{physical: e.Type.V, annotation: e.Logical.Value}
	if t.annotation == nil && e.Converted.Valid {
		t.annotation = annotationOf(e)
	}
	switch t.physical {
	case format.Boolean:
		t.kind = boolKind
	case format.Int32:
		t.kind, t.width, t.bits = intKind, 4, 32
	case format.Int64:
		t.kind, t.width, t.bits = intKind, 8, 64
	case format.Int96:
		t.kind, t.width = timestampKind, 12
	case format.Float:
		t.kind, t.width = floatKind, 4
	case format.Double:
		t.kind, t.width = floatKind, 8
	case format.ByteArray:
		t.kind = binaryKind
	case format.FixedLenByteArray:
		if e.TypeLength > 0 && e.TypeLength <= MaxRowBytes {
			t.kind, t.width = binaryKind, int(e.TypeLength)
		}
	}
	if t.annotation != nil && t.kind != foreignKind && !t.annotate() {
		t.kind = foreignKind
	}
	return t
}

// annotate applies the annotation, and reports whether it is one that Delta
// has and that suits the physical type.
func (t *storedType) annotate() bool {
	switch a := t.annotation.(type) {
	case *format.NullType:
		t.kind = voidKind
		return true
	case *format.StringType, *format.EnumType, *format.JsonType:
		t.kind = stringKind
		return t.isBytes()
	case *format.BsonType, *format.UUIDType:
		return t.isBytes()
	case *format.Float16Type:
		t.kind = floatKind
		return t.width == 2
	case *format.DateType:
		t.kind = dateKind
		return t.physical == format.Int32
	case *format.IntType:
		if t.bits = int(a.BitWidth); !a.IsSigned {
			t.kind = uintKind
		}
		return t.isInteger()
	case *format.DecimalType:
		t.kind, t.precision, t.scale = decimalKind, a.Precision, a.Scale
		return (t.isInteger() || t.isBytes()) && a.Precision > 0 && a.Scale >= 0 && a.Scale <= a.Precision
	case *format.TimestampType:
		if a.Unit.Value == nil {
			t.annotation = otherAnnotation{name: "TIMESTAMP in an unknown unit"}
			return false
		}
		t.kind, t.unit, t.local = timestampKind, a.Unit.Value.Duration(), !a.IsAdjustedToUTC
		return t.physical == format.Int64
	}
	return false
}

// otherAnnotation names an annotation that Delta has no type for.
type otherAnnotation struct {
	format.LogicalTypeValue
	name  string
	means logical.Type
}

func (a otherAnnotation) String() string { return a.name }

// annotationOf translates the converted type of an older writer.
func annotationOf(e *schemaElement) format.LogicalTypeValue {
	switch c := e.Converted.V; c {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Bson:
		return &format.BsonType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision, Scale: e.Scale}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (c - deprecated.Int8), IsSigned: true}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (c - deprecated.Uint8)}
	case deprecated.TimeMillis:
		return otherAnnotation{name: "TIME", means: logical.Type{Kind: logical.Time, Unit: time.Millisecond}}
	case deprecated.TimeMicros:
		return otherAnnotation{name: "TIME", means: logical.Type{Kind: logical.Time, Unit: time.Microsecond}}
	case deprecated.Interval:
		return otherAnnotation{name: "INTERVAL", means: logical.Type{Kind: logical.Interval}}
	default:
		return otherAnnotation{name: fmt.Sprintf("with converted type %d", c)}
	}
}

// arrowType returns the narrowest Delta type that holds t, or nil.
func (t storedType) arrowType() arrow.DataType {
	switch t.kind {
	case voidKind:
		return arrow.Null
	case boolKind:
		return arrow.FixedWidthTypes.Boolean
	case intKind:
		return integerType(t.bits)
	case uintKind:
		return integerType(t.bits + 1)
	case floatKind:
		if t.width == 8 {
			return arrow.PrimitiveTypes.Float64
		}
		return arrow.PrimitiveTypes.Float32
	case decimalKind:
		if t.precision <= decimal128.MaxPrecision {
			return &arrow.Decimal128Type{Precision: t.precision, Scale: t.scale}
		}
	case dateKind:
		return arrow.FixedWidthTypes.Date32
	case timestampKind:
		if t.local {
			return &arrow.TimestampType{Unit: arrow.Microsecond}
		}
		return arrow.FixedWidthTypes.Timestamp_us
	case stringKind:
		return arrow.BinaryTypes.String
	case binaryKind:
		return arrow.BinaryTypes.Binary
	}
	return nil
}

func integerType(bits int) arrow.DataType {
	switch {
	case bits <= 8:
		return arrow.PrimitiveTypes.Int8
	case bits <= 16:
		return arrow.PrimitiveTypes.Int16
	case bits <= 32:
		return arrow.PrimitiveTypes.Int32
	case bits <= 64:
		return arrow.PrimitiveTypes.Int64
	}
	return &arrow.Decimal128Type{Precision: 20}
}
