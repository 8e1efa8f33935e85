package pqread

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/levee/levee/internal/format/logical"
)

// applySparkSchema marks the intervals, which Spark stores as bare integers.
func applySparkSchema(root *node, text string) {
	var tree any
	if strings.Contains(text, `"interval `) && json.Unmarshal([]byte(text), &tree) == nil {
		root.applySparkType(tree)
	}
}

func (n *node) applySparkType(tree any) {
	parts, _ := tree.(map[string]any)
	switch name, _ := tree.(string); {
	case n.shape == listShape:
		n.children[0].applySparkType(parts["elementType"])
	case n.shape == mapShape:
		n.children[0].children[0].applySparkType(parts["keyType"])
		n.children[0].children[1].applySparkType(parts["valueType"])
	case n.shape == structShape:
		fields, _ := parts["fields"].([]any)
		for i, child := range n.children[:min(len(fields), len(n.children))] {
			if field, _ := fields[i].(map[string]any); field["name"] == child.Name {
				child.applySparkType(field["type"])
			}
		}
	case n.stored.kind != intKind:
	case strings.HasPrefix(name, "interval year"), strings.HasPrefix(name, "interval month"):
		n.stored.means = logical.Type{Kind: logical.Months}
	case strings.HasPrefix(name, "interval "):
		n.stored.means = logical.Type{Kind: logical.Duration, Unit: time.Microsecond}
	}
}
