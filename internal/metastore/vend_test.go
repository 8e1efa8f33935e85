package metastore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/s3store"
)

func TestWhoGetsATablesLease(t *testing.T) {
	eachLake(t, func(l *lake) {
		ctx, ann, table := l.ctx, l.remote("ann"), l.table("c.s.t", "data/t")
		// each asks by name, by id and by path.
		each := func(c *Client, action credentials.Action, p Privilege) []error {
			return []error{errOf(c.VendTable(ctx, table.Name, action)), errOf(c.VendTable(ctx, table.ID, action)), errOf(c.VendPath(ctx, l.path("data/t/_delta_log"), p))}
		}
		fails(l, ErrNotFound, errOf(ann.VendTable(ctx, table.ID, credentials.Read)), errOf(ann.GetByID(ctx, table.ID)), errOf(ann.GetByID(ctx, "\x00")))
		l.grant(Catalog("c"), "ann", AllPrivileges, Manage)
		l.grant(Location("data"), "ann", AllPrivileges, ExternalUseLocation)
		refused(l, each(ann, credentials.Read, ReadFiles)...)
		refused(l, each(l.admin, credentials.Read, ReadFiles)...)

		must(l, l.admin.Revoke(ctx, Catalog("c"), "ann", AllPrivileges))
		l.grant(Catalog("c"), "ann", UseCatalog, UseSchema, ExternalUseSchema)
		refused(l, each(ann, credentials.Read, ReadFiles)...)
		l.grant(Catalog("c"), "ann", Select)
		must(l, each(ann, credentials.Read, ReadFiles)...)
		refused(l, each(ann, credentials.Write, WriteFiles)...)
		l.grant(table.Securable, "ann", Modify)
		must(l, each(ann, credentials.Write, WriteFiles)...)
		if lease := must1(ann.VendTable(ctx, table.ID, credentials.Write)); *lease != (Lease{Location: table.Location}) {
			l.Errorf("a local table's lease is %+v", lease)
		}
		if e := l.events("VEND WRITE")[0]; e.Principal != "ann" || e.ObjectID != table.ID || !e.Allowed {
			l.Errorf("logged %+v", e)
		}
		fails(l, ErrInvalid, errOf(ann.VendTable(ctx, table.Name, 0)), errOf(ann.VendTable(ctx, must1(ann.Get(ctx, Schema("c.s"))).ID, credentials.Read)))

		must(l, l.admin.SetReadOnly(ctx, Location("data"), true))
		refused(l, each(ann, credentials.Write, WriteFiles)...)

		must(l, errOf(l.admin.CreateFunction(ctx, "c.s.one", isOne, nil)), errOf(l.admin.CreateFunction(ctx, "c.s.zero", zero, nil)),
			l.admin.SetRowFilter(ctx, table.Name, Policy{Function: "c.s.one", Columns: []string{"id"}}))
		refused(l, each(ann, credentials.Read, ReadFiles)...)
		must(l, l.admin.DropRowFilter(ctx, table.Name), l.admin.SetColumnMask(ctx, table.Name, "id", Policy{Function: "c.s.zero"}))
		refused(l, each(ann, credentials.Read, ReadFiles)...)

		view := must1(l.admin.CreateView(ctx, "c.s.v", ViewDefinition{SQL: "SELECT 1"}, nil))
		refused(l, errOf(ann.VendTable(ctx, view.Name, credentials.Read)), errOf(ann.VendTable(ctx, view.ID, credentials.Read)))
		must(l, l.admin.Drop(ctx, table.Securable, nil))
		fails(l, ErrNotFound, errOf(ann.VendTable(ctx, table.ID, credentials.Read)))
	})
}

func TestWhoGetsAPathsLease(t *testing.T) {
	eachLake(t, func(l *lake) {
		ctx, ann := l.ctx, l.remote("ann")
		vend := func(name string, p Privilege) error { return errOf(ann.VendPath(ctx, l.path(name), p)) }
		l.grant(Location("data"), "ann", AllPrivileges)
		refused(l, vend("data/x", ReadFiles), errOf(l.admin.VendPath(ctx, l.path("data/x"), ReadFiles)), errOf(l.admin.VendPath(ctx, l.path("loose"), ReadFiles)))
		must(l, l.admin.Revoke(ctx, Location("data"), "ann", AllPrivileges))
		l.grant(Location("data"), "ann", ExternalUseLocation)
		for _, p := range []Privilege{ReadFiles, WriteFiles, CreateExternalTable} {
			refused(l, vend("data/x", p))
			l.grant(Location("data"), "ann", p)
			must(l, vend("data/x", p))
		}
		fails(l, ErrInvalid, vend("data/x", Browse), vend("data/x", ""))

		l.table("c.s.t", "data/a/t")
		must(l, errOf(l.admin.CreateSchema(ctx, "c.m", &CreateOptions{ManagedLocation: l.path("data/b/m")})))
		for _, name := range []string{"data", "data/a", "data/a/t", "data/a/t/x", "data/b", "data/b/m", "data/b/m/x", "root"} {
			refused(l, vend(name, ReadFiles), vend(name, CreateExternalTable))
		}
		must(l, vend("data/a/t2", WriteFiles), l.admin.SetReadOnly(ctx, Credential("disk"), true), vend("data/x", ReadFiles))
		refused(l, vend("data/x", WriteFiles), vend("data/x", CreateExternalTable))
	})
}

func s3With(endpoint, id, secret, token string) *s3.Client {
	return s3.New(s3.Options{BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", Credentials: awscredentials.NewStaticCredentialsProvider(id, secret, token)})
}

// newBucket gives the URL of a new bucket on a real server, and a provider with that server's keys.
func newBucket(t *testing.T) (string, storage.Provider) {
	endpoint := testenv.Require(t, "LEVEE_S3_ENDPOINT")
	client := s3With(endpoint, testenv.Require(t, "LEVEE_S3_ACCESS_KEY"), testenv.Require(t, "LEVEE_S3_SECRET_KEY"), "")
	name := strings.ToLower(rand.Text())
	must(t, errOf(client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})))
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		must(t, credentials.Allow(s3store.New(client), must1(storage.Parse("s3://"+name))).DeleteAll(ctx, ""), errOf(client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &name})))
	})
	return "s3://" + name, s3store.NewProvider(&s3store.Options{Config: &aws.Config{}, Endpoint: endpoint, Credentials: client.Options().Credentials})
}

func TestTheCloudConfinesALease(t *testing.T) {
	t.Parallel()
	bucket, provider := newBucket(t)
	role := credentials.StorageCredential{Type: credentials.TypeAWS, Options: map[string]string{"role_arn": "arn:aws:iam::123456789012:role/lake", credentials.RootOption: bucket}}
	l := newLake(t, databases["sqlite"](t), Options{StorageRoot: bucket + "/root", RootCredential: &role, Providers: []storage.Provider{provider}})
	ctx, admin := l.ctx, l.remote(Admin)
	must(t, errOf(l.admin.CreateCredential(ctx, "role", role, nil)), errOf(admin.CreateLocation(ctx, "cloud", bucket+"/x", "role", nil)),
		errOf(l.admin.CreateCredential(ctx, "keys", credentials.StorageCredential{Type: credentials.TypeAWS}, nil)), errOf(admin.CreateLocation(ctx, "keyed", bucket+"/k", "keys", nil)))
	refused(t, errOf(admin.CreateLocation(ctx, "beyond", bucket+"2", "role", nil)))
	l.grant(Schema("c.s"), Admin, ExternalUseSchema)
	l.grant(Location("cloud"), Admin, ExternalUseLocation)
	var tables []*Object
	for i, location := range []string{"", "", bucket + "/x/t", bucket + "/x/t2", bucket + "/k/t"} {
		tables = append(tables, must1(admin.CreateTable(ctx, fmt.Sprint("c.s.t", i), TableDefinition{Schema: idColumn, Location: location})))
	}
	// at has the lease's keys and no check of Levee's, as another engine would.
	at := func(lease *Lease, loc storage.Location) *credentials.Scope {
		v := lease.Credential.Reveal()
		return credentials.Allow(s3store.New(s3With(v["AWS_ENDPOINT_URL"], v["AWS_ACCESS_KEY_ID"], v["AWS_SECRET_ACCESS_KEY"], v["AWS_SESSION_TOKEN"])), loc)
	}
	list := func(scope *credentials.Scope) error {
		for _, err := range scope.List(ctx, "", nil) {
			return err
		}
		return nil
	}
	const firstCommit = "_delta_log/00000000000000000000.json"
	keptOut := func(lease *Lease) {
		t.Helper()
		refused(t, list(at(lease, lease.Location.Parent())), at(lease, lease.Location.Parent()).Put(ctx, "f", nil))
		for _, other := range tables {
			if theirs := at(lease, other.Location); other.Location != lease.Location {
				refused(t, errOf(theirs.ReadFile(ctx, firstCommit)), list(theirs), theirs.Put(ctx, "f", nil), theirs.Delete(ctx, firstCommit))
			}
		}
	}
	for _, table := range []*Object{tables[0], tables[2]} {
		reading, writing := must1(admin.VendTable(ctx, table.ID, credentials.Read)), must1(admin.VendTable(ctx, table.ID, credentials.Write))
		r, w := at(reading, table.Location), at(writing, table.Location)
		must(t, errOf(r.ReadFile(ctx, firstCommit)), list(r), w.Put(ctx, "f", nil))
		refused(t, r.Put(ctx, "g", nil), r.Delete(ctx, "f"))
		must(t, w.Delete(ctx, "f"))
		keptOut(reading)
		keptOut(writing)
	}
	creating := must1(admin.VendPath(ctx, bucket+"/x/new", CreateExternalTable))
	must(t, at(creating, creating.Location).Put(ctx, "f", nil))
	refused(t, at(must1(admin.VendPath(ctx, bucket+"/x/new", ReadFiles)), creating.Location).Put(ctx, "f", nil))
	keptOut(creating)

	fails(t, errors.ErrUnsupported, errOf(admin.VendTable(ctx, tables[4].ID, credentials.Read)))
	if e := l.events("VEND READ")[0]; e.ObjectID != tables[4].ID || !strings.Contains(e.Error, "role_arn") {
		t.Errorf("logged %+v", e)
	}
	if logged := fmt.Sprintf("%+v %+v", must1(l.admin.AuditLog(ctx, nil)), creating); strings.Contains(logged, creating.Credential.Reveal()["AWS_SECRET_ACCESS_KEY"]) {
		t.Error("a secret was logged or printed")
	}
}
