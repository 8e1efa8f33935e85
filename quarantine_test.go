package levee_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

const rejected = "main.default.rejected"

func (f *fixture) badRows(name string) levee.Source {
	return levee.Source{Path: f.write(name, "id,owner,ssn\n4,ann,SECRET-4\nx,ann,SECRET-5\n"), Options: header, Quarantine: rejected}
}

func (f *fixture) wantRejected(s *levee.Session, want int) {
	f.Helper()
	got := 0
	for row, err := range levee.ScanRows[struct{ Record string }](f.Context(), s, rejected, nil) {
		if check(f.T, err); strings.Contains(row.Record, "SECRET-5") {
			got++
		}
	}
	if got != want {
		f.Errorf("%s sees %d bad rows, want %d", s.Principal(), got, want)
	}
}

func TestQuarantineFollowsThePoliciesOfItsTable(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	check(t, f.admin.Grant(ctx, catalog.Catalog("main"), "ann", catalog.CreateTable), f.admin.Grant(ctx, catalog.Catalog("main"), catalog.Admin, catalog.Select))
	must(f.ann.CopyInto(ctx, people, f.badRows("a.csv"), nil))
	f.wantRejected(f.ann, 1)

	// A mask that comes later binds the quarantine's owner too, who can still load.
	f.mask(people)
	must(f.ann.CopyInto(ctx, people, f.badRows("b.csv"), nil))
	f.wantRejected(f.ann, 0)
	f.wantRejected(f.admin, 2)
	if deleted := must(must(f.ann.Table(ctx, rejected)).Delete(ctx, "record LIKE '%SECRET-5'")); deleted.RowsDeleted != 0 {
		t.Errorf("ann found %d hidden rows", deleted.RowsDeleted)
	}
	wantDenied(t, failure(f.ann.VendTable(ctx, rejected, credentials.Read)), "")
	for _, err := range levee.ScanRows[struct{ Record string }](ctx, f.ann, rejected, &levee.ScanOptions{Version: new(int64(1))}) {
		t.Errorf("an earlier version gave a row, or %v", err)
	}

	columns := must(f.ann.TableSchema(ctx, rejected)).Schema
	must(f.ann.ReplaceTable(ctx, rejected, levee.TableSpec{TableDefinition: catalog.TableDefinition{Schema: columns}}))
	for _, err := range levee.ScanRows[struct{ Record string }](ctx, f.ann, rejected, &levee.ScanOptions{Version: new(int64(1))}) {
		t.Errorf("a version before the replacement gave a row, or %v", err)
	}
	for _, name := range []string{"c.csv", "d.csv"} {
		must(f.ann.CopyInto(ctx, people, f.badRows(name), nil))
	}
	f.wantRejected(f.ann, 0)

	check(t, f.admin.DropColumnMask(ctx, people, "ssn"))
	f.wantRejected(f.ann, 2)
	f.filter(people)
	f.wantRejected(f.admin, 0)

	receipt := must(f.admin.Erase(ctx, people, "id = 4"))
	if !slices.Contains(receipt.Downstream, rejected) {
		t.Errorf("the receipt names %v", receipt.Downstream)
	}
	check(t, f.admin.Drop(ctx, catalog.Table(people), nil))
	f.wantRejected(f.ann, 2) // its owner
}

func TestQuarantineOfANewTableNeedsItsGrantsAndFollowsItsTags(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	must(f.admin.CreateCatalog(ctx, "hr", nil))
	must(f.admin.CreateSchema(ctx, "hr.private", nil))
	const staff = "hr.private.staff"
	opts := &copyinto.LoadOptions{Schema: must(delta.ParseSchema(peopleColumns))}
	opts.Validate = &copyinto.ValidateOptions{}
	must(f.admin.CopyInto(ctx, staff, f.badRows("a.csv"), opts))
	wantError(t, failure(f.admin.Get(ctx, catalog.Table(rejected))), catalog.ErrNotFound, "")

	opts.Validate = nil
	if res := must(f.admin.CopyInto(ctx, staff, f.badRows("a.csv"), opts)); len(res.Notices) > 0 {
		t.Error(res.Notices)
	}
	f.wantRejected(f.admin, 1)
	f.wantRejected(f.ann, 0)
	check(t, f.admin.Grant(ctx, catalog.Catalog("hr"), "ann", catalog.UseCatalog, catalog.UseSchema, catalog.Select))
	f.wantRejected(f.ann, 1)

	check(t, f.admin.SetColumnTags(ctx, staff, "ssn", map[string]string{"pii": ""}), f.admin.CreatePolicy(ctx, catalog.Catalog("hr"), "hide", catalog.TagPolicy{
		Function: f.function("redact", "string", "string", "'***'"), To: []credentials.Principal{"ann"},
		Match: []catalog.ColumnMatch{{Condition: "hasTag('pii')", Alias: "c"}}, OnColumn: "c",
	}, nil))
	f.wantRejected(f.ann, 0)
	f.wantRejected(f.admin, 1)
	if links := must(f.admin.Lineage(ctx, staff, "ssn")); len(links.Upstreams) == 0 {
		t.Error("the column's lineage is gone")
	}
}

func TestQuarantineThatWouldNotProtectIsRefused(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	other := f.create("main.default.other", catalog.TableDefinition{}).Name
	must(f.admin.CopyInto(ctx, other, f.badRows("a.csv"), nil))
	f.mask(people)
	from := f.badRows("b.csv")
	wantDenied(t, failure(f.ann.CopyInto(ctx, people, from, nil)), "takes MANAGE")
	from.Quarantine = filepath.Join(f.files, "q")
	wantDenied(t, failure(f.admin.CopyInto(ctx, people, from, nil)), "give the quarantine table a name")
	from.Quarantine = other
	wantError(t, failure(f.admin.CopyInto(ctx, people, from, nil)), nil, "has no column file")
	f.want(f.ann, other, nil, person{4, "ann", "SECRET-4"})
	from.Quarantine = rejected
	wantError(t, failure(f.admin.CopyInto(ctx, rejected, from, nil)), nil, "cannot both be a quarantine table and have one")
}

func TestWideningKeepsMasksAndTags(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	const codes = "main.default.codes"
	opts := &copyinto.LoadOptions{Options: copyinto.Options{Widen: true}}
	load := func(s *levee.Session, name, rows string) error {
		return failure(s.CopyInto(ctx, codes, levee.Source{Path: f.write(name, "id,owner,ssn\n"+rows), Options: map[string]string{"header": "true", "inferSchema": "true"}}, opts))
	}
	check(t, load(f.admin, "a.csv", "1,7,123\n"),
		f.admin.SetColumnTags(ctx, codes, "owner", map[string]string{"pii": ""}),
		f.admin.SetColumnMask(ctx, codes, "ssn", catalog.Policy{Function: f.function("zero", "bigint", "bigint", "if(is_account_group_member('admins'), x, 0)")}))

	wantDenied(t, load(f.ann, "b.csv", "2,007,124\n"), "a change of its columns' types")
	wantDenied(t, load(f.admin, "b.csv", "2,8,0124\n"), `"ssn"`)
	check(t, load(f.admin, "b.csv", "2,007,124\n"))
	for row, err := range levee.ScanRows[struct {
		Owner string
		SSN   int64
	}](ctx, f.ann, codes, nil) {
		if check(t, err); row.SSN != 0 || row.Owner != "7" && row.Owner != "007" {
			t.Errorf("ann sees %v", row)
		}
	}
	if tags := must(f.admin.Get(ctx, catalog.Table(codes))).Table.ColumnTags; len(tags["owner"]) != 1 {
		t.Errorf("the tags are %v", tags)
	}
}

func TestQuarantineOfAShallowCloneFollowsItsSource(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	const clone = "main.default.clone"
	must(f.admin.CloneTable(ctx, clone, people, shallow))
	must(f.admin.CopyInto(ctx, clone, f.badRows("a.csv"), nil))
	f.wantRejected(f.ann, 1)

	f.mask(people)
	f.wantRejected(f.ann, 0)
	f.wantRejected(f.admin, 1)
	atPath := f.badRows("b.csv")
	atPath.Quarantine = f.files + "/rejected"
	wantDenied(t, failure(f.admin.CopyInto(ctx, clone, atPath, nil)), "at a path")
}
