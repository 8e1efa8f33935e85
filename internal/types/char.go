package types

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
)

// charKey is the Arrow field metadata by which a column compares as a char(n).
// Unlike LengthsKey it is no rule, and a table that is made from it has a string.
const charKey = "delta.charLength"

// CharLength gives the n of a column that compares as a char(n), or 0.
func CharLength(f arrow.Field) int {
	text, _ := f.Metadata.GetValue(charKey)
	n, err := strconv.Atoi(text)
	if err != nil || f.Type.ID() != arrow.STRING {
		return 0
	}
	return max(n, 0)
}

// WithCharLength returns the field with another result for CharLength.
func WithCharLength(f arrow.Field, n int) arrow.Field {
	if n == CharLength(f) {
		return f
	}
	metadata := f.Metadata.ToMap()
	if metadata[charKey] = strconv.Itoa(n); n == 0 {
		delete(metadata, charKey)
	}
	f.Metadata = arrow.MetadataFrom(metadata)
	return f
}

// WithCharLengthsOf gives the leading columns the CharLength of those of model.
func WithCharLengthsOf(columns, model *arrow.Schema) *arrow.Schema {
	fields := columns.Fields()
	for i := range model.NumFields() {
		fields[i] = WithCharLength(fields[i], CharLength(model.Field(i)))
	}
	return arrow.NewSchema(fields, new(columns.Metadata()))
}

// charLength gives the n of a column that was declared as a char(n), or 0.
func (f Field) charLength() int {
	text, declared := f.Metadata.Text(LengthsKey)
	if !declared || f.Type.Name != "string" {
		return 0
	}
	sized, _ := typeLogged(text) // one that is not understood has no length
	if n, padded, _ := sized.Length(); padded {
		return n
	}
	return 0
}
