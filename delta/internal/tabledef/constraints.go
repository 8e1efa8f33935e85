package tabledef

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A Condition is SQL that must be true for every row.
type Condition struct {
	// Name is a CHECK constraint's; Column is the one that has an invariant.
	Name, Column string
	Text         string
}

func (c Condition) String() string {
	if c.Name == "" {
		return fmt.Sprintf("the invariant of column %s (%s)", c.Column, c.Text)
	}
	return fmt.Sprintf("the CHECK constraint %s (%s)", c.Name, c.Text)
}

// Conditions lists the table's invariants and CHECK constraints.
func (def *Definition) Conditions() []Condition {
	return conditions(def.Fields, def.Metadata.Configuration)
}

func conditions(fields types.Fields, properties map[string]string) (all []Condition) {
	for _, f := range fields.Walk() {
		if raw := f.Metadata[types.InvariantKey]; raw != nil {
			var invariant struct{ Expression struct{ Expression string } }
			text, _ := f.Metadata.Text(types.InvariantKey)
			_ = json.Unmarshal([]byte(text), &invariant) // else the JSON stands for the SQL, and is refused as that
			all = append(all, Condition{Column: f.Path, Text: cmp.Or(invariant.Expression.Expression, "{"+text+"}")})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if name, ok := constraintName(key); ok {
			all = append(all, Condition{Name: name, Text: properties[key]})
		}
	}
	return all
}

func constraintName(key string) (string, bool) {
	n := min(len(key), len(ConstraintPrefix))
	return key[n:], strings.EqualFold(key[:n], ConstraintPrefix)
}

func (d *Draft) findConstraint(name string) (key string, ok bool) {
	for key := range d.Properties {
		if strings.EqualFold(key, ConstraintPrefix+name) {
			return key, true
		}
	}
	return "", false
}

// AddConstraint adds a CHECK constraint. Like Spark, it keeps the name in lower case.
func (d *Draft) AddConstraint(name, condition string) error {
	if types.QuoteName(name) != name {
		return fmt.Errorf("the name of a constraint is letters, digits and underscores, not %q", name)
	}
	if key, taken := d.findConstraint(name); taken {
		return fmt.Errorf("there is a constraint %s already: %s", name, d.Properties[key])
	}
	d.Properties[ConstraintPrefix+strings.ToLower(name)] = condition
	return d.EnableFeature(checkConstraints)
}

// DropConstraint removes a CHECK constraint.
func (d *Draft) DropConstraint(name string) error {
	key, ok := d.findConstraint(name)
	if !ok {
		return fmt.Errorf("there is no constraint %q", name)
	}
	delete(d.Properties, key)
	return nil
}

// checkUnused refuses to change a column that a stored expression names.
func (d *Draft) checkUnused(s fieldRef) error {
	for _, c := range conditions(d.Fields, d.Properties) {
		if mentions(c.Text, s.names()) {
			return fmt.Errorf("%s needs column %s", c, s.field().Path)
		}
	}
	for _, f := range d.Fields {
		if text, ok := f.Metadata.Text(types.GenerationKey); ok && mentions(text, s.names()) {
			return fmt.Errorf("the generated column %s (%s) needs column %s", f.Name, text, s.field().Path)
		}
	}
	return nil
}

// mentions errs towards true for a text that does not parse.
func mentions(text string, column []string) bool {
	paths, err := syntax.ColumnPaths(text)
	if err != nil {
		return strings.Contains(strings.ToLower(strings.ReplaceAll(text, "``", "`")), strings.ToLower(column[0]))
	}
	return slices.ContainsFunc(paths, func(path []string) bool { return overlap(path, column) })
}

// overlap reports whether one path starts with the other.
func overlap(a, b []string) bool {
	n := min(len(a), len(b))
	return slices.EqualFunc(a[:n], b[:n], strings.EqualFold)
}
