package tabledef

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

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

var widerTypes = map[string][]string{
	"byte":    {"short", "integer", "long", "double"},
	"short":   {"integer", "long", "double"},
	"integer": {"long", "double"},
	"float":   {"double"},
	"date":    {"timestamp_ntz"},
}

// wholeDigits is how many digits the protocol reckons an integer type to have.
var wholeDigits = map[string]int32{"byte": 10, "short": 10, "integer": 10, "long": 20}

// Widens reports whether the protocol lets a column's type change so, with no
// rewriting of files.
func Widens(from, to types.Type) bool {
	wide, toDecimal := to.Arrow().(*arrow.Decimal128Type)
	if !toDecimal {
		return slices.Contains(widerTypes[from.Name], to.Name)
	}
	if narrow, ok := from.Arrow().(*arrow.Decimal128Type); ok {
		return wide.Scale >= narrow.Scale && wide.Precision-wide.Scale >= narrow.Precision-narrow.Scale
	}
	digits, whole := wholeDigits[from.Name]
	return whole && wide.Precision-wide.Scale >= digits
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
			if fromErr != nil || toErr != nil || !Widens(from, to) && from.Name != types.Void {
				return &UnsupportedError{Feature: fmt.Sprintf("a change of column %q from %s to %s", f.Path, change.FromType, change.ToType)}
			}
		}
	}
	return nil
}
