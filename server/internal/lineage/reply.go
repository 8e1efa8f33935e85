package lineage

import (
	"strings"

	"github.com/levee/levee/catalog"
)

// A neighbour is a table, a view or a path with the runs that link it, or runs
// alone, which read or wrote without another table.
type neighbour struct {
	Table   *tableInfo  `json:"tableInfo,omitempty"`
	File    *fileInfo   `json:"fileInfo,omitempty"`
	Queries []queryInfo `json:"queryInfos,omitempty"`
	Jobs    []jobInfo   `json:"jobInfos,omitempty"`
}

type tableInfo struct {
	Name    string `json:"name,omitempty"`
	Catalog string `json:"catalog_name,omitempty"`
	Schema  string `json:"schema_name,omitempty"`
	Type    string `json:"table_type"`
	Dropped bool   `json:"dropped,omitempty"`
}

type fileInfo struct {
	Path string `json:"path"`
}

type queryInfo struct {
	Workspace int    `json:"workspace_id"` // zero, as Levee has no workspaces
	ID        string `json:"query_id"`
}

type jobInfo struct {
	Workspace int    `json:"workspace_id"`
	Name      string `json:"job_name"`
	Run       string `json:"run_id"`
}

type column struct {
	Name    string `json:"name,omitempty"`
	Catalog string `json:"catalog_name,omitempty"`
	Schema  string `json:"schema_name,omitempty"`
	Table   string `json:"table_name,omitempty"`
	Type    string `json:"table_type"`
	Path    string `json:"path,omitempty"`
	Dropped bool   `json:"dropped,omitempty"`
}

// infoOf gives a path or a hidden node its type alone.
func infoOf(node catalog.LineageNode) *tableInfo {
	info := &tableInfo{Type: string(node.Kind), Dropped: node.Dropped}
	if node.Kind == catalog.LineageView {
		info.Type = "PERSISTED_VIEW"
	}
	if parts := strings.SplitN(node.Name, ".", 3); len(parts) == 3 {
		info.Catalog, info.Schema, info.Name = parts[0], parts[1], parts[2]
	}
	return info
}

func neighbours(links []catalog.LineageLink, far end, withRuns bool) []neighbour {
	all := []neighbour{}
	for _, link := range links {
		var n neighbour
		switch node := far(link); node.Kind {
		case "":
			if !withRuns {
				continue
			}
		case catalog.LineagePath:
			n.File = &fileInfo{Path: node.Location.URL()}
		default:
			n.Table = infoOf(node)
		}
		if withRuns {
			n.addRuns(link.Runs)
		}
		all = append(all, n)
	}
	return all
}

func (n *neighbour) addRuns(runs []catalog.LineageRun) {
	for _, run := range runs {
		if run.Job == "" {
			n.Queries = append(n.Queries, queryInfo{ID: run.ID})
		} else {
			n.Jobs = append(n.Jobs, jobInfo{Name: run.Job, Run: run.ID})
		}
	}
}

func columns(links []catalog.LineageLink, far end) []column {
	all := []column{}
	for _, link := range links {
		node := far(link)
		if node.Kind == "" {
			continue
		}
		info := infoOf(node)
		c := column{Name: node.Column, Catalog: info.Catalog, Schema: info.Schema, Table: info.Name, Type: info.Type, Dropped: info.Dropped}
		if !node.Location.IsZero() {
			c.Path = node.Location.URL()
		}
		all = append(all, c)
	}
	return all
}
