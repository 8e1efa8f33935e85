package levee_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

const guarded = "main.default.guarded"

var renamable = map[string]string{"delta.columnMapping.mode": "name", "delta.enableTypeWidening": "true", "delta.enableChangeDataFeed": "true"}

// newExempt gives an external table of everyone, and a writer without MANAGE from whom protectFromAllButJobs hides nothing.
func newExempt(t *testing.T, def catalog.TableDefinition) (f *fixture, etl *levee.Session, path string) {
	f, ctx := newFixture(t, nil), t.Context()
	def.Location = filepath.Join(f.files, "guarded")
	f.create(guarded, def)
	must(f.admin.Append(ctx, guarded, batchOf(everyone...), nil))
	check(t, f.admin.CreatePrincipal(ctx, catalog.User, "etl"), f.admin.CreatePrincipal(ctx, catalog.Group, "jobs"), f.admin.AddMember(ctx, "jobs", "etl"),
		f.admin.Grant(ctx, catalog.Catalog("main"), "etl", catalog.UseCatalog, catalog.UseSchema, catalog.Select, catalog.Modify),
		f.admin.Grant(ctx, catalog.Catalog("main"), catalog.AccountUsers, catalog.ExternalUseSchema))
	return f, f.lake.As("etl"), def.Location
}

func (f *fixture) protectFromAllButJobs() {
	filter := catalog.Policy{Function: f.function("own", "string", "boolean", "is_member('jobs') OR x = current_user()"), Columns: []string{"owner"}}
	mask := catalog.Policy{Function: f.function("stars", "string", "string", "if(is_member('jobs'), x, '***')")}
	check(f.T, f.admin.Protect(f.Context(), guarded, nil, &filter, map[string]catalog.Policy{"ssn": mask}))
}

var annsRows = []person{{1, "ann", "***"}, {3, "ann", "***"}}

func TestAnExemptCallerHasTheWholeTable(t *testing.T) {
	f, etl, path := newExempt(t, catalog.TableDefinition{PartitionBy: []string{"owner"}, Properties: map[string]string{"delta.enableChangeDataFeed": "true"}})
	ctx := t.Context()
	f.protectFromAllButJobs()
	handle := must(etl.Table(ctx, guarded))
	if done := must(handle.Once("job", 1).Delete(ctx, "ssn = 'SECRET-2'")); done.RowsDeleted != 1 || done.FilesRemoved != 1 {
		t.Errorf("got %+v", done)
	}
	must(handle.Restore(ctx, 1))
	f.want(etl, path, nil, everyone...)
	f.want(f.ann, guarded, nil, annsRows...)
	for file, err := range must(handle.Snapshot(ctx)).Files(ctx) {
		_, known := must(file, err).Rows()
		if !known {
			t.Errorf("%v has no statistics", file)
		}
	}
	for s, sees := range map[*levee.Session]bool{etl: true, f.ann: false, f.admin: false} {
		var history string
		for c, err := range s.History(ctx, guarded) {
			history += fmt.Sprint(must(c, err))
		}
		_, leaseErr := s.VendTable(ctx, guarded, credentials.Write)
		if detail := must(s.Detail(ctx, guarded)); hidden.MatchString(history) != sees || (leaseErr == nil) != sees || detail.Exempt != sees || !detail.Protected {
			t.Errorf("%s has the history %s, the lease error %v and %+v", s.Principal(), history, leaseErr, detail)
		}
	}
	for _, table := range []string{guarded, path} {
		for _, op := range f.operations() {
			if check(t, f.admin.Grant(ctx, catalog.Location("files"), "etl", catalog.ReadFiles)); op.run(etl, table) != nil {
				t.Errorf("%s of %s: %v", op.name, table, op.run(etl, table))
			}
		}
	}

	check(t, f.admin.RemoveMember(ctx, "jobs", "etl"))
	partition := must(handle.Scope().Sub("owner=HIDDEN"))
	for _, err := range []error{failure(handle.Snapshot(ctx)), failure(handle.Truncate(ctx)), failure(partition.ReadFile(ctx, "a")), failure(f.read(etl, path, nil))} {
		wantDenied(t, err, "binds this principal")
	}
	if log := fmt.Sprint(must(f.admin.AuditLog(ctx, nil)).Items); hidden.MatchString(log) {
		t.Errorf("the audit log has %s", hidden.FindString(log))
	}
}

func TestANewPolicyBindsAnExemptHandle(t *testing.T) {
	f, etl, _ := newExempt(t, catalog.TableDefinition{Properties: renamable})
	ctx := t.Context()
	handle := must(etl.Table(ctx, guarded))
	tx := must(handle.Begin(ctx))
	defer tx.Rollback(ctx)
	f.protectFromAllButJobs()
	wantDenied(t, failure(handle.DropColumns(ctx, []string{"ssn"})), `take away the column "ssn"`)
	must(handle.Delete(ctx, "id = 3"))
	f.function("stars", "string", "string", "if(is_member('jobs') AND current_date() > '2020-01-01', x, '***')")
	wantDenied(t, failure(handle.Snapshot(ctx)), "opened again")
	wantDenied(t, failure(tx.Commit(ctx, nil)), "opened again")
	f.want(etl, guarded, nil, everyone[:2]...)
}

func TestAnExemptWriterNeitherOpensNorClosesTheTable(t *testing.T) {
	f, etl, path := newExempt(t, catalog.TableDefinition{Properties: renamable})
	ctx := t.Context()
	handle := must(etl.Table(ctx, guarded))
	must(handle.Optimize(ctx, &delta.OptimizeOptions{ZOrderBy: []string{"ssn"}}))
	must(handle.Overwrite(ctx, batchOf(everyone...), nil))
	must(handle.AddColumns(ctx, must(delta.ParseSchema("old string, n int, _rescued_data string, copy string")), nil))
	must(handle.SetProperties(ctx, map[string]string{"levee.derived.copy": "ssn"}))
	must(handle.DropColumns(ctx, []string{"old"}))
	f.protectFromAllButJobs()
	check(t, f.admin.SetColumnMask(ctx, guarded, "n", catalog.Policy{Function: f.function("zero", "int", "int", "if(is_member('jobs'), x, 0)")}))
	for _, table := range []*delta.Table{handle, must(etl.Table(ctx, path))} {
		for _, refused := range []struct {
			err  error
			text string
		}{
			{failure(table.DropColumns(ctx, []string{"owner"})), `take away the column "owner"`},
			{failure(table.WidenColumn(ctx, "n", "bigint")), `the column "n" another type`},
			{failure(table.SetClustering(ctx, []string{"ssn"})), `clustered by "ssn"`},
			{failure(table.Optimize(ctx, &delta.OptimizeOptions{ZOrderBy: []string{"copy"}})), `sorted by "copy"`},
			{failure(table.UnsetProperties(ctx, []string{"levee.derived.copy"})), "takes MANAGE"},
			{failure(table.RenameColumn(ctx, "_rescued_data", "open")), `would show the column "open"`},
			{failure(table.RenameColumn(ctx, "copy", "open")), `would show the column "open"`},
			{failure(table.RenameColumn(ctx, "id", "_corrupt_record")), `would hide the column "id"`},
			{failure(table.Restore(ctx, 5)), `brings back the column "old"`},
			{failure(table.Restore(ctx, 3)), `take away the column "n"`},
			{failure(table.Replace(ctx, batchOf().Schema(), nil, nil)), "MANAGE"},
		} {
			wantDenied(t, refused.err, refused.text)
		}
	}
	check(t, f.admin.DropColumnMask(ctx, guarded, "n"))
	wantDenied(t, failure(handle.Restore(ctx, 2)), `sorted by "ssn"`)
	f.want(f.ann, guarded, nil, annsRows...)

	// The names and their order end as they began, on other columns.
	start := must(handle.DropColumns(ctx, []string{"copy", "n", "_rescued_data"})).Version
	check(t, failure(handle.RenameColumn(ctx, "ssn", "x")), failure(handle.RenameColumn(ctx, "owner", "ssn")), failure(handle.RenameColumn(ctx, "x", "owner")),
		failure(handle.MoveColumn(ctx, "owner", "id")))
	if table := must(f.admin.Get(ctx, catalog.Table(guarded))).Table; table.RowFilter.Columns[0] != "ssn" || table.Masks["owner"].Function == "" {
		t.Errorf("the policies have not followed: %+v", table)
	}
	f.want(f.ann, guarded, nil, person{1, "***", "ann"}, person{3, "***", "ann"})
	f.want(f.ann, guarded, &levee.ScanOptions{Version: &start}, annsRows...)
	must(handle.Restore(ctx, start))
	f.want(f.ann, guarded, nil, annsRows...)

	type wider struct {
		ID               int64
		Owner, SSN, Note string
	}
	must(handle.Overwrite(ctx, must(delta.EncodeRows(delta.RowsOf([]wider{{1, "ann", "SECRET", "a"}}), nil)), &delta.OverwriteOptions{WriteOptions: delta.WriteOptions{MergeSchema: true}}))
	f.want(f.ann, guarded, nil, annsRows[0])
	must(handle.Restore(ctx, start))
	f.want(f.ann, guarded, nil, annsRows...)
}

func TestAManagersHandleReplacesAProtectedTable(t *testing.T) {
	f, etl, _ := newExempt(t, catalog.TableDefinition{})
	ctx := t.Context()
	f.protectFromAllButJobs()
	check(t, f.admin.Grant(ctx, catalog.Catalog("main"), "etl", catalog.Manage, catalog.CreateTable))
	handle := must(etl.Table(ctx, guarded))
	wantDenied(t, failure(handle.Replace(ctx, must(delta.ParseSchema("id bigint, owner string, tax string")), nil, nil)), "would close the table")
	wantDenied(t, failure(handle.Replace(ctx, batchOf().Schema(), nil, &delta.ReplaceOptions{PartitionBy: []string{"ssn"}})), `partitioned by "ssn"`)
	must(handle.Replace(ctx, must(delta.ParseSchema("ssn string, owner string, key bigint")), nil, nil))
	wantError(t, drain(f.ann.Scan(ctx, guarded, &levee.ScanOptions{Version: new(int64(1))})), errors.ErrUnsupported, "cannot be traced")
	wantDenied(t, failure(handle.Restore(ctx, 1)), "cannot be traced")
	must(handle.Replace(ctx, batchOf().Schema(), batchOf(everyone...), nil))
	f.want(f.ann, guarded, nil, annsRows...)
}
