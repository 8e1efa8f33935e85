package query_test

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/levee/levee"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/s3store"
)

// A site is a new lake, and a folder beside its storage.
type site struct {
	lake *levee.Lake
	// files reaches the folder at url, and not through the lake.
	files *credentials.Scope
	url   string
	// root holds both, and credential is the SQL for one that reaches it.
	root, credential string
}

func localSite(t *testing.T) *site {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	succeed(t, err)
	url := filepath.ToSlash(root) + "/files"
	return &site{openLake(t, filepath.Join(root, "lake"), nil), credentials.Local(url), url, filepath.ToSlash(root), "TYPE LOCAL"}
}

func s3Site(t *testing.T) *site {
	t.Helper()
	const role = "arn:aws:iam::123456789012:role/lake"
	endpoint := testenv.Require(t, "LEVEE_S3_ENDPOINT")
	keys := awscredentials.NewStaticCredentialsProvider(testenv.Require(t, "LEVEE_S3_ACCESS_KEY"), testenv.Require(t, "LEVEE_S3_SECRET_KEY"), "")
	client := s3.New(s3.Options{BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", Credentials: keys})
	name := strings.ToLower(rand.Text())
	_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})
	succeed(t, err)
	root := "s3://" + name
	location, err := storage.Parse(root)
	succeed(t, err)
	bucket := credentials.Allow(s3store.New(client), location)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		succeed(t, bucket.DeleteAll(ctx, ""))
		_, err := client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &name})
		succeed(t, err)
	})
	files, err := bucket.Sub("files")
	succeed(t, err)
	lake := openLake(t, t.TempDir(), &levee.Options{
		StorageRoot:    root + "/lake",
		RootCredential: &credentials.StorageCredential{Type: credentials.TypeAWS, Options: map[string]string{"role_arn": role}},
		Providers:      []storage.Provider{s3store.NewProvider(&s3store.Options{Endpoint: endpoint, Credentials: keys})},
	})
	return &site{lake, files, root + "/files", root, "TYPE AWS OPTIONS ('role_arn' = '" + role + "')"}
}

func openLake(t *testing.T, address string, opts *levee.Options) *levee.Lake {
	t.Helper()
	lake, err := levee.Open(t.Context(), address, opts)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, lake.Close()) })
	return lake
}

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}
