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
	"time"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/query/internal/infoschema"
	"github.com/levee/levee/query/internal/stmt"
)

type fixture struct {
	*testing.T
	lake   *session.Lake
	admin  *session.Session
	events []catalog.AuditEvent
}

func fixtureAt(t *testing.T, address string) *fixture {
	t.Helper()
	f := &fixture{T: t}
	audit := func(_ context.Context, e catalog.AuditEvent) { f.events = append(f.events, e) }
	lake, err := session.Open(t.Context(), address, &session.Options{StorageRoot: t.TempDir(), Audit: audit})
	f.check(err)
	t.Cleanup(func() { f.check(lake.Close()) })
	f.lake, f.admin = lake, lake.As(catalog.Admin)
	return f
}

func newFixture(t *testing.T, tables ...string) *fixture {
	t.Helper()
	f := fixtureAt(t, t.TempDir())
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

// scan gives the first column, and leaves the scan's own events.
func (f *fixture) scan(s *session.Session, name string, opts session.ScanOptions) (values []string) {
	f.Helper()
	table, err := infoschema.Find(f.Context(), s, strings.Split(name, "."))
	f.check(err)
	f.events = nil
	rows, err := table.Scan(f.Context(), &opts)
	f.check(err)
	defer rows.Release()
	for rows.Next() {
		for i := range int(rows.RecordBatch().NumRows()) {
			values = append(values, rows.RecordBatch().Column(0).ValueStr(i))
		}
	}
	f.check(rows.Err())
	return values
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
		values := f.scan(f.admin, "system.information_schema.columns", session.ScanOptions{Where: c.where})
		if opened := slices.Compact(f.touched("READ LOG")); len(values) != c.rows || !slices.Equal(opened, c.opened) {
			t.Errorf("%s gave %d rows from %q, want %d from %q", c.where, len(values), opened, c.rows, c.opened)
		}
	}
}

func TestADamagedLogIsNamedAndNotQuoted(t *testing.T) {
	f := newFixture(t, "main.north.boats", "main.north.buoys")
	boats, err := f.admin.Get(t.Context(), catalog.Table("main.north.boats"))
	f.check(err)
	commit := filepath.Join(boats.Location.String(), "_delta_log", "00000000000000000001.json")
	f.check(os.WriteFile(commit, []byte(`{"add":{"path":"owner=hidden/a.parquet","size":"hidden"}}`), 0o600))
	f.check(f.admin.CreatePrincipal(t.Context(), catalog.User, "visitor"))
	f.check(f.admin.Grant(t.Context(), catalog.Catalog("main"), "visitor", catalog.Browse))
	f.check(os.WriteFile(strings.Replace(commit, "1.json", "2.json", 1), []byte(`{"metaData": hidden`), 0o600))

	visitor := f.lake.As("visitor")
	values := f.scan(visitor, "main.information_schema.columns", session.ScanOptions{Columns: []string{"TABLE_NAME"}, Where: "table_name <> 'boats'"})
	if !slices.Equal(values, []string{"buoys", "buoys"}) {
		t.Errorf("got the columns of %q", values)
	}
	table, err := infoschema.Find(t.Context(), visitor, []string{"main", "information_schema", "columns"})
	f.check(err)
	rows, err := table.Scan(t.Context(), &session.ScanOptions{})
	f.check(err)
	defer rows.Release()
	rows.Next()
	if text := fmt.Sprint(rows.Err()); !strings.Contains(text, "table_name <> 'boats'") || strings.Contains(text, "hidden") || strings.Contains(text, ".json") {
		t.Errorf("got %s", text)
	}
}

func TestTheAuditLogIsReadAPageAtATime(t *testing.T) {
	f := newFixture(t)
	const made = 2100
	for i := range made {
		_, _ = f.admin.Get(t.Context(), catalog.Catalog(fmt.Sprint("missing", i)))
	}
	opts := session.ScanOptions{Columns: []string{"object_name"}, Where: "object_name LIKE ?", Args: []any{"missing%"}}
	values := f.scan(f.admin, "system.access.audit", opts)
	if len(values) != made || values[0] != "missing2099" || values[made-1] != "missing0" {
		t.Errorf("got %d events, want %d, newest first", len(values), made)
	}
	opts.Limit = 7
	values = f.scan(f.admin, "system.access.audit", opts)
	if pages := len(f.touched("READ AUDIT LOG")); len(values) != 7 || pages != 1 {
		t.Errorf("a limit of 7 gave %d events from %d pages", len(values), pages)
	}
}

func TestATimePredicateReadsOnlyItsPartOfTheAuditLog(t *testing.T) {
	f := newFixture(t)
	f.events = nil
	for i := range 1100 {
		_, _ = f.admin.Get(t.Context(), catalog.Catalog(fmt.Sprint("missing", i)))
	}
	made := f.events
	from, to := made[3].Time.Truncate(time.Microsecond), made[20].Time.Truncate(time.Microsecond)
	count := func(wanted func(time.Time) bool) int {
		return len(slices.DeleteFunc(slices.Clone(made), func(e catalog.AuditEvent) bool { return !wanted(e.Time.Truncate(time.Microsecond)) }))
	}
	for _, c := range []struct {
		where       string
		args        []any
		rows, pages int
	}{
		{"event_time BETWEEN ? AND ?", []any{from, to}, count(func(t time.Time) bool { return !t.Before(from) && !t.After(to) }), 1},
		{"event_time > ? AND event_time < ?", []any{from, to}, count(func(t time.Time) bool { return t.After(from) && t.Before(to) }), 1},
		{"event_date < DATE '2001-01-01'", nil, 0, 1},
		{"event_date >= CAST(? AS date)", []any{made[0].Time}, len(made), 2},
		{"(event_time < ? OR principal = 'admin')", []any{from}, len(made), 2},
	} {
		values := f.scan(f.admin, "system.access.audit", session.ScanOptions{Where: "object_name LIKE 'missing%' AND " + c.where, Args: c.args})
		if pages := len(f.touched("READ AUDIT LOG")); len(values) != c.rows || pages != c.pages {
			t.Errorf("%s gave %d events from %d pages, want %d from %d", c.where, len(values), pages, c.rows, c.pages)
		}
	}
}

func TestGrantsTakeOneAuditEventForEachList(t *testing.T) {
	for name, address := range map[string]func(testing.TB) string{"sqlite": testing.TB.TempDir, "postgres": testenv.Postgres} {
		t.Run(name, func(t *testing.T) {
			f, ctx := fixtureAt(t, address(t)), t.Context()
			const views = 20
			for i := range views {
				_, err := f.admin.CreateView(ctx, fmt.Sprintf("main.default.v%04d", i), catalog.ViewDefinition{SQL: "SELECT 1"}, nil)
				f.check(err)
			}
			f.check(f.admin.CreatePrincipal(ctx, catalog.User, "analyst"))
			f.check(f.admin.CreatePrincipal(ctx, catalog.User, "etl"))
			f.check(f.admin.Grant(ctx, catalog.Catalog("main"), "analyst", catalog.UseCatalog, catalog.UseSchema))
			f.check(f.admin.Grant(ctx, catalog.Catalog("main"), "etl", catalog.Select))
			f.check(f.admin.Grant(ctx, catalog.Table("main.default.v0007"), "analyst", catalog.Select))
			opts := session.ScanOptions{Columns: []string{"grantee"}}
			if all := f.scan(f.admin, "main.information_schema.table_privileges", opts); len(all) != views+1 || len(f.events) != 3 {
				t.Errorf("got %d grants, want %d, and %d audit events for three lists", len(all), views+1, len(f.events))
			}
			analyst := f.lake.As("analyst")
			if own := f.scan(analyst, "main.information_schema.table_privileges", opts); !slices.Equal(own, []string{"analyst"}) {
				t.Errorf("the analyst sees the grants to %q", own)
			}
			for _, schema := range infoschema.SchemasOf(infoschema.System) {
				tables, err := infoschema.TablesOf(ctx, analyst, infoschema.System, schema)
				f.check(err)
				for _, table := range tables {
					f.scan(analyst, "system."+schema+"."+table, session.ScanOptions{})
				}
			}
		})
	}
}

func TestAnUnknownPrincipalFindsNoTable(t *testing.T) {
	f := newFixture(t)
	_, err := infoschema.Find(t.Context(), f.lake.As("nobody"), []string{"system", "information_schema", "information_schema_catalog_name"})
	if !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v, want a refusal", err)
	}
}
