// Package layout interprets a table's protocol and metadata: its columns and
// how they are stored, its properties, and the features that it needs.
package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/types"
)

// The modes of column mapping.
const (
	MappingNone = "none"
	MappingName = "name"
	MappingID   = "id"
)

// A Layout is a readable table's definition at one version. It is immutable.
type Layout struct {
	Protocol *action.Protocol
	Metadata *action.Metadata
	Fields   types.Fields
	Mapping  string
	// Logical has the names that users see, and Physical those in files and in
	// the log. Both have every column, in the order of Fields.
	Logical, Physical *arrow.Schema
	// Declared is Logical with the columns' rules in their metadata.
	Declared *arrow.Schema
	// Partitions and Stored index Fields: the partition columns in their own
	// order, and the columns that data files hold.
	Partitions, Stored []int
}

// New interprets a definition. It refuses one that Levee cannot read.
func New(protocol *action.Protocol, metadata *action.Metadata) (*Layout, error) {
	if err := checkReadable(protocol); err != nil {
		return nil, err
	}
	if provider := metadata.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return nil, &UnsupportedError{Feature: provider + " data files"}
	}
	fields, err := types.ParseJSON(metadata.SchemaString)
	if err != nil {
		return nil, err
	}
	l := &Layout{Protocol: protocol, Metadata: metadata, Fields: fields, Logical: fields.Arrow(), Declared: fields.Declared()}
	if err := l.mapColumns(); err != nil {
		return nil, err
	}
	if err := l.checkTypeChanges(); err != nil {
		return nil, err
	}
	return l, l.findPartitions()
}

func (l *Layout) mapColumns() error {
	l.Mapping, l.Physical = MappingNone, l.Logical
	mode := l.mappingMode()
	if mode == MappingNone || !l.readersKnow(ColumnMapping) {
		return nil
	}
	if mode != MappingName && mode != MappingID {
		return &UnsupportedError{Feature: fmt.Sprintf("column mapping mode %q", mode)}
	}
	for _, f := range l.Fields.Walk() {
		_, hasName := f.Metadata.Text(types.PhysicalNameKey)
		_, hasID := f.Metadata.Int(types.ColumnIDKey)
		if f.Named && (!hasName || !hasID && mode == MappingID) {
			return fmt.Errorf("column mapping is on, but column %q has no physical name or id", f.Path)
		}
	}
	l.Mapping, l.Physical = mode, l.Fields.Physical()
	return nil
}

func (l *Layout) mappingMode() string {
	if mode := l.Metadata.Configuration[MappingProperty]; mode != "" {
		return strings.ToLower(mode)
	}
	return MappingNone
}

func (l *Layout) findPartitions() error {
	for _, name := range l.Metadata.PartitionColumns {
		i := l.Fields.Index(name)
		if i < 0 {
			return fmt.Errorf("partition column %q is not among the columns (%s)", name, strings.Join(l.Fields.Names(), ", "))
		}
		if _, nested := l.Logical.Field(i).Type.(arrow.NestedType); nested {
			return fmt.Errorf("partition column %q cannot be of type %s", name, l.Fields[i].Type)
		}
		if slices.Contains(l.Partitions, i) {
			return fmt.Errorf("partition column %q is named twice", name)
		}
		l.Partitions = append(l.Partitions, i)
	}
	for i := range l.Fields {
		if !slices.Contains(l.Partitions, i) {
			l.Stored = append(l.Stored, i)
		}
	}
	return nil
}

// PhysicalOf gives the physical schema of some columns.
func (l *Layout) PhysicalOf(columns []int) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = l.Physical.Field(column)
	}
	return arrow.NewSchema(fields, nil)
}

// CheckStorable refuses a schema that Parquet files cannot hold. A void column
// is left out of files, which works only where something else marks the rows.
func (l *Layout) CheckStorable() error {
	isStored := func(f types.Field) bool { return f.Type.Name != "void" }
	if !slices.ContainsFunc(l.Stored, func(i int) bool { return isStored(l.Fields[i]) }) {
		return fmt.Errorf("the table has no column to store besides its %d partition columns", len(l.Partitions))
	}
	for _, f := range l.Fields.Walk() {
		if f.Type.Name == types.Struct && !slices.ContainsFunc(f.Type.Fields, isStored) {
			return fmt.Errorf("struct %q has no field to store", f.Path)
		}
		if f.Type.Name != types.Array && f.Type.Name != types.Map {
			continue
		}
		if slices.ContainsFunc(f.Type.Fields.Walk(), func(p types.Place) bool { return !isStored(*p.Field) }) {
			return fmt.Errorf("%s %q holds void, which cannot be stored", f.Type.Name, f.Path)
		}
	}
	return nil
}

// TakesFilesOf reports whether data files that were checked and written under
// other are valid under l.
func (l *Layout) TakesFilesOf(other *Layout) bool {
	for key, value := range l.Metadata.Configuration {
		if _, is := constraintName(key); is && other.Metadata.Configuration[key] != value {
			return false
		}
	}
	return l.Mapping == other.Mapping && slices.Equal(l.Partitions, other.Partitions) && l.Fields.JSON() == other.Fields.JSON()
}

// ReadsFilesOf reports whether l finds in the files of an earlier version all
// that they held: no column was dropped or narrowed, and the partitions are the same.
func (l *Layout) ReadsFilesOf(earlier *Layout) bool {
	names := func(l *Layout) (names []string) {
		for _, f := range l.PhysicalOf(l.Partitions).Fields() {
			names = append(names, f.Name)
		}
		return names
	}
	return l.Metadata.ID == earlier.Metadata.ID && slices.Equal(names(l), names(earlier)) &&
		l.sharesColumnWith(earlier) && (l.Mapping != MappingNone || holds(l.Fields, earlier.Fields))
}

// sharesColumnWith is false for a mapped table that was replaced since earlier.
func (l *Layout) sharesColumnWith(earlier *Layout) bool {
	return l.Mapping == MappingNone && earlier.Mapping == MappingNone || len(earlier.Fields) == 0 ||
		slices.ContainsFunc(earlier.Physical.Fields(), func(f arrow.Field) bool { return l.Physical.HasField(f.Name) })
}

// holds compares columns that are stored by name. Under column mapping there is
// no need: a physical name is never used again.
func holds(fields, earlier types.Fields) bool {
	for _, was := range earlier {
		i := fields.Index(was.Name)
		if i < 0 {
			return false
		}
		now := fields[i].Type
		if now.Name != was.Type.Name && was.Type.Name != "void" && !Widens(was.Type, now) || !holds(now.Fields, was.Type.Fields) {
			return false
		}
	}
	return true
}

// After returns the layout that a commit leaves.
func (l *Layout) After(c *action.Commit) (*Layout, error) {
	if c.Protocol == nil && c.Metadata == nil {
		return l, nil
	}
	return New(cmp.Or(c.Protocol, l.Protocol), cmp.Or(c.Metadata, l.Metadata))
}
