package azstore_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/azstore"
	"github.com/levee/levee/storage/storagetest"
)

// An azurite is a new container on the Azurite in LEVEE_AZURE_ENDPOINT.
type azurite struct {
	opts     azstore.Options
	client   *container.Client
	root     storage.Location
	provider *azstore.Provider
	store    storage.Store
	requests atomic.Int64
}

func newAzurite(t *testing.T) *azurite {
	a := &azurite{opts: azstore.Options{
		Endpoint: testenv.Require(t, "LEVEE_AZURE_ENDPOINT"),
		Account:  testenv.Require(t, "LEVEE_AZURE_ACCOUNT"),
		Key:      testenv.Require(t, "LEVEE_AZURE_KEY"),
	}}
	a.opts.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
		a.requests.Add(1)
		return http.DefaultTransport.RoundTrip(r)
	})
	name := strings.ToLower(rand.Text())
	key, err := container.NewSharedKeyCredential(a.opts.Account, a.opts.Key)
	check(t, err)
	a.client, err = container.NewClientWithSharedKeyCredential(a.opts.Endpoint+"/"+name, key, nil)
	check(t, err)
	_, err = a.client.Create(t.Context(), nil)
	check(t, err)
	t.Cleanup(func() { _, _ = a.client.Delete(context.Background(), nil) })
	a.root, err = storage.Parse("abfss://" + name + "@" + a.opts.Account + ".dfs.core.windows.net")
	check(t, err)
	a.provider = azstore.NewProvider(&a.opts)
	a.store, err = a.provider.Open(t.Context(), storage.Access{Location: a.root, Write: true})
	check(t, err)
	return a
}

func TestConformanceOnAzurite(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Location) {
		a := newAzurite(t)
		return a.store, a.root
	})
}

func TestDeleteInBatchesOnAzurite(t *testing.T) {
	a := newAzurite(t)
	var locs []storage.Location
	for i := range 300 {
		loc, _ := a.root.Join(fmt.Sprint("p=a b%/", i))
		if locs = append(locs, loc); i%20 == 0 {
			check(t, a.store.Put(t.Context(), loc, nil))
		}
	}
	a.requests.Store(0)
	check(t, a.store.Delete(t.Context(), locs...))
	requests := a.requests.Load()
	if left, err := list(t.Context(), a.store, a.root, storage.ListOptions{}); err != nil || len(left) > 0 || requests != 2 {
		t.Errorf("%q remain after %d requests: %v", left, requests, err)
	}
}

func TestContentEncodingIsLeftAloneOnAzurite(t *testing.T) {
	a := newAzurite(t)
	_, err := a.client.NewBlockBlobClient("x.gz").UploadBuffer(t.Context(), []byte("as stored"),
		&blockblob.UploadBufferOptions{HTTPHeaders: &blob.HTTPHeaders{BlobContentEncoding: new("gzip")}})
	check(t, err)
	loc, _ := a.root.Join("x.gz")
	if got, err := read(t.Context(), a.store, loc); got != "as stored" {
		t.Errorf("got %q, %v", got, err)
	}
}

const rowsPerFile = 1000

// load puts a CSV file of the nth thousand of IDs below root, and loads it into
// the table there.
func load(t *testing.T, p *azstore.Provider, root string, n int) error {
	scope, err := credentials.Ambient("ana", root, p)
	if err != nil {
		return err
	}
	name, csv := fmt.Sprintf("in/%d.csv", n), []byte("id\n")
	for i := range rowsPerFile {
		csv = fmt.Appendln(csv, n*rowsPerFile+i)
	}
	if err := scope.Put(t.Context(), name, csv); err != nil {
		return err
	}
	file, _ := scope.Sub(name)
	table, _ := scope.Sub("table")
	src, err := external.Open(file, "csv", map[string]string{"header": "true", "inferSchema": "true"})
	if err == nil {
		_, err = copyinto.Load(t.Context(), table, src, nil)
	}
	return err
}

// wantIDs scans the table below root, and calls started once the scan has.
func wantIDs(t *testing.T, p *azstore.Provider, root string, files int, started func()) {
	t.Helper()
	scope, err := credentials.Ambient("ana", root+"/table", p)
	check(t, err)
	table, err := delta.Open(t.Context(), scope, nil)
	check(t, err)
	snapshot, err := table.Snapshot(t.Context())
	check(t, err)
	started()
	scan, err := snapshot.Scan(t.Context(), nil)
	check(t, err)
	defer scan.Release()
	var ids []int64
	for scan.Next() {
		ids = append(ids, scan.RecordBatch().Column(0).(*array.Int64).Int64Values()...)
	}
	check(t, scan.Err())
	slices.Sort(ids)
	if want := files * rowsPerFile; len(ids) != want || len(slices.Compact(ids)) != want || ids[want-1] != int64(want-1) {
		t.Errorf("got %d rows, want the IDs below %d once each", len(ids), want)
	}
}

func TestATableOnAzurite(t *testing.T) {
	a := newAzurite(t)
	root := a.root.String()
	check(t, load(t, a.provider, root, 0))
	var writers sync.WaitGroup
	for n := range 4 {
		writers.Go(func() {
			if err := load(t, a.provider, root, 1+n); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	wantIDs(t, a.provider, root, 5, func() {})

	got := testenv.Python(t, `
import sys, deltalake, pyarrow as pa
url, endpoint, account, key = sys.argv[1:]
options = {"azure_storage_endpoint": endpoint, "azure_storage_account_name": account,
           "azure_storage_account_key": key, "azure_allow_http": "true"}
ids = deltalake.DeltaTable(url, storage_options=options).to_pyarrow_table()["id"].to_pylist()
deltalake.write_deltalake(url, pa.table({"id": range(5000, 6000)}), mode="append", storage_options=options)
print(sorted(ids) == list(range(5000)))
`, root+"/table", a.opts.Endpoint, a.opts.Account, a.opts.Key)
	if strings.TrimSpace(got) != "True" {
		t.Errorf("delta-rs read other rows: %s", got)
	}
	wantIDs(t, a.provider, root, 6, func() {})

	table, _ := a.root.Join("table")
	check(t, a.store.(remover).RemoveAll(t.Context(), table))
	if left, err := list(t.Context(), a.store, a.root, storage.ListOptions{}); !slices.Equal(left, []string{"/in true"}) {
		t.Errorf("%q remain: %v", left, err)
	}
}

func TestASASThatExpiresMidScanChangesNothing(t *testing.T) {
	f := newFakeAzure(t)
	p := f.principal()
	for n := range 6 {
		check(t, load(t, p, lake+"sales", n))
	}
	wantIDs(t, p, lake+"sales", 6, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		files := 0
		f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			f.route(w, r)
			if files++; files == 2 {
				f.elapsed.Add(int64(3 * time.Hour))
			}
			return true
		}
	})
	if keys := f.count("userdelegationkey"); keys != 2 {
		t.Errorf("the job used %d keys, want 2", keys)
	}
}
