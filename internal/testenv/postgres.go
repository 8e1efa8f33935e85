package testenv

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"testing"
)

// Postgres returns the URL of an empty schema on the server in LEVEE_POSTGRES_URL,
// and drops it when the test ends. The test must link package catalog, for its driver.
func Postgres(t testing.TB) string {
	t.Helper()
	address, err := url.Parse(Require(t, "LEVEE_POSTGRES_URL"))
	if err != nil {
		t.Fatal(err)
	}
	server, err := sql.Open("pgx", address.String())
	if err != nil {
		t.Fatal(err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := server.ExecContext(t.Context(), "CREATE SCHEMA "+name); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, err := server.ExecContext(context.Background(), "DROP SCHEMA "+name+" CASCADE")
		if err := errors.Join(err, server.Close()); err != nil {
			t.Error(err)
		}
	})
	query := address.Query()
	query.Set("search_path", name)
	address.RawQuery = query.Encode()
	return address.String()
}
