package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/types/textconv"
)

// The values of Violation.Rule.
const (
	NotNull    = "NOT NULL"
	Constraint = "CHECK"
	Generated  = "GENERATED"
	Length     = "LENGTH"
)

// A Violation is a row that breaks a rule. Package delta documents the fields.
type Violation struct {
	Rule, Name, Column, Expression string
	Values                         map[string]string
}

func (v *Violation) Error() string {
	var values []string
	for _, name := range slices.Sorted(maps.Keys(v.Values)) {
		values = append(values, name+" = "+v.Values[name])
	}
	row := "a row"
	if len(values) > 0 {
		row += " with " + strings.Join(values, ", ")
	}
	switch v.Rule {
	case NotNull:
		return fmt.Sprintf("column %q is NOT NULL, but a row has no value for it", v.Column)
	case Length:
		return fmt.Sprintf("column %q is %s, too short for %s", v.Column, v.Expression, row)
	case Generated:
		return fmt.Sprintf("column %q is generated as %s, which does not hold for %s", v.Column, v.Expression, row)
	}
	return fmt.Sprintf("%s is not true for %s", tabledef.Condition{Name: v.Name, Column: v.Column, Text: v.Expression}, row)
}

// Subject gives the column at fault, or "" for a constraint on several.
func (v *Violation) Subject() string {
	if used := slices.Collect(maps.Keys(v.Values)); v.Column == "" && len(used) == 1 {
		return used[0]
	}
	return v.Column
}

func valuesAt(def *tabledef.Definition, columns []arrow.Array, used []int, row int) map[string]string {
	values := make(map[string]string, len(used))
	for _, i := range used {
		values[def.Fields[i].Name] = spell(columns[i], row)
	}
	return values
}

// spell writes a value for a message: cut short, and quoted unless it is a plain number or word.
func spell(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return "NULL"
	}
	text := string(textconv.Cast.Append(nil, column, row))
	if short := fmt.Sprintf("%.100s", text); len(short) < len(text) {
		text = short + "…"
	}
	if _, fixed := column.DataType().(arrow.FixedWidthDataType); fixed {
		return text
	}
	return strconv.Quote(text)
}
