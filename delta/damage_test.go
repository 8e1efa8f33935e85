package delta_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/storage/storagetest"
)

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	flip := func(at int) func([]byte) []byte {
		return func(b []byte) []byte { b[(at+len(b))%len(b)] ^= 1; return b }
	}
	missing := func([]byte) []byte { return nil }
	half := func(b []byte) []byte { return b[:len(b)/2] }
	empty := func([]byte) []byte { return []byte{} }
	for name, damage := range map[string]func([]byte) []byte{
		"commit missing": missing, "commit cut": half, "commit empty": empty,
		"latest cut": half, "latest empty": empty,
		"data missing": missing, "data cut": half, "data empty": empty, "data magic": flip(-1),
		"data shifted":   func(b []byte) []byte { return append([]byte("junk"), b...) },
		"vector missing": missing, "vector cut": half, "vector empty": empty,
		"vector checksum": flip(-1), "vector content": flip(-6), "vector length": flip(4),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHandLog(t, "x int", nil)
			h.add(h.file(numberedRows(0, 10)))
			add := h.without(h.file(numberedRows(10, 20)), 3)
			h.add(add)
			must(t, h.readError())
			path := map[string]string{
				"commit": h.logPath(1), "latest": h.logPath(2), "data": filepath.Join(h.dir, add.Path), "vector": h.vectorPath(add),
			}[strings.Fields(name)[0]]
			if left := damage(ok(os.ReadFile(path))(t)); left == nil {
				must(t, os.Remove(path))
			} else {
				h.put(path, left)
			}
			wantMessage(t, h.readError(), filepath.Base(path))
		})
	}
}

func TestEntriesThatContradictTheirFile(t *testing.T) {
	for name, spoil := range map[string]func(*handLog, *action.Add){
		"a deleted row past the end": func(h *handLog, add *action.Add) { *add = *h.without(add, 10) },
		"another cardinality":        func(h *handLog, add *action.Add) { *add = *h.without(add, 1); add.DeletionVector.Cardinality++ },
		"a bad partition value":      func(_ *handLog, add *action.Add) { add.PartitionValues["p"] = "one" },
		"a size that is too small":   func(_ *handLog, add *action.Add) { add.Size-- },
		"a size that is too large":   func(_ *handLog, add *action.Add) { add.Size = 1 << 50 },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHandLog(t, "x int, p int", &delta.CreateOptions{PartitionBy: []string{"p"}})
			add := h.file(numberedRows(0, 10))
			add.PartitionValues = action.PartitionValues{"p": "1"}
			spoil(h, add)
			h.add(add)
			wantMessage(t, h.readError(), add.Path)
		})
	}
}

func TestFilesOutsideTheScopeAreRefused(t *testing.T) {
	other := newHandLog(t, "x int", nil)
	secret := other.without(other.file(`{"x":1},{"x":2}`), 0)
	data := filepath.Join(other.dir, secret.Path)
	for name, point := range map[string]func(*handLog, *action.Add){
		"uri":      func(_ *handLog, add *action.Add) { add.Path = "file://" + filepath.ToSlash(data) },
		"absolute": func(_ *handLog, add *action.Add) { add.Path = filepath.ToSlash(data) },
		"upwards":  func(h *handLog, add *action.Add) { add.Path = filepath.ToSlash(ok(filepath.Rel(h.dir, data))(h.t)) },
		"escaped": func(h *handLog, add *action.Add) {
			add.Path = strings.ReplaceAll(filepath.ToSlash(ok(filepath.Rel(h.dir, data))(h.t)), "..", "%2E%2E")
		},
		"link": func(h *handLog, add *action.Add) {
			add.Path = "link.parquet"
			must(h.t, os.Symlink(data, filepath.Join(h.dir, add.Path)))
		},
		"vector": func(_ *handLog, add *action.Add) {
			vector := *secret.DeletionVector
			vector.StorageType, vector.PathOrInlineDV = "p", "file://"+filepath.ToSlash(other.vectorPath(secret))
			add.DeletionVector = &vector
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHandLog(t, "x int", nil)
			add := h.file(`{"x":1},{"x":2}`)
			point(h, add)
			h.add(add)
			if err := h.readError(); strings.Contains(add.Path, "/../") || strings.Contains(add.Path, "%2E") {
				wantMessage(t, err, "is not a plain name below")
			} else if !errors.Is(err, fs.ErrPermission) {
				t.Errorf("got %v, want a refusal", err)
			}
		})
	}
}

func TestAbsoluteVectorInsideTheScope(t *testing.T) {
	h := newHandLog(t, "x int", nil)
	add := h.without(h.file(numberedRows(0, 2)), 0)
	add.DeletionVector.StorageType, add.DeletionVector.PathOrInlineDV = "p", "file://"+filepath.ToSlash(h.vectorPath(add))
	h.add(add)
	wantRows(t, h.latest(), nil, `{"x":1}`)
}

// manyFiles makes a table in memory with one file for each of its rows.
func manyFiles(t *testing.T, files int) (*delta.Snapshot, *storagetest.Probe) {
	scope, probe := memoryScope(t)
	table := create(t, scope, "x int, y int", &delta.CreateOptions{PartitionBy: []string{"x"}})
	appendRows(t, table, numberedRows(0, files))
	snapshot := latest(t, table)
	probe.Reset()
	return snapshot, probe
}

func TestEachStorageCallOfAScanFails(t *testing.T) {
	snapshot, probe := manyFiles(t, 5)
	wantRows(t, snapshot, nil, numberedRows(0, 5))
	for call := range probe.Calls() {
		probe.FailAt(call, storagetest.FailBefore)
		if _, err := drainScan(snapshot.Scan(t.Context(), nil)); !errors.Is(err, storagetest.ErrInjected) {
			t.Errorf("call %d: got %v", call, err)
		}
	}
}

func TestAScanStopsEarlyAndLeavesNoGoroutine(t *testing.T) {
	const files = 400
	snapshot, probe := manyFiles(t, files)
	for name, c := range map[string]struct {
		limit int64
		stop  func(*delta.Scan, context.CancelFunc)
		want  error
	}{
		"cancel":  {0, func(_ *delta.Scan, cancel context.CancelFunc) { cancel() }, context.Canceled},
		"release": {0, func(scan *delta.Scan, _ context.CancelFunc) { scan.Release() }, nil},
		"limit":   {1, func(*delta.Scan, context.CancelFunc) {}, nil},
	} {
		probe.Reset()
		before := runtime.NumGoroutine()
		ctx, cancel := context.WithCancel(t.Context())
		scan := ok(snapshot.Scan(ctx, &delta.ScanOptions{Limit: c.limit, ReadAhead: 1}))(t)
		if !scan.Next() {
			t.Fatal(scan.Err())
		}
		c.stop(scan, cancel)
		for deadline := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s: %d goroutines are left", name, runtime.NumGoroutine()-before)
			}
		}
		if scan.Next() || !errors.Is(scan.Err(), c.want) || scan.Report().FilesRead > files/2 {
			t.Errorf("%s: ended with %v after %+v", name, scan.Err(), scan.Report())
		}
		cancel()
	}
}
