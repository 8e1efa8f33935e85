package tabledef

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/types"
)

// The features that code asks about by name.
const (
	ColumnMapping     = "columnMapping"
	V2Checkpoint      = "v2Checkpoint"
	InCommitTimestamp = "inCommitTimestamp"
	Clustering        = "clustering"

	domainMetadata   = "domainMetadata"
	wideningPreview  = "typeWidening-preview"
	variantPreview   = "variantType-preview"
	checkConstraints = "checkConstraints"
	columnDefaults   = "allowColumnDefaults"
	deletionVectors  = "deletionVectors"
	rowTracking      = "rowTracking"
)

// Support says how far Levee goes with a feature.
type Support int

// The levels of support.
const (
	No Support = iota
	Yes
)

// A Feature is a table feature of the Delta protocol.
type Feature struct {
	Name string
	// Readers must know the feature too, and not only writers.
	Readers bool
	// Reads and Writes are what Levee does with a table that has it.
	Reads  bool
	Writes Support

	// writerVersion implied the feature before protocols listed them, if not 0.
	writerVersion int32
	// used reports whether the table's metadata needs the feature.
	used func(*Definition) bool
}

// Features is all that Levee knows. A table with any other is refused by name.
var Features = []Feature{
	{Name: "appendOnly", Reads: true, Writes: Yes, writerVersion: 2, used: enabledBy(AppendOnlyProperty)},
	{Name: "invariants", Reads: true, Writes: Yes, writerVersion: 2, used: anyField(isInvariant)},
	{Name: checkConstraints, Reads: true, Writes: Yes, writerVersion: 3, used: hasConstraints},
	{Name: "changeDataFeed", Reads: true, Writes: Yes, writerVersion: 4, used: enabledBy(ChangeFeedProperty)},
	{Name: "generatedColumns", Reads: true, Writes: Yes, writerVersion: 4, used: annotatedWith(types.GenerationKey)},
	{Name: ColumnMapping, Readers: true, Reads: true, Writes: Yes, writerVersion: 5, used: mapsColumns},
	{Name: "identityColumns", Reads: true, Writes: Yes, writerVersion: 6, used: annotatedWith(types.IdentityStartKey)},
	{Name: "timestampNtz", Readers: true, Reads: true, Writes: Yes, used: hasType("timestamp_ntz")},
	{Name: "variantType", Readers: true, Reads: true, Writes: Yes, used: wantsVariants},
	{Name: variantPreview, Readers: true, Reads: true, Writes: Yes},
	{Name: "variantShredding", Readers: true},
	{Name: V2Checkpoint, Readers: true, Reads: true, Writes: Yes, used: wantsV2Checkpoints},
	{Name: deletionVectors, Readers: true, Reads: true, Writes: Yes, used: enabledBy(vectorsProperty)},
	{Name: "typeWidening", Readers: true, Reads: true, Writes: Yes, used: wantsWidening},
	{Name: wideningPreview, Readers: true, Reads: true, Writes: Yes},
	{Name: "vacuumProtocolCheck", Readers: true, Reads: true, Writes: Yes},
	{Name: domainMetadata, Reads: true, Writes: Yes, used: enabledBy(rowTrackingProperty)},
	{Name: InCommitTimestamp, Reads: true, Writes: Yes, used: enabledBy(timestampsProperty)},
	{Name: rowTracking, Reads: true, Writes: Yes, used: enabledBy(rowTrackingProperty)},
	{Name: Clustering, Reads: true, Writes: Yes},
	{Name: columnDefaults, Reads: true, Writes: Yes, used: annotatedWith(types.DefaultKey)},
	{Name: "icebergCompatV1", Reads: true},
	{Name: "icebergCompatV2", Reads: true},
	{Name: "catalogManaged", Readers: true},
}

func enabledBy(property string) func(*Definition) bool {
	return func(def *Definition) bool { return def.Enabled(property) }
}

func anyField(match func(types.Place) bool) func(*Definition) bool {
	return func(def *Definition) bool { return slices.ContainsFunc(def.Fields.Walk(), match) }
}

func annotatedWith(key string) func(*Definition) bool {
	return anyField(func(f types.Place) bool { return f.Metadata[key] != nil })
}

func hasType(name string) func(*Definition) bool {
	return anyField(func(f types.Place) bool { return f.Type.Name == name })
}

func hasConstraints(def *Definition) bool {
	for key := range def.Metadata.Configuration {
		if _, ok := constraintName(key); ok {
			return true
		}
	}
	return false
}

// isInvariant counts NOT NULL too, as Spark does.
func isInvariant(f types.Place) bool {
	return f.Named && !f.Nullable || f.Metadata[types.InvariantKey] != nil
}

func wantsWidening(def *Definition) bool {
	return def.Enabled(wideningProperty) && !slices.Contains(def.Protocol.WriterFeatures, wideningPreview)
}

func wantsVariants(def *Definition) bool {
	return hasType(types.Variant)(def) && !slices.Contains(def.Protocol.WriterFeatures, variantPreview)
}

func mapsColumns(def *Definition) bool { return def.mappingMode() != MappingNone }

func wantsV2Checkpoints(def *Definition) bool {
	return strings.EqualFold(def.Metadata.Configuration[checkpointPolicyProperty], "v2")
}

func findFeature(name string) (Feature, bool) {
	if i := slices.IndexFunc(Features, func(f Feature) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return Features[i], true
	}
	return Feature{}, false
}

// An UnsupportedError names what a table needs and Levee lacks. It matches
// errors.ErrUnsupported.
type UnsupportedError struct {
	Feature string
	// Write is set if only writing needs it.
	Write bool
}

func (e *UnsupportedError) Error() string {
	verb := "read"
	if e.Write {
		verb = "write"
	}
	return fmt.Sprintf("Levee cannot %s a table with %s", verb, e.Feature)
}

func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }

func checkReadable(p *action.Protocol) error {
	if p.MinReaderVersion < 1 || p.MinReaderVersion > listingReader {
		return &UnsupportedError{Feature: fmt.Sprintf("reader version %d", p.MinReaderVersion)}
	}
	for _, name := range p.ReaderFeatures {
		if f, _ := findFeature(name); !f.Reads {
			return &UnsupportedError{Feature: fmt.Sprintf("the feature %q", name)}
		}
	}
	return nil
}

// CheckWritable refuses a table whose rules for writers Levee cannot keep.
func (def *Definition) CheckWritable() error {
	if version := def.Protocol.MinWriterVersion; version < 1 || version > listingWriter {
		return &UnsupportedError{fmt.Sprintf("writer version %d", version), true}
	}
	for _, name := range writerFeatures(def.Protocol) {
		if f, _ := findFeature(name); f.Writes == No {
			return &UnsupportedError{fmt.Sprintf("the feature %q", name), true}
		}
	}
	return nil
}
