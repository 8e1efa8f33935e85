package tables

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

// keyPrefix starts the properties that record keys, which nothing enforces.
const keyPrefix = "levee.keys."

// constraintName gives the constraint's name, or makes up one that is not taken.
func constraintName(c *ast.Constraint, taken func(string) bool) (string, error) {
	if c.Name != "" && taken(c.Name) {
		return "", stmt.At(c.At, stmt.Invalidf("there is a constraint %s already", c.Name))
	} else if c.Name != "" {
		return c.Name, nil
	}
	kind := "check"
	if c.Primary {
		kind = "pk"
	} else if c.Key != "" {
		kind = "fk"
	}
	for n := 1; ; n++ {
		if made := kind + "_" + strconv.Itoa(n); !taken(made) {
			return made, nil
		}
	}
}

func keyNotices(c *ast.Constraint) []string {
	if c.Key == "" {
		return nil
	}
	return []string{c.Key + " is recorded, and not enforced"}
}

func (t *target) hasConstraint(name string) bool {
	_, isCheck := t.property(constraintPrefix + name)
	return isCheck || t.Properties[keyPrefix+name] != ""
}

// primaryKey gives its name, or "".
func (t *target) primaryKey() string {
	for key, value := range t.Properties {
		if name, ok := strings.CutPrefix(key, keyPrefix); ok && strings.HasPrefix(value, "PRIMARY KEY") {
			return name
		}
	}
	return ""
}

func (t *target) checkKey(c *ast.Constraint) error {
	if c.Primary && t.primaryKey() != "" {
		return stmt.At(c.At, stmt.Invalidf("%s has a PRIMARY KEY already", t.Name))
	}
	for _, n := range c.Columns {
		if column, err := t.column(n); err != nil {
			return err
		} else if c.Primary && column.Nullable {
			return stmt.At(n.At, stmt.Invalidf("the column %s must be NOT NULL to be in a PRIMARY KEY", column.Name))
		}
	}
	return nil
}

func (t *target) addConstraint(ctx context.Context, s *state, c *ast.Constraint) error {
	name, err := constraintName(c, t.hasConstraint)
	switch err = errors.Join(err, t.checkKey(c)); {
	case err != nil:
	case c.Key != "":
		_, err = t.table.SetProperties(ctx, map[string]string{keyPrefix + name: c.Key})
	default:
		_, err = t.table.AddConstraint(ctx, name, s.text(c.Check.Span))
	}
	return s.inStored(err, c.Check.Span)
}

// dropConstraint takes a name without parts for the primary key.
func (t *target) dropConstraint(ctx context.Context, n ast.Name, ifExists bool) (err error) {
	name, what := t.primaryKey(), "PRIMARY KEY"
	if n.Parts != nil {
		name, what = strings.ToLower(n.Last()), "constraint "+n.Last()
	}
	switch {
	case t.Properties[keyPrefix+name] != "":
		_, err = t.table.UnsetProperties(ctx, []string{keyPrefix + name})
	case t.hasConstraint(name):
		_, err = t.table.DropConstraint(ctx, name)
	case !ifExists:
		err = stmt.At(n.At, stmt.Invalidf("%s has no %.100s", t.Name, what))
	}
	return err
}
