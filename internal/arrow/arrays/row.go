package arrays

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
)

// AppendRow adds a value to each column: nil, one of those of [Append], an int, a
// time.Time, any kind of string, a []string or a map[string]string.
func AppendRow(rows *array.RecordBuilder, values ...any) {
	for i, value := range values {
		appendPlain(rows.Field(i), value)
	}
}

// OrNull gives nil for empty text of any kind and for the zero time, and else the value.
func OrNull(value any) any {
	if t, ok := value.(time.Time); ok && t.IsZero() {
		return nil
	} else if v := reflect.ValueOf(value); v.Kind() == reflect.String && v.Len() == 0 {
		return nil
	}
	return value
}

// WithNulls applies OrNull to each value of a row, in place.
func WithNulls(row []any) []any {
	for i, value := range row {
		row[i] = OrNull(value)
	}
	return row
}

func appendPlain(builder array.Builder, value any) {
	switch value := value.(type) {
	case []string:
		list := builder.(*array.ListBuilder)
		list.Append(true)
		list.ValueBuilder().(*array.StringBuilder).AppendValues(value, nil)
	case map[string]string:
		entries := builder.(*array.MapBuilder)
		entries.Append(true)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			Append(entries.KeyBuilder(), key)
			Append(entries.ItemBuilder(), value[key])
		}
	case int:
		Append(builder, int64(value))
	case time.Time:
		Append(builder, value.UnixMicro())
	default:
		if v := reflect.ValueOf(value); v.Kind() == reflect.String {
			value = v.String()
		}
		Append(builder, value)
	}
}
