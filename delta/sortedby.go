package delta

import "encoding/json"

// sparkCubeColumnsTag is cubeColumnsTag as Spark and Databricks spell it.
const sparkCubeColumnsTag = "ZCUBE_ZORDER_BY"

// SortedBy gives the dotted paths by which an OPTIMIZE ordered the file's rows, as
// they were spelt then, if the log says.
func (f File) SortedBy() (paths []string) {
	for _, tag := range []string{cubeColumnsTag, sparkCubeColumnsTag} {
		if json.Unmarshal([]byte(f.add.Tags[tag]), &paths) == nil {
			return paths
		}
	}
	return nil
}
