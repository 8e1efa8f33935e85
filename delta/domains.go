package delta

import "encoding/json"

const clusteringDomain = "delta.clustering"

// domain gives the configuration of a metadata domain, or "".
func (s *Snapshot) domain(name string) string {
	for _, d := range s.state.Domains() {
		if d.Domain == name {
			return d.Configuration
		}
	}
	return ""
}

// clusteringColumns gives the physical paths that the table is clustered by.
// Spark stores each as a list of names, and the protocol shows plain ones.
func (s *Snapshot) clusteringColumns() (paths [][]string) {
	var config struct{ ClusteringColumns []json.RawMessage }
	if json.Unmarshal([]byte(s.domain(clusteringDomain)), &config) != nil {
		return nil
	}
	for _, raw := range config.ClusteringColumns {
		path := make([]string, 1)
		if json.Unmarshal(raw, &path[0]) == nil || json.Unmarshal(raw, &path) == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
