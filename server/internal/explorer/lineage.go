package explorer

import (
	"time"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/server/internal/api"
)

// A step is what the public lineage routes give, with the ids that tell a dropped
// table from its successor, and who made each link and when.
type step struct {
	Node       node   `json:"node"`
	Upstream   []link `json:"upstream"`
	Downstream []link `json:"downstream"`
}

type node struct {
	Kind catalog.LineageKind `json:"kind"`
	ID   string              `json:"id,omitempty"`
	// Name is a full name, or a path.
	Name    string `json:"name,omitempty"`
	Column  string `json:"column,omitempty"`
	Dropped bool   `json:"dropped,omitempty"`
}

// A link is its far end, and its latest runs.
type link struct {
	node
	Runs []run `json:"runs"`
}

type run struct {
	Principal credentials.Principal `json:"principal"`
	Time      time.Time             `json:"time"`
	Job       string                `json:"job,omitempty"`
	Statement string                `json:"statement,omitempty"`
}

const runsPerLink = 5

func lineage(c *api.Call) (any, error) {
	found, err := c.Session.Lineage(c.Context(), c.Query("name"), c.Query("column"))
	if err != nil {
		return nil, err
	}
	return step{
		Node:       nodeOf(found.Node),
		Upstream:   each(found.Upstreams, func(l catalog.LineageLink) link { return linkTo(l.Source, l.Runs) }),
		Downstream: each(found.Downstreams, func(l catalog.LineageLink) link { return linkTo(l.Target, l.Runs) }),
	}, nil
}

func nodeOf(n catalog.LineageNode) node {
	if n.Kind == catalog.LineagePath {
		n.Name = n.Location.String()
	}
	return node{n.Kind, n.ID, n.Name, n.Column, n.Dropped}
}

func linkTo(end catalog.LineageNode, runs []catalog.LineageRun) link {
	return link{nodeOf(end), each(runs[:min(len(runs), runsPerLink)], func(r catalog.LineageRun) run {
		return run{r.Principal, r.Time, r.Job, r.Statement}
	})}
}
