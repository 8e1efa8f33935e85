package delta

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
)

// A mergePlan is a compiled merge. Its rows have places for the target's
// columns, the source's, and then those of mergeExtras.
type mergePlan struct {
	def *tabledef.Definition
	// source has the columns of the source's batches, in canonical types, and then
	// second names for some. given is the batches' column for each.
	source *arrow.Schema
	given  []int
	on     *expr.Expr
	steps  [mergeCases]mergeSteps
}

// What is known of a row besides its columns.
const (
	mergeRowID = iota // if rows are tracked
	mergeFileIndex
	mergePosition
	mergeSourceRow // counted from 1; the others are of a target row
	mergeExtras
)

func (p *mergePlan) targetWidth() int    { return len(p.def.Fields) }
func (p *mergePlan) extra(which int) int { return p.targetWidth() + p.source.NumFields() + which }
func (p *mergePlan) rows(n int) join.Rows {
	return join.Rows{Columns: make([]arrow.Array, p.extra(mergeExtras)), Len: n}
}

func (p *mergePlan) onlyInserts() bool {
	return len(p.steps[mergeMatched])+len(p.steps[mergeNotMatchedBySource]) == 0
}

func checkMerge(on string, clauses []MergeClause, o MergeOptions) error {
	switch {
	case strings.TrimSpace(on) == "":
		return errors.New("the ON condition is empty")
	case len(clauses) == 0:
		return errors.New("there is no clause")
	case strings.EqualFold(o.TargetAlias, o.SourceAlias):
		return fmt.Errorf("the target and the source are both called %q", o.TargetAlias)
	case o.MemoryBudget < 0:
		return errors.New("the memory budget is negative")
	}
	var taken [mergeCases]bool
	for i, c := range clauses {
		switch {
		case c.action == "":
			return fmt.Errorf("clause %d is empty", i+1)
		case c.action != mergeDelete && !c.all && len(c.set) == 0:
			return fmt.Errorf("clause %d has no column to set", i+1)
		case taken[c.when]:
			return fmt.Errorf("clause %d can never apply: an earlier %s clause has no condition", i+1, c.when)
		}
		taken[c.when] = len(c.conditions) == 0
	}
	return nil
}

func (tx *Tx) planMerge(source array.RecordReader, on string, clauses []MergeClause, o MergeOptions) (*mergePlan, error) {
	if err := checkMerge(on, clauses, o); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(clauses, func(c MergeClause) bool { return c.action != mergeInsert }) {
		if err := tx.checkRemovable(); err != nil {
			return nil, err
		}
	}
	clauses = slices.Clone(clauses)
	for i := range clauses {
		clauses[i].set = withoutAlias(tx.def, clauses[i].set, o.TargetAlias)
	}
	if o.MergeSchema {
		if err := tx.makeRoomToMerge(source, clauses); err != nil {
			return nil, err
		}
	}
	fieldNames, err := structs.FitSource(source, tx.def.Logical)
	if err != nil {
		return nil, err
	}
	fields, err := sourceFields(source.Schema())
	if err != nil {
		return nil, err
	}
	p := &mergePlan{def: tx.def}
	p.nameSource(fields, fieldNames)
	p.source = types.WithCharLengthsOf(p.source, source.Schema())
	return p, p.compile(fields, on, clauses, o)
}

func sourceFields(columns *arrow.Schema) (types.Fields, error) {
	fields, err := types.FromArrow(columns)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	return fields, nil
}

func (tx *Tx) makeRoomToMerge(source array.RecordReader, clauses []MergeClause) error {
	columns, err := structs.Needs(source, tx.def.Logical)
	if err != nil {
		return err
	}
	fields, err := sourceFields(columns)
	if err != nil {
		return err
	}
	return tx.mergeSchema(columnsToMerge(tx.def, fields, clauses).Arrow())
}

// nameSource lets expressions call a struct's field by its own name, as well as by its column's.
func (p *mergePlan) nameSource(columns types.Fields, fieldNames []string) {
	for i := range columns {
		p.given = append(p.given, i)
	}
	columns = slices.Clone(columns)
	for i, name := range fieldNames {
		if columns.Index(name) < 0 {
			columns, p.given = append(columns, types.Field{Name: name, Type: columns[i].Type, Nullable: true}), append(p.given, i)
		}
	}
	p.source = columns.Arrow()
}

func (p *mergePlan) compile(source types.Fields, on string, clauses []MergeClause, o MergeOptions) (err error) {
	texts, byName := []expr.Text{{SQL: on}}, make([]map[int]int, len(clauses))
	for i := range clauses {
		c := &clauses[i]
		if c.set = withDefaults(p.def, c.set); c.all {
			if c.set, byName[i], err = p.everyColumn(c.action, source, o); err != nil {
				return fmt.Errorf("clause %d: %w", i+1, err)
			}
		}
		sees := [mergeCases]string{mergeNotMatched: o.SourceAlias, mergeNotMatchedBySource: o.TargetAlias}[c.when]
		for _, text := range slices.Concat(c.conditions, valueTexts(c.set)) {
			texts = append(texts, expr.Text{SQL: text, Only: sees})
		}
	}
	inputs := []expr.Input{{Qualifier: o.TargetAlias, Schema: p.def.Logical}, {Qualifier: o.SourceAlias, Schema: p.source}}
	exprs, err := expr.CompileTexts(texts, inputs, &expr.Options{Args: o.Args})
	if err != nil {
		return err
	}
	if p.on, err = exprs[0].AsPredicate(); err != nil {
		return fmt.Errorf("the ON condition: %w", err)
	}
	exprs = exprs[1:]
	for i, c := range clauses {
		step, err := p.newStep(c, exprs, byName[i])
		if err != nil {
			return fmt.Errorf("clause %d: %w", i+1, err)
		}
		p.steps[c.when], exprs = append(p.steps[c.when], step), exprs[len(c.conditions)+len(c.set):]
	}
	return nil
}

// newStep takes the clause's conditions and values from the front of exprs.
func (p *mergePlan) newStep(c MergeClause, exprs []*expr.Expr, byName map[int]int) (step mergeStep, err error) {
	step = mergeStep{action: c.action, byName: byName, conditions: make([]*expr.Expr, len(c.conditions))}
	for i := range step.conditions {
		if step.conditions[i], err = exprs[i].AsPredicate(); err != nil {
			return step, err
		}
	}
	step.setter, err = newSetter(p.def, c.set, exprs[len(c.conditions):])
	return step, err
}
