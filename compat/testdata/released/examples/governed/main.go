// Governed is a bronze-to-silver job under grants. An administrator sets up the
// lake, a service principal loads and cleans the sign-ups, and an analyst reads
// them with the addresses masked.
//
//	go run ./examples/governed examples/governed/signups.csv
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

const (
	bronze = "main.bronze.signups"
	silver = "main.silver.signups"
	mask   = "main.silver.domain_only"
)

type signup struct {
	ID             int64
	Email, Country string
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: governed SOURCE")
	}
	folder, err := os.MkdirTemp("", "lake")
	if err == nil {
		err = errors.Join(run(context.Background(), os.Stdout, folder, os.Args[1]), os.RemoveAll(folder))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, metastore, source string) (err error) {
	lake, err := levee.Open(ctx, metastore, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lake.Close()) }()

	if err := setUp(ctx, lake.As(catalog.Admin), source); err != nil {
		return err
	}
	if err := refine(ctx, lake.As("etl"), source); err != nil {
		return err
	}
	analyst := lake.As("analyst")
	for row, err := range levee.ScanRows[signup](ctx, analyst, silver, nil) {
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(out, row.ID, row.Email, row.Country); err != nil {
			return err
		}
	}
	_, refusal := analyst.Columns(ctx, bronze)
	_, err = fmt.Fprintln(out, refusal)
	return err
}

func setUp(ctx context.Context, admin *levee.Session, source string) error {
	columns, err := delta.SchemaOf[signup]()
	if err != nil {
		return err
	}
	return errors.Join(
		done(admin.CreateCredential(ctx, "disk", credentials.StorageCredential{Type: credentials.TypeLocal}, nil)),
		done(admin.CreateLocation(ctx, "landing", source, "disk", &catalog.CreateOptions{ReadOnly: true})),
		done(admin.CreateSchema(ctx, "main.bronze", nil)),
		done(admin.CreateSchema(ctx, "main.silver", nil)),
		done(admin.CreateTable(ctx, silver, catalog.TableDefinition{Schema: columns})),
		done(admin.CreateFunction(ctx, mask, catalog.FunctionDefinition{
			Parameters: []catalog.Column{{Name: "email", Type: "string"}},
			Returns:    "string",
			Body:       "if(is_account_group_member('admins'), email, regexp_replace(email, '^[^@]*', '***'))",
		}, nil)),
		admin.SetColumnMask(ctx, silver, "email", catalog.Policy{Function: mask}),

		admin.CreatePrincipal(ctx, catalog.ServicePrincipal, "etl"),
		admin.CreatePrincipal(ctx, catalog.User, "analyst"),
		admin.Grant(ctx, catalog.Catalog("main"), catalog.AccountUsers, catalog.UseCatalog),
		admin.Grant(ctx, catalog.Schema("main.silver"), catalog.AccountUsers, catalog.UseSchema, catalog.Select),
		admin.Grant(ctx, catalog.Location("landing"), "etl", catalog.ReadFiles),
		admin.Grant(ctx, catalog.Schema("main.bronze"), "etl", catalog.UseSchema, catalog.CreateTable),
		admin.Grant(ctx, catalog.Table(silver), "etl", catalog.Modify),
	)
}

func done(_ *catalog.Object, err error) error { return err }

// refine loads the files as they are, and passes on the rows that have an address.
func refine(ctx context.Context, etl *levee.Session, source string) error {
	files := levee.Source{Path: source, Options: map[string]string{"header": "true", "inferSchema": "true"}}
	if _, err := etl.CopyInto(ctx, bronze, files, nil); err != nil {
		return err
	}
	rows, err := etl.Scan(ctx, bronze, &levee.ScanOptions{Where: "email IS NOT NULL"})
	if err != nil {
		return err
	}
	defer rows.Release()
	_, err = etl.Append(ctx, silver, rows, nil)
	return err
}
