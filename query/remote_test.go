//go:build cgo

package query_test

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/query"
)

func TestARemoteAdminReachesOnlyWhatWasRegistered(t *testing.T) {
	embedded := newClient(t, nil)
	ctx, private := t.Context(), credentials.Local(embedded.root+"/private")
	at := strings.NewReplacer("$FILES", embedded.url, "$PRIVATE", embedded.root+"/private", "$LAKE", embedded.root+"/lake", `"`, "`").Replace
	succeed(t, private.Put(ctx, "csv/a.csv", []byte("s\nSECRET\n")), embedded.files.Put(ctx, "csv/a.csv", []byte("s\nshared\n")))
	embedded.do(at(`
		CREATE STORAGE CREDENTIAL disk TYPE LOCAL;
		CREATE EXTERNAL LOCATION files URL '$FILES' WITH (CREDENTIAL disk);
		CREATE TABLE t (s string);
		CREATE TABLE delta."$PRIVATE/delta" AS SELECT 'SECRET' AS s;
		CREATE TABLE loose LOCATION '$PRIVATE/loose' AS SELECT 'SECRET' AS s;
		CREATE VIEW over_path AS SELECT * FROM delta."$PRIVATE/delta";
		CREATE VIEW over_view AS SELECT * FROM over_path;
		CREATE TABLE delta."$FILES/pointing" (s string)`))
	for file, err := range private.List(ctx, "delta", nil) {
		if succeed(t, err); !file.Folder {
			add := `{"add":{"path":"` + file.Location.URL() + `","partitionValues":{},"size":` + strconv.FormatInt(file.Size, 10) + `,"modificationTime":0,"dataChange":true}}`
			succeed(t, embedded.files.Put(ctx, "pointing/_delta_log/00000000000000000001.json", []byte(add)))
		}
	}
	embedded.want("SECRET", at(`SELECT * FROM delta."$FILES/pointing"`))
	embedded.want("SECRET", "SELECT * FROM over_view")
	succeed(t, os.Symlink(private.Location().String(), embedded.url+"/link"))

	secret, _, err := embedded.lake.As(catalog.Admin).CreateToken(ctx, catalog.Admin, nil)
	succeed(t, err)
	session, err := embedded.lake.Authenticate(ctx, secret)
	succeed(t, err)
	job, err := session.Job(ctx, "a job is as remote as its session")
	succeed(t, err)
	remote := &client{t, embedded.site, query.New(job, nil)}

	refused := func(statement string, kind error) {
		t.Helper()
		if rows, err := remote.rows(at(statement)); !errors.Is(err, kind) || strings.Contains(rows+err.Error(), "SECRET") {
			t.Errorf("%s gives %q, %v", statement, rows, err)
		}
	}
	for _, statement := range []string{
		`CREATE STORAGE CREDENTIAL c TYPE LOCAL`,
		`CREATE STORAGE CREDENTIAL c TYPE LOCAL OPTIONS ('root' = '$PRIVATE')`,
		`CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS ('profile' = 'default')`,
		`SELECT * FROM loose`, `INSERT INTO loose VALUES ('x')`, `DESCRIBE HISTORY loose`,
		`SELECT * FROM over_path`, `SELECT * FROM over_view`, `INSERT INTO t SELECT * FROM over_view`,
		`SELECT * FROM delta."$FILES/pointing"`,
		`SELECT * FROM binaryFile."$LAKE/metastore.db"`,
	} {
		refused(statement, fs.ErrPermission)
	}
	for _, statement := range []string{
		`CREATE EXTERNAL LOCATION l URL '$P' WITH (CREDENTIAL disk)`,
		`CREATE SCHEMA s MANAGED LOCATION '$P/s'`,
		`CREATE TABLE n LOCATION '$P/delta'`,
		`CREATE TABLE n USING csv LOCATION '$P/csv' WITH (CREDENTIAL disk)`,
		`CREATE TABLE n USING csv OPTIONS (path '$P/csv')`,
		`CREATE TABLE n LIKE delta."$P/delta"`,
		`CREATE OR REPLACE TABLE delta."$P/new" AS SELECT 1 AS n`,
		`CREATE VIEW v AS SELECT * FROM text."$P/csv"`,
		`SELECT * FROM csv."$P/csv/a.csv"`,
		`SELECT * FROM delta."$P/delta"`,
		`DESCRIBE DETAIL delta."$P/delta"`,
		`DELETE FROM delta."$P/delta"`,
		`VACUUM delta."$P/delta"`,
		`ERASE FROM delta."$P/delta" WHERE true`,
		`CONVERT TO DELTA parquet."$P/delta"`,
		`COPY INTO t FROM '$P/csv' FILEFORMAT = CSV`,
		`COPY INTO t FROM '$P/csv' WITH (CREDENTIAL disk) FILEFORMAT = CSV VALIDATE`,
		`COPY INTO delta."$P/delta" WITH (CREDENTIAL disk) FROM '$FILES/csv' FILEFORMAT = CSV`,
		`COPY INTO t FROM '$FILES/csv' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true', 'badRecordsPath' = '$P/bad')`,
	} {
		refused(strings.ReplaceAll(statement, "$P", "$PRIVATE"), fs.ErrPermission)
		refused(strings.ReplaceAll(statement, "$P", "$FILES/link"), fs.ErrPermission)
		refused(strings.ReplaceAll(statement, "$P", "$FILES/../private"), catalog.ErrInvalid)
	}
	remote.do(at(`COPY INTO t FROM '$FILES/csv' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true'); CREATE TABLE copied LOCATION '$FILES/copied' AS SELECT * FROM t`))
	remote.want("shared", "SELECT * FROM copied")
}
