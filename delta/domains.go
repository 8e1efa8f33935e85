package delta

import "encoding/json"

const clusteringDomain = "delta.clustering"

// domain gives the configuration of a metadata domain, or "".
func (s *Snapshot) domain(name string) string {
	domains := s.state.Domains()
	if s.Version() < 0 {
		domains = s.table.firstDomains
	}
	for _, d := range domains {
		if d.Domain == name {
			return d.Configuration
		}
	}
	return ""
}

// clusteringColumns gives the physical paths that the table is clustered by.
func (s *Snapshot) clusteringColumns() [][]string { return parseClustering(s.domain(clusteringDomain)) }

// clusteringColumns gives those that the table has after the commit.
func (tx *Tx) clusteringColumns() [][]string {
	for _, d := range tx.domains {
		if d.Domain == clusteringDomain {
			return parseClustering(d.Configuration)
		}
	}
	return tx.base.clusteringColumns()
}

// parseClustering reads both forms of a path: Spark stores a list of names, and
// the protocol shows a plain one.
func parseClustering(configuration string) (paths [][]string) {
	var config struct{ ClusteringColumns []json.RawMessage }
	if json.Unmarshal([]byte(configuration), &config) != nil {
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
