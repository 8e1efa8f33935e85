//go:build cgo

package docs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/query"
)

// These tests run what the pages say on a lake in memory.

func memoryLake(t *testing.T, script string) *levee.Lake {
	t.Helper()
	lake, err := levee.OpenMemory(t.Context(), nil)
	must(t, err)
	t.Cleanup(func() { must(t, lake.Close()) })
	runScript(t, lake.As("admin"), script)
	return lake
}

func runScript(t *testing.T, s *levee.Session, script string) {
	t.Helper()
	for statement := range strings.SplitSeq(script, ";") {
		result, err := query.New(s, nil).Exec(t.Context(), statement)
		if err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
		result.Close()
	}
}

func sumOfIDs(t *testing.T, s *levee.Session, table string) (sum int64) {
	t.Helper()
	db := sql.OpenDB(query.NewConnector(s, nil))
	must(t, errors.Join(db.QueryRowContext(t.Context(), "SELECT sum(id) FROM "+table).Scan(&sum), db.Close()))
	return sum
}

func TestMemoryFilesAreGoverned(t *testing.T) {
	t.Chdir(t.TempDir())
	for url, kind := range map[string]string{"memory://landing": "LOCAL", "s3://landing": "AWS", "abfss://landing@acme.dfs.core.windows.net": "AZURE"} {
		lake := memoryLake(t, fmt.Sprintf(`CREATE TABLE orders (id bigint); CREATE USER etl; GRANT ALL PRIVILEGES ON CATALOG main TO etl;
			CREATE STORAGE CREDENTIAL files TYPE %s OPTIONS ('root' = '%s'); CREATE EXTERNAL LOCATION landing URL '%[2]s' WITH (STORAGE CREDENTIAL files)`, kind, url))
		ctx, admin, etl := t.Context(), lake.As("admin"), lake.As("etl")
		landing, err := admin.Path(url, nil)
		must(t, err)
		must(t, landing.Put(ctx, "in/a.json", []byte(`{"id": 7}`)))
		_, err = etl.CopyInto(ctx, "main.default.orders", levee.Source{Path: url + "/in"}, nil)
		want(t, "true", errors.Is(err, fs.ErrPermission))

		runScript(t, admin, "GRANT READ FILES ON EXTERNAL LOCATION landing TO etl")
		load := "COPY INTO orders FROM '" + url + "/in' FILEFORMAT = JSON"
		runScript(t, etl, load+";"+load)
		runScript(t, admin, "CREATE TABLE outside LOCATION '"+url+"/outside' AS SELECT * FROM orders")
		want(t, "7", sumOfIDs(t, etl, "outside"))

		detail, err := admin.Detail(ctx, "main.default.orders")
		must(t, err)
		managed, err := admin.Path(fmt.Sprint(detail.Location), nil)
		must(t, err)
		_, err = managed.ReadFile(ctx, "_delta_log/00000000000000000000.json")
		want(t, "true", errors.Is(err, fs.ErrPermission))
	}
	left, err := os.ReadDir(".")
	want(t, "[] <nil>", left, err)
}

func TestMemoryPipelinesRunSideBySide(t *testing.T) {
	type row struct{ ID int64 }
	for _, name := range []string{"one", "other"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, admin := t.Context(), memoryLake(t, "CREATE TABLE bronze (id bigint); CREATE TABLE silver (id bigint)").As("admin")
			bronze, err := admin.Table(ctx, "main.default.bronze")
			must(t, err)
			silver, err := admin.Table(ctx, "main.default.silver")
			must(t, err)
			var writers sync.WaitGroup
			for i := range 6 {
				writers.Go(func() {
					stream, err := bronze.OpenStream(ctx, fmt.Sprint("writer", i), nil)
					if err == nil {
						_, made := admin.CreateSchema(ctx, fmt.Sprint("main.s", i), nil)
						err = errors.Join(made, delta.StreamRows(ctx, stream, []row{{int64(i)}}), stream.Close(ctx))
					}
					if err != nil {
						t.Error(err)
					}
				})
			}
			writers.Wait()
			for step, err := range bronze.Follow(ctx, "silver", silver, &delta.FollowOptions{StopWhenCaughtUp: true}) {
				must(t, err)
				_, err = step.Output.Append(ctx, step.Rows, nil)
				must(t, err)
			}
			runScript(t, admin, `DROP TABLE silver; UNDROP TABLE silver; OPTIMIZE bronze; VACUUM bronze; CREATE TABLE thin SHALLOW CLONE silver;
				CREATE TABLE gold (id bigint, seq bigint); APPLY CHANGES INTO gold FROM (SELECT id, 1 AS seq FROM thin) KEYS (id) SEQUENCE BY seq`)
			want(t, "15", sumOfIDs(t, admin, "gold"))

			backup, folder := t.TempDir()+"/backup", t.TempDir()+"/lake"
			_, err = admin.Backup(ctx, backup)
			must(t, err)
			_, err = levee.Restore(ctx, backup, folder, nil)
			must(t, err)
			restored, err := levee.Open(ctx, folder, nil)
			must(t, err)
			want(t, "15", sumOfIDs(t, restored.As("admin"), "gold"))
			must(t, restored.Close())
		})
	}
}

func TestMemoryIsFreedByClose(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	lake, err := levee.OpenMemory(t.Context(), nil)
	must(t, err)
	files, err := lake.As("admin").Path("memory://files", nil)
	must(t, err)
	must(t, files.Put(t.Context(), "large", make([]byte, 32<<20)))
	before := heap()
	must(t, lake.Close())
	if freed := before - heap(); freed < 24<<20 {
		t.Errorf("Close freed %d bytes", freed)
	}
	_, err = files.Stat(t.Context(), "large")
	want(t, "true", err != nil)
}

func TestMemoryTakesNoRoot(t *testing.T) {
	_, err := levee.OpenMemory(t.Context(), &levee.Options{StorageRoot: t.TempDir()})
	want(t, "true", strings.Contains(fmt.Sprint(err), "takes no StorageRoot"))
}

func TestAWatchByNameReportsWithNoLogger(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), 10*time.Second)
	defer stop()
	admin := memoryLake(t, "CREATE TABLE orders (id bigint)").As("admin")
	landing, err := admin.Path("memory://landing", nil)
	must(t, err)
	must(t, landing.Put(ctx, "bad.json", []byte(`{"id": "seven"}`)))
	var logged string
	defer log.SetOutput(log.Writer())
	log.SetOutput(onWrite(func(line string) { logged = line; stop() }))
	must(t, admin.Watch(ctx, "main.default.orders", levee.Source{Path: "memory://landing", Format: "json"}, &copyinto.WatchOptions{Settle: -1}))
	want(t, "true", strings.Contains(logged, "bad.json"))
}

type onWrite func(string)

func (f onWrite) Write(p []byte) (int, error) { f(string(p)); return len(p), nil }

func TestAFollowerWaitsForColumns(t *testing.T) {
	ctx, admin := t.Context(), memoryLake(t, "CREATE TABLE bronze").As("admin")
	bronze, err := admin.Table(ctx, "main.default.bronze")
	must(t, err)
	for step, err := range bronze.Follow(ctx, "early", nil, &delta.FollowOptions{Columns: []string{"id"}, StopWhenCaughtUp: true}) {
		t.Fatal(step, err)
	}
	var loader sync.WaitGroup
	defer loader.Wait()
	loader.Go(func() {
		time.Sleep(20 * time.Millisecond)
		if _, err := levee.AppendRows(ctx, admin, "main.default.bronze", delta.RowsOf([]struct{ ID int64 }{{1}}), &delta.WriteOptions{MergeSchema: true}); err != nil {
			t.Error(err)
		}
	})
	waiting, stop := context.WithTimeout(ctx, 10*time.Second)
	defer stop()
	for step, err := range bronze.Follow(waiting, "early", nil, &delta.FollowOptions{Columns: []string{"id"}}) {
		must(t, err)
		want(t, "true true", step.Initial, step.Rows.Next())
		break
	}
}

func BenchmarkOpenLake(b *testing.B) {
	for name, open := range map[string]func(context.Context) (*levee.Lake, error){
		"memory": func(ctx context.Context) (*levee.Lake, error) { return levee.OpenMemory(ctx, nil) },
		"disk":   func(ctx context.Context) (*levee.Lake, error) { return levee.Open(ctx, b.TempDir(), nil) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				lake, err := open(b.Context())
				if err != nil || lake.Close() != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
