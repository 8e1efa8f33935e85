package main

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/azstore"
	"github.com/levee/levee/storage/s3store"
)

func errorOf[T any](_ T, err error) error { return err }

// A team's set-up: the metastore in PostgreSQL, and all files in a bucket.
func TestAGovernedTableInEachCloud(t *testing.T) {
	for name, newBucket := range clouds {
		t.Run(name, func(t *testing.T) {
			const table = "main.default.events"
			ctx, address, b := t.Context(), testenv.Postgres(t), newBucket(t)
			b = b.with(map[string]string{metastoreVariable: address})
			b.put(t, "landing/a.csv", "id,card\n0,SECRET\n1,SECRET\n")
			b.runLevee(t, "init", "--storage-root", b.alias+"managed")
			b.setenv(t)
			lake, err := levee.Open(ctx, address, &levee.Options{Providers: []storage.Provider{s3store.NewProvider(nil), azstore.NewProvider(nil)}})
			check(t, err)
			defer func() { check(t, lake.Close()) }()
			admin, etl := lake.As(catalog.Admin), lake.As("etl")
			kind := map[string]credentials.CredentialType{"s3": credentials.TypeAWS, "azure": credentials.TypeAzure}[name]
			hide := catalog.FunctionDefinition{Parameters: []catalog.Column{{Name: "x", Type: "string"}}, Returns: "string", Body: "'hidden'"}
			check(t, errors.Join(
				admin.CreatePrincipal(ctx, catalog.User, "etl"),
				errorOf(admin.CreateCredential(ctx, "cloud", credentials.StorageCredential{Type: kind}, nil)),
				errorOf(admin.CreateLocation(ctx, "bucket", b.root, "cloud", nil)),
				errorOf(admin.CreateFunction(ctx, "main.default.hide", hide, nil)),
				admin.SetRecoveryPeriod(ctx, catalog.TheMetastore(), 0),
				admin.Grant(ctx, catalog.Catalog("main"), "etl", catalog.AllPrivileges)))
			refused := func(want string, args ...string) {
				t.Helper()
				if got := b.start(t, append(args, "--as", "etl")...).failure(t); !strings.Contains(got, want) {
					t.Errorf("%q: got %s, want %s", args, got, want)
				}
			}

			refused("READ FILES", "copy", b.root+"landing", table)
			check(t, admin.Grant(ctx, catalog.Location("bucket"), "etl", catalog.ReadFiles))
			b.runLevee(t, "copy", b.alias+"landing", table, "--as", "etl")
			check(t, etl.SetColumnMask(ctx, table, "card", catalog.Policy{Function: "main.default.hide"}))
			if got := b.runLevee(t, "scan", table, "--as", "etl", "--format", "csv"); got != "id,card\n0,hidden\n1,hidden\n" {
				t.Errorf("got %q", got)
			}
			events, err := etl.Get(ctx, catalog.Table(table))
			check(t, err)
			folder := events.Location.String()
			refused("managed storage", "scan", b.alias+strings.TrimPrefix(folder, b.root))

			check(t, errorOf(admin.CreateTable(ctx, "main.default.landing", catalog.TableDefinition{
				Location: b.alias + "landing", Format: "csv", Options: map[string]string{"header": "true"},
			})))
			rows, err := etl.Scan(ctx, "main.default.landing", nil)
			check(t, err)
			defer rows.Release()
			if added, err := etl.Append(ctx, "main.default.landing", rows, nil); err != nil || added.Rows != 2 {
				t.Errorf("an insert: %+v, %v", added, err)
			}
			whole, err := etl.Path(b.root, nil)
			check(t, err)
			for obj, err := range whole.List(ctx, "", &storage.ListOptions{Recursive: true}) {
				t.Errorf("the bucket shows %s, %v", obj.Location, err)
			}

			check(t, etl.Drop(ctx, catalog.Table(table), nil))
			for obj, err := range b.scope(t, folder).List(ctx, "", &storage.ListOptions{Recursive: true}) {
				if !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("the purge left %s, %v", obj.Location, err)
				}
			}
		})
	}
}
