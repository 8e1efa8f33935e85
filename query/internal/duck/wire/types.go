package wire

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

var plainTypes = map[arrow.Type]string{
	arrow.NULL:    "INTEGER",
	arrow.BOOL:    "BOOLEAN",
	arrow.INT8:    "TINYINT",
	arrow.INT16:   "SMALLINT",
	arrow.INT32:   "INTEGER",
	arrow.INT64:   "BIGINT",
	arrow.FLOAT32: "FLOAT",
	arrow.FLOAT64: "DOUBLE",
	arrow.STRING:  "VARCHAR",
	arrow.BINARY:  "BLOB",
	arrow.DATE32:  "DATE",

	arrow.INTERVAL_MONTHS: "INTERVAL",
}

// TypeName spells the type that DuckDB has for one of Levee's canonical types,
// or for an interval.
//
//   - Both kinds of timestamp are TIMESTAMP: the session's zone is always UTC.
//   - Void is an INTEGER that is always null.
//   - A struct's fields are named by FieldName, so that no user's text is in a
//     type. A struct without fields has one that is void.
//   - Durations, down to microseconds, and intervals of months are INTERVAL.
func TypeName(t arrow.DataType) (string, error) {
	if name, ok := plainTypes[t.ID()]; ok {
		return name, nil
	}
	switch t := t.(type) {
	case *arrow.TimestampType:
		if t.Unit == arrow.Microsecond {
			return "TIMESTAMP", nil
		}
	case *arrow.DurationType:
		if t.Unit != arrow.Nanosecond {
			return "INTERVAL", nil
		}
	case *arrow.Decimal128Type:
		if 0 < t.Precision && t.Precision <= 38 && 0 <= t.Scale && t.Scale <= t.Precision {
			return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale), nil
		}
	case *arrow.ListType:
		element, err := TypeName(t.Elem())
		return element + "[]", err
	case *arrow.MapType:
		key, err := TypeName(t.KeyType())
		if err != nil {
			return "", err
		}
		value, err := TypeName(t.ItemType())
		return "MAP(" + key + ", " + value + ")", err
	case *arrow.StructType:
		return structName(t)
	}
	return "", fmt.Errorf("queries cannot hold values of the Arrow type %s", t)
}

func structName(t *arrow.StructType) (string, error) {
	fields := t.Fields()
	if len(fields) == 0 {
		fields = []arrow.Field{{Type: arrow.Null}}
	}
	parts := make([]string, len(fields))
	for i, f := range fields {
		name, err := TypeName(f.Type)
		if err != nil {
			return "", err
		}
		parts[i] = FieldName(i) + " " + name
	}
	return "STRUCT(" + strings.Join(parts, ", ") + ")", nil
}
