package copyinto

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// infers gives a test of whether the type of a column of the source comes from its text.
func (j *job) infers() func(column string) bool {
	if format := j.src.Format(); format == "csv" || format == "json" {
		return func(string) bool { return true }
	}
	folders := j.src.FolderColumns(j.files)
	return func(column string) bool { return types.FieldIndex(folders, column) >= 0 }
}

// marked gives the source's columns as a table gets them. Those whose types were
// inferred carry a mark, by which the readers hold later files to the same rule.
func (j *job) marked(source *arrow.Schema) *arrow.Schema {
	fields, infers := source.Fields(), j.infers()
	for i, f := range fields {
		fields[i] = types.SetInferred(f, infers(f.Name))
	}
	return arrow.NewSchema(fields, nil)
}

// target gives the table's columns as this load reads into them: one that the
// load's own schema states is not inferred.
func (j *job) target(table *arrow.Schema) *arrow.Schema {
	if table = withoutFileColumn(table); j.opts.Schema == nil {
		return table
	}
	fields, stated := table.Fields(), types.FieldFinder(j.opts.Schema.Fields())
	for i, f := range fields {
		if stated(f.Name) >= 0 {
			fields[i] = types.SetInferred(f, false)
		}
	}
	return arrow.NewSchema(fields, new(table.Metadata()))
}
