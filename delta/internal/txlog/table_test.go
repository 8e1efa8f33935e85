package txlog

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

const testSchema = `{"type":"struct","fields":[{"name":"x","type":"long","nullable":true,"metadata":{}}]}`

// table is a log under test, with the state of the writer that made it.
type table struct {
	testing.TB
	store *storagetest.Probe
	scope *credentials.Scope
	state *State
}

func newTable(t testing.TB) *table {
	return tableIn(t, storage.NewMemory(), must(storage.Parse("memory://lake/t")))
}

func newLocalTable(t testing.TB) *table {
	location := must(storage.Parse(t.TempDir()))
	return tableIn(t, storage.NewLocal(location), location)
}

func tableIn(t testing.TB, store storage.Store, location storage.Location) *table {
	probe := storagetest.NewProbe(store)
	return &table{TB: t, store: probe, scope: credentials.Allow(probe, location), state: Empty()}
}

// onBothStores runs a test where the log is listed, and where it is probed.
func onBothStores(t *testing.T, test func(*testing.T, *table)) {
	t.Run("memory", func(t *testing.T) { test(t, newTable(t)) })
	t.Run("local", func(t *testing.T) { test(t, newLocalTable(t)) })
}

func newInfo() *action.CommitInfo { return &action.CommitInfo{TxnID: rand.Text()} }

func creation() *action.Commit {
	return &action.Commit{
		Protocol: &action.Protocol{MinReaderVersion: 1, MinWriterVersion: 2},
		Metadata: &action.Metadata{ID: rand.Text(), SchemaString: testSchema},
	}
}

func file(path string) *action.Add { return &action.Add{Path: path, Size: 1, DataChange: true} }

func adding(paths ...string) *action.Commit {
	c := &action.Commit{Info: newInfo()}
	for _, path := range paths {
		c.Adds = append(c.Adds, file(path))
	}
	return c
}

func (t *table) commit(c *action.Commit) {
	t.Helper()
	c.Info = newInfo()
	check(t, Write(t.Context(), t.scope, t.state.Version()+1, c))
	t.state = t.state.Apply(c)
}

// grow commits up to a version: 0 creates the table, and each later n adds "fn".
func (t *table) grow(version int64) *table {
	t.Helper()
	if t.state.Version() < 0 {
		t.commit(creation())
	}
	for t.state.Version() < version {
		t.commit(adding(fmt.Sprint("f", t.state.Version()+1)))
	}
	return t
}

// inflate commits enough to make a checkpoint that is not kept in memory.
func (t *table) inflate() *table {
	c := adding()
	for i := range 300 {
		add := file(fmt.Sprint("big", i))
		for len(add.Stats) < 2*smallPartBytes/300 {
			add.Stats += rand.Text()
		}
		c.Adds = append(c.Adds, add)
	}
	t.commit(c)
	return t
}

func (t *table) checkpoint() *table {
	t.Helper()
	next, err := t.state.WriteCheckpoint(t.Context(), t.scope, CheckpointOptions{})
	check(t, err)
	t.state = next
	return t
}

func (t *table) latest() *State {
	t.Helper()
	s, err := Latest(t.Context(), t.scope)
	check(t, err)
	return s
}

func (t *table) put(name, content string) {
	t.Helper()
	check(t, t.scope.Put(t.Context(), name, []byte(content)))
}

func (t *table) get(name string) string { return string(must(t.scope.ReadFile(t.Context(), name))) }

func (t *table) remove(names ...string) {
	t.Helper()
	check(t, t.scope.Delete(t.Context(), names...))
}

// cleanUp deletes the commits and checkpoints before a version.
func (t *table) cleanUp(before int64) {
	for v := range before {
		t.remove(commitName(v), classicName(v))
	}
}

// putParquet stores actions as a checkpoint part or a sidecar.
func (t *table) putParquet(name string, actions ...action.Action) {
	t.Helper()
	var out bytes.Buffer
	w := must(newCheckpointWriter(&out, checkpointSchema))
	for _, a := range actions {
		w.write(allKinds[slices.IndexFunc(allKinds, func(k *kind) bool { return k.in(a) })], a)
	}
	check(t, w.close())
	t.put(name, out.String())
}

func (t *table) paths(s *State) string {
	t.Helper()
	var paths []string
	for _, add := range collect(t, s.Files(t.Context(), t.scope)) {
		paths = append(paths, add.Path)
	}
	return strings.Join(paths, " ")
}

// calls returns the storage calls that do makes, sorted since some overlap.
func (t *table) calls(do func()) []string {
	t.store.Reset()
	do()
	var calls []string
	for _, call := range t.store.Calls() {
		calls = append(calls, call.Op+" "+strings.TrimLeft(call.Location.Base(), "0"))
	}
	slices.Sort(calls)
	return calls
}

// content is all that a checkpoint must keep.
type content struct {
	Protocol   *action.Protocol
	Metadata   *action.Metadata
	Txns       []*action.Txn
	Domains    []*action.DomainMetadata
	Files      []*action.Add
	Tombstones []action.Remove
}

func contentOf(t testing.TB, scope *credentials.Scope, s *State) content {
	t.Helper()
	c := content{s.Protocol().Normal(), s.Metadata().Normal(), s.Txns(), s.Domains(), collect(t, s.Files(t.Context(), scope)), nil}
	for _, remove := range collect(t, s.Tombstones(t.Context(), scope)) {
		bare := *remove
		bare.Stats, bare.Tags = "", nil
		c.Tombstones = append(c.Tombstones, bare)
	}
	return c
}

func collect[T any](t testing.TB, items iter.Seq2[T, error]) []T {
	t.Helper()
	all, err := tryCollect(items)
	check(t, err)
	return all
}

func tryCollect[T any](items iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func wantError(t testing.TB, err, target error, mentions ...string) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got the error %v, want %v", err, target)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Fatalf("the error %q does not mention %q", err, text)
		}
	}
}
