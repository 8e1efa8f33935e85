package rules

import (
	"fmt"
	"slices"

	"github.com/levee/levee/internal/sql/expr"
)

// A Discreet update is one whose maker may learn nothing of the masked columns that it does not set.
type Discreet struct {
	// Rules leave the secret columns as they are stored, and do not look at them.
	*Rules
	// Changed has the assigned columns and those generated from them. Secret has the masked ones of the rest.
	Changed, Secret []int
}

// A MixError is a rule that would have to judge a changed column together with a secret one.
type MixError struct{ Rule, Changed, Secret string }

func (e *MixError) Error() string {
	return fmt.Sprintf("changing %q without the masked column %q, as %s takes both and could give it away", e.Changed, e.Secret, e.Rule)
}

// Discreet gives the rules for an update of some columns, or a *MixError. It leaves out those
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
			return true, &MixError{rule, r.def.Fields[changed].Name, r.def.Fields[secret].Name}
		}
		return secret >= 0, nil
	}
	p.generated, p.checks = nil, nil
	for _, g := range whole.generated {
		if secret, err := isSecret(g.what, append(g.value.Columns(), g.column)...); err != nil {
			return nil, err
		} else if !secret {
			p.generated = append(p.generated, g)
		}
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
