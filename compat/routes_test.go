package compat_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/server"
)

const unity = "/api/2.1/unity-catalog/"

// The routes of the release's server.md, with their methods.
var releasedRoutes = map[string]string{
	"/":       "GET",
	"/health": "GET",

	unity + "catalogs":                    "GET POST",
	unity + "catalogs/c":                  "GET PATCH DELETE",
	unity + "schemas":                     "GET POST",
	unity + "schemas/c.s":                 "GET PATCH DELETE",
	unity + "tables":                      "GET POST",
	unity + "tables/c.s.t":                "GET DELETE",
	unity + "functions":                   "GET POST",
	unity + "functions/c.s.f":             "GET DELETE",
	unity + "credentials":                 "GET POST",
	unity + "credentials/c":               "GET PATCH DELETE",
	unity + "external-locations":          "GET POST",
	unity + "external-locations/l":        "GET PATCH DELETE",
	unity + "permissions/catalog/c":       "GET PATCH",
	unity + "temporary-table-credentials": "POST",
	unity + "temporary-path-credentials":  "POST",
	unity + "metastore_summary":           "GET",

	"/api/2.0/lineage-tracking/table-lineage":  "GET",
	"/api/2.0/lineage-tracking/column-lineage": "GET",
	"/api/2.0/sql/statements":                  "POST",
}

func TestReleasedRoutes(t *testing.T) {
	lake, err := levee.Open(t.Context(), t.TempDir(), nil)
	must(t, err)
	defer func() { must(t, lake.Close()) }()
	token, _, err := lake.As(catalog.Admin).CreateToken(t.Context(), catalog.Admin, nil)
	must(t, err)
	handler := server.New(lake, &server.Options{Logger: slog.New(slog.DiscardHandler)})
	errorCode := func(method, path string) string {
		request, reply := httptest.NewRequest(method, path, strings.NewReader("{}")), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		if handler.ServeHTTP(reply, request); reply.Code == http.StatusOK {
			return ""
		}
		var failure struct {
			Code string `json:"error_code"`
		}
		if err := json.Unmarshal(reply.Body.Bytes(), &failure); err != nil || reply.Code == http.StatusUnauthorized {
			t.Errorf("%s %s: %d %s", method, path, reply.Code, reply.Body)
		}
		return failure.Code
	}

	absent := []string{errorCode("GET", unity+"nothing"), errorCode("PUT", unity+"catalogs"), "UNIMPLEMENTED", "INTERNAL"}
	for path, methods := range releasedRoutes {
		for method := range strings.FieldsSeq(methods) {
			if code := errorCode(method, path); slices.Contains(absent, code) {
				t.Errorf("%s %s answers %s", method, path, code)
			}
		}
	}
	for _, path := range []string{"volumes", "models", "staging-tables", "delta/preview/commits"} {
		if code := errorCode("POST", unity+path); code != "UNIMPLEMENTED" {
			t.Errorf("POST %s answers %s", path, code)
		}
	}
}

// library.md: "A Session also has all of catalog.Client".
func TestASessionHasAllOfTheClient(t *testing.T) {
	for method := range reflect.TypeFor[*catalog.Client]().Methods() {
		if _, ok := reflect.TypeFor[*levee.Session]().MethodByName(method.Name); !ok {
			t.Errorf("a Session has no %s", method.Name)
		}
	}
}
