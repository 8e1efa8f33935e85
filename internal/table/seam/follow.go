package seam

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Followed describes the step of a follower that a commit is made from.
type Followed struct {
	// Name is the follower's, and Run identifies its loop.
	Name, Run string
	// Source is what the Trace of the step's rows leads to, and Columns are theirs.
	Source  any
	Columns []string
}

// MaxJobName is the length in bytes of the longest name that lineage keeps for a job or a follower.
const MaxJobName = 255

// IsJobName reports whether lineage can keep a name, and show it.
func IsJobName(name string) bool {
	return name != "" && len(name) <= MaxJobName && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}
