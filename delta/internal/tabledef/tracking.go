package tabledef

import (
	"maps"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/levee/levee/delta/internal/action"
)

const (
	timestampsProperty             = "delta.enableInCommitTimestamps"
	timestampsSinceVersionProperty = "delta.inCommitTimestampEnablementVersion"
	timestampsSinceTimeProperty    = "delta.inCommitTimestampEnablementTimestamp"

	rowTrackingProperty  = "delta.enableRowTracking"
	rowTrackingSuspended = "delta.rowTrackingSuspended"
)

// trackingNames are the properties that name the hidden columns of row ids and
// row commit versions, with how a new name starts.
var trackingNames = [...]struct{ property, prefix string }{
	{"delta.rowTracking.materializedRowIdColumnName", "_row-id-col-"},
	{"delta.rowTracking.materializedRowCommitVersionColumnName", "_row-commit-version-col-"},
}

// InCommitTimestamps reports whether commits carry their own time, and from
// which version and time on. Both are 0 for a table that always had them.
func (def *Definition) InCommitTimestamps() (sinceVersion, sinceMillis int64, on bool) {
	sinceVersion, _ = strconv.ParseInt(def.Metadata.Configuration[timestampsSinceVersionProperty], 10, 64)
	sinceMillis, _ = strconv.ParseInt(def.Metadata.Configuration[timestampsSinceTimeProperty], 10, 64)
	return sinceVersion, sinceMillis, def.Enabled(timestampsProperty) && def.Supports(InCommitTimestamp)
}

// StartingTimestamps gives the metadata for the commit that turns them on.
func (def *Definition) StartingTimestamps(version, millis int64) *action.Metadata {
	m := *def.Metadata
	m.Configuration = maps.Clone(m.Configuration)
	m.Configuration[timestampsSinceVersionProperty] = strconv.FormatInt(version, 10)
	m.Configuration[timestampsSinceTimeProperty] = strconv.FormatInt(millis, 10)
	return &m
}

// AssignsRowIDs reports whether new files must be given row ids.
func (def *Definition) AssignsRowIDs() bool {
	return def.Supports(rowTracking) && !def.Enabled(rowTrackingSuspended)
}

// TrackingColumns gives the hidden columns in which a row that moves keeps its
// id and its commit version, or nil if the table does not track rows.
func (def *Definition) TrackingColumns() (fields []arrow.Field) {
	for _, names := range trackingNames {
		name := def.Metadata.Configuration[names.property]
		if name == "" || !def.Enabled(rowTrackingProperty) || !def.AssignsRowIDs() {
			return nil
		}
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true})
	}
	return fields
}

// completeTracking sets and clears the properties that go with the two features.
func (d *Draft) completeTracking() {
	draft := &Definition{Metadata: &action.Metadata{Configuration: d.Properties}}
	if !draft.Enabled(timestampsProperty) {
		delete(d.Properties, timestampsSinceVersionProperty)
		delete(d.Properties, timestampsSinceTimeProperty)
	}
	if !draft.Enabled(rowTrackingProperty) {
		return
	}
	delete(d.Properties, rowTrackingSuspended)
	for _, names := range trackingNames {
		if d.Properties[names.property] == "" {
			d.Properties[names.property] = names.prefix + uuid.NewString()
		}
	}
}

// isOwnProperty reports whether a property is bookkeeping that users cannot change.
func isOwnProperty(key string) bool {
	switch key {
	case maxColumnIDProperty, timestampsSinceVersionProperty, timestampsSinceTimeProperty, trackingNames[0].property, trackingNames[1].property:
		return true
	}
	return false
}
