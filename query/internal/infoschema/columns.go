package infoschema

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A Layout is the shape of a table or view.
type Layout struct {
	// Columns have their lengths in their types, as in varchar(10).
	Columns     types.Fields
	PartitionBy []string
	Properties  map[string]string
}

// NewLayout takes a table's layout as the metastore gives it.
func NewLayout(table catalog.Layout) (*Layout, error) {
	fields, err := types.FromDeclared(table.Schema)
	if err != nil {
		return nil, err
	}
	return &Layout{syntax.Sized(fields), table.PartitionBy, table.Properties}, nil
}

// LayoutOf reads the log of a Delta table. A view has the columns that it was defined with.
func LayoutOf(ctx context.Context, session *session.Session, o *catalog.Object) (*Layout, error) {
	if o.View == nil {
		table, err := session.Layout(ctx, o.Name)
		if err != nil {
			return nil, err
		}
		return NewLayout(*table)
	}
	layout := &Layout{}
	for _, column := range o.View.Columns {
		t, err := syntax.ParseSizedType(column.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", column.Name, err)
		}
		comment := types.Metadata{}.With(types.CommentKey, column.Comment)
		layout.Columns = append(layout.Columns, types.Field{Name: column.Name, Type: t, Nullable: true, Metadata: comment})
	}
	return layout, nil
}

const columnColumns = tableName + `, column_name string, ordinal_position int, column_default string, is_nullable string,
	full_data_type string, data_type string, character_maximum_length int, numeric_precision int, numeric_precision_radix int,
	numeric_scale int, is_identity string, is_generated string, generation_expression string, partition_index int, comment string`

func columnRows(w *walk, o object) error {
	layout, err := LayoutOf(w.ctx, w.session, o.Object)
	if err != nil {
		if _, now := w.session.Get(w.ctx, o.Securable); IsOutOfSight(now) {
			return nil
		}
		return fmt.Errorf("the columns of %s cannot be read; to leave it out, add WHERE table_name <> '%s': %w", o.Securable, o.parts[2], err)
	}
	for i, f := range layout.Columns {
		var length, partition any
		if n, _, sized := f.Type.Length(); sized {
			length = n
		}
		if at := slices.IndexFunc(layout.PartitionBy, func(name string) bool { return strings.EqualFold(name, f.Name) }); at >= 0 {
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
