package pipeline

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/s3store"
)

// A site is where one pipeline runs. Its logs and its metastore are in the Folder, as its tables are unless it has a Bucket.
type site struct {
	Seed           uint64
	Folder, Bucket string
}

func (s site) metastore() string { return filepath.Join(s.Folder, "metastore") }

func minioKeys() awscredentials.StaticCredentialsProvider {
	return awscredentials.NewStaticCredentialsProvider(os.Getenv("LEVEE_S3_ACCESS_KEY"), os.Getenv("LEVEE_S3_SECRET_KEY"), "")
}

func (s site) options() *levee.Options {
	if s.Bucket == "" {
		return &levee.Options{}
	}
	return &levee.Options{
		StorageRoot:    "s3://" + s.Bucket + "/lake",
		RootCredential: &credentials.StorageCredential{Type: credentials.TypeAWS, Options: map[string]string{"role_arn": "arn:aws:iam::123456789012:role/lake"}},
		Providers:      []storage.Provider{s3store.NewProvider(&s3store.Options{Endpoint: os.Getenv("LEVEE_S3_ENDPOINT"), Credentials: minioKeys()})},
	}
}

func newBucket(t *testing.T) string {
	endpoint, name := testenv.Require(t, "LEVEE_S3_ENDPOINT"), strings.ToLower(rand.Text())
	client := s3.New(s3.Options{BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", Credentials: minioKeys()})
	must(client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name}))
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		check(t, credentials.Allow(s3store.New(client), must(storage.Parse("s3://"+name))).DeleteAll(ctx, ""))
		must(client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &name}))
	})
	return name
}

// setUp makes the principals and the tables. Only the admin sees through the mask.
func (s site) setUp(t *testing.T) *levee.Session {
	ctx := t.Context()
	lake := must(levee.Open(ctx, s.metastore(), s.options()))
	t.Cleanup(func() { check(t, lake.Close()) })
	admin := lake.As(catalog.Admin)
	must(admin.CreateTable(ctx, bronze, catalog.TableDefinition{Schema: must(delta.SchemaOf[event]())}))
	must(must(admin.Table(ctx, bronze)).AddConstraint(ctx, "paid", "amount >= 0"))
	must(admin.CreateTable(ctx, silver, catalog.TableDefinition{Schema: must(delta.SchemaOf[customer]()), Properties: map[string]string{
		"delta.enableChangeDataFeed": "true", "delta.enableDeletionVectors": "true",
	}}))
	must(admin.CreateTable(ctx, gold, catalog.TableDefinition{Schema: must(delta.SchemaOf[total]()), Properties: map[string]string{"delta.enableDeletionVectors": "true"}}))
	mask := must(admin.CreateFunction(ctx, "main.default.domain_only", catalog.FunctionDefinition{
		Parameters: []catalog.Column{{Name: "email", Type: "string"}}, Returns: "string", Body: maskBody,
	}, nil))
	check(t, admin.SetColumnMask(ctx, silver, "email", catalog.Policy{Function: mask.Name}))
	for user, tables := range map[credentials.Principal][]string{"etl": {bronze, silver}, "analyst": {gold}, "janitor": {bronze, silver, gold}} {
		check(t, admin.CreatePrincipal(ctx, catalog.User, user))
		check(t, admin.Grant(ctx, catalog.Catalog("main"), user, catalog.UseCatalog, catalog.UseSchema))
		check(t, admin.Grant(ctx, catalog.Table(silver), user, catalog.Select))
		for _, table := range tables {
			check(t, admin.Grant(ctx, catalog.Table(table), user, catalog.Select, catalog.Modify))
		}
	}
	return admin
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
