package delta

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
)

// An Assignment gives a column a value.
type Assignment struct {
	// Column is a name, or a dotted path to a field of a struct. A part with a
	// dot in it goes in backticks.
	Column string
	// Value is an expression in Spark SQL, such as "price * ?". The word DEFAULT
	// stands for the column's default or generated value, or else null.
	Value string
}

// withDefaults spells out the values that are DEFAULT. A generated column gets
// its value by not being assigned.
func withDefaults(def *tabledef.Definition, set []Assignment) (resolved []Assignment) {
	for _, a := range set {
		if _, field, err := def.Find(a.Column); err == nil && strings.EqualFold(strings.TrimSpace(a.Value), "default") {
			if field.IsGenerated() || field.IsIdentity() {
				continue
			}
			text, _ := field.Metadata.Text(types.DefaultKey)
			a.Value = cmp.Or(text, "NULL")
		}
		resolved = append(resolved, a)
	}
	return resolved
}

func valueTexts(set []Assignment) []string {
	texts := make([]string, len(set))
	for i, a := range set {
		texts[i] = a.Value
	}
	return texts
}

// A setter computes assignments. It is safe for concurrent use.
type setter struct {
	names   []string
	columns []string // the paths as the table spells them
	paths   [][]int  // a column, then fields of structs
	exprs   []*expr.Expr
}

// newSetter takes the compiled values, whose first columns are the table's.
func newSetter(def *tabledef.Definition, set []Assignment, values []*expr.Expr) (*setter, error) {
	s := &setter{}
	for i, a := range set {
		path, field, err := def.Find(a.Column)
		if err != nil {
			return nil, err
		}
		for j, other := range s.paths {
			if n := min(len(path), len(other)); slices.Equal(path[:n], other[:n]) {
				return nil, fmt.Errorf("the assignments to %s and %s overlap", s.names[j], a.Column)
			}
		}
		value, err := values[i].StoreAs(field.Type.Arrow())
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", a.Column, err)
		}
		s.columns = append(s.columns, spellPath(def.Fields, path))
		s.names, s.paths, s.exprs = append(s.names, a.Column), append(s.paths, path), append(s.exprs, value)
	}
	return s, nil
}

// values gives the assigned columns whole, by index. Besides what the
// expressions use, inputs must hold each struct that has a field assigned.
func (s *setter) values(inputs []arrow.Array, rows int) (map[int]arrow.Array, error) {
	values := make(map[int]arrow.Array, len(s.exprs))
	for i, e := range s.exprs {
		value, err := e.Eval(inputs, rows)
		if err != nil {
			return nil, arrays.OfColumn(s.columns[i], fmt.Errorf("column %s: %w", s.names[i], err))
		}
		column := s.paths[i][0]
		if values[column] == nil {
			values[column] = inputs[column]
		}
		values[column] = arrays.WithField(values[column], s.paths[i][1:], value)
	}
	return values, nil
}

func spellPath(fields types.Fields, path []int) string {
	names := make([]string, len(path))
	for i, index := range path {
		names[i], fields = fields[index].Name, fields[index].Type.Fields
	}
	return strings.Join(names, ".")
}
