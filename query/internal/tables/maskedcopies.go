package tables

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

// checkCopies refuses a replacement that puts values from under the table's masks into a
// column that no mask will cover, unless the spec says what covers that column.
func (t *target) checkCopies(ctx context.Context, s *state, spec *session.TableSpec, origin *stmt.Origin) error {
	if spec.ReadVersion == nil || !t.Protected {
		return nil
	}
	table, err := s.Session.Get(ctx, catalog.Table(t.Name))
	if err != nil || table.Table == nil {
		return err
	}
	masked := slices.Sorted(maps.Keys(table.Table.Masks))
	if slices.ContainsFunc(masked, func(column string) bool { return types.ColumnIndex(spec.Schema, column) < 0 }) {
		return nil // ReplaceTable refuses that
	}
	covered := policy.ShapeOf(nil, nil, t.Properties).Covered(t.Schema, masked)
	stated := slices.Collect(maps.Keys(types.Derivations(spec.Properties)))
	for i, name := range types.ColumnNames(spec.Schema) {
		if covered[types.ColumnIndex(t.Schema, name)] || slices.ContainsFunc(stated, func(column string) bool { return strings.EqualFold(column, name) }) {
			continue
		}
		for _, source := range origin.Columns[i] {
			if source.Relation.Location == t.Location.URL() && covered[types.ColumnIndex(t.Schema, source.Name)] {
				return stmt.Invalidf("column %q is made from %q, which a mask covers, and would be shown to every reader of %s; "+
					"in TBLPROPERTIES set %q to %q to hide it from the same readers, or to \"\" to show it",
					name, source.Name, t.Name, types.DerivedPrefix+name, strings.Join(masked, ","))
			}
		}
	}
	return nil
}
