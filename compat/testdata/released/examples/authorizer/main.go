// Authorizer is a host program with access rules of its own and no catalog. Each
// tenant may use the tables in its folder, and an auditor may read them all.
//
//	go run ./examples/authorizer lake
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

// tenants is asked before every operation, so it could as well call a service.
type tenants struct {
	folders map[credentials.Principal]storage.Location
	root    storage.Location
}

func (t tenants) Authorize(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
	own, isTenant := t.folders[req.Principal]
	audits := req.Principal == "auditor" && req.Action == credentials.Read && t.root.Contains(req.Location)
	if audits || isTenant && own.Contains(req.Location) {
		return credentials.StorageCredential{Type: credentials.TypeLocal}.Grant(ctx, req)
	}
	return credentials.Grant{}, &credentials.DeniedError{Request: req, Reason: "only its tenant may do that"}
}

type invoice struct{ ID, Cents int64 }

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: authorizer FOLDER")
	}
	if err := run(context.Background(), os.Stdout, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, folder string) error {
	root, rootErr := storage.Parse(folder)
	acme, acmeErr := storage.Parse(folder + "/acme")
	globex, globexErr := storage.Parse(folder + "/globex")
	invoices, invoicesErr := storage.Parse(folder + "/acme/invoices")
	if err := errors.Join(rootErr, acmeErr, globexErr, invoicesErr); err != nil {
		return err
	}
	rules := tenants{map[credentials.Principal]storage.Location{"acme": acme, "globex": globex}, root}

	for _, principal := range []credentials.Principal{"acme", "globex", "auditor"} {
		scope := credentials.NewScope(rules, principal, invoices)
		writeErr := bill(ctx, scope)
		cents, readErr := total(ctx, scope)
		for _, err := range []error{writeErr, readErr} {
			if err != nil && !errors.Is(err, fs.ErrPermission) {
				return err
			}
		}
		if _, err := fmt.Fprintf(out, "%s: wrote %t, read %t, total %d\n", principal, writeErr == nil, readErr == nil, cents); err != nil {
			return err
		}
	}
	return nil
}

func bill(ctx context.Context, scope *credentials.Scope) error {
	columns, err := delta.SchemaOf[invoice]()
	if err != nil {
		return err
	}
	table, err := delta.Create(ctx, scope, columns, &delta.CreateOptions{IfNotExists: true})
	if err != nil {
		return err
	}
	_, err = delta.AppendRows(ctx, table, delta.RowsOf([]invoice{{1, 1200}, {2, 350}}), nil)
	return err
}

func total(ctx context.Context, scope *credentials.Scope) (cents int64, err error) {
	table, err := delta.Open(ctx, scope, nil)
	if err != nil {
		return 0, err
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	for row, err := range delta.ScanRows[invoice](ctx, snapshot, nil) {
		if err != nil {
			return 0, err
		}
		cents += row.Cents
	}
	return cents, nil
}
