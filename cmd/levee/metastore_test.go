package main

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/levee/levee/catalog"
)

// govern is the script command "govern METASTORE TABLE". It lets the user ann read
// the rows that have her name, with that column masked.
func govern(ts *testscript.TestScript, _ bool, args []string) {
	ctx, table := context.Background(), args[1]
	metastore, err := catalog.Open(ctx, ts.MkAbs(args[0]), nil)
	ts.Check(err)
	admin, name := metastore.As(catalog.Admin), []catalog.Column{{Name: "name", Type: "string"}}
	_, filterErr := admin.CreateFunction(ctx, "main.default.own", catalog.FunctionDefinition{Parameters: name, Returns: "boolean", Body: "name = current_user()"}, nil)
	_, maskErr := admin.CreateFunction(ctx, "main.default.stars", catalog.FunctionDefinition{Parameters: name, Returns: "string", Body: "'***'"}, nil)
	ts.Check(errors.Join(filterErr, maskErr,
		admin.CreatePrincipal(ctx, catalog.User, "ann"),
		admin.Grant(ctx, catalog.Catalog("main"), "ann", catalog.UseCatalog, catalog.UseSchema, catalog.Select),
		admin.SetRowFilter(ctx, table, catalog.Policy{Function: "main.default.own", Columns: []string{"name"}}),
		admin.SetColumnMask(ctx, table, "name", catalog.Policy{Function: "main.default.stars"}),
		metastore.Close()))
}

// hangsUp is the address of a server that closes every connection.
func hangsUp(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestAPasswordIsNeverPrinted(t *testing.T) {
	t.Chdir(t.TempDir())
	host := hangsUp(t)
	url := "postgres://u:hunter2@" + host + "/db"
	for _, args := range [][]string{
		{"init", "--metastore", url},
		{"init", "--metastore", "postgresql://u@" + host + "/db?password=hunter2"},
		{"init", "--metastore", url + "?sslmode=hunter2"},
		{"init", "--metastore", "postgres://" + host + "/hunter2@" + host + "/db"},
		{"init", "--metastore", "postgres://u:hunter2%zz@" + host + "/db"},
		{"init", "--metastore", "POSTGRES://u:hunter2@" + host},
		{"init", "--metastore", "postgres:/u:hunter2@" + host},
		{"init", "--metastore", "jdbc:postgresql://" + host + "/db?password=hunter2"},
		{"init", "--metastore", "user=u password=hunter2"},
		{"init", url}, {url}, {"scan", url}, {"copy", url, "t"}, {"scan", "t", "--limit", url},
	} {
		p := start(t, args...)
		if p.status() == 0 || p.stderr.Len() == 0 || strings.Contains(p.stdout.String()+p.stderr.String(), "hunter2") {
			t.Errorf("%q: exit status %d: %s%s", args, p.status(), &p.stdout, &p.stderr)
		}
	}
	if help := startWith(t, append(os.Environ(), "LEVEE_METASTORE="+url), "scan", "--help").output(t); strings.Contains(help, "hunter2") {
		t.Errorf("the help has the password:\n%s", help)
	}
	if made, _ := os.ReadDir("."); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}
