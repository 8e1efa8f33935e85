package s3store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/levee/levee/storage"
)

// TestMain keeps the machine's own AWS settings out of the tests.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	_ = os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	_ = os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	os.Exit(m.Run())
}

var (
	staticKeys = awscredentials.NewStaticCredentialsProvider("own-key", "own-secret", "")
	withRole   = map[string]string{"role_arn": "arn:aws:iam::123456789012:role/lake"}
)

// A fake is gofakes3 with the bucket "lake", behind an STS whose tokens expire.
type fake struct {
	s3      http.Handler
	backend *s3mem.Backend
	url     string

	mu       sync.Mutex
	requests []string
	assumed  []url.Values
	expiries map[string]time.Time // by token
	rejected int
	hook     func(http.ResponseWriter, *http.Request) (handled bool)
}

func newFakeInMemory(t testing.TB) *fake {
	f := &fake{backend: s3mem.New(), expiries: map[string]time.Time{}}
	f.s3 = gofakes3.New(f.backend).Server()
	must(t, f.backend.CreateBucket("lake"))
	return f
}

func newFake(t testing.TB) *fake {
	f := newFakeInMemory(t)
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

// Do makes a fake an HTTP client that uses no network, and takes Amazon's host names.
func (f *fake) Do(r *http.Request) (*http.Response, error) {
	w, served := httptest.NewRecorder(), r.Clone(r.Context())
	if strings.HasPrefix(r.URL.Host, "lake.") {
		served.URL.Path = "/lake" + r.URL.Path
	}
	if served.Body == nil {
		served.Body = http.NoBody
	}
	served.Header.Set("Content-Length", fmt.Sprint(r.ContentLength))
	f.ServeHTTP(w, served)
	reply := w.Result()
	reply.Request = r
	return reply, nil
}

// kind names a request: GET, PUT, LIST, START, PART, COMPLETE, ABORT, STS and so on.
func kind(r *http.Request) string {
	switch query := r.URL.Query(); {
	case r.URL.Path == "/" && r.Method == http.MethodPost:
		return "STS"
	case query.Has("list-type"):
		return "LIST"
	case query.Has("uploads"):
		return "START"
	case query.Has("uploadId"):
		return map[string]string{"PUT": "PART", "POST": "COMPLETE", "DELETE": "ABORT"}[r.Method]
	case query.Has("delete"):
		return "BATCH"
	}
	return r.Method
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	f.requests = append(f.requests, kind(r))
	hook := f.hook
	f.mu.Unlock()
	switch {
	case hook != nil && hook(w, r):
	case kind(r) == "STS":
		f.assumeRole(w, r)
	case f.rejects(r.Header.Get(tokenHeader)):
		refuse(w, r, http.StatusBadRequest, "ExpiredToken")
	default:
		f.s3.ServeHTTP(w, r)
	}
}

func (f *fake) assumeRole(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	life, _ := time.ParseDuration(r.Form.Get("DurationSeconds") + "s")
	f.mu.Lock()
	defer f.mu.Unlock()
	f.assumed = append(f.assumed, r.Form)
	token := fmt.Sprintf("token-%d-secret", len(f.assumed))
	f.expiries[token] = time.Now().Add(life)
	_, _ = fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>role-key</AccessKeyId>
		<SecretAccessKey>role-secret</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration>
		</Credentials></AssumeRoleResult></AssumeRoleResponse>`, token, f.expiries[token].UTC().Format(time.RFC3339))
}

func (f *fake) rejects(token string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if token == "" || time.Now().Before(f.expiries[token]) {
		return false
	}
	f.rejected++
	return true
}

// expire ends every session, which no client's clock can foresee.
func (f *fake) expire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.expiries)
}

func (f *fake) rejections() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.rejected
}

func (f *fake) intercept(hook func(http.ResponseWriter, *http.Request) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hook = hook
}

// onNth has handle answer the nth request of a kind, from now on.
func (f *fake) onNth(n int, wanted string, handle http.HandlerFunc) {
	var mu sync.Mutex
	f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if kind(r) != wanted {
			return false
		}
		mu.Lock()
		n--
		chosen := n == 0
		mu.Unlock()
		if chosen {
			handle(w, r)
		}
		return chosen
	})
}

// refuseAll answers every request of a kind with an error.
func (f *fake) refuseAll(wanted string, status int, code string) {
	f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if kind(r) == wanted {
			refuse(w, r, status, code)
		}
		return kind(r) == wanted
	})
}

// loseReply carries a request out, and then drops the connection.
func (f *fake) loseReply(_ http.ResponseWriter, r *http.Request) {
	f.s3.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// seen returns the kinds of the requests since it was last called.
func (f *fake) seen() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer func() { f.requests = nil }()
	return strings.Join(f.requests, " ")
}

func (f *fake) wantSeen(t *testing.T, want string) {
	t.Helper()
	if got := f.seen(); got != want {
		t.Errorf("requests: %q, want %q", got, want)
	}
}

func refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
	detail := fmt.Sprintf("<Error><Code>%s</Code><Message>refused %s</Message></Error>", code, r.Header.Get(tokenHeader))
	if kind(r) == "STS" {
		detail = "<ErrorResponse>" + detail + "</ErrorResponse>"
	}
	if r.Method != http.MethodHead {
		_, _ = io.WriteString(w, detail)
	}
}

// provider has the endpoint of a listening fake, or else Amazon's, served in memory.
func (f *fake) provider() *Provider {
	opts := &Options{Config: &aws.Config{RetryMaxAttempts: 4}, Endpoint: f.url, Credentials: staticKeys}
	if f.url == "" {
		opts.HTTPClient = f
	}
	return NewProvider(opts)
}

func (f *fake) open(t testing.TB, identity map[string]string) storage.Store {
	t.Helper()
	s, err := f.provider().Open(t.Context(), storage.Access{Location: at("t"), Write: true, Identity: identity})
	must(t, err)
	return s
}

// plant stores any key, also one that no Location can name.
func (f *fake) plant(t testing.TB, key, content string) {
	t.Helper()
	_, err := f.backend.PutObject("lake", key, map[string]string{}, strings.NewReader(content), int64(len(content)), nil)
	must(t, err)
}

func below(root storage.Location, name string) storage.Location {
	loc, err := root.Join(name)
	if err != nil {
		panic(err)
	}
	return loc
}

func at(key string) storage.Location {
	bucket, _ := storage.Parse("s3://lake")
	return below(bucket, key)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got error %v, want %v", what, err, want)
	}
}

func wantText(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one that says %q", err, want)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func read(ctx context.Context, s storage.Store, loc storage.Location) ([]byte, error) {
	r, err := s.Get(ctx, storage.Object{Location: loc}, 0, -1)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

func wantContent(t *testing.T, s storage.Store, loc storage.Location, want []byte) {
	t.Helper()
	if got, err := read(t.Context(), s, loc); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: read %d bytes, error %v; want the %d that were written", loc, len(got), err, len(want))
	}
}

func stream(ctx context.Context, s storage.Store, loc storage.Location, data []byte) error {
	w, err := s.Create(ctx, loc)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Close()
}

func names(ctx context.Context, s storage.Store, folder storage.Location, opts storage.ListOptions) (found []string, _ error) {
	for obj, err := range s.List(ctx, folder, opts) {
		if err != nil {
			return found, err
		}
		name, _ := folder.Rel(obj.Location)
		if obj.Folder {
			name += "/"
		}
		found = append(found, name)
	}
	return found, nil
}

func wantNames(t *testing.T, s storage.Store, folder storage.Location, opts storage.ListOptions, want ...string) {
	t.Helper()
	if got, err := names(t.Context(), s, folder, opts); err != nil || !slices.Equal(got, want) {
		t.Errorf("List(%s, %+v) = %q, %v; want %q", folder, opts, got, err, want)
	}
}
