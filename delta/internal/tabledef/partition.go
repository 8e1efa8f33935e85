package tabledef

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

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

func formatPartitionValue(value any, t arrow.DataType) (string, error) {
	if text, ok := value.(string); ok && !utf8.ValidString(text) {
		return "", fmt.Errorf("the log cannot hold %.40q, which is not UTF-8", text)
	}
	if err := textconv.CheckYear(t, value); err != nil {
		return "", err
	}
	return textconv.Partition.Text(t, value), nil
}
