package copyinto

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/types"
)

// checkDefinition refuses a table that is not the one that want describes.
func checkDefinition(snap *delta.Snapshot, want *LoadOptions) error {
	if want.Schema != nil {
		have := snap.Schema()
		if name, _ := fileColumnOf(have); types.FieldIndex(want.Schema.Fields(), name) < 0 {
			have = withoutFileColumn(have)
		}
		if err := checkColumns(have, want.Schema, want.MergeSchema); err != nil {
			return fmt.Errorf("the table exists and contradicts the given schema: %w", err)
		}
	}
	have := snap.PartitionColumns()
	switch {
	case len(want.PartitionBy) == 0 || slices.EqualFunc(have, want.PartitionBy, strings.EqualFold):
		return nil
	case len(have) == 0:
		return fmt.Errorf("the table exists without partitions, and cannot be partitioned by %q", want.PartitionBy)
	default:
		return fmt.Errorf("the table exists and is partitioned by %q, not by %q", have, want.PartitionBy)
	}
}

// checkColumns wants the same columns in the same order, since a file without
// a header is read by position. The table may be the stricter about nulls,
// and one that is evolving may have more columns or fewer.
func checkColumns(have, want *arrow.Schema, evolving bool) error {
	for i := range min(have.NumFields(), want.NumFields()) {
		h, w := have.Field(i), want.Field(i)
		haveType, wantType := types.TypeName(h.Type), types.TypeName(w.Type)
		switch {
		case !strings.EqualFold(h.Name, w.Name):
			return fmt.Errorf("column %d is %q, not %q", i+1, h.Name, w.Name)
		case !strings.EqualFold(haveType, wantType):
			return fmt.Errorf("column %q is %s, not %s", h.Name, haveType, wantType)
		case h.Nullable && !w.Nullable:
			return fmt.Errorf("column %q allows nulls", h.Name)
		}
	}
	switch n := have.NumFields(); {
	case evolving:
	case n < want.NumFields():
		return fmt.Errorf("it has no column %q", want.Field(n).Name)
	case n > want.NumFields():
		return fmt.Errorf("it also has a column %q", have.Field(want.NumFields()).Name)
	}
	return nil
}

// propertyNotices names the wanted properties that an existing table does not have.
func propertyNotices(snap *delta.Snapshot, want map[string]string) []string {
	var notices []string
	have := snap.Properties()
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if have[key] != want[key] {
			notices = append(notices, fmt.Sprintf("the table exists, so its property %q was not set to %q", key, want[key]))
		}
	}
	return notices
}

const (
	mappingProperty = "delta.columnMapping.mode"
	mappingNotice   = "a column name has a space or one of ,;{}()= so the table uses column mapping, which some engines cannot read; " +
		"rename the column in the source to avoid it"
)

// mappingNotices tells of column mapping that a new table got without being asked.
func mappingNotices(snap *delta.Snapshot, asked map[string]string) []string {
	isProperty := func(key string) bool { return strings.EqualFold(key, mappingProperty) }
	if snap.Properties()[mappingProperty] == "" || slices.ContainsFunc(slices.Collect(maps.Keys(asked)), isProperty) {
		return nil
	}
	return []string{mappingNotice}
}
