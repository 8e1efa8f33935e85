package delta

import (
	"context"

	"github.com/levee/levee/delta/internal/layout"
)

// An AlterResult says which version holds a change of the table's definition.
type AlterResult struct{ Outcome }

// SetProperties adds or changes table properties. Those that start with
// "delta." are checked, and raise the protocol if they need it.
func (t *Table) SetProperties(ctx context.Context, properties map[string]string) (*AlterResult, error) {
	return t.alter(ctx, "SET TBLPROPERTIES", map[string]string{"properties": jsonText(properties)},
		func(d *layout.Draft) error { return d.SetProperties(properties) })
}

// UnsetProperties removes table properties, and passes over those that are not set.
func (t *Table) UnsetProperties(ctx context.Context, keys []string) (*AlterResult, error) {
	return t.alter(ctx, "UNSET TBLPROPERTIES", map[string]string{"properties": jsonText(keys)},
		func(d *layout.Draft) error { return d.UnsetProperties(keys) })
}

// alter commits a change of the definition alone.
func (t *Table) alter(ctx context.Context, operation string, parameters map[string]string, edit func(*layout.Draft) error) (*AlterResult, error) {
	var result AlterResult
	outcome, err := t.operate(ctx, "alter", func(tx *Tx) (summary, error) {
		draft := tx.layout.Edit()
		if err := edit(draft); err != nil {
			return summary{}, err
		}
		l, err := draft.Define()
		if err != nil {
			return summary{}, err
		}
		tx.redefine(l)
		return summary{operation: operation, parameters: parameters}, tx.backfillRowIDs(ctx)
	})
	return settle(&result, &result.Outcome, outcome, err)
}
