package levee_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

// An operation says what it does to a table, and which tables take it.
type operation struct {
	name                        string
	writes, ofProtected, ofFile bool
	run                         func(s *levee.Session, table string) error
}

func (f *fixture) operations() []operation {
	ctx, source := f.Context(), levee.Source{Path: f.write("in/a.csv", "id,owner,ssn\n9,ann,x\n"), Options: header}
	type S = *levee.Session
	return []operation{
		{"Table", false, true, false, func(s S, t string) error { return failure(s.Table(ctx, t)) }},
		{"Columns", false, true, true, func(s S, t string) error { return failure(s.Columns(ctx, t)) }},
		{"Scan", false, true, true, func(s S, t string) error { return drain(s.Scan(ctx, t, nil)) }},
		{"ScanRows", false, true, true, func(s S, t string) error { return failure(f.read(s, t, nil)) }},
		{"Version", false, true, false, func(s S, t string) error {
			return drain(s.Scan(ctx, t, &levee.ScanOptions{Version: new(int64(0))}))
		}},
		{"AsOf", false, true, false, func(s S, t string) error {
			return drain(s.Scan(ctx, t, &levee.ScanOptions{AsOf: new(time.Now().Add(time.Hour))}))
		}},
		{"History", false, true, false, func(s S, t string) error {
			for _, err := range s.History(ctx, t) {
				return err
			}
			return errors.New("no commit")
		}},
		{"Changes", false, true, false, func(s S, t string) error { return drain(s.Changes(ctx, t, 0, -1, nil)) }},
		{"Append", true, true, true, func(s S, t string) error { return failure(s.Append(ctx, t, batchOf(everyone[0]), nil)) }},
		{"AppendRows", true, true, true, func(s S, t string) error { return failure(levee.AppendRows(ctx, s, t, delta.RowsOf(everyone), nil)) }},
		{"CopyInto", true, true, false, func(s S, t string) error { return failure(s.CopyInto(ctx, t, source, nil)) }},
		{"Update", true, true, false, func(s S, t string) error {
			return failure(s.Update(ctx, t, []delta.Assignment{delta.Set("owner", "upper(owner)")}, "id = ?", 1))
		}},
		{"Merge", true, true, false, func(s S, t string) error {
			return failure(s.Merge(ctx, t, batchOf(everyone[1]), "target.id = source.id", []delta.MergeClause{delta.WhenMatched().Delete()}, nil))
		}},
		{"Delete", true, true, false, func(s S, t string) error { return failure(s.Delete(ctx, t, "ssn = 'SECRET-3'")) }},
		{"Overwrite", true, true, false, func(s S, t string) error { return failure(s.Overwrite(ctx, t, batchOf(everyone...), nil)) }},
		{"Truncate", true, true, false, func(s S, t string) error { return failure(s.Truncate(ctx, t)) }},
	}
}

func TestEachOperationTakesItsPrivileges(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	path := filepath.Join(f.files, "outer")
	f.create("main.default.outer", catalog.TableDefinition{Location: path, Properties: map[string]string{"delta.enableChangeDataFeed": "true"}})
	for _, lacking := range []catalog.Privilege{catalog.UseCatalog, catalog.UseSchema, catalog.Select, catalog.Modify, catalog.Browse} {
		check(t, f.admin.Revoke(ctx, catalog.Catalog("main"), "ann", lacking))
		for _, table := range []string{people, "main.default.outer", path} {
			for _, op := range f.operations() {
				allowed := lacking == catalog.Browse || lacking == catalog.Modify && !op.writes
				if err := op.run(f.ann, table); allowed && err != nil || !allowed && !errors.Is(err, fs.ErrPermission) {
					t.Errorf("%s of %s without %s: %v", op.name, table, lacking, err)
				}
			}
		}
		if check(t, f.admin.Grant(ctx, catalog.Catalog("main"), "ann", lacking)); lacking != catalog.Browse {
			f.want(f.admin, people, nil, everyone...)
		}
	}
	f.want(f.admin, people, nil)
}

func TestScanNarrowsEveryFormatAlike(t *testing.T) {
	f := newFixture(t, nil)
	for format, options := range map[string]map[string]string{"csv": nil, "parquet": nil} {
		name := "main.default." + format
		f.create(name, catalog.TableDefinition{Location: filepath.Join(f.files, format), Format: format, Options: options})
		f.want(f.ann, name, nil)
		if added := must(f.ann.Append(t.Context(), name, batchOf(everyone...), nil)); added.Rows != 3 || added.Version != -1 {
			t.Errorf("%s: %+v", format, added)
		}
	}
	for _, table := range []string{people, "main.default.csv", "main.default.parquet"} {
		f.want(f.ann, table, nil, everyone...)
		f.want(f.ann, table, &levee.ScanOptions{Where: "id >= ?", Args: []any{2}, Limit: 1}, everyone[1])
		f.want(f.lake.As("ANN"), table, &levee.ScanOptions{Where: "owner = current_user()"}, everyone[0], everyone[2])
		f.want(f.ann, table, &levee.ScanOptions{Where: "is_account_group_member(?)", Args: []any{"admins"}})
		f.want(f.ann, table, &levee.ScanOptions{Where: "is_member('account users') AND id = 3"}, everyone[2])

		rows := must(f.ann.Scan(t.Context(), table, &levee.ScanOptions{Columns: []string{"SSN", "id"}, Where: "owner <> current_user()"}))
		if !rows.Next() || rows.RecordBatch().NumCols() != 2 || rows.RecordBatch().Column(0).String() != `["SECRET-2"]` {
			t.Errorf("%s: got %v, %v", table, rows.RecordBatch(), rows.Err())
		}
		rows.Release()
		for text, opts := range map[string]levee.ScanOptions{
			"no column": {Columns: []string{"age"}}, "named twice": {Columns: []string{"id", "ID"}}, "negative": {Limit: -1},
			"unknown column": {Where: "age > 1"}, "not both": {Version: new(int64(0)), AsOf: new(time.Now())},
		} {
			wantError(t, drain(f.ann.Scan(t.Context(), table, &opts)), nil, text)
		}
	}
	f.want(f.ann, people, &levee.ScanOptions{Version: new(int64(0))})
}

func TestWhatFilesAndViewsCannotDo(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.create("main.default.folder", catalog.TableDefinition{Location: filepath.Dir(f.write("folder/a.csv", peopleCSV)), Format: "csv", Options: header})
	f.create("main.default.file", catalog.TableDefinition{Location: f.write("one.csv", peopleCSV), Format: "csv", Options: header})
	for _, op := range f.operations() {
		if err := op.run(f.ann, "main.default.folder"); op.ofFile && err != nil || !op.ofFile && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s of a folder: %v", op.name, err)
		}
		if err := op.run(f.ann, "main.default.file"); (err == nil) != (op.ofFile && !op.writes) {
			t.Errorf("%s of a file: %v", op.name, err)
		}
	}
	f.want(f.ann, "main.default.file", nil, everyone...)
	must(f.admin.CreateView(ctx, "main.default.v", catalog.ViewDefinition{SQL: "SELECT 1"}, nil))
	wantError(t, drain(f.ann.Scan(ctx, "main.default.v", nil)), errors.ErrUnsupported, "through package query")
}

func TestAnOpenHandleIsJudgedAfresh(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"mask":   func(f *fixture) { f.mask(people) },
		"filter": func(f *fixture) { f.filter(people) },
		"revoke": func(f *fixture) {
			check(t, f.admin.Revoke(f.Context(), catalog.Catalog("main"), "ann", catalog.Select))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, ctx := newFixture(t, nil), t.Context()
			table := must(f.ann.Table(ctx, people))
			snapshot := must(table.Snapshot(ctx))
			change(f)
			wantDenied(t, failure(snapshot.Scan(ctx, nil)), "")
			wantDenied(t, failure(table.Truncate(ctx)), "")
			wantDenied(t, failure(table.Scope().ReadFile(ctx, "_delta_log/00000000000000000001.json")), "")
			for _, err := range snapshot.Files(ctx) {
				wantDenied(t, err, "")
			}
		})
	}
}

// A field could be assigned to, which would change who acts, or lead past the policies.
func TestHandlesExportNoField(t *testing.T) {
	for _, handle := range []reflect.Type{reflect.TypeFor[levee.Session](), reflect.TypeFor[levee.Lake](), reflect.TypeFor[catalog.Client]()} {
		for _, field := range reflect.VisibleFields(handle) {
			if field.IsExported() {
				t.Errorf("%s exports %s", handle, field.Name)
			}
		}
	}
}

func TestCreateTableHoldsALogToItsDefinition(t *testing.T) {
	f := newFixture(t, nil)
	ctx, path := t.Context(), filepath.Join(f.files, "ruled")
	def := catalog.TableDefinition{Location: path, ClusterBy: []string{"owner"}, Constraints: map[string]string{"positive": "id > 0"}}
	made := f.create("main.default.ruled", def)
	if got := must(f.admin.Detail(ctx, made.Name)).ClusterBy; !reflect.DeepEqual(got, def.ClusterBy) {
		t.Errorf("it is clustered by %q", got)
	}
	wantError(t, failure(f.admin.Append(ctx, made.Name, batchOf(person{ID: -1}), nil)), delta.ErrConstraint, "positive")
	check(t, f.admin.Drop(ctx, made.Securable, nil))
	for text, other := range map[string]catalog.TableDefinition{
		"is clustered by":      {Location: path, ClusterBy: []string{"id"}},
		"lacks the constraint": {Location: path, Constraints: map[string]string{"positive": "id > 1"}},
	} {
		wantError(t, failure(f.admin.CreateTable(ctx, made.Name, other)), catalog.ErrInvalid, text)
		wantError(t, failure(f.admin.DefineTable(ctx, made.Name, levee.TableSpec{TableDefinition: other})), catalog.ErrInvalid, text)
	}
	f.create(made.Name, def)
}

func TestALogCannotPointOutsideItsTable(t *testing.T) {
	f := newFixture(t, nil)
	folder := must(f.admin.Get(t.Context(), catalog.Table(people))).Location
	commit := string(must(os.ReadFile(filepath.Join(folder.String(), "_delta_log/00000000000000000001.json"))))
	f.mask(people)
	path := filepath.Join(f.files, "decoy")
	f.create("main.default.decoy", catalog.TableDefinition{Location: path})
	for _, prefix := range []string{folder.URL(), must(filepath.Rel(path, folder.String()))} {
		f.write("decoy/_delta_log/00000000000000000001.json", strings.ReplaceAll(commit, `"path":"`, `"path":"`+prefix+"/"))
		for _, table := range []string{"main.default.decoy", path} {
			if rows, err := f.read(f.ann, table, nil); err == nil || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s through %s: %v, %v", table, prefix, rows, err)
			}
		}
	}
}

func TestCommitsNameThePrincipalAndReachTheHooks(t *testing.T) {
	var users []string
	veto := errors.New("not on Fridays")
	f := newFixture(t, &levee.Options{
		AfterCommit: func(_ context.Context, c delta.CommitEvent) { users = append(users, c.User) },
		BeforeCommit: func(_ context.Context, c delta.CommitEvent) error {
			if c.Version == 3 {
				return veto
			}
			return nil
		},
	})
	must(f.ann.Delete(t.Context(), people, "id = 1"))
	f.mask(people)
	wantError(t, failure(f.ann.Append(t.Context(), people, batchOf(everyone...), nil)), veto, "")
	for c, err := range f.ann.History(t.Context(), people) {
		check(t, err)
		users = append(users, c.User)
	}
	if want := []string{"admin", "ann", "ann", "admin", "admin"}; !slices.Equal(users, want) {
		t.Errorf("got %q, want %q", users, want)
	}
}
