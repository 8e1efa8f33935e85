package tabledef

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A fieldRef is a field of a draft, by the fields that lead to it, itself the last.
type fieldRef struct {
	chain    []types.Place
	siblings *types.Fields
}

func (s fieldRef) field() types.Place { return s.chain[len(s.chain)-1] }

// names gives the path as expressions spell it: without elements, keys and values.
func (s fieldRef) names() (names []string) {
	for _, f := range s.chain {
		if f.Named {
			names = append(names, f.Name)
		}
	}
	return names
}

// locate resolves a dotted path, in which "element", "key" and "value" lead
// into arrays and maps.
func (d *Draft) locate(path string) (s fieldRef, err error) {
	names, err := SplitPath(path)
	level, named := &d.Fields, true
	for _, name := range names {
		i := level.Index(name)
		if i < 0 && len(*level) == 0 {
			return s, fmt.Errorf("there is no column %s", path)
		} else if i < 0 {
			return s, fmt.Errorf("there is no column %s; there are %s", path, strings.Join(level.Names(), ", "))
		}
		f := &(*level)[i]
		s.chain, s.siblings = append(s.chain, types.Place{Field: f, Path: path, Named: named}), level
		level, named = &f.Type.Fields, f.Type.Name == types.Struct
	}
	return s, err
}

// locateNamed is locate for a column or a field of a struct.
func (d *Draft) locateNamed(path string) (fieldRef, error) {
	s, err := d.locate(path)
	if err == nil && !s.field().Named {
		err = fmt.Errorf("%s is a part of an array or map, not a column", path)
	}
	return s, err
}

// AddColumns adds columns to the table, or to the struct at parent. They go
// last, unless first is set or after names a sibling.
func (d *Draft) AddColumns(columns types.Fields, parent string, first bool, after string) error {
	siblings := &d.Fields
	if parent != "" {
		s, err := d.locate(parent)
		if err != nil {
			return err
		}
		if s.field().Type.Name != types.Struct {
			return fmt.Errorf("column %s is %s, not a struct", parent, s.field().Type)
		}
		siblings = &s.field().Type.Fields
	}
	if err := checkAdditions(columns, *siblings); err != nil {
		return err
	}
	at := len(*siblings)
	switch {
	case first && after != "":
		return errors.New("columns cannot go both first and after another")
	case first:
		at = 0
	case after != "":
		if at = siblings.Index(after) + 1; at == 0 {
			return fmt.Errorf("there is no column %s; there are %s", after, strings.Join(siblings.Names(), ", "))
		}
	}
	*siblings = slices.Insert(*siblings, at, syntax.Sized(columns)...)
	return nil
}

func checkAdditions(columns, siblings types.Fields) error {
	if len(columns) == 0 {
		return errors.New("there is no column to add")
	}
	for _, f := range columns {
		switch {
		case siblings.Index(f.Name) >= 0:
			return fmt.Errorf("there is a column %q already", f.Name)
		case !f.Nullable || f.RequiredField() != "" || f.IsGenerated() || f.IsIdentity() || f.Metadata[types.DefaultKey] != nil || f.Metadata[types.InvariantKey] != nil:
			return fmt.Errorf("column %q is null in the rows that exist, so it cannot be added with NOT NULL, DEFAULT, GENERATED or an invariant", f.Name)
		}
	}
	return nil
}

// MoveColumn puts a column behind a sibling or, for "", first.
func (d *Draft) MoveColumn(path, after string) error {
	s, err := d.locateNamed(path)
	if err != nil {
		return err
	}
	moved := *s.field().Field
	others := slices.DeleteFunc(slices.Clone(*s.siblings), func(f types.Field) bool { return f.Name == moved.Name })
	at := others.Index(after) + 1
	if after != "" && at == 0 {
		return fmt.Errorf("there is no other column %s; there are %s", after, strings.Join(others.Names(), ", "))
	}
	*s.siblings = slices.Insert(others, at, moved)
	return nil
}

// locateMapped finds a column that may lose its name.
func (d *Draft) locateMapped(path string) (fieldRef, error) {
	s, err := d.locateNamed(path)
	if err != nil {
		return s, err
	}
	if d.base.Mapping == MappingNone {
		return s, fmt.Errorf("to rename or drop a column, first set the property %s = name", MappingProperty)
	}
	return s, d.checkUnused(s)
}

// RenameColumn gives a column another name within its parent.
func (d *Draft) RenameColumn(path, name string) error {
	s, err := d.locateMapped(path)
	if err != nil {
		return err
	}
	f := s.field()
	if name == "" || !utf8.ValidString(name) {
		return fmt.Errorf("the name %q is empty or not UTF-8", name)
	}
	if i := s.siblings.Index(name); i >= 0 && &(*s.siblings)[i] != f.Field {
		return fmt.Errorf("there is a column %q already", name)
	}
	if i := d.partitionIndex(s); i >= 0 {
		d.PartitionBy[i] = name
	}
	d.editStatsColumns(s.names(), name)
	f.Name = name
	return nil
}

// DropColumn removes a column. Clustering has the physical paths that must stay.
func (d *Draft) DropColumn(path string, clustering [][]string) error {
	s, err := d.locateMapped(path)
	if err != nil {
		return err
	}
	physical := make([]string, len(s.chain))
	for i, f := range s.chain {
		physical[i], _ = f.Metadata.Text(types.PhysicalNameKey)
	}
	switch {
	case d.partitionIndex(s) >= 0:
		return fmt.Errorf("the table is partitioned by column %s", path)
	case slices.ContainsFunc(clustering, func(c []string) bool { return overlap(c, physical) }):
		return fmt.Errorf("the table is clustered by column %s", path)
	case len(*s.siblings) == 1:
		return fmt.Errorf("column %s is the only one of its table or struct", path)
	}
	d.editStatsColumns(s.names(), "")
	i := s.siblings.Index(s.field().Name)
	*s.siblings = slices.Delete(*s.siblings, i, i+1)
	return nil
}

func (d *Draft) partitionIndex(s fieldRef) int {
	return slices.IndexFunc(d.PartitionBy, func(name string) bool { return len(s.chain) == 1 && strings.EqualFold(name, s.field().Name) })
}

// editStatsColumns renames a column in the list of those with statistics, or
// takes it out if name is "".
func (d *Draft) editStatsColumns(column []string, name string) {
	list, listed := d.Properties[statsColumnsProperty]
	if !listed {
		return
	}
	var kept []string
	for _, path := range parsePaths(list) {
		if len(path) >= len(column) && overlap(path, column) {
			if path[len(column)-1] = name; name == "" {
				continue
			}
		}
		kept = append(kept, types.JoinNames(path, ".", types.QuoteName))
	}
	d.Properties[statsColumnsProperty] = strings.Join(kept, ",")
}

// SetColumnComment sets a column's comment, or removes it for "".
func (d *Draft) SetColumnComment(path, comment string) error {
	return d.Annotate(path, types.CommentKey, comment)
}

// Annotate sets a key of a column's metadata, or removes it for "".
func (d *Draft) Annotate(path, key, text string) error {
	s, err := d.locateNamed(path)
	if err == nil {
		annotate(s.field().Field, key, text)
	}
	return err
}

// SetDefault sets a column's default, or removes it for "". It returns the
// column's index.
func (d *Draft) SetDefault(path, value string) (int, error) {
	s, err := d.locate(path)
	if err != nil {
		return 0, err
	}
	f := s.field()
	if len(s.chain) > 1 || f.IsGenerated() || f.IsIdentity() {
		return 0, fmt.Errorf("column %s is nested or generated, and can have no default", path)
	}
	if annotate(f.Field, types.DefaultKey, value); value != "" {
		err = d.EnableFeature(columnDefaults)
	}
	return d.Fields.Index(f.Name), err
}

func annotate(f *types.Field, key, text string) {
	if f.Metadata = f.Metadata.With(key, text); text == "" {
		delete(f.Metadata, key)
	}
}

// SetNullable allows or forbids nulls in a column. It returns the index of the
// top-level column.
func (d *Draft) SetNullable(path string, nullable bool) (int, error) {
	s, err := d.locateNamed(path)
	if err != nil {
		return 0, err
	}
	if !nullable && (len(s.names()) < len(s.chain) || s.field().Type.Name == types.Void) {
		return 0, fmt.Errorf("column %s is void or lies in an array or map, and cannot be made NOT NULL", path)
	}
	s.field().Nullable = nullable
	return d.Fields.Index(s.chain[0].Name), nil
}
