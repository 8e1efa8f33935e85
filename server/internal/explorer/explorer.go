// Package explorer is the server's web interface: the files in web, and the JSON
// routes that they need beside the public API.
//
// The routes under /api/explorer are private to those files, and may change with
// them in any release. An object is named by the parameters kind and name.
package explorer

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/levee/levee/server/internal/api"
)

// Routes lists the package's routes.
func Routes() []api.Route {
	const prefix = "/api/explorer"
	return []api.Route{
		{Method: http.MethodGet, Pattern: prefix + "/me", Handle: me},
		{Method: http.MethodGet, Pattern: prefix + "/principals", Handle: principals},
		{Method: http.MethodGet, Pattern: prefix + "/list", Handle: list},
		{Method: http.MethodGet, Pattern: prefix + "/search", Handle: search},
		{Method: http.MethodGet, Pattern: prefix + "/object", Handle: describe},
		{Method: http.MethodPatch, Pattern: prefix + "/object", Handle: alter},
		{Method: http.MethodPost, Pattern: prefix + "/tables", Handle: createTable},
		{Method: http.MethodGet, Pattern: prefix + "/columns", Handle: columns},
		{Method: http.MethodPatch, Pattern: prefix + "/columns", Handle: commentOnColumn},
		{Method: http.MethodGet, Pattern: prefix + "/detail", Handle: detail},
		{Method: http.MethodGet, Pattern: prefix + "/history", Handle: history},
		{Method: http.MethodGet, Pattern: prefix + "/grants", Handle: grants},
		{Method: http.MethodGet, Pattern: prefix + "/explain", Handle: explain},
		{Method: http.MethodGet, Pattern: prefix + "/lineage", Handle: lineage},
	}
}

//go:embed web
var web embed.FS

// policy lets a page load only these files and call only this server. With no
// Trusted Types policy allowed, no string can become markup or script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// contentTypes does not depend on the machine's own table, as package mime's does.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Files serves the page and what it loads. They hold no data, so need no token.
func Files() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := "web" + r.URL.Path
		if strings.HasSuffix(name, "/") {
			name += "index.html"
		}
		content, err := fs.ReadFile(web, name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
		_, _ = w.Write(content) // fails only if the caller has left
	})
}
