// Package unity answers the open Unity Catalog REST API, which Spark's connector
// and Polars speak. docs/spark.md lists the routes, and what they leave out.
//
// Handlers call only the methods that a session has from catalog.Client. Those
// take a name as a name, where the session's own take one with a slash for a path.
package unity

import (
	"errors"
	"net/http"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/server/internal/api"
)

const prefix = "/api/2.1/unity-catalog"

type handler = func(*api.Call) (any, error)

// Routes lists every path of the specification.
func Routes() []api.Route {
	var routes []api.Route
	add := func(handle handler, patterns ...string) {
		for _, pattern := range patterns {
			method, path, _ := strings.Cut(pattern, " ")
			routes = append(routes, api.Route{Method: method, Pattern: prefix + path, Handle: handle})
		}
	}
	for _, r := range []*resource{catalogs, schemas, tables, functions, storageCredentials, locations} {
		add(r.list, "GET "+r.path)
		add(r.create, "POST "+r.path)
		add(r.get, "GET "+r.path+"/{name}")
		add(r.drop, "DELETE "+r.path+"/{name}")
		if r.updatable {
			add(r.update, "PATCH "+r.path+"/{name}")
		}
	}
	add(getPermissions, "GET /permissions/{type}/{name}")
	add(updatePermissions, "PATCH /permissions/{type}/{name}")
	add(vendTable, "POST /temporary-table-credentials")
	add(vendPath, "POST /temporary-path-credentials")
	add(summarizeMetastore, "GET /metastore_summary")

	add(lacking("volumes"), "GET /volumes", "POST /volumes", "GET /volumes/{name}", "PATCH /volumes/{name}",
		"DELETE /volumes/{name}", "POST /temporary-volume-credentials")
	add(lacking("models"), "GET /models", "POST /models", "GET /models/{name}", "PATCH /models/{name}", "DELETE /models/{name}",
		"POST /models/versions", "GET /models/{name}/versions", "GET /models/{name}/versions/{version}",
		"PATCH /models/{name}/versions/{version}", "DELETE /models/{name}/versions/{version}",
		"PATCH /models/{name}/versions/{version}/finalize", "POST /temporary-model-version-credentials")
	add(lacking("catalog-managed commits"), "GET /delta/preview/commits", "POST /delta/preview/commits")
	add(refuseStaging, "POST /staging-tables")
	return routes
}

func lacking(what string) handler {
	return func(*api.Call) (any, error) { return nil, unimplemented(what) }
}

func unimplemented(what string) error {
	return api.Errorf(http.StatusNotImplemented, "UNIMPLEMENTED", "Levee does not implement %s", what)
}

// refuseStaging does not answer 501, which Spark would retry and then not show.
func refuseStaging(*api.Call) (any, error) {
	return nil, api.Errorf(http.StatusBadRequest, "UNIMPLEMENTED",
		"Levee does not implement catalog-managed commits: give the table a LOCATION, or create it in Levee and then write to it")
}

// Clients branch on these codes, which are narrower than those of [api.ErrorOf].
var (
	notFoundCodes = map[catalog.Kind]string{
		catalog.KindCatalog: "CATALOG_NOT_FOUND",
		catalog.KindSchema:  "SCHEMA_NOT_FOUND",
		catalog.KindTable:   "TABLE_NOT_FOUND",
	}
	existsCodes = map[catalog.Kind]string{
		catalog.KindCatalog:    "CATALOG_ALREADY_EXISTS",
		catalog.KindSchema:     "SCHEMA_ALREADY_EXISTS",
		catalog.KindTable:      "TABLE_ALREADY_EXISTS",
		catalog.KindCredential: "STORAGE_CREDENTIAL_ALREADY_EXISTS",
		catalog.KindLocation:   "EXTERNAL_LOCATION_ALREADY_EXISTS",
	}
)

// coded narrows the code of an error from a call that seeks, or names anew, an
// object of a kind.
func coded(err error, kind catalog.Kind) error {
	switch {
	case errors.Is(err, catalog.ErrNotFound) && notFoundCodes[kind] != "":
		return api.Errorf(http.StatusNotFound, notFoundCodes[kind], "%v", err)
	case errors.Is(err, catalog.ErrExists) && existsCodes[kind] != "":
		return api.Errorf(http.StatusConflict, existsCodes[kind], "%v", err)
	}
	return err
}

func summarizeMetastore(c *api.Call) (any, error) {
	metastore, err := c.Session.Get(c.Context(), catalog.TheMetastore())
	if err != nil {
		return nil, err
	}
	return map[string]string{"metastore_id": metastore.ID}, nil
}
