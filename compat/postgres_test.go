//go:build cgo

package compat_test

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/levee/levee"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
)

// inPostgres restores the folder's dump.sql into a new schema, or makes that dump
// afterwards if there is none. The files of the storage root lie in managed.
func inPostgres(t *testing.T, folder string, use func(*levee.Lake)) {
	const root = "s3://lake/managed"
	address, file := testenv.Postgres(t), filepath.Join(folder, "dump.sql")
	script, err := os.ReadFile(file)
	isNew := errors.Is(err, fs.ErrNotExist)
	if !isNew {
		must(t, err)
		conn, err := pgx.Connect(t.Context(), address)
		must(t, err)
		_, err = conn.Exec(t.Context(), string(script))
		must(t, errors.Join(err, conn.Close(t.Context())))
	}
	inMemory(t, filepath.Join(folder, "managed"), root, func(s3 storage.Store, _ *credentials.Scope) {
		withLake(t, address, root, s3, use)
	})
	if isNew {
		must(t, os.WriteFile(file, []byte(dump(t, address)), 0o600))
	}
}

// dump gives a schema's tables and rows as SQL that names no schema and sets nothing.
func dump(t *testing.T, address string) string {
	if _, err := exec.LookPath("pg_dump"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	server, err := url.Parse(address)
	must(t, err)
	schema := server.Query().Get("search_path")
	cmd := exec.CommandContext(t.Context(), "pg_dump", "--inserts", "--no-owner", "--schema", schema, testenv.Require(t, "LEVEE_POSTGRES_URL"))
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	must(t, err)
	preamble := regexp.MustCompile(`(?m)^(--|\\(un)?restrict |SET \w+ = |SELECT pg_catalog.set_config|CREATE SCHEMA test_|$).*\n`)
	return strings.ReplaceAll(preamble.ReplaceAllString(string(out), ""), schema+".", "")
}

func TestStoredPostgresMetastore(t *testing.T) {
	eachStored(t, "postgres", lakeOpener(inPostgres).store, lakeOpener(inPostgres).check)
}
