package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/server"
)

// samples are calls that work for an admin in the vault, in this order: a method, a
// path and perhaps a body. Every route needs one, unless it answers UNIMPLEMENTED.
//
// A + marks a call that works for anyone, and a - one that works for nobody.
const samples = `
+ GET UC/metastore_summary
+ GET UC/catalogs
  GET UC/catalogs/vault
  GET UC/schemas?catalog_name=vault
  GET UC/schemas/vault.inner
  GET UC/tables?catalog_name=vault&schema_name=inner
  GET UC/tables/vault.inner.ledger
  GET UC/functions?catalog_name=vault&schema_name=inner
  GET UC/functions/vault.inner.cipher
+ GET UC/credentials
  GET UC/credentials/keyring
+ GET UC/external-locations
  GET UC/external-locations/cellar
  GET UC/permissions/table/vault.inner.ledger
  GET /api/2.0/lineage-tracking/table-lineage?table_name=vault.inner.ledger&include_entity_lineage=true
  GET /api/2.0/lineage-tracking/column-lineage?table_name=vault.inner.ledger&column_name=bullion
+ GET /api/explorer/me
+ GET /api/explorer/principals
+ GET /api/explorer/search?q=e
  GET /api/explorer/list?kind=TABLE&parent=vault.inner
  GET /api/explorer/object?kind=TABLE&name=vault.inner.ledger
  GET /api/explorer/columns?name=vault.inner.ledger
  GET /api/explorer/detail?name=vault.inner.ledger
  GET /api/explorer/history?name=vault.inner.ledger
  GET /api/explorer/grants?kind=TABLE&name=vault.inner.ledger
  GET /api/explorer/explain?kind=TABLE&name=vault.inner.ledger&principal=admin&privilege=SELECT
  GET /api/explorer/lineage?name=vault.inner.ledger
  POST /api/2.0/sql/statements {"statement": "SELECT * FROM vault.inner.ledger"}
  POST /api/2.0/sql/statements/ {"statement": "DELETE FROM vault.inner.ledger"}
  POST UC/temporary-table-credentials {"table_id": "TABLE_ID", "operation": "READ"}
  POST UC/temporary-path-credentials {"url": "FOLDER/cellar/shelf", "operation": "PATH_READ"}
  POST UC/catalogs {"name": "annex"}
  POST UC/schemas {"name": "annex", "catalog_name": "vault"}
  POST UC/tables {"name": "annex", "catalog_name": "vault", "schema_name": "inner", "table_type": "MANAGED", "data_source_format": "DELTA", "columns": [{"name": "n", "type_text": "int"}]}
  POST UC/functions {"function_info": {"name": "annex", "catalog_name": "vault", "schema_name": "inner", "data_type": "INT", "routine_definition": "1"}}
- POST UC/credentials {"name": "annex", "aws_iam_role": {"role_arn": "arn:aws:iam::123456789012:role/annex"}}
  POST UC/external-locations {"name": "annex", "url": "FOLDER/annex", "credential_name": "keyring"}
  POST /api/explorer/tables {"name": "vault.inner.wing", "columns": [{"name": "n", "type": "int"}]}
  PATCH UC/catalogs/vault {"comment": "changed"}
  PATCH UC/schemas/vault.inner {"comment": "changed"}
  PATCH UC/credentials/keyring {"comment": "changed"}
  PATCH UC/external-locations/cellar {"comment": "changed"}
  PATCH UC/permissions/table/vault.inner.ledger {"changes": [{"principal": "stranger", "add": ["SELECT"]}]}
  PATCH /api/explorer/object?kind=TABLE&name=vault.inner.ledger {"field": "comment", "value": "changed"}
  PATCH /api/explorer/columns?name=vault.inner.ledger {"name": "bullion", "comment": "changed"}
  DELETE UC/functions/vault.inner.cipher
  DELETE UC/tables/vault.inner.ledger
  DELETE UC/schemas/vault.inner?force=true
  DELETE UC/catalogs/vault?force=true
  DELETE UC/external-locations/cellar
  DELETE UC/credentials/keyring?force=true
`

type sample struct{ mark, method, path, body string }

func (s sample) String() string { return s.method + " " + s.path + " " + s.body }

// openVault makes what the samples name, and lists the words that tell of it.
func openVault(f *fixture) (calls []sample, secrets []string) {
	folder := f.t.TempDir()
	f.sql(strings.ReplaceAll(`
		CREATE STORAGE CREDENTIAL keyring TYPE LOCAL OPTIONS ('root' = 'FOLDER');
		CREATE EXTERNAL LOCATION cellar URL 'FOLDER/cellar' WITH (STORAGE CREDENTIAL keyring) COMMENT 'hush';
		CREATE CATALOG vault COMMENT 'hush';
		CREATE SCHEMA vault.inner COMMENT 'hush';
		CREATE TABLE vault.inner.ledger COMMENT 'hush' AS SELECT 'doubloon' AS bullion;
		CREATE VIEW vault.inner.peephole AS SELECT bullion FROM vault.inner.ledger;
		CREATE FUNCTION vault.inner.cipher() RETURN 'hush';
		GRANT EXTERNAL USE SCHEMA ON CATALOG vault TO admin;
		GRANT EXTERNAL USE LOCATION ON EXTERNAL LOCATION cellar TO admin;
		CREATE USER stranger;
		CREATE USER passerby;
		GRANT USE CATALOG, USE SCHEMA, EXTERNAL USE SCHEMA ON CATALOG vault TO passerby`, "FOLDER", folder))
	ledger, err := f.admin.Get(f.t.Context(), catalog.Table("vault.inner.ledger"))
	must(f.t, err)
	filled := strings.NewReplacer("UC/", "/api/2.1/unity-catalog/", "TABLE_ID", ledger.ID, "FOLDER", folder).Replace(samples)
	for line := range strings.Lines(strings.Trim(filled, "\n")) {
		parts := strings.SplitN(strings.TrimSpace(line[1:])+" ", " ", 3)
		calls = append(calls, sample{line[:1], parts[0], parts[1], parts[2]})
	}
	return calls, []string{"ledger", "peephole", "cipher", "bullion", "doubloon", "keyring", "cellar", ledger.ID, folder}
}

// unsampled makes up a call for each route that has no sample.
func unsampled(calls []sample) (others []sample) {
	mux, reached := http.NewServeMux(), map[string]bool{}
	for _, route := range server.AllRoutes() {
		mux.Handle(route.Method+" "+route.Pattern, http.NotFoundHandler())
	}
	for _, s := range calls {
		_, pattern := mux.Handler(httptest.NewRequest(s.method, s.path, nil))
		reached[pattern] = true
	}
	wildcard := regexp.MustCompile(`\{\w+\}`)
	for _, route := range server.AllRoutes() {
		if !reached[route.Method+" "+route.Pattern] {
			others = append(others, sample{method: route.Method, path: wildcard.ReplaceAllString(route.Pattern, "1")})
		}
	}
	return others
}

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	calls, secrets := openVault(f)
	admin, stranger, passerby := f.token("admin"), f.token("stranger"), f.token("passerby")
	revoked, token, err := f.admin.CreateToken(t.Context(), "admin", nil)
	must(t, err)
	f.call(revoked, calls[0].method, calls[0].path, nil).ok()
	must(t, f.admin.RevokeToken(t.Context(), token.ID))

	// send fails the test if the reply tells a secret that the call did not.
	send := func(token string, s sample, secrets ...string) reply {
		got := f.call(token, s.method, s.path, s.body)
		for _, secret := range secrets {
			if strings.Contains(fmt.Sprint(got.header, got.body), secret) && !strings.Contains(s.String(), secret) {
				t.Errorf("%s told of %s: %s", s, secret, got.body)
			}
		}
		return got
	}
	// The reads show every object, grant and commit that the other calls could change.
	state := func() (replies []string) {
		for _, s := range calls {
			if s.method == http.MethodGet {
				replies = append(replies, send(admin, s).ok().body)
			}
		}
		return replies
	}
	before, others := state(), unsampled(calls)
	all := slices.Concat(secrets, []string{"vault", "inner", "hush"})

	for _, s := range slices.Concat(calls, others) {
		for _, token := range []string{"", revoked} {
			send(token, s, all...).fails(http.StatusUnauthorized, "UNAUTHENTICATED", "")
		}
	}
	for _, s := range calls {
		refused := func(r reply) bool { return r.status == http.StatusForbidden || r.status == http.StatusNotFound }
		if got := send(stranger, s, all...); s.mark == "+" && got.status != http.StatusOK || s.mark != "+" && !refused(got) {
			t.Errorf("%s: the stranger got %d %s", s, got.status, got.body)
		}
		// This one sees the catalog and the schema, and nothing in them.
		if got := send(passerby, s, secrets...); s.method != http.MethodGet && !refused(got) {
			t.Errorf("%s: the passerby got %d %s", s, got.status, got.body)
		}
	}
	for _, s := range others {
		for _, token := range []string{stranger, admin} {
			if !strings.Contains(send(token, s, all...).body, `"error_code":"UNIMPLEMENTED"`) {
				t.Errorf("%s needs a sample", s)
			}
		}
	}
	wantSame(t, state(), before)

	// The refusals were not for faults in the samples.
	for _, s := range calls {
		want := http.StatusOK
		if s.mark == "-" {
			want = http.StatusForbidden
		}
		if got := send(admin, s); got.status != want {
			t.Errorf("%s: the admin got %d %s", s, got.status, got.body)
		}
	}
}
