package s3store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

// A minio is a new bucket on a real server.
type minio struct {
	provider *Provider
	client   *s3.Client
	admin    storage.Store
	bucket   storage.Location
}

func newMinIO(t testing.TB) minio {
	url := testenv.Require(t, "LEVEE_S3_ENDPOINT")
	keys := awscredentials.NewStaticCredentialsProvider(testenv.Require(t, "LEVEE_S3_ACCESS_KEY"), testenv.Require(t, "LEVEE_S3_SECRET_KEY"), "")
	client := s3.New(s3.Options{BaseEndpoint: &url, UsePathStyle: true, Region: "us-east-1", Credentials: keys})
	name := strings.ToLower(rand.Text())
	_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})
	must(t, err)
	bucket, _ := storage.Parse("s3://" + name)
	m := minio{NewProvider(&Options{Endpoint: url, Credentials: keys}), client, New(client), bucket}
	t.Cleanup(func() { m.remove(t) })
	return m
}

func (m minio) remove(t testing.TB) {
	ctx, name := context.WithoutCancel(t.Context()), new(m.bucket.Host())
	for obj, err := range m.admin.List(ctx, m.bucket, storage.ListOptions{Recursive: true}) {
		must(t, errors.Join(err, m.admin.Delete(ctx, obj.Location)))
	}
	_, err := m.client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: name})
	must(t, err)
}

func (m minio) at(key string) storage.Location { return below(m.bucket, key) }

func (m minio) confined(t *testing.T, key string, write bool) storage.Store {
	t.Helper()
	s, err := m.provider.Open(t.Context(), storage.Access{Location: m.at(key), Write: write, Identity: withRole})
	must(t, err)
	return s
}

// vended is a store on a vended credential, as another program would use it.
func (m minio) vended(t *testing.T, key string, write bool) storage.Store {
	t.Helper()
	credential, err := m.provider.Vend(t.Context(), storage.Access{Location: m.at(key), Write: write, Identity: withRole})
	must(t, err)
	v := credential.Reveal()
	keys := awscredentials.NewStaticCredentialsProvider(v["AWS_ACCESS_KEY_ID"], v["AWS_SECRET_ACCESS_KEY"], v["AWS_SESSION_TOKEN"])
	if v["AWS_ENDPOINT_URL"] != *m.client.Options().BaseEndpoint {
		t.Fatalf("vended the endpoint %q", v["AWS_ENDPOINT_URL"])
	}
	return New(s3.New(s3.Options{BaseEndpoint: new(v["AWS_ENDPOINT_URL"]), UsePathStyle: true, Region: v["AWS_REGION"], Credentials: keys}))
}

func BenchmarkMinIO(b *testing.B) {
	m := newMinIO(b)
	s, err := m.provider.Open(b.Context(), storage.Access{Location: m.bucket, Write: true})
	must(b, err)
	for _, size := range []int{4 << 10, 64 << 20} {
		data := noise(size)
		b.Run(fmt.Sprint("write/", size), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				must(b, stream(b.Context(), s, m.at("f"), data))
			}
		})
		must(b, s.Put(b.Context(), m.at("f"), data))
		b.Run(fmt.Sprint("read/", size), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				r, err := s.Get(b.Context(), storage.Object{Location: m.at("f")}, 0, -1)
				must(b, err)
				_, err = io.Copy(io.Discard, r)
				must(b, errors.Join(err, r.Close()))
			}
		})
	}
}

func TestMinIOContract(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Location) {
		m := newMinIO(t)
		return m.confined(t, "t", true), m.at("t")
	})
}

func TestMinIOConfinesToAPrefix(t *testing.T) {
	for _, prefix := range []string{"a", "a$b", `a"b'c`, "a b+%20", "é/世界😀", `a<&>`} {
		m, ctx := newMinIO(t), t.Context()
		inside, outside := m.at(prefix+"/f"), m.at(prefix+"b/f")
		must(t, m.admin.Put(ctx, outside, []byte("theirs")))
		for _, s := range []storage.Store{m.confined(t, prefix, true), m.vended(t, prefix, true)} {
			must(t, s.PutIfAbsent(ctx, inside, []byte("ours")))
			wantContent(t, s, inside, []byte("ours"))
			wantNames(t, s, m.at(prefix), storage.ListOptions{}, "f")
			_, err := s.Stat(ctx, m.at(prefix))
			wantError(t, "Stat of the folder", err, fs.ErrNotExist)

			_, err = read(ctx, s, outside)
			wantError(t, "Get", err, fs.ErrPermission)
			_, err = s.Stat(ctx, outside)
			wantError(t, "Stat", err, fs.ErrPermission)
			for _, folder := range []storage.Location{outside.Parent(), m.at(prefix).Parent()} {
				_, err = names(ctx, s, folder, storage.ListOptions{})
				wantError(t, "List", err, fs.ErrPermission)
			}
			wantError(t, "Put", s.Put(ctx, outside, nil), fs.ErrPermission)
			wantError(t, "Delete", s.Delete(ctx, outside, inside), fs.ErrPermission)
			wantNames(t, s, m.at(prefix), storage.ListOptions{})
		}
		wantContent(t, m.admin, outside, []byte("theirs"))
	}
}

func TestMinIOReadOnlyCannotWrite(t *testing.T) {
	m, ctx := newMinIO(t), t.Context()
	must(t, m.admin.Put(ctx, m.at("a/f"), []byte("x")))
	for _, key := range []string{"", "a", "a/f"} {
		s := m.vended(t, key, false)
		wantError(t, "Put", s.Put(ctx, m.at("a/f"), nil), fs.ErrPermission)
		wantError(t, "PutIfAbsent", s.PutIfAbsent(ctx, m.at("a/g"), nil), fs.ErrPermission)
		wantError(t, "Create", stream(ctx, s, m.at("a/f"), noise(wholeSize+1)), fs.ErrPermission)
		wantError(t, "Delete", s.Delete(ctx, m.at("a/f")), fs.ErrPermission)
		wantContent(t, s, m.at("a/f"), []byte("x"))
	}
}

func TestMinIOConfinesToAFile(t *testing.T) {
	m := newMinIO(t)
	must(t, m.admin.Put(t.Context(), m.at("in/a.csv.bak"), nil))
	s := m.confined(t, "in/a.csv", true)
	must(t, s.PutIfAbsent(t.Context(), m.at("in/a.csv"), []byte("x")))
	wantContent(t, s, m.at("in/a.csv"), []byte("x"))
	_, err := read(t.Context(), s, m.at("in/a.csv.bak"))
	wantError(t, "a neighbour", err, fs.ErrPermission)
}

// This is why literal refuses wildcards on servers other than Amazon's.
func TestMinIOHasNoEscapeForWildcards(t *testing.T) {
	m := newMinIO(t)
	must(t, errors.Join(m.admin.Put(t.Context(), m.at("a*/f"), nil), m.admin.Put(t.Context(), m.at("a${other}/f"), nil)))
	s := m.confined(t, "a", false).(*store)
	var err error
	s.session.policy, err = sessionPolicy(storage.Access{Location: m.at("a*")}, withRole["role_arn"], true)
	must(t, err)
	withoutKMS, _, _ := strings.Cut(s.session.policy, `,{"Effect":"Allow","Action":["kms:`)
	s.session.policy = withoutKMS + "]}"
	_, err = read(t.Context(), s, m.at("a*/f"))
	wantError(t, "the folder that was meant", err, fs.ErrPermission)
	wantContent(t, s, m.at("a${other}/f"), nil)
}

func TestMinIOKeysThatItNoLongerKnowsAreReplaced(t *testing.T) {
	m := newMinIO(t)
	s := m.confined(t, "t", true).(*store)
	must(t, s.Put(t.Context(), m.at("t/f"), []byte("x")))
	forget := func() {
		l := *s.session.current.Load()
		keys := l.keys()
		keys.AccessKeyID = "FORGOTTEN"
		l.keys = func() aws.Credentials { return keys }
		s.session.current.Store(&l)
	}
	forget()
	wantContent(t, s, m.at("t/f"), []byte("x"))
	forget()
	_, err := s.Stat(t.Context(), m.at("t/f"))
	must(t, err)
}

func TestMinIOListsManyPagesAndOddKeys(t *testing.T) {
	m := newMinIO(t)
	want := []string{"a\tb", "a b/", "a+b/", "c\x01"}
	for _, name := range []string{"a\tb", "a b/1", "a+b/1", "a+b/2", "c\x01"} {
		must(t, m.admin.Put(t.Context(), m.at("t/"+name), nil))
	}
	_, err := m.client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new(m.bucket.Host()), Key: new("t/")})
	must(t, err)
	opts := m.client.Options()
	opts.Interceptors.AddBeforeSerialization(twoPerPage{})
	wantNames(t, New(s3.New(opts)), m.at("t"), storage.ListOptions{}, want...)
	wantNames(t, New(s3.New(opts)), m.at("t"), storage.ListOptions{After: "a b/"}, want[2:]...)
	_, err = m.client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: new(m.bucket.Host()), Key: new("t/")})
	must(t, err)
}

type twoPerPage struct{}

func (twoPerPage) BeforeSerialization(_ context.Context, in *smithyhttp.InterceptorContext) error {
	in.Input.(*s3.ListObjectsV2Input).MaxKeys = new(int32(2))
	return nil
}

func TestMinIOAbortedUploadLeavesNoParts(t *testing.T) {
	m := newMinIO(t)
	ctx, cancel := context.WithCancel(t.Context())
	w, err := m.confined(t, "t", true).Create(ctx, m.at("t/f"))
	must(t, err)
	_, err = w.Write(noise((partsInFlight+1)*partSize + 1)) // returns once a part has arrived
	must(t, err)
	unfinished := func() int {
		out, err := m.client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: new(m.bucket.Host()), Prefix: new("t/f")})
		must(t, err)
		return len(out.Uploads)
	}
	before := unfinished()
	cancel()
	wantError(t, "Close", w.Close(), context.Canceled)
	if after := unfinished(); before != 1 || after != 0 {
		t.Errorf("%d unfinished uploads before, %d after", before, after)
	}
}
