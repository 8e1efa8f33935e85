//go:build cgo

package compat_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/query"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/s3store"
)

const century = 100 * 365 * 24 * time.Hour

// A lakeOpener opens the metastore that is kept in a folder, and closes it after use.
type lakeOpener func(t *testing.T, folder string, use func(*levee.Lake))

// memoryS3 has all of S3 in one store.
type memoryS3 struct {
	*s3store.Provider
	store storage.Store
}

func (p memoryS3) Open(context.Context, storage.Access) (storage.Store, error) { return p.store, nil }

func withLake(t *testing.T, address, root string, s3 storage.Store, use func(*levee.Lake)) {
	provider := memoryS3{s3store.NewProvider(&s3store.Options{Endpoint: "http://127.0.0.1:1"}), s3}
	lake, err := levee.Open(t.Context(), address, &levee.Options{StorageRoot: root, Providers: []storage.Provider{provider}})
	must(t, err)
	defer func() { must(t, lake.Close()) }()
	use(lake)
}

func inSQLite(t *testing.T, folder string, use func(*levee.Lake)) {
	withLake(t, folder, "", storage.NewMemory(), use)
}

// run gives the rows of a script's statements, one to a line.
func run(t *testing.T, session *levee.Session, script string) (rows []string) {
	t.Helper()
	for result, err := range query.New(session, &query.Options{Job: "nightly"}).Script(t.Context(), script) {
		must(t, err)
		for result.Rows != nil && result.Rows.Next() {
			batch := result.Rows.RecordBatch()
			for row := range int(batch.NumRows()) {
				var cells []string
				for _, column := range batch.Columns() {
					cells = append(cells, strings.Clone(column.ValueStr(row)))
				}
				rows = append(rows, strings.Join(cells, " "))
			}
		}
	}
	return rows
}

func (open lakeOpener) store(t *testing.T, folder string) {
	open(t, folder, func(lake *levee.Lake) {
		admin := lake.As(catalog.Admin)
		must(t, admin.SetRecoveryPeriod(t.Context(), catalog.TheMetastore(), century))
		run(t, admin, `
			CREATE USER analyst; CREATE GROUP analysts WITH USER analyst; CREATE GROUP staff WITH GROUP analysts;
			CREATE STORAGE CREDENTIAL lake TYPE AWS OPTIONS ('role_arn' = 'arn:aws:iam::123456789012:role/lake');
			CREATE EXTERNAL LOCATION landing URL 's3://landing/orders' WITH (STORAGE CREDENTIAL lake);
			CREATE CATALOG shop COMMENT 'Orders'; CREATE SCHEMA shop.sales; USE shop.sales;
			CREATE TABLE orders (id bigint, email string, country string);
			INSERT INTO orders VALUES (1, 'one@example.com', 'NL'), (2, 'two@example.org', 'US');
			CREATE FUNCTION hide(email string) RETURN CASE WHEN is_member('admins') THEN email ELSE '***' END;
			CREATE FUNCTION local(country string) RETURN is_member('admins') OR country = 'NL';
			CREATE VIEW contacts AS SELECT id, hide(email) AS contact FROM orders;
			CREATE TABLE old AS SELECT max(id) AS last FROM orders; DROP TABLE old;
			ALTER TABLE orders ALTER COLUMN email SET MASK hide;
			ALTER TABLE orders SET ROW FILTER local ON (country);
			GRANT USE CATALOG, USE SCHEMA ON CATALOG shop TO staff;
			GRANT SELECT ON TABLE orders TO staff; GRANT SELECT ON VIEW contacts TO analysts`)
		token, _, err := admin.CreateToken(t.Context(), "analyst", &catalog.TokenOptions{Lifetime: century})
		must(t, err)
		must(t, os.WriteFile(filepath.Join(folder, "token.txt"), []byte(token), 0o600))
	})
}

func (open lakeOpener) check(t *testing.T, folder string) {
	open(t, folder, func(lake *levee.Lake) {
		token, err := os.ReadFile(filepath.Join(folder, "token.txt"))
		must(t, err)
		analyst, err := lake.Authenticate(t.Context(), string(token))
		must(t, err)
		wantSame(t, run(t, analyst, "SELECT * FROM shop.sales.orders; SELECT * FROM shop.sales.contacts"), []string{"1 *** NL", "1 ***"})
		if err := analyst.Check(t.Context(), catalog.Modify, catalog.Table("shop.sales.orders")); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("MODIFY: %v", err)
		}

		admin := lake.As(catalog.Admin)
		wantSame(t, run(t, admin, `USE shop.sales;
			SELECT * FROM orders ORDER BY id;
			UNDROP TABLE old; SELECT * FROM old;
			SELECT DISTINCT source_column_name, target_column_name FROM system.access.column_lineage
				WHERE source_table_name = 'orders' AND target_table_name IS NOT NULL ORDER BY 2;
			SELECT count(*) FROM system.access.audit WHERE action_name = 'GRANT' AND allowed`),
			[]string{"1 one@example.com NL", "2 two@example.org US", "2", "email contact", "id id", "id last", "3"})

		wantSame(t, run(t, admin, "SELECT statement_text FROM system.access.table_lineage WHERE target_table_name = 'orders'"),
			[]string{"INSERT INTO orders VALUES (?, ?, ?), (?, ?, ?)"})
		run(t, admin, "INSERT INTO shop.sales.orders VALUES (3, 'three@example.net', 'NL')")
		wantSame(t, run(t, analyst, "SELECT * FROM shop.sales.contacts ORDER BY id"), []string{"1 ***", "3 ***"})

		get := func(s catalog.Securable) *catalog.Object {
			o, err := admin.Get(t.Context(), s)
			must(t, err)
			return o
		}
		landing := get(catalog.Location("landing"))
		wantSame(t, []string{get(catalog.Catalog("shop")).Comment, landing.Location.String(), get(catalog.Credential(landing.CredentialName)).Credential.Options["role_arn"]},
			[]string{"Orders", "s3://landing/orders", "arn:aws:iam::123456789012:role/lake"})
		checkPolicies(t, admin, analyst)
	})
}

// checkPolicies uses the stored filter, mask, functions and view with what came after format 1.
func checkPolicies(t *testing.T, admin, analyst *levee.Session) {
	want := func(session *levee.Session, script string, rows ...string) {
		t.Helper()
		wantSame(t, run(t, session, "USE shop.sales; "+script), rows)
	}
	// The stored functions exempt admins, and nobody else.
	if _, err := analyst.VendTable(t.Context(), "shop.sales.orders", credentials.Read); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a temporary credential for the analyst: %v", err)
	}
	want(admin, "ALTER TABLE orders ADD CONSTRAINT known CHECK (email IS NOT NULL); GRANT MODIFY ON orders TO staff")

	want(analyst, "UPDATE orders SET id = id + 10 WHERE email = '***'; DELETE FROM orders WHERE id IN (2, 13)", "2", "1")
	want(analyst, "MERGE INTO orders USING (SELECT 2L AS id, 'new@example.com' AS email, 'NL' AS country) s ON orders.id = s.id "+
		"WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *", "1 0 0 1")
	want(admin, "SELECT * FROM orders ORDER BY id, country", "2 new@example.com NL", "2 two@example.org US", "11 one@example.com NL")
	want(analyst, "SELECT * FROM orders VERSION AS OF 1; SELECT * FROM contacts WHERE id > 2", "1 *** NL", "11 ***")

	// A stored function serves a tag policy, and can be called by one that reads a mapping table.
	want(admin, `ALTER TABLE orders ALTER COLUMN email SET TAGS ('pii'); ALTER VIEW contacts SET TAGS ('shared');
		CREATE POLICY hide_pii ON CATALOG shop COLUMN MASK hide TO staff FOR TABLES MATCH COLUMNS hasTag('pii') AS c ON COLUMN c;
		ALTER TABLE orders ALTER COLUMN email DROP MASK;
		CREATE TABLE markets (country string); INSERT INTO markets VALUES ('US');
		CREATE FUNCTION served(c string) RETURN local(c) OR c IN (SELECT country FROM markets);
		ALTER TABLE orders SET ROW FILTER served ON (country);
		SELECT table_name, column_name FROM information_schema.column_tags`, "1 1", "orders email")
	want(analyst, "SELECT * FROM orders VERSION AS OF 1 ORDER BY id", "1 *** NL", "2 *** US")

	receipt, err := admin.Erase(t.Context(), "shop.sales.orders", "email = 'one@example.com'")
	must(t, err)
	wantSame(t, []string{fmt.Sprint(receipt.Rows, receipt.Downstream)}, []string{"1 [shop.sales.old]"})
	want(analyst, "SELECT * FROM contacts", "2 ***", "2 ***")
}

func TestStoredMetastore(t *testing.T) {
	eachStored(t, "metastore", lakeOpener(inSQLite).store, lakeOpener(inSQLite).check)
}
