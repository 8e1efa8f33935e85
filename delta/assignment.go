package delta

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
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

// assignments gives each value as a text that parseTogether has yet to see.
func assignments(set []Assignment) []seam.Assignment {
	list := make([]seam.Assignment, len(set))
	for i, a := range set {
		if list[i].Column = a.Column; !strings.EqualFold(strings.TrimSpace(a.Value), "default") {
			list[i].Value = seam.Text{SQL: a.Value}
		}
	}
	return list
}

func valuesOf(set []seam.Assignment) (values []*seam.Expression) {
	for i := range set {
		if set[i].Value != nil {
			values = append(values, &set[i].Value)
		}
	}
	return values
}

func (t *Table) optionsFor(ctx context.Context, args []any) expr.Options {
	opts := expr.Options{Context: ctx, Args: args}
	if t.guard != nil {
		opts.Caller = t.guard.Caller(ctx)
	}
	return opts
}

// where makes a predicate of a user's text, or nil of none.
func (t *Table) where(ctx context.Context, sql string, args []any) seam.Expression {
	if seam.Where(sql, args) == nil {
		return nil
	}
	return seam.Text{SQL: sql, Options: t.optionsFor(ctx, args)}
}

// bind binds a predicate, which may be nil, to the transaction's columns.
func (tx *Tx) bind(ctx context.Context, where seam.Expression) (*expr.Expr, error) {
	predicate, err := seam.BindPredicate(ctx, where, expr.Input{Schema: tx.def.Logical})
	return predicate, tx.harmless(err)
}

// parseTogether replaces the texts of one operation by their trees. They take the arguments in turn.
func (t *Table) parseTogether(ctx context.Context, texts []*seam.Expression, args []any) error {
	sql := make([]string, len(texts))
	for i, text := range texts {
		sql[i] = (*text).String()
	}
	trees, err := expr.Parse(sql, new(t.optionsFor(ctx, args)))
	for i, tree := range trees {
		*texts[i] = tree
	}
	return err
}

// A setter computes assignments. It is safe for concurrent use.
type setter struct {
	names   []string
	columns []string // the paths as the table spells them
	paths   [][]int  // a column, then fields of structs
	exprs   []*expr.Expr
	// admitUpdate gives an update the rules for its rows, and says whether it sets a masked column.
	rules      *rules.Rules
	setsMasked bool
}

// newSetter binds the values to inputs, of which the first is the table. A default that
// asks for the time gets now.
func newSetter(def *tabledef.Definition, set []seam.Assignment, now time.Time, inputs ...expr.Input) (*setter, error) {
	s := &setter{}
	for _, a := range set {
		path, field, err := def.Find(a.Column)
		if err != nil {
			return nil, err
		}
		if a.Value == nil {
			if field.IsGenerated() || field.IsIdentity() {
				continue // it gets its value by not being assigned
			}
			text, _ := field.Metadata.Text(types.DefaultKey)
			a.Value = seam.Text{SQL: cmp.Or(text, "NULL"), Options: expr.Options{Now: now}}
		}
		for j, other := range s.paths {
			if n := min(len(path), len(other)); slices.Equal(path[:n], other[:n]) {
				return nil, fmt.Errorf("the assignments to %s and %s overlap", s.names[j], a.Column)
			}
		}
		value, err := a.Value.Bind(inputs...)
		if err != nil {
			return nil, err
		}
		if value, err = value.StoreAs(field.Type.Arrow()); err != nil {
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

// reject fails an operation over its texts. A refusal of the operation itself comes first.
func (t *Table) reject(ctx context.Context, op seam.Op, err error) error {
	return t.do(ctx, op, func(*credentials.Scope) error {
		if t.isProtected() {
			return seam.Harmless{Err: err}
		}
		return err
	})
}
