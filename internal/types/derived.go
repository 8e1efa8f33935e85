package types

import "strings"

const (
	// DerivedPrefix starts the table property of a column into which a load has put text
	// of other columns. The column's stored name ends the key, and the value lists the
	// stored names of the others, with commas between them. A mask on one of those covers it.
	DerivedPrefix = "levee.derived."
	// AnyColumn in such a list stands for every column.
	AnyColumn = "*"
	// FileColumnKey, in a column's metadata, marks the one in which loads name each row's file.
	FileColumnKey = "levee.fileColumn"
)

// Derivations reads the properties that start with DerivedPrefix.
func Derivations(properties map[string]string) map[string][]string {
	derived := map[string][]string{}
	for key, list := range properties {
		if column, ok := strings.CutPrefix(key, DerivedPrefix); ok {
			for source := range strings.SplitSeq(list, ",") {
				derived[column] = append(derived[column], strings.TrimSpace(source))
			}
		}
	}
	return derived
}
