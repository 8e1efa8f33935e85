package txlog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

const defaultIndexedColumns = 32

// addKindFor returns the add column of a table's checkpoints, with typed
// statistics and partition values if the table asks for them.
func addKindFor(p *action.Protocol, m *action.Metadata) (*kind, error) {
	if !strings.EqualFold(m.Configuration["delta.checkpoint.writeStatsAsStruct"], "true") {
		return addKind, nil
	}
	def, err := tabledef.New(p, m)
	if err != nil {
		return nil, err
	}
	isVoid := func(f arrow.Field) bool { return f.Type.ID() == arrow.NULL }
	data := slices.DeleteFunc(def.PhysicalOf(def.Stored).Fields(), isVoid)
	partitions := slices.DeleteFunc(def.PhysicalOf(slices.Sorted(slices.Values(def.Partitions))).Fields(), isVoid)
	for i, f := range partitions {
		partitions[i] = field(f.Name, f.Type)
	}
	fields := append(addKind.field.Type.(*arrow.StructType).Fields(), statsField(data, indexedColumns(m)))
	if len(partitions) > 0 {
		fields = append(fields, group(parsedPartitions, partitions...))
	}
	k := *addKind
	k.field = group("add", fields...)
	k.write = func(w *rowWriter, a action.Action) {
		addKind.write(w, a)
		appendStatistic(w.field(), json.RawMessage(a.Add.Stats))
		if len(partitions) > 0 {
			w.err = cmp.Or(w.err, appendPartitions(w.nested(), partitions, a.Add))
		}
	}
	return &k, nil
}

// indexedColumns returns how many leaves, from the first, may have statistics.
func indexedColumns(m *action.Metadata) int {
	n, err := strconv.Atoi(m.Configuration["delta.dataSkippingNumIndexedCols"])
	switch {
	case n < 0 || m.Configuration["delta.dataSkippingStatsColumns"] != "":
		return math.MaxInt
	case err != nil:
		return defaultIndexedColumns
	}
	return n
}

func statsField(columns []arrow.Field, indexed int) arrow.Field {
	bounds, counts := statsColumns(columns, &indexed)
	fields := []arrow.Field{field("numRecords", int64Type)}
	if len(bounds) > 0 {
		fields = append(fields, group("minValues", bounds...), group("maxValues", bounds...))
	}
	if len(counts) > 0 {
		fields = append(fields, group("nullCount", counts...))
	}
	return group(parsedStats, append(fields, field("tightBounds", boolType))...)
}

// statsColumns mirrors columns for their bounds and null counts, until no leaves are left.
func statsColumns(columns []arrow.Field, left *int) (bounds, counts []arrow.Field) {
	for _, f := range columns {
		if *left == 0 {
			break
		}
		if nested, ok := f.Type.(*arrow.StructType); ok && types.TypeName(nested) != types.Variant {
			innerBounds, innerCounts := statsColumns(nested.Fields(), left)
			if len(innerBounds) > 0 {
				bounds = append(bounds, group(f.Name, innerBounds...))
			}
			if len(innerCounts) > 0 {
				counts = append(counts, group(f.Name, innerCounts...))
			}
			continue
		}
		*left--
		counts = append(counts, field(f.Name, int64Type))
		if id := f.Type.ID(); !arrow.IsNested(id) && id != arrow.BOOL && id != arrow.BINARY && id != arrow.NULL {
			bounds = append(bounds, field(f.Name, f.Type))
		}
	}
	return bounds, counts
}

// appendStatistic appends a JSON value. One that does not fit is unknown.
func appendStatistic(b array.Builder, value json.RawMessage) {
	if object, ok := b.(*array.StructBuilder); ok {
		var members map[string]json.RawMessage
		if json.Unmarshal(value, &members) != nil || members == nil {
			object.AppendNull()
			return
		}
		object.Append(true)
		for i, f := range object.Type().(*arrow.StructType).Fields() {
			appendStatistic(object.FieldBuilder(i), members[f.Name])
		}
		return
	}
	text := string(value)
	quoted := strings.HasPrefix(text, `"`) && json.Unmarshal(value, &text) == nil
	if !quoted && (text == "" || text == "null" || b.Type().ID() == arrow.STRING) || appendText(b, text) != nil {
		b.AppendNull()
	}
}

// appendPartitions fails on a value that does not fit, since a null in its
// place would make readers skip the file.
func appendPartitions(w *rowWriter, columns []arrow.Field, add *action.Add) (err error) {
	for _, f := range columns {
		b, text := w.field(), add.PartitionValues[f.Name]
		if text == "" {
			b.AppendNull()
		} else if bad := appendText(b, text); bad != nil {
			b.AppendNull()
			err = fmt.Errorf("file %q, partition column %q: %w", add.Path, f.Name, bad)
		}
	}
	return err
}

// appendText appends the value that text spells, or nothing if it spells none.
func appendText(b array.Builder, text string) error {
	value, err := tabledef.ParseValue(text, b.Type())
	if arrow.IsNested(b.Type().ID()) {
		err = fmt.Errorf("a %s has no text form", types.TypeName(b.Type()))
	} else if arrow.TypeEqual(b.Type(), types.TimestampNTZ) { // a zone would move it
		value, err = textconv.ParseTimestampNTZ(text)
	}
	if err == nil {
		arrays.Append(b, value)
	}
	return err
}
