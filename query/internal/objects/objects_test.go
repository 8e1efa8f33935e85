package objects_test

import (
	"context"
	"strings"
	"testing"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/objects"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/azstore"
	"github.com/levee/levee/storage/s3store"
)

// The scenarios in query/testdata/scripts have the rest.

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t testing.TB, opts *session.Options) *stmt.Conn {
	t.Helper()
	lake, err := session.Open(t.Context(), t.TempDir(), opts)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, lake.Close()) })
	return &stmt.Conn{Session: lake.As(catalog.Admin), Namespace: stmt.Namespace{Catalog: "main", Schema: "default"}}
}

func exec(ctx context.Context, conn *stmt.Conn, text string) error {
	p := syntax.NewParser(text)
	statement := objects.Parse(p)
	if statement == nil || p.Peek().Kind != syntax.EndToken {
		p.Want("the end")
	}
	if p.Err() != nil {
		return p.Err()
	}
	_, err := statement.Run(ctx, &stmt.State{Conn: conn, Session: conn.Session, Text: text})
	return err
}

func TestUndropWithIDPicksAnEarlierTable(t *testing.T) {
	conn := connect(t, nil)
	succeed(t, exec(t.Context(), conn, "CREATE SCHEMA zone"))
	var ids []string
	for range 2 {
		table, err := conn.Session.CreateTable(t.Context(), "main.zone.boats", catalog.TableDefinition{Schema: stmt.Columns("id int")})
		succeed(t, err)
		succeed(t, exec(t.Context(), conn, "DROP TABLE zone.boats"))
		ids = append(ids, table.ID)
	}
	succeed(t, exec(t.Context(), conn, "UNDROP TABLE WITH ID '"+strings.ToUpper(ids[0])+"'"))
	table, err := conn.Session.Get(t.Context(), catalog.Table("main.zone.boats"))
	if succeed(t, err); table.ID != ids[0] {
		t.Errorf("got the table %s of %q", table.ID, ids)
	}
}

func TestASecretReachesNeitherAnErrorNorTheAuditLog(t *testing.T) {
	const secret = "Zq7/open+sesame="
	var said []string
	conn := connect(t, &session.Options{
		Providers: []storage.Provider{s3store.NewProvider(nil), azstore.NewProvider(nil)},
		Audit:     func(_ context.Context, e catalog.AuditEvent) { said = append(said, e.Object.Name+e.Detail+e.Error) },
	})
	succeed(t, exec(t.Context(), conn, "CREATE STORAGE CREDENTIAL k TYPE LOCAL"))
	for _, text := range []string{
		"CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS ('secret_access_key' = '$')",
		"CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS (access_key_id_env 'ID', secret_access_key_env '$')",
		"CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS ('$' = 'profile')",
		"CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS (profile = `$`)",
		"CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS (region 'a') '$'",
		"CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS (region '$",
		"CREATE STORAGE CREDENTIAL c TYPE AZURE OPTIONS (account 'a', key_env '$')",
		"CREATE STORAGE CREDENTIAL c TYPE AZURE OPTIONS (account_key '$')",
		"CREATE STORAGE CREDENTIAL c TYPE '$'",
		"CREATE STORAGE CREDENTIAL c '$'",
		"CREATE EXTERNAL LOCATION l URL 's3://bucket' WITH (CREDENTIAL '$')",
		"CREATE EXTERNAL LOCATION l URL 's3://bucket' WITH (CREDENTIAL (key = '$'))",
		"CREATE EXTERNAL LOCATION l URL 's3://id:$@bucket/a' WITH (CREDENTIAL k)",
		"CREATE EXTERNAL LOCATION l URL 'abfss://box@account.dfs.core.windows.net/a?sv=1&sig=$' WITH (CREDENTIAL k)",
		"CREATE EXTERNAL LOCATION l URL 'https://account.blob.core.windows.net/box?sig=$' WITH (CREDENTIAL k)",
		"CREATE CATALOG c MANAGED LOCATION 's3://id:$@bucket/a'",
		"ALTER STORAGE CREDENTIAL k SET '$'",
	} {
		said = nil
		err := exec(t.Context(), conn, strings.ReplaceAll(text, "$", secret))
		if err == nil {
			t.Fatalf("%s is taken", text)
		}
		if all := strings.ToLower(err.Error() + strings.Join(said, "\n")); strings.Contains(all, "zq7") || strings.Contains(all, "sesame") {
			t.Errorf("%s: the secret is in %q", text, all)
		}
	}
}

// FuzzParse holds that the grammar ends, and takes nothing of what is not its own.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"CREATE CATALOG IF NOT EXISTS a MANAGED LOCATION 'b' RETAIN DROPPED FOR 2 DAYS COMMENT 'c'",
		"CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS (a = 'b', c true) READ ONLY",
		"CREATE GROUP g WITH USER a, b GROUP c", "ALTER SCHEMA a.b RENAME TO c", "COMMENT ON COLUMN a.b IS NULL",
		"GRANT USE SCHEMA, SELECT ON CATALOG TO `a b`", "SHOW GRANTS a ON b.c", "SHOW USER FUNCTIONS IN a LIKE 'b*|c'",
		"SHOW TABLES DROPPED IN a LIMIT 3", "SHOW COLUMNS IN a IN b", "DESCRIBE TABLE EXTENDED a.b c.d", "USE CATALOG 'a'", "SET x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := syntax.NewParser(text)
		switch statement := objects.Parse(p); {
		case statement == nil && p.Offset() != 0:
			t.Errorf("took %d bytes, and gave no statement", p.Offset())
		case statement != nil && statement.(stmt.Func) == nil && p.Err() == nil:
			t.Error("gave neither something to run nor an error")
		}
	})
}
