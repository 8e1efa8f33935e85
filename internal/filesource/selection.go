package filesource

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/driver"
)

// Selecting returns a source whose reader uses only the named columns, so that
// no other can block a file. Files and folders may then have columns that the
// schema lacks. Those of the schema that are not named keep their places in
// batches, but their types and values mean nothing.
func (s *Source) Selecting(columns ...string) *Source {
	own := *s
	own.selected = driver.Selection{Only: append([]string{}, columns...)}
	own.format = s.format.For(driver.Use{Selected: own.selected})
	return &own
}

// loosen makes the columns that are not selected take any value. It leaves them
// be where a bad value is tolerated, since rows would then depend on the selection.
func (s *Source) loosen(columns *arrow.Schema) *arrow.Schema {
	if !s.format.Traits().Strict() {
		return columns
	}
	fields := columns.Fields()
	if !slices.ContainsFunc(fields, func(f arrow.Field) bool { return !s.selected.Takes(f.Name) }) {
		return columns
	}
	for i, f := range fields {
		if !s.selected.Takes(f.Name) {
			fields[i] = driver.AnyText(f.Name)
		}
	}
	return arrow.NewSchema(fields, nil)
}
