package server_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

func TestUnityPermissions(t *testing.T) {
	h := startHarbor(t)
	const calls = " /permissions/table/harbor.logs.calls"
	const before = `{"privilege_assignments":[{"principal":"analyst","privileges":["SELECT"]},
		{"principal":"etl","privileges":["MODIFY","SELECT"]},{"principal":"visitor","privileges":["SELECT"]}]}`
	h.sql(`GRANT MODIFY ON SCHEMA harbor.logs TO visitor`) // inherited, so not listed
	h.unity(h.root, "GET"+calls, "").includes(before)
	h.unity(h.root, "GET"+calls+"?principal=ETL", "").includes(`{"privilege_assignments":[{"principal":"etl"}]}`)
	h.unity(h.analyst, "GET"+calls, "").includes(`{"privilege_assignments":[{"principal":"analyst"}]}`)
	h.unity(h.root, "GET /permissions/table/harbor.logs.north", "").includes(`{"privilege_assignments":[{"principal":"analyst"}]}`)

	const good = `{"principal":"analyst","add":["MODIFY"],"remove":["SELECT"]}`
	h.unity(h.root, "PATCH"+calls, `{"changes":[`+good+`,{"principal":"nobody","add":["SELECT"]}]}`).fails(404, "NOT_FOUND", "nobody")
	h.unity(h.root, "PATCH"+calls, `{"changes":[`+good+`,{"principal":"etl","add":["READ VOLUME"]}]}`).fails(400, "INVALID_ARGUMENT", "READ VOLUME")
	h.unity(h.root, "PATCH"+calls, `{}`).fails(400, "INVALID_ARGUMENT", "changes")
	h.unity(h.analyst, "PATCH"+calls, `{"changes":[`+good+`]}`).fails(403, "PERMISSION_DENIED", "MANAGE")
	h.unity(h.analyst, "PATCH"+calls, `{"changes":[]}`).fails(403, "PERMISSION_DENIED", "MANAGE")
	h.unity(h.root, "GET"+calls, "").includes(before)
	h.unity(h.root, "PATCH"+calls, `{"changes":[`+good+`,{"principal":"etl","add":[],"remove":["ALL_PRIVILEGES"]},{"principal":"visitor","add":[],"remove":[]}]}`).
		includes(`{"privilege_assignments":[{"principal":"analyst","privileges":["MODIFY"]},{"principal":"visitor"}]}`)

	h.sql(`GRANT MANAGE ON TABLE harbor.logs.calls TO etl`)
	h.unity(h.etl, "PATCH"+calls, `{"changes":[{"principal":"etl","remove":["MANAGE"]}]}`).includes(`{"privilege_assignments":[]}`)

	h.unity(h.root, "PATCH /permissions/metastore/metastore", `{"changes":[{"principal":"etl","add":["CREATE CATALOG"]}]}`).ok()
	h.unity(h.etl, "POST /catalogs", `{"name":"mine"}`).ok()
	h.unity(h.root, "GET /permissions/metastore/other", "").fails(404, "NOT_FOUND", "metastore")
	h.unity(h.root, "GET /permissions/shelf/x", "").fails(400, "INVALID_ARGUMENT", "securable type")
	h.unity(h.root, "GET /permissions/volume/a.b.c", "").fails(501, "UNIMPLEMENTED", "volumes")
}

func TestUnityCredentialsAndLocations(t *testing.T) {
	h := startHarbor(t)
	h.unity(h.root, "POST /credentials", `{"name":"role","aws_iam_role":{"role_arn":"arn:aws:iam::123456789012:role/lake"}}`).fails(403, "PERMISSION_DENIED", "embedded")
	h.unity(h.root, "PATCH /credentials/keys", `{"aws_iam_role":{"role_arn":"arn:aws:iam::123456789012:role/lake"}}`).fails(501, "UNIMPLEMENTED", "role")
	h.unity(h.root, "GET /credentials", "").includes(`{"credentials":[{"name":"keys","purpose":"STORAGE","aws_iam_role":null}]}`)
	h.unity(h.visitor, "GET /credentials", "").includes(`{"credentials":[]}`)

	h.unity(h.root, "POST /external-locations", `{"name":"two","url":"$quay-2","credential_name":"keys"}`).includes(`{"url":"` + h.quay + `-2","credential_name":"keys"}`)
	h.unity(h.root, "POST /external-locations", `{"name":"two","url":"$quay-3","credential_name":"keys"}`).fails(409, "EXTERNAL_LOCATION_ALREADY_EXISTS", "two")
	h.unity(h.root, "POST /external-locations", `{"name":"three","url":"$quay/in","credential_name":"keys"}`).fails(400, "FAILED_PRECONDITION", "quay")
	h.unity(h.root, "PATCH /external-locations/two", `{"url":"$quay-3","comment":"x"}`).fails(501, "UNIMPLEMENTED", "url")
	h.unity(h.root, "PATCH /external-locations/two", `{"url":"$quay-2/","credential_name":"keys","new_name":"second"}`).includes(`{"name":"second","comment":null}`)
	h.unity(h.root, "DELETE /external-locations/second", "").ok()
	h.unity(h.root, "GET /external-locations", "").includes(`{"external_locations":[{"name":"quay"}]}`)
	h.unity(h.root, "DELETE /credentials/keys", "").fails(400, "FAILED_PRECONDITION", "keys")
	h.unity(h.root, "DELETE /credentials/keys?force=true", "").ok()
}

func (h *harbor) vendTable(token, table, operation string) reply {
	h.t.Helper()
	return h.unity(token, "POST /temporary-table-credentials", fmt.Sprintf(`{"table_id":%q,"operation":%q}`, h.object(table).ID, operation))
}

func (h *harbor) vendPath(token, path, operation string) reply {
	h.t.Helper()
	return h.unity(token, "POST /temporary-path-credentials", fmt.Sprintf(`{"url":%q,"operation":%q}`, path, operation))
}

func TestUnityVendsWhatTheCallerMayDo(t *testing.T) {
	h := startHarbor(t)
	h.vendTable(h.analyst, "calls", "READ").includes(`{"url":"file://` + h.object("calls").Location.Path() + `","aws_temp_credentials":null}`)
	h.vendTable(h.etl, "calls", "READ_WRITE").ok()
	h.vendTable(h.analyst, "calls", "READ_WRITE").fails(403, "PERMISSION_DENIED", "MODIFY")
	h.vendTable(h.visitor, "calls", "READ").fails(403, "PERMISSION_DENIED", "EXTERNAL USE SCHEMA")
	h.vendTable(h.analyst, "north", "READ").fails(403, "PERMISSION_DENIED", "view")
	h.vendTable(h.analyst, "filtered", "READ").fails(403, "PERMISSION_DENIED", "row filter")
	h.vendTable(h.etl, "filtered", "READ").fails(404, "TABLE_NOT_FOUND", "")
	h.vendTable(h.etl, "calls", "UNKNOWN_TABLE_OPERATION").fails(400, "INVALID_ARGUMENT", "operation")

	h.vendPath(h.etl, "$quay/new", "PATH_CREATE_TABLE").includes(`{"url":"` + h.quay + `/new"}`)
	h.vendPath(h.etl, "$quay/new", "PATH_READ").fails(403, "PERMISSION_DENIED", "READ FILES")
	h.sql(`GRANT READ FILES ON EXTERNAL LOCATION quay TO etl`)
	h.vendPath(h.etl, "$quay/new", "PATH_READ").ok()
	h.vendPath(h.etl, "$quay/new", "PATH_READ_WRITE").fails(403, "PERMISSION_DENIED", "WRITE FILES")
	h.vendPath(h.etl, "$quay/new", "READ").fails(400, "INVALID_ARGUMENT", "operation")
}

// fakeAzure keeps files in memory, and signs with the access that it was asked for.
type fakeAzure struct{ store storage.Store }

func (fakeAzure) Check(map[string]string) error                            { return nil }
func (fakeAzure) Canonical(loc storage.Location) (storage.Location, error) { return loc, nil }

func (a fakeAzure) Open(context.Context, storage.Access) (storage.Store, error) { return a.store, nil }

func (fakeAzure) Vend(_ context.Context, access storage.Access) (*storage.TemporaryCredential, error) {
	sas := fmt.Sprintf("path=%s&write=%t", access.Location.Path(), access.Write)
	return storage.NewTemporaryCredential(time.UnixMilli(4e12), map[string]string{"AZURE_STORAGE_SAS_TOKEN": sas}), nil
}

func TestUnityVendsForAzure(t *testing.T) {
	lake := openLake(t, "", &levee.Options{Providers: []storage.Provider{fakeAzure{storage.NewMemory()}}})
	h := newHarbor(serve(t, lake, nil), credentials.StorageCredential{Type: credentials.TypeAzure}, "abfss://box@levee.dfs.core.windows.net/quay")
	h.vendPath(h.etl, "$quay/new", "PATH_CREATE_TABLE").includes(`{"url":"` + h.quay + `/new","expiration_time":4e12,
		"azure_user_delegation_sas":{"sas_token":"path=/quay/new&write=true"},"aws_temp_credentials":null}`)
}
