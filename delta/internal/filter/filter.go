// Package filter tells from partition values and statistics which files and
// row groups a predicate can match. It errs only towards reading.
package filter

import (
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/pushdown"
	"github.com/levee/levee/internal/types"
)

// A Filter is a predicate over a table. It is safe for concurrent use.
type Filter struct {
	def        *tabledef.Definition
	predicate  *expr.Expr
	conditions func() []*expr.Condition
}

// New returns a Filter. The predicate's first columns are the definition's, and of
// any further ones nothing is known. A nil predicate matches every row.
func New(def *tabledef.Definition, predicate *expr.Expr) *Filter {
	return &Filter{def, predicate, sync.OnceValue(predicate.Conditions)}
}

// A Verdict says whether a file must be read, and why not.
type Verdict int

// The verdicts.
const (
	MayMatch Verdict = iota
	WrongPartition
	OutOfBounds
)

// Judge decides on a file from its entry in the log.
func (f *Filter) Judge(add *action.Add) (Verdict, error) {
	if f.predicate == nil {
		return MayMatch, nil
	}
	partition, err := f.partitionOf(add)
	switch {
	case err != nil:
		return MayMatch, err
	case len(partition) > 0 && !f.predicate.MayMatch(f.bounds(partition, unknown)):
		return WrongPartition, nil
	case add.Stats != "" && !f.predicate.MayMatch(f.bounds(partition, logged(add))):
		return OutOfBounds, nil
	}
	return MayMatch, nil
}

// CoversPartition reports whether a file's partition proves that all its rows
// match. The statistics in the log are never taken for such proof: whoever wrote
// them, another engine may have put its own in their place.
func (f *Filter) CoversPartition(add *action.Add) bool {
	if f.predicate == nil {
		return true
	}
	partition, err := f.partitionOf(add)
	return err == nil && f.predicate.MustMatch(f.bounds(partition, unknown))
}

// CoversFile reports whether a footer that Levee wrote proves that all rows match.
func (f *Filter) CoversFile(file *datafile.Reader) bool {
	return file.IsOwn() && !slices.ContainsFunc(file.RowGroups(), func(group int) bool {
		return !f.predicate.MustMatch(f.footerBounds(file, group))
	})
}

// RowGroups lists those of a file's live row groups that may match.
func (f *Filter) RowGroups(file *datafile.Reader) []int {
	groups := file.RowGroups()
	if f.predicate == nil {
		return groups
	}
	return slices.DeleteFunc(groups, func(group int) bool { return !f.predicate.MayMatch(f.footerBounds(file, group)) })
}

func (f *Filter) footerBounds(file *datafile.Reader, group int) func(expr.Column) expr.Bounds {
	partition, _ := f.partitionOf(file.Add()) // reading the rows reports it
	footer := file.Stats(f.def, group)
	return f.bounds(partition, func(c stats.Column) expr.Bounds { return pushdown.BoundsOf(footer(c.Path)) })
}

// Rows gives what chooses the matching rows while a file is read, or nil if all match.
// Extra has the predicate's columns that come after the definition's.
func (f *Filter) Rows(add *action.Add, extra []pushdown.Column) (*pqread.Filter, error) {
	if f.predicate == nil {
		return nil, nil
	}
	partition, err := f.partitionOf(add)
	if err != nil {
		return nil, err
	}
	file := pushdown.File{}
	for _, column := range f.predicate.Columns() {
		if column >= len(f.def.Fields) {
			file[column] = extra[column-len(f.def.Fields)]
			continue
		}
		value, constant := partition[column]
		file[column] = pushdown.Column{Field: f.def.Physical.Field(column), Constant: constant, Value: value}
	}
	return file.Filter(f.predicate, f.conditions()), nil
}

func unknown(stats.Column) expr.Bounds { return expr.Bounds{} }

// logged parses a file's statistics only if they are asked for.
func logged(add *action.Add) func(stats.Column) expr.Bounds {
	var parsed *stats.File
	return func(c stats.Column) expr.Bounds {
		if parsed == nil {
			parsed = stats.Parse(add)
		}
		return parsed.Bounds(c)
	}
}

// partitionOf gives the values of the partition columns that the predicate uses.
func (f *Filter) partitionOf(add *action.Add) (map[int]any, error) {
	var values map[int]any
	for _, column := range f.def.Partitions {
		if !slices.Contains(f.predicate.Columns(), column) {
			continue
		}
		value, err := f.def.PartitionValue(add.PartitionValues, column)
		if err != nil {
			return nil, fmt.Errorf("data file %s: %w", add.Path, err)
		}
		if values == nil {
			values = map[int]any{}
		}
		values[column] = value
	}
	return values, nil
}

func (f *Filter) bounds(partition map[int]any, stored func(stats.Column) expr.Bounds) func(expr.Column) expr.Bounds {
	return func(c expr.Column) expr.Bounds {
		if value, known := partition[c.Index]; known {
			return pushdown.Column{Constant: true, Value: value}.Bounds()
		}
		if c.Index >= len(f.def.Fields) || slices.Contains(f.def.Partitions, c.Index) {
			return expr.Bounds{}
		}
		if leaf, ok := f.leaf(c); ok {
			return stored(leaf)
		}
		return expr.Bounds{}
	}
}

// leaf fails for a column that holds others, on whose null count writers differ.
func (f *Filter) leaf(c expr.Column) (stats.Column, bool) {
	field, physical := f.def.Fields[c.Index], f.def.Physical.Field(c.Index)
	path := []string{physical.Name}
	for _, i := range c.Fields {
		if field.Type.Name != types.Struct {
			return stats.Column{}, false
		}
		field, physical = field.Type.Fields[i], physical.Type.(*arrow.StructType).Field(i)
		path = append(path, physical.Name)
	}
	_, nested := physical.Type.(arrow.NestedType)
	return stats.Column{Path: path, Type: physical.Type, Widened: field.Metadata[tabledef.TypeChangesKey] != nil}, !nested
}
