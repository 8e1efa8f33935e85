package tabledef

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The table properties that more than one package needs.
const (
	AppendOnlyProperty = "delta.appendOnly"
	ChangeFeedProperty = "delta.enableChangeDataFeed"
	MappingProperty    = "delta.columnMapping.mode"
	ConstraintPrefix   = "delta.constraints."
)

const (
	maxColumnIDProperty        = "delta.columnMapping.maxColumnId"
	checkpointIntervalProperty = "delta.checkpointInterval"
	checkpointPolicyProperty   = "delta.checkpointPolicy"
	tombstoneRetentionProperty = "delta.deletedFileRetentionDuration"
	logRetentionProperty       = "delta.logRetentionDuration"
	txnRetentionProperty       = "delta.setTransactionRetentionDuration"
	indexedColumnsProperty     = "delta.dataSkippingNumIndexedCols"
	statsColumnsProperty       = "delta.dataSkippingStatsColumns"
	targetFileSizeProperty     = "delta.targetFileSize"
	vectorsProperty            = "delta.enableDeletionVectors"
	isolationProperty          = "delta.isolationLevel"
	wideningProperty           = "delta.enableTypeWidening"
	codecProperty              = "delta.parquet.compression.codec"
)

// A speller checks a property's value, and gives the spelling that is stored.
// Other engines know no other, and may silently use their default in its place.
type speller func(value string) (string, error)

var boolean, off = oneOf("true", "false"), oneOf("false")

// settable holds the "delta." properties that users may set.
var settable = map[string]speller{
	AppendOnlyProperty:                    boolean,
	ChangeFeedProperty:                    boolean,
	MappingProperty:                       oneOf(MappingNone, MappingName, MappingID),
	checkpointIntervalProperty:            atLeast(1),
	checkpointPolicyProperty:              oneOf("classic", "v2"),
	tombstoneRetentionProperty:            spellInterval,
	logRetentionProperty:                  spellInterval,
	txnRetentionProperty:                  spellInterval,
	indexedColumnsProperty:                atLeast(-1),
	statsColumnsProperty:                  func(list string) (string, error) { return list, nil }, // Define checks it against the columns
	targetFileSizeProperty:                spellSize,
	codecProperty:                         oneOf(codecs...),
	"delta.enableExpiredLogCleanup":       boolean,
	"delta.checkpoint.writeStatsAsStruct": boolean,
	"delta.checkpoint.writeStatsAsJson":   boolean,
	wideningProperty:                      boolean,
	vectorsProperty:                       boolean,
	timestampsProperty:                    boolean,
	rowTrackingProperty:                   boolean,
	isolationProperty:                     oneOf("Serializable", "WriteSerializable"),

	// These tune other engines, and bind no writer.
	autoOptimizeProperty:                                 boolean,
	"delta.autoOptimize.optimizeWrite":                   boolean,
	autoCompactProperty:                                  oneOf("true", "false", "auto", "legacy"),
	"delta.tuneFileSizesForRewrites":                     boolean,
	"delta.randomizeFilePrefixes":                        boolean,
	"delta.randomPrefixLength":                           atLeast(1),
	"delta.dataSkippingStringPrefixLength":               atLeast(0),
	"delta.enableFullRetentionRollback":                  boolean,
	"delta.parquet.format.version":                       oneOf("1.0.0", "2.12.0"),
	"delta.checkpointRetentionDuration":                  spellInterval,
	"delta.sampleRetentionDuration":                      spellInterval,
	"delta.dropFeatureTruncateHistory.retentionDuration": spellInterval,

	// These would ask for work that Levee does not do.
	"delta.compatibility.symlinkFormatManifest.enabled": off,
	"delta.enableIcebergCompatV1":                       off,
	"delta.enableIcebergCompatV2":                       off,
	"delta.enableIcebergCompatV3":                       off,
	"delta.enableVariantShredding":                      off,
}

var codecs = []string{"snappy", "zstd", "gzip", "uncompressed"}

// ErrUnknownProperty refuses a "delta." property whose meaning is not known here.
var ErrUnknownProperty = errors.New("not one that Levee can set")

// checkProperty returns a user's property as it is stored.
func checkProperty(key, value string) (name, spelled string, err error) {
	name = propertyName(key)
	spell, known := settable[name]
	switch {
	case name == "":
		return "", "", errors.New("a property has no name")
	case !strings.HasPrefix(strings.ToLower(name), "delta."):
		return name, value, nil
	case strings.HasPrefix(strings.ToLower(name), ConstraintPrefix):
		return "", "", fmt.Errorf("property %q is a CHECK constraint, and must be added as one", name)
	case !known:
		return "", "", fmt.Errorf("property %q is %w", name, ErrUnknownProperty)
	}
	if spelled, err = spell(value); err != nil {
		return "", "", fmt.Errorf("property %s = %q: %w", name, value, err)
	}
	return name, spelled, nil
}

// propertyName gives a known property its proper case.
func propertyName(key string) string {
	for known := range settable {
		if strings.EqualFold(known, key) {
			return known
		}
	}
	return key
}

func oneOf(values ...string) speller {
	return func(value string) (string, error) {
		if i := slices.IndexFunc(values, func(v string) bool { return strings.EqualFold(v, value) }); i >= 0 {
			return values[i], nil
		}
		return "", errors.New("it must be one of " + strings.Join(values, ", "))
	}
}

func atLeast(least int64) speller {
	return func(value string) (string, error) {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || n < least {
			return "", fmt.Errorf("it must be a whole number of at least %d", least)
		}
		return strconv.FormatInt(n, 10), nil
	}
}

func spellSize(text string) (string, error) {
	_, err := parseSize(text)
	return strings.ToLower(strings.TrimSpace(text)), err
}

// spellInterval gives the one form that delta-rs reads too: "interval", a number and a unit.
func spellInterval(text string) (string, error) {
	total, err := parseInterval(text)
	if err != nil {
		return "", err
	}
	if words := intervalWords(text); len(words) == 2 {
		return "interval " + strings.Join(words, " "), nil
	}
	largest := "nanosecond"
	for name, unit := range intervalUnits {
		if total%unit == 0 && unit > intervalUnits[largest] {
			largest = name
		}
	}
	return fmt.Sprintf("interval %d %ss", total/intervalUnits[largest], largest), nil
}

func intervalWords(text string) []string {
	return strings.Fields(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval "))
}

var intervalUnits = map[string]time.Duration{
	"nanosecond": time.Nanosecond, "microsecond": time.Microsecond, "millisecond": time.Millisecond,
	"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour,
}

// parseInterval saturates at the longest Duration, about 290 years.
func parseInterval(text string) (time.Duration, error) {
	errForm := errors.New(`it must be like "interval 7 days", in weeks or a smaller unit`)
	words := intervalWords(text)
	if len(words) == 0 || len(words)%2 != 0 {
		return 0, errForm
	}
	var total time.Duration
	for pair := range slices.Chunk(words, 2) {
		n, err := strconv.ParseUint(pair[0], 10, 63)
		unit, known := intervalUnits[strings.TrimSuffix(pair[1], "s")]
		if err != nil || !known {
			return 0, errForm
		}
		total += unit * min(time.Duration(n), (math.MaxInt64-total)/unit)
	}
	return total, nil
}

func parseSize(text string) (int64, error) {
	digits, shift := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "b"), 0
	if i := strings.IndexAny(digits, "kmg"); i >= 0 && i == len(digits)-1 {
		digits, shift = digits[:i], 10*(1+strings.IndexByte("kmg", digits[i]))
	}
	n, err := strconv.ParseInt(digits, 10, 64-shift)
	if err != nil || n <= 0 {
		return 0, errors.New(`it must be a size in bytes, or like "128mb"`)
	}
	return n << shift, nil
}

// Enabled reports whether a property is true.
func (def *Definition) Enabled(property string) bool {
	return strings.EqualFold(def.Metadata.Configuration[property], "true")
}

// WritesVectors reports whether rows may be deleted by deletion vectors.
func (def *Definition) WritesVectors() bool {
	return def.Enabled(vectorsProperty) && def.Supports(deletionVectors)
}

// WriteSerializable reports whether the table lets a blind append pass a
// concurrent operation that would have read its rows.
func (def *Definition) WriteSerializable() bool {
	return strings.EqualFold(def.Metadata.Configuration[isolationProperty], "WriteSerializable")
}

// CheckpointInterval is the number of commits between checkpoints, if the table says.
func (def *Definition) CheckpointInterval() (int64, bool) {
	n, err := strconv.ParseInt(def.Metadata.Configuration[checkpointIntervalProperty], 10, 64)
	return n, err == nil && n > 0
}

// TombstoneRetention is how long a removed file must stay.
func (def *Definition) TombstoneRetention() (time.Duration, error) {
	return def.retention(tombstoneRetentionProperty, 7*24*time.Hour)
}

// TxnRetention is how long an application's version is kept.
func (def *Definition) TxnRetention() (time.Duration, error) {
	return def.retention(txnRetentionProperty, Forever)
}

// Forever is the retention of what never expires.
const Forever time.Duration = -1

// retention never falls back from a value that it cannot read, as that could
// delete what the table's owner meant to keep.
func (def *Definition) retention(property string, unset time.Duration) (time.Duration, error) {
	text, ok := def.Metadata.Configuration[property]
	if !ok {
		return unset, nil
	}
	d, err := parseInterval(text)
	if err != nil {
		return 0, fmt.Errorf("property %s = %q: %w", property, text, err)
	}
	return d, nil
}

// TargetFileSize is the size at which a data file is closed.
func (def *Definition) TargetFileSize() int64 {
	if size, err := parseSize(def.Metadata.Configuration[targetFileSizeProperty]); err == nil {
		return size
	}
	return 128 << 20
}

// Codec is the compression of new data files.
func (def *Definition) Codec() string {
	if codec := strings.ToLower(def.Metadata.Configuration[codecProperty]); slices.Contains(codecs, codec) {
		return codec
	}
	return codecs[0]
}

// The second is the older, and counts only without the first.
const autoCompactProperty, autoOptimizeProperty = "delta.autoOptimize.autoCompact", "delta.autoOptimize"

// AutoCompact reports whether small files are to be merged after a write, if the table says.
func (def *Definition) AutoCompact() (on, set bool) {
	value, set := def.Metadata.Configuration[autoCompactProperty]
	if !set {
		value, set = def.Metadata.Configuration[autoOptimizeProperty]
	}
	return slices.Contains([]string{"true", "auto", "legacy"}, strings.ToLower(value)), set
}
