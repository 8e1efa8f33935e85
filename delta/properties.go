package delta

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/table/seam"
)

// IsUnknownProperty reports whether key is a "delta." property that cannot be set to any
// value, as Levee does not know what it asks of a writer. Another engine's table may have it.
func IsUnknownProperty(key string) bool {
	return errors.Is(new(tabledef.Draft).SetProperties(map[string]string{key: ""}), tabledef.ErrUnknownProperty)
}

// An AlterResult says which version holds a change of the table's definition.
type AlterResult struct{ Outcome }

// SetProperties adds or changes table properties. Those that start with
// "delta." are checked, and raise the protocol if they need it. The
// properties delta.feature.<name> = supported, delta.minReaderVersion and
// delta.minWriterVersion only raise the protocol, and are not stored.
func (t *Table) SetProperties(ctx context.Context, properties map[string]string) (*AlterResult, error) {
	return t.alter(ctx, opProperties(slices.Collect(maps.Keys(properties))), "SET TBLPROPERTIES", map[string]string{"properties": jsonText(properties)},
		func(d *tabledef.Draft) error { return d.SetProperties(properties) })
}

// SetProperties has the commit add or change table properties, as [Table.SetProperties]
// describes. Call it before NewWriter, from one goroutine.
func (tx *Tx) SetProperties(properties map[string]string) error {
	return tx.table.fail("write", tx.edit(func(d *tabledef.Draft) error { return d.SetProperties(properties) }))
}

// UnsetProperties removes table properties, and passes over those that are not set.
func (t *Table) UnsetProperties(ctx context.Context, keys []string) (*AlterResult, error) {
	return t.alter(ctx, opProperties(keys), "UNSET TBLPROPERTIES", map[string]string{"properties": jsonText(keys)},
		func(d *tabledef.Draft) error { return d.UnsetProperties(keys) })
}

// SetComment sets the table's description.
func (t *Table) SetComment(ctx context.Context, comment string) (*AlterResult, error) {
	return t.alter(ctx, opComment, "SET TBLPROPERTIES", map[string]string{"properties": jsonText(map[string]string{"comment": comment})},
		func(d *tabledef.Draft) error {
			d.Comment = comment
			return nil
		})
}

// EnableFeature raises the protocol to support a table feature, such as
// "deletionVectors", and so shuts out for good the engines that lack it. A feature
// that has a property is not used until that is set.
func (t *Table) EnableFeature(ctx context.Context, name string) (*AlterResult, error) {
	return t.alter(ctx, redefining("EnableFeature"), "UPGRADE PROTOCOL", map[string]string{"feature": name},
		func(d *tabledef.Draft) error { return d.EnableFeature(name) })
}

// alter commits a change of the definition alone.
func (t *Table) alter(ctx context.Context, op seam.Op, operation string, parameters map[string]string, change func(*tabledef.Draft) error) (*AlterResult, error) {
	return t.alterWith(ctx, op, operation, parameters, func(tx *Tx) error { return tx.edit(change) })
}

// alterWith is alter for a change that looks at more than the definition.
func (t *Table) alterWith(ctx context.Context, op seam.Op, operation string, parameters map[string]string, body func(*Tx) error) (*AlterResult, error) {
	var result AlterResult
	return operate(ctx, t, op, &result, func(tx *Tx) (summary, error) {
		if err := body(tx); err != nil {
			return summary{}, err
		}
		return summary{operation: operation, parameters: parameters}, tx.backfillRowIDs(ctx)
	})
}

// edit redefines the table as change leaves its draft.
func (tx *Tx) edit(change func(*tabledef.Draft) error) error {
	draft := tx.def.Edit()
	if err := change(draft); err != nil {
		return err
	}
	def, err := draft.Define()
	if err == nil {
		tx.redefine(def)
	}
	return err
}
