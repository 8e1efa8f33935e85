package delta

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/delta/internal/layout"
	"github.com/levee/levee/internal/arrays"
	"github.com/levee/levee/internal/expr"
	"github.com/levee/levee/internal/schema"
)

// A mergePlan is a compiled merge. Its rows have places for the target's
// columns, the source's, and then those of mergeExtras.
type mergePlan struct {
	layout *layout.Layout
	source *arrow.Schema // in canonical types
	on     *expr.Expr
	steps  [mergeCases]mergeSteps
}

// What is known of a target row besides its columns.
const (
	mergeRowID = iota // if rows are tracked
	mergeFileIndex
	mergePosition
	mergeExtras
)

// A mergeStep is a compiled clause.
type mergeStep struct {
	action     mergeAction
	conditions []*expr.Expr
	setter     *setter
	// byName maps nested target columns to the source columns that they get
	// whole, with fields matched by name where a cast would go by position.
	byName map[int]int
}

// mergeSteps are the clauses of one case, in order.
type mergeSteps []mergeStep

func (p *mergePlan) targetWidth() int    { return len(p.layout.Fields) }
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

func (tx *Tx) planMerge(source *arrow.Schema, on string, clauses []MergeClause, o MergeOptions) (*mergePlan, error) {
	if err := checkMerge(on, clauses, o); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(clauses, func(c MergeClause) bool { return c.action != mergeInsert }) {
		if err := tx.checkRemovable(); err != nil {
			return nil, err
		}
	}
	fields, err := schema.FromArrow(source)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	p := &mergePlan{layout: tx.layout, source: fields.Arrow()}
	return p, p.compile(fields, on, slices.Clone(clauses), o)
}

func (p *mergePlan) compile(source schema.Fields, on string, clauses []MergeClause, o MergeOptions) (err error) {
	texts, byName := []expr.Text{{SQL: on}}, make([]map[int]int, len(clauses))
	for i := range clauses {
		c := &clauses[i]
		if c.set = withDefaults(p.layout, p.unqualified(c.set, o.TargetAlias)); c.all {
			if c.set, byName[i], err = p.everyColumn(c.action, source, o); err != nil {
				return fmt.Errorf("clause %d: %w", i+1, err)
			}
		}
		sees := [mergeCases]string{mergeNotMatched: o.SourceAlias, mergeNotMatchedBySource: o.TargetAlias}[c.when]
		for _, text := range slices.Concat(c.conditions, valueTexts(c.set)) {
			texts = append(texts, expr.Text{SQL: text, Only: sees})
		}
	}
	inputs := []expr.Input{{Qualifier: o.TargetAlias, Schema: p.layout.Logical}, {Qualifier: o.SourceAlias, Schema: p.source}}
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
	step.setter, err = newSetter(p.layout, c.set, exprs[len(c.conditions):])
	return step, err
}

// unqualified lets a column to set be written with the target's alias.
func (p *mergePlan) unqualified(set []Assignment, alias string) []Assignment {
	set = slices.Clone(set)
	for i, a := range set {
		names, _ := layout.SplitPath(a.Column) // newSetter reports a bad path
		if _, _, err := p.layout.Find(a.Column); err != nil && len(names) > 1 && strings.EqualFold(names[0], alias) {
			for j := range names {
				names[j] = mergeQuoted(names[j])
			}
			set[i].Column = strings.Join(names[1:], ".")
		}
	}
	return set
}

func mergeQuoted(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// everyColumn spells out UpdateAll and InsertAll.
func (p *mergePlan) everyColumn(action mergeAction, source schema.Fields, o MergeOptions) (set []Assignment, byName map[int]int, err error) {
	byName = map[int]int{}
	for column, f := range p.layout.Fields {
		from := source.Index(f.Name)
		_, nested := f.Type.Arrow().(arrow.NestedType)
		switch {
		case from >= 0 && nested:
			byName[column] = p.targetWidth() + from
		case from >= 0:
			set = append(set, Set(mergeQuoted(f.Name), mergeQuoted(o.SourceAlias)+"."+mergeQuoted(f.Name)))
		case !mergeMayOmit(f, action):
			return nil, nil, fmt.Errorf("the source has no column %q; name the columns to %s", f.Name, action)
		}
	}
	return set, byName, nil
}

// mergeMayOmit reports whether the table has a value of its own for a column.
func mergeMayOmit(f schema.Field, action mergeAction) bool {
	return f.Metadata["delta.generationExpression"] != nil || f.Metadata["delta.identity.start"] != nil ||
		action == mergeInsert && f.Metadata["CURRENT_DEFAULT"] != nil
}

// values gives the columns that the step sets, by index.
func (s mergeStep) values(l *layout.Layout, rows join.Rows) (map[int]arrow.Array, error) {
	inputs := slices.Clone(rows.Columns)
	for _, path := range s.setter.paths {
		if len(path) > 1 && s.action == mergeInsert {
			inputs[path[0]] = arrays.Nulls(l.Logical.Field(path[0]).Type, rows.Len)
		}
	}
	values, err := s.setter.values(inputs, rows.Len)
	if err != nil {
		return nil, err
	}
	for column, from := range s.byName {
		field := l.Logical.Field(column)
		if values[column], err = arrays.ConformArray(inputs[from], field.Type); err != nil {
			return nil, fmt.Errorf("column %s: %w", field.Name, err)
		}
	}
	return values, nil
}

// replaces reports whether the step gives a column a value whole.
func (s mergeStep) replaces(column int) bool {
	_, ok := s.byName[column]
	return ok || slices.ContainsFunc(s.setter.paths, func(path []int) bool { return len(path) == 1 && path[0] == column })
}

// conditionColumns lists, with repeats, the columns that choose among the steps.
func (steps mergeSteps) conditionColumns() (columns []int) {
	for _, s := range steps {
		for _, condition := range s.conditions {
			columns = append(columns, condition.Columns()...)
		}
	}
	return columns
}

// columns lists, with repeats, all that the steps need. With oldRows, that is
// every column of a target row that they change.
func (steps mergeSteps) columns(targetWidth int, oldRows bool) []int {
	columns := steps.conditionColumns()
	for _, s := range steps {
		for _, value := range s.setter.exprs {
			columns = append(columns, value.Columns()...)
		}
		for _, from := range s.byName {
			columns = append(columns, from)
		}
		for column := range targetWidth {
			if oldRows || s.action == mergeUpdate && !s.replaces(column) {
				columns = append(columns, column)
			}
		}
	}
	return columns
}

// each gives every step the rows that it is the first to apply to, and their indexes.
func (steps mergeSteps) each(rows join.Rows, apply func(s mergeStep, chosen join.Rows, indexes []int32) error) error {
	open := arrays.Sequence(rows.Len)
	for _, s := range steps {
		chosen, indexes := rows.Keep(open), slices.Clone(open)
		for _, condition := range s.conditions {
			hits, err := chosen.Select(condition)
			if err != nil {
				return err
			}
			chosen, indexes = chosen.Keep(hits), join.Pick(indexes, hits)
		}
		if chosen.Len == 0 {
			continue
		}
		if err := apply(s, chosen, indexes); err != nil || chosen.Len == len(open) {
			return err
		}
		open = slices.DeleteFunc(open, func(row int32) bool {
			_, taken := slices.BinarySearch(indexes, row)
			return taken
		})
	}
	return nil
}
