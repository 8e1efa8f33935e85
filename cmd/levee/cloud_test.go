package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/internal/test/testproxy"
	"github.com/levee/levee/storage"
)

func TestCloudAndLocalPathsMix(t *testing.T) {
	const rows, file = 30, "in/a+b é.csv"
	s3, azure, dir := newS3Bucket(t), newAzureContainer(t), t.TempDir()
	s3.put(t, file, sourceText(0, rows))
	azure.put(t, file, sourceText(0, rows))
	writeSource(t, dir, 0, rows)
	both := s3.with(azure.vars)
	for i, source := range []string{s3.root + file, azure.root + "in/", dir} {
		for _, lake := range []string{s3.root, azure.root, t.TempDir() + string(filepath.Separator)} {
			table := fmt.Sprintf("%st%d", lake, i)
			both.runLevee(t, "copy", source, table, "--partition-by", "part")
			if n := both.countRows(t, table); n != rows {
				t.Errorf("%d rows from %s in %s, want %d", n, source, table, rows)
			}
		}
	}
}

func TestCloudRerunByAliasLoadsNothing(t *testing.T) {
	inEachCloud(t, func(t *testing.T, b bucket) {
		b.put(t, "in/1.csv", sourceText(0, 10))
		b.runLevee(t, "copy", b.root+"in", b.root+"t")
		for _, source := range []string{b.alias + "in/", b.alias + "in/1.csv"} {
			if out := b.runLevee(t, "copy", source, b.alias+"t/"); !strings.Contains(out, "skipped 1 file already loaded") {
				t.Errorf("from %s: %s", source, out)
			}
		}
		b.put(t, "in/2.csv", sourceText(10, 25))
		b.runLevee(t, "copy", b.alias+"in", b.alias+"t")
		if rows, versions := b.countRows(t, b.root+"t"), b.countVersions(t, b.alias+"t"); rows != 25 || versions != 3 {
			t.Errorf("%d rows in %d versions, want 25 in 3", rows, versions)
		}
	})
}

// The peer appends a row at a time until Levee's rows are all there, so the two
// overlap however slow either is. It prints how many rows it added.
const appendBesideLevee = `
import sys, time
import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, QueryBuilder, write_deltalake

url, theirs = sys.argv[1], int(sys.argv[2])
table, mine, deadline = DeltaTable(url), 0, time.monotonic() + 120

def ids():
    table.update_incremental()
    return pa.table(QueryBuilder().register("t", table).execute("select id from t").read_all())["id"].to_pylist()

def loaded():
    table.update_incremental()
    return sum(pa.table(table.get_add_actions(flatten=True))["num_records"].to_pylist()) - mine

while loaded() < theirs:
    assert time.monotonic() < deadline, "Levee's rows did not all arrive"
    row = pa.table({"id": [theirs + mine], "part": pa.array([0], pa.int32()), "note": ["delta-rs"]})
    write_deltalake(table, row, mode="append", commit_properties=CommitProperties(max_commit_retries=1000))
    mine += 1
assert sorted(ids()) == list(range(theirs + mine))
print(mine, end="")
`

func TestCloudWritersBesideDeltaRS(t *testing.T) {
	const writers, loadsEach, rowsEach = 8, 3, 10
	const loads = 1 + writers*loadsEach
	testenv.Require(t, "LEVEE_PYTHON")
	b := newS3Bucket(t)
	table := b.root + "t"
	source := func(load int) string { return fmt.Sprintf("in/%d.csv", load) }
	for load := range loads {
		b.put(t, source(load), sourceText(load*rowsEach, (load+1)*rowsEach))
	}
	b.runLevee(t, "copy", b.root+source(0), table, "--schema", sourceSchema)

	peerCommits := make(chan struct{})
	signal := sync.OnceFunc(func() { close(peerCommits) })
	peer, _ := b.behind(t, func(r *http.Request) testproxy.Fault {
		if isCommit(r) {
			signal()
		}
		return testproxy.Pass
	})
	peer.with(map[string]string{"AWS_ALLOW_HTTP": "true"}).setenv(t)

	var group sync.WaitGroup
	t.Cleanup(group.Wait)
	for w := range writers {
		group.Go(func() {
			select {
			case <-peerCommits:
			case <-t.Context().Done():
				return
			}
			for i := range loadsEach {
				if p := b.start(t, "copy", b.root+source(1+w*loadsEach+i), table); p.status() != 0 {
					t.Errorf("%s: %s", p.Args, &p.stderr)
					return
				}
			}
		})
	}
	var appends int
	_, err := fmt.Sscan(testenv.Python(t, appendBesideLevee, table, fmt.Sprint(loads*rowsEach)), &appends)
	check(t, err)
	group.Wait()

	t.Logf("delta-rs made %d appends meanwhile", appends)
	if rows, versions := b.countRows(t, table), b.countVersions(t, table); rows != loads*rowsEach+appends || versions != 1+loads+appends {
		t.Errorf("%d rows in %d versions after %d loads of %d rows and %d appends of one", rows, versions, loads, rowsEach, appends)
	}
	if out := b.runLevee(t, "copy", b.root+"in", table); !strings.HasPrefix(out, "Nothing to load") {
		t.Errorf("the ledger lost files: %s", out)
	}
}

func isCommit(r *http.Request) bool {
	return r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/_delta_log/0") && strings.HasSuffix(r.URL.Path, ".json")
}

func TestCloudAppendTakesConstantRequests(t *testing.T) {
	const longLog = 1020 // more than S3 lists in a page
	type row struct{ ID int64 }
	ctx, b := t.Context(), newS3Bucket(t)
	counted, proxy := b.behind(t, nil)
	scope := counted.scope(t, b.root+"t")
	columns, err := delta.SchemaOf[row]()
	check(t, err)
	table, err := delta.Create(ctx, scope, columns, nil)
	check(t, err)

	// Neither append is one that a checkpoint follows.
	appendRequests := func(version int64) []testproxy.Request {
		for range 2 { // the first catches up with the log
			proxy.Take()
			rows, err := delta.EncodeRows(delta.RowsOf([]row{{1}}), columns)
			check(t, err)
			res, err := table.Append(ctx, rows, nil)
			check(t, err)
			if version++; res.Version != version {
				t.Fatalf("committed version %d, want %d", res.Version, version)
			}
		}
		return proxy.Take()
	}
	short := appendRequests(0)
	var uploads errgroup.Group
	uploads.SetLimit(16)
	for version := 3; version <= longLog; version++ {
		uploads.Go(func() error {
			return b.upload(ctx, fmt.Sprintf("t/_delta_log/%020d.json", version), `{"commitInfo":{"operation":"WRITE"}}`+"\n")
		})
	}
	check(t, uploads.Wait())
	// The sixth is for the checksum file.
	if long := appendRequests(longLog); len(long) != len(short) || len(short) > 6 {
		t.Errorf("an append to a short log made the requests\n%v\nand to a long one\n%v", short, long)
	}
}

func TestCloudSecretsAreNotShown(t *testing.T) {
	for name, newBucket := range clouds {
		t.Run(name, func(t *testing.T) {
			b := newBucket(t)
			b.put(t, "in.csv", sourceText(0, 10))
			source, table := b.root+"in.csv", b.root+"t"
			wrong, malformed := base64.StdEncoding.EncodeToString([]byte("not the secret")), "hunter2!"
			signature := make(chan string, 1)
			refused, _ := b.behind(t, func(r *http.Request) testproxy.Fault {
				if auth := r.Header.Get("Authorization"); len(signature) == 0 {
					signature <- auth[len(auth)-32:]
				}
				return testproxy.Forbidden
			})
			failing := []*process{
				refused.start(t, "history", table),
				b.with(map[string]string{b.secretVar: wrong}).start(t, "copy", source, table),
				b.with(map[string]string{b.secretVar: malformed}).start(t, "scan", table),
				b.start(t, "scan", strings.Replace(table, "://", "://user:"+malformed+"@", 1)),
				b.start(t, "copy", source, strings.Replace(table, "cli-", "absent-", 1)),
			}
			shown := b.runLevee(t, "copy", source, table) + b.runLevee(t, "history", table, "--format", "jsonl") + b.storedText(t, table)
			for _, p := range failing {
				shown += p.failure(t)
			}
			for _, secret := range []string{b.vars[b.secretVar], wrong, malformed, <-signature} {
				if strings.Contains(shown, secret) {
					t.Errorf("%q appears in %q", secret, shown)
				}
			}
		})
	}
}

// storedText joins every file of a table: its commits, its ledger and its data.
func (b bucket) storedText(t *testing.T, table string) string {
	t.Helper()
	scope := b.scope(t, table)
	var text strings.Builder
	for obj, err := range scope.List(t.Context(), "", &storage.ListOptions{Recursive: true}) {
		check(t, err)
		_, err = io.Copy(&text, io.NewSectionReader(scope.ReaderAt(t.Context(), obj), 0, obj.Size))
		check(t, err)
	}
	if !strings.Contains(text.String(), "COPY INTO") {
		t.Fatalf("no commit was read from %s", table)
	}
	return text.String()
}
