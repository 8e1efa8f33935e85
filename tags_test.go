package levee_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

var (
	pii         = map[string]string{"pii": ""}
	mainCatalog = catalog.Catalog("main")
	starred     = []person{{1, "ann", "***"}, {2, "HIDDEN", "***"}, {3, "ann", "***"}}
)

// maskWhere masks the matching columns of the catalog, for all but admins.
func (f *fixture) maskWhere(name, condition, function string) {
	f.Helper()
	check(f.T, f.admin.CreatePolicy(f.Context(), mainCatalog, name, catalog.TagPolicy{
		Function: function, To: []credentials.Principal{catalog.AccountUsers}, Except: []credentials.Principal{catalog.Admins},
		Match: []catalog.ColumnMatch{{Condition: condition, Alias: "col"}}, OnColumn: "col",
	}, &catalog.CreateOptions{OrReplace: true}))
}

func (f *fixture) maskPII(table string) {
	f.Helper()
	f.maskWhere("hide", "hasTag('pii')", f.function("redact", "string", "string", "'***'"))
	check(f.T, f.admin.SetColumnTags(f.Context(), table, "SSN", pii))
}

func (f *fixture) wantClosed(s *levee.Session, table, text string) string {
	f.Helper()
	_, err := f.read(s, table, nil)
	wantError(f.T, err, nil, text)
	wantDiscreet(f.T, err)
	return fmt.Sprint(err)
}

func TestATagPolicyBindsAtEveryDoor(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	const outside, csv = "main.default.outside", "main.default.csv"
	path := f.create(outside, catalog.TableDefinition{Location: f.files + "/outside"}).Location.String()
	must(levee.AppendRows(ctx, f.admin, outside, delta.RowsOf(everyone), nil))
	f.create(csv, catalog.TableDefinition{Location: f.write("a.csv", peopleCSV), Format: "csv", Options: header})
	check(t, f.admin.Grant(ctx, mainCatalog, catalog.AccountUsers, catalog.ExternalUseSchema))
	opened := must(f.ann.Table(ctx, people))
	for _, table := range []string{people, outside, csv} {
		f.want(f.ann, table, nil, everyone...)
		f.maskPII(table)
		f.want(f.ann, table, nil, starred...)
		f.want(f.ann, table, &levee.ScanOptions{Where: "ssn = 'SECRET-1'"})
		f.want(f.admin, table, nil, everyone...)
		wantDenied(t, failure(f.ann.VendTable(ctx, table, credentials.Read)), "mask")
		must(f.admin.VendTable(ctx, table, credentials.Read))
	}
	wantDenied(t, failure(opened.Snapshot(ctx)), "mask")
	wantDenied(t, drain(f.ann.Scan(ctx, path, nil)), "mask")
	f.want(f.admin, path, nil, everyone...)

	// A tag that no policy tests stops nobody's work.
	opened = must(f.ann.Table(ctx, people))
	check(t, f.admin.SetColumnTags(ctx, people, "owner", map[string]string{"note": "x"}), failure(opened.Snapshot(ctx)))
	check(t, f.admin.SetColumnTags(ctx, people, "owner", map[string]string{"PII": "name"}))
	wantDenied(t, failure(opened.Snapshot(ctx)), "changed during the operation")

	check(t, f.admin.Drop(ctx, catalog.Table(outside), nil))
	wantDenied(t, drain(f.admin.Scan(ctx, path, nil)), "belongs to a table")
	must(f.admin.Undrop(ctx, outside, nil))
	f.want(f.ann, outside, nil, starred...)
}

func TestUntaggedColumnsCanBeMasked(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.maskWhere("deny", "NOT hasTag('public')", f.function("redact", "string", "string", "'***'"))
	f.wantClosed(f.ann, people, `the mask of column "id"`)
	for _, column := range []string{"id", "owner"} {
		check(t, f.admin.SetColumnTags(ctx, people, column, map[string]string{"public": ""}))
	}
	f.want(f.ann, people, nil, starred...)
}

func TestPoliciesThatConflictCloseTheTable(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.maskPII(people)
	f.maskWhere("again", "hasTag('pii') OR hasTag('secret')", "main.default.redact")
	check(t, f.admin.SetColumnMask(ctx, people, "ssn", catalog.Policy{Function: "main.default.redact"}))
	f.want(f.ann, people, nil, starred...)

	f.mask(people)
	if err := f.wantClosed(f.ann, people, `two different masks apply to column "ssn"`); strings.Contains(err, "again") {
		t.Errorf("a reader learns a policy's name: %v", err)
	}
	f.want(f.admin, people, nil, everyone...)
	check(t, f.admin.Grant(ctx, catalog.Table(people), "ann", catalog.Manage))
	f.wantClosed(f.ann, people, "policy again on catalog main and policy hide on catalog main")
	wantDenied(t, f.ann.DropPolicy(ctx, mainCatalog, "hide", nil), "MANAGE")
	check(t, f.ann.DropColumnMask(ctx, people, "ssn"))

	own := catalog.TagPolicy{
		Function: f.function("own", "string", "boolean", "x = current_user()"), To: []credentials.Principal{"ann"},
		When: "hasTagValue('tier', 'gold')", Match: []catalog.ColumnMatch{{Condition: "hasTag('who')", Alias: "w"}}, Using: []string{"w"},
	}
	who := map[string]string{"who": ""}
	check(t, f.admin.CreatePolicy(ctx, mainCatalog, "own", own, nil), f.admin.SetColumnTags(ctx, people, "owner", who))
	f.want(f.ann, people, nil, starred...)
	// The table's own value does not hide its schema's.
	check(t, f.admin.SetTags(ctx, catalog.Schema("main.default"), map[string]string{"tier": "Gold"}), f.ann.SetTags(ctx, catalog.Table(people), map[string]string{"tier": "tin"}))
	f.want(f.ann, people, nil, starred[0], starred[2])
	check(t, f.admin.SetColumnTags(ctx, people, "ssn", who))
	f.wantClosed(f.ann, people, `finds ["owner" "ssn"]`)
	check(t, f.admin.UnsetColumnTags(ctx, people, "ssn", "who"),
		f.admin.SetRowFilter(ctx, people, catalog.Policy{Function: own.Function, Columns: []string{"ssn"}}))
	f.wantClosed(f.ann, people, "two different row filters")

	const parted = "main.default.parted"
	f.create(parted, catalog.TableDefinition{PartitionBy: []string{"ssn"}})
	check(t, f.admin.SetColumnTags(ctx, parted, "ssn", pii))
	f.wantClosed(f.ann, parted, `partitioned by "ssn"`)
}

func TestTagsStayWithColumnsThatAnotherEngineChanges(t *testing.T) {
	e, ctx := newShared(t, "name"), t.Context()
	check(t, e.admin.DropColumnMask(ctx, shared, "ssn"), e.admin.SetColumnTags(ctx, shared, "ssn", pii))
	e.rename("ssn", "number", "owner", "ssn")
	e.wantShown(e.ann, shared, "ssn=ann number=SECRET-1")
	if tags := must(e.ann.Get(ctx, catalog.Table(shared))).Table.ColumnTags; len(tags) != 1 || tags["number"] == nil {
		t.Errorf("after a read the tags are %v", tags)
	}
	wantDenied(t, failure(must(e.ann.Table(ctx, e.path)).DropColumns(ctx, []string{"number"})), "unset its tags first")
	e.maskWhere("hide", "hasTag('pii')", e.function("redact", "string", "string", "'***'"))
	e.wantShown(e.ann, shared, "ssn=ann number=***")

	e.drop("number")
	e.rename("ssn", "number")
	e.wantShown(e.ann, shared, `the tagged column "number" is gone`)
	e.wantShown(e.admin, shared, "number=ann")
	check(t, e.admin.SetColumnTags(ctx, shared, "number", pii))
	e.wantShown(e.ann, shared, "number=***")
	e.drop("number")
	e.wantShown(e.ann, shared, closed)
	check(t, e.admin.UnsetColumnTags(ctx, shared, "number", "pii"))
	e.wantShown(e.ann, shared, "id=1")
}

func TestANewTagStopsARunningWrite(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.maskWhere("hide", "hasTag('pii')", f.function("redact", "string", "string", "'***'"))
	rows := func(yield func(person, error) bool) {
		yield(everyone[0], f.admin.SetColumnTags(ctx, people, "ssn", pii))
	}
	wantDenied(t, failure(levee.AppendRows(ctx, f.ann, people, rows, nil)), "mask")
	f.want(f.admin, people, nil, everyone...)
}

func TestAnInheritedTagCannotPutAMappingUnderItsOwnPolicy(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	const access = "main.default.access"
	f.create(access, catalog.TableDefinition{})
	must(levee.AppendRows(ctx, f.admin, access, delta.RowsOf([]person{{Owner: "ann"}}), nil))
	check(t, f.admin.SetColumnTags(ctx, people, "owner", pii), f.admin.CreatePolicy(ctx, mainCatalog, "listed", catalog.TagPolicy{
		Function: f.function("listed", "string", "boolean", "x IN (SELECT owner FROM access)"), To: []credentials.Principal{"ann"},
		Match: []catalog.ColumnMatch{{Condition: "hasTag('pii')", Alias: "col"}}, Using: []string{"col"},
	}, nil))

	rows := must(f.ann.Scan(ctx, people, nil))
	defer rows.Release()
	wantError(t, failure(f.ann.Append(ctx, access, rows, nil)), nil, "leads to a cycle")
	wantError(t, f.admin.SetColumnTags(ctx, access, "owner", pii), catalog.ErrInvalid, "leads to a cycle")
	f.want(f.ann, access, nil, person{Owner: "ann"})
	f.want(f.ann, people, nil, everyone[0], everyone[2])
}
