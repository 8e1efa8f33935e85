package levee_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/traces"
)

type receipt struct {
	ID                   string
	Rows                 int64
	Upstream, Downstream []string
}

// receipts reads those of the audit log, oldest first, and joins the parts of each.
func (f *fixture) receipts() (all []receipt) {
	for _, e := range slices.Backward(must(f.admin.AuditLog(f.Context(), nil)).Items) {
		var r receipt
		if e.Action != "ERASE RECEIPT" {
			continue
		}
		check(f.T, json.Unmarshal([]byte(e.Detail), &r))
		if last := len(all) - 1; strings.Contains(e.Detail, `"rows"`) {
			all = append(all, r)
		} else {
			all[last].Upstream, all[last].Downstream = append(all[last].Upstream, r.Upstream...), append(all[last].Downstream, r.Downstream...)
		}
	}
	return all
}

func (f *fixture) flow(from, to string) {
	f.create(to, catalog.TableDefinition{})
	job := must(f.admin.Job(f.Context(), "copy", levee.Flow{Target: to, Sources: []string{from}}))
	must(job.Append(f.Context(), to, batchOf(everyone[0]), nil))
}

func TestEraseUnderPoliciesLeavesNoTrace(t *testing.T) {
	t.Parallel()
	var logged bytes.Buffer
	f, ctx := newFixture(t, &levee.Options{Logger: slog.New(slog.NewTextHandler(&logged, nil))}), t.Context()
	f.create(shared, catalog.TableDefinition{PartitionBy: []string{"owner"}, Properties: map[string]string{"delta.enableChangeDataFeed": "true"}})
	must(f.admin.Append(ctx, shared, batchOf(everyone[0], everyone[1], person{7, "SUBJECT", "SUBJECT-1"}), nil))
	must(f.admin.Update(ctx, shared, []delta.Assignment{delta.Set("ssn", "'SUBJECT-2'"), delta.Set("owner", "'HIDDEN'")}, "ssn = 'SUBJECT-1'"))
	must(f.admin.Optimize(ctx, shared, nil)) // so that a hidden row has to be written again
	f.mask(shared)
	f.filter(shared)
	check(t, f.admin.Grant(ctx, catalog.Table(shared), "ann", catalog.Manage))

	_, err := f.ann.Erase(ctx, shared, "CAST(ssn AS int) = 1")
	if wantError(t, err, nil, "the predicate fails on a row"); strings.Contains(err.Error(), "SECRET") {
		t.Errorf("a value is quoted: %v", err)
	}
	r := must(f.ann.Erase(ctx, shared, "ssn = 'SUBJECT-2'"))
	if audited := f.receipts(); r.Rows != 1 || len(audited) != 1 || audited[0].ID != r.ID || audited[0].Rows != 1 {
		t.Errorf("the receipt is %+v, and the audit log has %+v", r, audited)
	}
	f.want(f.ann, shared, nil, person{1, "ann", "***"})
	check(t, f.admin.DropRowFilter(ctx, shared))
	f.want(f.admin, shared, nil, everyone[:2]...)
	if found := traces.InFolder(t, filepath.Dir(f.files), "SUBJECT"); found != nil || strings.Contains(logged.String(), "SUBJECT") {
		t.Errorf("the value is still in %q, or in the log:\n%s", found, &logged)
	}
}

func TestEraseTakesManage(t *testing.T) {
	t.Parallel()
	var revoke func()
	f, ctx := newFixture(t, &levee.Options{AfterCommit: func(context.Context, delta.CommitEvent) {
		if revoke != nil {
			revoke()
		}
	}}), t.Context()
	path := filepath.Join(f.files, "shared")
	f.create(shared, catalog.TableDefinition{Location: path})
	must(f.admin.Append(ctx, shared, batchOf(everyone...), nil))
	doors := []func(where string) (*delta.EraseResult, error){
		func(where string) (*delta.EraseResult, error) { return f.ann.Erase(ctx, shared, where) },
		func(where string) (*delta.EraseResult, error) { return f.ann.Erase(ctx, path, where) },
		func(where string) (*delta.EraseResult, error) {
			return must(f.ann.Table(ctx, shared)).Erase(ctx, where)
		},
	}
	for _, erase := range doors {
		wantDenied(t, failure(erase("true")), "MANAGE")
	}
	f.want(f.ann, shared, nil, everyone...)

	check(t, f.admin.Grant(ctx, catalog.Table(shared), "ann", catalog.Manage))
	revoke = func() { check(t, f.admin.Revoke(ctx, catalog.Table(shared), "ann", catalog.Manage)) }
	wantDenied(t, failure(doors[0]("id = 1")), "MANAGE")
	revoke = nil
	check(t, f.admin.Grant(ctx, catalog.Table(shared), "ann", catalog.Manage))
	for i, erase := range doors {
		if r := must(erase(fmt.Sprint("id = ", i+1))); r.Rows != 1 || r.Resumed != (i == 0) || f.receipts()[i].ID != r.ID {
			t.Errorf("door %d gave %+v", i, r)
		}
	}
	f.create(staff, catalog.TableDefinition{Location: filepath.Join(f.files, "staff"), Format: "csv"})
	wantError(t, failure(f.admin.Erase(ctx, staff, "true")), errors.ErrUnsupported, "needs Delta")
}

func TestAnErasureThatCannotBeAuditedIsNotDone(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, nil), t.Context()
	path := filepath.Join(f.files, "shared")
	f.create(shared, catalog.TableDefinition{Location: path})
	must(f.admin.Append(ctx, shared, batchOf(everyone...), nil))
	other := must(levee.Open(ctx, filepath.Join(filepath.Dir(f.files), "metastore"), nil))
	handle := must(other.As(catalog.Admin).Table(ctx, shared))
	check(t, other.Close())
	wantError(t, failure(handle.Erase(ctx, "true")), nil, "closed")
	f.want(f.admin, shared, nil, everyone...)
}

func TestAReceiptFollowsLineage(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, nil), t.Context()
	const raw, middle = "main.default.raw", "main.default.middle"
	source := levee.Source{Path: f.write("in/owner=SUBJECT/a.csv", "id,ssn\n1,x\n"), Format: "csv", Options: header}
	must(f.admin.CopyInto(ctx, raw, source, &copyinto.LoadOptions{}))
	f.flow(raw, middle)
	must(f.admin.CreateCatalog(ctx, "private", nil))
	must(f.admin.CreateSchema(ctx, "private.s", nil))
	f.flow(middle, "private.s.unseen")
	var downstream []string
	for i := range 20 { // more than one event holds
		downstream = append(downstream, fmt.Sprintf("main.default.copy%02d_%s", i, strings.Repeat("x", 220)))
		f.flow("private.s.unseen", downstream[i])
	}
	check(t, f.admin.Grant(ctx, catalog.Table(middle), "ann", catalog.Manage))
	r, upstream := must(f.ann.Erase(ctx, middle, "id = 1")), []string{filepath.Join(f.files, "in"), raw}
	for _, got := range []receipt{{Upstream: r.Upstream, Downstream: r.Downstream}, f.receipts()[0]} {
		if !slices.Equal(got.Upstream, upstream) || !slices.Equal(got.Downstream, downstream) || r.Hidden != 1 {
			t.Errorf("the receipt is %+v, with %d hidden", got, r.Hidden)
		}
	}
	if r := must(f.admin.Erase(ctx, raw, "id = 1")); r.FilesLoaded != 1 || r.Hidden != 0 || len(r.Downstream) != 22 {
		t.Errorf("the receipt is %+v", r)
	}
	if again := must(f.admin.CopyInto(ctx, raw, source, nil)); again.Count(copyinto.Loaded) != 0 {
		t.Error("the load brought the rows back")
	}
}

func TestALoadLeavesNoFolderValueInTheMetastore(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, nil), t.Context()
	const raw = "main.default.raw"
	file := f.write("in/owner=SUBJECT/a.csv", "id,ssn\n1,x\n")
	must(f.admin.CopyInto(ctx, raw, levee.Source{Path: filepath.Join(f.files, "in"), Format: "csv", Options: header}, nil))
	if r := must(f.admin.Erase(ctx, raw, "owner = 'SUBJECT'")); r.Rows != 1 {
		t.Errorf("the receipt is %+v", r)
	}
	check(t, os.RemoveAll(filepath.Dir(file)))
	if found := traces.InFolder(t, filepath.Dir(f.files), "SUBJECT"); found != nil {
		t.Errorf("the value is still in %q", found)
	}
}

func TestPoliciesKnowTheirColumnsAfterAnErasure(t *testing.T) {
	for name, c := range map[string]struct {
		before, after func(engine)
		want          string
	}{
		"renamed before":  {func(e engine) { e.rename("ssn", "old"); e.add("ssn") }, func(engine) {}, "old=*** ssn=(null)"},
		"renamed after":   {func(e engine) { e.rewrite(nil) }, func(e engine) { e.rename("ssn", "old") }, "old=***"},
		"lost before":     {func(e engine) { e.drop("ssn"); e.add("ssn") }, func(engine) {}, closed},
		"overwritten too": {func(e engine) { must(e.Overwrite(e.Context(), batchOf(everyone[0]), nil)) }, func(e engine) { e.rename("ssn", "old") }, "old=***"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newShared(t, "name")
			c.before(e)
			must(delta.AppendRows(t.Context(), e.Table, delta.RowsOf([]struct{ ID int64 }{{9}}), nil))
			must(e.admin.Erase(t.Context(), shared, "id = 9"))
			c.after(e)
			e.wantShown(e.ann, shared, c.want)
		})
	}
}

func TestASortIsRememberedAfterAnErasure(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, nil), t.Context()
	must(f.admin.Optimize(ctx, people, &delta.OptimizeOptions{ZOrderBy: []string{"ssn"}}))
	must(f.admin.Append(ctx, people, batchOf(person{9, "ann", "x"}), nil))
	must(f.admin.Optimize(ctx, people, nil)) // after which only the history tells
	must(f.admin.Erase(ctx, people, "id = 9"))
	hide := catalog.Policy{Function: f.function("hide", "string", "string", "'***'")}
	wantError(t, f.admin.SetColumnMask(ctx, people, "ssn", hide), nil, `sorted by "ssn"`)
}
