// Package tabledef interprets a table's protocol and metadata: its columns and
// how they are stored, its properties, and the features that it needs.
package tabledef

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

// A Definition is the protocol and metadata of a readable table at one version. It is immutable.
type Definition struct {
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
func New(protocol *action.Protocol, metadata *action.Metadata) (*Definition, error) {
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
	def := &Definition{Protocol: protocol, Metadata: metadata, Fields: fields, Logical: fields.Arrow(), Declared: fields.Declared()}
	if err := def.mapColumns(); err != nil {
		return nil, err
	}
	if err := def.checkTypeChanges(); err != nil {
		return nil, err
	}
	return def, def.findPartitions()
}

func (def *Definition) mapColumns() error {
	def.Mapping, def.Physical = MappingNone, def.Logical
	mode := def.mappingMode()
	if mode == MappingNone || !def.readersKnow(ColumnMapping) {
		return nil
	}
	if mode != MappingName && mode != MappingID {
		return &UnsupportedError{Feature: fmt.Sprintf("column mapping mode %q", mode)}
	}
	for _, f := range def.Fields.Walk() {
		_, hasName := f.Metadata.Text(types.PhysicalNameKey)
		_, hasID := f.Metadata.Int(types.ColumnIDKey)
		if f.Named && (!hasName || !hasID && mode == MappingID) {
			return fmt.Errorf("column mapping is on, but column %q has no physical name or id", f.Path)
		}
	}
	def.Mapping, def.Physical = mode, def.Fields.Physical()
	return nil
}

func (def *Definition) mappingMode() string {
	if mode := def.Metadata.Configuration[MappingProperty]; mode != "" {
		return strings.ToLower(mode)
	}
	return MappingNone
}

func (def *Definition) findPartitions() error {
	for _, name := range def.Metadata.PartitionColumns {
		i := def.Fields.Index(name)
		if i < 0 {
			return fmt.Errorf("partition column %q is not among the columns (%s)", name, strings.Join(def.Fields.Names(), ", "))
		}
		if _, nested := def.Logical.Field(i).Type.(arrow.NestedType); nested {
			return fmt.Errorf("partition column %q cannot be of type %s", name, def.Fields[i].Type)
		}
		if slices.Contains(def.Partitions, i) {
			return fmt.Errorf("partition column %q is named twice", name)
		}
		def.Partitions = append(def.Partitions, i)
	}
	for i := range def.Fields {
		if !slices.Contains(def.Partitions, i) {
			def.Stored = append(def.Stored, i)
		}
	}
	return nil
}

// PhysicalOf gives the physical schema of some columns.
func (def *Definition) PhysicalOf(columns []int) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = def.Physical.Field(column)
	}
	return arrow.NewSchema(fields, nil)
}

// CheckStorable refuses a schema that Parquet files cannot hold. A void column
// is left out of files, which works only where something else marks the rows.
func (def *Definition) CheckStorable() error {
	isStored := func(f types.Field) bool { return f.Type.Name != types.Void }
	if !slices.ContainsFunc(def.Stored, func(i int) bool { return isStored(def.Fields[i]) }) {
		return fmt.Errorf("the table has no column to store besides its %d partition columns", len(def.Partitions))
	}
	for _, f := range def.Fields.Walk() {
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
// other are valid under def.
func (def *Definition) TakesFilesOf(other *Definition) bool {
	for key, value := range def.Metadata.Configuration {
		if _, is := constraintName(key); is && other.Metadata.Configuration[key] != value {
			return false
		}
	}
	return def.Mapping == other.Mapping && slices.Equal(def.Partitions, other.Partitions) && def.Fields.JSON() == other.Fields.JSON()
}

// ReadsFilesOf reports whether def finds in the files of an earlier version all
// that they held: no column was dropped or narrowed, and the partitions are the same.
func (def *Definition) ReadsFilesOf(earlier *Definition) bool {
	names := func(def *Definition) []string { return types.ColumnNames(def.PhysicalOf(def.Partitions)) }
	return def.Metadata.ID == earlier.Metadata.ID && slices.Equal(names(def), names(earlier)) &&
		def.sharesColumnWith(earlier) && holds(def.Fields, earlier.Fields, def.Mapping != MappingNone)
}

// sharesColumnWith is false for a mapped table that was replaced since earlier.
func (def *Definition) sharesColumnWith(earlier *Definition) bool {
	return def.Mapping == MappingNone && earlier.Mapping == MappingNone || len(earlier.Fields) == 0 ||
		slices.ContainsFunc(earlier.Physical.Fields(), func(f arrow.Field) bool { return def.Physical.HasField(f.Name) })
}

// holds compares columns by their stored names. Under column mapping one may be gone, since a
// physical name is never used again, but a load may have rewritten it as another type.
func holds(fields, earlier types.Fields, mapped bool) bool {
	stored := func(f types.Field) string {
		if name, ok := f.Metadata.Text(types.PhysicalNameKey); ok && mapped {
			return name
		}
		return f.Name
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = stored(f)
	}
	find := types.Finder(names)
	for _, was := range earlier {
		i := find(stored(was))
		if i < 0 && mapped {
			continue
		} else if i < 0 {
			return false
		}
		now := fields[i].Type
		if now.Name != was.Type.Name && was.Type.Name != types.Void && !types.Widens(was.Type, now) || !holds(now.Fields, was.Type.Fields, mapped) {
			return false
		}
	}
	return true
}

// After returns the definition that a commit leaves.
func (def *Definition) After(c *action.Commit) (*Definition, error) {
	if c.Protocol == nil && c.Metadata == nil {
		return def, nil
	}
	return New(cmp.Or(c.Protocol, def.Protocol), cmp.Or(c.Metadata, def.Metadata))
}
