package levee_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

const (
	people        = "main.default.people"
	peopleColumns = "id bigint, owner string, ssn string"
	peopleCSV     = "id,owner,ssn\n1,ann,SECRET-1\n2,HIDDEN,SECRET-2\n3,ann,SECRET-3\n"
)

type person struct {
	ID         int64
	Owner, SSN string
}

var (
	everyone = []person{{1, "ann", "SECRET-1"}, {2, "HIDDEN", "SECRET-2"}, {3, "ann", "SECRET-3"}}
	header   = map[string]string{"header": "true"}
)

// A fixture is a lake with the table people, and the external location "files"
// over the folder of that name. The user ann may read and write both.
type fixture struct {
	*testing.T
	lake       *levee.Lake
	admin, ann *levee.Session
	files      string
}

func newFixture(t *testing.T, opts *levee.Options) *fixture {
	t.Helper()
	ctx, root := t.Context(), t.TempDir()
	lake, err := levee.Open(ctx, filepath.Join(root, "metastore"), opts)
	check(t, err)
	t.Cleanup(func() { check(t, lake.Close()) })
	f := &fixture{t, lake, lake.As(catalog.Admin), lake.As("ann"), filepath.Join(root, "files")}
	must(f.admin.CreateCredential(ctx, "disk", credentials.StorageCredential{Type: credentials.TypeLocal}, nil))
	must(f.admin.CreateLocation(ctx, "files", f.files, "disk", nil))
	check(t, f.admin.CreatePrincipal(ctx, catalog.User, "ann"),
		f.admin.Grant(ctx, catalog.Catalog("main"), "ann", catalog.UseCatalog, catalog.UseSchema, catalog.Select, catalog.Modify),
		f.admin.Grant(ctx, catalog.Location("files"), "ann", catalog.ReadFiles))
	f.create(people, catalog.TableDefinition{Properties: map[string]string{"delta.enableChangeDataFeed": "true"}})
	must(levee.AppendRows(ctx, f.admin, people, delta.RowsOf(everyone), nil))
	return f
}

func (f *fixture) create(name string, def catalog.TableDefinition) *catalog.Object {
	def.Schema = must(delta.ParseSchema(peopleColumns))
	return must(f.admin.CreateTable(f.Context(), name, def))
}

// write makes a file in the external location, and returns its path.
func (f *fixture) write(name, text string) string {
	path := filepath.Join(f.files, name)
	check(f.T, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666))
	return path
}

func (f *fixture) function(name, parameter, returns, body string) string {
	def := catalog.FunctionDefinition{Parameters: []catalog.Column{{Name: "x", Type: parameter}}, Returns: returns, Body: body}
	return must(f.admin.CreateFunction(f.Context(), "main.default."+name, def, &catalog.CreateOptions{OrReplace: true})).Name
}

func (f *fixture) mask(table string) {
	function := f.function("stars", "string", "string", "CASE WHEN is_account_group_member('admins') THEN x ELSE '***' END")
	check(f.T, f.admin.SetColumnMask(f.Context(), table, "ssn", catalog.Policy{Function: function}))
}

func (f *fixture) filter(table string) {
	function := f.function("own", "string", "boolean", "x = current_user()")
	check(f.T, f.admin.SetRowFilter(f.Context(), table, catalog.Policy{Function: function, Columns: []string{"owner"}}))
}

func (f *fixture) read(s *levee.Session, table string, opts *levee.ScanOptions) (rows []person, err error) {
	for row, err := range levee.ScanRows[person](f.Context(), s, table, opts) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b person) int { return int(a.ID - b.ID) })
	return rows, nil
}

func (f *fixture) want(s *levee.Session, table string, opts *levee.ScanOptions, want ...person) {
	f.Helper()
	if got, err := f.read(s, table, opts); err != nil || !slices.Equal(got, want) {
		f.Errorf("%s with %+v has %v, %v; want %v", table, opts, got, err, want)
	}
}

func batchOf(rows ...person) array.RecordReader {
	return must(delta.EncodeRows(delta.RowsOf(rows), nil))
}

func drain(rows array.RecordReader, err error) error {
	if err != nil {
		return err
	}
	defer rows.Release()
	for rows.Next() {
	}
	return rows.Err()
}

// must is for steps of a set-up that give a value.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

func wantDenied(t *testing.T, err error, text string) {
	t.Helper()
	wantError(t, err, fs.ErrPermission, text)
}
