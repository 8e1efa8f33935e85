package metastore

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/s3store"
)

const childVariable = "LEVEE_TEST_CHILD"

// As a child, the test binary opens a metastore, does one thing and prints its id.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	metastore := must1(Open(ctx, os.Args[1], &Options{StorageRoot: os.Args[2]}))
	if admin := metastore.As(Admin); os.Getenv(childVariable) == "revoke" {
		must1(0, admin.Revoke(ctx, theTable, "ann", Modify))
	} else {
		must1(admin.CreateTable(ctx, "main.default.t", TableDefinition{Schema: idColumn, IfNotExists: true}))
	}
	fmt.Print(metastore.ID())
}

func child(t testing.TB, job, address, root string) string {
	cmd := exec.CommandContext(t.Context(), os.Args[0], address, root)
	cmd.Env = append(os.Environ(), childVariable+"="+job)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%v: %s", err, out)
	}
	return string(out)
}

func TestManyProcessesCreateOneMetastore(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) {
		const processes = 6
		root, ids := t.TempDir(), make(chan string)
		for range processes {
			go func() { ids <- child(t, "create", address, root) }()
		}
		var got []string
		for range processes {
			got = append(got, <-ids)
		}
		m := open(t, address, nil)
		if folders := must1(os.ReadDir(filepath.Join(root, m.ID(), "tables"))); !slices.Equal(slices.Compact(got), []string{m.ID()}) || len(folders) != 1 {
			t.Errorf("they made the metastores %q and the tables %v", got, folders)
		}
	})
}

func TestARevokeInAnotherProcessBindsTheNextOperation(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		l.grant(theCatalog, "ann", UseCatalog, UseSchema, Select)
		l.grant(theTable, "ann", Modify)
		table := must1(delta.Open(l.ctx, must1(ResolveTable(l.ctx, l.As("ANN"), "c.s.t", credentials.Write)).Scope, nil))
		app := func(id string) *delta.CommitOptions { return &delta.CommitOptions{App: &delta.AppVersion{ID: id}} }
		must(l, errOf(must1(table.Begin(l.ctx)).Commit(l.ctx, app("before"))))
		running := must1(table.Begin(l.ctx))

		child(l, "revoke", l.address, "")
		refused(l, l.ann.Check(l.ctx, Modify, theTable), errOf(table.Begin(l.ctx)), errOf(running.Commit(l.ctx, app("after"))))
		var users []string
		for commit, err := range table.History(l.ctx) {
			must(l, err)
			users = append(users, commit.User)
		}
		if !slices.Equal(users, []string{"ann", "admin"}) {
			l.Errorf("the history is by %q", users)
		}
	})
}

func TestOpenRefusesWhatItCannotHonour(t *testing.T) {
	eachLake(t, func(l *lake) {
		says(l, errOf(Open(l.ctx, l.address, &Options{StorageRoot: l.path("other")})), "cannot change")
		says(l, errOf(Open(l.ctx, l.address, &Options{StorageRoot: l.path("root"), RootCredential: &localDisk})), "cannot change")
		l.exec(`UPDATE levee_state SET version = 99`)
		err := errOf(Open(l.ctx, l.address, nil))
		says(l, err, "version 99")
		fails(l, ErrNewerSchema, err, l.admin.Check(l.ctx, UseCatalog, theCatalog), l.admin.Drop(l.ctx, theSchema, nil))
	})
}

func TestPostgresNeedsAStorageRoot(t *testing.T) {
	says(t, errOf(Open(t.Context(), databases["postgres"](t), nil)), "needs a storage root")
}

func TestAMovedFolderKeepsWorking(t *testing.T) {
	ctx, from, to := t.Context(), filepath.Join(t.TempDir(), "a b?#%41"), filepath.Join(t.TempDir(), "moved")
	m := must1(Open(ctx, from, nil))
	must(t, errOf(m.As(Admin).CreateTable(ctx, "main.default.t", TableDefinition{Schema: idColumn})), m.Close(), os.Rename(from, to))
	must(t, errOf(delta.Open(ctx, must1(ResolveTable(ctx, open(t, to, nil).As(Admin), "main.default.t", credentials.Read)).Scope, nil)))
}

func TestPrincipalsComeAndGo(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.grant(theCatalog, "ann", UseCatalog)
		must(l, l.admin.SetOwner(l.ctx, theSchema, "ann"), l.admin.CreatePrincipal(l.ctx, Group, "g"), l.admin.AddMember(l.ctx, "g", "ann"))
		fails(l, ErrInUse, l.admin.DropPrincipal(l.ctx, User, "ann"))
		fails(l, ErrExists, l.admin.CreatePrincipal(l.ctx, Group, "ANN"))
		fails(l, ErrInvalid, l.admin.DropPrincipal(l.ctx, Group, "ann"), l.admin.DropPrincipal(l.ctx, Group, Admins), l.admin.CreatePrincipal(l.ctx, User, "a\x1b[0m"),
			l.admin.RemoveMember(l.ctx, Admins, Admin), l.admin.SetOwner(l.ctx, TheMetastore(), AccountUsers))
		refused(l, errOf(l.As(Admins).Get(l.ctx, theCatalog)), errOf(l.As("").Get(l.ctx, theCatalog)))

		must(l, errOf(l.create(l.ann, "c.s.t", "")), l.ann.Drop(l.ctx, theSchema, &DropOptions{Cascade: true}),
			l.admin.DropPrincipal(l.ctx, User, "ann"), l.admin.CreatePrincipal(l.ctx, User, "ann"))
		refused(l, l.ann.Check(l.ctx, UseCatalog, theCatalog))
		if groups := must1(l.ann.Groups(l.ctx, "ann")); !slices.Equal(groups, []credentials.Principal{AccountUsers}) {
			l.Errorf("the new ann is in %q", groups)
		}
		first := must1(l.admin.Principals(l.ctx, &PageOptions{Size: 4}))
		if rest := must1(l.admin.Principals(l.ctx, &PageOptions{Token: first.Next})); len(rest.Items) != 2 || rest.Items[0].Name != "bob" || rest.Next != "" {
			l.Errorf("the second page is %+v", rest)
		}
	})
}

func TestEveryDecisionAndChangeIsAudited(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) {
		var hooked []AuditEvent
		l := newLake(t, address, Options{Audit: func(_ context.Context, e AuditEvent) { hooked = append(hooked, e) }})
		start := len(hooked)
		refused(t, errOf(l.create(l.As("ANN"), "c.s.t", "")), l.reach(l.ann, credentials.Write, l.path("data")), l.As("no\x00body").Check(l.ctx, UseCatalog, theCatalog))
		l.grant(theLocation, "ann", ReadFiles)
		must(t, l.reach(l.ann, credentials.Read, l.path("data")))
		fails(t, ErrExists, errOf(l.admin.CreateCatalog(l.ctx, "c", nil)))
		fails(t, ErrInvalid, errOf(l.admin.CreateLocation(l.ctx, "n", "s3://key:hunter2@bucket", "disk", nil)))

		summarize := func(events []AuditEvent) (lines []string) {
			for _, e := range events {
				lines = append(lines, fmt.Sprintf("%.2s %s %s %v %v", e.Principal, e.Action, e.Object.Name, e.Allowed, e.Error != ""))
			}
			return lines
		}
		want := []string{"an CREATE c.s.t false true", "an WRITE  false true", "no CHECK c false true", "ad GRANT data true false", "an READ data true false", "ad CREATE c true true", "ad CREATE n true true"}
		if diff := cmp.Diff(want, summarize(hooked[start:])); diff != "" || strings.Contains(fmt.Sprint(hooked), "hunter2") {
			t.Errorf("the hook got %v:\n%s", hooked[start:], diff)
		}
		want = summarize(hooked)
		var stored []AuditEvent
		for page := (&Page[AuditEvent]{}); len(stored) == 0 || page.Next != ""; stored = append(stored, page.Items...) {
			page = must1(l.admin.AuditLog(l.ctx, &AuditOptions{PageOptions: PageOptions{Size: 5, Token: page.Next}}))
		}
		slices.Reverse(stored)
		if diff := cmp.Diff(want, summarize(stored)); diff != "" {
			t.Errorf("the log differs from the hook:\n%s", diff)
		}
		if own := must1(l.ann.AuditLog(l.ctx, nil)).Items; len(own) != 3 {
			t.Errorf("ann's own log is %v", own)
		}

		l.exec(`DROP TABLE levee_audit`)
		says(t, l.reach(l.ann, credentials.Read, l.path("data")), "write the audit log")
	})
}

func TestRootAndLocationOnS3(t *testing.T) {
	endpoint := testenv.Require(t, "LEVEE_S3_ENDPOINT")
	keys := awscredentials.NewStaticCredentialsProvider(testenv.Require(t, "LEVEE_S3_ACCESS_KEY"), testenv.Require(t, "LEVEE_S3_SECRET_KEY"), "")
	client := s3.New(s3.Options{BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", Credentials: keys})
	role := credentials.StorageCredential{Type: credentials.TypeAWS, Options: map[string]string{"role_arn": "arn:aws:iam::123456789012:role/lake"}}
	eachDatabase(t, func(t *testing.T, address string) {
		name := strings.ToLower(rand.Text())
		url := "s3://" + name
		must(t, errOf(client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})))
		bucket := credentials.Allow(s3store.New(client), must1(storage.Parse(url)))
		provider := s3store.NewProvider(&s3store.Options{Endpoint: endpoint, Credentials: keys})
		l := newLake(t, address, Options{StorageRoot: url + "/root", RootCredential: &role, Providers: []storage.Provider{provider}})
		defer func() {
			must(t, bucket.DeleteAll(l.ctx, ""), errOf(client.DeleteBucket(l.ctx, &s3.DeleteBucketInput{Bucket: &name})))
		}()

		l.table("c.s.t", "")
		must(t, errOf(l.admin.CreateCredential(l.ctx, "role", role, nil)), errOf(l.admin.CreateLocation(l.ctx, "raw", url+"/raw", "role", nil)),
			errOf(l.admin.CreateTable(l.ctx, "c.s.e", TableDefinition{Schema: idColumn, Location: "s3a://" + name + "//raw/e/"})))
		fails(t, ErrInvalid, errOf(l.admin.CreateLocation(l.ctx, "n", url+"/n", "disk", nil)))
		l.grant(Location("raw"), "ann", ReadFiles, WriteFiles)
		raw := must1(l.ann.Path(url+"/raw", nil))
		if must(t, raw.Put(l.ctx, "e2/a", nil)); !slices.Equal(filesIn(t, raw), []string{"e2/a"}) {
			t.Errorf("ann lists %q", filesIn(t, raw))
		}
		refused(t, raw.Put(l.ctx, "e/a", nil), l.reach(l.ann, credentials.Read, url+"/raw2"), l.reach(l.ann, credentials.Read, url+"/raw//%65"), l.reach(l.admin, credentials.Read, url+"/root"))
		says(t, l.reach(l.ann, credentials.Read, url+"/raw/%2e%2e/root"), "not a plain name")

		must(t, l.admin.SetRecoveryPeriod(l.ctx, theCatalog, 0), l.admin.Drop(l.ctx, theCatalog, &DropOptions{Cascade: true}))
		if left := filesIn(t, bucket); left[len(left)-1] != "raw/e2/a" || !slices.Contains(left, "raw/e/_delta_log/00000000000000000000.json") {
			t.Errorf("the bucket holds %q", left)
		}
	})
}
