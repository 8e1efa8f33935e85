package tabledef

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/delta/internal/action"
)

// Cloned returns the definition of a table that takes def's files, with more properties.
// replaced is nil for a new table. Otherwise it keeps what [Definition.Restored] does, and its id.
func (def *Definition) Cloned(replaced *Definition, properties map[string]string, comment string) (*Definition, error) {
	metadata := *def.Metadata
	metadata.ID, metadata.Name, metadata.CreatedTime = uuid.NewString(), "", new(time.Now().UnixMilli())
	metadata.Configuration = map[string]string{}
	maps.Copy(metadata.Configuration, def.Metadata.Configuration)
	// These count the versions of the source. With new names for the hidden columns, the
	// row ids that the files hold are passed over, and cannot meet the clone's own.
	for _, key := range []string{
		timestampsSinceVersionProperty, timestampsSinceTimeProperty, trackingNames[0].property, trackingNames[1].property,
		"delta.requireCheckpointProtectionBeforeVersion",
	} {
		delete(metadata.Configuration, key)
	}
	protocol := def.Protocol
	if replaced != nil {
		protocol = replaced.keptBy(&metadata, def)
	}
	base, err := New(protocol, &metadata)
	if err != nil {
		return nil, err
	}
	d := base.Edit()
	if err := d.SetProperties(properties); err != nil {
		return nil, err
	}
	d.Comment = comment
	clone, err := d.Define()
	if err == nil && clone.isPartitionedAndClustered() {
		return nil, errors.New("the source is partitioned, which a table that has been clustered cannot be; drop that first")
	}
	return clone, err
}

// keptBy puts in the metadata of a clone what the table that it replaces must keep, and gives their protocol.
func (def *Definition) keptBy(m *action.Metadata, source *Definition) *action.Protocol {
	old := def.Metadata
	m.ID, m.Name, m.CreatedTime = old.ID, old.Name, old.CreatedTime
	if def.Enabled(timestampsProperty) {
		for _, key := range []string{timestampsProperty, timestampsSinceVersionProperty, timestampsSinceTimeProperty} {
			if value, ok := old.Configuration[key]; ok {
				m.Configuration[key] = value
			}
		}
	}
	lastID, _ := strconv.ParseInt(old.Configuration[maxColumnIDProperty], 10, 64)
	if theirs, _ := strconv.ParseInt(m.Configuration[maxColumnIDProperty], 10, 64); lastID > theirs {
		m.Configuration[maxColumnIDProperty] = old.Configuration[maxColumnIDProperty]
	}
	return upgrade(def.Protocol, slices.DeleteFunc(slices.Clone(Features), func(f Feature) bool { return !source.Supports(f.Name) || def.Supports(f.Name) }))
}
