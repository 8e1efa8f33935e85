package tabledef

import (
	"reflect"

	"github.com/levee/levee/internal/types"
)

// OnlyMovesIdentitiesOf reports whether def differs from an earlier definition in nothing but the
// high-water marks of its identity columns, which every insert moves.
func (def *Definition) OnlyMovesIdentitiesOf(earlier *Definition) bool {
	unmarked := func(def *Definition) any {
		metadata, fields := *def.Metadata, def.Fields.Clone()
		for i, f := range fields {
			if f.IsIdentity() {
				fields[i].Metadata = f.Metadata.With(types.IdentityMarkKey, 0)
			}
		}
		metadata.SchemaString = fields.JSON()
		return metadata
	}
	return def == earlier || reflect.DeepEqual(def.Protocol, earlier.Protocol) && reflect.DeepEqual(unmarked(def), unmarked(earlier))
}
