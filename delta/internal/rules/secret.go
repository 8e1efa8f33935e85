package rules

import (
	"slices"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// A Discreet update is one whose maker may learn nothing of the masked columns that it does not set.
type Discreet struct {
	// Rules leave the secret columns as they are stored, and do not look at them.
	*Rules
	// Changed has the assigned columns and those generated from them. Secret has the masked ones
	// of the rest, and those that are generated from these.
	Changed, Secret []int
}

// Discreet gives the rules for an update of some columns, or a *seam.MixError. It leaves out those
// over secret columns: the stored rows have met them.
func (r *Rules) Discreet(assigned []int, isMasked func(column int) bool) (*Discreet, error) {
	whole, err := r.plan()
	if err != nil {
		return nil, err
	}
	d, p := &Discreet{Changed: slices.Clone(assigned)}, *whole
	for _, g := range whole.generated {
		if firstAmong(g.value.Columns(), assigned) >= 0 {
			d.Changed = append(d.Changed, g.column)
		}
	}
	for column := range r.def.Fields {
		if isMasked(column) && !slices.Contains(d.Changed, column) {
			d.Secret = append(d.Secret, column)
		}
	}
	// isSecret reports whether a rule over some columns must be left out.
	isSecret := func(rule string, columns ...int) (bool, error) {
		changed, secret := firstAmong(columns, d.Changed), firstAmong(columns, d.Secret)
		if changed >= 0 && secret >= 0 {
			return true, &seam.MixError{Rule: rule, Changed: r.def.Fields[changed].Name, Secret: r.def.Fields[secret].Name}
		}
		return secret >= 0, nil
	}
	p.generated, p.checks = nil, nil
	for _, g := range whole.generated {
		secret, err := isSecret(g.what, append(g.value.Columns(), g.column)...)
		switch {
		case !secret:
		case err == nil:
			continue
		case g.value.Infallible() && g.fieldRule == nil && isMasked(g.column) && !slices.Contains(assigned, g.column):
			d.Secret = append(d.Secret, g.column) // neither an error nor its value can tell of anything
		default:
			return nil, err
		}
		p.generated = append(p.generated, g)
	}
	for _, c := range whole.checks {
		var parts []*expr.Expr
		for _, part := range c.predicate.Conjuncts() {
			if secret, err := isSecret(c.condition.String(), part.Columns()...); err != nil {
				return nil, err
			} else if !secret {
				parts = append(parts, part)
			}
		}
		if rest, err := expr.And(parts); err != nil {
			return nil, err
		} else if rest != nil {
			p.checks = append(p.checks, &Check{c.def, c.condition, rest})
		}
	}
	p.fieldRules = slices.DeleteFunc(slices.Clone(p.fieldRules), func(s *fieldRule) bool { return slices.Contains(d.Secret, s.index) })
	p.secret = d.Secret
	d.Rules = &Rules{r.ctx, r.def, func() (*plan, error) { return &p, nil }, r.counters}
	return d, nil
}

// firstAmong gives the first of some columns that others have too, or -1.
func firstAmong(columns, others []int) int {
	for _, column := range columns {
		if slices.Contains(others, column) {
			return column
		}
	}
	return -1
}
