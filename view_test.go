package levee_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
)

const (
	outerView = "main.default.outer"
	innerView = "main.default.inner"
)

// user makes one that may pass through main, and has some privileges on all in it.
func (f *fixture) user(name credentials.Principal, privileges ...catalog.Privilege) *levee.Session {
	check(f.T, f.admin.CreatePrincipal(f.Context(), catalog.User, name),
		f.admin.Grant(f.Context(), catalog.Catalog("main"), name, append(privileges, catalog.UseCatalog, catalog.UseSchema)...))
	return f.lake.As(name)
}

func (f *fixture) view(name string, owner credentials.Principal, reads ...string) {
	def := catalog.ViewDefinition{SQL: "SELECT id FROM " + strings.Join(reads, ", "), Columns: []catalog.Column{{Name: "id", Type: "bigint"}}, Reads: reads}
	must(f.admin.CreateView(f.Context(), name, def, &catalog.CreateOptions{OrReplace: true}))
	check(f.T, f.admin.SetOwner(f.Context(), catalog.View(name), owner))
}

// newViews has reader select from outer, which the group stewards owns. That reads
// ann's inner, and that reads people.
func newViews(t *testing.T, opts *levee.Options) (f *fixture, reader *levee.Session) {
	f = newFixture(t, opts)
	reader = f.user("reader")
	check(t, f.admin.CreatePrincipal(t.Context(), catalog.Group, "stewards"),
		f.admin.Grant(t.Context(), catalog.Catalog("main"), catalog.AccountUsers, catalog.UseCatalog, catalog.UseSchema))
	f.view(innerView, "admin", people)
	f.view(outerView, "stewards", innerView)
	check(t, f.admin.SetOwner(t.Context(), catalog.View(innerView), "ann"),
		f.admin.Grant(t.Context(), catalog.View(innerView), "stewards", catalog.Select),
		f.admin.Grant(t.Context(), catalog.View(outerView), "reader", catalog.Select))
	return f, reader
}

// open opens each name inside the one before.
func begin(s *levee.Session, text string) *session.Statement {
	return (*session.Session)(s).Begin(text)
}

func open(ctx context.Context, st *session.Statement, names ...string) (r *session.Relation, err error) {
	for _, name := range names {
		if r, err = st.Open(ctx, session.Ref{Table: name}, r); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func readThrough(ctx context.Context, s *levee.Session, names ...string) ([]person, error) {
	r, err := open(ctx, begin(s, "SELECT"), names...)
	if err != nil {
		return nil, err
	}
	return rowsOf(ctx, r)
}

func rowsOf(ctx context.Context, r *session.Relation) (all []person, err error) {
	rows, err := r.Scan(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	for row, err := range delta.DecodeRows[person](rows) {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

func wantSilent(t *testing.T, err, kind error, secrets ...string) {
	t.Helper()
	wantError(t, err, kind, "")
	for ; err != nil; err = errors.Unwrap(err) {
		for _, secret := range secrets {
			if told := fmt.Sprintf("%v %#v", err, err); strings.Contains(told, secret) {
				t.Errorf("%s tells of %q", told, secret)
			}
		}
	}
}

func TestEachOwnerInAChainNeedsItsRights(t *testing.T) {
	t.Parallel()
	f, reader := newViews(t, nil)
	ctx := t.Context()
	wantDenied(t, drain(reader.Scan(ctx, people, nil)), "lacks SELECT")
	wantDenied(t, failure(readThrough(ctx, reader, innerView, people)), "lacks SELECT")
	for _, link := range []struct {
		on catalog.Securable
		to credentials.Principal
	}{{catalog.View(outerView), "reader"}, {catalog.View(innerView), "stewards"}, {catalog.Catalog("main"), "ann"}} {
		held := must(open(ctx, begin(reader, "SELECT"), outerView, innerView, people))
		if got := must(rowsOf(ctx, held)); !slices.Equal(got, everyone) || !held.Borrowed {
			t.Fatalf("got %v, borrowed %v", got, held.Borrowed)
		}
		check(t, f.admin.Revoke(ctx, link.on, link.to, catalog.Select))
		wantSilent(t, failure(rowsOf(ctx, held)), fs.ErrPermission, "people", "inner")
		wantSilent(t, failure(readThrough(ctx, reader, outerView, innerView, people)), fs.ErrPermission, "people", "inner")
		check(t, f.admin.Grant(ctx, link.on, link.to, catalog.Select))
	}
}

func TestARefusalInAViewTellsOnlyItsOwnerWhy(t *testing.T) {
	t.Parallel()
	f, reader := newViews(t, nil)
	ctx := t.Context()
	check(t, f.admin.Revoke(ctx, catalog.Catalog("main"), "ann", catalog.Select))
	wantDenied(t, failure(readThrough(ctx, f.ann, innerView, people)), `"ann" lacks SELECT on table main.default.people`)
	denied := failure(readThrough(ctx, reader, outerView, innerView, people))
	check(t, f.admin.Drop(ctx, catalog.Table(people), nil))
	if missing := failure(readThrough(ctx, reader, outerView, innerView, people)); missing.Error() != denied.Error() {
		t.Errorf("a missing table gives %q, and a forbidden one %q", missing, denied)
	}
}

func TestAFalseListOfReadsGainsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	author := f.user("author", catalog.CreateTable)
	must(author.CreateView(t.Context(), outerView, catalog.ViewDefinition{SQL: "SELECT * FROM " + people}, nil))
	wantDenied(t, failure(readThrough(t.Context(), author, outerView, people)), `"author" lacks SELECT`)
	wantDenied(t, failure(readThrough(t.Context(), author, outerView, f.files)), "READ FILES")
}

func TestAViewThatChangesStopsItsReaders(t *testing.T) {
	t.Parallel()
	f, reader := newViews(t, nil)
	ctx := t.Context()
	for _, change := range []func(){
		func() { check(t, f.admin.SetOwner(ctx, catalog.View(innerView), "admin")) },
		func() { f.view(innerView, "admin", people, people) },
		func() { check(t, f.admin.Drop(ctx, catalog.View(innerView), nil)) },
	} {
		st := begin(reader, "SELECT")
		inner := must(open(ctx, st, outerView, innerView))
		change()
		wantSilent(t, failure(st.Open(ctx, session.Ref{Table: people}, inner)), fs.ErrPermission, "inner")
	}
	f.view(innerView, "admin", people)
	wantError(t, failure(open(ctx, begin(f.admin, "SELECT"), innerView, innerView)), catalog.ErrInvalid, "reads itself")
}

func TestPoliciesBehindAViewDescribeTheReader(t *testing.T) {
	t.Parallel()
	f, reader := newViews(t, nil)
	ctx := t.Context()
	must(f.admin.Append(ctx, people, batchOf(person{4, "reader", "SECRET-4"}), nil))
	check(t, f.admin.AddMember(ctx, catalog.Admins, "ann"))
	f.mask(people)
	if n, known := must(open(ctx, begin(reader, "SELECT"), outerView, innerView, people)).EstimateRows(ctx); n != 4 || !known {
		t.Errorf("under a mask the estimate is %d, %v", n, known)
	}
	f.filter(people)
	r := must(open(ctx, begin(reader, "SELECT"), outerView, innerView, people))
	if got, want := must(rowsOf(ctx, r)), []person{{4, "reader", "***"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if n, known := r.EstimateRows(ctx); known {
		t.Errorf("the estimate counts %d rows under a filter", n)
	}
}

func TestFunctionsPathsAndFilesBehindAView(t *testing.T) {
	t.Parallel()
	f, reader := newViews(t, nil)
	ctx, st := t.Context(), begin(reader, "SELECT")
	must(f.admin.CreateView(ctx, innerView, catalog.ViewDefinition{SQL: "SELECT shout(ssn) FROM people, broken"}, &catalog.CreateOptions{OrReplace: true}))
	inner, function := must(open(ctx, st, outerView, innerView)), f.function("shout", "string", "string", "upper(x)")
	wantSilent(t, failure(st.Function(ctx, function, inner)), fs.ErrPermission, "shout")
	check(t, f.admin.Grant(ctx, catalog.Function(function), "ann", catalog.Execute))
	if got := must(st.Function(ctx, function, inner)); got.Text != "upper(x)" {
		t.Errorf("got %+v", got)
	}
	wantDenied(t, failure(st.Function(ctx, function, nil)), "lacks EXECUTE")

	file := session.Ref{Table: f.write("staff.csv", peopleCSV), Format: "csv", Options: map[string]string{"header": "true", "inferSchema": "true"}}
	if got := must(rowsOf(ctx, must(st.Open(ctx, file, inner)))); !slices.Equal(got, everyone) {
		t.Errorf("got %v", got)
	}
	wantDenied(t, failure(st.Open(ctx, file, nil)), "READ FILES")
	wantError(t, failure(open(ctx, begin(f.ann, "SELECT"), innerView, "./staff")), catalog.ErrInvalid, "write it in full")

	f.create("main.default.broken", catalog.TableDefinition{Location: f.write("bad.csv", peopleCSV+"SECRET-4,x,y\n"), Format: "csv", Options: header})
	wantError(t, failure(readThrough(ctx, f.ann, innerView, "main.default.broken")), nil, "SECRET-4")
	wantSilent(t, failure(readThrough(ctx, reader, outerView, innerView, "main.default.broken")), nil, "SECRET", "broken", "bad.csv")
}

func TestTheAuditLogHasTheReaderAndTheView(t *testing.T) {
	t.Parallel()
	f, reader := newViews(t, nil)
	ctx, st := t.Context(), begin(reader, "SELECT")
	f.mask(people)
	must(readThrough(ctx, reader, outerView, innerView, people))
	wantSilent(t, failure(st.Open(ctx, session.Ref{Table: people, Version: new(int64(99))}, must(open(ctx, st, outerView, innerView)))), nil, "people")
	if !slices.ContainsFunc(must(f.admin.AuditLog(ctx, nil)).Items, func(e catalog.AuditEvent) bool {
		return e.Principal == "reader" && e.Action == "READ" && e.Object.Name == people && e.View == outerView && e.Allowed
	}) {
		t.Error("the metastore's owner finds no read of the table through the view")
	}
	for _, e := range must(reader.AuditLog(ctx, nil)).Items {
		if e.Object.Name != outerView || strings.Contains(e.Detail+e.Error, "/") {
			t.Errorf("the reader finds %+v", e)
		}
	}
}

func TestAStatementSeesOneVersion(t *testing.T) {
	t.Parallel()
	f, _ := newViews(t, nil)
	ctx, st := t.Context(), begin(f.ann, "SELECT")
	direct := must(open(ctx, st, people))
	must(f.admin.Truncate(ctx, people))
	for _, r := range []*session.Relation{direct, must(open(ctx, st, innerView, people)), must(open(ctx, st, strings.ToUpper(people)))} {
		if got := must(rowsOf(ctx, r)); !slices.Equal(got, everyone) {
			t.Errorf("got %v", got)
		}
	}
}

func TestAViewKeepsWhatItSawToItself(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	def := catalog.ViewDefinition{SQL: "SELECT id FROM people", Seen: map[string][]catalog.Column{people: {{Name: "ssn", Type: "string"}}}}
	stored := must(f.admin.CreateView(t.Context(), innerView, def, nil)).View
	opened := must(open(t.Context(), begin(f.ann, "SELECT"), innerView)).View
	if stored.Seen != nil || !opened.Seen[people].HasField("ssn") || opened.Catalog != "main" || opened.Schema != "default" {
		t.Errorf("got %+v and %+v", stored, opened)
	}
}

func TestATableCanBeProtectedFromTheStart(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	const name = "main.default.staff"
	def := catalog.TableDefinition{
		Location: f.write("staff.csv", peopleCSV), Format: "csv", Options: header, Schema: must(delta.ParseSchema(peopleColumns)),
		RowFilter: &catalog.Policy{Function: f.function("low", "bigint", "boolean", "x < 2"), Columns: []string{"id"}},
		Masks:     map[string]catalog.Policy{"salary": {Function: f.function("blank", "string", "string", "''")}},
	}
	wantError(t, failure(f.admin.CreateTable(t.Context(), name, def)), catalog.ErrInvalid, "does not fit")
	def.Masks = map[string]catalog.Policy{"SSN": def.Masks["salary"]}
	must(f.admin.CreateTable(t.Context(), name, def))
	f.want(f.ann, name, nil, person{1, "ann", ""})
}
