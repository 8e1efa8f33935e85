package copyinto

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrays"
	"github.com/levee/levee/internal/expr"
	"github.com/levee/levee/internal/schema"
	"github.com/levee/levee/internal/textconv"
	"github.com/levee/levee/storage"
)

var metadataField = arrow.Field{Name: "_metadata", Nullable: true, Type: arrow.StructOf(
	arrow.Field{Name: "file_path", Type: arrow.BinaryTypes.String, Nullable: true},
	arrow.Field{Name: "file_name", Type: arrow.BinaryTypes.String, Nullable: true},
	arrow.Field{Name: "file_size", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	arrow.Field{Name: "file_modification_time", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
	arrow.Field{Name: "file_block_start", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	arrow.Field{Name: "file_block_length", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
)}

// A block is the part of a file that some rows come from.
type block struct {
	storage.Object
	start, length int64
}

func (b block) metadata(rows int) arrow.Array {
	t := metadataField.Type.(*arrow.StructType)
	var fields []arrow.ArrayData
	for i, value := range []any{b.Location.URL(), b.Location.Base(), b.Size, b.ModTime.UnixMicro(), b.start, b.length} {
		fields = append(fields, arrays.Repeat(t.Field(i).Type, value, rows).Data())
	}
	return array.NewStructData(array.NewData(t, rows, []*memory.Buffer{nil}, fields, 0, 0))
}

// A projection is a SELECT list that is bound to the source's columns.
type projection struct {
	source  []arrow.Field
	outputs []output
	// usesMetadata says that _metadata is needed. It follows the source's columns.
	usesMetadata bool
}

// An output is one result of a projection.
type output struct {
	arrow.Field
	expr   *expr.Expr // nil for a column of the source as it is
	column int        // which that is
	text   string
}

func indexOf(fields []arrow.Field, name string) int {
	return slices.IndexFunc(fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) })
}

func newProjection(list []item, source *arrow.Schema, opts *expr.Options) (*projection, error) {
	p := &projection{source: source.Fields()}
	var texts []string
	for _, it := range list {
		switch i := indexOf(p.source, it.column); {
		case it.text == "":
			for i, f := range p.source {
				p.outputs = append(p.outputs, output{Field: f, column: i})
			}
		case it.column != "" && i >= 0:
			name := it.name
			if name == it.column {
				name = p.source[i].Name
			}
			p.outputs = append(p.outputs, output{Field: arrow.Field{Name: name, Type: p.source[i].Type, Nullable: true}, column: i})
		default:
			texts = append(texts, it.text)
			p.outputs = append(p.outputs, output{Field: arrow.Field{Name: it.name, Nullable: true}, text: it.text})
		}
	}
	visible := source.Fields()
	if indexOf(visible, metadataField.Name) < 0 {
		visible = append(visible, metadataField)
	}
	compiled, err := expr.CompileAll(texts, []expr.Input{{Schema: arrow.NewSchema(visible, nil)}}, opts)
	if err != nil {
		return nil, fmt.Errorf("the SELECT list: %w", err)
	}
	for i := range p.outputs {
		if o := &p.outputs[i]; o.text != "" {
			o.expr, o.Type, compiled = compiled[0], compiled[0].Type(), compiled[1:]
			p.usesMetadata = p.usesMetadata || slices.Contains(o.expr.Columns(), len(p.source))
		}
	}
	return p, nil
}

// name gives the results the names of a column list, or for nil checks their own.
func (p *projection) name(columns []string) error {
	if columns != nil && len(columns) != len(p.outputs) {
		return fmt.Errorf("the SELECT list has %d results for the %d columns %q", len(p.outputs), len(columns), columns)
	}
	names := make([]string, len(p.outputs))
	for i := range p.outputs {
		o := &p.outputs[i]
		if columns != nil {
			o.Name = columns[i]
		}
		if names[i] = o.Name; o.Name == "" {
			return fmt.Errorf("%.60q in the SELECT list has no name; add AS and one, or give a column list", o.text)
		}
	}
	return checkDistinct("the SELECT list", names)
}

func (p *projection) schema() *arrow.Schema {
	fields := make([]arrow.Field, len(p.outputs))
	for i, o := range p.outputs {
		fields[i] = o.Field
	}
	return arrow.NewSchema(fields, nil)
}

// inputs names the source's columns in each result.
func (p *projection) inputs() map[string][]string {
	all := make(map[string][]string, len(p.outputs))
	for _, o := range p.outputs {
		columns := []int{o.column}
		if o.expr != nil {
			columns = o.expr.Columns()
		}
		for _, column := range columns {
			if column < len(p.source) { // else it is _metadata
				all[o.Name] = append(all[o.Name], p.source[column].Name)
			}
		}
	}
	return all
}

// aim gives the results the types of the table's columns. A column of the source
// with no other use is read as its result's type, so that the source's options
// apply to it and no inferred type comes between.
func (p *projection) aim(table []arrow.Field) error {
	uses := make([]int, len(p.source)+1)
	for _, o := range p.outputs {
		if o.expr == nil {
			uses[o.column]++
			continue
		}
		for _, column := range o.expr.Columns() {
			uses[column]++
		}
	}
	for i := range p.outputs {
		o := &p.outputs[i]
		target := indexOf(table, o.Name)
		if target < 0 {
			return fmt.Errorf("the SELECT list gives a column %q that the table lacks; to add it, set mergeSchema, or give a column list", o.Name)
		}
		if o.Type = table[target].Type; o.expr == nil && uses[o.column] == 1 {
			p.source[o.column].Type = o.Type
		}
	}
	return nil
}

// apply evaluates the list on a batch of the source's columns.
func (p *projection) apply(batch arrow.RecordBatch, from block) (arrow.RecordBatch, error) {
	inputs, rows := batch.Columns(), int(batch.NumRows())
	if p.usesMetadata {
		inputs = append(slices.Clip(inputs), from.metadata(rows))
	}
	results := make([]arrow.Array, len(p.outputs))
	for i, o := range p.outputs {
		var err error
		if o.expr == nil {
			results[i] = inputs[o.column]
		} else {
			results[i], err = o.expr.Eval(inputs, rows)
		}
		if err == nil {
			results[i], err = convert(results[i], o.Type)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", o.Name, err)
		}
	}
	return array.NewRecordBatch(p.schema(), results, int64(rows)), nil
}

// convert takes values as if a file held them: 12.0 and "12" are integers, and
// 12.5, which CAST would cut short, is an error.
func convert(values arrow.Array, to arrow.DataType) (arrow.Array, error) {
	exact, err := arrays.ConformArray(values, to)
	if err == nil || arrow.IsNested(to.ID()) || arrow.IsNested(values.DataType().ID()) {
		return exact, err
	}
	if values, err = expr.Cast(values, arrow.BinaryTypes.String, false); err != nil {
		return nil, err
	}
	converter, err := textconv.NewColumn(to, textconv.Format{})
	if err != nil {
		return nil, err
	}
	texts := values.(*array.String)
	spans := make([]textconv.Span, texts.Len())
	var data []byte
	for row := range spans {
		if spans[row] = textconv.Null; texts.IsValid(row) {
			start := len(data)
			data = append(data, texts.Value(row)...)
			spans[row] = textconv.Span{Start: uint32(start), End: uint32(len(data))}
		}
	}
	converted, bad := converter.Convert(append(data, make([]byte, textconv.Padding)...), spans)
	if len(bad) > 0 {
		return nil, fmt.Errorf("cannot read %.80q as %s", texts.Value(bad[0].Row), strings.TrimSuffix(schema.TypeName(to)+": "+bad[0].Reason, ": "))
	}
	return converted, nil
}
