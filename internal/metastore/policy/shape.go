package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A Shape is what a table gives away of a column besides the column itself. Generated
// columns need not be listed, as the schema has them.
type Shape struct {
	// Derived has the columns that hold text of others, with those others. Either may
	// go by its name or its stored name, and [schema.AnyColumn] stands for all.
	Derived map[string][]string
	// Arranged has the columns by which the rows are laid out, each with the way, such as "partitioned".
	Arranged map[string]string
}

// rawTextColumns are the usual names of columns for rescued values and corrupt records.
var rawTextColumns = []string{"_rescued_data", "_corrupt_record"}

// ShapeOf describes a Delta table. clusterBy are dotted paths.
func ShapeOf(partitionBy, clusterBy []string, properties map[string]string) Shape {
	s := Shape{Derived: types.Derivations(properties)}
	s.Arrange("partitioned", partitionBy...)
	for _, path := range clusterBy {
		s.Arrange("clustered", TopColumn(path))
	}
	return s
}

// TopColumn gives the column that a dotted path starts with.
func TopColumn(path string) string {
	if first := syntax.Scan(path, 0); strings.HasPrefix(path, "`") {
		return first.Text
	}
	column, _, _ := strings.Cut(path, ".")
	return column
}

// Arrange adds to Arranged.
func (s *Shape) Arrange(how string, columns ...string) {
	if s.Arranged == nil {
		s.Arranged = map[string]string{}
	}
	for _, column := range columns {
		if s.Arranged[nameKey(column)] == "" {
			s.Arranged[nameKey(column)] = how
		}
	}
}

// CheckMasks refuses masks on the named columns if the order of the rows would give them away.
func (s Shape) CheckMasks(table *arrow.Schema, masked []string) error {
	if len(masked) == 0 {
		return nil
	}
	return s.checkArranged(table, s.Covered(table, masked))
}

// Covered marks the named columns, and all that is derived from them.
func (s Shape) Covered(table *arrow.Schema, masked []string) map[int]bool {
	return spread(columnIndexes(table, masked), s.derivations(table))
}

// Carry gives the properties by which a table that takes the place of old keeps covered
// those of its columns that were derived, if they are not generated again.
func (s Shape) Carry(old, next *arrow.Schema) map[string]string {
	properties := map[string]string{}
	for column, d := range s.derivations(old) {
		i := columnIndex(next, old.Field(column).Name)
		if i < 0 || len(d.sources) == 0 || types.IsComputed(next.Field(i)) {
			continue
		}
		var sources []string
		for _, source := range d.sources {
			sources = append(sources, old.Field(source).Name)
		}
		if slices.Contains(d.sources, column) { // only a list of all has the column itself
			sources = []string{types.AnyColumn}
		}
		properties[types.DerivedPrefix+next.Field(i).Name] = strings.Join(sources, ",")
	}
	return properties
}

func (s Shape) checkArranged(table *arrow.Schema, covered map[int]bool) error {
	for _, name := range slices.Sorted(maps.Keys(s.Arranged)) {
		if covered[columnIndex(table, name)] {
			return fmt.Errorf("it is %s by %q, so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask",
				s.Arranged[name], name)
		}
	}
	return nil
}

// A derivation says what a column is made of.
type derivation struct {
	sources []int
	// formula gives the column from its sources. It is nil for text that a load kept,
	// and for a generated column that cannot be computed here.
	formula *expr.Expr
}

func (s Shape) derivations(table *arrow.Schema) map[int]derivation {
	all, stored := map[int]derivation{}, types.StoredNames(table)
	matching := func(names ...string) (columns []int) {
		for i := range stored {
			if slices.ContainsFunc(names, func(name string) bool {
				return name == types.AnyColumn || nameKey(name) == nameKey(stored[i]) || nameKey(name) == nameKey(table.Field(i).Name)
			}) {
				columns = append(columns, i)
			}
		}
		return columns
	}
	for i := range stored {
		if text, generated := table.Field(i).Metadata.GetValue(types.GenerationKey); generated {
			all[i] = generation(table, i, text)
		}
	}
	for _, column := range matching(rawTextColumns...) {
		all[column] = derivation{sources: matching(types.AnyColumn)}
	}
	for name, sources := range s.Derived {
		for _, column := range matching(name) {
			all[column] = derivation{sources: append(all[column].sources, matching(sources...)...)}
		}
	}
	for column, d := range all {
		if made := spread([]int{column}, all); slices.ContainsFunc(d.sources, func(source int) bool { return made[source] && all[source].formula != nil }) {
			all[column] = derivation{sources: d.sources} // formulas that lead back to themselves have no value
		}
	}
	return all
}

func generation(table *arrow.Schema, column int, text string) derivation {
	formula, err := expr.Compile(text, []expr.Input{{Schema: table}}, nil)
	if err == nil {
		formula, err = formula.AssignTo(table.Field(column).Type)
	}
	if err == nil {
		return derivation{formula.Columns(), formula}
	}
	var words []string
	for t := range syntax.Tokens(text) {
		words = append(words, t.Text)
	}
	return derivation{sources: columnIndexes(table, words)}
}

// spread marks some columns, and all that is derived from them at any remove.
func spread(columns []int, derived map[int]derivation) map[int]bool {
	marked := map[int]bool{}
	for _, column := range columns {
		marked[column] = true
	}
	for grew := true; grew; {
		grew = false
		for column, d := range derived {
			if !marked[column] && slices.ContainsFunc(d.sources, func(source int) bool { return marked[source] }) {
				marked[column], grew = true, true
			}
		}
	}
	return marked
}

func columnIndex(table *arrow.Schema, name string) int {
	for i := range table.NumFields() {
		if nameKey(table.Field(i).Name) == nameKey(name) {
			return i
		}
	}
	return -1
}

// columnIndexes passes over names that the table lacks.
func columnIndexes(table *arrow.Schema, names []string) (columns []int) {
	for _, name := range names {
		if i := columnIndex(table, name); i >= 0 {
			columns = append(columns, i)
		}
	}
	return columns
}
