package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A plan is a table's rules, compiled. For a table with none its lists are empty.
type plan struct {
	def *tabledef.Definition
	// nullable is the logical schema without NOT NULL, for rows not yet filled in.
	nullable   *arrow.Schema
	defaults   []formula
	identities []identity
	fieldRules []*fieldRule
	generated  []formula
	checks     []*Check
	// secret lists the columns that a discreet update passes on unseen.
	secret []int
}

func newPlan(ctx context.Context, def *tabledef.Definition) (*plan, error) {
	p, fields, opts := &plan{def: def}, def.Logical.Fields(), &expr.Options{Context: ctx, Now: time.Now()}
	for i, f := range syntax.Sized(def.Fields) {
		fields[i].Nullable = true
		if err := p.addColumn(i, f, opts); err != nil {
			return nil, err
		}
	}
	p.nullable = arrow.NewSchema(fields, nil)
	for _, condition := range def.Conditions() {
		c, err := NewCheck(def, condition, opts)
		if err != nil {
			return nil, unsupported(err)
		}
		p.checks = append(p.checks, c)
	}
	return p, nil
}

func (p *plan) addColumn(i int, f types.Field, opts *expr.Options) error {
	s, err := newFieldRule(i, f)
	if err != nil {
		return unsupported(err)
	}
	if s != nil {
		p.fieldRules = append(p.fieldRules, s)
	}
	switch {
	case f.IsIdentity():
		id, err := newIdentity(i, f)
		p.identities = append(p.identities, id)
		return unsupported(err)
	case f.IsGenerated():
		g := newGenerated(p.def, i, opts)
		g.fieldRule = s
		p.generated = append(p.generated, g)
		return unsupported(g.err)
	case f.Metadata[types.DefaultKey] != nil: // one that is not understood matters only when it is used
		p.defaults = append(p.defaults, newDefault(p.def, i, opts))
	}
	return nil
}

// unsupported reports a fault in a rule that another engine may have stored.
func unsupported(err error) error {
	if err == nil {
		return nil
	}
	return &tabledef.UnsupportedError{Feature: err.Error(), Write: true}
}

// Validate checks every rule of a new table.
func Validate(def *tabledef.Definition) error {
	for i, f := range syntax.Sized(def.Fields) {
		if err := validateColumn(def, i, f); err != nil {
			return err
		}
	}
	for _, condition := range def.Conditions() {
		if _, err := NewCheck(def, condition, nil); err != nil {
			return err
		}
	}
	return nil
}

func validateColumn(def *tabledef.Definition, i int, f types.Field) error {
	if _, err := newFieldRule(i, f); err != nil {
		return err
	}
	hasDefault := f.Metadata[types.DefaultKey] != nil
	switch {
	case f.IsIdentity() && f.IsGenerated() || hasDefault && (f.IsIdentity() || f.IsGenerated()):
		return fmt.Errorf("column %q can be only one of generated, an identity and with a default", f.Name)
	case f.IsIdentity() && slices.Contains(def.Partitions, i):
		return fmt.Errorf("identity column %q cannot be a partition column", f.Name)
	case f.IsIdentity():
		_, err := newIdentity(i, f)
		return err
	case f.IsGenerated():
		return validateGenerated(def, i)
	case hasDefault:
		return ValidateDefault(def, i)
	}
	return nil
}

// validateGenerated asks what Spark does, so that Spark can write the table too.
func validateGenerated(def *tabledef.Definition, i int) error {
	g := newGenerated(def, i, nil)
	if g.err != nil {
		return g.err
	}
	if !g.value.Deterministic() {
		return g.fault(errors.New("it must always give a row the same value"))
	}
	for _, column := range g.value.Columns() {
		if f := def.Fields[column]; f.IsGenerated() || f.IsIdentity() {
			return g.fault(fmt.Errorf("it cannot use column %s, which is generated too", f.Name))
		}
	}
	e, err := expr.Compile(g.text, []expr.Input{{Schema: def.Logical}}, nil)
	if err != nil {
		return g.fault(err)
	}
	from, err := syntax.ParseType(types.TypeName(e.Type()))
	if to := def.Fields[i].Type; err != nil || from.String() != to.String() && !types.Widens(from, to) {
		return g.fault(fmt.Errorf("it gives %s, and needs a CAST to %s", types.TypeName(e.Type()), to))
	}
	return nil
}

// ValidateDefault checks that a column's default is a value that it can hold.
func ValidateDefault(def *tabledef.Definition, column int) error {
	d := newDefault(def, column, nil)
	if d.err != nil {
		return d.err
	}
	value, err := d.eval(nil, 1)
	if err != nil {
		return err
	}
	if def.Fields[column].Type.Name == types.Variant && !value.IsNull(0) {
		return d.fault(errors.New("a variant can only default to NULL"))
	}
	s, err := newFieldRule(column, syntax.Sized(def.Fields[column : column+1])[0])
	if s != nil {
		if _, err := s.fit(value); err != nil {
			return fmt.Errorf("%s: %v", d.what, err) // not wrapped: no row broke a rule
		}
	}
	return err
}
