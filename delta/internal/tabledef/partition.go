package tabledef

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types/textconv"
)

// PartitionOf spells the partition of one row of a batch with every column.
func (def *Definition) PartitionOf(batch arrow.RecordBatch, row int) (action.PartitionValues, error) {
	values := make(action.PartitionValues, len(def.Partitions))
	for _, i := range def.Partitions {
		text, err := formatPartitionValue(arrays.Value(batch.Column(i), row), batch.Column(i).DataType())
		if err == nil && text == "" && !def.Fields[i].Nullable {
			err = errors.New("it is NOT NULL, and Delta reads an empty partition value as null")
		}
		if err != nil {
			return nil, arrays.OfColumn(def.Fields[i].Name, fmt.Errorf("partition column %q: %w", def.Fields[i].Name, err))
		}
		values[def.Physical.Field(i).Name] = text
	}
	return values, nil
}

// PartitionValue reads one partition column of a file, as a value of package arrays.
func (def *Definition) PartitionValue(values action.PartitionValues, column int) (any, error) {
	field := def.Physical.Field(column)
	if values == nil {
		return nil, errors.New("the log gives it no partition values")
	}
	text := def.partitionText(values, column)
	if text == "" {
		return nil, nil
	}
	value, err := ParseValue(text, field.Type)
	if err != nil {
		return nil, fmt.Errorf("partition column %q: %q is not a valid %s", def.Fields[column].Name, text, def.Fields[column].Type)
	}
	return value, nil
}

func (def *Definition) partitionText(values action.PartitionValues, column int) string {
	text, present := values[def.Physical.Field(column).Name]
	if !present { // some writers keep the case in which a user typed the name
		for name, value := range values {
			if def.Mapping == MappingNone && def.Fields.Index(name) == column {
				text = value
			}
		}
	}
	return text
}

func formatPartitionValue(value any, t arrow.DataType) (string, error) {
	switch v := value.(type) {
	case bool:
		return strconv.FormatBool(v), nil
	case string:
		if !utf8.ValidString(v) {
			return "", fmt.Errorf("the log cannot hold %.40q, which is not UTF-8", v)
		}
		return v, nil
	case decimal128.Num:
		return FormatDecimal(v, t.(*arrow.Decimal128Type).Scale), nil
	case float64:
		switch {
		case math.IsInf(v, 1):
			return "Infinity", nil
		case math.IsInf(v, -1):
			return "-Infinity", nil
		}
		return strconv.FormatFloat(v, 'g', -1, t.(arrow.FixedWidthDataType).BitWidth()), nil
	case int64:
		return formatCount(v, t)
	}
	return "", nil
}

// formatCount spells an integer, or the date or timestamp that it counts to.
func formatCount(n int64, t arrow.DataType) (string, error) {
	var when time.Time
	var pattern string
	switch t := t.(type) {
	case *arrow.Date32Type:
		when, pattern = arrow.Date32(n).ToTime(), time.DateOnly
	case *arrow.TimestampType:
		when, pattern = time.UnixMicro(n).UTC(), "2006-01-02T15:04:05.000000Z"
		if t.TimeZone == "" {
			pattern = "2006-01-02 15:04:05.000000"
		}
	default:
		return strconv.FormatInt(n, 10), nil
	}
	if when.Year() < 1 || when.Year() > 9999 {
		return "", fmt.Errorf("the year %d is not between 1 and 9999", when.Year())
	}
	return when.Format(pattern), nil
}

// FormatDecimal spells an unscaled decimal exactly, with no exponent.
func FormatDecimal(n decimal128.Num, scale int32) string {
	digits := fmt.Sprintf("%0*d", scale+1, n.Abs().BigInt())
	if point := len(digits) - int(scale); scale > 0 {
		digits = digits[:point] + "." + digits[point:]
	}
	if n.Sign() < 0 {
		return "-" + digits
	}
	return digits
}

// ParseValue reads a value as the log spells it. It takes a timestamp with no
// zone as UTC, since the log does not record its writer's zone.
func ParseValue(text string, t arrow.DataType) (any, error) {
	switch t := t.(type) {
	case *arrow.NullType:
		return nil, nil
	case *arrow.BooleanType:
		return textconv.ParseBool(text)
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Int32Type, *arrow.Int64Type:
		return textconv.ParseInt(text, t.(arrow.FixedWidthDataType).BitWidth())
	case *arrow.Float32Type, *arrow.Float64Type:
		return textconv.ParseFloat(text, t.(arrow.FixedWidthDataType).BitWidth())
	case *arrow.Decimal128Type:
		return textconv.ParseDecimal(text, t.Precision, t.Scale)
	case *arrow.Date32Type:
		days, err := textconv.ParseDate(text)
		return int64(days), err
	case *arrow.TimestampType:
		return textconv.ParseTimestamp(text, nil)
	}
	return text, nil
}
