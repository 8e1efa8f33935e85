// Package logical fits what Parquet and Avro files hold to a table's columns.
//
// A reader gives values of a type that Delta lacks as the integers or bytes
// that store them, and marks their field with a [Type]. [Columns] chooses Delta
// types for such fields, and [Fit] converts values where they stay the same.
package logical

import (
	"encoding/json"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// A Kind is what stored values mean.
type Kind string

// The kinds, and how each is stored.
const (
	Time       Kind = "TIME"        // Units since midnight
	Duration   Kind = "duration"    // a count of Units
	Months     Kind = "months"      // a count of them
	Date       Kind = "date"        // Units since 1970
	Period     Kind = "period"      // periods of pandas' frequency Name since 1970
	Boolean    Kind = "boolean"     // an integer that is 0 for false
	Interval   Kind = "INTERVAL"    // months, days and milliseconds, each a little-endian uint32
	UUID       Kind = "UUID"        // 16 bytes
	Decimal    Kind = "decimal"     // big-endian two's complement, with Scale
	BigDecimal Kind = "big-decimal" // in Avro's encoding, such bytes and then their scale
	Unknown    Kind = "type"        // Name says what the file calls it
)

// A Type is a type that Delta lacks.
type Type struct {
	Kind  Kind
	Unit  time.Duration
	Scale int32
	Name  string
	// Raw says that a new column takes the stored values, as it does in Spark.
	Raw bool
}

const metadataKey = "levee.logical"

// Mark returns f with t in its metadata. The zero Type leaves f as it is.
func (t Type) Mark(f arrow.Field) arrow.Field {
	if t.Kind == "" {
		return f
	}
	text, _ := json.Marshal(t) // a struct of plain values cannot fail
	metadata := f.Metadata.ToMap()
	metadata[metadataKey] = string(text)
	f.Metadata = arrow.MetadataFrom(metadata)
	return f
}

// Of returns the type that f is marked with.
func Of(f arrow.Field) (t Type, marked bool) {
	text, marked := f.Metadata.GetValue(metadataKey)
	return t, marked && json.Unmarshal([]byte(text), &t) == nil
}

// Columns gives each marked field, at any depth, the type of a new column for
// it: mostly string, since text loses nothing.
func Columns(stored *arrow.Schema) *arrow.Schema {
	return arrow.NewSchema(newColumns(stored.Fields()), nil)
}

func newColumns(fields []arrow.Field) []arrow.Field {
	for i, f := range fields {
		switch t, marked := Of(f); {
		case !marked || t.Raw:
			fields[i].Type = types.WithParts(f.Type, newColumns(types.Parts(f.Type)))
		case t.Kind == Boolean:
			fields[i].Type = arrow.FixedWidthTypes.Boolean
		case t.Kind == Date:
			fields[i].Type = arrow.FixedWidthTypes.Date32
		default:
			fields[i].Type = arrow.BinaryTypes.String
		}
	}
	return fields
}
