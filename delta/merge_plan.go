package delta

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// A mergePlan is a compiled merge. Its rows have places for the target's
// columns, the source's, those of mergeExtras, and the stored values of the masked ones.
type mergePlan struct {
	def *tabledef.Definition
	// source has the columns of the source's batches, in canonical types, and then
	// second names for some. given is the batches' column for each.
	source *arrow.Schema
	given  []int
	on     *expr.Expr
	steps  [seam.MergeCases]mergeSteps
	// masked lists the target's masked columns that a condition uses. Their own places have what the caller sees.
	masked []int
}

// What is known of a row besides its columns.
const (
	mergeRowID = iota // if rows are tracked
	mergeFileIndex
	mergePosition
	mergeSourceRow // counted from 1; the others are of a target row
	mergeExtras
)

func (p *mergePlan) targetWidth() int      { return len(p.def.Fields) }
func (p *mergePlan) extra(which int) int   { return p.targetWidth() + p.source.NumFields() + which }
func (p *mergePlan) stored(masked int) int { return p.extra(mergeExtras) + masked }
func (p *mergePlan) width() int            { return p.stored(len(p.masked)) }

func (p *mergePlan) onlyInserts() bool {
	return len(p.steps[seam.Matched])+len(p.steps[seam.NotMatchedBySource]) == 0
}

func checkMerge(clauses []seam.MergeClause, o MergeOptions) error {
	switch {
	case len(clauses) == 0:
		return errors.New("there is no clause")
	case strings.EqualFold(o.TargetAlias, o.SourceAlias):
		return fmt.Errorf("the target and the source are both called %q", o.TargetAlias)
	case o.MemoryBudget < 0:
		return errors.New("the memory budget is negative")
	}
	var taken [seam.MergeCases]bool
	for i, c := range clauses {
		switch {
		case c.Action == "":
			return fmt.Errorf("clause %d is empty", i+1)
		case c.Action != seam.Delete && !c.All && len(c.Set) == 0:
			return fmt.Errorf("clause %d has no column to set", i+1)
		case taken[c.When]:
			return fmt.Errorf("clause %d can never apply: an earlier %s clause has no condition", i+1, c.When)
		}
		taken[c.When] = len(c.Conditions) == 0
	}
	return nil
}

func (tx *Tx) planMerge(ctx context.Context, source array.RecordReader, on seam.Expression, clauses []seam.MergeClause, o MergeOptions) (*mergePlan, error) {
	if err := checkMerge(clauses, o); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(clauses, func(c seam.MergeClause) bool { return c.Action != seam.Insert }) {
		if err := tx.checkRemovable(); err != nil {
			return nil, err
		}
	}
	clauses = slices.Clone(clauses)
	for i := range clauses {
		clauses[i].Set = withoutAlias(tx.def, clauses[i].Set, o.TargetAlias)
	}
	if o.MergeSchema {
		if err := tx.makeRoomToMerge(ctx, source, clauses); err != nil {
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
	if err := p.compile(fields, on, clauses, o); err != nil {
		return nil, err
	}
	conditions := p.on.Columns()
	for _, steps := range p.steps {
		conditions = append(conditions, steps.conditionColumns()...)
		for _, s := range steps {
			if s.action != seam.Update {
				continue
			}
			if err := tx.admitUpdate(ctx, s.setter, slices.Sorted(maps.Keys(s.byName))...); err != nil {
				return nil, err
			}
		}
	}
	ofTarget, _ := p.sides(conditions)
	p.masked = tx.masked(ofTarget)
	return p, nil
}

func sourceFields(columns *arrow.Schema) (types.Fields, error) {
	fields, err := types.FromArrow(columns)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	return fields, nil
}

func (tx *Tx) makeRoomToMerge(ctx context.Context, source array.RecordReader, clauses []seam.MergeClause) error {
	columns, err := structs.Needs(source, tx.def.Logical)
	if err != nil {
		return err
	}
	fields, err := sourceFields(columns)
	if err != nil {
		return err
	}
	return tx.evolve(ctx, columnsToMerge(tx.def, fields, clauses).Arrow())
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

func (p *mergePlan) compile(source types.Fields, on seam.Expression, clauses []seam.MergeClause, o MergeOptions) (err error) {
	ofTarget, ofSource := expr.Input{Qualifier: o.TargetAlias, Schema: p.def.Logical}, expr.Input{Qualifier: o.SourceAlias, Schema: p.source}
	if p.on, err = on.Bind(ofTarget, ofSource); err != nil {
		return err
	}
	if p.on, err = p.on.AsPredicate(); err != nil {
		return fmt.Errorf("the ON condition: %w", err)
	}
	now := time.Now()
	for i, c := range clauses {
		step := mergeStep{action: c.Action}
		if c.All {
			c.Set, step.byName, err = p.everyColumn(c, source, o)
		}
		if err == nil {
			err = step.bind(p.def, c, now, c.When.Inputs(ofTarget, ofSource))
		}
		if err != nil {
			return fmt.Errorf("clause %d: %w", i+1, err)
		}
		p.steps[c.When] = append(p.steps[c.When], step)
	}
	return nil
}

func (s *mergeStep) bind(def *tabledef.Definition, c seam.MergeClause, now time.Time, inputs []expr.Input) (err error) {
	for _, condition := range c.Conditions {
		bound, err := condition.Bind(inputs...)
		if err == nil {
			bound, err = bound.AsPredicate()
		}
		if err != nil {
			return err
		}
		s.conditions = append(s.conditions, bound)
	}
	s.setter, err = newSetter(def, c.Set, now, inputs...)
	return err
}
