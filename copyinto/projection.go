package copyinto

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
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
//
// Its expressions' inputs are those columns, then _metadata, then the columns
// again as a CSV file has them, for wherever one is used as a string.
type projection struct {
	src       *filesource.Source
	columns   []arrow.Field // as expressions see them
	source    []arrow.Field // as they are read
	outputs   []output
	generator *generator // may be nil
	evaluated []bool     // the inputs that some expression takes
}

// An output is one result of a projection.
type output struct {
	arrow.Field
	expr   *expr.Expr   // nil for a column of the source or of the generator, as it is
	column int          // which that is
	node   *syntax.Node // what expr was bound from

	generated bool
	picked    bool // its values and its type are the source's
}

func (p *projection) metadataInput() int          { return len(p.columns) }
func (p *projection) writtenInput(column int) int { return len(p.columns) + 1 + column }

// columnOf gives the source's column behind an input, or -1 for _metadata.
func (p *projection) columnOf(input int) int { return (input+1)%(len(p.columns)+1) - 1 }

func (p *projection) hasText() bool { return p.src.Format() == "csv" }

func newProjection(src *filesource.Source, list []item, binder *expr.Binder, source *arrow.Schema) (*projection, error) {
	p := &projection{src: src, columns: source.Fields(), source: source.Fields()}
	visible := source.Fields()
	if types.FieldIndex(visible, metadataField.Name) < 0 {
		visible = append(visible, metadataField)
	}
	columns := arrow.NewSchema(visible, nil)
	list, err := p.expandStars(list, binder, expr.Input{Schema: columns})
	if err != nil {
		return nil, err
	}
	written, inDefaultSpelling := map[int]int{}, map[int]int{}
	for i, f := range p.columns {
		if p.hasText() && f.Type.ID() != arrow.STRING {
			if written[i] = p.writtenInput(i); !src.HasOwnSpelling(f.Type) {
				inDefaultSpelling[i] = written[i]
			}
		}
	}
	return p, p.addOutputs(list, func(n *syntax.Node) (*expr.Expr, error) {
		e, err := binder.Tree(n).Bind(expr.Input{Schema: columns, Written: written})
		if err != nil || mayHoldText(e.Type()) || len(inDefaultSpelling) == len(written) {
			return e, err
		}
		// CAST and arithmetic read text in the default spellings, which may not be the file's.
		return binder.Tree(n).Bind(expr.Input{Schema: columns, Written: inDefaultSpelling})
	})
}

func mayHoldText(t arrow.DataType) bool { return t.ID() == arrow.STRING || arrow.IsNested(t.ID()) }

// expandStars replaces * by an item for each column, and struct.* by one for each field.
func (p *projection) expandStars(list []item, binder *expr.Binder, input expr.Input) (expanded []item, _ error) {
	for _, it := range list {
		switch {
		case !it.star:
			expanded = append(expanded, it)
		case it.node == nil:
			for _, f := range p.columns {
				expanded = append(expanded, item{column: f.Name, names: []string{f.Name}})
			}
		default:
			whole, err := binder.Tree(it.node).Bind(input)
			if err != nil {
				return nil, err
			}
			t, ok := whole.Type().(*arrow.StructType)
			if !ok {
				return nil, fmt.Errorf("%s.* needs a struct, and in these files %[1]s is %s", it.node, types.TypeName(whole.Type()))
			}
			for _, f := range t.Fields() {
				field := &syntax.Node{Kind: syntax.Column, Offset: it.node.Offset, Path: append(slices.Clip(it.node.Path), f.Name)}
				expanded = append(expanded, item{node: field, names: []string{f.Name}})
			}
		}
	}
	return expanded, nil
}

// addOutputs binds each item that is not a column.
func (p *projection) addOutputs(list []item, bind func(*syntax.Node) (*expr.Expr, error)) (err error) {
	find := types.FieldFinder(p.columns)
	for _, it := range list {
		o := output{Field: arrow.Field{Nullable: true}, node: it.node}
		if it.names != nil {
			o.Name = it.names[0]
		}
		if o.column = find(it.column); it.column != "" && o.column >= 0 {
			f := p.columns[o.column]
			if o.Type, o.picked = f.Type, true; o.Name == it.column {
				o.Field = f
			}
			p.outputs = append(p.outputs, o)
			continue
		}
		if o.expr, err = bind(it.node); err != nil {
			return err
		}
		o.Type, o.picked = o.expr.Type(), picks(it.node) && !slices.Contains(o.expr.Columns(), p.metadataInput())
		if it.generator == "" {
			p.outputs = append(p.outputs, o)
			continue
		}
		if p.generator, err = newGenerator(it, o.expr); err != nil {
			return err
		}
		for i, f := range p.generator.results {
			p.outputs = append(p.outputs, output{
				Field: arrow.Field{Name: f.Name, Type: f.Type, Nullable: true}, column: i, generated: true,
				picked: o.picked && (i > 0 || !p.generator.numbered),
			})
		}
	}
	return nil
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
			return fmt.Errorf("%.60q in the SELECT list has no name; add AS and one, or give a column list", o.node)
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

// offered is schema for a table that lacks the columns.
func (p *projection) offered(infers func(column string) bool) *arrow.Schema {
	fields := p.schema().Fields()
	for i, o := range p.outputs {
		if o.picked && infers(p.columns[p.columnOf(p.inputsOf(o)[0])].Name) {
			fields[i] = types.SetInferred(o.Field, true)
		}
	}
	return arrow.NewSchema(fields, nil)
}

// inputsOf gives the inputs that a result is made of.
func (p *projection) inputsOf(o output) []int {
	switch {
	case o.generated:
		return p.generator.argument.Columns()
	case o.expr != nil:
		return o.expr.Columns()
	}
	return []int{o.column}
}

// inputs names the source's columns in each result.
func (p *projection) inputs() map[string][]string {
	all := make(map[string][]string, len(p.outputs))
	for _, o := range p.outputs {
		for _, input := range p.inputsOf(o) {
			if column := p.columnOf(input); column >= 0 && !slices.Contains(all[o.Name], p.columns[column].Name) {
				all[o.Name] = append(all[o.Name], p.columns[column].Name)
			}
		}
	}
	return all
}

// aim gives the results the types of the table's columns.
func (p *projection) aim(table []arrow.Field) (err error) {
	find := types.FieldFinder(table)
	for i := range p.outputs {
		o := &p.outputs[i]
		target := find(o.Name)
		if target < 0 {
			return fmt.Errorf("the SELECT list gives a column %q that the table lacks; to add it, set mergeSchema, or give a column list", o.Name)
		}
		o.Field = retyped(o.Field, table[target])
		if o.expr != nil && o.Type.ID() == arrow.STRING && !mayHoldText(o.expr.Type()) {
			if o.expr, err = o.expr.AssignTo(o.Type); err != nil {
				return inColumn(o.Name, err)
			}
		}
	}
	p.chooseReadTypes()
	return nil
}

// retyped gives f the type of another column, and says whether that is inferred.
func retyped(f, like arrow.Field) arrow.Field {
	f.Type, f.Metadata = like.Type, arrow.Metadata{}
	if types.IsInferred(like) {
		return types.SetInferred(f, true)
	}
	return f
}

// chooseReadTypes lets no inferred type come between a file and a result. A column
// with one use is read as its result's type, and text with several uses as text.
func (p *projection) chooseReadTypes() {
	uses := make([]int, len(p.columns))
	p.evaluated = make([]bool, p.writtenInput(len(p.columns)))
	for _, o := range p.outputs {
		for _, input := range p.inputsOf(o) {
			p.evaluated[input] = p.evaluated[input] || !o.isColumn()
			if column := p.columnOf(input); column >= 0 {
				uses[column]++
			}
		}
	}
	for _, o := range p.outputs {
		switch {
		case !o.isColumn():
		case uses[o.column] == 1:
			p.source[o.column] = retyped(p.source[o.column], o.Field)
		case p.hasText() && !arrow.TypeEqual(o.Type, p.columns[o.column].Type):
			p.source[o.column].Type = arrow.BinaryTypes.String
		}
	}
	for column := range p.columns {
		if p.evaluated[p.writtenInput(column)] {
			p.source[column].Type = arrow.BinaryTypes.String
		}
	}
	if p.hasText() {
		p.markFractions()
	}
}

// markFractions tells the source which of its text will be parsed with a decimal mark, so that it can doubt 12.500.
func (p *projection) markFractions() {
	for _, o := range p.outputs {
		parsed := types.HoldsFractions(o.Field) && (o.expr == nil || o.expr.Type().ID() == arrow.STRING)
		for _, input := range p.inputsOf(o) {
			column := p.columnOf(input)
			if column < 0 || p.source[column].Type.ID() != arrow.STRING {
				continue
			}
			if parsed || !o.isColumn() && input == column && types.HoldsFractions(p.columns[column]) {
				p.source[column] = types.FractionText(p.source[column])
			}
		}
	}
}

func (o output) isColumn() bool { return o.expr == nil && !o.generated }

// apply evaluates the list on a batch of the source's columns, and emits the rows that it gives.
func (p *projection) apply(batch arrow.RecordBatch, from block, emit func(arrow.RecordBatch) error) error {
	inputs, err := p.prepare(batch, from)
	if err != nil {
		return err
	}
	rows, values := int(batch.NumRows()), make([]arrow.Array, len(p.outputs))
	var bytes uint64
	for i, o := range p.outputs {
		switch {
		case o.generated:
			continue
		case o.expr != nil:
			values[i], err = o.expr.Eval(inputs, rows)
		default:
			values[i] = batch.Column(o.column)
		}
		if err != nil {
			return inColumn(o.Name, err)
		}
		bytes += values[i].Data().SizeInBytes()
	}
	if p.generator == nil {
		return p.finish(values, from, emit)
	}
	lists, err := p.generator.argument.Eval(inputs, rows)
	if err != nil {
		return err
	}
	for parents, generated := range p.generator.rows(lists.(array.ListLike), bytes) {
		repeated := make([]arrow.Array, len(values))
		for i, o := range p.outputs {
			if o.generated {
				repeated[i] = generated[o.column]
			} else {
				repeated[i] = arrays.Take(values[i], parents)
			}
		}
		if err := p.finish(repeated, from, emit); err != nil {
			return err
		}
	}
	return nil
}

// prepare gives the inputs that expressions take.
func (p *projection) prepare(batch arrow.RecordBatch, from block) (inputs []arrow.Array, err error) {
	inputs = make([]arrow.Array, len(p.evaluated))
	for input, taken := range p.evaluated {
		switch column := p.columnOf(input); {
		case !taken:
		case column < 0:
			inputs[input] = from.metadata(int(batch.NumRows()))
		case column != input:
			inputs[input] = batch.Column(column)
		default:
			if inputs[input], err = convert(batch.Column(column), p.columns[column], p.parserOfColumn(from, column)); err != nil {
				return nil, inColumn(p.columns[column].Name, err)
			}
		}
	}
	return inputs, nil
}

// parserOf reads text that a result gives: with the source's options if it is
// made of the file's text, and otherwise in the default spellings.
func (p *projection) parserOf(o output, from block) parser {
	for _, input := range p.inputsOf(o) {
		if column := p.columnOf(input); column >= 0 && (o.isColumn() || column != input || mayHoldText(p.columns[column].Type)) {
			return p.parserOfColumn(from, column)
		}
	}
	return parseDefault
}

func (p *projection) parserOfColumn(from block, column int) parser {
	return func(texts *array.String, to arrow.Field) (arrow.Array, error) {
		to.Name = p.columns[column].Name
		return p.src.Parse(from.Object, to, texts)
	}
}

// finish gives values the types of the results, in place, and emits them.
func (p *projection) finish(values []arrow.Array, from block, emit func(arrow.RecordBatch) error) (err error) {
	for i, o := range p.outputs {
		if values[i], err = convert(values[i], o.Field, p.parserOf(o, from)); err != nil {
			return inColumn(o.Name, misfit{err})
		}
	}
	return emit(array.NewRecordBatch(p.schema(), values, int64(values[0].Len())))
}
