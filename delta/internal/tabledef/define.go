package tabledef

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// forbiddenInNames are the characters that only a mapped column may have in its name.
const forbiddenInNames = " ,;{}()\n\t="

// ChangeColumns are those that the change data feed adds to a table's own.
var ChangeColumns = []string{"_change_type", "_commit_version", "_commit_timestamp"}

// A Draft is a definition that is being made or changed.
type Draft struct {
	// Fields may have lengths in their types.
	Fields      types.Fields
	PartitionBy []string
	Properties  map[string]string
	Comment     string

	base      *Definition // nil for a new table
	replacing bool        // none of the base's files stays
	asked     request
	set       []string // the properties that the user named
}

// Edit returns a Draft that shares nothing with def.
func (def *Definition) Edit() *Draft {
	m := def.Metadata
	d := &Draft{Fields: syntax.Sized(def.Fields), PartitionBy: slices.Clone(m.PartitionColumns), Properties: map[string]string{}, Comment: m.Description, base: def}
	maps.Copy(d.Properties, m.Configuration)
	return d
}

// SetProperties checks and sets properties that a user gave.
func (d *Draft) SetProperties(properties map[string]string) error {
	if d.Properties == nil {
		d.Properties = map[string]string{}
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if is, err := d.setProtocolProperty(strings.ToLower(key), properties[key]); err != nil {
			return fmt.Errorf("property %s = %q: %w", key, properties[key], err)
		} else if is {
			continue
		}
		name, value, err := checkProperty(key, properties[key])
		if err != nil {
			return err
		}
		d.Properties[name], d.set = value, append(d.set, name)
	}
	return nil
}

// UnsetProperties removes properties that a user named.
func (d *Draft) UnsetProperties(keys []string) error {
	for _, key := range keys {
		if key = propertyName(key); isOwnProperty(key) {
			return fmt.Errorf("property %s is the table's own, and cannot be removed", key)
		}
		delete(d.Properties, key)
	}
	return nil
}

// Define completes the draft: it maps new columns, and raises the protocol as
// far as the change needs. If that is no further, the result shares the
// base's Protocol. The draft is used up.
func (d *Draft) Define() (*Definition, error) {
	if d.Properties == nil {
		d.Properties = map[string]string{}
	}
	d.Fields = d.Fields.Unsized()
	if err := d.Fields.CheckUserTypes(); err != nil {
		return nil, err
	}
	if err := d.mapColumns(); err != nil {
		return nil, err
	}
	d.completeTracking()
	protocol, metadata := baseProtocol, action.Metadata{ID: uuid.NewString(), CreatedTime: new(time.Now().UnixMilli())}
	if d.base != nil {
		protocol, metadata = d.base.Protocol, *d.base.Metadata
	}
	metadata.SchemaString, metadata.Configuration, metadata.Description = d.Fields.JSON(), d.Properties, d.Comment
	if d.base != nil && metadata.SchemaString == syntax.Sized(d.base.Fields).Unsized().JSON() {
		metadata.SchemaString = d.base.Metadata.SchemaString
	}
	metadata.PartitionColumns = make([]string, len(d.PartitionBy))
	for i, name := range d.PartitionBy {
		if column := d.Fields.Index(name); column >= 0 {
			name = d.Fields[column].Name
		}
		metadata.PartitionColumns[i] = name
	}

	needed := d.neededFeatures(&Definition{Protocol: protocol, Metadata: &metadata, Fields: d.Fields})
	def, err := New(d.asked.apply(protocol, needed), &metadata)
	if err != nil {
		return nil, err
	}
	for _, check := range []func(*Definition) error{(*Definition).checkPartitioning, (*Definition).checkChangeColumns, (*Definition).checkStatsColumns} {
		// A flaw that the table came with is no reason to refuse another change.
		if err := check(def); err != nil && (!d.keepsFiles() || fmt.Sprint(check(d.base)) != err.Error()) {
			return nil, err
		}
	}
	return def, def.CheckWritable()
}

// neededFeatures lists those that the change brings into use. One that the table
// seemed to use before without supporting it stays off, unless its property is set again.
func (d *Draft) neededFeatures(draft *Definition) []Feature {
	before := &Definition{Protocol: draft.Protocol, Metadata: &action.Metadata{}}
	if d.keepsFiles() {
		before.Fields, before.Metadata.Configuration = d.base.Fields, maps.Clone(d.base.Metadata.Configuration)
		maps.DeleteFunc(before.Metadata.Configuration, func(key, _ string) bool { return slices.Contains(d.set, key) })
	}
	return slices.DeleteFunc(slices.Clone(Features), func(f Feature) bool { return f.used == nil || !f.used(draft) || f.used(before) })
}

func (def *Definition) isPartitionedAndClustered() bool {
	return len(def.Partitions) > 0 && def.Supports(Clustering)
}

func (def *Definition) checkPartitioning() error {
	switch {
	case len(def.Partitions) > 0 && len(def.Stored) == 0:
		return fmt.Errorf("not every column can be a partition column (%s)", strings.Join(def.Metadata.PartitionColumns, ", "))
	case def.isPartitionedAndClustered():
		return errors.New("a table that is or was clustered cannot be partitioned")
	}
	return nil
}

func (def *Definition) checkChangeColumns() error {
	for _, name := range ChangeColumns {
		if def.Enabled(ChangeFeedProperty) && def.Fields.Index(name) >= 0 {
			return fmt.Errorf("the change data feed needs the column name %q for itself", name)
		}
	}
	return nil
}

// keepsFiles reports whether there may be data files that the draft must still read.
func (d *Draft) keepsFiles() bool { return d.base != nil && !d.replacing && len(d.base.Fields) > 0 }

// mapColumns gives each column that lacks them a physical name and an id. A new
// table that needs mapping for its names gets it, unless it was turned off.
func (d *Draft) mapColumns() error {
	fields := slices.DeleteFunc(d.Fields.Walk(), func(f types.Place) bool { return !f.Named })
	odd := slices.IndexFunc(fields, func(f types.Place) bool { return strings.ContainsAny(f.Name, forbiddenInNames) })
	if _, chosen := d.Properties[MappingProperty]; odd >= 0 && !chosen && !d.keepsFiles() {
		d.Properties[MappingProperty] = MappingName
	}
	mode, before := (&Definition{Metadata: &action.Metadata{Configuration: d.Properties}}).mappingMode(), MappingNone
	if d.keepsFiles() {
		if before = d.base.Mapping; mode == d.base.mappingMode() && !slices.Contains(d.set, MappingProperty) {
			mode = before // the property has no effect without the feature
		}
		if mode != before && (before != MappingNone || mode != MappingName) {
			return fmt.Errorf("column mapping cannot change from %s to %s, as the data files would not match", before, mode)
		}
	}
	if mode == MappingNone {
		return d.checkPlainNames(fields)
	}

	// When mapping is turned on, the files so far hold the columns by their names.
	keepNames := d.keepsFiles() && before == MappingNone
	lastID, _ := strconv.ParseInt(d.Properties[maxColumnIDProperty], 10, 64)
	for _, f := range fields {
		id, _ := f.Metadata.Int(types.ColumnIDKey)
		lastID = max(lastID, id)
	}
	for _, f := range fields {
		if _, mapped := f.Metadata.Text(types.PhysicalNameKey); mapped && !keepNames {
			continue
		}
		physical := "col-" + uuid.NewString()
		if keepNames {
			physical = f.Name
		}
		lastID++
		f.Metadata = f.Metadata.With(types.PhysicalNameKey, physical).With(types.ColumnIDKey, lastID)
	}
	d.Properties[maxColumnIDProperty] = strconv.FormatInt(lastID, 10)
	return nil
}

// checkPlainNames lets stand the names that another writer gave the table.
func (d *Draft) checkPlainNames(fields []types.Place) error {
	had := map[string]bool{}
	if d.keepsFiles() {
		for _, f := range d.base.Fields.Walk() {
			had[f.Path] = true
		}
	}
	for _, f := range fields {
		if strings.ContainsAny(f.Name, forbiddenInNames) && !had[f.Path] {
			return fmt.Errorf("the name of column %q has one of %q, which needs the property %s = name",
				f.Path, forbiddenInNames, MappingProperty)
		}
	}
	return nil
}
