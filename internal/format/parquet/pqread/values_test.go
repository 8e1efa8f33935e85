//go:build amd64 && !purego

package pqread

import "testing"

// The other tests run the assembly where the processor has it. Both must give the rows that were written.
func TestRandomReadsWithoutAssembly(t *testing.T) {
	defer func(had bool) { hasVectors = had }(hasVectors)
	hasVectors = false
	TestRandomFilesReadBack(t)
	checkRandomSelections(t, 80)
}
