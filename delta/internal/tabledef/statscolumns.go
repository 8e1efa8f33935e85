package tabledef

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

const defaultIndexedColumns = 32

// A leaf is a stored column, or a field of one, that is not a struct.
type leaf struct {
	logical  []string // in lower case
	physical []string
}

// StatsColumns gives the physical paths of the leaves that file statistics
// cover. An array, a map, a variant and a user-defined type each count as one leaf.
func (def *Definition) StatsColumns() [][]string {
	leaves := def.leaves()
	if list, listed := def.Metadata.Configuration[statsColumnsProperty]; listed {
		wanted := parsePaths(strings.ToLower(list))
		leaves = slices.DeleteFunc(leaves, func(f leaf) bool { return !slices.ContainsFunc(wanted, f.within) })
	} else {
		n, err := strconv.Atoi(def.Metadata.Configuration[indexedColumnsProperty])
		if err != nil {
			n = defaultIndexedColumns
		}
		if n >= 0 {
			leaves = leaves[:min(n, len(leaves))]
		}
	}
	paths := make([][]string, len(leaves))
	for i, f := range leaves {
		paths[i] = f.physical
	}
	return paths
}

func (def *Definition) checkStatsColumns() error {
	leaves := def.leaves()
	for _, path := range parsePaths(strings.ToLower(def.Metadata.Configuration[statsColumnsProperty])) {
		if !slices.ContainsFunc(leaves, func(f leaf) bool { return f.within(path) }) {
			return fmt.Errorf("property %s: %q is not a column of the data files", statsColumnsProperty, strings.Join(path, "."))
		}
	}
	return nil
}

func (f leaf) within(path []string) bool {
	return len(path) <= len(f.logical) && slices.Equal(path, f.logical[:len(path)])
}

func (def *Definition) leaves() (leaves []leaf) {
	var visit func(parent leaf, f types.Field, stored arrow.Field)
	visit = func(parent leaf, f types.Field, stored arrow.Field) {
		here := leaf{append(slices.Clip(parent.logical), strings.ToLower(f.Name)), append(slices.Clip(parent.physical), stored.Name)}
		if f.Type.Name != types.Struct || f.IsUserType() {
			leaves = append(leaves, here)
			return
		}
		for i, part := range f.Type.Fields {
			visit(here, part, stored.Type.(*arrow.StructType).Field(i))
		}
	}
	for _, i := range def.Stored {
		visit(leaf{}, def.Fields[i], def.Physical.Field(i))
	}
	return leaves
}
