// Package lineage serves the lineage of tables and columns in the shape of
// Databricks' lineage-tracking API.
package lineage

import (
	"cmp"
	"net/http"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/server/internal/api"
)

// Routes lists the package's routes.
func Routes() []api.Route {
	const prefix = "/api/2.0/lineage-tracking"
	return []api.Route{
		{Method: http.MethodGet, Pattern: prefix + "/table-lineage", Handle: ofTable},
		{Method: http.MethodGet, Pattern: prefix + "/column-lineage", Handle: ofColumn},
	}
}

type arguments struct {
	Table    string `json:"table_name"`
	Column   string `json:"column_name"`
	WithRuns bool   `json:"include_entity_lineage"`
}

// argumentsOf takes each argument from the body, or else from the query.
func argumentsOf(c *api.Call) (args arguments, err error) {
	if args.WithRuns, err = c.Bool("include_entity_lineage"); err != nil {
		return args, err
	}
	rest, err := c.DecodeFirst(&args)
	if err != nil {
		return args, err
	}
	// Widely copied examples of these calls close their body twice.
	if len(rest) > 0 && string(rest) != "}" {
		return args, api.Invalidf("the body goes on after its JSON value")
	}
	args.Table, args.Column = cmp.Or(args.Table, c.Query("table_name")), cmp.Or(args.Column, c.Query("column_name"))
	if args.Table == "" {
		return args, api.Invalidf("table_name is required")
	}
	return args, nil
}

type tableLineage struct {
	Upstreams   []neighbour `json:"upstreams"`
	Downstreams []neighbour `json:"downstreams"`
}

func ofTable(c *api.Call) (any, error) {
	args, err := argumentsOf(c)
	if err != nil {
		return nil, err
	}
	found, err := c.Session.Lineage(c.Context(), args.Table, "")
	if err != nil {
		return nil, err
	}
	return tableLineage{
		Upstreams:   neighbours(found.Upstreams, source, args.WithRuns),
		Downstreams: neighbours(found.Downstreams, target, args.WithRuns),
	}, nil
}

type columnLineage struct {
	Upstreams   []column `json:"upstream_cols"`
	Downstreams []column `json:"downstream_cols"`
}

func ofColumn(c *api.Call) (any, error) {
	args, err := argumentsOf(c)
	if err != nil {
		return nil, err
	}
	if args.Column == "" {
		return nil, api.Invalidf("column_name is required")
	}
	found, err := c.Session.Lineage(c.Context(), args.Table, args.Column)
	if err != nil {
		return nil, err
	}
	return columnLineage{Upstreams: columns(found.Upstreams, source), Downstreams: columns(found.Downstreams, target)}, nil
}

// An end picks the far side of a link.
type end func(catalog.LineageLink) catalog.LineageNode

func source(link catalog.LineageLink) catalog.LineageNode { return link.Source }
func target(link catalog.LineageLink) catalog.LineageNode { return link.Target }
