package delta

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// withoutAlias lets a column to set be written with the target's alias, unless
// the table has a column of that name.
func withoutAlias(def *tabledef.Definition, set []seam.Assignment, alias string) []seam.Assignment {
	set = slices.Clone(set)
	for i, a := range set {
		names, _ := tabledef.SplitPath(a.Column) // newSetter reports a bad path
		if len(names) > 1 && strings.EqualFold(names[0], alias) && def.Fields.Index(alias) < 0 {
			set[i].Column = mergePath(names[1:]...)
		}
	}
	return set
}

// mergePath quotes every name, since one may be a keyword.
func mergePath(names ...string) string { return types.JoinNames(names, ".", types.InBackticks) }

// columnsToMerge gives the source's columns that the table must make room for.
func columnsToMerge(def *tabledef.Definition, source types.Fields, clauses []seam.MergeClause) types.Fields {
	wanted := map[int]bool{}
	for _, c := range clauses {
		if c.All {
			return source
		}
		for _, a := range c.Set {
			names, _ := tabledef.SplitPath(a.Column)
			if _, _, err := def.Find(a.Column); err != nil && len(names) > 0 {
				wanted[source.Index(names[0])] = true
			}
		}
	}
	var fields types.Fields
	for i, f := range source {
		if wanted[i] {
			fields = append(fields, f)
		}
	}
	return fields
}

// everyColumn spells out UpdateAll and InsertAll.
func (p *mergePlan) everyColumn(c seam.MergeClause, source types.Fields, o MergeOptions) (set []seam.Assignment, byName map[int]int, err error) {
	action, byName := c.Action, map[int]int{}
	for column, f := range p.def.Fields {
		from := source.Index(f.Name)
		if from < 0 {
			hasDefault := action == seam.Insert && f.Metadata[types.DefaultKey] != nil
			if o.MergeSchema || hasDefault || f.IsGenerated() || f.IsIdentity() || slices.Contains(c.Optional, f.Name) {
				continue
			}
			return nil, nil, fmt.Errorf("the source has no column %q; name the columns to %s", f.Name, action)
		}
		if path := fieldLacking(f, source[from]); path != "" && action == seam.Update {
			return nil, nil, fmt.Errorf("the source has no field %q, whose values would be lost; name the fields to update", path)
		}
		if _, nested := f.Type.Arrow().(arrow.NestedType); nested {
			byName[column] = p.targetWidth() + from
		} else {
			set = append(set, seam.Assignment{Column: mergePath(f.Name), Value: expr.ColumnTree(o.SourceAlias, f.Name)})
		}
	}
	return set, byName, nil
}

// fieldLacking gives the path of a field that the target's struct has and the
// source's does not, or "".
func fieldLacking(target, source types.Field) string {
	if target.Type.Name != types.Struct || source.Type.Name != types.Struct {
		return ""
	}
	for _, f := range target.Type.Fields {
		path := f.Name
		if i := source.Type.Fields.Index(f.Name); i >= 0 {
			path = fieldLacking(f, source.Type.Fields[i])
		}
		if path != "" {
			return target.Name + "." + path
		}
	}
	return ""
}
