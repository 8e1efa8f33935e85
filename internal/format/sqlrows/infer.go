package sqlrows

import (
	"database/sql"
	"reflect"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A clock says what a database means by a time.
type clock int

const (
	anyClock  clock = iota // it does not say
	instant                // the zone in which the driver gives it is of no account
	wallClock              // a reading of some clock, in a zone that is not known
)

// An origin is what is known of a column's values beyond their Go types.
type origin struct {
	clock  clock
	single bool // its floats have 32 bits
	uuid   bool
	// pgArray says that they are PostgreSQL's arrays, as text. The other fields are then of the elements.
	pgArray bool
	inJSON  bool // they are parts of a JSON text
	// stated says that the user has chosen the type, and so has a time without a zone be in UTC.
	stated bool
}

var (
	text          = arrow.BinaryTypes.String
	timestamp     = arrow.FixedWidthTypes.Timestamp_us
	timestampNTZ  = &arrow.TimestampType{Unit: arrow.Microsecond}
	anyDecimal    = &arrow.Decimal128Type{Precision: decimal128.MaxPrecision, Scale: 18}
	unsignedWhole = &arrow.Decimal128Type{Precision: 20}
)

// namedTypes are for the names that mean one thing in every database. INT and REAL do not.
var namedTypes = map[string]arrow.DataType{
	"BOOL": arrow.FixedWidthTypes.Boolean, "BOOLEAN": arrow.FixedWidthTypes.Boolean,
	"INT2": arrow.PrimitiveTypes.Int16, "INT4": arrow.PrimitiveTypes.Int32, "INT8": arrow.PrimitiveTypes.Int64, "OID": arrow.PrimitiveTypes.Int64,
	"FLOAT4": arrow.PrimitiveTypes.Float32, "FLOAT8": arrow.PrimitiveTypes.Float64,
	"NUMERIC": anyDecimal, "DECIMAL": anyDecimal,
	"DATE": arrow.FixedWidthTypes.Date32, "TIMESTAMPTZ": timestamp, "TIMESTAMP": timestamp, "DATETIME": timestamp, "TIMESTAMP_NTZ": timestampNTZ,
	"TEXT": text, "VARCHAR": text, "CHAR": text, "BPCHAR": text, "UUID": text, "JSON": text, "JSONB": text, "XML": text, "TIME": text,
	"BYTEA": arrow.BinaryTypes.Binary, "BLOB": arrow.BinaryTypes.Binary,
}

var kindTypes = map[reflect.Kind]arrow.DataType{
	reflect.Bool: arrow.FixedWidthTypes.Boolean, reflect.String: text,
	reflect.Int8: arrow.PrimitiveTypes.Int8, reflect.Int16: arrow.PrimitiveTypes.Int16, reflect.Int32: arrow.PrimitiveTypes.Int32,
	reflect.Int64: arrow.PrimitiveTypes.Int64, reflect.Int: arrow.PrimitiveTypes.Int64,
	reflect.Uint8: arrow.PrimitiveTypes.Int16, reflect.Uint16: arrow.PrimitiveTypes.Int32, reflect.Uint32: arrow.PrimitiveTypes.Int64,
	reflect.Uint64: unsignedWhole, reflect.Uint: unsignedWhole,
	reflect.Float32: arrow.PrimitiveTypes.Float32, reflect.Float64: arrow.PrimitiveTypes.Float64,
}

// declaredType gives no type if the driver tells too little.
func declaredType(d *sql.ColumnType) (arrow.DataType, origin) {
	name, _, _ := strings.Cut(strings.ToUpper(d.DatabaseTypeName()), "(")
	name, isArray := strings.CutPrefix(strings.TrimSpace(name), "_")
	precision, scale, sized := d.DecimalSize()
	t, from := namedTypes[name], origin{uuid: name == "UUID", pgArray: isArray}
	switch {
	case name == "TIMESTAMPTZ":
		from.clock = instant
	// PostgreSQL's TIMESTAMP, which has a size, has no zone. SQLite's may have one in each value.
	case name == "TIMESTAMP_NTZ", t == timestamp && (sized || isArray):
		t, from.clock = timestampNTZ, wallClock
	case t == anyDecimal && sized && scale >= 0 && precision > 0 && max(precision, scale) <= decimal128.MaxPrecision:
		t = &arrow.Decimal128Type{Precision: int32(max(precision, scale)), Scale: int32(scale)}
	case t == nil && isArray:
		t = text
	case t == nil && name != "":
		t = typeOfGo(d.ScanType())
	}
	if from.single = t == arrow.PrimitiveTypes.Float32; isArray {
		t = arrow.ListOf(t)
	}
	return t, from
}

func typeOfGo(t reflect.Type) arrow.DataType {
	switch {
	case t == nil:
		return nil
	case t == reflect.TypeFor[time.Time]():
		return timestamp
	case t == reflect.TypeFor[[]byte]():
		return arrow.BinaryTypes.Binary
	case t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid": // such as sql.NullInt64
		return typeOfGo(t.Field(0).Type)
	}
	return kindTypes[t.Kind()]
}

// sampledType holds the values of one column of some rows. It is void if all are NULL.
func sampledType(rows [][]any, column int) arrow.DataType {
	all := arrow.DataType(arrow.Null)
	for _, row := range rows {
		if row[column] == nil {
			continue
		}
		switch t := typeOfGo(reflect.TypeOf(row[column])); {
		case t == nil:
			all = text
		case all == arrow.Null || all == t:
			all = t
		case isPlainNumber(all) && isPlainNumber(t):
			all = arrow.PrimitiveTypes.Float64
		case all == arrow.BinaryTypes.Binary || t == arrow.BinaryTypes.Binary:
			all = arrow.BinaryTypes.Binary
		default:
			all = text
		}
	}
	return all
}

func isPlainNumber(t arrow.DataType) bool { return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) }
