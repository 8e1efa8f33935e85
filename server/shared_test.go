package server_test

import (
	"net/http"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/internal/test/testenv"
)

func TestServersShareAMetastore(t *testing.T) {
	t.Parallel()
	address, opts := testenv.Postgres(t), &levee.Options{StorageRoot: t.TempDir()}
	east, west := serve(t, openLake(t, address, opts), nil), serve(t, openLake(t, address, opts), nil)
	east.sql(`CREATE USER analyst; CREATE TABLE tides AS SELECT 7 AS height;
		GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO analyst`)
	admin := east.token("admin")
	analyst, token, err := east.admin.CreateToken(t.Context(), "analyst", nil)
	must(t, err)
	read := fields{"statement": "SELECT height FROM tides"}

	for _, pair := range [][2]*fixture{{east, west}, {west, east}, {east, west}} {
		changer, reader := pair[0], pair[1]
		changer.statement(admin, fields{"statement": "GRANT SELECT ON TABLE tides TO analyst"})
		wantSame(t, reader.statement(analyst, read).Result.Data, [][]any{{"7"}})
		changer.statement(admin, fields{"statement": "REVOKE SELECT ON TABLE tides FROM analyst"})
		reader.call(analyst, http.MethodPost, statementsPath, read).fails(http.StatusForbidden, "PERMISSION_DENIED", "")
	}
	must(t, east.admin.RevokeToken(t.Context(), token.ID))
	west.call(analyst, http.MethodPost, statementsPath, read).fails(http.StatusUnauthorized, "UNAUTHENTICATED", "")
}
