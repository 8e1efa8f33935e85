package levee_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/exec"
)

const (
	access = "vault.keys.access"
	listed = "x IN (SELECT owner FROM access WHERE reader = current_user())"
)

type accessRow struct{ Reader, Owner string }

// A vault is a fixture with the schema vault.keys, in which bob and eve may create and ann has no right.
// There bob owns the mapping table access, which lets ann see her own rows.
type vault struct {
	*fixture
	bob, eve *levee.Session
}

func newVault(t *testing.T, opts *levee.Options) *vault {
	f, ctx := newFixture(t, opts), t.Context()
	must(f.admin.CreateCatalog(ctx, "vault", nil))
	must(f.admin.CreateSchema(ctx, "vault.keys", nil))
	for _, name := range []credentials.Principal{"bob", "eve"} {
		check(t, f.admin.CreatePrincipal(ctx, catalog.User, name),
			f.admin.Grant(ctx, catalog.Catalog("vault"), name, catalog.UseCatalog, catalog.UseSchema, catalog.CreateTable, catalog.CreateFunction))
	}
	check(t, f.admin.Grant(ctx, catalog.Catalog("vault"), catalog.Admin, catalog.Execute, catalog.Select))
	v := &vault{f, f.lake.As("bob"), f.lake.As("eve")}
	v.mapping(v.bob, access, accessRow{"ann", "ann"}, accessRow{"SECRET", "HIDDEN"})
	return v
}

func (v *vault) mapping(s *levee.Session, name string, rows ...accessRow) {
	must(s.CreateTable(v.Context(), name, catalog.TableDefinition{Schema: must(delta.ParseSchema("reader string, owner string"))}))
	must(levee.AppendRows(v.Context(), s, name, delta.RowsOf(rows), nil))
}

func (v *vault) define(s *levee.Session, name, body string) error {
	def := catalog.FunctionDefinition{Parameters: []catalog.Column{{Name: "x", Type: "string"}}, Body: body}
	return failure(s.CreateFunction(v.Context(), "vault.keys."+name, def, &catalog.CreateOptions{OrReplace: true}))
}

func (v *vault) filterBy(table, name string) error {
	return v.admin.SetRowFilter(v.Context(), table, catalog.Policy{Function: "vault.keys." + name, Columns: []string{"owner"}})
}

// protect has bob define the row filter of people.
func (v *vault) protect(body string) {
	v.Helper()
	check(v.T, v.define(v.bob, "visible", body), v.filterBy(people, "visible"))
}

func (v *vault) wantClosed() {
	v.Helper()
	rows, err := v.read(v.ann, people, nil)
	if err == nil || rows != nil || strings.Contains(err.Error(), "vault") || strings.Contains(err.Error(), "access") {
		v.Errorf("got %v, %v; want a refusal that names no mapping", rows, err)
	}
}

func TestAChangeToTheMappingBindsTheNextRead(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	v.protect(listed)
	handle := must(v.ann.Table(ctx, people))
	count := func() (rows int) {
		for _, err := range delta.ScanRows[person](ctx, must(handle.Snapshot(ctx)), nil) {
			check(t, err)
			rows++
		}
		return rows
	}
	v.want(v.ann, people, nil, everyone[0], everyone[2])
	v.want(v.admin, people, nil)
	before := count()
	must(levee.AppendRows(ctx, v.bob, access, delta.RowsOf([]accessRow{{"ann", "HIDDEN"}}), nil))
	if after := count(); before != 2 || after != 3 {
		t.Errorf("a handle read %d rows and then %d", before, after)
	}
}

func TestAChangeReachesTheRowsThatAMappingShows(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	v.protect(listed)
	if deleted := must(must(v.ann.Table(ctx, people)).Delete(ctx, "id > 1")).RowsDeleted; deleted != 1 {
		t.Errorf("she deleted %d rows", deleted)
	}
	check(t, v.admin.DropRowFilter(ctx, people))
	v.want(v.admin, people, nil, everyone[:2]...)
}

func TestExemptionSeesThroughCallsButNotIntoMappings(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	check(t, v.define(v.bob, "boss", "is_account_group_member('admins')"))
	v.protect("EXISTS (SELECT 1 FROM access WHERE reader = current_user()) OR boss(x)")
	v.want(v.ann, people, nil, everyone...)
	listFiles := func(s *levee.Session) error {
		for _, err := range must(must(s.Table(ctx, people)).Snapshot(ctx)).Files(ctx) {
			return err
		}
		return nil
	}
	check(t, listFiles(v.admin))
	wantError(t, listFiles(v.ann), fs.ErrPermission, "")
	check(t, v.bob.Drop(ctx, catalog.Table(access), nil))
	wantDenied(t, failure(v.read(v.admin, people, nil)), "does not exist")
}

func TestTheReaderLearnsNothingOfAMapping(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	v.protect(listed)
	v.want(v.ann, people, nil, everyone[0], everyone[2])
	check(t, v.admin.DropRowFilter(ctx, people))
	v.protect("EXISTS (SELECT 1 FROM access WHERE int(reader) > length(x))")
	v.wantClosed()
	check(t, os.RemoveAll(must(v.bob.Get(ctx, catalog.Table(access))).Location.String()))
	v.wantClosed()

	if own := fmt.Sprint(must(v.ann.AuditLog(ctx, nil)).Items); strings.Contains(own, "vault") {
		t.Errorf("her log has %s", own)
	}
	var logged bool
	for _, e := range must(v.admin.AuditLog(ctx, nil)).Items {
		logged = logged || e.Principal == "ann" && e.Action == "READ" && e.Object.Name == access && e.Function == "vault.keys.visible"
	}
	if !logged {
		t.Error("the whole log lacks her read of the mapping")
	}
}

func TestWhatClosesATableWithAMapping(t *testing.T) {
	for name, spoil := range map[string]func(context.Context, *vault) error{
		"dropped": func(ctx context.Context, v *vault) error { return v.bob.Drop(ctx, catalog.Table(access), nil) },
		"renamed": func(ctx context.Context, v *vault) error { return v.bob.Rename(ctx, catalog.Table(access), access+"2") },
		"the owner loses its right": func(ctx context.Context, v *vault) error {
			return v.admin.SetOwner(ctx, catalog.Table(access), "eve")
		},
		"the function goes to someone without it": func(ctx context.Context, v *vault) error {
			return v.admin.SetOwner(ctx, catalog.Function("vault.keys.visible"), "eve")
		},
		"another takes the name": func(ctx context.Context, v *vault) error {
			check(v.T, v.bob.Drop(ctx, catalog.Table(access), nil))
			v.mapping(v.eve, access, accessRow{"ann", "HIDDEN"})
			return v.eve.Grant(ctx, catalog.Table(access), "bob", catalog.Select)
		},
		"it loses a column": func(ctx context.Context, v *vault) error {
			check(v.T, v.bob.Drop(ctx, catalog.Table(access), nil))
			return failure(v.bob.CreateTable(ctx, access, catalog.TableDefinition{Schema: must(delta.ParseSchema("reader string"))}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVault(t, nil)
			v.protect(listed)
			check(t, spoil(t.Context(), v))
			v.wantClosed()
			must(levee.AppendRows(t.Context(), v.ann, people, delta.RowsOf(everyone), nil))
		})
	}
}

func TestAMappingsOwnerMayPutAnotherInItsPlace(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	v.protect("EXISTS (SELECT * FROM access WHERE reader = current_user() AND owner = x)")
	check(t, v.bob.Drop(ctx, catalog.Table(access), nil))
	// The new column does not take the parameter's place.
	must(v.bob.CreateTable(ctx, access, catalog.TableDefinition{Schema: must(delta.ParseSchema("x string, owner string, reader string"))}))
	must(levee.AppendRows(ctx, v.bob, access, delta.RowsOf([]struct{ X, Owner, Reader string }{{"HIDDEN", "HIDDEN", "ann"}}), nil))
	v.want(v.ann, people, nil, everyone[1])
}

func TestAMappingsOwnPoliciesDescribeTheReader(t *testing.T) {
	v := newVault(t, nil)
	check(t, v.define(v.bob, "mine", "x = current_user()"), v.define(v.bob, "visible", "x IN (SELECT owner FROM access)"), v.filterBy(people, "visible"),
		v.bob.SetRowFilter(t.Context(), access, catalog.Policy{Function: "vault.keys.mine", Columns: []string{"reader"}}))
	v.want(v.ann, people, nil, everyone[0], everyone[2])
}

func TestAFunctionLendsOnlyItsOwnersRights(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	wantDenied(t, v.define(v.eve, "peek", listed), "lacks SELECT")
	check(t, v.define(v.bob, "plain", "true"), v.bob.Grant(ctx, catalog.Function("vault.keys.plain"), "eve", catalog.Manage))
	wantDenied(t, v.define(v.eve, "outer", "keys.plain(x)"), "lacks EXECUTE")
	v.mapping(v.eve, "vault.keys.hers")
	wantDenied(t, v.define(v.eve, "plain", "EXISTS (SELECT 1 FROM hers)"), "only its owner may replace")
	check(t, v.define(v.eve, "gift", "EXISTS (SELECT 1 FROM hers)"))
	wantDenied(t, v.eve.SetOwner(ctx, catalog.Function("vault.keys.gift"), "bob"), "only the metastore's owner")
}

func TestFunctionsThatCallFunctions(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	inner := catalog.Function("vault.keys.inner")
	check(t, v.define(v.eve, "inner", "x = current_user()"), v.eve.Grant(ctx, inner, "bob", catalog.Execute), v.define(v.bob, "middle", "inner(lower(x))"))
	v.protect("middle(x)")
	v.want(v.ann, people, nil, everyone[0], everyone[2])
	for _, err := range []error{v.define(v.eve, "inner", "true"), v.eve.Drop(ctx, inner, nil), v.eve.Rename(ctx, inner, inner.Name+"2")} {
		wantDenied(t, err, "takes MANAGE on that table")
	}

	handle := must(v.ann.Table(ctx, people))
	check(t, v.define(v.admin, "inner", "x <> current_user()"))
	wantDenied(t, failure(handle.Snapshot(ctx)), "changed during the operation")
	v.want(v.ann, people, nil, everyone[1])

	check(t, v.admin.Drop(ctx, catalog.Table(people), nil))
	wantDenied(t, v.eve.Drop(ctx, inner, nil), "takes MANAGE on that table")
	for _, name := range []string{"inner", "visible", "middle"} {
		check(t, v.admin.Drop(ctx, catalog.Function("vault.keys."+name), nil))
	}
	must(v.admin.Undrop(ctx, people, nil))
	v.want(v.ann, people, nil, everyone[1])
	check(t, v.eve.Revoke(ctx, inner, "bob", catalog.Execute))
	v.wantClosed()
}

func TestCyclesAndLongChainsAreRefused(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	check(t, v.define(v.admin, "a", "true"), v.define(v.admin, "b", "a(x)"), v.define(v.admin, "known", "x IN (SELECT owner FROM main.default.people)"))
	wantError(t, v.define(v.admin, "a", "a(x)"), catalog.ErrInvalid, "cannot call itself")
	wantError(t, v.define(v.admin, "a", "b(x)"), catalog.ErrInvalid, "cycle")
	wantError(t, v.filterBy(people, "known"), catalog.ErrInvalid, "cycle")
	v.protect(listed)
	wantError(t, v.filterBy(access, "known"), catalog.ErrInvalid, "cycle")
	check(t, v.filterBy(access, "b"))
	wantError(t, v.define(v.admin, "a", "known(x)"), catalog.ErrInvalid, "cycle")

	v.mapping(v.admin, "vault.keys.next")
	check(t, v.filterBy("vault.keys.next", "known"), v.admin.Drop(ctx, catalog.Table(access), nil))
	wantError(t, v.admin.Rename(ctx, catalog.Table("vault.keys.next"), access), catalog.ErrInvalid, "cycle")

	for want, body := range map[string]string{"nested more than 32 deep": "%s(x)", "too complex": "%s(x) AND %[1]s(x) AND %[1]s(x) AND %[1]s(x)"} {
		var err error
		for i, last := 0, "a"; err == nil && i < 40; i++ {
			name := fmt.Sprint(want[:3], i)
			err, last = v.define(v.admin, name, fmt.Sprintf(body, last)), name
		}
		wantError(t, err, catalog.ErrInvalid, want)
	}
}

func TestACycleThatATagMakesClosesTheTable(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	v.protect(listed)
	onTagged := catalog.TagPolicy{Function: "vault.keys.visible", To: []credentials.Principal{catalog.AccountUsers},
		When: "hasTag('pii')", Match: []catalog.ColumnMatch{{Condition: "hasTag('who')", Alias: "who"}}, Using: []string{"who"}}
	check(t, v.admin.CreatePolicy(ctx, catalog.Catalog("vault"), "p", onTagged, nil), v.admin.SetColumnTags(ctx, access, "owner", map[string]string{"who": ""}),
		v.admin.SetTags(ctx, catalog.Table(access), pii))
	v.wantClosed()
	wantError(t, failure(v.read(v.admin, people, nil)), nil, "cycle")
	wantError(t, v.admin.CreatePolicy(ctx, catalog.Catalog("vault"), "q", onTagged, nil), catalog.ErrInvalid, "cycle")
}

func TestAMappingIsReadOnceAndOnlyIfItMatters(t *testing.T) {
	var reads atomic.Int64
	v, ctx := newVault(t, &levee.Options{Audit: func(_ context.Context, e catalog.AuditEvent) {
		if e.Function != "" && e.Action == "RESOLVE" {
			reads.Add(1)
		}
	}}), t.Context()
	v.protect("is_account_group_member('admins') OR " + listed)
	check(t, v.define(v.bob, "shown", "if(visible(x), x, '***')"), v.admin.SetColumnMask(ctx, people, "owner", catalog.Policy{Function: "vault.keys.shown"}))
	v.want(v.admin, people, nil, everyone...)
	v.want(v.ann, people, nil, everyone[0], everyone[2])
	if reads.Load() != 1 {
		t.Errorf("the mapping was opened %d times", reads.Load())
	}
}

func TestALargeMappingIsHashedWithinTheBudget(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	rows := make([]accessRow, 50_000)
	for i := range rows {
		rows[i] = accessRow{"ann", fmt.Sprint("A", i)}
	}
	must(levee.AppendRows(ctx, v.bob, access, delta.RowsOf(rows), nil))
	v.protect(listed)
	v.want(v.ann, people, nil, everyone[0], everyone[2])
	wantError(t, drain(v.ann.Scan(exec.WithBudget(ctx, exec.NewBudget(1<<20)), people, nil)), exec.ErrOutOfMemory, "the row filter")
}

func TestAMappingInCSVFiles(t *testing.T) {
	v, ctx := newVault(t, nil), t.Context()
	folder := filepath.Dir(v.write("acl/1.csv", "reader,owner\nann,HIDDEN\n"))
	must(v.admin.CreateTable(ctx, "vault.keys.acl", catalog.TableDefinition{Location: folder, Format: "csv", Options: header, Schema: must(delta.ParseSchema("reader string, owner string"))}))
	check(t, v.define(v.admin, "visible", strings.Replace(listed, "access", "acl", 1)), v.filterBy(people, "visible"))
	v.want(v.ann, people, nil, everyone[1])
	if _, err := v.read(v.ann, "vault.keys.acl", nil); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("she reads the mapping itself: %v", err)
	}
}
