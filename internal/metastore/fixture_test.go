package metastore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
)

var (
	idColumn  = arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}, nil)
	localDisk = credentials.StorageCredential{Type: credentials.TypeLocal}
	isOne     = FunctionDefinition{Parameters: []Column{{Name: "n", Type: "bigint"}}, Returns: "boolean", Body: "n = 1"}
	zero      = FunctionDefinition{Parameters: isOne.Parameters, Returns: "bigint", Body: "n * 0"}
)

// databases give the address of a metastore that does not exist yet.
var databases = map[string]func(testing.TB) string{
	"sqlite":   func(t testing.TB) string { return filepath.Join(t.TempDir(), "metastore") },
	"postgres": testenv.Postgres,
}

func eachDatabase(t *testing.T, test func(t *testing.T, address string)) {
	t.Parallel()
	for name, address := range databases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, address(t))
		})
	}
}

// A lake has the users ann and bob, the schema c.s, the credential "disk" and
// the location "data", all of them admin's. Its storage root is beside "data".
type lake struct {
	testing.TB
	*Metastore
	ctx             context.Context
	address, dir    string
	admin, ann, bob *Client
}

func eachLake(t *testing.T, test func(l *lake)) {
	eachDatabase(t, func(t *testing.T, address string) { test(newLake(t, address, Options{})) })
}

func newLake(t testing.TB, address string, opts Options) *lake {
	l := &lake{TB: t, ctx: t.Context(), address: address, dir: must1(filepath.EvalSymlinks(t.TempDir()))}
	if opts.StorageRoot == "" {
		opts.StorageRoot = l.path("root")
	}
	l.Metastore = open(t, address, &opts)
	l.admin, l.ann, l.bob = l.As(Admin), l.As("ann"), l.As("bob")
	must(t, l.admin.CreatePrincipal(l.ctx, User, "ann"), l.admin.CreatePrincipal(l.ctx, ServicePrincipal, "bob"),
		errOf(l.admin.CreateCatalog(l.ctx, "c", nil)), errOf(l.admin.CreateSchema(l.ctx, "c.s", nil)),
		errOf(l.admin.CreateCredential(l.ctx, "disk", localDisk, nil)),
		errOf(l.admin.CreateLocation(l.ctx, "data", l.path("data"), "disk", nil)))
	return l
}

func open(t testing.TB, address string, opts *Options) *Metastore {
	t.Helper()
	m, err := Open(t.Context(), address, opts)
	must(t, err)
	t.Cleanup(func() { must(t, m.Close()) })
	return m
}

// path keeps the name as it is spelled.
func (l *lake) path(name string) string { return l.dir + "/" + name }

func (l *lake) write(name, content string) {
	l.Helper()
	must(l, os.MkdirAll(filepath.Dir(l.path(name)), 0o750), os.WriteFile(l.path(name), []byte(content), 0o600))
}

// table makes one of admin's, which is managed if folder is empty.
func (l *lake) table(name, folder string) *Object {
	l.Helper()
	o, err := l.create(l.admin, name, folder)
	must(l, err)
	return o
}

func (l *lake) create(c *Client, name, folder string) (*Object, error) {
	if folder != "" {
		folder = l.path(folder)
	}
	return c.CreateTable(l.ctx, name, TableDefinition{Schema: idColumn, Location: folder})
}

func (l *lake) grant(on Securable, to credentials.Principal, privileges ...Privilege) {
	l.Helper()
	must(l, l.admin.Grant(l.ctx, on, to, privileges...))
}

// reach asks for access to a path.
func (l *lake) reach(c *Client, action credentials.Action, path string) error {
	scope, err := c.Path(path, nil)
	if err != nil {
		return err
	}
	return errOf(scope.Begin(l.ctx, action))
}

// use asks for access to a table's files by its name.
func (l *lake) use(c *Client, action credentials.Action, table string) error {
	r, err := ResolveTable(l.ctx, c, table, action)
	if err != nil {
		return err
	}
	return errOf(r.Scope.Begin(l.ctx, action))
}

// names lists one object at a time, to try every page token.
func (l *lake) names(c *Client, kind Kind, parent string) (names []string, err error) {
	for opts := (&PageOptions{Size: 1}); ; {
		page, err := c.List(l.ctx, kind, parent, opts)
		if err != nil {
			return nil, err
		}
		for _, o := range page.Items {
			names = append(names, o.Name)
		}
		if opts.Token = page.Next; page.Next == "" {
			return names, nil
		}
	}
}

func (l *lake) exec(statement string, args ...any) {
	l.Helper()
	must(l, l.db.Write(l.ctx, func(tx *db.Tx) error { return tx.Exec(statement, args...) }))
}

// expire lets the recovery period of every dropped table, and the time of every creation, run out.
func (l *lake) expire() { l.exec(`UPDATE levee_objects SET expires_at = 0`) }

func (l *lake) tableRows() (rows int) {
	must(l, l.db.Read(l.ctx, func(tx *db.Tx) error {
		return errOf(tx.One(`SELECT COUNT(*) FROM levee_objects WHERE kind = 'TABLE'`, nil, &rows))
	}))
	return rows
}

func onDisk(loc storage.Location) bool { return errOf(os.Lstat(loc.String())) == nil }

func errOf[T any](_ T, err error) error { return err }

func must1[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if err != nil {
			t.Fatalf("step %d: %v", i+1, err)
		}
	}
}

func fails(t testing.TB, want error, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if !errors.Is(err, want) {
			t.Errorf("step %d: got %v, want %q", i+1, err, want)
		}
	}
}

func refused(t testing.TB, errs ...error) {
	t.Helper()
	fails(t, fs.ErrPermission, errs...)
}

func says(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}
