package infoschema_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/query/internal/infoschema"
	"github.com/levee/levee/query/internal/stmt"
)

type fixture struct {
	*testing.T
	lake   *levee.Lake
	admin  *levee.Session
	events []catalog.AuditEvent
}

func newFixture(t *testing.T, tables ...string) *fixture {
	t.Helper()
	f := &fixture{T: t}
	lake, err := levee.Open(t.Context(), t.TempDir(), &levee.Options{Audit: func(_ context.Context, e catalog.AuditEvent) { f.events = append(f.events, e) }})
	f.check(err)
	t.Cleanup(func() { f.check(lake.Close()) })
	f.lake, f.admin = lake, lake.As(catalog.Admin)
	for _, name := range tables {
		_, err := f.admin.CreateSchema(t.Context(), name[:strings.LastIndex(name, ".")], &catalog.CreateOptions{IfNotExists: true})
		f.check(err)
		_, err = f.admin.CreateTable(t.Context(), name, catalog.TableDefinition{Schema: stmt.Columns("id int, label string")})
		f.check(err)
	}
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// scan gives the first column and the warnings, and leaves the scan's own events.
func (f *fixture) scan(session *levee.Session, name string, opts levee.ScanOptions) (values, warnings []string) {
	f.Helper()
	table, err := infoschema.Find(f.Context(), session, strings.Split(name, "."))
	f.check(err)
	table.Warn, f.events = func(message string) { warnings = append(warnings, message) }, nil
	rows, err := table.Scan(f.Context(), &opts)
	f.check(err)
	defer rows.Release()
	for rows.Next() {
		for i := range int(rows.RecordBatch().NumRows()) {
			values = append(values, rows.RecordBatch().Column(0).ValueStr(i))
		}
	}
	f.check(rows.Err())
	return values, warnings
}

func (f *fixture) touched(action string) (names []string) {
	for _, e := range f.events {
		if e.Action == action {
			names = append(names, e.Object.Name)
		}
	}
	return names
}

func TestAPredicateOnNamesOpensOnlyTheLogsItNeeds(t *testing.T) {
	all := []string{"main.north.boats", "main.north.buoys", "main.south.boats"}
	f := newFixture(t, all...)
	for _, c := range []struct {
		where  string
		opened []string
		rows   int
	}{
		{"table_name = 'buoys'", all[1:2], 2},
		{"table_schema = 'north' AND column_name = 'id' AND upper(table_name) LIKE 'BOA%'", all[:1], 1},
		{"table_schema || '.' || table_name IN ('south.boats')", all[2:], 2},
		{"table_catalog = 'other'", nil, 0},
		{"table_name = 'buoys' OR column_name = 'id'", all, 4},
		{"column_name = 'none' AND cast(table_name AS int) = 1", all, 0},
	} {
		values, _ := f.scan(f.admin, "system.information_schema.columns", levee.ScanOptions{Where: c.where})
		if opened := slices.Compact(f.touched("READ LOG")); len(values) != c.rows || !slices.Equal(opened, c.opened) {
			t.Errorf("%s gave %d rows from %q, want %d from %q", c.where, len(values), opened, c.rows, c.opened)
		}
	}
}

func TestADamagedLogIsLeftOutAndNotQuoted(t *testing.T) {
	f := newFixture(t, "main.north.boats", "main.north.buoys")
	boats, err := f.admin.Get(t.Context(), catalog.Table("main.north.boats"))
	f.check(err)
	commit := filepath.Join(boats.Location.String(), "_delta_log", "00000000000000000001.json")
	f.check(os.WriteFile(commit, []byte(`{"add":{"path":"owner=hidden/a.parquet","size":"hidden"}}`), 0o600))
	f.check(f.admin.CreatePrincipal(t.Context(), catalog.User, "visitor"))
	f.check(f.admin.Grant(t.Context(), catalog.Catalog("main"), "visitor", catalog.Browse))
	f.check(os.WriteFile(strings.Replace(commit, "1.json", "2.json", 1), []byte(`{"metaData": hidden`), 0o600))

	values, warnings := f.scan(f.lake.As("visitor"), "main.information_schema.columns", levee.ScanOptions{Columns: []string{"TABLE_NAME"}})
	if !slices.Equal(values, []string{"buoys", "buoys"}) {
		t.Errorf("got the columns of %q", values)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "main.north.boats") || strings.Contains(warnings[0], "hidden") || strings.Contains(warnings[0], ".json") {
		t.Errorf("got the warnings %q", warnings)
	}
}

func TestTheAuditLogIsReadAPageAtATime(t *testing.T) {
	f := newFixture(t)
	const made = 2100
	for i := range made {
		_, _ = f.admin.Get(t.Context(), catalog.Catalog(fmt.Sprint("missing", i)))
	}
	opts := levee.ScanOptions{Columns: []string{"object_name"}, Where: "object_name LIKE ?", Args: []any{"missing%"}}
	values, _ := f.scan(f.admin, "system.access.audit", opts)
	if len(values) != made || values[0] != "missing2099" || values[made-1] != "missing0" {
		t.Errorf("got %d events, want %d, newest first", len(values), made)
	}
	opts.Limit = 7
	values, _ = f.scan(f.admin, "system.access.audit", opts)
	if pages := len(f.touched("READ AUDIT LOG")); len(values) != 7 || pages != 1 {
		t.Errorf("a limit of 7 gave %d events from %d pages", len(values), pages)
	}
}

func TestAnUnknownPrincipalFindsNoTable(t *testing.T) {
	f := newFixture(t)
	_, err := infoschema.Find(t.Context(), f.lake.As("nobody"), []string{"system", "information_schema", "information_schema_catalog_name"})
	if !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v, want a refusal", err)
	}
}
