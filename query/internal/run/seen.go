package run

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sqlsyntax"
	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

// asSeen gives the columns that a view saw when it was made, with the types that
// they have now. One that has gone stays, so that no name or star takes on another
// meaning; checkColumns refuses a plan that reads it.
func asSeen(now, seen *arrow.Schema) *arrow.Schema {
	if seen == nil {
		return now
	}
	current := byName(now)
	fields := seen.Fields()
	for i, f := range fields {
		if index, ok := current[strings.ToLower(f.Name)]; ok {
			fields[i] = now.Field(index)
		}
	}
	return arrow.NewSchema(fields, nil)
}

func byName(columns *arrow.Schema) map[string]int {
	indexes := make(map[string]int, columns.NumFields())
	for i, name := range stmt.Names(columns) {
		indexes[strings.ToLower(name)] = i
	}
	return indexes
}

func checkColumns(p *plan.Plan) error {
	for _, input := range p.Inputs {
		current := byName(sourceOf(input.Relation).schema)
		for _, name := range stmt.Names(input.Schema()) {
			if _, ok := current[strings.ToLower(name)]; !ok {
				return stmt.Invalidf("%s no longer has the column %s", stmt.QuotePath(input.Relation.Name), sqlsyntax.QuoteName(name))
			}
		}
	}
	return nil
}
