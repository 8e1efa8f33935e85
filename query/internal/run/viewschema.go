package run

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

// narrowSchema gives the columns and struct fields that a view recorded when it was made, with the
// types that they have now. A column that has gone stays, so that no name or star
// takes on another meaning; checkColumns refuses a plan that reads it.
func narrowSchema(now, recorded *arrow.Schema) *arrow.Schema {
	if recorded == nil {
		return now
	}
	current := byName(now)
	fields := recorded.Fields()
	for i, f := range fields {
		if index, ok := current[strings.ToLower(f.Name)]; ok {
			fields[i] = now.Field(index)
			fields[i].Type = narrowType(fields[i].Type, f.Type)
		}
	}
	return arrow.NewSchema(fields, nil)
}

// narrowType leaves each struct in a type the fields that were recorded, in their order then.
func narrowType(now, recorded arrow.DataType) arrow.DataType {
	nested, ok := now.(arrow.NestedType)
	if !ok || now.ID() != recorded.ID() {
		return now
	}
	var fields []arrow.Field
	for _, then := range recorded.(arrow.NestedType).Fields() {
		if i := childIndex(nested, then.Name); i >= 0 {
			f := nested.Fields()[i]
			f.Type = narrowType(f.Type, then.Type)
			fields = append(fields, f)
		}
	}
	switch {
	case slices.EqualFunc(fields, nested.Fields(), arrow.Field.Equal):
		return now
	case now.ID() == arrow.STRUCT:
		return arrow.StructOf(fields...)
	case now.ID() == arrow.MAP:
		entry := fields[0].Type.(*arrow.StructType)
		return arrow.MapOfFields(entry.Field(0), entry.Field(1))
	}
	return arrow.ListOfField(fields[0])
}

// childIndex finds a struct's field, or gives -1. A list or a map has one child, whatever its name.
func childIndex(t arrow.NestedType, name string) int {
	if t.ID() != arrow.STRUCT {
		return 0
	}
	name = strings.ToLower(name)
	return slices.IndexFunc(t.Fields(), func(f arrow.Field) bool { return strings.ToLower(f.Name) == name })
}

// bindNarrowed binds an input, and takes from its structs what narrowSchema left out.
func bindNarrowed(ctx context.Context, in plan.Input) (wire.Input, error) {
	source, wanted := sourceOf(in.Relation), in.Schema()
	if in.Relation.Schema == source.schema {
		return source.bind(ctx, in)
	}
	fields, current := in.Relation.Schema.Fields(), byName(source.schema)
	for i, f := range fields {
		if index, ok := current[strings.ToLower(f.Name)]; ok {
			fields[i] = source.schema.Field(index)
		}
	}
	in.Relation = &plan.Relation{Name: in.Relation.Name, Schema: arrow.NewSchema(fields, nil), Handle: source}
	whole, err := source.bind(ctx, in)
	if err != nil || whole.Schema.Equal(wanted) {
		return whole, err
	}
	return wire.Input{Schema: wanted, Open: func(ctx context.Context) (array.RecordReader, error) {
		rows, err := whole.Open(ctx)
		if err != nil {
			return nil, err
		}
		return exec.Reshaped(rows, wanted, func(batch arrow.RecordBatch) arrow.RecordBatch { return narrowBatch(batch, wanted) }), nil
	}}, nil
}

// narrowBatch gives a batch's structs fewer fields, or another order.
func narrowBatch(batch arrow.RecordBatch, to *arrow.Schema) arrow.RecordBatch {
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		columns[i] = array.MakeFromData(narrow(arrays.Borrow(column).Data(), to.Field(i).Type))
	}
	return array.NewRecordBatch(to, columns, batch.NumRows())
}

func narrow(data arrow.ArrayData, to arrow.DataType) arrow.ArrayData {
	nested, ok := to.(arrow.NestedType)
	if !ok {
		return data
	}
	children := make([]arrow.ArrayData, nested.NumFields())
	for i, f := range nested.Fields() {
		children[i] = narrow(data.Children()[childIndex(data.DataType().(arrow.NestedType), f.Name)], f.Type)
	}
	return arrays.WithChildren(data, to, children...)
}

func byName(columns *arrow.Schema) map[string]int {
	indexes := make(map[string]int, columns.NumFields())
	for i, name := range types.ColumnNames(columns) {
		indexes[strings.ToLower(name)] = i
	}
	return indexes
}

func checkColumns(p *plan.Plan) error {
	for _, input := range p.Inputs {
		current := byName(sourceOf(input.Relation).schema)
		for _, name := range append(types.ColumnNames(input.Schema()), input.Where.Columns()...) {
			if _, ok := current[strings.ToLower(name)]; !ok {
				return stmt.Invalidf("%s no longer has the column %s", stmt.QuotePath(input.Relation.Name), syntax.QuoteName(name))
			}
		}
	}
	return nil
}
