package metastore

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// isExempt reports whether a table's policies hide nothing from the reader, who then has it as
// if it had none. Each request for its files asks, so the answer goes by the metastore alone.
func (tx *txn) isExempt(table *node) (bool, error) {
	if !table.isProtected() {
		return true, nil
	}
	return remember(tx, "exempt "+tx.reader.id+" "+table.id, func() (bool, error) {
		inputs, err := tx.ruleInputsOf(table)
		if inputs == nil {
			return err == nil, err
		}
		return inputs.rules(table.Table, nil).HideNothing(table.Table.columnTypes()), nil
	})
}

// columnTypes are as the metastore last saw them, and nil if it has not.
func (t *tableDetail) columnTypes() map[string]string {
	if t.Bound != nil {
		return t.Bound.Types
	} else if t.Format == formatDelta {
		return nil
	}
	fields, _ := types.ParseJSON(t.Schema) // it was stored as such
	return typesOf(fields.Arrow())
}

func typesOf(columns *arrow.Schema) map[string]string {
	spelt := make(map[string]string, columns.NumFields())
	for _, f := range columns.Fields() {
		spelt[strings.ToLower(f.Name)] = types.TypeName(f.Type)
	}
	return spelt
}
