package tables

import (
	"context"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

type alter struct{ *ast.Alter }

func (a alter) run(ctx context.Context, s *state) (*stmt.Result, error) {
	switch a.Action {
	case ast.SetRowFilter, ast.DropRowFilter, ast.SetMask, ast.DropMask:
		return nil, a.changePolicy(ctx, s)
	case ast.SetProperties, ast.UnsetProperties:
		return nil, a.changeProperties(ctx, s)
	case ast.AddColumns:
		return nil, a.addColumns(ctx, s)
	case ast.SetComment:
		return nil, a.commentOnColumn(ctx, s)
	case ast.AddConstraint:
		return &stmt.Result{Notices: keyNotices(a.Constraint)}, placeRefusal(a.Table, a.redefine(ctx, s))
	}
	return nil, placeRefusal(a.Table, a.redefine(ctx, s))
}

// features has what an error calls the actions of redefine, but for ALTER COLUMN.
func (a alter) redefine(ctx context.Context, s *state) error {
	t, err := openToWrite(ctx, s, a.Table, "ALTER")
	if err != nil {
		return err
	}
	switch column := quotePath(a.Name.Parts); a.Action {
	case ast.AddConstraint:
		return t.addConstraint(ctx, s, a.Constraint)
	case ast.DropConstraint:
		return t.dropConstraint(ctx, a.Name, a.IfExists)
	case ast.ClusterBy:
		_, err = t.table.SetClustering(ctx, quotePaths(a.Columns))
	case ast.DropColumns:
		present := slices.DeleteFunc(slices.Clone(a.Columns), func(n ast.Name) bool { return a.IfExists && !hasPath(t.Schema, n.Parts) })
		if len(present) > 0 {
			_, err = t.table.DropColumns(ctx, quotePaths(present))
		}
	case ast.RenameColumn:
		_, err = t.table.RenameColumn(ctx, column, a.Text)
	case ast.MoveColumn:
		_, err = t.table.MoveColumn(ctx, column, a.Text)
	case ast.SetNotNull:
		_, err = t.table.SetNotNull(ctx, column)
	case ast.DropNotNull:
		_, err = t.table.DropNotNull(ctx, column)
	case ast.SetDefault:
		_, err = t.table.SetDefault(ctx, column, s.text(a.Span))
	case ast.DropDefault:
		_, err = t.table.DropDefault(ctx, column)
	case ast.SetType:
		_, err = t.table.WidenColumn(ctx, column, s.text(a.Span))
	}
	return s.inStored(err, a.Span)
}

// changePolicy goes to the metastore, which knows nothing of a path.
func (a alter) changePolicy(ctx context.Context, s *state) error {
	table, err := s.TableName(a.Table)
	if err != nil {
		return err
	} else if isPath(a.Table) {
		return stmt.At(a.Table.Start, stmt.Invalidf("this needs the name of a table, not its path"))
	}
	switch a.Action {
	case ast.DropRowFilter:
		return s.Session.DropRowFilter(ctx, table)
	case ast.DropMask:
		return s.Session.DropColumnMask(ctx, table, a.Name.Last())
	}
	policy, err := s.policy(a.Policy)
	if err != nil {
		return err
	} else if a.Action == ast.SetRowFilter {
		return s.Session.SetRowFilter(ctx, table, policy)
	}
	return s.Session.SetColumnMask(ctx, table, a.Name.Last(), policy)
}

func (s *state) policy(c *ast.PolicyCall) (catalog.Policy, error) {
	function, err := s.ObjectName(c.Function.Parts)
	return catalog.Policy{Function: function, Columns: ast.LastParts(c.Columns)}, stmt.At(c.Function.At, err)
}

func (a alter) changeProperties(ctx context.Context, s *state) error {
	t, err := openToWrite(ctx, s, a.Table, "ALTER")
	if err != nil {
		return err
	}
	if a.Action == ast.SetProperties {
		_, err = t.table.SetProperties(ctx, ast.OptionMap(a.Properties))
		return err
	}
	var keys []string
	for _, o := range a.Properties {
		key, ok := t.property(o.Key)
		if !ok && !a.IfExists {
			return stmt.At(o.At, stmt.Invalidf("%s has no property %.60q", t.Name, o.Key))
		} else if strings.HasPrefix(strings.ToLower(key), constraintPrefix) {
			return stmt.At(o.At, stmt.Invalidf("%.60q is a constraint; use DROP CONSTRAINT", o.Key))
		}
		keys = append(keys, key)
	}
	_, err = t.table.UnsetProperties(ctx, keys)
	return err
}

// property gives a key as the table spells it. Only Delta's own ignore case.
func (t *target) property(key string) (string, bool) {
	for have := range t.Properties {
		if have == key || strings.HasPrefix(have, "delta.") && strings.EqualFold(have, key) {
			return have, true
		}
	}
	return key, false
}
