package filter

import (
	"slices"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/sql/expr"
)

// Bounds gives what a file's entry in the log says of a top-level column.
func Bounds(def *tabledef.Definition, add *action.Add, column int) expr.Bounds {
	partition := map[int]any{}
	if slices.Contains(def.Partitions, column) {
		if value, err := def.PartitionValue(add.PartitionValues, column); err == nil {
			partition[column] = value
		}
	}
	return New(def, nil).bounds(partition, logged(add))(expr.Column{Index: column})
}
