package server_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/levee/levee/catalog"
)

func TestUnityCatalogsAndSchemas(t *testing.T) {
	h := startHarbor(t)
	h.unity(h.root, "POST /catalogs", `{"name":"Yard","comment":"new","storage_root":"$quay/yard","properties":{}}`).
		includes(`{"name":"yard","comment":"new","owner":"admin","created_by":"admin","properties":{},"storage_root":"` + h.quay + `/yard","schema_id":null}`)
	h.unity(h.root, "POST /catalogs", `{"name":"yard"}`).fails(409, "CATALOG_ALREADY_EXISTS", "yard")
	h.unity(h.etl, "POST /catalogs", `{"name":"mine"}`).fails(403, "PERMISSION_DENIED", "CREATE CATALOG")
	h.unity(h.root, "POST /catalogs", `{"name":"other","properties":{"tier":"1"}}`).fails(400, "INVALID_ARGUMENT", `"tier" cannot be stored`)
	h.unity(h.root, "GET /catalogs/other", "").fails(404, "CATALOG_NOT_FOUND", "other")

	h.unity(h.root, "POST /schemas", `{"catalog_name":"yard","name":"a"}`).includes(`{"name":"a","catalog_name":"yard","full_name":"yard.a","id":null}`)
	h.unity(h.root, "POST /schemas", `{"catalog_name":"yard","name":"a"}`).fails(409, "SCHEMA_ALREADY_EXISTS", "yard.a")
	h.unity(h.root, "POST /schemas", `{"catalog_name":"other","name":"a"}`).fails(404, "CATALOG_NOT_FOUND", "other")
	h.unity(h.root, "GET /schemas", "").fails(400, "INVALID_ARGUMENT", "catalog_name is required")

	// None of these may leave its other fields changed.
	h.unity(h.root, "PATCH /schemas/yard.a", `{"new_name":"b","comment":"x","owner":"nobody"}`).fails(404, "NOT_FOUND", "nobody")
	h.unity(h.root, "PATCH /schemas/yard.a", `{"new_name":"b c","comment":"x"}`).fails(400, "INVALID_ARGUMENT", "not a name")
	h.unity(h.root, "PATCH /schemas/yard.a", `{"comment":"x","properties":{"k":"v"}}`).fails(400, "INVALID_ARGUMENT", "properties")
	h.unity(h.etl, "PATCH /schemas/harbor.logs", `{}`).fails(403, "PERMISSION_DENIED", "MANAGE")
	h.unity(h.root, "GET /schemas/yard.a", "").includes(`{"comment":null,"owner":"admin"}`)
	h.unity(h.root, "PATCH /schemas/yard.a", `{"new_name":"b","comment":"x","owner":"account users"}`).ok()
	h.unity(h.root, "PATCH /catalogs/yard", `{"new_name":"dock"}`).includes(`{"name":"dock","comment":"new"}`)
	h.unity(h.root, "GET /schemas/dock.b", "").includes(`{"comment":"x","owner":"account users"}`)

	h.unity(h.root, "DELETE /catalogs/dock", "").fails(400, "FAILED_PRECONDITION", "dock")
	h.unity(h.root, "DELETE /catalogs/dock?force=maybe", "").fails(400, "INVALID_ARGUMENT", "force")
	h.unity(h.root, "DELETE /catalogs/dock?force=true", "").ok()
	h.unity(h.root, "GET /catalogs", "").includes(`{"catalogs":[{"name":"harbor"},{"name":"main"}],"next_page_token":null}`)

	metastore, err := h.admin.Get(t.Context(), catalog.TheMetastore())
	must(t, err)
	h.unity(h.visitor, "GET /metastore_summary", "").includes(`{"metastore_id":"` + metastore.ID + `"}`)
	h.unity(h.root, "GET /volumes?catalog_name=harbor&schema_name=logs", "").fails(501, "UNIMPLEMENTED", "volumes")
}

func TestUnityPagesHoldOnlyWhatTheCallerSees(t *testing.T) {
	h := startHarbor(t)
	for token, want := range map[string][]string{h.analyst: {"calls", "filtered", "north"}, h.visitor: {"calls"}} {
		var got []string
		for next := ""; ; {
			var page struct {
				Tables []struct{ Name string }
				Next   string `json:"next_page_token"`
			}
			h.unity(token, "GET /tables?catalog_name=harbor&schema_name=logs&max_results=1&page_token="+next, "").ok().decode(&page)
			if len(page.Tables) != 1 {
				t.Fatalf("a page has %v", page.Tables)
			}
			if got, next = append(got, page.Tables[0].Name), page.Next; next == "" {
				break
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("listed %q, want %q", got, want)
		}
	}
	h.unity(h.visitor, "GET /functions?catalog_name=harbor&schema_name=logs", "").includes(`{"functions":[]}`)
	h.unity(h.root, "GET /catalogs?max_results=-1", "").fails(400, "INVALID_ARGUMENT", "max_results")
	h.unity(h.root, "GET /catalogs?page_token=*", "").fails(400, "INVALID_ARGUMENT", "page token")
	h.unity(h.root, "GET /tables?catalog_name=harbor&schema_name=none", "").fails(404, "SCHEMA_NOT_FOUND", "none")

	// A hidden table and a missing one get one answer.
	for _, table := range []string{"filtered", "none"} {
		h.unity(h.visitor, "GET /tables/harbor.logs."+table, "").fails(403, "PERMISSION_DENIED", "or that does not exist")
	}
	// Spark creates only what it was told is not there.
	h.unity(h.etl, "GET /tables/harbor.logs.none", "").fails(404, "TABLE_NOT_FOUND", "none")
}

func TestUnityDescribesTables(t *testing.T) {
	h := startHarbor(t)
	calls := h.object("calls")
	h.unity(h.analyst, "GET /tables/harbor.logs.CALLS", "").includes(fmt.Sprintf(`{
		"name":"calls","catalog_name":"harbor","schema_name":"logs","table_id":%q,"created_at":%d,
		"table_type":"MANAGED","data_source_format":"DELTA","storage_location":"file://%s","properties":{"team":"ops"},"columns":[
		{"name":"id","type_text":"bigint","type_name":"LONG","position":0,"nullable":false,"comment":"the call","partition_index":null,
		 "type_json":"{\"name\":\"id\",\"type\":\"long\",\"nullable\":false,\"metadata\":{\"comment\":\"the call\"}}"},
		{"name":"pier","type_name":"STRING","position":1,"nullable":true,"partition_index":0}]}`, calls.ID, calls.CreatedAt.UnixMilli(), calls.Location.Path()))
	h.unity(h.analyst, "GET /tables/harbor.logs.north", "").includes(`{"table_type":"VIEW","storage_location":null,"data_source_format":null,
		"view_definition":"SELECT id FROM calls WHERE pier = 'north'","columns":[{"name":"id","type_text":"bigint"}],
		"view_dependencies":{"dependencies":[{"table":{"table_full_name":"harbor.logs.calls"}}]}}`)

	h.sql("CREATE TABLE harbor.logs.kinds (a BOOLEAN, b TINYINT, c SMALLINT, d INT, e FLOAT, f DOUBLE, g DATE, h TIMESTAMP, i TIMESTAMP_NTZ, j BINARY," +
		"k DECIMAL(9,0), l ARRAY<INT>, m MAP<STRING,INT>, n STRUCT<`x y`: INT>, o VARCHAR(3)) TBLPROPERTIES " +
		"('delta.columnMapping.mode' = 'name', 'fs.s3a.endpoint' = 'elsewhere', 'Path' = '/elsewhere')")
	h.unity(h.root, "GET /tables/harbor.logs.kinds", "").includes(`{"properties":{"delta.columnMapping.mode":"name","fs.s3a.endpoint":null,"Path":null},
		"columns":[{"type_name":"BOOLEAN"},{"type_name":"BYTE"},{"type_name":"SHORT"},
		{"type_name":"INT","type_json":"{\"name\":\"d\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}}"},
		{"type_name":"FLOAT"},{"type_name":"DOUBLE"},{"type_name":"DATE"},{"type_name":"TIMESTAMP"},{"type_name":"TIMESTAMP_NTZ"},{"type_name":"BINARY"},
		{"type_name":"DECIMAL","type_precision":9,"type_scale":0},{"type_name":"ARRAY"},{"type_name":"MAP","type_text":"map<string,int>"},
		{"type_name":"STRUCT","type_text":"struct<` + "`x y`" + `:int>"},{"type_name":"STRING"}]}`)

	must(t, os.WriteFile(filepath.Join(calls.Location.String(), "_delta_log", "00000000000000000001.json"), []byte("{"), 0o600))
	h.unity(h.analyst, "GET /tables/harbor.logs.calls", "").fails(500, "DATA_LOSS", "damaged")
	h.unity(h.analyst, "GET /tables?catalog_name=harbor&schema_name=logs", "").
		includes(`{"tables":[{"name":"calls","columns":null},{"name":"filtered","columns":[{"name":"id"}]},{"name":"north"}]}`)
	h.unity(h.root, "DELETE /tables/harbor.logs.calls", "").ok()
	h.unity(h.root, "DELETE /tables/harbor.logs.calls", "").fails(404, "TABLE_NOT_FOUND", "calls")
}

func TestUnityCreatesTables(t *testing.T) {
	h := startHarbor(t)
	create := func(name, fields string) reply {
		return h.unity(h.etl, "POST /tables", `{"catalog_name":"harbor","schema_name":"logs","name":"`+name+`",`+fields+`}`)
	}
	const id = `"columns":[{"name":"id","type_text":"bigint"}]`
	create("a", `"table_type":"MANAGED","comment":"first","properties":{"team":"ops"},"columns":[
		{"name":"day","type_json":"\"date\"","position":2,"partition_index":0},
		{"name":"code","type_text":"varchar(2)","type_json":"\"string\"","position":1,"partition_index":1,"comment":"short"},
		{"name":"s","type_text":"struct<a b:int, ... 9 more fields>","position":0,"nullable":false,
		 "type_json":"{\"type\":\"struct\",\"fields\":[{\"name\":\"a\",\"type\":\"integer\"}]}"}]`).
		includes(`{"table_type":"MANAGED","owner":"etl","comment":"first","properties":{"team":"ops"},"columns":[
		{"name":"s","type_text":"struct<a:int>","nullable":false},{"name":"code","partition_index":1,"comment":"short"},{"name":"day","partition_index":0}]}`)
	create("a", `"table_type":"MANAGED",`+id).
		fails(409, "TABLE_ALREADY_EXISTS", "harbor.logs.a")

	create("b", `"table_type":"EXTERNAL","storage_location":"$quay/b b",`+id).includes(`{"table_type":"EXTERNAL","storage_location":"` + h.quay + `/b b"}`)
	h.sql(`INSERT INTO harbor.logs.b VALUES (4)`)
	h.unity(h.etl, "DELETE /tables/harbor.logs.b", "").ok()
	create("b", `"table_type":"EXTERNAL","storage_location":"$quay/b b","columns":[{"name":"id","type_text":"int"}]`).fails(400, "INVALID_ARGUMENT", "the Delta log has the columns")
	create("b", `"table_type":"EXTERNAL","storage_location":"$quay/b b","properties":{"k":"v"}`).fails(400, "INVALID_ARGUMENT", "the Delta log has k")
	create("b", `"table_type":"EXTERNAL","storage_location":"$quay/b b","columns":[]`).includes(`{"columns":[{"name":"id"}]}`)
	h.hasIDs("b", 4)

	create("c", `"table_type":"EXTERNAL","data_source_format":"CSV","storage_location":"$quay/c","properties":{"option.header":"true"},`+id).
		includes(`{"data_source_format":"CSV","properties":{"header":"true","escape":"\"","multiline":"true"},"columns":[{"name":"id"}]}`)
	create("e", `"table_type":"EXTERNAL","data_source_format":"binaryFile","storage_location":"$quay/b b-2",`+id).includes(`{"data_source_format":null}`)

	for fields, text := range map[string]string{
		id:                              "table_type",
		`"table_type":"EXTERNAL",` + id: "needs a storage_location",
		`"table_type":"MANAGED"`:        "needs a schema",
		`"table_type":"MANAGED","storage_location":"$quay/d",` + id:                                                       "leave it out",
		`"table_type":"MANAGED","data_source_format":"CSV",` + id:                                                         "always Delta",
		`"table_type":"MANAGED","properties":{"delta.appendOnly":"perhaps"},` + id:                                        "delta.appendOnly",
		`"table_type":"MANAGED","properties":{"fs.s3a.endpoint":"elsewhere"},` + id:                                       "fs.s3a.endpoint",
		`"table_type":"MANAGED","columns":[{"name":"id"}]`:                                                                "type_json or a type_text",
		`"table_type":"MANAGED","columns":[{"name":"id","type_text":"int, x int"}]`:                                       `column "id"`,
		`"table_type":"MANAGED","columns":[{"name":"id","type_json":"\"long\",\"a\":1"}]`:                                 "not JSON",
		`"table_type":"MANAGED","columns":[{"name":"","type_text":"int"}]`:                                                "empty",
		`"table_type":"MANAGED","columns":[{"name":"a","type_text":"int"},{"name":"A","type_text":"int"}]`:                `"A"`,
		`"table_type":"MANAGED","columns":[{"name":"a","type_text":"int","partition_index":1}]`:                           "count from 0",
		`"table_type":"MANAGED","columns":[{"name":"a","type_text":"array<int>","partition_index":0}]`:                    "partition",
		`"table_type":"EXTERNAL","data_source_format":"XLSX","storage_location":"$quay/d",` + id:                          "xlsx",
		`"table_type":"EXTERNAL","data_source_format":"CSV","storage_location":"$quay/d","properties":{"headr":""},` + id: "headr",
	} {
		create("d", fields).fails(400, "INVALID_ARGUMENT", text)
	}
	create("d", `"table_type":"VIEW","view_definition":"SELECT 1"`).fails(501, "UNIMPLEMENTED", "CREATE VIEW")
	create("d", `"table_type":"EXTERNAL","storage_location":"$quay-2/d",`+id).fails(403, "PERMISSION_DENIED", "")
	h.unity(h.root, "GET /tables/harbor.logs.d", "").fails(404, "TABLE_NOT_FOUND", "")
}

func TestUnityNamesStayNames(t *testing.T) {
	h := startHarbor(t)
	h.sql(`CREATE TABLE harbor.logs.outer (id BIGINT) LOCATION '` + h.quay + `/outer'`)
	for _, name := range []string{h.quay + "/outer", h.object("outer").Location.String(), "harbor.logs.`calls`", "harbor.logs", "harbor.logs.calls.x", "harbor..logs.calls"} {
		for _, route := range []string{"GET /tables/", "DELETE /tables/", "GET /permissions/table/"} {
			h.unity(h.root, route+url.PathEscape(name), "").fails(400, "INVALID_ARGUMENT", "name")
		}
	}
	h.unity(h.root, "GET /tables/harbor.logs.%2563alls", "").fails(404, "TABLE_NOT_FOUND", "%63alls")
	h.unity(h.root, "GET /tables?catalog_name=harbor.logs", "").fails(400, "INVALID_ARGUMENT", "catalog_name cannot have a dot")
	h.unity(h.root, "POST /tables", `{"catalog_name":"harbor","name":"logs.t"}`).fails(400, "INVALID_ARGUMENT", "schema_name is required")
	h.unity(h.root, "POST /schemas", `{"name":"harbor.other"}`).fails(400, "INVALID_ARGUMENT", "catalog_name is required")
	h.unity(h.root, "PATCH /schemas/harbor.logs", `{"new_name":"main.logs"}`).fails(400, "INVALID_ARGUMENT", "new_name cannot have a dot")
	h.unity(h.analyst, "POST /temporary-table-credentials", `{"table_id":"harbor.logs.calls","operation":"READ"}`).fails(400, "INVALID_ARGUMENT", "table_id")
}

func TestUnityFunctions(t *testing.T) {
	h := startHarbor(t)
	create := func(fields string) reply {
		return h.unity(h.root, "POST /functions", `{"function_info":{"catalog_name":"harbor","schema_name":"logs","name":"twice","data_type":"LONG",
			"full_data_type":"bigint","input_params":{"parameters":[{"name":"n","type_text":"int","position":0}]},`+fields+`}}`)
	}
	create(`"routine_body":"EXTERNAL","routine_definition":"return n"`).fails(501, "UNIMPLEMENTED", "SQL expression")
	create(`"routine_body":"SQL","routine_definition":"m * 2"`).fails(400, "INVALID_ARGUMENT", "m")
	create(`"routine_body":"SQL","routine_definition":"n * 2","properties":"{\"k\":1}"`).fails(400, "INVALID_ARGUMENT", "properties")
	create(`"routine_body":"SQL","routine_definition":"n * 2"`).ok()
	h.unity(h.root, "GET /functions/harbor.logs.twice", "").includes(`{"full_name":"harbor.logs.twice","data_type":"LONG","full_data_type":"bigint",
		"routine_body":"SQL","routine_definition":"n * 2","input_params":{"parameters":[{"name":"n","type_name":"INT","position":0}]}}`)
	h.unity(h.root, "DELETE /functions/harbor.logs.twice", "").ok()
	h.unity(h.root, "GET /functions?catalog_name=harbor&schema_name=logs", "").includes(`{"functions":[{"name":"is_odd"}]}`)
}
