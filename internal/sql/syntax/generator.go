package syntax

import (
	"slices"
	"strings"
)

// IsGenerator reports whether a function gives rows rather than a value.
func IsGenerator(function string) bool {
	return function == "stack" || slices.Contains([]string{"explode", "posexplode", "inline"}, strings.TrimSuffix(function, "_outer"))
}

// IsExplode reports whether n is a plain call that makes rows of one array or map.
func (n *Node) IsExplode() bool {
	return n.Kind == Call && IsGenerator(n.Text) && n.Text != "stack" && len(n.Args) == 1 && n.clause() == ""
}
