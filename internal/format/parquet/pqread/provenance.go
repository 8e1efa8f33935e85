package pqread

import (
	"slices"
	"time"
)

// CreatedBy names the program that wrote the file.
func (f *File) CreatedBy() string { return f.footer.CreatedBy }

// HasDoubtfulTimes reports whether only its values tell if the file can be read:
// it has timestamps in nanoseconds, or in Spark's legacy calendar outside UTC.
func (f *File) HasDoubtfulTimes() bool {
	return slices.ContainsFunc(f.leaves, func(leaf *node) bool {
		t := leaf.stored
		return t.kind == timestampKind && (t.unit == time.Nanosecond || f.calendarOf(t) == hybridInZone)
	})
}
