//go:build cgo

package query_test

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/traces"
	"github.com/levee/levee/query"
	"github.com/levee/levee/storage"
)

func TestEraseBesideAWriterLeavesNoTrace(t *testing.T) {
	for place, newSite := range map[string]func(*testing.T) *site{"local": localSite, "s3": s3Site} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			at, ctx := newSite(t), t.Context()
			c := &client{t, at, query.New(at.lake.As(catalog.Admin), nil)}
			c.do(fmt.Sprintf(`CREATE STORAGE CREDENTIAL keys %s; CREATE EXTERNAL LOCATION files URL '%s' WITH (STORAGE CREDENTIAL keys);
				CREATE TABLE t (id bigint, email string, city string) PARTITIONED BY (city) LOCATION '%[2]s/t'
					TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true', 'delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '2');
				INSERT INTO t VALUES (1, 'SUBJECT@a', 'SUBJECTville'), (2, 'b', 'oslo'), (3, 'SUBJECT@b', 'oslo');
				UPDATE t SET email = 'SUBJECT@c' WHERE email = 'SUBJECT@b';
				DELETE FROM t WHERE city = 'SUBJECTville';
				CREATE TABLE others LOCATION '%[2]s/others' AS SELECT * FROM t WHERE email NOT LIKE 'SUBJECT%%' /* but not SUBJECT */`, at.credential, at.url))
			const appends = 10
			var writer errgroup.Group
			writer.Go(func() error {
				for range appends {
					if _, err := levee.AppendRows(ctx, at.lake.As(catalog.Admin), "main.default.t", delta.RowsOf([]struct{ ID int64 }{{9}}), nil); err != nil {
						return err
					}
				}
				return nil
			})
			c.do("ERASE FROM t WHERE email LIKE 'SUBJECT%'")
			succeed(t, writer.Wait())
			c.want(fmt.Sprint(1+appends), "SELECT count(*) FROM t")
			for obj, err := range at.files.List(ctx, "", &storage.ListOptions{Recursive: true}) {
				succeed(t, err)
				name, _ := at.files.Location().Rel(obj.Location)
				data, err := at.files.ReadFile(ctx, name)
				if succeed(t, err); traces.Holds(t, name, data, "SUBJECT") {
					t.Errorf("the value is still in %s", name)
				}
			}
			if place == "local" { // whose root has the metastore too
				if found := traces.InFolder(t, at.root, "SUBJECT"); found != nil {
					t.Errorf("the value is still in %q", found)
				}
			}
		})
	}
}

func TestEraseRefusesKeysThatAreMasked(t *testing.T) {
	c := newClient(t, nil)
	c.do(`CREATE TABLE people AS SELECT 1 AS id, 'a@example.com' AS email; CREATE TABLE requests AS SELECT * FROM people;
		CREATE FUNCTION stars(s string) RETURN '***'; ALTER TABLE requests ALTER COLUMN email SET MASK stars;
		CREATE VIEW addresses AS SELECT id, lower(email) AS address FROM requests`)
	c.fails("masked for you", "ERASE FROM people WHERE email IN (SELECT email FROM requests)")
	c.fails("masked for you", "ERASE FROM people WHERE email NOT IN (SELECT address FROM addresses)")
	c.want("1", "SELECT count(*) FROM people")
	c.do("ERASE FROM people WHERE id IN (SELECT id FROM addresses WHERE address IS NOT NULL) OR email IN (SELECT table_name FROM information_schema.tables)")
	c.want("0", "SELECT count(*) FROM people")
}
