package server_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/levee/levee/query"
	"github.com/levee/levee/storage"
)

const (
	tableLineagePath  = "/api/2.0/lineage-tracking/table-lineage"
	columnLineagePath = "/api/2.0/lineage-tracking/column-lineage"
)

func writeFile(t *testing.T, folder, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
}

// varying matches ids, and the folder of managed tables before one.
var varying = regexp.MustCompile(`(file:[^"]*/tables/)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// sameJSON compares a reply with JSON that has * for each id and managed path.
func sameJSON(t *testing.T, r reply, want string) {
	t.Helper()
	var a, b any
	must(t, json.Unmarshal([]byte(varying.ReplaceAllString(r.ok().body, "*")), &a))
	must(t, json.Unmarshal([]byte(want), &b))
	wantSame(t, a, b)
}

func TestLineage(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	folder := t.TempDir()
	writeFile(t, folder, "a.csv", "gauge,cm\nweir,120\n")
	inbox, err := storage.Parse(folder)
	must(t, err)
	f.sql(`CREATE TABLE readings (gauge string, cm int);
		COPY INTO readings FROM '` + folder + `' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true');
		CREATE VIEW floods AS SELECT cm AS height FROM readings WHERE cm > 100;
		SELECT gauge FROM readings;
		CREATE USER analyst;
		GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO analyst`)
	result, err := query.New(f.admin, &query.Options{Job: "nightly"}).Exec(t.Context(), "CREATE TABLE peaks AS SELECT max(cm) AS peak FROM readings")
	must(t, err)
	result.Close()
	f.sql("GRANT SELECT ON TABLE peaks TO analyst")
	admin, analyst := f.token("admin"), f.token("analyst")
	expand := strings.NewReplacer("INBOX", inbox.URL(), "MAIN", `"catalog_name": "main", "schema_name": "default"`,
		"QUERY", `"queryInfos": [{"workspace_id": 0, "query_id": "*"}]`).Replace

	withRuns := expand(`{"upstreams": [{"fileInfo": {"path": "INBOX"}, QUERY}], "downstreams": [
		{"tableInfo": {"name": "floods", MAIN, "table_type": "PERSISTED_VIEW"}, QUERY},
		{"tableInfo": {"name": "peaks", MAIN, "table_type": "TABLE"}, "jobInfos": [{"workspace_id": 0, "job_name": "nightly", "run_id": "*"}]},
		{QUERY}]}`)
	const arguments = `{"table_name": "main.default.readings", "include_entity_lineage": true}`
	for _, body := range []string{arguments, arguments + "}", "\uFEFF" + arguments + "}\r\n"} {
		sameJSON(t, f.call(admin, http.MethodGet, tableLineagePath, body), withRuns)
	}
	sameJSON(t, f.call(admin, http.MethodGet, tableLineagePath+"?table_name=main.default.readings&include_entity_lineage=true", nil), withRuns)
	sameJSON(t, f.call(admin, http.MethodGet, tableLineagePath+"?table_name=main.default.readings", nil), expand(`{
		"upstreams": [{"fileInfo": {"path": "INBOX"}}], "downstreams": [
		{"tableInfo": {"name": "floods", MAIN, "table_type": "PERSISTED_VIEW"}},
		{"tableInfo": {"name": "peaks", MAIN, "table_type": "TABLE"}}]}`))

	sameJSON(t, f.call(admin, http.MethodGet, columnLineagePath, `{"table_name": "main.default.readings", "column_name": "cm"}}`), expand(`{
		"upstream_cols": [{"name": "cm", "table_type": "PATH", "path": "INBOX"}], "downstream_cols": [
		{"name": "height", MAIN, "table_name": "floods", "table_type": "PERSISTED_VIEW"},
		{"name": "peak", MAIN, "table_name": "peaks", "table_type": "TABLE", "path": "*"}]}`))

	t.Run("hidden", func(t *testing.T) {
		sameJSON(t, f.call(analyst, http.MethodGet, tableLineagePath, fields{"table_name": "main.default.peaks", "include_entity_lineage": true}),
			`{"upstreams": [{"tableInfo": {"table_type": "HIDDEN"}}], "downstreams": []}`)
		sameJSON(t, f.call(analyst, http.MethodGet, columnLineagePath+"?table_name=main.default.peaks&column_name=peak", nil),
			`{"upstream_cols": [{"table_type": "HIDDEN"}], "downstream_cols": []}`)
		hidden := f.call(analyst, http.MethodGet, tableLineagePath+"?table_name=main.default.readings", nil)
		absent := f.call(analyst, http.MethodGet, tableLineagePath+"?table_name=main.default.nothing", nil)
		hidden.fails(http.StatusForbidden, "PERMISSION_DENIED", "")
		wantSame(t, strings.ReplaceAll(hidden.body, "readings", "nothing"), absent.body)
	})

	f.call(admin, http.MethodGet, tableLineagePath, nil).fails(http.StatusBadRequest, "INVALID_ARGUMENT", "table_name")
	f.call(admin, http.MethodGet, tableLineagePath, arguments+arguments).fails(http.StatusBadRequest, "INVALID_ARGUMENT", "goes on after")
	f.call(admin, http.MethodGet, tableLineagePath+"?include_entity_lineage=perhaps", nil).fails(http.StatusBadRequest, "INVALID_ARGUMENT", "true or false")
	f.call(admin, http.MethodGet, columnLineagePath, arguments).fails(http.StatusBadRequest, "INVALID_ARGUMENT", "column_name")
	f.call(admin, http.MethodGet, columnLineagePath+"?table_name=main.default.peaks&column_name=low", nil).fails(http.StatusNotFound, "NOT_FOUND", "low")
}
