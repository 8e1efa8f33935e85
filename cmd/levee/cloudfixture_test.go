package main

import (
	"context"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/aws"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/internal/test/testproxy"
	"github.com/levee/levee/storage/azstore"
	"github.com/levee/levee/storage/s3store"
)

// A bucket is a new S3 bucket or Azure container on a server of .ci/services,
// and the variables with which levee reaches it.
type bucket struct {
	root, alias            string // two spellings of its URL, each with a final slash
	vars                   map[string]string
	endpointVar, secretVar string
	// upload goes straight to the server, and not through Levee.
	upload func(ctx context.Context, name, text string) error
}

func newS3Bucket(t *testing.T) bucket {
	t.Helper()
	endpoint := testenv.Require(t, "LEVEE_S3_ENDPOINT")
	key, secret := testenv.Require(t, "LEVEE_S3_ACCESS_KEY"), testenv.Require(t, "LEVEE_S3_SECRET_KEY")
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1",
		Credentials: awscredentials.NewStaticCredentialsProvider(key, secret, ""),
	})
	name := "cli-" + uuid.NewString()
	_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})
	check(t, err)
	absent := filepath.Join(t.TempDir(), "absent")
	return bucket{
		root: "s3://" + name + "/", alias: "s3a://" + name + "/",
		endpointVar: "AWS_ENDPOINT_URL", secretVar: "AWS_SECRET_ACCESS_KEY",
		vars: map[string]string{
			"AWS_ENDPOINT_URL": endpoint, "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret,
			"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
		},
		upload: func(ctx context.Context, key, text string) error {
			_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &name, Key: aws.String(key), Body: strings.NewReader(text)})
			return err
		},
	}
}

func newAzureContainer(t *testing.T) bucket {
	t.Helper()
	endpoint := testenv.Require(t, "LEVEE_AZURE_ENDPOINT")
	account, key := testenv.Require(t, "LEVEE_AZURE_ACCOUNT"), testenv.Require(t, "LEVEE_AZURE_KEY")
	credential, err := azblob.NewSharedKeyCredential(account, key)
	check(t, err)
	client, err := azblob.NewClientWithSharedKeyCredential(endpoint, credential, nil)
	check(t, err)
	name := "cli-" + uuid.NewString()
	_, err = client.CreateContainer(t.Context(), name, nil)
	check(t, err)
	t.Cleanup(func() { _, _ = client.DeleteContainer(context.Background(), name, nil) }) // Azurite holds it in memory
	return bucket{
		root: "abfss://" + name + "@" + account + ".dfs.core.windows.net/", alias: "az://" + name + "/",
		endpointVar: "AZURE_STORAGE_ENDPOINT", secretVar: "AZURE_STORAGE_ACCOUNT_KEY",
		vars: map[string]string{
			"AZURE_STORAGE_ENDPOINT": endpoint, "AZURE_STORAGE_ACCOUNT_NAME": account, "AZURE_STORAGE_ACCOUNT_KEY": key,
		},
		upload: func(ctx context.Context, blob, text string) error {
			_, err := client.UploadBuffer(ctx, name, blob, []byte(text), nil)
			return err
		},
	}
}

var clouds = map[string]func(*testing.T) bucket{"s3": newS3Bucket, "azure": newAzureContainer}

func inEachCloud(t *testing.T, test func(*testing.T, bucket)) {
	for name, newBucket := range clouds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newBucket(t))
		})
	}
}

func (b bucket) put(t *testing.T, name, text string) {
	t.Helper()
	check(t, b.upload(t.Context(), name, text))
}

// with returns the same bucket, reached with more or other variables.
func (b bucket) with(vars map[string]string) bucket {
	b.vars = maps.Clone(b.vars)
	maps.Copy(b.vars, vars)
	return b
}

// behind returns the same bucket, reached through a new proxy.
func (b bucket) behind(t *testing.T, decide func(*http.Request) testproxy.Fault) (bucket, *testproxy.Proxy) {
	t.Helper()
	proxy, err := testproxy.New(b.vars[b.endpointVar], decide)
	check(t, err)
	t.Cleanup(proxy.Close)
	return b.with(map[string]string{b.endpointVar: proxy.URL}), proxy
}

// start runs levee with the bucket's variables and none of the user's own.
func (b bucket) start(t *testing.T, args ...string) *process {
	t.Helper()
	var env []string
	for _, entry := range os.Environ() {
		if !isCloudVariable(entry) {
			env = append(env, entry)
		}
	}
	for name, value := range b.vars {
		env = append(env, name+"="+value)
	}
	return startWith(t, env, args...)
}

// setenv does for the test's own process, and the Python it runs, what start does for levee.
func (b bucket) setenv(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); isCloudVariable(name) {
			t.Setenv(name, "") // restores it afterwards
			check(t, os.Unsetenv(name))
		}
	}
	for name, value := range b.vars {
		t.Setenv(name, value)
	}
}

// scope reaches a URL of the bucket from the test's own process.
func (b bucket) scope(t *testing.T, url string) *credentials.Scope {
	t.Helper()
	b.setenv(t)
	scope, err := credentials.Ambient(principal, url, s3store.NewProvider(nil), azstore.NewProvider(nil))
	check(t, err)
	return scope
}

func isCloudVariable(name string) bool {
	return strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "AZURE_")
}

func (b bucket) runLevee(t *testing.T, args ...string) string {
	t.Helper()
	return b.start(t, args...).output(t)
}

// countRows fails unless the table's ids are 0, 1, 2 and so on, each once.
func (b bucket) countRows(t *testing.T, table string) int {
	t.Helper()
	return countIDs(t, b.runLevee(t, "scan", table, "--columns", "id", "--format", "csv"))
}

func (b bucket) countVersions(t *testing.T, table string) int {
	t.Helper()
	return strings.Count(b.runLevee(t, "history", table, "--format", "jsonl"), "\n")
}

// failure waits for the process to fail and returns all that it printed.
func (p *process) failure(t *testing.T) string {
	t.Helper()
	if status := p.status(); status != exitFailure {
		t.Fatalf("%s: exit status %d: %s%s", p.Args, status, &p.stdout, &p.stderr)
	}
	return p.stdout.String() + p.stderr.String()
}
