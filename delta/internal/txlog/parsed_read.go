package txlog

import (
	"context"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/types/textconv"
)

// A checkpoint may hold statistics and partition values as typed structs, and
// then need not hold them as text. They are turned back into text here, so that
// an add looks the same wherever it came from.
const (
	parsedStats      = "stats_parsed"
	parsedPartitions = "partitionValues_parsed"
)

// withParsedColumns returns the add field, followed by the typed columns that
// the given row groups cannot be read without.
func withParsedColumns(file *pqread.File, groups []int) arrow.Field {
	storedAdd := storedAddType(file)
	if storedAdd == nil {
		return addKind.field
	}
	fields := addKind.field.Type.(*arrow.StructType).Fields()
	if parsed, ok := storedAdd.FieldByName(parsedPartitions); ok && parsed.Type.ID() == arrow.STRUCT {
		fields = append(fields, field(parsed.Name, parsed.Type))
	}
	lacksText := slices.ContainsFunc(groups, func(group int) bool {
		nulls := countNulls(file, group, "stats")
		return nulls < 0 || nulls != countNulls(file, group, "path")
	})
	if parsed, ok := storedAdd.FieldByName(parsedStats); ok && parsed.Type.ID() == arrow.STRUCT && lacksText {
		fields = append(fields, field(parsed.Name, parsed.Type))
	}
	return group("add", fields...)
}

// dropUnreadable takes out of the plan the typed statistics that cannot be read,
// such as times before 1900 in Spark's legacy calendar, and typed partition values
// that cannot be read and are there as text. It reports whether there were any.
func (plan *readPlan) dropUnreadable(ctx context.Context, file *pqread.File) bool {
	i := slices.Index(plan.kinds, addKind)
	if i < 0 {
		return false
	}
	reads := func(f arrow.Field) bool {
		for _, err := range plan.read(ctx, file, group("add", f)) {
			if err != nil {
				return false
			}
		}
		return true
	}
	var kept []arrow.Field
	for _, f := range plan.fields[i].Type.(*arrow.StructType).Fields() {
		switch {
		case f.Name == parsedStats:
			kept = append(kept, readablePart(f, reads)...)
		case f.Name != parsedPartitions || reads(f) || !plan.hasPartitionText(ctx, file):
			kept = append(kept, f)
		}
	}
	planned := plan.fields[i]
	plan.fields[i] = group("add", kept...)
	return !plan.fields[i].Equal(planned)
}

// readablePart gives f with only the leaves that can be read, or nothing.
func readablePart(f arrow.Field, reads func(arrow.Field) bool) []arrow.Field {
	if reads(f) {
		return []arrow.Field{f}
	}
	var kept []arrow.Field
	if parts, ok := f.Type.(*arrow.StructType); ok {
		for _, part := range parts.Fields() {
			kept = append(kept, readablePart(part, func(part arrow.Field) bool { return reads(group(f.Name, part)) })...)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return []arrow.Field{group(f.Name, kept...)}
}

// hasPartitionText reports whether every add has partition values as text.
func (plan *readPlan) hasPartitionText(ctx context.Context, file *pqread.File) bool {
	var r rowReader
	for batch, err := range plan.read(ctx, file, group("add", field("partitionValues", mapType), field("path", textType))) {
		if err != nil {
			return false
		}
		for row := range int(batch.NumRows()) {
			if r.start(batch.Column(0).(*array.Struct), row) && len(r.textMap()) == 0 {
				return false
			}
		}
	}
	return true
}

// storedAddType returns nil for a file with a column that Delta has no type
// for, which is no reason not to read the others.
func storedAddType(file *pqread.File) *arrow.StructType {
	stored, err := file.Schema()
	if err != nil || !stored.HasField("add") {
		return nil
	}
	add, _ := stored.Field(stored.FieldIndices("add")[0]).Type.(*arrow.StructType)
	return add
}

// countNulls counts in a field of add. It returns -1 if the file does not say.
func countNulls(file *pqread.File, group int, field string) int64 {
	return file.Stats(group, checkpointSchema, []string{"add", field}, false).Nulls
}

// fillFromParsed reads the fields that withParsedColumns appended.
func (r *rowReader) fillFromParsed(add *action.Add) {
	for r.next < r.column.NumField() {
		name := fieldName(r.column, r.next)
		parsed, ok := take[*array.Struct](r)
		switch {
		case ok && name == parsedStats && add.Stats == "":
			if r.scratch = appendStats(r.scratch[:0], parsed, r.row); len(r.scratch) > 0 {
				add.Stats = string(r.scratch)
			}
		case ok && name == parsedPartitions && len(add.PartitionValues) == 0:
			add.PartitionValues = action.PartitionValues{}
			for i := range parsed.NumField() {
				values := parsed.Field(i)
				add.PartitionValues[fieldName(parsed, i)] = textconv.Partition.Text(values.DataType(), arrays.Value(values, r.row))
			}
		}
	}
}

func fieldName(column *array.Struct, i int) string {
	return column.DataType().(*arrow.StructType).Field(i).Name
}

// appendStats appends a statistic as JSON, or nothing if it is unknown or JSON cannot hold it.
func appendStats(dst []byte, values arrow.Array, row int) []byte {
	if object, ok := values.(*array.Struct); ok && object.IsValid(row) {
		return appendStatsObject(dst, object, row)
	}
	switch v := arrays.Value(values, row).(type) {
	case nil:
		return dst
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return dst
		}
		return textconv.Partition.AppendJSONFloat(dst, v, 64) // a float's bound is read as a double
	case string:
		if values.DataType().ID() == arrow.BINARY || !utf8.ValidString(v) {
			return dst
		}
	}
	return textconv.Output.AppendJSON(dst, values, row)
}

func appendStatsObject(dst []byte, object *array.Struct, row int) []byte {
	separator := byte('{')
	for i := range object.NumField() {
		named := append(textconv.AppendJSONString(append(dst, separator), fieldName(object, i), textconv.Output), ':')
		if whole := appendStats(named, object.Field(i), row); len(whole) > len(named) {
			dst, separator = whole, ','
		}
	}
	if separator == '{' {
		return dst
	}
	return append(dst, '}')
}
