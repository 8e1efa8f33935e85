package infoschema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/types"
)

const columnColumns = tableName + `, column_name string, ordinal_position int, column_default string, is_nullable string,
	full_data_type string, data_type string, character_maximum_length int, numeric_precision int, numeric_precision_radix int,
	numeric_scale int, is_identity string, is_generated string, generation_expression string, partition_index int, comment string`

func columnRows(w *walk, o object) error {
	d, err := w.session.Describe(w.ctx, o.Object)
	if err != nil {
		if _, now := w.session.Get(w.ctx, o.Securable); metastore.IsOutOfSight(now) {
			return nil
		}
		return fmt.Errorf("the columns of %s cannot be read; to leave it out, add WHERE table_name <> '%s': %w", o.Securable, o.parts[2], err)
	}
	for i, f := range d.Columns {
		var length, partition any
		if n, _, sized := f.Type.Length(); sized {
			length = n
		}
		if at := slices.IndexFunc(d.PartitionBy, func(name string) bool { return strings.EqualFold(name, f.Name) }); at >= 0 {
			partition = at
		}
		fallback, _ := f.Metadata.Text(types.DefaultKey)
		generation, _ := f.Metadata.Text(types.GenerationKey)
		comment, _ := f.Metadata.Text(types.CommentKey)
		precision, radix, scale := digitsOf(f.Type)
		err := w.emit(o.parts[0], o.parts[1], o.parts[2], f.Name, i, fallback, yesNo(f.Nullable), f.Type.String(), simpleType(f.Type),
			length, precision, radix, scale, yesNo(f.IsIdentity()), yesNo(f.IsGenerated()), generation, partition, comment)
		if err != nil {
			return err
		}
	}
	return nil
}

// simpleType names a type without its parameters. These are the log's names, such
// as LONG, except for INT.
func simpleType(t types.Type) string {
	if _, _, sized := t.Length(); sized {
		return "STRING"
	} else if t.Name == "integer" {
		return "INT"
	}
	name, _, _ := strings.Cut(t.Name, "(")
	return strings.ToUpper(name)
}

// digitsOf gives nil for what a type does not have.
func digitsOf(t types.Type) (precision, radix, scale any) {
	if _, _, sized := t.Length(); sized {
		return nil, nil, nil
	}
	switch t := t.Arrow().(type) {
	case *arrow.Decimal128Type:
		return int(t.Precision), 10, int(t.Scale)
	case *arrow.Float32Type:
		return 24, 2, nil
	case *arrow.Float64Type:
		return 53, 2, nil
	case arrow.FixedWidthDataType:
		if arrow.IsInteger(t.ID()) {
			return t.BitWidth(), 2, 0
		}
	}
	return nil, nil, nil
}
