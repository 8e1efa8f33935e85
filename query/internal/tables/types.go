package tables

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

// checkFieldOrder refuses a struct that has a column's fields in other places.
// Spark's INSERT goes by position there and its UPDATE by name, and either may be meant.
func checkFieldOrder(from, to arrow.DataType) error {
	given, wanted := types.Parts(from), types.Parts(to)
	if from.ID() != to.ID() || len(given) != len(wanted) {
		return nil
	}
	for i, f := range given {
		named := func(other arrow.Field) bool { return strings.EqualFold(other.Name, f.Name) }
		if from.ID() == arrow.STRUCT && !named(wanted[i]) && slices.ContainsFunc(wanted, named) {
			return stmt.Invalidf("%s has its fields in another order than %s; insert BY NAME, or CAST it to go by position", types.TypeName(from), types.TypeName(to))
		}
		if err := checkFieldOrder(f.Type, wanted[i].Type); err != nil {
			return err
		}
	}
	return nil
}
