package tabledef

import (
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// TypeChangesKey is the field metadata that lists a column's widenings.
const TypeChangesKey = "delta.typeChanges"

type typeChange struct {
	FromType  string `json:"fromType"`
	ToType    string `json:"toType"`
	FieldPath string `json:"fieldPath,omitempty"`
}

var textType = regexp.MustCompile(`(?i)^(string|char|varchar)\b`)

func (def *Definition) checkTypeChanges() error {
	for _, f := range def.Fields.Walk() {
		raw := f.Metadata[TypeChangesKey]
		if raw == nil {
			continue
		}
		var changes []typeChange
		if err := json.Unmarshal(raw, &changes); err != nil {
			return fmt.Errorf("column %q: %s: %w", f.Path, TypeChangesKey, err)
		}
		for _, change := range changes {
			if textType.MatchString(change.FromType) && textType.MatchString(change.ToType) {
				continue // files hold them all alike
			}
			from, fromErr := syntax.ParseType(change.FromType)
			to, toErr := syntax.ParseType(change.ToType)
			if fromErr != nil || toErr != nil || !types.Widens(from, to) && from.Name != types.Void {
				return &UnsupportedError{Feature: fmt.Sprintf("a change of column %q from %s to %s", f.Path, change.FromType, change.ToType)}
			}
		}
	}
	return nil
}
