package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// An applyPlan is ApplyOptions, bound to a source and a table. Columns are the source's, by index, unless it says otherwise.
type applyPlan struct {
	ApplyOptions
	def *tabledef.Definition
	// fields are the source's own. input and given add second names, as in a mergePlan.
	fields types.Fields
	input  *arrow.Schema
	given  []int

	keys, sequence []orderedColumn
	stored         []int
	deleteWhen     *expr.Expr
	// changeType is -1 unless the source is a change data feed. byCommit says that its commits order it.
	changeType int
	byCommit   bool
	// rowsKeepSequence says that the ledger need hold only deletes.
	rowsKeepSequence bool
	// viewer sets apart the ledger's entries of a principal under a row filter. They would tell of
	// hidden rows, and could hold back changes to them, if they were shared.
	viewer string
}

// An orderedColumn is a part of the key or of the sequence.
type orderedColumn struct {
	from int
	// as is the column that its values are compared as: the table's, if that stores them.
	as   arrow.Field
	cast *expr.Expr // nil for a struct, whose fields go by name
}

func (tx *Tx) planApply(ctx context.Context, source array.RecordReader, deleteWhen seam.Expression, alias string, o ApplyOptions) (*applyPlan, error) {
	switch {
	case len(o.Keys) == 0 || len(o.SequenceBy) == 0:
		return nil, errors.New("changes need a key and a sequence")
	case len(o.Columns) > 0 && len(o.Except) > 0:
		return nil, errors.New("give either the columns to store or those not to store")
	case o.MemoryBudget < 0:
		return nil, errors.New("the memory budget is negative")
	}
	p := &applyPlan{ApplyOptions: o}
	if o.MergeSchema {
		if err := p.makeRoom(ctx, tx, source); err != nil {
			return nil, err
		}
	}
	p.def = tx.def
	fieldNames, err := structs.FitSource(source, tx.def.Logical)
	if err == nil {
		err = p.chooseColumns(source.Schema(), fieldNames)
	}
	if err == nil {
		err = p.fitTable()
	}
	if err == nil {
		p.deleteWhen, err = seam.BindPredicate(ctx, deleteWhen, expr.Input{Qualifier: alias, Schema: p.input})
	}
	if err != nil {
		return nil, err
	}
	return p, p.admit(ctx, tx)
}

// ApplyColumns gives the columns of a table that stores all that the options choose of a source.
func (internalTable) ApplyColumns(source *arrow.Schema, o ApplyOptions) (*arrow.Schema, error) {
	p := &applyPlan{ApplyOptions: o}
	if err := p.chooseColumns(source, nil); err != nil {
		return nil, err
	}
	return p.wanted(), nil
}

func (p *applyPlan) makeRoom(ctx context.Context, tx *Tx, source array.RecordReader) error {
	columns, err := structs.Needs(source, tx.def.Logical)
	if err != nil {
		return err
	}
	fieldNames, err := structs.FitSource(source, tx.def.Logical)
	if err == nil {
		err = p.chooseColumns(columns, fieldNames)
	}
	if err != nil {
		return err
	}
	return tx.evolve(ctx, p.wanted())
}

func (p *applyPlan) wanted() *arrow.Schema {
	var fields []arrow.Field
	for _, column := range p.stored {
		fields = append(fields, p.input.Field(column))
	}
	if p.History {
		t := p.sequenceType()
		fields = append(fields, arrow.Field{Name: seam.StartAt, Type: t, Nullable: true}, arrow.Field{Name: seam.EndAt, Type: t, Nullable: true})
	}
	return arrow.NewSchema(fields, nil)
}

// sequenceType makes a struct of several columns.
func (p *applyPlan) sequenceType() arrow.DataType {
	if len(p.sequence) == 1 {
		return p.sequence[0].as.Type
	}
	fields := make([]arrow.Field, len(p.sequence))
	for i, c := range p.sequence {
		fields[i] = arrow.Field{Name: c.as.Name, Type: c.as.Type, Nullable: true}
	}
	return arrow.StructOf(fields...)
}

// chooseColumns settles what depends on the source alone.
func (p *applyPlan) chooseColumns(source *arrow.Schema, fieldNames []string) (err error) {
	if p.fields, err = sourceFields(source); err != nil {
		return err
	}
	var named mergePlan
	named.nameSource(p.fields, fieldNames)
	p.input, p.given = types.WithCharLengthsOf(named.source, source), named.given
	var lists [4][]int
	find := types.FieldFinder(p.input.Fields())
	for i, names := range [][]string{p.Keys, p.SequenceBy, p.Columns, p.Except} {
		for _, name := range names {
			if find(name) < 0 {
				return fmt.Errorf("the source has no column %q; it has %s", name, strings.Join(types.ColumnNames(source), ", "))
			} else if slices.Contains(lists[i], p.given[find(name)]) {
				return fmt.Errorf("column %q is listed twice", name)
			}
			lists[i] = append(lists[i], p.given[find(name)])
		}
	}
	keys, sequence, only, except := lists[0], lists[1], lists[2], lists[3]
	p.changeType, p.stored = -1, only
	if isFeed := !slices.ContainsFunc(changeFields[:2], func(f arrow.Field) bool { return find(f.Name) < 0 }); isFeed {
		p.changeType = find(changeFields[0].Name)
	}
	ofFeed := func(column int) bool {
		return p.changeType >= 0 && slices.ContainsFunc(changeFields, func(f arrow.Field) bool { return find(f.Name) == column })
	}
	p.byCommit = len(sequence) > 0 && !slices.ContainsFunc(sequence, func(column int) bool { return !ofFeed(column) })
	for column, f := range p.fields {
		isOwn := p.History && (strings.EqualFold(f.Name, seam.StartAt) || strings.EqualFold(f.Name, seam.EndAt))
		if isOwn && slices.Contains(only, column) {
			return fmt.Errorf("column %q is for the history, and cannot be stored from the source", f.Name)
		}
		tableHas := p.def != nil && p.def.Fields.Index(f.Name) >= 0
		if only == nil && !isOwn && !slices.Contains(except, column) && (tableHas || !ofFeed(column)) {
			p.stored = append(p.stored, column)
		}
	}
	p.keys, p.sequence = nil, nil
	for _, column := range keys {
		if !slices.Contains(p.stored, column) {
			return fmt.Errorf("the key column %q must be among those to store", p.fields[column].Name)
		} else if slices.Contains(sequence, column) {
			return fmt.Errorf("column %q cannot be in both the key and the sequence", p.fields[column].Name)
		}
		p.keys = append(p.keys, orderedColumn{from: column, as: p.input.Field(column)})
	}
	for _, column := range sequence {
		p.sequence = append(p.sequence, orderedColumn{from: column, as: p.input.Field(column)})
	}
	return nil
}

// inTable gives the table's column for one of the source, or -1.
func (p *applyPlan) inTable(column int) int { return p.def.Fields.Index(p.fields[column].Name) }

// fitTable leaves out the columns that the table lacks, and has keys and sequences take its types.
func (p *applyPlan) fitTable() error {
	for _, column := range p.stored {
		isKey := slices.ContainsFunc(p.keys, func(c orderedColumn) bool { return c.from == column })
		if p.inTable(column) < 0 && (isKey || len(p.Columns) > 0) {
			return fmt.Errorf("the table has no column %q", p.fields[column].Name)
		}
	}
	p.stored = slices.DeleteFunc(p.stored, func(column int) bool { return p.inTable(column) < 0 })
	isStored := func(c orderedColumn) bool { return slices.Contains(p.stored, c.from) }
	p.rowsKeepSequence = p.History || !slices.ContainsFunc(p.sequence, func(c orderedColumn) bool { return !isStored(c) })
	if !p.rowsKeepSequence && !slices.ContainsFunc(p.sequence, func(c orderedColumn) bool { return p.inTable(c.from) < 0 }) {
		return errors.New("the table has the sequence's columns, so they must be among those to store") // or its rows' own would go unheeded
	}
	for _, list := range [][]orderedColumn{p.keys, p.sequence} {
		for i, c := range list {
			if isStored(c) {
				list[i].as = p.def.Logical.Field(p.inTable(c.from))
			}
		}
	}
	if err := p.fitHistory(); err != nil {
		return err
	}
	if err := p.checkNoneLacking(); err != nil {
		return err
	}
	slices.SortFunc(p.keys, func(a, b orderedColumn) int { return strings.Compare(p.physicalName(a), p.physicalName(b)) })
	for _, list := range [][]orderedColumn{p.keys, p.sequence} {
		for i := range list {
			if err := list[i].bind(p.input); err != nil {
				return fmt.Errorf("column %s: %w", p.fields[list[i].from].Name, err)
			}
		}
	}
	return nil
}

// checkNoneLacking refuses to leave a column of the table unset, unless the options say so.
func (p *applyPlan) checkNoneLacking() error {
	if len(p.Columns) > 0 || p.MergeSchema {
		return nil
	}
	start, end := p.interval()
	for i, f := range p.def.Fields {
		isFilled := f.IsGenerated() || f.IsIdentity() || p.History && (i == start || i == end || f.Metadata[types.DefaultKey] != nil)
		if !isFilled && p.fields.Index(f.Name) < 0 {
			return fmt.Errorf("the source lacks the table's column %q; list the columns to store", f.Name)
		}
	}
	return nil
}

func (p *applyPlan) physicalName(key orderedColumn) string {
	return p.def.Physical.Field(p.inTable(key.from)).Name
}

func (c *orderedColumn) bind(input *arrow.Schema) (err error) {
	if applied.Kind(c.as.Type) == "" {
		return fmt.Errorf("a key or a sequence cannot be of type %s", expr.TypeName(c.as.Type))
	} else if c.as.Type.ID() == arrow.STRUCT {
		return nil
	}
	if c.cast, err = expr.ColumnTree(input.Field(c.from).Name).Bind(expr.Input{Schema: input}); err == nil {
		c.cast, err = c.cast.StoreAs(c.as.Type)
	}
	return err
}

// interval gives the table's columns __START_AT and __END_AT, or -1.
func (p *applyPlan) interval() (start, end int) {
	return p.def.Fields.Index(seam.StartAt), p.def.Fields.Index(seam.EndAt)
}

func (p *applyPlan) fitHistory() error {
	start, end := p.interval()
	if !p.History {
		if start >= 0 && end >= 0 && p.fields.Index(seam.StartAt) < 0 {
			return fmt.Errorf("the table keeps history in %s and %s; apply its changes as type 2", seam.StartAt, seam.EndAt)
		}
		return nil
	}
	want := p.sequenceType()
	wrong := fmt.Errorf("type 2 history needs the columns %s and %s, both of type %s", seam.StartAt, seam.EndAt, expr.TypeName(want))
	if start < 0 || end < 0 {
		return wrong
	}
	has := p.def.Logical.Field(start).Type
	if expr.TypeName(has) != expr.TypeName(p.def.Logical.Field(end).Type) {
		return wrong
	}
	if len(p.sequence) == 1 {
		p.sequence[0].as = p.def.Logical.Field(start)
		return nil
	}
	parts, ok := has.(*arrow.StructType)
	if !ok || parts.NumFields() != len(p.sequence) {
		return wrong
	}
	for i := range p.sequence {
		p.sequence[i].as = parts.Field(i)
	}
	return nil
}

// admit refuses what cannot be done right with what a policy leaves.
func (p *applyPlan) admit(ctx context.Context, tx *Tx) error {
	compared := p.keys
	if p.rowsKeepSequence && !p.History {
		compared = slices.Concat(p.keys, p.sequence)
	}
	var columns []int
	for _, c := range compared {
		columns = append(columns, p.inTable(c.from))
	}
	if start, end := p.interval(); p.History {
		columns = append(columns, start, end)
	}
	if masked := tx.masked(columns); len(masked) > 0 {
		return tx.policy.Refuse(ctx, fmt.Errorf("applying changes by the masked column %q", p.def.Fields[masked[0]].Name))
	}
	if !tx.hidesRows() {
		return nil
	} else if !p.rowsKeepSequence {
		return tx.policy.Refuse(ctx, errors.New("applying changes without storing their sequence; give the table the sequence's columns"))
	}
	p.viewer = string(tx.scope.Principal())
	return nil
}

func (p *applyPlan) layout() applied.Layout {
	var keys []string
	for _, c := range p.keys {
		keys = append(keys, types.InBackticks(p.physicalName(c))+" "+applied.Kind(c.as.Type))
	}
	return applied.Layout{Keys: strings.Join(keys, ", "), Sequence: applied.Kind(p.sequenceType()), History: p.History}
}
