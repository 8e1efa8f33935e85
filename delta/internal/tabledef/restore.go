package tabledef

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/levee/levee/internal/types"
)

// Restored returns an earlier definition with what must never go back: the
// protocol, the marks above which column ids and identity values are unused, the
// names of the row tracking columns, and whether commits carry their time.
func (def *Definition) Restored(earlier *Definition) (*Definition, error) {
	metadata, now := *earlier.Metadata, def.Metadata.Configuration
	properties := map[string]string{}
	maps.Copy(properties, metadata.Configuration)
	for _, key := range []string{timestampsProperty, timestampsSinceVersionProperty, timestampsSinceTimeProperty} {
		if delete(properties, key); now[key] != "" {
			properties[key] = now[key]
		}
	}
	for _, names := range trackingNames {
		if properties[names.property] == "" && now[names.property] != "" {
			properties[names.property] = now[names.property]
		}
	}
	lastID, _ := strconv.ParseInt(now[maxColumnIDProperty], 10, 64)
	if then, _ := strconv.ParseInt(properties[maxColumnIDProperty], 10, 64); lastID > then {
		properties[maxColumnIDProperty] = now[maxColumnIDProperty]
	}
	metadata.Configuration = properties
	if fields, raised := def.raiseIdentityMarks(earlier); raised {
		metadata.SchemaString = fields.JSON()
	}
	had := slices.DeleteFunc(slices.Clone(Features), func(f Feature) bool { return !earlier.Supports(f.Name) || def.Supports(f.Name) })
	restored, err := New(upgrade(def.Protocol, had), &metadata)
	if err != nil {
		return nil, err
	}
	if restored.isPartitionedAndClustered() && !def.isPartitionedAndClustered() {
		return nil, errors.New("that version is partitioned, which a table that has been clustered cannot be again; " +
			"take its rows with CREATE OR REPLACE TABLE … AS SELECT … VERSION AS OF")
	}
	return restored, restored.CheckWritable()
}

func (def *Definition) raiseIdentityMarks(earlier *Definition) (fields types.Fields, raised bool) {
	fields = earlier.Fields.Clone()
	for i, f := range fields {
		step, isIdentity := f.Metadata.Int(types.IdentityStepKey)
		same := def.Physical.FieldIndices(earlier.Physical.Field(i).Name)
		if !isIdentity || len(same) == 0 {
			continue
		}
		now, used := def.Fields[same[0]].Metadata.Int(types.IdentityMarkKey)
		then, wasUsed := f.Metadata.Int(types.IdentityMarkKey)
		if used && (!wasUsed || step > 0 && now > then || step < 0 && now < then) {
			fields[i].Metadata, raised = f.Metadata.With(types.IdentityMarkKey, now), true
		}
	}
	return fields, raised
}
