//go:build cgo

package duck

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
)

// typeIDs agrees with wire.TypeName.
var typeIDs = map[arrow.Type]duckdb.Type{
	arrow.NULL:            duckdb.TypeInteger,
	arrow.BOOL:            duckdb.TypeBoolean,
	arrow.INT8:            duckdb.TypeTinyInt,
	arrow.INT16:           duckdb.TypeSmallInt,
	arrow.INT32:           duckdb.TypeInteger,
	arrow.INT64:           duckdb.TypeBigInt,
	arrow.FLOAT32:         duckdb.TypeFloat,
	arrow.FLOAT64:         duckdb.TypeDouble,
	arrow.DECIMAL128:      duckdb.TypeDecimal,
	arrow.STRING:          duckdb.TypeVarchar,
	arrow.BINARY:          duckdb.TypeBlob,
	arrow.DATE32:          duckdb.TypeDate,
	arrow.TIMESTAMP:       duckdb.TypeTimestamp,
	arrow.DURATION:        duckdb.TypeInterval,
	arrow.INTERVAL_MONTHS: duckdb.TypeInterval,
	arrow.LIST:            duckdb.TypeList,
	arrow.MAP:             duckdb.TypeMap,
	arrow.STRUCT:          duckdb.TypeStruct,
}

// fieldsOrVoid stands a field in for none, which DuckDB does not allow.
func fieldsOrVoid(fields []arrow.Field) []arrow.Field {
	if len(fields) == 0 {
		return []arrow.Field{{Type: arrow.Null}}
	}
	return fields
}

// partsOf lists a list's element, a map's key and value, or a struct's fields.
func partsOf(t arrow.DataType) []arrow.DataType {
	var parts []arrow.DataType
	switch t := t.(type) {
	case *arrow.ListType:
		parts = append(parts, t.Elem())
	case *arrow.MapType:
		parts = append(parts, t.KeyType(), t.ItemType())
	case *arrow.StructType:
		for _, f := range fieldsOrVoid(t.Fields()) {
			parts = append(parts, f.Type)
		}
	}
	return parts
}

// logicalType makes DuckDB's type, which the caller destroys.
func logicalType(t arrow.DataType) duckdb.LogicalType {
	var parts []duckdb.LogicalType
	var names []string
	for i, part := range partsOf(t) {
		parts, names = append(parts, logicalType(part)), append(names, wire.FieldName(i))
	}
	defer destroyTypes(parts)
	switch t := t.(type) {
	case *arrow.Decimal128Type:
		return duckdb.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	case *arrow.ListType:
		return duckdb.CreateListType(parts[0])
	case *arrow.MapType:
		return duckdb.CreateMapType(parts[0], parts[1])
	case *arrow.StructType:
		return duckdb.CreateStructType(parts, names)
	}
	return duckdb.CreateLogicalType(typeIDs[t.ID()])
}

func destroyTypes(types []duckdb.LogicalType) {
	for i := range types {
		duckdb.DestroyLogicalType(&types[i])
	}
}

// checkResult keeps a vector of one type from being read as another.
func checkResult(result *duckdb.Result, want *arrow.Schema) error {
	if want.NumFields() == 0 {
		return nil // only the rows are counted
	}
	if count := int(duckdb.ColumnCount(result)); count != want.NumFields() {
		return fmt.Errorf("internal error in a query: the engine gives %d columns instead of %d", count, want.NumFields())
	}
	for i, f := range want.Fields() {
		got := duckdb.ColumnLogicalType(result, duckdb.IdxT(i))
		defer duckdb.DestroyLogicalType(&got)
		if !holds(got, f.Type) {
			return fmt.Errorf("internal error in a query: the engine's type for the column %s is not %s",
				types.QuoteName(f.Name), types.TypeName(f.Type))
		}
	}
	return nil
}

// holds reports whether vectors of one type can be read as arrays of another.
func holds(got duckdb.LogicalType, want arrow.DataType) bool {
	id := duckdb.GetTypeId(got)
	if want.ID() == arrow.NULL || id == duckdb.TypeSQLNull {
		return true
	}
	if id != typeIDs[want.ID()] {
		return false
	}
	var parts []duckdb.LogicalType
	switch want := want.(type) {
	case *arrow.Decimal128Type:
		return int32(duckdb.DecimalWidth(got)) == want.Precision && int32(duckdb.DecimalScale(got)) == want.Scale
	case *arrow.ListType:
		parts = append(parts, duckdb.ListTypeChildType(got))
	case *arrow.MapType:
		parts = append(parts, duckdb.MapTypeKeyType(got), duckdb.MapTypeValueType(got))
	case *arrow.StructType:
		for i := range duckdb.StructTypeChildCount(got) {
			parts = append(parts, duckdb.StructTypeChildType(got, i))
		}
	}
	defer destroyTypes(parts)
	wanted := partsOf(want)
	if len(parts) != len(wanted) {
		return false
	}
	for i := range parts {
		if !holds(parts[i], wanted[i]) {
			return false
		}
	}
	return true
}

// checkArray says, as a predicate, how an array is not what was declared.
func checkArray(arr arrow.Array, want arrow.DataType, rows int) error {
	if arr.Len() < rows {
		return fmt.Errorf("has %d rows instead of %d", arr.Len(), rows)
	}
	if !sameValues(arr.DataType(), want) {
		return fmt.Errorf("has the type %s instead of %s", types.TypeName(arr.DataType()), types.TypeName(want))
	}
	return nil
}

// sameValues compares types without the names and nullability of their fields.
func sameValues(a, b arrow.DataType) bool {
	if a.ID() != b.ID() {
		return false
	}
	switch a := a.(type) {
	case *arrow.TimestampType:
		return a.Unit == b.(*arrow.TimestampType).Unit
	case arrow.NestedType:
		as, bs := partsOf(a), partsOf(b)
		return slices.EqualFunc(as, bs, sameValues)
	}
	return arrow.TypeEqual(a, b)
}
